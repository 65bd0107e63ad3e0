//! Watches the open folder and files, and looks at them again when they change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::source::SCHEMA_SUFFIX;
use crate::store::{StoreError, lock};
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::event::{DocumentReading, Scan};
use crate::ui::state::file::{Reading, Writes};
use crate::workspace::project::{self, Listing};
use crate::workspace::{self, Contents};

/// The system allows each user only so many. The rest are looked at when the window gets the focus.
const MAX_WATCHED_FOLDERS: usize = 2000;
/// How many new files are tried as the new name of one that has gone.
const MAX_NEW_NAMES: usize = 50;

#[derive(Default)]
pub struct Watching {
    pub is_scan_wanted: bool,
    pub is_scanning: bool,
    /// Only scans lock it.
    pub watcher: Arc<Mutex<Watcher>>,
}

/// Each folder is watched by itself, since a recursive watch would take in `node_modules` too.
#[derive(Default)]
pub struct Watcher {
    system: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
}

fn concerns_schemas(event: &notify::Event) -> bool {
    let may_concern = |path: &PathBuf| {
        let is_hidden = workspace::file_name(path).starts_with('.');
        workspace::has_suffix(path, ".json")
            || path.is_dir()
            || (path.extension().is_none() && !is_hidden)
    };
    event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(may_concern))
}

impl Watcher {
    /// Says whether any of them is new.
    fn watch(
        &mut self,
        folders: HashSet<PathBuf>,
        on_change: impl Fn() + Send + 'static,
    ) -> notify::Result<bool> {
        let handler = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if concerns_schemas(&event) => on_change(),
            Ok(_) => {}
            Err(error) => log::warn!("Watching files: {error}"),
        };
        let system = match &mut self.system {
            Some(system) => system,
            None => self.system.insert(notify::recommended_watcher(handler)?),
        };
        for gone in self.folders.difference(&folders) {
            // A folder that was deleted has lost its watch already.
            system.unwatch(gone).ok();
        }
        for new in folders.difference(&self.folders) {
            if let Err(error) = system.watch(new, RecursiveMode::NonRecursive) {
                log::warn!("Cannot watch {}: {error}", new.display());
            }
        }
        let has_new = !folders.is_subset(&self.folders);
        self.folders = folders;
        Ok(has_new)
    }
}

/// The files named as schemas, or where there are none, every JSON file.
pub fn schema_files(folder: &Path) -> Result<Listing, StoreError> {
    let mut listing = project::list(folder);
    if listing.files.is_empty()
        && let Some(error) = listing.errors.pop()
    {
        return Err(error);
    }
    let is_named = |file: &PathBuf| workspace::has_suffix(file, SCHEMA_SUFFIX);
    if listing.files.iter().any(is_named) {
        listing.files.retain(is_named);
    }
    Ok(listing)
}

/// A document's files, as the window last knew them.
pub struct Tracked {
    document: DocumentId,
    path: PathBuf,
    origin: PathBuf,
    writes: Writes,
    base: Arc<Contents>,
}

impl Tracked {
    pub fn of(document: &Document) -> Option<Self> {
        let file = &document.file;
        Some(Self {
            document: document.id,
            path: file.path.clone()?,
            origin: file.origin()?,
            writes: file.writes,
            base: file.base.clone(),
        })
    }

    pub fn read(&self) -> DocumentReading {
        DocumentReading {
            document: self.document,
            writes: self.writes,
            reading: Reading::of(&self.path, &self.origin),
            moved_to: None,
        }
    }

    /// If its file is gone, the one new file with the same text is taken for it.
    fn read_or_follow(&self, new_files: &[&PathBuf], folder: Option<&Path>) -> DocumentReading {
        let found = self.read();
        let (Reading::Missing, Some(folder)) = (&found.reading, folder) else {
            return found;
        };
        let mut same = new_files.iter().take(MAX_NEW_NAMES).filter_map(|path| {
            match Reading::of(path, folder) {
                Reading::Found(disk) if disk.text == self.base.text => {
                    Some((path.to_path_buf(), disk))
                }
                _ => None,
            }
        });
        match (same.next(), same.next()) {
            (Some((path, disk)), None) => DocumentReading {
                reading: Reading::Found(disk),
                moved_to: Some(path),
                ..found
            },
            _ => found,
        }
    }
}

pub struct ScanRequest {
    pub folder: Option<PathBuf>,
    /// The files that are in the tree already.
    pub known: HashSet<PathBuf>,
    pub tracked: Vec<Tracked>,
}

impl ScanRequest {
    pub fn scan(
        self,
        watcher: &Mutex<Watcher>,
        on_change: impl Fn() + Clone + Send + 'static,
    ) -> Scan {
        let listing = self.folder.as_deref().map(|folder| {
            schema_files(folder).unwrap_or_else(|error| {
                log::warn!("{error}");
                Listing::default()
            })
        });
        let beside_documents = self
            .tracked
            .iter()
            .filter_map(|tracked| Some(tracked.path.parent()?.to_owned()));
        let below = listing
            .iter()
            .flat_map(|listing| listing.folders.iter().take(MAX_WATCHED_FOLDERS).cloned());
        let folders = beside_documents
            .chain(self.folder.clone())
            .filter(|folder| folder.is_dir())
            .chain(below)
            .collect();
        match lock(watcher).watch(folders, on_change.clone()) {
            // A file may have come between the listing and the watch.
            Ok(true) if listing.is_some() => on_change(),
            Ok(_) => {}
            Err(error) => log::warn!("Cannot watch files: {error}"),
        }

        let files = listing.iter().flat_map(|listing| &listing.files);
        let new_files: Vec<&PathBuf> = files.filter(|file| !self.known.contains(*file)).collect();
        let readings = self
            .tracked
            .iter()
            .map(|tracked| tracked.read_or_follow(&new_files, self.folder.as_deref()))
            .collect();
        Scan {
            listing: self.folder.zip(listing.map(|listing| listing.files)),
            readings,
        }
    }
}
