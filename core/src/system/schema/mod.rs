//! Values that fit a JSON Schema.

mod accept;
mod generate;
mod pools;
mod read;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// A JSON Schema in which every keyword is honoured, and for every part of which a value is known.
#[derive(Clone, Debug)]
pub struct Schema {
    /// The first is the root.
    nodes: Vec<Node>,
}

/// A place in [`Schema::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct NodeIndex(usize);

const ROOT: NodeIndex = NodeIndex(0);

/// One schema or subschema. A value must meet all of its rules.
#[derive(Clone, Debug, Default)]
struct Node {
    /// Where it stands in the document, such as `#/oneOf/0`.
    pointer: String,
    /// Whether it is the schema `false`.
    is_forbidden: bool,
    /// What `type` allows; anything, if this is empty.
    types: Vec<Type>,
    /// The types that its other keywords speak of.
    implied_types: Vec<Type>,
    /// From `enum` or `const`.
    listed: Option<Vec<Value>>,
    /// From `examples` and `default`.
    suggested: Vec<Value>,
    /// From `$ref` and `allOf`.
    all_of: Vec<NodeIndex>,
    any_of: Vec<NodeIndex>,
    one_of: Vec<NodeIndex>,
    number: NumberRules,
    text: TextRules,
    array: ArrayRules,
    object: ObjectRules,
    /// A small value that fits.
    sample: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

#[derive(Clone, Debug, Default)]
struct NumberRules {
    /// Each with whether it is exclusive.
    lower_bounds: Vec<(f64, bool)>,
    upper_bounds: Vec<(f64, bool)>,
    multiple_of: Option<f64>,
}

#[derive(Clone, Debug, Default)]
struct TextRules {
    length: Length,
    pattern: Option<regex_lite::Regex>,
    /// The texts that we know to have its `format`.
    format: Option<&'static [&'static str]>,
}

#[derive(Clone, Debug, Default)]
struct ArrayRules {
    length: Length,
    first_items: Vec<NodeIndex>,
    other_items: Option<NodeIndex>,
    is_unique: bool,
}

#[derive(Clone, Debug, Default)]
struct ObjectRules {
    length: Length,
    properties: BTreeMap<String, NodeIndex>,
    required: BTreeSet<String>,
    other_properties: Option<NodeIndex>,
    names: Option<NodeIndex>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Length {
    min: usize,
    max: Option<usize>,
}

impl Length {
    fn allows(self, length: usize) -> bool {
        self.clamp(length) == length && length >= self.min
    }

    fn clamp(self, length: usize) -> usize {
        length.max(self.min).min(self.max.unwrap_or(usize::MAX))
    }
}

impl Node {
    /// The nodes that judge the same value as this one.
    fn parts(&self) -> impl Iterator<Item = NodeIndex> {
        self.all_of.iter().chain(&self.any_of).chain(&self.one_of).copied()
    }
}

impl Schema {
    /// The texts that `const` and `enum` give for one property of the root's objects.
    pub fn listed_texts(&self, property: &str) -> BTreeSet<String> {
        let objects = self.with_parts(vec![ROOT]);
        let fields = objects.iter().filter_map(|node| node.object.properties.get(property));
        let fields = self.with_parts(fields.copied().collect());
        let listed = fields.iter().flat_map(|node| node.listed.iter().flatten());
        listed.filter_map(|value| Some(value.as_str()?.to_owned())).collect()
    }

    fn node(&self, index: NodeIndex) -> &Node {
        &self.nodes[index.0]
    }

    fn with_parts(&self, mut open: Vec<NodeIndex>) -> Vec<&Node> {
        let mut seen = BTreeSet::new();
        while let Some(index) = open.pop() {
            if seen.insert(index.0) {
                open.extend(self.node(index).parts());
            }
        }
        seen.into_iter().map(|index| &self.nodes[index]).collect()
    }
}
