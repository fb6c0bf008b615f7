//! Zeebe's rules for the parts of compensation that the graphs leave out.

use super::Findings;
use super::references::{children, has};
use super::schema::Ids;
use crate::xml::tree::{Element, Namespace, Tree};

fn compensation_boundaries(scope: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    children(scope, "boundaryEvent").filter(|&it| has(it, "compensateEventDefinition"))
}

fn can_be_compensated(scope: Element<'_>, id: &str) -> bool {
    let mut subprocesses = children(scope, "subProcess").chain(children(scope, "adHocSubProcess"));
    subprocesses.any(|it| it.attribute("id") == Some(id) && !is_event_subprocess(it))
        || compensation_boundaries(scope).any(|it| it.reference("attachedToRef") == Some(id))
}

fn is_event_subprocess(scope: Element<'_>) -> bool {
    scope.flag("triggeredByEvent", false)
}

/// The `activityRef` of a boundary event has no effect, but Zeebe checks it as that of a throw.
pub(super) fn check_scope(findings: &mut Findings<'_>, scope: Element<'_>) {
    // An event subprocess may also name an activity around it, so it is checked from there.
    if !is_event_subprocess(scope) {
        check_boundaries(findings, scope, scope);
    }
    for inner in children(scope, "subProcess").filter(|&it| is_event_subprocess(it)) {
        check_boundaries(findings, inner, scope);
    }
}

fn check_boundaries(findings: &mut Findings<'_>, scope: Element<'_>, outer: Element<'_>) {
    for boundary in compensation_boundaries(scope) {
        let mut definitions = children(boundary, "compensateEventDefinition");
        if let Some(id) = definitions.find_map(|it| it.reference("activityRef"))
            && !can_be_compensated(scope, id)
            && !can_be_compensated(outer, id)
        {
            findings
                .add(boundary, format!("its activityRef {id} has no compensation in this scope"));
        }
    }
}

/// Zeebe looks through the associations in order for that of each compensation boundary event, and
/// fails at one that starts at nothing.
pub(super) fn check_associations<'a>(
    findings: &mut Findings<'_>,
    tree: &'a Tree<'a>,
    ids: &Ids<'_>,
) {
    let source = |association: Element<'_>| ids.get(association.reference("sourceRef")?).copied();
    let is_compensation =
        |it: Element<'_>| it.name() == "boundaryEvent" && has(it, "compensateEventDefinition");
    let all = tree.elements(Namespace::Bpmn).filter(|it| it.name() == "association");
    let mut rest = all.skip_while(|&association| source(association).is_some());
    if let Some(dangling) = rest.next()
        && rest.filter_map(source).any(is_compensation)
    {
        findings.add(dangling, "the sourceRef of an association names no element of this file");
    }
}
