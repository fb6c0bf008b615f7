//! FEEL by example, and at its limits.

use twinrun_bpmn::feel::{Dialect, EvaluationError};
use twinrun_bpmn::{Expression, Value, Variables};

const NOW_MS: i64 = 1_596_205_650_000;
pub const VARIABLES: &str = r#"{"x": 3, "half": 0.5, "name": "Ann", "odd name": 1,
    "orders": [{"id": 1, "total": 10}, {"id": 2, "total": 30}]}"#;

fn parse(feel: &str) -> Expression {
    Expression::parse(&format!("={feel}")).unwrap_or_else(|error| panic!("{feel}: {error}"))
}

pub fn evaluate(feel: &str) -> Result<Value, EvaluationError> {
    let variables: Variables = serde_json::from_str(VARIABLES).unwrap();
    parse(feel).evaluate(&|name| variables.get(name).cloned(), NOW_MS)
}

fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("feel_examples.txt").lines();
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split_once(" => ").unwrap())
}

#[test]
fn examples_give_their_values() {
    let mut wrong = Vec::new();
    for (feel, json) in examples() {
        match evaluate(feel) {
            Ok(value) if value == serde_json::from_str(json).unwrap() => {}
            Ok(value) => wrong.push(format!("{feel} gives {value}, not {json}")),
            Err(error) => wrong.push(format!("{feel} fails: {error}")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn syntax_errors_say_what_and_where() {
    for (source, message) in [
        ("= ", "expected a value at the end"),
        ("=a == b", "expected a value at character 5, found `= b`"),
        ("=order total > 1", "expected an operator or the end at character 8, found `total > 1`"),
        ("=if a then b", "expected `else` at the end"),
        ("=\"open", "expected a string that ends at character 2, found `\"open`"),
        ("=[1, 2,]", "expected a value at character 8, found `]`"),
        ("={a 1}", "expected `:` at character 6, found `}`"),
        ("=a && b", "expected an operator or the end at character 4, found `&& b`"),
    ] {
        assert_eq!(Expression::parse(source).unwrap_err().to_string(), message, "{source}");
    }
}

#[test]
fn what_only_camunda_refuses_is_still_evaluated() {
    let error = parse("1 < x = true").camunda_error().map(ToString::to_string);
    let expected = "expected parentheses around the comparison that ends at character 8";
    assert_eq!(error.unwrap(), format!("{expected}, found `= true`"));
    assert_eq!(evaluate("1 < x = true"), Ok(true.into()));
}

#[test]
fn calls_that_give_null_whatever_their_values_are_listed() {
    let calls = parse("{f: function() 1, r: [f(), count(a), size(a), abs(1, 2), date(text: a)]}");
    assert_eq!(calls.unknown_calls(), ["abs", "date", "size"]);
}

#[test]
fn a_timer_takes_a_local_date_and_time_as_utc_but_not_its_text() {
    let time = |feel| parse(feel).into_instant().evaluate(&|_| None, 0).unwrap();
    assert_eq!(time("@\"2030-01-01T10:00:00\""), "2030-01-01T10:00:00Z".into());
    assert_eq!(time("\"2030-01-01T10:00:00\""), "2030-01-01T10:00:00".into());
}

#[test]
fn bound_names_are_not_variables() {
    for (feel, names) in [
        ("a.b + count(c) + a", &["a", "c"][..]),
        ("for i in i, j in i return j + k + partial", &["i", "k"]),
        ("{a: b, b: a, c: b}", &["b"]),
        ("list[item > limit] in (? > 1)", &["limit", "list"]),
        ("sort(list, function(a, b) a < c)", &["c", "list"]),
    ] {
        assert_eq!(parse(feel).variable_names(), names, "{feel}");
    }
}

#[test]
fn a_failed_assertion_gives_its_cause() {
    assert_eq!(evaluate("[assert(x, x > 5, \"small\")]").unwrap_err().to_string(), "small");
}

#[test]
fn randomness_follows_the_clock() {
    let draw = |now_ms| parse("[random number(), uuid()]").evaluate(&|_| None, now_ms).unwrap();
    assert_eq!(draw(1), draw(1));
    assert_ne!(draw(1), draw(2));
}

#[test]
fn deep_syntax_is_evaluated_up_to_the_limit_and_refused_beyond() {
    for (open, close) in [
        ("(", ")"),
        ("-", ""),
        ("", "+1"),
        ("", ".a"),
        ("not(", ")"),
        ("if false then 0 else ", ""),
        ("some i in [1] satisfies ", ""),
        ("x in (", ")"),
    ] {
        let nested = |depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
        evaluate(&nested(120)).unwrap();
        let error = Expression::parse(&format!("={}", nested(100_000))).unwrap_err();
        assert_eq!(error.to_string(), "it nests more than 256 levels deep");
    }
}

#[test]
fn runaway_evaluations_fail() {
    for (feel, cause) in [
        ("for i in 1..1000000000000 return i", "steps"),
        ("{n: for i in 1..999 return i, r: for a in n, b in n, c in n return 1}", "steps"),
        ("for i in 1..99 return if i = 1 then name else partial[-1] + partial[-1]", "steps"),
        ("for i in 1..60 return [partial[-1], partial[-1]]", "steps"),
        ("for i in 1..500 return [partial[-1]]", "levels deep"),
        ("{f: function(g) g(g), r: f(f)}", "too deeply"),
        ("{f: function(a, b) sort([a, b], a), r: f(f, f)}", "too deeply"),
    ] {
        let error = evaluate(feel).unwrap_err().to_string();
        assert!(error.contains(cause), "{feel}: {error}");
    }
    assert_eq!(evaluate("sum(for i in 1..100000 return i * 2)"), Ok(Value::Int(10_000_100_000)));
}

#[test]
fn spliced_examples_never_panic() {
    let sources: Vec<Vec<char>> = examples().map(|(feel, _)| feel.chars().collect()).collect();
    let extremes = ["9223372036854775807", "-9223372036854775808", "(10 ** 6000)", "(0.1 ** 6000)"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut parsed_count = 0;
    for _ in 0..20_000 {
        let [head, tail] = [(); 2].map(|()| random.choice(&sources).unwrap());
        let spliced: String = if random.bool() {
            head[..random.usize(..head.len())]
                .iter()
                .chain(&tail[random.usize(..tail.len())..])
                .collect()
        } else {
            let extreme = random.choice(extremes).unwrap();
            String::from_iter(head).replace(random.digit(10), extreme)
        };
        if let Ok(expression) = Expression::parse(&format!("={spliced}")) {
            parsed_count += 1;
            let first = expression.evaluate(&|_| None, NOW_MS);
            assert_eq!(first, expression.evaluate(&|_| None, NOW_MS), "{spliced}");
        }
    }
    assert!(parsed_count > 5_000, "only {parsed_count} parsed");
}

#[test]
fn conditions_print_in_other_languages() {
    for (feel, python, javascript) in [
        ("a = 1 or not(b)", "(a == 1) or (not b)", "(a === 1) || (!b)"),
        ("a.b[1] != null", "a[\"b\"][0] != None", "a[\"b\"][0] !== null"),
        ("if a then -1 else count(b)", "(-1) if a else (len(b))", "a ? (-1) : (b.length)"),
        ("a in [1..3)", "1 <= a and a < 3", "1 <= a && a < 3"),
        ("a in ([1], > 5)", "a in [1] or a > 5", "[1].includes(a) || a > 5"),
    ] {
        assert_eq!(parse(feel).print(Dialect::Python).unwrap(), python);
        assert_eq!(parse(feel).print(Dialect::JavaScript).unwrap(), javascript);
    }
    for feel in ["`a b`", "class", "now()", "{a: 1, b: a}", "a[-1]"] {
        assert_eq!(parse(feel).print(Dialect::Python), None, "{feel}");
    }
}
