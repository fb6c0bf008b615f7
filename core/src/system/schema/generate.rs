//! Makes values that fit a schema.
//!
//! Each attempt follows most of a node's rules, and is then checked against all of them.

use serde_json::{Map, Value};

use super::{ArrayRules, Node, NodeIndex, ObjectRules, ROOT, Schema, Type, pools};
use crate::Choices;

/// The attempts at one node, after which its sample stands in.
const MAX_ATTEMPTS: usize = 20;
/// The attempts in one whole value. This also ends the recursion of a schema that holds itself.
const MAX_ATTEMPTS_IN_ALL: usize = 300;
/// How often a part of a schema is tried when it is read, before it counts as having no value.
const PROBES: u64 = 200;
const MAX_SAMPLE_BYTES: usize = 64 << 10;

struct Maker<'a> {
    schema: &'a Schema,
    choices: &'a mut Choices,
    attempts_left: usize,
}

impl Schema {
    /// A value that fits.
    pub fn generate(&self, choices: &mut Choices) -> Value {
        Maker::new(self, choices).value(ROOT).expect("a schema that was read has a sample")
    }

    /// Gives each node a sample. A part that has none would else be left out in silence.
    pub(super) fn find_samples(&mut self) -> Result<(), String> {
        let mut has_found_any = true;
        while std::mem::take(&mut has_found_any) {
            // A node mostly comes before its parts, whose samples it needs.
            for index in (0..self.nodes.len()).rev() {
                if self.nodes[index].sample.is_some() {
                    continue;
                }
                let Some(sample) = self.probe(NodeIndex(index), None) else { continue };
                if sample.to_string().len() > MAX_SAMPLE_BYTES {
                    let (pointer, limit) = (&self.nodes[index].pointer, MAX_SAMPLE_BYTES >> 10);
                    return Err(format!("{pointer}: its values are over {limit} KiB"));
                }
                (self.nodes[index].sample, has_found_any) = (Some(sample), true);
            }
        }
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if node.sample.is_none() && (index == ROOT.0 || !node.is_forbidden) {
                let cause = "twinrun finds no value that fits; if there are some, add `examples`";
                return Err(format!("{}: {cause}", node.pointer));
            }
            for &branch in node.any_of.iter().chain(&node.one_of) {
                if self.probe(NodeIndex(index), Some(branch)).is_none() {
                    let cause = "twinrun finds no value of this choice that fits the whole";
                    return Err(format!("{}: {cause}", self.node(branch).pointer));
                }
            }
        }
        Ok(())
    }

    fn probe(&self, index: NodeIndex, branch: Option<NodeIndex>) -> Option<Value> {
        (0..PROBES).find_map(|number| {
            let mut choices = Choices::seeded(0, number);
            let value = Maker::new(self, &mut choices).attempt(self.node(index), branch)?;
            let fits = |index| self.fits(index, &value);
            (fits(index) && branch.is_none_or(fits)).then_some(value)
        })
    }
}

impl<'a> Maker<'a> {
    fn new(schema: &'a Schema, choices: &'a mut Choices) -> Self {
        Maker { schema, choices, attempts_left: MAX_ATTEMPTS_IN_ALL }
    }

    fn value(&mut self, index: NodeIndex) -> Option<Value> {
        let node = self.schema.node(index);
        let sample = node.sample.as_ref()?;
        for _ in 0..MAX_ATTEMPTS {
            let Some(left) = self.attempts_left.checked_sub(1) else { break };
            self.attempts_left = left;
            let value = self.attempt(node, None).filter(|value| self.schema.fits(index, value));
            if value.is_some() {
                return value;
            }
        }
        Some(sample.clone())
    }

    /// A value for a place that may have no schema.
    fn value_or_any(&mut self, index: Option<NodeIndex>) -> Option<Value> {
        match index {
            Some(index) => self.value(index),
            None => self.attempt(&Node::default(), None),
        }
    }

    fn attempt(&mut self, node: &Node, branch: Option<NodeIndex>) -> Option<Value> {
        if let Some(listed) = &node.listed {
            return self.choices.pick(listed).cloned();
        }
        let suggested_percent = if node.text.pattern.is_some() { 80 } else { 30 };
        if !node.suggested.is_empty() && self.choices.chance(suggested_percent) {
            return self.choices.pick(&node.suggested).cloned();
        }
        let mut parts = node.all_of.clone();
        for branches in [&node.any_of, &node.one_of] {
            let wanted = branch.filter(|branch| branches.contains(branch));
            parts.extend(wanted.or_else(|| self.choices.pick(branches).copied()));
        }
        let types = match (&node.types[..], &node.implied_types[..], &parts[..]) {
            ([], [], []) => &[Type::String, Type::Integer, Type::Boolean, Type::Null],
            ([], implied, _) => implied,
            (declared, ..) => declared,
        };
        let kind = self.choices.pick(types).copied();
        let mut value = kind.and_then(|kind| self.of_type(node, kind));
        for part in parts {
            let other = self.value(part)?;
            value = Some(self.merge(value, other));
        }
        value
    }

    /// Joins what two parts made for one place. Where both have a say, chance decides.
    fn merge(&mut self, first: Option<Value>, second: Value) -> Value {
        match (first, second) {
            (Some(Value::Object(mut fields)), Value::Object(others)) => {
                for (name, other) in others {
                    let merged = self.merge(fields.remove(&name), other);
                    fields.insert(name, merged);
                }
                fields.into()
            }
            (Some(first), _) if self.choices.chance(30) => first,
            (_, second) => second,
        }
    }

    fn of_type(&mut self, node: &Node, kind: Type) -> Option<Value> {
        Some(match kind {
            Type::Null => Value::Null,
            Type::Boolean => self.choices.chance(50).into(),
            Type::Integer => pools::number(self.choices, &node.number, true),
            Type::Number => pools::number(self.choices, &node.number, false),
            Type::String => match node.text.format {
                Some(pool) => (*self.choices.pick(pool)?).into(),
                None => pools::text(self.choices, node.text.length).into(),
            },
            Type::Array => self.items(&node.array)?.into(),
            Type::Object => self.fields(&node.object)?.into(),
        })
    }

    fn items(&mut self, rules: &ArrayRules) -> Option<Vec<Value>> {
        let length = rules.length.clamp(rules.first_items.len() + self.choices.below(4));
        let mut items = Vec::new();
        for _ in 0..length + MAX_ATTEMPTS {
            if items.len() == length {
                break;
            }
            let Some(item) = self.value_or_any(rules.item(items.len())) else { break };
            if !(rules.is_unique && items.contains(&item)) {
                items.push(item);
            }
        }
        Some(items)
    }

    fn fields(&mut self, rules: &ObjectRules) -> Option<Map<String, Value>> {
        let mut fields = Map::new();
        for name in &rules.required {
            fields.insert(name.clone(), self.value_or_any(rules.property(name))?);
        }
        let mut optional: Vec<String> = (rules.properties.keys())
            .filter(|name| !rules.required.contains(*name) && self.choices.chance(50))
            .cloned()
            .collect();
        // An object that lists its properties gets no others: most systems would ignore them.
        if rules.properties.is_empty() && rules.required.is_empty() {
            for _ in 0..rules.length.clamp(self.choices.below(3)) {
                optional.extend(match rules.names {
                    Some(names) => self.value(names)?.as_str().map(str::to_owned),
                    None => Some(self.choices.one_of(pools::NAMES).to_owned()),
                });
            }
        }
        for name in optional {
            if let Some(value) = self.value_or_any(rules.property(&name)) {
                fields.insert(name, value);
            }
        }
        Some(fields)
    }
}
