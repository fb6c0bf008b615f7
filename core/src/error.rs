//! Why a run could not be made.

use std::path::{Path, PathBuf};

/// Something that stops twinrun itself, as opposed to a [`Failure`](crate::Failure) of a subject.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be read, understood or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// The place in it, and what is wrong.
        cause: String,
    },
    /// The subject or its store cannot be used, or what was asked for makes no sense.
    #[error("{0}")]
    Unusable(String),
    /// The subject does not have what one case needs. A run counts that case, and goes on.
    #[error("the subject does not support the case: {0}")]
    Unsupported(String),
    /// A subject has left out the optional method with this name.
    #[error("the subject declares what needs `{0}`, but does not implement that method")]
    NotImplemented(&'static str),
}

impl Error {
    /// An error about a file.
    pub fn file(path: &Path, cause: impl ToString) -> Self {
        Error::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
