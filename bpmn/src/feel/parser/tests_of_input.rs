//! The tests after `in`, and in a decision table's input entry.

use super::{COMPARISON, LOOSEST, OPERATORS, Parsed, Parser, SUM};
use crate::feel::{Operator, Syntax};

impl Parser<'_> {
    /// The tests, and whether `not(...)` is around them.
    pub(super) fn entry_of_table(&mut self) -> Parsed<(Vec<Syntax>, bool)> {
        let mut ahead = self.scanner;
        let is_negated = ahead.take("not") && ahead.take("(");
        if is_negated {
            self.scanner = ahead;
        }
        let first = self.test()?;
        let close = if is_negated { ")" } else { "" };
        Ok((self.separated_after(first, close, Self::test)?, is_negated))
    }

    /// Without parentheses, a test takes all that follows: `a in b and c` is `a in (b and c)`.
    pub(super) fn tests(&mut self) -> Parsed<Vec<Syntax>> {
        if !self.scanner.take("(") {
            return Ok(vec![self.test()?]);
        }
        let first = self.test()?;
        if self.scanner.take("..") {
            return Ok(vec![self.range(first, false)?]);
        }
        self.separated_after(first, ")", Self::test)
    }

    fn test(&mut self) -> Parsed {
        if let Some(comparison) = self.comparison_with(Syntax::INPUT)? {
            return Ok(comparison);
        }
        Ok(match self.term(LOOSEST, true)?.0 {
            // Camunda compares with `true` only at the very end. Elsewhere it always passes.
            truth @ Syntax::Bool(_) if self.scanner.rest().is_empty() => {
                let operands = [Syntax::Name(Syntax::INPUT.into()), truth];
                Syntax::Binary(Operator::Equal, Box::new(operands))
            }
            test => test,
        })
    }

    /// A test such as `< 5`, with this name before it.
    pub(super) fn comparison_with(&mut self, input: &str) -> Parsed<Option<Syntax>> {
        let start = self.scanner;
        let mut comparisons = OPERATORS.iter().filter(|(_, level)| *level == COMPARISON);
        let Some(&(operator, _)) = comparisons.find(|(it, _)| self.scanner.take(it.symbol()))
        else {
            return Ok(None);
        };
        if matches!(operator, Operator::Equal | Operator::NotEqual) {
            self.camunda_expects(start, "a value, or `?` before the operator");
        }
        let operands = [Syntax::Name(input.into()), self.expression(SUM)?];
        Ok(Some(Syntax::Binary(operator, Box::new(operands))))
    }

    pub(super) fn range(&mut self, start: Syntax, includes_start: bool) -> Parsed {
        let end = self.expression(SUM)?;
        let includes_end = self.scanner.take("]");
        if !(includes_end || self.scanner.take(")") || self.scanner.take("[")) {
            return Err(self.scanner.expected("`]` or `)`"));
        }
        Ok(Syntax::Range(Box::new([start, end]), [includes_start, includes_end]))
    }
}
