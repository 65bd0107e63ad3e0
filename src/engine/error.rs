//! Why the embedded model gave no answer.

use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The local model cannot enforce this schema: {0}")]
    Grammar(String),
    #[error("This model cannot be run: {0}")]
    Unsupported(String),
    #[error("{0}")]
    Download(String),
    #[error("The model's chat template refused these messages: {0}")]
    Template(String),
    #[error(
        "The prompt is too long for this model, whose context holds {context} tokens. Shorten it."
    )]
    TooLong { context: usize },
    #[error("The model file {} was damaged and has been removed. Send again to fetch it afresh.", .0.display())]
    Damaged(PathBuf),
    #[error("Cannot use {}: {source}", path.display())]
    Io {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("The local model failed: {0}")]
    Failed(String),
    #[error("The call was cancelled.")]
    Cancelled,
}

impl Error {
    /// For `map_err`: names the file that an I/O error is about.
    pub(super) fn at(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Io {
            path: path.to_owned(),
            source,
        }
    }

    pub(super) fn if_cancelled(cancel: &CancellationToken) -> Result<(), Self> {
        if cancel.is_cancelled() {
            Err(Self::Cancelled)
        } else {
            Ok(())
        }
    }
}
