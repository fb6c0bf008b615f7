//! Each deployment rule, broken by a small file.

use crate::markup::{camunda, deploy};

const START: &str = "<startEvent id='start'/>";

/// The file is refused once, at this element on line 2, for a cause with these words.
#[track_caller]
fn refused(content: &str, element: &str, words: &str) {
    let refusal = deploy(camunda(&format!("{START}{content}"))).expect_err(content);
    let [problem] = refusal.problems.as_slice() else { panic!("{refusal}") };
    assert_eq!(problem.element, Some(element.into()), "{refusal}");
    assert_eq!(problem.line, 2, "{refusal}");
    assert!(problem.cause.contains(words), "{refusal}");
}

#[track_caller]
fn accepted(content: &str) {
    deploy(camunda(&format!("{START}{content}"))).unwrap();
}

fn event(element: &str, id: &str, definition: &str) -> String {
    let name = element.split(' ').next().unwrap();
    format!("<{element} id='{id}'>{definition}</{name}>")
}

fn boundary(id: &str, definition: &str) -> String {
    event("boundaryEvent attachedToRef='a'", id, definition)
}

fn catch(id: &str, definition: &str) -> String {
    event("intermediateCatchEvent", id, definition)
}

fn timer(kind: &str, value: &str) -> String {
    format!("<timerEventDefinition><{kind}>{value}</{kind}></timerEventDefinition>")
}

const TASK: &str = "<userTask id='a'/>";
const MESSAGE: &str = "<messageEventDefinition messageRef='m'/>";
const SIGNAL: &str = "<signalEventDefinition signalRef='s'/>";
const ERROR: &str = "<errorEventDefinition errorRef='e'/>";
const LINK: &str = "<linkEventDefinition name='l'/>";
const COMPENSATE: &str = "<compensateEventDefinition/>";

#[test]
fn processes() {
    let cause = |file: String| deploy(file).unwrap_err().to_string();
    assert_eq!(cause(camunda(TASK)), "line 1: p: the process has no start event");
    assert!(cause(camunda(&format!("{START}<startEvent id='b'/>"))).contains("several none start"));
    assert!(cause(camunda(START).replace("true", "false")).contains("isExecutable"));
    let unchecked = "<process id='q'><serviceTask id='t'/></process></definitions>";
    assert_eq!(
        deploy(camunda(START).replace("</definitions>", unchecked)).unwrap().processes.len(),
        1
    );
}

#[test]
fn structure() {
    refused("<task id='a'/><task id='a'/>", "a", "same id");
    refused("<complexGateway id='a'/>", "a", "does not support <complexGateway>");
    refused("<transaction id='a'/>", "a", "does not support <transaction>");
    refused("<subProcess id='a'/>", "a", "exactly one start event");
    refused(
        "<subProcess id='a' triggeredByEvent='true'><startEvent id='b'/></subProcess>",
        "a",
        "with a definition",
    );
    refused("<adHocSubProcess id='a'/>", "a", "at least one activity");
    refused(
        "<adHocSubProcess id='a'><task id='b'/><endEvent id='c'/></adHocSubProcess>",
        "a",
        "start or end",
    );
    accepted("<dataObject id='a'/><dataStoreReference id='b'/><laneSet/>");
}

#[test]
fn flows() {
    let gateway = "<exclusiveGateway id='g'/><task id='a'/><task id='b'/>";
    refused("[start nowhere]", "start_nowhere", "is not a flow node");
    let listing = "<task id='a'><outgoing>a_b</outgoing></task><task id='b'/>";
    refused(&format!("{listing}[a b =x]"), "a_b", "only a flow that leaves");
    let listing = gateway.replacen("/>", "><outgoing>g_b</outgoing></exclusiveGateway>", 1);
    refused(&format!("{listing}[g a =x][g b]"), "g_b", "needs a condition");
    refused(&format!("{gateway}[g a =x = y = z]"), "g_a", "parentheses");
    refused(&format!("{gateway}[g a x]"), "g_a", "starting with =");
    refused(&format!("{gateway}[g a =x +]"), "g_a", "not valid FEEL");
    accepted(&format!("{gateway}[g a =x][g b]").replace("id='g'", "id='g' default='g_b'"));
    refused(
        "<subProcess id='a'><startEvent id='b'/><task id='c'/></subProcess>[start c]",
        "start_c",
        "border",
    );
    refused("<endEvent id='a'/><task id='b'/>[a b]", "a", "outgoing");
}

#[test]
fn conditions_on_flows_that_their_node_does_not_list_run_as_on_zeebe() {
    let nodes = "<exclusiveGateway id='g'/><task id='a'/><task id='b'/>";
    let file = deploy(camunda(&format!("{START}{nodes}[start g =x][g a =x][g b]"))).unwrap();
    let flows = file.processes[0].flows.iter();
    let conditions: Vec<_> = flows.map(|it| it.condition.as_ref().map(|it| it.source())).collect();
    assert_eq!(conditions, [None, Some("=x"), Some("=false")]);
}

#[test]
fn event_based_gateways() {
    let race = format!("<eventBasedGateway id='g'/>{}[g one]", catch("one", MESSAGE));
    refused(&race, "g", "at least two");
    refused(
        &format!("{race}<receiveTask id='a' messageRef='m'/>[g a]").replace(MESSAGE, SIGNAL),
        "a",
        "only a message",
    );
    refused(&format!("{race}{}[g a][start a]", catch("a", SIGNAL)), "a", "another incoming");
    refused(&format!("{race}{}[g a]", catch("a", MESSAGE)), "a", "has the message \"m\"");
    accepted(&format!("{race}{}[g a]", catch("a", SIGNAL)));
}

#[test]
fn boundary_events() {
    refused(&format!("{TASK}{}[start b]", boundary("b", SIGNAL)), "b", "incoming");
    refused(&format!("{TASK}{}", boundary("b", "")), "b", "needs an event definition");
    refused(&format!("{TASK}{}", boundary("b", &format!("{SIGNAL}{ERROR}"))), "b", "more than one");
    refused(
        &format!("<endEvent id='a'/>{}", boundary("b", SIGNAL)),
        "b",
        "attached to an activity",
    );
    let gentle = event("boundaryEvent attachedToRef='a' cancelActivity='false'", "b", ERROR);
    refused(&format!("{TASK}{gentle}"), "b", "non-interrupting event cannot wait for an error");
    refused(
        &format!("{TASK}{}", boundary("b", "<escalationEventDefinition/>")),
        "b",
        "subprocess or call",
    );
    refused(
        &format!("{TASK}{}", boundary("b", "<errorEventDefinition errorRef='computed'/>")),
        "b",
        "expression",
    );
    refused(&format!("{TASK}{}", boundary("b", &timer("timeCycle", "R/PT1S"))), "b", "a cycle");
    accepted(&format!(
        "{TASK}{}{}",
        boundary("b", ERROR),
        boundary("c", "<errorEventDefinition/>")
    ));
}

#[test]
fn events_that_wait_together_differ() {
    let handler = |id: &str, definition| {
        event(
            "subProcess triggeredByEvent='true'",
            &format!("in_{id}"),
            &event("startEvent", id, definition),
        )
    };
    for definition in [MESSAGE, SIGNAL, ERROR, "<errorEventDefinition/>"] {
        refused(
            &format!("{TASK}{}{}", boundary("b", definition), boundary("c", definition)),
            "c",
            "another",
        );
        refused(&(handler("b", definition) + &handler("c", definition)), "c", "another");
    }
    refused(
        &(event("startEvent", "b", SIGNAL) + &event("startEvent", "c", SIGNAL)),
        "c",
        "starts the process",
    );
}

#[test]
fn links_and_compensation() {
    let throw = event("intermediateThrowEvent", "a", LINK);
    let inner =
        format!("<subProcess id='sub'><startEvent id='in'/>{}</subProcess>", catch("c", LINK));
    refused(&format!("{throw}{inner}"), "a", "no link catch event of its scope");
    refused(&format!("{}{inner}", catch("b", LINK)), "c", "another link catch");
    let compensable =
        format!("{TASK}{}<userTask id='h' isForCompensation='true'/>", boundary("b", COMPENSATE));
    let tied = format!("{compensable}<association sourceRef='b' targetRef='h'/>");
    accepted(&tied);
    refused(&compensable, "b", "no association");
    refused(&format!("{tied}<task id='c'/>[b c]"), "b", "outgoing");
    refused(&tied.replace("'true'", "'false'"), "b", "isForCompensation");
}

#[test]
fn configuration() {
    let repeated = |settings: &str| {
        let marker = "multiInstanceLoopCharacteristics";
        format!("<task id='a'><{marker}>{{<z:loopCharacteristics {settings}/>}}</{marker}></task>")
    };
    let mapped = |mapping: &str| {
        format!("<userTask id='a'>{{<z:ioMapping>{mapping}</z:ioMapping>}}</userTask>")
    };
    refused("<serviceTask id='a'/>", "a", "zeebe:taskDefinition");
    refused("<serviceTask id='a'>{<z:taskDefinition type=''/>}</serviceTask>", "a", "no type");
    refused("<callActivity id='a'/>", "a", "zeebe:calledElement");
    refused("<receiveTask id='a' messageRef='keyless'/>", "a", "no correlation key");
    accepted(&event("startEvent", "a", "<messageEventDefinition messageRef='keyless'/>"));
    refused(&repeated(""), "a", "inputCollection");
    refused(&repeated("inputCollection='items'"), "a", "starting with =");
    refused(&repeated("inputCollection='=items' outputElement='=x'"), "a", "only one of");
    refused(&mapped("<z:input source='=1' target='a..b'/>"), "a", "mapping target");
    refused(&mapped("<z:output source='text' target='a'/>"), "a", "starting with =");
    accepted(&mapped("<z:input source='text' target='a.b'/>"));
    refused(&catch("a", &timer("timeDuration", "soon")), "a", "timer is not valid");
    refused(&catch("a", "<timerEventDefinition/>"), "a", "no date, duration or cycle");
}

#[test]
fn listeners() {
    let listening = |element: &str, events: &[&str]| {
        let listener = |event| format!("<z:executionListener eventType='{event}' type='t'/>");
        let all: String = events.iter().map(listener).collect();
        event(element, "a", &format!("{{<z:executionListeners>{all}</z:executionListeners>}}"))
    };
    accepted(&listening("task", &["start", "end"]));
    refused(&listening("task", &["end", "end"]), "a", "two of its");
    refused(&listening("task", &["beforeAll"]), "a", "cannot have a listener");
    refused(&listening("task", &["creating"]), "a", "eventType");
    refused(&listening("parallelGateway", &["end"]), "a", "cannot have a listener");
}

#[test]
fn loops_need_a_wait() {
    let around = |node: &str| format!("<exclusiveGateway id='g'/>{node}[start g][g a][a g]");
    let nested =
        |node: &str| format!("<subProcess id='a'><startEvent id='in'/>{node}[in b]</subProcess>");
    refused(&around("<task id='a'/>"), "a", "nothing waits");
    refused(&around(&nested("<manualTask id='b'/>")), "b", "nothing waits");
    let jump = event("intermediateThrowEvent", "a", LINK) + &catch("b", LINK);
    refused(&format!("{jump}[b a]"), "a", "nothing waits");
    accepted(&around(TASK));
    accepted(&around("<exclusiveGateway id='a'/>"));
    accepted(&around(&nested("<userTask id='b'/>")));
    refused(&(around("<exclusiveGateway id='a'/>") + "<task id='b'/>[b g]"), "g", "nothing waits");
    let call =
        |id| format!("<callActivity id='a'>{{<z:calledElement processId='{id}'/>}}</callActivity>");
    accepted(&around(&call("other")));
    refused(&format!("{}[start a]", call("p")), "a", "a call of itself");
}
