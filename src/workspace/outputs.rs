//! Files that results are written to. None may replace something that the user brought.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::names::has_suffix;
use super::project::as_named;
use crate::source::{LAB_SUFFIX, SCHEMA_SUFFIX};
use crate::store::{self, StoreError};

/// Whether two paths lead to one file, or would once it exists.
pub fn is_same_place(a: &Path, b: &Path) -> bool {
    let place = |path: &Path| {
        let named = as_named(path).ok()?;
        // Some file systems ignore letter case.
        Some((
            named.parent()?.canonicalize().ok()?,
            named.file_name()?.to_ascii_lowercase(),
        ))
    };
    // Asking whether two files are one opens them, which would hang on a pipe.
    let is_one_file = a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false);
    is_one_file || place(a).is_some_and(|first| Some(first) == place(b))
}

/// Refuses `path` for results unless it can be written, and is none of `inputs`, a schema or a lab file.
pub fn check(path: &Path, inputs: &[PathBuf]) -> Result<(), StoreError> {
    let refuse = |why: &str| Err(StoreError::content(path, why));
    if let Some(input) = inputs.iter().find(|input| is_same_place(path, input)) {
        return refuse(&format!(
            "the results would overwrite {}, which is an input. Write them to another file",
            input.display()
        ));
    } else if has_suffix(path, LAB_SUFFIX) {
        return refuse("that is the name of a lab file. Write the results to another file");
    } else if has_suffix(path, SCHEMA_SUFFIX) && path.exists() {
        return refuse("the results would overwrite a schema. Write them to another file");
    } else if path.is_symlink() {
        return refuse(
            "it is a link, and results are not written through one. Name the file itself",
        );
    }
    store::try_writing(path)
}

/// Where nobody is asked before a file is replaced: refuses one that holds anything but earlier results.
/// `is_results` knows those by their start.
pub fn check_content(path: &Path, is_results: impl Fn(&str) -> bool) -> Result<(), StoreError> {
    const SNIFFED_BYTES: u64 = 4096;
    let mut start = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut start));
    match read {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        other => other.map_err(StoreError::io("read", path))?,
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&start);
    if !text.trim().is_empty() && !is_results(&text) {
        return Err(StoreError::content(
            path,
            "the results would overwrite it, and it holds something other than Schemalab's earlier results. Write them to another file, or delete it first",
        ));
    }
    Ok(())
}
