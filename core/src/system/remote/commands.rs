//! The commands that an adapter declares, and how one is drawn.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::Choices;
use crate::system::schema::Schema;

/// How many commands are drawn to learn their names and their values.
const SAMPLE_COUNT: u64 = 1_000;
/// Offers are filled in from the samples, so a system with many commands needs more of them.
const SAMPLES_A_NAME: u64 = 100;
/// The other commands are mostly rejected, and a rejection must be tested too.
const OFFERED_PERCENT: usize = 75;

pub(super) struct Commands {
    schema: Schema,
    pub names: BTreeSet<String>,
    /// The same commands in every run, with some of each name.
    pub samples: Vec<Value>,
}

pub(super) fn name_of(command: &Value) -> Option<&str> {
    command.get("do")?.as_str()
}

impl Commands {
    pub fn read(document: &Value) -> Result<Self, String> {
        let schema = Schema::read(document)?;
        let names = schema.listed_texts("do");
        let draw = |number| schema.generate(&mut Choices::seeded(0, number));
        let count = SAMPLE_COUNT.max(SAMPLES_A_NAME * names.len() as u64);
        let samples: Vec<_> = (0..count).map(draw).collect();
        let has_name = |command: &&Value| name_of(command).is_some_and(|it| names.contains(it));
        if let Some(nameless) = samples.iter().find(|command| !has_name(command)) {
            return Err(format!(
                "it allows {nameless}, but each command must be an object that requires `do`, \
                 with its name as a `const` or in an `enum`"
            ));
        }
        Ok(Commands { schema, names, samples })
    }

    /// Mostly one of the offers, if there are any, with the fields that it leaves out filled in.
    pub fn draw(&self, offers: &[Map<String, Value>], choices: &mut Choices) -> Value {
        let Some(offer) = choices.pick(offers).filter(|_| choices.chance(OFFERED_PERCENT)) else {
            return self.schema.generate(choices);
        };
        let alike = self.samples.iter().filter(|sample| sample.get("do") == offer.get("do"));
        let mut fields =
            choices.among(alike).and_then(Value::as_object).cloned().unwrap_or_default();
        fields.extend(offer.clone());
        fields.into()
    }
}
