//! The input entries of decision tables.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Datum, Evaluated, Evaluator, Syntax, SyntaxError, parser};
use crate::Text;

/// Tests of one value, such as `< 5, [7..9]` or `not("gold")`. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct UnaryTests {
    source: Text,
    tests: Arc<[Syntax]>,
    is_negated: bool,
}

impl UnaryTests {
    /// Reads an entry, which has no `=` before it. `-` and the empty text pass every value.
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        let (tests, is_negated) = match source.trim() {
            "" | "-" => (Vec::new(), false),
            _ => parser::parse_tests(source)?,
        };
        Ok(UnaryTests { source: source.into(), tests: tests.into(), is_negated })
    }

    /// The entry as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether it is `-` or empty.
    pub fn passes_all(&self) -> bool {
        self.tests.is_empty()
    }

    /// The tests between the commas. One such as `< 5` reads as `? < 5`.
    pub fn tests(&self) -> &[Syntax] {
        &self.tests
    }

    /// The variables that it reads.
    pub fn variable_names(&self) -> BTreeSet<Text> {
        self.tests.iter().flat_map(Syntax::free_names_of_test).collect()
    }

    /// `None` if the value cannot be compared with the tests, as a string cannot with `< 5`.
    pub(crate) fn passes<'s>(
        &'s self,
        value: &Datum<'s>,
        evaluator: &mut Evaluator<'s>,
    ) -> Evaluated<Option<bool>> {
        if self.passes_all() {
            return Ok(Some(true));
        }
        Ok(evaluator.passes_any(value, &self.tests)?.map(|passes| passes != self.is_negated))
    }
}
