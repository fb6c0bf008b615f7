//! Parallel joins. A parallel fork takes all its flows, as any element does.

use twinrun_bpmn::model::{Node, NodeIndex};

use super::Element;
use super::lifecycle::tokens;
use crate::context::Context;
use crate::{Fault, Key};

/// Queues the activation of a join that a token has reached. The activation is rejected unless
/// every incoming flow then holds a token.
pub(super) fn arrive(context: &mut Context, source: &Element, join: NodeIndex) {
    let scope_key = source.value.flow_scope_key;
    if !context.fault(Fault::JoinTestedOnArrival)
        || is_full(context, scope_key, &source.process()[join])
    {
        let join = source.sibling(context.next_key(), join);
        tokens::request_activation(context, join);
    }
}

/// Whether a queued activation of a join goes ahead.
pub(super) fn may_fire(context: &Context, scope: &Element, join: NodeIndex) -> bool {
    context.fault(Fault::JoinTestedOnArrival) || is_full(context, scope.key, &scope.process()[join])
}

/// Whether each incoming flow holds a token.
fn is_full(context: &Context, scope_key: Key, join: &Node) -> bool {
    let instances = &context.state().instances;
    let Some(&filled) = instances.joins.get(&(scope_key, false, join.id.clone())) else {
        return false;
    };
    let inputs = || instances.join_tokens.prefix2(scope_key, join.id.clone());
    let filled = if context.fault(Fault::JoinCountsTokensOfAnyFlow) {
        // An input with no token exists only if the fault S2 is planted too.
        inputs().map(|(_, &waiting)| waiting.max(1) as usize).sum()
    } else if context.fault(Fault::JoinReusesOldTokens) {
        inputs().count()
    } else {
        filled as usize
    };
    filled >= join.incoming.len()
}
