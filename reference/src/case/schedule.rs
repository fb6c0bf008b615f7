//! The choices that a real cluster leaves to chance.

use serde::{Deserialize, Serialize};

use super::command::is_default;

/// A scheduling choice or a crash. None of them may change what a client can expect, except
/// [`Schedule::InjectError`]. A `partition` counts from 0 here and wraps around, as does `nth`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
pub enum Schedule {
    /// One partition processes one batch.
    Process {
        /// The partition.
        #[serde(default, skip_serializing_if = "is_default")]
        partition: u32,
    },
    /// Every partition runs one sweep, which only queues commands or sends.
    Sweep {
        /// The sweep.
        of: Sweep,
    },
    /// Every partition takes a sweep some steps further, and begins it if none is under way. The
    /// processor can work before the rest, which the next `sweep` or a run until idle does.
    SweepPart {
        /// The sweep.
        of: Sweep,
        /// How many of its smallest steps, such as reading the state or writing one command.
        steps: u32,
    },
    /// A partition goes on working but commits nothing, until it is told to or a step runs to
    /// idle. Replies, sends and snapshots wait for their commit. A crash loses what is uncommitted,
    /// and the new leader gets those commands again, in the same order and at the same times.
    HoldCommits {
        /// The partition.
        #[serde(default, skip_serializing_if = "is_default")]
        partition: u32,
    },
    /// A partition whose commits are held commits its oldest batches.
    Commit {
        /// The partition.
        #[serde(default, skip_serializing_if = "is_default")]
        partition: u32,
        /// How many. When absent it commits all, and the hold ends.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        batches: Option<u32>,
    },
    /// A send between partitions arrives, perhaps ahead of older ones.
    Deliver {
        /// Which of the sends in flight, oldest first.
        #[serde(default, skip_serializing_if = "is_default")]
        nth: u32,
    },
    /// A send between partitions is lost.
    Lose {
        /// Which of the sends in flight.
        #[serde(default, skip_serializing_if = "is_default")]
        nth: u32,
    },
    /// A send between partitions that has already arrived arrives again.
    Repeat {
        /// Which of the past sends, newest first.
        #[serde(default, skip_serializing_if = "is_default")]
        nth: u32,
    },
    /// A partition's follower, which otherwise lags, replays.
    Replay {
        /// The partition.
        #[serde(default, skip_serializing_if = "is_default")]
        partition: u32,
        /// How many of its smallest steps; to the end of the log when absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        steps: Option<u32>,
    },
    /// A leader or follower takes a snapshot where it stands.
    Snapshot {
        /// The partition.
        #[serde(default, skip_serializing_if = "is_default")]
        partition: u32,
        /// Who takes it.
        of: Role,
        /// Whether the log is then cut as far as it may be.
        #[serde(default, skip_serializing_if = "is_default")]
        compact: bool,
    },
    /// A leader or follower crashes, and starts from the newest snapshot and the log. A leader
    /// recovers at once; a follower only as far as `replay` steps take it.
    Restart {
        /// The partition.
        #[serde(default, skip_serializing_if = "is_default")]
        partition: u32,
        /// Who crashes.
        of: Role,
        /// How many batches a leader first writes that are never committed.
        #[serde(default, skip_serializing_if = "is_default")]
        uncommitted: u32,
    },
    /// The leader crashes; its follower replays the rest and takes over.
    Failover {
        /// The partition.
        #[serde(default, skip_serializing_if = "is_default")]
        partition: u32,
        /// How many batches the leader first writes that are never committed.
        #[serde(default, skip_serializing_if = "is_default")]
        uncommitted: u32,
    },
    /// Every engine of an earlier release restarts as the current one.
    Upgrade {},
    /// A partition takes commands but processes none, until it is resumed or a step runs to idle.
    Pause {
        /// The partition.
        #[serde(default, skip_serializing_if = "is_default")]
        partition: u32,
    },
    /// A paused partition carries on.
    Resume {
        /// The partition.
        #[serde(default, skip_serializing_if = "is_default")]
        partition: u32,
    },
    /// The next command that is processed fails half-way, and is rolled back.
    InjectError {
        /// How many records it writes first, at most.
        #[serde(default, skip_serializing_if = "is_default")]
        after_records: u32,
    },
}

/// The periodic checkers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sweep {
    /// Triggers due timers.
    Timers,
    /// Times out activated jobs.
    JobTimeouts,
    /// Ends backoffs.
    JobBackoffs,
    /// Expires messages.
    Messages,
    /// Sends again what is not acknowledged.
    Resends,
}

/// The two engines of a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The processing engine.
    Leader,
    /// The replaying engine.
    Follower,
}
