//! Reads a JSON Schema, and refuses every keyword that would not be honoured.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Node, NodeIndex, Schema, Type, pools};
use crate::system::values::child;

const MAX_NODES: usize = 10_000;
/// The most that `minLength`, `minItems` and `minProperties` may ask for.
const MAX_REQUIRED_LENGTH: usize = 1_000;
/// How many `$ref`, `allOf`, `anyOf` and `oneOf` may lead from one to the next.
const MAX_CHAIN: usize = 32;

/// The keywords that put no rule on a value.
const ANNOTATIONS: [&str; 10] = [
    "$comment",
    "$defs",
    "$schema",
    "definitions",
    "deprecated",
    "description",
    "discriminator",
    "readOnly",
    "title",
    "writeOnly",
];

struct Reader<'a> {
    document: &'a Value,
    /// Each node's place in the document, in the order in which they were first named.
    pointers: Vec<String>,
    indexes: BTreeMap<String, NodeIndex>,
}

impl Schema {
    /// Reads a schema. An error starts with the place in it, such as `#/oneOf/0/not`.
    pub fn read(document: &Value) -> Result<Schema, String> {
        let mut reader = Reader { document, pointers: Vec::new(), indexes: BTreeMap::new() };
        reader.index_of("#".to_owned());
        let mut schema = Schema { nodes: Vec::new() };
        while let Some(pointer) = reader.pointers.get(schema.nodes.len()).cloned() {
            if reader.pointers.len() > MAX_NODES {
                return Err(format!("#: it has over {MAX_NODES} parts"));
            }
            schema.nodes.push(reader.node(pointer)?);
        }
        schema.refuse_endless_chains()?;
        schema.find_samples()?;
        Ok(schema)
    }

    fn refuse_endless_chains(&self) -> Result<(), String> {
        let mut is_ended = vec![false; self.nodes.len()];
        for _ in 0..MAX_CHAIN {
            let ends = |node: &Node| node.parts().all(|part| is_ended[part.0]);
            is_ended = self.nodes.iter().map(ends).collect();
        }
        let Some(index) = is_ended.iter().rposition(|is_ended| !is_ended) else { return Ok(()) };
        let pointer = &self.nodes[index].pointer;
        Err(format!("{pointer}: its references go in a circle, or over {MAX_CHAIN} deep"))
    }
}

impl Reader<'_> {
    fn index_of(&mut self, pointer: String) -> NodeIndex {
        *self.indexes.entry(pointer).or_insert_with_key(|pointer| {
            self.pointers.push(pointer.clone());
            NodeIndex(self.pointers.len() - 1)
        })
    }

    fn node(&mut self, pointer: String) -> Result<Node, String> {
        let mut node = Node { pointer: pointer.clone(), ..Node::default() };
        match self.document.pointer(&pointer[1..]) {
            Some(Value::Bool(is_allowed)) => node.is_forbidden = !is_allowed,
            Some(Value::Object(keywords)) => {
                for (keyword, value) in keywords {
                    let place = child(&pointer, keyword);
                    self.keyword(&mut node, keyword, value, &place)
                        .map_err(|cause| format!("{place}: {cause}"))?;
                }
            }
            _ => return Err(format!("{pointer}: a schema is an object, `true` or `false`")),
        }
        Ok(node)
    }

    fn keyword(
        &mut self,
        node: &mut Node,
        keyword: &str,
        value: &Value,
        place: &str,
    ) -> Result<(), String> {
        match keyword {
            "type" if value.is_array() => node.types = parse(value)?,
            "type" => node.types = vec![parse(value)?],
            "const" | "enum" => {
                let mut listed =
                    if keyword == "enum" { parse(value)? } else { vec![value.clone()] };
                listed.retain(|it| node.listed.as_ref().is_none_or(|other| other.contains(it)));
                node.listed = Some(listed);
            }
            "default" => node.suggested.push(value.clone()),
            "examples" => node.suggested.extend(parse::<Vec<Value>>(value)?),
            "$ref" => node.all_of.push(self.reference(parse(value)?)?),
            "allOf" => node.all_of.extend(self.list(value, place)?),
            "anyOf" => node.any_of = self.list(value, place)?,
            "oneOf" => node.one_of = self.list(value, place)?,
            "$id" if node.pointer == "#" => {}
            _ if ANNOTATIONS.contains(&keyword) || keyword.starts_with("x-") => {}
            _ => {
                let kind = self.keyword_of_a_type(node, keyword, value, place)?;
                node.implied_types.push(kind);
            }
        }
        Ok(())
    }

    /// Reads a keyword that speaks of one type only, and gives that type.
    fn keyword_of_a_type(
        &mut self,
        Node { number, text, array, object, .. }: &mut Node,
        keyword: &str,
        value: &Value,
        place: &str,
    ) -> Result<Type, String> {
        let is_exclusive = keyword.starts_with("exclusive");
        match keyword {
            "minimum" | "exclusiveMinimum" => {
                number.lower_bounds.push((parse(value)?, is_exclusive))
            }
            "maximum" | "exclusiveMaximum" => {
                number.upper_bounds.push((parse(value)?, is_exclusive))
            }
            "multipleOf" => match parse(value)? {
                unit if unit > 0.0 => number.multiple_of = Some(unit),
                _ => return Err("it must be above 0".to_owned()),
            },
            "format" => {
                let format: String = parse(value)?;
                if let Some((low, high)) = pools::range_of_format(&format) {
                    number.lower_bounds.push((low, false));
                    number.upper_bounds.push((high, false));
                    return Ok(Type::Number);
                }
                let unknown =
                    || format!("twinrun has no values of the format {format:?}; use `enum`");
                text.format = Some(pools::of_format(&format).ok_or_else(unknown)?);
            }
            "pattern" => {
                let pattern = regex_lite::Regex::new(&parse::<String>(value)?);
                text.pattern = Some(pattern.map_err(|cause| cause.to_string())?);
            }
            "minLength" => text.length.min = required_length(value)?,
            "maxLength" => text.length.max = Some(parse(value)?),
            "minItems" => array.length.min = required_length(value)?,
            "maxItems" => array.length.max = Some(parse(value)?),
            "prefixItems" => array.first_items = self.list(value, place)?,
            "items" => array.other_items = Some(self.index_of(place.to_owned())),
            "uniqueItems" => array.is_unique = parse(value)?,
            "minProperties" => object.length.min = required_length(value)?,
            "maxProperties" => object.length.max = Some(parse(value)?),
            "required" => object.required = parse(value)?,
            "additionalProperties" => {
                object.other_properties = Some(self.index_of(place.to_owned()))
            }
            "propertyNames" => object.names = Some(self.index_of(place.to_owned())),
            "properties" => {
                for name in parse::<BTreeMap<String, Value>>(value)?.into_keys() {
                    let index = self.index_of(child(place, &name));
                    object.properties.insert(name, index);
                }
            }
            _ => return Err(format!("twinrun cannot honour the keyword {keyword:?}")),
        }
        Ok(match keyword {
            "format" | "pattern" | "minLength" | "maxLength" => Type::String,
            "minItems" | "maxItems" | "prefixItems" | "items" | "uniqueItems" => Type::Array,
            "minimum" | "maximum" | "multipleOf" => Type::Number,
            _ if is_exclusive => Type::Number,
            _ => Type::Object,
        })
    }

    fn reference(&mut self, target: String) -> Result<NodeIndex, String> {
        match target.strip_prefix('#').and_then(|pointer| self.document.pointer(pointer)) {
            Some(_) => Ok(self.index_of(target)),
            None => Err(format!("{target:?} is no place in this schema, such as \"#/$defs/name\"")),
        }
    }

    fn list(&mut self, value: &Value, place: &str) -> Result<Vec<NodeIndex>, String> {
        let schemas = value.as_array().filter(|schemas| !schemas.is_empty());
        let length = schemas.ok_or("it must be a list of one schema or more")?.len();
        Ok((0..length).map(|index| self.index_of(format!("{place}/{index}"))).collect())
    }
}

fn parse<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    T::deserialize(value).map_err(|cause| cause.to_string())
}

fn required_length(value: &Value) -> Result<usize, String> {
    match parse(value)? {
        length @ 0..=MAX_REQUIRED_LENGTH => Ok(length),
        _ => Err(format!("it is over the limit of {MAX_REQUIRED_LENGTH}")),
    }
}
