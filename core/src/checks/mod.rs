//! The checks that hold for any event-sourced system, one a file, and what runs them.
//!
//! A kind of system joins by implementing [`Domain`]. An [`Examiner`] then takes its subject through
//! a case, and lets each [`Check`] judge the [`Trial`].

mod domain;
mod examiner;
mod failover;
mod fresh_process;
mod invariants;
mod redelivery;
mod rejection;
mod replay;
mod replica;
mod rerun;
mod selection;
mod snapshot;
mod trial;
mod twin;
mod upgrade;

pub use domain::{Capabilities, Domain, Repeat, Watcher};
pub use examiner::Examiner;
pub use fresh_process::{FreshProcess, Replicas};
pub use selection::Selection;
pub use trial::{Trial, name_of_step};
pub use twin::{Fact, RunDifference};

use crate::Halt;

/// A run with this many cases is sure to give something to a check that nearly every case serves.
pub const FEW_CASES: u64 = 10;
/// A run with this many is sure to give something to a check that needs a certain step.
pub const MANY_CASES: u64 = 100;
/// The same for a check that needs a step which only some commands allow.
pub const VERY_MANY_CASES: u64 = 300;

/// Of the generated cases that a check has compared with a model, one in so many also gets its
/// twins. They cost as much as all else together, and seldom find what the model does not.
pub(crate) const TWINS_ONE_IN: usize = 8;

/// One property of a subject. A worker makes one value, and uses it for all its cases.
///
/// For each case, every check [watches](Check::watch) the run, then every check
/// [judges](Check::judge) its end, and then every check may [run again](Check::rerun). The first
/// failure ends the case.
pub trait Check<D: Domain> {
    /// Its name in `--checks`, in failures and in counts.
    fn name(&self) -> &'static str;

    /// What it is about, which decides when it judges and which known bugs spoil it.
    fn concern(&self) -> Concern;

    /// Whether a subject can be checked at all. If not, the check is reported as not run.
    fn supports(&self, _subject: &Capabilities) -> bool {
        true
    }

    /// The number of generated cases among which one must give it something to check, if the
    /// cases use all that it needs.
    fn expected_within(&self) -> Option<u64> {
        Some(FEW_CASES)
    }

    /// Whether it compares all that a subject shows with a model of what it should show.
    fn has_model(&self) -> bool {
        false
    }

    /// Follows the run.
    fn watch(
        &mut self,
        _moment: D::Moment<'_>,
        _subject: &mut D::Subject,
        _run: &D::Run,
    ) -> Result<(), Halt> {
        Ok(())
    }

    /// Judges the finished run, with the subject as the run left it.
    fn judge(&mut self, _trial: &Trial<'_, D>, _subject: &mut D::Subject) -> Result<Checked, Halt> {
        Ok(Checked::Nothing)
    }

    /// Takes the subject through other cases, to compare.
    fn rerun(&mut self, _trial: &Trial<'_, D>, _subject: &mut D::Subject) -> Result<Checked, Halt> {
        Ok(Checked::Nothing)
    }
}

/// What a check made of a case that it did not fail. Of two, the later variant counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checked {
    /// The case gave it nothing to check.
    Nothing,
    /// It checked something, and that held.
    Held,
    /// It made a comparison that settled nothing.
    Abstained,
}

impl Checked {
    /// [`Checked::Held`] if something was compared.
    pub fn held_if(has_compared: bool) -> Self {
        if has_compared { Checked::Held } else { Checked::Nothing }
    }
}

/// What a check is about. Checks judge in this order, so that causes come before their symptoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    /// A property of the user's own.
    Own,
    /// The states of engines that only replay. No bug in how the leader behaves can spoil these.
    Replicas,
    /// The state and the behaviour of a leader that took over.
    Takeover,
    /// What the leader did. Once that is wrong, only [`Concern::Replicas`] can still be judged.
    Behaviour,
    /// How another run of the case compares.
    Twins,
    /// What further commands do after the case. These checks change the subject, so they come last.
    Aftermath,
}

/// The checks that every kind of system gets.
fn shared<D: Domain>() -> Vec<Box<dyn Check<D>>> {
    vec![
        Box::new(invariants::Invariants),
        Box::new(replay::Replay),
        Box::new(upgrade::Upgrade),
        Box::new(snapshot::Snapshot),
        Box::new(failover::Failover::default()),
        Box::new(rejection::Rejection),
        Box::new(rerun::Rerun),
        Box::new(redelivery::Redelivery),
    ]
}
