//! Smaller variants of a system's case: fewer steps, plainer schedules and smaller values.

use serde_json::Value;

use super::generate::TIMES_MS;
use super::step::{from_line, to_line};
use super::values::{Field, Values, fields};
use super::{Command, Role, Schedule, Step, SystemCase};
use crate::shrink::{Passes, Stage};

const MAX_VARIANTS: usize = 5_000;

/// Makes the variants of the offer with a number, from 0, or `None` after the last offer.
type Pass<C> = fn(&SystemCase<C>, &Values, usize) -> Option<Vec<SystemCase<C>>>;

pub(super) struct SystemPasses<'a, C> {
    values: &'a Values,
    passes: [Pass<C>; 5],
}

impl<'a, C: Command> SystemPasses<'a, C> {
    pub fn new(values: &'a Values) -> Self {
        let passes: [Pass<C>; 5] =
            [without_a_name, without_steps, without_earlier_release, plainer, smaller_value];
        SystemPasses { values, passes }
    }
}

impl<C: Command> Passes for SystemPasses<'_, C> {
    type Case = SystemCase<C>;

    fn stage(&self, pass: usize) -> Option<Stage> {
        self.passes.get(pass).map(|_| Stage::Main)
    }

    fn offer(
        &mut self,
        pass: usize,
        best: &Self::Case,
        done: &mut usize,
    ) -> Option<Vec<Self::Case>> {
        *done += 1;
        self.passes[pass](best, self.values, *done - 1)
    }

    fn fingerprint(&self, case: &Self::Case) -> u64 {
        let text = serde_json::to_vec(&(case.settings, &case.steps)).unwrap_or_default();
        xxhash_rust::xxh3::xxh3_64(&text)
    }

    fn max_variants(&self) -> usize {
        MAX_VARIANTS
    }
}

fn changed<C: Command>(
    case: &SystemCase<C>,
    change: impl FnOnce(&mut SystemCase<C>),
) -> SystemCase<C> {
    let mut variant = case.clone();
    change(&mut variant);
    variant
}

fn without_a_name<C: Command>(
    case: &SystemCase<C>,
    _: &Values,
    offer: usize,
) -> Option<Vec<SystemCase<C>>> {
    let name = case.names().into_iter().nth(offer)?;
    Some(vec![changed(case, |it| it.steps.retain(|step| step.name() != name))])
}

/// Takes out long stretches first, then single steps, and last any two steps of a short case.
fn without_steps<C: Command>(
    case: &SystemCase<C>,
    _: &Values,
    offer: usize,
) -> Option<Vec<SystemCase<C>>> {
    const MAX_STEPS_FOR_PAIRS: usize = 12;
    let count = case.steps.len();
    let lengths = std::iter::successors(Some(count.div_ceil(2)), |length| Some(length / 2));
    let stretches = lengths.take_while(|&length| length > 0).flat_map(|length| {
        (0..count)
            .step_by(length)
            .map(move |start| Vec::from_iter(start..count.min(start + length)))
    });
    let firsts = (0..count).filter(|_| count <= MAX_STEPS_FOR_PAIRS);
    let pairs = firsts.flat_map(|first| (first + 1..count).map(move |second| vec![first, second]));
    let gone = stretches.chain(pairs).nth(offer)?;
    Some(vec![changed(case, |it| gone.iter().rev().for_each(|&at| drop(it.steps.remove(at))))])
}

fn without_earlier_release<C: Command>(
    case: &SystemCase<C>,
    _: &Values,
    offer: usize,
) -> Option<Vec<SystemCase<C>>> {
    (offer == 0).then(|| vec![changed(case, |it| it.settings.earlier_release = false)])
}

fn plainer<C: Command>(
    case: &SystemCase<C>,
    _: &Values,
    offer: usize,
) -> Option<Vec<SystemCase<C>>> {
    let (number, schedule) = case.schedules().nth(offer)?;
    let plainer = match schedule {
        Schedule::Advance { ms } => {
            let shorter = TIMES_MS.into_iter().filter(|&it| it < ms);
            shorter.map(|ms| Schedule::Advance { ms }).collect()
        }
        Schedule::Repeat { nth } => (0..nth.min(4)).map(|nth| Schedule::Repeat { nth }).collect(),
        Schedule::Replay { .. } => vec![Schedule::Replay { entries: None }],
        Schedule::Snapshot { .. } => vec![Schedule::Snapshot { of: Role::Leader }],
        _ => Vec::new(),
    };
    let put = |schedule| changed(case, |it| it.steps[number - 1] = Step::Schedule(schedule));
    Some(plainer.into_iter().map(put).collect())
}

/// Makes one field smaller: first together with every other that has its value, as an id must be,
/// and then alone.
fn smaller_value<C: Command>(
    case: &SystemCase<C>,
    values: &Values,
    offer: usize,
) -> Option<Vec<SystemCase<C>>> {
    let all: Vec<(usize, Field)> = (case.steps.iter().enumerate())
        .filter_map(|(at, step)| match step {
            Step::Command(command) => Some((at, fields(&to_line(command).ok()?))),
            Step::Schedule(_) => None,
        })
        .flat_map(|(at, fields)| fields.into_iter().map(move |field| (at, field)))
        .collect();
    let (_, field) = all.get(offer)?;
    let alike: Vec<_> = all.iter().filter(|(_, other)| other.value == field.value).collect();
    let alone = [&all[offer]];
    let variants = values.smaller(field).into_iter().flat_map(|value| {
        let suits_all = alike.iter().all(|(_, other)| values.spans(other, &value));
        let together = suits_all.then(|| with_value(case, &alike, &value));
        [together.flatten(), with_value(case, &alone, &value)]
    });
    Some(variants.flatten().collect())
}

/// The case with a value in these fields, unless a command cannot have it.
fn with_value<C: Command>(
    case: &SystemCase<C>,
    places: &[&(usize, Field)],
    value: &Value,
) -> Option<SystemCase<C>> {
    let mut variant = case.clone();
    for (at, field) in places {
        let Step::Command(command) = &mut variant.steps[*at] else { return None };
        let mut line = Value::from(to_line(command).ok()?);
        *line.pointer_mut(&field.pointer)? = value.clone();
        *command = from_line(line.as_object()?).ok()?;
    }
    Some(variant)
}
