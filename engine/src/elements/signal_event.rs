//! Signal throw events.

use twinrun_bpmn::Expression;

use super::data::expressions::Evaluator;
use super::lifecycle::activation;
use super::{Element, Failure};
use crate::context::Context;
use crate::processors::signal;

/// Broadcasts the event's locals, and does not wait.
pub(super) fn throw(
    context: &mut Context,
    event: &Element,
    name: &Expression,
) -> Result<(), Failure> {
    let name = Evaluator::new(context, event.key).text(name)?;
    let payload = context.state().variables.locals(event.key);
    signal::throw(context, name, payload);
    activation::pass(context, event)
}
