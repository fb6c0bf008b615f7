//! The part of FEEL that Java's expression language shares, to and from its `${...}` form.
//!
//! That part is names, numbers, texts, comparisons, logic, and arithmetic without division.

use super::{Operator, Syntax};
use crate::{Expression, Value};

/// The variables of a multi-instance activity that differ only in their names.
const RENAMED: [(&str, &str); 2] = [
    ("numberOfInstances", "nrOfInstances"),
    ("numberOfCompletedInstances", "nrOfCompletedInstances"),
];

/// Names that mean something else in one of the two languages, or that each engine sets in its
/// own way.
const RESERVED: &str = "and div empty eq execution false ge gt instanceof le lt mod ne not null or \
    task true loopCounter nrOfActiveInstances numberOfActiveInstances numberOfTerminatedInstances";

/// Each operator as it may be written in JUEL, the longer ones first, and as FEEL writes it.
const OPERATORS: [(&str, &str); 11] = [
    ("&&", "and"),
    ("||", "or"),
    ("==", "="),
    ("!=", "!="),
    ("<=", "<="),
    (">=", ">="),
    ("<", "<"),
    (">", ">"),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
];

pub(super) fn print(syntax: &Syntax) -> Option<String> {
    Some(format!("${{{}}}", term(syntax)?))
}

fn is_plain_name(name: &str) -> bool {
    name.chars().all(is_name_part)
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && !RESERVED.split(' ').any(|word| word == name)
}

fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Whether an engine sets this variable by itself inside a multi-instance activity.
pub(crate) fn is_loop_variable(name: &str) -> bool {
    name == "loopCounter" || name.starts_with("numberOf") && name.ends_with("Instances")
}

fn term(syntax: &Syntax) -> Option<String> {
    Some(match syntax {
        Syntax::Null => "null".into(),
        Syntax::Bool(value) => value.to_string(),
        Syntax::Number(number) => number.as_i64()?.to_string(),
        Syntax::String(text) => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        Syntax::Name(name) => {
            match RENAMED.iter().find(|(feel, juel)| name == feel || name == juel) {
                Some((feel, juel)) => (name == feel).then(|| juel.to_string())?,
                None => is_plain_name(name).then(|| name.to_string())?,
            }
        }
        Syntax::Negation(value) => format!("-{}", operand(value)?),
        Syntax::Binary(operator, sides) => {
            // JUEL's `+` takes texts for numbers, where FEEL's joins them.
            if *operator == Operator::Add && sides.iter().any(|it| matches!(it, Syntax::String(_)))
            {
                return None;
            }
            let (symbol, _) = OPERATORS.iter().find(|(_, feel)| *feel == operator.symbol())?;
            format!("{} {symbol} {}", operand(&sides[0])?, operand(&sides[1])?)
        }
        Syntax::Call(function, arguments) => match (&**function, &arguments[..]) {
            (Syntax::Name(name), [(None, value)]) if name == "not" => {
                format!("!{}", operand(value)?)
            }
            _ => return None,
        },
        _ => return None,
    })
}

fn operand(syntax: &Syntax) -> Option<String> {
    let text = term(syntax)?;
    let is_compound = matches!(syntax, Syntax::Binary(..)) || text.starts_with(['-', '!']);
    Some(if is_compound { format!("({text})") } else { text })
}

/// Reads `${...}` as the FEEL that means the same. The error names what has no such FEEL.
pub(crate) fn parse(text: &str) -> Result<Expression, String> {
    let inner =
        text.strip_prefix(['$', '#']).and_then(|it| it.strip_prefix('{')?.strip_suffix('}'));
    let mut rest = inner.ok_or("it is not of the form ${...}")?.trim();
    let mut feel = String::from("=");
    while !rest.is_empty() {
        let (word, after) = next_word(rest)?;
        let is_joined = feel == "=" || feel.ends_with('(') || word == ")";
        feel.push_str(if is_joined { "" } else { " " });
        feel.push_str(&word);
        rest = after.trim_start();
    }
    let expression = Expression::parse(&feel).map_err(|error| error.to_string())?;
    // What cannot be printed again, such as a call, would mean something else in FEEL.
    let is_shared = expression.syntax().and_then(term).is_some();
    is_shared.then_some(expression).ok_or_else(|| "it is more than a plain formula".into())
}

/// The first word in FEEL, and the text after it.
fn next_word(text: &str) -> Result<(String, &str), String> {
    if let Some((juel, feel)) = OPERATORS.iter().find(|(juel, _)| text.starts_with(juel)) {
        return Ok((feel.to_string(), &text[juel.len()..]));
    }
    let mut characters = text.chars();
    let first = characters.next().unwrap_or_default();
    let after = characters.as_str();
    match first {
        '(' | ')' => Ok((first.to_string(), after)),
        '!' if after.trim_start().starts_with('(') => Ok(("not(".into(), &after.trim_start()[1..])),
        '!' if after.trim_start().starts_with(is_name_part) => {
            next_word(after.trim_start()).map(|(name, after)| (format!("not({name})"), after))
        }
        '"' | '\'' => quoted(first, after),
        _ if is_name_part(first) => {
            let end = text.find(|it| !is_name_part(it)).unwrap_or(text.len());
            let (name, after) = text.split_at(end);
            let renamed = RENAMED.iter().find(|(_, juel)| *juel == name);
            Ok((renamed.map_or(name, |(feel, _)| feel).to_owned(), after))
        }
        _ => Err(format!("`{first}` is not part of a plain formula")),
    }
}

fn quoted(quote: char, text: &str) -> Result<(String, &str), String> {
    let (mut value, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => value.extend(characters.next()),
            _ if character == quote => {
                return Ok((Value::from(value.as_str()).to_string(), characters.as_str()));
            }
            _ => value.push(character),
        }
    }
    Err("a text in it is never closed".into())
}
