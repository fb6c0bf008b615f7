//! Reads FEEL's words, symbols and literals, on the parser's demand.

use super::{Number, SyntaxError};
use crate::Text;

/// Words that cannot name a variable without backticks.
const RESERVED: [&str; 11] =
    ["null", "true", "false", "function", "in", "return", "then", "else", "satisfies", "and", "or"];

/// A place in the source, always past any space and comments. Copy it to look ahead.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'s> {
    source: &'s str,
    rest: &'s str,
}

pub(super) fn is_reserved(word: &str) -> bool {
    RESERVED.contains(&word)
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

fn without_comment(text: &str) -> &str {
    let starts = ["//", "/*"].into_iter().filter_map(|start| text.find(start));
    text[..starts.min().unwrap_or(text.len())].trim_end()
}

impl<'s> Scanner<'s> {
    pub(super) fn new(source: &'s str) -> Self {
        let mut scanner = Scanner { source, rest: source };
        scanner.advance(0);
        scanner
    }

    pub(super) fn rest(&self) -> &'s str {
        self.rest
    }

    pub(super) fn advance(&mut self, byte_count: usize) {
        self.rest = self.rest[byte_count..].trim_start();
        while self.rest.starts_with('/') {
            let after_comment = if self.rest.starts_with("//") {
                self.rest.split_once('\n').map_or("", |(_, after)| after)
            } else if let Some(comment) = self.rest.strip_prefix("/*")
                && let Some((_, after)) = comment.split_once("*/")
            {
                after
            } else {
                break;
            };
            self.rest = after_comment.trim_start();
        }
    }

    pub(super) fn expected(&self, what: &str) -> SyntaxError {
        let place = self.source[..self.source.len() - self.rest.len()].chars().count() + 1;
        let found: String = self.rest.chars().take_while(|&next| next != '\n').take(20).collect();
        SyntaxError(match found.as_str() {
            "" => format!("expected {what} at the end"),
            found => format!("expected {what} at character {place}, found `{found}`"),
        })
    }

    /// The word that comes next, or nothing.
    pub(super) fn word(&self) -> &'s str {
        if self.rest.starts_with(|first: char| first.is_ascii_digit()) {
            return "";
        }
        // Nearly every word is ASCII, which needs no decoding.
        let ascii_bytes = self.rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let end = self.rest[ascii_bytes..].find(|next| !is_name_part(next));
        end.map_or(self.rest, |end| &self.rest[..ascii_bytes + end])
    }

    /// Takes this symbol or whole word, if it comes next.
    #[inline]
    pub(super) fn take(&mut self, token: &str) -> bool {
        let is_next = self.rest.strip_prefix(token).is_some_and(|after| {
            !(token.ends_with(is_name_part) && after.starts_with(is_name_part))
        });
        if is_next {
            self.advance(token.len());
        }
        is_next
    }

    /// Takes all of these words, or none.
    pub(super) fn take_phrase(&mut self, phrase: &str) -> bool {
        if self.rest.bytes().next() != phrase.bytes().next() {
            return false;
        }
        let mut ahead = *self;
        let is_next = phrase.split(' ').all(|word| ahead.take(word));
        if is_next {
            *self = ahead;
        }
        is_next
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<(), SyntaxError> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// One word, or anything between backticks.
    pub(super) fn name(&mut self) -> Option<Text> {
        let (name, length) = match self.rest.strip_prefix('`') {
            Some(quoted) => quoted.split_once('`').map(|(name, _)| (name, name.len() + 2))?,
            None => {
                let word = self.word();
                (word, word.len())
            }
        };
        (!name.is_empty()).then(|| {
            self.advance(length);
            name.into()
        })
    }

    /// A name of several words, as functions, parameters and context keys have.
    pub(super) fn spaced_name(&mut self, may_continue: fn(&str) -> bool) -> Option<Text> {
        let start = *self;
        let mut name = self.name()?;
        let first_end = self.rest.len();
        while !self.word().is_empty() && may_continue(self.word()) {
            self.advance(self.word().len());
        }
        if self.rest.len() < first_end {
            name = self.taken_since(start).into();
        }
        Some(name)
    }

    /// The words that were taken, with the spaces between them. Camunda counts those in a name.
    pub(super) fn taken_since(&self, start: Scanner<'s>) -> &'s str {
        without_comment(&start.rest[..start.rest.len() - self.rest.len()])
    }

    /// Whether a comment or a line break stands between the words that were taken.
    pub(super) fn has_broken_words_since(&self, start: Scanner<'s>) -> bool {
        let mut words = start;
        words.name();
        let is_one_word = words.rest.len() <= self.rest.len();
        let taken = start.rest[..start.rest.len() - self.rest.len()].trim_end();
        !is_one_word && taken.contains(['/', '\n', '\t'])
    }

    /// A context's key without quotes, which may hold spaces and most symbols.
    pub(super) fn bare_key(&mut self) -> Option<Text> {
        let key = self.rest.split(['"', '{', '}', ':', ',', '[', ']', '`']).next()?;
        let key = without_comment(key);
        if key.is_empty() {
            return self.name();
        }
        self.advance(key.len());
        Some(key.into())
    }

    pub(super) fn number(&mut self) -> Option<Number> {
        let digit_count = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
        let mut length = digit_count(self.rest);
        if let Some(fraction @ 1..) = self.rest[length..].strip_prefix('.').map(digit_count) {
            length += 1 + fraction;
        }
        let number = Number::parse(&self.rest[..length])?;
        self.advance(length);
        Some(number)
    }

    pub(super) fn string(&mut self) -> Result<Text, SyntaxError> {
        let body = self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let mut is_escaped = false;
        let length = body.bytes().position(|byte| {
            let is_end = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        });
        let body = &body[..length.ok_or_else(|| self.expected("a string that ends"))?];
        self.advance(body.len() + 2);
        Ok(if body.contains('\\') { unescape(body).into() } else { body.into() })
    }
}

/// Any other escape keeps its backslash, so that `"\d"` works as a pattern. Camunda reads no `\u`.
fn unescape(body: &str) -> String {
    let mut text = String::new();
    let mut characters = body.chars();
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            None => text.push(character),
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some('b') => text.push('\u{8}'),
            Some('f') => text.push('\u{c}'),
            Some(same @ ('"' | '\'' | '\\')) => text.push(same),
            Some(other) => text.extend([character, other]),
        }
    }
    text
}
