//! One failure, finding or model of a page.

use std::path::Path;

use serde::Serialize;
use twinrun::builtin::BuiltIn;
use twinrun::playback::Playback;
use twinrun::subject::log::Place;
use twinrun::{Error, Failure};
use twinrun_bpmn::Text;
use twinrun_core::corpus::{Header, Status};
use twinrun_core::input::read_bytes;
use twinrun_core::runner::Found;
use twinrun_core::search::CaseKind;
use twinrun_generators::Case;
use twinrun_generators::case::describe;

use super::diagram::Diagram;
use crate::any_case::{self, AnyCase};
use crate::output;
use crate::view::{Illustration, ItemKind, ModelIllustration, ResultItem};

const EVIDENCE_TITLE: &str = "what differs";

/// What a page shows of one thing in its list.
#[derive(Default, Serialize)]
pub struct ReportEntry {
    /// What a link calls it. It stays the same when the page is written again.
    pub id: String,
    /// What it is, which gives it its colour.
    severity: Severity,
    /// The user's file that it is about.
    path: Option<String>,
    /// Whether it stands for that file, and not for something found in it.
    is_whole_file: bool,
    /// The ids and names of that file's processes, for the filter.
    processes: Vec<Text>,
    /// The heading that it is listed under.
    group: &'static str,
    /// One word for its kind, such as the check.
    tag: String,
    headline: String,
    /// A failure's signature, or a finding's place.
    subtitle: String,
    /// A sentence each.
    remarks: Vec<String>,
    /// The command that repeats it.
    command: Option<String>,
    /// Titled blocks of lines, the evidence first.
    sections: Vec<(String, Vec<String>)>,
    files: Vec<Diagram>,
    /// Each step in words.
    steps: Vec<String>,
    playback: Option<Playback>,
    /// The step after which it showed.
    failing_step: Option<usize>,
    /// The log's entry at which two states diverge.
    place: Option<Place>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "snake_case")]
enum Severity {
    #[default]
    Problem,
    Note,
    Accepted,
    Clean,
}

impl ReportEntry {
    /// The entry of an item that has something to draw.
    pub fn of_item(item: &ResultItem) -> Option<Self> {
        let entry = match item.illustration.as_ref()? {
            Illustration::Model(illustration) => ReportEntry::of_model(item, illustration),
            Illustration::StoredCase(found) => ReportEntry::of_failure(item.kind, found),
        };
        let severity = match item.kind {
            ItemKind::Note => Severity::Note,
            ItemKind::AcceptedFinding | ItemKind::KnownBug => Severity::Accepted,
            ItemKind::Passed => Severity::Clean,
            _ => Severity::Problem,
        };
        Some(ReportEntry {
            severity,
            tag: item.tag.clone(),
            command: item.command.clone(),
            ..entry
        })
    }

    /// The entry that says why a run is no pass.
    pub fn of_shortfalls(sentences: Vec<String>) -> Self {
        ReportEntry {
            id: "no pass".into(),
            group: "No pass",
            headline: "Not all that was asked for was checked".into(),
            sections: vec![("why".into(), sentences)],
            ..ReportEntry::default()
        }
    }

    fn of_model(item: &ResultItem, illustration: &ModelIllustration) -> Self {
        let ModelIllustration { subtitle, details, model, at_fault, unreached, case, steps } =
            illustration;
        let mut entry = case.as_ref().map(|it| ReportEntry::of_case(it, None)).unwrap_or_default();
        let mut marked = model.as_ref().map(Diagram::of);
        if let Some(diagram) = &mut marked {
            (diagram.findings, diagram.unreached) = (at_fault.clone(), unreached.clone());
            case.iter().for_each(|case| diagram.note_joins(case));
        }
        // The case's first model is the user's file.
        entry.files.splice(..entry.files.len().min(1), marked);
        let (group, is_whole_file) = match item.kind {
            ItemKind::Finding => ("Findings", false),
            ItemKind::Note => ("Notes", false),
            ItemKind::AcceptedFinding => ("Accepted", false),
            ItemKind::RefusedFile => ("Refused files", true),
            ItemKind::FileWithFindings => ("Files with findings", true),
            _ => ("Clean files", true),
        };
        let processes = model.iter().flat_map(|model| &model.definitions().processes);
        let names = processes.flat_map(|it| [Some(it.id().0.clone()), it.nodes[0].name.clone()]);
        let mut entry = ReportEntry {
            id: if is_whole_file {
                item.owner.clone()
            } else {
                format!("{} {}", item.owner, item.name)
            },
            group,
            headline: if is_whole_file { &item.owner } else { &item.message }.clone(),
            subtitle: subtitle.clone(),
            path: Some(item.owner.clone()),
            is_whole_file,
            processes: names.flatten().collect(),
            sections: vec![("why".to_owned(), details.clone())],
            steps: steps.clone(),
            failing_step: case.as_ref().map(|case| case.steps.len()),
            ..entry
        };
        if item.kind == ItemKind::RefusedFile {
            entry.draw_refused(&item.owner);
        }
        entry
    }

    /// A file that cannot run may still have a diagram, on which its problems can be pointed out.
    fn draw_refused(&mut self, path: &str) {
        let Ok(bytes) = read_bytes(Path::new(path)) else { return };
        let mut diagram = Diagram::of_file(path.into(), &bytes);
        let problems = &mut self.sections[0].1;
        diagram.mark_named(problems.iter());
        for problem in problems {
            let cause = problem.strip_prefix(path).unwrap_or(problem);
            let place = if cause.len() < problem.len() { path } else { "" };
            *problem = format!("{place}{}", diagram.with_labels(cause));
        }
        self.files = Vec::from_iter(Some(diagram).filter(|it| !it.is_empty()));
    }

    /// A case with its recording, or else with a run of it on the built-in engine.
    fn of_case(case: &Case, playback: Option<Playback>) -> Self {
        let settings = section_of(case, "engine").into_iter();
        let play = || twinrun::playback::record(&mut BuiltIn::new(), case).0;
        ReportEntry {
            remarks: settings.map(|line| format!("Engine: {line}.")).collect(),
            files: case.models.iter().map(Diagram::of).collect(),
            steps: case.steps.iter().map(describe::step).collect(),
            playback: Some(playback.unwrap_or_else(play)),
            ..ReportEntry::default()
        }
    }

    fn of_failure(kind: ItemKind, found: &Found) -> Self {
        let stored = found.case.as_deref().map(any_case::read);
        let stored = stored.unwrap_or_else(|| Err(Error::Unusable("it was not kept".into())));
        let mut entry = match &stored {
            Ok(stored) => ReportEntry::of_stored(stored.as_ref()),
            // A merge takes in a shard's failures, but not the accepted cases that they name.
            Err(error) => ReportEntry {
                remarks: vec![format!("Its case cannot be shown: {error}.")],
                ..ReportEntry::default()
            },
        };
        let header = stored.map(|stored| stored.header().clone()).unwrap_or_default();
        (entry.headline, entry.subtitle) = (found.headline.clone(), found.signature.to_string());
        entry.id = format!("{} {}", header.subject.as_deref().unwrap_or_default(), found.signature);
        entry.group = match (kind, header.status) {
            (ItemKind::KnownBug, _) => "Known bugs",
            (_, Status::Pending) => "Pending",
            _ => "Failing again",
        };
        if kind == ItemKind::KnownBug || header.status == Status::Pending {
            header.failure.into_iter().for_each(|failure| entry.add_evidence(failure));
        } else {
            // The header tells how it failed before it was accepted, and the run how it fails now.
            let screen = found.screen.lines().map(str::to_owned).collect();
            entry.sections.insert(0, (EVIDENCE_TITLE.to_owned(), screen));
        }
        entry
    }

    fn of_stored(stored: &dyn AnyCase) -> Self {
        let header = stored.header();
        let recording = header.failure.as_ref().and_then(|it| it.playback.as_deref()).cloned();
        let mut entry = match stored.process_case() {
            Some(case) if recording.is_some() => ReportEntry::of_case(case, recording),
            Some(case) => ReportEntry::of_unrecorded(case, header),
            None => ReportEntry::without_diagram(stored.describe(), recording),
        };
        // Listeners, mappings and conditions are not drawn, and in a minimal case each one matters.
        if let Some(case) = stored.process_case() {
            entry.sections.push(("model".to_owned(), section_of(case, "model")));
        }
        if let Some(note) = &header.note {
            entry.remarks.push(format!("Note: {}.", note.trim_end_matches('.')));
        }
        if let Some(origin) = header.origin.filter(|origin| origin.number > 0) {
            let (number, seed) = (origin.number, origin.seed);
            let steps = output::count(origin.size.steps as u64, "step");
            let remark = format!("First seen in case {number} of seed {seed}, which had {steps}.");
            entry.remarks.push(remark);
        }
        entry
    }

    /// The case of a system or a read model. With a recording, the reader can step through its log.
    fn without_diagram(sections: Vec<(&str, Vec<String>)>, playback: Option<Playback>) -> Self {
        let mut entry = ReportEntry { playback, ..ReportEntry::default() };
        for (title, lines) in sections {
            if title == "steps" && entry.playback.is_some() {
                // The page numbers the steps itself.
                let words = |line: &String| line.split_once(". ").map_or(&**line, |it| it.1).into();
                entry.steps = lines.iter().map(words).collect();
            } else {
                entry.sections.push((title.to_owned(), lines));
            }
        }
        entry
    }

    fn of_unrecorded(case: &Case, header: &Header) -> Self {
        // Running it again could hang or abort this process as it did the one that found it.
        let may_hang = header.failure.as_ref().is_some_and(|failure| failure.check == "progress");
        let mut entry = ReportEntry::of_case(case, may_hang.then(Playback::default));
        let consequence = match may_hang {
            true => ", so no tokens and no log are shown",
            false => ": tokens and log are those of the built-in engine, with no planted fault",
        };
        entry.remarks.push(format!("The case has no recording{consequence}."));
        entry
    }

    fn add_evidence(&mut self, failure: Failure) {
        // What is left behind shows once the last step has run.
        let last_step = (failure.check == "cleanup").then_some(self.steps.len());
        (self.failing_step, self.place) = (failure.step.or(last_step), failure.place);
        if let Some(repeats) = failure.repeats {
            self.remarks.push(format!(
                "It does not always repeat: {} of {} runs failed, so the recorded one may have passed.",
                repeats.failed, repeats.of
            ));
        }
        // An indented line gives a value, which may also name elements that are not at fault.
        let subjects = failure.details.iter().filter(|line| !line.starts_with(' '));
        for diagram in &mut self.files {
            diagram.mark_named(subjects.clone().chain([&failure.headline]));
            if diagram.findings.is_empty() {
                diagram.mark_named(&failure.details);
            }
        }
        self.sections.insert(0, (EVIDENCE_TITLE.to_owned(), failure.details));
        if let Some(transcript) = failure.transcript {
            let lines = transcript.lines().map(str::to_owned).collect();
            self.sections.push(("transcript".to_owned(), lines));
        }
    }
}

/// One section of a case in words.
fn section_of(case: &Case, wanted: &str) -> Vec<String> {
    let sections = case.describe().into_iter().filter(|(title, _)| *title == wanted);
    sections.flat_map(|(_, lines)| lines).collect()
}
