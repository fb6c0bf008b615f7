//! Parses Camunda's FEEL by precedence climbing. Variable names hold no spaces, so no context is
//! needed.

mod operand;
mod tests_of_input;

use super::scanner::{Scanner, is_reserved};
use super::{MAX_NESTING, Operator, Syntax, SyntaxError};
use crate::Text;

type Parsed<T = Syntax> = Result<T, SyntaxError>;

const LOOSEST: u8 = 0;
const COMPARISON: u8 = 3;
const SUM: u8 = 4;
const NEGATION: u8 = 7;
/// A value with its paths, filters and arguments.
const VALUE: u8 = 8;

/// Each operator with how tightly it binds. A symbol comes before its own prefix.
const OPERATORS: [(Operator, u8); 13] = [
    (Operator::Equal, COMPARISON),
    (Operator::NotEqual, COMPARISON),
    (Operator::LessOrEqual, COMPARISON),
    (Operator::Less, COMPARISON),
    (Operator::GreaterOrEqual, COMPARISON),
    (Operator::Greater, COMPARISON),
    (Operator::Add, SUM),
    (Operator::Subtract, SUM),
    (Operator::Power, 6),
    (Operator::Multiply, 5),
    (Operator::Divide, 5),
    (Operator::And, 2),
    (Operator::Or, 1),
];

const SPACED_TYPES: [&str; 3] =
    ["date and time", "years and months duration", "days and time duration"];

/// Parses a source that starts with `=`. It also gives the first reason why Camunda would not.
pub(super) fn parse(source: &str) -> Parsed<(Syntax, Option<SyntaxError>)> {
    let mut parser = Parser::new(source);
    parser.scanner.advance(1);
    let syntax = parser.expression(LOOSEST)?;
    Ok((syntax, parser.finish()?))
}

/// Parses a decision table's input entry into its tests, and whether `not(...)` is around them.
pub(super) fn parse_tests(source: &str) -> Parsed<(Vec<Syntax>, bool)> {
    let mut parser = Parser::new(source);
    let entry = parser.entry_of_table()?;
    parser.finish()?.map_or(Ok(entry), Err)
}

struct Parser<'s> {
    scanner: Scanner<'s>,
    /// How many expressions are open.
    depth: usize,
    /// The depth of the lowest leaf of the open expression, which sinks with each operator.
    deepest: usize,
    camunda_error: Option<SyntaxError>,
}

/// A piece of syntax, and how tightly its outermost operator binds.
type Term = (Syntax, u8);

impl<'s> Parser<'s> {
    fn new(source: &'s str) -> Self {
        Parser { scanner: Scanner::new(source), depth: 0, deepest: 0, camunda_error: None }
    }

    fn finish(self) -> Parsed<Option<SyntaxError>> {
        match self.scanner.rest() {
            "" => Ok(self.camunda_error),
            _ => Err(self.scanner.expected("an operator or the end")),
        }
    }

    /// Notes that Camunda stops at this place, and goes on.
    fn camunda_expects(&mut self, place: Scanner<'_>, what: &str) {
        self.camunda_error.get_or_insert_with(|| place.expected(what));
    }

    fn expression(&mut self, loosest: u8) -> Parsed {
        Ok(self.term(loosest, false)?.0)
    }

    /// Where it `takes_range`, a range is a value and ends the term. Elsewhere a range is a test.
    fn term(&mut self, loosest: u8, takes_range: bool) -> Parsed<Term> {
        let outer_deepest = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        self.sink()?;
        let start = self.scanner;
        let mut left = self.operand()?;
        if !(takes_range && matches!(left.0, Syntax::Range(..))) {
            self.start_with(&mut left, start, loosest);
            while self.extend(&mut left, loosest)? {}
        }
        self.depth -= 1;
        self.deepest = self.deepest.max(outer_deepest);
        Ok(left)
    }

    fn start_with(&mut self, (operand, level): &mut Term, start: Scanner<'_>, loosest: u8) {
        if let Syntax::Range(..) = operand {
            let input = Syntax::Name(Syntax::IMPLICIT_INPUT.into());
            *operand = Syntax::In(input.into(), vec![std::mem::replace(operand, Syntax::Null)]);
            *level = COMPARISON;
        }
        if *level < loosest {
            self.camunda_expects(start, "parentheses around what starts");
        }
    }

    fn sink(&mut self) -> Parsed<()> {
        self.deepest += 1;
        if self.deepest > MAX_NESTING {
            return Err(SyntaxError(format!("it nests more than {MAX_NESTING} levels deep")));
        }
        Ok(())
    }

    fn take_left(&mut self, left: &mut Syntax) -> Parsed {
        self.sink()?;
        Ok(std::mem::replace(left, Syntax::Null))
    }

    fn then_expect(&mut self, loosest: u8, token: &str) -> Parsed {
        let syntax = self.expression(loosest)?;
        self.scanner.expect(token)?;
        Ok(syntax)
    }

    /// Items with commas between them, up to and including `close`.
    fn separated<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.scanner.take(close) {
            return Ok(Vec::new());
        }
        let first = item(self)?;
        self.separated_after(first, close, item)
    }

    fn separated_after<T>(
        &mut self,
        first: T,
        close: &str,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![first];
        while self.scanner.take(",") {
            items.push(item(self)?);
        }
        self.scanner.expect(close)?;
        Ok(items)
    }

    /// Applies the next operator to `left`, if it binds tightly enough.
    fn extend(&mut self, (left, left_level): &mut Term, loosest: u8) -> Parsed<bool> {
        let (start, mut ahead) = (self.scanner, self.scanner);
        let extended = match ahead.rest().as_bytes() {
            [] | [b',' | b')' | b']' | b'}', ..] | [b'.', b'.', ..] => None,
            [b'.' | b'[' | b'(', ..] => self.with_suffix(left)?.map(|it| (it, VALUE)),
            _ => match OPERATORS.iter().find(|(operator, _)| ahead.take(operator.symbol())) {
                Some(&(operator, level)) if level >= loosest => {
                    self.scanner = ahead;
                    let operands = [self.take_left(left)?, self.expression(level + 1)?];
                    Some((Syntax::Binary(operator, Box::new(operands)), level))
                }
                None if COMPARISON >= loosest => {
                    self.with_keyword(left)?.map(|it| (it, COMPARISON))
                }
                _ => None,
            },
        };
        let Some((syntax, level)) = extended else { return Ok(false) };
        if *left_level <= COMPARISON && level >= COMPARISON {
            self.camunda_expects(start, "parentheses around the comparison that ends");
        }
        (*left, *left_level) = (syntax, level);
        Ok(true)
    }

    fn with_suffix(&mut self, left: &mut Syntax) -> Parsed<Option<Syntax>> {
        let before = self.scanner;
        let is_callable = left.root_name().is_some_and(|name| name != Syntax::INPUT)
            || matches!(left, Syntax::Path(..));
        Ok(Some(if self.scanner.take(".") {
            Syntax::Path(Box::new(self.take_left(left)?), self.key()?)
        } else if self.scanner.take("[") {
            let next = self.scanner.word();
            let ends_range = self.scanner.rest().chars().next().is_none_or(|c| ",)]}=".contains(c))
                || is_reserved(next) && !matches!(next, "null" | "true" | "false" | "function");
            if ends_range {
                self.scanner = before;
                return Ok(None);
            }
            Syntax::Filter(self.take_left(left)?.into(), self.then_expect(LOOSEST, "]")?.into())
        } else if is_callable && self.scanner.take("(") {
            Syntax::Call(self.take_left(left)?.into(), self.arguments(before)?)
        } else {
            return Ok(None);
        }))
    }

    fn with_keyword(&mut self, left: &mut Syntax) -> Parsed<Option<Syntax>> {
        Ok(Some(if self.scanner.take("between") {
            let value = self.take_left(left)?;
            Syntax::Between(Box::new([value, self.then_expect(SUM, "and")?, self.expression(SUM)?]))
        } else if self.scanner.take_phrase("instance of") {
            Syntax::InstanceOf(self.take_left(left)?.into(), self.type_name()?)
        } else if self.scanner.take("in") {
            Syntax::In(self.take_left(left)?.into(), self.tests()?)
        } else {
            return Ok(None);
        }))
    }

    fn phrase(&mut self, phrases: &[&str]) -> Option<Text> {
        let start = self.scanner;
        let is_taken = phrases.iter().any(|phrase| self.scanner.take_phrase(phrase));
        is_taken.then(|| self.scanner.taken_since(start).into())
    }

    /// A name that something is given or looked up by, which is no keyword.
    fn unreserved_name(&mut self) -> Parsed<Text> {
        if is_reserved(self.scanner.word()) {
            self.camunda_expects(self.scanner, "backticks around the keyword");
        }
        self.scanner.name().ok_or_else(|| self.scanner.expected("a name"))
    }

    fn key(&mut self) -> Parsed<Text> {
        self.phrase(&["time offset"]).map_or_else(|| self.unreserved_name(), Ok)
    }

    fn type_name(&mut self) -> Parsed<Text> {
        let start = self.scanner;
        if let Some(name) = self.phrase(&SPACED_TYPES).or_else(|| self.phrase(&["function"])) {
            if name != "function" && !SPACED_TYPES.contains(&name.as_str()) {
                self.camunda_expects(start, "one space between the words of a type");
            }
            return Ok(name);
        }
        let mut name = self.unreserved_name()?.to_string();
        while !self.scanner.rest().starts_with("..") && self.scanner.take(".") {
            name = format!("{name}.{}", self.unreserved_name()?);
        }
        Ok(name.into())
    }

    fn arguments(&mut self, start: Scanner<'_>) -> Parsed<Vec<(Option<Text>, Syntax)>> {
        let arguments = self.separated(")", |parser| {
            let mut ahead = parser.scanner;
            let name = ahead.spaced_name(|_| true).filter(|_| ahead.take(":"));
            if let Some(name) = &name {
                parser.check_parameter(name);
                parser.scanner = ahead;
            }
            Ok((name, parser.term(LOOSEST, true)?.0))
        })?;
        if arguments.iter().any(|(name, _)| name.is_some() != arguments[0].0.is_some()) {
            self.camunda_expects(start, "names on all arguments or on none");
        }
        Ok(arguments)
    }

    fn check_parameter(&mut self, name: &str) {
        if !self.scanner.rest().starts_with('`') && name.split(' ').any(is_reserved) {
            self.camunda_expects(self.scanner, "a name without a keyword");
        }
    }
}
