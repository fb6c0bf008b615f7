//! Incidents and dead flows that come from a model's own values, and what "proved" means.

use twinrun_explore::{explore, process_tests, random_paths};

use crate::drawn::{call, group, group_of, output, script, task, typed};
use crate::explore::{TIMER, boundary, check, process, said, subprocess};

#[test]
fn an_own_value_of_the_wrong_type_raises_an_incident() {
    let uses = |value: &str, job_type: &str| script("set", "x", value) + &typed("use", job_type);
    let row = "start > set > use > end";
    check(row, &uses("1", "x"), "incident use+");
    check(row, &uses(r#""work""#, "x"), "");
    check(row, &uses("1", "string(x)"), "");
    check(row, &uses("1", "unknown(x)"), "incident use+");
    // The object's keys are the model's own, though one of its values comes from outside.
    check(row, &uses("{kind: given}", "x.knid"), "incident use+");
    check(row, &uses("{kind: given}", "x.kind"), "");
    check("start > set > end", &script("set", "x", "assert(1, false)"), "incident set+");
}

#[test]
fn an_incident_on_one_path_is_found_though_another_gets_past_it() {
    let nodes = script("good", "x", r#""work""#) + &script("bad", "x", "null") + &typed("use", "x");
    let paths = "start > xor; xor > good > use > end ? n < 7; xor > t1 > bad > use ? n >= 7";
    check(paths, &nodes, "incident use+");
}

#[test]
fn a_value_that_a_worker_may_replace_is_not_the_models_own() {
    let nodes = script("set", "x", "null") + &typed("use", "x");
    check("start > set > work > use > end", &nodes, "");
    let likely = script("set", "x", "7") + &typed("use", "x");
    check("start > set > work > use > end", &likely, "incident use?, sampled");
    check("start > set > and1 > work > and2 > use > end; and1 > and2", &nodes, "");
    // Output mappings let a worker write only their targets.
    let mapped = |target| nodes.clone() + &task("work", &output(target, "result"));
    check("start > set > work > use > end", &mapped("x"), "");
    check("start > set > work > use > end", &mapped("y"), "incident use+");
}

#[test]
fn a_path_that_no_data_takes_leaves_only_a_note() {
    let nodes = script("good", "x", r#""work""#) + &script("bad", "x", "null") + &typed("use", "x");
    let paths = "start > xor1; xor1 > good > xor2 ? ok; xor1 > bad > xor2 ? not(ok); \
                 xor2 > use > end1 ? ok; xor2 > end2 ? not(ok)";
    check(paths, &nodes, "incident use?, sampled");
}

#[test]
fn an_own_value_in_the_gap_of_a_gateway() {
    let paths = "start > xor1; xor1 > set > xor2 ? y; xor1 > a > xor2 ? not(y); \
                 xor2 > end1 ? x < 5; xor2 > end2 ? x > 5";
    check(paths, &script("set", "x", "5"), "incident xor2+");
    check(paths, &script("set", "x", "4"), "no-flow-taken xor2?, sampled");
}

#[test]
fn a_flow_that_own_values_rule_out() {
    let paths = "start > set > xor; xor > end1 ? x; xor > a > end2 ? not(x)";
    check(paths, &script("set", "x", "true"), "unreachable a");
    check(paths, &script("set", "x", "given"), "");
    // A path beside this one can change the value in time.
    let beside = "start > set > and > wait > xor; and > b > end3; \
                  xor > end1 ? x; xor > a > end2 ? not(x)";
    let nodes = script("set", "x", "true") + &task("wait", &output("y", "1"));
    let findings = explore(&group(&process("p", beside, &nodes)), 1).findings;
    assert!(findings.iter().all(|it| it.is_note), "{findings:?}");
}

#[test]
fn the_incident_of_an_event_is_raised_by_its_activity() {
    let timer = "<timerEventDefinition><timeDuration>=3</timeDuration></timerEventDefinition>";
    check("start > a > end1; event > end2", &boundary("a", true, timer), "incident event+");
}

#[test]
fn only_a_model_that_runs_everywhere_without_an_incident_is_proved() {
    let is_proved =
        |paths, extra: &str| explore(&group(&process("p", paths, extra)), 1).is_proved();
    assert!(is_proved("start > a > end", ""));
    assert!(!is_proved("start > a > end1; b > end2", ""));
    assert!(!is_proved("start > xor; xor > end1 ? x = 1; xor > end2 ? x = 2", ""));
    // Whatever the input is, this gives a number or null.
    check("start > use", &typed("use", "count(items)"), "incident use+");
    // The type of this is not known. Still, no run gets past it.
    check("start > use", &typed("use", "sum(items)"), "incident use?, sampled");
    // The first values that lead here make it fail, but others do not.
    let paths = "start > xor; xor > end ? true; xor > use > end ? is defined(job.kind)";
    check(paths, &typed("use", "job.kind.name"), "");
}

#[test]
fn a_value_of_the_right_type_that_the_engine_cannot_use() {
    check("start > use", &typed("use", "&quot;&quot;"), "incident use+");
    let retries = task("use", "").replace(r#"type="work""#, r#"type="work" retries="three""#);
    check("start > use", &retries, "incident use+");
    let due = r#"<userTask id="use"><extensionElements><zeebe:userTask/>
        <zeebe:taskSchedule dueDate='=if urgent then now() else "tomorrow"'/></extensionElements></userTask>"#;
    check("start > use", due, "incident use+");
}

#[test]
fn one_side_of_a_condition_that_is_never_true_or_false() {
    let paths = "start > set > xor; xor > end1 ? true; xor > end2 ? urgent and x > 5";
    check(paths, &script("set", "x", r#""six""#), "incident xor?, sampled");
}

#[test]
fn a_note_on_an_incident_in_every_run_gives_the_value() {
    let findings =
        explore(&group(&process("p", "start > use", &typed("use", "sum(items)"))), 1).findings;
    assert!(findings[0].message.contains("`=sum(items)` gives"), "{}", findings[0].message);
}

#[test]
fn an_item_that_replaces_the_list_of_results() {
    let marker = r#"<multiInstanceLoopCharacteristics><extensionElements><zeebe:loopCharacteristics
        inputCollection="=items" outputCollection="all" outputElement="=1"/></extensionElements></multiInstanceLoopCharacteristics>"#;
    let scope = subprocess("begin > set > end3", &script("set", "all", "1"));
    check("start > sub > end", &scope.replacen('>', &format!(">{marker}"), 1), "incident sub+");
}

#[test]
fn a_timer_in_a_path_that_its_scope_never_waits_for() {
    let scope = |duration| {
        let timer = TIMER.replace("PT1H", duration);
        let wait = format!(r#"<intermediateCatchEvent id="wait">{timer}</intermediateCatchEvent>"#);
        subprocess("begin > a > wait > end3", &wait) + &boundary("sub", true, TIMER)
    };
    check("start > sub > end1; event > end2", &scope("PT2H"), "unreachable wait");
    check("start > sub > end1; event > end2", &scope("PT1M"), "");
}

#[test]
fn paths_send_an_object_where_a_condition_only_asks_whether_it_is_defined() {
    let paths = "start > xor; xor > end1 ? true; xor > use > end2 ? is defined(job.task)";
    let group = group(&process("p", paths, &typed("use", "job.task.kind")));
    let exploration = explore(&group, 1);
    assert!(exploration.is_proved());
    for path in random_paths(&group, &exploration, 1, 40) {
        assert_eq!(twinrun_reference::first_incident(&path), None);
    }
}

#[test]
fn paths_and_tests_stop_short_of_what_a_random_value_steers() {
    let paths = "start > a > set > xor; xor > b > end1 ? x < 0.5; xor > c > end2 ? x >= 0.5";
    let steps_and_tests = |feel| {
        let group = group(&process("p", paths, &script("set", "x", feel)));
        let exploration = explore(&group, 1);
        let lengths =
            random_paths(&group, &exploration, 1, 10).into_iter().map(|it| it.steps.len());
        (lengths.max(), process_tests(&group, &exploration, 1).count)
    };
    assert_eq!(steps_and_tests("given"), (Some(3), 2));
    assert_eq!(steps_and_tests("random number()"), (Some(1), 1));
}

#[test]
fn one_test_goes_round_all_loops_in_a_row_and_those_within_them() {
    let lap = |at| format!("xor{at} > task{at} ? again; xor{at} > task{} ? not(again)", at + 1);
    let row = (0..30).map(|at| format!("task{at} > xor{at}; {}; ", lap(at)));
    let outer = "task30 > xor30; xor30 > redo > task0 ? all; xor30 > end ? not(all)";
    let paths = format!("start > task0; {}{outer}", String::from_iter(row));
    let group = group(&process("p", &paths, ""));
    let tests = process_tests(&group, &explore(&group, 1), 1);
    assert_eq!((tests.count, tests.uncovered), (1, Vec::new()));
}

#[test]
fn a_loop_that_no_test_can_take_does_not_keep_tests_from_later_ones() {
    let lap = |at| format!("xor{at} > task{at} ? again; xor{at} > task{} ? not(again)", at + 1);
    let row = String::from_iter((1..30).map(|at| format!("task{at} > xor{at}; {}; ", lap(at))));
    let first = "start > task0 > xor0; xor0 > task1 ? not(again); xor0 > set > dice ? again";
    let dice = "dice > task0 ? x < 0.5; dice > end1 ? x >= 0.5";
    let nodes = script("set", "x", "random number()") + r#"<exclusiveGateway id="dice"/>"#;
    let group = group(&process("p", &format!("{first}; {dice}; {row}task30 > end"), &nodes));
    let tests = process_tests(&group, &explore(&group, 1), 1);
    assert!(tests.count <= 3, "{}", tests.count);
    assert_eq!(tests.uncovered.len(), 4, "{:?}", tests.uncovered);
}

#[test]
fn an_activity_whose_items_all_throw_still_completes_with_none() {
    let marker = r#"<multiInstanceLoopCharacteristics><extensionElements><zeebe:loopCharacteristics
        inputCollection="=if code = to base64(name) then [] else [1]"/></extensionElements></multiInstanceLoopCharacteristics>"#;
    let scope = subprocess("begin > fail", "").replacen('>', &format!(">{marker}"), 1);
    let nodes = scope + &boundary("sub", true, r#"<errorEventDefinition errorRef="late"/>"#);
    let model = process("p", "start > sub > end1; event > end2", &nodes);
    let findings = explore(&group(&model), 1).findings;
    assert!(findings.iter().all(|it| it.is_note), "{findings:?}");
}

#[test]
fn a_call_in_a_dead_part_does_not_return_because_another_call_does() {
    let second_call = call("child").replace(r#"id="call""#, r#"id="again""#);
    let dead = subprocess("begin > again > end3", &second_call);
    let caller = process("p", "start > call > end1; sub > end2", &(call("child") + &dead));
    let files = [caller, process("child", "start > inner > end9", "")];
    assert_eq!(said(&explore(&group_of(&files), 1)), "unreachable sub");
}
