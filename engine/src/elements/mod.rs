//! What each BPMN element does, one file an element, over the steps that all of them share:
//! `lifecycle` moves instances through their phases, and `data` evaluates and writes variables.
//!
//! Everything here runs inside a processor. A call may activate what lies just below an element,
//! but a path only moves on through a queued command, so no recursion grows with a model.

pub(crate) mod ad_hoc;
mod boundary_event;
mod call_activity;
pub(crate) mod compensation_event;
pub(crate) mod conditional_event;
pub(crate) mod data;
mod decision_task;
mod element;
pub(crate) mod error_event;
mod escalation_event;
mod event_based_gateway;
mod event_sub_process;
mod exclusive_gateway;
mod inclusive_gateway;
pub(crate) mod lifecycle;
mod link_event;
pub(crate) mod message_event;
pub(crate) mod multi_instance;
mod parallel_gateway;
mod process;
mod routes;
pub(crate) mod signal_event;
pub(crate) mod start_event;
mod task;
pub(crate) mod timer_event;
pub(crate) mod user_task;

pub(crate) use data::variables::write_local;
pub(crate) use element::{Element, follows_event_gateway};
pub(crate) use lifecycle::incidents::Failure;
pub(crate) use lifecycle::scope::create_scope;
pub(crate) use lifecycle::subscriptions::{events_of, subscribe_missing, unsubscribe};
pub(crate) use lifecycle::termination::{finish as finish_termination, queue_termination};
pub(crate) use lifecycle::tokens::{queue_activation, retake_flows};
pub(crate) use lifecycle::triggers::{can_trigger, trigger};
pub(crate) use process::{create_instance, start_instance};
pub(crate) use routes::Routes;
