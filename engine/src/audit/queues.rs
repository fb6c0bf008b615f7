//! `queue`: the commands that wait in a log fit the state.

use crate::Leader;
use crate::records::{Command, Origin, ProcessInstanceCommand};
use crate::state::{Interruption, Phase, Wording};

use super::{Verdict, broken, ensure, evidence};

pub(super) fn check(words: Wording, leader: &Leader) -> Verdict {
    let (mut swept, mut activations) = (Vec::new(), Vec::new());
    for (key, command, origin) in leader.backlog() {
        if origin == Origin::Sweep {
            swept.push((key, command.value_type(), command.intent()));
        }
        if let Command::ProcessInstance(
            ProcessInstanceCommand::ActivateElement(_)
            | ProcessInstanceCommand::ActivateWithLocals(_),
        ) = command
        {
            activations.push(key);
        }
    }
    swept.sort_unstable();
    for pair in swept.windows(2) {
        let headline = "a sweep has queued a command that was still waiting";
        ensure(pair[0] != pair[1], "queue-duplicate-trigger", headline, || {
            let (key, value_type, intent) = pair[0];
            let count = swept.iter().filter(|&&other| other == pair[0]).count();
            let subject = format!("{value_type} {intent} of {}", words.of(key));
            evidence(subject, "it waits in the log once", format!("it waits {count} times"))
        })?;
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
        ensure(is_queued || is_excused, "queue-lost-token", headline, || {
            let subject = format!("the token for {} in {}", token.element_id, words.of(scope_key));
            evidence(subject, "ACTIVATE_ELEMENT waits in the log", "no command waits for it")
        })?;
    }
    if leader.backlog().len() == 0 && state.bookkeeping.banned.is_empty() {
        check_stalled(words)?;
    }
    Ok(())
}

/// Work on many children is split into chunks, and each chunk queues the next. So when no command
/// is queued, all of that work must be done.
fn check_stalled(words: Wording) -> Verdict {
    let group = &words.state.instances;
    for (key, body) in group.bodies.iter() {
        let headline = "a multi-instance body has children to come, but none is queued";
        ensure(body.activated == body.created, "queue-lost-child", headline, || {
            evidence(
                format!("the activated children of {}", words.of(key)),
                body.created,
                body.activated,
            )
        })?;
    }
    let is_stopping =
        |key| group.elements.get(&key).is_none_or(|it| it.phase == Phase::Terminating);
    for (&key, scope) in group.elements.iter() {
        if scope.phase == Phase::Terminating || scope.interruption == Some(Interruption::Clearing) {
            let headline = "a scope that is being cleared has a child that nothing will terminate";
            if let Some(child) = group.children_of(key).find(|&child| !is_stopping(child)) {
                let subject = format!("{} in {}", words.of(child), words.of(key));
                let phase = words.of(group.phase(child));
                let details = evidence(subject, "it is terminating", format!("it is {phase}"));
                return broken("queue-lost-termination", headline, details);
            }
        }
    }
    Ok(())
}
