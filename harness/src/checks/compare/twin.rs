//! A second run of a case, without some of its steps.

use std::collections::BTreeSet;

use super::{Divergence, log_of};
use crate::checks::Trial;
use crate::driver::Run;
use crate::subject::log::History;
use crate::{Halt, Subject};

/// What a subject did with a case when some steps' actions were left out.
pub(in crate::checks) struct Twin {
    /// The steps that were left out.
    pub omitted: BTreeSet<usize>,
    pub run: Run,
}

impl Twin {
    pub fn drive(
        trial: &Trial<'_>,
        subject: &mut dyn Subject,
        omitted: BTreeSet<usize>,
    ) -> Result<Twin, Halt> {
        let run = Run::drive_without(subject, trial.case, &omitted, &mut |_, _, _| Ok(()))?;
        Ok(Twin { omitted, run })
    }

    /// Like [`Twin::drive`], with its history if the subject has a log.
    pub fn drive_with_history(
        trial: &Trial<'_>,
        subject: &mut dyn Subject,
        omitted: BTreeSet<usize>,
    ) -> Result<(Twin, History), Halt> {
        let twin = Twin::drive(trial, subject, omitted)?;
        let has_log = trial.declaration.has_log;
        Ok((twin, if has_log { log_of(subject)?.history()? } else { History::default() }))
    }

    /// Where it first differs from a run, apart from what it left out.
    pub fn differs_from(&self, run: &Run) -> Option<Divergence> {
        use twinrun_generators::transcript::Happening::{ErrorInjected, Sent};
        let kept = run.transcript.iter().filter(|entry| {
            !(matches!(entry.happening, Sent { .. } | ErrorInjected)
                && self.omitted.contains(&entry.step))
        });
        Divergence::find(kept, self.run.transcript.iter())
    }

    /// Where it first differs from the trial's run, if what it left out is the cause. An engine
    /// that differs from itself, as one may that settles races by chance, proves nothing here.
    pub fn blames_omissions(
        &self,
        trial: &Trial<'_>,
        subject: &mut dyn Subject,
    ) -> Result<Option<Divergence>, Halt> {
        let Some(divergence) = self.differs_from(&trial.run) else { return Ok(None) };
        for (omitted, run) in [(self.omitted.clone(), &self.run), (BTreeSet::new(), &trial.run)] {
            if Twin::drive(trial, subject, omitted)?.differs_from(run).is_some() {
                return Ok(None);
            }
        }
        Ok(Some(divergence))
    }
}
