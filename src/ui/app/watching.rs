//! Watches the open folder and files, and looks at them again when they change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::store::lock;
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::event::{DocumentReading, Scan};
use crate::ui::state::file::{Reading, Writes};
use crate::workspace::survey::{Entry, Survey};
use crate::workspace::{self, Contents, listing};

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
    pub survey: Survey,
    /// The open folder and its schemas, at the last look.
    listed: Option<(PathBuf, Vec<Entry>)>,
    system: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
}

fn concerns_schemas(event: &notify::Event) -> bool {
    let may_concern = |path: &PathBuf| {
        let is_hidden = workspace::file_name(path).starts_with('.');
        listing::is_listed(path)
            || workspace::cases::is_table(path)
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
        let reading = match Reading::of(&self.path, &self.origin) {
            // A copy that shares its cases takes no time to compare and to free on the drawing thread.
            Reading::Found(disk) if *disk == *self.base => {
                Reading::Found(Box::new(Contents::clone(&self.base)))
            }
            other => other,
        };
        DocumentReading {
            document: self.document,
            writes: self.writes,
            reading,
            moved_to: None,
        }
    }

    /// If its file is gone, the one new file with the same text is taken for it.
    fn read_or_follow(&self, new_files: &[&Path], folder: Option<&Path>) -> DocumentReading {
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
    pub tracked: Vec<Tracked>,
    /// What documents are generated from, or refer to.
    pub sources: Vec<PathBuf>,
}

impl ScanRequest {
    pub fn scan(
        self,
        watcher: &Mutex<Watcher>,
        on_change: impl Fn() + Clone + Send + 'static,
    ) -> Scan {
        let mut watcher = lock(watcher);
        let contained = self.folder.as_deref().and_then(|folder| {
            watcher
                .survey
                .of(folder)
                .inspect_err(|error| log::warn!("{error}"))
                .ok()
        });
        let (entries, below) = contained
            .map(|found| (found.entries, found.folders))
            .unwrap_or_default();
        let files = self
            .tracked
            .iter()
            .map(|tracked| &tracked.path)
            .chain(&self.sources);
        let beside_files = files.filter_map(|file| Some(file.parent()?.to_owned()));
        let folders = beside_files
            .chain(self.folder.clone())
            .filter(|folder| folder.is_dir())
            .chain(below.into_iter().take(MAX_WATCHED_FOLDERS));
        match watcher.watch(folders.collect(), on_change.clone()) {
            // A file may have come between the listing and the watch.
            Ok(true) => on_change(),
            Ok(false) => {}
            Err(error) => log::warn!("Cannot watch files: {error}"),
        }
        let known: HashSet<&Entry> = watcher
            .listed
            .iter()
            .flat_map(|(_, entries)| entries)
            .collect();
        let new_files: Vec<&Path> = entries
            .iter()
            .filter(|entry| !known.contains(entry))
            .map(Entry::file)
            .collect();
        let readings = self
            .tracked
            .iter()
            .map(|tracked| tracked.read_or_follow(&new_files, self.folder.as_deref()))
            .collect();
        let listing = self.folder.map(|folder| (folder, entries));
        let is_same = watcher.listed == listing;
        watcher.listed.clone_from(&listing);
        Scan {
            listing: if is_same { None } else { listing },
            readings,
        }
    }
}
