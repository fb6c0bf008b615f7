//! Runs the test cases of the DMN Technology Compatibility Kit.

use std::fs;
use std::path::Path;

use quick_xml::events::Event;
use twinrun_bpmn::dmn::DecisionGraph;
use twinrun_bpmn::{Value, Variables};

/// An element of a file of test cases.
#[derive(Default)]
struct Element {
    tag: String,
    name: String,
    type_name: String,
    is_nil: bool,
    text: String,
    children: Vec<Element>,
}

fn parse(xml: &str) -> Element {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut open = vec![Element::default()];
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) => {
                let attribute = |name| {
                    let found = tag.try_get_attribute(name).unwrap();
                    found.map(|it| it.value.to_string()).unwrap_or_default()
                };
                open.push(Element {
                    tag: tag.name().0.into(),
                    name: attribute("name"),
                    type_name: attribute("xsi:type"),
                    is_nil: attribute("xsi:nil") == "true",
                    ..Element::default()
                });
            }
            Event::Text(text) => open.last_mut().unwrap().text += &text.xml10_content(),
            Event::End(_) => {
                let closed = open.pop().unwrap();
                open.last_mut().unwrap().children.push(closed);
            }
            Event::Eof => return open.remove(0).children.remove(0),
            _ => {}
        }
    }
}

impl Element {
    fn all<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    fn entries(&self, tag: &str) -> Variables {
        self.all(tag).map(|child| (child.name.as_str().into(), child.value())).collect()
    }

    fn value(&self) -> Value {
        let first = &self.children[0];
        match (first.tag.as_str(), first.type_name.as_str()) {
            _ if first.is_nil => Value::Null,
            ("expected", _) => first.value(),
            ("component", _) => self.entries("component").into(),
            ("list", _) => Vec::from_iter(first.all("item").map(Element::value)).into(),
            (_, "xsd:decimal" | "xsd:double") => first.text.parse::<f64>().unwrap().into(),
            (_, "xsd:boolean") => (first.text == "true").into(),
            _ => first.text.as_str().into(),
        }
    }
}

/// The kit writes its numbers with as few as eight places.
fn agree(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Float(actual), Value::Float(expected)) => (actual.0 - expected.0).abs() < 1e-8,
        _ => actual == expected,
    }
}

/// Checks the expected results that stand beside a model, and counts them.
pub fn check_results(model: &Path, graph: &DecisionGraph) -> usize {
    let cases = model.to_str().unwrap().replace(".dmn", "-test-01.xml");
    let mut count = 0;
    for case in parse(&fs::read_to_string(&cases).unwrap()).all("testCase") {
        let variables = case.entries("inputNode");
        for (name, expected) in case.entries("resultNode") {
            let decision = graph.decisions.iter().find(|it| it.name == name).unwrap();
            let actual = graph.evaluate(&decision.id, &|it| variables.get(it).cloned(), 0).unwrap();
            assert!(agree(&actual, &expected), "{cases}: {name} is {actual}, not {expected}");
            count += 1;
        }
    }
    count
}
