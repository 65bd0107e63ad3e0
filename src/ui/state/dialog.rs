//! The dialogs, as data. One is open at a time.

use std::path::PathBuf;
use std::sync::Arc;

use super::document::DocumentId;
use super::history::Erasure;
use crate::lab::cases::Results;
use crate::lab::report::{self, Include, Subject};
use crate::lab::tables;
use crate::run::{Purse, Run};
use crate::schema::Dialect;
use crate::schema::lint::Finding;

#[derive(Clone)]
pub enum Dialog {
    Confirm(Question),
    /// How the disk's version differs.
    Conflict(DocumentId),
    Fix(DocumentId, FixScope),
    Import,
    Name(Naming),
    Palette,
    /// A typed path, starting from this one.
    Path(Purpose, PathBuf),
    Providers(DocumentId),
    Report(Arc<Subject>),
    Run(Arc<Run>),
    Shrink(DocumentId),
    SideBySide(DocumentId),
    Wallet(Purse),
}

#[derive(Clone)]
pub enum Question {
    Discard(DocumentId),
    Trash(DocumentId),
    Erase(Erasure),
    RemoveProvider(String),
    Trust(PathBuf),
}

#[derive(Clone)]
pub enum FixScope {
    /// One finding, made on this revision of the text.
    One(u64, Box<Finding>),
    Dialects(Vec<Dialect>),
}

/// What a name and a folder are asked for.
#[derive(Clone)]
pub enum Naming {
    NewIn(PathBuf),
    Move(DocumentId),
    Duplicate(DocumentId),
}

/// What a path is asked for.
#[derive(Clone)]
pub enum Purpose {
    OpenFile,
    OpenFolder,
    SaveSchema(DocumentId),
    ImportCases(DocumentId),
    ModelFolder(DocumentId),
    /// With the file name to offer.
    Export(String, Export),
}

#[derive(Clone)]
pub enum Export {
    Text(Arc<str>),
    Report(Arc<Subject>, Include),
    Csv(Arc<Results>),
    Junit(Arc<Results>),
}

impl Export {
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.to_string(),
            Self::Report(subject, include) => report::html(subject, *include),
            Self::Csv(results) => tables::csv(results),
            Self::Junit(results) => tables::junit(results),
        }
    }
}

impl Purpose {
    pub fn title(&self) -> &'static str {
        match self {
            Self::OpenFile => "Open a schema",
            Self::OpenFolder => "Open a folder of schemas",
            Self::SaveSchema(_) => "Save the schema",
            Self::ImportCases(_) => "Import cases from a spreadsheet, CSV or JSON Lines",
            Self::ModelFolder(_) => "Choose a model's folder",
            Self::Export(..) => "Save a file",
        }
    }

    pub fn writes(&self) -> bool {
        matches!(self, Self::SaveSchema(_) | Self::Export(..))
    }
}
