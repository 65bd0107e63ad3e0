use std::process::ExitCode;

use clap::Parser;
use schemalab::cli::{self, Arguments};
use schemalab::provider::local;

/// Parsing and linting are mostly small allocations, which this serves faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    local::configure_threads(arguments.command.is_none());
    match arguments.command {
        Some(command) => cli::run(command, arguments.json),
        None => schemalab::ui::open(arguments.path),
    }
}
