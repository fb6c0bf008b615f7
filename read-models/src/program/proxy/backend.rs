//! The server's side of one connection: messages go out in batches, and every reply is awaited.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use pgwire::messages::extendedquery::{
    Bind, Close, Execute, Flush, Parse, Sync, TARGET_TYPE_BYTE_PORTAL, TARGET_TYPE_BYTE_STATEMENT,
};
use pgwire::messages::response::TransactionStatus;
use pgwire::messages::simplequery::Query;
use twinrun_postgres::wire::{Reply, Request, Wire, error_of};

use crate::database::Turn;
use crate::{SqlError, lock};

/// The name of the statement and of the portal that set the clock.
const OWN_NAME: &str = "twinrun_clock";

/// Which replies to a message the client gets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shown {
    All,
    /// Those that the statement would have got in a simple query.
    AsSimple,
    Errors,
    Nothing,
}

pub(super) type Batch = Vec<(Request, Shown)>;

pub(super) struct Backend {
    /// It is taken when the client has gone.
    wire: Option<Wire>,
    turn: Option<Arc<Turn>>,
    /// Whether the server is between `BEGIN` and that transaction's end.
    pub is_in_block: bool,
    /// Whether it has had messages of the extended protocol since the last `Sync`.
    pub is_unsynced: bool,
    /// Whether it ignores all messages up to the next `Sync`, as it does after an error.
    pub is_skipping: bool,
}

/// What the server said to a batch.
#[derive(Default)]
pub(super) struct Replies {
    pub shown: Vec<Reply>,
    pub error: Option<SqlError>,
    /// Whether it ended with the server in no transaction at all.
    pub is_idle: bool,
}

/// Messages that run statements ahead of a batch, and leave the client's own unnamed ones alone.
pub(super) fn ahead_of_extended(statements: impl IntoIterator<Item = String>) -> Batch {
    let name = || Some(OWN_NAME.to_owned());
    let messages = statements.into_iter().flat_map(|sql| {
        [
            Request::Close(Close::new(TARGET_TYPE_BYTE_STATEMENT, name())),
            Request::Parse(Parse::new(name(), sql, Vec::new())),
            Request::Bind(Bind::new(name(), name(), Vec::new(), Vec::new(), Vec::new())),
            Request::Execute(Execute::new(name(), 0)),
            Request::Close(Close::new(TARGET_TYPE_BYTE_PORTAL, name())),
        ]
    });
    messages.map(|message| (message, Shown::Errors)).collect()
}

pub(super) fn hidden_query(sql: &str) -> (Request, Shown) {
    (Request::Query(Query::new(sql.to_owned())), Shown::Nothing)
}

impl Backend {
    pub fn new(wire: Wire, turn: Option<Arc<Turn>>) -> Backend {
        turn.iter().for_each(|turn| _ = lock(&turn.processes).insert(wire.process_id, false));
        let wire = Some(wire);
        Backend { wire, turn, is_in_block: false, is_unsynced: false, is_skipping: false }
    }

    /// Sends a batch, and waits for the last reply to it.
    pub fn exchange(&mut self, batch: Batch) -> Result<Replies, SqlError> {
        self.note_running(true);
        let replies = self.send(batch).and_then(|awaited| self.receive(awaited));
        self.note_running(false);
        replies
    }

    pub fn release_session_locks(&mut self) -> Result<(), SqlError> {
        if self.is_in_block || self.is_unsynced {
            return Ok(());
        }
        self.exchange(vec![hidden_query("SELECT pg_advisory_unlock_all()")]).map(drop)
    }

    /// Undoes all that the client left, as the end of its connection would, and gives the connection.
    pub fn retire(&mut self) -> Option<Wire> {
        // A `Sync` would commit what has not failed, so it is sent only after an error.
        let sync = self.is_skipping.then(|| (Request::Sync(Sync::new()), Shown::Nothing));
        let batch = sync.into_iter().chain(["ROLLBACK", "DISCARD ALL"].map(hidden_query));
        let is_clean = self.exchange(batch.collect()).is_ok_and(|it| it.error.is_none());
        let wire = self.wire.take()?;
        self.turn.iter().for_each(|turn| _ = lock(&turn.processes).remove(&wire.process_id));
        is_clean.then_some(wire)
    }

    fn wire(&mut self) -> Result<&mut Wire, SqlError> {
        self.wire.as_mut().ok_or_else(|| SqlError::disconnected("the connection has ended"))
    }

    fn note_running(&self, is_running: bool) {
        if let Some((turn, wire)) = self.turn.as_ref().zip(self.wire.as_ref()) {
            lock(&turn.processes).insert(wire.process_id, is_running);
        }
    }

    /// Gives, for each message, how it is shown and whether `ReadyForQuery` ends its replies.
    fn send(&mut self, batch: Batch) -> Result<VecDeque<(Shown, bool)>, SqlError> {
        let mut awaited = VecDeque::new();
        for (request, shown) in batch {
            let ends_in_ready = matches!(request, Request::Sync(_) | Request::Query(_));
            self.wire()?.peer.queue_request(&request)?;
            self.is_unsynced = !ends_in_ready;
            awaited.push_back((shown, ends_in_ready));
        }
        if self.is_unsynced {
            self.wire()?.peer.queue_request(&Request::Flush(Flush::new()))?;
        }
        Ok(awaited)
    }

    fn receive(&mut self, mut awaited: VecDeque<(Shown, bool)>) -> Result<Replies, SqlError> {
        let mut replies = Replies::default();
        while let Some(&(shown, ends_in_ready)) = awaited.front() {
            let mut reply = self.wire()?.peer.read_reply()?;
            let is_step = matches!(
                reply,
                Reply::ParseComplete(_)
                    | Reply::BindComplete(_)
                    | Reply::CloseComplete(_)
                    | Reply::NoData(_)
            );
            let is_result = matches!(
                reply,
                Reply::RowDescription(_)
                    | Reply::CommandComplete(_)
                    | Reply::EmptyQueryResponse(_)
                    | Reply::PortalSuspended(_)
            );
            match &mut reply {
                Reply::ReadyForQuery(ready) => {
                    replies.is_idle = ready.status == TransactionStatus::Idle;
                    (self.is_in_block, self.is_skipping) = (!replies.is_idle, false);
                    awaited.pop_front();
                }
                Reply::ErrorResponse(error) => {
                    self.name_deadlock(&mut error.fields);
                    replies.error = Some(error_of(&error.fields));
                    self.is_skipping = !ends_in_ready;
                    awaited.retain(|(_, ends_in_ready)| *ends_in_ready);
                }
                Reply::ParameterStatus(status) => {
                    self.wire()?.reported.insert(status.name.clone(), status.value.clone());
                }
                _ if (is_step || is_result) && !ends_in_ready => _ = awaited.pop_front(),
                _ => {}
            }
            let is_shown = match shown {
                Shown::All => true,
                Shown::AsSimple => !is_step,
                Shown::Errors => !is_step && !is_result,
                Shown::Nothing => false,
            };
            if is_shown {
                replies.shown.push(reply);
            }
        }
        Ok(replies)
    }

    /// The conductor breaks a deadlock by a cancel. A program that retries deadlocks must see one.
    fn name_deadlock(&self, fields: &mut [(u8, String)]) {
        if self.turn.as_ref().is_some_and(|turn| turn.is_deadlock_victim.swap(false, SeqCst)) {
            for (tag, text) in fields {
                match tag {
                    b'C' => *text = "40P01".into(),
                    b'M' => *text = "deadlock detected".into(),
                    _ => {}
                }
            }
        }
    }
}
