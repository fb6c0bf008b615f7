//! One failure, finding or model of a page.

use serde::Serialize;
use twinrun::builtin::BuiltIn;
use twinrun::playback::Playback;
use twinrun::subject::log::Place;
use twinrun::{Error, Failure};
use twinrun_bpmn::diagram::Plane;
use twinrun_bpmn::{ElementId, Text, xml};
use twinrun_core::corpus::{Header, Status};
use twinrun_core::runner::Found;
use twinrun_core::search::CaseKind;
use twinrun_generators::Case;
use twinrun_generators::case::Model;
use twinrun_generators::case::describe;

use crate::any_case::{self, AnyCase};
use crate::output;
use crate::view::{Illustration, ItemKind, ModelIllustration, ResultItem};

const EVIDENCE_TITLE: &str = "what differs";

/// What a page shows of one thing in its list.
#[derive(Default, Serialize)]
pub struct ReportEntry {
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

/// A model's diagram.
#[derive(Serialize)]
struct Diagram {
    name: Text,
    planes: Vec<Plane>,
    /// The elements to mark as at fault.
    findings: Vec<ElementId>,
    /// The elements to mark as never reached.
    unreached: Vec<ElementId>,
}

impl Diagram {
    fn of(model: &Model) -> Self {
        // A model was read already, so its diagram can be.
        let planes = xml::read_diagram(model.xml()).unwrap_or_default();
        Diagram { name: model.name().clone(), planes, findings: Vec::new(), unreached: Vec::new() }
    }
}

impl ReportEntry {
    /// The entry of an item that has something to draw.
    pub fn of_item(item: &ResultItem) -> Option<Self> {
        let entry = match item.illustration.as_ref()? {
            Illustration::Model(illustration) => ReportEntry::of_model(item, illustration),
            Illustration::StoredCase(found) => ReportEntry::of_failure(item.kind, found),
        };
        Some(ReportEntry { tag: item.tag.clone(), command: item.command.clone(), ..entry })
    }

    /// The entry that says why a run is no pass.
    pub fn of_shortfalls(sentences: Vec<String>) -> Self {
        ReportEntry {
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
        let marked = model.as_ref().map(|model| Diagram {
            findings: at_fault.clone(),
            unreached: unreached.clone(),
            ..Diagram::of(model)
        });
        // The case's first model is the user's file.
        entry.files.splice(..entry.files.len().min(1), marked);
        let (group, headline) = match item.kind {
            ItemKind::Finding => ("Findings", &item.message),
            ItemKind::Note => ("Notes", &item.message),
            ItemKind::AcceptedFinding => ("Accepted", &item.message),
            _ => ("Files", &item.owner),
        };
        ReportEntry {
            group,
            headline: headline.clone(),
            subtitle: subtitle.clone(),
            sections: vec![(item.tag.clone(), details.clone())],
            steps: steps.clone(),
            failing_step: case.as_ref().map(|case| case.steps.len()),
            ..entry
        }
    }

    /// A case with its recording, or else with a run of it on the built-in engine.
    fn of_case(case: &Case, playback: Option<Playback>) -> Self {
        let settings = case.describe().into_iter().filter(|(title, _)| *title == "engine");
        let settings = settings.flat_map(|(_, lines)| lines);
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
        if let Some(note) = &header.note {
            entry.remarks.push(format!("Note: {note}"));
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
        (self.failing_step, self.place) = (failure.step, failure.place);
        if let Some(repeats) = failure.repeats {
            self.remarks.push(format!(
                "It does not always repeat: {} of {} runs failed, so the recorded one may have passed.",
                repeats.failed, repeats.of
            ));
        }
        self.sections.insert(0, (EVIDENCE_TITLE.to_owned(), failure.details));
        if let Some(transcript) = failure.transcript {
            let lines = transcript.lines().map(str::to_owned).collect();
            self.sections.push(("transcript".to_owned(), lines));
        }
    }
}
