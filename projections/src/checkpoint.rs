//! How far a log has been handled, and which node may move that on.

use twinrun_postgres::to_timestamp;

use crate::{Error, Fault, Faults, Sql};

/// A row of `projection_checkpoint` and its dead letters, as one node sees them.
pub(crate) struct Checkpoint {
    name: String,
    owner: String,
}

impl Checkpoint {
    pub fn new(name: &str, owner: &str) -> Self {
        Checkpoint { name: name.into(), owner: owner.into() }
    }

    /// Takes or extends the claim, and gives the position. Another node's claim gives `None`.
    pub fn claim(
        &self,
        sql: &mut dyn Sql,
        now_ms: i64,
        claim_ms: i64,
    ) -> Result<Option<i64>, Error> {
        let until = to_timestamp(now_ms.saturating_add(claim_ms));
        let claimed = sql.query(
            "INSERT INTO projection_checkpoint AS held VALUES ($1, 0, $2, $3)
             ON CONFLICT (name) DO UPDATE SET owner = $2, claimed_until = $3
             WHERE held.owner = $2 OR held.claimed_until <= $4
             RETURNING position",
            &[&self.name, &self.owner, &until, &to_timestamp(now_ms)],
        )?;
        Ok(claimed.first().map(|row| row.get(0)))
    }

    /// Moves the position on. Returns whether the claim was still this node's.
    pub fn advance(
        &self,
        sql: &mut dyn Sql,
        from: i64,
        to: i64,
        faults: Faults,
    ) -> Result<bool, Error> {
        let moved = sql.query(
            "UPDATE projection_checkpoint SET position = $4
             WHERE name = $1 AND (owner = $2 AND position = $3 OR $5) RETURNING 1",
            &[&self.name, &self.owner, &from, &to, &faults.has(Fault::ClaimIgnoresOwner)],
        )?;
        Ok(!moved.is_empty())
    }

    pub fn add_dead_letter(
        &self,
        sql: &mut dyn Sql,
        position: i64,
        error: &str,
    ) -> Result<(), Error> {
        let statement =
            "INSERT INTO projection_dead_letter VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        sql.query(statement, &[&self.name, &position, &error.replace('\0', "")]).map(drop)
    }

    /// Deletes the position, and then the dead letters.
    pub fn delete(&self, sql: &mut dyn Sql) -> Result<(), Error> {
        sql.query("DELETE FROM projection_checkpoint WHERE name = $1", &[&self.name])?;
        sql.query("DELETE FROM projection_dead_letter WHERE name = $1", &[&self.name]).map(drop)
    }
}
