//! Records what an engine does with a case, step by step, for a report.

mod frames;

pub use twinrun_core::playback::*;
use twinrun_generators::Case;

use self::frames::Camera;
use crate::driver::{Moment, Run};
use crate::subject::log::History;
use crate::{Failure, Halt, Subject, panics};

/// The most steps that are recorded.
const MAX_FRAMES: usize = 500;

/// Takes a subject through a case. Also says whether it panicked, and so must be replaced.
pub fn record(subject: &mut dyn Subject, case: &Case) -> (Playback, bool) {
    let mut camera = Camera::new(case);
    let run = panics::catch(|| {
        Run::drive(subject, case, &mut |moment, subject, run| camera.watch(moment, subject, run))
    });
    let whole = run.as_ref().ok().and_then(|run| run.as_ref().ok());
    let mut playback = camera.finish(whole);
    // What a subject committed before it failed is worth asking for, though it may not answer.
    let logs = panics::catch(|| {
        subject.log().map_or(Ok(()), |log| playback.note_logs(log))?;
        if whole.is_some() {
            playback.note_steps(&mut |step| history_after(subject, case, step))?;
        }
        Ok::<_, Halt>(())
    });
    (playback, run.is_err() || logs.is_err())
}

fn history_after(subject: &mut dyn Subject, case: &Case, step: usize) -> Result<History, Halt> {
    let mut history = None;
    let run =
        Run::drive(subject, case, &mut |moment, subject, run| match (moment, subject.log()) {
            (Moment::After(_), Some(log)) if run.step == step => {
                history = Some(log.history()?);
                Err(Failure::new("playback", "stopped", "the run has gone far enough").into())
            }
            _ => Ok(()),
        });
    history.map_or_else(|| run.map(|_| History::default()), Ok)
}
