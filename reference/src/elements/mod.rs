//! What each element does. `lifecycle`, `termination` and `scope` hold what all of them share.

mod ad_hoc;
mod call_activity;
mod compensation;
mod gateway;
mod held_token;
mod join;
mod lifecycle;
mod listener;
mod multi_instance;
mod process;
mod scope;
mod task;
mod termination;
mod throw_event;
mod user_task;

pub(super) use ad_hoc::AD_HOC_ELEMENTS;
