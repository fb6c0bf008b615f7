//! Answers that the real Zeebe 8.10.0 gave, as `tools/ask_zeebe/compare.py --record` keeps them.

#[path = "../../examples/judge/answer.rs"]
mod answer;

use serde_json::Value as Json;

/// The words of a refusal or a failure are each engine's own.
fn without_reasons(answer: &Json) -> Json {
    match answer.get("value") {
        Some(Json::Array(items)) if items.iter().all(is_outcome) => {
            items.iter().map(without_reasons).collect()
        }
        Some(_) => answer.clone(),
        None => answer.as_object().unwrap().keys().cloned().collect(),
    }
}

/// Whether it is the result of one call of a decision.
fn is_outcome(item: &Json) -> bool {
    let entries = item.as_object().filter(|entries| entries.len() == 1);
    entries.is_some_and(|it| it.contains_key("value") || it.contains_key("failed"))
}

fn compare(recorded: &str, least_count: usize) {
    let mut wrong = Vec::new();
    for line in recorded.lines() {
        let (question, theirs): (Json, Json) = serde_json::from_str(line).unwrap();
        let ours = answer::answer(&question);
        if without_reasons(&ours) != without_reasons(&theirs) {
            wrong.push(format!("{question}\n  Zeebe    {theirs}\n  twinrun  {ours}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(recorded.lines().count() >= least_count);
}

#[test]
fn expressions() {
    compare(include_str!("zeebe_answers/feel.jsonl"), 500);
}

#[test]
fn timers() {
    compare(include_str!("zeebe_answers/timers.jsonl"), 200);
}

#[test]
fn decisions() {
    compare(include_str!("zeebe_answers/decisions.jsonl"), 50);
}

#[test]
fn deployments() {
    compare(include_str!("zeebe_answers/deployments.jsonl"), 100);
}
