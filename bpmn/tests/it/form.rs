//! What forms write and read.

use twinrun_bpmn::form::{self, Field};

#[test]
fn fields_have_their_paths_and_kinds() {
    let form = form::read(
        br##"{"id": "f", "components": [
            {"type": "text", "text": "# {{customer.name}} {{#loop lines}}{{price}}{{/loop}}"},
            {"type": "textfield", "key": "shown", "disabled": true},
            {"type": "group", "path": "order", "conditional": {"hide": "=isKnown"}, "components": [
                {"type": "number", "key": "sum.net", "validate": {"required": true, "max": "=cap"}},
                {"type": "radio", "key": "size", "values": [{"label": "S", "value": "s"}]}]},
            {"type": "select", "key": "place", "valuesKey": "places"},
            {"type": "dynamiclist", "path": "items", "components": [
                {"type": "checkbox", "key": "done", "label": "=this.name"}]}]}"##,
    )
    .unwrap();
    let describe = |field: &Field| {
        let flags = [(field.is_required, " required"), (field.may_be_hidden, " hidden")];
        let flags = flags.into_iter().chain([(!field.is_written, " disabled")]);
        let flags: String = flags.filter_map(|(holds, word)| holds.then_some(word)).collect();
        format!("{} {:?} {}{flags}", field.path.join("."), field.kind, field.choices.len())
    };
    assert_eq!(
        Vec::from_iter(form.fields.iter().map(describe)),
        [
            "shown String 0 disabled",
            "order.sum.net Number 0 required hidden",
            "order.size String 1 hidden",
            "place Any 0",
            "items List 0"
        ]
    );
    assert_eq!(
        Vec::from_iter(form.reads),
        ["cap", "customer", "isKnown", "lines", "places", "shown"]
    );
}

#[test]
fn refusals_name_the_line_and_the_cause() {
    let refusal = |text: &str| form::read(text.as_bytes()).unwrap_err().to_string();
    assert_eq!(refusal("{\n\"id\" 1}"), "line 2: the JSON is malformed: expected `:`");
    assert_eq!(refusal(r#"{"id": " "}"#), "line 1: the form has no id");
    assert_eq!(
        refusal(&"[".repeat(100_000)),
        "line 1: the JSON is malformed: recursion limit exceeded"
    );
}
