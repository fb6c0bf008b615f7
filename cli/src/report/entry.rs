//! One failure, finding or model of a page.

use std::path::Path;

use serde::Serialize;
use twinrun::builtin::BuiltIn;
use twinrun::corpus::{Header, Status, Stored, read_header};
use twinrun::playback::Playback;
use twinrun::projection::ProjectionCase;
use twinrun::runner::Found;
use twinrun::search::CaseKind;
use twinrun::subject::log::Place;
use twinrun::{Error, describe};
use twinrun_bpmn::diagram::Plane;
use twinrun_bpmn::{ElementId, Text, xml};
use twinrun_generators::Case;
use twinrun_generators::case::Model;

use crate::any_case::AnyCase;
use crate::{any_case, output};

/// What a page shows of one thing in its list.
#[derive(Default, Serialize)]
pub struct Entry {
    /// The heading that it is listed under.
    pub group: String,
    /// One word for its kind, such as the check.
    pub tag: String,
    pub headline: String,
    /// A failure's signature, or a finding's place.
    pub subtitle: String,
    /// A sentence each.
    pub remarks: Vec<String>,
    /// The command that repeats it.
    pub command: Option<String>,
    /// Titled blocks of lines, the evidence first.
    pub sections: Vec<(String, Vec<String>)>,
    pub files: Vec<File>,
    /// Each step in words.
    pub steps: Vec<String>,
    pub playback: Option<Playback>,
    /// The step after which it showed.
    pub failing_step: Option<usize>,
    /// Where two engines part.
    pub place: Option<Place>,
}

/// A model's diagram.
#[derive(Serialize)]
pub struct File {
    pub name: Text,
    pub planes: Vec<Plane>,
    /// The elements to mark as at fault.
    pub findings: Vec<ElementId>,
    /// The elements to mark as never reached.
    pub unreached: Vec<ElementId>,
}

impl File {
    pub fn new(model: &Model) -> Self {
        // A model was read already, so its diagram can be.
        let planes = xml::read_diagram(model.xml()).unwrap_or_default();
        File { name: model.name().clone(), planes, findings: Vec::new(), unreached: Vec::new() }
    }
}

impl Entry {
    /// A case with its recording, or else with a run of it on the built-in engine.
    pub fn of_case(case: &Case, playback: Option<Playback>) -> Self {
        let engine = case.describe().into_iter().filter(|(title, _)| *title == "engine");
        Entry {
            remarks: engine
                .flat_map(|(_, lines)| lines)
                .map(|line| format!("Engine: {line}."))
                .collect(),
            files: case.models.iter().map(File::new).collect(),
            steps: case.steps.iter().map(describe::step).collect(),
            playback: Some(
                playback.unwrap_or_else(|| twinrun::playback::record(&mut BuiltIn::new(), case).0),
            ),
            ..Entry::default()
        }
    }

    /// A stored case. `found` says how it failed in the latest run, if it is not a known bug.
    pub fn of_failure(folder: &Path, found: Option<&Found>) -> Result<Self, Error> {
        let (mut entry, header, recorded) = if read_header(folder)?.0 == Case::KIND {
            let stored = Stored::<Case>::read(folder)?;
            let (recorded, Stored { mut header, case }) = (stored.found(folder), stored);
            let playback = header.failure.as_mut().and_then(|failure| failure.playback.take());
            (
                Entry::of_recorded(&case, playback.map(|playback| *playback), &header),
                header,
                recorded,
            )
        } else {
            let stored = Stored::<ProjectionCase>::read(folder)?;
            let (recorded, Stored { header, case }) = (stored.found(folder), stored);
            let sections =
                case.describe().into_iter().map(|(title, lines)| (title.to_owned(), lines));
            (Entry { sections: sections.collect(), ..Entry::default() }, header, recorded)
        };
        entry.command = Some(format!(
            "twinrun repro {}{}",
            output::quote_path(folder),
            any_case::flags(&header)
        ));
        entry.subtitle = recorded.map(|found| found.signature.to_string()).unwrap_or_default();
        entry.remarks.extend(header.note.iter().map(|note| format!("Note: {note}")));
        if let Some(origin) = header.origin {
            let (number, seed, steps) =
                (origin.number, origin.seed, output::count(origin.size.steps as u64, "step"));
            entry
                .remarks
                .push(format!("First seen in case {number} of seed {seed}, which had {steps}."));
        }
        match (header.status, found) {
            (Status::Pending, _) => entry.explain("Pending", header),
            (_, None) => entry.explain("Known bugs", header),
            // The header tells how it failed before it was accepted; the run, how it fails now.
            (_, Some(found)) => {
                (entry.group, entry.tag) = ("Failing again".to_owned(), found.check.clone());
                (entry.headline, entry.subtitle) =
                    (found.headline.clone(), found.signature.to_string());
                let screen = found.screen.lines().map(str::to_owned).collect();
                entry.sections.insert(0, ("what differs".to_owned(), screen));
            }
        }
        if entry.headline.is_empty() {
            entry.headline = any_case::name_of(folder);
        }
        Ok(entry)
    }

    fn of_recorded(case: &Case, playback: Option<Playback>, header: &Header) -> Self {
        if playback.is_some() {
            return Entry::of_case(case, playback);
        }
        // Running it again could hang or abort this process as it did the one that found it.
        let ended_its_run =
            header.failure.as_ref().is_some_and(|failure| failure.check == "progress");
        let mut entry = Entry::of_case(case, ended_its_run.then(Playback::default));
        entry.remarks.push(match ended_its_run {
            true => "The case has no recording, so no tokens and no log are shown.".to_owned(),
            false => "The case has no recording: tokens and log are those of the built-in engine, with no planted fault.".to_owned(),
        });
        entry
    }

    fn explain(&mut self, group: &str, header: Header) {
        self.group = group.to_owned();
        let Some(failure) = header.failure else { return };
        (self.tag, self.headline) = (failure.check, failure.headline);
        (self.failing_step, self.place) = (failure.step, failure.place);
        if let Some(repeats) = failure.repeats {
            self.remarks.push(format!(
                "It does not always repeat: {} of {} runs failed.",
                repeats.failed, repeats.of
            ));
        }
        self.sections.insert(0, ("what differs".to_owned(), failure.details));
        let transcript = failure.transcript.map(|text| text.lines().map(str::to_owned).collect());
        self.sections.extend(transcript.map(|lines| ("transcript".to_owned(), lines)));
    }
}
