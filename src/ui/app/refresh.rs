//! Keeps what the screen needs up to date. Each value is worked out again only when what it depends on has changed.

use std::sync::Arc;

use super::controller::{Analysed, Analyses, Controller};
use crate::gateway::Gateway;
use crate::lab::export;
use crate::run::Purse;
use crate::schema::export::Code;
use crate::ui::state::analysis::Analysis;
use crate::ui::state::dialog::Dialog;
use crate::ui::state::estimate;
use crate::ui::state::history::Loaded;
use crate::ui::state::layout::{RequestTab, SchemaTab, Screen};
use crate::ui::state::preview::Preview;
use crate::ui::state::session::{EarlierRuns, Estimated, Overview};
use crate::ui::state::snapshot::Snapshot;
use crate::workspace::project;

const EARLIER_RUNS: u32 = 8;
const LEDGER_ENTRIES: u32 = 5000;

impl Controller {
    pub fn refresh(&mut self) {
        self.refresh_overview();
        self.work_out_edits();
        self.read_if_only_listed(self.session.documents.current().id);
        self.look_at_source(self.session.documents.current().id);
        if self.session.documents.current().is_ready() {
            self.analyse();
            self.refresh_estimate();
            if self.session.layout.screen == Screen::Playground {
                self.refresh_playground();
            }
            if self.session.shows_results() {
                self.refresh_scores();
            }
            if self.session.layout.screen == Screen::Evaluate
                || self.session.layout.schema_tab == SchemaTab::Fields
            {
                self.refresh_stray();
            }
        }
        if self.session.layout.screen == Screen::History {
            self.refresh_history();
        }
        if let Some(Dialog::Wallet(purse)) = self.session.dialog {
            self.refresh_ledger(purse);
        }
        self.scan_if_wanted();
        self.copy_unsaved();
        if let Some(delay) = self.session.messages.expire() {
            self.tasks.wake_after(delay);
        }
    }

    fn refresh_overview(&mut self) {
        let gateway = self.gateway.clone();
        self.session
            .overview
            .refresh(&self.tasks, self.session.stored_revision, || {
                async move || {
                    let balance = |purse| {
                        gateway
                            .wallet
                            .balance(purse)
                            .map_err(|error| error.to_string())
                    };
                    Overview {
                        catalog: gateway.catalog().map_err(|error| error.to_string()),
                        real: balance(Purse::Real),
                        practice: balance(Purse::Practice),
                    }
                }
            });
    }

    /// The hosted dialects first, then the local grammar, which takes far longer.
    fn analyse(&mut self) {
        let dialects = self.session.dialects_of(self.session.documents.current());
        let document = self.session.documents.current_mut();
        if self.analyses.document != Some(document.id) {
            self.analyses = Analyses {
                document: Some(document.id),
                ..Analyses::default()
            };
        }
        let last = document
            .analysis
            .as_ref()
            .and_then(|analysis| analysis.of_schema());
        let key = Analysed {
            revision: document.revision().text,
            around: document.snapshot().surroundings(),
            dialects,
            disk_revision: last
                .is_some_and(|parsed| parsed.refers_to_files())
                .then_some(self.session.disk_revision),
        };
        let quick = self.analyses.quick.refresh(&self.tasks, key.clone(), || {
            let text = document.text().clone();
            async move || Analysis::new(key.revision, text, &key.around, key.dialects)
        });
        let Some(quick) = quick else { return };
        let full = self
            .analyses
            .full
            .refresh(&self.tasks, Arc::as_ptr(&quick).addr(), || {
                let quick = quick.clone();
                async move || (Arc::new(quick.with_local()), quick)
            });
        document.analysis = Some(match full.as_deref() {
            Some((full, basis)) if Arc::ptr_eq(basis, &quick) => full.clone(),
            _ => quick,
        });
    }

    fn refresh_playground(&mut self) {
        if self.session.layout.request_tab == RequestTab::Body
            && self.session.overview.latest().is_some()
        {
            self.write_body();
        }
        let session = &mut self.session;
        let document = session.documents.current();
        let (id, basis) = (document.id, session.basis_of(document));

        let key = (id, document.file.path.clone(), session.stored_revision);
        session.earlier_runs.refresh(&self.tasks, key, || {
            let (gateway, name, path) = (
                self.gateway.clone(),
                document.name.clone(),
                document.file.path.clone(),
            );
            async move || {
                let file = path.as_deref().map(project::resolved);
                let runs = gateway
                    .history
                    .latest(&name, file.as_deref(), EARLIER_RUNS)
                    .unwrap_or_else(|error| {
                        // The History screen is where the user is told.
                        log::warn!("{error}");
                        Vec::new()
                    });
                EarlierRuns { document: id, runs }
            }
        });

        // The rest would only parse the text a second time.
        if document.current_analysis().is_none() {
            return;
        }
        session.preview.refresh(&self.tasks, basis.clone(), || {
            let (gateway, snapshot) = (self.gateway.clone(), document.snapshot());
            async move || Preview::new(&gateway, id, &snapshot).await
        });
        if session.layout.schema_tab == SchemaTab::Code {
            let kind = session.layout.export_kind;
            session.code.refresh(&self.tasks, (basis, kind), || {
                let (gateway, snapshot) = (self.gateway.clone(), document.snapshot());
                async move || export_code(&gateway, &snapshot, kind).await
            });
        }
    }

    fn refresh_estimate(&mut self) {
        let session = &mut self.session;
        let Some((id, kind)) = session.shown_experiment() else {
            return;
        };
        let Some(document) = session.documents.get(id) else {
            return;
        };
        let settings = session.experiment_settings.clone();
        let key = (session.basis_of(document), kind, settings.clone());
        session.estimate.refresh(&self.tasks, key, || {
            let (gateway, snapshot) = (self.gateway.clone(), document.snapshot());
            async move || {
                let set_up = estimate::set_up(&gateway, &snapshot, kind, &settings).await;
                Estimated {
                    of: (id, kind),
                    estimate: set_up.map(|(_, estimate)| estimate),
                }
            }
        });
    }

    fn refresh_history(&mut self) {
        let history = &mut self.session.history;
        let key = (
            history.filter.clone(),
            history.limit,
            self.session.stored_revision,
        );
        history.page.refresh(&self.tasks, key.clone(), || {
            let (gateway, (filter, limit, _)) = (self.gateway.clone(), key);
            async move || {
                gateway
                    .history
                    .search(&filter, limit)
                    .map_err(|error| error.to_string())
            }
        });
        history
            .loaded
            .refresh(&self.tasks, history.selected.clone(), || {
                let (gateway, numbers) = (self.gateway.clone(), history.selected.clone());
                async move || Loaded::from(&gateway.history, numbers)
            });
    }

    fn refresh_ledger(&mut self, purse: Purse) {
        let gateway = self.gateway.clone();
        self.session
            .ledger
            .refresh(&self.tasks, (purse, self.session.stored_revision), || {
                async move || {
                    gateway
                        .wallet
                        .entries(purse, LEDGER_ENTRIES)
                        .map_err(|error| error.to_string())
                }
            });
    }
}

async fn export_code(
    gateway: &Gateway,
    snapshot: &Snapshot,
    kind: export::Kind,
) -> Result<Code, String> {
    let catalog = gateway.catalog().map_err(|error| error.to_string())?;
    let code = export::export(kind, &catalog, &snapshot.spec()?, &snapshot.choice()).await;
    code.map_err(|error| error.to_string())
}
