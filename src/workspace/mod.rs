//! A folder of schemas, each with its `.lab.json`. These files never hold a URL or a key.

pub mod cases;
pub mod examples;
mod lab_file;
pub mod recovery;

use std::path::{Path, PathBuf};

use crate::schema::text::MAX_BYTES;
use crate::store::{self, Access, StoreError};
pub use lab_file::{Draft, LabFile, Mode};

pub const SCHEMA_SUFFIX: &str = ".schema.json";
const LAB_SUFFIX: &str = ".lab.json";
/// Room for the 100,000 cases that one file may hold.
const MAX_LAB_BYTES: usize = 256 << 20;

/// `NAME`, for `NAME.schema.json` or `NAME.json`.
pub fn name_of(path: &Path) -> String {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    strip_suffix(&file, SCHEMA_SUFFIX)
        .or_else(|| strip_suffix(&file, ".json"))
        .unwrap_or(&file)
        .to_owned()
}

fn strip_suffix<'a>(file: &'a str, suffix: &str) -> Option<&'a str> {
    let (stem, end) = file.split_at_checked(file.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(stem)
}

pub fn lab_path(schema_path: &Path) -> PathBuf {
    schema_path.with_file_name(name_of(schema_path) + LAB_SUFFIX)
}

/// For a lab file, the schema beside it; any other path as it is.
pub fn schema_path(path: &Path) -> PathBuf {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    strip_suffix(&file, LAB_SUFFIX).map_or(path.to_owned(), |name| {
        path.with_file_name(format!("{name}{SCHEMA_SUFFIX}"))
    })
}

/// The `*.schema.json` files in and below `folder`, in order, leaving out hidden and build folders.
pub fn schema_files(folder: &Path) -> Result<Vec<PathBuf>, StoreError> {
    json_files(folder, |file| strip_suffix(file, SCHEMA_SUFFIX).is_some())
}

/// As [`schema_files`], or where there is none, every `.json` file that is not a lab file.
pub fn likely_schema_files(folder: &Path) -> Result<Vec<PathBuf>, StoreError> {
    let named = schema_files(folder)?;
    let is_other = |file: &str| {
        strip_suffix(file, ".json").is_some() && strip_suffix(file, LAB_SUFFIX).is_none()
    };
    if named.is_empty() {
        json_files(folder, is_other)
    } else {
        Ok(named)
    }
}

fn json_files(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>, StoreError> {
    let skipped = |name: &str| name.starts_with('.') || ["node_modules", "target"].contains(&name);
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter();
    let mut files = Vec::new();
    for entry in entries
        .filter_entry(|entry| entry.depth() == 0 || !skipped(&entry.file_name().to_string_lossy()))
    {
        let entry = entry.map_err(|error| StoreError::io("list", folder)(error.into()))?;
        if !entry.file_type().is_dir() && wanted(&entry.file_name().to_string_lossy()) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// The lab file beside a schema, or the defaults where there is none.
pub fn read_lab(schema_path: &Path) -> Result<LabFile, StoreError> {
    let path = lab_path(schema_path);
    match store::read_text_if_present(&path, MAX_LAB_BYTES)? {
        Some(text) => LabFile::parse(&path, &text),
        None => Ok(LabFile::default()),
    }
}

/// What the two files of one schema hold.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Contents {
    pub text: String,
    pub lab: LabFile,
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("The file changed on disk since it was opened")]
    Conflict(Box<Contents>),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Contents {
    pub fn read(path: &Path) -> Result<Self, StoreError> {
        Ok(Self {
            text: store::read_text(path, MAX_BYTES)?,
            lab: read_lab(path)?,
        })
    }

    /// Writes whichever of the two files differs. If the disk no longer holds `expected`, nothing is written.
    pub fn write(&self, path: &Path, expected: Option<&Self>) -> Result<(), SaveError> {
        let text = store::read_text_if_present(path, MAX_BYTES)?;
        let lab = read_lab(path)?;
        if let (Some(text), Some(expected)) = (&text, expected)
            && ((*text != expected.text && *text != self.text)
                || (lab != expected.lab && lab != self.lab))
        {
            return Err(SaveError::Conflict(Box::new(Self {
                text: text.clone(),
                lab,
            })));
        }
        if text.as_ref() != Some(&self.text) {
            store::write_atomic(path, &self.text, Access::Usual)?;
        }
        if lab != self.lab {
            store::write_atomic(&lab_path(path), &self.lab.text(), Access::Usual)?;
        }
        Ok(())
    }
}
