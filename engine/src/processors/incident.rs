//! Resolves incidents.

use crate::Key;
use crate::context::Context;
use crate::elements::Element;
use crate::elements::lifecycle::incidents;
use crate::records::{IncidentEvent, Rejection};

pub(super) fn resolve(context: &mut Context, key: Key) -> Result<(), Rejection> {
    let state = context.state();
    let incident = state.incidents.incidents.get(&key).cloned();
    let incident = incident.ok_or_else(|| Rejection::not_found("no incident has this key"))?;
    let (job_key, element_key) = (incident.job_key, incident.owner.element_instance_key);
    if state.jobs.jobs.get(&job_key).is_some_and(|job| job.value.retries <= 0) {
        return Err(Rejection::invalid_state("its job has no retries; update them first"));
    }
    context.event(key, IncidentEvent::Resolved(incident));
    if job_key == Key::NONE
        && let Some(element) = Element::load(context, element_key)
    {
        incidents::retry(context, &element);
    }
    Ok(())
}
