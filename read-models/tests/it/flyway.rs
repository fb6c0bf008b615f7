//! Which files of a Flyway folder run, and in which order.

use crate::model::Model;

const FOLDER: &str = "src/resources/db";

/// Each file adds its name to a list, unless it is given other text. The list must be `expected`.
fn folder(files: &[(&str, Option<&str>)], expected: &str) -> Model {
    let assertion = format!(
        "assert = [{{ name = 'order', no_rows = \"SELECT list FROM ran WHERE list <> '{expected}'\" }}]"
    );
    let model = Model::paid("CREATE TABLE t (n int)", "", "INSERT INTO t VALUES (1)").cases(1);
    let model = model.headed(&format!("{assertion}\nschema.flyway = '{FOLDER}'"));
    files.iter().fold(model, |model, (name, text)| {
        let word = name.rsplit_once('.').unwrap().0;
        let note = format!(
            "CREATE TABLE IF NOT EXISTS ran AS SELECT ''::text AS list;
             UPDATE ran SET list = ltrim(list || ' {word}')"
        );
        model.with(&format!("{FOLDER}/{name}"), text.unwrap_or(&note))
    })
}

fn named(names: &str, expected: &str) -> Model {
    folder(&Vec::from_iter(names.split(' ').map(|name| (name, None))), expected)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_empty_database_starts_at_the_latest_baseline() {
    Model::input("flyway-baseline/m.toml").passes();
    named("B1__a.sql B2__a.sql V1__a.sql V2.0__a.sql V2_1__a.sql", "B2__a V2_1__a").passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn versions_descriptions_and_callbacks_have_flyways_order() {
    let names = "V10__a.sql sub/V9__a.SQL .old/V3__a.sql V4_a.sql U9__a.sql sub/U9__a.sql R__a_b.sql R__a0.sql \
        afterMigrate__b.sql afterMigrate__a.sql beforeMigrate.sql beforeRepeatables.sql afterClean.sql";
    let order = "beforeMigrate sub/V9__a V10__a beforeRepeatables R__a_b R__a0 afterMigrate__a afterMigrate__b";
    named(names, order).passes();
    let order = "V1__a afterEachMigrate R__a afterEachMigrate";
    named("V1__a.sql R__a.sql afterEachMigrate.sql", order).passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_scripts_settings_and_its_search_path_are_its_own() {
    let files = [
        ("V1__a.sql", Some("SELECT set_config('search_path', '', false), '${kept}'")),
        ("V1__a.sql.conf", Some("placeholderReplacement=false")),
        ("V2__a.sql", None),
        ("V3__a.sql", None),
        ("V3__a.sql.conf", Some("shouldExecute = false")),
    ];
    folder(&files, "V2__a").passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn placeholders_are_replaced_or_asked_for() {
    let script =
        "CREATE TABLE ran AS SELECT '${Word} ${flyway:defaultSchema} ${flyway:filename}' AS list";
    let model = |expected| folder(&[("V1__a.sql", Some(script))], expected);
    model("tea public V1__a.sql").headed("schema.placeholders.WORD = 'tea'").passes();
    model("").is_refused("V1__a.sql: ${Word} has no value");
    model("${Word} ${flyway:defaultSchema} ${flyway:filename}")
        .headed("schema.placeholders = false")
        .passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_flyway_refuses_or_only_flyway_can_run_is_refused() {
    named("V1__a.sql V1.0__b.sql", "").is_refused("has the same version");
    let with_java = || named("V1__a.sql", "V1__a").with("src/java/db/V2__Index.java", "");
    with_java().is_refused(r#"skip = ["V2__Index.java"]"#);
    with_java().headed("schema.skip = ['V2__Index.java']").passes();
}
