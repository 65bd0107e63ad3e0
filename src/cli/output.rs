//! Results on standard output, progress on standard error.

use std::io::{IsTerminal, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::Error;
use crate::lab::report::{self, Include, Subject};
use crate::provider::local::Preparing;
use crate::store::{self, Access};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

/// A model's text must not be able to drive the terminal.
fn inert(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() && !matches!(c, '\n' | '\t' | '\r'),
        "\u{fffd}",
    )
}

impl Output {
    /// Prints whichever form was asked for. A closed pipe is the reader's choice, not an error.
    pub fn result<T: Serialize>(
        self,
        document: impl FnOnce() -> T,
        for_people: impl FnOnce() -> String,
    ) {
        let mut out = std::io::BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
        let written = if self.json {
            serde_json::to_writer(&mut out, &document()).map_err(Into::into)
        } else {
            out.write_all(inert(&for_people()).trim_end().as_bytes())
        };
        let _ = written.and_then(|()| writeln!(out));
    }

    pub fn note(self, text: &str) {
        let clear = if std::io::stderr().is_terminal() {
            "\r\x1b[K"
        } else {
            ""
        };
        let _ = writeln!(std::io::stderr(), "{clear}{}", inert(text));
    }

    /// A line that the next one replaces on a terminal. Elsewhere it is printed only if `is_milestone`.
    pub fn progress(self, text: &str, is_milestone: bool) {
        if std::io::stderr().is_terminal() {
            let _ = write!(std::io::stderr(), "\r\x1b[K{}\r", inert(text));
        } else if is_milestone {
            self.note(text);
        }
    }

    pub fn error(self, message: &str) {
        self.note(&format!("error: {message}"));
        if self.json {
            self.result(|| json!({"error": {"message": message}}), String::new);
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

    /// Call this before [`Self::result`], so that a failure is the only JSON document printed.
    pub fn write_file(
        self,
        path: Option<&Path>,
        content: impl FnOnce() -> String,
    ) -> Result<(), Error> {
        let Some(path) = path else { return Ok(()) };
        store::write_atomic(path, &content(), Access::Usual)?;
        self.note(&format!("Wrote {}", path.display()));
        Ok(())
    }

    pub fn write_report(
        self,
        path: Option<&Path>,
        subject: impl FnOnce() -> Subject,
    ) -> Result<(), Error> {
        self.write_file(path, || {
            let subject = subject();
            self.note(&format!(
                "The report holds {}",
                subject.contents(Include::ALL)
            ));
            report::html(&subject, Include::ALL)
        })
    }
}
