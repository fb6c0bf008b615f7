//! Variants with fewer and simpler steps, and settings nearer to the defaults.

use std::collections::BTreeSet;

use twinrun_bpmn::{Value, Variables};

use super::offers::{Offers, retarget};
use crate::case::{Action, Command, Label, Liveness, Role, Schedule, Settings, Step, Target};

/// The root instance that a step creates or aims at.
pub(super) fn label_of(step: &Step) -> Option<Label> {
    let Action::Client(command) = &step.action else { return None };
    if let Command::Create { instance, .. } = command {
        return Some(instance.clone());
    }
    command.targets().into_iter().next().map(|target| target.instance)
}

/// Drops all steps of one instance, or all scheduling choices.
pub(super) fn drop_instances(offers: &mut Offers<'_>) {
    if offers.case.steps.iter().any(|step| matches!(step.action, Action::Schedule(_))) {
        offers.change(|case| case.steps.retain(|step| !matches!(step.action, Action::Schedule(_))));
    }
    let labels: BTreeSet<_> = offers.case.steps.iter().filter_map(label_of).collect();
    for label in labels.iter().rev().filter(|_| labels.len() > 1) {
        offers.change(|case| case.steps.retain(|step| label_of(step).as_ref() != Some(label)));
    }
}

/// Drops runs of steps: long ones first, and late ones before early ones.
pub(super) fn drop_runs(offers: &mut Offers<'_>) {
    let steps = &offers.case.steps;
    let halves = std::iter::successors(Some(steps.len().div_ceil(2)), |&it| {
        (it > 1).then(|| it.div_ceil(2))
    });
    for length in halves.filter(|&length| length > 0) {
        // Short runs overlap, since a step often matters only together with its neighbour.
        for end in (length..=steps.len()).rev().step_by(if length <= 3 { 1 } else { length }) {
            let start = end - length;
            offers.change(|case| drop(case.steps.drain(start..end)));
            // The step before then also takes over the work that the engine did during these.
            if start > 0
                && steps[start - 1].run.is_some()
                && steps[start..end].iter().any(|it| it.run != Some(0))
            {
                offers.change(|case| {
                    case.steps[start - 1].run =
                        steps[start - 1..end].iter().map(|step| step.run).sum();
                    case.steps.drain(start..end);
                });
            }
        }
    }
}

/// Moves a scheduling choice ahead of other steps, after which they may no longer be needed.
pub(super) fn schedule_sooner(offers: &mut Offers<'_>) {
    let steps = &offers.case.steps;
    let is_choice = |place: usize| matches!(steps[place].action, Action::Schedule(_));
    for place in (1..steps.len()).filter(|&place| is_choice(place) && !is_choice(place - 1)) {
        offers.change(|case| case.steps.swap(place - 1, place));
    }
}

/// Moves settings towards their defaults, and lets racing steps run until idle.
pub(super) fn simplify_settings(offers: &mut Offers<'_>) {
    let (now, usual) = (offers.case.settings, Settings::default());
    let mut calmer = vec![usual, Settings { earlier_release: false, ..now }];
    calmer.push(Settings { batch_limit_bytes: usual.batch_limit_bytes, ..now });
    calmer.extend((1..now.partitions.min(3)).map(|partitions| Settings { partitions, ..now }));
    if now.batch_limit != usual.batch_limit {
        let limits = [usual.batch_limit].into_iter().chain(1..now.batch_limit.min(4));
        calmer.extend(limits.map(|batch_limit| Settings { batch_limit, ..now }));
    }
    for settings in calmer.into_iter().filter(|&settings| settings != now) {
        offers.change(|case| case.settings = settings);
    }
    let racing = || offers.case.steps.iter().enumerate().filter(|(_, step)| step.run.is_some());
    let places: Vec<_> = racing().map(|(place, _)| place).collect();
    if places.len() > 1 {
        offers.change(|case| case.steps.iter_mut().for_each(|step| step.run = None));
    }
    for place in places {
        offers.change(|case| case.steps[place].run = None);
    }
}

/// Simplifies one step: its kind, an option, a variable or its pace.
pub(super) fn simplify(offers: &mut Offers<'_>) {
    for (place, step) in offers.case.steps.iter().enumerate() {
        let mut simpler = Simpler { step, steps: Vec::new() };
        simpler.list();
        for step in simpler.steps {
            offers.change(|case| case.steps[place] = step);
        }
        if offers.is_satisfied() {
            return;
        }
    }
}

/// Collects the simpler forms of one step.
struct Simpler<'a> {
    step: &'a Step,
    steps: Vec<Step>,
}

/// Applies a statement to a copy of the step, if its action matches a pattern.
macro_rules! with {
    ($simpler:ident, $pattern:pat => $change:expr) => {
        $simpler.with(|step| {
            if let $pattern = &mut step.action {
                $change;
            }
        })
    };
}

impl Simpler<'_> {
    fn with(&mut self, change: impl FnOnce(&mut Step)) {
        let mut step = self.step.clone();
        change(&mut step);
        if step != *self.step {
            self.steps.push(step);
        }
    }

    fn instead(&mut self, action: Action) {
        self.with(|step| step.action = action);
    }

    fn list(&mut self) {
        // A step may be there only so that the one before it is not the last.
        if !matches!(self.step.action, Action::Advance { .. }) {
            self.instead(Action::Advance { ms: 60_000 });
        }
        match self.step.action.clone() {
            Action::Client(command) => self.command(command),
            Action::Schedule(choice) => self.schedule(choice),
            Action::Advance { ms } => {
                let rounder = [60_000, 300_000, 600_000, 3_600_000]
                    .into_iter()
                    .take_while(|&round| round != ms);
                rounder.for_each(|ms| self.instead(Action::Advance { ms }));
            }
        }
        self.variables();
        self.with(|step| retarget(std::slice::from_mut(step), |target| target.nth = 0));
        for pace in self.step.run.iter().flat_map(|&pace| [0, pace / 2, pace.saturating_sub(1)]) {
            self.with(|step| step.run = Some(pace));
        }
    }

    fn command(&mut self, command: Command<Target>) {
        use Action::Client;
        use Command::*;
        // Any command may do for a target that does not exist, and a cancel needs no element.
        if crate::path::misses_target(&command) {
            self.instead(Client(Cancel {
                at: Target {
                    instance: label_of(self.step).unwrap_or_default(),
                    which: Liveness::Unknown,
                    ..Target::default()
                },
            }));
        }
        let parts = match command {
            CorrelateMessage { name, key, variables } => {
                return self.instead(Client(PublishMessage {
                    name,
                    key,
                    time_to_live_ms: 0,
                    id: "".into(),
                    variables,
                }));
            }

            FailJob { at, variables, .. } | ThrowError { at, variables, .. } => {
                self.instead(Client(CompleteJob { at, variables, result: None }));
                0
            }
            Deploy { files } if files.len() > 1 => files.len(),
            Create { start_at: elements, .. } | ActivateAdHoc { elements, .. } => elements.len(),
            Modify { at, activate, terminate } => {
                self.instead(Client(Cancel { at: Target { element: None, ..at } }));
                activate.len().max(terminate.len())
            }
            Migrate { mappings, .. } => mappings.len(),
            _ => 0,
        };
        for part in 0..parts {
            with!(self, Client(Deploy { files }) => files.remove(part));
            with!(self, Client(Create { start_at: elements, .. } | ActivateAdHoc { elements, .. }) => elements.remove(part));
            with!(self, Client(Migrate { mappings, .. }) => mappings.remove(part));
            with!(self, Client(Modify { activate, .. }) => (part < activate.len()).then(|| activate.remove(part)));
            with!(self, Client(Modify { terminate, .. }) => (part < terminate.len()).then(|| terminate.remove(part)));
        }
        with!(self, Client(Modify { activate, .. }) => activate.iter_mut().for_each(|it| it.ancestor = None));
        with!(self, Client(Modify { activate, .. }) => activate.iter_mut().for_each(|it| it.variables.clear()));
        with!(self, Client(Create { version, .. } | DeleteDefinition { version, .. } | Migrate { version, .. }) => *version = None);
        with!(self, Client(Create { await_result, .. }) => *await_result = false);
        with!(self, Client(CompleteJob { result, .. }) => *result = None);
        with!(self, Client(FailJob { backoff_ms, .. }) => *backoff_ms = 0);
        with!(self, Client(FailJob { retries, .. }) => *retries = 1);
        with!(self, Client(ActivateJobs { max, fetch, .. }) => (*max, *fetch) = (1, Vec::new()));
        with!(self, Client(ActivateJobs { timeout_ms, .. }) => *timeout_ms = 300_000);
        with!(self, Client(PublishMessage { time_to_live_ms, .. }) => *time_to_live_ms = 0);
        with!(self, Client(PublishMessage { id, .. }) => *id = "".into());
        with!(self, Client(SetVariables { local: flag, .. } | AssignUserTask { claim: flag, .. }) => *flag = false);
        with!(self, Client(SetVariables { at, .. }) => at.element = None);
    }

    fn schedule(&mut self, choice: Schedule) {
        use Action::Schedule as Choose;
        use Schedule::*;
        if let Failover { partition, uncommitted } = choice {
            self.instead(Choose(Restart { partition, of: Role::Leader, uncommitted }));
        }
        if let SweepPart { of, .. } = choice {
            self.instead(Choose(Sweep { of }));
        }
        with!(self, Choose(SweepPart { steps, .. } | Commit { batches: Some(steps), .. }) => *steps = steps.div_ceil(2));
        with!(self, Choose(Commit { batches, .. }) => *batches = None);
        with!(self, Choose(Snapshot { of, .. } | Restart { of, .. }) => *of = Role::Leader);
        with!(self, Choose(Snapshot { compact, .. }) => *compact = false);
        with!(self, Choose(Replay { steps, .. }) => *steps = None);
        with!(self, Choose(Replay { steps: Some(steps), .. }) => *steps = steps.div_ceil(2));
        with!(self, Choose(Restart { uncommitted, .. } | Failover { uncommitted, .. }) => *uncommitted = 0);
        with!(self, Choose(Deliver { nth } | Lose { nth } | Repeat { nth } | InjectError { after_records: nth }) => *nth = 0);
        with!(self, Choose(
            Process { partition } | Replay { partition, .. } | Snapshot { partition, .. } | Restart { partition, .. }
            | Failover { partition, .. } | Pause { partition } | Resume { partition }
            | HoldCommits { partition } | Commit { partition, .. }
        ) => *partition = 0);
    }

    fn variables(&mut self) {
        let Some(all) = self.step.action.clone().variables_mut().cloned() else { return };
        let mut with = |change: &dyn Fn(&mut Variables)| {
            self.with(|step| step.action.variables_mut().into_iter().for_each(change))
        };
        with(&Variables::clear);
        for (name, value) in &all {
            with(&|variables| drop(variables.remove(name)));
            for simpler in simpler_values(value) {
                with(&|variables| drop(variables.insert(name.clone(), simpler.clone())));
            }
        }
    }
}

/// 1, and the parts of a list or an object.
fn simpler_values(value: &Value) -> Vec<Value> {
    match value {
        Value::Int(0 | 1) | Value::Bool(_) => Vec::new(),
        Value::List(items) if !items.is_empty() => {
            let (half, most) = (items.len() / 2, items.len() - 1);
            vec![
                Value::Int(1),
                items[..half].to_vec().into(),
                items[..most].to_vec().into(),
                items[1..].to_vec().into(),
            ]
        }
        Value::Object(entries) => {
            let without = |name| {
                entries
                    .iter()
                    .filter(|&(other, _)| other != name)
                    .map(|(n, v)| (n.clone(), v.clone()))
                    .collect::<Variables>()
                    .into()
            };
            [Value::Int(1)].into_iter().chain(entries.keys().take(16).map(without)).collect()
        }
        _ => vec![Value::Int(1)],
    }
}
