//! The one place that confines paths, so that a teammate's folder is safe to open.
//! Its links may not lead out of the project or to a hidden file, and only regular files are read.

use std::path::{Component, Path, PathBuf};

use crate::store::{self, StoreError};

/// The Git repository that holds a file, or else its own folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    /// With no link in it.
    root: PathBuf,
}

impl Project {
    /// The project around a file or folder that the user named.
    pub fn of(path: &Path) -> Result<Self, StoreError> {
        let named = as_named(path)?;
        let folder = if named.is_dir() {
            &named
        } else {
            named.parent().unwrap_or(&named)
        };
        let root = folder
            .ancestors()
            .find(|above| above.join(".git").exists())
            .unwrap_or(folder);
        Ok(Self {
            root: root.canonicalize().map_err(StoreError::io("open", path))?,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Refuses `path` unless what it leads to is in the project, and hidden no further than `path` itself shows.
    pub fn confine(&self, path: &Path) -> Result<(), StoreError> {
        self.confine_named_by(path, path).map(drop)
    }

    /// As [`Self::confine`], for a `path` that the file `by` names, and so may be hidden no further than that is. It gives the real path.
    pub fn confine_named_by(&self, by: &Path, path: &Path) -> Result<PathBuf, StoreError> {
        let real = path
            .canonicalize()
            .map_err(|error| match path.is_symlink() {
                true => {
                    StoreError::content(path, format!("it is a link that leads nowhere ({error})"))
                }
                false => StoreError::io("read", path)(error),
            })?;
        let Ok(inside) = real.strip_prefix(&self.root) else {
            return Err(StoreError::content(
                path,
                format!(
                    "it leads out of the project at {}, so it is not used",
                    self.root.display()
                ),
            ));
        };
        let named = as_named(by)?;
        let is_unnamed_and_hidden = |part: Component| {
            part.as_os_str().as_encoded_bytes().starts_with(b".")
                && !named.components().any(|own| own == part)
        };
        if inside.components().any(is_unnamed_and_hidden) {
            return Err(StoreError::content(
                path,
                "it leads to a hidden file, so it is not used",
            ));
        }
        Ok(real)
    }

    /// For a folder that a file names, and the user did not: it and all that is directly in it must be in the project.
    pub fn confine_folder(&self, folder: &Path) -> Result<(), StoreError> {
        let real = folder
            .canonicalize()
            .map_err(StoreError::io("open", folder))?;
        let is_hidden = |inside: &Path| {
            inside
                .components()
                .any(|part| part.as_os_str().as_encoded_bytes().starts_with(b"."))
        };
        if real.strip_prefix(&self.root).map_or(true, is_hidden) {
            return Err(StoreError::content(
                folder,
                "it is hidden, or outside the project",
            ));
        }
        for entry in real.read_dir().map_err(StoreError::io("list", folder))? {
            self.confine(&entry.map_err(StoreError::io("list", folder))?.path())?;
        }
        Ok(())
    }

    pub fn read_bytes(&self, path: &Path, limit: usize) -> Result<Vec<u8>, StoreError> {
        if !is_stream(path) {
            self.confine(path)?;
            if path.is_dir() {
                return Err(StoreError::content(
                    path,
                    "it is a folder, and a file is needed here",
                ));
            } else if !path.is_file() {
                return Err(StoreError::content(path, "it is not a regular file"));
            }
        }
        store::read_bytes(path, limit)
    }

    pub fn read_text(&self, path: &Path, limit: usize) -> Result<String, StoreError> {
        store::decode(path, &self.read_bytes(path, limit)?)
    }

    /// For a file that a walk of the project found. Only a link can lead anywhere else, and confining a path is slow.
    pub fn read_listed(&self, path: &Path, limit: usize) -> Result<String, StoreError> {
        if path.symlink_metadata().is_ok_and(|file| file.is_file()) {
            store::read_text(path, limit)
        } else {
            self.read_text(path, limit)
        }
    }

    pub fn read_text_if_present(
        &self,
        path: &Path,
        limit: usize,
    ) -> Result<Option<String>, StoreError> {
        if path
            .symlink_metadata()
            .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
        {
            return Ok(None);
        }
        self.read_text(path, limit).map(Some)
    }
}

/// Standard input, or a pipe that the user's shell made. It has no lab file and no project.
pub fn is_stream(path: &Path) -> bool {
    path == "-"
        || path == "/dev/stdin"
        || path
            .parent()
            .is_some_and(|folder| folder == "/dev/fd" || folder == "/proc/self/fd")
}

/// `path` from the root. Links are left as they are, except before a `..`, which cannot be understood without them.
pub fn as_named(path: &Path) -> Result<PathBuf, StoreError> {
    let absolute = std::path::absolute(path).map_err(StoreError::io("open", path))?;
    let Some(climbed) = absolute.ancestors().find(|above| above.ends_with("..")) else {
        return Ok(absolute);
    };
    let rest = absolute.strip_prefix(climbed).unwrap_or(&absolute);
    Ok(climbed
        .canonicalize()
        .map_err(StoreError::io("open", path))?
        .join(rest))
}

/// `path` with no link in it, as history knows a file. The file itself may be gone.
pub fn resolved(path: &Path) -> PathBuf {
    let in_its_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize()
        .ok()
        .or_else(in_its_folder)
        .unwrap_or_else(|| path.to_owned())
}
