//! The state of a walk, and what all of its moves share.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind};
use twinrun_bpmn::{Process, Variables};

use super::Values;
use super::view::{LiveElement, View};
use crate::Choices;
use crate::Feature::{self, *};
use crate::case::{Action, Command, Label, Model, Settings, Step, Target};
use crate::models::Files;

use twinrun_reference::World;
use twinrun_reference::observation::Handle;
use twinrun_reference::transcript::Reply;

/// The most batches that a racing step lets the engine do.
const MAX_PACE: usize = 24;

/// The steps of one move, of which only the last may race. None: the move is not possible now.
pub(super) type MoveSteps = Option<Vec<Step>>;

/// The state of one walk.
pub(super) struct Walker<'a> {
    pub choices: &'a mut Choices,
    pub files: &'a Files,
    pub settings: Settings,
    pub values: &'a mut dyn Values,
    pub world: World,
    /// Every version of a process that was ever deployed. Instances outlive a deleted one.
    pub deployed: Vec<(u32, &'a Process)>,
    pub steps: Vec<Step>,
    /// The root instance that the last move aimed at.
    pub aimed_at: Option<Label>,
    /// The element instance and the node that it aimed at.
    pub last_aim: Option<(Handle, NodeIndex)>,
    /// For how many more moves no sweep runs, although something is due.
    pub moves_without_sweeps: usize,
    /// The partition whose commits are held during those moves.
    pub lagging: Option<u32>,
    /// How many of the steps come on top of the path's length.
    pub extra_steps: usize,
    /// Whether the engine is still busy with the last step.
    pub is_racing: bool,
    /// How many instances to start soon, so that a change of definitions or an empty cache shows.
    pub wanted_instance_count: usize,
    pub created_count: usize,
    /// When the buffered messages expire.
    pub message_deadlines_ms: Vec<i64>,
    /// The step before which an engine of the earlier release is upgraded.
    pub upgrade_at: Option<usize>,
}

/// The one step that sends this command.
pub(super) fn send(command: Command<Target>) -> MoveSteps {
    Some(vec![command.into()])
}

impl<'a> Walker<'a> {
    pub fn new(
        choices: &'a mut Choices,
        files: &'a Files,
        settings: Settings,
        values: &'a mut dyn Values,
    ) -> Self {
        let models = [files.first.as_slice(), &files.later].concat();
        let mut world = World::new(&models, settings);
        world.trust_vouched_files();
        Walker {
            choices,
            files,
            settings,
            values,
            world,
            deployed: Vec::new(),
            steps: Vec::new(),
            aimed_at: None,
            last_aim: None,
            moves_without_sweeps: 0,
            lagging: None,
            extra_steps: 0,
            is_racing: false,
            wanted_instance_count: 0,
            created_count: 0,
            message_deadlines_ms: Vec::new(),
            upgrade_at: None,
        }
    }

    /// Races are worth most where a step's work spans batches and an event could cut into it.
    pub fn wants_race(&mut self, view: &View<'_>) -> bool {
        let awaits_competing_event = |live: &LiveElement<'_>| {
            let mut events =
                live.active.awaits.iter().map(|awaited| (live.active.handle, live.event(awaited)));
            // An event that does not interrupt can come again, and so competes with itself.
            let competes = |event: (Handle, NodeIndex)| {
                Some(event) != self.last_aim || can_come_again(&live.process[event.1])
            };
            self.aimed_at.as_ref() == Some(live.label) && events.any(competes)
        };
        let is_stepwise = self.settings.batch_limit < Settings::default().batch_limit
            || self.settings.partitions > 1;
        let percent = match () {
            () if self.is_racing || !is_stepwise => 5,
            () if view.all.iter().any(awaits_competing_event) => 35,
            () => 8,
        };
        self.choices.uses(Race, percent)
    }

    /// Takes the steps of a move, and says whether the models can still go idle.
    pub fn take(&mut self, steps: Vec<Step>, wants_race: bool) -> bool {
        let count = steps.len();
        for (place, mut step) in steps.into_iter().enumerate() {
            // Which definitions a partition knows must not depend on the order of deliveries.
            let stands_alone = self.settings.partitions > 1 && changes_definitions(&step.action);
            if stands_alone && !self.run_until_idle() {
                return false;
            }
            if self.fails_by_injection(&step) || !self.apply(&step.action) {
                continue;
            }
            if self.moves_without_sweeps > 0 && !stands_alone {
                step.run.get_or_insert(MAX_PACE as u32);
                self.moves_without_sweeps -= usize::from(place + 1 == count);
                self.aimed_at = None;
            } else if wants_race && place + 1 == count {
                step.run = Some(self.pace());
            }
            self.is_racing = step.run.is_some();
            for _ in 0..step.run.unwrap_or(0) {
                self.world.batch();
            }
            self.steps.push(step);
            if stands_alone && self.is_racing {
                self.disturb_sends();
            }
            if (stands_alone || !self.is_racing) && !self.run_until_idle() {
                return false;
            }
        }
        true
    }

    /// Lets the last step run until idle.
    pub fn run_until_idle(&mut self) -> bool {
        self.is_racing = false;
        if let Some(last) = self.steps.last_mut() {
            last.run = None;
        }
        self.world.run_until_idle()
    }

    /// Tells the reference model, and says whether the step is one that the case may have.
    pub fn apply(&mut self, action: &Action) -> bool {
        let is_rejected = matches!(self.world.take(action), Some(Reply::Rejected(_)));
        if changes_definitions(action) {
            self.note_deployed();
        }
        match action {
            Action::Client(command) if is_rejected => self.may_be_rejected(command),
            _ => true,
        }
    }

    fn note_deployed(&mut self) {
        for definition in self.world.definitions() {
            let is_it = |process: &Process| std::ptr::eq(process, definition.process());
            if !self
                .deployed
                .iter()
                .any(|&(version, it)| version == definition.version() && is_it(it))
            {
                self.deployed.extend(
                    self.processes().find(|it| is_it(it)).map(|it| (definition.version(), it)),
                );
            }
        }
    }

    /// Any number of batches up to those that the queued work takes, and a few that an engine may
    /// need beyond the reference model's.
    fn pace(&mut self) -> u32 {
        let mut world = self.world.clone();
        let batches = (0..MAX_PACE).take_while(|_| world.batch()).count();
        let spare = if self.settings.partitions > 1 { 3 } else { 1 };
        // Two commands meet in the most ways when the second comes early.
        let most = self.choices.one_of([3, 8, MAX_PACE]);
        self.choices.between(0, most.min(batches + spare)) as u32
    }

    /// One of the live element instances that fit. During a race, it prefers the root instance of
    /// the previous step.
    pub fn aim<'v>(
        &mut self,
        view: &View<'v>,
        fits: impl Fn(&LiveElement<'v>) -> bool,
    ) -> Option<LiveElement<'v>> {
        let nodes = view.all.iter().filter(|live| fits(live)).map(|live| (live.index, *live, ()));
        self.aim_among(nodes).map(|(_, live, ())| live)
    }

    /// Picks one of the candidates. Each comes with its node and the element instance that holds
    /// it.
    pub fn aim_among<'v, T>(
        &mut self,
        things: impl Iterator<Item = (NodeIndex, LiveElement<'v>, T)>,
    ) -> Option<(NodeIndex, LiveElement<'v>, T)> {
        let mut things: Vec<_> = things.collect();
        let weight = |(node, live, _): &(NodeIndex, LiveElement<'v>, T)| {
            let closeness = match self.aimed_at.as_ref() == Some(live.label) {
                true if self.is_racing && self.last_aim == Some((live.active.handle, *node)) => 1,
                true => 5,
                false => usize::from(!self.is_racing || self.aimed_at.is_none()),
            };
            closeness * self.values.appeal(live.process, *node)
        };
        let place = self.choices.weighted(things.iter().map(weight).zip(0..))?;
        let thing = things.swap_remove(place);
        self.aimed_at = Some(thing.1.label.clone());
        self.last_aim = Some((thing.1.active.handle, thing.0));
        Some(thing)
    }

    pub fn payload(&mut self, process: &Process, node: NodeIndex) -> Variables {
        if !self.choices.has(ResultVariables) {
            return Variables::new();
        }
        self.values.payload(self.choices, process, node)
    }

    /// One of some nodes or their instances. Each kind has the same chance, however few are of it.
    pub fn pick_by_kind<T: Copy>(
        &mut self,
        things: &[T],
        kind: impl Fn(T) -> &'static str,
    ) -> Option<T> {
        let kinds: BTreeSet<_> = things.iter().map(|&thing| kind(thing)).collect();
        let chosen = *self.choices.among(kinds.iter())?;
        let alike: Vec<_> = things.iter().filter(|&&thing| kind(thing) == chosen).collect();
        self.choices.pick(&alike).map(|&&thing| thing)
    }

    /// Whether to get this command wrong on purpose.
    pub fn makes_mistake(&mut self) -> bool {
        self.choices.uses(InvalidCommand, 5)
    }

    /// One of these numbers where the feature is used, else 0.
    pub fn number_if(&mut self, feature: Feature, percent: usize, numbers: [i64; 3]) -> i64 {
        if self.choices.uses(feature, percent) { self.choices.one_of(numbers) } else { 0 }
    }

    /// Every process of every file, deployed or not.
    pub fn processes(&self) -> impl Iterator<Item = &'a Process> + Clone + use<'a> {
        let models = self.files.first.iter().chain(&self.files.later);
        models.flat_map(|model: &Model| &model.definitions().processes)
    }
}

/// Whether an event stays subscribed once it has fired.
pub(super) fn can_come_again(event: &Node) -> bool {
    matches!(
        event.kind,
        NodeKind::Boundary { interrupting: false, .. }
            | NodeKind::Start { interrupting: false, .. }
    )
}

pub(super) fn changes_definitions(action: &Action) -> bool {
    matches!(action, Action::Client(Command::Deploy { .. } | Command::DeleteDefinition { .. }))
}
