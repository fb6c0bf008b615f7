//! Expressions that would raise an incident, given the model's own values.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind};
use twinrun_bpmn::{Expression, Process, Variables};

use super::own_values::{Known, OwnValues};
use crate::user_models::requirement::Requirement;
use crate::user_models::uses::{self, Use};

/// A longer expression or value is cut short in a message.
const MAX_QUOTED_CHARACTERS: usize = 60;

/// An incident that the values on some path would raise. A real run has yet to take that path.
pub(super) struct Suspect {
    /// The node that has the expression.
    pub node: NodeIndex,
    /// What is wrong, as the second half of a sentence.
    pub cause: String,
    /// The variables that the expression reads, where their whole value is known.
    pub values: Variables,
    /// The nodes that computed what it reads.
    pub writers: BTreeSet<NodeIndex>,
}

/// The text on one line, and cut short.
fn abridged(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    match line.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

/// A suspect if the expression fails, or if its value does not meet the requirement.
fn check(
    node: NodeIndex,
    expression: &Expression,
    requirement: Option<&Requirement>,
    values: &OwnValues,
) -> Option<Suspect> {
    // The deployment rules have already checked static text.
    expression.syntax()?;
    let problem = match (values.evaluate(expression), requirement) {
        (_, Some(Requirement::AwaitedCondition)) => return None,
        (Known::Failure, _) => "fails".to_owned(),
        (Known::Value(value), Some(requirement)) if !requirement.is_met_by(&value) => {
            format!("gives {}, but {}", abridged(&value.to_string()), requirement.words())
        }
        (Known::Keys(_), Some(requirement)) => {
            format!("gives an object, but {}", requirement.words())
        }
        _ => return None,
    };
    Some(Suspect {
        node,
        cause: format!("`{}` {problem}", abridged(expression.source())),
        values: values.read_by([expression]),
        writers: values.writers([expression]),
    })
}

pub(super) fn in_mapping(
    node: NodeIndex,
    source: &Expression,
    values: &OwnValues,
) -> Option<Suspect> {
    check(node, source, None, values)
}

pub(super) fn in_condition(
    gateway: NodeIndex,
    condition: &Expression,
    values: &OwnValues,
) -> Option<Suspect> {
    check(gateway, condition, Some(&Requirement::Condition), values)
}

/// Nothing is known of the variables by the time that a completion condition is evaluated.
pub(super) fn in_completion_condition(index: NodeIndex, node: &Node) -> Option<Suspect> {
    let of_ad_hoc = match &node.kind {
        NodeKind::AdHoc(ad_hoc) => ad_hoc.completion_condition.as_ref(),
        _ => None,
    };
    let of_marker = node.multi_instance.iter().flat_map(|it| &it.completion_condition);
    of_marker.chain(of_ad_hoc).find_map(|it| in_condition(index, it, &OwnValues::default()))
}

/// Checks what a node evaluates as it is activated, except for its input mappings. `inner` has the
/// results of those, and `outer` does not.
pub(super) fn on_entry(
    process: &Process,
    index: NodeIndex,
    outer: &OwnValues,
    inner: &OwnValues,
) -> Option<Suspect> {
    let node = &process[index];
    // A process's own start events are evaluated when it is deployed, not by an instance.
    if matches!(node.kind, NodeKind::Start { .. }) && node.parent == Some(NodeIndex::PROCESS) {
        return None;
    }
    uses::on_entry(process, node).into_iter().find_map(|(expression, usage)| match usage {
        Use::ItemsInto(_) | Use::As(Requirement::Collection) => {
            check(index, expression, Some(&Requirement::Collection), outer)
        }
        Use::As(requirement) => check(index, expression, Some(&requirement), inner),
        Use::Code => check(index, expression, Some(&Requirement::Name), inner),
        _ if node.inputs.iter().any(|input| std::ptr::eq(&input.source, expression)) => None,
        _ => check(index, expression, None, inner),
    })
}

/// A suspect for a gateway at which no condition is true. Conditions that read none of the model's
/// values are always false, which has a finding of its own.
pub(super) fn in_gap(process: &Process, gateway: NodeIndex, values: &OwnValues) -> Option<Suspect> {
    let conditions = || process[gateway].outgoing.iter().flat_map(|&it| &process[it].condition);
    let (writers, values) = (values.writers(conditions()), values.read_by(conditions()));
    let facts = Vec::from_iter(values.iter().map(|(name, value)| format!("{name} is {value}")));
    let mut cause = "it has no default flow, and no condition is true".to_owned();
    if !facts.is_empty() {
        cause += &format!(" when {}", abridged(&facts.join(" and ")));
    }
    (!writers.is_empty()).then_some(Suspect { node: gateway, cause, values, writers })
}
