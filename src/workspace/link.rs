//! A linked schema: an ordinary file, whose lab file names the source that it is generated from.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::names::file_name;
use super::paths;
use crate::source::{Language, SCHEMA_SUFFIX};

/// `FILE` or `FILE:Name`. In a lab file, FILE is relative to that file's folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Link {
    pub file: PathBuf,
    pub name: Option<String>,
}

impl Link {
    /// What the user typed, which may also be a file with a colon in its name.
    pub fn typed(path: &Path) -> Self {
        match path.to_str() {
            Some(text) if text.contains(':') && !path.exists() => text.to_owned().into(),
            _ => Self {
                file: path.to_owned(),
                name: None,
            },
        }
    }

    /// `None` unless it names a class in code.
    pub fn language(&self) -> Option<Language> {
        self.name.as_ref().and(Language::of(&file_name(&self.file)))
    }

    /// The file that gives it its name and its lab file. For a class, that is `Name.schema.json` beside the code, there or not.
    pub fn schema_path(&self) -> PathBuf {
        match (&self.name, self.language()) {
            (Some(name), Some(_)) => self.file.with_file_name(format!("{name}{SCHEMA_SUFFIX}")),
            _ => self.file.clone(),
        }
    }

    /// With its file from the root, given the schema whose lab file has it.
    pub fn absolute(&self, schema: &Path) -> Self {
        Self {
            file: paths::beside(schema, &self.file),
            name: self.name.clone(),
        }
    }

    /// As the lab file of `schema` writes it. Both paths are from the root.
    pub fn relative_to(&self, schema: &Path) -> Self {
        Self {
            file: paths::relative(schema, &self.file).into(),
            name: self.name.clone(),
        }
    }
}

impl From<String> for Link {
    fn from(text: String) -> Self {
        match text.rsplit_once(':') {
            Some((file, name))
                if file.contains('.') && !name.is_empty() && !name.contains(['/', '\\']) =>
            {
                Self {
                    file: file.into(),
                    name: Some(name.to_owned()),
                }
            }
            _ => Self {
                file: text.into(),
                name: None,
            },
        }
    }
}

impl From<Link> for String {
    /// With forward slashes, which every teammate's system reads.
    fn from(link: Link) -> Self {
        link.to_string().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        match &self.name {
            Some(name) => write!(f, ":{name}"),
            None => Ok(()),
        }
    }
}
