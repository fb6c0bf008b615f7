//! `state`: what an element instance holds fits how far it has got.

use crate::Key;
use crate::records::{ElementType, JobKind};
use crate::state::{ElementInstance, Interruption, JobState, Phase, Wording};
use twinrun_bpmn::model::ListenerEvent;

use super::{Verdict, ensure, evidence};

pub(super) fn check(words: Wording) -> Verdict {
    jobs(words)?;
    subscriptions(words)?;
    words
        .state
        .instances
        .elements
        .iter()
        .try_for_each(|(&key, instance)| scope(words, key, instance))
}

fn jobs(words: Wording) -> Verdict {
    let state = words.state;
    for (&key, job) in state.jobs.jobs.iter() {
        let element_key = job.value.owner.key();
        let expected = match job.value.job_kind {
            JobKind::Listener {
                event: ListenerEvent::Start | ListenerEvent::BeforeAll, ..
            } => Phase::Activating,
            JobKind::Listener { event: ListenerEvent::End, .. } => Phase::Completing,
            JobKind::Listener { event: ListenerEvent::Canceling, .. } => Phase::Terminating,
            _ => Phase::Activated,
        };
        let actual = state.instances.phase(element_key);
        let headline = "a job outlives the phase that it belongs to";
        ensure(actual == Some(expected), "state-job-phase", headline, || {
            let expected = format!("its element is {}", words.of(expected));
            evidence(words.of(key), expected, format!("its element is {}", words.of(actual)))
        })?;
        let incidents = state.incidents.of_element(element_key).filter(|(_, it)| it.job_key == key);
        let is_stopped = matches!(job.state, JobState::Failed | JobState::ErrorThrown);
        let headline = "a job must have one incident when it is stopped, and none otherwise";
        let (expected, actual) = (usize::from(is_stopped), incidents.count());
        ensure(actual == expected, "state-job-incident", headline, || {
            let (job, state) = (words.of(key), words.of(job.state));
            evidence(format!("the incidents of {job}, which is {state}"), expected, actual)
        })?;
    }
    Ok(())
}

fn subscriptions(words: Wording) -> Verdict {
    let state = words.state;
    let timers = state.timers.by_owner.iter().map(|(entry, _)| entry);
    let entries = timers
        .chain(state.process_subscriptions.by_owner.iter().map(|(entry, _)| entry))
        .chain(state.signals.by_owner.iter().map(|(entry, _)| entry))
        .chain(state.conditions.subscriptions.iter().map(|(entry, _)| entry));
    for &(owner_key, key) in entries {
        let actual = state.instances.phase(owner_key);
        let fits = actual.is_none_or(|phase| matches!(phase, Phase::Activated | Phase::Completing));
        let headline = "an element instance that is activating or terminating has a subscription";
        ensure(fits, "state-subscription-phase", headline, || {
            let is = |phase| format!("{} is {}", words.of(owner_key), words.of(phase));
            evidence(words.of(key), is(Some(Phase::Activated)), is(actual))
        })?;
    }
    Ok(())
}

fn scope(words: Wording, key: Key, instance: &ElementInstance) -> Verdict {
    let group = &words.state.instances;
    let subject = || format!("{}, which is {}", words.of(key), words.of(instance.phase));
    let children = || Vec::from_iter(group.children_of(key).map(|it| words.of(it))).join(", ");
    let is_clearing = instance.interruption == Some(Interruption::Clearing);
    if instance.phase == Phase::Terminating || is_clearing {
        let headline = "a scope that is being cleared still holds a token";
        ensure(!group.has_tokens(key), "state-cleared-tokens", headline, || {
            let in_flight = group.tokens.prefix(key).map(|(_, token)| &token.element_id);
            let mut targets = in_flight.chain(group.joins.prefix(key).map(|((.., join), _)| join));
            // A multi-instance body's tokens are for its own element.
            let target = targets.next().unwrap_or(&instance.value.element_id);
            let subject = format!("{}, whose children are being terminated", words.of(key));
            evidence(subject, "no token", format!("a token for {target}"))
        })?;
    }
    if matches!(instance.phase, Phase::Activating | Phase::Completing) {
        let headline = "a scope that is not yet or no longer at work holds a child";
        ensure(!group.has_children(key), "state-idle-children", headline, || {
            evidence(subject(), "no child", children())
        })?;
    }
    if instance.value.bpmn_element_type == ElementType::CallActivity {
        let headline = "a call activity has called two instances";
        ensure(group.children_of(key).nth(1).is_none(), "state-two-callees", headline, || {
            evidence(subject(), "one called instance", children())
        })?;
    }
    Ok(())
}
