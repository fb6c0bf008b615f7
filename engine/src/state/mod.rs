//! An engine's state: named column families, in groups. Other crates read it through views.

mod bookkeeping;
mod compare;
mod compensations;
mod conditions;
mod decisions;
mod definitions;
mod distributions;
mod family;
mod incidents;
mod instances;
mod jobs;
mod message_subscriptions;
mod messages;
mod name_subscriptions;
mod table;
mod timers;
mod user_tasks;
mod variables;
mod view;
mod wording;

pub(crate) use bookkeeping::{Bookkeeping, Note, Transient};
pub use compare::Difference;
pub(crate) use compensations::Compensations;
pub(crate) use conditions::Conditions;
pub(crate) use decisions::Decisions;
pub(crate) use definitions::Definitions;
pub(crate) use distributions::Distributions;
pub(crate) use family::Family;
pub use family::Row;
pub(crate) use family::families;
pub(crate) use incidents::Incidents;
pub(crate) use instances::{BodyProgress, ElementInstance, Instances, Interruption, Phase, Token};
pub use jobs::JobState;
pub(crate) use jobs::{Job, Jobs};
pub(crate) use message_subscriptions::{
    MessageSubscription, MessageSubscriptions, ProcessSubscription, ProcessSubscriptions,
};
pub(crate) use messages::Messages;
pub(crate) use name_subscriptions::{MessageStarts, NameSubscriptions, Signals};
pub(crate) use table::{Cell, Table, TwoFields};
pub(crate) use timers::Timers;
pub(crate) use user_tasks::{Transition, UserTasks};
pub(crate) use variables::{Variable, VariableStore};
pub use view::{FamilyView, InstanceView, Subscription};
pub(crate) use wording::{InWords, Wording};

macro_rules! state {
    ($($field:ident: $group:ty,)*) => {
        /// Everything that an engine knows. Only event appliers and the processing loop can change
        /// it.
        #[derive(Clone, Debug, Default)]
        pub struct State {
            $(pub(crate) $field: $group,)*
            pub(crate) transient: Transient,
        }

        impl State {
            /// Visits each family that is compared, with its name.
            #[inline]
            pub(crate) fn each<'a>(&'a self, mut visit: impl FnMut(&'static str, &'a dyn Family)) {
                $(self.$field.each(&mut visit);)*
            }

            #[inline]
            pub(crate) fn each_mut(&mut self, mut visit: impl FnMut(&'static str, &mut dyn Family)) {
                $(self.$field.each_mut(&mut visit);)*
            }
        }
    };
}

state! {
    bookkeeping: Bookkeeping,
    instances: Instances,
    variables: VariableStore,
    jobs: Jobs,
    incidents: Incidents,
    timers: Timers,
    conditions: Conditions,
    compensations: Compensations,
    user_tasks: UserTasks,
    definitions: Definitions,
    distributions: Distributions,
    messages: Messages,
    message_starts: MessageStarts,
    message_subscriptions: MessageSubscriptions,
    process_subscriptions: ProcessSubscriptions,
    signals: Signals,
    decisions: Decisions,
}
