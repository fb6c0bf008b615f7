//! Parses Camunda's FEEL by precedence climbing. Variable names hold no spaces, so no context is
//! needed.

use super::scanner::{Scanner, is_reserved};
use super::{LoopKind, MAX_NESTING, Operator, Syntax, SyntaxError};
use crate::Text;

type Parsed<T = Syntax> = Result<T, SyntaxError>;

const LOOSEST: u8 = 0;
const COMPARISON: u8 = 3;
const SUM: u8 = 4;
const NEGATION: u8 = 7;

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

const FUNCTIONS_WITH_KEYWORDS: [&str; 3] =
    ["date and time", "years and months duration", "get or else"];
const SPACED_PROPERTIES: [&str; 3] = ["time offset", "start included", "end included"];
const SPACED_TYPES: [&str; 3] =
    ["date and time", "years and months duration", "days and time duration"];

/// Parses a source that starts with `=`.
pub(super) fn parse(source: &str) -> Parsed {
    let mut parser = Parser { scanner: Scanner::new(source), depth: 0, deepest: 0 };
    parser.scanner.advance(1);
    let syntax = parser.expression(LOOSEST)?;
    parser.at_end(syntax)
}

/// Parses a decision table's input entry into its tests, and whether `not(...)` is around them.
pub(super) fn parse_tests(source: &str) -> Parsed<(Vec<Syntax>, bool)> {
    let mut parser = Parser { scanner: Scanner::new(source), depth: 0, deepest: 0 };
    let mut ahead = parser.scanner;
    let is_negated = ahead.take("not") && ahead.take("(");
    if is_negated {
        parser.scanner = ahead;
    }
    let mut tests = vec![parser.test(LOOSEST)?];
    while parser.scanner.take(",") {
        tests.push(parser.test(LOOSEST)?);
    }
    if is_negated {
        parser.scanner.expect(")")?;
    }
    parser.at_end((tests, is_negated))
}

struct Parser<'s> {
    scanner: Scanner<'s>,
    /// How many expressions are open.
    depth: usize,
    /// The depth of the lowest leaf of the open expression, which sinks with each operator.
    deepest: usize,
}

impl Parser<'_> {
    fn at_end<T>(&self, parsed: T) -> Parsed<T> {
        match self.scanner.rest() {
            "" => Ok(parsed),
            _ => Err(self.scanner.expected("an operator or the end")),
        }
    }

    fn expression(&mut self, loosest: u8) -> Parsed {
        let outer_deepest = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        self.sink()?;
        let mut left = self.operand()?;
        while self.extend(&mut left, loosest)? {}
        self.depth -= 1;
        self.deepest = self.deepest.max(outer_deepest);
        Ok(left)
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
    fn extend(&mut self, left: &mut Syntax, loosest: u8) -> Parsed<bool> {
        let mut ahead = self.scanner;
        *left = match ahead.rest().as_bytes() {
            [] | [b',' | b')' | b']' | b'}', ..] | [b'.', b'.', ..] => return Ok(false),
            [b'.' | b'[' | b'(', ..] => return self.extend_by_suffix(left),
            _ => match OPERATORS.iter().find(|(operator, _)| ahead.take(operator.symbol())) {
                Some(&(operator, level)) if level >= loosest => {
                    self.scanner = ahead;
                    let operands = [self.take_left(left)?, self.expression(level + 1)?];
                    Syntax::Binary(operator, Box::new(operands))
                }
                None if COMPARISON >= loosest => return self.extend_by_keyword(left),
                _ => return Ok(false),
            },
        };
        Ok(true)
    }

    fn extend_by_suffix(&mut self, left: &mut Syntax) -> Parsed<bool> {
        let before = self.scanner;
        *left = if self.scanner.take(".") {
            Syntax::Path(Box::new(self.take_left(left)?), self.phrase_or_name(SPACED_PROPERTIES)?)
        } else if self.scanner.take("[") {
            let next = self.scanner.word();
            let ends_range = self.scanner.rest().chars().next().is_none_or(|c| ",)]}=".contains(c))
                || is_reserved(next) && !matches!(next, "null" | "true" | "false");
            if ends_range {
                self.scanner = before;
                return Ok(false);
            }
            Syntax::Filter(self.take_left(left)?.into(), self.then_expect(LOOSEST, "]")?.into())
        } else if matches!(left, Syntax::Name(_) | Syntax::Path(..)) && self.scanner.take("(") {
            Syntax::Call(self.take_left(left)?.into(), self.separated(")", Self::argument)?)
        } else {
            return Ok(false);
        };
        Ok(true)
    }

    fn extend_by_keyword(&mut self, left: &mut Syntax) -> Parsed<bool> {
        *left = if self.scanner.take("between") {
            let value = self.take_left(left)?;
            Syntax::Between(Box::new([value, self.then_expect(SUM, "and")?, self.expression(SUM)?]))
        } else if self.scanner.take_phrase("instance of") {
            Syntax::InstanceOf(self.take_left(left)?.into(), self.phrase_or_name(SPACED_TYPES)?)
        } else if self.scanner.take("in") {
            Syntax::In(self.take_left(left)?.into(), self.tests()?)
        } else {
            return Ok(false);
        };
        Ok(true)
    }

    fn phrase(&mut self, phrases: [&'static str; 3]) -> Option<Text> {
        phrases.into_iter().find(|phrase| self.scanner.take_phrase(phrase)).map(Text::new_static)
    }

    fn phrase_or_name(&mut self, phrases: [&'static str; 3]) -> Parsed<Text> {
        let name = self.phrase(phrases).or_else(|| self.scanner.name());
        name.ok_or_else(|| self.scanner.expected("a name"))
    }

    fn tests(&mut self) -> Parsed<Vec<Syntax>> {
        if !self.scanner.take("(") {
            return Ok(vec![self.test(SUM)?]);
        }
        let first = self.test(LOOSEST)?;
        if self.scanner.take("..") {
            return Ok(vec![self.range(first, false)?]);
        }
        self.separated_after(first, ")", |parser| parser.test(LOOSEST))
    }

    fn test(&mut self, loosest: u8) -> Parsed {
        let mut comparisons = OPERATORS.iter().filter(|(_, level)| *level == COMPARISON);
        match comparisons.find(|(operator, _)| self.scanner.take(operator.symbol())) {
            Some(&(operator, _)) => {
                let operands = [Syntax::Name(Syntax::INPUT.into()), self.expression(SUM)?];
                Ok(Syntax::Binary(operator, Box::new(operands)))
            }
            None => Ok(match self.expression(loosest)? {
                // Camunda compares with `true` only at the very end. Elsewhere it always passes.
                truth @ Syntax::Bool(_) if self.scanner.rest().is_empty() => {
                    let operands = [Syntax::Name(Syntax::INPUT.into()), truth];
                    Syntax::Binary(Operator::Equal, Box::new(operands))
                }
                test => test,
            }),
        }
    }

    fn argument(&mut self) -> Parsed<(Option<Text>, Syntax)> {
        let mut ahead = self.scanner;
        let name = ahead.spaced_name(|_| true).filter(|_| ahead.take(":"));
        if name.is_some() {
            self.scanner = ahead;
        }
        Ok((name, self.expression(LOOSEST)?))
    }

    fn operand(&mut self) -> Parsed {
        match self.scanner.rest().bytes().next() {
            Some(b'"') => self.scanner.string().map(Syntax::String),
            Some(b'0'..=b'9' | b'.') => {
                let number = self.scanner.number().map(Syntax::Number);
                number.ok_or_else(|| self.scanner.expected("a number"))
            }
            // `]` opens only a range; anywhere else a value is missing before it.
            Some(b']') if !self.scanner.rest().contains("..") => {
                Err(self.scanner.expected("a value"))
            }
            Some(symbol @ (b'@' | b'?' | b'-' | b'{' | b'(' | b'[' | b']')) => {
                self.scanner.advance(1);
                self.after_symbol(symbol)
            }
            _ => self.worded(),
        }
    }

    fn after_symbol(&mut self, symbol: u8) -> Parsed {
        match symbol {
            b'@' => self.scanner.string().map(Syntax::Temporal),
            b'?' => Ok(Syntax::Name(Syntax::INPUT.into())),
            b'-' => Ok(match self.expression(NEGATION)? {
                Syntax::Number(number) => Syntax::Number(number.negated()),
                other => Syntax::Negation(Box::new(other)),
            }),
            b'{' => self.separated("}", Self::entry).map(Syntax::Context),
            b'[' if self.scanner.take("]") => Ok(Syntax::List(Vec::new())),
            _ => {
                let first = self.expression(LOOSEST)?;
                match symbol {
                    _ if self.scanner.take("..") => self.range(first, symbol == b'['),
                    b'(' => self.scanner.expect(")").map(|()| first),
                    b'[' => self
                        .separated_after(first, "]", |parser| parser.expression(LOOSEST))
                        .map(Syntax::List),
                    _ => Err(self.scanner.expected("`..`")),
                }
            }
        }
    }

    fn range(&mut self, start: Syntax, includes_start: bool) -> Parsed {
        let end = self.expression(SUM)?;
        let includes_end = self.scanner.take("]");
        if !(includes_end || self.scanner.take(")") || self.scanner.take("[")) {
            return Err(self.scanner.expected("`]` or `)`"));
        }
        Ok(Syntax::Range(Box::new([start, end]), [includes_start, includes_end]))
    }

    fn entry(&mut self) -> Parsed<(Text, Syntax)> {
        let key = match self.scanner.bare_key() {
            Some(key) => key,
            None if self.scanner.rest().starts_with('"') => self.scanner.string()?,
            None => return Err(self.scanner.expected("a key")),
        };
        self.scanner.expect(":")?;
        Ok((key, self.expression(LOOSEST)?))
    }

    fn worded(&mut self) -> Parsed {
        let word = self.scanner.word();
        let mut ahead = self.scanner;
        ahead.advance(word.len());
        let starts_loop = move || {
            let mut ahead = ahead;
            ahead.name().is_some() && ahead.take("in")
        };
        let parse_rest: fn(&mut Self) -> Parsed = match word {
            "null" => |_| Ok(Syntax::Null),
            "true" => |_| Ok(Syntax::Bool(true)),
            "false" => |_| Ok(Syntax::Bool(false)),
            "if" => Self::conditional,
            "function" => Self::function,
            "for" if starts_loop() => |parser| parser.repetition(LoopKind::For, "return"),
            "some" if starts_loop() => |parser| parser.repetition(LoopKind::Some, "satisfies"),
            "every" if starts_loop() => |parser| parser.repetition(LoopKind::Every, "satisfies"),
            _ => return self.name(),
        };
        self.scanner = ahead;
        parse_rest(self)
    }

    /// A variable, or the function of a call: only that may have several words.
    fn name(&mut self) -> Parsed {
        let start = self.scanner;
        let continues = |word: &str| !is_reserved(word) && word != "between";
        let spaced = match start.word() {
            "date" | "years" | "get" => self.phrase(FUNCTIONS_WITH_KEYWORDS),
            _ => None,
        };
        let spaced = spaced.or_else(|| self.scanner.spaced_name(continues));
        let is_keyword = is_reserved(start.word());
        let name = match spaced {
            Some(name) if self.scanner.rest().starts_with('(') => {
                (!is_keyword || name == "and" || name == "or").then_some(name)
            }
            _ => {
                self.scanner = start;
                self.scanner.name().filter(|_| !is_keyword)
            }
        };
        name.map(Syntax::Name).ok_or_else(|| start.expected("a value"))
    }

    fn conditional(&mut self) -> Parsed {
        let condition = self.then_expect(LOOSEST, "then")?;
        let when_true = self.then_expect(LOOSEST, "else")?;
        Ok(Syntax::If(Box::new([condition, when_true, self.expression(LOOSEST)?])))
    }

    fn function(&mut self) -> Parsed {
        self.scanner.expect("(")?;
        let parameters = self.separated(")", |Parser { scanner, .. }| {
            scanner.spaced_name(|_| true).ok_or_else(|| scanner.expected("a parameter"))
        })?;
        Ok(Syntax::Function(parameters, Box::new(self.expression(LOOSEST)?)))
    }

    fn repetition(&mut self, kind: LoopKind, keyword: &str) -> Parsed {
        let lists = self.separated(keyword, |parser| {
            let name = parser.scanner.name().ok_or_else(|| parser.scanner.expected("a name"))?;
            parser.scanner.expect("in")?;
            let mut list = parser.expression(LOOSEST)?;
            if parser.scanner.take("..") {
                let ends = [parser.take_left(&mut list)?, parser.expression(LOOSEST)?];
                list = Syntax::Count(Box::new(ends));
            }
            Ok((name, list))
        })?;
        Ok(Syntax::Loop(kind, lists, Box::new(self.expression(LOOSEST)?)))
    }
}
