//! Goes through the orders of a segment's steps that can give different outcomes.
//!
//! This is dynamic partial-order reduction, with summaries so that a world is searched only once.
//! From each world the likely step is tried first. What follows it is summed up by which of the
//! waiting steps it descends from. Another step is tried from the same world only if something
//! that descends from it, and not from the step tried, conflicts with the step tried.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::segment::{Move, Segment, SegmentState};
use crate::world::{ChoicePoints, Footprint, Id, Trace, World};

pub(super) enum Found {
    /// One more way for the segment to end.
    Idle(Box<World>),
    /// There are no more.
    Nothing,
    /// The budget is spent, or some order never goes idle.
    GaveUp,
}

/// What later steps touch, grouped by the steps and conditions that they depend on.
type LaterFootprints = BTreeMap<Vec<Id>, Rc<Footprint>>;

struct Frame {
    play: SegmentState,
    fingerprint: u64,
    moves: Vec<(Move, Id)>,
    /// The moves to try, in order. Those before `current` have been tried.
    schedule: Vec<usize>,
    current: usize,
    /// The next way to make the current move.
    choices: ChoicePoints,
    /// The move under way, and what it did.
    last: (Id, Trace),
    future: LaterFootprints,
}

pub(super) struct Search {
    start: Option<SegmentState>,
    path: Vec<Frame>,
    searched: BTreeMap<u64, Rc<LaterFootprints>>,
}

impl Search {
    pub fn new(start: SegmentState) -> Self {
        Search { start: Some(start), path: Vec::new(), searched: BTreeMap::new() }
    }

    /// Carries on to the next outcome, and takes the steps that it needs from the budget.
    pub fn next(&mut self, segment: &Segment, budget: &mut usize) -> Found {
        loop {
            let Some(mut play) = self.start.take().or_else(|| self.next_play(segment)) else {
                return Found::Nothing;
            };
            // Cloning and hashing cost more in a large world.
            let cost = 1 + play.world.size() / 32;
            if *budget < cost || self.path.len() > segment.max_steps {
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
            self.path.push(Frame {
                play,
                fingerprint,
                moves,
                schedule: vec![0],
                current: 0,
                choices: ChoicePoints::default(),
                last: Default::default(),
                future: LaterFootprints::new(),
            });
        }
    }

    /// Backs up to the latest world with a move left to try, and makes that move.
    fn next_play(&mut self, segment: &Segment) -> Option<SegmentState> {
        loop {
            if let Some(play) = self.path.last_mut()?.advance(segment) {
                return Some(play);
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
    fn advance(&mut self, segment: &Segment) -> Option<SegmentState> {
        let (next, id) = self.moves[*self.schedule.get(self.current)?];
        let mut play = self.play.clone();
        play.world.choices = Some(std::mem::take(&mut self.choices));
        play.world.start_trace();
        play.make(next, segment);
        self.last = (id, play.world.take_trace());
        match play.world.choices.take().and_then(ChoicePoints::following) {
            Some(choices) => self.choices = choices,
            None => self.current += 1,
        }
        Some(play)
    }

    /// Merges what can follow the current move into this frame, and schedules the moves that race
    /// with it.
    fn learn(&mut self, future: &LaterFootprints) {
        let (id, Trace { footprint, causes, helps, mut needs }) = std::mem::take(&mut self.last);
        needs.push(id);
        for (later_needs, later) in future {
            let mut later_needs = later_needs.clone();
            if later_needs.iter().any(|need| causes.contains(need) || helps.contains(need)) {
                later_needs.retain(|need| !causes.contains(need));
                later_needs.extend(&needs);
            } else if footprint.conflicts_with(later) {
                self.try_sooner(&later_needs);
            }
            self.expect(later_needs, later);
        }
        self.expect(needs, &Rc::new(footprint));
    }

    fn expect(&mut self, mut needs: Vec<Id>, footprint: &Rc<Footprint>) {
        needs.sort_unstable();
        needs.dedup();
        let known = self.future.entry(needs).or_insert_with(|| footprint.clone());
        if !Rc::ptr_eq(known, footprint) {
            Rc::make_mut(known).absorb(footprint);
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
