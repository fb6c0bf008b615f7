//! Creating and canceling instances, and the small commands on element instances.

use std::rc::Rc;

use twinrun_bpmn::model::{Listener, ListenerEvent, NodeIndex, NodeKind};
use twinrun_bpmn::{ElementId, Variables};

use super::{BoundTarget, CommandResult, require};
use crate::Defect;
use crate::case::{Label, TargetKind};
use crate::observation::{ErrorType, Job, JobState};
use crate::transcript::RejectionType::{InvalidState, NotFound};
use crate::world::{Definition, Detail, Element, Id, Phase, ProcessDetail, Role, Work, World};

impl World {
    pub(super) fn create(
        &mut self,
        label: &Label,
        definition: &Rc<Definition>,
        variables: &Variables,
        start_at: &[ElementId],
        is_awaited: bool,
    ) -> CommandResult {
        let detail = ProcessDetail { is_awaited, ..ProcessDetail::default() };
        let root = self.new_process(label.clone(), definition, detail);
        let root = Element { variables: variables.clone(), ..root };
        if !start_at.is_empty() {
            return self.all_or_nothing(|world| world.start_at(root, start_at));
        }
        require(definition.default_start(NodeIndex::PROCESS).is_some(), InvalidState)?;
        self.queue_root(root);
        Ok(())
    }

    pub(super) fn cancel(&mut self, at: &BoundTarget) -> CommandResult {
        let id = self.process_instance(at)?;
        require(self[id].phase != Phase::Terminating, NotFound)?;
        require(self[id].parent.is_none(), InvalidState)?;
        if let Detail::Process(process) = &mut self.edit(id).detail {
            require(!std::mem::replace(&mut process.is_canceled, true), InvalidState)?;
        }
        self.push(Work::Terminate(id));
        Ok(())
    }

    pub(super) fn set_variables(
        &mut self,
        at: &BoundTarget,
        variables: &Variables,
        is_local: bool,
    ) -> CommandResult {
        let element = self.owner(at, TargetKind::Element)?;
        require(element.phase != Phase::Terminating, NotFound)?;
        if element.user_task.is_some() {
            return self.update_with_variables(element.id, variables, is_local);
        }
        self.write_for_client(element.id, variables, is_local);
        Ok(())
    }

    pub(crate) fn write_for_client(&mut self, id: Id, variables: &Variables, is_local: bool) {
        if is_local {
            self.write_local(id, variables);
        } else {
            self.propagate(id, variables);
        }
    }

    pub(super) fn resolve_incident(&mut self, at: &BoundTarget) -> CommandResult {
        let element = self.owner(at, TargetKind::Incident)?;
        let (id, phase, has_user_task) = (element.id, element.phase, element.user_task.is_some());
        if let Some((_, job)) = element.job.clone() {
            require(job.retries > 0, InvalidState)?;
            self.edit(id).incident = None;
            self.change_job(id, Job { state: JobState::Activatable, ..job });
            return Ok(());
        }
        let records_again = phase == Phase::Completing
            && matches!(element.role, Role::Item(_) | Role::Inner)
            && !element.compensable.is_empty();
        let is_start = |listener: &&Listener| listener.event == ListenerEvent::Start;
        let failed_after_listeners = element.incident.is_some_and(|(_, error_type)| {
            !matches!(error_type, ErrorType::ExtractValueError | ErrorType::IoMappingError)
        });
        let failed_before_listeners = element.skips_listeners
            && element.incident.is_some_and(|it| it.1 == ErrorType::IoMappingError);
        let skips_listeners = (failed_after_listeners || failed_before_listeners)
            && element.node().listeners.iter().filter(is_start).count() > 1
            && self.plays(Defect::RetrySkipsListeners);
        let is_stranded = element.is_process()
            && phase == Phase::Activating
            && self.is_deleted(&element.definition)
            && self.plays(Defect::DeletionStrandsInstance);
        if records_again {
            self.suspect_from_now_on(Defect::CompensatedTwice);
        }
        let element = self.edit(id);
        (element.incident, element.skips_listeners) = (None, skips_listeners);
        match phase {
            _ if has_user_task => self.attempt(id, World::continue_transition),
            _ if is_stranded || !self.may_go_on(id) => {}
            Phase::Activating => self.attempt(id, World::begin_activation),
            _ => self.attempt(id, World::begin_completion),
        }
        Ok(())
    }

    pub(super) fn activate_in_ad_hoc(
        &mut self,
        at: &BoundTarget,
        elements: &[ElementId],
    ) -> CommandResult {
        let ad_hoc = self.owner(at, TargetKind::Element)?;
        let is_ad_hoc = matches!(ad_hoc.node().kind, NodeKind::AdHoc(_)) && ad_hoc.does_the_work();
        require(ad_hoc.phase == Phase::Active, InvalidState)?;
        if !is_ad_hoc {
            return Err(self.refusal_of_wrong_element());
        }
        let nodes = self.ad_hoc_elements(ad_hoc.id, elements).ok_or(NotFound)?;
        if ad_hoc.is_open() {
            self.activate_inside(ad_hoc.id, &nodes);
        } else {
            self.suspect(Defect::OperatesOnTerminating);
        }
        Ok(())
    }
}
