//! Zeebe's rules for a `<message>`, which depend on the elements that refer to it.

use std::collections::BTreeSet;

use super::Findings;
use super::references::children;
use super::schema::Ids;
use crate::xml::tree::{Element, Namespace, Tree};

pub(super) const NO_MESSAGE: &str = "its messageRef names what is no message";

/// In the order in which Zeebe looks through them.
const THROWERS: [&str; 3] = ["intermediateThrowEvent", "endEvent", "sendTask"];

fn message_of(holder: Element<'_>) -> Option<&str> {
    let definition = holder.child(Namespace::Bpmn, "messageEventDefinition");
    definition.unwrap_or(holder).reference("messageRef")
}

pub(super) fn names_no_message(holder: Element<'_>, ids: &Ids<'_>) -> bool {
    message_of(holder).and_then(|id| ids.get(id)).is_some_and(|it| it.name() != "message")
}

/// Zeebe reads a thrower's `messageRef` only while it looks for the thrower of a message that
/// nothing catches, and fails if that names something else.
fn check_throwers<'a>(
    findings: &mut Findings<'a>,
    tree: &'a Tree<'a>,
    ids: &Ids<'_>,
    caught: &BTreeSet<&str>,
) {
    let mut unfound: BTreeSet<_> = children(tree.root(), "message")
        .filter_map(|message| message.attribute("id"))
        .filter(|id| !caught.contains(id))
        .collect();
    let with_tag = |tag| tree.elements(Namespace::Bpmn).filter(move |it| it.name() == tag);
    for thrower in THROWERS.into_iter().flat_map(with_tag) {
        if unfound.is_empty() {
            return;
        } else if names_no_message(thrower, ids) {
            findings.owner = thrower.attribute("id");
            findings.add(thrower, NO_MESSAGE);
        } else if let Some(id) = message_of(thrower) {
            unfound.remove(id);
        }
    }
}

pub(super) fn check<'a>(findings: &mut Findings<'a>, tree: &'a Tree<'a>, ids: &Ids<'_>) {
    let named_by = |tags: [&str; 3]| -> BTreeSet<_> {
        let holders = tree.elements(Namespace::Bpmn).filter(|it| tags.contains(&it.name()));
        holders.filter_map(message_of).collect()
    };
    let processes = || children(tree.root(), "process");
    let handlers = processes().flat_map(|process| children(process, "subProcess"));
    let handler_starts = handlers.flat_map(|handler| children(handler, "startEvent"));
    let mut of_handlers: Vec<_> = handler_starts.filter_map(message_of).collect();
    of_handlers.sort_unstable();
    let mut caught = named_by(["intermediateCatchEvent", "boundaryEvent", "receiveTask"]);
    // Zeebe overlooks a message that starts several event subprocesses, or a nested one.
    caught.extend(of_handlers.chunk_by(|a, b| a == b).filter(|it| it.len() == 1).map(|it| it[0]));
    let thrown = named_by(THROWERS);
    check_throwers(findings, tree, ids, &caught);

    for message in children(tree.root(), "message") {
        findings.owner = message.attribute("id");
        let extensions = children(message, "extensionElements");
        let all = extensions.flat_map(|it| it.children(Namespace::Zeebe));
        if findings.owner.is_some_and(|id| caught.contains(id))
            && let Some(second) = all.filter(|it| it.name() == "subscription").nth(1)
        {
            findings.add(second, "it has more than one zeebe:subscription");
        }
    }
    let mut seen = BTreeSet::new();
    let is_only_for_starts = |id: &&str| !caught.contains(id) && !thrown.contains(id);
    for start in processes().flat_map(|process| children(process, "startEvent")) {
        if message_of(start).filter(is_only_for_starts).is_some_and(|id| !seen.insert(id)) {
            findings.owner = start.attribute("id");
            findings.add(start, "another start event of the file refers to the same <message>");
        }
    }
    findings.owner = None;
}
