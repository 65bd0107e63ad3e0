//! Where things are kept, and the two ways of keeping them: whole files and SQLite.

mod database;
pub mod log;

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use serde_json::Value;

use crate::schema::text::{self, Document, Lines, Syntax};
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

    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Io { source, .. } if source.kind() == io::ErrorKind::NotFound)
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

/// Makes the folder that a file of the user's goes in.
pub fn create_parent(file: &Path) -> Result<(), StoreError> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder).map_err(StoreError::io("create", folder))
}

/// Reads a file of at most `limit` bytes; `-` is standard input.
pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, StoreError> {
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(fs::File::open(path).map_err(StoreError::io("read", path))?)
    };
    // Most schemas are then read in one call.
    let mut bytes = Vec::with_capacity(32 << 10);
    source
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(StoreError::io("read", path))?;
    if bytes.len() > limit {
        return Err(StoreError::TooLarge {
            path: path.to_owned(),
            limit,
        });
    }
    Ok(bytes)
}

/// The text in `bytes`, which came from `path`.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<String, StoreError> {
    text::decode(bytes).ok_or_else(|| StoreError::NotText(path.to_owned()))
}

pub fn read_text(path: &Path, limit: usize) -> Result<String, StoreError> {
    decode(path, &read_bytes(path, limit)?)
}

/// As [`read_text`], but a file that is not there is `None`.
pub fn read_text_if_present(path: &Path, limit: usize) -> Result<Option<String>, StoreError> {
    match read_text(path, limit) {
        Err(error) if error.is_not_found() => Ok(None),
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
pub fn write_atomic(
    path: &Path,
    content: impl AsRef<[u8]>,
    access: Access,
) -> Result<(), StoreError> {
    if access == Access::OwnerOnly {
        create_private_parent(path)?;
    }
    let write = || {
        let (mut file, target) = stand_in(path, access)?;
        file.write_all(content.as_ref())?;
        file.as_file().sync_all()?;
        file.persist(target).map(drop).map_err(|error| error.error)
    };
    write().map_err(StoreError::io("write", path))
}

/// Does all that [`write_atomic`] does but the replacing, to learn whether it would work.
pub fn try_writing(path: &Path) -> Result<(), StoreError> {
    let attempt = stand_in(path, Access::Usual).and_then(|(mut file, _)| file.write_all(b"\n"));
    attempt.map_err(StoreError::io("write", path))
}

/// A new file beside the one that `path` leads to, with its permissions, and that file's own path.
fn stand_in(path: &Path, access: Access) -> io::Result<(tempfile::NamedTempFile, PathBuf)> {
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let existing = fs::metadata(&target).ok();
    if existing
        .as_ref()
        .is_some_and(|existing| !existing.is_file())
    {
        return Err(io::Error::other("it is not a regular file"));
    } else if existing
        .as_ref()
        .is_some_and(|existing| existing.permissions().readonly())
    {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if access == Access::Usual {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    // The library's error names the temporary file, which means nothing to the user.
    let file = builder
        .tempfile_in(target.parent().unwrap_or(&target))
        .map_err(|error| io::Error::from(error.kind()))?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok((file, target))
}

/// Parses a JSON file of ours. A key that comes twice, as after a merge, would lose its first value.
pub fn parse_document(path: &Path, text: &str) -> Result<Document, StoreError> {
    let document =
        Document::parse(text, Syntax::Relaxed).map_err(|error| StoreError::content(path, error))?;
    if let Some(key) = document.repeated_keys.first() {
        let line = Lines::new(text).position(key.span.start).line;
        return Err(StoreError::content(
            path,
            format!(
                "line {line}: the key {} comes again further down. Join the two",
                &text[key.span.clone()]
            ),
        ));
    }
    Ok(document)
}

/// The content of a JSON file of ours, whose `version` must not be past `version`.
pub fn from_versioned<T: DeserializeOwned>(
    path: &Path,
    mut value: Value,
    version: u64,
) -> Result<T, StoreError> {
    let found = value
        .as_object_mut()
        .and_then(|members| members.shift_remove("version")?.as_u64());
    match found {
        None => Err(StoreError::content(
            path,
            format!("it needs \"version\": {version}"),
        )),
        Some(found) if found > version => Err(StoreError::Newer(path.to_owned())),
        Some(_) => serde_json::from_value(value).map_err(|error| StoreError::content(path, error)),
    }
}

pub fn parse_versioned<T: DeserializeOwned>(
    path: &Path,
    text: &str,
    version: u64,
) -> Result<T, StoreError> {
    from_versioned(path, parse_document(path, text)?.value, version)
}

/// Runs work that waits on a disk or a lock, or computes for long, where it holds up no other call.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) => match error.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            // The runtime is shutting down, and drops this future next.
            Err(_) => std::future::pending().await,
        },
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

/// The words of the innermost cause, which are the useful ones in a network error.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    let mut cause = error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    cause.to_string()
}
