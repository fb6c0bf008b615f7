//! Turning a command's targets into something else, such as an engine's keys.

use super::{Activation, Command, TargetKind};

impl<T> Command<T> {
    /// The same command with each target replaced; `None` if one of them has no replacement.
    #[rustfmt::skip]
    pub fn resolve<U>(
        self,
        mut find: impl FnMut(TargetKind, T) -> Option<U>,
    ) -> Option<Command<U>> {
        use Command::*;
        use TargetKind::{Element, Incident, Job, UserTask};
        Some(match self {
            Deploy { files } => Deploy { files },
            DeleteDefinition { process, version } => DeleteDefinition { process, version },
            Create { instance, process, version, variables, start_at, await_result } =>
                Create { instance, process, version, variables, start_at, await_result },
            Cancel { at } => Cancel { at: find(Element, at)? },
            ActivateJobs { job_type, max, timeout_ms, fetch } =>
                ActivateJobs { job_type, max, timeout_ms, fetch },
            CompleteJob { at, variables, result } =>
                CompleteJob { at: find(Job, at)?, variables, result },
            FailJob { at, retries, backoff_ms, variables } =>
                FailJob { at: find(Job, at)?, retries, backoff_ms, variables },
            ThrowError { at, code, variables } =>
                ThrowError { at: find(Job, at)?, code, variables },
            UpdateJob { at, retries, timeout_ms } =>
                UpdateJob { at: find(Job, at)?, retries, timeout_ms },
            ResolveIncident { at } => ResolveIncident { at: find(Incident, at)? },
            SetVariables { at, variables, local } =>
                SetVariables { at: find(Element, at)?, variables, local },
            PublishMessage { name, key, time_to_live_ms, id, variables } =>
                PublishMessage { name, key, time_to_live_ms, id, variables },
            CorrelateMessage { name, key, variables } => CorrelateMessage { name, key, variables },
            BroadcastSignal { name, variables } => BroadcastSignal { name, variables },
            EvaluateConditions { variables } => EvaluateConditions { variables },
            AssignUserTask { at, assignee, claim } =>
                AssignUserTask { at: find(UserTask, at)?, assignee, claim },
            UpdateUserTask { at, changes } => UpdateUserTask { at: find(UserTask, at)?, changes },
            CompleteUserTask { at, variables } =>
                CompleteUserTask { at: find(UserTask, at)?, variables },
            ActivateAdHoc { at, elements } => ActivateAdHoc { at: find(Element, at)?, elements },
            Modify { at, activate, terminate } => Modify {
                at: find(Element, at)?,
                activate: activate.into_iter().map(|Activation { element, ancestor, variables }| {
                    let ancestor = match ancestor {
                        Some(ancestor) => Some(find(Element, ancestor)?),
                        None => None,
                    };
                    Some(Activation { element, ancestor, variables })
                }).collect::<Option<_>>()?,
                terminate: terminate.into_iter().map(|at| find(Element, at)).collect::<Option<_>>()?,
            },
            Migrate { at, process, version, mappings } =>
                Migrate { at: find(Element, at)?, process, version, mappings },
        })
    }
}

impl<T: Clone> Command<T> {
    /// What it aims at, its own target first.
    pub fn targets(&self) -> Vec<T> {
        let mut targets = Vec::new();
        self.clone().resolve(|_, target| {
            targets.push(target);
            Some(())
        });
        targets
    }
}
