//! The order in which each entity's events may come.

use crate::records::{
    CommandDistributionEvent, CompensationSubscriptionEvent, ConditionalSubscriptionEvent, Event,
    IncidentEvent, JobEvent, MessageEvent, MessageStartEvent, MessageSubscriptionEvent,
    ProcessEvent, ProcessEventEvent, ProcessInstanceEvent, ProcessMessageSubscriptionEvent,
    SignalSubscriptionEvent, TimerEvent, UserTaskEvent, VariableEvent,
};
use crate::state::Phase;

use self::Stage::{Active, Beginning, Busy, Finishing, Gone, Stopping};
use self::Transition::{Begin, Move, Preempt, Stay};

/// What a key can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Entity {
    #[strum(to_string = "element instance")]
    Element,
    Trigger,
    Variable,
    Job,
    Incident,
    Timer,
    #[strum(to_string = "user task")]
    UserTask,
    Condition,
    Compensation,
    Definition,
    Distribution,
    Message,
    #[strum(to_string = "message start subscription")]
    MessageStart,
    #[strum(to_string = "message subscription")]
    MessageSubscription,
    #[strum(to_string = "process message subscription")]
    ProcessSubscription,
    #[strum(to_string = "signal subscription")]
    SignalSubscription,
}

/// How far an entity has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Stage {
    Beginning,
    Active,
    /// The entity waits for an answer, and accepts no other event.
    Busy,
    Finishing,
    Stopping,
    Gone,
}

/// What an event does to its entity.
#[derive(Clone, Copy)]
pub(super) enum Transition {
    Begin(Stage),
    /// From one of these stages to another.
    Move(&'static [Stage], Stage),
    Stay,
    /// Ends the entity, even one that has not begun. It may then never begin.
    Preempt,
}

const END: Transition = Move(&[Active], Gone);

impl Entity {
    pub const COUNT: usize = Entity::SignalSubscription as usize + 1;

    /// Whether it has the key of the deployment, signal or subscription that it serves.
    pub fn borrows_key(self) -> bool {
        matches!(self, Entity::Distribution | Entity::MessageSubscription)
    }
}

impl From<Phase> for Stage {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::Activating => Beginning,
            Phase::Activated => Active,
            Phase::Completing => Finishing,
            Phase::Terminating => Stopping,
        }
    }
}

/// The entity with an event's key, and what becomes of it.
pub(super) fn transition(event: &Event) -> Option<(Entity, Transition)> {
    // Most entities begin with one event, end with one of a few others, and are unmoved by the
    // rest.
    macro_rules! plain {
        ($entity:ident, $event:ident: $kind:ident, $begin:ident, $($end:ident)|*) => {
            (Entity::$entity, match $event {
                $kind::$begin { .. } => Begin(Active),
                $($kind::$end { .. } => END,)*
                #[allow(unreachable_patterns, reason = "some kinds have no other event")]
                _ => Stay,
            })
        };
    }
    Some(match event {
        Event::ProcessInstance(event) => (Entity::Element, element(event)?),
        Event::Job(JobEvent::ErrorThrown(job)) if job.catch_event_id.is_some() => {
            (Entity::Job, END)
        }
        Event::Job(it) => plain!(Job, it: JobEvent, Created, Completed | Canceled),
        Event::Variable(it) => plain!(Variable, it: VariableEvent, Created,),
        Event::ProcessEvent(it) => plain!(Trigger, it: ProcessEventEvent, Triggering, Triggered),
        Event::Incident(it) => plain!(Incident, it: IncidentEvent, Created, Resolved),
        Event::Timer(it) => plain!(Timer, it: TimerEvent, Created, Triggered | Canceled),
        Event::UserTask(event) => (Entity::UserTask, user_task(event)),
        Event::ConditionalSubscription(it) => {
            plain!(Condition, it: ConditionalSubscriptionEvent, Created, Deleted)
        }
        Event::CompensationSubscription(event) => (Entity::Compensation, compensation(event)),
        Event::Process(ProcessEvent::Created(_)) => (Entity::Definition, Begin(Active)),
        Event::Process(ProcessEvent::Deleting(_)) => {
            (Entity::Definition, Move(&[Active], Stopping))
        }
        Event::Process(ProcessEvent::Deleted(_)) => (Entity::Definition, Move(&[Stopping], Gone)),
        Event::CommandDistribution(CommandDistributionEvent::Received(_)) => return None,
        Event::CommandDistribution(it) => {
            plain!(Distribution, it: CommandDistributionEvent, Started, Finished)
        }
        // A hold can outlive its message.
        Event::Message(MessageEvent::Held(_) | MessageEvent::Released(_)) => return None,
        Event::Message(it) => plain!(Message, it: MessageEvent, Published, Expired),
        Event::MessageStartEventSubscription(
            MessageStartEvent::LockMigrated(_) | MessageStartEvent::LockReleased(_),
        ) => return None,
        Event::MessageStartEventSubscription(it) => {
            plain!(MessageStart, it: MessageStartEvent, Created, Deleted)
        }
        Event::MessageSubscription(event) => (Entity::MessageSubscription, message_side(event)),
        Event::ProcessMessageSubscription(event) => {
            (Entity::ProcessSubscription, instance_side(event))
        }
        Event::SignalSubscription(it) => {
            plain!(SignalSubscription, it: SignalSubscriptionEvent, Created, Deleted)
        }
        _ => return None,
    })
}

fn element(event: &ProcessInstanceEvent) -> Option<Transition> {
    use ProcessInstanceEvent::*;
    Some(match event {
        ElementActivating(_) => Begin(Beginning),
        ElementActivated(_) => Move(&[Beginning], Active),
        ElementCompleting(_) => Move(&[Active], Finishing),
        ElementCompleted(_) => Move(&[Finishing], Gone),
        ElementTerminating(_) => Move(&[Beginning, Active, Finishing], Stopping),
        ElementTerminated(_) => Move(&[Stopping], Gone),
        ElementMigrated(_) | ScopeInterrupted(_) | JoinsEmptied(_) | ScopeReopened(_) => Stay,
        SequenceFlowTaken(_) | ActivationQueued(_) => return None,
    })
}

fn user_task(event: &UserTaskEvent) -> Transition {
    use UserTaskEvent::*;
    match event {
        Creating(_) => Begin(Beginning),
        Created(_) => Move(&[Beginning], Active),
        Assigning(_) | Updating(_) => Move(&[Active], Busy),
        Assigned(_) | Updated(_) | AssignmentDenied(_) | UpdateDenied(_) => Move(&[Busy], Active),
        Completing(_) => Move(&[Active], Finishing),
        CompletionDenied(_) => Move(&[Finishing], Active),
        Completed(_) => Move(&[Finishing], Gone),
        Canceling(_) => Move(&[Beginning, Active, Busy, Finishing], Stopping),
        Canceled(_) => Move(&[Stopping], Gone),
        Corrected(_) | Migrated(_) | Deferred(_) | DeferralEnded => Stay,
    }
}

fn compensation(event: &CompensationSubscriptionEvent) -> Transition {
    use CompensationSubscriptionEvent::*;
    match event {
        Created(_) => Begin(Active),
        Triggered(_) => Move(&[Active], Busy),
        Completed(_) => Move(&[Busy], Gone),
        Deleted(_) => Move(&[Active, Busy], Gone),
        Migrated(_) => Stay,
    }
}

fn message_side(event: &MessageSubscriptionEvent) -> Transition {
    use MessageSubscriptionEvent::*;
    match event {
        Created(_) => Begin(Active),
        Correlating(_) => Move(&[Active], Busy),
        Correlated(receipt) if !receipt.is_last => Move(&[Busy], Active),
        Correlated(_) | Rejected => Move(&[Busy], Finishing),
        Deleted(_) => Preempt,
        Migrated(_) => Stay,
    }
}

fn instance_side(event: &ProcessMessageSubscriptionEvent) -> Transition {
    use ProcessMessageSubscriptionEvent::*;
    match event {
        Creating(_) => Begin(Active),
        Correlated(receipt) => Move(&[Active], if receipt.is_last { Finishing } else { Active }),
        Deleting => Move(&[Active, Finishing], Stopping),
        Deleted => Move(&[Stopping], Gone),
        Created | Migrated(_) => Stay,
    }
}
