//! The dialogs, as data. One is open at a time.

use std::path::PathBuf;
use std::sync::Arc;

use super::document::DocumentId;
use super::history::Erasure;
use crate::lab::evaluate::{Assessment, Findings, saved};
use crate::lab::report::{self, Include, Subject};
use crate::lab::tables;
use crate::run::{Case, Conditions, EvaluationId, Purse, Run};
use crate::schema::Dialect;
use crate::schema::lint::Finding;

#[derive(Clone)]
pub enum Dialog {
    /// What two evaluations were run with, before and after.
    Changes([Arc<Conditions>; 2]),
    Confirm(Question),
    /// How the disk's version differs.
    Conflict(DocumentId),
    Fix(DocumentId, FixScope),
    Import,
    ImportCases(DocumentId, PathBuf),
    /// The case at this index, with the label to start from.
    Label(DocumentId, usize, Arc<Case>),
    Name(Naming),
    /// How this field is matched.
    Matching(DocumentId, String),
    Palette,
    /// A typed path, starting from this one.
    Path(Purpose, PathBuf),
    Providers(DocumentId),
    Report(Arc<Subject>),
    Run(Arc<Run>),
    /// Of a run of the cases.
    RunSettings(DocumentId),
    Shrink(DocumentId),
    SideBySide(DocumentId),
    /// An evaluation's name, starting from this one.
    Title(EvaluationId, String),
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
    Csv(Arc<Assessment>),
    Junit(Arc<Assessment>),
    /// The file that `compare` reads.
    Evaluation(Arc<Assessment>),
}

impl Export {
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.to_string(),
            Self::Report(subject, include) => report::html(subject, *include),
            Self::Csv(assessment) => tables::csv(&Findings::of_one(Assessment::clone(assessment))),
            Self::Junit(assessment) => {
                tables::junit(&Findings::of_one(Assessment::clone(assessment)), None)
            }
            Self::Evaluation(assessment) => saved::text(&assessment.evaluation),
        }
    }
}

impl Purpose {
    pub fn title(&self) -> &'static str {
        match self {
            Self::OpenFile => "Open a schema",
            Self::OpenFolder => "Open a folder of schemas",
            Self::SaveSchema(_) => "Save the schema",
            Self::ImportCases(_) => "Import cases from a spreadsheet, CSV or JSON",
            Self::ModelFolder(_) => "Choose a model's folder",
            Self::Export(..) => "Save a file",
        }
    }

    pub fn writes(&self) -> bool {
        matches!(self, Self::SaveSchema(_) | Self::Export(..))
    }
}
