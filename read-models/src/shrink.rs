//! The passes that make a case smaller. Each keeps it a history that could really happen.

use std::collections::BTreeSet;

use twinrun_core::Choices;
use twinrun_core::shrink::{Passes, Stage};
use xxhash_rust::xxh3::xxh3_64;

use crate::case::{Action, Settings, Step};
use crate::streams::{Placeholders, keeps_references};
use crate::{Contract, Emitted, ProjectionCase, Shape};

const MAX_VARIANTS: usize = 2_000;

/// In a case with more steps than this, they are first taken out many at a time.
const MANY_STEPS: usize = 200;

/// Gives the variants of its offer with this number, from 0, or `None` after its last offer.
type Pass = fn(&Contract, &ProjectionCase, usize) -> Option<Vec<ProjectionCase>>;

const PASSES: [Pass; 11] = [
    without_a_kind,
    without_a_stream,
    without_a_stretch,
    without_an_item,
    without_a_step,
    without_a_crash,
    with_a_crash_for_a_disconnect,
    with_a_shorter_pause,
    with_a_lower_worker,
    with_a_later_repeat,
    with_an_earlier_type,
];

pub(crate) struct CasePasses<'a>(pub &'a Contract);

impl Passes for CasePasses<'_> {
    type Case = ProjectionCase;

    fn stage(&self, pass: usize) -> Option<Stage> {
        (pass < PASSES.len()).then_some(Stage::Main)
    }

    fn offer(
        &mut self,
        pass: usize,
        best: &ProjectionCase,
        done_count: &mut usize,
    ) -> Option<Vec<ProjectionCase>> {
        *done_count += 1;
        let mut variants = PASSES[pass](self.0, best, *done_count - 1)?;
        variants.retain(|variant| could_happen(self.0, best, variant));
        Some(variants)
    }

    fn fingerprint(&self, case: &ProjectionCase) -> u64 {
        xxh3_64(format!("{case:?}").as_bytes())
    }

    fn max_variants(&self) -> usize {
        MAX_VARIANTS
    }
}

/// Whether no event of a variant has lost an earlier one that it depends on.
fn could_happen(contract: &Contract, case: &ProjectionCase, variant: &ProjectionCase) -> bool {
    let (whole, part) = (case.delivered(), variant.delivered());
    match contract.shape() {
        _ if whole == part => true,
        // A case that a person wrote need not have been such a history to begin with.
        Some(shape) => shape.has_earlier_values(&part) || !shape.has_earlier_values(&whole),
        None => keeps_references(&whole, &part),
    }
}

fn without_a_kind(
    _: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let mut variant = case.clone();
    match offer {
        0 => {
            variant.steps.retain(|step| step.action != Action::Resume && !step.action.interrupts());
            variant.steps.iter_mut().for_each(|step| step.pause_after = None);
        }
        1 => {
            variant.steps.retain(|step| !matches!(step.action, Action::Poll | Action::Abandon));
            variant.settings = Settings::default();
        }
        _ => {
            let kind = |step: &Step| <&str>::from(&step.action);
            let kinds: BTreeSet<_> =
                case.steps.iter().map(kind).filter(|it| *it != "deliver").collect();
            let dropped = kinds.into_iter().nth(offer - 2)?;
            variant.steps.retain(|step| kind(step) != dropped);
        }
    }
    Some(vec![variant])
}

fn without_a_stream(
    _: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let streams: BTreeSet<_> =
        case.steps.iter().filter_map(Step::event).map(|it| &it.stream).collect();
    let stream = streams.into_iter().nth(offer)?;
    Some(vec![case.retaining(|step| step.event().is_none_or(|it| &it.stream != stream))])
}

/// Cuts a long case short, or takes all but the deliveries out of a half, a quarter and so on.
fn without_a_stretch(
    contract: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let length = case.steps.len();
    let sizes = (1..=6).filter(|_| length > MANY_STEPS).map(|halvings| length >> halvings);
    let mut stretches =
        sizes.flat_map(|size| (1..=length / size).map(move |it| (size, length - it * size)));
    let (size, start) = stretches.nth(offer)?;
    let mut variants = Vec::new();
    if start + size == length && contract.shape().is_none() && contract.allows_unfinished_streams()
    {
        variants.push(ProjectionCase { steps: case.steps[..start].to_vec(), ..*case });
    }
    let mut indexes = 0..;
    variants.push(case.retaining(|step| {
        let is_inside = indexes.next().is_some_and(|index| (start..start + size).contains(&index));
        !is_inside || matches!(step.action, Action::Deliver(_))
    }));
    Some(variants)
}

fn items(case: &ProjectionCase) -> BTreeSet<(&String, u32)> {
    case.steps
        .iter()
        .filter_map(Step::event)
        .filter_map(|it| Some((&it.stream, it.item?)))
        .collect()
}

fn placeholders(case: &ProjectionCase, stream: &str, item: Option<u32>) -> Option<Placeholders> {
    let items = items(case).iter().filter(|(other, _)| *other == stream).count() as u32;
    Some(Placeholders { stream: Placeholders::stream_number(stream)?, item, items })
}

fn without_an_item(
    contract: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let (shape, (stream, item)) = (contract.shape()?, items(case).into_iter().nth(offer)?);
    let gone = placeholders(case, stream, Some(item)).filter(|it| it.items > *shape.items.start());
    Some(Vec::from_iter(gone.map(|gone| drop_item(shape, case, gone))))
}

/// Takes an item out. The later ones move down, and the stream's events count one fewer.
fn drop_item(shape: &Shape, case: &ProjectionCase, gone: Placeholders) -> ProjectionCase {
    let stream = Placeholders::stream_name(gone.stream);
    let mut case = case.retaining(|step| {
        step.event().is_none_or(|it| it.stream != stream || it.item != gone.item)
    });
    for event in case.events_mut().filter(|event| event.stream == stream) {
        event.item = event.item.map(|item| item - u32::from(Some(item) > gone.item));
        if let Some(event_type) = shape.types.get(&event.event_type) {
            let placeholders = Placeholders { item: event.item, items: gone.items - 1, ..gone };
            placeholders.fill(&event_type.fields, &mut event.payload);
        }
    }
    case
}

/// Takes one step out, from the last to the first.
fn without_a_step(
    contract: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let index = case.steps.len().checked_sub(offer + 1)?;
    if let Action::Deliver(event) = &case.steps[index].action {
        let continues_stream =
            |step: &Step| matches!(&step.action, Action::Deliver(it) if it.stream == event.stream);
        let is_last = !case.steps[index + 1..].iter().any(continues_stream);
        let can_go = match contract.shape().and_then(|shape| shape.part_of(&event.event_type)) {
            Some((_, part)) => part.times.is_optional(),
            None => is_last && contract.allows_unfinished_streams(),
        };
        if !can_go {
            return Some(Vec::new());
        }
    }
    let mut variant = case.clone();
    let gone = variant.steps.remove(index);
    let mut variants = vec![variant.clone()];
    // If the step held its worker, then holding it in its previous delivery may do as well.
    if gone.pause_after.is_some()
        && let Some(previous) =
            variant.steps[..index].iter_mut().rfind(|it| it.worker == gone.worker)
        && previous.event().is_some()
    {
        previous.pause_after = gone.pause_after;
        variants.push(variant);
    }
    Some(variants)
}

/// Takes a crash or a disconnect out together with the pause before it, or with all the work that it undid.
fn without_a_crash(
    _: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let mut crashes = case.steps.iter().enumerate().filter(|(_, it)| it.action.interrupts());
    let (crash, step) = crashes.nth(offer)?;
    let is_undone = |it: &Step| it.worker == step.worker && it.pause_after.is_some();
    let mut variants = Vec::new();
    if let Some(undone) = case.steps[..crash].iter().rposition(is_undone) {
        let mut variant = case.clone();
        variant.steps.remove(crash);
        variant.steps[undone].pause_after = None;
        variants.push(variant.clone());
        if !matches!(variant.steps.remove(undone).action, Action::Deliver(_)) {
            variants.push(variant);
        }
    }
    Some(variants)
}

/// A bug that either of the two shows must have one signature.
fn with_a_crash_for_a_disconnect(
    _: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let mut variant = case.clone();
    let mut disconnects = variant.steps.iter_mut().filter(|it| it.action == Action::Disconnect);
    disconnects.nth(offer)?.action = Action::Crash;
    Some(vec![variant])
}

fn with_a_shorter_pause(
    _: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let Some(statements) = case.steps.get(offer)?.pause_after else { return Some(Vec::new()) };
    let variants = [None, Some(statements.saturating_sub(1))].map(|pause_after| {
        let mut variant = case.clone();
        variant.steps[offer].pause_after = pause_after;
        variant
    });
    Some(variants.into())
}

/// Gives all of one worker's steps to a worker with a lower number.
fn with_a_lower_worker(
    _: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let workers: BTreeSet<_> = case.steps.iter().map(|step| step.worker).collect();
    let (from, to) =
        workers.iter().flat_map(|&from| (1..from).map(move |to| (from, to))).nth(offer)?;
    let mut variant = case.clone();
    variant.steps.iter_mut().filter(|it| it.worker == from).for_each(|it| it.worker = to);
    Some(vec![variant])
}

/// Repeats a later event. An ordered consumer gets the later ones again too, and the failure's
/// signature must name the one that does the harm, whichever of them the case happened to repeat.
fn with_a_later_repeat(
    _: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let Action::Redeliver(name) = &case.steps.get(offer)?.action else { return Some(Vec::new()) };
    let deliveries =
        case.steps[..offer].iter().filter(|step| matches!(step.action, Action::Deliver(_)));
    let later = deliveries.rev().filter_map(Step::event).take_while(|event| !event.is_like(name));
    let variants = later.map(|event| {
        let mut variant = case.clone();
        variant.steps[offer].action = Action::Redeliver(Emitted::name_of(event));
        variant
    });
    Some(variants.collect())
}

/// Gives an event a type that its part lists earlier. Types are in a failure's signature, so one
/// that does not matter must always shrink to the same.
fn with_an_earlier_type(
    contract: &Contract,
    case: &ProjectionCase,
    offer: usize,
) -> Option<Vec<ProjectionCase>> {
    let (shape, old) = (contract.shape()?, *case.delivered().get(offer)?);
    let types = shape.part_of(&old.event_type).map_or(&[][..], |(_, part)| &part.events);
    let variants = types.iter().take_while(|it| **it != old.event_type).filter_map(|event_type| {
        let placeholders = placeholders(case, &old.stream, old.item)?;
        let new = shape.draw_event(event_type, placeholders, &mut Choices::seeded(0, 0));
        let mut variant = case.clone();
        for step in &mut variant.steps {
            match &mut step.action {
                Action::Deliver(event) if event == old => *event = new.clone(),
                Action::Redeliver(name) if name.is_like(old) => *name = Emitted::name_of(&new),
                _ => {}
            }
        }
        Some(variant)
    });
    Some(variants.collect())
}
