//! Says which of Zeebe's defects explains a mismatch, a ban or an engine that never goes idle.

use super::segment::{self, Ending, Segment};
use super::{Judgement, ad_hoc_list, explain};
use crate::case::{Action, CaseRef, Command, Role, Schedule};
use crate::defect::{Defects, Mishaps};
use crate::transcript::{Happening, RejectionType, Reply, TranscriptEntry};
use crate::{ConformanceProfile, Defect, Mismatch, Verdict, World};

/// The defects that can keep Zeebe working for ever.
const SPINNING: [Defect; 2] = [Defect::HandlerCatchesItself, Defect::RefusedMessageSpins];

/// Those that can make it throw an exception, for which it bans the instance.
const THROWING: [Defect; 15] = [
    Defect::MigratedTaskKeepsElement,
    Defect::SignalTakenTooLate,
    Defect::NestedHandlerLeaks,
    Defect::MigrationKeepsOldEvents,
    Defect::JoinTokenUncounted,
    Defect::WrongElementNotRefused,
    Defect::ModifyTerminatesStranger,
    Defect::RollbackKeepsCache,
    Defect::ChildOutlivesScope,
    Defect::ScopeEndsBeforeActivation,
    Defect::AdHocInMultiInstance,
    Defect::AdHocWithoutOutputList,
    Defect::DeletionOvertakesCommand,
    Defect::ListenerOutlivesTask,
    Defect::OperatesOnTerminating,
];

/// The defects whose circumstances often hold without harm, the commonest last.
const OFTEN_SUSPECTED: [Defect; 4] = [
    Defect::MigrationKeepsOldEvents,
    Defect::RepeatedOpenLeaks,
    Defect::ScopeEndsBeforeActivation,
    Defect::JoinTokenUncounted,
];

fn likeliest(suspects: Defects) -> Option<Defect> {
    suspects.iter().min_by_key(|suspect| OFTEN_SUSPECTED.iter().position(|it| it == suspect))
}

fn mishaps(case: CaseRef<'_>, transcript: &[TranscriptEntry]) -> Mishaps {
    use RejectionType::{ExceededBatchRecordSize, ProcessingError};
    use Schedule::{Failover, Restart, Upgrade};
    let leader_crashes = case.actions().any(|action| {
        matches!(
            action,
            Action::Schedule(Restart { of: Role::Leader, .. } | Failover { .. } | Upgrade {})
        )
    });
    let definitions_roll_back = transcript.iter().any(|entry| {
        matches!(
            entry.happening,
            Happening::Sent {
                command: Command::Deploy { .. } | Command::DeleteDefinition { .. },
                reply: Some(Reply::Rejected(ProcessingError | ExceededBatchRecordSize)),
            }
        )
    });
    Mishaps { leader_crashes, definitions_roll_back, ..Mishaps::default() }
}

/// Whether the engine shows, as the root of an instance, an element that is no process.
fn shows_orphan(segment: &Segment) -> bool {
    matches!(segment.ending, Ending::Idle(now) if now.instances.iter().any(|it| it.root.version == 0))
}

fn defective_world(
    case: CaseRef<'_>,
    transcript: &[TranscriptEntry],
    profile: &ConformanceProfile,
    left_out: Option<Defect>,
) -> World {
    let mut world = World::new(case.models, case.settings);
    world.waived = profile.waived.iter().copied().collect();
    world.mishaps = mishaps(case, transcript);
    world.play_defects(Defect::all().filter(|&defect| Some(defect) != left_out));
    world
}

/// The defect of Zeebe's whose circumstances hold where it first bans an instance, or where it
/// never goes idle.
pub fn defect_behind_breakdown<'a>(
    case: impl Into<CaseRef<'a>>,
    transcript: &[TranscriptEntry],
    profile: &ConformanceProfile,
) -> Option<Defect> {
    let case = case.into();
    let transcript = ad_hoc_list::normalised(case, transcript);
    let (mut segments, banned) = segment::split(case, &transcript);
    segments.extend(banned);
    let last = segments.last().filter(|last| !matches!(last.ending, Ending::Idle(_)))?;
    let world = defective_world(case, &transcript, profile, None);
    let suspects = explain(world, &segments, profile.sight).suspects;
    let has_small_batches = case.settings.has_small_batches();
    if matches!(last.ending, Ending::NeverIdle) {
        let spins = suspects.iter().find(|it| SPINNING.contains(it));
        return spins.or(has_small_batches.then_some(Defect::OversizedCommandRepeats));
    }
    likeliest(suspects & THROWING.into_iter().collect::<Defects>())
}

/// The defect of Zeebe's that explains a mismatch, or else the first mismatch that none explains.
///
/// The rest of the transcript is judged too, with the defects played. So a known bug early in a
/// case hides no unknown one later, unless it is one of those that are only recognised.
pub fn defect_behind<'a>(
    case: impl Into<CaseRef<'a>>,
    transcript: &[TranscriptEntry],
    profile: &ConformanceProfile,
    mismatch: &Mismatch,
) -> Result<Defect, Mismatch> {
    cause_of(case.into(), transcript, profile, mismatch).map(|cause| cause.defect)
}

/// A defect that explains a mismatch.
pub(crate) struct Cause {
    pub defect: Defect,
    /// Whether playing the defects gives all that the engine showed. If not, some disagreement
    /// only has the circumstances of a defect, and nothing after it was judged.
    pub is_exact: bool,
}

pub(crate) fn cause_of(
    case: CaseRef<'_>,
    transcript: &[TranscriptEntry],
    profile: &ConformanceProfile,
    mismatch: &Mismatch,
) -> Result<Cause, Mismatch> {
    let transcript = ad_hoc_list::normalised(case, transcript);
    let (segments, _) = segment::split(case, &transcript);
    let judge_without = |left_out: Option<Defect>| {
        explain(defective_world(case, &transcript, profile, left_out), &segments, profile.sight)
    };
    let is_explained = |judgement: &Judgement| judgement.last_step_allowed >= Some(mismatch.step);
    let judgement = judge_without(None);
    let first_step = judgement.last_step_allowed.map_or(0, |step| step + 1).max(mismatch.step);
    let unexplained = segments.iter().find(|it| it.step >= first_step);
    let orphan = unexplained.is_some_and(shows_orphan).then_some(Defect::ChildOutlivesScope);
    let suspect = likeliest(judgement.suspects).or(orphan);
    let is_exact = matches!(judgement.verdict, Verdict::Allowed);
    let cause = |defect| Cause { defect, is_exact };
    if !is_explained(&judgement) {
        // A search that was cut short has not ruled out the defects that it was playing.
        let is_cut_short = matches!(judgement.verdict, Verdict::Abstained { .. });
        let unfinished = likeliest(judgement.defects_tried).filter(|_| is_cut_short);
        return suspect.or(unfinished).map(cause).ok_or_else(|| mismatch.clone());
    } else if let (Verdict::Mismatch(later), None) = (judgement.verdict, suspect) {
        return Err(later);
    }
    let played = judgement.defects_played;
    let is_needed =
        |defect: &Defect| played.len() == 1 || !is_explained(&judge_without(Some(*defect)));
    let needed = played.iter().find(is_needed).or(played.iter().next());
    needed.map(cause).ok_or_else(|| mismatch.clone())
}
