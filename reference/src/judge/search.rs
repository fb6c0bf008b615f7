//! Goes through the orders of a segment's steps that can give different outcomes.
//!
//! This is dynamic partial-order reduction, with summaries so that a world is searched only once.
//! From each world the likely step is tried first. What follows it is summed up by which of the
//! waiting steps it descends from. Another step is tried from the same world only if something
//! that descends from it, and not from the step tried, conflicts with the step tried.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::checkpoints;
use super::segment::{Move, Segment, SegmentState};
use crate::world::{ChoicePoints, Footprint, Id, Trace, World};

/// The search pauses after this many steps, and [`STRETCH_PER_DEPTH`] for each step of its path.
const MIN_STRETCH: usize = 60;
const STRETCH_PER_DEPTH: usize = 4;

pub(super) enum Found {
    /// One more way for the segment to end.
    Idle(Box<World>),
    /// None yet, after a stretch of steps.
    Paused,
    /// There are no more.
    Nothing,
    /// The budget is spent, or some order never goes idle or builds an oversized value.
    GaveUp,
}

/// What later steps touch, grouped by the steps and conditions that they depend on.
///
/// The groups are sorted, and so are the ids of each. Most groups pass unchanged from one world to
/// the one before it, which then shares them.
type LaterFootprints = Vec<(Rc<[Id]>, Rc<Footprint>)>;

fn sorted(mut ids: Vec<Id>) -> Rc<[Id]> {
    ids.sort_unstable();
    ids.dedup();
    ids.into()
}

struct Frame {
    /// `None` once it is [dropped](checkpoints).
    play: Option<SegmentState>,
    fingerprint: u64,
    moves: Vec<(Move, Id)>,
    /// The moves to try, in order. Those before `current` have been tried.
    schedule: Vec<usize>,
    current: usize,
    /// The next way to make the current move.
    choices: ChoicePoints,
    /// The move under way, and the way in which it was made.
    made: (Move, ChoicePoints),
    /// The name of that move, and what it did.
    last: (Id, Trace),
    future: LaterFootprints,
}

/// Each call must get the same starting world and segment.
#[derive(Default)]
pub(super) struct Search {
    has_started: bool,
    path: Vec<Frame>,
    searched: BTreeMap<u64, Rc<LaterFootprints>>,
    steps_since_pause: usize,
}

impl Search {
    /// Carries on to the next outcome, and takes the steps that it needs from the budget.
    pub fn next(&mut self, start: &World, segment: &Segment, budget: &mut usize) -> Found {
        loop {
            if self.steps_since_pause > MIN_STRETCH + STRETCH_PER_DEPTH * self.path.len() {
                self.steps_since_pause = 0;
                return Found::Paused;
            }
            self.steps_since_pause += 1;
            let Some(mut play) = self.next_play(start, segment) else {
                return Found::Nothing;
            };
            // Cloning and hashing cost more in a large world.
            let cost = 1 + play.world.size() / 32 + play.world.most_value_parts() / 8_192;
            let is_endless = self.path.len() > segment.max_steps;
            if *budget < cost || is_endless || play.world.has_oversized_value() {
                return Found::GaveUp;
            }
            *budget -= cost;
            let fingerprint = play.fingerprint();
            if let Some(future) = self.searched.get(&fingerprint).cloned() {
                self.report(&future);
                continue;
            }
            let moves = play.moves(segment);
            if moves.is_empty() {
                self.searched.insert(fingerprint, Rc::default());
                self.report(&LaterFootprints::new());
                return Found::Idle(Box::new(play.world));
            }
            self.drop_worlds_behind(self.path.len());
            self.path.push(Frame {
                play: Some(play),
                fingerprint,
                made: (moves[0].0, ChoicePoints::default()),
                moves,
                schedule: vec![0],
                current: 0,
                choices: ChoicePoints::default(),
                last: Default::default(),
                future: LaterFootprints::new(),
            });
        }
    }

    /// The outcome that [`Search::next`] has just found, played again.
    pub fn last_outcome(&self, start: &World, segment: &Segment) -> World {
        let mut play = SegmentState::new(start.clone(), segment);
        play.moves(segment);
        self.path.iter().fold(play, |play, frame| frame.repeat(play, segment)).world
    }

    /// Frees the memory of a search that may not be needed again. It can still carry on.
    pub fn drop_worlds(&mut self) {
        self.path.iter_mut().for_each(|frame| frame.play = None);
    }

    fn drop_worlds_behind(&mut self, place: usize) {
        checkpoints::dropped_at(place).for_each(|earlier| self.path[earlier].play = None);
    }

    /// Gets the last frame's world back, if it was dropped.
    fn restore(&mut self, start: &World, segment: &Segment) {
        let kept = self.path.iter().rposition(|frame| frame.play.is_some());
        for place in kept.map_or(0, |kept| kept + 1)..self.path.len() {
            let play = if let Some(before) = self.path[..place].last() {
                before.repeat(before.play().clone(), segment)
            } else {
                let mut play = SegmentState::new(start.clone(), segment);
                play.moves(segment);
                play
            };
            debug_assert_eq!(play.fingerprint(), self.path[place].fingerprint);
            self.path[place].play = Some(play);
            self.drop_worlds_behind(place);
        }
    }

    /// Backs up to the latest world with a move left to try, and makes that move.
    fn next_play(&mut self, start: &World, segment: &Segment) -> Option<SegmentState> {
        if !std::mem::replace(&mut self.has_started, true) {
            return Some(SegmentState::new(start.clone(), segment));
        }
        loop {
            let frame = self.path.last()?;
            if frame.current < frame.schedule.len() {
                self.restore(start, segment);
                return Some(self.path.last_mut()?.advance(segment));
            }
            let Frame { fingerprint, future, .. } = self.path.pop()?;
            self.report(&future);
            self.searched.insert(fingerprint, Rc::new(future));
        }
    }

    fn report(&mut self, future: &LaterFootprints) {
        if let Some(frame) = self.path.last_mut() {
            frame.learn(future);
        }
    }
}

impl Frame {
    fn play(&self) -> &SegmentState {
        self.play.as_ref().expect("the world was kept or restored")
    }

    fn advance(&mut self, segment: &Segment) -> SegmentState {
        let (next, id) = self.moves[self.schedule[self.current]];
        let mut play = self.play().clone();
        self.made = (next, std::mem::take(&mut self.choices));
        self.make(&mut play, segment);
        self.last = (id, play.world.take_trace());
        match play.world.choices.take().and_then(ChoicePoints::following) {
            Some(choices) => self.choices = choices,
            None => self.current += 1,
        }
        play
    }

    fn make(&self, play: &mut SegmentState, segment: &Segment) {
        play.world.choices = Some(self.made.1.clone());
        play.world.start_trace();
        play.make(self.made.0, segment);
    }

    /// Makes the move under way again, and gives the state that the next frame had.
    fn repeat(&self, mut play: SegmentState, segment: &Segment) -> SegmentState {
        self.make(&mut play, segment);
        play.world.take_trace();
        play.world.choices = None;
        // Listing the moves runs sweeps, and the places of later moves depend on them.
        play.moves(segment);
        play
    }

    /// Merges what can follow the current move into this frame, and schedules the moves that race
    /// with it.
    fn learn(&mut self, future: &LaterFootprints) {
        let (id, Trace { footprint, causes, helps, mut needs }) = std::mem::take(&mut self.last);
        needs.push(id);
        self.future.reserve(future.len() + 1);
        for (later_needs, later) in future {
            let is_met = |need: &Id| causes.contains(need) || helps.contains(need);
            let later_needs = if later_needs.iter().any(is_met) {
                let unmet = later_needs.iter().filter(|need| !causes.contains(need));
                sorted(unmet.chain(&needs).copied().collect())
            } else {
                if footprint.conflicts_with(later) {
                    self.try_sooner(later_needs);
                }
                later_needs.clone()
            };
            self.expect(later_needs, later);
        }
        self.expect(sorted(needs), &Rc::new(footprint));
    }

    fn expect(&mut self, needs: Rc<[Id]>, footprint: &Rc<Footprint>) {
        match self.future.binary_search_by(|(other, _)| other.cmp(&needs)) {
            Err(place) => self.future.insert(place, (needs, footprint.clone())),
            Ok(place) => {
                let known = &mut self.future[place].1;
                if !Rc::ptr_eq(known, footprint) && !known.covers(footprint) {
                    Rc::make_mut(known).absorb(footprint);
                }
            }
        }
    }

    /// Schedules a move that a racing step descends from, unless one is scheduled.
    fn try_sooner(&mut self, needs: &[Id]) {
        let is_needed = |index: &usize| needs.contains(&self.moves[*index].1);
        if self.schedule.iter().any(is_needed) {
            return;
        }
        let unscheduled = (0..self.moves.len()).filter(|index| !self.schedule.contains(index));
        let sooner = match (0..self.moves.len()).find(is_needed) {
            Some(index) => vec![index],
            None => unscheduled.collect(),
        };
        self.schedule.extend(sooner);
    }
}
