//! Looks for an order of steps that explains a transcript.
//!
//! The transcript is cut where the engine was idle. Two likely orders are tried first, ours and
//! Zeebe's, which is all that most cases need. Failing that, a search goes through the other orders
//! of the segment that did not match, then of the one before it, and so on. A long search pauses
//! now and then for some random guesses.

mod ad_hoc_list;
mod cause;
mod checkpoints;
mod difference;
mod guess;
mod search;
mod segment;
mod sight;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use strum::IntoEnumIterator;

pub(crate) use self::cause::{Cause, cause_of};
pub use self::cause::{defect_behind, defect_behind_breakdown};
use self::guess::Guesser;
use self::search::{Found, Search};
use self::segment::{Ending, Segment};
use super::defect::Defects;
use super::rule::Rules;
use super::{ConformanceProfile, Mismatch, Rule, Verdict, World};
use crate::case::CaseRef;
use crate::observation::Sight;
use crate::transcript::TranscriptEntry;

/// The steps that the searches of one case may take together, before it abstains.
const SEARCH_BUDGET: usize = 10_000;

/// Judges what a subject did with a case.
pub fn judge<'a>(
    case: impl Into<CaseRef<'a>>,
    transcript: &[TranscriptEntry],
    profile: &ConformanceProfile,
) -> Verdict {
    let case = case.into();
    let transcript = ad_hoc_list::normalised(case, transcript);
    let (mut segments, mut unjudged) = segment::split(case, &transcript);
    if profile.sight.scopes
        && profile.sight.details
        && let Some(first) = segments.iter().position(|it| it.shows_oversized_record)
    {
        // No order can match it, and the search would abstain after it has tried them all.
        unjudged = segments.drain(first..).next();
    }
    let waived: Rules = profile.waived.iter().copied().collect();
    let judge_waiving = |waived, segments: &[Segment], rules_asked| {
        let mut world = World::new(case.models, case.settings);
        (world.waived, world.rules_asked) = (waived, rules_asked);
        explain(world, segments, profile.sight)
    };
    // A mismatch names a rule whose waiver would explain it. A subject that shows everything claims
    // to follow all of Camunda's rules, so it gets no such hint.
    let rules_asked = (profile.sight != Sight::FULL).then(Rc::<Cell<Rules>>::default);
    let Judgement { verdict, relied_on, .. } =
        judge_waiving(waived, &segments, rules_asked.clone());
    match verdict {
        Verdict::Mismatch(mismatch) => {
            let Some(rules_asked) = rules_asked else { return Verdict::Mismatch(mismatch) };
            let segments = up_to_step(&segments, mismatch.step);
            let rule = Rule::iter().filter(|&rule| !waived.contains(rule)).find(|&rule| {
                if !rules_asked.get().contains(rule) {
                    // With this waiver the search would take the very same steps, and then abstain
                    // if an outcome relied on the rule.
                    return relied_on.contains(rule);
                }
                !matches!(judge_waiving(waived | rule, segments, None).verdict,
                    Verdict::Mismatch(other) if other.step <= mismatch.step)
            });
            Verdict::Mismatch(Mismatch { rule, ..mismatch })
        }
        Verdict::Allowed => {
            unjudged.map_or(Verdict::Allowed, |it| Verdict::Abstained { step: it.step })
        }
        verdict => verdict,
    }
}

/// Leaves out the last segments, in which a mismatch could only come after this step.
fn up_to_step<'s, 'a>(segments: &'s [Segment<'a>], step: usize) -> &'s [Segment<'a>] {
    let is_needed = |segment: &Segment| {
        segment.step <= step || segment.inputs.iter().any(|input| input.step <= step)
    };
    &segments[..segments.iter().rposition(is_needed).map_or(0, |last| last + 1)]
}

/// A verdict, and how the outcome that got furthest came about.
struct Judgement {
    verdict: Verdict,
    /// The rules that some outcome of the search relied on.
    relied_on: Rules,
    /// The step that ends the last segment which some outcome matched.
    last_step_allowed: Option<usize>,
    defects_played: Defects,
    /// The defects that may have shown in the segment after that one.
    suspects: Defects,
    /// The defects that some outcome of that segment played, and the earlier ones did not.
    defects_tried: Defects,
}

fn explain(mut start: World, segments: &[Segment], sight: Sight) -> Judgement {
    let mut best = (0, start.has_zeebes_order);
    for has_zeebes_order in [start.has_zeebes_order, !start.has_zeebes_order] {
        let mut world = start.clone();
        world.has_zeebes_order = has_zeebes_order;
        let is_likely = |segment: &&Segment| {
            let matches = segment.play_likely(&mut world) && segment.matches(&world, sight);
            forget_shown(&mut world);
            matches
        };
        let matched = segments.iter().take_while(is_likely).count();
        if matched == segments.len() {
            return Judgement {
                verdict: Verdict::Allowed,
                relied_on: world.relied_on.get(),
                last_step_allowed: segments.last().map(|segment| segment.step),
                defects_played: world.defects_played.get(),
                suspects: Defects::default(),
                defects_tried: Defects::default(),
            };
        } else if matched > best.0 {
            best = (matched, has_zeebes_order);
        }
    }
    start.has_zeebes_order = best.1;
    let mut backtracking = Backtracking {
        segments,
        sight,
        budget: SEARCH_BUDGET,
        // Which defect gets the blame depends on the order in which outcomes are found.
        guesser: start.defects.is_empty().then(Guesser::new),
        nearest: None,
        is_waived: false,
        relied_on: Rules::default(),
        last_step_allowed: None,
        defects_played: Defects::default(),
        suspects: Defects::default(),
        defects_tried: Defects::default(),
    };
    let verdict = backtracking.run(start);
    let Backtracking {
        relied_on, last_step_allowed, defects_played, suspects, defects_tried, ..
    } = backtracking;
    Judgement { verdict, relied_on, last_step_allowed, defects_played, suspects, defects_tried }
}

fn forget_shown(world: &mut World) {
    world.completed.clear();
    world.results.clear();
    world.replies.clear();
    world.suspects.take();
    world.forget_work_in_flight();
}

/// Notes the defects that may have shown in an outcome of this segment.
fn note_suspects(world: &mut World, segment: &Segment) {
    world.suspect_repeats(segment.may_repeat_sends);
    world.suspect_missed_backoff();
}

/// The search through one segment, from one starting world.
struct Level {
    /// `None` once it is [dropped](checkpoints).
    start: Option<Box<World>>,
    likely_orders_tried: u8,
    search: Option<Search>,
    /// The last outcome, if it was a guess. A case has few guesses, so these are kept.
    guessed: Option<Box<World>>,
}

impl Level {
    fn new(start: World) -> Self {
        Level { start: Some(Box::new(start)), likely_orders_tried: 0, search: None, guessed: None }
    }

    fn start(&self) -> &World {
        self.start.as_ref().expect("the world was kept or restored")
    }

    /// The outcome of the likely order that was tried last, if it goes idle.
    fn play_likely(&self, segment: &Segment) -> Option<World> {
        let mut world = self.start().clone();
        world.has_zeebes_order ^= self.likely_orders_tried == 2;
        segment.play_likely(&mut world).then_some(world)
    }

    /// The outcome that the next level started from, played again.
    fn last_outcome(&self, segment: &Segment) -> World {
        match (&self.guessed, &self.search) {
            (Some(world), _) => World::clone(world),
            (None, Some(search)) => search.last_outcome(self.start(), segment),
            (None, None) => self.play_likely(segment).expect("this order went idle before"),
        }
    }
}

fn drop_worlds_behind(levels: &mut [Level], index: usize) {
    for earlier in checkpoints::dropped_at(index) {
        levels[earlier].start = None;
        if let Some(search) = &mut levels[earlier].search {
            search.drop_worlds();
        }
    }
}

struct Backtracking<'a> {
    segments: &'a [Segment<'a>],
    sight: Sight,
    budget: usize,
    guesser: Option<Guesser>,
    /// The outcome that came nearest: in the latest segment, at the least distance.
    nearest: Option<(usize, usize, World)>,
    /// Whether some outcome relied on a rule that the subject does not promise.
    is_waived: bool,
    relied_on: Rules,
    last_step_allowed: Option<usize>,
    defects_played: Defects,
    suspects: Defects,
    defects_tried: Defects,
}

impl Backtracking<'_> {
    fn run(&mut self, start: World) -> Verdict {
        let mut levels = vec![Level::new(start)];
        let mut tried = BTreeSet::new();
        let mut furthest = 0;
        while let Some(index) = levels.len().checked_sub(1) {
            let Some(segment) = self.segments.get(index) else { return Verdict::Allowed };
            furthest = furthest.max(index);
            self.restore(&mut levels);
            let level = &mut levels[index];
            level.guessed = None;
            let mut found = self.next_outcome(level, segment);
            // An earlier segment has matched already, so a guess there mostly finds that outcome.
            if matches!(found, Found::Paused) && index == furthest {
                found = self.guess(level, segment).unwrap_or(found);
            }
            match found {
                Found::Idle(world) => {
                    if let Some(world) = self.matching(index, *world)
                        && tried.insert((index, world.fingerprint()))
                    {
                        levels.push(Level::new(world));
                        drop_worlds_behind(&mut levels, index + 1);
                    }
                }
                Found::Paused => {}
                Found::Nothing => drop(levels.pop()),
                Found::GaveUp => return Verdict::Abstained { step: self.segments[furthest].step },
            }
        }
        let segment = &self.segments[furthest];
        let is_beyond_the_model =
            self.segments[..=furthest].iter().any(|segment| segment.is_beyond_the_model);
        match (self.nearest.take(), segment.ending) {
            (Some((.., world)), Ending::Idle(observation))
                if !is_beyond_the_model && !self.is_waived =>
            {
                Verdict::Mismatch(difference::describe(segment, observation, &world, self.sight))
            }
            (_, Ending::NeverIdle) if !self.is_waived => {
                Verdict::ShouldBeIdle { step: segment.step }
            }
            _ => Verdict::Abstained { step: segment.step },
        }
    }

    /// Gets the last level's starting world back, if it was dropped.
    fn restore(&self, levels: &mut [Level]) {
        let kept = levels.iter().rposition(|level| level.start.is_some());
        for index in kept.expect("the first world is kept") + 1..levels.len() {
            let segment = &self.segments[index - 1];
            let mut world = levels[index - 1].last_outcome(segment);
            debug_assert!(segment.matches(&world, self.sight));
            note_suspects(&mut world, segment);
            forget_shown(&mut world);
            levels[index].start = Some(Box::new(world));
            drop_worlds_behind(levels, index);
        }
    }

    fn next_outcome(&mut self, level: &mut Level, segment: &Segment) -> Found {
        if level.likely_orders_tried < 2 {
            level.likely_orders_tried += 1;
            return level.play_likely(segment).map(Box::new).map_or(Found::GaveUp, Found::Idle);
        }
        let mut search = level.search.take().unwrap_or_default();
        let found = search.next(level.start(), segment, &mut self.budget);
        level.search = Some(search);
        found
    }

    fn guess(&mut self, level: &mut Level, segment: &Segment) -> Option<Found> {
        let world = Box::new(self.guesser.as_mut()?.find(level.start(), segment, self.sight)?);
        level.guessed = Some(world.clone());
        Some(Found::Idle(world))
    }

    /// The world for the next segment, if this outcome is what the engine showed.
    fn matching(&mut self, index: usize, mut world: World) -> Option<World> {
        self.relied_on |= world.relied_on.get();
        self.is_waived |= world.relied_on.get().intersects(world.waived)
            || self.sight.variables
                && (world.has_outdated_values() || !world.open_writes.is_empty());
        let distance = self.segments[index].distance(&world, self.sight);
        let step = Some(self.segments[index].step);
        note_suspects(&mut world, &self.segments[index]);
        if step > self.last_step_allowed {
            self.suspects |= world.suspects.get() | world.mishaps.lasting;
            self.defects_tried |= world.defects_played.get() & !self.defects_played;
        }
        if distance == 0 {
            if step > self.last_step_allowed {
                (self.suspects, self.defects_tried) = Default::default();
                (self.last_step_allowed, self.defects_played) = (step, world.defects_played.get());
            }
            forget_shown(&mut world);
            return Some(world);
        }
        let is_nearer = |&(best_index, best, _): &(usize, usize, World)| {
            index > best_index || index == best_index && distance < best
        };
        if self.nearest.as_ref().is_none_or(is_nearer) {
            self.nearest = Some((index, distance, world));
        }
        None
    }
}
