//! A case with an engine's transcript of it, which can be judged again without that engine.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{Refusal, Text};

use crate::case::{CaseRef, Model, Settings, Step};
use crate::judge::{Cause, cause_of};
use crate::observation::Sight;
use crate::transcript::{Happening, TranscriptEntry};
use crate::{ConformanceProfile, Defect, Mismatch, Verdict, defect_behind_breakdown, judge};

/// What the reference model makes of a run of Zeebe.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum Class {
    /// Everything shown is allowed, in some order of racing steps.
    #[strum(to_string = "allowed")]
    Allowed,
    /// This defect explains the first disagreement, and with the defects played all is allowed.
    #[strum(to_string = "played: {0}")]
    Played(Defect),
    /// This defect is named for the first disagreement, but the judge stopped there or later: at
    /// the circumstances of a defect that it cannot play, or at the end of its search.
    #[strum(to_string = "by circumstance: {0}")]
    Suspected(Defect),
    /// The judge stopped at a ban that the case had asked for.
    #[strum(to_string = "abstained: a ban after an injected error")]
    InjectedBan,
    /// The judge counts no bytes, and the case lowers their limit.
    #[strum(to_string = "abstained: a lowered batch_limit_bytes")]
    SmallBatches,
    /// The search ended, or the case has something else that the model leaves out.
    #[strum(to_string = "abstained: other")]
    Abstained,
    /// Zeebe banned an instance with no error injected, and no defect explains it.
    #[strum(to_string = "unexplained: a ban")]
    Ban,
    /// Zeebe still works where the reference model is idle, and no defect explains it.
    #[strum(to_string = "unexplained: never idle")]
    NeverIdle,
    /// No allowed outcome matches, and no defect explains it.
    #[strum(to_string = "unexplained: a mismatch")]
    Mismatch(Mismatch),
}

impl Class {
    /// Whether Zeebe and the reference model disagree for no known reason.
    pub fn is_unexplained(&self) -> bool {
        matches!(self, Class::Ban | Class::NeverIdle | Class::Mismatch(_))
    }
}

/// One recorded run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    /// Where the case came from.
    pub name: String,
    /// The text of each of the case's files.
    pub files: BTreeMap<Text, String>,
    /// The case's settings.
    pub settings: Settings,
    /// The case's steps.
    pub steps: Vec<Step>,
    /// What the engine was asked and what it showed.
    pub transcript: Vec<TranscriptEntry>,
}

impl Recording {
    /// Records a run.
    pub fn new(name: String, case: CaseRef<'_>, transcript: Vec<TranscriptEntry>) -> Self {
        let text = |model: &Model| String::from_utf8_lossy(model.xml()).into_owned();
        let files = case.models.iter().map(|model| (model.name().clone(), text(model))).collect();
        Recording { name, files, settings: case.settings, steps: case.steps.to_vec(), transcript }
    }

    /// Reads its files.
    pub fn models(&self) -> Result<Vec<Model>, Refusal> {
        self.files.iter().map(|(name, text)| Model::read(name.clone(), text.as_bytes())).collect()
    }

    /// Its case, given its [models](Self::models).
    pub fn case<'a>(&'a self, models: &'a [Model]) -> CaseRef<'a> {
        CaseRef { models, settings: self.settings, steps: &self.steps }
    }

    /// Judges it as a run of Zeebe.
    pub fn class_on_zeebe(&self) -> Result<Class, Refusal> {
        let models = self.models()?;
        let (case, transcript) = (self.case(&models), &self.transcript[..]);
        let profile = ConformanceProfile { sight: Sight::FULL, waived: BTreeSet::new() };
        let breakdown = |unexplained| {
            defect_behind_breakdown(case, transcript, &profile)
                .map_or(unexplained, Class::Suspected)
        };
        Ok(match judge(case, transcript, &profile) {
            Verdict::Allowed => Class::Allowed,
            Verdict::Mismatch(first) => match cause_of(case, transcript, &profile, &first) {
                Ok(Cause { defect, is_exact: true }) => Class::Played(defect),
                Ok(Cause { defect, is_exact: false }) => Class::Suspected(defect),
                Err(mismatch) => Class::Mismatch(mismatch),
            },
            Verdict::ShouldBeIdle { .. } => breakdown(Class::NeverIdle),
            Verdict::Abstained { step } => {
                let so_far = || transcript.iter().take_while(|entry| entry.step <= step);
                let has_ban =
                    so_far().any(|it| matches!(&it.happening, Happening::Idle(now) if now.has_ban));
                if has_ban && so_far().any(|it| it.happening == Happening::ErrorInjected) {
                    Class::InjectedBan
                } else if has_ban {
                    breakdown(Class::Ban)
                } else if self.settings.has_small_batches() {
                    Class::SmallBatches
                } else {
                    Class::Abstained
                }
            }
        })
    }
}
