//! Renaming, moving and deleting a schema. Its lab file goes with it.

use std::fs;
use std::path::{Path, PathBuf};

use super::contents::read_lab;
use super::names::{file_name, has_suffix, lab_path, namesakes};
use super::project::{self, Project};
use super::references;
use crate::source::LAB_SUFFIX;
use crate::store::{self, StoreError};

/// The schema's lab file, if it has one that no other schema shares.
fn own_lab(schema: &Path) -> Option<PathBuf> {
    let lab = lab_path(schema);
    (lab.exists() && namesakes(schema).next().is_none()).then_some(lab)
}

/// Refuses a name whose schema or lab file is there already.
pub fn check_free(schema: &Path) -> Result<(), StoreError> {
    if has_suffix(schema, LAB_SUFFIX) {
        return Err(StoreError::content(
            schema,
            "that is the name of a lab file",
        ));
    }
    let mut places = [schema.to_owned(), lab_path(schema)]
        .into_iter()
        .chain(namesakes(schema));
    match places.find(|place| place.symlink_metadata().is_ok()) {
        Some(taken) => Err(StoreError::content(
            schema,
            format!("{} is there already", file_name(&taken)),
        )),
        None => Ok(()),
    }
}

/// Makes any folder that `to` needs, and replaces nothing. The `$ref`s from and to it in `project` follow.
pub fn rename(project: &Project, from: &Path, to: &Path) -> Result<(), StoreError> {
    check_free(to)?;
    store::create_parent(to)?;
    let referrers = references::after_move(project, from, to)?;
    let (lab, is_own_lab) = (lab_path(from), own_lab(from).is_some());
    // The old lab file goes last, so that a failure half way leaves each schema with one.
    if lab.exists() {
        fs::copy(&lab, lab_path(to)).map_err(StoreError::io("copy", &lab))?;
        keep_paths(&project::as_named(from)?, &project::as_named(to)?)?;
    }
    fs::rename(from, to).map_err(StoreError::io("move", from))?;
    for (path, bytes) in referrers {
        store::write_atomic(&path, bytes, store::Access::Usual)?;
    }
    if is_own_lab {
        fs::remove_file(&lab).map_err(StoreError::io("remove", &lab))?;
    }
    Ok(())
}

/// A lab file names other files from its own folder. One that cannot be read moves as it is.
fn keep_paths(from: &Path, to: &Path) -> Result<(), StoreError> {
    if let Ok(stored) = read_lab(&Project::of(to)?, to)
        && from.parent() != to.parent()
    {
        let mut lab = stored.lab.clone();
        lab.move_paths(Some(from), to);
        if lab != stored.lab {
            store::write_atomic(&lab_path(to), lab.text(), store::Access::Usual)?;
        }
    }
    Ok(())
}

pub fn trash(schema: &Path) -> Result<(), StoreError> {
    let files = std::iter::once(schema.to_owned()).chain(own_lab(schema));
    trash::delete_all(files).map_err(|error| {
        StoreError::content(
            schema,
            format!("it could not be moved to the trash: {error}"),
        )
    })
}
