//! BPMN 2.0 XML, in and out.

use crate::feel::Dialect;
use crate::{Definitions, Refusal};

/// Reads a file's bytes into linked graphs. [`rules::check`](crate::rules::check) comes next.
pub fn read(_bytes: &[u8]) -> Result<Definitions, Refusal> {
    unimplemented!()
}

/// How to write a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    /// Whether to lay out a diagram, which takes milliseconds.
    pub diagram: bool,
    /// The language of conditions.
    pub dialect: Dialect,
}

/// Writes a file that reads back as the same graphs, lines aside.
pub fn write(_definitions: &Definitions, _options: WriteOptions) -> String {
    unimplemented!()
}
