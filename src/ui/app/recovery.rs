//! Keeps a copy of the unsaved edits, so that they outlive a crash or a closed window.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::store::{StoreError, lock};
use crate::ui::state::document::Document;
use crate::ui::state::documents::Documents;
use crate::ui::state::versions::{Revision, Version};
use crate::ui::tasks::{Derived, Tasks};
use crate::workspace::Contents;
use crate::workspace::recovery::{Recovery, Unsaved};

/// The pause between two copies while the user types.
const COPY_INTERVAL: Duration = Duration::from_millis(150);

/// A document with unsaved edits.
struct Edited {
    name: String,
    path: Option<PathBuf>,
    base: Arc<Contents>,
    version: Version,
}

impl Edited {
    fn of(document: &Document) -> Self {
        Self {
            name: document.name.clone(),
            path: document.file.path.clone(),
            base: document.file.base.clone(),
            version: document.version().clone(),
        }
    }

    fn into_unsaved(self) -> Unsaved {
        Unsaved {
            name: self.name,
            path: self.path,
            base: Contents::clone(&self.base),
            edited: self.version.contents(),
            body: self.version.unfinished_body().map(ToString::to_string),
        }
    }
}

#[derive(Default)]
pub struct Copies {
    recovery: Option<Arc<Mutex<Recovery>>>,
    /// Keyed by the tree's arrangement and the revisions of the edited documents.
    copied: Derived<(u64, Vec<Revision>), Result<(), StoreError>>,
    has_failed: bool,
}

fn edited(documents: &Documents) -> impl Iterator<Item = &Document> {
    documents
        .all()
        .iter()
        .filter(|document| document.is_dirty())
}

fn keep(recovery: &Mutex<Recovery>, edited: Vec<Edited>) -> Result<(), StoreError> {
    lock(recovery).keep(edited.into_iter().map(Edited::into_unsaved).collect())
}

impl Copies {
    pub fn start(&mut self, recovery: Recovery) {
        self.recovery = Some(Arc::new(Mutex::new(recovery)));
    }

    /// Gives the error when copying has just begun to fail.
    pub fn refresh(&mut self, tasks: &Tasks, documents: &Documents) -> Option<String> {
        let recovery = self.recovery.clone()?;
        let revisions: Vec<Revision> = edited(documents).map(Document::revision).collect();
        let arrangement = if revisions.is_empty() {
            0
        } else {
            documents.arrangement()
        };
        let outcome = self.copied.refresh(tasks, (arrangement, revisions), || {
            let edited: Vec<Edited> = edited(documents).map(Edited::of).collect();
            async move || {
                let pause = if edited.is_empty() {
                    Duration::ZERO
                } else {
                    COPY_INTERVAL
                };
                let kept = keep(&recovery, edited);
                tokio::time::sleep(pause).await;
                kept
            }
        })?;
        let had_failed = std::mem::replace(&mut self.has_failed, outcome.is_err());
        match &*outcome {
            Err(error) if !had_failed => Some(error.to_string()),
            _ => None,
        }
    }

    pub fn keep_now(&self, documents: &Documents) -> Result<(), StoreError> {
        match &self.recovery {
            Some(recovery) => keep(recovery, edited(documents).map(Edited::of).collect()),
            None => Ok(()),
        }
    }
}
