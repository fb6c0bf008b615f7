//! What can follow a node.

use twinrun_bpmn::Process;
use twinrun_bpmn::model::Edge;

use crate::markup::{deploy, plain};

fn process(content: &str) -> Process {
    deploy(plain(content)).unwrap().processes.remove(0)
}

fn link(side: &str, id: &str) -> String {
    let tag = format!("intermediate{side}Event");
    format!(r#"<{tag} id="{id}"><linkEventDefinition name="again"/></{tag}>"#)
}

fn after_completing(process: &Process, id: &str) -> Vec<(Edge, String)> {
    let edges = process.after_completing(process.find(&id.into()).unwrap());
    edges.map(|(edge, next)| (edge, process[next].id.to_string())).collect()
}

#[test]
fn a_loop_may_pass_through_link_events() {
    let nodes = r#"<startEvent id="s"/><task id="a"/><task id="b"/>"#.to_owned()
        + &link("Throw", "throw")
        + &link("Catch", "catch");
    assert!(process(&format!("{nodes}[s a][a throw][catch b][b a]")).has_loop());
    assert!(!process(&format!("{nodes}[s a][a throw][catch b]")).has_loop());
}

#[test]
fn a_loop_may_pass_through_a_boundary_event() {
    let nodes = r#"<startEvent id="s"/><task id="a"/><endEvent id="e"/>
        <boundaryEvent id="late" attachedToRef="a"><timerEventDefinition/></boundaryEvent>"#;
    assert!(process(&format!("{nodes}[s a][late a]")).has_loop());
    assert!(!process(&format!("{nodes}[s a][late e]")).has_loop());
}

#[test]
fn a_link_leads_to_the_catch_event_of_its_own_scope() {
    let scope = |n: u32| {
        let links = link("Throw", &format!("throw{n}")) + &link("Catch", &format!("catch{n}"));
        format!(
            r#"<subProcess id="sub{n}"><startEvent id="s{n}"/><task id="t{n}"/>{links}
            [s{n} throw{n}][catch{n} t{n}]</subProcess>"#
        )
    };
    let process =
        process(&format!(r#"<startEvent id="s"/>{}{}[s sub1][sub1 sub2]"#, scope(1), scope(2)));
    assert_eq!(after_completing(&process, "throw1"), [(Edge::Link, "catch1".into())]);
    assert_eq!(after_completing(&process, "throw2"), [(Edge::Link, "catch2".into())]);
    assert_eq!(after_completing(&process, "t2"), [(Edge::Leave, "sub2".into())]);
}
