//! Where things are kept, and the two ways of keeping them: whole files and SQLite.

mod database;

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::schema::text;
pub use database::Database;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("Cannot {action} {}: {source}", .path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{} is larger than the limit of {} MB", .path.display(), .limit >> 20)]
    TooLarge { path: PathBuf, limit: usize },
    #[error("{} is not UTF-8 or UTF-16 text. Save it as UTF-8.", .0.display())]
    NotText(PathBuf),
    #[error("{}: {message}", .path.display())]
    Content { path: PathBuf, message: String },
    #[error("{} was written by a newer Schemalab. Update Schemalab to open it; it has not been changed.", .0.display())]
    Newer(PathBuf),
    #[error("{} is damaged ({source}). Move it aside and Schemalab will start a new one.", .path.display())]
    Damaged {
        path: PathBuf,
        source: rusqlite::Error,
    },
    #[error("Cannot use {}: {source}", .path.display())]
    Database {
        path: PathBuf,
        source: rusqlite::Error,
    },
    #[error("This account has no home folder. Set SCHEMALAB_HOME.")]
    NoHome,
}

impl StoreError {
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            action,
            path: path.to_owned(),
            source,
        }
    }

    pub fn content(path: &Path, message: impl ToString) -> Self {
        Self::Content {
            path: path.to_owned(),
            message: message.to_string(),
        }
    }
}

/// The folders of one installation.
#[derive(Clone, Debug)]
pub struct Home {
    /// Providers, prices, ledger and history.
    pub data: PathBuf,
    /// Downloaded models.
    pub models: PathBuf,
}

impl Home {
    pub fn locate() -> Result<Self, StoreError> {
        let platform =
            directories::ProjectDirs::from("", "", "schemalab").ok_or(StoreError::NoHome)?;
        let chosen = std::env::var_os("SCHEMALAB_HOME").filter(|path| !path.is_empty());
        let data = chosen.map_or_else(|| platform.data_dir().to_owned(), PathBuf::from);
        Ok(Self {
            data,
            models: platform.cache_dir().join("models"),
        })
    }
}

/// Makes the folder that `file` goes in. What it makes, only the owner can read.
pub fn create_private_parent(file: &Path) -> Result<(), StoreError> {
    let folder = file.parent().unwrap_or(file);
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(folder)
        .map_err(StoreError::io("create", folder))
}

/// Reads a text file of at most `limit` bytes; `-` is standard input.
pub fn read_text(path: &Path, limit: usize) -> Result<String, StoreError> {
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(limit as u64 + 1).read_to_end(&mut bytes);
    let outcome = if path == "-" {
        read(&mut io::stdin())
    } else {
        fs::File::open(path).and_then(|mut file| read(&mut file))
    };
    if outcome.map_err(StoreError::io("read", path))? > limit {
        return Err(StoreError::TooLarge {
            path: path.to_owned(),
            limit,
        });
    }
    text::decode(&bytes).ok_or_else(|| StoreError::NotText(path.to_owned()))
}

/// As [`read_text`], but a file that is not there is `None`.
pub fn read_text_if_present(path: &Path, limit: usize) -> Result<Option<String>, StoreError> {
    match read_text(path, limit) {
        Err(StoreError::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// As the user's other files.
    Usual,
    OwnerOnly,
}

/// Replaces a file in one step, so that a crash leaves either the old content or the new.
pub fn write_atomic(path: &Path, content: &str, access: Access) -> Result<(), StoreError> {
    if access == Access::OwnerOnly {
        create_private_parent(path)?;
    }
    let write = || {
        // Through a link, not over it.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        if access == Access::Usual {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let mut file = builder.tempfile_in(path.parent().unwrap_or(&path))?;
        if let Ok(existing) = fs::metadata(&path) {
            if existing.permissions().readonly() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(content.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().map_err(StoreError::io("write", path))
}

/// Parses a JSON file of ours, whose `version` must not be past `version`.
pub fn parse_versioned<T: DeserializeOwned>(
    path: &Path,
    text: &str,
    version: u64,
) -> Result<T, StoreError> {
    let mut value = text::parse_value(text).map_err(|error| StoreError::content(path, error))?;
    match value
        .as_object_mut()
        .and_then(|members| members.shift_remove("version")?.as_u64())
    {
        None => Err(StoreError::content(
            path,
            format!("it needs \"version\": {version}"),
        )),
        Some(found) if found > version => Err(StoreError::Newer(path.to_owned())),
        Some(_) => serde_json::from_value(value).map_err(|error| StoreError::content(path, error)),
    }
}

/// The text of such a file: the version first, then the fields in a stable order.
pub fn versioned_text<T: Serialize>(content: &T, version: u64) -> String {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        version: u64,
        #[serde(flatten)]
        content: &'a T,
    }
    serde_json::to_string_pretty(&Versioned { version, content }).expect("our own types serialise")
        + "\n"
}

/// Locks a mutex whose data stays sound even if an earlier holder panicked.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
