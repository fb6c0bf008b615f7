//! A result as SARIF 2.1.0, which code scanning services read.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{ItemKind, ResultItem, ResultView};

/// What a path cannot hold as it is, once it is a URI.
const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

impl ResultView {
    /// A result for each line of a file that an item points at. An accepted finding is suppressed.
    pub fn sarif(&self) -> String {
        let items = || self.items.iter().filter_map(|item| Some((item, level(item.kind)?)));
        let tags: BTreeSet<_> = items().map(|(item, _)| &item.tag).collect();
        let rules = Vec::from_iter(tags.into_iter().map(|tag| json!({"id": tag})));
        let results = items()
            .flat_map(|(item, level)| item.lines.iter().map(move |line| result(item, level, line)));
        let failures = self
            .items
            .iter()
            .filter(|item| item.kind == ItemKind::Failure)
            .map(|item| &item.message);
        let errors = self.errors.iter().chain(failures);
        let errors = Vec::from_iter(
            errors.map(|error| json!({"level": "error", "message": message(error)})),
        );
        let log = json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "twinrun", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
                "invocations": [{"executionSuccessful": errors.is_empty(), "toolExecutionNotifications": errors}],
                "results": Vec::from_iter(results),
            }],
        });
        format!("{log:#}\n")
    }
}

fn level(kind: ItemKind) -> Option<&'static str> {
    match kind {
        ItemKind::Finding | ItemKind::RefusedFile => Some("error"),
        ItemKind::Note | ItemKind::AcceptedFinding => Some("note"),
        ItemKind::Stale => Some("warning"),
        _ => None,
    }
}

/// SARIF reads `[text](target)` as a link, and a label must stay text.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}

fn result(item: &ResultItem, level: &str, (line, text): &(u32, String)) -> Value {
    let uri = utf8_percent_encode(&item.owner, NOT_IN_A_PATH).to_string();
    let location = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(&1)}});
    let mut result = json!({"ruleId": item.tag, "level": level, "message": message(text), "locations": [{"physicalLocation": location}]});
    if item.kind == ItemKind::AcceptedFinding {
        result["suppressions"] = json!([{"kind": "external"}]);
    }
    result
}
