//! Finding where two runs first show something different, handles and the order of lists aside.

use twinrun_core::checks::RunDifference;
use twinrun_generators::observation::{Active, Observation};
use twinrun_generators::transcript::{Happening, Reply, TranscriptEntry};

/// One thing that a run shows: its aspect, which is a fixed word, and the thing in words.
type Fact = (&'static str, String);

/// The first entry at which two transcripts differ.
pub(super) fn first_difference<'a>(
    mut left: impl Iterator<Item = &'a TranscriptEntry>,
    mut right: impl Iterator<Item = &'a TranscriptEntry>,
) -> Option<RunDifference> {
    loop {
        let entries = [left.next(), right.next()];
        let step = entries.iter().flatten().map(|entry| entry.step).min()?;
        if entries[0] != entries[1] {
            let facts = entries.map(|entry| entry.map_or_else(Vec::new, entry_facts));
            if let Some(difference) = between(step, facts) {
                return Some(difference);
            }
        }
    }
}

fn between(step: usize, facts: [Vec<Fact>; 2]) -> Option<RunDifference> {
    let owned = |(aspect, text): Fact| (aspect.into(), text);
    RunDifference::between(step, facts.map(|facts| facts.into_iter().map(owned).collect()))
}

/// What has happened between two observations, if anything has.
pub(super) fn changes(
    step: usize,
    before: &Observation,
    after: &Observation,
) -> Option<RunDifference> {
    if before.instances == after.instances && after.completed.is_empty() {
        return None;
    }
    let still = Observation { instances: before.instances.clone(), ..Observation::default() };
    let after = Observation { has_ban: false, ..after.clone() };
    between(step, [observation_facts(&still), observation_facts(&after)])
}

fn entry_facts(entry: &TranscriptEntry) -> Vec<Fact> {
    let reply = |text: &str| vec![("reply", format!("step {}: {text}", entry.step))];
    match &entry.happening {
        Happening::Sent { reply: None, .. } => reply("no reply"),
        Happening::Sent { reply: Some(Reply::Accepted), .. } => reply("accepted"),
        Happening::Sent { reply: Some(Reply::Rejected(kind)), .. } => {
            reply(&format!("rejected with {kind}"))
        }
        Happening::Sent { reply: Some(Reply::Jobs(jobs)), .. } => {
            let jobs = jobs.iter().map(|job| {
                let variables = json(&job.variables);
                (
                    "reply",
                    format!("{}/{} is handed out with {variables}", job.instance, job.element),
                )
            });
            jobs.chain(reply("accepted")).collect()
        }
        Happening::Clock { now_ms } => vec![("step", format!("the clock moves to {now_ms}"))],
        Happening::ErrorInjected => vec![("step", "an error is injected".to_owned())],
        Happening::NeverIdle => vec![("idle", "the engine does not go idle".to_owned())],
        Happening::Idle(observation) => observation_facts(observation),
    }
}

fn observation_facts(observation: &Observation) -> Vec<Fact> {
    let mut facts = Vec::new();
    let mut pending: Vec<(String, &Active)> =
        observation.instances.iter().map(|it| (it.label.to_string(), &it.root)).collect();
    while let Some((scope, active)) = pending.pop() {
        let path = format!("{scope}/{}", active.element);
        active_facts(&path, active, &mut facts);
        pending.extend(active.children.iter().map(|child| (path.clone(), child)));
    }
    for (label, element) in &observation.completed {
        facts.push(("completed", format!("{label}/{element} has completed")));
    }
    for (label, variables) in &observation.results {
        facts.push(("result", format!("{label} has the result {}", json(variables))));
    }
    if observation.has_ban {
        facts.push(("ban", "an instance is banned".to_owned()));
    }
    facts
}

fn active_facts(path: &str, active: &Active, facts: &mut Vec<Fact>) {
    let mut add = |aspect, text: String| facts.push((aspect, format!("{path} {text}")));
    match active.version {
        0 => add("active", "is active".to_owned()),
        version => add("active", format!("is active in version {version}")),
    }
    for (name, value) in &active.variables {
        add("variables", format!("has {name} = {value}"));
    }
    if let Some(job) = &active.job {
        let state = json(&job.state);
        add("job", format!("has a job {} with {} retries, {state}", job.job_type, job.retries));
    }
    if let Some(task) = &active.user_task {
        let task = twinrun_generators::observation::UserTask {
            handle: Default::default(),
            ..(**task).clone()
        };
        add("user-task", format!("has the user task {}", json(&task)));
    }
    for incident in &active.incidents {
        add("incident", format!("has an incident {}", incident.error_type));
    }
    for awaited in &active.awaits {
        add("subscription", format!("awaits {}, {}", awaited.element, json(&awaited.event)));
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("an observation has a form in JSON")
}
