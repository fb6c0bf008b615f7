//! What the end of a process instance sets off outside it.

use super::{deployment, message};
use crate::Key;
use crate::context::Context;
use crate::records::{MessageStartEvent, Response, ResultEvent};

/// Answers the client that awaits an instance, if one does. Call it while the variables exist.
pub(crate) fn before_completed(context: &mut Context, key: Key) {
    if let Some(&request) = context.state().definitions.awaited.get(&key) {
        let variables = context.state().variables.locals(key);
        context.event(key, ResultEvent::Completed(variables.clone()));
        context.respond_to(request, Response::Result(key, variables));
    }
}

/// Releases what an instance held. Call it once the instance, root or called, is gone.
pub(crate) fn after_end(context: &mut Context, key: Key, definition_key: Key) {
    if context.state().definitions.awaited.contains(&key) {
        context.event(key, ResultEvent::Canceled);
    }
    deployment::forget_if_drained(context, definition_key);
    let Some(lock) = context.state().messages.locks.get(&key).cloned() else { return };
    context.event(key, MessageStartEvent::LockReleased(lock.clone()));
    message::start_next(context, &lock);
}
