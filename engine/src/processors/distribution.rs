//! Passes work on to the other partitions, so that each does it once and in order.

use super::{decisions, deployment, forms, signal};
use crate::context::Context;
use crate::records::{
    Channel, CommandDistributionCommand as Command, CommandDistributionEvent as Event, Distributed,
    ProcessRecord, Rejection,
};
use crate::{Key, PartitionId};

/// Distributes work under a key that is newer than that of any earlier distribution.
pub(super) fn start(context: &mut Context, key: Key, work: impl FnOnce() -> Distributed) {
    let (origin, partitions) = (context.config.partition, context.config.partitions);
    if partitions == 1 {
        return;
    }
    let work = work();
    let queue = work.queue();
    context.event(key, Event::Started(Box::new(work)));
    for partition_id in PartitionId::all(partitions).filter(|&other| other != origin) {
        let channel = Channel { partition_id, queue };
        let was_idle = context.state().distributions.head(channel).is_none();
        context.event(key, Event::Enqueued(channel));
        if was_idle {
            send_head(context, channel);
        }
    }
}

pub(super) fn process(context: &mut Context, key: Key, command: &Command) -> Result<(), Rejection> {
    match command {
        Command::Receive(work) => receive(context, key, work),
        Command::Acknowledge(channel) => acknowledge(context, key, *channel),
    }
}

fn receive(context: &mut Context, key: Key, work: &Distributed) -> Result<(), Rejection> {
    let queue = work.queue();
    let from = Channel { partition_id: key.partition(), queue };
    let answer = Command::Acknowledge(Channel { partition_id: context.config.partition, queue });
    if context.state().distributions.received.get(&from).is_some_and(|&last| key <= last) {
        context.send_even_if_rejected(from.partition_id, key, answer);
        return Err(Rejection::already_exists("the distribution has arrived before"));
    }
    context.event(key, Event::Received(from));
    match work {
        Distributed::Deployment(processes) => add_processes(context, processes)?,
        Distributed::DeploymentWithResources(processes, files, form_files) => {
            add_processes(context, processes)?;
            files.iter().for_each(|file| decisions::add(context, file));
            forms::add(context, key, form_files);
        }
        Distributed::Deletion(definition_key) => deployment::remove(context, *definition_key)?,
        Distributed::Signal(record) => signal::deliver(context, key, record),
    }
    context.send(from.partition_id, key, answer);
    Ok(())
}

fn add_processes(context: &mut Context, records: &[ProcessRecord]) -> Result<(), Rejection> {
    records.iter().try_for_each(|record| deployment::add(context, record).map(drop))
}

fn acknowledge(context: &mut Context, key: Key, channel: Channel) -> Result<(), Rejection> {
    let is_queued = |context: &Context, partition_id| {
        context.state().distributions.queued.contains(&(Channel { partition_id, ..channel }, key))
    };
    if !is_queued(context, channel.partition_id) {
        return Err(Rejection::not_found("the distribution was acknowledged before"));
    }
    context.event(key, Event::Acknowledged(channel));
    if !PartitionId::all(context.config.partitions).any(|other| is_queued(context, other)) {
        context.event(key, Event::Finished);
    }
    send_head(context, channel);
    Ok(())
}

fn send_head(context: &mut Context, channel: Channel) {
    if let Some((key, work)) = context.state().distributions.head(channel) {
        context.send(channel.partition_id, key, Command::Receive(Box::new(work.clone())));
    }
}
