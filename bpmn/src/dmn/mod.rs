//! DMN decisions: their model, their evaluation as on Zeebe, and what their tables leave open.
//!
//! ```
//! use twinrun_bpmn::dmn::{self, Decision, DecisionGraph, Logic};
//! use twinrun_bpmn::{Expression, Value};
//!
//! let double = Decision::new("double", Logic::Literal(Expression::parse("=n * 2")?));
//! let file = dmn::write(&DecisionGraph::new("sums", vec![double]));
//! let graph = dmn::read(file.as_bytes())?;
//! assert_eq!(graph.evaluate("double", &|_| Some(Value::Int(4)), 0)?, Value::Int(8));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod evaluation;
mod hit_policy;
mod requirements;
mod table;

pub use analysis::{Analysis, Overlap};
pub use evaluation::DecisionError;
pub use hit_policy::{Aggregation, HitPolicy};
pub(crate) use requirements::cycle_member;
pub use table::{Input, Output, Rule, Table};

pub use crate::xml::{read_dmn as read, write_dmn as write};
use crate::{Expression, Text};

/// Whether Zeebe takes a resource of this name for a DMN file.
pub fn is_dmn(file_name: &str) -> bool {
    file_name.ends_with(".dmn")
}

/// The content of one `.dmn` file.
#[derive(Clone, Debug, PartialEq)]
pub struct DecisionGraph {
    /// The id under which Zeebe keeps the file's versions.
    pub id: Text,
    /// Its name.
    pub name: Text,
    /// The decisions, in the order of the file.
    pub decisions: Vec<Decision>,
    /// The business knowledge models that the decisions require.
    pub knowledge: Vec<Knowledge>,
}

/// What a business rule task calls.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// The id that a task calls it by.
    pub id: Text,
    /// Its name.
    pub name: Text,
    /// The line in the file, from 1; 0 if it was not read from one.
    pub line: u32,
    /// The tag that a task can bind to.
    pub version_tag: Option<Text>,
    /// What the decisions that require it call its result: its variable's name, or else its id.
    pub result_name: Text,
    /// The declared type of its result. A result of another type is a failure.
    pub result_type: Option<Text>,
    /// The ids of the decisions whose results it reads.
    pub requires: Vec<Text>,
    /// The ids of the knowledge models that it calls.
    pub knowledge: Vec<Text>,
    /// How it computes its result.
    pub logic: Logic,
}

/// A business knowledge model: a function that decisions call by its name.
#[derive(Clone, Debug, PartialEq)]
pub struct Knowledge {
    /// The id that requirements refer to.
    pub id: Text,
    /// The function's name.
    pub name: Text,
    /// The ids of the knowledge models that it calls.
    pub knowledge: Vec<Text>,
    /// Its parameters and body.
    pub function: Function,
}

/// A function whose body may be any logic.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The parameters' names.
    pub parameters: Vec<Text>,
    /// The declared type of each parameter.
    pub parameter_types: Vec<Option<Text>>,
    /// What it computes.
    pub body: Logic,
}

/// One of DMN's boxed expressions. Every [`Expression`] in it is FEEL, and so starts with `=`.
#[derive(Clone, Debug, PartialEq)]
pub enum Logic {
    /// A decision table.
    Table(Table),
    /// A literal expression.
    Literal(Expression),
    /// Named entries, of which later ones see earlier ones, and perhaps a result made from them.
    Context(Vec<(Text, Logic)>, Option<Box<Logic>>),
    /// A list.
    List(Vec<Logic>),
    /// The names of columns, and rows. It gives a list with one context a row.
    Relation(Vec<Text>, Vec<Vec<Logic>>),
    /// A call of the knowledge model of this name, with named arguments.
    Invocation(Text, Vec<(Text, Expression)>),
    /// A function as a value.
    Function(Box<Function>),
}

impl DecisionGraph {
    /// A graph that is named after its id.
    pub fn new(id: impl Into<Text>, decisions: Vec<Decision>) -> Self {
        let id = id.into();
        DecisionGraph { name: id.clone(), id, decisions, knowledge: Vec::new() }
    }

    /// The decision with this id.
    pub fn find(&self, id: &str) -> Option<&Decision> {
        self.decisions.iter().find(|decision| decision.id == id)
    }
}

impl Decision {
    /// A decision that is named after its id and requires nothing.
    pub fn new(id: impl Into<Text>, logic: Logic) -> Self {
        let id = id.into();
        Decision {
            name: id.clone(),
            result_name: id.clone(),
            id,
            line: 0,
            version_tag: None,
            result_type: None,
            requires: Vec::new(),
            knowledge: Vec::new(),
            logic,
        }
    }
}
