//! From a DMN file's bytes to its decisions. What Zeebe would not deploy is refused.

mod logic;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use crate::dmn::{Decision, DecisionGraph, Function, Knowledge, Logic, cycle_member};
use crate::xml::encoding;
use crate::xml::tree::{Element, Namespace, Tree};
use crate::{Expression, Problem, Refusal, Text};

/// The elements that must have a `name`.
const NAMED: [&str; 10] = [
    "definitions",
    "decision",
    "inputData",
    "businessKnowledgeModel",
    "knowledgeSource",
    "itemDefinition",
    "itemComponent",
    "variable",
    "formalParameter",
    "column",
];

/// Reads one decision or knowledge model.
struct Reader<'a, 'f> {
    /// The children of the root, by id.
    shared: &'f BTreeMap<&'a str, Element<'a>>,
    /// The knowledge models that have been required so far, by name.
    required: &'f BTreeMap<Text, Element<'a>>,
    owner: Element<'a>,
    /// The ids of those that it invokes. An earlier decision's requirement is enough for that.
    invoked: Vec<Text>,
    problems: &'f mut Vec<Problem>,
}

/// Reads a `.dmn` file of DMN 1.1 to 1.5, or says why Zeebe would refuse to deploy it.
pub fn read(bytes: &[u8]) -> Result<DecisionGraph, Refusal> {
    let text = encoding::decode(bytes)?;
    let tree = Tree::parse(&text)?;
    let root = tree.root();
    if !root.is(Namespace::Dmn, "definitions") {
        let name = root.name();
        let cause = format!("the root element <{name}> is not the <definitions> of DMN 1.1 to 1.5");
        return Err(Problem::at_line(root.line(), cause).into());
    }
    let mut problems = schema_problems(&tree);
    problems.extend(tree.forbidden.clone());
    let shared: BTreeMap<_, _> = root.children_by_id(Namespace::Dmn).collect();
    let (mut decisions, mut knowledge) = (Vec::new(), Vec::new());
    // Zeebe reads a knowledge model only once a decision requires it.
    let mut required = BTreeMap::new();
    for owner in children(root, "decision") {
        let newly_required = require_knowledge(owner, &shared, &mut required);
        let mut reader = Reader {
            shared: &shared,
            required: &required,
            owner,
            invoked: Vec::new(),
            problems: &mut problems,
        };
        decisions.extend(reader.decision());
        for owner in newly_required {
            reader.owner = owner;
            knowledge.extend(reader.knowledge());
        }
    }
    let [id, name] = ["id", "name"].map(|name| text_of(root, name));
    let graph = DecisionGraph { id, name, decisions, knowledge };
    if let Some(member) = cycle_member(&graph).and_then(|id| shared.get(id)) {
        problems.push(problem(*member, *member, "its requirements lead back to itself".into()));
    }
    Refusal::unless_empty(problems).map(|()| graph)
}

/// Adds the knowledge models that an element requires, directly or not, and lists the new ones.
fn require_knowledge<'a>(
    owner: Element<'a>,
    shared: &BTreeMap<&str, Element<'a>>,
    required: &mut BTreeMap<Text, Element<'a>>,
) -> Vec<Element<'a>> {
    let (mut pending, mut added) = (vec![owner], Vec::new());
    while let Some(next) = pending.pop() {
        let references =
            children(next, "knowledgeRequirement").flat_map(|it| it.children(Namespace::Dmn));
        for &found in references.filter_map(|reference| shared.get(referred_id(reference))) {
            let is_knowledge = found.name() == "businessKnowledgeModel";
            if is_knowledge && required.insert(text_of(found, "name"), found).is_none() {
                pending.push(found);
                added.push(found);
            }
        }
    }
    added
}

fn referred_id(reference: Element<'_>) -> &str {
    let href = reference.attribute("href").unwrap_or_default();
    href.strip_prefix('#').unwrap_or(href)
}

fn text_of(element: Element<'_>, attribute: &str) -> Text {
    element.attribute(attribute).unwrap_or_default().into()
}

fn problem(owner: Element<'_>, place: Element<'_>, cause: String) -> Problem {
    Problem { line: place.line(), element: owner.attribute("id").map(Into::into), cause }
}

/// The rules of DMN's schema that a modeler or an editor can easily break.
fn schema_problems(tree: &Tree<'_>) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut ids = BTreeSet::new();
    for element in tree.elements(Namespace::Dmn) {
        let mut refuse = |cause| problems.push(problem(element, element, cause));
        let written = |name| element.attributes().find(|(key, _)| *key == name).map(|it| it.1);
        let tag = element.name();
        match written("id") {
            Some(id) if !crate::xml::validation::is_xml_name(id) => {
                refuse("an id starts with a letter and holds no space or colon".into());
            }
            Some(id) if !ids.insert(id) => refuse("another element has this id".into()),
            None if matches!(tag, "definitions" | "decision") => {
                refuse(format!("<{tag}> has no id"));
            }
            _ => {}
        }
        if NAMED.contains(&tag) && written("name").is_none() {
            refuse(format!("<{tag}> has no name"));
        }
        if tag == "definitions" && written("namespace").is_none() {
            refuse("<definitions> has no namespace".into());
        }
    }
    problems
}

fn children<'a>(parent: Element<'a>, name: &'a str) -> impl Iterator<Item = Element<'a>> {
    parent.children(Namespace::Dmn).filter(move |child| child.name() == name)
}

/// Gathers all items, so that each has reported its problems before one of them fails the whole.
fn all<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

impl<'a> Reader<'a, '_> {
    fn refuse<T>(&mut self, place: Element<'_>, cause: impl Into<String>) -> Option<T> {
        self.problems.push(problem(self.owner, place, cause.into()));
        None
    }

    fn decision(&mut self) -> Option<Decision> {
        let owner = self.owner;
        let requires = self.required("informationRequirement", "requiredDecision", "decision");
        let logic = self.logic_in(owner, 0);
        let knowledge = self.required_knowledge();
        let variable = owner.child(Namespace::Dmn, "variable");
        let extensions = owner.child(Namespace::Dmn, "extensionElements");
        let tag = extensions.and_then(|it| it.child(Namespace::Zeebe, "versionTag"));
        Some(Decision {
            logic: logic?,
            id: text_of(owner, "id"),
            name: text_of(owner, "name"),
            line: owner.line(),
            version_tag: tag.and_then(|tag| tag.attribute("value")).map(Text::from),
            result_name: variable.map_or_else(|| text_of(owner, "id"), |it| text_of(it, "name")),
            result_type: variable.and_then(|it| it.attribute("typeRef")).map(Text::from),
            requires: requires?,
            knowledge: knowledge?,
        })
    }

    fn knowledge(&mut self) -> Option<Knowledge> {
        let function = match self.owner.child(Namespace::Dmn, "encapsulatedLogic") {
            Some(element) => self.function(element, 0)?,
            None => {
                let body = Logic::Literal(Expression::parse("=null").ok()?);
                Function { parameters: Vec::new(), parameter_types: Vec::new(), body }
            }
        };
        let [id, name] = ["id", "name"].map(|name| text_of(self.owner, name));
        Some(Knowledge { id, name, knowledge: self.required_knowledge()?, function })
    }

    fn required_knowledge(&mut self) -> Option<Vec<Text>> {
        let invoked = std::mem::take(&mut self.invoked);
        let mut ids =
            self.required("knowledgeRequirement", "requiredKnowledge", "businessKnowledgeModel")?;
        ids.extend(invoked);
        ids.sort();
        ids.dedup();
        Some(ids)
    }

    /// The ids that the owner's requirements of one kind refer to.
    fn required(&mut self, outer: &'a str, inner: &'a str, target: &str) -> Option<Vec<Text>> {
        let references = children(self.owner, outer).flat_map(|outer| children(outer, inner));
        all(references.map(|reference| {
            let id = referred_id(reference);
            match self.shared.get(id) {
                Some(found) if found.name() == target => Some(id.into()),
                _ => self.refuse(reference, format!("`#{id}` names no <{target}> in this file")),
            }
        }))
    }
}
