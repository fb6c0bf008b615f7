//! Generates the cases that a contract allows.

use std::collections::{BTreeSet, VecDeque};

use twinrun_core::Choices;

use crate::case::{Action, MAX_STEPS, Settings, Step, WORKERS};
use crate::streams::RecordedLog;
use crate::{Contract, Emitted, ProjectionCase, Promise, Streams};

const MAX_STREAMS: usize = 3;
/// Most cases stop after this many events of a recorded log, since longer ones are slow.
const USUAL_MAX_EVENTS: usize = 600;
const MAX_STEPS_BETWEEN_EVENTS: usize = 10;
const SECOND_MS: u32 = 1_000;

/// `recorded` has an entry for each of the contract's recorded logs.
pub(crate) fn generate(
    contract: &Contract,
    recorded: &[RecordedLog],
    choices: &mut Choices,
) -> ProjectionCase {
    let has_reader = contract.also_through_reader && choices.chance(60);
    let may_repeat = contract.delivery.promise == Promise::AtLeastOnce;
    let settings = Settings {
        reader_batch: has_reader.then(|| choices.one_of([500, 500, 2, 1])),
        subscribes: has_reader && may_repeat && choices.chance(35),
    };
    let mut events = events(contract, recorded, choices);
    let has_malformed = has_reader && choices.chance(50);
    events.retain(|event| has_malformed || !contract.is_malformed(&event.event_type));

    // Each case leaves some kinds of step out and has many of others, so that rare orders occur.
    let mut weight = |is_allowed: bool| usize::from(is_allowed) * choices.one_of([0, 1, 1, 4]);
    let repeats = may_repeat && !has_reader;
    let weights = [
        (weight(repeats), Kind::Redeliver),
        (weight(has_reader), Kind::Abandon),
        (usize::from(has_reader) + 2 * weight(has_reader), Kind::Poll),
        (2 * weight(contract.sweeping.is_some()), Kind::Sweep),
        (weight(true), Kind::Crash),
        (weight(true), Kind::Disconnect),
        (weight(true), Kind::Resume),
        (weight(has_reader || contract.sweeping.is_some()), Kind::Advance),
    ];
    let mut schedule = Schedule {
        event_pause_percent: choices.one_of([0, 30, 60, 90]),
        periodic_pause_percent: choices.one_of([0, 30, 80]),
        // A subscription differs from a reader only in what it does after an error.
        interrupt_percent: if settings.subscribes { 70 } else { 0 },
        other_percent: choices.one_of([30, 60, 85]),
        weights,
        steps: Vec::new(),
        held: BTreeSet::new(),
        choices,
    };
    let event_count = events.len();
    for (index, event) in events.into_iter().enumerate() {
        // An append is one statement and its commit.
        schedule.start(Action::Deliver(event), if has_reader { 1 } else { 2 });
        // A long log gets as many other steps as a usual one, spread over its length.
        if event_count <= USUAL_MAX_EVENTS || schedule.choices.below(event_count) < USUAL_MAX_EVENTS
        {
            schedule.add_other_steps();
            schedule
                .steps
                .truncate(MAX_STEPS.saturating_sub(event_count).saturating_add(index + 1));
        }
    }
    ProjectionCase { settings, steps: schedule.steps }
}

/// A few whole streams, as one log.
fn events(contract: &Contract, recorded: &[RecordedLog], choices: &mut Choices) -> Vec<Emitted> {
    let count = 1 + choices.small(MAX_STREAMS - 1);
    match &contract.streams {
        Streams::Shaped(shape) => {
            let draw = |number| VecDeque::from(shape.draw_stream(number, choices));
            let mut streams: Vec<_> = (1..=count as u32).map(draw).collect();
            let mut log = Vec::new();
            while let Some(next) = choices.weighted(streams.iter().map(VecDeque::len).zip(0..)) {
                log.extend(streams[next].pop_front());
            }
            shape.fill_earlier_values(&mut log, choices);
            log
        }
        Streams::Recorded(logs) => {
            let Some((log, streams)) = choices.among(logs.iter().zip(recorded)) else {
                return Vec::new();
            };
            let mut events = streams.draw(log, count, choices);
            let is_long = events.len() > USUAL_MAX_EVENTS;
            if is_long && contract.allows_unfinished_streams() && choices.chance(75) {
                events.truncate(USUAL_MAX_EVENTS);
            }
            events
        }
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Redeliver,
    Abandon,
    Poll,
    Sweep,
    Crash,
    Disconnect,
    Resume,
    Advance,
}

struct Schedule<'a> {
    choices: &'a mut Choices,
    weights: [(usize, Kind); 8],
    event_pause_percent: usize,
    /// For polls and sweeps.
    periodic_pause_percent: usize,
    /// How often a poll that is held is broken off there and then.
    interrupt_percent: usize,
    other_percent: usize,
    steps: Vec<Step>,
    /// The workers that were told to pause, and may still be at work.
    held: BTreeSet<usize>,
}

impl Schedule<'_> {
    fn add_other_steps(&mut self) {
        for _ in 0..MAX_STEPS_BETWEEN_EVENTS {
            if !self.choices.chance(self.other_percent) {
                break;
            }
            let weights = self.weights;
            self.add_one_of(&weights);
        }
    }

    fn add_one_of(&mut self, weights: &[(usize, Kind)]) {
        match self.choices.weighted(weights.iter().copied()) {
            Some(Kind::Redeliver) => {
                if let Some(event) = self.choices.among(self.steps.iter().filter_map(Step::event)) {
                    let name = Emitted::name_of(event);
                    self.start(Action::Redeliver(name), 2);
                }
            }
            Some(Kind::Abandon) => self.start(Action::Abandon, 1),
            Some(Kind::Poll) => self.start(Action::Poll, 8),
            Some(Kind::Sweep) => self.start(Action::Sweep, 2),
            Some(Kind::Crash) => self.act_on_held(Action::Crash),
            Some(Kind::Disconnect) => self.act_on_held(Action::Disconnect),
            Some(Kind::Resume) => self.act_on_held(Action::Resume),
            Some(Kind::Advance) => {
                let seconds = self.choices.one_of([5, 20, 90, 7_200, 90_000, 3_000_000]);
                let action = Action::AdvanceMs(seconds * SECOND_MS);
                self.steps.push(Step { worker: 1, action, pause_after: None });
                // Only periodic work looks at the clock.
                let is_periodic =
                    |(_, kind): &&(usize, Kind)| matches!(kind, Kind::Poll | Kind::Sweep);
                self.add_one_of(&weights.iter().filter(is_periodic).copied().collect::<Vec<_>>());
            }
            None => {}
        }
    }

    /// Gives new work to a free worker. That is mostly the last one that did the same work, since
    /// what it kept in memory may matter.
    fn start(&mut self, action: Action, usual_statements: usize) {
        let mut free = (1..=WORKERS).filter(|worker| !self.held.contains(worker));
        let last_alike = self.steps.iter().rfind(|step| step.action == action).map(|it| it.worker);
        let worker = match self.choices.below(4) {
            0 => self.choices.among(free),
            _ => last_alike.filter(|worker| !self.held.contains(worker)).or_else(|| free.next()),
        };
        let worker = worker.unwrap_or_else(|| self.choices.between(1, WORKERS));
        let is_periodic = matches!(action, Action::Poll | Action::Sweep);
        let percent =
            if is_periodic { self.periodic_pause_percent } else { self.event_pause_percent };
        let most = usual_statements * self.choices.one_of([1, 1, 1, 3]);
        let pause_after = self.choices.chance(percent).then(|| {
            let statements = self.choices.between(1, most);
            if self.choices.chance(15) { 0 } else { statements as u32 }
        });
        let is_interrupted = action == Action::Poll
            && pause_after.is_some()
            && self.choices.chance(self.interrupt_percent);
        self.push(Step { worker, action, pause_after });
        if is_interrupted {
            let action = if self.choices.chance(25) { Action::Crash } else { Action::Disconnect };
            self.push(Step { worker, action, pause_after: None });
        }
    }

    fn act_on_held(&mut self, action: Action) {
        if let Some(&worker) = self.choices.among(self.held.iter()) {
            let is_brief = action == Action::Resume && self.choices.chance(40);
            self.push(Step { worker, action, pause_after: is_brief.then_some(1) });
        }
    }

    fn push(&mut self, step: Step) {
        match step.pause_after {
            Some(_) => self.held.insert(step.worker),
            None => self.held.remove(&step.worker),
        };
        self.steps.push(step);
    }
}
