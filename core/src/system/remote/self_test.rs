//! Tests the adapter of a system with commands of its own, on a few generated cases.

use std::sync::Arc;

use serde_json::Value;

use super::RemoteSystem;
use super::wire::SystemCapabilities;
use crate::checks::Domain;
use crate::protocol::self_test::{
    FAILOVER, HISTORY, REPLAY, RERUN, Report, SNAPSHOT, failure_of, judge_history,
};
use crate::protocol::{AdapterCommand, Hello};
use crate::search::Search;
use crate::system::run::Run;
use crate::system::{Reply, Role, Schedule, Settings, Step, SystemCase, SystemSubject, Systems};
use crate::{Error, Failure, Halt};

const CASE_COUNT: u64 = 20;

type Case = SystemCase<Value>;

/// Tests the adapter that this command starts.
pub fn self_test(command: AdapterCommand) -> Result<Report, Error> {
    let hello: Hello<SystemCapabilities> = command.hello()?;
    let search = RemoteSystem::search(Arc::new(command));
    let worker = &mut search.worker(0)?;
    let schedules = worker.subject().declaration().schedules;
    let lacks = |needs: &[&str]| -> Vec<String> {
        let has = |need: &str| {
            if need == "log" { hello.log } else { schedules.iter().any(|it| it == need) }
        };
        needs.iter().filter(|need| !has(need)).map(|&need| need.to_owned()).collect()
    };
    let mut cases = Vec::new();
    for number in 1..=CASE_COUNT {
        let mut steps = search.draw(worker, (0, number))?.steps;
        steps.retain(|step| matches!(step, Step::Command(_)));
        cases.push(Case { settings: Settings::default(), steps });
    }
    let mut report = Report::default();
    for (rule, needs, test) in [
        (
            "`submit` accepts some commands, and `show` shows what they did",
            &[][..],
            test_answers as Test,
        ),
        ("`reset` forgets everything", &[], test_reset),
        (HISTORY, &["log"], test_history),
    ] {
        report.test(rule, lacks(needs), || {
            let outcome = test(worker.subject(), &cases);
            failure_of(outcome, worker.subject().transcript())
        })?;
    }
    for (rule, needs, schedule) in [
        (REPLAY, &["log"][..], None),
        (RERUN, &["log"], None),
        (SNAPSHOT, &["log", "snapshot"], Some(Schedule::Snapshot { of: Role::Leader })),
        (FAILOVER, &["restart"], Some(Schedule::Restart {})),
    ] {
        let cases = cases.iter().cloned().map(|mut case| {
            let middle = case.steps.len().div_ceil(2);
            case.steps.splice(middle..middle, schedule.map(Step::Schedule));
            case
        });
        report.test(rule.rule, lacks(needs), || rule.find_failure(&search, worker, cases))?;
    }
    report.note_gaps(&hello, lacks(&["restart"]).is_empty());
    if hello.domain.repeatable.is_empty() {
        report.notes.push("no command is `repeatable`, so `redelivery` does not run".to_owned());
    }
    Ok(report)
}

type Test = fn(&mut RemoteSystem, &[Case]) -> Result<(), Halt>;

fn test_answers(subject: &mut RemoteSystem, cases: &[Case]) -> Result<(), Halt> {
    let (mut has_accepted, mut has_changed) = (false, false);
    for case in cases {
        subject.reset(case.settings)?;
        let start = subject.view()?;
        for step in &case.steps {
            let Step::Command(command) = step else { continue };
            has_accepted |= matches!(subject.submit(command)?, Reply::Accepted(_));
            has_changed |= subject.view()? != start;
        }
    }
    let headline = match (has_accepted, has_changed) {
        (true, true) => return Ok(()),
        (true, false) => "commands were accepted, but the `state` that it shows never changed",
        (false, _) => {
            "every command was rejected; narrow the schema, or offer those that make sense"
        }
    };
    Err(Failure::new("progress", "no-effect", headline).into())
}

fn test_reset(subject: &mut RemoteSystem, cases: &[Case]) -> Result<(), Halt> {
    subject.reset(Settings::default())?;
    let start = subject.view()?;
    for case in cases {
        Run::of(subject, case)?;
        subject.reset(Settings::default())?;
        if subject.view()? != start {
            let headline = "after two resets, it shows two different states";
            return Err(Failure::new("rerun", "reset", headline).into());
        }
    }
    Ok(())
}

/// One case may well change little, so it is enough that some history is sound.
fn test_history(subject: &mut RemoteSystem, cases: &[Case]) -> Result<(), Halt> {
    let mut worst = None;
    for case in cases {
        Run::of(subject, case)?;
        let history = Systems::log_of(subject)?.history()?;
        let Some(failure) = judge_history(&history) else { return Ok(()) };
        if worst.is_none() || history.logs.iter().any(|log| !log.is_empty()) {
            worst = Some(failure);
        }
    }
    worst.map_or(Ok(()), |failure| Err(failure.into()))
}
