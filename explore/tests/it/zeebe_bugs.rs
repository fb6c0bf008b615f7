//! Models that are right by BPMN, and hang on Zeebe.

use twinrun_explore::explore;

use crate::drawn::group;
use crate::explore::{TIMER, boundary, process, said};

#[track_caller]
fn check(paths: &str, extra: &str, report: &str) {
    let exploration = explore(&group(&process("p", paths, extra)), 1);
    assert_eq!(said(&exploration), "stuck or2+", "{paths}");
    let finding = &exploration.findings[0];
    assert!(finding.depends_on_engine);
    assert!(
        finding.message.contains("a bug of Zeebe's") && finding.message.contains(report),
        "{}",
        finding.message
    );
}

#[test]
fn an_inclusive_join_hangs_if_the_branch_that_it_awaits_takes_another_way() {
    let both = "start > and > a > or2 > end1; and > b > or2; event > end2";
    check(both, &boundary("a", true, TIMER), "#19460");
    check(both, &boundary("b", true, TIMER), "#19460");
    check(
        "start > and > a > xor; xor > or2 > end1 ? x; xor > end2 ? not(x); and > b > or2",
        "",
        "#19460",
    );
}

#[test]
fn an_inclusive_join_keeps_a_second_token_on_one_flow() {
    check("start > and > a > xor > or2 > end; and > b > xor; and > c > or2", "", "#19464");
}

#[test]
fn a_second_token_is_found_whichever_branch_comes_first_in_the_file() {
    check("start > and > a > or2 > end; and > b > xor > or2; and > c > xor", "", "#19464");
    let beside = "start > and > a > or2 > end; and > b > xor > or2; event > xor";
    check(beside, &boundary("b", false, TIMER), "#19464");
}
