//! Says in a few lines how an engine's outcome differs from a world's.

use std::collections::BTreeMap;

use twinrun_bpmn::{ElementId, Value, Variables};

use super::segment::Segment;
use super::sight;
use crate::case::{Label, START_MS};
use crate::observation::{
    Active, AwaitedEvent, Instance, Job, JobState, Observation, Sight, UserTask,
};
use crate::transcript::Reply;
use crate::{Difference, Mismatch, World};

const MAX_DIFFERENCES: usize = 50;
const MAX_CHARACTERS: usize = 100;

/// The most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Aspect {
    Reply,
    Completed,
    Active,
    Job,
    Incident,
    Subscription,
    UserTask,
    Variables,
    Result,
}

/// What one side says, by aspect and by what it is about.
#[derive(Default)]
struct Facts(BTreeMap<(Aspect, String), Vec<String>>);

pub(super) fn describe(
    segment: &Segment,
    observation: &Observation,
    world: &World,
    sight: Sight,
) -> Mismatch {
    let (mut expected, mut actual) = (Facts::default(), Facts::default());
    let mut step = segment.step;
    for (input, shown, given) in segment.replies(world) {
        if given.is_none_or(|given| !sight::replies_agree(shown, given, sight)) {
            let about = format!("reply to step {}", input.step);
            let given = given.map_or_else(|| "no such target".into(), reply);
            expected.add(Aspect::Reply, about.clone(), given);
            actual.add(Aspect::Reply, about, reply(shown));
            step = input.step;
        }
    }
    expected.completed(sight::completed(world, sight));
    actual.completed(observation.completed.iter().map(|(label, element)| (label, element)));
    expected.instances(&sight::narrow(&world.instances(), sight));
    actual.instances(&sight::narrow(&observation.instances, sight));
    if sight.details {
        expected.results(&world.results);
        actual.results(&observation.results);
    }
    let mut subjects: Vec<_> = expected.0.keys().chain(actual.0.keys()).collect();
    subjects.sort_unstable();
    subjects.dedup();
    subjects.retain(|subject| expected.0.get(subject) != actual.0.get(subject));
    let aspect = subjects.first().map_or(Aspect::Active, |subject| subject.0);
    let mut differences: Vec<_> = (subjects.into_iter().take(MAX_DIFFERENCES))
        .map(|subject| Difference {
            about: subject.1.clone(),
            expected: expected.say(subject),
            actual: actual.say(subject),
        })
        .collect();
    if differences.is_empty() {
        differences.push(Difference {
            about: "instances of the same elements".into(),
            expected: "these jobs, variables and children".into(),
            actual: "the same ones, but shared out differently among the instances".into(),
        });
    }
    Mismatch { step, aspect: aspect.into(), rule: None, differences }
}

impl Facts {
    fn add(&mut self, aspect: Aspect, about: String, fact: String) {
        let facts = self.0.entry((aspect, about)).or_default();
        facts.insert(facts.partition_point(|other| *other <= fact), fact);
    }

    fn say(&self, subject: &(Aspect, String)) -> String {
        let Some(facts) = self.0.get(subject) else {
            let nothing = match subject.0 {
                Aspect::Completed => "did not complete",
                Aspect::Active => "not active",
                Aspect::Variables => "not set",
                _ => "none",
            };
            return nothing.into();
        };
        let counted = facts.chunk_by(|a, b| a == b).map(|same| match same.len() {
            1 => same[0].clone(),
            count => format!("{} ({count} times)", same[0]),
        });
        let text = counted.collect::<Vec<_>>().join("; ");
        match text.char_indices().nth(MAX_CHARACTERS) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text,
        }
    }

    fn completed<'a>(&mut self, entries: impl Iterator<Item = (&'a Label, &'a ElementId)>) {
        for (label, element) in entries {
            self.add(Aspect::Completed, format!("instance {label}, {element}"), "completed".into());
        }
    }

    fn results(&mut self, results: &[(Label, Variables)]) {
        for (label, variables) in results {
            self.add(Aspect::Result, format!("instance {label}, result"), json(variables));
        }
    }

    fn instances(&mut self, instances: &[Instance]) {
        instances.iter().for_each(|instance| self.active(&instance.label, &instance.root, None));
    }

    fn active(&mut self, label: &Label, active: &Active, parent: Option<&Active>) {
        let about = format!("instance {label}, {}", active.element);
        let place = match (active.version, parent) {
            (0, Some(parent)) => format!("active in {}", parent.element),
            (0, None) => "active".into(),
            (version, _) => format!("active as version {version}"),
        };
        self.add(Aspect::Active, about.clone(), place);
        if let Some(shown) = &active.job {
            self.add(Aspect::Job, format!("{about}, job"), job(shown));
        }
        for incident in &active.incidents {
            let error_type = incident.error_type.to_string();
            self.add(Aspect::Incident, format!("{about}, incident"), error_type);
        }
        for wait in &active.awaits {
            let about = format!("instance {label}, {}, subscription", wait.element);
            self.add(Aspect::Subscription, about, awaited(&wait.event));
        }
        for (attribute, value) in active.user_task.iter().flat_map(|task| user_task(task)) {
            self.add(Aspect::UserTask, format!("{about}, user task's {attribute}"), value);
        }
        for (name, value) in &active.variables {
            self.add(Aspect::Variables, format!("{about}, variable {name}"), value.to_string());
        }
        active.children.iter().for_each(|child| self.active(label, child, Some(active)));
    }
}

fn json(variables: &Variables) -> String {
    Value::from(variables.clone()).to_string()
}

/// A time, counted from the start of the case.
fn clock(ms: i64) -> String {
    let sign = if ms < START_MS { "-" } else { "" };
    let ms = ms.abs_diff(START_MS);
    let (hours, minutes, seconds) = (ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60);
    let fraction =
        if ms.is_multiple_of(1000) { String::new() } else { format!(".{:03}", ms % 1000) };
    format!("{sign}{hours:02}:{minutes:02}:{seconds:02}{fraction}")
}

fn reply(reply: &Reply) -> String {
    match reply {
        Reply::Accepted => "accepted".into(),
        Reply::Rejected(rejection) => format!("rejected, {rejection}"),
        Reply::Jobs(jobs) if jobs.is_empty() => "no job".into(),
        Reply::Jobs(jobs) => {
            let described = jobs.iter().map(|job| {
                format!("job of {} in {} with {}", job.element, job.instance, json(&job.variables))
            });
            let mut described: Vec<_> = described.collect();
            described.sort_unstable();
            described.join(", ")
        }
    }
}

fn job(job: &Job) -> String {
    let state = match job.state {
        JobState::Activatable => "activatable".into(),
        JobState::Activated { deadline_ms } => format!("activated until {}", clock(deadline_ms)),
        JobState::Backoff { until_ms } => format!("in backoff until {}", clock(until_ms)),
        JobState::Failed => "failed".into(),
        JobState::ErrorThrown => "error thrown".into(),
    };
    let listener = job.listener.map(|event| format!(" ({} listener)", <&str>::from(event)));
    format!("{}{}, {state}, {} retries", job.job_type, listener.unwrap_or_default(), job.retries)
}

fn awaited(event: &AwaitedEvent) -> String {
    match event {
        AwaitedEvent::Timer { due_ms } => format!("timer due at {}", clock(*due_ms)),
        AwaitedEvent::Message { name, key } => format!("message {name} with key {key:?}"),
        AwaitedEvent::Signal { name } => format!("signal {name}"),
        AwaitedEvent::Condition => "condition".into(),
    }
}

fn user_task(task: &UserTask) -> [(&'static str, String); 7] {
    [
        ("transition", task.transition.map_or("none", <&str>::from).into()),
        ("assignee", format!("{:?}", task.assignee)),
        ("candidate users", format!("{:?}", task.candidate_users)),
        ("candidate groups", format!("{:?}", task.candidate_groups)),
        ("due date", format!("{:?}", task.due_date)),
        ("follow-up date", format!("{:?}", task.follow_up_date)),
        ("priority", task.priority.to_string()),
    ]
}
