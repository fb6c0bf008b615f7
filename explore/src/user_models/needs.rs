//! The features that an engine must have to run a group, and how a case keeps within them.

use std::collections::BTreeSet;

use twinrun_bpmn::feel::{Dialect, Syntax};
use twinrun_bpmn::model::{Node, NodeKind, Platform};
use twinrun_bpmn::{Expression, Process, Text, Value};

use super::{Group, uses};
use twinrun_generators::Feature::{self, *};
use twinrun_generators::{Case, Features, needs};
use twinrun_reference::case::{Action, Command, Model, Step};

fn processes(models: &[Model]) -> impl Iterator<Item = &Process> {
    models.iter().flat_map(|model| &model.definitions().processes)
}

/// The variables that flows' conditions read.
fn condition_names(models: &[Model]) -> BTreeSet<&Text> {
    let conditions = processes(models).flat_map(|it| &it.flows).flat_map(|flow| &flow.condition);
    conditions.flat_map(Expression::variable_names).collect()
}

impl Group {
    /// The kinds of element in it, and FEEL unless its only expressions are plain conditions. A
    /// plain model also needs FEEL and listeners, by which its decisions are asked for.
    pub fn needs(&self) -> BTreeSet<Feature> {
        let nodes = || {
            processes(&self.models)
                .flat_map(|process| process.nodes.iter().map(move |node| (process, node)))
        };
        let mut features: BTreeSet<_> =
            nodes().flat_map(|(process, node)| needs::of_node(process, node)).collect();
        if self.models.iter().any(|model| model.definitions().platform == Platform::Plain) {
            features.extend([RichExpression, ExecutionListener]);
        }
        if processes(&self.models).count() > 1 && !features.contains(&CallActivity) {
            features.insert(SeveralProcesses);
        }
        // An event need not bring the variables that the conditions read.
        let may_lack_variables =
            features.contains(&TypedStart) && !condition_names(&self.models).is_empty();
        if may_lack_variables || nodes().any(|(process, node)| needs_feel(process, node)) {
            features.insert(RichExpression);
        }
        features
    }
}

/// Only a gateway's conditions are put into another language.
fn needs_feel(process: &Process, node: &Node) -> bool {
    let reaches_into_values =
        |syntax: &Syntax| syntax.any(&|it| matches!(it, Syntax::Path(..) | Syntax::Filter(..)));
    let is_gateway = matches!(node.kind, NodeKind::ExclusiveGateway | NodeKind::InclusiveGateway);
    let is_plain = |condition: &Expression| {
        [Dialect::Python, Dialect::JavaScript].iter().all(|&it| condition.print(it).is_some())
            && !condition.syntax().is_some_and(reaches_into_values)
    };
    let is_feel = |expression: &Expression| expression.syntax().is_some();
    uses::on_entry(process, node).iter().any(|(expression, _)| is_feel(expression))
        || uses::on_exit(process, node)
            .iter()
            .any(|(it, _)| is_feel(it) && !(is_gateway && is_plain(it)))
}

/// Ends a case before the first step that takes it past what an engine has: one that leaves a
/// condition's variable unset, or that raises an incident.
pub(super) fn cut_to(mut case: Case, features: Features) -> Case {
    if !features.has(RichExpression) {
        let names = condition_names(&case.models);
        let leaves_unset = |step: &mut Step| {
            let creates = matches!(step.action, Action::Client(Command::Create { .. }));
            step.action.variables_mut().is_some_and(|variables| {
                names
                    .iter()
                    .any(|&name| variables.get(name).map_or(creates, |it| *it == Value::Null))
            })
        };
        let end = case.steps.iter_mut().position(leaves_unset);
        case.steps.truncate(end.unwrap_or(usize::MAX));
    }
    if !features.has(Incident) {
        case.steps.truncate(twinrun_reference::first_incident(&case).unwrap_or(usize::MAX));
    }
    if let Some(last) = case.steps.last_mut() {
        last.run = None;
    }
    case
}
