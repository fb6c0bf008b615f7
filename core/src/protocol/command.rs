//! An adapter's command, from which each worker gets its processes.

use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;

use super::link::{AnyHello, read_hello};
use super::{Adapter, Hello};
use crate::Error;

/// A shell command that has answered `hello` once, so that its kind of system is known.
pub struct AdapterCommand {
    command: String,
    title: String,
    hello: AnyHello,
    /// The adapter that answered, until the first worker takes it. Starting one can take minutes.
    started: Mutex<Option<Adapter>>,
}

impl AdapterCommand {
    /// Starts the command, and asks what it can do.
    pub fn start(command: &str) -> Result<Self, Error> {
        let adapter = Adapter::start(command, 0)?;
        let (title, hello) = (adapter.title.clone(), adapter.hello.clone());
        Ok(AdapterCommand {
            command: command.to_owned(),
            title,
            hello,
            started: Some(adapter).into(),
        })
    }

    /// Whether `hello` declares commands of its own, so that it is no BPMN engine.
    pub fn declares_commands(&self) -> bool {
        self.hello.domain.contains_key("commands")
    }

    /// What it declared, read as the `hello` of one kind of system.
    pub fn hello<D: DeserializeOwned>(&self) -> Result<Hello<D>, Error> {
        read_hello(&self.title, &self.hello)
    }

    /// The adapter of the worker with this number.
    pub fn for_worker(&self, worker: usize) -> Result<Adapter, Error> {
        let started =
            self.started.lock().unwrap_or_else(PoisonError::into_inner).take_if(|_| worker == 0);
        started.map_or_else(|| Adapter::start(&self.command, worker), Ok)
    }
}
