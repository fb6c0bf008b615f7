//! Error events, and the errors that jobs throw.

use twinrun_bpmn::model::NodeIndex;
use twinrun_bpmn::{Expression, Text, Variables};

use super::data::expressions::Evaluator;
use super::lifecycle::{activation, catching, triggers};
use super::{Element, Failure};
use crate::context::Context;
use crate::records::ErrorType;
use crate::{Fault, Key};

/// The instance and the event that catch an error.
pub(crate) struct Catcher {
    pub instance: Element,
    pub event: NodeIndex,
}

impl Catcher {
    /// An instance that takes no trigger is about to be terminated, and the thrower with it.
    fn trigger(&self, context: &mut Context, payload: &Variables) {
        if triggers::can_trigger(
            context,
            self.instance.key,
            &self.instance.process()[self.event].id,
        ) {
            triggers::fire(context, &self.instance, self.event, payload);
        }
    }
}

/// Looks for the catcher from the instance with this key outward.
pub(crate) fn find_catcher(context: &Context, key: Key, code: &Text) -> Result<Catcher, Failure> {
    let (instance, event) = catching::find(context, key, catching::Thrown::Error, code)
        .ok_or_else(|| {
            Failure::new(
                ErrorType::UnhandledErrorEvent,
                format!("nothing catches the error `{code}`"),
            )
        })?;
    Ok(Catcher { instance, event })
}

/// Triggers the event that catches an error, which in time terminates the thrower.
pub(crate) fn catch(context: &mut Context, catcher: &Catcher, code: &Text, payload: &Variables) {
    catcher.trigger(context, payload);
    if context.fault(Fault::CaughtErrorReachesCaller)
        && let Ok(second) =
            find_catcher(context, catcher.instance.value.parent_element_instance_key, code)
    {
        second.trigger(context, payload);
    }
}

/// Activates an error end event, which never completes.
pub(super) fn throw(
    context: &mut Context,
    event: &Element,
    code: &Expression,
) -> Result<(), Failure> {
    let code = Evaluator::new(context, event.key).text(code)?;
    let catcher = find_catcher(context, event.value.flow_scope_key, &code)?;
    activation::enter(context, event)?;
    catch(context, &catcher, &code, &Variables::new());
    Ok(())
}
