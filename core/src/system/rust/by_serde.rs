//! `Clone`, `PartialEq` and `Debug` for a type that has only serde's traits.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::json::canonical;

/// Wraps a state or a command that you cannot change, and clones, compares and prints it by way of
/// its JSON. What that JSON leaves out is lost in each clone, and is not compared.
///
/// # Panics
///
/// Cloning panics if the value cannot be written as JSON and read again.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct BySerde<T>(pub T);

impl<T: Serialize + DeserializeOwned> Clone for BySerde<T> {
    fn clone(&self) -> Self {
        let clone = serde_json::to_value(self).and_then(serde_json::from_value);
        clone.unwrap_or_else(|error| panic!("a value does not survive its JSON: {error}"))
    }
}

impl<T: Serialize + DeserializeOwned> PartialEq for BySerde<T> {
    fn eq(&self, other: &Self) -> bool {
        serde_json::to_value(self).ok() == serde_json::to_value(other).ok()
            || canonical(self).ok() == canonical(other).ok()
    }
}

impl<T: Serialize + DeserializeOwned> fmt::Debug for BySerde<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", canonical(self).unwrap_or_default())
    }
}
