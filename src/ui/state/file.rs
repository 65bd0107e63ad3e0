//! How a document stands to the disk.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::source::SCHEMA_SUFFIX;
use crate::workspace::survey::Entry;
use crate::workspace::{self, Contents, Link, Project};

#[derive(Clone, Default, PartialEq)]
pub enum Load {
    /// In the tree, and not read until it is wanted.
    Listed,
    Reading,
    Failed(Unreadable),
    #[default]
    Ready,
}

#[derive(Clone, PartialEq)]
pub struct Unreadable {
    pub why: String,
    /// The schema's text, where only its lab file is at fault.
    pub schema_text: Option<String>,
}

/// What has happened to an open document's files that needs the user's decision.
#[derive(Clone)]
pub enum Trouble {
    /// Both the disk and the window have changed one part.
    Conflict(Arc<Contents>),
    Missing,
    Unreadable(Unreadable),
}

/// What a look at a document's files found.
pub enum Reading {
    Found(Box<Contents>),
    Missing,
    Unreadable(Unreadable),
}

impl Reading {
    pub fn of(path: &Path, origin: &Path) -> Self {
        if path.symlink_metadata().is_err() {
            return Self::Missing;
        }
        let unreadable = |error: crate::store::StoreError, schema_text| {
            Self::Unreadable(Unreadable {
                why: error.to_string(),
                schema_text,
            })
        };
        let project = match Project::of(origin) {
            Ok(project) => project,
            Err(error) => return unreadable(error, None),
        };
        match Contents::read(&project, path) {
            Ok(contents) => Self::Found(Box::new(contents)),
            Err(error) => unreadable(
                error,
                project.read_text(path, crate::schema::text::MAX_BYTES).ok(),
            ),
        }
    }
}

/// Writes to the disk, counted so that a reading from before the last one is known to be stale.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Writes {
    pub begun: u64,
    pub done: u64,
}

impl Writes {
    pub fn is_writing(self) -> bool {
        self.begun != self.done
    }
}

#[derive(Default)]
pub struct FileState {
    pub path: Option<PathBuf>,
    /// The folder that it was listed from.
    pub folder: Option<PathBuf>,
    pub is_example: bool,
    /// Where it comes from, for one that is inside another kind of file and has no file of its own.
    pub held: Option<Link>,
    pub load: Load,
    /// What the disk held when it was last read or written.
    pub base: Arc<Contents>,
    pub trouble: Option<Trouble>,
    pub writes: Writes,
    /// Saves asked for during another, each with its new name if it has one.
    pub queued_saves: VecDeque<Option<PathBuf>>,
}

impl FileState {
    /// The file or folder that the user opened to get it. Its project bounds what is read for it.
    pub fn origin(&self) -> Option<PathBuf> {
        self.folder.clone().or(self.path.clone())
    }

    /// What it is in the tree.
    pub fn entry(&self) -> Option<Entry> {
        self.path
            .clone()
            .map(Entry::File)
            .or_else(|| self.held.clone().map(Entry::Held))
    }

    /// Its own file, or the one that holds it.
    pub fn place(&self) -> Option<&Path> {
        self.path
            .as_deref()
            .or(self.held.as_ref().map(|held| held.file.as_path()))
    }

    pub fn is_named_schema(&self) -> bool {
        self.held.is_some()
            || self
                .path
                .as_ref()
                .is_some_and(|path| workspace::has_suffix(path, SCHEMA_SUFFIX))
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.trouble, Some(Trouble::Missing))
    }

    /// Whether there is something to go back to when its changes are discarded.
    pub fn has_original(&self) -> bool {
        self.is_example || self.held.is_some() || (self.path.is_some() && !self.is_missing())
    }
}
