//! Smaller variants of a case. Each keeps its streams whole, so that it is still a real history.

use std::collections::BTreeSet;

use crate::case::{Action, Step};
use crate::shape::Place;
use crate::{Contract, ProjectionCase, Shape, Times, When};

const MAX_TRIES: usize = 2_000;

type Variants = fn(&Contract, &ProjectionCase) -> Vec<ProjectionCase>;

pub(crate) fn shrink(
    contract: &Contract,
    mut case: ProjectionCase,
    still_fails: &mut dyn FnMut(&ProjectionCase) -> bool,
) -> ProjectionCase {
    let passes: [Variants; 7] = [
        without_a_kind,
        without_a_stream,
        without_an_item,
        without_a_step,
        without_a_crash,
        plainer,
        renumbered,
    ];
    let mut tries = 0..MAX_TRIES;
    loop {
        let before = case.clone();
        for pass in passes {
            // After a success the pass goes on from the same place among the new variants.
            let (mut variants, mut index) = (pass(contract, &case), 0);
            while index < variants.len() {
                if variants[index] != case
                    && tries.next().is_some()
                    && still_fails(&variants[index])
                {
                    case = variants.swap_remove(index);
                    variants = pass(contract, &case);
                } else {
                    index += 1;
                }
            }
        }
        if case == before {
            return case;
        }
    }
}

fn without_a_kind(_: &Contract, case: &ProjectionCase) -> Vec<ProjectionCase> {
    let kind = |step: &Step| <&str>::from(&step.action);
    let kinds: BTreeSet<_> = case.steps.iter().map(kind).filter(|it| *it != "deliver").collect();
    let mut unpaused =
        case.retaining(|step| !matches!(step.action, Action::Resume | Action::Crash));
    unpaused.steps.iter_mut().for_each(|step| step.pause_after = None);
    let mut direct = case.retaining(|step| !matches!(step.action, Action::Poll | Action::Abandon));
    direct.settings.reader_batch = None;
    let others = kinds.into_iter().map(|dropped| case.retaining(|step| kind(step) != dropped));
    [unpaused, direct].into_iter().chain(others).collect()
}

fn without_a_stream(_: &Contract, case: &ProjectionCase) -> Vec<ProjectionCase> {
    let streams: BTreeSet<_> =
        case.steps.iter().filter_map(Step::event).map(|it| &it.stream).collect();
    let without =
        |stream| case.retaining(|step| step.event().is_none_or(|it| &it.stream != stream));
    streams.into_iter().map(without).collect()
}

fn without_an_item(contract: &Contract, case: &ProjectionCase) -> Vec<ProjectionCase> {
    let Some(shape) = contract.shape() else { return Vec::new() };
    let events = case.steps.iter().filter_map(Step::event);
    let items: BTreeSet<_> = events.filter_map(|it| Some((&it.stream, it.item?))).collect();
    let variants = items.iter().filter_map(|&(stream, item)| {
        let left = items.iter().filter(|(other, _)| *other == stream).count() as u32 - 1;
        let number = Place::stream_number(stream).filter(|_| left >= *shape.items.start())?;
        Some(drop_item(shape, case, Place { stream: number, item: Some(item), items: left }))
    });
    variants.collect()
}

/// Takes an item out. The later ones move down, and the stream's events count one fewer.
fn drop_item(shape: &Shape, case: &ProjectionCase, gone: Place) -> ProjectionCase {
    let stream = Place::stream_name(gone.stream);
    let mut case = case.retaining(|step| {
        step.event().is_none_or(|it| it.stream != stream || it.item != gone.item)
    });
    for step in &mut case.steps {
        if let Action::Deliver(event) | Action::Redeliver(event) = &mut step.action
            && event.stream == stream
        {
            event.item = event.item.map(|item| item - u32::from(Some(item) > gone.item));
            if let Some(event_type) = shape.types.get(&event.event_type) {
                Place { item: event.item, ..gone }.fill(&event_type.fields, &mut event.payload);
            }
        }
    }
    case
}

fn without_a_step(contract: &Contract, case: &ProjectionCase) -> Vec<ProjectionCase> {
    // A stream that is still going on is a real history too, unless something is asserted of its end.
    let may_be_cut = contract.assertions.iter().all(|assertion| assertion.when != When::End);
    let is_optional = |index: usize| {
        let Action::Deliver(event) = &case.steps[index].action else { return true };
        let part = contract.shape().and_then(|shape| shape.part_of(&event.event_type));
        let goes_on =
            |step: &Step| matches!(&step.action, Action::Deliver(it) if it.stream == event.stream);
        match part {
            Some((_, part)) => matches!(part.times, Times::Maybe | Times::Any),
            None => may_be_cut && !case.steps[index + 1..].iter().any(goes_on),
        }
    };
    let mut variants = Vec::new();
    for index in (0..case.steps.len()).rev().filter(|&index| is_optional(index)) {
        let mut variant = case.clone();
        let gone = variant.steps.remove(index);
        // The worker's step before may do as well to be held in.
        let before = variant.steps[..index].iter().rposition(|it| it.worker == gone.worker);
        let is_heir =
            |&at: &usize| gone.pause_after.is_some() && variant.steps[at].event().is_some();
        if let Some(heir) = before.filter(is_heir) {
            variants.push(variant.clone());
            variant.steps[heir].pause_after = gone.pause_after;
        }
        variants.push(variant);
    }
    variants
}

/// Takes a crash out together with the pause before it, or with all the work that it undid.
fn without_a_crash(_: &Contract, case: &ProjectionCase) -> Vec<ProjectionCase> {
    let mut variants = Vec::new();
    for (crash, step) in case.steps.iter().enumerate().filter(|(_, it)| it.action == Action::Crash)
    {
        let is_undone = |it: &Step| it.worker == step.worker && it.pause_after.is_some();
        if let Some(undone) = case.steps[..crash].iter().rposition(is_undone) {
            let mut variant = case.clone();
            variant.steps.remove(crash);
            variant.steps[undone].pause_after = None;
            variants.push(variant.clone());
            if !matches!(variant.steps.remove(undone).action, Action::Deliver(_)) {
                variants.push(variant);
            }
        }
    }
    variants
}

fn plainer(_: &Contract, case: &ProjectionCase) -> Vec<ProjectionCase> {
    let mut variants = Vec::new();
    for (index, step) in case.steps.iter().enumerate() {
        let Some(statements) = step.pause_after else { continue };
        for pause_after in [None, Some(statements.saturating_sub(1))] {
            variants.push(case.clone());
            variants
                .last_mut()
                .into_iter()
                .for_each(|it| it.steps[index].pause_after = pause_after);
        }
    }
    variants
}

fn renumbered(_: &Contract, case: &ProjectionCase) -> Vec<ProjectionCase> {
    let mut variants = Vec::new();
    let workers: BTreeSet<_> = case.steps.iter().map(|step| step.worker).collect();
    for (from, to) in workers.iter().flat_map(|&from| (1..from).map(move |to| (from, to))) {
        let mut variant = case.clone();
        variant.steps.iter_mut().filter(|it| it.worker == from).for_each(|it| it.worker = to);
        variants.push(variant);
    }
    variants
}
