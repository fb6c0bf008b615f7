//! One step of a system's case, and its line in `case.json`.
//!
//! A command is written as `{"do": "deposit", "amount": 5}`, whichever way serde writes its type.
//! What twinrun itself does is written as `{"schedule": "restart"}`, so no names can clash.

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::Text;
use crate::clock::duration;

const DO: &str = "do";
/// Holds what a command carries, if that is not a set of named fields.
const WITH: &str = "with";
const SCHEDULE: &str = "schedule";

/// What a type needs to be a system's command.
pub trait Command: Clone + Send + Sync + Serialize + DeserializeOwned + 'static {}

impl<C: Clone + Send + Sync + Serialize + DeserializeOwned + 'static> Command for C {}

/// One step of a case.
#[derive(Clone, Debug, PartialEq)]
pub enum Step<C> {
    /// A client sends a command.
    Command(C),
    /// twinrun does something that a deployment leaves to chance.
    Schedule(Schedule),
}

/// What a deployment leaves to chance. Only time passing may change what a client sees.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(tag = "schedule", rename_all = "snake_case", deny_unknown_fields)]
#[strum(serialize_all = "snake_case")]
pub enum Schedule {
    /// The clock moves forward.
    Advance {
        /// By how much.
        ms: u32,
    },
    /// An accepted command that must take effect only once is delivered again.
    Repeat {
        /// Which of them, from the newest at 0. It wraps around.
        #[serde(default)]
        nth: u32,
    },
    /// The follower, which otherwise lags, replays.
    Replay {
        /// How many entries; all when absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        entries: Option<u32>,
    },
    /// A snapshot is taken.
    Snapshot {
        /// Who takes it.
        of: Role,
    },
    /// The leader crashes, and recovers from the newest snapshot and the log.
    Restart {},
    /// The leader crashes, and the follower replays the rest and takes over.
    Failover {},
    /// The earlier release stops, and the current one starts from its log.
    Upgrade {},
    /// Stands for all the steps of a generated case. They are drawn while the subject runs, since
    /// they may depend on its state, so a case that hangs is kept in this form.
    Generate {
        /// The run's seed.
        seed: u64,
        /// The case's number in it.
        number: u64,
    },
}

/// The two copies of a system's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The one that processes commands.
    Leader,
    /// The one that only replays.
    Follower,
}

impl<C: Command> Step<C> {
    /// The name of its command or of its schedule.
    pub fn name(&self) -> Text {
        match self {
            Step::Command(command) => name_of(command),
            Step::Schedule(schedule) => Text::new_static(schedule.into()),
        }
    }

    /// The step in words.
    pub fn describe(&self) -> String {
        let schedule = match self {
            Step::Command(command) => return describe(&to_line(command).unwrap_or_default()),
            Step::Schedule(schedule) => *schedule,
        };
        match schedule {
            Schedule::Advance { ms } => format!("advance the clock by {}", duration(ms.into())),
            Schedule::Repeat { nth: 0 } => "deliver the last repeatable command again".into(),
            Schedule::Repeat { nth } => {
                format!("deliver again the repeatable command {nth} before the last")
            }
            Schedule::Replay { entries: None } => "the follower catches up".into(),
            Schedule::Replay { entries: Some(count) } => {
                format!("the follower replays {count} more of the log's entries")
            }
            Schedule::Snapshot { of: Role::Leader } => "the leader takes a snapshot".into(),
            Schedule::Snapshot { of: Role::Follower } => "the follower takes a snapshot".into(),
            Schedule::Restart {} => "the leader crashes and recovers".into(),
            Schedule::Failover {} => "the leader crashes, and the follower takes over".into(),
            Schedule::Upgrade {} => "upgrade to the current release".into(),
            Schedule::Generate { seed, number } => format!("all of case {number}, seed {seed}"),
        }
    }
}

/// The name of a command or an event: its variant, or its tag.
pub(super) fn name_of(value: &impl Serialize) -> Text {
    let line = to_line(value).unwrap_or_default();
    line.get(DO).and_then(Value::as_str).unwrap_or_default().into()
}

/// A command's or an event's line in words, such as `Deposit amount 5`.
pub(super) fn describe(line: &Map<String, Value>) -> String {
    let fields = line.iter().filter(|(name, _)| *name != DO).map(|(name, value)| match &**name {
        WITH => value.to_string(),
        _ => format!("{name} {value}"),
    });
    let name = line.get(DO).and_then(Value::as_str).unwrap_or_default();
    format!("{name} {}", fields.collect::<Vec<_>>().join(", ")).trim_end().to_owned()
}

/// A command as one object, with its name under `do`.
pub(super) fn to_line(command: &impl Serialize) -> serde_json::Result<Map<String, Value>> {
    let (name, content) = match serde_json::to_value(command)? {
        Value::Object(fields) if fields.get(DO).is_some_and(Value::is_string) => return Ok(fields),
        Value::String(variant) => return Ok(Map::from_iter([(DO.to_owned(), variant.into())])),
        Value::Object(fields) if fields.get("type").is_some_and(Value::is_string) => {
            (fields["type"].clone(), fields.into())
        }
        Value::Object(variant) if variant.len() == 1 => variant
            .into_iter()
            .map(|(name, content)| (name.into(), content))
            .next()
            .unwrap_or_default(),
        other => ("command".into(), other),
    };
    let mut line = match content {
        Value::Object(fields) if !fields.contains_key(DO) && !fields.contains_key(WITH) => fields,
        other => Map::from_iter([(WITH.to_owned(), other)]),
    };
    line.insert(DO.to_owned(), name);
    Ok(line)
}

/// The command that [`to_line`] writes as this line.
pub(super) fn from_line<C: Command>(line: &Map<String, Value>) -> Result<C, String> {
    let name = line.get(DO).and_then(Value::as_str).ok_or("a step needs `do` or `schedule`")?;
    let mut fields = line.clone();
    fields.remove(DO);
    let content = fields.get(WITH).cloned().unwrap_or_else(|| fields.clone().into());
    let bare_name = fields.is_empty().then(|| name.into());
    let readings =
        [line.clone().into(), json!({ name: content }), content].into_iter().chain(bare_name);
    let mut first_error = None;
    for reading in readings {
        match serde_json::from_value::<C>(reading) {
            // A reading that drops or changes a field would run another command than was written.
            Ok(command) => match first_lost(line, &to_line(&command).unwrap_or_default()) {
                None => return Ok(command),
                Some(DO) => {}
                Some(field) => first_error = Some(format!("{name} has no field `{field}`")),
            },
            // The errors of a reading that does not suit the type at all would only mislead.
            Err(error) if first_error.as_deref().is_none_or(is_of_wrong_reading) => {
                first_error = Some(error.to_string());
            }
            Err(_) => {}
        }
    }
    Err(first_error.unwrap_or_default())
}

/// Whether an error comes from reading a line as it stands into an enum that serde tags otherwise.
fn is_of_wrong_reading(error: &str) -> bool {
    ["map with a single key", "unknown variant `do`"].iter().any(|words| error.contains(words))
}

/// The first field of a line that a command's own line does not have.
fn first_lost<'a>(written: &'a Map<String, Value>, own: &Map<String, Value>) -> Option<&'a str> {
    if written.get(DO) != own.get(DO) {
        return Some(DO);
    }
    // A field that serde leaves out when it is empty may still be written.
    let is_empty =
        |value: &Value| [json!(null), json!(false), json!(0), json!(""), json!([])].contains(value);
    let lost = written.iter().find(|(name, value)| !own.contains_key(*name) && !is_empty(value));
    lost.map(|(name, _)| name.as_str())
}

impl<C: Command> Serialize for Step<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Step::Command(command) => {
                let line = to_line(command).map_err(S::Error::custom)?;
                let (name, fields): (Vec<_>, Vec<_>) = line.iter().partition(|(key, _)| *key == DO);
                serializer.collect_map(name.into_iter().chain(fields))
            }
            Step::Schedule(schedule) => schedule.serialize(serializer),
        }
    }
}

impl<'de, C: Command> Deserialize<'de> for Step<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let line = Map::deserialize(deserializer)?;
        if line.contains_key(SCHEDULE) && !line.contains_key(DO) {
            return serde_json::from_value(line.into())
                .map(Step::Schedule)
                .map_err(D::Error::custom);
        }
        from_line(&line).map(Step::Command).map_err(D::Error::custom)
    }
}
