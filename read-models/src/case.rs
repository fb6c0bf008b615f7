//! A read model's case: events, and the schedule on which workers handle them.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use twinrun_core::corpus::CASE_FILE;
use twinrun_core::search::{CaseKind, Kinds, Parts, Size};
use twinrun_core::{Error, Failure, Text};

/// How many workers a case has, each with a connection.
pub(crate) const WORKERS: usize = 4;
pub(crate) const MAX_STEPS: usize = 5_000;

/// An event before it has a position and a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Emitted {
    /// Its type.
    #[serde(rename = "type")]
    pub event_type: String,
    /// Its stream.
    pub stream: String,
    /// The stream's item that it is about, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<u32>,
    /// Its fields.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub payload: serde_json::Value,
}

/// Events, and the schedule on which workers handle them.
#[derive(Clone, Debug, PartialEq)]
pub struct ProjectionCase {
    pub(crate) settings: Settings,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// With this, a delivery is an append to a table, which readers poll in batches of this size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reader_batch: Option<usize>,
    /// Whether those readers are subscriptions, which acknowledge event by event.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub subscribes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// From 1. A worker that is given new work finishes what it has first.
    #[serde(default = "first_worker")]
    pub worker: usize,
    #[serde(rename = "do")]
    pub action: Action,
    /// The worker is held after this many statements, `COMMIT` included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pause_after: Option<u32>,
}

fn first_worker() -> usize {
    1
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    /// The event joins the log, and is delivered once whatever must precede it has been handled.
    Deliver(Emitted),
    /// The latest event with this type, stream and item is delivered again.
    Redeliver(Emitted),
    /// An append takes a position and is rolled back.
    Abandon,
    Poll,
    Sweep,
    Resume,
    /// The worker loses its transaction and its memory.
    Crash,
    /// The worker loses its connection and its transaction, and keeps its memory.
    Disconnect,
    AdvanceMs(u32),
}

impl Emitted {
    /// What a step needs to name an event: all of it but its payload.
    pub(crate) fn name_of(event: &Emitted) -> Emitted {
        Emitted { payload: serde_json::Value::Null, ..event.clone() }
    }

    /// Whether both are the same but for their payloads.
    pub(crate) fn is_like(&self, other: &Emitted) -> bool {
        (&self.event_type, &self.stream, self.item)
            == (&other.event_type, &other.stream, other.item)
    }
}

impl fmt::Display for Emitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.event_type, self.stream)?;
        self.item.map_or(Ok(()), |item| write!(f, ", item {item}"))
    }
}

impl Action {
    /// Whether it breaks off the work of a held worker.
    pub fn interrupts(&self) -> bool {
        matches!(self, Action::Crash | Action::Disconnect)
    }
}

impl Step {
    pub fn event(&self) -> Option<&Emitted> {
        match &self.action {
            Action::Deliver(event) | Action::Redeliver(event) => Some(event),
            _ => None,
        }
    }

    fn describe(&self, settings: Settings) -> String {
        let has_reader = settings.reader_batch.is_some();
        let action = match &self.action {
            Action::Deliver(event) if has_reader => format!("appends {event}"),
            Action::Deliver(event) => format!("handles {event}"),
            Action::Redeliver(event) => format!("gets {event} again"),
            Action::Abandon => "takes a position and rolls back".into(),
            Action::Poll if settings.subscribes => "polls the log, event by event".into(),
            Action::Poll => "polls the log".into(),
            Action::Sweep => "sweeps".into(),
            Action::Resume => "goes on".into(),
            Action::Crash => "crashes".into(),
            Action::Disconnect => "loses its connection".into(),
            Action::AdvanceMs(ms) => {
                return format!("{:#} pass", jiff::SignedDuration::from_millis(i64::from(*ms)));
            }
        };
        let pause = match self.pause_after {
            None => String::new(),
            Some(0) => ", and is held before its first statement".into(),
            Some(1) => ", and is held after 1 statement".into(),
            Some(count) => format!(", and is held after {count} statements"),
        };
        format!("worker {} {action}{pause}", self.worker)
    }
}

impl ProjectionCase {
    pub(crate) fn retaining(&self, keeps: impl FnMut(&Step) -> bool) -> ProjectionCase {
        let mut case = self.clone();
        case.steps.retain(keeps);
        case
    }

    /// The events that join the log, in order.
    pub(crate) fn delivered(&self) -> Vec<&Emitted> {
        let deliveries = self.steps.iter().filter(|step| matches!(step.action, Action::Deliver(_)));
        deliveries.filter_map(Step::event).collect()
    }

    /// Each event that a step delivers, for the first time or again.
    pub(crate) fn events_mut(&mut self) -> impl Iterator<Item = &mut Emitted> {
        self.steps.iter_mut().filter_map(|step| match &mut step.action {
            Action::Deliver(event) | Action::Redeliver(event) => Some(event),
            _ => None,
        })
    }
}

impl CaseKind for ProjectionCase {
    const KIND: &'static str = "projection";
    type Settings = Settings;
    type Step = Step;

    fn size(&self) -> Size {
        Size { elements: 0, steps: self.steps.len() }
    }

    /// A delivery also has a kind with its event's type, as in `redeliver:ItemCompleted`. Streams stay whole
    /// while they shrink, so the types alone would not tell which handler a bug is in.
    fn kinds(&self, _: &Failure) -> Kinds {
        let mut kinds = Kinds::new();
        for step in self.steps.iter().filter(|step| step.action != Action::Resume) {
            let action: &str = (&step.action).into();
            kinds.insert(Text::new_static(action));
            if let Some(event) = step.event() {
                // A signature has these two characters between its parts.
                let event_type = event.event_type.replace(['/', '+'], "_");
                kinds.insert(format!("{action}:{event_type}").into());
            }
        }
        if self.steps.iter().any(|step| step.pause_after.is_some()) {
            kinds.insert("pause".into());
        }
        if self.settings.reader_batch.is_some() {
            kinds.insert(if self.settings.subscribes { "subscription" } else { "reader" }.into());
        }
        kinds
    }

    fn is_weighty(kind: &str) -> bool {
        ["crash", "disconnect", "pause", "redeliver", "sweep"].contains(&kind)
    }

    fn describe(&self) -> Vec<(&'static str, Vec<String>)> {
        let has_reader = self.settings.reader_batch.is_some();
        let numbered =
            |(number, step): (usize, &Step)| format!("{number}. {}", step.describe(self.settings));
        let mut ending = Vec::new();
        if self.steps.iter().any(|step| step.pause_after.is_some()) {
            ending.push("the workers finish, and what is unacknowledged comes again".into());
        }
        if has_reader {
            let restarts = if self.settings.subscribes { "restarts, and " } else { "" };
            ending.push(format!("worker 1 {restarts}polls until it has caught up"));
        }
        vec![("steps", (1..).zip(&self.steps).map(numbered).collect()), ("then", ending)]
    }

    fn describe_log(&self) -> Vec<String> {
        let line = |event: &Emitted| match &event.payload {
            serde_json::Value::Null => event.to_string(),
            payload => format!("{event}  {payload}"),
        };
        self.delivered().into_iter().map(line).collect()
    }

    fn to_parts(&self) -> Parts<Self> {
        Parts { settings: self.settings, steps: self.steps.clone(), files: Vec::new() }
    }

    fn from_parts(
        Parts { settings, steps, .. }: Parts<Self>,
        folder: &Path,
    ) -> Result<Self, Error> {
        let refuse = |cause| Err(Error::file(&folder.join(CASE_FILE), cause));
        if steps.len() > MAX_STEPS {
            return refuse(format!("it has more than the limit of {MAX_STEPS} steps"));
        }
        match steps.iter().position(|step| !(1..=WORKERS).contains(&step.worker)) {
            Some(index) => refuse(format!("step {}: workers are 1 to {WORKERS}", index + 1)),
            None => Ok(ProjectionCase { settings, steps }),
        }
    }
}
