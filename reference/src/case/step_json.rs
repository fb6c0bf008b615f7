//! A step as one flat JSON object: its action's fields, then `run` and `expect`.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value as Json, from_value};
use strum::VariantNames;

use super::{Action, Command, Expectation, Schedule, Step, Target};

#[derive(Serialize)]
struct Line<'a, A> {
    #[serde(flatten)]
    action: &'a A,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expect: Option<&'a Expectation>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
enum Clock {
    Advance { ms: u64 },
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (run, expect) = (self.run, self.expect.as_deref());
        match &self.action {
            Action::Client(action) => Line { action, run, expect }.serialize(serializer),
            Action::Schedule(action) => Line { action, run, expect }.serialize(serializer),
            Action::Advance { ms } => {
                let action = &Clock::Advance { ms: ms.unsigned_abs() };
                Line { action, run, expect }.serialize(serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Visitor)
    }
}

struct Visitor;

// A visitor, so that an error carries the line of its own step and not that of the next one.
impl<'de> serde::de::Visitor<'de> for Visitor {
    type Value = Step;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a step, such as {\"do\": \"advance\", \"ms\": 1000}")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, fields: A) -> Result<Step, A::Error> {
        let fields = Map::deserialize(serde::de::value::MapAccessDeserializer::new(fields))?;
        read(fields).map_err(A::Error::custom)
    }
}

fn read(mut fields: Map<String, Json>) -> serde_json::Result<Step> {
    let run = from_value(fields.remove("run").unwrap_or_default())?;
    let expect = from_value(fields.remove("expect").unwrap_or_default())?;
    let name = fields.get("do").ok_or_else(|| serde_json::Error::missing_field("do"))?;
    let commands = Command::<Target>::VARIANTS;
    let action = match name.as_str().unwrap_or_default() {
        "advance" => {
            let Clock::Advance { ms } = from_value(fields.into())?;
            Action::Advance { ms: ms.try_into().map_err(serde_json::Error::custom)? }
        }
        name if commands.contains(&name) => Action::Client(from_value(fields.into())?),
        name if Schedule::VARIANTS.contains(&name) => Action::Schedule(from_value(fields.into())?),
        _ => {
            let known = [commands, &["advance"], Schedule::VARIANTS].concat().join(", ");
            return Err(serde_json::Error::custom(format!(
                "no step {name}; the steps are {known}"
            )));
        }
    };
    Ok(Step { action, run, expect })
}
