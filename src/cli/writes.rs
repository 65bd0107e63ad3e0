//! The files that a command writes besides its output. They are tried before the first call,
//! and if one fails after all, the others and the output are still delivered.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::session::Session;
use super::status::{Error, Outcome, Status};
use crate::lab::evaluate::saved;
use crate::lab::report::{self, Include, Subject};
use crate::lab::tables;
use crate::store::{self, Access};
use crate::workspace::{self, Link, outputs};

/// A schema's file and its lab file.
pub fn inputs_of(file: &Path) -> [PathBuf; 2] {
    let link = Link::typed(file);
    [workspace::lab_path(&link.schema_path()), link.file]
}

pub fn check_distinct(paths: &[&Path]) -> Result<(), Error> {
    for (index, path) in paths.iter().enumerate() {
        if paths[..index]
            .iter()
            .any(|earlier| outputs::is_same_place(earlier, path))
        {
            return Err(Error::Usage(format!(
                "{} is named for two outputs, and would keep only one.",
                path.display()
            )));
        }
    }
    Ok(())
}

pub fn check(path: Option<&Path>, inputs: &[PathBuf]) -> Result<(), Error> {
    if let Some(path) = path {
        outputs::check(path, inputs)?;
        outputs::check_content(path, |start| {
            tables::is_results(start) || report::is_report(start)
        })?;
    }
    Ok(())
}

/// The end of a command whose calls have been paid for.
pub struct Delivery<'a> {
    session: &'a Session,
    errors: Vec<String>,
}

impl<'a> Delivery<'a> {
    pub fn new(session: &'a Session) -> Self {
        session.out.progress("", false);
        Self {
            session,
            errors: Vec::new(),
        }
    }

    /// Something that kept part of the work from running at all.
    pub fn could_not_run(&mut self, why: String) {
        self.errors.push(why);
    }

    pub fn write(&mut self, path: Option<&Path>, content: impl FnOnce() -> String) {
        let Some(path) = path else { return };
        match store::write_atomic(
            path,
            self.session.gateway.secrets().hide(&content()).as_bytes(),
            Access::Usual,
        ) {
            Ok(()) => self.session.out.note(&format!("Wrote {}", path.display())),
            Err(error) => self.errors.push(error.to_string()),
        }
    }

    pub fn report(&mut self, path: Option<&Path>, subject: impl FnOnce() -> Subject) {
        let out = self.session.out;
        self.write(path, || {
            let subject = subject();
            out.note(&format!(
                "The report holds {}",
                subject.contents(Include::ALL)
            ));
            report::html(&subject, Include::ALL)
        });
    }

    pub fn print(
        self,
        status: Status,
        document: impl FnOnce() -> Value,
        for_people: impl FnOnce() -> String,
    ) -> Outcome {
        let out = self.session.out;
        let with_errors = || {
            let mut document = document();
            if !self.errors.is_empty() {
                document["error"] = json!({"message": self.errors.join(" ")});
            }
            document
        };
        let printed = out.result(with_errors, for_people);
        for error in &self.errors {
            out.note(&format!("error: {error}"));
        }
        printed.map(|()| {
            if self.errors.is_empty() {
                status
            } else {
                Status::Error
            }
        })
    }
}

/// A saved evaluation is a baseline, so only another may replace it.
pub fn check_saved(path: Option<&Path>, inputs: &[PathBuf]) -> Result<(), Error> {
    if let Some(path) = path {
        outputs::check(path, inputs)?;
        outputs::check_content(path, saved::is_one)?;
    }
    Ok(())
}
