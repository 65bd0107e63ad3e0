//! The cache folder: where each model lives, and the steps from its name to a loaded model.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::download::Repository;
use super::hub::Hub;
use super::model::Model;
use super::{
    DEFAULT_MODEL, Error, MODELS, Preparing, Presence, Progress, blocking, convert, packed,
};

const DOWNLOADS: &str = "download";

pub struct Store {
    folder: PathBuf,
    hub: Hub,
}

enum Source {
    Folder(PathBuf),
    Repository(Repository),
}

/// One model's place in the cache.
pub struct Entry {
    source: Source,
    folder: PathBuf,
    pub packed: PathBuf,
}

impl Store {
    pub fn new(folder: PathBuf, hub: Hub) -> Self {
        Self { folder, hub }
    }

    pub fn presence(&self, model: &str) -> Presence {
        match self.entry(model) {
            Ok(Entry {
                source: Source::Repository(repository),
                folder,
                packed,
            }) if !packed.exists() && repository.shared_copy().is_none() => {
                let fetched = files(&folder.join(DOWNLOADS))
                    .iter()
                    .map(|(_, about)| about.len())
                    .sum();
                let offered = MODELS.iter().find(|offered| offered.id == model);
                Presence::Missing {
                    download_bytes: offered
                        .map(|offered| offered.download_bytes.saturating_sub(fetched)),
                }
            }
            _ => Presence::Ready,
        }
    }

    pub fn entry(&self, model: &str) -> Result<Entry, Error> {
        let (source, name, version) = if Path::new(model).is_dir() {
            let path = fs::canonicalize(model).map_err(Error::at(Path::new(model)))?;
            let name = format!("folder-{}", short_hash(path.as_os_str().as_encoded_bytes()));
            // Naming the packed file after the folder's contents makes an edited model convert again.
            let stamps = files(&path)
                .into_iter()
                .map(|(path, about)| (path, about.len(), about.modified().ok()));
            let version = short_hash(format!("{:?}", stamps.collect::<Vec<_>>()).as_bytes());
            (Source::Folder(path), name, version)
        } else if let Some(repository) = Repository::new(&self.hub, model) {
            (
                Source::Repository(repository),
                model.replace('/', "--"),
                "main".to_owned(),
            )
        } else {
            return Err(Error::Unsupported(format!(
                "`{model}` is neither a folder nor a Hugging Face repository such as {DEFAULT_MODEL}"
            )));
        };
        let folder = self.folder.join(name);
        Ok(Entry {
            source,
            packed: folder.join(format!("{version}.{}", packed::EXTENSION)),
            folder,
        })
    }
}

impl Entry {
    /// Makes sure that the packed file exists.
    pub async fn prepare(&self, progress: Progress<'_>) -> Result<(), Error> {
        if self.packed.exists() {
            return Ok(());
        }
        let lock = self.lock(progress).await?;
        if self.packed.exists() {
            return Ok(());
        }
        let downloads = self.folder.join(DOWNLOADS);
        let source = match &self.source {
            Source::Folder(path) => path.clone(),
            Source::Repository(repository) => match repository.shared_copy() {
                Some(copy) => copy,
                None => {
                    repository.download(&downloads, progress).await?;
                    downloads.clone()
                }
            },
        };
        progress(Preparing::Converting);
        let (folder, target) = (self.folder.clone(), self.packed.clone());
        blocking(move |cancel| {
            let _held_until_done = lock;
            convert::convert(&source, &target, cancel)?;
            // Leftovers only waste space, so failing to remove them is no reason to fail the call.
            if let Err(error) = fs::remove_dir_all(&downloads)
                && downloads.exists()
            {
                log::warn!("Cannot remove {}: {error}", downloads.display());
            }
            for (path, _) in files(&folder) {
                if path != target
                    && path.extension().is_some()
                    && let Err(error) = fs::remove_file(&path)
                {
                    log::warn!("Cannot remove {}: {error}", path.display());
                }
            }
            Ok(())
        })
        .await
    }

    /// Loads the packed file. A damaged one is rebuilt from its folder; a new download is left to the user.
    pub async fn load(&self, progress: Progress<'_>) -> Result<Model, Error> {
        match (self.load_or_remove(progress).await, &self.source) {
            (Err(Error::Damaged(_)), Source::Folder(_)) => {
                self.prepare(progress).await?;
                self.load_or_remove(progress).await
            }
            (loaded, _) => loaded,
        }
    }

    async fn load_or_remove(&self, progress: Progress<'_>) -> Result<Model, Error> {
        progress(Preparing::Loading);
        let path = self.packed.clone();
        let loaded = blocking(move |_| Model::load(path)).await;
        if let Err(Error::Damaged(path)) = &loaded {
            fs::remove_file(path).map_err(Error::at(path))?;
        }
        loaded
    }

    /// Shuts other processes out of this entry. The system releases the lock if its holder dies.
    async fn lock(&self, progress: Progress<'_>) -> Result<File, Error> {
        fs::create_dir_all(&self.folder).map_err(Error::at(&self.folder))?;
        let path = self.folder.join("lock");
        let file = File::create(&path).map_err(Error::at(&path))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => progress(Preparing::Queued),
                Err(TryLockError::Error(error)) => return Err(Error::at(&path)(error)),
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}

/// The visible files directly in `folder`, by name.
fn files(folder: &Path) -> Vec<(PathBuf, fs::Metadata)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let described =
        visible.filter_map(|entry| Some((entry.path(), fs::metadata(entry.path()).ok()?)));
    let mut files: Vec<_> = described.filter(|(_, about)| about.is_file()).collect();
    files.sort_by(|a, b| a.0.cmp(&b.0));
    files
}

fn short_hash(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..8])
}
