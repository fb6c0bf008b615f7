//! A lock across processes that runs out by itself.

use twinrun_postgres::to_timestamp;

use crate::{Error, Fault, Faults, Sql};

/// A named lock in `projection_lease`. A holder that dies blocks the others only until it runs out.
#[derive(Clone, Debug)]
pub struct Lease {
    name: String,
    owner: String,
    duration_ms: i64,
    faults: Faults,
}

impl Lease {
    /// The lease `name`, as seen by the process `owner`. The duration should be well above both
    /// the work's and the difference between the processes' clocks.
    pub fn new(name: &str, owner: &str, duration_ms: i64) -> Self {
        Lease { name: name.into(), owner: owner.into(), duration_ms, faults: Faults::default() }
    }

    /// Switches planted faults on.
    #[must_use]
    pub fn with_faults(self, faults: Faults) -> Self {
        Lease { faults, ..self }
    }

    /// Runs `work` under the lease, or returns `None` if it is taken.
    pub fn hold<T>(
        &self,
        sql: &mut dyn Sql,
        now_ms: i64,
        work: impl FnOnce(&mut dyn Sql) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let until = to_timestamp(now_ms.saturating_add(self.duration_ms));
        let acquired = sql.query(
            "INSERT INTO projection_lease AS held VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET owner = $2, held_until = $3 WHERE held.held_until <= $4
             RETURNING 1",
            &[&self.name, &self.owner, &until, &to_timestamp(now_ms)],
        )?;
        if acquired.is_empty() {
            return Ok(None);
        }
        let result = work(sql);
        // A holder that overran must not release its successor, even one with the same owner name.
        let released = sql.query(
            "DELETE FROM projection_lease WHERE name = $1 AND (owner = $2 AND held_until = $3 OR $4)",
            &[&self.name, &self.owner, &until, &self.faults.has(Fault::UnlockIgnoresOwner)],
        );
        result.and_then(|value| released.map(|_| Some(value)))
    }
}
