//! Reads DMN's boxed expressions and the FEEL in them.

use super::{Reader, all, children, text_of};
use crate::dmn::{Function, Logic};
use crate::xml::limits;
use crate::xml::tree::{Element, Namespace};
use crate::{Expression, Text};

/// The children of a decision or an entry that are not its logic.
const NOT_LOGIC: [&str; 17] = [
    "description",
    "extensionElements",
    "question",
    "allowedAnswers",
    "variable",
    "parameter",
    "formalParameter",
    "binding",
    "informationRequirement",
    "knowledgeRequirement",
    "authorityRequirement",
    "supportedObjective",
    "impactedPerformanceIndicator",
    "decisionMaker",
    "decisionOwner",
    "usingProcess",
    "usingTask",
];

/// The values of `expressionLanguage` that mean FEEL.
const FEEL_NAMES: [&str; 6] = [
    "feel",
    "http://www.omg.org/spec/FEEL/20140401",
    "http://www.omg.org/spec/DMN/20180521/FEEL/",
    "https://www.omg.org/spec/DMN/20191111/FEEL/",
    "https://www.omg.org/spec/DMN/20211108/FEEL/",
    "https://www.omg.org/spec/DMN/20230324/FEEL/",
];

fn logic_children(parent: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    parent.children(Namespace::Dmn).filter(|child| !NOT_LOGIC.contains(&child.name()))
}

/// The content of an element's `<text>`.
pub(super) fn source_of(element: Element<'_>) -> &str {
    element.child(Namespace::Dmn, "text").and_then(Element::text).unwrap_or_default()
}

impl<'a> Reader<'a, '_> {
    /// The one boxed expression inside an element.
    pub(super) fn logic_in(&mut self, parent: Element<'a>, depth: usize) -> Option<Logic> {
        let mut found = logic_children(parent);
        match (found.next(), found.next()) {
            (Some(element), None) => self.logic(element, depth + 1),
            (_, Some(second)) => {
                self.refuse(second, format!("<{}> is one too many", second.name()))
            }
            _ => self.refuse(parent, format!("<{}> has no table or expression", parent.name())),
        }
    }

    fn logic(&mut self, element: Element<'a>, depth: usize) -> Option<Logic> {
        if depth > limits::LOGIC_DEPTH {
            let limit = limits::LOGIC_DEPTH;
            return self
                .refuse(element, format!("its logic nests over the limit of {limit} levels"));
        }
        match element.name() {
            "decisionTable" => self.table(element).map(Logic::Table),
            "literalExpression" => self.expression(element).map(Logic::Literal),
            "context" => self.context(element, depth),
            "list" => self.items(element, depth).map(Logic::List),
            "relation" => self.relation(element, depth),
            "invocation" => self.invocation(element, depth),
            "functionDefinition" if depth > 1 => match self.function(element, depth)? {
                function @ Function { body: Logic::Literal(_), .. } => {
                    Some(Logic::Function(Box::new(function)))
                }
                _ => self.refuse(element, "the body of a function must be a literal expression"),
            },
            other => self.refuse(element, format!("Camunda 8 does not support <{other}> here")),
        }
    }

    fn items(&mut self, list: Element<'a>, depth: usize) -> Option<Vec<Logic>> {
        all(logic_children(list).map(|item| self.logic(item, depth + 1)))
    }

    fn context(&mut self, element: Element<'a>, depth: usize) -> Option<Logic> {
        let name_of = |entry: Element<'_>| {
            entry.child(Namespace::Dmn, "variable").map(|variable| text_of(variable, "name"))
        };
        let mut entries: Vec<_> = children(element, "contextEntry").collect();
        if entries.is_empty() {
            return self.refuse(element, "the context has no entry");
        }
        let result = entries.pop_if(|last| name_of(*last).is_none());
        let named = all(entries.into_iter().map(|entry| match name_of(entry) {
            Some(name) => Some((name, self.logic_in(entry, depth)?)),
            None => self.refuse(entry, "only the last entry of a context may have no variable"),
        }));
        let result = match result {
            Some(entry) => Some(Box::new(self.logic_in(entry, depth)?)),
            None => None,
        };
        Some(Logic::Context(named?, result))
    }

    fn relation(&mut self, element: Element<'a>, depth: usize) -> Option<Logic> {
        let columns: Vec<_> = children(element, "column").map(|it| text_of(it, "name")).collect();
        let rows = all(children(element, "row").map(|row| match self.items(row, depth)? {
            cells if cells.len() == columns.len() => Some(cells),
            _ => self.refuse(row, "the row does not have one cell for each column"),
        }));
        Some(Logic::Relation(columns, rows?))
    }

    fn invocation(&mut self, element: Element<'a>, depth: usize) -> Option<Logic> {
        let name = element.child(Namespace::Dmn, "literalExpression").map_or("", source_of);
        let Some(called) = self.required.get(name) else {
            return self.refuse(element, format!("it requires no knowledge model named `{name}`"));
        };
        self.invoked.push(text_of(*called, "id"));
        let arguments = all(children(element, "binding").map(|binding| {
            match (binding.child(Namespace::Dmn, "parameter"), self.logic_in(binding, depth)?) {
                (Some(parameter), Logic::Literal(value)) => {
                    Some((text_of(parameter, "name"), value))
                }
                _ => self.refuse(binding, "a binding needs a parameter and a literal expression"),
            }
        }));
        Some(Logic::Invocation(name.into(), arguments?))
    }

    pub(super) fn function(&mut self, element: Element<'a>, depth: usize) -> Option<Function> {
        let parameters = children(element, "formalParameter");
        let (parameters, parameter_types) = parameters
            .map(|it| (text_of(it, "name"), it.attribute("typeRef").map(Text::from)))
            .unzip();
        Some(Function { parameters, parameter_types, body: self.logic_in(element, depth)? })
    }

    /// An element's text, if that is in FEEL.
    pub(super) fn feel_in(&mut self, element: Element<'a>) -> Option<&'a str> {
        match element.attribute("expressionLanguage") {
            Some(other) if !FEEL_NAMES.iter().any(|name| name.eq_ignore_ascii_case(other)) => {
                self.refuse(element, format!("Camunda 8 evaluates only FEEL, not {other}"))
            }
            _ => Some(source_of(element)),
        }
    }

    pub(super) fn expression(&mut self, element: Element<'a>) -> Option<Expression> {
        let (tag, source) = (element.name(), self.feel_in(element)?);
        if source.is_empty() {
            return self.refuse(element, format!("<{tag}> is empty; write null for no value"));
        }
        let parsed = Expression::parse(&format!("={source}"));
        match parsed.and_then(|it| it.camunda_error().cloned().map_or(Ok(it), Err)) {
            Ok(expression) => Some(expression),
            Err(error) => self.refuse(element, format!("<{tag}> is not valid FEEL: {error}")),
        }
    }
}
