//! The rules that a skeleton cannot prove, as it gives a multi-instance activity one item and an
//! ad-hoc subprocess one element.

use std::collections::BTreeSet;

use twinrun_bpmn::model::NodeKind;

use super::{Demand, Watch};
use crate::user_models::graph::{Graph, Place};

/// A walk gives an activity at most this many items.
const MAX_ITEMS: u32 = 50;
/// Among this many items, some are likely to take different flows.
const MIXED_ITEMS: usize = 4;

/// The multi-instance activities and ad-hoc subprocesses around a node, up to the rule's process.
fn repeating_scopes(graph: &Graph, watch: &Watch<'_>, place: Place) -> BTreeSet<Place> {
    let (mut pending, mut around) = (vec![place], BTreeSet::new());
    while let Some(inner) = pending.pop() {
        let outer = match graph.node(inner).parent {
            Some(parent) => vec![inner.beside(parent)],
            None if inner.process == watch.process => Vec::new(),
            None => graph.callers[inner.process].clone(),
        };
        pending.extend(outer.into_iter().filter(|&scope| around.insert(scope)));
    }
    around.retain(|&scope| is_multi_instance(graph, scope) || is_ad_hoc(graph, scope));
    around
}

fn is_multi_instance(graph: &Graph, scope: Place) -> bool {
    graph.node(scope).multi_instance.is_some()
}

fn is_ad_hoc(graph: &Graph, scope: Place) -> bool {
    matches!(graph.node(scope).kind, NodeKind::AdHoc(_))
}

/// Whether one of its parts can be cut short by another.
fn can_end_early(graph: &Graph, scope: Place) -> bool {
    let mut markers = graph.node(scope).multi_instance.iter();
    is_ad_hoc(graph, scope) || markers.any(|marker| marker.completion_condition.is_some())
}

/// A number of items other than one that may break the rule. `None` if one item stands for any number.
pub(super) fn count_that_may_break(graph: &Graph, watch: &Watch<'_>) -> Option<usize> {
    let own = repeating_scopes(graph, watch, watch.element);
    let others = watch.other.map(|it| repeating_scopes(graph, watch, it)).unwrap_or_default();
    let empty_list_skips_other = others.difference(&own).any(|&it| is_multi_instance(graph, it));
    match watch.rule.demand {
        Demand::AtMost(most) if !own.is_empty() => Some(most.min(MAX_ITEMS) as usize + 1),
        Demand::NeverWith(_) if !own.is_disjoint(&others) => Some(MIXED_ITEMS),
        Demand::OnlyAfter(_) | Demand::AlwaysFollowedBy(_) if empty_list_skips_other => Some(0),
        Demand::AlwaysFollowedBy(_) => own
            .intersection(&others)
            .any(|&scope| can_end_early(graph, scope))
            .then_some(MIXED_ITEMS),
        _ => None,
    }
}
