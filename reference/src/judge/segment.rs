//! What a client did between two points where the engine was idle.

use std::borrow::Cow;

use super::sight;
use crate::case::CaseRef;
use crate::case::{Action, Command, Schedule, Sweep, Target};
use crate::commands::Expected;
use crate::observation::{ErrorType, Observation, Sight};
use crate::transcript::RejectionType::{ExceededBatchRecordSize, ProcessingError};
use crate::transcript::{Happening, Reply, TranscriptEntry};
use crate::world::{ChoicePoints, Id, World, digest};

/// A segment counts as never going idle once it takes this many steps more than its observation
/// explains.
const MAX_UNEXPLAINED_STEPS: usize = 2_000;
/// An upper bound on the steps that one element takes.
const STEPS_PER_ELEMENT: usize = 16;

pub(super) struct Segment<'a> {
    pub inputs: Vec<Input<'a>>,
    pub ending: Ending<'a>,
    /// The step that it ends with.
    pub step: usize,
    /// Whether an engine may show something here that the token game does not model.
    pub is_beyond_the_model: bool,
    /// Whether the engine shows an incident for a record that was too big. The model raises none.
    pub shows_oversized_record: bool,
    pub max_steps: usize,
    /// Whether one of its steps can make an engine send something twice.
    pub may_repeat_sends: bool,
    has_injected_error: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Ending<'a> {
    Idle(&'a Observation),
    NeverIdle,
    /// The engine has banned an instance, so what it shows says nothing.
    Banned,
}

/// A command or a move of the clock, and how much work the engine probably did before the next one.
pub(super) struct Input<'a> {
    pub step: usize,
    pub kind: InputKind<'a>,
    batches: u32,
    sweeps: Vec<Sweep>,
}

pub(super) enum InputKind<'a> {
    Send(Cow<'a, Command<Target>>, Option<Cow<'a, Reply>>),
    Clock(i64),
}

/// The segments up to the first ban, and the one that ends with that ban.
pub(super) fn split<'a>(
    case: CaseRef<'_>,
    transcript: &'a [TranscriptEntry],
) -> (Vec<Segment<'a>>, Option<Segment<'a>>) {
    let is_end = |entry: &TranscriptEntry| {
        matches!(entry.happening, Happening::Idle(_) | Happening::NeverIdle)
    };
    let mut segments = Vec::with_capacity(transcript.len() / 2);
    let mut errors = 0;
    for entries in transcript.split_inclusive(is_end) {
        let Some((last, entries)) = entries.split_last() else { continue };
        let ending = match &last.happening {
            Happening::Idle(observation) if observation.has_ban => Ending::Banned,
            Happening::Idle(observation) => Ending::Idle(observation),
            Happening::NeverIdle => Ending::NeverIdle,
            _ => continue,
        };
        let mut segment = Segment::new(case, entries, ending, last.step, &mut errors);
        let first = segments.last().map_or(0, |earlier: &Segment| earlier.step);
        let mut steps = case.steps.iter().take(last.step).skip(first);
        segment.may_repeat_sends = steps.any(|step| repeats_sends(&step.action));
        if matches!(ending, Ending::Banned) {
            return (segments, Some(segment));
        }
        segments.push(segment);
    }
    (segments, None)
}

fn repeats_sends(action: &Action) -> bool {
    use Schedule::{Failover, Lose, Repeat, Restart};
    let Action::Schedule(choice) = action else { return false };
    matches!(choice, Repeat { .. } | Lose { .. } | Restart { .. } | Failover { .. })
        || matches!(choice, Schedule::SweepPart { of: Sweep::Resends, .. })
        || *choice == Schedule::Sweep { of: Sweep::Resends }
}

impl<'a> Segment<'a> {
    /// `errors` counts the injected errors that no reply has shown yet.
    fn new(
        case: CaseRef<'_>,
        entries: &'a [TranscriptEntry],
        ending: Ending<'a>,
        step: usize,
        errors: &mut usize,
    ) -> Self {
        let has_small_batches = case.settings.has_small_batches();
        let mut segment = Segment {
            inputs: Vec::new(),
            ending,
            step,
            // A small batch can cut an activation short, or raise an incident that is never seen.
            is_beyond_the_model: has_small_batches,
            shows_oversized_record: false,
            has_injected_error: false,
            may_repeat_sends: false,
            max_steps: MAX_UNEXPLAINED_STEPS,
        };
        *errors += entries.iter().filter(|it| it.happening == Happening::ErrorInjected).count();
        let has_partitions = case.settings.partitions > 1;
        let is_racing = has_partitions && entries.len() > 1;
        for TranscriptEntry { step, happening } in entries {
            match happening {
                Happening::Clock { now_ms } => segment.input(*step, InputKind::Clock(*now_ms)),
                Happening::Sent { command, reply } => {
                    let is_too_big = *reply == Some(Reply::Rejected(ExceededBatchRecordSize));
                    if is_too_big && has_small_batches {
                        // The model counts no bytes, but such a command must have had no effect.
                        continue;
                    }
                    segment.is_beyond_the_model |= match (command, reply) {
                        _ if is_too_big => true,
                        (Command::ActivateJobs { .. }, _) => has_partitions && *errors > 0,
                        (_, Some(Reply::Rejected(_))) => false,
                        (Command::Deploy { .. } | Command::DeleteDefinition { .. }, _) => is_racing,
                        _ => false,
                    };
                    if *errors > 0 && *reply == Some(Reply::Rejected(ProcessingError)) {
                        *errors -= 1;
                    } else {
                        segment.send(*step, command, reply.as_ref(), is_racing);
                    }
                }
                _ => {}
            }
        }
        segment.has_injected_error = *errors > 0;
        segment.pace(case);
        segment.max_steps += STEPS_PER_ELEMENT * segment.inputs.len();
        if let Ending::Idle(observation) = ending {
            segment.max_steps += STEPS_PER_ELEMENT * observation.completed.len();
            for active in observation.all_active() {
                let mut errors = active.incidents.iter().map(|incident| incident.error_type);
                segment.shows_oversized_record |=
                    errors.any(|it| it == ErrorType::MessageSizeExceeded);
                segment.max_steps += STEPS_PER_ELEMENT;
            }
        }
        segment.is_beyond_the_model |= segment.shows_oversized_record;
        segment
    }

    fn input(&mut self, step: usize, kind: InputKind<'a>) {
        self.inputs.push(Input { step, kind, batches: 0, sweeps: Vec::new() });
    }

    fn send(
        &mut self,
        step: usize,
        command: &'a Command<Target>,
        reply: Option<&'a Reply>,
        is_racing: bool,
    ) {
        match (command, reply) {
            // An activation visits the partitions one by one, so other steps can come between two
            // of its jobs.
            (
                Command::ActivateJobs { job_type, max, timeout_ms, fetch },
                Some(Reply::Jobs(jobs)),
            ) if is_racing && jobs.len() <= *max as usize => {
                for job in jobs {
                    let (job_type, fetch) = (job_type.clone(), fetch.clone());
                    let one =
                        Command::ActivateJobs { job_type, max: 1, timeout_ms: *timeout_ms, fetch };
                    let reply = Reply::Jobs(vec![job.clone()]);
                    self.input(step, InputKind::Send(Cow::Owned(one), Some(Cow::Owned(reply))));
                }
            }
            _ => {
                self.input(step, InputKind::Send(Cow::Borrowed(command), reply.map(Cow::Borrowed)))
            }
        }
    }

    /// Reads from the case how far the engine was allowed to run after each input.
    fn pace(&mut self, case: CaseRef<'_>) {
        let mut until = self.step;
        for input in self.inputs.iter_mut().rev() {
            for step in
                case.steps.iter().take(until.saturating_sub(1)).skip(input.step.saturating_sub(1))
            {
                input.batches = input.batches.saturating_add(step.run.unwrap_or(u32::MAX));
                match step.action {
                    // The engine ran until idle after this step, but was not observed.
                    _ if step.run.is_none() => {
                        input.sweeps = vec![Sweep::Timers, Sweep::JobTimeouts, Sweep::JobBackoffs];
                    }
                    Action::Schedule(Schedule::Process { .. }) => {
                        input.batches = input.batches.saturating_add(1);
                    }
                    Action::Schedule(
                        Schedule::Sweep { of } | Schedule::SweepPart { of, steps: 2.. },
                    ) => input.sweeps.push(of),
                    _ => {}
                }
            }
            until = input.step;
        }
    }

    /// Takes the steps in the likely order. False if the world does not go idle.
    pub fn play_likely(&self, world: &mut World) -> bool {
        let mut client = Client::default();
        for _ in 0..self.max_steps + STEPS_PER_ELEMENT * world.size() {
            match client.likely_move(world, self) {
                Some(next) => client.make(next, world, self),
                None => return true,
            }
            if world.has_oversized_value() {
                break;
            }
        }
        false
    }

    /// Each command that got a reply, with that reply and the one that this world gave.
    pub fn replies<'s>(
        &'s self,
        world: &'s World,
    ) -> impl Iterator<Item = (&'s Input<'a>, &'s Reply, Option<&'s Reply>)> {
        let sends =
            self.inputs.iter().rev().filter(|input| matches!(input.kind, InputKind::Send(..)));
        (1..=world.requests).rev().zip(sends).filter_map(|(number, input)| {
            let InputKind::Send(_, Some(shown)) = &input.kind else { return None };
            let given = world.replies.iter().rfind(|(request, _)| *request == number);
            Some((input, shown.as_ref(), given.map(|(_, reply)| reply)))
        })
    }

    /// How much a world differs from what the engine showed. It is 0 if they agree.
    pub fn distance(&self, world: &World, sight: Sight) -> usize {
        let Ending::Idle(observation) = self.ending else { return 1 };
        let replies = self.replies(world).map(|(_, shown, given)| match given {
            Some(given) => usize::from(!sight::replies_agree(shown, given, sight)),
            None => 4,
        });
        let parts = sight::differences(observation, world, sight).filter(|&differs| differs);
        2 * replies.sum::<usize>() + parts.count()
    }

    /// Whether that distance is 0. It stops at the first difference.
    pub fn matches(&self, world: &World, sight: Sight) -> bool {
        let Ending::Idle(observation) = self.ending else { return false };
        self.replies(world).all(|(_, shown, given)| {
            given.is_some_and(|given| sight::replies_agree(shown, given, sight))
        }) && !sight::differences(observation, world, sight).any(|differs| differs)
    }
}

/// Who moves next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    Client,
    /// The step at this place in the queue.
    Engine(usize),
}

/// How far the client has got.
#[derive(Clone, Copy, Default)]
struct Client {
    next_input: usize,
    /// The batches that the engine probably does before the next input.
    batches_left: u32,
}

impl Client {
    /// The move that a first-in, first-out engine would make next. Finding it may run sweeps, which
    /// only reorder the queue.
    fn likely_move(&mut self, world: &mut World, segment: &Segment) -> Option<Move> {
        let has_input = self.next_input < segment.inputs.len();
        if world.queue.is_in_batch() || world.queue.has_ready() && self.batches_left > 0 {
            self.batches_left -= u32::from(!world.queue.is_in_batch());
            return Some(Move::Engine(0));
        }
        let last_input = self.next_input.checked_sub(1).map(|last| &segment.inputs[last]);
        for &sweep in last_input.iter().flat_map(|input| &input.sweeps) {
            world.queue.sweep(Some(sweep));
        }
        if has_input && !(world.queue.has_ready() && self.batches_left > 0) {
            return Some(Move::Client);
        }
        self.batches_left = self.batches_left.saturating_sub(1);
        if !world.queue.has_ready() {
            world.queue.sweep(None);
        }
        world.queue.has_ready().then_some(Move::Engine(0))
    }

    fn make(&mut self, next: Move, world: &mut World, segment: &Segment) {
        if let Move::Engine(place) = next {
            world.perform(place);
            return;
        }
        let input = &segment.inputs[self.next_input];
        self.next_input += 1;
        self.batches_left = input.batches;
        world.causes(self.id());
        match &input.kind {
            InputKind::Clock(now_ms) => world.set_clock(*now_ms),
            InputKind::Send(command, reply) => {
                let expected = match reply.as_deref() {
                    None => Expected::Nothing,
                    Some(Reply::Jobs(jobs)) => Expected::Jobs(jobs.clone()),
                    Some(_) => Expected::Anything,
                };
                world.submit(command, expected);
            }
        }
    }

    fn id(&self) -> Id {
        Id::of(("input", self.next_input))
    }
}

/// A world part of the way through a segment.
#[derive(Clone)]
pub(super) struct SegmentState {
    pub world: World,
    client: Client,
}

impl SegmentState {
    pub fn new(mut world: World, segment: &Segment) -> Self {
        world.has_injected_error = segment.has_injected_error;
        SegmentState { world, client: Client::default() }
    }

    /// The moves that may come next, each with its name, the likely one first.
    pub fn moves(&mut self, segment: &Segment) -> Vec<(Move, Id)> {
        let likely = self.client.likely_move(&mut self.world, segment);
        let mut moves: Vec<_> =
            self.world.enabled().map(|(at, id)| (Move::Engine(at), id)).collect();
        if self.client.next_input < segment.inputs.len() {
            let place = if likely == Some(Move::Client) { 0 } else { moves.len() };
            moves.insert(place, (Move::Client, self.client.id()));
        }
        moves
    }

    pub fn make(&mut self, next: Move, segment: &Segment) {
        self.client.make(next, &mut self.world, segment);
    }

    /// Takes the steps in a random variation of the likely order. False if the world does not go
    /// idle.
    pub fn play_at_random(&mut self, segment: &Segment, dice: &mut fastrand::Rng) -> bool {
        let SegmentState { world, client } = self;
        world.has_zeebes_order ^= dice.u8(..4) == 0;
        world.choices = (dice.u8(..4) > 0).then(|| ChoicePoints::at_random(dice.fork()));
        let varies_pace = dice.u8(..4) > 0;
        let swaps_in_64 = [0, 4, 16, 40][usize::from(dice.u8(..4))];
        for _ in 0..segment.max_steps + STEPS_PER_ELEMENT * world.size() {
            let Some(mut next) = client.likely_move(world, segment) else {
                world.choices = None;
                return true;
            };
            if !world.is_idle() && dice.u8(..64) < swaps_in_64 {
                let place = dice.u32(..world.queue.len() as u32) as usize;
                if world.enabled().any(|(enabled, _)| enabled == place) {
                    next = Move::Engine(place);
                }
            }
            client.make(next, world, segment);
            if world.has_oversized_value() {
                break;
            }
            if varies_pace && next == Move::Client && client.batches_left < u32::MAX / 2 {
                client.batches_left = dice.u32(..=client.batches_left / 2 * 3 + 3);
            }
        }
        false
    }

    pub fn fingerprint(&self) -> u64 {
        digest((self.world.exact_fingerprint(), self.client.next_input))
    }
}
