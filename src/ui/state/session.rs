//! One set of documents, with the stored data and the layout around them.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use super::dialog::Dialog;
use super::document::{Document, DocumentId};
use super::documents::Documents;
use super::estimate::{self, Estimate};
use super::history::HistoryState;
use super::input::InputSource;
use super::jobs::Findings;
use super::jobs::{Exchange, Experiment, Jobs, Kind};
use super::layout::EvaluateTab;
use super::layout::{Layout, Screen};
use super::messages::Messages;
use super::preview::Preview;
use super::review::{BatchId, CaseFilter};
use super::scored::{Board, Figures, Scored};
use super::versions::Revision;
use crate::history::Summary;
use crate::lab::evaluate::rename::Stray;
use crate::lab::export;
use crate::lab::tune::Tuning;
use crate::provider::catalog::Catalog;
use crate::run::Purse;
use crate::schema::Dialect;
use crate::schema::export::Code;
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::wallet::{Balance, Entry};

/// The stored data that is always on screen.
pub struct Overview {
    pub catalog: Result<Catalog, String>,
    pub real: Result<Balance, String>,
    pub practice: Result<Balance, String>,
}

/// All that a value worked out from a document and the stored data depends on.
#[derive(Clone, PartialEq)]
pub struct Basis {
    pub revision: Revision,
    pub source: InputSource,
    pub name: String,
    /// The schema's hash, which changes with the files that it refers to as well.
    pub schema: Option<String>,
    pub stored_revision: u64,
}

/// All that the scores on screen depend on.
#[derive(Clone, PartialEq)]
pub struct ScoredBasis {
    pub document: Basis,
    pub path: Option<PathBuf>,
    pub shown: Option<BatchId>,
    pub against: Option<BatchId>,
    /// Of this window's last run of the cases: how many calls have ended, and whether it goes on.
    pub last_run: Option<(usize, bool)>,
}

/// How saving or testing a provider is going.
#[derive(Default)]
pub enum ProviderWork {
    #[default]
    Idle,
    Working,
    Done(Result<String, String>),
}

pub struct Estimated {
    pub of: (DocumentId, Kind),
    pub estimate: Result<Estimate, String>,
}

pub struct EarlierRuns {
    pub document: DocumentId,
    pub runs: Vec<Summary>,
}

#[derive(Default)]
pub struct Session {
    pub documents: Documents,
    pub jobs: HashMap<DocumentId, Jobs>,
    pub layout: Layout,
    pub dialog: Option<Dialog>,
    /// Rises with each dialog that opens, so that it starts afresh.
    pub dialogs_opened: u64,
    pub messages: Messages,
    pub history: HistoryState,
    pub experiment_settings: estimate::Settings,
    /// Latest first.
    pub recent_folders: Vec<PathBuf>,
    /// What each provider said when asked for its models.
    pub listed_models: HashMap<String, Vec<String>>,
    pub provider_work: ProviderWork,
    pub models_folder: PathBuf,
    pub log_file: PathBuf,
    pub is_tour: bool,
    /// Rises whenever the wallet, history or settings may have changed.
    pub stored_revision: u64,
    /// Rises with each look at the open files.
    pub disk_revision: u64,
    pub overview: Derived<u64, Overview>,
    pub ledger: Derived<(Purse, u64), Result<Vec<Entry>, String>>,
    pub preview: Derived<Basis, Preview>,
    pub code: Derived<(Basis, export::Kind), Result<Code, String>>,
    pub earlier_runs: Derived<(DocumentId, Option<PathBuf>, u64), EarlierRuns>,
    pub estimate: Derived<(Basis, Kind, estimate::Settings), Estimated>,
    pub scored: Derived<ScoredBasis, Scored>,
    /// By the address of the scores, which its value keeps alive.
    pub board: Derived<(usize, CaseFilter), Board>,
    /// By the number of evaluations too.
    pub figures: Derived<(Basis, usize), Figures>,
    pub stray: Derived<Basis, Option<(DocumentId, Stray)>>,
}

impl Session {
    pub fn say(&mut self, tone: Tone, text: impl Display) {
        self.messages.say(tone, text);
    }

    pub fn open_dialog(&mut self, dialog: Dialog) {
        self.dialog = Some(dialog);
        self.dialogs_opened += 1;
    }

    pub fn catalog(&self) -> Option<&Catalog> {
        self.overview.latest()?.catalog.as_ref().ok()
    }

    pub fn balance(&self, purse: Purse) -> Option<&Result<Balance, String>> {
        let overview = self.overview.latest()?;
        Some(if purse == Purse::Real {
            &overview.real
        } else {
            &overview.practice
        })
    }

    pub fn purse_of(&self, document: &Document) -> Purse {
        let entry = self
            .catalog()
            .and_then(|catalog| catalog.entry(&document.choice().provider).ok());
        entry.map_or(Purse::Real, |(_, preset)| preset.backend.purse())
    }

    pub fn default_model(&self, document: &Document) -> Option<String> {
        self.catalog()?.default_model(&document.choice().provider)
    }

    /// What to fix a schema for: its saved targets, or else its hosted provider's dialect, or else all.
    pub fn targets_of(&self, document: &Document) -> Vec<Dialect> {
        if !document.lab().dialects.is_empty() {
            return document.lab().dialects.clone();
        }
        match self.route_dialect(document) {
            None | Some(Dialect::Local) => Dialect::USUAL.to_vec(),
            Some(dialect) => vec![dialect],
        }
    }

    fn route_dialect(&self, document: &Document) -> Option<Dialect> {
        let choice = document.choice();
        let (saved, preset) = self.catalog()?.entry(&choice.provider).ok()?;
        saved.dialect.or(preset.dialect_for(
            choice
                .model
                .as_ref()
                .or(saved.model.as_ref())
                .map_or("", String::as_str),
        ))
    }

    /// The usual ones, and any other that it is meant for.
    pub fn dialects_of(&self, document: &Document) -> Vec<Dialect> {
        let of_route = self.route_dialect(document);
        let is_shown = |dialect: &Dialect| {
            Dialect::USUAL.contains(dialect)
                || document.lab().dialects.contains(dialect)
                || of_route == Some(*dialect)
        };
        Dialect::ALL.into_iter().filter(is_shown).collect()
    }

    pub fn basis_of(&self, document: &Document) -> Basis {
        Basis {
            revision: document.revision(),
            source: document.source(),
            name: document.name.clone(),
            schema: document
                .parsed()
                .map(|parsed| parsed.schema.hash().to_owned()),
            stored_revision: self.stored_revision,
        }
    }

    pub fn preview_of(&self, document: &Document) -> Option<&Preview> {
        self.preview
            .latest()
            .filter(|preview| preview.document == document.id)
    }

    pub fn exchange(&self, document: DocumentId) -> Option<&Exchange> {
        Some(&self.jobs.get(&document)?.exchange)
    }

    pub fn experiment(&self, document: DocumentId, kind: Kind) -> Option<&Experiment> {
        self.jobs.get(&document)?.experiments.get(&kind)
    }

    pub fn tuning(&self, document: DocumentId) -> Option<&Tuning> {
        match self.experiment(document, Kind::Tune)?.findings.as_deref()? {
            Findings::Tune(tuning) => Some(tuning),
            _ => None,
        }
    }

    /// The scores on screen.
    pub fn board_of(&self, document: &Document) -> Option<&Board> {
        self.board
            .latest()
            .filter(|board| board.scored.document == document.id && self.shows_results())
    }

    pub fn shows_results(&self) -> bool {
        self.layout.screen == Screen::Evaluate && self.layout.evaluate_tab == EvaluateTab::Results
    }

    /// The experiment whose start button is on screen.
    pub fn shown_experiment(&self) -> Option<(DocumentId, Kind)> {
        let current = self.documents.current().id;
        match (&self.dialog, self.layout.screen) {
            (Some(Dialog::Shrink(document)), _) => Some((*document, Kind::Shrink)),
            (Some(Dialog::SideBySide(document)), _) => Some((*document, Kind::SideBySide)),
            (_, Screen::WarmUp) => Some((current, Kind::WarmUp)),
            (_, Screen::Evaluate) if self.layout.evaluate_tab == EvaluateTab::Tune => {
                Some((current, Kind::Tune))
            }
            (_, Screen::Evaluate) => Some((current, Kind::Cases)),
            (_, Screen::Matrix) => Some((current, Kind::Matrix)),
            (_, Screen::Playground | Screen::History) => None,
        }
    }

    /// The Playground's run, or the one that is open in a dialog or under History.
    pub fn shown_run(&self) -> Option<&Arc<crate::run::Run>> {
        match (self.layout.screen, self.history.selected_runs()) {
            (Screen::History, [run]) => Some(run),
            (Screen::Playground, _) => Some(
                &self
                    .exchange(self.documents.current().id)?
                    .answered
                    .as_ref()?
                    .run,
            ),
            _ => None,
        }
    }
}
