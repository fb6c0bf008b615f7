//! Wide and deep instances: they fit in batches, and the log grows in step with the work.

use twinrun_engine::log::Batch;
use twinrun_engine::records::{ErrorType, Record};
use twinrun_engine::{Config, Engine, Leader, Observer};

use super::script::{Step, cancel, create, run};

#[derive(Default)]
struct Totals {
    bytes: usize,
    completed: usize,
    terminated: usize,
}

impl Observer for Totals {
    fn batch(&mut self, _: &Leader, batch: &Batch, records: &[Record]) {
        let count = |intent| records.iter().filter(|record| record.name().1 == intent).count();
        self.bytes += batch.bytes().len();
        self.completed += count("ELEMENT_COMPLETED");
        self.terminated += count("ELEMENT_TERMINATED");
    }
}

fn run_small_batches(model: &str, steps: &[Step]) -> Engine<Totals> {
    let config = Config { batch_limit_bytes: 64 << 10, ..Config::default() };
    run(model, steps, config, Totals::default())
}

fn over_items(tag: &str, extension: &str) -> String {
    format!(
        r#"<startEvent id="start"/>
        <{tag} id="a"><x>{extension}</x><multiInstanceLoopCharacteristics>
          <x><z:loopCharacteristics inputCollection="=items" outputCollection="all" outputElement="=loopCounter"/></x>
        </multiInstanceLoopCharacteristics></{tag}>
        start -> a"#
    )
}

fn create_with_items(count: usize) -> Step {
    create(&format!(r#""items": {:?}"#, vec![0; count]))
}

fn incidents(engine: &Engine<Totals>) -> Vec<ErrorType> {
    let incidents = engine.state().element_instances().flat_map(|it| it.incidents());
    incidents.map(|(_, incident)| incident.error_type).collect()
}

#[test]
fn collecting_outputs_logs_each_item_once() {
    let [small, large] = [500, 5000].map(|count| {
        let mut engine = run_small_batches(&over_items("task", ""), &[create_with_items(count)]);
        let (totals, _) = engine.observer();
        assert_eq!(totals.completed, count + 3);
        totals.bytes
    });
    assert!(large < small * 11, "{small} bytes for 500 items, but {large} for 5,000");
}

#[test]
fn canceling_a_wide_body_takes_many_batches() {
    let steps = [create_with_items(5000), cancel()];
    let mut engine = run_small_batches(&over_items("serviceTask", "<job/>"), &steps);
    assert_eq!(engine.observer().0.terminated, 5002);
}

#[test]
fn endless_recursion_stops_at_the_call_depth_limit_and_can_be_canceled() {
    // A deployment refuses a static call of itself, but cannot see through an expression.
    let model = r#"<startEvent id="start"/>
        <callActivity id="call"><x><z:calledElement processId='="p"'/></x></callActivity>
        start -> call"#;
    let engine = run(model, &[create("")], Config::default(), Totals::default());
    assert_eq!(incidents(&engine), [ErrorType::CalledElementError]);
    let mut engine = run(model, &[create(""), cancel()], Config::default(), Totals::default());
    assert_eq!(engine.observer().0.terminated, 2002);
}

#[test]
fn a_result_too_large_for_a_batch_is_an_incident() {
    let model = r#"<startEvent id="start"/>
        <scriptTask id="a"><x><z:script expression="=[text, text]" resultVariable="twice"/></x></scriptTask>
        start -> a"#;
    let engine =
        run_small_batches(model, &[create(&format!(r#""text": "{}""#, "x".repeat(40_000)))]);
    assert_eq!(incidents(&engine), [ErrorType::MessageSizeExceeded]);
}

#[test]
fn an_ad_hoc_output_list_logs_each_item_once() {
    let model = r#"<startEvent id="start"/>
        <adHocSubProcess id="many">
          <x><z:adHoc activeElementsCollection="=ids" outputCollection="all" outputElement="=1"/></x>
          <task id="a"/>
        </adHocSubProcess>
        <serviceTask id="wait"><x><job/></x></serviceTask>
        start -> many -> wait"#;
    let [small, large] = [200, 2000].map(|count| {
        let steps = [create(&format!(r#""ids": {:?}"#, vec!["a"; count]))];
        let mut engine = run(model, &steps, Config::default(), Totals::default());
        let instance = engine.state().root_instances().next().unwrap();
        assert_eq!(instance.variable("all"), Some(vec![1.into(); count].into()));
        assert_eq!(crate::row_count(engine.state(), "VARIABLE_ITEMS"), 0);
        engine.observer().0.bytes
    });
    assert!(large < small * 11, "{small} bytes for 200 items, but {large} for 2,000");
}
