//! What Zeebe refuses in a file's XML, although its graphs are sound and can be run.

mod compensation;
mod extensions;
mod grammar;
mod messages;
mod references;
mod schema;

pub(super) use schema::is_xml_name;

use super::encoding;
use super::tree::{Element, Namespace, Tree};
use crate::{Problem, Refusal};

/// The problems so far, and the element that the next one is reported at.
struct Findings<'a> {
    problems: Vec<Problem>,
    /// The innermost element around that has an id.
    owner: Option<&'a str>,
}

impl<'a> Findings<'a> {
    fn add(&mut self, place: Element<'_>, cause: impl Into<String>) {
        let element = self.owner.map(Into::into);
        self.problems.push(Problem { line: place.line(), element, cause: cause.into() });
    }

    /// Visits an element and the BPMN elements in it, but not those below one that gives `false`.
    fn walk(
        &mut self,
        element: Element<'a>,
        visit: &mut dyn FnMut(&mut Self, Element<'a>) -> bool,
    ) {
        let outer = self.owner;
        let is_definition = element.name().ends_with("EventDefinition");
        self.owner = element.attribute("id").filter(|_| !is_definition).or(outer);
        if visit(self, element) {
            element.children(Namespace::Bpmn).for_each(|child| self.walk(child, visit));
        }
        self.owner = outer;
    }
}

/// Checks a Camunda 8 file against BPMN's schema, and against Zeebe's rules for its extensions.
pub(crate) fn validate(bytes: &[u8]) -> Result<(), Refusal> {
    let text = encoding::decode(bytes)?;
    let tree = Tree::parse(&text)?;
    let mut findings = Findings { problems: Vec::new(), owner: None };
    let ids = schema::ids(&tree, &mut findings);
    findings.walk(tree.root(), &mut |findings, element| schema::check(findings, element, &ids));
    messages::check(&mut findings, &tree, &ids);
    compensation::check_associations(&mut findings, &tree, &ids);
    findings.walk(tree.root(), &mut |findings, element| {
        let is_deployed = element.name() != "process" || element.flag("isExecutable", false);
        if is_deployed {
            extensions::check(findings, element);
            references::check(findings, element, &ids);
            compensation::check_scope(findings, element);
        }
        is_deployed
    });
    Refusal::unless_empty(findings.problems)
}
