//! What an engine must offer to be tested.

pub use twinrun_core::{Violation, log};

use std::collections::BTreeSet;

use twinrun_bpmn::{ElementId, Text};
use twinrun_generators::case::{Command, Label, Model, Schedule, Settings};
use twinrun_generators::observation::{Handle, Instance, Observation, Sight};
use twinrun_generators::transcript::Reply;
use twinrun_generators::{Features, Restrictions};
use twinrun_reference::ConformanceProfile;

use crate::{Error, Halt, panics};

/// An engine under test. One value serves one worker for many cases.
///
/// The methods without a default give its behaviour; each of the others is a capability, and
/// implementing it switches on the checks that need it. To learn which it has, twinrun may call
/// `log`, `audit` and `leftover` once before the first reset. A panic in a case is a failure of it.
pub trait Subject {
    /// What it can do.
    fn declaration(&self) -> Declaration;

    /// Forgets everything, and sets the clock to [`START_MS`](twinrun_generators::case::START_MS).
    fn reset(&mut self, settings: &Settings) -> Result<(), Halt>;

    /// Queues a command, or carries it out at once. [`Subject::run`] returns its reply under the
    /// same ticket. A deployment names files among `models`.
    fn submit(
        &mut self,
        ticket: Ticket,
        command: Command<Handle>,
        models: &[Model],
    ) -> Result<(), Halt>;

    /// Moves its clock forward.
    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt>;

    /// Works, and returns the replies that it has not returned yet.
    fn run(&mut self, pace: Pace) -> Result<Progress, Halt>;

    /// Shows its live instances, and what has happened since the last call.
    fn observe(&mut self) -> Result<Observation, Halt>;

    /// Its live instances with one label, if it can show them without the cost of showing all.
    fn observe_labelled(&mut self, _label: &Label) -> Result<Option<Vec<Instance>>, Halt> {
        Ok(None)
    }

    /// Carries out a scheduling choice or a crash, and says whether there was anything to do.
    fn schedule(&mut self, _choice: Schedule) -> Result<bool, Halt> {
        Ok(false)
    }

    /// Its log, if it keeps one.
    fn log(&mut self) -> Option<&mut dyn log::Log> {
        None
    }

    /// The first of its own invariants that it breaks. It is asked after every step, idle or not.
    fn audit(&mut self) -> Result<Option<Violation>, Halt> {
        Err(Error::NotImplemented("audit").into())
    }

    /// The first thing that it still stores of an instance, definition or message. It is asked
    /// once all are canceled, deleted and expired.
    fn leftover(&mut self) -> Result<Option<Violation>, Halt> {
        Err(Error::NotImplemented("leftover").into())
    }

    /// What it has executed since the reset, if it can say. If not, a run counts what the reference
    /// model executes on the same steps.
    fn executed(&mut self) -> Result<Option<Executed>, Halt> {
        Ok(None)
    }

    /// Whether [`Subject::set_clock`] has any effect. If not, no step moves the clock.
    fn has_fake_clock(&self) -> bool {
        true
    }

    /// If it works in the background, so that what it shows may lag: the standard to wait for.
    /// It is then asked again until what it shows is allowed and steady, or its time is up.
    fn settles_late(&self) -> Option<&ConformanceProfile> {
        None
    }

    /// Pauses before it is asked again, and says whether it has time left for the current step.
    fn wait(&mut self, _is_first: bool) -> bool {
        false
    }

    /// Takes the place of [`Subject::reset`] in a served subject whose process was killed: carries
    /// on from what that process stored.
    fn resume(&mut self, _settings: &Settings, _now_ms: i64) -> Result<(), Halt> {
        Err(Error::Unusable("this engine has no storage to resume from".to_owned()).into())
    }

    /// Has the next reset, and the run after it, happen in another process, if it has one.
    fn begin_twin(&mut self) {}

    /// Starts the process of its replicas and twins afresh, and says whether it has one.
    fn renew(&mut self) -> Result<bool, Halt> {
        Ok(false)
    }

    /// Whether the [`Subject::run`] that gave up had spent its whole budget. If not, it stopped at
    /// a limit of its own, which proves nothing about the engine.
    fn confirms_giving_up(&mut self) -> Result<bool, Halt> {
        Ok(true)
    }

    /// What passed between it and the harness since the reset. It is kept beside a failing case.
    fn transcript(&mut self) -> Option<String> {
        None
    }
}

/// What a subject can do. The generator stays within it, and a check that needs more is not run.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// Its name, which stored cases record.
    pub name: String,
    /// The elements, commands and schedules that it has.
    pub features: Features,
    /// The combinations of those that it does not have, and what else it cannot take.
    pub restrictions: Restrictions,
    /// What its observations show, and which of Camunda's rules it waives.
    pub standard: ConformanceProfile,
    /// Whether a failure that one of Zeebe's defects explains is named after that defect.
    pub has_zeebe_defects: bool,
    /// Insists on [`Subject::log`]: a subject that does not implement it is then refused.
    pub has_log: bool,
    /// Insists on [`Subject::audit`], in the same way.
    pub audits: bool,
    /// Insists on [`Subject::leftover`], in the same way.
    pub reports_leftovers: bool,
    /// Everything that [`Executed::features`] can name, so that a run can say what it missed.
    pub coverage: BTreeSet<Text>,
}

impl Declaration {
    /// An engine with these features that shows only the tasks that wait and those that are done,
    /// and that is judged by BPMN alone.
    pub fn new(name: &str, features: Features) -> Self {
        use strum::IntoEnumIterator;
        let waived = twinrun_reference::Rule::iter().collect();
        Declaration {
            name: name.to_owned(),
            features,
            restrictions: Restrictions::default(),
            standard: ConformanceProfile { sight: Sight::default(), waived },
            has_zeebe_defects: false,
            has_log: false,
            audits: false,
            reports_leftovers: false,
            coverage: BTreeSet::new(),
        }
    }

    /// What a subject declares, with each capability set that it implements.
    pub(crate) fn of(subject: &mut dyn Subject) -> Result<Self, Error> {
        let mut declaration = subject.declaration();
        if declaration.has_log && subject.log().is_none() {
            return Err(Error::NotImplemented("log"));
        }
        // Only the default methods give this error. Any other outcome shows that there is code.
        let mut implements = |method: fn(&mut dyn Subject) -> Result<Option<Violation>, Halt>| {
            let outcome = panics::catch(|| method(subject));
            !matches!(outcome, Ok(Err(Halt::Error(Error::NotImplemented(_)))))
        };
        declaration.audits = declaration.audits || implements(|it| it.audit());
        declaration.reports_leftovers =
            declaration.reports_leftovers || implements(|it| it.leftover());
        declaration.has_log = subject.log().is_some();
        Ok(declaration)
    }
}

/// Pairs a command with its reply. Tickets rise within a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub usize);

/// How much work a subject is to do. One that cannot stop half-way may always run until idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// At most this many batches or deliveries, and no sweep.
    Steps(u32),
    /// Every command, sweep, delivery and resend, until nothing is left to do.
    UntilIdle {
        /// The number of internal commands after which it gives up.
        budget: u64,
    },
}

/// What came of [`Subject::run`].
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The new replies.
    pub replies: Vec<(Ticket, Reply)>,
    /// Whether it spent the budget of [`Pace::UntilIdle`] with work still left.
    pub gave_up: bool,
}

/// What a subject executed in one case.
#[derive(Clone, Debug, Default)]
pub struct Executed {
    /// The flow nodes that it activated, as process id and element id; repeats are fine.
    pub elements: Vec<(ElementId, ElementId)>,
    /// Names from [`Declaration::coverage`], such as the intents of its records, each once.
    pub features: Vec<Text>,
}

/// A subject's log. A subject without one is an error.
pub(crate) fn log_of(subject: &mut dyn Subject) -> Result<&mut dyn log::Log, Halt> {
    subject.log().ok_or_else(|| Error::Unusable("the subject has no log".to_owned()).into())
}
