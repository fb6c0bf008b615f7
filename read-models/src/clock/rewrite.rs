//! Turns each reading of the server's clock in SQL into a call of a function in `functions.sql`.

use std::ops::Range;

use crate::lexer::{self, Token};

const FUNCTIONS: [&str; 5] =
    ["now", "transaction_timestamp", "statement_timestamp", "clock_timestamp", "timeofday"];

/// The keywords that read the clock, each with its type.
const KEYWORDS: [(&str, &str); 5] = [
    ("current_timestamp", "timestamptz"),
    ("localtimestamp", "timestamp"),
    ("current_date", "date"),
    ("current_time", "timetz"),
    ("localtime", "time"),
];

const LITERALS: [&str; 4] = ["'now'", "'today'", "'tomorrow'", "'yesterday'"];
const TIME_TYPES: [&str; 5] = ["timestamptz", "timestamp", "date", "timetz", "time"];

/// A part of the SQL, and the text that takes its place.
type Replacement = (Range<usize>, String);

#[derive(Clone, Copy)]
pub(super) struct Rewriter {
    /// Whether the schema has a function or table named `age`, which is then left alone.
    pub has_own_age: bool,
}

impl Rewriter {
    /// The statement on the check's clock, or `None` if it reads no clock.
    pub fn statement(self, sql: &str) -> Option<String> {
        self.rewrite(sql, false)
    }

    /// The same for a definition as the server prints it, which has a function's body in dollar quotes.
    pub fn definition(self, sql: &str) -> Option<String> {
        self.rewrite(sql, true)
    }

    fn rewrite(self, sql: &str, has_bodies: bool) -> Option<String> {
        let tokens = lexer::tokens(sql);
        let (mut text, mut copied) = (String::new(), 0);
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..index], &tokens[index + 1..]);
            let replacement = function(before, token, after)
                .or_else(|| keyword(before, token, after))
                .or_else(|| literal(before, token, after))
                .or_else(|| self.age(before, token, after))
                .or_else(|| self.body(token).filter(|_| has_bodies));
            if let Some((range, replacement)) = replacement {
                text += &sql[copied..range.start];
                text += &replacement;
                copied = range.end;
            }
        }
        (copied > 0).then(|| text + &sql[copied..])
    }

    fn body(self, token: &Token) -> Option<Replacement> {
        let tag = &token.text[..token.text.strip_prefix('$')?.find('$')? + 2];
        let body = token.text[tag.len()..].strip_suffix(tag)?;
        Some((token.range.clone(), format!("{tag}{}{tag}", self.statement(body)?)))
    }

    /// With one argument, `age` counts from the current date.
    fn age(self, before: &[Token], token: &Token, after: &[Token]) -> Option<Replacement> {
        let is_call = token.is_one_of(&["age"]) && after.first()?.text == "(";
        let is_alias = before.last().is_some_and(|it| it.is_one_of(&["AS", "WITH"]));
        if !is_call || is_alias || self.has_own_age {
            return None;
        }
        let mut depth = 0;
        for token in after {
            match token.text {
                "(" | "[" => depth += 1,
                ")" if depth == 1 => break,
                ")" | "]" => depth -= 1,
                "," if depth == 1 => return None,
                _ => {}
            }
        }
        Some((after[0].range.clone(), r#"(twinrun_clock."current_date"(), "#.into()))
    }
}

fn function(before: &[Token], token: &Token, after: &[Token]) -> Option<Replacement> {
    let has_no_arguments =
        matches!(after, [open, close, ..] if (open.text, close.text) == ("(", ")"));
    if !token.is_one_of(&FUNCTIONS) || !has_no_arguments {
        return None;
    }
    let start = match before {
        [.., schema, dot] if dot.text == "." => {
            schema.is_one_of(&["pg_catalog"]).then_some(schema)?
        }
        _ => token,
    };
    let name = token.text.to_ascii_lowercase();
    Some((start.range.start..token.range.end, format!(r#"twinrun_clock."{name}""#)))
}

fn keyword(before: &[Token], token: &Token, after: &[Token]) -> Option<Replacement> {
    let (name, type_name) = KEYWORDS.iter().find(|(name, _)| token.is_one_of(&[name]))?;
    if before.last().is_some_and(|it| it.text == "." || it.is_one_of(&["AS"])) {
        return None;
    }
    let mut call = format!(r#"twinrun_clock."{name}"()"#);
    // A precision such as `(3)` stays where it is, and becomes that of a cast.
    if after.first().is_some_and(|it| it.text == "(") {
        call += &format!("::{type_name}");
    }
    Some((token.range.clone(), call))
}

/// A literal such as `'today'` reads the clock where it is cast to a time.
fn literal(before: &[Token], token: &Token, after: &[Token]) -> Option<Replacement> {
    if !LITERALS.iter().any(|it| it.eq_ignore_ascii_case(token.text)) {
        return None;
    }
    let call = format!("twinrun_clock.literal({})", token.text);
    if let Some(type_name) = before.last().filter(|it| it.is_one_of(&TIME_TYPES)) {
        let range = type_name.range.start..token.range.end;
        return Some((range, format!("{call}::{}", type_name.text)));
    }
    let is_in_cast = matches!(before, [.., cast, _] if cast.is_one_of(&["CAST"]));
    let leads_to_type = |it: &&Token| {
        ["::", ")"].contains(&it.text)
            || it.is_one_of(&["text"])
            || is_in_cast && it.is_one_of(&["AS"])
    };
    let target = after.iter().find(|it| !leads_to_type(it))?;
    let is_cast = is_in_cast || after[0].text == "::";
    (is_cast && target.is_one_of(&TIME_TYPES)).then(|| (token.range.clone(), call))
}

#[cfg(test)]
mod tests {
    use super::Rewriter;

    #[test]
    fn what_only_looks_like_the_clock_is_left_alone() {
        for sql in [
            "SELECT now, 'now()', \"current_date\", $$ now() $$ -- now()",
            "SELECT own.now(), t.localtime, 1 AS current_date, now(1)",
            "SELECT 'now', 'today' AS date, 'now'::text, CAST('now' AS text)",
            "SELECT age, age(a, b), age(f(a), b) FROM t AS age(a)",
        ] {
            assert_eq!(Rewriter { has_own_age: false }.statement(sql), None, "{sql}");
        }
        assert_eq!(Rewriter { has_own_age: true }.statement("SELECT age(person)"), None);
    }
}
