//! A case with very many live instances costs no more than its length, and is still judged.

use twinrun::Harness;
use twinrun::builtin::BuiltIn;
use twinrun::driver::Run;
use twinrun_core::Tally;
use twinrun_core::search::Search;
use twinrun_generators::Case;
use twinrun_generators::case::Model;

const MODEL: &str = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
    xmlns:z="http://camunda.org/schema/zeebe/1.0"><process id="p" isExecutable="true">
  <startEvent id="start"/><sequenceFlow id="flow" sourceRef="start" targetRef="a"/>
  <serviceTask id="a"><extensionElements><z:taskDefinition type="a"/></extensionElements></serviceTask>
</process></definitions>"#;

fn create_all_and_then_complete_all(count: usize) -> Case {
    let create = |n| format!(r#"{{"do": "create", "instance": "i{n}", "process": "p"}}"#);
    let complete =
        |n| format!(r#"{{"do": "complete_job", "at": {{"instance": "i{n}", "element": "a"}}}}"#);
    let steps = (0..count).map(create).chain((0..count).map(complete));
    Case {
        models: vec![Model::read("p.bpmn".into(), MODEL.as_bytes()).unwrap()],
        steps: steps.map(|step| serde_json::from_str(&step).unwrap()).collect(),
        ..Case::default()
    }
}

#[test]
fn looks_are_spaced_out_and_every_step_still_finds_its_target() {
    let case = create_all_and_then_complete_all(1_000);
    let run = Run::drive(&mut BuiltIn::new(), &case, &mut |_, _, _| Ok(())).unwrap();
    let shown: usize = run.observations().map(|(_, it)| it.instances.len()).sum();
    assert!(shown < 110_000, "a look after each step would show a million, and this {shown}");
    assert_eq!((run.no_ops, run.idle().unwrap().instances.len()), (0, 0));

    let (harness, mut tally) = (Harness::new(BuiltIn::new), Tally::default());
    let harness = harness.only_checks(["reference"]);
    let failure = harness.examine(
        &mut harness.worker(0).unwrap(),
        &case,
        twinrun_core::search::Focus::ALL,
        &mut tally,
    );
    assert_eq!((failure.unwrap(), tally.checks["reference"]), (None, 1));
}
