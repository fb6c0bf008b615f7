//! A step as a sentence.

use std::fmt::Display;

use crate::case::{Action, Command, JobResult, Liveness, Role, Schedule, Step, Sweep, Target};
use twinrun_bpmn::{Value, Variables};
use twinrun_core::clock::duration;

/// What a step does, such as "complete the job at task_1 of a".
pub fn step(step: &Step) -> String {
    let action = match &step.action {
        Action::Client(client) => command(client),
        Action::Advance { ms } => format!("advance the clock by {}", duration(*ms)),
        Action::Schedule(choice) => schedule(*choice),
    };
    match (step.run, &step.action) {
        (None, _) | (Some(0), Action::Schedule(_)) => action,
        (Some(0), _) => format!("{action}, and do not wait"),
        (Some(1), _) => format!("{action}, and wait for 1 batch only"),
        (Some(batches), _) => format!("{action}, and wait for {batches} batches only"),
    }
}

fn command(command: &Command<Target>) -> String {
    use Command::*;
    let job = |at| thing("job", at);
    let user_task = |at| thing("user task", at);
    match command {
        Deploy { files } => format!("deploy {}", list(files)),
        DeleteDefinition { process, version } => format!("delete {process}{}", numbered(*version)),
        Create { instance, process, version, variables, start_at, await_result } => format!(
            "create instance {instance} of {process}{}{}{}{}",
            numbered(*version),
            with(variables),
            when(!start_at.is_empty(), format!(", starting at {}", list(start_at))),
            when(*await_result, ", awaiting its result"),
        ),
        Cancel { at } => format!("cancel {}", element(at)),
        ActivateJobs { job_type, max, timeout_ms, fetch } => format!(
            "activate {} of type {job_type} for {}{}",
            if *max == 1 { "a job".to_owned() } else { format!("up to {max} jobs") },
            duration(*timeout_ms),
            when(!fetch.is_empty(), format!(", fetching {}", list(fetch))),
        ),
        CompleteJob { at, variables, result } => {
            let result = result.as_deref().map(job_result).unwrap_or_default();
            format!("complete {}{}{result}", job(at), with(variables))
        }
        FailJob { at, retries, backoff_ms, variables } => format!(
            "fail {}{}, retries {retries}{}",
            job(at),
            with(variables),
            when(*backoff_ms != 0, format!(", backoff {}", duration(*backoff_ms))),
        ),
        ThrowError { at, code, variables } => {
            format!("throw error {code:?} from {}{}", job(at), with(variables))
        }
        UpdateJob { at, retries, timeout_ms } => format!(
            "update {}{}{}",
            job(at),
            retries.map(|retries| format!(", retries {retries}")).unwrap_or_default(),
            timeout_ms.map(|ms| format!(", time-out {}", duration(ms))).unwrap_or_default(),
        ),
        ResolveIncident { at } => format!("resolve {}", thing("incident", at)),
        SetVariables { at, variables, local } => {
            let variables = Value::from(variables.clone());
            format!("set {variables}{} on {}", when(*local, " locally"), element(at))
        }
        PublishMessage { name, key, time_to_live_ms, id, variables } => format!(
            "publish message {name}, key {key:?}{}{}{}",
            when(!id.is_empty(), format!(", id {id:?}")),
            when(*time_to_live_ms != 0, format!(", to live {}", duration(*time_to_live_ms))),
            with(variables),
        ),
        CorrelateMessage { name, key, variables } => {
            format!("correlate message {name}, key {key:?}{}", with(variables))
        }
        BroadcastSignal { name, variables } => {
            format!("broadcast signal {name}{}", with(variables))
        }
        EvaluateConditions { variables } => format!("evaluate start conditions{}", with(variables)),
        AssignUserTask { at, assignee, claim: true } => {
            format!("claim {} for {assignee:?}", user_task(at))
        }
        AssignUserTask { at, assignee, .. } => format!("assign {} to {assignee:?}", user_task(at)),
        UpdateUserTask { at, changes } => {
            format!("update {} with {}", user_task(at), json(changes))
        }
        CompleteUserTask { at, variables } => {
            format!("complete {}{}", user_task(at), with(variables))
        }
        ActivateAdHoc { at, elements } => format!("activate {} in {}", list(elements), element(at)),
        Modify { at, activate, terminate } => {
            let activations = activate.iter().map(|activation| {
                let ancestor = activation.ancestor.as_ref().map(element);
                let ancestor = ancestor.map(|it| format!(" under {it}")).unwrap_or_default();
                let variables: String =
                    activation.variables.iter().map(|it| with(&it.variables)).collect();
                format!("activate {}{ancestor}{variables}", activation.element)
            });
            let terminations = terminate.iter().map(|at| format!("terminate {}", element(at)));
            format!("modify {}: {}", element(at), list(activations.chain(terminations)))
        }
        Migrate { at, process, version, mappings } => {
            let mappings = mappings.iter().map(|it| format!("{} to {}", it.source, it.target));
            let (at, version) = (element(at), numbered(*version));
            format!("migrate {at} to {process}{version}, mapping {}", list(mappings))
        }
    }
}

fn job_result(result: &JobResult) -> String {
    match result {
        JobResult::Deny => ", denying".to_owned(),
        JobResult::Correct(changes) => format!(", correcting {}", json(changes)),
        JobResult::AdHoc(result) => format!(
            "{}{}{}",
            when(!result.activate.is_empty(), format!(", activating {}", list(&result.activate))),
            when(result.complete, ", ending the subprocess"),
            when(result.cancel_remaining, ", canceling the rest"),
        ),
    }
}

fn schedule(choice: Schedule) -> String {
    let on = |partition: u32| when(partition > 0, format!(" (partition {})", partition + 1));
    let role = |role| if role == Role::Leader { "leader" } else { "follower" };
    let losing =
        |batches: u32| when(batches > 0, format!(", losing {batches} uncommitted batches"));
    match choice {
        Schedule::Process { partition } => format!("process one batch{}", on(partition)),
        Schedule::Sweep { of: Sweep::Resends } => "resend what is not acknowledged".to_owned(),
        Schedule::Sweep { of } => format!("sweep for {}", sought(of)),
        Schedule::SweepPart { of, steps: 1 } => format!("do 1 step of a sweep for {}", sought(of)),
        Schedule::SweepPart { of, steps } => {
            format!("do {steps} steps of a sweep for {}", sought(of))
        }
        Schedule::HoldCommits { partition } => format!("hold back commits{}", on(partition)),
        Schedule::Commit { partition, batches: None } => {
            format!("commit all, and hold back no more{}", on(partition))
        }
        Schedule::Commit { partition, batches: Some(1) } => {
            format!("commit 1 batch{}", on(partition))
        }
        Schedule::Commit { partition, batches: Some(batches) } => {
            format!("commit {batches} batches{}", on(partition))
        }
        Schedule::Deliver { nth } => format!("deliver send {} in flight", nth + 1),
        Schedule::Lose { nth } => format!("lose send {} in flight", nth + 1),
        Schedule::Repeat { nth: 0 } => "deliver the last send again".to_owned(),
        Schedule::Repeat { nth } => format!("deliver again the send {nth} before the last"),
        Schedule::Replay { partition, steps: None } => {
            format!("the follower catches up{}", on(partition))
        }
        Schedule::Replay { partition, steps: Some(steps) } => {
            format!("the follower replays {steps} steps{}", on(partition))
        }
        Schedule::Snapshot { partition, of, compact } => {
            let compact = when(compact, ", and the log is cut");
            format!("the {} takes a snapshot{}{compact}", role(of), on(partition))
        }
        Schedule::Restart { partition, of, uncommitted } => {
            format!("the {} crashes and restarts{}{}", role(of), on(partition), losing(uncommitted))
        }
        Schedule::Failover { partition, uncommitted } => {
            format!("the follower takes over{}{}", on(partition), losing(uncommitted))
        }
        Schedule::Upgrade {} => "restart as the current release".to_owned(),
        Schedule::Pause { partition } => format!("pause processing{}", on(partition)),
        Schedule::Resume { partition } => format!("resume processing{}", on(partition)),
        Schedule::InjectError { after_records } => {
            format!("make the next command fail after {after_records} records")
        }
    }
}

fn sought(sweep: Sweep) -> &'static str {
    match sweep {
        Sweep::Timers => "due timers",
        Sweep::JobTimeouts => "timed-out jobs",
        Sweep::JobBackoffs => "ended backoffs",
        Sweep::Messages => "expired messages",
        Sweep::Resends => "what is not acknowledged",
    }
}

fn thing(noun: &str, at: &Target) -> String {
    let place = match &at.element {
        Some(element) => format!("at {element} of {}", at.instance),
        None => format!("of {}", at.instance),
    };
    match at.which {
        Liveness::Unknown => format!("an unknown {noun}"),
        Liveness::Ended => format!("an ended {noun} {place}"),
        Liveness::Live if at.nth == 0 => format!("the {noun} {place}"),
        Liveness::Live => format!("{noun} {} {place}", u64::from(at.nth) + 1),
    }
}

fn element(at: &Target) -> String {
    let nth = when(at.nth > 0, format!(" (number {})", u64::from(at.nth) + 1));
    let name = match &at.element {
        Some(element) => format!("{element}{nth} of {}", at.instance),
        None => format!("instance {}{nth}", at.instance),
    };
    match at.which {
        Liveness::Unknown => "an unknown instance".to_owned(),
        Liveness::Ended => format!("the ended {name}"),
        Liveness::Live => name,
    }
}

fn numbered(version: Option<u32>) -> String {
    version.map(|version| format!(" version {version}")).unwrap_or_default()
}

fn with(variables: &Variables) -> String {
    when(!variables.is_empty(), format!(" with {}", json(variables)))
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn when(holds: bool, text: impl Into<String>) -> String {
    if holds { text.into() } else { String::new() }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "nothing".to_owned() } else { items.join(", ") }
}
