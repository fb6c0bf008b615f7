//! Events that depend on other events.

use crate::model::Model;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_stream_of_a_sample_brings_those_that_it_refers_to() {
    Model::input("cross-stream-sample/blog.toml").passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn shrinking_keeps_the_streams_that_an_event_refers_to() {
    let model = Model::input("cross-stream-sample/blog.toml");
    let summary =
        model.replacing("DELETE FROM liked", "SELECT 1 / 0; DELETE FROM liked").cases(5).summary();
    let screens = Vec::from_iter(summary.failures.iter().map(|found| &found.screen));
    assert!(matches!(screens[..], [it] if it.starts_with("progress: Unliked")), "{screens:?}");
    assert!(screens[0].contains("WriterJoined of writer-2"), "{screens:?}");
}

fn long_sample(events: usize) -> Model {
    let line = |number| format!("{{\"type\": \"Paid\", \"number\": {number}}}\n");
    Model::paid("CREATE TABLE t (n int)", "", "INSERT INTO t VALUES (:number)")
        .headed("source.sample = 'events.jsonl'")
        .with("events.jsonl", &String::from_iter((1..=events).map(line)))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_long_stream_is_checked_to_its_end_or_refused() {
    let assertion =
        "assert = [{ name = 'all', when = 'end', no_rows = 'SELECT FROM t HAVING max(n) < 700' }]";
    long_sample(700).headed(assertion).cases(1).passes();
    long_sample(4_001).is_refused("over the limit of 4000 events");
}

fn basket(product: &str) -> Model {
    Model::input("remove-never-added/basket_fixed_two.toml").replacing(r#"["tea", "jam"]"#, product)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_field_can_name_an_earlier_value() {
    basket("{ earlier = 'Added.product' }").passes();
    basket("{ earlier = 'Added.product', once = true }").replacing("\"maybe\"", "\"any\"").passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_shrunk_case_still_has_the_earlier_value() {
    // Without `once`, one unit may be removed twice.
    let twice = basket("{ earlier = 'Added.product' }").replacing("\"maybe\"", "\"any\"");
    let summary = twice.fails("assertions", "units equal");
    assert!(
        summary.failures.iter().all(|found| found.screen.matches("handles Removed").count() == 2)
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_earlier_value_may_be_of_another_stream() {
    let model = Model::new(
        r#"schema.sql = "CREATE TABLE writer (id text PRIMARY KEY); CREATE TABLE fan (of text REFERENCES writer, id text)"
        delivery = { promise = "checkpoint", ordering_key = "stream", retries = 0 }
        stream.shape = [{ events = ["Joined"] }, { events = ["Followed"], times = "per-item" }]
        events.Joined = { fields = { id = "$stream" }, sql = "INSERT INTO writer VALUES (:id)" }
        events.Followed.fields.whom = { earlier = "Joined.id", any_stream = true }
        events.Followed.sql = "INSERT INTO fan VALUES (:whom, :stream)""#,
    );
    model.passes();
    let own_only = "assert = [{ name = 'own', no_rows = 'SELECT FROM fan WHERE of <> id' }]";
    model.headed(own_only).cases(10).fails("assertions", "own");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_earlier_value_that_cannot_exist_is_refused() {
    basket("{ earlier = 'Added.prodcut' }")
        .is_refused("events.Removed.fields.product: \"Added.prodcut\"");
    basket("{ earlier = 'Added.product', one = true }").is_refused("unknown field `one`");
    basket("'tea'")
        .replacing(r#"["tea", "jam"]"#, "{ earlier = 'Removed.product' }")
        .is_refused("no Removed comes before Added");
}
