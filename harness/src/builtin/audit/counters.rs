//! `count`: each counter equals what it counts.

use twinrun_engine::records::ElementType;
use twinrun_engine::state::{BodyProgress, State};

use super::{Verdict, ensure};

pub(super) fn check(state: &State) -> Verdict {
    let group = &state.instances;
    for (input, &tokens) in group.join_tokens.iter() {
        let (scope, join, _) = input;
        let is_counted = |is_inclusive| group.joins.contains(&(*scope, is_inclusive, join.clone()));
        // A token count that has wrapped below zero is beyond any that a case can reach.
        let is_sound =
            i32::try_from(tokens).is_ok() && (tokens == 0 || is_counted(true) != is_counted(false));
        ensure(
            is_sound,
            "count-join-tokens",
            "the tokens at a join are miscounted",
            &(input, tokens),
        )?;
    }
    for (join, &filled) in group.joins.iter() {
        let inputs = group.join_tokens.prefix2(join.0, join.2.clone());
        let inputs = inputs.filter(|&(_, &tokens)| tokens > 0).count();
        let headline = "a join miscounts the flows that hold a token";
        ensure(
            filled > 0 && filled as usize == inputs,
            "count-join-inputs",
            headline,
            &(join, filled),
        )?;
    }
    for (&key, body) in group.bodies.iter() {
        let BodyProgress { is_sequential, total, created, activated, completed, terminated } =
            *body;
        let active = group.children_of(key).count() as u64;
        let items = group.input_collections.get(&key).map(|items| items.len());
        let is_sound = items == Some(total as usize)
            && activated <= created
            && created <= total
            && u64::from(activated) == active + u64::from(completed) + u64::from(terminated)
            && (!is_sequential || active <= 1);
        let headline = "a multi-instance body miscounts its children";
        ensure(is_sound, "count-multi-instance", headline, &(body, active))?;
    }
    for (key, instance) in group.elements.iter() {
        let body = group.bodies.get(&instance.value.flow_scope_key);
        let has_place = match (instance.item_index, body) {
            (Some(index), Some(body)) => index < body.activated,
            (index, body) => index.is_none() && body.is_none(),
        };
        let headline = "a multi-instance child has no place among the items";
        ensure(has_place, "count-item-index", headline, &(key, instance))?;
        if instance.value.bpmn_element_type == ElementType::Process {
            let caller = group.elements.get(&instance.value.parent_process_instance_key);
            let depth = caller.map_or(0, |caller| caller.call_depth + 1);
            let headline = "a process instance miscounts its callers";
            ensure(instance.call_depth == depth, "count-call-depth", headline, &(key, instance))?;
        }
    }
    Ok(())
}
