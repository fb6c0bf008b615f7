//! Writes the cases of findings and of random paths, and has an engine run them.

use std::path::{Path, PathBuf};

use twinrun::Error;
use twinrun_bpmn::Definitions;
use twinrun_bpmn::model::Platform;
use twinrun_core::corpus::{Header, Stored};
use twinrun_core::runner::repro;
use twinrun_generators::Case;
use twinrun_generators::case::Model;

use super::results::{Confirmation, FileResult, Results};
use crate::subject_options::SubjectOptions;

/// How much of a file's name goes into a folder's name.
const MAX_NAME_BYTES: usize = 60;

/// Each case expects the state that it ends in, so the engine confirms it or fails a check. The
/// built-in engine runs under all checks. Another engine is only asked where its instances end up.
pub fn keep_and_confirm(
    results: &mut Results,
    corpus: &Path,
    engine: Option<String>,
) -> Result<(), Error> {
    let mut subject = SubjectOptions { engine, ..SubjectOptions::default() };
    let is_built_in = subject.adapter().is_none();
    if !is_built_in {
        subject.checks = vec!["expect".into()];
        results.engine_flags = subject.flags();
    }
    let mut cases = Vec::new();
    for file in &mut results.models {
        file.keep_findings(&corpus.join("findings"), is_built_in)?;
        cases.extend(file.findings.iter().filter_map(|finding| finding.case_for_engine.clone()));
        cases.extend(file.keep_paths(&corpus.join("paths"))?);
    }
    if cases.is_empty() {
        return Ok(());
    }
    let summary = repro(&subject.harness()?, &cases, &Default::default())?;
    let findings = results.models.iter_mut().flat_map(|file| &mut file.findings);
    for finding in findings.filter(|_| !is_built_in && summary.error.is_none()) {
        finding.confirmation = finding.case.as_ref().map(|_| {
            let Some(case) = &finding.case_for_engine else { return Confirmation::Unsupported };
            if summary.refused.iter().any(|(refused, _)| refused == case) {
                Confirmation::Unsupported
            } else if summary.failures.iter().any(|failure| failure.case.as_ref() == Some(case)) {
                Confirmation::Disagrees
            } else {
                Confirmation::Agrees
            }
        });
    }
    let refused_paths =
        summary.refused.iter().filter(|(case, _)| case.starts_with(corpus.join("paths")));
    results.paths_not_run = refused_paths.count();
    (results.subject, results.failures, results.error) =
        (Some(summary.subject), summary.failures, summary.error);
    Ok(())
}

impl FileResult {
    /// A name that is the same on each run, for one case of this file.
    fn case_name(&self, kind: &str, key: &str) -> String {
        let stem = self.source.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.chars().map(|part| if part.is_ascii_alphanumeric() { part } else { '-' });
        let hash = xxhash_rust::xxh3::xxh3_64(format!("{}\0{key}", self.path).as_bytes());
        format!("{}-{kind}-{:06x}", String::from_iter(stem.take(MAX_NAME_BYTES)), hash & 0xFF_FFFF)
    }

    fn keep_findings(&mut self, folder: &Path, is_built_in: bool) -> Result<(), Error> {
        for at in 0..self.findings.len() {
            let finding = &self.findings[at];
            let Some(case) = finding.run.clone() else { continue };
            let detail = if finding.kind.can_recur() { finding.message.as_str() } else { "" };
            let name =
                self.case_name(&finding.kind.to_string(), &format!("{}{detail}", finding.element));
            let note = format!("{}:{}: {}", self.path, finding.line, finding.message);
            let kept = write(case.clone(), note.clone(), &folder.join(&name))?;
            let for_engine = if is_built_in {
                Some(kept.clone()).filter(|_| !finding.depends_on_engine)
            } else if case.models.iter().any(is_plain) {
                let folder = folder.join(format!("{name}-camunda-8"));
                as_camunda_8(case).map(|case| write(case, note, &folder)).transpose()?
            } else {
                Some(kept.clone())
            };
            (self.findings[at].case, self.findings[at].case_for_engine) = (Some(kept), for_engine);
        }
        Ok(())
    }

    fn keep_paths(&mut self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let name = self.case_name("path", "");
        for (number, case) in (1..).zip(std::mem::take(&mut self.random_paths)) {
            let note = format!("{}: random path {number}", self.path);
            self.paths.push(write(case, note, &folder.join(format!("{name}-{number}")))?);
        }
        Ok(self.paths.clone())
    }
}

fn is_plain(model: &Model) -> bool {
    model.is_bpmn() && model.definitions().platform == Platform::Plain
}

/// The same case with its plain files written for Camunda 8, since no other engine knows the jobs by
/// which a plain model is steered. `None` if Camunda 8 does not allow what they draw.
fn as_camunda_8(mut case: Case) -> Option<Case> {
    for model in case.models.iter_mut().filter(|model| is_plain(model)) {
        let definitions =
            Definitions { platform: Platform::Camunda8, ..(**model.definitions()).clone() };
        let written = Model::new(model.name().clone(), definitions);
        twinrun_bpmn::rules::check_file(written.xml()).ok()?;
        *model = Model::read(written.name().clone(), written.xml())
            .ok()
            .filter(|it| it.refusal().is_none())?;
    }
    Some(case)
}

fn write(case: Case, note: String, folder: &Path) -> Result<PathBuf, Error> {
    Stored { header: Header { note: Some(note), ..Header::default() }, case }.write(folder)
}
