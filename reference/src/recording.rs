//! A case with an engine's transcript of it, which can be judged again without that engine.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{Refusal, Text};

use crate::case::{CaseRef, Model, Settings, Step};
use crate::transcript::TranscriptEntry;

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
}
