//! `partitions`: what two partitions both store agrees, as far as it is acknowledged.

use twinrun_engine::state::State;
use twinrun_engine::{Leader, PartitionId};

use super::{Verdict, ensure};

pub(super) fn check(leaders: &[Leader]) -> Verdict {
    let on = |partition: PartitionId| {
        leaders.get((partition.0 as usize).wrapping_sub(1)).map(Leader::state)
    };
    let home = |key: &str| on(PartitionId::of_correlation_key(key, leaders.len() as u32));
    for state in leaders.iter().map(Leader::state) {
        let group = &state.process_subscriptions;
        for (key, row) in group.subscriptions.iter().filter(|(key, _)| !group.pending.contains(key))
        {
            let value = &row.value;
            let other = home(&value.correlation_key)
                .and_then(|it| it.message_subscriptions.subscriptions.get(key));
            let headline = "a confirmed message subscription is missing on the message's partition";
            ensure(other.is_some(), "partitions-subscription", headline, row)?;
            let agrees = other.is_some_and(|other| {
                other.value.message_name == value.message_name
                    && other.value.bpmn_process_id == value.owner.bpmn_process_id
                    && other.value.revision == row.revision
                    && other.deliveries.wrapping_sub(row.receipt.number) <= 1
            });
            let headline = "a confirmed message subscription differs on the message's partition";
            ensure(agrees, "partitions-subscription", headline, &(row, other))?;
        }
        for (key, row) in state.message_subscriptions.subscriptions.iter() {
            let has_other = |it: &State| it.process_subscriptions.subscriptions.contains(key);
            let headline = "a message subscription has outlived its other half";
            ensure(
                on(key.partition()).is_some_and(has_other),
                "partitions-revived",
                headline,
                row,
            )?;
        }
    }
    definitions(leaders)
}

fn definitions(leaders: &[Leader]) -> Verdict {
    let Some((first, others)) = leaders.split_first() else { return Ok(()) };
    let first = first.state();
    for other in others {
        let mut queued = first.distributions.queued.iter();
        if queued.all(|((channel, _), _)| channel.partition_id != other.config().partition) {
            let (ours, theirs) =
                (&first.definitions.by_version, &other.state().definitions.by_version);
            let headline = "a partition has acknowledged other definitions than the first has";
            ensure(
                ours.iter().eq(theirs.iter()),
                "partitions-definitions",
                headline,
                &other.config().partition,
            )?;
        }
    }
    Ok(())
}

/// Where nothing was lost, every exchange ends without a resend.
pub(super) fn check_answered(leaders: &[Leader]) -> Verdict {
    let headline = "an exchange has stopped half-way, though nothing was lost";
    for state in leaders.iter().map(Leader::state) {
        let request = state.process_subscriptions.pending.iter().next();
        ensure(request.is_none(), "partitions-unanswered-request", headline, &request)?;
        let delivery = state.message_subscriptions.deliveries.iter().next();
        ensure(delivery.is_none(), "partitions-unanswered-delivery", headline, &delivery)?;
        let distribution = state.distributions.queued.iter().next();
        ensure(
            distribution.is_none(),
            "partitions-unanswered-distribution",
            headline,
            &distribution,
        )?;
    }
    Ok(())
}
