//! Read models over an event log in PostgreSQL: job tracking, checkpoints, sweeper and lease.
