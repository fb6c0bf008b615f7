//! The deployment rules.
//!
//! What a graph cannot even hold, such as a service task without a task definition, is refused
//! earlier, by [`xml::read`](crate::xml::read).

mod bindings;
mod configuration;
mod events;
mod expressions;
mod flows;
mod loops;
mod scopes;

pub use bindings::{Resource, unmet_binding};
pub(crate) use configuration::{not_feel, user_task_fault};

use crate::model::{Flow, Node, Platform, id_key};
use crate::{Definitions, Problem, Process, Refusal, xml};

/// One process under examination.
struct Check<'a> {
    process: &'a Process,
    /// Whether the limits that are Camunda's own, rather than BPMN's, apply too.
    is_camunda: bool,
    problems: &'a mut Vec<Problem>,
}

/// Checks every deployment rule that linked graphs can break.
pub fn check(definitions: &Definitions) -> Result<(), Refusal> {
    let mut problems = repeated_ids(definitions);
    if definitions.processes.is_empty() {
        problems.push(Problem::at_line(0, "the file has no executable process"));
    }
    let is_camunda = definitions.platform == Platform::Camunda8;
    for process in &definitions.processes {
        let mut check = Check { process, is_camunda, problems: &mut problems };
        for node in &process.nodes {
            check.scope(node);
            check.connections(node);
            check.event(node);
            check.configuration(node);
            if is_camunda {
                check.syntax(node);
            }
        }
        process.flows.iter().for_each(|flow| check.flow(flow));
        check.links();
    }
    if is_camunda {
        problems.extend(loops::problems(definitions));
    }
    Refusal::unless_empty(problems)
}

/// Reads a file, and refuses it for any cause that Zeebe would, if it is for Camunda 8.
///
/// Beyond [`check`], that is whatever is wrong only in the XML: the order of its elements, say, or a
/// form's settings. The built-in engine runs such a file, so that cases stay short to write.
/// [`unmet_binding`] needs the deployment's other files, and is not asked.
pub fn check_file(bytes: &[u8]) -> Result<Definitions, Refusal> {
    let definitions = xml::read(bytes)?;
    check(&definitions)?;
    if definitions.platform == Platform::Camunda8 {
        xml::validate(bytes)?;
    }
    Ok(definitions)
}

fn repeated_ids(definitions: &Definitions) -> Vec<Problem> {
    let counts = definitions.processes.iter().map(|it| it.nodes.len() + it.flows.len());
    let mut ids = Vec::with_capacity(counts.sum());
    for process in &definitions.processes {
        ids.extend(process.nodes.iter().map(|node| (id_key(node.id.as_str()), node.line)));
        ids.extend(process.flows.iter().map(|flow| (id_key(flow.id.as_str()), flow.line)));
    }
    let cause = "another element of the file has the same id";
    repeats(ids).map(|((_, id), line)| Problem::at_element(line, &id.into(), cause)).collect()
}

/// Each entry whose key an earlier entry has.
fn repeats<K: Ord + Copy, V: Copy>(mut entries: Vec<(K, V)>) -> impl Iterator<Item = (K, V)> {
    entries.sort_by_key(|&(key, _)| key);
    (1..entries.len())
        .filter_map(move |at| (entries[at - 1].0 == entries[at].0).then_some(entries[at]))
}

impl Check<'_> {
    fn refuse(&mut self, node: &Node, cause: impl Into<String>) {
        self.problems.push(Problem::at_element(node.line, &node.id, cause));
    }

    fn refuse_if(&mut self, is_broken: bool, node: &Node, cause: &str) {
        if is_broken {
            self.refuse(node, cause);
        }
    }

    fn refuse_flow(&mut self, flow: &Flow, cause: impl Into<String>) {
        self.problems.push(Problem::at_element(flow.line, &flow.id, cause));
    }
}
