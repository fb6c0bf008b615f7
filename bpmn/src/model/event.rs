//! What events wait for, and what they throw.

use super::{JobDefinition, NodeIndex};
use crate::{Expression, Text};

/// What a start, catch or boundary event waits for.
#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    /// Nothing.
    None,
    /// A message.
    Message(Message),
    /// A point in time.
    Timer(Timer),
    /// The signal with this name.
    Signal(Expression),
    /// An error with this code, or any error.
    Error(Option<Text>),
    /// An escalation with this code, or any escalation.
    Escalation(Option<Text>),
    /// The link throw with this name.
    Link(Text),
    /// Compensation of the activity that the boundary event is attached to.
    Compensation {
        /// The associated `isForCompensation` activity.
        handler: NodeIndex,
    },
    /// A condition on variables.
    Conditional {
        /// The condition.
        condition: Expression,
        /// Whether it is checked when a variable that it names is created.
        on_create: bool,
        /// Whether it is checked when a variable that it names is updated.
        on_update: bool,
    },
}

/// What an intermediate throw event or an end event does.
#[derive(Clone, Debug, PartialEq)]
pub enum Thrown {
    /// Nothing.
    None,
    /// Sends a message, which is a job like any other.
    Message(JobDefinition),
    /// Broadcasts the signal with this name.
    Signal(Expression),
    /// Throws the error with this code.
    Error(Expression),
    /// Throws the escalation with this code.
    Escalation(Expression),
    /// Continues at the link catch with this name.
    Link(Text),
    /// Terminates everything else in its scope.
    Terminate,
    /// Compensates one activity, or its whole scope.
    Compensation(Option<NodeIndex>),
}

/// The message that an element waits for.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// Its name.
    pub name: Expression,
    /// Its correlation key. Only a process's start event goes without.
    pub correlation_key: Option<Expression>,
}

/// A timer event definition.
#[derive(Clone, Debug, PartialEq)]
pub struct Timer {
    /// How to read the value.
    pub kind: TimerKind,
    /// The date, duration or cycle.
    pub value: Expression,
}

/// The three forms of a timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TimerKind {
    /// `timeDate`.
    Date,
    /// `timeDuration`.
    Duration,
    /// `timeCycle`: a repeating interval or a cron expression.
    Cycle,
}

impl TimerKind {
    /// The name of its XML element.
    pub fn xml_name(self) -> &'static str {
        match self {
            TimerKind::Date => "timeDate",
            TimerKind::Duration => "timeDuration",
            TimerKind::Cycle => "timeCycle",
        }
    }
}
