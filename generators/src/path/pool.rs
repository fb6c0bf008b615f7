//! Values for the variables of generated models.

use serde_json::json;
use twinrun_bpmn::model::{NodeIndex, Trigger};
use twinrun_bpmn::{Process, Text, Value, Variables};

use super::Values;
use crate::Choices;
use crate::Feature::*;

/// The variables that plain conditions and loop markers read, which every instance starts with.
const BASICS: [&str; 5] = ["x", "y", "ok", "key", "items"];

/// Values for the small pool of variables that generated models read. Numbers are the literals
/// in those models' conditions and their neighbours.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PoolValues;

/// A value of the type that the name stands for.
fn value(choices: &mut Choices, name: &str) -> Value {
    match name {
        "ok" | "fix" => choices.chance(50).into(),
        "key" => choices.one_of(["a", "a", "a", "a", "b", "c"]).into(),
        "items" => {
            let count = choices.one_of([0, 1, 2, 2, 2, 2, 3, 3, 5]);
            (1..=count).map(Value::Int).collect::<Vec<_>>().into()
        }
        "order" => Variables::from([("total".into(), value(choices, "x"))]).into(),
        "result" if choices.uses(AwkwardValue, 50) => awkward(choices),
        _ => Value::Int(choices.one_of([0, 0, 1, 1, 2, 2, 3, -1])),
    }
}

/// A value that an encoding, a database or a number type may alter or refuse.
fn awkward(choices: &mut Choices) -> Value {
    match choices.below(16) {
        0 => Value::Null,
        1 => Value::Int(choices.one_of([i64::MAX, i64::MIN])),
        2 => Value::Int((1 << 53) + 1),
        3 => choices.one_of([1e300, 1e19, 5e-324]).into(),
        4 | 5 => choices.one_of([0.1, 1.9, -0.5, 0.300_000_000_000_000_04]).into(),
        6 => choices.one_of(["a\0b", "a\0b", "\u{2400}0"]).into(),
        7 => choices.one_of(["", " ", "1", "null", "=x"]).into(),
        8 => "é\u{1F600}\u{FFFF}\u{2028}".into(),
        9 => "'\"\\u0000<&>\n".into(),
        10 => Value::from("long ".repeat(200).as_str()),
        // JSONB orders keys by length first.
        11 => json!({"b": 1, "aa": 2, "B": 3, "": 4}).into(),
        12 => json!({"\0": null, "\u{2400}0": 1, "a.b": {"c": []}}).into(),
        13 => json!([[], {}, null, [1.5, [true]]]).into(),
        14 => json!([]).into(),
        _ => json!({}).into(),
    }
}

/// Mostly a value of the right type; now and then one that makes expressions fail.
fn risky_value(choices: &mut Choices, name: &str) -> (Text, Value) {
    let is_wrong = choices.has(AwkwardValue) && choices.uses(Incident, 1);
    (name.into(), if is_wrong { awkward(choices) } else { value(choices, name) })
}

impl Values for PoolValues {
    fn first(&mut self, choices: &mut Choices, _process: &Process) -> Variables {
        let count = BASICS.len() - usize::from(!has_lists(choices));
        let mut variables: Variables =
            BASICS[..count].iter().map(|name| risky_value(choices, name)).collect();
        if choices.uses(RichExpression, 30) {
            variables.extend([risky_value(choices, "order")]);
        }
        if choices.uses(AwkwardValue, 20) {
            variables.extend([risky_value(choices, "result")]);
        }
        if choices.uses(Incident, 4) {
            variables.remove(choices.one_of(BASICS));
        }
        variables
    }

    fn payload(&mut self, choices: &mut Choices, process: &Process, node: NodeIndex) -> Variables {
        let mut variables = Variables::new();
        let node = &process[node];
        // What a gateway, a mapping or a loop marker reads next is worth changing.
        let next = node.outgoing.iter().flat_map(|&flow| &process[process[flow].target].outgoing);
        let conditions = next.filter_map(|&flow| process[flow].condition.as_ref());
        let output = node
            .multi_instance
            .iter()
            .flat_map(|marker| &marker.output)
            .map(|output| &output.element);
        let read =
            conditions.chain(node.outputs.iter().map(|mapping| &mapping.source)).chain(output);
        for name in read.flat_map(|expression| expression.variable_names()) {
            if (BASICS.contains(&name.as_str()) || name == "result") && choices.chance(75) {
                variables.extend([risky_value(choices, name)]);
            }
        }
        if choices.chance(40) {
            let name = choices.one_of(["x", "x", "y", "ok", "key", "items", "result", "result"]);
            if name != "items" || has_lists(choices) {
                variables.extend([risky_value(choices, name)]);
            }
        }
        variables
    }

    fn inputs(&mut self, choices: &mut Choices, process: &Process, node: NodeIndex) -> Variables {
        let named = |choices: &mut Choices, name: &str| (name.into(), value(choices, name));
        match process[node].trigger() {
            Some(Trigger::Conditional { condition, .. }) if choices.chance(85) => {
                condition.variable_names().iter().map(|name| named(choices, name)).collect()
            }
            _ if choices.chance(40) => [named(choices, "fix"), named(choices, "x")].into(),
            _ => BASICS.iter().chain(&["fix"]).map(|name| named(choices, name)).collect(),
        }
    }
}

/// Whether a model may read `items`.
fn has_lists(choices: &Choices) -> bool {
    [ParallelMultiInstance, SequentialMultiInstance, RichExpression]
        .iter()
        .any(|&feature| choices.has(feature))
}
