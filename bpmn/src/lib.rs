//! BPMN models for twinrun: the graph, XML in and out, deployment rules, FEEL, DMN and forms.

pub mod diagram;
pub mod dmn;
pub mod feel;
pub mod form;
mod layout;
pub mod model;
pub mod node_kinds;
pub mod plain;
mod refusal;
pub mod rules;
pub mod time;
mod user_task_date;
mod value;
pub mod xml;

pub use feel::Expression;
pub use model::{Definitions, ElementId, Process};
pub use refusal::{Problem, Refusal};
pub use user_task_date::user_task_date;
pub use value::{Value, Variables};

/// A string that is cheap to clone.
pub type Text = smol_str::SmolStr;
