//! Copies of unsaved edits, so that they outlive a crash or a closed window.
//! Each window writes to a folder of its own and keeps it locked; an unlocked folder has lost its window.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::contents::Contents;
use super::lab_file::MAX_LAB_BYTES;
use crate::store::{self, Access, StoreError};

const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unsaved {
    pub name: String,
    pub path: Option<PathBuf>,
    /// What the edits started from, to tell whether the file has changed since.
    pub base: Contents,
    pub edited: Contents,
    /// The request's body, where it was being typed and could not be read yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Edits {
    edits: Vec<Unsaved>,
}

/// What windows that are gone have left.
#[derive(Default)]
pub struct Recovered {
    pub edits: Vec<Unsaved>,
    /// A sentence on each copy that could not be read, and where it is now.
    pub problems: Vec<String>,
}

pub struct Recovery {
    folder: PathBuf,
    _lock: File,
}

impl Recovery {
    /// Starts this window's folder, and takes over the edits of windows that are gone.
    pub fn start(data: &Path) -> Result<(Self, Recovered), StoreError> {
        let root = data.join("unsaved");
        let folder = root.join(format!("{:016x}", fastrand::u64(..)));
        let lock_path = folder.join("lock");
        store::create_private_parent(&lock_path)?;
        let lock = File::create(&lock_path).and_then(|file| file.lock().map(|()| file));
        let recovery = Self {
            _lock: lock.map_err(StoreError::io("create", &lock_path))?,
            folder,
        };
        let (mut recovered, mut abandoned) = (Recovered::default(), Vec::new());
        for other in fs::read_dir(&root)
            .map_err(StoreError::io("list", &root))?
            .flatten()
            .map(|entry| entry.path())
        {
            let Some(lock) = File::open(other.join("lock"))
                .ok()
                .filter(|lock| lock.try_lock().is_ok())
            else {
                continue;
            };
            let path = other.join("edits.json");
            match read_edits(&path) {
                Ok(edits) => recovered.edits.extend(edits),
                // That one is for a newer Schemalab to bring back.
                Err(StoreError::Newer(_)) => continue,
                Err(error) => {
                    let aside = data.join(format!(
                        "damaged-edits-{}.json",
                        super::names::file_name(&other)
                    ));
                    fs::rename(&path, &aside).map_err(StoreError::io("move", &path))?;
                    recovered.problems.push(format!(
                        "Some unsaved edits could not be brought back, and are kept in {}. {error}",
                        aside.display()
                    ));
                }
            }
            abandoned.push((other, lock));
        }
        // Ours is written before theirs go, so there is never a moment with no copy.
        if !recovered.edits.is_empty() {
            recovery.keep(recovered.edits.clone())?;
        }
        for (other, _lock) in abandoned {
            fs::remove_dir_all(&other).map_err(StoreError::io("remove", &other))?;
        }
        Ok((recovery, recovered))
    }

    pub fn keep(&self, edits: Vec<Unsaved>) -> Result<(), StoreError> {
        let text = store::versioned_text(&Edits { edits }, VERSION);
        store::write_atomic(&self.folder.join("edits.json"), &text, Access::OwnerOnly)
    }
}

fn read_edits(path: &Path) -> Result<Vec<Unsaved>, StoreError> {
    match store::read_text_if_present(path, MAX_LAB_BYTES)? {
        Some(text) => Ok(store::parse_versioned::<Edits>(path, &text, VERSION)?.edits),
        None => Ok(Vec::new()),
    }
}
