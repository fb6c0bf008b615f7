//! Variables and entries that are read where nothing has written them.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::Text;
use twinrun_bpmn::feel::{Operator, Syntax};
use twinrun_bpmn::model::NodeKind;

use super::propagation::Site;
use super::readings::{Reading, Readings};
use super::scopes::Outside;
use super::writes::Write;
use crate::finding::{label, labels};
use crate::user_models::graph::{Graph, Place, has_job};
use crate::user_models::near_miss::{Likeness, is_slip, likeness, nearest};
use crate::user_models::supply::Extent;

/// Only this many names under one parent are compared with each other.
const MAX_COMPARED: usize = 500;

/// What is said of one name.
pub(super) struct Unset {
    pub site: Site,
    /// A variable's name, or an entry's dotted path.
    pub path: Text,
    /// The sentence after "X reads NAME, ".
    pub cause: String,
    pub is_note: bool,
    /// The writer of the name that was most likely meant.
    pub via: Option<Place>,
}

pub(super) struct Names<'a> {
    pub graph: &'a Graph,
    pub readings: &'a Readings,
    pub written: BTreeMap<&'a Text, Vec<&'a Write<'a>>>,
    /// Every variable that an expression, a form or a caller reads.
    pub read: BTreeSet<Text>,
}

/// A cause, whether it is only a note, and the writer of the name that was meant.
type Verdict = (String, bool, Option<Place>);

impl Names<'_> {
    /// At most one finding or note for each name in each process, at its first reader.
    pub fn unset(&self) -> Vec<Unset> {
        let mut all = Vec::new();
        for (path, sites) in &self.readings.by_path {
            let verdicts = sites.iter().filter_map(|(&site, reading)| {
                let (cause, is_note, via) = match path.rsplit_once('.') {
                    Some((object, key)) => self.of_entry(path, object, key, site, reading),
                    None if reading.is_set => self
                        .of_near_miss(path, site, reading)
                        .or_else(|| self.of_some_paths(path, site, reading)),
                    None => self
                        .of_near_miss(path, site, reading)
                        .or_else(|| self.of_all_paths(path, site, reading)),
                }?;
                Some(Unset { site, path: path.clone(), cause, is_note, via })
            });
            let mut verdicts = Vec::from_iter(verdicts);
            let reporter = |it: &Unset| it.site.1.unwrap_or(it.site.0);
            verdicts.sort_by_key(|it| (reporter(it).process, it.is_note, reporter(it)));
            verdicts.dedup_by_key(|it| reporter(it).process);
            all.extend(verdicts);
        }
        let said: BTreeSet<_> = all.iter().map(|it| it.path.clone()).collect();
        all.extend(self.misspelt_inputs().into_iter().filter(|it| !said.contains(&it.path)));
        all
    }

    fn writes_of(&self, name: &Text) -> impl Iterator<Item = &Write<'_>> {
        self.written.get(name).into_iter().flatten().map(|write| &**write)
    }

    /// A writer that gives the variable its value. One that only passes it on or amends it expects
    /// the variable from outside, unless it counts.
    fn first_writer(&self, name: &Text) -> Option<&Write<'_>> {
        let counts = |write: &Write<'_>| {
            matches!(write.source.and_then(|it| it.syntax()),
                Some(Syntax::Binary(Operator::Add, sides)) if matches!(sides[1], Syntax::Number(_)))
        };
        let writes = self.writes_of(name).filter(|write| !write.reads(name) || counts(write));
        writes.min_by_key(|write| write.is_local)
    }

    fn of_entry(
        &self,
        path: &Text,
        object: &str,
        key: &str,
        (place, call): Site,
        reading: &Reading,
    ) -> Option<Verdict> {
        let is_callers = reading.writers.iter().any(|writer| writer.process != place.process);
        (!reading.is_set && !self.readings.is_optional(path) && (call.is_none() || is_callers))
            .then_some(())?;
        let writers = labels(self.graph, reading.writers.iter().copied());
        let mut cause = format!("but the {object} that comes from {writers} has no {key}");
        let near = nearest(key, reading.alike.iter().map(Text::as_str));
        if let Some((_, near)) = near {
            cause += &format!("; it has {near}");
        }
        let misses_an_unread_entry = near.is_some_and(|(likeness, near)| {
            let is_read = self.readings.by_path.contains_key(format!("{object}.{near}").as_str());
            likeness == Likeness::Close && !is_read
        });
        // A called process may be written for callers that pass more.
        let is_sure = misses_an_unread_entry
            || !reading.unset.contains(&Outside::Worker) && (call.is_none() || near.is_some());
        (is_sure || near.is_some()).then_some((cause, !is_sure, None))
    }

    /// A name that nothing has written yet, read only where a similar one has been written.
    fn of_near_miss(&self, name: &Text, (place, call): Site, reading: &Reading) -> Option<Verdict> {
        let (likeness, twin) = nearest(name, reading.alike.iter().map(Text::as_str))?;
        let twin = Text::from(twin);
        let mut writes = self.writes_of(&twin);
        let writer = writes.find(|it| call.is_none() || it.place.process != place.process)?.place;
        let is_read = self.is_read(&twin);
        // Nobody renames a variable to a slip of its name and then reads only the old one.
        let is_unread_slip = is_slip(name, &twin) && !is_read;
        let is_written = self.written.contains_key(name);
        if reading.result_extent == Some(Extent::Open)
            || self.is_input(name, &twin, call, is_unread_slip)
            || is_written && !is_unread_slip
        {
            return None;
        }
        let (when, writer_name) =
            (if is_written { " before it" } else { "" }, label(self.graph, writer));
        let mut cause = format!("which nothing writes{when}; {writer_name} writes {twin}");
        if !is_read {
            cause += ", which nothing reads";
        }
        let outside = reading.unset.last().copied();
        let is_sure = outside == Some(Outside::Nobody)
            || outside == Some(Outside::Unlikely) && is_unread_slip
            || likeness == Likeness::Close && !is_read;
        let is_worth_saying = is_sure || likeness == Likeness::Close || !is_read;
        is_worth_saying.then_some((cause, !is_sure, Some(writer)))
    }

    /// A worker reads what its task's input mappings write.
    fn is_read(&self, name: &Text) -> bool {
        let is_for_a_worker = |write: &Write<'_>| {
            write.is_local && write.source.is_some() && has_job(self.graph.node(write.place))
        };
        self.read.contains(name) || self.writes_of(name).any(is_for_a_worker)
    }

    /// Whether the model expects a name from outside, apart from its twin: it reads the name where
    /// the twin is not set, or makes the twin from it.
    fn is_input(&self, name: &Text, twin: &Text, call: Option<Place>, is_slip: bool) -> bool {
        let readings = self.readings.by_path[name].iter().filter(|(site, _)| site.1 == call);
        let mut unset = readings.map(|(_, reading)| reading).filter(|it| !it.unset.is_empty());
        if is_slip {
            return unset.any(|it| !it.alike.contains(twin) && it.result_extent.is_none());
        }
        unset.any(|it| !it.alike.contains(twin) || it.result_extent == Some(Extent::Open))
            || self.writes_of(twin).any(|write| write.reads(name))
    }

    /// A variable that the model has not written on any path to its reader.
    fn of_all_paths(&self, name: &Text, (place, call): Site, reading: &Reading) -> Option<Verdict> {
        let outside = *reading.unset.last().filter(|_| !self.readings.is_optional(name))?;
        if let Some(call) = call.map(|call| self.graph.node(call)) {
            let passes_nothing = call.inputs.is_empty()
                && matches!(&call.kind, NodeKind::Call(call) if !call.propagate_parent_variables);
            let cause = "which the call does not pass".to_owned();
            return match outside {
                Outside::Nobody => Some((cause, !reading.is_used, None)),
                _ => (passes_nothing && reading.result_extent.is_none())
                    .then(|| (format!("{cause}; a worker must supply it"), true, None)),
            };
        }
        let writer = self.first_writer(name);
        let is_callees = writer.is_some_and(|it| it.place.process != place.process && !it.is_local);
        let cause = match writer.map(|write| (label(self.graph, write.place), write)) {
            Some((writer, _)) if is_callees => {
                format!("which {writer} writes in another process, and no call passes on")
            }
            Some((writer, write)) if write.is_local => {
                format!("which {writer} sets only for itself")
            }
            Some((writer, _)) => format!("which is not set until {writer} writes it"),
            None if outside == Outside::Nobody => "which nothing before it writes".into(),
            None if outside == Outside::Unlikely => {
                "which no form, connector or example before it gives".into()
            }
            None if reading.result_extent.is_some_and(|it| it != Extent::Open)
                && !self.readings.mentions.contains_key(name) =>
            {
                "which is not in its result".into()
            }
            None => return None,
        };
        match outside {
            Outside::Nobody => Some((cause, false, None)),
            Outside::Worker => (is_callees
                && self.graph.callers[place.process].is_empty()
                && reading.result_extent.is_none())
            .then(|| (format!("{cause}; a worker must supply it"), true, None)),
            // What a process that is called expects is judged in its callers.
            _ if is_callees && !self.graph.callers[place.process].is_empty() => None,
            _ => Some((format!("{cause}; whoever starts the process must supply it"), true, None)),
        }
    }

    /// A variable that the model writes on some paths to a reader that cannot do without it.
    fn of_some_paths(&self, name: &Text, (_, call): Site, reading: &Reading) -> Option<Verdict> {
        // Where nobody else can have written it, the path has an incident of its own.
        let is_starters =
            reading.unset.iter().any(|it| matches!(it, Outside::Unlikely | Outside::Starter));
        (is_starters && reading.must_be_set && call.is_none() && !self.readings.is_optional(name))
            .then_some(())?;
        let writer = label(self.graph, self.first_writer(name)?.place);
        Some((
            format!(
                "which is set only on paths through {writer}; whoever starts the process must supply it"
            ),
            true,
            None,
        ))
    }

    /// Two spellings of what comes from outside. The one that fewer nodes read gets a note.
    fn misspelt_inputs(&self) -> Vec<Unset> {
        let mut by_parent = BTreeMap::<_, Vec<_>>::new();
        for (path, places) in &self.readings.mentions {
            let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
            by_parent.entry(parent).or_default().push((path, key, places));
        }
        let mut notes = Vec::new();
        for siblings in by_parent.values().filter(|it| it.len() <= MAX_COMPARED) {
            for &(path, key, places) in
                siblings.iter().filter(|(path, ..)| !self.written.contains_key(path))
            {
                let rank = |places: &BTreeSet<Place>| {
                    (std::cmp::Reverse(places.len()), places.first().copied())
                };
                let twin = siblings.iter().find(|(twin, other, others)| {
                    likeness(key, other) == Some(Likeness::Close)
                        && rank(others) < rank(places)
                        && !self.writes_of(twin).any(|write| write.reads(path))
                });
                if let Some(((twin, _, others), &place)) =
                    twin.zip(places.iter().find(|it| self.graph.is_own(**it)))
                {
                    let cause = format!(
                        "which nothing writes; {} reads {twin}",
                        labels(self.graph, others.iter().copied().take(1))
                    );
                    notes.push(Unset {
                        site: (place, None),
                        path: path.clone(),
                        cause,
                        is_note: true,
                        via: None,
                    });
                }
            }
        }
        notes
    }
}
