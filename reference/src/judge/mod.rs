//! Looks for an order of steps that explains a transcript.
//!
//! The transcript is cut where the engine was idle. One likely order is tried first, which is all
//! that most cases need. Failing that, a search goes through the other orders of the segment that
//! did not match, then of the one before it, and so on.

mod difference;
mod search;
mod segment;
mod sight;

use std::collections::BTreeSet;

use strum::IntoEnumIterator;

use self::search::{Found, Search};
use self::segment::{Ending, Segment, SegmentState};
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
    let (segments, banned_at) = segment::split(case, transcript);
    let waived: Rules = profile.waived.iter().copied().collect();
    let judge_waiving = |waived| {
        let mut world = World::new(case.models, case.settings);
        world.waived = waived;
        explain(world, &segments, profile.sight)
    };
    match judge_waiving(waived) {
        // Name a rule whose waiver would explain the mismatch. A subject that shows everything
        // claims to follow all of Camunda's rules, so it gets no such hint.
        Verdict::Mismatch(mismatch) if profile.sight != Sight::FULL => {
            let rule = Rule::iter().filter(|&rule| !waived.contains(rule)).find(|&rule| {
                !matches!(judge_waiving(waived | rule),
                    Verdict::Mismatch(other) if other.step <= mismatch.step)
            });
            Verdict::Mismatch(Mismatch { rule, ..mismatch })
        }
        Verdict::Allowed => banned_at.map_or(Verdict::Allowed, |step| Verdict::Abstained { step }),
        verdict => verdict,
    }
}

fn explain(start: World, segments: &[Segment], sight: Sight) -> Verdict {
    let mut world = start.clone();
    let is_likely = |segment: &Segment| {
        let matches = segment.play_likely(&mut world) && segment.distance(&world, sight) == 0;
        forget_shown(&mut world);
        matches
    };
    if segments.iter().all(is_likely) {
        return Verdict::Allowed;
    }
    Backtracking { segments, sight, budget: SEARCH_BUDGET, nearest: None, is_waived: false }
        .run(start)
}

fn forget_shown(world: &mut World) {
    world.completed.clear();
    world.results.clear();
    world.replies.clear();
    world.forget_work_in_flight();
}

/// The search through one segment, from one starting world.
struct Level {
    start: World,
    has_tried_likely: bool,
    search: Option<Search>,
}

struct Backtracking<'a> {
    segments: &'a [Segment<'a>],
    sight: Sight,
    budget: usize,
    /// The outcome that came nearest: in the latest segment, at the least distance.
    nearest: Option<(usize, usize, World)>,
    /// Whether some outcome relied on a rule that the subject does not promise.
    is_waived: bool,
}

impl Backtracking<'_> {
    fn run(mut self, start: World) -> Verdict {
        let level = |start| Level { start, has_tried_likely: false, search: None };
        let mut levels = vec![level(start)];
        let mut tried = BTreeSet::new();
        let mut furthest = 0;
        while let Some(index) = levels.len().checked_sub(1) {
            let Some(segment) = self.segments.get(index) else { return Verdict::Allowed };
            furthest = furthest.max(index);
            match self.next_outcome(&mut levels[index], segment) {
                Found::Idle(world) => {
                    if let Some(world) = self.matching(index, *world)
                        && tried.insert((index, world.fingerprint()))
                    {
                        levels.push(level(world));
                    }
                }
                Found::Nothing => drop(levels.pop()),
                Found::GaveUp => return Verdict::Abstained { step: self.segments[furthest].step },
            }
        }
        let segment = &self.segments[furthest];
        let is_beyond_the_model =
            self.segments[..=furthest].iter().any(|segment| segment.is_beyond_the_model);
        match (self.nearest, segment.ending) {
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

    fn next_outcome(&mut self, level: &mut Level, segment: &Segment) -> Found {
        if !std::mem::replace(&mut level.has_tried_likely, true) {
            let mut world = level.start.clone();
            let goes_idle = segment.play_likely(&mut world);
            return if goes_idle { Found::Idle(Box::new(world)) } else { Found::GaveUp };
        }
        let start = || Search::new(SegmentState::new(level.start.clone(), segment));
        level.search.get_or_insert_with(start).next(segment, &mut self.budget)
    }

    /// The world for the next segment, if this outcome is what the engine showed.
    fn matching(&mut self, index: usize, mut world: World) -> Option<World> {
        self.is_waived |= world.relied_on.get().intersects(world.waived)
            || self.sight.variables && world.has_outdated_values();
        let distance = self.segments[index].distance(&world, self.sight);
        if distance == 0 {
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
