//! Error events, and the errors that jobs throw.

use twinrun_bpmn::model::{NodeIndex, Trigger};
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

pub(crate) fn find_catcher(
    context: &Context,
    thrower_key: Key,
    code: &Text,
) -> Result<Catcher, Failure> {
    let code_of: catching::CodeOf = |trigger| match trigger {
        Trigger::Error(code) => Some(code),
        _ => None,
    };
    let (instance, event) =
        catching::find(context, thrower_key, code_of, code).ok_or_else(|| {
            Failure::new(
                ErrorType::UnhandledErrorEvent,
                format!("nothing catches the error `{code}`"),
            )
        })?;
    Ok(Catcher { instance, event })
}

/// Triggers the event that catches an error, which in time terminates the thrower.
pub(crate) fn catch(context: &mut Context, catcher: &Catcher, code: &Text, payload: &Variables) {
    triggers::fire(context, &catcher.instance, catcher.event, payload);
    if context.fault(Fault::CaughtErrorReachesCaller)
        && let Ok(second) =
            find_catcher(context, catcher.instance.value.parent_element_instance_key, code)
    {
        triggers::fire(context, &second.instance, second.event, payload);
    }
}

/// Activates an error end event, which never completes.
pub(super) fn throw(
    context: &mut Context,
    event: &Element,
    code: &Expression,
) -> Result<(), Failure> {
    let code = Evaluator::new(context, event.key).text(code)?;
    let catcher = find_catcher(context, event.key, &code)?;
    activation::enter(context, event)?;
    catch(context, &catcher, &code, &Variables::new());
    Ok(())
}
