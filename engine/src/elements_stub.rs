//! The signatures of the element lifecycle.
#![allow(unused)]

use std::sync::Arc;

use twinrun_bpmn::model::{Node, NodeIndex, Timer};
use twinrun_bpmn::time::Schedule;
use twinrun_bpmn::{ElementId, Text, Value, Variables};

use crate::Key;
use crate::context::Context;
use crate::definition_cache::Definition;
use crate::records::{Owner, ProcessInstanceRecord};

#[derive(Clone)]
pub(crate) struct Element {
    pub key: Key,
    pub value: ProcessInstanceRecord,
    pub definition: Arc<Definition>,
    pub index: NodeIndex,
}
pub(crate) struct Failure {
    pub message: Text,
}
impl Element {
    pub fn load(context: &Context, key: Key) -> Option<Self> {
        unimplemented!()
    }
    pub fn node(&self) -> &Node {
        unimplemented!()
    }
}
pub(crate) fn start_instance(
    context: &mut Context,
    key: Key,
    definition: &Arc<Definition>,
    start: NodeIndex,
    root_variables: &Variables,
    payload: &Variables,
) {
    unimplemented!()
}
pub(crate) fn can_trigger(context: &Context, key: Key, event_id: &ElementId) -> bool {
    unimplemented!()
}
pub(crate) fn trigger(context: &mut Context, key: Key, event_id: &ElementId, payload: &Variables) {
    unimplemented!()
}
pub(crate) fn create_instance(
    context: &mut Context,
    key: Key,
    definition: &Arc<Definition>,
    variables: &Variables,
) -> Result<Element, Failure> {
    unimplemented!()
}
pub(crate) fn create_scope(
    context: &mut Context,
    parent: &Element,
    node: NodeIndex,
    variables: &Variables,
) -> Result<Element, Failure> {
    unimplemented!()
}
pub(crate) fn queue_activation(context: &mut Context, scope: &Element, node: NodeIndex) -> Key {
    unimplemented!()
}
pub(crate) fn queue_termination(context: &mut Context, key: Key) {
    unimplemented!()
}
pub(crate) fn subscribe_missing(
    context: &mut Context,
    element: &Element,
    has: &dyn Fn(&ElementId) -> bool,
) -> Result<(), Failure> {
    unimplemented!()
}
pub(crate) fn unsubscribe(context: &mut Context, key: Key, is_chosen: &dyn Fn(&ElementId) -> bool) {
    unimplemented!()
}
pub(crate) fn write_local(context: &mut Context, element: &Element, variables: &Variables) {
    unimplemented!()
}
pub(crate) mod timer_event {
    use super::*;
    pub(crate) fn schedule(
        timer: &Timer,
        variable: &dyn Fn(&str) -> Option<Value>,
        now_ms: i64,
    ) -> Result<Schedule, Failure> {
        unimplemented!()
    }
    pub(crate) fn set(
        context: &mut Context,
        owner: Owner,
        event_id: &ElementId,
        schedule: &Schedule,
    ) {
        unimplemented!()
    }
}
pub(crate) mod conditional_event {
    use super::*;
    pub(crate) fn open(context: &mut Context, owner: Owner, event_id: &ElementId) {
        unimplemented!()
    }
}
