//! Builds XML element by element, on top of quick-xml's writer.

use std::borrow::Cow;

use quick_xml::escape::partial_escape;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};
use quick_xml::name::QName;

use crate::Expression;
use crate::xml::is_forbidden;

/// XML under construction. An element that gets no content is closed as `<a/>`.
pub(super) struct Markup {
    writer: quick_xml::Writer<Vec<u8>>,
    /// The names of the open elements, outermost first.
    open: Vec<&'static str>,
    /// The start tags of the innermost open elements. They are held back until they get content.
    unwritten: Vec<BytesStart<'static>>,
}

impl Markup {
    pub(super) fn new(capacity_bytes: usize, is_indented: bool) -> Self {
        let bytes = Vec::with_capacity(capacity_bytes);
        let writer = if is_indented {
            quick_xml::Writer::new_with_indent(bytes, ' ', 2)
        } else {
            quick_xml::Writer::new(bytes)
        };
        let mut markup = Markup { writer, open: Vec::new(), unwritten: Vec::new() };
        if is_indented {
            markup.write(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)));
        }
        markup
    }

    pub(super) fn finish(self) -> String {
        String::from_utf8(self.writer.into_inner()).expect("only text was written") + "\n"
    }

    pub(super) fn open(&mut self, name: &'static str) -> &mut Self {
        self.open.push(name);
        self.unwritten.push(BytesStart::new(name));
        self
    }

    pub(super) fn attribute(&mut self, name: &str, value: &str) -> &mut Self {
        // quick-xml's escaping of attributes would also replace apostrophes, which people must
        // read.
        let mut value = escaped(value);
        // A parser turns the line breaks and tabs of an attribute into spaces.
        if value.contains(['\n', '\t']) {
            value = value.replace('\n', "&#10;").replace('\t', "&#9;").into();
        }
        let tag = self.unwritten.last_mut().expect("attributes come before content");
        tag.push_attribute(Attribute { key: QName(name), value });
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
        let end = self.unwritten.pop().map_or(Event::End(BytesEnd::new(name)), Event::Empty);
        self.write(end);
        self
    }

    /// Closes the element that was just opened, with text as its content.
    pub(super) fn close_with_text(&mut self, text: &str) {
        self.write(Event::Text(BytesText::from_escaped(escaped(text))));
        self.close();
    }

    /// Writes an element only if `content` gives it an attribute or a child.
    pub(super) fn unless_empty(&mut self, name: &'static str, content: impl FnOnce(&mut Self)) {
        content(self.open(name));
        if self.unwritten.pop_if(|tag| tag.attributes_raw().is_empty()).is_some() {
            self.open.pop();
        } else {
            self.close();
        }
    }

    /// Writes the start tags that were held back, and then the event.
    fn write(&mut self, event: Event<'_>) {
        for event in self.unwritten.drain(..).map(Event::Start).chain([event]) {
            self.writer.write_event(event).expect("writing to memory does not fail");
        }
    }
}

/// XML cannot hold most control characters, even as references, so each becomes U+FFFD.
fn escaped(text: &str) -> Cow<'_, str> {
    if text.contains(is_forbidden) {
        partial_escape(text.replace(is_forbidden, "\u{FFFD}"))
    } else {
        partial_escape(text)
    }
}
