//! Cases with BPMN models, as the runner and the corpus see them.

use std::path::Path;

use crate::Case;
use crate::case::{Action, Command, Model, Settings, Step};

use twinrun_core::corpus::CASE_FILE;
use twinrun_core::search::{CaseKind, Kinds, Parts, Size};
use twinrun_core::{Error, Failure};

use super::{describe, kinds};

const MAX_PARTITIONS: u32 = 64;
const MAX_YEARS: i64 = 1_000;
const YEAR_MS: i64 = 365 * 24 * 60 * 60 * 1_000;

impl CaseKind for Case {
    const KIND: &'static str = "process";
    const WEIGHTY: &'static [&'static str] = &kinds::WEIGHTY;
    const FILE_EXTENSION: Option<&'static str> = Some("bpmn");
    type Settings = Settings;
    type Step = Step;

    fn size(&self) -> Size {
        Size { elements: self.flow_nodes(), steps: self.steps.len() }
    }

    fn kinds(&self, failure: &Failure) -> Kinds {
        kinds::of(self, failure).into_iter().map(twinrun_core::Text::new_static).collect()
    }

    fn up_to(&self, failure: &Failure) -> Option<Self> {
        let count = failure.step.filter(|&step| step < self.steps.len())?;
        Some(Case { steps: self.steps[..count].to_vec(), ..self.clone() })
    }

    fn describe(&self) -> Vec<(&'static str, Vec<String>)> {
        describe::case(self)
    }

    fn to_parts(&self) -> Parts<Self> {
        parts(self, Model::xml_with_diagram)
    }

    fn to_bare_parts(&self) -> Parts<Self> {
        parts(self, |model| model.xml().to_vec())
    }

    fn from_parts(parts: Parts<Self>, folder: &Path) -> Result<Self, Error> {
        let read = |(name, bytes): &(String, Vec<u8>)| {
            Model::read(name.into(), bytes).map_err(|cause| Error::file(&folder.join(name), cause))
        };
        let models = parts.files.iter().map(read).collect::<Result<_, _>>()?;
        let case = Case { models, settings: parts.settings, steps: parts.steps };
        validate(&case).map_err(|cause| Error::file(&folder.join(CASE_FILE), cause))?;
        Ok(case)
    }
}

fn parts(case: &Case, bytes: fn(&Model) -> Vec<u8>) -> Parts<Case> {
    let files = case.models.iter().map(|model| (model.name().to_string(), bytes(model)));
    Parts { settings: case.settings, steps: case.steps.clone(), files: files.collect() }
}

fn validate(case: &Case) -> Result<(), String> {
    if case.settings.batch_limit == 0 {
        return Err("settings: batch_limit must be at least 1".into());
    }
    if case.settings.batch_limit_bytes < Settings::MIN_BATCH_BYTES {
        let least = Settings::MIN_BATCH_BYTES;
        return Err(format!("settings: batch_limit_bytes must be at least {least}"));
    }
    if !(1..=MAX_PARTITIONS).contains(&case.settings.partitions) {
        return Err(format!("settings: partitions must be from 1 to {MAX_PARTITIONS}"));
    }
    let mut elapsed_ms = 0_i64;
    for (number, step) in (1..).zip(&case.steps) {
        match &step.action {
            Action::Advance { ms } => elapsed_ms = elapsed_ms.saturating_add(*ms),
            Action::Client(Command::Deploy { files }) => {
                if let Some(name) = files.iter().find(|name| case.model(name).is_none()) {
                    return Err(format!("step {number}: the case has no file {name:?}"));
                }
            }
            _ => {}
        }
        if elapsed_ms > MAX_YEARS * YEAR_MS {
            return Err(format!("step {number}: the clock passes the limit of {MAX_YEARS} years"));
        }
    }
    Ok(())
}
