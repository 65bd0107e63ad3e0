//! What background work reports to the drawing thread.

use std::path::PathBuf;
use std::sync::Arc;

use super::body::{Agreed, BodyError, Read};
use super::command::Command;
use super::dialog::Purpose;
use super::document::DocumentId;
use super::file::{Reading, Writes};
use super::jobs::{Findings, Kind, NotSent, Stage};
use super::link::LinkEvent;
use super::rewrite::Rewritten;
use super::versions::{Revision, Step};
use crate::engine::Preparing;
use crate::run::Run;
use crate::source::Source;
use crate::store::StoreError;
use crate::ui::tone::Tone;
use crate::workspace::recovery::{Recovered, Recovery};
use crate::workspace::survey::Entry;
use crate::workspace::{Contents, SaveError};

pub enum Event {
    /// The work that this command needed first is done.
    Ready(Command),
    /// The wallet, history or settings have changed, or could not be changed.
    Stored(Option<(Tone, String)>),
    ProviderSaved(Result<String, String>),
    ModelsListed(String, Result<Vec<String>, String>),
    Text(DocumentId, TextEvent),
    Link(DocumentId, LinkEvent),
    Call(DocumentId, CallEvent),
    Experiment(DocumentId, Kind, ExperimentEvent),
    File(FileEvent),
}

pub enum TextEvent {
    /// Made from this revision of the text.
    Rewritten(u64, Step, Result<Rewritten, String>),
    BodyWritten(Revision, Result<Agreed, BodyError>),
    BodyRead(Revision, Result<Box<Read>, BodyError>),
    Pasted(Box<Source>),
}

pub enum CallEvent {
    Stage(Stage),
    Text(String),
    Ended(Result<Arc<Run>, NotSent>),
}

pub enum ExperimentEvent {
    Preparing(Option<Preparing>),
    Found(Box<Findings>),
    /// With the reason, if it could not start.
    Ended(Option<String>),
}

pub enum FileEvent {
    /// With the path to open once the unsaved edits are back.
    Recovered(Result<(Recovery, Recovered), StoreError>, Option<PathBuf>),
    Opened(Result<Opened, StoreError>),
    /// The desktop has no file dialog to offer.
    NoFileDialog(Purpose),
    DiskChanged,
    Scanned(Scan),
    Read(DocumentReading),
    Saved(DocumentId, Result<(PathBuf, Box<Contents>), SaveError>),
    Moved(DocumentId, Result<PathBuf, StoreError>),
    Trashed(DocumentId, Result<(), StoreError>),
}

pub enum Opened {
    Folder(PathBuf, Vec<Entry>),
    Schemas(Vec<Entry>),
    /// A request, a wrapper or a curl command. It opens as a copy, so that saving cannot overwrite it.
    Other(String, Box<Source>),
}

pub struct DocumentReading {
    pub document: DocumentId,
    /// As they stood when the reading began.
    pub writes: Writes,
    pub reading: Reading,
    /// Where its file has gone, if it was renamed outside the window.
    pub moved_to: Option<PathBuf>,
}

/// One look at the open folder, and at every document that has been read.
pub struct Scan {
    /// `None` if it is the same as at the last look.
    pub listing: Option<(PathBuf, Vec<Entry>)>,
    pub readings: Vec<DocumentReading>,
}
