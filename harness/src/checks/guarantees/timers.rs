//! A due timer fires, and fires once.

use std::collections::BTreeMap;

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{Node, TimerKind, Trigger};
use twinrun_bpmn::time::Schedule;
use twinrun_generators::observation::{Awaited, AwaitedEvent};
use twinrun_generators::transcript::{Happening, TranscriptEntry};

use super::nodes::{Nodes, is_or_starts_with};
use super::window::{self, Window, is_held_up};
use super::{Outcome, broken};

pub(super) fn check(window: &Window, nodes: &Nodes) -> Outcome {
    let is_due = |it: &Awaited| matches!(it.event, AwaitedEvent::Timer { due_ms } if due_ms <= window.now_ms);
    for (holder, awaited) in window::subscriptions(window.after) {
        if is_due(awaited) && !is_held_up(holder.active) {
            let about = format!("the timer of {}, which is due", awaited.element);
            let evidence = [about, "it has fired".into(), "it still waits".into()];
            return broken("timer-late", window.step, "an idle engine has a due timer", evidence);
        }
    }
    // Only if nothing but the clock has moved, and only once, is it known which timers were due.
    let [TranscriptEntry { happening: Happening::Clock { .. }, .. }] = window.entries else {
        return Ok(false);
    };
    let survivors = window.survivors();
    // For each event, its due timers, and those of them whose holder is still at work.
    let mut due = BTreeMap::<&ElementId, (usize, usize)>::new();
    for (holder, awaited) in window::subscriptions(window.before).filter(|(_, it)| is_due(it)) {
        let (all, outlived) = due.entry(&awaited.element).or_default();
        let later = survivors.get(&holder.active.handle);
        *all += 1;
        *outlived += usize::from(later.is_some_and(|it| !is_held_up(it)));
    }
    let mut fired = BTreeMap::<&ElementId, usize>::new();
    window.after.completed.iter().for_each(|(_, event)| *fired.entry(event).or_default() += 1);
    for (event, fired) in fired {
        let expected = due.get(event).map_or(0, |(all, _)| *all);
        let waits = |(_, node)| waits_for_later(node, window.now_ms);
        if fired > expected && nodes.is_unique(event) && nodes.named(event).all(waits) {
            let about = format!("the timers of {event}");
            let evidence = [about, format!("{expected} due"), format!("{fired} fired")];
            return broken(
                "timer-twice",
                window.step,
                "a timer fires twice or too early",
                evidence,
            );
        }
    }
    if window.may_terminate(nodes) {
        return Ok(!due.is_empty());
    }
    for (&event, &(_, expected)) in &due {
        let fired = window.arrivals(|id| {
            let mut named = nodes.named(id);
            named.any(|(process, node)| is_or_starts_with(process, node, |it| it.id == *event))
        });
        if fired < expected {
            let about = format!("the timers of {event}");
            let evidence = [about, format!("{expected} due"), format!("{fired} fired")];
            return broken(
                "timer-lost",
                window.step,
                "a due timer is gone, and did not fire",
                evidence,
            );
        }
    }
    Ok(!due.is_empty())
}

/// Whether a node is an instance's timer that fires once, and never at the time when it is set.
fn waits_for_later(node: &Node, now_ms: i64) -> bool {
    let Some(Trigger::Timer(timer)) = node.trigger() else { return false };
    let schedule = timer.value.as_static().and_then(|text| Schedule::parse(timer.kind, text).ok());
    timer.kind == TimerKind::Duration
        && !node.starts_process()
        && schedule.is_some_and(|it| it.first_due_ms(now_ms) > now_ms)
}
