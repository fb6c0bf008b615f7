//! Timers that can never fire, since another timer always ends their wait first.

use twinrun_bpmn::model::{Node, NodeKind, TimerKind, Trigger};
use twinrun_bpmn::time::Schedule;
use twinrun_core::clock::START_MS;

use crate::finding::{Finding, Kind, label};
use crate::user_models::graph::{Graph, Place, fixed_text};

const DAY_MS: i64 = 86_400_000;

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

/// The timers that start together: on the boundary of one activity, or after one event-based gateway.
fn timers_of(graph: &Graph, owner: Place) -> Vec<(Place, Schedule)> {
    let (process, node) = (graph.process(owner.process), graph.node(owner));
    let events = match node.kind {
        NodeKind::EventBasedGateway => process.next_in_scope(owner.node).collect(),
        _ => node.boundaries.clone(),
    };
    let timer = |event| Some((owner.beside(event), delay(&process[event])?));
    events.into_iter().filter_map(timer).collect()
}

/// A finding for each such timer among the candidates.
pub(super) fn findings(graph: &Graph, is_candidate: &dyn Fn(Place) -> bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for owner in graph.places().filter(|&place| graph.is_own(place)) {
        let timers = timers_of(graph, owner);
        let is_gateway = graph.node(owner).is_gateway();
        let enders = timers.iter().filter(|(event, _)| is_gateway || graph.interrupts(*event));
        let Some((winner, earliest)) = enders.min_by_key(|(_, it)| it.first_due_ms(START_MS))
        else {
            continue;
        };
        for (timer, delay) in timers.iter().filter(|(timer, _)| is_candidate(*timer)) {
            if is_always_earlier(earliest, delay) {
                let (name, winner) = (label(graph, *timer), label(graph, *winner));
                let message = format!("{name} cannot be reached: {winner} always fires before it");
                findings.push(Finding::new(graph, Kind::Unreachable, *timer, message));
            }
        }
    }
    findings
}
