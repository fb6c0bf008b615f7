//! `partitions`: what two partitions both store agrees, as far as it is acknowledged.

use twinrun_bpmn::ElementId;

use super::{Verdict, broken, ensure, evidence};
use crate::state::{Family, InWords, State, Wording};
use crate::{Key, Leader, PartitionId};

/// Compares each half of a message subscription on one partition with its other half.
pub(super) fn check_subscriptions(words: Wording, leaders: &[Leader]) -> Verdict {
    let state_of = |partition: PartitionId| {
        leaders.get((partition.0 as usize).wrapping_sub(1)).map(Leader::state)
    };
    let group = &words.state.process_subscriptions;
    for (key, row) in group.subscriptions.iter().filter(|(key, _)| !group.pending.contains(key)) {
        let (rule, value) = ("partitions-subscription", &row.value);
        let home = PartitionId::of_correlation_key(&value.correlation_key, leaders.len() as u32);
        let other = state_of(home).and_then(|it| it.message_subscriptions.subscriptions.get(key));
        let Some(other) = other else {
            let headline = "a confirmed message subscription is missing on the message's partition";
            let expected = format!("its other half on partition {home}");
            return broken(rule, headline, evidence(words.of(key), expected, "there is none"));
        };
        let ours = (&value.message_name, &value.owner.bpmn_process_id, row.revision);
        let theirs =
            (&other.value.message_name, &other.value.bpmn_process_id, other.value.revision);
        let agrees = ours == theirs && other.deliveries.wrapping_sub(row.receipt.number) <= 1;
        let headline = "a confirmed message subscription differs on the message's partition";
        ensure(agrees, rule, headline, || {
            let half = |(name, process, revision), deliveries: u32| {
                format!(
                    "message {name}, process {process}, revision {revision}, delivery {deliveries}"
                )
            };
            let expected = format!("{} or the next", half(ours, row.receipt.number));
            evidence(words.of(key), expected, half(theirs, other.deliveries))
        })?;
    }
    for (key, _) in words.state.message_subscriptions.subscriptions.iter() {
        let has_other_half = |it: &State| it.process_subscriptions.subscriptions.contains(key);
        let holds = state_of(key.partition()).is_some_and(has_other_half);
        let headline = "a message subscription has outlived its other half";
        ensure(holds, "partitions-revived", headline, || {
            let expected = format!("its other half on partition {}", key.partition());
            evidence(words.of(key), expected, "there is none")
        })?;
    }
    Ok(())
}

/// A partition that has acknowledged every distribution has the first partition's definitions.
pub(super) fn check_definitions(leaders: &[Leader]) -> Verdict {
    let Some((first, others)) = leaders.split_first() else { return Ok(()) };
    let first = first.state();
    for other in others {
        let (partition, other) = (other.config().partition, other.state());
        let mut queued = first.distributions.queued.iter();
        let holds = queued.any(|((channel, _), _)| channel.partition_id == partition)
            || first.definitions.by_version.iter().eq(other.definitions.by_version.iter())
                && first.decisions.by_version.iter().eq(other.decisions.by_version.iter());
        let headline = "a partition has acknowledged other definitions than the first has";
        ensure(holds, "partitions-definitions", headline, || {
            let subject = format!("the definitions on partition {partition}");
            evidence(subject, list_definitions(first), list_definitions(other))
        })?;
    }
    Ok(())
}

fn list_definitions(state: &State) -> String {
    let describe = |((id, version), key): (&(ElementId, u32), &Key)| {
        format!("version {version} of {id} (key {})", key.counter())
    };
    let decisions = state.decisions.by_version.iter();
    let decisions =
        decisions.map(|((id, version), key)| describe((&(ElementId(id.clone()), *version), key)));
    let all: Vec<_> = state.definitions.by_version.iter().map(describe).chain(decisions).collect();
    if all.is_empty() { "none".to_owned() } else { all.join(", ") }
}

/// Where nothing was lost, every exchange ends without a resend.
pub(super) fn check_answered(words: Wording) -> Verdict {
    let State { process_subscriptions, message_subscriptions, distributions, .. } = words.state;
    let unanswered: [(&str, Option<&dyn InWords>); 3] = [
        ("request", process_subscriptions.pending.first_key()),
        ("delivery", message_subscriptions.deliveries.first_key()),
        ("distribution", distributions.queued.first_key()),
    ];
    for (kind, key) in unanswered {
        if let Some(key) = key {
            let headline = "an exchange has stopped half-way, though nothing was lost";
            let expected = format!("its {kind} is answered");
            let details = evidence(words.of(key), expected, "it waits, with nothing on the way");
            return broken(format!("partitions-unanswered-{kind}"), headline, details);
        }
    }
    Ok(())
}
