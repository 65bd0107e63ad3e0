//! Everything that the user can ask for. Menus, buttons, shortcuts and the palette all send these.

use std::path::PathBuf;
use std::sync::Arc;

use super::dialog::{Dialog, Naming, Purpose};
use super::document::DocumentId;
use super::edit::Edit;
use super::estimate;
use super::history::Erasure;
use super::input::InputSource;
use super::jobs::{Kind, Sending};
use super::layout::LayoutChange;
use super::review::Review;
use super::rewrite::Rewrite;
use crate::history::{Filter, RunNumber};
use crate::provider::settings::SavedProvider;
use crate::run::{Case, EvaluationId, Money, Price, Purse, Run};
use crate::source::Source;
use crate::ui::tone::Tone;
use crate::workspace::merge::Side;

#[derive(Clone)]
pub enum Command {
    On(DocumentId, Action),
    Files(FileCommand),
    History(HistoryCommand),
    Run(Arc<Run>, RunAction),
    ReportOn(Vec<Arc<Run>>),
    Stored(StoredChange),
    Layout(LayoutChange),
    Experiments(Box<estimate::Settings>),
    CancelAll,
    Open(Dialog),
    CloseDialog,
    Say(Tone, String),
    Dismiss(String),
    Window(WindowCommand),
}

/// What can be done with one document.
#[derive(Clone)]
pub enum Action {
    Select,
    Edit(Edit),
    Undo,
    Redo,
    Rewrite(Rewrite),
    /// A field's edit that is still being typed, or none any more.
    HalfTyped(Option<Rewrite>),
    SelectField(String),
    /// Takes a request, a wrapper or a curl command apart into it.
    TakeApart(Arc<str>),
    AddCase(Case),
    UseInput(InputSource),
    /// Highlights what these pointers lead to in the schema.
    Mark(Vec<String>),
    /// Goes to what the `$ref` at this offset leads to.
    FollowReference(usize),
    Send(Sending),
    CancelSend,
    Start(Kind),
    /// A warm-up with an equivalent schema that no cache knows.
    MeasureCold,
    Cancel(Kind),
    Report(Kind),
    Review(Box<Review>),
    Evaluate(EvaluateAction),
    File(FileAction),
}

/// What can be done under Evaluate. Most act on the evaluation and the case that are shown.
#[derive(Clone)]
pub enum EvaluateAction {
    NextCase,
    PreviousCase,
    /// Makes the answer its case's label, and goes on to the next.
    Accept,
    /// Opens the answer, to make a label of it.
    Correct,
    /// Shows the cases at these indexes as examples. With none, it chooses some.
    AddExamples(Vec<usize>),
    Continue,
    RunFailed,
    Restore,
    Report,
    /// Takes what the last tuning found.
    AcceptTuning,
}

#[derive(Clone)]
pub enum FileAction {
    Save,
    SaveTo(PathBuf),
    /// Goes back to what is on disk, or closes what is nowhere else.
    Discard,
    Resolve(Side),
    ReadAgain,
    MoveTo(PathBuf),
    DuplicateTo(PathBuf),
    /// A copy that is not saved yet.
    Duplicate,
    /// For a document that has no file.
    Rename(String),
    Trash,
}

impl Action {
    pub fn changes_schema(&self) -> bool {
        matches!(
            self,
            Self::Edit(Edit::Schema(..)) | Self::Rewrite(_) | Self::TakeApart(_)
        )
    }

    /// Whether it has to wait until the document is read, and the edits before it are worked out.
    pub fn waits(&self) -> bool {
        matches!(
            self,
            Self::Undo
                | Self::Redo
                | Self::AddCase(_)
                | Self::Send(_)
                | Self::Start(_)
                | Self::MeasureCold
                | Self::Evaluate(_)
                | Self::File(_)
        )
    }
}

#[derive(Clone)]
pub enum FileCommand {
    New,
    NewWith(String),
    Import(Arc<Source>),
    Open(PathBuf),
    Ask(Purpose),
    Use(Purpose, PathBuf),
    Name(Naming, PathBuf),
    /// Shows it in the desktop's file manager.
    Reveal(PathBuf),
    /// Lets the code in this folder run, from now on.
    Trust(PathBuf),
    /// Opens it in the user's editor.
    Edit(PathBuf),
}

#[derive(Clone)]
pub enum HistoryCommand {
    Filter(Filter),
    Select(Vec<RunNumber>),
    ListMore,
    Open(RunNumber),
    Erase(Erasure),
}

#[derive(Clone, Copy)]
pub enum RunAction {
    Restore,
    Rerun,
    SaveAsCase,
}

/// A change to what the data folder holds.
#[derive(Clone)]
pub enum StoredChange {
    Funds(Purse, Money),
    Price {
        provider: String,
        model: String,
        price: Price,
    },
    RefreshPrices,
    SaveProvider {
        entry: Box<SavedProvider>,
        key: Option<String>,
        then_test: bool,
    },
    RemoveProvider(String),
    ListModels(String),
    RehearsalCompileSeconds(f64),
    ResetRehearsal,
    Title(EvaluationId, String),
    Baseline(EvaluationId, bool),
    ToggleHistory,
}

/// What concerns the window as a whole, and so outlives a tour.
#[derive(Clone, Copy)]
pub enum WindowCommand {
    Quit,
    ToggleTheme,
    TogglePresentation,
    ToggleTour,
    TourStep(usize),
}
