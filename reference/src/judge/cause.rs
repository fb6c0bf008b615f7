//! Says which of Zeebe's defects explains a mismatch.

use super::{Judgement, ad_hoc_list, explain, segment};
use crate::case::{Action, CaseRef, Role, Schedule};
use crate::transcript::TranscriptEntry;
use crate::{ConformanceProfile, Defect, Mismatch, Verdict, World};

fn crashes_leader(action: &Action) -> bool {
    use Schedule::{Failover, Restart, Upgrade};
    matches!(
        action,
        Action::Schedule(Restart { of: Role::Leader, .. } | Failover { .. } | Upgrade {})
    )
}

/// The defect of Zeebe's that explains a mismatch, or else the first mismatch that none explains.
///
/// A defect explains it only if the rest of the transcript is allowed too while the defects are
/// played. So a known bug early in a case hides no unknown one later.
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
        world.has_crash = case.actions().any(crashes_leader);
        world.play_defects(Defect::all().filter(|&defect| Some(defect) != left_out));
        explain(world, &segments, profile.sight)
    };
    let Judgement { verdict, last_step_allowed, defects_played } = judge_without(None);
    let is_explained = |step_allowed: Option<usize>| step_allowed >= Some(mismatch.step);
    match verdict {
        Verdict::Mismatch(later) if is_explained(last_step_allowed) => return Err(later),
        _ if !is_explained(last_step_allowed) => return Err(mismatch.clone()),
        _ => {}
    }
    let is_needed = |defect: &Defect| {
        defects_played.len() == 1 || !is_explained(judge_without(Some(*defect)).last_step_allowed)
    };
    let needed = defects_played.iter().find(is_needed);
    needed.or(defects_played.iter().next()).ok_or_else(|| mismatch.clone())
}
