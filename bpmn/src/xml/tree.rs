//! An XML document as one flat list of elements that borrow from its text.
//!
//! BPMN refers forwards (a process to the messages after it), so the reader needs the whole
//! document at hand. A flat list costs two allocations, and no recursion to build or to drop.

use std::borrow::Cow;
use std::error::Error;
use std::fmt::Display;
use std::ops::Range;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesRef, Event};
use quick_xml::{Reader, XmlVersion};

use super::{
    BPMN_NAMESPACE, BPMNDI_NAMESPACE, DC_NAMESPACE, DI_NAMESPACE, ZEEBE_NAMESPACE, is_forbidden,
    limits,
};
use crate::Problem;

/// The namespaces that the reader tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Namespace {
    Bpmn,
    Zeebe,
    Diagram,
    Dmn,
    Other,
}

/// A parsed document.
pub(super) struct Tree<'a> {
    entries: Vec<Entry<'a>>,
    attributes: Vec<(&'a str, Cow<'a, str>)>,
    /// The first character that XML forbids. quick-xml lets those pass.
    pub(super) forbidden: Option<Problem>,
}

struct Entry<'a> {
    namespace: Namespace,
    name: &'a str,
    line: u32,
    attributes: Range<u32>,
    /// The index after its last descendant.
    end: u32,
    text: Cow<'a, str>,
}

/// One element of a [`Tree`].
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    tree: &'a Tree<'a>,
    index: u32,
}

struct Parser<'a> {
    source: &'a str,
    tree: Tree<'a>,
    /// The open elements, each with the number of bindings outside it.
    open: Vec<(usize, usize)>,
    /// The prefixes in force, the innermost last; `None` is the default namespace.
    bindings: Vec<(Option<&'a str>, Namespace)>,
    line: u32,
    counted_bytes: usize,
}

pub(super) fn count_lines(bytes: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', bytes).count() as u32
}

impl<'a> Tree<'a> {
    pub(super) fn parse(source: &'a str) -> Result<Self, Problem> {
        // The event reader would skip a second byte order mark without counting its bytes.
        let source = source.trim_start_matches('\u{feff}');
        let tree = Tree {
            entries: Vec::with_capacity(source.len() / 40),
            attributes: Vec::with_capacity(source.len() / 20),
            forbidden: forbidden(source, 1),
        };
        let (open, bindings) = (Vec::with_capacity(8), Vec::with_capacity(8));
        let mut parser = Parser { source, tree, open, bindings, line: 1, counted_bytes: 0 };
        match parser.run() {
            Ok(()) => Ok(parser.tree),
            Err(cause) => Err(Problem::at_line(parser.line, cause)),
        }
    }

    pub(super) fn root(&'a self) -> Element<'a> {
        Element { tree: self, index: 0 }
    }

    /// The elements of one namespace, at any depth.
    pub(super) fn elements(&'a self, namespace: Namespace) -> impl Iterator<Item = Element<'a>> {
        let all = (0..self.entries.len() as u32).map(|index| Element { tree: self, index });
        all.filter(move |element| element.entry().namespace == namespace)
    }
}

fn malformed(error: impl Display) -> String {
    format!("the XML is malformed: {error}")
}

/// quick-xml's errors say what is wrong only in their source.
fn explained(error: quick_xml::Error) -> String {
    malformed(error.source().unwrap_or(&error))
}

impl<'a> Parser<'a> {
    fn run(&mut self) -> Result<(), String> {
        let mut reader = Reader::from_str(self.source);
        loop {
            // Indentation is passed over, but not a space that follows an entity.
            reader.config_mut().trim_text_start = !self.has_text();
            let event = reader.read_event().map_err(|error| {
                self.move_to(reader.error_position() as usize);
                explained(error)
            })?;
            let end = reader.buffer_position() as usize;
            match event {
                Event::Start(tag) => {
                    self.start(end - 1 - tag.len()..end - 1, tag.name().0.len())?
                }
                Event::Empty(tag) => {
                    self.start(end - 2 - tag.len()..end - 2, tag.name().0.len())?;
                    self.end();
                }
                Event::End(_) => self.end(),
                Event::Text(text) => self.text(text.xml10_content(), end)?,
                Event::CData(text) => self.text(text.xml10_content(), end)?,
                Event::GeneralRef(reference) => {
                    self.move_to(end);
                    let text = resolve(&reference)?;
                    self.tree.forbidden =
                        self.tree.forbidden.take().or_else(|| forbidden(&text, self.line));
                    self.text(text, end)?;
                }
                Event::Eof => break,
                Event::Decl(_) | Event::PI(_) | Event::Comment(_) | Event::DocType(_) => {}
            }
        }
        if let Some(&(index, _)) = self.open.last() {
            let entry = &self.tree.entries[index];
            self.line = entry.line;
            return Err(malformed(format_args!("<{}> is never closed", entry.name)));
        }
        if self.tree.entries.is_empty() {
            return Err("the file holds no XML element".into());
        }
        Ok(())
    }

    fn move_to(&mut self, offset: usize) {
        if let Some(passed) = self.source.as_bytes().get(self.counted_bytes..offset) {
            self.line += count_lines(passed);
            self.counted_bytes = offset;
        }
    }

    fn start(&mut self, tag: Range<usize>, name_bytes: usize) -> Result<(), String> {
        self.move_to(tag.start);
        let index = self.tree.entries.len();
        if index > 0 && self.open.is_empty() {
            return Err(malformed("there is a second root element"));
        }
        within(index, limits::XML_ELEMENTS, "XML elements")?;
        within(self.open.len(), limits::XML_DEPTH, "levels of XML nesting")?;
        self.open.push((index, self.bindings.len()));
        let tag = &self.source[tag];
        let attributes = self.attributes(tag, name_bytes)?;
        let name = &tag[..name_bytes];
        let (prefix, name) = match name.bytes().position(|byte| byte == b':') {
            Some(colon) => (Some(&name[..colon]), &name[colon + 1..]),
            None => (None, name),
        };
        let namespace = match (self.bindings.iter().rfind(|(bound, _)| *bound == prefix), prefix) {
            (Some(&(_, namespace)), _) => namespace,
            (None, None) => Namespace::Other,
            (None, Some(prefix)) => {
                return Err(malformed(format_args!("the prefix {prefix} is not declared")));
            }
        };
        let (line, text) = (self.line, Cow::Borrowed(""));
        self.tree.entries.push(Entry { namespace, name, line, attributes, end: 0, text });
        Ok(())
    }

    fn attributes(&mut self, tag: &'a str, name_bytes: usize) -> Result<Range<u32>, String> {
        let all = &mut self.tree.attributes;
        let first = all.len();
        // quick-xml's own check for repeats allocates for every element.
        for attribute in Attributes::new(tag, name_bytes).with_checks(false) {
            let attribute = attribute.map_err(malformed)?;
            let key = attribute.key.0;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(explained)?;
            if let Cow::Owned(unescaped) = &value {
                self.tree.forbidden =
                    self.tree.forbidden.take().or_else(|| forbidden(unescaped, self.line));
            }
            within(all.len() - first, limits::ATTRIBUTES, "attributes on one element")?;
            if all[first..].iter().any(|(earlier, _)| *earlier == key) {
                return Err(malformed(format_args!("the attribute {key} is repeated")));
            }
            let prefix = key.strip_prefix("xmlns:");
            if prefix.is_some() || key == "xmlns" {
                within(self.bindings.len(), limits::ATTRIBUTES, "namespace declarations")?;
                let namespace = match &*value {
                    BPMN_NAMESPACE => Namespace::Bpmn,
                    ZEEBE_NAMESPACE => Namespace::Zeebe,
                    BPMNDI_NAMESPACE | DC_NAMESPACE | DI_NAMESPACE => Namespace::Diagram,
                    uri if super::DMN_NAMESPACES.contains(&uri) => Namespace::Dmn,
                    _ => Namespace::Other,
                };
                self.bindings.push((prefix, namespace));
            }
            all.push((key, value));
        }
        Ok(first as u32..all.len() as u32)
    }

    fn end(&mut self) {
        if let Some((index, bindings)) = self.open.pop() {
            self.tree.entries[index].end = self.tree.entries.len() as u32;
            self.bindings.truncate(bindings);
        }
    }

    /// Whether the innermost open element has text so far.
    fn has_text(&self) -> bool {
        self.open.last().is_some_and(|&(index, _)| !self.tree.entries[index].text.is_empty())
    }

    fn text(&mut self, text: Cow<'a, str>, end: usize) -> Result<(), String> {
        let Some(&(index, _)) = self.open.last() else {
            self.move_to(end.saturating_sub(text.trim_start().len()));
            return Err(malformed("there is text outside the root element"));
        };
        match &mut self.tree.entries[index].text {
            held if held.is_empty() => *held = text,
            held => held.to_mut().push_str(&text),
        }
        Ok(())
    }
}

fn within(count: usize, limit: usize, what: &str) -> Result<(), String> {
    if count < limit {
        Ok(())
    } else {
        Err(format!("the file is over the limit of {limit} {what}"))
    }
}

/// The first character that XML forbids, in a text that starts on this line.
fn forbidden(text: &str, line: u32) -> Option<Problem> {
    // This first pass has no early exit, so that the compiler can vectorize it.
    let is_suspect = |byte: u8| (byte < b' ' && byte != b'\n') || byte == 0xef;
    if !text.bytes().fold(false, |any, byte| any | is_suspect(byte)) {
        return None;
    }
    let (offset, character) = text.char_indices().find(|&(_, it)| is_forbidden(it))?;
    let code = u32::from(character);
    let cause = malformed(format_args!("the character U+{code:04X} is not allowed"));
    Some(Problem::at_line(line + count_lines(&text.as_bytes()[..offset]), cause))
}

fn resolve(reference: &BytesRef<'_>) -> Result<Cow<'static, str>, String> {
    if let Some(character) = reference.resolve_char_ref().map_err(explained)? {
        return Ok(character.to_string().into());
    }
    resolve_xml_entity(reference)
        .map(Cow::Borrowed)
        .ok_or_else(|| format!("the entity &{}; is not expanded; write its text", &**reference))
}

impl<'a> Element<'a> {
    fn entry(self) -> &'a Entry<'a> {
        &self.tree.entries[self.index as usize]
    }

    /// Its name without the prefix.
    pub(super) fn name(self) -> &'a str {
        self.entry().name
    }

    pub(super) fn line(self) -> u32 {
        self.entry().line
    }

    pub(super) fn is(self, namespace: Namespace, name: &str) -> bool {
        self.entry().namespace == namespace && self.name() == name
    }

    /// Its trimmed text, unless that is empty.
    pub(super) fn text(self) -> Option<&'a str> {
        Some(self.entry().text.trim()).filter(|text| !text.is_empty())
    }

    /// Its attributes, their names as written.
    pub(super) fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let Range { start, end } = self.entry().attributes;
        let attributes = &self.tree.attributes[start as usize..end as usize];
        attributes.iter().map(|(key, value)| (*key, &**value))
    }

    /// An attribute's value. Modelers write an empty one for a field left blank, so it is none.
    pub(super) fn attribute(self, name: &str) -> Option<&'a str> {
        self.attributes()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| value)
            .filter(|v| !v.is_empty())
    }

    /// The id that an attribute names. The schema allows a prefix before it.
    pub(super) fn reference(self, name: &str) -> Option<&'a str> {
        self.attribute(name).map(without_prefix)
    }

    /// A boolean attribute.
    pub(super) fn flag(self, name: &str, default: bool) -> bool {
        self.attribute(name).map_or(default, |value| matches!(value.trim(), "true" | "1"))
    }

    /// Whether it interrupts, if it is a boundary event or the start of an event subprocess.
    pub(super) fn interrupts(self) -> bool {
        self.flag("cancelActivity", true) && self.flag("isInterrupting", true)
    }

    /// Its children in one namespace.
    pub(super) fn children(self, namespace: Namespace) -> impl Iterator<Item = Element<'a>> {
        let (mut index, end) = (self.index + 1, self.entry().end);
        let next = move || {
            let child = (index < end).then_some(Element { index, ..self })?;
            index = child.entry().end;
            Some(child)
        };
        std::iter::from_fn(next).filter(move |child| child.entry().namespace == namespace)
    }

    /// Its children in one namespace that have an id, each with that id.
    pub(super) fn children_by_id(
        self,
        namespace: Namespace,
    ) -> impl Iterator<Item = (&'a str, Element<'a>)> {
        self.children(namespace).filter_map(|child| Some((child.attribute("id")?, child)))
    }

    pub(super) fn child(self, namespace: Namespace, name: &str) -> Option<Element<'a>> {
        self.children(namespace).find(|child| child.name() == name)
    }
}

pub(super) fn without_prefix(reference: &str) -> &str {
    let start = reference.bytes().rposition(|byte| byte == b':').map_or(0, |colon| colon + 1);
    reference[start..].trim_ascii()
}
