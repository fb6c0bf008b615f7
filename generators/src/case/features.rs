//! The features that an engine must have to run a case.

use super::{Action, Case, Command, Liveness, Schedule, Settings, Target};
use crate::Feature::{self, *};
use crate::{Features, needs};

impl Case {
    /// The features of its elements, its settings and its steps.
    pub fn needs(&self) -> Features {
        // An engine need not know the elements of a file that it must refuse.
        let deployable = self.models.iter().filter(|model| model.refusal().is_none());
        let processes = deployable.flat_map(|model| &model.definitions().processes);
        let of_nodes = processes
            .flat_map(|process| process.nodes.iter().flat_map(|it| needs::of_node(process, it)));
        let of_steps = self.steps.iter().flat_map(|step| match &step.action {
            Action::Client(command) => of_command(command),
            Action::Advance { .. } => Vec::new(),
            Action::Schedule(choice) => Vec::from_iter(of_choice(*choice)),
        });
        let of_files = self.models.iter().filter_map(|model| model.decisions()).map(|_| Decision);
        let forms = self.models.iter().filter_map(|model| model.form_id()).map(|_| Form);
        of_nodes
            .chain(of_files)
            .chain(forms)
            .chain(of_steps)
            .chain(of_settings(self.settings))
            .collect()
    }
}

fn applying<const N: usize>(features: [(Feature, bool); N]) -> Vec<Feature> {
    features.into_iter().filter(|(_, applies)| *applies).map(|(feature, _)| feature).collect()
}

fn of_settings(settings: Settings) -> Vec<Feature> {
    let usual = Settings::default();
    applying([
        (BatchLimit, settings.batch_limit != usual.batch_limit),
        (BatchBytes, settings.batch_limit_bytes != usual.batch_limit_bytes),
        (Partitions, settings.partitions != usual.partitions),
        (Upgrade, settings.earlier_release),
    ])
}

fn of_command(command: &Command<Target>) -> Vec<Feature> {
    let mut features = match command {
        Command::Deploy { .. } | Command::CompleteJob { .. } => Vec::new(),
        Command::Create { start_at, await_result, .. } => {
            applying([(StartInstructions, !start_at.is_empty()), (AwaitResult, *await_result)])
        }
        Command::PublishMessage { time_to_live_ms, id, .. } => applying([
            (MessageEvent, true),
            (MessageBuffer, *time_to_live_ms > 0),
            (MessageId, !id.is_empty()),
        ]),
        Command::DeleteDefinition { .. } => vec![DeleteDefinition],
        Command::Cancel { .. } => vec![Cancel],
        Command::ActivateJobs { .. } => vec![ActivateJobs],
        Command::FailJob { .. } => vec![FailJob],
        Command::ThrowError { .. } => vec![ThrowError],
        Command::UpdateJob { .. } => vec![UpdateJob],
        Command::ResolveIncident { .. } => vec![ResolveIncident],
        Command::SetVariables { .. } => vec![SetVariables],
        Command::CorrelateMessage { .. } => vec![CorrelateMessage],
        Command::BroadcastSignal { .. } => vec![SignalEvent],
        Command::EvaluateConditions { .. } => vec![ConditionalEvent],
        Command::AssignUserTask { .. } => vec![AssignUserTask],
        Command::UpdateUserTask { .. } => vec![UpdateUserTask],
        Command::CompleteUserTask { .. } => vec![UserTask],
        Command::ActivateAdHoc { .. } => vec![AdHocSubProcess],
        Command::Modify { .. } => vec![Modify],
        Command::Migrate { .. } => vec![Migrate],
    };
    if command.targets().iter().any(|target| target.which == Liveness::Unknown) {
        features.push(UnknownTarget);
    }
    features
}

/// A choice that only orders an engine's work needs nothing: one that cannot follow it has done
/// the same work in its own order.
fn of_choice(choice: Schedule) -> Option<Feature> {
    Some(match choice {
        Schedule::Process { .. } | Schedule::Deliver { .. } | Schedule::Replay { .. } => {
            return None;
        }
        Schedule::Sweep { .. } => Sweep,
        Schedule::SweepPart { .. } => SplitSweep,
        Schedule::HoldCommits { .. } | Schedule::Commit { .. } => LaggingCommit,
        Schedule::Lose { .. } => LostSend,
        Schedule::Repeat { .. } => RepeatedSend,
        Schedule::Snapshot { .. } => Snapshot,
        Schedule::Restart { .. } => Restart,
        Schedule::Failover { .. } => Failover,
        Schedule::Upgrade {} => Upgrade,
        Schedule::Pause { .. } | Schedule::Resume { .. } => Pause,
        Schedule::InjectError { .. } => InjectedError,
    })
}
