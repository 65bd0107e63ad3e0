//! The command line: a thin front over the same code as the window.

mod arguments;
mod design;
mod experiment;
mod input;
mod matrix;
mod output;
mod send;
mod setup;
mod shrink;
mod test;
mod warm;

use std::process::ExitCode;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::gateway::{Gateway, UnknownDialect};
use crate::provider::keys::Keyring;
use crate::provider::target::SetupError;
use crate::schema::STACK_BYTES;
use crate::store::{Home, StoreError};
use crate::wire::BadRequest;
pub use arguments::{Arguments, Command};
use output::Output;

/// Why a command could not run: exit status 2.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}{hint}", hint = flag_for(.0))]
    Setup(#[from] SetupError),
    #[error("{0} Use --dialect.")]
    Dialect(#[from] UnknownDialect),
    #[error(transparent)]
    Request(#[from] BadRequest),
    #[error("{0}")]
    Usage(String),
}

fn flag_for(error: &SetupError) -> &'static str {
    match error {
        SetupError::MissingPrice { .. } => " Use --price IN,OUT in dollars per million tokens.",
        SetupError::MissingModel(_) => " Use --model.",
        SetupError::MissingUrl(_) => " Use --base-url.",
        _ => "",
    }
}

/// Whether all is well: exit status 0, or else 1.
type Outcome = Result<bool, Error>;

/// What the commands that call a provider share.
struct Session {
    gateway: Arc<Gateway>,
    /// Fires on Ctrl-C, so that holds end properly.
    cancel: CancellationToken,
    out: Output,
}

pub fn run(command: Command, json: bool) -> ExitCode {
    let out = Output { json };
    let worker = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || dispatch(command, out));
    let outcome = worker
        .map_err(|error| Error::Usage(error.to_string()))
        .and_then(|worker| {
            worker.join().unwrap_or_else(|_| {
                Err(Error::Usage(
                    "Schemalab hit a fault of its own; see above.".into(),
                ))
            })
        });
    match outcome {
        Ok(all_is_well) => ExitCode::from(u8::from(!all_is_well)),
        Err(error) => {
            out.error(&error.to_string());
            ExitCode::from(2)
        }
    }
}

fn dispatch(command: Command, out: Output) -> Outcome {
    match command {
        Command::Validate(arguments) => design::validate(&arguments, out),
        Command::Lint(arguments) => design::lint(&arguments, out),
        Command::Fix(arguments) => design::fix(&arguments, out),
        Command::Export(arguments) => in_session(out, async |session| {
            design::export(&arguments, session).await
        }),
        Command::Send(arguments) => {
            in_session(out, async |session| send::run(&arguments, session).await)
        }
        Command::Warm(arguments) => {
            in_session(out, async |session| warm::run(&arguments, session).await)
        }
        Command::Test(arguments) => {
            in_session(out, async |session| test::run(&arguments, session).await)
        }
        Command::Matrix(arguments) => {
            in_session(out, async |session| matrix::run(&arguments, session).await)
        }
        Command::Shrink(arguments) => {
            in_session(out, async |session| shrink::run(&arguments, session).await)
        }
        Command::Wallet(arguments) => {
            in_session(out, async |session| setup::wallet(&arguments, session))
        }
        Command::Models(arguments) => in_session(out, async |session| {
            setup::models(&arguments, session).await
        }),
        Command::Prices(arguments) => in_session(out, async |session| {
            setup::prices(&arguments, session).await
        }),
    }
}

/// Ctrl-C, or the SIGTERM with which a CI job is stopped.
async fn interrupted() {
    #[cfg(unix)]
    let terminated = async {
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
            .ok()?
            .recv()
            .await
    };
    #[cfg(not(unix))]
    let terminated = async { None };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminated => {}
        else => std::future::pending().await,
    }
}

fn in_session(out: Output, command: impl AsyncFnOnce(&Session) -> Outcome) -> Outcome {
    let gateway = Arc::new(Gateway::new(Home::locate()?, Keyring::system()));
    let session = Session {
        gateway,
        cancel: CancellationToken::new(),
        out,
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(STACK_BYTES)
        .build();
    let runtime = runtime.map_err(|error| Error::Usage(error.to_string()))?;
    let cancel = session.cancel.clone();
    runtime.spawn(async move {
        interrupted().await;
        cancel.cancel();
        // Whatever does not listen for the cancel gives way to a second signal.
        interrupted().await;
        std::process::exit(130);
    });
    let outcome = runtime.block_on(command(&session));
    runtime.shutdown_background();
    outcome
}
