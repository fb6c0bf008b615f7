//! What stands between operators: literals, names, and the expressions that start with a keyword.

use super::{COMPARISON, LOOSEST, NEGATION, Parsed, Parser, SUM, Term, VALUE};
use crate::Text;
use crate::feel::scanner::is_reserved;
use crate::feel::{LoopKind, Syntax};

const FUNCTIONS_WITH_KEYWORDS: [&str; 3] =
    ["date and time", "years and months duration", "get or else"];

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Parsed<Term> {
        let value = match self.scanner.rest().bytes().next() {
            Some(b'"') => self.scanner.string().map(Syntax::String),
            Some(b'0'..=b'9' | b'.') => {
                let number = self.scanner.number().map(Syntax::Number);
                number.ok_or_else(|| self.scanner.expected("a number"))
            }
            // `]` opens only a range; anywhere else a value is missing before it.
            Some(b']') if !self.scanner.rest().contains("..") => {
                Err(self.scanner.expected("a value"))
            }
            Some(symbol @ (b'@' | b'?' | b'{' | b'(' | b'[' | b']')) => {
                self.scanner.advance(1);
                self.after_symbol(symbol)
            }
            Some(b'-') => return self.negation(),
            Some(b'<' | b'>') => {
                let test = self.comparison_with(Syntax::IMPLICIT_INPUT)?;
                return Ok((test.ok_or_else(|| self.scanner.expected("a value"))?, COMPARISON));
            }
            _ => return self.worded(),
        };
        Ok((value?, VALUE))
    }

    fn negation(&mut self) -> Parsed<Term> {
        let is_part_of_number =
            self.scanner.rest()[1..].starts_with(|it: char| it.is_ascii_digit());
        self.scanner.advance(1);
        let negated = match self.expression(VALUE)? {
            Syntax::Number(number) => Syntax::Number(number.negated()),
            other => Syntax::Negation(Box::new(other)),
        };
        Ok((negated, if is_part_of_number { VALUE } else { NEGATION }))
    }

    fn after_symbol(&mut self, symbol: u8) -> Parsed {
        match symbol {
            b'@' => self.scanner.string().map(Syntax::Temporal),
            b'?' => Ok(Syntax::Name(Syntax::INPUT.into())),
            b'{' => self.separated("}", Self::entry).map(Syntax::Context),
            b'[' if !self.starts_open_range() && self.scanner.take("]") => {
                Ok(Syntax::List(Vec::new()))
            }
            _ => {
                let start = self.scanner;
                let (first, level) = self.term(LOOSEST, false)?;
                match symbol {
                    _ if self.scanner.take("..") => {
                        if level < SUM {
                            self.camunda_expects(start, "parentheses around the range's start");
                        }
                        self.range(first, symbol == b'[')
                    }
                    b'(' => self.scanner.expect(")").map(|()| first),
                    b'[' => self
                        .separated_after(first, "]", |parser| parser.expression(LOOSEST))
                        .map(Syntax::List),
                    _ => Err(self.scanner.expected("`..`")),
                }
            }
        }
    }

    /// Whether a `]` before a number comes next, which cannot end a list.
    fn starts_open_range(&self) -> bool {
        let mut ahead = self.scanner;
        ahead.take("]") && ahead.number().is_some()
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

    fn worded(&mut self) -> Parsed<Term> {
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
            _ => return Ok((self.name()?, VALUE)),
        };
        self.scanner = ahead;
        let syntax = parse_rest(self)?;
        let level =
            if matches!(syntax, Syntax::If(_) | Syntax::Loop(..)) { LOOSEST } else { VALUE };
        Ok((syntax, level))
    }

    /// A variable, or the function of a call: only that may have several words.
    fn name(&mut self) -> Parsed {
        let start = self.scanner;
        // `between` is no keyword, so Camunda reads `a between (b) and c` as a call of `a between`.
        let continues = |word: &str| !is_reserved(word);
        let spaced = match start.word() {
            "date" | "years" | "get" => self.phrase(&FUNCTIONS_WITH_KEYWORDS),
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
        if name.is_some() && self.scanner.has_broken_words_since(start) {
            self.camunda_expects(start, "only spaces between the words of a name");
        }
        name.map(Syntax::Name).ok_or_else(|| start.expected("a value"))
    }

    fn conditional(&mut self) -> Parsed {
        let condition = self.then_expect(LOOSEST, "then")?;
        let when_true = self.then_expect(LOOSEST, "else")?;
        Ok(Syntax::If(Box::new([condition, when_true, self.expression(LOOSEST)?])))
    }

    fn function(&mut self) -> Parsed {
        self.scanner.expect("(")?;
        let parameters = self.separated(")", |parser| {
            let mut ahead = parser.scanner;
            let name = ahead.spaced_name(|_| true).ok_or_else(|| ahead.expected("a parameter"))?;
            parser.check_parameter(&name);
            parser.scanner = ahead;
            Ok(name)
        })?;
        Ok(Syntax::Function(parameters, Box::new(self.expression(LOOSEST)?)))
    }

    fn repetition(&mut self, kind: LoopKind, keyword: &str) -> Parsed {
        let lists = self.separated(keyword, |parser| {
            let name = parser.unreserved_name()?;
            parser.scanner.expect("in")?;
            let start = parser.scanner;
            let (mut list, level) = parser.term(LOOSEST, false)?;
            let is_count = parser.scanner.take("..");
            if level < if is_count { SUM } else { VALUE } {
                parser.camunda_expects(start, "parentheses around the list");
            }
            if is_count {
                let ends = [parser.take_left(&mut list)?, parser.expression(SUM)?];
                list = Syntax::Count(Box::new(ends));
            }
            Ok((name, list))
        })?;
        Ok(Syntax::Loop(kind, lists, Box::new(self.expression(LOOSEST)?)))
    }
}
