//! Archives of a system's logs.

use std::collections::BTreeSet;

use super::run::Run;
use super::step::name_of;
use super::{Settings, Step, SystemCase, SystemSearch, SystemSubject, SystemWorker, Systems};
use crate::archive::{Archive, Played, Source};
use crate::checks::Domain;
use crate::log::Log;
use crate::search::Search;
use crate::{Halt, Text};

/// The cases that are drawn to learn which commands a system has.
const SAMPLE_CASES: u64 = 100;

impl<S: SystemSubject> SystemSearch<S> {
    /// Records an [`Archive`] from this many generated cases, and from all of `kept`.
    pub fn record_archive(
        &self,
        seed: u64,
        cases: u64,
        kept: &[SystemCase<S::Command>],
    ) -> Result<Archive, Halt> {
        let source = &mut SystemSource { search: self, worker: self.worker(0)? };
        source.worker.subject().begin_archive();
        let mut archive = Archive::record(source, seed, cases)?;
        kept.iter().try_for_each(|case| archive.add(source, case))?;
        if source.worker.subject().declaration().archives_every_case {
            archive.sort_by_size();
        }
        Ok(archive)
    }

    /// Replays an archive, and fails at the first state that is not the recorded one.
    pub fn verify_archive(&self, archive: &Archive) -> Result<(), Halt> {
        let mut worker = self.worker(0)?;
        worker.subject().begin_archive();
        worker.subject().reset(Settings::default())?;
        archive.verify(Systems::log_of(worker.subject())?)
    }
}

struct SystemSource<'a, S: SystemSubject> {
    search: &'a SystemSearch<S>,
    worker: SystemWorker<S>,
}

impl<S: SystemSubject> Source for SystemSource<'_, S> {
    type Case = SystemCase<S::Command>;

    fn generate(&mut self, seed: u64, number: u64) -> Result<Self::Case, Halt> {
        Ok(self.search.draw(&mut self.worker, (seed, number))?)
    }

    fn declared_steps(&mut self) -> Result<BTreeSet<Text>, Halt> {
        let subject = self.worker.subject();
        let mut names: BTreeSet<_> = subject.small_commands().iter().map(name_of).collect();
        names.extend(subject.declaration().schedules.iter().map(Text::new));
        for number in 1..=SAMPLE_CASES {
            names.extend(self.generate(0, number)?.names());
        }
        Ok(names)
    }

    fn play(&mut self, case: &Self::Case) -> Result<Option<Played>, Halt> {
        let subject = self.worker.subject();
        let run = Run::of(subject, case)?;
        let mut steps = BTreeSet::new();
        for (step, outcome) in case.steps.iter().zip(&run.outcomes) {
            if outcome.took_effect(step) {
                steps.insert(step.name());
            }
        }
        // An archive keeps a case that has a new kind, so here each path is a kind of its own.
        let mut other_kinds = BTreeSet::new();
        if subject.declaration().archives_every_case {
            other_kinds.insert(case.steps.iter().map(Step::describe).collect::<String>().into());
        }
        Ok(Some(Played { history: self.log()?.history()?, steps, other_kinds }))
    }

    fn log(&mut self) -> Result<&mut dyn Log, Halt> {
        Systems::log_of(self.worker.subject())
    }
}
