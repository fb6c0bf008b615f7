//! Logs and snapshots of today's engine, with the states that they gave, for later builds to replay.
//!
//! The `upgrade` check needs both releases in one build. An archive needs only a file, and notices
//! any change in how old entries replay, even one made in shared code.

use std::collections::BTreeSet;
use std::path::Path;

use twinrun_core::Text;
use twinrun_core::archive::{Played, Source};
use twinrun_generators::case::{Action, Settings, kinds};
use twinrun_generators::transcript::Reply;
use twinrun_generators::{Case, Feature, Options, Restrictions};

use crate::driver::{Moment, Run};
use crate::subject::log::Log;
use crate::subject::{Declaration, log_of};
use crate::{Error, Halt, Subject};

/// Each kind of command and step that can leave a trace in a log, with the features that bring it.
const STEPS: [(&str, &[Feature]); 31] = {
    use Feature::*;
    [
        ("deploy", &[]),
        ("create", &[]),
        ("complete_job", &[ServiceTask]),
        ("delete_definition", &[DeleteDefinition]),
        ("cancel", &[Cancel]),
        ("activate_jobs", &[ActivateJobs, ServiceTask]),
        ("fail_job", &[FailJob, ServiceTask]),
        ("throw_error", &[ThrowError, ServiceTask]),
        ("update_job", &[UpdateJob, ServiceTask]),
        ("resolve_incident", &[ResolveIncident, Incident]),
        ("set_variables", &[SetVariables]),
        ("publish_message", &[MessageEvent]),
        ("correlate_message", &[CorrelateMessage, MessageEvent]),
        ("broadcast_signal", &[SignalEvent]),
        ("evaluate_conditions", &[ConditionalEvent, TypedStart]),
        ("assign_user_task", &[AssignUserTask, UserTask]),
        ("update_user_task", &[UpdateUserTask, UserTask]),
        ("complete_user_task", &[UserTask]),
        ("activate_ad_hoc", &[AdHocSubProcess]),
        ("modify", &[Modify]),
        ("migrate", &[Migrate, SeveralVersions]),
        ("advance", &[TimerEvent]),
        ("sweep", &[Sweep]),
        ("lose", &[LostSend, Partitions]),
        ("repeat", &[RepeatedSend, Partitions]),
        ("snapshot", &[Snapshot]),
        ("restart", &[Restart]),
        ("failover", &[Failover]),
        ("upgrade", &[Upgrade]),
        ("pause", &[Pause]),
        ("inject_error", &[InjectedError]),
    ]
};

/// Recorded logs of one engine. Keep the file of each release, and never record it again.
///
/// ```
/// use twinrun::archive::Archive;
/// use twinrun::builtin::BuiltIn;
///
/// let archive = Archive::record(&mut BuiltIn::new(), 1, 1).unwrap();
/// // A release writes it to a file, which the tests of later builds read.
/// archive.verify(&mut BuiltIn::new()).unwrap();
/// ```
#[derive(Clone, Debug, Default)]
pub struct Archive(twinrun_core::archive::Archive);

impl Archive {
    /// Runs generated cases, and keeps each log that has something new: a kind of step, a
    /// [kind](Log::kinds) of record, or a way in which a family's rows change.
    pub fn record(subject: &mut dyn Subject, seed: u64, cases: u64) -> Result<Self, Halt> {
        twinrun_core::archive::Archive::record(&mut Engine::new(subject), seed, cases).map(Archive)
    }

    /// Runs a case, and keeps its logs.
    pub fn add(&mut self, subject: &mut dyn Subject, case: &Case) -> Result<(), Halt> {
        self.0.add(&mut Engine::new(subject), case)
    }

    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        twinrun_core::archive::Archive::read(path).map(Archive)
    }

    /// Writes a new file, whole or not at all. It refuses to replace one.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        self.0.write(path)
    }

    /// Replays every log, from its start and from each of its snapshots, and fails at the first
    /// state that is not the recorded one. An archive that holds no row is an error.
    pub fn verify(&self, subject: &mut dyn Subject) -> Result<(), Halt> {
        subject.reset(&Settings::default())?;
        self.0.verify(Engine::new(subject).log()?)
    }
}

impl From<twinrun_core::archive::Archive> for Archive {
    fn from(archive: twinrun_core::archive::Archive) -> Self {
        Archive(archive)
    }
}

/// `lacks`, `counts` and the rest are the same for every kind of system.
impl std::ops::Deref for Archive {
    type Target = twinrun_core::archive::Archive;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

struct Engine<'a> {
    subject: &'a mut dyn Subject,
    options: Options,
    restrictions: Restrictions,
}

impl<'a> Engine<'a> {
    fn new(subject: &'a mut dyn Subject) -> Self {
        let Declaration { features, restrictions, .. } = subject.declaration();
        Engine { options: Options { features }, restrictions, subject }
    }
}

impl Source for Engine<'_> {
    type Case = Case;

    fn generate(&mut self, seed: u64, number: u64) -> Result<Case, Halt> {
        Ok(self.restrictions.generate(seed, number, &self.options))
    }

    fn declared_steps(&mut self) -> Result<BTreeSet<Text>, Halt> {
        let is_declared = |needs: &[Feature]| needs.iter().all(|&it| self.options.features.has(it));
        let declared = STEPS.iter().filter(|(_, needs)| is_declared(needs));
        Ok(declared.map(|&(name, _)| name.into()).collect())
    }

    fn play(&mut self, case: &Case) -> Result<Option<Played>, Halt> {
        let (mut steps, mut earlier_no_ops) = (BTreeSet::new(), 0);
        let run = Run::drive(self.subject, case, &mut |moment, _, run| {
            if let Moment::Acted(step) = moment {
                let took_effect = std::mem::replace(&mut earlier_no_ops, run.no_ops) == run.no_ops;
                if took_effect && !matches!(step.action, Action::Client(_)) {
                    steps.insert(step.action.name().into());
                }
            }
            Ok(())
        })?;
        if run.gave_up() {
            return Ok(None);
        }
        for (_, command, reply) in run.commands() {
            let took_effect = match reply {
                None | Some(Reply::Rejected(_)) => false,
                Some(Reply::Jobs(jobs)) => !jobs.is_empty(),
                Some(_) => true,
            };
            if took_effect {
                steps.insert(Text::new_static(command.into()));
            }
        }
        let mut other_kinds: BTreeSet<Text> =
            kinds::all(case).into_iter().map(Into::into).collect();
        other_kinds.extend(self.subject.executed()?.unwrap_or_default().features);
        Ok(Some(Played { history: self.log()?.history()?, steps, other_kinds }))
    }

    fn log(&mut self) -> Result<&mut dyn Log, Halt> {
        log_of(self.subject)
    }
}
