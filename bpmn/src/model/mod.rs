//! The model graph. It always has Camunda 8's meaning: the reader lowers plain BPMN into it.

pub mod cycles;
mod event;
mod flow_graph;
mod graph;
mod ids;
mod node;

pub use event::{Message, Thrown, Timer, TimerKind, Trigger};
pub use flow_graph::Edge;
pub use graph::{Definitions, Flow, MessageFlow, Platform, Process};
pub use ids::{ElementId, FlowIndex, NodeIndex};
pub(crate) use ids::{IdKey, id_key};
pub use node::{
    AdHoc, Binding, Call, JobDefinition, JobTag, LinkedForm, Listener, ListenerEvent, Mapping,
    MultiInstance, Node, NodeKind, Output, Task, UserTask,
};
