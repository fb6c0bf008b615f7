//! One connection of a program: its messages are gathered up to each statement's execution, and
//! sent on together once that may run. Parsing and binding wait too, as they take locks and snapshots.

use std::collections::BTreeMap;
use std::net::TcpStream;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pgwire::messages::extendedquery::{
    Bind, Describe, Execute, Parse, Sync, TARGET_TYPE_BYTE_PORTAL, TARGET_TYPE_BYTE_STATEMENT,
};
use pgwire::messages::simplequery::Query;
use twinrun_core::protocol::one_line;
use twinrun_postgres::wire::{Peer, Request};

use super::backend::{Backend, Batch, Shown, ahead_of_extended, hidden_query};
use super::statement::{Kind, Statement};
use super::upstream::Settings;
use super::{Client, Phase, Shared, login};
use crate::database::Order;
use crate::{SqlError, lock};

const LOGIN_WITHIN: Duration = Duration::from_secs(60);
const MAX_SHOWN_CHARACTERS: usize = 200;

/// Serves a connection until it ends.
pub(super) fn serve(shared: &Shared, socket: TcpStream) -> std::io::Result<()> {
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(LOGIN_WITHIN))?;
    let mut client = Peer::new(socket.try_clone()?);
    let outcome = login::admit(shared, &mut client).and_then(|settings| {
        let Some(settings) = settings else { return Ok(()) };
        let _ = socket.set_read_timeout(None);
        Relay::open(shared, &mut client, socket, settings)?.run()
    });
    // A connection that the case breaks ends without a word, as it would on a network.
    if let Some(error) = outcome.err().filter(|error| !error.is_disconnected()) {
        let _ = login::dismiss(&mut client, &error);
    }
    Ok(())
}

struct Relay<'a> {
    shared: &'a Shared,
    client: &'a mut Peer,
    backend: Arc<Mutex<Backend>>,
    settings: Settings,
    /// The messages that the server has not had yet.
    batch: Batch,
    prepared: BTreeMap<Option<String>, Arc<Statement>>,
    portals: BTreeMap<Option<String>, Arc<Statement>>,
    /// Whether a held statement has run in a transaction that has not ended.
    is_open: bool,
    /// Whether such a statement may have changed a row. A commit without one acknowledges nothing.
    may_have_written: bool,
    transaction_ms: Option<i64>,
}

impl<'a> Relay<'a> {
    fn open(
        shared: &'a Shared,
        client: &'a mut Peer,
        socket: TcpStream,
        settings: Settings,
    ) -> Result<Self, SqlError> {
        let wire = shared.upstream.connect(&settings).map_err(|cause| {
            let advice = "Each job runs five processes, so smaller pools or fewer --jobs may help.";
            shared.refuse(format!("got no connection: {cause}\n{advice}"))
        })?;
        login::welcome(client, &wire)?;
        let (process_id, secret) = (wire.process_id, wire.secret);
        let backend = Arc::new(Mutex::new(Backend::new(wire, shared.turn.clone())));
        let entry = Client { socket, secret, backend: Arc::clone(&backend) };
        lock(&shared.clients).insert(process_id, entry);
        Ok(Relay {
            shared,
            client,
            backend,
            settings,
            batch: Batch::new(),
            prepared: BTreeMap::new(),
            portals: BTreeMap::new(),
            is_open: false,
            may_have_written: false,
            transaction_ms: None,
        })
    }

    fn run(mut self) -> Result<(), SqlError> {
        let mut next = None;
        loop {
            let request = next.take().map_or_else(|| self.client.read_request(), Ok)?;
            match request {
                Request::Terminate(_) => return Ok(()),
                Request::Sync(_) => self.sync()?,
                _ if lock(&self.backend).is_skipping => {}
                Request::Flush(_) => self.send(None)?,
                Request::Query(query) => self.simple_query(&query.query)?,
                Request::Execute(execute) => {
                    let statement = self.portals.get(&execute.name).cloned();
                    self.batch.push((Request::Execute(execute), Shown::All));
                    // No client waits for a result before its next message. If that is a `Sync`,
                    // it commits this statement, and so belongs to it.
                    match self.client.read_request()? {
                        sync @ Request::Sync(_) => self.batch.push((sync, Shown::All)),
                        other => next = Some(other),
                    }
                    self.send(statement.as_deref())?;
                }
                other => self.gather(other)?,
            }
        }
    }

    fn gather(&mut self, mut request: Request) -> Result<(), SqlError> {
        match &mut request {
            Request::Parse(parse) => {
                let statement = self.statement(&parse.query)?;
                parse.query.clone_from(&statement.sql);
                self.prepared.insert(parse.name.clone(), statement);
            }
            Request::Bind(bind) => match self.prepared.get(&bind.statement_name) {
                Some(it) => _ = self.portals.insert(bind.portal_name.clone(), Arc::clone(it)),
                None => _ = self.portals.remove(&bind.portal_name),
            },
            Request::Close(close) => match close.target_type {
                TARGET_TYPE_BYTE_STATEMENT => _ = self.prepared.remove(&close.name),
                _ => _ = self.portals.remove(&close.name),
            },
            Request::Describe(_) => {}
            _ => return Err(self.shared.refuse("sent a message that the proxy lacks".into())),
        }
        self.batch.push((request, Shown::All));
        Ok(())
    }

    fn statement(&self, sql: &str) -> Result<Arc<Statement>, SqlError> {
        let statement = self.shared.upstream.statement(sql);
        if statement.kind == Kind::Refused {
            return Err(self.shared.refuse(format!(
                "ran a statement that handlers may not: {}\nThey may read and write rows. Put the \
                 schema in [schema], and switch the program's own migrations off.",
                shortened(sql)
            )));
        }
        Ok(statement)
    }

    /// Several statements in one query run as a pipeline, which is one transaction just as they are.
    fn simple_query(&mut self, sql: &str) -> Result<(), SqlError> {
        let statement = self.statement(sql)?;
        let Some((last, others)) = statement.parts.split_last() else {
            self.batch.push((Request::Query(Query::new(statement.sql.clone())), Shown::All));
            return self.send(Some(&statement));
        };
        for part in others {
            self.batch.extend(as_extended(part));
            self.send(Some(part))?;
            if lock(&self.backend).is_skipping {
                return self.sync();
            }
        }
        self.batch.extend(as_extended(last));
        self.batch.push((Request::Sync(Sync::new()), Shown::All));
        self.send(Some(last))
    }

    /// Outside a block, the `Sync` at a pipeline's end is its commit.
    fn sync(&mut self) -> Result<(), SqlError> {
        self.batch.push((Request::Sync(Sync::new()), Shown::All));
        let commits = self.is_open && !lock(&self.backend).is_in_block;
        let commit = commits.then(|| self.shared.upstream.statement("COMMIT"));
        self.send(commit.as_deref())
    }

    /// Sends the batch, which ends with this statement if it has one, when that may run.
    fn send(&mut self, statement: Option<&Statement>) -> Result<(), SqlError> {
        let kind = statement.map_or(Kind::Private, |it| it.kind);
        if kind == Kind::Begin && matches!(self.batch.last(), Some((Request::Execute(_), _))) {
            // It saves a round trip to send this with the statement that follows.
            lock(&self.backend).is_in_block = true;
            return Ok(());
        }
        let is_held = match kind {
            Kind::Commit | Kind::Rollback => self.is_open,
            other => other == Kind::Shared,
        };
        let Some(statement) = statement.filter(|_| is_held) else {
            return self.exchange(statement, false);
        };
        let shared = self.shared;
        let phase = lock(&shared.phase);
        shared.is_held.store(true, SeqCst);
        let outcome =
            self.wait(*phase, statement).and_then(|()| self.exchange(Some(statement), true));
        if outcome.is_err() {
            // Its locks must be free by the time that the conductor hears of this worker again.
            self.close();
        }
        shared.is_held.store(false, SeqCst);
        outcome
    }

    fn wait(&self, phase: Phase, statement: &Statement) -> Result<(), SqlError> {
        let order = match (phase, statement.kind) {
            (Phase::Starting, _) => Order::Proceed,
            (Phase::Working, _) | (Phase::Answered, Kind::Rollback) => {
                self.shared.turn.as_ref().map_or(Order::Proceed, |turn| turn.wait())
            }
            _ if self.shared.has_crashed() => Order::Crash,
            _ => {
                return Err(self.shared.refuse(format!(
                    "ran a statement while it had no event: {}\nA handler must wait for its \
                     statements before it returns. Switch background jobs off.",
                    shortened(&statement.original)
                )));
            }
        };
        let mut notes = lock(&self.shared.notes);
        notes.statements += 1;
        notes.last_statement = shortened(&statement.original);
        notes.has_lost_connection |= order != Order::Proceed;
        match order {
            Order::Proceed => Ok(()),
            Order::Disconnect | Order::Crash => Err(SqlError::disconnected("the case broke it")),
        }
    }

    fn exchange(&mut self, statement: Option<&Statement>, is_held: bool) -> Result<(), SqlError> {
        let mut batch = std::mem::take(&mut self.batch);
        if statement.is_some_and(|it| it.reads_clock) {
            let settings = self.shared.upstream.clock.settings(&mut self.transaction_ms);
            let ahead = match batch.last() {
                Some((Request::Query(_), _)) => vec![hidden_query(&settings.join(";"))],
                _ => ahead_of_extended(settings),
            };
            batch.splice(..0, ahead);
        }
        let mut backend = lock(&self.backend);
        let replies = backend.exchange(batch).map_err(|cause| {
            self.shared.refuse(format!("lost the server: {cause}"));
            cause
        })?;
        let kind = statement.map(|it| it.kind);
        let is_end = matches!(kind, Some(Kind::Commit | Kind::Rollback));
        backend.is_in_block &= !is_end || !backend.is_unsynced;
        let has_ended =
            replies.is_idle || is_end || replies.error.is_some() && !backend.is_in_block;
        drop(backend);
        if has_ended {
            self.transaction_ms = None;
        }
        self.set_open(!has_ended && (self.is_open || is_held));
        self.may_have_written |= is_held && !is_end && statement.is_some_and(|it| !it.only_reads);
        let ends_writes = has_ended && std::mem::take(&mut self.may_have_written);
        let commits = is_held && ends_writes && kind != Some(Kind::Rollback);
        match (replies.error, &self.shared.turn) {
            // Once a transaction has failed, each of its statements gets this error.
            (Some(error), _) if error.code() == "25P02" => {}
            (Some(error), _) => lock(&self.shared.notes).last_error = Some(error),
            (None, turn) if commits => {
                lock(&self.shared.notes).commits += 1;
                turn.iter().for_each(|turn| turn.note_commit());
            }
            (None, _) => {}
        }
        replies.shown.iter().try_for_each(|reply| self.client.queue_reply(reply))
    }

    fn set_open(&mut self, is_open: bool) {
        match (std::mem::replace(&mut self.is_open, is_open), is_open) {
            (false, true) => _ = self.shared.open_transactions.fetch_add(1, SeqCst),
            (true, false) => _ = self.shared.open_transactions.fetch_sub(1, SeqCst),
            _ => {}
        }
    }

    fn close(&mut self) {
        lock(&self.shared.clients).retain(|_, it| !Arc::ptr_eq(&it.backend, &self.backend));
        if let Some(wire) = lock(&self.backend).retire() {
            self.shared.upstream.keep(std::mem::take(&mut self.settings), wire);
        }
        self.set_open(false);
    }
}

impl Drop for Relay<'_> {
    fn drop(&mut self) {
        self.close();
    }
}

fn as_extended(statement: &Statement) -> [(Request, Shown); 4] {
    [
        Request::Parse(Parse::new(None, statement.sql.clone(), Vec::new())),
        Request::Bind(Bind::new(None, None, Vec::new(), Vec::new(), Vec::new())),
        Request::Describe(Describe::new(TARGET_TYPE_BYTE_PORTAL, None)),
        Request::Execute(Execute::new(None, 0)),
    ]
    .map(|request| (request, Shown::AsSimple))
}

fn shortened(sql: &str) -> String {
    let words = sql.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    one_line(String::from_iter(words.take(MAX_SHOWN_CHARACTERS)).trim_end())
}
