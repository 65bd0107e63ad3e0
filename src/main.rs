use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use schemalab::cli::{self, Arguments};
use schemalab::{engine, store};

/// Parsing and linting are mostly small allocations, which this serves faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if let (Some(path), Some(_)) = (&arguments.path, &arguments.command) {
        let why = format!(
            "{} comes before the command, where it would not be used",
            path.display()
        );
        Arguments::command()
            .error(ErrorKind::ArgumentConflict, why)
            .exit();
    }
    // With no home, the first thing that needs one says so.
    if let Ok(home) = store::Home::locate() {
        store::log::start(&home.data);
    }
    engine::configure_threads(arguments.command.is_none());
    match arguments.command {
        Some(command) => cli::run(command, arguments.json),
        None => schemalab::ui::open(arguments.path),
    }
}
