//! A message that is published to an open subscription arrives.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::model::Node;
use twinrun_bpmn::{ElementId, Text};
use twinrun_generators::case::Command;
use twinrun_generators::observation::{Awaited, AwaitedEvent};

use super::nodes::{Nodes, holds_subscription, is_or_starts_with};
use super::window::{self, Live, Window, is_held_up};
use super::{Outcome, broken};

/// A process id gets each message once. So if one of its subscriptions was open from before a
/// message until after it, the message must have reached some element of that process.
pub(super) fn check(window: &Window, nodes: &Nodes) -> Outcome {
    let mut published = BTreeMap::<(&Text, &Text), usize>::new();
    for (command, is_accepted) in window.commands() {
        if let Command::PublishMessage { name, key, .. }
        | Command::CorrelateMessage { name, key, .. } = command
            && is_accepted
        {
            *published.entry((name, key)).or_default() += 1;
        }
    }
    if published.is_empty() {
        return Ok(false);
    }
    // Among several things, a message may reach an element that is terminated before it shows.
    let has_race = window.entries.len() > 1;
    if has_race && window.may_terminate(nodes) {
        return Ok(false);
    }
    let survivors = window.survivors();
    // For each process id, an event that waited all the time, unless some subscription has closed.
    let mut waiting = BTreeMap::<(&ElementId, &Text, &Text), Option<&ElementId>>::new();
    // A migrated subscription keeps its message, whichever one its new element names.
    let mut subscribed = BTreeSet::new();
    for (holder, awaited) in window::subscriptions(window.before) {
        if let AwaitedEvent::Message { name, key } = &awaited.event
            && published.contains_key(&(name, key))
        {
            subscribed.insert((&awaited.element, name));
            let event =
                waiting.entry((holder.process, name, key)).or_insert(Some(&awaited.element));
            let later = survivors.get(&holder.active.handle);
            let has_stayed = later.is_some_and(|it| it.awaits.contains(awaited) && !is_held_up(it));
            if !has_stayed || is_held_up(holder.active) {
                *event = None;
            }
        }
    }
    let mut has_checked = false;
    for ((process_id, name, key), event) in waiting {
        let Some(event) = event else { continue };
        let may_take = |it: &Node| takes(it, name) || subscribed.contains(&(&it.id, name));
        let may_hold = |id: &ElementId| {
            nodes.named(id).any(|(process, node)| {
                process.id() == process_id && holds_subscription(process, node, may_take)
            })
        };
        if has_race && has_unseen_holder(window, name, may_hold) {
            continue;
        }
        let is_taker = |id: &ElementId| {
            nodes.named(id).any(|(process, node)| {
                process.id() == process_id && is_or_starts_with(process, node, may_take)
            })
        };
        // One that was held up on its way in may have taken it, and be held up on its way out.
        let may_have_passed = |it: &Live| {
            let is_held_now = survivors.get(&it.active.handle).is_some_and(|it| is_held_up(it));
            has_race && is_held_up(it.active) && is_held_now && is_taker(&it.active.element)
        };
        let passed = window::live(window.before).filter(may_have_passed).count();
        let arrived = window.arrivals(is_taker) + passed;
        let expected = published[&(name, key)];
        if arrived < expected {
            let about = format!("the message {name} with the key \"{key}\", which {event} awaits");
            let evidence = [about, format!("{expected} published"), format!("{arrived} arrived")];
            return broken(
                "message",
                window.step,
                "a message to an open subscription is lost",
                evidence,
            );
        }
        has_checked = true;
    }
    Ok(has_checked)
}

/// Whether more elements that may hold a subscription to a message have completed than were seen
/// with one before. The message can then have gone to one that opened and closed unseen.
fn has_unseen_holder(window: &Window, name: &Text, may_hold: impl Fn(&ElementId) -> bool) -> bool {
    let survivors = window.survivors();
    let is_for_it =
        |it: &Awaited| matches!(&it.event, AwaitedEvent::Message { name: own, .. } if own == name);
    let seen = window::live(window.before).map(|it| it.active).filter(|it| {
        !survivors.contains_key(&it.handle)
            && it.awaits.iter().any(is_for_it)
            && may_hold(&it.element)
    });
    window.after.completed.iter().filter(|(_, id)| may_hold(id)).count() > seen.count()
}

/// Whether a node may wait for a message with this name.
fn takes(node: &Node, name: &str) -> bool {
    node.message().is_some_and(|it| it.name.as_static().is_none_or(|own| own == name))
}
