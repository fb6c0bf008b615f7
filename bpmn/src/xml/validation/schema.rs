//! Checks elements against BPMN's schema, as Zeebe does before anything else.

use std::collections::BTreeMap;

use super::Findings;
use super::grammar::{self, Kind};
use crate::xml::tree::{Element, Namespace, Tree, without_prefix};

/// The elements of a file by their ids.
pub(super) type Ids<'a> = BTreeMap<&'a str, Element<'a>>;

/// Whether XML's schema allows this text as an id.
pub(in crate::xml) fn is_xml_name(id: &str) -> bool {
    let is_start = |character: char| character.is_alphabetic() || character == '_';
    let is_mark = |character| matches!(character, '-' | '.' | '\u{b7}' | '\u{300}'..='\u{36f}');
    id.starts_with(is_start) && id.chars().all(|it| is_start(it) || it.is_numeric() || is_mark(it))
}

pub(super) fn ids<'a>(tree: &'a Tree<'a>, findings: &mut Findings<'a>) -> Ids<'a> {
    let mut ids = Ids::new();
    for element in tree.elements(Namespace::Bpmn).chain(tree.elements(Namespace::Diagram)) {
        let Some((_, id)) = element.attributes().find(|(key, _)| *key == "id") else { continue };
        if !is_xml_name(id.trim()) {
            let cause =
                format!("the id \"{id}\" must start with a letter and hold no space or colon");
            findings.add(element, cause);
        } else if ids.insert(id.trim(), element).is_some() {
            findings.add(element, format!("another element of the file has the id \"{id}\""));
        }
    }
    ids
}

/// Checks one element, and says whether those in it are to be checked too.
pub(super) fn check(findings: &mut Findings<'_>, element: Element<'_>, ids: &Ids<'_>) -> bool {
    let (tag, kinds) = (element.name(), grammar::lineage(element.name()));
    let named = match tag {
        "flowNodeRef" | "sourceRef" | "targetRef" => Some(element.text().unwrap_or_default()),
        "dataObjectReference" => element.attribute("dataObjectRef"),
        _ => element.attribute("default"),
    };
    if let Some(id) = named.filter(|id| !ids.contains_key(id.trim())) {
        findings.add(element, format!("<{tag}> names \"{id}\", which is not in the file"));
    }
    // The grammar does not describe a pool.
    if let Some(process) = element.reference("processRef").filter(|id| !is_xml_name(id)) {
        findings.add(element, format!("its processRef \"{process}\" is not an id"));
    }
    let declared_type =
        element.attributes().find(|it| it.0 == "xsi:type").map(|it| without_prefix(it.1));
    if let Some(other) = declared_type.filter(|name| !grammar::is_type_name(name)) {
        findings.add(element, format!("BPMN has no type \"{other}\""));
    }
    if !kinds.is_empty() {
        attributes(findings, element, &kinds);
        children(findings, element, &kinds);
    }
    tag != "extensionElements"
}

fn attributes(findings: &mut Findings<'_>, element: Element<'_>, kinds: &[&Kind]) {
    let tag = element.name();
    let declared = || kinds.iter().flat_map(|kind| kind.attributes.split_whitespace());
    let own = || element.attributes().filter(|(key, _)| !key.contains(':') && *key != "xmlns");
    for (key, value) in own() {
        let is_reference = key.ends_with("Ref") || key == "default";
        let cause = match declared().find(|it| it.trim_end_matches(['!', '?']) == key) {
            None => format!("BPMN gives <{tag}> no attribute {key}"),
            Some(it)
                if it.ends_with('?') && !matches!(value.trim(), "true" | "false" | "1" | "0") =>
            {
                format!("its {key} must be true or false, not \"{value}\"")
            }
            _ if let Some(values) = grammar::values_of(key)
                && !values.contains(&value) =>
            {
                format!("its {key} must be one of {}", values.join(", "))
            }
            _ if is_reference && !is_xml_name(without_prefix(value)) => {
                format!("its {key} \"{value}\" is not an id")
            }
            _ => continue,
        };
        findings.add(element, cause);
    }
    for name in declared().filter_map(|it| it.strip_suffix('!')) {
        if own().all(|(key, _)| key != name) {
            findings.add(element, format!("<{tag}> has no {name}"));
        }
    }
}

fn children(findings: &mut Findings<'_>, element: Element<'_>, kinds: &[&Kind]) {
    let tag = element.name();
    if element.text().is_some() {
        findings.add(element, format!("<{tag}> cannot hold text"));
    }
    let mut foreign = element.children(Namespace::Zeebe).chain(element.children(Namespace::Other));
    if let Some(child) = foreign.next().filter(|_| tag != "extensionElements") {
        findings.add(child, format!("<{}> must stand in <extensionElements>", child.name()));
    }
    let places: Vec<_> = kinds.iter().flat_map(|kind| kind.children.split_whitespace()).collect();
    let (mut first_open, mut previous) = (0, "");
    for child in element.children(Namespace::Bpmn) {
        let name = child.name();
        let cause = match places.iter().position(|place| grammar::fits(place, name)) {
            None => format!("<{tag}> cannot hold <{name}>"),
            Some(place) if place >= first_open => {
                (first_open, previous) = (place + usize::from(places[place].ends_with('?')), name);
                continue;
            }
            Some(_) if previous == name => format!("<{tag}> may hold only one <{name}>"),
            Some(_) => format!("BPMN's schema does not allow <{name}> after <{previous}>"),
        };
        return findings.add(child, cause);
    }
}
