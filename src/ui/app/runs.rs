//! What can be done with past runs.

use std::sync::Arc;

use super::controller::{Controller, failure};
use crate::lab::report::Subject;
use crate::run::Run;
use crate::schema::text::counted;
use crate::store::StoreError;
use crate::ui::state::command::{Action, Command, HistoryCommand, RunAction};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::event::Event;
use crate::ui::state::history::Erasure;
use crate::ui::state::jobs::{Answered, Sending};
use crate::ui::state::restore;
use crate::ui::tone::Tone;
use crate::workspace::project;

impl Controller {
    pub fn carry_out_on_history(&mut self, command: HistoryCommand) {
        let history = &mut self.session.history;
        match command {
            HistoryCommand::Filter(filter) => history.filter = filter,
            HistoryCommand::Select(numbers) => history.selected = numbers,
            HistoryCommand::ListMore => history.limit = history.limit.saturating_mul(2),
            HistoryCommand::Open(number) => {
                self.spawn(async move |gateway| match gateway.history.load(number) {
                    Ok(Some(run)) => Event::Ready(Command::Open(Dialog::Run(Arc::new(run)))),
                    Ok(None) => failure("That run is no longer in history."),
                    Err(error) => failure(error),
                })
            }
            HistoryCommand::Erase(erasure) => {
                history.selected.clear();
                if !matches!(erasure, Erasure::Runs(_)) {
                    history.filter.batch = None;
                    self.forget_evaluations(&erasure);
                }
                self.store(async move |gateway| {
                    let what = match erasure {
                        Erasure::Runs(numbers) => gateway
                            .history
                            .delete(Some(&numbers))
                            .map(|()| counted(numbers.len(), "run"))?,
                        Erasure::Experiment(batch) => gateway
                            .history
                            .delete_batch(batch)
                            .map(|()| "it, with all its calls".into())?,
                        Erasure::All => gateway
                            .history
                            .delete(None)
                            .map(|()| "every run and evaluation".into())?,
                    };
                    Ok::<_, StoreError>(Some(format!("Erased {what}.")))
                });
            }
        }
    }

    /// Those that history never had.
    fn forget_evaluations(&mut self, erasure: &Erasure) {
        for jobs in self
            .session
            .jobs
            .values_mut()
            .filter(|jobs| !jobs.is_running())
        {
            jobs.shelve_last_run();
            jobs.unstored.retain(|kept| matches!(erasure, Erasure::Experiment(batch) if *batch != kept.conditions.batch));
        }
    }

    pub fn report_on(&mut self, runs: &[Arc<Run>]) {
        if runs.is_empty() {
            return self.session.say(
                Tone::Accent,
                "There is nothing to report on this screen yet.",
            );
        }
        let subject = Subject::Runs(runs.iter().map(|run| Run::clone(run)).collect());
        self.session.open_dialog(Dialog::Report(Arc::new(subject)));
    }

    pub fn act_on_run(&mut self, run: &Arc<Run>, action: RunAction) {
        match action {
            RunAction::Restore => {
                self.restore(run);
            }
            RunAction::Rerun => self.rerun(run),
            RunAction::SaveAsCase => match self.document_of(run) {
                Some(id) => self.carry_out(Command::On(id, Action::AddCase(restore::case_of(run)))),
                None => {
                    let name = &run.name;
                    let message = format!(
                        "This run is of {name}, which is not open. Open it, or Restore the run, then save the case."
                    );
                    self.session.say(Tone::Warn, message);
                }
            },
        }
    }

    /// Opens the run's schema and request as a new document, so that nothing is overwritten.
    fn restore(&mut self, run: &Arc<Run>) -> Option<DocumentId> {
        let Some(document) =
            restore::document_of(run, &self.session.documents.free_name(&run.name))
        else {
            self.session
                .say(Tone::Bad, "That run's body cannot be read as a request.");
            return None;
        };
        let answered = Answered {
            run: run.clone(),
            basis: document.snapshot(),
            unconstrained: None,
        };
        let id = self.add_document(document);
        self.session.jobs.entry(id).or_default().exchange.answered = Some(answered);
        self.session.dialog = None;
        Some(id)
    }

    fn rerun(&mut self, run: &Arc<Run>) {
        let Some(id) = self.restore(run) else { return };
        let (choice, route) = (self.session.documents.current().choice(), run.route.clone());
        // The provider of that name may point elsewhere today, or the run may have used --base-url.
        self.spawn(async move |gateway| {
            let catalog = match gateway.catalog() {
                Ok(catalog) => catalog,
                Err(error) => return failure(error),
            };
            if catalog
                .target(&choice)
                .await
                .is_ok_and(|target| target.route.base_url == route.base_url)
            {
                return Event::Ready(Command::On(id, Action::Send(Sending::Plain)));
            }
            let (provider, host) = (&route.provider, route.host());
            let message = format!(
                "Not sent: {provider} no longer leads to {host}. Check the provider, then Send."
            );
            Event::Ready(Command::Say(Tone::Warn, message))
        });
    }

    /// The document that `run` was made from, unless there is any doubt.
    fn document_of(&self, run: &Run) -> Option<DocumentId> {
        let documents = &self.session.documents;
        let current = documents.current().id;
        let shown = self
            .session
            .exchange(current)
            .and_then(|exchange| exchange.answered.as_ref());
        if self.session.shown_run().is_some()
            && shown.is_some_and(|answered| answered.run.id == run.id)
        {
            return Some(current);
        } else if let Some(sender) = self
            .sent_from
            .get(&run.id)
            .and_then(|id| documents.get(*id))
        {
            return Some(sender.id);
        }
        let is_its_own = |document: &&Document| match (&run.file, &document.file.path) {
            (Some(file), Some(path)) => {
                path.file_name() == file.file_name() && project::resolved(path) == *file
            }
            (Some(_), None) => false,
            (None, _) if document.name != run.name => false,
            // A name such as "untitled" says nothing by itself.
            (None, None) if !document.file.is_example => {
                document.snapshot().schema().ok() == run.schema
            }
            (None, _) => true,
        };
        let candidates: Vec<&Document> = documents.all().iter().filter(is_its_own).collect();
        match candidates[..] {
            [only] => Some(only.id),
            _ => None,
        }
    }
}
