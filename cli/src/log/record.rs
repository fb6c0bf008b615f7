//! Leaving a case's log in a store, to be looked at.

use std::path::Path;

use twinrun::builtin::BuiltIn;
use twinrun::driver::Run;
use twinrun::stores::Location;
use twinrun::{Error, Halt};
use twinrun_core::corpus::{Stored, folder_of};
use twinrun_engine::{Log, Position};
use twinrun_generators::Case;

use super::Stop;

/// Opens logs to write to. A log that has records is never written over.
pub fn empty_logs(location: &Location, partitions: u32) -> Result<Vec<Log>, Stop> {
    let logs = location.create(partitions)?;
    for log in &logs {
        if log.store().end()? > Position::START {
            return Err(Error::Unusable(format!(
                "{location} holds a log already; name an empty store"
            ))
            .into());
        }
    }
    Ok(logs)
}

/// Gives the number of records written.
pub fn record(case: &Path, location: &Location) -> Result<u64, Stop> {
    let case = Stored::<Case>::read(&folder_of(case))?.case;
    let logs = empty_logs(location, case.settings.partitions)?;
    let engines_logs = logs.clone();
    let mut engine = BuiltIn::new()
        .with_logs(move |partition| Ok(engines_logs[partition.0 as usize - 1].clone()));
    match Run::drive(&mut engine, &case, &mut |_, _, _| Ok(())) {
        Ok(_) => logs.iter().map(|log| Ok(log.store().end()?.0)).sum(),
        Err(Halt::Failed(failure)) => Err(Stop::Found(failure.headline)),
        Err(Halt::Error(error)) => Err(error.into()),
    }
}
