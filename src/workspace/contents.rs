//! Reading and saving the two files of one schema.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cases::{self, Guide, Imported};
use super::lab_file::{CaseFile, LabFile, MAX_LAB_BYTES, StoredLab};
use super::library::Library;
use super::names::{file_name, has_suffix, lab_path, misnamed_lab_paths, namesakes};
use super::paths;
use super::project::{Project, is_stream};
use crate::schema::Schema;
use crate::schema::text::MAX_BYTES;
use crate::source::{self, LAB_SUFFIX, SCHEMA_SUFFIX};
use crate::store::{self, Access, StoreError};

/// The lab file beside a schema, or the defaults where there is none.
pub fn read_lab(project: &Project, schema_path: &Path) -> Result<StoredLab, StoreError> {
    if is_stream(schema_path) {
        return Ok(StoredLab::default());
    }
    let path = lab_path(schema_path);
    if let Some(text) = project.read_text_if_present(&path, MAX_LAB_BYTES)? {
        return StoredLab::parse(&path, &text);
    }
    match misnamed_lab_paths(schema_path).find(|misnamed| misnamed.is_file()) {
        Some(misnamed) => Err(StoreError::content(
            &misnamed,
            format!(
                "it would not be read under this name. Rename it {}",
                file_name(&path)
            ),
        )),
        None => Ok(StoredLab::default()),
    }
}

/// The cases in the file that `lab` names, if it names one. `path` is its schema's.
pub fn read_case_file(
    project: &Project,
    path: &Path,
    lab: &LabFile,
    schema: &Schema,
) -> Result<Option<Imported>, StoreError> {
    let Some(file) = &lab.case_file else {
        return Ok(None);
    };
    cases::read(
        project,
        &case_path(project, path, file)?,
        &Guide::new(schema, &lab.request.messages, &file.columns),
    )
    .map(Some)
}

fn case_path(
    project: &Project,
    schema_path: &Path,
    file: &CaseFile,
) -> Result<PathBuf, StoreError> {
    let path = paths::beside(schema_path, Path::new(&file.path));
    project.confine_named_by(schema_path, &path)?;
    Ok(path)
}

/// The schema in `text`, as far as it tells what a column is. One that does not parse tells nothing.
fn schema_in(project: &Project, path: &Path, text: &str) -> Schema {
    let found = source::read(text, &file_name(path))
        .ok()
        .and_then(|mut source| {
            let mut found = source.schemas.pop()?;
            Library::new(project.clone()).bundle(path, source.value(), &mut found);
            Some(found.schema)
        });
    found.unwrap_or_else(|| Schema::new(true.into()))
}

/// The lab file with its cases, wherever those are.
fn read_whole_lab(project: &Project, path: &Path, text: &str) -> Result<LabFile, StoreError> {
    let mut lab = read_lab(project, path)?.lab;
    if lab.case_file.is_some()
        && let Some(imported) =
            read_case_file(project, path, &lab, &schema_in(project, path, text))?
    {
        lab.cases = imported.cases;
    }
    Ok(lab)
}

/// What the files of one schema hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub text: String,
    pub lab: LabFile,
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("The file changed on disk since it was opened")]
    Conflict(Box<Contents>),
    #[error(
        "{lab} has the messages, rules and cases of {owner}, and this would replace them. Choose another name."
    )]
    OthersLab { lab: String, owner: String },
    #[error("That is the name of a lab file. A schema's name ends in {SCHEMA_SUFFIX}.")]
    LabName,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Contents {
    pub fn read(project: &Project, path: &Path) -> Result<Self, StoreError> {
        let text = project.read_text(path, MAX_BYTES)?;
        Ok(Self {
            lab: read_whole_lab(project, path, &text)?,
            text,
        })
    }

    /// Writes whichever of the two files differs. `opened` is what this path held when it was read:
    /// if the disk no longer holds that, nothing is written. It is `None` for a new name.
    pub fn write(
        &self,
        project: &Project,
        path: &Path,
        opened: Option<&Self>,
    ) -> Result<(), SaveError> {
        if has_suffix(path, LAB_SUFFIX) {
            return Err(SaveError::LabName);
        }
        let text = project.read_text_if_present(path, MAX_BYTES)?;
        let lab = read_whole_lab(project, path, text.as_ref().unwrap_or(&self.text))?;
        let lab_path = lab_path(path);
        let is_lab_changing = lab != self.lab;
        // `NAME.schema.json` has the better claim to a lab file that `NAME.json` shares with it.
        let has_own_claim = opened.is_some() && has_suffix(path, SCHEMA_SUFFIX);
        let replaces_a_lab = opened.is_none() && lab != LabFile::default();
        let namesake = namesakes(path)
            .find(|other| !has_own_claim && (replaces_a_lab || has_suffix(other, SCHEMA_SUFFIX)));
        if is_lab_changing && (replaces_a_lab || namesake.is_some()) {
            let owner = match (namesake, &text) {
                (Some(other), _) => file_name(&other),
                (None, Some(_)) => format!("the present {}", file_name(path)),
                (None, None) => "an earlier schema".into(),
            };
            return Err(SaveError::OthersLab {
                lab: file_name(&lab_path),
                owner,
            });
        }
        if let Some(opened) = opened
            && (text.is_some() || lab_path.exists())
        {
            let text = text.as_ref().unwrap_or(&opened.text);
            let is_text_in_conflict = *text != opened.text && *text != self.text;
            if is_text_in_conflict || (lab != opened.lab && is_lab_changing) {
                return Err(SaveError::Conflict(Box::new(Self {
                    text: text.clone(),
                    lab,
                })));
            }
        }
        let new_cases = if is_lab_changing {
            self.changed_case_file(project, path, text.as_ref().unwrap_or(&self.text), &lab)?
        } else {
            None
        };
        let is_lab_changing = is_lab_changing && lab.text() != self.lab.text();
        if is_lab_changing {
            // Or the schema could be saved and its lab file not.
            store::try_writing(&lab_path)?;
        }
        if let Some((case_path, bytes)) = new_cases {
            store::write_atomic(&case_path, bytes, Access::Usual)?;
        }
        if text.as_ref() != Some(&self.text) {
            store::write_atomic(path, &self.text, Access::Usual)?;
        }
        if is_lab_changing {
            store::write_atomic(&lab_path, self.lab.text(), Access::Usual)?;
        }
        Ok(())
    }

    /// The case file's path and new bytes, unless it has these cases already. The disk has `old_text` and `old_lab`.
    fn changed_case_file(
        &self,
        project: &Project,
        path: &Path,
        old_text: &str,
        old_lab: &LabFile,
    ) -> Result<Option<(PathBuf, Vec<u8>)>, StoreError> {
        let Some(file) = &self.lab.case_file else {
            return Ok(None);
        };
        let case_path = case_path(project, path, file)?;
        let schema = schema_in(project, path, &self.text);
        let after = Guide::new(&schema, &self.lab.request.messages, &file.columns);
        if cases::read(project, &case_path, &after).is_ok_and(|held| held.cases == self.lab.cases) {
            return Ok(None);
        }
        let old_schema = schema_in(project, path, old_text);
        let earlier = old_lab
            .case_file
            .as_ref()
            .filter(|old| old.path == file.path)
            .map(|old| Guide::new(&old_schema, &old_lab.request.messages, &old.columns));
        let bytes = cases::with_cases(
            project,
            &case_path,
            &self.lab.cases,
            [earlier.as_ref().unwrap_or(&after), &after],
        )?;
        Ok(Some((case_path, bytes)))
    }
}
