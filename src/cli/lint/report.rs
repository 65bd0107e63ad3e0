//! What `lint` found in its files.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::schema::lint::{Effect, Finding};
use crate::schema::text::{Position, counted};

/// A file that findings point into.
pub struct File {
    pub name: String,
    /// Kept only for excerpts.
    pub text: String,
}

pub struct Located {
    pub file: Arc<File>,
    pub schema: Arc<str>,
    pub finding: Finding,
    pub at: Position,
    pub end: Position,
    /// What to change in the class that the schema comes from.
    pub advice: Option<String>,
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Located>,
    pub checked: usize,
    /// What holds no schema, each with the reason.
    pub skipped: Vec<(PathBuf, String)>,
    pub errors: Vec<String>,
    /// Whether a part of a schema may have been checked twice, by itself and in another's bundle.
    pub has_shared_parts: bool,
}

impl Report {
    pub fn join(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.checked += other.checked;
        self.skipped.extend(other.skipped);
        self.errors.extend(other.errors);
        self.has_shared_parts |= other.has_shared_parts;
    }

    pub fn drop_repeats(&mut self) {
        if self.has_shared_parts {
            let mut seen = HashSet::new();
            self.findings.retain(|Located { file, finding, .. }| {
                seen.insert((
                    file.name.clone(),
                    finding.span.start,
                    finding.message.clone(),
                ))
            });
        }
    }

    pub fn count(&self, effect: Effect) -> usize {
        self.findings
            .iter()
            .filter(|located| located.finding.effect == effect)
            .count()
    }

    pub fn summary(&self) -> String {
        let (rejected, ignored) = (self.count(Effect::Rejected), self.count(Effect::Ignored));
        let mut text = format!(
            "{}: {rejected} rejected, {ignored} ignored, {}",
            counted(self.checked, "file"),
            counted(self.count(Effect::Note), "note")
        );
        if !self.skipped.is_empty() {
            text += &format!("; {} skipped", self.skipped.len());
        }
        if !self.errors.is_empty() {
            text += &format!("; {}", counted(self.errors.len(), "error"));
        }
        text
    }
}
