//! Databases that last as long as a run.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, Server, Sql};

/// The scratch databases of this process: the server each was made from, and its name.
/// `None` once the process is on its way out, when no more may be made.
static LIVE: Mutex<Option<Vec<(Server, String)>>> = Mutex::new(Some(Vec::new()));

fn live() -> MutexGuard<'static, Option<Vec<(Server, String)>>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An empty database with a name of its own, dropped with this value.
#[derive(Debug)]
pub struct Scratch {
    name: String,
    server: Server,
}

impl Scratch {
    /// Creates `twinrun_scratch_<random>` on the server. The role needs `CREATEDB`.
    pub fn create(server: &Server) -> Result<Scratch, Error> {
        let mut connection = server.connect()?;
        let named = "SELECT 'twinrun_scratch_' || replace(gen_random_uuid()::text, '-', '')";
        let name: String = connection.query(named, &[])?[0].get(0);
        // The lock spans the creation, so that an interrupt cannot miss a database half made.
        let mut live = live();
        let live = live.as_mut().ok_or_else(|| Error::disconnected("the run was interrupted"))?;
        connection
            .script(&format!("CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'"))
            .map_err(|error| {
                error.context(format!("cannot create a scratch database on {server}"))
            })?;
        live.push((server.clone(), name.clone()));
        Ok(Scratch { server: server.with_database(&name), name })
    }

    /// Takes over the scratch database of a process that was killed. It refuses any name that
    /// [`Scratch::create`] would not give, since the database goes with this value.
    pub fn adopt(server: &Server, name: &str) -> Result<Scratch, Error> {
        let random = name.strip_prefix("twinrun_scratch_");
        if !random.is_some_and(|it| it.len() == 32 && it.bytes().all(|b| b.is_ascii_hexdigit())) {
            return Err(Error::new(format!("{name:?} is not a scratch database")));
        }
        let mut live = live();
        let live = live.as_mut().ok_or_else(|| Error::disconnected("the run was interrupted"))?;
        live.push((server.clone(), name.to_owned()));
        Ok(Scratch { server: server.with_database(name), name: name.to_owned() })
    }

    /// The database's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The database, to connect to.
    pub fn server(&self) -> &Server {
        &self.server
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(live) = live().as_mut() {
            live.extract_if(.., |(_, name)| *name == self.name).for_each(drop_database);
        }
    }
}

/// Drops every scratch database of this process and refuses new ones.
///
/// Call it before leaving by a way that runs no destructors, such as `exit` after Ctrl-C.
pub fn drop_scratch_databases() {
    let mut live = live();
    live.take().into_iter().flatten().for_each(drop_database);
}

fn drop_database((server, name): (Server, String)) {
    let statement = format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)");
    if let Err(error) = server.connect().and_then(|mut connection| connection.script(&statement)) {
        eprintln!("the scratch database {name} is left behind: {error}");
    }
}
