//! Compares generated expressions with npm's `feelin`, an independent FEEL interpreter.
//!
//! They are well typed and keep to small whole numbers: `feelin` computes with floats, and turns
//! single values into lists and back where Camunda gives null.

use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use twinrun_bpmn::Value;

use crate::feel::{VARIABLES, evaluate};

/// For each type, forms whose `#` letters are holes of a type. The first two forms have none.
const GRAMMAR: [(char, &str); 5] = [
    (
        'N',
        "x; 2; 0; 7; #N + #N; #N - #N; #N * #N; #N - #N * #N + #N; -#N; abs(#N); count(#L); \
         string length(#S); sum(append(#L, 1)); min(#N, #N); max(append(#L, #N)); modulo(#N, 4); \
         floor(#N / 2); ceiling(#N / 4); if #B then #N else #N; {a: #N, b: a + #N}.b; \
         append(#L, #N)[-1]; orders[1].total; #D.day; #D.weekday; day of year(#D); week of year(#D)",
    ),
    (
        'B',
        "true; false; #B and #B; #B or #B; #B or #B and #B; not(#B); #N = #N; #N != #N; #N < #N; \
         #N >= #N; #S = #S; #S < #S; #D <= #D; #N in [0..5); #N in (2..7]; #N in (< 2, > 7); \
         #N in (2, 3); #N between 0 and 7; some i in #L satisfies i > #N; \
         every i in #L satisfies i != #N; list contains(#L, #N); contains(#S, #S); \
         starts with(#S, #S); ends with(#S, #S); matches(#S, \"^a.*b$\"); even(#N); \
         all([#B, #B]); any([#B, #B]); before(#N, (2..7]); includes([0..7), #N)",
    ),
    (
        'S',
        "name; \"ab\"; \"\"; #S + #S; upper case(#S); lower case(#S); substring(#S + \"xyz\", 2, 2); \
         substring(#S + \"xyz\", -3); substring before(#S, \"b\"); substring after(#S, \"n\"); \
         replace(#S, \"(a)(b)\", \"$2$1\"); string join([#S, #S], \"-\"); split(#S, \"b\")[1]; \
         string(#N); string(#D); day of week(#D); month of year(#D); get value({k: #S}, \"k\")",
    ),
    (
        'L',
        "orders.id; [3, 1, 3]; []; [#N, #N]; append(#L, #N); concatenate(#L, #L); reverse(#L); \
         #L[item > #N]; orders[total > #N].id; for i in #L return i * #N; for i in 3..1 return i + #N; \
         for i in #L, j in [1, 2] return i + j; distinct values(#L); union(#L, #L); flatten([#L, [#L]]); \
         index of(#L, #N); sort(#L, function(a, b) a < b); sublist(append(#L, 1, 2), 2); \
         remove(append(#L, 1), 1); insert before(append(#L, 1), 1, #N)",
    ),
    (
        'D',
        "date(\"2020-01-31\"); date(2023, 12, 30); #D + duration(\"P1M\"); #D - duration(\"P1Y2M\"); \
         #D + duration(\"P45D\"); if #B then #D else #D",
    ),
];

fn generate(random: &mut Rng, kind: char, depth: u32) -> String {
    let forms: Vec<_> = GRAMMAR.iter().find(|rule| rule.0 == kind).unwrap().1.split("; ").collect();
    let form = forms[random.usize(..if depth == 0 { 2 } else { forms.len() })];
    let mut parts = form.split('#');
    let mut feel = parts.next().unwrap().to_owned();
    for part in parts {
        let hole = generate(random, part.chars().next().unwrap(), depth - 1);
        feel += &format!("({hole}){}", &part[1..]);
    }
    feel
}

#[test]
#[ignore = "needs node and `npm ci --prefix tools`"]
fn generated_expressions_agree_with_feelin() {
    let mut random = Rng::with_seed(1);
    let generated = (0..3_000).map(|n| generate(&mut random, GRAMMAR[n % 5].0, 1 + n as u32 % 3));
    let expressions: Vec<_> = generated.collect();

    let mut node = Command::new("node")
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/evaluate-feel.js"), VARIABLES])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("node starts");
    node.stdin.take().unwrap().write_all(&serde_json::to_vec(&expressions).unwrap()).unwrap();
    let theirs: Vec<Value> =
        serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap();

    assert_eq!(theirs.len(), expressions.len());
    let mut differences: Vec<_> = (expressions.iter().zip(theirs))
        .map(|(feel, theirs)| (feel, evaluate(feel).unwrap(), theirs))
        .filter(|(_, ours, theirs)| ours != theirs)
        .map(|(feel, ours, theirs)| format!("{feel}: ours {ours}, feelin {theirs}"))
        .collect();
    differences.sort_by_key(String::len);
    assert!(differences.is_empty(), "{:#?}", &differences[..differences.len().min(20)]);
}
