//! Spellings of one file, malformed files, and files past the limits.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use twinrun_bpmn::dmn::{self, Decision, DecisionGraph, Logic};
use twinrun_bpmn::model::{NodeIndex, NodeKind, Task, UserTask};
use twinrun_bpmn::xml::{self, WriteOptions, limits};
use twinrun_bpmn::{Expression, form};

use crate::markup::{BPMN, camunda, deploy, plain};

fn sample() -> String {
    camunda(
        "<startEvent id='start' name='Café'/>\n<exclusiveGateway id='g'/>\n<userTask id='a'/>\
         [start g][g a =x &lt; 1 and y &gt; 2]",
    )
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, line: u32, words: &str) {
    let refusal = deploy(file).unwrap_err();
    assert!(refusal.problems[0].cause.contains(words), "{refusal}");
    assert_eq!(refusal.problems[0].line, line, "{refusal}");
}

#[test]
fn every_spelling_gives_the_same_graph() {
    let file = sample();
    let expected = deploy(&file).unwrap();
    let process = &expected.processes[0];
    assert_eq!((process.nodes[1].name.as_deref(), process.nodes[3].line), (Some("Café"), 4));
    assert_eq!(process.flows[1].condition.as_ref().unwrap().source(), "=x < 1 and y > 2");

    let latin = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{file}");
    let prefixed = file.replace('<', "<b:").replace("<b:/", "</b:").replace("b:z:", "z:");
    for spelling in [
        format!("\u{feff}{file}").into_bytes(),
        file.replace('\n', "\r\n").into_bytes(),
        file.replace('é', "&#xE9;").into_bytes(),
        file.replace("&lt; 1", "<![CDATA[<]]> <!-- note -->1").into_bytes(),
        prefixed.replace("xmlns=", "xmlns:b=").into_bytes(),
        latin.chars().map(|character| character as u8).collect(),
        format!("\u{feff}{file}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        file.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(deploy(&spelling).unwrap(), expected);
    }
}

#[test]
fn a_decision_or_a_form_is_the_same_however_an_editor_saves_it() {
    let saved = |file: &str| -> [Vec<u8>; 2] {
        let marked = format!("\u{feff}{}", file.replace('\n', "\r\n"));
        [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()]
    };
    let greeting = Logic::Literal(Expression::parse("=\"Café\"").unwrap());
    let decisions = dmn::write(&DecisionGraph::new("g", vec![Decision::new("d", greeting)]));
    for bytes in saved(&decisions) {
        assert_eq!(dmn::read(&bytes).unwrap(), dmn::read(decisions.as_bytes()).unwrap());
    }
    let fields =
        "{\"id\": \"café\",\n\"components\": [{\"type\": \"number\", \"key\": \"sum\"}]}\n";
    for bytes in saved(fields) {
        assert_eq!(form::read(&bytes).unwrap(), form::read(fields.as_bytes()).unwrap());
    }
}

#[test]
fn an_element_of_another_namespace_is_not_bpmn() {
    let file = camunda("<startEvent id='start'/><serviceTask xmlns='urn:other' id='a'/>");
    assert_eq!(deploy(file).unwrap().processes[0].nodes.len(), 2);
}

#[test]
fn malformed_files_are_refused_with_their_line() {
    assert_refused("", 1, "no XML element");
    assert_refused("\n{\"json\": 1}", 2, "outside the root");
    assert_refused("<html/>", 1, "not BPMN");
    assert_refused(
        sample().replace("<userTask id='a'/>", "<userTask id='a'></task>"),
        4,
        "malformed",
    );
    assert_refused(sample().replace("id='a'", "id='a' id='b'"), 4, "repeated");
    for task in [
        "<userTask id='a' name='\u{b}'/>",
        "<userTask id='a' name='&#11;'/>",
        "<userTask id='a'/>&#11;",
    ] {
        assert_refused(sample().replace("<userTask id='a'/>", task), 4, "U+000B is not allowed");
    }
    assert_refused(sample().replace("<userTask", "<y:userTask"), 4, "not declared");
    assert_refused(sample().replace("</definitions>", ""), 1, "never closed");
    assert_refused(
        sample().chars().map(|character| character as u8).collect::<Vec<_>>(),
        2,
        "not valid UTF-8",
    );
    assert_refused("<?xml version='1.0' encoding='runes'?><a/>", 1, "not known");
}

#[test]
fn entities_are_not_expanded() {
    let declared = |file: String| format!("<!DOCTYPE definitions [<!ENTITY word 'text'>]>{file}");
    assert!(deploy(declared(sample())).is_ok());
    assert_refused(declared(sample().replace("&lt;", "&word;")), 4, "not expanded");
    assert_refused(declared(sample().replace("Café", "&word;")), 2, "word");
}

#[test]
fn past_a_limit_a_file_is_refused() {
    let nested = |depth: usize| {
        let open: String = (0..depth).map(|level| format!("<subProcess id='s{level}'>")).collect();
        plain(&format!("{open}<task id='a'/>{}", "</subProcess>".repeat(depth)))
    };
    let deepest = deploy(nested(limits::SCOPE_DEPTH)).unwrap();
    assert!(
        deploy(xml::write(&deepest, WriteOptions { diagram: true, ..Default::default() })).is_ok()
    );
    assert_refused(nested(limits::SCOPE_DEPTH + 1), 1, "nested subprocesses");
    assert_refused("<a>".repeat(100_000), 1, "XML nesting");
    assert_refused(vec![b' '; limits::FILE_BYTES + 1], 0, "MiB");
    assert_refused(plain(&"<a/>".repeat(limits::XML_ELEMENTS)), 1, "XML elements");
    assert_refused(plain(&"<task/>".repeat(limits::FLOW_NODES + 1)), 1, "flow nodes");
    let attributes: String =
        (0..limits::ATTRIBUTES).map(|number| format!(" a{number}=''")).collect();
    assert_refused(format!("<definitions xmlns='{BPMN}'{attributes}/>"), 1, "attributes");
}

#[test]
fn ten_thousand_elements_are_read_checked_and_drawn() {
    let tasks: String =
        (1..10_000).map(|n| format!("<task id='t{n}'/>[t{} t{n}]", n - 1)).collect();
    let file = camunda(&format!("<startEvent id='t0'/>{tasks}"));
    assert_eq!(deploy(&file).unwrap().processes[0].flows.len(), 9_999);
    assert_eq!(xml::read_diagram(file.as_bytes()).unwrap()[0].shapes.len(), 10_000);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_stays_text(text in "([<>&\"' \t\r\n]|]]>|&amp;|\\PC){1,12}") {
        let mut definitions = deploy(sample()).unwrap();
        let node = &mut definitions.processes[0][NodeIndex(3)];
        let task = UserTask { headers: vec![("key".into(), text.as_str().into())], ..UserTask::default() };
        node.kind = NodeKind::Task(Task::User(Box::new(task)));
        node.name = Some(format!("{text}.").into());
        let written = node.clone();
        let read = deploy(xml::write(&definitions, WriteOptions::default())).unwrap();
        let read = &read.processes[0][NodeIndex(3)];
        prop_assert_eq!((&read.name, &read.kind), (&written.name, &written.kind));
    }

    #[test]
    fn a_damaged_file_is_read_or_refused_with_a_cause(damage: Vec<(prop::sample::Index, u8)>) {
        let mut file = sample().into_bytes();
        for (place, byte) in damage.into_iter().take(2) {
            *place.get_mut(&mut file) = byte;
        }
        match deploy(file) {
            Ok(definitions) => prop_assert!(deploy(xml::write(&definitions, WriteOptions::default())).is_ok()),
            Err(refusal) => prop_assert!(!refusal.problems[0].cause.is_empty()),
        }
    }
}
