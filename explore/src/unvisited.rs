//! Elements that the graph does not rule out, but that a whole search never came to.
//!
//! Nothing is proved of what lies behind one, so each is a finding or else casts doubt on the
//! proof.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{NodeKind, Thrown, Trigger};

use super::finding::{Finding, Kind, label};
use crate::user_models::Connector;
use crate::user_models::graph::{Graph, Place, has_job, holds_tokens};

/// What the searches and the runs of one file have done.
#[derive(Default)]
pub(super) struct Visits {
    pub reached: BTreeSet<Place>,
    pub completed: BTreeSet<Place>,
    /// Whether a search passed over a state for being past a bound.
    pub is_bounded: bool,
}

/// One finding or note for the first element of each such part, and whether there is doubt.
pub(super) fn findings(
    graph: &Graph,
    visits: &Visits,
    known: &[Finding],
    is_plain: bool,
) -> (Vec<Finding>, bool) {
    // A defect that stops a token explains all that lies behind it.
    if known.iter().any(|it| !it.is_note && it.kind != Kind::Unreachable) {
        return (Vec::new(), false);
    }
    let named: BTreeSet<_> =
        known.iter().filter(|it| it.kind == Kind::Unreachable).map(|it| &it.element).collect();
    let is_exact = !visits.is_bounded && skeleton_is_alike(graph, is_plain);
    let has_connector = graph.places().any(|place| Connector::of(graph.node(place)).is_some());
    let (mut findings, mut has_doubt) = (Vec::new(), false);
    let unvisited =
        || graph.places().filter(|place| graph.is_own(*place) && !visits.reached.contains(place));
    for place in unvisited() {
        let node = graph.node(place);
        let mut before =
            graph.sources(place).chain(graph.host(place)).filter(|it| visits.reached.contains(it));
        let Some(before) = before.next().filter(|_| !named.contains(&node.id)) else { continue };
        let cause = match node.trigger().filter(|_| graph.is_catcher(place)) {
            Some(Trigger::Compensation { .. }) => {
                Some("no compensation that covers its activity is thrown after it".into())
            }
            // A connector's own code may throw more than its error expression names.
            Some(Trigger::Error(_)) if has_connector => None,
            Some(Trigger::Error(_) | Trigger::Escalation(_)) => {
                Some("nothing that it catches is thrown in its scope and gets that far".into())
            }
            // The skeleton has one item, and with none an activity completes at once.
            None if !is_plain && may_hold_items(graph, before) => None,
            // Whether a task completes before a terminate event beside it can be a race.
            None if holds_tokens(graph.node(before)) && !visits.completed.contains(&before) => {
                Some(format!("{} never completes", label(graph, before)))
            }
            _ => None,
        };
        let Some(cause) = cause.filter(|_| is_exact) else {
            has_doubt = true;
            findings.push(Finding::not_reached(graph, place));
            continue;
        };
        let message = format!("{} cannot be reached: {cause}", label(graph, place));
        let is_note = is_plain && graph.is_catcher(place);
        findings
            .push(Finding { is_note, ..Finding::new(graph, Kind::Unreachable, place, message) });
    }
    // However a part is cut off, it is never passed over in silence.
    match unvisited().find(|&place| !graph.node(place).is_implied) {
        Some(place) if findings.is_empty() && named.is_empty() => {
            (vec![Finding::not_reached(graph, place)], true)
        }
        _ => (findings, has_doubt),
    }
}

/// Whether a multi-instance activity may lie in this node, or be the node itself.
fn may_hold_items(graph: &Graph, outer: Place) -> bool {
    let mut activities = graph.places().filter(|&it| graph.node(it).multi_instance.is_some());
    activities.any(|activity| {
        activity.process != outer.process || graph.outward(activity).any(|scope| scope == outer)
    })
}

/// A listener can hold up a node that passes straight through in the skeleton, and a thrown signal
/// can end a scope that does. An ad-hoc subprocess runs only one element there.
fn skeleton_is_alike(graph: &Graph, is_plain: bool) -> bool {
    use NodeKind::{AdHoc, End, Throw};
    graph.places().map(|place| graph.node(place)).all(|node| {
        let is_held_up = node.listeners.iter().any(|it| !it.event.is_for_user_task());
        !matches!(node.kind, AdHoc(_) | Throw(Thrown::Signal(_)) | End(Thrown::Signal(_)))
            && (!is_held_up || is_plain || has_job(node))
    })
}
