//! Cases with BPMN models, as the runner and the corpus see them.

use std::path::Path;

use crate::Case;
use crate::case::{Action, Command, Model, Settings, Step};

use twinrun_core::corpus::CASE_FILE;
use twinrun_core::search::{CaseKind, Kinds, Parts, Size};
use twinrun_core::{Error, Failure};
use twinrun_reference::Defect;

use super::{describe, kinds};

const MAX_PARTITIONS: u32 = 64;
const MAX_YEARS: i64 = 1_000;
const YEAR_MS: i64 = 365 * 24 * 60 * 60 * 1_000;

impl CaseKind for Case {
    const KIND: &'static str = "process";
    const FILE_EXTENSIONS: &'static [&'static str] = &["bpmn", "dmn", "form"];
    type Settings = Settings;
    type Step = Step;

    fn size(&self) -> Size {
        Size { elements: self.flow_nodes(), steps: self.steps.len() }
    }

    fn kinds(&self, failure: &Failure) -> Kinds {
        if is_named_defect(failure) {
            return Kinds::new();
        }
        kinds::of(self, failure).into_iter().map(twinrun_core::Text::new_static).collect()
    }

    fn kinds_with_means(&self, failure: &Failure) -> Kinds {
        if is_named_defect(failure) {
            return Kinds::new();
        }
        kinds::with_means(self, failure).0.into_iter().map(twinrun_core::Text::new_static).collect()
    }

    fn simpler_kind(kind: &str) -> Option<&'static str> {
        kinds::SIMPLER.iter().find(|(old, _)| *old == kind).map(|(_, new)| *new)
    }

    fn is_weighty(kind: &str) -> bool {
        kinds::WEIGHTY.contains(&kind)
    }

    /// Which aspect of an outcome is wrong first depends on what else the model has, and an engine
    /// that takes a wrong turn may as well loop or recur as end. But wrong values show only while every token
    /// is in its place.
    fn symptom(failure: &Failure) -> (&str, &str) {
        match (failure.check.as_str(), failure.rule.as_str()) {
            (_, defect) if is_named_defect(failure) => ("reference", defect),
            ("reference", "variables" | "result") => ("reference", "variables"),
            ("reference" | "guarantees", _) => ("reference", ""),
            _ if failure.is_endless() => ("reference", ""),
            other => other,
        }
    }

    fn up_to(&self, failure: &Failure) -> Option<Self> {
        failure.step.filter(|&step| step < self.steps.len()).map(|step| self.first_steps(step))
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
        let mut models: Vec<Model> = Vec::new();
        let mut steps = parts.steps;
        for (path, bytes) in &parts.files {
            let name = free_plain_name(path, &parts.files, &models);
            rename_deployed(&mut steps, path, &name);
            let model = Model::read(name.into(), bytes);
            models.push(model.map_err(|cause| Error::file(&folder.join(path), cause))?);
        }
        let case = Case { models, settings: parts.settings, steps };
        validate(&case).map_err(|cause| Error::file(&folder.join(CASE_FILE), cause))?;
        Ok(case)
    }
}

/// Whether the failure is one of Zeebe's defects. Its name then says all, whatever the case has.
fn is_named_defect(failure: &Failure) -> bool {
    matches!(failure.check.as_str(), "reference" | "progress")
        && failure.rule.parse::<Defect>().is_ok()
}

/// The name of the model at a path. A model from another folder goes by its file's name, so that
/// a shrunk copy of the case can hold it, with a number before it if that name is taken.
fn free_plain_name(path: &str, files: &[(String, Vec<u8>)], earlier: &[Model]) -> String {
    let plain = Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_free = |name: &String| {
        name == path
            || (files.iter().all(|(other, _)| other != name)
                && earlier.iter().all(|model| model.name() != name))
    };
    let numbered = (2..).map(|number| format!("{number}-{plain}"));
    [plain.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
}

fn rename_deployed(steps: &mut [Step], path: &str, name: &str) {
    for step in steps.iter_mut().filter(|_| path != name) {
        if let Action::Client(Command::Deploy { files }) = &mut step.action {
            files.iter_mut().filter(|file| *file == path).for_each(|file| *file = name.into());
        }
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
