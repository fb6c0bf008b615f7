//! Paths: the steps of a case, found by walking the reference model. The walker never looks at
//! how a model was built, so it works on any.

mod batch_bytes;
mod clock;
mod definitions;
mod incidents;
mod instances;
mod invalid_commands;
mod jobs;
mod lagging_commits;
mod laps;
mod messages;
mod migration;
mod modification;
mod moves;
mod no_effect;
mod pool;
mod schedules;
mod split_sweeps;
mod user_tasks;
pub mod view;
mod walk;
mod walker;

use twinrun_bpmn::model::NodeIndex;
use twinrun_bpmn::{Process, Text, Variables};

use crate::models::Files;
use crate::{Case, Choices};
pub(crate) use batch_bytes::lower_batch_bytes;
pub use instances::label;
pub(crate) use invalid_commands::misses_target;
pub(crate) use pool::PoolValues;
pub(crate) use walk::Walk;

/// Where the variables that a path sets come from, and what is worth walking to.
pub trait Values {
    /// The variables that a new instance of this process starts with.
    fn first(&mut self, choices: &mut Choices, process: &Process) -> Variables;

    /// The variables that come with completing a task's job, or with triggering an event.
    fn payload(&mut self, choices: &mut Choices, process: &Process, node: NodeIndex) -> Variables;

    /// Values for what a node reads, to resolve its incident or to meet its condition.
    fn inputs(&mut self, choices: &mut Choices, process: &Process, node: NodeIndex) -> Variables;

    /// The error that this node's job should throw instead of completing.
    fn error(&self, _process: &Process, _node: NodeIndex) -> Option<Text> {
        None
    }

    /// How much the walker should prefer to trigger this event or complete this task, against
    /// others of its kind. The usual is 1; 0 leaves it alone.
    fn appeal(&self, _process: &Process, _node: NodeIndex) -> usize {
        1
    }
}

/// Draws settings and a path of about `length` steps through some files. The features in use are
/// those of `choices`. The path stops short of a step after which the models would never go idle.
pub fn walk(choices: &mut Choices, files: Files, values: &mut dyn Values, length: usize) -> Case {
    let mut walk = Walk::start(choices, &files, values, length, false);
    while !walk.is_over() {
        walk.turn();
    }
    walk.finish().0
}
