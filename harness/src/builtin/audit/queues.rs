//! `queue`: the commands that wait in a log fit the state.

use twinrun_engine::Leader;
use twinrun_engine::records::{Command, Origin, ProcessInstanceCommand};
use twinrun_engine::state::{Instances, Interruption, Phase};

use super::{Verdict, ensure};

pub(super) fn check(leader: &Leader) -> Verdict {
    let (mut swept, mut activations) = (Vec::new(), Vec::new());
    for (key, command, origin) in leader.backlog() {
        if origin == Origin::Sweep {
            swept.push((key, command.value_type(), command.intent()));
        }
        if let Command::ProcessInstance(ProcessInstanceCommand::ActivateElement(_)) = command {
            activations.push(key);
        }
    }
    swept.sort_unstable();
    for pair in swept.windows(2) {
        let headline = "a sweep has queued a command that was still waiting";
        ensure(pair[0] != pair[1], "queue-duplicate-trigger", headline, &pair[0])?;
    }
    activations.sort_unstable();
    let state = leader.state();
    for (&(scope_key, key), token) in state.instances.tokens.iter() {
        let scope = state.instances.elements.get(&scope_key);
        let is_excused = scope.is_some_and(|scope| {
            let is_banned = state.bookkeeping.banned.contains(&scope.value.process_instance_key);
            is_banned || !state.instances.is_open_for(scope_key, key)
        });
        let is_queued = activations.binary_search(&key).is_ok();
        let headline = "a token is in flight, but no activation is queued for it";
        ensure(is_queued || is_excused, "queue-lost-token", headline, token)?;
    }
    if leader.backlog().len() == 0 && state.bookkeeping.banned.is_empty() {
        check_stalled(&state.instances)?;
    }
    Ok(())
}

/// Work on many children is queued in shares, each by the one before. With nothing queued, no
/// share may be left.
fn check_stalled(group: &Instances) -> Verdict {
    for (key, body) in group.bodies.iter() {
        let headline = "a multi-instance body has children to come, but none is queued";
        ensure(body.activated == body.created, "queue-lost-child", headline, &(key, body))?;
    }
    let is_stopping =
        |key| group.elements.get(&key).is_none_or(|it| it.phase == Phase::Terminating);
    for (&key, scope) in group.elements.iter() {
        if scope.phase == Phase::Terminating || scope.interruption == Some(Interruption::Clearing) {
            let headline = "a scope that is being cleared has a child that nothing will terminate";
            let holds = group.children_of(key).all(is_stopping);
            ensure(holds, "queue-lost-termination", headline, scope)?;
        }
    }
    Ok(())
}
