//! Walks a folder by its ignore files.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::names::{file_name, has_suffix};
use crate::source::{LAB_SUFFIX, Language};
use crate::store::{StoreError, lock};

/// What other tools download or build, whether or not a file says to ignore it.
const GENERATED_FOLDERS: [&str; 4] = ["node_modules", "target", "venv", "__pycache__"];
const DATA_SUFFIXES: [&str; 6] = [".json", ".jsonc", ".jsonl", ".yaml", ".yml", ".curl"];

/// What is in and below a folder, in order. Hidden and ignored files are not.
#[derive(Default)]
pub struct Listing {
    /// Every file that may hold a schema as data.
    pub files: Vec<PathBuf>,
    /// Those that are misnamed too.
    pub labs: Vec<PathBuf>,
    /// Python, TypeScript and JavaScript.
    pub code: Vec<PathBuf>,
    /// The folders below it that were looked into.
    pub folders: Vec<PathBuf>,
    /// The folders that were not looked into, each with the reason.
    pub skipped: Vec<(PathBuf, &'static str)>,
    pub errors: Vec<StoreError>,
}

/// Whether a change to this file can matter to a schema.
pub fn is_listed(path: &Path) -> bool {
    DATA_SUFFIXES.iter().any(|suffix| has_suffix(path, suffix))
        || Language::of(&file_name(path)).is_some()
}

pub fn list(folder: &Path) -> Listing {
    let listing = Mutex::new(Listing::default());
    let mut walker = WalkBuilder::new(folder);
    // One person's own ignore rules must not make their result differ from CI's.
    walker
        .require_git(false)
        .git_global(false)
        .add_custom_ignore_filename(".schemalabignore");
    walker.build_parallel().run(|| {
        Box::new(|entry| match entry {
            Ok(entry) if entry.depth() == 0 => WalkState::Continue,
            Ok(entry) => lock(&listing).add(entry),
            Err(error) => {
                lock(&listing)
                    .errors
                    .push(StoreError::content(folder, error));
                WalkState::Continue
            }
        })
    });
    let mut listing = std::mem::take(&mut *lock(&listing));
    for paths in [
        &mut listing.files,
        &mut listing.labs,
        &mut listing.code,
        &mut listing.folders,
    ] {
        paths.sort_unstable();
    }
    listing.skipped.sort_unstable();
    listing
}

impl Listing {
    fn add(&mut self, entry: DirEntry) -> WalkState {
        let (is_folder, is_link) = (
            entry.file_type().is_some_and(|kind| kind.is_dir()),
            entry.path_is_symlink(),
        );
        let path = entry.into_path();
        let name = file_name(&path);
        if is_folder && GENERATED_FOLDERS.contains(&name.as_str()) {
            self.skipped.push((path, "a folder of generated files"));
            return WalkState::Skip;
        } else if is_folder {
            self.folders.push(path);
        } else if is_link && path.is_dir() {
            self.skipped.push((path, "a link to a folder"));
        } else if [LAB_SUFFIX, ".labs.json", ".lab.jsonc", ".lab"]
            .iter()
            .any(|suffix| has_suffix(&path, suffix))
        {
            self.labs.push(path);
        } else if Language::of(&name).is_some() {
            self.code.push(path);
        } else if is_listed(&path) {
            self.files.push(path);
        }
        WalkState::Continue
    }
}
