//! Prints the part of FEEL that Python and JavaScript share.

use super::{Dialect, Operator, Syntax};
use crate::Value;

/// Names that a variable cannot have in Python or JavaScript.
const KEYWORDS: &str = "False None True and as assert async await break case catch class const \
    continue debugger def default del delete do elif else enum except export extends false \
    finally for from function global if import in instanceof is lambda let new nonlocal not null \
    or pass raise return super switch this throw true try typeof undefined var void while with \
    yield";

pub(super) fn print(syntax: &Syntax, dialect: Dialect) -> Option<String> {
    Printer { is_python: dialect == Dialect::Python }.print(syntax)
}

#[derive(Clone, Copy)]
struct Printer {
    is_python: bool,
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

impl Printer {
    fn either<T>(self, python: T, javascript: T) -> T {
        if self.is_python { python } else { javascript }
    }

    fn print(self, syntax: &Syntax) -> Option<String> {
        Some(match syntax {
            Syntax::Null => self.either("None", "null").into(),
            Syntax::Bool(true) => self.either("True", "true").into(),
            Syntax::Bool(false) => self.either("False", "false").into(),
            Syntax::Number(number) => number.to_string(),
            Syntax::String(text) => quoted(text),
            Syntax::Name(name) => {
                let is_plain = name.chars().all(|part| part.is_ascii_alphanumeric() || part == '_')
                    && !name.starts_with(|first: char| first.is_ascii_digit())
                    && !KEYWORDS.split(' ').any(|keyword| keyword == name);
                is_plain.then(|| name.to_string())?
            }
            Syntax::Path(value, key) => format!("{}[{}]", self.operand(value)?, quoted(key)),
            Syntax::Filter(list, position) => {
                let Syntax::Number(position) = **position else { return None };
                let index = position.as_i64().filter(|&position| position > 0)? - 1;
                format!("{}[{index}]", self.operand(list)?)
            }
            Syntax::List(items) => self.list(items)?,
            Syntax::Context(entries) => {
                let keys: std::collections::BTreeSet<_> =
                    entries.iter().map(|(key, _)| key).collect();
                // Only in FEEL does an entry see the ones before it.
                let entries = entries.iter().map(|(key, value)| {
                    let is_alone = value.free_names().iter().all(|name| !keys.contains(name));
                    Some(format!("{}: {}", quoted(key), self.print(value).filter(|_| is_alone)?))
                });
                format!("({{{}}})", entries.collect::<Option<Vec<_>>>()?.join(", "))
            }
            Syntax::Negation(value) => format!("-{}", self.operand(value)?),
            Syntax::Binary(operator, operands) => {
                self.binary(*operator, &operands[0], &operands[1])?
            }
            Syntax::Between(parts) => self.within(&parts[0], &parts[1..], [true, true])?,
            Syntax::In(value, tests) => {
                let tests = tests.iter().map(|test| self.test(value, test));
                tests.collect::<Option<Vec<_>>>()?.join(self.either(" or ", " || "))
            }
            Syntax::If(parts) => {
                let [condition, yes, no] = parts.each_ref().map(|part| self.operand(part));
                let (condition, yes, no) = (condition?, yes?, no?);
                let python = format!("{yes} if {condition} else {no}");
                self.either(python, format!("{condition} ? {yes} : {no}"))
            }
            Syntax::Call(function, arguments) => match (&**function, &arguments[..]) {
                (Syntax::Name(name), [(None, argument)]) => self.call(name, argument)?,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// In parentheses unless it is plainly one term, as the languages' precedences differ.
    fn operand(self, syntax: &Syntax) -> Option<String> {
        use Syntax::{Between, Binary, Call, If, In, Negation};
        let text = self.print(syntax)?;
        let is_compound =
            matches!(syntax, Between(_) | Binary(..) | Call(..) | If(_) | In(..) | Negation(_));
        Some(if is_compound || text.starts_with('-') { format!("({text})") } else { text })
    }

    fn list(self, items: &[Syntax]) -> Option<String> {
        let items = items.iter().map(|item| self.print(item)).collect::<Option<Vec<_>>>()?;
        Some(format!("[{}]", items.join(", ")))
    }

    fn binary(self, operator: Operator, left: &Syntax, right: &Syntax) -> Option<String> {
        // JavaScript compares lists and objects by identity.
        let is_container = |side| matches!(side, &Syntax::List(_) | &Syntax::Context(_));
        if !self.is_python && (is_container(left) || is_container(right)) {
            return None;
        }
        let symbol = match operator {
            Operator::Or => self.either("or", "||"),
            Operator::And => self.either("and", "&&"),
            Operator::Equal => self.either("==", "==="),
            Operator::NotEqual => self.either("!=", "!=="),
            _ => operator.symbol(),
        };
        Some(format!("{} {symbol} {}", self.operand(left)?, self.operand(right)?))
    }

    fn within(self, value: &Syntax, ends: &[Syntax], included: [bool; 2]) -> Option<String> {
        let [lower, upper] =
            included.map(|is_in| if is_in { Operator::LessOrEqual } else { Operator::Less });
        let sides = [self.binary(lower, &ends[0], value)?, self.binary(upper, value, &ends[1])?];
        Some(sides.join(self.either(" and ", " && ")))
    }

    fn test(self, value: &Syntax, test: &Syntax) -> Option<String> {
        match test {
            Syntax::Range(ends, included) => self.within(value, &**ends, *included),
            Syntax::List(items) => {
                let (value, list) = (self.operand(value)?, self.list(items)?);
                Some(self.either(format!("{value} in {list}"), format!("{list}.includes({value})")))
            }
            Syntax::Binary(operator, operands)
                if operator.is_comparison()
                    && operands[0] == Syntax::Name(Syntax::INPUT.into()) =>
            {
                self.binary(*operator, value, &operands[1])
            }
            Syntax::Null | Syntax::Bool(_) | Syntax::Number(_) | Syntax::String(_) => {
                self.binary(Operator::Equal, value, test)
            }
            _ => None,
        }
    }

    fn call(self, function: &str, argument: &Syntax) -> Option<String> {
        let (plain, operand) = (self.print(argument)?, self.operand(argument)?);
        let (python, javascript) = match function {
            "not" => (format!("not {operand}"), format!("!{operand}")),
            "count" => (format!("len({plain})"), format!("{operand}.length")),
            "abs" => (format!("abs({plain})"), format!("Math.abs({plain})")),
            _ => return None,
        };
        Some(self.either(python, javascript))
    }
}
