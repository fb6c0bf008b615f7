//! Finds the words, `:name` parameters and semicolons in SQL, outside its strings and comments.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Word,
    Parameter,
    Semicolon,
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub range: Range<usize>,
}

impl Token<'_> {
    pub fn is_one_of(&self, words: &[&str]) -> bool {
        self.kind == Kind::Word && words.iter().any(|word| word.eq_ignore_ascii_case(self.text))
    }
}

/// Whether the token at an index is one of these words.
pub(crate) fn is_at(tokens: &[Token], index: usize, words: &[&str]) -> bool {
    tokens.get(index).is_some_and(|token| token.is_one_of(words))
}

/// Where in its SQL a statement of [`statements`] stands.
pub(crate) fn range_of(statement: &[Token]) -> Range<usize> {
    statement[0].range.start..statement[statement.len() - 1].range.end
}

fn begins_word(letter: char) -> bool {
    letter.is_alphabetic() || letter == '_'
}

fn word_length(text: &str, also: char) -> usize {
    text.find(|it: char| !begins_word(it) && !it.is_ascii_digit() && it != also)
        .unwrap_or(text.len())
}

/// The tokens of each statement, without its semicolon.
pub(crate) fn statements(sql: &str) -> Vec<Vec<Token<'_>>> {
    let tokens = tokens(sql);
    let statements = tokens.split(|token| token.kind == Kind::Semicolon);
    statements.filter(|tokens| !tokens.is_empty()).map(<[_]>::to_vec).collect()
}

/// A string or comment that is never closed runs to the end, for the server to refuse.
pub(crate) fn tokens(sql: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(letter) = sql[at..].chars().next() {
        let rest = &sql[at..];
        let through = |start: usize, end: &str| {
            rest[start..].find(end).map_or(rest.len(), |it| start + it + end.len())
        };
        // In the slice `list[1:last]` the colon follows a value; a parameter never does.
        let follows_value = sql[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_');
        let (kind, length) = match letter {
            _ if letter.is_whitespace() => (None, letter.len_utf8()),
            '-' if rest.starts_with("--") => (None, through(2, "\n")),
            '/' if rest.starts_with("/*") => (None, comment_length(rest)),
            '\'' | '"' => (Some(Kind::Other), through(1, &rest[..1])),
            'e' | 'E' if rest[1..].starts_with('\'') => (Some(Kind::Other), escaped_length(rest)),
            '$' if rest[1 + word_length(&rest[1..], '_')..].starts_with('$') => {
                let tag = &rest[..word_length(&rest[1..], '_') + 2];
                (Some(Kind::Other), through(tag.len(), tag))
            }
            ':' if rest.starts_with("::") => (Some(Kind::Other), 2),
            ':' if rest[1..].starts_with(begins_word) && !follows_value => {
                (Some(Kind::Parameter), 1 + word_length(&rest[1..], '.'))
            }
            ';' => (Some(Kind::Semicolon), 1),
            _ if begins_word(letter) => (Some(Kind::Word), word_length(rest, '$')),
            _ => (Some(Kind::Other), letter.len_utf8()),
        };
        tokens.extend(kind.map(|kind| Token {
            kind,
            text: &rest[..length],
            range: at..at + length,
        }));
        at += length;
    }
    tokens
}

/// Block comments nest.
fn comment_length(text: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while at < text.len() {
        let change = match text.as_bytes()[at..] {
            [b'/', b'*', ..] => 1,
            [b'*', b'/', ..] => -1,
            _ => 0,
        };
        depth += change;
        at += if change == 0 { 1 } else { 2 };
        if depth == 0 {
            break;
        }
    }
    at
}

/// In `E'...'` a backslash escapes, and a doubled quote does not end the string.
fn escaped_length(text: &str) -> usize {
    let mut at = 2;
    while at < text.len() {
        match text.as_bytes()[at..] {
            [b'\\', ..] | [b'\'', b'\'', ..] => at += 2,
            [b'\'', ..] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(sql: &str, expected: &[&[&str]]) {
        let names = |tokens: Vec<Token<'_>>| -> Vec<String> {
            tokens.iter().filter(|it| it.kind == Kind::Parameter).map(|it| it.text.into()).collect()
        };
        assert_eq!(statements(sql).into_iter().map(names).collect::<Vec<_>>(), expected, "{sql}");
    }

    #[test]
    fn parameters_and_semicolons_count_only_in_code() {
        check("SELECT :a::int, :b.c; SELECT :é;", &[&[":a", ":b.c"], &[":é"]]);
        check("SELECT ':a;''', \":b;\", E'\\':c;', list[1:d], :e", &[&[":e"]]);
        check("DO $x$ :a; $$ :b $x$; -- :c;\n/* /* :d */ ; :e */ SELECT $1, :f", &[&[], &[":f"]]);
        check("SELECT :a, 'never closed :b é", &[&[":a"]]);
        check("/* é", &[]);
    }
}
