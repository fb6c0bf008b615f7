//! Camunda's `.form` files: which variables a form writes and reads.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::xml::limits;
use crate::{Expression, Problem, Refusal, Text, Value};

/// The names that a form gives its own expressions, inside a group or a list.
const OWN_NAMES: [&str; 4] = ["this", "parent", "i", "_parent_"];

/// What a form does with variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// The id that a user task or a start event links to.
    pub id: Text,
    /// The tag by which a user task can link to this version.
    pub version_tag: Option<Text>,
    /// The fields that are bound to a variable, in the order of the file.
    pub fields: Vec<Field>,
    /// The variables that it shows, or that its expressions and lists of options read.
    pub reads: BTreeSet<Text>,
}

/// A field that is bound to a variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The variable's name, and the keys that lead into it.
    pub path: Vec<Text>,
    /// What it holds when it is filled in.
    pub kind: Kind,
    /// The values to choose from, if the file lists them. A list holds several of them.
    pub choices: Vec<Value>,
    /// Whether it must be filled in while it is shown. Otherwise it may be null or empty.
    pub is_required: bool,
    /// Whether it is submitted. A disabled field is not.
    pub is_written: bool,
    /// Whether a condition can hide it, so that it is not submitted.
    pub may_be_hidden: bool,
}

/// The type of a field's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A text, a date or a time.
    String,
    /// A number.
    Number,
    /// `true` or `false`.
    Boolean,
    /// A list.
    List,
    /// The file does not say.
    Any,
}

/// What a component takes over from the groups around it.
#[derive(Clone, Default)]
struct Surroundings {
    path: Vec<Text>,
    may_be_hidden: bool,
    is_disabled: bool,
    /// Inside a dynamic list, fields are the entries of its items and not variables.
    is_in_list: bool,
}

/// Whether Zeebe takes a resource of this name for a form.
pub fn is_form(file_name: &str) -> bool {
    file_name.ends_with(".form")
}

/// Reads a `.form` file, or says why Zeebe would refuse to deploy it.
pub fn read(bytes: &[u8]) -> Result<Form, Refusal> {
    let text = crate::xml::decode(bytes)?;
    let json: Json = serde_json::from_str(&text).map_err(|error| {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        Problem::at_line(error.line() as u32, format!("the JSON is malformed: {cause}"))
    })?;
    let Some(id) = json["id"].as_str().filter(|id| !id.trim().is_empty()) else {
        return Err(Problem::at_line(1, "the form has no id").into());
    };
    let version_tag = json["versionTag"].as_str().map(Text::from);
    let mut form = Form { id: id.into(), version_tag, fields: Vec::new(), reads: BTreeSet::new() };
    form.add_components(&json, &Surroundings::default());
    if form.fields.iter().any(|field| field.path.len() > limits::FORM_PATH_KEYS) {
        let cause = format!("a field's path is over the limit of {} keys", limits::FORM_PATH_KEYS);
        return Err(Problem::at_line(0, cause).into());
    }
    Ok(form)
}

fn keys_of(path: &Json) -> impl Iterator<Item = Text> {
    path.as_str().unwrap_or_default().split('.').filter(|key| !key.is_empty()).map(Text::from)
}

impl Form {
    fn add_components(&mut self, parent: &Json, outer: &Surroundings) {
        for component in parent["components"].as_array().into_iter().flatten() {
            let hide = component["conditional"]["hide"].as_str();
            let mut inner = outer.clone();
            inner.path.extend(keys_of(&component["path"]).chain(keys_of(&component["key"])));
            inner.may_be_hidden |= hide.is_some_and(|condition| !condition.is_empty());
            inner.is_disabled |= component["disabled"] == true;
            let is_list = component["type"] == "dynamiclist";
            let is_bound = is_list || component["key"].is_string();
            if is_bound && !inner.is_in_list && !inner.path.is_empty() {
                self.add_field(component, &inner);
            }
            self.reads.extend(keys_of(&component["valuesKey"]).take(1));
            let properties = component.as_object().into_iter().flatten();
            for (_, property) in properties.filter(|(name, _)| *name != "components") {
                self.add_reads(property);
            }
            inner.is_in_list |= is_list;
            self.add_components(component, &inner);
        }
    }

    fn add_field(&mut self, component: &Json, place: &Surroundings) {
        let options = component["values"].as_array().into_iter().flatten();
        let choices: Vec<_> = options.map(|option| Value::from(option["value"].clone())).collect();
        let are_texts =
            !choices.is_empty() && choices.iter().all(|it| matches!(it, Value::String(_)));
        let kind = match component["type"].as_str().unwrap_or_default() {
            "number" if component["serializeToString"] == true => Kind::String,
            "number" => Kind::Number,
            "checkbox" => Kind::Boolean,
            "textfield" | "textarea" | "datetime" => Kind::String,
            "select" | "radio" if are_texts => Kind::String,
            "checklist" | "taglist" | "dynamiclist" | "filepicker" => Kind::List,
            _ => Kind::Any,
        };
        if place.is_disabled || component["readonly"] == true {
            self.reads.insert(place.path[0].clone());
        }
        self.fields.push(Field {
            path: place.path.clone(),
            kind,
            choices,
            is_required: component["validate"]["required"] == true,
            is_written: !place.is_disabled,
            may_be_hidden: place.may_be_hidden,
        });
    }

    /// Any property may be an expression, or a template with expressions between `{{` and `}}`.
    fn add_reads(&mut self, property: &Json) {
        match property {
            Json::String(text) if text.starts_with('=') => self.add_names(&text[1..]),
            Json::String(template) => {
                // Inside a loop, a name may be an entry of the item instead of a variable.
                let mut open_loops = 0_usize;
                let inserts = template.split("{{").skip(1).filter_map(|it| it.split_once("}}"));
                for insert in inserts.map(|(insert, _)| insert.trim()) {
                    let source =
                        ["#if ", "#loop ", "="].iter().find_map(|it| insert.strip_prefix(it));
                    if open_loops == 0 {
                        self.add_names(source.unwrap_or(insert));
                    }
                    open_loops += usize::from(insert.starts_with("#loop "));
                    open_loops = open_loops.saturating_sub(usize::from(insert == "/loop"));
                }
            }
            Json::Array(items) => items.iter().for_each(|item| self.add_reads(item)),
            Json::Object(entries) => entries.values().for_each(|entry| self.add_reads(entry)),
            _ => {}
        }
    }

    /// Zeebe deploys a form whatever its expressions are, so one that does not parse reads nothing.
    fn add_names(&mut self, source: &str) {
        if let Ok(expression) = Expression::parse(&format!("={source}")) {
            let names = expression.variable_names().iter();
            self.reads.extend(names.filter(|name| !OWN_NAMES.contains(&name.as_str())).cloned());
        }
    }
}
