//! The flags that say what is tested.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use strum::IntoEnumIterator;
use twinrun::builtin::{self, BuiltIn};
use twinrun::projection::{self, ProjectionCheck, SqlProjection};
use twinrun::protocol::{AdapterCommand, Remote, RemoteSystem, SystemSearch, without_passwords};
use twinrun::stores::{Location, ScratchLogs};
use twinrun::{Error, Harness};
use twinrun_engine::Fault;

use crate::output::{one_line, quote, quote_path};

#[derive(clap::Args, Clone, Default)]
pub struct SubjectOptions {
    /// Test the engine that this shell command starts, or `builtin` for our own
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["faults", "store", "projection"])]
    pub engine: Option<String>,
    /// Plant a catalogued fault in the built-in engine, such as R6; `twinrun hunt` shows them all
    #[arg(long = "fault", value_name = "ID", value_delimiter = ',', value_parser = parse_fault)]
    pub faults: Vec<AnyFault>,
    /// Run only these checks
    #[arg(long, value_name = "a,b", value_delimiter = ',')]
    pub checks: Vec<String>,
    /// Where the built-in engine keeps its logs: in a scratch folder or database made there
    // It is parsed later, since clap would quote a refused value with its password.
    #[arg(long, value_name = "memory|DIR|postgres://...")]
    pub store: Option<String>,
    /// The TOML file of the read model that a projection's case is for
    #[arg(long, value_name = "FILE")]
    pub projection: Option<PathBuf>,
    /// The command of `engine`, once it has answered `hello`.
    #[arg(skip)]
    pub started: OnceLock<Arc<AdapterCommand>>,
}

/// A fault of the built-in engine, or of the built-in job tracking.
#[derive(Clone, Copy)]
pub enum AnyFault {
    Engine(Fault),
    Projection(projection::Fault),
}

impl SubjectOptions {
    pub fn location(&self) -> Result<Location, Error> {
        Ok(self.store.as_deref().map(str::parse).transpose()?.unwrap_or_default())
    }

    /// The command that starts the subject's adapter, if the subject has one.
    pub fn adapter(&self) -> Option<&str> {
        self.engine.as_deref().filter(|&command| command != builtin::NAME)
    }

    pub fn harness(&self) -> Result<Harness, Error> {
        let (faults, _) = self.split_faults();
        let names = faults.iter().map(Fault::to_string).collect();
        let location = self.location()?;
        let harness = match self.started_adapter()? {
            Some(adapter) if adapter.declares_commands() => {
                let cause =
                    "this needs a BPMN engine, but the adapter declares commands of its own";
                return Err(Error::Unusable(cause.to_owned()));
            }
            Some(adapter) => Remote::harness(adapter),
            None => Harness::with_workers(move |_| Ok(Box::new(built_in(&faults, &location)?)))
                .noting_faults(names),
        };
        Ok(if self.checks.is_empty() { harness } else { harness.only_checks(&self.checks) })
    }

    /// The search over the system behind `--engine`, if that declares commands of its own. Its
    /// cases have none of the commands and schedules that are named in `without`.
    pub fn system(&self, without: &[String]) -> Result<Option<SystemSearch<RemoteSystem>>, Error> {
        let Some(adapter) = self.started_adapter()?.filter(|it| it.declares_commands()) else {
            return Ok(None);
        };
        let names = RemoteSystem::step_names(&adapter)?;
        if let Some(name) = without.iter().find(|name| !names.contains(name)) {
            let cause = format!("--without {name}: the steps are {}", one_line(&names.join(", ")));
            return Err(Error::Unusable(cause));
        }
        let search =
            without.iter().fold(RemoteSystem::search(adapter), |it, name| it.without(name));
        Ok(Some(if self.checks.is_empty() { search } else { search.only_checks(&self.checks) }))
    }

    /// The same for a stored case, which no other subject can run.
    pub fn system_of_case(&self) -> Result<SystemSearch<RemoteSystem>, Error> {
        let cause = "a system's case needs --engine, with an adapter that declares its commands";
        self.system(&[])?.ok_or_else(|| Error::Unusable(cause.to_owned()))
    }

    /// Whether `--engine` starts a system with commands of its own.
    pub fn is_system(&self) -> Result<bool, Error> {
        Ok(self.started_adapter()?.is_some_and(|adapter| adapter.declares_commands()))
    }

    fn started_adapter(&self) -> Result<Option<Arc<AdapterCommand>>, Error> {
        if let Some(command) = self.adapter().filter(|_| self.started.get().is_none()) {
            let adapter = AdapterCommand::start(command)?;
            self.started.get_or_init(|| Arc::new(adapter));
        }
        Ok(self.started.get().cloned())
    }

    /// Whether the flags name a read model, rather than an engine.
    pub fn is_projection(&self) -> bool {
        self.projection.is_some() || !self.split_faults().1.is_empty()
    }

    pub fn projection_check(&self) -> Result<ProjectionCheck, Error> {
        let refuse = |cause: &str| Err(Error::Unusable(cause.into()));
        let server = || match self.location()? {
            Location::Postgres(server) => Ok(*server),
            _ if self.store.is_none() => Ok(projection::Server::throwaway()?),
            _ => Err(Error::Unusable(
                "a read model is checked on a server; give --store postgres://..., or no --store"
                    .into(),
            )),
        };
        match (&self.projection, self.split_faults()) {
            _ if !self.checks.is_empty() => refuse("--checks is for engines, not for read models"),
            (Some(file), _) if self.faults.is_empty() => {
                Ok(ProjectionCheck::new(SqlProjection::read(file)?, server()?))
            }
            (None, (others, faults)) if others.is_empty() => {
                Ok(ProjectionCheck::built_in(server()?, faults.into_iter().collect()))
            }
            _ => refuse(
                "P1 to P11 go into the built-in job tracking, and no other fault into a read model",
            ),
        }
    }

    fn split_faults(&self) -> (Vec<Fault>, Vec<projection::Fault>) {
        let (mut engines, mut projections) = (Vec::new(), Vec::new());
        for fault in &self.faults {
            match *fault {
                AnyFault::Engine(fault) => engines.push(fault),
                AnyFault::Projection(fault) => projections.push(fault),
            }
        }
        (engines, projections)
    }

    /// The flags that `repro` needs to test the same thing, each after a space.
    pub fn flags(&self) -> String {
        let engine =
            self.engine.iter().map(|it| format!(" --engine {}", quote(&without_passwords(it))));
        let faults = [fault_flags(&self.faults)];
        let projection =
            self.projection.as_ref().map(|file| format!(" --projection {}", quote_path(file)));
        let location = self.store.as_ref().and(self.location().ok());
        let store = location.map(|location| format!(" --store {}", quote(&location.to_string())));
        engine.chain(faults).chain(projection).chain(store).collect()
    }
}

/// The flags that plant these faults, each after a space. An id from a case file may be any text.
pub fn fault_flags(ids: impl IntoIterator<Item = impl fmt::Display>) -> String {
    ids.into_iter().map(|id| format!(" --fault {}", quote(&id.to_string()))).collect()
}

/// The built-in engine, with its logs in a scratch place of its own at the location.
pub fn built_in(faults: &[Fault], location: &Location) -> Result<BuiltIn, Error> {
    let logs = ScratchLogs::create(location)?;
    let engine = BuiltIn::new().with_faults(faults.iter().copied());
    Ok(engine.with_logs(move |partition| logs.empty_log(partition)))
}

impl AnyFault {
    /// The engine's faults, and the job tracking's too if there is a server to run it on.
    pub fn all(has_server: bool) -> Vec<AnyFault> {
        let projections =
            projection::Fault::iter().filter(|_| has_server).map(AnyFault::Projection);
        Fault::ALL.iter().copied().map(AnyFault::Engine).chain(projections).collect()
    }

    pub fn description(self) -> &'static str {
        match self {
            AnyFault::Engine(fault) => fault.description(),
            AnyFault::Projection(fault) => fault.description(),
        }
    }
}

impl fmt::Display for AnyFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            AnyFault::Engine(fault) => fault.fmt(f),
            AnyFault::Projection(fault) => fault.fmt(f),
        }
    }
}

pub fn parse_fault(id: &str) -> Result<AnyFault, String> {
    let fault = id.parse().map(AnyFault::Engine).or_else(|_| id.parse().map(AnyFault::Projection));
    fault.map_err(|_| "`twinrun hunt` lists the faults".to_owned())
}

pub fn parse_engine_fault(id: &str) -> Result<Fault, String> {
    id.parse().map_err(|_| "`twinrun hunt` lists the engine's faults".to_owned())
}
