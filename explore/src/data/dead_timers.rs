//! Timers that can never fire, since another timer always ends their wait first.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{Node, NodeKind, TimerKind, Trigger};
use twinrun_bpmn::time::Schedule;
use twinrun_core::clock::START_MS;

use crate::finding::{Finding, Kind, label};
use crate::user_models::graph::{Graph, Place, fixed_text};

const DAY_MS: i64 = 86_400_000;
/// Each is compared with all the timers around it, and a file with this many has enough to fix.
const MAX_TIMERS: usize = 100;

/// A timer's duration or interval. A date or a cron expression has none.
fn delay(node: &Node) -> Option<Schedule> {
    let Trigger::Timer(timer) = node.trigger()? else { return None };
    let text = fixed_text(&timer.value)?;
    let is_relative = match timer.kind {
        TimerKind::Date => false,
        TimerKind::Duration => true,
        TimerKind::Cycle => text.starts_with('R') && text.matches('/').count() == 1,
    };
    Schedule::parse(timer.kind, &text).ok().filter(|_| is_relative)
}

/// Months differ in length, so it must hold from each month of a cycle of leap years.
fn is_always_earlier(first: &Schedule, second: &Schedule) -> bool {
    let mut starts_ms = (0..4 * 366).step_by(7).map(|day| START_MS + day * DAY_MS);
    starts_ms.all(|now_ms| first.first_due_ms(now_ms).max(now_ms) < second.first_due_ms(now_ms))
}

/// The timers that start with a node's wait: on its boundary, in its event subprocesses, or after
/// it if it is an event-based gateway.
fn timers_of(graph: &Graph, owner: Place) -> Vec<(Place, Schedule)> {
    let (process, node) = (graph.process(owner.process), graph.node(owner));
    let events = match node.kind {
        NodeKind::EventBasedGateway => {
            process.next_in_scope(owner.node).map(|it| owner.beside(it)).collect()
        }
        _ => graph.catchers_of(owner).to_vec(),
    };
    events.into_iter().filter_map(|event| Some((event, delay(graph.node(event))?))).collect()
}

/// The timers that start no later than this one, and end its wait.
fn enders(graph: &Graph, timer: Place) -> Vec<(Place, Schedule)> {
    let owner = graph.host(timer).or(graph.event_gateways_before(timer).next()).unwrap_or(timer);
    let (mut enders, mut is_in_event_subprocess) = (Vec::new(), false);
    for scope in graph.outward(owner) {
        // An event subprocess that interrupts its scope has stopped the timers of the others.
        let ends = |&(event, _): &(Place, Schedule)| match graph.node(event).kind {
            NodeKind::Catch(_) => true,
            NodeKind::Start { .. } if is_in_event_subprocess => false,
            _ => graph.interrupts(event),
        };
        // Each item has event subprocesses of its own, while all items share the boundary events.
        let is_later = |&(event, _): &(Place, Schedule)| {
            let is_boundary = |it: Place| matches!(graph.node(it).kind, NodeKind::Boundary { .. });
            scope == owner
                && is_boundary(timer)
                && !is_boundary(event)
                && graph.node(scope).multi_instance.is_some()
        };
        enders.extend(timers_of(graph, scope).into_iter().filter(|it| ends(it) && !is_later(it)));
        is_in_event_subprocess = graph.node(scope).kind == NodeKind::EventSubProcess;
        // A handler can run after the scopes around it have completed, and their timers with them.
        if graph.node(scope).is_for_compensation {
            break;
        }
    }
    enders
}

/// A finding for each such timer that no run has reached. A token reaches a timer in its path
/// whether or not that fires.
pub(super) fn findings(
    graph: &Graph,
    live: &BTreeSet<Place>,
    is_unreached: &dyn Fn(Place) -> bool,
) -> Vec<Finding> {
    let is_in_a_path = |place: Place| matches!(graph.node(place).kind, NodeKind::Catch(_));
    let timers = live.iter().copied().filter(|&it| graph.is_own(it));
    let timers = timers.filter(|&it| is_unreached(it) || is_in_a_path(it));
    let timers = timers.filter_map(|timer| Some((timer, delay(graph.node(timer))?)));
    let findings = timers.take(MAX_TIMERS).filter_map(|(timer, delay)| {
        let (winner, earliest) =
            enders(graph, timer).into_iter().min_by_key(|(_, it)| it.first_due_ms(START_MS))?;
        let (name, winner) = (label(graph, timer), label(graph, winner));
        let fault = if is_unreached(timer) { "cannot be reached" } else { "never fires" };
        let message = format!("{name} {fault}: {winner} always fires before it");
        is_always_earlier(&earliest, &delay)
            .then(|| Finding::new(graph, Kind::Unreachable, timer, message))
    });
    findings.collect()
}
