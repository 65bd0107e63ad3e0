//! How a command ends.

use crate::lab::NotReady;
use crate::provider::target::SetupError;
use crate::store::StoreError;
use crate::wire::BadRequest;

/// The exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Something was checked, and it held.
    Ok = 0,
    Failed = 1,
    /// The command could not run, or not deliver all its results.
    Error = 2,
}

impl Status {
    pub fn passed_if(has_held: bool) -> Self {
        if has_held { Self::Ok } else { Self::Failed }
    }
}

/// Why a command could not run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}{hint}", hint = flag_for(.0))]
    NotReady(#[from] NotReady),
    #[error(transparent)]
    Request(#[from] BadRequest),
    #[error("Cannot write to standard output: {0}")]
    Stdout(std::io::Error),
    #[error("{0}")]
    Usage(String),
}

impl From<SetupError> for Error {
    fn from(error: SetupError) -> Self {
        NotReady::from(error).into()
    }
}

fn flag_for(error: &NotReady) -> &'static str {
    match error {
        NotReady::Setup(SetupError::MissingPrice { .. }) => {
            " Use --price IN,OUT in dollars per million tokens."
        }
        NotReady::Setup(SetupError::MissingModel(_)) | NotReady::ModelFolder(_) => " Use --model.",
        NotReady::Setup(SetupError::MissingUrl(_)) => " Use --base-url.",
        NotReady::Dialect(_) => " Use --dialect.",
        NotReady::NoPrompt | NotReady::NoInput => {
            " Give one with --prompt, or save one in the schema's .lab.json."
        }
        _ => "",
    }
}

pub type Outcome = Result<Status, Error>;
