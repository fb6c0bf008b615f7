//! Why a file cannot be read or deployed.

use std::fmt;

use crate::ElementId;

/// The most problems that a refusal prints.
const SHOWN_PROBLEMS: usize = 5;

/// One cause of a refusal, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The line in the file, from 1; 0 for a model that was not read from a file.
    pub line: u32,
    /// The element at fault, if there is one.
    pub element: Option<ElementId>,
    /// The cause, as a plain sentence without a full stop.
    pub cause: String,
}

/// Every problem found in one file. The caller knows the file's name and adds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// At least one problem, in the order of the file.
    pub problems: Vec<Problem>,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line > 0 {
            write!(f, "line {}: ", self.line)?;
        }
        if let Some(element) = &self.element {
            write!(f, "{element}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, problem) in self.problems.iter().take(SHOWN_PROBLEMS).enumerate() {
            write!(f, "{}{problem}", if index > 0 { "; " } else { "" })?;
        }
        match self.problems.len().saturating_sub(SHOWN_PROBLEMS) {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

impl std::error::Error for Refusal {}

impl Problem {
    /// A problem of the file rather than of one element.
    pub(crate) fn at_line(line: u32, cause: impl Into<String>) -> Self {
        Problem { line, element: None, cause: cause.into() }
    }

    pub(crate) fn at_element(line: u32, element: &ElementId, cause: impl Into<String>) -> Self {
        Problem { line, element: Some(element.clone()), cause: cause.into() }
    }
}

impl Refusal {
    /// Refuses if there is any problem.
    pub(crate) fn unless_empty(mut problems: Vec<Problem>) -> Result<(), Refusal> {
        problems.sort_by_key(|problem| problem.line);
        problems.dedup();
        if problems.is_empty() { Ok(()) } else { Err(Refusal { problems }) }
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Refusal { problems: vec![problem] }
    }
}
