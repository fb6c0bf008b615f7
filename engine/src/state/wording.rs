//! Keys, rows and records in words, for the message of a broken invariant.

use twinrun_bpmn::{ElementId, Text};

use super::{JobState, Note, Phase, State};
use crate::records::{Body, Channel, Command, Owner, Queue, Recipient, Record};
use crate::{Key, PartitionId};

/// Puts things in words, by looking up in one partition's state what their keys stand for.
#[derive(Clone, Copy)]
pub(crate) struct Wording<'a> {
    pub state: &'a State,
    /// Writes an instant that is given in milliseconds since 1970.
    pub write_time: fn(i64) -> String,
}

/// A table's key or a part of one, which can be put in words.
pub(crate) trait InWords {
    fn in_words(&self, words: Wording) -> String;
}

impl Wording<'_> {
    pub fn of(self, value: impl InWords) -> String {
        value.in_words(self)
    }

    /// A record, such as `JOB COMPLETED of task_1`.
    pub fn record(self, record: &Record) -> String {
        let (value_type, intent) = record.name();
        let about = record.element_id().or_else(|| record.key.some().map(|key| self.of(key)));
        let about = about.map(|name| format!(" of {name}")).unwrap_or_default();
        match &record.body {
            Body::Rejection { rejection, .. } => {
                format!("{value_type} {intent}{about}, rejected with {rejection}")
            }
            Body::Nothing => "a command with no effect".to_owned(),
            Body::Command { .. } | Body::Event { .. } => format!("{value_type} {intent}{about}"),
        }
    }

    /// A command that is not in a record yet, such as `TIMER TRIGGER of the timer of wait_1`.
    pub fn command(self, key: Key, command: &Command) -> String {
        format!("{} {} of {}", command.value_type(), command.intent(), self.of(key))
    }

    /// What a live key stands for, such as `the job of task_1`.
    fn name(self, key: Key) -> Option<String> {
        let State { instances, definitions, messages, .. } = self.state;
        let element = || Some(instances.elements.get(&key)?.value.element_id.to_string());
        let part = || self.part_of_element(key).map(|(kind, id)| format!("the {kind} of {id}"));
        let definition = || {
            let metadata = &definitions.processes.get(&key)?.metadata;
            Some(format!("version {} of {}", metadata.version, metadata.bpmn_process_id))
        };
        let message = || Some(format!("the message {}", messages.messages.get(&key)?.message.name));
        let subscription = || {
            let row = self.state.message_subscriptions.subscriptions.get(&key)?;
            Some(format!("the subscription to the message {}", row.value.message_name))
        };
        element().or_else(part).or_else(definition).or_else(message).or_else(subscription)
    }

    /// The kind of thing that a key stands for, and the element that the thing belongs to.
    fn part_of_element(&self, key: Key) -> Option<(&'static str, &ElementId)> {
        let state = self.state;
        // These tables have the key second, so they are searched row by row.
        macro_rules! second {
            ($table:expr) => {
                $table.iter().find(|((_, own), _)| *own == key).map(|(_, row)| row)
            };
        }
        let subscription = state.process_subscriptions.subscriptions.get(&key);
        let compensation = state.compensations.subscriptions.get(&key);
        let start = second!(state.message_starts.by_owner);
        let candidates = [
            ("job", state.jobs.jobs.get(&key).map(|it| &it.value.owner.element_id)),
            ("incident", state.incidents.incidents.get(&key).map(|it| &it.owner.element_id)),
            ("timer", state.timers.timers.get(&key).map(|it| &it.target_element_id)),
            ("user task", state.user_tasks.tasks.get(&key).map(|it| &it.owner.element_id)),
            ("message subscription", subscription.map(|it| &it.value.catch_event_id)),
            ("message subscription", start.map(|it| &it.catch_event_id)),
            ("signal subscription", second!(state.signals.by_owner).map(|it| &it.catch_event_id)),
            ("condition", second!(state.conditions.subscriptions).map(|it| &it.catch_event_id)),
            ("compensation", compensation.map(|it| &it.boundary_event_id)),
            ("token", second!(state.instances.tokens).map(|it| &it.element_id)),
            ("pending trigger", second!(state.instances.triggers).map(|it| &it.target_element_id)),
        ];
        candidates.into_iter().find_map(|(kind, element)| Some((kind, element?)))
    }
}

/// Implements [`InWords`] for each type, from a pattern for its value and an expression.
macro_rules! in_words {
    ($words:ident: $($type:ty, $value:pat => $text:expr;)*) => {$(
        impl InWords for $type {
            fn in_words(&self, #[allow(unused_variables)] $words: Wording) -> String {
                let $value = self;
                $text
            }
        }
    )*};
}

in_words! { words:
    (), () => String::new();
    // The only flag in a key tells the two kinds of join apart, and every `i64` is an instant.
    bool, flag => if *flag { "inclusive" } else { "parallel" }.to_owned();
    u32, number => number.to_string();
    i64, time_ms => (words.write_time)(*time_ms);
    Text, text => format!("\"{text}\"");
    ElementId, id => id.to_string();
    PartitionId, partition => format!("partition {partition}");
    Key, key => match key.some() {
        Some(key) => words.name(key).unwrap_or_else(|| format!("key {}", key.counter())),
        None => "none".to_owned(),
    };
    Channel, Channel { partition_id, queue } => match queue {
        Queue::Definitions => format!("the definitions for partition {partition_id}"),
        Queue::Signals => format!("the signals for partition {partition_id}"),
    };
    Recipient, Recipient { message_name, correlation_key, bpmn_process_id } => {
        words.of((message_name, correlation_key, bpmn_process_id))
    };
    Note, note => match note {
        Note::Resent(to, key) => format!("a resend of {} to partition {to}", words.of(key)),
        #[cfg(feature = "faults")]
        Note::Closing(key) => format!("a close of {}", words.of(key)),
    };
    Owner, owner => format!(
        "{} (key {}) in {} of {}",
        owner.element_id,
        owner.key().counter(),
        words.of(owner.process_instance_key),
        words.of(owner.process_definition_key),
    );
    Phase, phase => match phase {
        Phase::Activating => "activating",
        Phase::Activated => "activated",
        Phase::Completing => "completing",
        Phase::Terminating => "terminating",
    }.to_owned();
    JobState, state => match state {
        JobState::Activatable => "activatable".to_owned(),
        JobState::Activated { deadline_ms } => format!("activated until {}", words.of(deadline_ms)),
        JobState::Backoff { until_ms } => format!("in backoff until {}", words.of(until_ms)),
        JobState::Failed => "failed".to_owned(),
        JobState::ErrorThrown => "stopped by an uncaught error".to_owned(),
    };
}

impl<T: InWords + ?Sized> InWords for &T {
    fn in_words(&self, words: Wording) -> String {
        (**self).in_words(words)
    }
}

impl<T: InWords> InWords for Option<T> {
    fn in_words(&self, words: Wording) -> String {
        self.as_ref().map_or_else(|| "none".to_owned(), |value| value.in_words(words))
    }
}

macro_rules! tuple_in_words {
    ($($part:ident $index:tt),*) => {
        impl<$($part: InWords),*> InWords for ($($part,)*) {
            fn in_words(&self, words: Wording) -> String {
                [$(self.$index.in_words(words)),*].join(", ")
            }
        }
    };
}

tuple_in_words!(A 0, B 1);
tuple_in_words!(A 0, B 1, C 2);
tuple_in_words!(A 0, B 1, C 2, D 3);
