use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Schema;
use crate::Choices;

/// What a schema gives in 500 draws.
fn values(schema: Value) -> Vec<Value> {
    let schema = Schema::read(&schema).unwrap();
    (0..500).map(|number| schema.generate(&mut Choices::seeded(1, number))).collect()
}

fn distinct(schema: Value) -> Vec<String> {
    Vec::from_iter(values(schema).iter().map(Value::to_string).collect::<BTreeSet<_>>())
}

#[test]
fn a_small_schema_gives_all_of_its_values_and_no_other() {
    let bit = json!({"enum": [0, 1]});
    for (schema, expected) in [
        (json!({"type": "integer", "exclusiveMinimum": -3, "maximum": 0}), "-1 -2 0"),
        (json!({"type": "integer", "minimum": 4, "maximum": 16, "multipleOf": 5}), "10 15 5"),
        (json!({"minimum": 0.1, "exclusiveMaximum": 0.4, "multipleOf": 0.1}), "0.1 0.2 0.3"),
        (json!({"type": ["boolean", "null"]}), "false null true"),
        (json!({"type": "string", "enum": ["x", 1]}), r#""x""#),
        (json!({"oneOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]}), "1 3"),
        (json!({"anyOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]}), "1 2 3"),
        (json!({"allOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]}), "2"),
        (json!({"pattern": "^[A-Z]{2}$", "examples": ["DE", "FR"]}), r#""DE" "FR""#),
        (json!({"items": bit, "minItems": 2, "uniqueItems": true}), "[0,1] [1,0]"),
        (json!({"prefixItems": [bit, {"const": 7}], "items": false}), "[0,7] [1,7]"),
        (
            json!({"properties": {"a": {"const": 1}, "b": {"$ref": "#/$defs/b"}},
                   "required": ["a"], "$defs": {"b": bit}}),
            r#"{"a":1,"b":0} {"a":1,"b":1} {"a":1}"#,
        ),
        (
            json!({"properties": {"id": {"const": 1}}, "required": ["id"], "oneOf": [
                {"properties": {"do": {"const": "x"}}, "required": ["do"]},
                {"properties": {"do": {"const": "y"}}, "required": ["do"]}]}),
            r#"{"do":"x","id":1} {"do":"y","id":1}"#,
        ),
        (
            json!({"additionalProperties": bit, "propertyNames": {"const": "k"}}),
            r#"{"k":0} {"k":1} {}"#,
        ),
    ] {
        assert_eq!(distinct(schema.clone()).join(" "), expected, "{schema}");
    }
}

#[test]
fn names_and_ids_mostly_come_from_a_pool_of_three() {
    for (schema, pool) in [
        (json!({"type": "string"}), json!(["a", "b", "c"])),
        (json!({"type": "string", "minLength": 3}), json!(["aaa", "bbb", "ccc"])),
        (json!({"type": "integer", "minimum": 100}), json!([100, 101, 102])),
    ] {
        let count =
            values(schema).iter().filter(|it| pool.as_array().unwrap().contains(it)).count();
        assert!((250..500).contains(&count), "{pool}: {count}");
    }
    assert_eq!(distinct(json!({"type": "string", "format": "uuid"})).len(), 3);
}

#[test]
fn a_schema_that_holds_itself_gives_finite_values_of_some_depth() {
    let tree =
        json!({"properties": {"children": {"items": {"$ref": "#"}}}, "required": ["children"]});
    assert!(values(tree).iter().any(|it| it.pointer("/children/0/children/0").is_some()));
}

#[test]
fn what_cannot_be_honoured_is_refused_with_its_place() {
    let huge = json!({"minItems": 1000, "items": {"minItems": 1000}});
    for (schema, start) in [
        (json!({"properties": {"a": {"not": {}}}}), "#/properties/a/not: twinrun cannot honour"),
        (json!({"minimun": 1}), "#/minimun: twinrun cannot honour"),
        (json!({"format": "iban"}), "#/format: twinrun has no values"),
        (json!({"type": "float"}), "#/type: unknown variant"),
        (json!({"$ref": "other.json"}), "#/$ref: \"other.json\" is no place"),
        (json!({"anyOf": [{"$ref": "#"}]}), "#/anyOf/0: its references go in a circle"),
        (
            json!({"properties": {"a": {"pattern": "^X-"}}}),
            "#/properties/a: twinrun finds no value",
        ),
        (json!({"type": "integer", "minimum": 3, "maximum": 2}), "#: twinrun finds no value"),
        (json!({"type": "string", "oneOf": [{"const": "a"}, {"const": 1}]}), "#/oneOf/1: twinrun"),
        (json!({"minLength": 1_000_000}), "#/minLength: it is over the limit"),
        (huge, "#: its values are over"),
        (json!(false), "#: twinrun finds no value"),
    ] {
        let error = Schema::read(&schema).unwrap_err();
        assert!(error.starts_with(start), "{schema}: {error}");
    }
}
