//! Which move comes next.

use super::view::View;
use super::walker::{MoveSteps, Walker};
use crate::Feature::{self, *};

type Move<'a> = fn(&mut Walker<'a>, &View<'_>) -> MoveSteps;

impl<'a> Walker<'a> {
    /// Draws moves until one is possible. Moves that let an instance make progress are always
    /// available. The swarm decides which of the others are.
    pub fn choose_move(&mut self, view: &View<'_>) -> MoveSteps {
        // A race finds the most bugs when the second command interrupts the work of the first.
        let boost_in_race = |weight: usize| if self.is_racing { 4 * weight } else { weight };
        let has = |feature: Feature, usual: usize| self.choices.weight(feature, usual);
        let event = |feature: Feature, usual: usize| boost_in_race(usual + has(feature, usual / 4));
        let is_idle = view.all.is_empty();
        let creation = match () {
            () if is_idle => 400,
            () if self.wanted_instance_count > 0 => 120 * self.wanted_instance_count + 80,
            () => has(SeveralInstances, 7),
        };
        let mut moves: [(usize, Move<'a>); 30] = [
            (creation, Self::start_instance),
            (100, Self::complete_job),
            (80, Self::complete_user_task),
            (60, Self::activate_ad_hoc),
            (event(MessageEvent, 36), Self::publish_awaited),
            (event(SignalEvent, 28), Self::broadcast_awaited),
            (event(TimerEvent, 28), Self::reach_timer),
            (event(ConditionalEvent, 24), Self::meet_condition),
            (has(ResolveIncident, 70).min(140), Self::resolve_incident),
            (
                boost_in_race(
                    has(ThrowError, 15) + 15 * usize::from(self.choices.allows(ThrowError)),
                ),
                Self::throw_error,
            ),
            (has(ActivateJobs, 8), Self::activate_jobs),
            (has(FailJob, 8), Self::fail_job),
            (has(UpdateJob, 3), Self::update_job),
            (20, Self::reach_job_deadline),
            (has(SplitSweep, 3), Self::set_and_pass_deadline),
            (has(AssignUserTask, 20), Self::assign_user_task),
            (has(UpdateUserTask, 14), Self::update_user_task),
            (has(MessageBuffer, if is_idle { 40 } else { 8 }), Self::publish_early),
            (has(MessageBuffer, 16), Self::reach_message_deadline),
            (boost_in_race(has(Cancel, 4)), Self::cancel),
            (has(SetVariables, 5), Self::set_variables),
            (boost_in_race(has(Modify, 4)), Self::modify),
            (has(Migrate, 16), Self::migrate),
            (self.deployment_weight(), Self::deploy),
            (has(DeleteDefinition, 2), Self::delete_definition),
            (has(EndedTarget, 2) + has(UnknownTarget, 2), Self::miss_target),
            (has(InvalidCommand, 2), Self::repeat_command),
            (has(NoEffect, 2), Self::change_nothing),
            (self.burst_weight(view), Self::burst),
            (250, Self::keep_abreast),
        ];
        for _ in 0..moves.len() {
            let place = self.choices.weighted(moves.iter().map(|&(weight, _)| weight).zip(0..))?;
            if let Some(steps) = moves[place].1(self, view) {
                return Some(steps);
            }
            moves[place].0 = 0;
        }
        None
    }
}
