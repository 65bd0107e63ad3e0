//! Reading and saving the two files of one schema.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::lab_file::{LabFile, MAX_LAB_BYTES, StoredLab};
use super::names::{file_name, has_suffix, lab_path, misnamed_lab_paths, namesakes};
use super::project::{Project, is_stream};
use crate::schema::text::MAX_BYTES;
use crate::source::{LAB_SUFFIX, SCHEMA_SUFFIX};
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

/// What the two files of one schema hold.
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
        Ok(Self {
            text: project.read_text(path, MAX_BYTES)?,
            lab: read_lab(project, path)?.lab,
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
        let lab = read_lab(project, path)?.lab;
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
        if is_lab_changing {
            // Or the schema could be saved and its lab file not.
            store::try_writing(&lab_path)?;
        }
        if text.as_ref() != Some(&self.text) {
            store::write_atomic(path, &self.text, Access::Usual)?;
        }
        if is_lab_changing {
            store::write_atomic(&lab_path, self.lab.text(), Access::Usual)?;
        }
        Ok(())
    }
}
