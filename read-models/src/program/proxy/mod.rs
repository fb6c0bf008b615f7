//! A PostgreSQL server on loopback that passes one program's statements on to the scratch database,
//! each when the conductor allows it.

mod backend;
mod login;
mod relay;
mod statement;
mod upstream;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use backend::Backend;
pub(crate) use upstream::Upstream;

use crate::clock::Clock;
use crate::database::Turn;
use crate::{SqlError, lock};

/// The user and the database in the program's URL. The server's own stay hidden from it.
const NAME: &str = "twinrun";

/// What the program is doing, which decides what becomes of a statement that uses the schema.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// It has not answered `hello`. The statement runs at once.
    Starting,
    /// It has an event or a sweep. The statement waits for its turn.
    Working,
    /// It has answered, and may only roll back.
    Answered,
    /// It has no work, so the statement is refused.
    Idle,
}

/// What the proxy has seen of one piece of work.
#[derive(Default)]
pub(super) struct Notes {
    /// How many statements used the schema.
    pub statements: usize,
    /// How many transactions that wrote were committed.
    pub commits: usize,
    pub last_statement: String,
    pub last_error: Option<SqlError>,
    /// Whether the case took a connection away.
    pub has_lost_connection: bool,
    /// Why the program cannot be tested, in words that follow its name.
    pub refusal: Option<String>,
}

/// One of the program's connections.
struct Client {
    socket: TcpStream,
    secret: i32,
    backend: Arc<Mutex<Backend>>,
}

/// What the threads of the connections share.
struct Shared {
    upstream: Arc<Upstream>,
    turn: Option<Arc<Turn>>,
    password: String,
    /// It is locked for the whole of a held statement, so a program's statements run one at a time.
    phase: Mutex<Phase>,
    notes: Mutex<Notes>,
    /// By the id of the server's process.
    clients: Mutex<BTreeMap<i32, Client>>,
    /// Whether the program waits for the conductor or the server, and not the other way round.
    is_held: AtomicBool,
    open_transactions: AtomicUsize,
    is_closed: AtomicBool,
}

impl Shared {
    fn refuse(&self, cause: String) -> SqlError {
        lock(&self.notes).refusal.get_or_insert(cause.clone());
        SqlError::new(cause)
    }

    fn has_crashed(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.has_crashed())
    }
}

pub(super) struct Proxy {
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl Proxy {
    pub fn listen(upstream: &Arc<Upstream>, turn: Option<Arc<Turn>>) -> Result<Proxy, SqlError> {
        let failed = |cause| SqlError::disconnected(format!("cannot start the proxy: {cause}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let shared = Arc::new(Shared {
            upstream: Arc::clone(upstream),
            turn,
            password: upstream.new_password()?,
            phase: Mutex::new(Phase::Idle),
            notes: Mutex::default(),
            clients: Mutex::default(),
            is_held: AtomicBool::new(false),
            open_transactions: AtomicUsize::new(0),
            is_closed: AtomicBool::new(false),
        });
        let proxy = Proxy { address, shared: Arc::clone(&shared) };
        let accept = move || {
            let sockets = listener.incoming().take_while(|_| !shared.is_closed.load(SeqCst));
            for socket in sockets.flatten() {
                let shared = Arc::clone(&shared);
                // Without a thread the socket closes, which the client reports.
                let _ = std::thread::Builder::new().spawn(move || relay::serve(&shared, socket));
            }
        };
        std::thread::Builder::new().spawn(accept).map_err(failed)?;
        Ok(proxy)
    }

    pub fn clock(&self) -> &Clock {
        &self.shared.upstream.clock
    }

    /// Points the usual variables here, and takes away those that lead to another server.
    pub fn set_variables(&self, program: &mut Command) {
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"PG") {
                program.env_remove(name);
            }
        }
        let (address, password) = (self.address, &self.shared.password);
        let login = format!("user={NAME}&password={password}");
        program.envs([
            ("DATABASE_URL", format!("postgresql://{NAME}:{password}@{address}/{NAME}")),
            ("JDBC_DATABASE_URL", format!("jdbc:postgresql://{address}/{NAME}?{login}")),
            ("PGHOST", address.ip().to_string()),
            ("PGPORT", address.port().to_string()),
            ("PGUSER", NAME.into()),
            ("PGPASSWORD", password.clone()),
            ("PGDATABASE", NAME.into()),
        ]);
    }

    /// Returns once no statement is held or running.
    pub fn enter(&self, phase: Phase) {
        *lock(&self.shared.phase) = phase;
    }

    pub fn take_notes(&self) -> Notes {
        std::mem::take(&mut lock(&self.shared.notes))
    }

    pub fn has_crashed(&self) -> bool {
        self.shared.has_crashed()
    }

    /// Whether any process of the program has ever logged in.
    pub fn has_had_client(&self) -> bool {
        self.shared.upstream.has_had_client.load(SeqCst)
    }

    pub fn has_open_transaction(&self) -> bool {
        self.shared.open_transactions.load(SeqCst) > 0
    }

    /// Holds the worker as a statement would, at a point of its work that is none.
    pub fn hold(&self) {
        let _one_at_a_time = lock(&self.shared.phase);
        self.shared.turn.as_ref().map(|turn| turn.wait());
    }

    /// A function that takes the time since its last call, and says whether to go on waiting for
    /// the program. Only the program's own time counts.
    pub fn patience(
        &self,
        timeout: Duration,
        after_crash: Duration,
    ) -> impl FnMut(Duration) -> bool + use<> {
        let (shared, mut waited) = (Arc::clone(&self.shared), Duration::ZERO);
        move |pause| {
            if !shared.is_held.load(SeqCst) {
                waited += pause;
            }
            let limit = if shared.has_crashed() { after_crash } else { timeout };
            waited < limit && lock(&shared.notes).refusal.is_none()
        }
    }

    /// Frees the advisory locks of its idle connections, as the end of its process would.
    pub fn release_session_locks(&self) {
        let backends =
            Vec::from_iter(lock(&self.shared.clients).values().map(|it| Arc::clone(&it.backend)));
        for backend in backends {
            // A connection that is broken holds no lock.
            let _ = lock(&backend).release_session_locks();
        }
    }

    pub fn close_connections(&self) {
        for client in lock(&self.shared.clients).values() {
            let _ = client.socket.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, SeqCst);
        self.close_connections();
        // This wakes the thread that waits for connections, so that it ends.
        let _ = TcpStream::connect(self.address);
    }
}
