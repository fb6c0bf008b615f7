//! Processes the commands that spread the work on many children over several batches.

use crate::Key;
use crate::context::Context;
use crate::elements::{
    Element, compensation_event, finish_termination, multi_instance, queue_termination,
};
use crate::records::{ProcessInstanceBatchCommand, ProcessInstanceBatchRecord, Rejection};

/// The bytes to allow for the command that one child gets.
const COMMAND_BYTES: usize = 4096;

pub(super) fn process(
    context: &mut Context,
    key: Key,
    command: &ProcessInstanceBatchCommand,
) -> Result<(), Rejection> {
    let chunk_size = (context.config.batch_limit_bytes / COMMAND_BYTES).max(1);
    match command {
        ProcessInstanceBatchCommand::Activate(chunk) => activate(context, key, chunk, chunk_size),
        ProcessInstanceBatchCommand::Terminate(chunk) => terminate(context, key, chunk, chunk_size),
    }
    .ok_or_else(|| Rejection::invalid_state("the scope has moved on"))
}

fn activate(
    context: &mut Context,
    key: Key,
    chunk: &ProcessInstanceBatchRecord,
    chunk_size: usize,
) -> Option<()> {
    let instances = &context.state().instances;
    instances.elements.get(&key).filter(|body| body.is_open())?;
    let total = i64::from(instances.bodies.get(&key)?.total);
    let body = Element::load(context, key)?;
    let end = total.min(chunk.index.saturating_add(chunk_size as i64));
    (chunk.index..end).for_each(|_| multi_instance::queue_child(context, &body));
    if end < total {
        let rest = ProcessInstanceBatchRecord { index: end, ..*chunk };
        context.command(key, ProcessInstanceBatchCommand::Activate(rest));
    }
    Some(())
}

fn terminate(
    context: &mut Context,
    key: Key,
    chunk: &ProcessInstanceBatchRecord,
    chunk_size: usize,
) -> Option<()> {
    let instances = &context.state().instances;
    instances.elements.get(&key).filter(|scope| scope.is_being_cleared())?;
    if compensation_event::must_shed(context, key) {
        compensation_event::shed(context, key);
        if context.state().instances.has_children(key)
            || compensation_event::must_shed(context, key)
        {
            context.command(key, ProcessInstanceBatchCommand::Terminate(chunk.clone()));
        } else {
            let scope = Element::load(context, key)?;
            finish_termination(context, scope);
        }
        return Some(());
    }
    let left = instances.children.range((key, Key(chunk.index))..=(key, Key(i64::MAX)));
    let mut children: Vec<_> = left.map(|(&(_, child), _)| child).take(chunk_size + 1).collect();
    let next = if children.len() > chunk_size { children.pop() } else { None };
    children.into_iter().for_each(|child| queue_termination(context, child));
    if let Some(Key(index)) = next {
        let rest = ProcessInstanceBatchRecord { index, ..*chunk };
        context.command(key, ProcessInstanceBatchCommand::Terminate(rest));
    }
    Some(())
}
