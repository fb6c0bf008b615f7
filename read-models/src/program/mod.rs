//! Handlers in a user's own program, which gets events over the protocol and reaches the scratch
//! database through the proxy.

mod messages;
mod proxy;

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use messages::{Answer, Request};
pub(crate) use proxy::Upstream;
use proxy::{Phase, Proxy};
use twinrun_core::protocol::{self, Unanswered, one_line, without_passwords};

use crate::database::Turn;
use crate::{Emitted, Event, SqlError};

/// The SQLSTATE `protocol_violation`, for a program that cannot be tested. It ends the run.
pub(crate) const UNUSABLE_PROGRAM: &str = "08P01";

/// How long a program gets to give up its work after its worker's crash, before it is really killed.
const UNWIND_WITHIN: Duration = Duration::from_secs(1);

/// A program that has done this much work without a connection is taken to use another database.
const MAX_UNCONNECTED_WORKS: usize = 20;

/// How to start a program that has a read model's handlers.
#[derive(Clone, Debug)]
pub struct HandlerCommand {
    /// A shell command.
    pub command: String,
    /// Its working folder.
    pub folder: PathBuf,
    /// How long it may take over one event, not counting the time for which its statements are held.
    pub timeout: Duration,
    /// Whether an event's writes must share one transaction, as they do with its checkpoint.
    pub commits_once: bool,
}

/// One process of the program at a time, and the proxy that only it can use.
pub(crate) struct Program {
    command: HandlerCommand,
    number: usize,
    /// Before the proxy, so that it can close its connections as it ends.
    process: Option<protocol::Program>,
    proxy: Proxy,
    /// The node whose memory it must have for its next work, if that is not the one that it has.
    next_node: Option<String>,
    node: String,
    /// Whether a connection was taken from it, and it has not run a statement with success since.
    has_lost_connection: bool,
    works: usize,
}

impl Program {
    /// Starts it. With a turn, its statements wait for the conductor.
    pub fn start(
        command: &HandlerCommand,
        number: usize,
        upstream: &Arc<Upstream>,
        turn: Option<Arc<Turn>>,
    ) -> Result<Program, SqlError> {
        let mut program = Program {
            command: command.clone(),
            number,
            process: None,
            proxy: Proxy::listen(upstream, turn)?,
            next_node: None,
            node: String::new(),
            has_lost_connection: false,
            works: 0,
        };
        program.launch().map(|()| program)
    }

    /// Makes it forget what it keeps in memory, before its next work.
    pub fn become_node(&mut self, name: &str) {
        self.next_node = Some(name.to_owned());
    }

    pub fn handle(&mut self, event: &Event) -> Result<(), SqlError> {
        let now_ms = self.proxy.clock().now_ms();
        self.work(&Request::Handle { event: event.into(), now_ms }, &mut |_, _| ())
    }

    /// Runs its sweeper. `send` gets each event, and a function that holds the sweeper there.
    pub fn sweep(
        &mut self,
        now_ms: i64,
        send: &mut dyn FnMut(Emitted, &dyn Fn()),
    ) -> Result<(), SqlError> {
        self.work(&Request::Sweep { now_ms }, send)
    }

    fn launch(&mut self) -> Result<(), SqlError> {
        let mut shell = Command::new("sh");
        shell.args(["-c", &self.command.command]).current_dir(&self.command.folder);
        self.proxy.set_variables(&mut shell);
        self.proxy.enter(Phase::Starting);
        let process = protocol::Program::start(&mut shell, self.number);
        self.proxy.enter(Phase::Idle);
        if let Some(cause) = self.proxy.take_notes().refusal {
            return Err(self.unusable(&cause));
        }
        self.process = Some(process.map_err(|cause| self.unusable(&cause))?);
        self.next_node.get_or_insert_with(|| self.node.clone());
        self.has_lost_connection = false;
        Ok(())
    }

    fn kill(&mut self) {
        if let Some(process) = self.process.take() {
            process.kill();
        }
    }

    fn work(
        &mut self,
        request: &Request,
        send: &mut dyn FnMut(Emitted, &dyn Fn()),
    ) -> Result<(), SqlError> {
        if self.process.is_none() {
            self.launch()?;
        }
        self.works += 1;
        if self.works == MAX_UNCONNECTED_WORKS && !self.proxy.has_had_client() {
            return Err(self.unusable(&format!(
                "has not connected to twinrun's proxy in {MAX_UNCONNECTED_WORKS} events, and may \
                 be writing elsewhere. Make it connect to DATABASE_URL or JDBC_DATABASE_URL."
            )));
        }
        self.proxy.enter(Phase::Working);
        let outcome = self.converse(request, send);
        let is_settled = self.settle();
        let notes = self.proxy.take_notes();
        if let Some(cause) = notes.refusal {
            return Err(self.unusable(&cause));
        }
        if self.command.commits_once
            && notes.commits > 1
            && matches!(request, Request::Handle { .. })
        {
            return Err(self.unusable(
                "committed writes twice for one event, so no checkpoint can be in the same \
                 transaction as both. Use one transaction, or the promise at-least-once.",
            ));
        }
        if self.proxy.has_crashed() {
            self.proxy.release_session_locks();
        }
        // A real process would have connected anew when it started again, or been restarted by
        // its supervisor. It has not reached the database, so the work can simply be done again.
        let is_stranded = self.has_lost_connection && notes.statements == 0 && outcome.is_err();
        if is_stranded && !self.proxy.has_crashed() {
            self.kill();
            return self.work(request, send);
        }
        let was_cut = notes.has_lost_connection || self.proxy.has_crashed();
        self.has_lost_connection = was_cut || self.has_lost_connection && notes.statements == 0;
        match outcome {
            Ok(()) | Err(Unanswered::Threw(_)) if !is_settled && !was_cut => Err(self.unusable(
                &format!("answered with a transaction still open, after: {}", notes.last_statement),
            )),
            // A process that has crashed acknowledges nothing, whatever its code made of the error.
            Ok(()) if self.proxy.has_crashed() => Err(SqlError::disconnected("the worker crashed")),
            Ok(()) => Ok(()),
            Err(Unanswered::Threw(error)) => {
                let code = notes.last_error.as_ref().map_or("", SqlError::code);
                Err(SqlError::new(error).with_code(code))
            }
            Err(Unanswered::Ended(cause)) if was_cut => Err(SqlError::disconnected(cause)),
            Err(Unanswered::Ended(cause) | Unanswered::Junk(cause)) => Err(self.unusable(&cause)),
        }
    }

    fn converse(
        &mut self,
        request: &Request,
        send: &mut dyn FnMut(Emitted, &dyn Fn()),
    ) -> Result<(), Unanswered> {
        let mut patience = self.proxy.patience(self.command.timeout, UNWIND_WITHIN);
        if let Some(node) = self.next_node.clone() {
            let now_ms = self.proxy.clock().now_ms();
            self.ask(&Request::Reset { node: &node, now_ms }, &mut patience)?;
            (self.node, self.next_node) = (node, None);
        }
        let mut answer = self.ask(request, &mut patience)?;
        while let Some(event) = answer.sends {
            send(event, &|| self.proxy.hold());
            answer = self.ask(&Request::GoOn {}, &mut patience)?;
        }
        Ok(())
    }

    fn ask(
        &mut self,
        request: &Request,
        patience: &mut dyn FnMut(Duration) -> bool,
    ) -> Result<Answer, Unanswered> {
        let process = self.process.as_mut().expect("its work begins by starting it");
        let answer = process.ask(request, &mut || patience(protocol::Program::PATIENCE_STEP));
        match &answer {
            Ok(Answer { has_read_clock: true, .. }) => self.proxy.clock().note_read(),
            Ok(_) | Err(Unanswered::Threw(_)) => {}
            Err(Unanswered::Ended(_) | Unanswered::Junk(_)) => self.process = None,
        }
        answer
    }

    /// Waits until it has no transaction open, since a driver may roll back after the answer.
    /// Returns whether that came about without killing it.
    fn settle(&mut self) -> bool {
        const PAUSE: Duration = Duration::from_millis(1);
        self.proxy.enter(Phase::Answered);
        let mut patience = self.proxy.patience(self.command.timeout, UNWIND_WITHIN);
        let mut is_settled = true;
        while self.proxy.has_open_transaction() {
            if !patience(PAUSE) {
                is_settled = false;
                self.kill();
                self.proxy.close_connections();
            }
            std::thread::sleep(PAUSE);
        }
        self.proxy.enter(Phase::Idle);
        is_settled
    }

    fn unusable(&self, cause: &str) -> SqlError {
        let command = one_line(&without_passwords(&self.command.command));
        SqlError::new(format!("the program `{command}` {cause}")).with_code(UNUSABLE_PROGRAM)
    }
}
