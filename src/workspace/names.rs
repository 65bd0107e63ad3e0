//! How a schema's file and its lab file are named after each other.

use std::path::{Path, PathBuf};

use crate::source::{LAB_SUFFIX, SCHEMA_SUFFIX, SCHEMA_SUFFIXES};

pub fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn strip_suffix<'a>(file: &'a str, suffix: &str) -> Option<&'a str> {
    let (stem, end) = file.split_at_checked(file.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(stem)
}

/// In any letter case.
pub fn has_suffix(path: &Path, suffix: &str) -> bool {
    strip_suffix(&file_name(path), suffix).is_some()
}

pub fn is_named_schema(path: &Path) -> bool {
    SCHEMA_SUFFIXES
        .iter()
        .any(|suffix| has_suffix(path, suffix))
}

/// `NAME`, for `NAME.schema.json`, `NAME.json`, and the same in YAML.
pub fn name_of(path: &Path) -> String {
    let file = file_name(path);
    let mut suffixes = SCHEMA_SUFFIXES
        .into_iter()
        .chain([".json", ".yaml", ".yml"]);
    suffixes
        .find_map(|suffix| strip_suffix(&file, suffix))
        .unwrap_or(&file)
        .to_owned()
}

pub fn lab_path(schema_path: &Path) -> PathBuf {
    schema_path.with_file_name(name_of(schema_path) + LAB_SUFFIX)
}

/// For a lab file, the schema beside it; any other path as it is.
pub fn schema_path(path: &Path) -> PathBuf {
    match strip_suffix(&file_name(path), LAB_SUFFIX) {
        Some(name) => path.with_file_name(format!("{name}{SCHEMA_SUFFIX}")),
        None => path.to_owned(),
    }
}

/// Names that somebody may have given a schema's lab file by mistake.
pub(super) fn misnamed_lab_paths(schema_path: &Path) -> impl Iterator<Item = PathBuf> {
    let name = name_of(schema_path);
    let endings = [
        ".schema.lab.json",
        ".schema.json.lab.json",
        ".json.lab.json",
        ".Lab.json",
        ".LAB.JSON",
        ".labs.json",
        ".lab.jsonc",
        ".lab",
    ];
    endings
        .into_iter()
        .map(move |ending| schema_path.with_file_name(format!("{name}{ending}")))
}

/// The other files that have the same lab file as `path`, if they exist.
pub(super) fn namesakes(path: &Path) -> impl Iterator<Item = PathBuf> {
    let name = name_of(path);
    let all = [SCHEMA_SUFFIX, ".json"].map(|suffix| path.with_file_name(format!("{name}{suffix}")));
    all.into_iter().filter(move |other| {
        other.is_file() && !same_file::is_same_file(other, path).unwrap_or(false)
    })
}
