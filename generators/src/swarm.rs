//! Swarm testing: each case leaves some features out and dwells on a few, so that rare
//! combinations get room.

use crate::Feature::*;
use crate::{Choices, Feature, Features};

/// How much likelier a case makes a feature that it dwells on.
const FOCUS_FACTOR: usize = 6;

/// Features that many others depend on, and that are therefore seldom left out.
const ENABLERS: [Feature; 10] = [
    MessageEvent,
    ServiceTask,
    ParallelGateway,
    CatchEvent,
    BoundaryEvent,
    ResultVariables,
    SeveralInstances,
    ResolveIncident,
    Race,
    BatchLimit,
];

/// Features that work on the same part of an engine's state. Bugs live where they meet.
const THEMES: &[&[Feature]] = &[
    &[ParallelGateway, InclusiveGateway, TwoTokens, Loop, StuckJoin, CrossingFlow],
    &[MessageEvent, TypedStart, MessageBuffer, MessageId, CatchEvent, ReceiveTask],
    &[MessageEvent, Partitions, NonInterrupting, LostSend, RepeatedSend, ReorderedSend, Sweep],
    &[TimerEvent, TimerCycle, TimerCron, TimerDate, NonInterrupting, TypedStart, Sweep],
    &[SignalEvent, SignalThrow, EventBasedGateway, TypedStart, Partitions],
    &[BoundaryEvent, EventSubProcess, TerminateEvent, Cancel, Race, BatchLimit],
    &[BoundaryEvent, EventSubProcess, ExecutionListener, OutputMapping, Race, BatchLimit],
    &[CallActivity, SubProcess, BoundaryEvent, EventSubProcess],
    &[ErrorEvent, EscalationEvent, ThrowError, CatchAll, BoundaryEvent, CallActivity],
    &[CompensationEvent, SubProcess, ParallelGateway, ParallelMultiInstance, TerminateEvent],
    &[ParallelMultiInstance, SequentialMultiInstance, OutputCollection, CompletionCondition],
    &[ParallelMultiInstance, InputMapping, OutputMapping, ExecutionListener, Incident],
    &[InputMapping, OutputMapping, Incident, ResolveIncident, RichExpression],
    // With few waits, one command sets off much work, which batches cut up.
    &[UndefinedTask, ScriptTask, ParallelMultiInstance, ParallelGateway, BatchLimit, BatchBytes],
    &[DecisionTask, CallBinding, SeveralVersions, Incident, ExclusiveGateway, Restart],
    &[ConditionalEvent, SetVariables, NonInterrupting, ScriptTask],
    &[ActivateJobs, FailJob, UpdateJob, ThrowError, ResolveIncident, Sweep, BatchBytes],
    &[UserTask, TaskListener, ExecutionListener, AssignUserTask, UpdateUserTask],
    &[AdHocSubProcess, AdHocWorker, CompletionCondition, OutputCollection],
    &[SeveralVersions, SeveralProcesses, DeleteDefinition, UndeployableFile, CallBinding],
    &[Migrate, SeveralVersions, BoundaryEvent, TypedStart, InvalidCommand],
    &[Migrate, SeveralVersions, TypedStart, MessageEvent, TimerEvent, SignalEvent],
    &[Modify, StartInstructions, SubProcess, InvalidCommand],
    &[Modify, CallActivity, CompensationEvent, Cancel, InjectedError],
    &[MessageEvent, MessageBuffer, SeveralInstances, BoundaryEvent, Race, BatchLimit],
    &[SeveralVersions, SeveralProcesses, CallActivity, Snapshot, Restart],
    &[Snapshot, Restart, Failover, LaggingReplay, Compaction, Upgrade],
];

/// The features that a subject has, those that one case uses, and those that it dwells on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Swarm {
    allowed: Features,
    used: Features,
    focus: Features,
}

impl Swarm {
    pub(crate) fn even(allowed: Features) -> Self {
        Swarm { allowed, used: allowed, focus: Features::default() }
    }

    /// Service tasks keep their usual weight, or they would crowd out what is to be tried.
    pub(crate) fn dwelling_on(allowed: Features) -> Self {
        Swarm { allowed, used: allowed, focus: allowed.without(ServiceTask) }
    }

    pub(crate) fn draw(choices: &mut Choices, allowed: Features) -> Self {
        let percent = choices.one_of([20, 35, 50, 75]);
        let mut focus = Features::default();
        for _ in 0..choices.between(1, 3) {
            let theme = THEMES[choices.below(THEMES.len())];
            focus = theme.iter().filter(|_| choices.chance(75)).fold(focus, |set, &f| set.with(f));
        }
        let mut used = Features::default();
        for feature in allowed.iter() {
            if choices.chance(4) {
                focus = focus.with(feature);
            }
            let percent = if ENABLERS.contains(&feature) { 85 } else { percent };
            if choices.chance(percent) || focus.has(feature) {
                used = used.with(feature);
            }
        }
        Swarm { allowed, used, focus: focus.intersection(used) }
    }

    pub(crate) fn allows(&self, feature: Feature) -> bool {
        self.allowed.has(feature)
    }

    pub(crate) fn factor(&self, feature: Feature) -> usize {
        if self.focus.has(feature) { FOCUS_FACTOR } else { usize::from(self.used.has(feature)) }
    }
}
