//! From a file's bytes to its graphs.

mod activity;
mod diagram;
pub(super) mod dmn;
mod event;
mod extension;
mod hints;
mod plain;
mod process;
mod vendor;

pub use diagram::read_diagram;
pub use hints::{Hints, read_hints};

use super::dialect::{DIALECT_ATTRIBUTE, Dialect, Vendor};
use super::tree::{Element, Namespace, Tree};
use super::{CAMUNDA_8, encoding};
use crate::model::{MessageFlow, Platform};
use crate::{Definitions, Problem, Refusal};

/// What all processes of a file share.
struct File<'a> {
    /// Whether nodes carry Camunda 8's configuration. If not, the reader makes it up.
    is_configured: bool,
    /// Whose configuration they carry instead, if we wrote the file for another engine.
    vendor: Option<&'static Vendor>,
    /// The children of the root, such as messages and errors, in the order of their ids.
    shared: Vec<(&'a str, Element<'a>)>,
    node_count: usize,
    problems: Vec<Problem>,
}

/// Reads a file's bytes into linked graphs. [`rules::check`](crate::rules::check) comes next.
pub fn read(bytes: &[u8]) -> Result<Definitions, Refusal> {
    let (definitions, refusal) = read_stored(bytes)?;
    refusal.map_or(Ok(definitions), Err)
}

/// As [`read`], for a file in a log or a case, which must open even if it cannot be deployed again.
/// A character that XML forbids is refused beside the graphs.
pub fn read_stored(bytes: &[u8]) -> Result<(Definitions, Option<Refusal>), Refusal> {
    let text = encoding::decode(bytes)?;
    let tree = Tree::parse(&text)?;
    let root = tree.root();
    if !root.is(Namespace::Bpmn, "definitions") {
        let cause = format!("the root element <{}> is not BPMN 2.0's <definitions>", root.name());
        return Err(Problem::at_line(root.line(), cause).into());
    }
    let declares_camunda = root
        .attributes()
        .any(|(key, value)| key.ends_with(":executionPlatform") && value == CAMUNDA_8);
    let dialect = root.attribute(DIALECT_ATTRIBUTE).map_or(Ok(Dialect::Feel), |name| {
        let known = name.parse().ok().filter(|it: &Dialect| it.stands_alone());
        let cause = || format!("its {DIALECT_ATTRIBUTE} \"{name}\" is not camunda-7 or flowable");
        known.ok_or_else(|| Problem::at_line(root.line(), cause()))
    })?;
    let vendor = dialect.vendor();
    let is_configured =
        declares_camunda || vendor.is_some() || tree.elements(Namespace::Zeebe).next().is_some();
    let is_lowered = root.flag("twinrun:lowered", false);
    let platform = if is_configured && !is_lowered { Platform::Camunda8 } else { Platform::Plain };

    let mut shared: Vec<_> = root.children_by_id(Namespace::Bpmn).collect();
    shared.sort_by_key(|&(id, _)| id);
    let mut file = File { is_configured, vendor, shared, node_count: 0, problems: Vec::new() };
    let mut definitions = Definitions { platform, dialect, ..Definitions::default() };
    for child in root.children(Namespace::Bpmn) {
        match child.name() {
            "process" if !is_configured || child.flag("isExecutable", false) => {
                let process = process::read(&mut file, child)?;
                // In plain BPMN a pool that shows nothing inside may still have a process.
                if is_configured || process.nodes.len() > 1 {
                    definitions.processes.push(process);
                }
            }
            "collaboration" => {
                let flows = child.children(Namespace::Bpmn).filter_map(message_flow);
                definitions.message_flows.extend(flows);
            }
            _ => {}
        }
    }
    if definitions.processes.is_empty() {
        let cause = match is_configured {
            true => "the file has no process with isExecutable=\"true\"",
            false => "the file has no process with a flow node",
        };
        file.problems.push(Problem::at_line(root.line(), cause));
    }
    if vendor.is_some() {
        file.problems.extend(vendor::check_calls(tree.elements(Namespace::Bpmn), &definitions));
    }
    Refusal::unless_empty(file.problems)?;
    if !is_configured {
        definitions.processes.iter_mut().for_each(crate::plain::lower);
    }
    Ok((definitions, tree.forbidden.clone().map(Refusal::from)))
}

fn message_flow(element: Element<'_>) -> Option<MessageFlow> {
    Some(MessageFlow {
        id: element.attribute("id").filter(|_| element.name() == "messageFlow")?.into(),
        source: element.reference("sourceRef")?.into(),
        target: element.reference("targetRef")?.into(),
    })
}

impl<'a> File<'a> {
    fn find_shared(&self, id: &str) -> Option<Element<'a>> {
        let place = self.shared.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        Some(self.shared[place].1)
    }

    fn refuse(&mut self, element: Element<'_>, cause: impl Into<String>) {
        let id = element.attribute("id").map(Into::into);
        self.problems.push(Problem { line: element.line(), element: id, cause: cause.into() });
    }
}
