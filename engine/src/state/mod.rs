//! An engine's state: named column families, in groups.

mod bookkeeping;
mod compare;
mod compensations;
mod conditions;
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

pub use bookkeeping::{Bookkeeping, Note, Transient};
pub use compare::Difference;
pub use compensations::Compensations;
pub use conditions::Conditions;
pub use definitions::Definitions;
pub use distributions::Distributions;
pub(crate) use family::families;
pub use family::{Family, Row};
pub use incidents::Incidents;
pub use instances::{BodyProgress, ElementInstance, Instances, Interruption, Phase, Token};
pub use jobs::{Job, JobState, Jobs};
pub use message_subscriptions::{
    MessageSubscription, MessageSubscriptions, ProcessSubscription, ProcessSubscriptions,
};
pub use messages::Messages;
pub use name_subscriptions::{MessageStarts, NameSubscriptions, Signals};
pub use table::{Cell, Lowest, Prefixed, Table, Two};
pub use timers::Timers;
pub use user_tasks::{Transition, UserTasks};
pub use variables::{Variable, VariableStore};

macro_rules! state {
    ($($field:ident: $group:ty,)*) => {
        /// Everything that an engine knows. Only event appliers and the loop can change it.
        #[derive(Clone, Debug, Default)]
        pub struct State {
            $(#[doc = concat!("See [`", stringify!($group), "`].")] pub $field: $group,)*
            /// See [`Transient`].
            pub transient: Transient,
        }

        impl State {
            /// Visits each family that is compared, with its name.
            #[inline]
            pub fn each<'a>(&'a self, mut visit: impl FnMut(&'static str, &'a dyn Family)) {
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
}
