//! Results on standard output, progress on standard error.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;
use serde_json::json;

use super::status::Error;
use crate::engine::Preparing;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

fn drives_a_terminal(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t' | '\r')
}

/// A model's text must not be able to drive the terminal, now or when a log is read.
fn inert(text: &str) -> String {
    text.replace(drives_a_terminal, "\u{fffd}")
}

/// JSON, Python and JavaScript have such characters only in strings, where all three read this escape.
fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if drives_a_terminal(character) {
            out += &format!("\\u{:04x}", u32::from(character));
        } else {
            out.push(character);
        }
    }
    out
}

/// A closed pipe is the reader's choice. Any other failure means that the result is lost.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Stdout(error)),
        _ => Ok(()),
    }
}

impl Output {
    /// Prints whichever form was asked for.
    pub fn result<T: Serialize>(
        self,
        document: impl FnOnce() -> T,
        for_people: impl FnOnce() -> String,
    ) -> Result<(), Error> {
        print(|out| {
            if self.json {
                serde_json::to_writer(&mut *out, &document())?;
            } else {
                out.write_all(inert(&for_people()).trim_end().as_bytes())?;
            }
            writeln!(out)
        })
    }

    /// As [`Self::result`], for the text of a file. It goes to a pipe byte for byte.
    pub fn file<T: Serialize>(self, document: impl FnOnce() -> T, text: &str) -> Result<(), Error> {
        if self.json {
            self.result(document, String::new)
        } else if io::stdout().is_terminal() {
            print(|out| writeln!(out, "{}", escaped(text).trim_end()))
        } else {
            print(|out| out.write_all(text.as_bytes()))
        }
    }

    /// Where standard error cannot be written, there is nowhere left to say so.
    pub fn note(self, text: &str) {
        let clear = if std::io::stderr().is_terminal() {
            "\r\x1b[K"
        } else {
            ""
        };
        to_stderr(&format!("{clear}{}\n", inert(text)));
    }

    /// A line that the next one replaces on a terminal. Elsewhere it is printed only if `is_milestone`.
    pub fn progress(self, text: &str, is_milestone: bool) {
        if std::io::stderr().is_terminal() {
            to_stderr(&format!("\r\x1b[K{}\r", inert(text)));
        } else if is_milestone {
            self.note(text);
        }
    }

    pub fn error(self, message: &str) {
        self.note(&format!("error: {message}"));
        if self.json {
            // The exit status and standard error have it even if this fails.
            self.result(|| json!({"error": {"message": message}}), String::new)
                .ok();
        }
    }

    /// Reports the local model's download and loading, at most once per tenth in a log.
    pub fn preparing(self) -> impl Fn(Preparing) + Send + Sync + 'static {
        let last_tenth = std::sync::atomic::AtomicU64::new(u64::MAX);
        move |stage| match stage {
            Preparing::Downloading { done, total } => {
                let tenth = done * 10 / total.max(1);
                let is_new = last_tenth.swap(tenth, std::sync::atomic::Ordering::Relaxed) != tenth;
                self.progress(
                    &format!(
                        "Downloading the model: {} of {} MB",
                        done / 1_000_000,
                        total / 1_000_000
                    ),
                    is_new,
                );
            }
            Preparing::Converting => {
                self.progress("Preparing the model for this computer, once…", true)
            }
            Preparing::Loading | Preparing::Queued => {}
        }
    }
}

/// Lines that follow a result, one for each warning and note.
pub fn remarks<'a>(
    warnings: impl IntoIterator<Item = &'a String>,
    notes: impl IntoIterator<Item = &'a String>,
) -> String {
    let warnings = warnings
        .into_iter()
        .map(|warning| format!("warning: {warning}\n"));
    warnings
        .chain(notes.into_iter().map(|note| format!("note: {note}\n")))
        .collect()
}

fn to_stderr(text: &str) {
    if let Err(error) = std::io::stderr().write_all(text.as_bytes())
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        log::warn!("Cannot write to standard error: {error}");
    }
}
