//! `schemalab.log` in the data folder, for the errors that are not worth stopping or interrupting for.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Past this size the log starts afresh.
const MAX_BYTES: u64 = 1 << 20;

/// Opened for each entry, so that a run with nothing to say leaves no file.
struct LogFile(PathBuf);

impl Write for LogFile {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        if self.0.metadata().is_ok_and(|found| found.len() > MAX_BYTES) {
            std::fs::rename(&self.0, self.0.with_extension("old.log"))?;
        }
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(&self.0)?
            .write(entry)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn path(data: &Path) -> PathBuf {
    data.join("schemalab.log")
}

/// Only our own entries are kept: a library's might quote a key.
pub fn start(data: &Path) {
    env_logger::Builder::new()
        .filter_module("schemalab", log::LevelFilter::Warn)
        .target(env_logger::Target::Pipe(Box::new(LogFile(path(data)))))
        .init();
}
