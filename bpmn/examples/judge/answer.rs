//! Our answer to a question that `tools/ask_zeebe` also puts to Zeebe.

use serde_json::{Value as Json, json};
use twinrun_bpmn::model::TimerKind;
use twinrun_bpmn::rules::Resource;
use twinrun_bpmn::time::Schedule;
use twinrun_bpmn::{Expression, Refusal, Value, dmn, rules};

/// How many of a cycle's slots an answer lists.
const SLOTS: u32 = 3;

/// `{"value": ...}`, or `{"refused": why}` at deployment, or `{"failed": why}` in an instance.
pub fn answer(question: &Json) -> Json {
    let now_ms = question["now_ms"].as_i64().unwrap_or_default();
    let text = |name: &str| question[name].as_str();
    let answer = if let Some(source) = text("feel") {
        evaluate(source, &question["variables"], now_ms)
    } else if let Some(kind) = text("timer") {
        schedule(kind, text("text").unwrap_or_default(), now_ms)
    } else if let Some(file) = text("dmn") {
        decide(file, &question["calls"])
    } else {
        deploy(text("bpmn").unwrap_or_default())
    };
    answer.unwrap_or_else(|refusal| json!({ "refused": refusal.to_string() }))
}

type Answer = Result<Json, Box<dyn std::error::Error>>;

fn outcome(result: Result<Value, impl ToString>) -> Json {
    match result {
        Ok(value) => json!({ "value": value }),
        Err(error) => json!({ "failed": error.to_string() }),
    }
}

fn look_up(variables: &Json) -> impl Fn(&str) -> Option<Value> {
    |name| variables.get(name).cloned().map(Value::from)
}

fn evaluate(source: &str, variables: &Json, now_ms: i64) -> Answer {
    let expression = Expression::parse(&format!("={source}"))?;
    if let Some(error) = expression.camunda_error() {
        return Err(error.clone().into());
    }
    Ok(outcome(expression.evaluate(&look_up(variables), now_ms)))
}

fn schedule(kind: &str, text: &str, now_ms: i64) -> Answer {
    let kind = match kind {
        "date" => TimerKind::Date,
        "duration" => TimerKind::Duration,
        _ => TimerKind::Cycle,
    };
    let schedule = Schedule::parse(kind, text)?;
    let next = |&due_ms: &i64| Some(schedule.next_due_ms(due_ms, due_ms));
    let slots = std::iter::successors(Some(schedule.first_due_ms(now_ms)), next);
    let count = schedule.repetitions().map_or(SLOTS, |count| count.clamp(1, SLOTS));
    Ok(json!({ "value": Vec::from_iter(slots.take(count as usize)) }))
}

fn decide(file: &str, calls: &Json) -> Answer {
    let graph = dmn::read(file.as_bytes())?;
    let results = calls.as_array().into_iter().flatten().map(|call| {
        let id = call["decision"].as_str().unwrap_or_default();
        outcome(graph.evaluate(id, &look_up(&call["variables"]), 0))
    });
    Ok(json!({ "value": Vec::from_iter(results) }))
}

fn deploy(file: &str) -> Answer {
    let processes = rules::check_file(file.as_bytes())?.processes;
    let is_in_file = |resource: Resource<'_>| {
        processes.iter().any(|process| resource == Resource::Process(process.id().as_str()))
    };
    if let Some(problem) = processes.iter().find_map(|it| rules::unmet_binding(it, is_in_file)) {
        return Err(Refusal::from(problem).into());
    }
    Ok(json!({ "value": "deployed" }))
}
