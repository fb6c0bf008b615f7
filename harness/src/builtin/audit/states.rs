//! `state`: what an element instance holds fits how far it has got.

use twinrun_bpmn::model::ListenerEvent;
use twinrun_engine::Key;
use twinrun_engine::records::{ElementType, JobKind};
use twinrun_engine::state::{ElementInstance, Interruption, JobState, Phase, State};

use super::{Verdict, ensure};

pub(super) fn check(state: &State) -> Verdict {
    jobs(state)?;
    subscriptions(state)?;
    state.instances.elements.iter().try_for_each(|(&key, instance)| scope(state, key, instance))
}

fn phase(state: &State, key: Key) -> Option<Phase> {
    state.instances.elements.get(&key).map(|instance| instance.phase)
}

fn jobs(state: &State) -> Verdict {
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
        let fits = phase(state, element_key) == Some(expected);
        ensure(fits, "state-job-phase", "a job outlives the phase that it belongs to", job)?;
        let incidents = state.incidents.of_element(element_key).filter(|(_, it)| it.job_key == key);
        let is_stopped = matches!(job.state, JobState::Failed | JobState::ErrorThrown);
        let headline = "a job must have one incident when it is stopped, and none otherwise";
        ensure(incidents.count() == usize::from(is_stopped), "state-job-incident", headline, job)?;
    }
    Ok(())
}

fn subscriptions(state: &State) -> Verdict {
    let timers = state.timers.by_owner.iter().map(|(entry, _)| entry);
    let entries = timers
        .chain(state.process_subscriptions.by_owner.iter().map(|(entry, _)| entry))
        .chain(state.signals.by_owner.iter().map(|(entry, _)| entry))
        .chain(state.conditions.subscriptions.iter().map(|(entry, _)| entry));
    for &(owner_key, _) in entries {
        let owner = state.instances.elements.get(&owner_key);
        let fits = owner.is_none_or(|owner| owner.phase == Phase::Activated);
        let headline = "an element instance that is not activated has a subscription";
        ensure(fits, "state-subscription-phase", headline, &owner)?;
    }
    Ok(())
}

fn scope(state: &State, key: Key, instance: &ElementInstance) -> Verdict {
    let group = &state.instances;
    let is_clearing = instance.interruption == Some(Interruption::Clearing);
    if instance.phase == Phase::Terminating || is_clearing {
        let headline = "a scope that is being cleared still holds a token";
        ensure(!group.has_tokens(key), "state-cleared-tokens", headline, instance)?;
    }
    if matches!(instance.phase, Phase::Activating | Phase::Completing) {
        let headline = "a scope that is not yet or no longer at work holds a child";
        ensure(!group.has_children(key), "state-idle-children", headline, instance)?;
    }
    if instance.value.bpmn_element_type == ElementType::CallActivity {
        let headline = "a call activity has called two instances";
        ensure(group.children_of(key).nth(1).is_none(), "state-two-callees", headline, instance)?;
    }
    Ok(())
}
