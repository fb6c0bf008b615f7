//! `queue`: the commands that wait in a log fit the state.

use twinrun_engine::Leader;
use twinrun_engine::records::{Command, Origin, ProcessInstanceCommand};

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
    Ok(())
}
