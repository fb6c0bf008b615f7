//! Draws the steps of a generated case, which takes the subject, since commands may depend on its state.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::{SystemSearch, SystemWorker};
use crate::checks::Examiner;
use crate::system::run::Run;
use crate::system::step::name_of;
use crate::system::values::Values;
use crate::system::{Schedule, Settings, Step, SystemCase, SystemSubject, Systems};
use crate::{Error, Text};

/// The cases from which the shrinker learns the values that commands take.
const SAMPLE_CASES: u64 = 60;
/// The same where each must be run through an adapter in order to be drawn.
const SLOW_SAMPLE_CASES: u64 = 4;

/// A generated case, and the run in which it was drawn.
type Drawn<S> = (SystemCase<<S as SystemSubject>::Command>, Option<Run<S>>);

impl<S: SystemSubject> SystemSearch<S> {
    /// The case with this number in this seed's sequence, with its steps drawn.
    pub fn draw(
        &self,
        worker: &mut SystemWorker<S>,
        origin: (u64, u64),
    ) -> Result<SystemCase<S::Command>, Error> {
        self.draw_with_run(worker, origin).map(|(case, _)| case)
    }

    /// The same, with the run that drawing it took, if that can be judged.
    pub(super) fn draw_with_run(
        &self,
        SystemWorker { number, examiner, generator, .. }: &mut SystemWorker<S>,
        origin: (u64, u64),
    ) -> Result<Drawn<S>, Error> {
        let mut case = SystemCase { settings: Settings::default(), steps: Vec::new() };
        let fill =
            |it: &mut Examiner<Systems<S>>| generator.fill(&mut case, &mut *it.subject, origin);
        // A failure in a step shows again when the case is run. Any other is the generator's.
        let failure = match examiner.catch(&|| (self.make_subject)(*number), fill)? {
            Ok(run) => return Ok((case, run)),
            Err(failure) => failure,
        };
        let drive = |it: &mut Examiner<Systems<S>>| Run::of(&mut *it.subject, &case).map(drop);
        if examiner.catch(&|| (self.make_subject)(*number), drive)?.is_ok() {
            let cause = failure.joined_by(": ");
            return Err(Error::Unusable(format!("no command could be drawn: {cause}")));
        }
        Ok((case, None))
    }

    /// A misspelt name would leave nothing out. With no sample, the commands' names are not known.
    pub(super) fn verify_left_out(&self, sample: &[S::Command]) -> Result<(), Error> {
        let mut names: BTreeSet<_> = sample.iter().map(name_of).collect();
        names.extend(<Schedule as strum::VariantNames>::VARIANTS.iter().copied().map(Text::from));
        names.remove("generate");
        let Some(name) = self.left_out.difference(&names).find(|_| !sample.is_empty()) else {
            return Ok(());
        };
        let names = Vec::from_iter(names.clone()).join(", ");
        Err(Error::Unusable(format!("no step is named {name:?}; the names are {names}")))
    }

    pub(super) fn learn_values(&self, worker: &mut SystemWorker<S>) -> Result<(), Error> {
        if self.values.get().is_some() {
            return Ok(());
        }
        let mut commands = worker.subject().small_commands();
        let is_slow = worker.generator.declaration.draws_from_state && worker.subject().is_remote();
        for number in 0..if is_slow { SLOW_SAMPLE_CASES } else { SAMPLE_CASES } {
            let steps = self.draw(worker, (0, 1_000 + number))?.steps;
            commands.extend(steps.into_iter().filter_map(|step| match step {
                Step::Command(command) => Some(command),
                Step::Schedule(_) => None,
            }));
        }
        self.values.get_or_init(|| Values::of(commands));
        Ok(())
    }

    /// The case itself, or the steps that it stands for.
    pub(super) fn with_steps<'a>(
        &self,
        worker: &mut SystemWorker<S>,
        case: &'a SystemCase<S::Command>,
    ) -> Result<Cow<'a, SystemCase<S::Command>>, Error> {
        let Some(origin) = case.stands_for() else { return Ok(Cow::Borrowed(case)) };
        Ok(Cow::Owned(match &worker.drawn {
            Some((last, drawn)) if *last == origin => drawn.clone(),
            _ => self.draw(worker, origin)?,
        }))
    }
}
