//! The rules that a team states, over all paths.

use twinrun_explore::{Declarations, Demand, Rule, explore};

use crate::drawn::{call, group_of, script};
use crate::explore::{TIMER, boundary, process, said, subprocess};

/// The files are `p` with these paths, and `child`, which has the task `inner`.
#[track_caller]
fn check(paths: &str, extra: &str, element: &str, demand: Demand, expected: &str) {
    let mut group =
        group_of(&[process("p", paths, extra), process("child", "start > inner > end9", "")]);
    let rules = vec![Rule { process: "p".into(), element: element.into(), demand }];
    group.declarations = Declarations { rules, ..Declarations::default() }.into();
    let result = group.check_rules().map(|()| said(&explore(&group, 1)));
    assert_eq!(result.unwrap_or_else(|error| error), expected, "{paths}");
}

#[test]
fn only_after() {
    let rule = || Demand::OnlyAfter("pay".into());
    check("start > pay > ship > end", "", "ship", rule(), "");
    check("start > and1 > pay > and2 > ship > end; and1 > pack > and2", "", "ship", rule(), "");
    // Only some orders of the two branches break it.
    check(
        "start > and1 > pay > and2 > end; and1 > z1 > z2 > ship > and2",
        "",
        "ship",
        rule(),
        "broken-rule ship+",
    );
    check(
        "start > pay > ship > end; event > ship",
        &boundary("pay", true, TIMER),
        "ship",
        rule(),
        "broken-rule ship+",
    );
}

#[test]
fn at_most() {
    let retries = "start > pay > xor; xor > pay ? again; xor > end ? not(again)";
    check("start > pay > end", "", "pay", Demand::AtMost(1), "");
    check(retries, "", "pay", Demand::AtMost(2), "broken-rule pay+");
    let marker = r#"<multiInstanceLoopCharacteristics><extensionElements><zeebe:loopCharacteristics
        inputCollection="=items" inputElement="item"/></extensionElements></multiInstanceLoopCharacteristics>"#;
    let each = subprocess("begin > pay > end3", "").replacen('>', &format!(">{marker}"), 1);
    check("start > sub > end", &each, "pay", Demand::AtMost(1), "broken-rule pay+");
    check("start > sub > end", &each, "sub", Demand::AtMost(1), "");
}

#[test]
fn never_with() {
    let rule = || Demand::NeverWith("refund".into());
    check(
        "start > xor; xor > ship > end1 ? x; xor > refund > end2 ? not(x)",
        "",
        "ship",
        rule(),
        "",
    );
    // The timer must fire after the first task in its scope, and before the second.
    let scope = subprocess("begin > ship > mail > end3", "") + &boundary("sub", true, TIMER);
    check("start > sub > end1; event > refund > end2", &scope, "ship", rule(), "broken-rule ship+");
}

#[test]
fn always_followed_by() {
    let rule = || Demand::AlwaysFollowedBy("bill".into());
    check("start > ship > bill > end", "", "ship", rule(), "");
    check(
        "start > and > ship > bill > end; and > cancel > stop",
        "",
        "ship",
        rule(),
        "broken-rule ship+",
    );
    check("start > bill > ship > end", "", "ship", rule(), "broken-rule ship+");
}

#[test]
fn a_rule_reaches_into_a_called_process() {
    let rule = || Demand::OnlyAfter("pay".into());
    check("start > pay > call > end", &call("child"), "inner", rule(), "");
    check("start > call > pay > end", &call("child"), "inner", rule(), "broken-rule call+");
}

#[test]
fn a_path_that_no_data_takes_leaves_only_a_note() {
    let paths = "start > set > xor1; xor1 > ship > xor2 ? x; xor1 > xor2 ? not(x); \
                 xor2 > end1 ? x; xor2 > refund > end2 ? not(x)";
    let nodes = script("set", "x", "given") + &script("ship", "y", "1");
    check(paths, &nodes, "ship", Demand::NeverWith("refund".into()), "broken-rule ship?, sampled");
}

#[test]
fn a_misspelt_element_is_an_error() {
    let error = "a rule for p names shpi, which is no element of that process; did you mean ship?";
    check("start > ship > end", "", "shpi", Demand::AtMost(1), error);
}

#[test]
fn a_rule_that_only_another_number_of_items_breaks() {
    let marker = r#"<multiInstanceLoopCharacteristics><extensionElements><zeebe:loopCharacteristics
        inputCollection="=items" inputElement="item"/></extensionElements></multiInstanceLoopCharacteristics>"#;
    let each = |paths| subprocess(paths, "").replacen('>', &format!(">{marker}"), 1);
    let (pays, after_pay) = (each("begin > pay > end3"), || Demand::OnlyAfter("pay".into()));
    check("start > sub > ship > end", &pays, "ship", after_pay(), "broken-rule ship+");
    check("start > sub > end", &pays, "pay", Demand::AtMost(12), "broken-rule pay+");
    check("start > sub > end", &pays, "pay", Demand::AtMost(1000), "sampled");
    check("start > sub > end", &each("begin > pay > ship > end3"), "ship", after_pay(), "");
    let either =
        each("begin > xor; xor > pay > end3 ? item.ok; xor > refund > end4 ? not(item.ok)");
    check(
        "start > sub > end",
        &either,
        "pay",
        Demand::NeverWith("refund".into()),
        "broken-rule pay+",
    );
}

#[test]
fn an_event_that_fires_again_and_again_is_counted() {
    let cycle = "<timerEventDefinition><timeCycle>R/PT1H</timeCycle></timerEventDefinition>";
    let (paths, reminder) =
        ("start > a > end1; event > remind > end2", boundary("a", false, cycle));
    check(paths, &reminder, "remind", Demand::AtMost(5), "broken-rule remind+");
}
