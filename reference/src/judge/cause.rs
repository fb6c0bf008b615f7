//! Says which of Zeebe's defects explains a mismatch.

use super::{Judgement, ad_hoc_list, explain, segment};
use crate::case::{Action, CaseRef, Command, Role, Schedule};
use crate::defect::Mishaps;
use crate::transcript::{Happening, RejectionType, Reply, TranscriptEntry};
use crate::{ConformanceProfile, Defect, Mismatch, Verdict, World};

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
    let case = case.into();
    let transcript = ad_hoc_list::normalised(case, transcript);
    let (segments, _) = segment::split(case, &transcript);
    let judge_without = |left_out: Option<Defect>| {
        let mut world = World::new(case.models, case.settings);
        world.waived = profile.waived.iter().copied().collect();
        world.mishaps = mishaps(case, &transcript);
        world.play_defects(Defect::all().filter(|&defect| Some(defect) != left_out));
        explain(world, &segments, profile.sight)
    };
    let is_explained = |judgement: &Judgement| judgement.last_step_allowed >= Some(mismatch.step);
    let judgement = judge_without(None);
    let suspect = judgement.suspects.iter().next();
    if !is_explained(&judgement) {
        return suspect.ok_or_else(|| mismatch.clone());
    } else if let (Verdict::Mismatch(later), None) = (judgement.verdict, suspect) {
        return Err(later);
    }
    let played = judgement.defects_played;
    let is_needed =
        |defect: &Defect| played.len() == 1 || !is_explained(&judge_without(Some(*defect)));
    played.iter().find(is_needed).or(played.iter().next()).ok_or_else(|| mismatch.clone())
}
