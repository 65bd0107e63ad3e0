//! The command line: a thin front over the same code as the window.

mod arguments;
mod cases;
mod compare;
mod evaluations;
mod experiment;
mod export;
mod fix;
mod history;
mod input;
mod lint;
mod matrix;
mod output;
mod scores;
mod send;
mod session;
mod setup;
mod shrink;
mod status;
mod sync;
mod test;
mod tune;
mod validate;
mod verdict;
mod warm;
mod writes;

use std::process::ExitCode;

use crate::schema::STACK_BYTES;
pub use arguments::{Arguments, Command};
use output::Output;
use session::in_session;
use status::{Error, Outcome, Status};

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
    let status = outcome.unwrap_or_else(|error| {
        out.error(&error.to_string());
        Status::Error
    });
    ExitCode::from(status as u8)
}

fn dispatch(command: Command, out: Output) -> Outcome {
    match command {
        Command::Validate(arguments) => validate::run(&arguments, out),
        Command::Lint(arguments) => lint::run(&arguments, out),
        Command::Fix(arguments) => fix::run(&arguments, out),
        Command::Sync(arguments) => sync::run(&arguments, out),
        Command::Export(arguments) => {
            in_session(out, async |session| export::run(&arguments, session).await)
        }
        Command::Send(arguments) => {
            in_session(out, async |session| send::run(&arguments, session).await)
        }
        Command::Warm(arguments) => {
            in_session(out, async |session| warm::run(&arguments, session).await)
        }
        Command::Test(arguments) => {
            in_session(out, async |session| test::run(&arguments, session).await)
        }
        Command::Tune(arguments) => {
            in_session(out, async |session| tune::run(&arguments, session).await)
        }
        Command::Evaluations(arguments) => {
            in_session(out, async |session| evaluations::run(&arguments, session))
        }
        Command::Compare(arguments) => {
            in_session(out, async |session| compare::run(&arguments, session))
        }
        Command::History(arguments) => {
            in_session(out, async |session| history::run(&arguments, session))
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
