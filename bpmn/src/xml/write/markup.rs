//! Tags, attributes and escaped text.

use crate::Expression;

/// XML under construction. An element that gets no content is closed as `<a/>`.
pub(super) struct Markup {
    out: String,
    open: Vec<&'static str>,
    /// Whether the last start tag still takes attributes.
    in_tag: bool,
    is_indented: bool,
}

impl Markup {
    pub(super) fn new(capacity_bytes: usize, is_indented: bool) -> Self {
        let mut out = String::with_capacity(capacity_bytes);
        if is_indented {
            out.push_str(r#"<?xml version="1.0" encoding="UTF-8"?>"#);
        }
        Markup { out, open: Vec::with_capacity(8), in_tag: false, is_indented }
    }

    pub(super) fn finish(mut self) -> String {
        self.out.push('\n');
        self.out
    }

    pub(super) fn open(&mut self, name: &'static str) -> &mut Self {
        if self.in_tag {
            self.out.push('>');
        }
        self.indent();
        self.out.push('<');
        self.out.push_str(name);
        self.open.push(name);
        self.in_tag = true;
        self
    }

    pub(super) fn attribute(&mut self, name: &str, value: &str) -> &mut Self {
        self.out.push(' ');
        self.out.push_str(name);
        self.out.push_str("=\"");
        self.escape(value, true);
        self.out.push('"');
        self
    }

    pub(super) fn optional(&mut self, name: &str, value: Option<&str>) -> &mut Self {
        match value {
            Some(value) => self.attribute(name, value),
            None => self,
        }
    }

    pub(super) fn expression(&mut self, name: &str, value: &Option<Expression>) -> &mut Self {
        self.optional(name, value.as_ref().map(Expression::source))
    }

    /// Writes a boolean attribute unless it has its default value.
    pub(super) fn flag(&mut self, name: &str, value: bool, default: bool) -> &mut Self {
        self.optional(name, (value != default).then_some(if value { "true" } else { "false" }))
    }

    pub(super) fn close(&mut self) -> &mut Self {
        let name = self.open.pop().expect("an element is open");
        if self.in_tag {
            self.out.push_str("/>");
        } else {
            self.indent();
            self.end_tag(name);
        }
        self.in_tag = false;
        self
    }

    /// Closes the element that was just opened, with text as its content.
    pub(super) fn close_with_text(&mut self, text: &str) {
        let name = self.open.pop().expect("an element is open");
        self.out.push('>');
        self.escape(text, false);
        self.end_tag(name);
        self.in_tag = false;
    }

    /// Writes an element only if `content` puts something in it.
    pub(super) fn unless_empty(&mut self, name: &'static str, content: impl FnOnce(&mut Self)) {
        let (before_bytes, in_tag) = (self.out.len(), self.in_tag);
        let empty_bytes = self.open(name).out.len();
        content(self);
        if self.out.len() > empty_bytes {
            self.close();
        } else {
            self.open.pop();
            self.out.truncate(before_bytes);
            self.in_tag = in_tag;
        }
    }

    fn end_tag(&mut self, name: &str) {
        self.out.push_str("</");
        self.out.push_str(name);
        self.out.push('>');
    }

    fn indent(&mut self) {
        if self.is_indented {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n("  ", self.open.len()));
        }
    }

    /// A parser turns the line breaks and tabs of an attribute into spaces, so they are escaped too.
    fn escape(&mut self, text: &str, in_attribute: bool) {
        let is_plain = |byte: u8| !matches!(byte, ..b' ' | b'<' | b'>' | b'&' | b'"' | 0xEF);
        if text.bytes().all(is_plain) {
            return self.out.push_str(text);
        }
        for character in text.chars() {
            match character {
                '<' => self.out.push_str("&lt;"),
                '>' => self.out.push_str("&gt;"),
                '&' => self.out.push_str("&amp;"),
                '\r' => self.out.push_str("&#13;"),
                '"' if in_attribute => self.out.push_str("&quot;"),
                '\n' if in_attribute => self.out.push_str("&#10;"),
                '\t' if in_attribute => self.out.push_str("&#9;"),
                _ if crate::xml::is_forbidden(character) => {
                    self.out.push(char::REPLACEMENT_CHARACTER)
                }
                _ => self.out.push(character),
            }
        }
    }
}
