//! Whether a value fits a schema.

use serde_json::{Map, Value};

use super::{ArrayRules, Node, NodeIndex, NumberRules, ObjectRules, Schema, Type};

impl Schema {
    /// A text with a `format` fits only if we could have made it.
    pub(super) fn fits(&self, index: NodeIndex, value: &Value) -> bool {
        let node = self.node(index);
        let fits = |part: &&NodeIndex| self.fits(**part, value);
        !node.is_forbidden
            && (node.types.is_empty() || node.types.iter().any(|kind| kind.holds(value)))
            && node.listed.as_ref().is_none_or(|listed| listed.contains(value))
            && self.meets_rules_of_its_type(node, value)
            && node.all_of.iter().all(|part| fits(&part))
            && (node.any_of.is_empty() || node.any_of.iter().any(|part| fits(&part)))
            && (node.one_of.is_empty() || node.one_of.iter().filter(fits).count() == 1)
    }

    fn meets_rules_of_its_type(&self, node: &Node, value: &Value) -> bool {
        match value {
            Value::Null | Value::Bool(_) => true,
            Value::Number(number) => number.as_f64().is_some_and(|it| node.number.allow(it)),
            Value::String(text) => {
                // The schema's author vouches for the format of the texts that they wrote down.
                let is_authors = node.listed.is_some() || node.suggested.contains(value);
                node.text.length.allows(text.chars().count())
                    && node.text.pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
                    && node.text.format.is_none_or(|pool| is_authors || pool.contains(&&**text))
            }
            Value::Array(items) => self.items_fit(&node.array, items),
            Value::Object(fields) => self.fields_fit(&node.object, fields),
        }
    }

    fn items_fit(&self, rules: &ArrayRules, items: &[Value]) -> bool {
        rules.length.allows(items.len())
            && items.iter().enumerate().all(|(place, item)| {
                !(rules.is_unique && items[..place].contains(item))
                    && rules.item(place).is_none_or(|index| self.fits(index, item))
            })
    }

    fn fields_fit(&self, rules: &ObjectRules, fields: &Map<String, Value>) -> bool {
        rules.length.allows(fields.len())
            && rules.required.iter().all(|name| fields.contains_key(name))
            && fields.iter().all(|(name, field)| {
                rules.property(name).is_none_or(|index| self.fits(index, field))
                    && rules.names.is_none_or(|index| self.fits(index, &name.as_str().into()))
            })
    }
}

impl Type {
    fn holds(self, value: &Value) -> bool {
        match self {
            Type::Null => value.is_null(),
            Type::Boolean => value.is_boolean(),
            Type::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Type::Number => value.is_number(),
            Type::String => value.is_string(),
            Type::Array => value.is_array(),
            Type::Object => value.is_object(),
        }
    }
}

impl NumberRules {
    fn allow(&self, number: f64) -> bool {
        // 0.07 / 0.01 is not quite 7.
        let is_multiple = |unit: f64| (number / unit - (number / unit).round()).abs() < 1e-9;
        let is_on = |bound: f64, is_exclusive: bool| number == bound && !is_exclusive;
        self.lower_bounds.iter().all(|&(low, open)| number > low || is_on(low, open))
            && self.upper_bounds.iter().all(|&(high, open)| number < high || is_on(high, open))
            && self.multiple_of.is_none_or(is_multiple)
    }
}

impl ArrayRules {
    pub(super) fn item(&self, place: usize) -> Option<NodeIndex> {
        self.first_items.get(place).copied().or(self.other_items)
    }
}

impl ObjectRules {
    pub(super) fn property(&self, name: &str) -> Option<NodeIndex> {
        self.properties.get(name).copied().or(self.other_properties)
    }
}
