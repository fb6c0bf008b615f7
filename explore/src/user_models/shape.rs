//! What a model expects of a value, and values that fit.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::{Text, Value, Variables};

use twinrun_generators::Choices;

/// A mapping such as `node.next` to `node` would deepen a shape for ever.
const MAX_DEPTH: usize = 8;
/// The most values in one sample, however its lists nest.
const MAX_SAMPLE_SIZE: usize = 2_000;

/// The type of plain value that will do. Where uses disagree, the later variant wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ValueType {
    #[default]
    Unknown,
    Text,
    /// A number as text.
    Digits,
    Number,
    Json,
    Time,
    Date,
    DateTime,
    Duration,
    Cycle,
    /// Nothing but the literals.
    Listed,
}

/// Everything that the uses of one value ask for. Each part that is present is an alternative.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    pub value_type: ValueType,
    /// The plain values that it is compared with.
    pub literals: BTreeSet<Value>,
    pub fields: BTreeMap<Text, Shape>,
    pub item: Option<Box<Shape>>,
    /// The numbers that its length as a list is compared with.
    pub lengths: BTreeSet<usize>,
}

impl ValueType {
    fn examples(self) -> Vec<Value> {
        let texts: &[&str] = match self {
            ValueType::Unknown | ValueType::Text => &["a"],
            ValueType::Digits => &["1", "2"],
            ValueType::Number => return vec![Value::Int(1), Value::Int(2)],
            ValueType::Json => &["{}"],
            ValueType::Time => &["01:00:00", "23:00:00"],
            // Long before the clock's start, soon after it, and long after it.
            ValueType::Date => &["1950-01-02", "2025-01-04", "2030-06-01"],
            ValueType::DateTime => {
                &["1950-01-02T00:00:00Z", "2025-01-01T01:00:00Z", "2030-06-01T12:00:00Z"]
            }
            ValueType::Duration => &["PT1S", "PT1H", "P400D"],
            ValueType::Cycle => &["R2/PT1M"],
            ValueType::Listed => &[],
        };
        texts.iter().copied().map(Value::from).collect()
    }
}

pub(crate) fn as_number(value: &Value) -> Option<f64> {
    match value {
        Value::Int(whole) => Some(*whole as f64),
        Value::Float(float) => Some(float.0),
        _ => None,
    }
}

impl From<ValueType> for Shape {
    fn from(value_type: ValueType) -> Self {
        Shape { value_type, ..Shape::default() }
    }
}

impl From<&Value> for Shape {
    fn from(value: &Value) -> Self {
        match value {
            Value::List(items) => {
                let mut item = Shape::default();
                items.iter().for_each(|each| item.merge(&each.into()));
                Shape { lengths: [items.len()].into(), ..Shape::list(item) }
            }
            Value::Object(entries) => {
                let fields = entries.iter().map(|(key, value)| (key.clone(), value.into()));
                Shape { fields: fields.collect(), ..Shape::default() }
            }
            plain => Shape::among(ValueType::Unknown, [plain.clone()]),
        }
    }
}

impl Shape {
    pub fn among(value_type: ValueType, literals: impl IntoIterator<Item = Value>) -> Self {
        Shape { value_type, literals: literals.into_iter().collect(), ..Shape::default() }
    }

    pub fn boolean() -> Self {
        Shape::from(&Value::Bool(true))
    }

    pub fn list(item: Shape) -> Self {
        Shape { item: Some(Box::new(item)), ..Shape::default() }
    }

    pub fn object(key: &str, field: Shape) -> Self {
        Shape { fields: [(key.into(), field)].into(), ..Shape::default() }
    }

    /// The same with nothing but its literals, at every depth.
    pub fn listed(self) -> Self {
        Shape {
            value_type: if self.literals.is_empty() { self.value_type } else { ValueType::Listed },
            fields: self.fields.into_iter().map(|(key, field)| (key, field.listed())).collect(),
            item: self.item.map(|item| Box::new(item.listed())),
            ..self
        }
    }

    pub fn size(&self) -> usize {
        let inner = self.fields.values().chain(self.item.as_deref());
        1 + self.literals.len() + inner.map(Shape::size).sum::<usize>()
    }

    pub fn merge(&mut self, other: &Shape) {
        self.merge_within(other, MAX_DEPTH);
    }

    fn merge_within(&mut self, other: &Shape, depth: usize) {
        self.value_type = self.value_type.max(other.value_type);
        self.literals.extend(other.literals.iter().cloned());
        self.lengths.extend(&other.lengths);
        let Some(depth) = depth.checked_sub(1) else { return };
        for (key, field) in &other.fields {
            self.fields.entry(key.clone()).or_default().merge_within(field, depth);
        }
        if let Some(item) = &other.item {
            self.item.get_or_insert_default().merge_within(item, depth);
        }
    }

    /// What its items must be if it is a list, in which case `list.key` reads each item's key.
    pub fn as_item(&self) -> Shape {
        let mut item = self.item.as_deref().cloned().unwrap_or_default();
        for (key, field) in &self.fields {
            item.fields
                .entry(key.clone())
                .or_default()
                .merge(field.item.as_deref().unwrap_or(field));
        }
        item
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.literals.iter().filter_map(as_number)
    }

    /// Its literals, with a value on each side of each and one that equals none.
    pub fn plain_values(&self) -> Vec<Value> {
        let mut values = self.literals.clone();
        for literal in self.literals.iter().filter(|_| self.value_type != ValueType::Listed) {
            match literal {
                Value::Bool(truth) => values.extend([Value::Bool(!truth)]),
                Value::Int(whole) => {
                    values
                        .extend([whole.saturating_sub(1), whole.saturating_add(1)].map(Value::Int));
                }
                Value::Float(float) => {
                    values.extend([float.ceil() - 1.0, float.floor() + 1.0].map(Value::from))
                }
                Value::String(_) if self.value_type <= ValueType::Text => {
                    values.extend(["other".into()])
                }
                _ => {}
            }
        }
        let mut numbers: Vec<_> = self.numbers().collect();
        numbers.sort_by(f64::total_cmp);
        // Two whole numbers in a row are mostly codes, which have nothing between them.
        let close = numbers.windows(2).filter(|pair| pair[1] - pair[0] < 1.0);
        values.extend(close.map(|pair| Value::from(pair[0].midpoint(pair[1]))));
        let is_container = self.item.is_some() || !self.fields.is_empty();
        let has_literal = values.iter().any(|value| *value != Value::Null);
        if self.value_type > ValueType::Text || !has_literal && !is_container {
            values.extend(self.value_type.examples());
        }
        values.into_iter().collect()
    }

    /// A value that fits, and that agrees with `target_value` as far as that goes.
    pub fn sample(&self, choices: &mut Choices, target_value: Option<&Value>) -> Value {
        self.sample_within(choices, target_value, &mut { MAX_SAMPLE_SIZE })
    }

    fn can_be_text(&self) -> bool {
        self.value_type > ValueType::Unknown
            || self.literals.iter().any(|literal| matches!(literal, Value::String(_)))
    }

    fn sample_within(
        &self,
        choices: &mut Choices,
        target_value: Option<&Value>,
        room: &mut usize,
    ) -> Value {
        *room = room.saturating_sub(1);
        let is_container = self.item.is_some() || !self.fields.is_empty();
        match target_value {
            Some(Value::List(items)) => {
                self.sample_list(choices, items.iter().map(Some).collect(), room)
            }
            Some(Value::Object(entries)) => self.sample_object(choices, (**entries).clone(), room),
            // A condition that only asks whether it is defined is met with any text.
            Some(Value::String(_)) if is_container && !self.can_be_text() => {
                let without_null = Shape { literals: BTreeSet::new(), ..self.clone() };
                without_null.sample_within(choices, None, room)
            }
            Some(plain) => plain.clone(),
            None if *room == 0 => Value::Null,
            None if !is_container || !self.literals.is_empty() && choices.chance(25) => {
                choices.pick(&self.plain_values()).cloned().unwrap_or_default()
            }
            None if self.item.is_none() => self.sample_object(choices, Variables::new(), room),
            None => {
                let length = match choices.among(self.lengths.iter()) {
                    Some(length) => length.saturating_add(choices.below(3)).saturating_sub(1),
                    None => choices.one_of([0, 1, 1, 1, 2, 2, 2, 2, 2, 3]),
                };
                self.sample_list(choices, vec![None; length.min(*room)], room)
            }
        }
    }

    fn sample_list(
        &self,
        choices: &mut Choices,
        targets: Vec<Option<&Value>>,
        room: &mut usize,
    ) -> Value {
        let item = self.as_item();
        let items =
            targets.into_iter().map(|target_value| item.sample_within(choices, target_value, room));
        items.collect::<Vec<_>>().into()
    }

    fn sample_object(
        &self,
        choices: &mut Choices,
        mut entries: Variables,
        room: &mut usize,
    ) -> Value {
        for (key, field) in &self.fields {
            entries.insert(key.clone(), field.sample_within(choices, entries.get(key), room));
        }
        entries.into()
    }
}
