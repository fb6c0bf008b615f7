//! `count`: each counter equals what it counts.

use super::{Verdict, ensure, evidence};
use crate::records::ElementType;
use crate::state::{BodyProgress, Wording};

pub(super) fn check(words: Wording) -> Verdict {
    joins(words)?;
    bodies(words)?;
    elements(words)
}

fn joins(words: Wording) -> Verdict {
    let group = &words.state.instances;
    for ((scope, join, flow), &tokens) in group.join_tokens.iter() {
        let is_counted = |is_inclusive| group.joins.contains(&(*scope, is_inclusive, join.clone()));
        let (rule, headline) = ("count-join-tokens", "the tokens at a join are miscounted");
        let subject = || format!("the tokens on {flow} at the join {join}");
        // A count that has wrapped below zero is negative when it is read as signed.
        let tokens = tokens.cast_signed();
        ensure(tokens >= 0, rule, headline, || evidence(subject(), "0 or more", tokens))?;
        ensure(tokens == 0 || is_counted(true) != is_counted(false), rule, headline, || {
            let actual = if is_counted(true) { "it is listed twice" } else { "it is not listed" };
            evidence(subject(), "the join is listed once as waiting", actual)
        })?;
    }
    for ((scope, _, join), &filled) in group.joins.iter() {
        let inputs = group.join_tokens.prefix2(*scope, join.clone());
        let inputs = inputs.filter(|&(_, &tokens)| tokens > 0).count();
        let headline = "a join miscounts the flows that hold a token";
        ensure(filled > 0 && filled as usize == inputs, "count-join-inputs", headline, || {
            let expected = if inputs == 0 { "no count".to_owned() } else { inputs.to_string() };
            evidence(format!("the flows with a token at the join {join}"), expected, filled)
        })?;
    }
    Ok(())
}

fn bodies(words: Wording) -> Verdict {
    let group = &words.state.instances;
    for (&key, body) in group.bodies.iter() {
        let BodyProgress { is_sequential, total, created, activated, completed, terminated } =
            *body;
        let active = group.children_of(key).count() as u64;
        let items = group.input_collections.get(&key).map(|items| items.len());
        let accounted_for = active + u64::from(completed) + u64::from(terminated);
        let demands = [
            (items == Some(total as usize), "a total that is the number of its items"),
            (activated <= created, "no more children activated than created"),
            (created <= total, "no more children created than the total"),
            (u64::from(activated) == accounted_for, "each activated child is active or has ended"),
            (!is_sequential || active <= 1, "one active child at a time"),
        ];
        for (holds, expected) in demands {
            let headline = "a multi-instance body miscounts its children";
            ensure(holds, "count-multi-instance", headline, || {
                let actual = format!(
                    "{} items, {total} in total, {created} created, {activated} activated, \
                     {active} active, {completed} completed, {terminated} terminated",
                    items.unwrap_or(0)
                );
                evidence(format!("the body of {}", words.of(key)), expected, actual)
            })?;
        }
    }
    Ok(())
}

fn elements(words: Wording) -> Verdict {
    let group = &words.state.instances;
    for (key, instance) in group.elements.iter() {
        let body = group.bodies.get(&instance.value.flow_scope_key);
        let has_place = match (instance.item_index, body) {
            (Some(index), Some(body)) => index < body.activated,
            (index, body) => index.is_none() && body.is_none(),
        };
        let headline = "a multi-instance child has no place among the items";
        ensure(has_place, "count-item-index", headline, || {
            let expected = match body {
                Some(body) => format!("below {}", body.activated),
                None => "none, as it is in no multi-instance body".to_owned(),
            };
            let subject = format!("the item index of {}", words.of(key));
            evidence(subject, expected, words.of(instance.item_index))
        })?;
        if instance.value.bpmn_element_type == ElementType::Process {
            let caller = group.elements.get(&instance.value.parent_process_instance_key);
            let depth = caller.map_or(0, |caller| caller.call_depth + 1);
            let headline = "a process instance miscounts its callers";
            ensure(instance.call_depth == depth, "count-call-depth", headline, || {
                evidence(format!("the call depth of {}", words.of(key)), depth, instance.call_depth)
            })?;
        }
    }
    Ok(())
}
