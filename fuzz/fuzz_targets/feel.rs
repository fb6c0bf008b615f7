//! Any text is parsed or refused, evaluates repeatably, and is printed without a panic.
#![no_main]

use twinrun_bpmn::feel::Dialect;
use twinrun_bpmn::{Expression, Value};
use twinrun_generators::case::START_MS;

fn variable(name: &str) -> Option<Value> {
    let json = match name {
        "x" => serde_json::json!(2),
        "y" => serde_json::json!(-0.5),
        "text" => serde_json::json!("größe 1"),
        "items" => serde_json::json!([1, "two", null, [3], { "a": true }]),
        "order" => serde_json::json!({ "id": "a", "total": i64::MAX }),
        _ => return None,
    };
    Some(json.into())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(expression) = Expression::parse(&format!("={text}")) else { return };
    let value = expression.evaluate(&variable, START_MS);
    assert_eq!(expression.evaluate(&variable, START_MS), value);
    expression.print(Dialect::Python);
    expression.print(Dialect::JavaScript);
});
