//! Hands each command and each event to the method that deals with it.

use super::controller::Controller;
use crate::ui::state::command::{Action, Command};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::DocumentId;
use crate::ui::state::event::Event;
use crate::ui::state::layout::{LayoutChange, RunTab};
use crate::ui::state::session::ProviderWork;
use crate::ui::tone::Tone;

impl Controller {
    /// Takes in what the background has finished, and starts what is now needed. Says whether anything came.
    pub fn update(&mut self) -> bool {
        let mut has_news = false;
        while let Ok(event) = self.inbox.try_recv() {
            self.take_in(event);
            has_news = true;
        }
        for (id, action) in std::mem::take(&mut self.waiting) {
            self.act_when_settled(id, action);
        }
        self.refresh();
        has_news
    }

    pub fn carry_out(&mut self, command: Command) {
        let is_still_typing = matches!(
            command,
            Command::On(_, Action::HalfTyped(_) | Action::Rewrite(_))
                | Command::Layout(LayoutChange::Entered(_))
        );
        if !is_still_typing {
            self.finish_typing();
        }
        match command {
            Command::On(id, action) => self.act_when_settled(id, action),
            Command::Files(command) => self.carry_out_on_files(command),
            Command::History(command) => self.carry_out_on_history(command),
            Command::Run(run, action) => self.act_on_run(&run, action),
            Command::ReportOn(runs) => self.report_on(&runs),
            Command::Stored(change) => self.change_stored(change),
            Command::Layout(change) => self.session.layout.apply(change),
            Command::Experiments(settings) => self.session.experiment_settings = *settings,
            Command::CancelAll => self.cancel_all(),
            Command::Open(dialog) => self.open_dialog(dialog),
            Command::CloseDialog => self.session.dialog = None,
            Command::Say(tone, text) => self.session.say(tone, text),
            Command::Dismiss(text) => self.session.messages.dismiss(&text),
            // The desk hands these to the app.
            Command::Window(_) => {}
        }
    }

    fn open_dialog(&mut self, dialog: Dialog) {
        match dialog {
            Dialog::Providers(_) if self.session.is_tour => {
                return self.session.say(
                    Tone::Warn,
                    "End the tour first: a provider set up in it would not be kept.",
                );
            }
            Dialog::Providers(_) => self.session.provider_work = ProviderWork::Idle,
            Dialog::Run(_) => self.session.layout.run_tab = RunTab::Answer,
            _ => {}
        }
        self.session.open_dialog(dialog);
    }

    fn act_when_settled(&mut self, id: DocumentId, action: Action) {
        let Some(document) = self.session.documents.get(id) else {
            return;
        };
        let is_behind_another = self.waiting.iter().any(|(other, _)| *other == id);
        if action.waits() && (document.is_settling() || is_behind_another) {
            self.waiting.push((id, action));
            self.read_if_only_listed(id);
            self.look_at_source(id);
        } else if document.is_ready() || matches!(action, Action::Select | Action::File(_)) {
            self.act(id, action);
        } else {
            let message = format!(
                "Nothing was done, since {} cannot be opened.",
                document.name
            );
            self.session.say(Tone::Warn, message);
        }
    }

    fn act(&mut self, id: DocumentId, action: Action) {
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        if action.changes_schema()
            && let Some(link) = document.link()
        {
            let message = format!(
                "This schema is generated from {link}. Change it there, or unlink it first."
            );
            return self.session.say(Tone::Warn, message);
        }
        match action {
            Action::Select => self.session.documents.select(id),
            Action::Edit(edit) => self.edit(id, edit),
            Action::Undo => {
                let told = document
                    .undo()
                    .map_or("There is nothing to undo.".into(), |what| {
                        format!("Undid {what}.")
                    });
                self.session.say(Tone::Accent, told);
            }
            Action::Redo => {
                let told = document
                    .redo()
                    .map_or("There is nothing to redo.".into(), |what| {
                        format!("Redid {what}.")
                    });
                self.session.say(Tone::Accent, told);
            }
            Action::Rewrite(rewrite) => document.rewrites.push(rewrite),
            Action::HalfTyped(rewrite) => document.rewrites.set_half_typed(rewrite),
            Action::SelectField(pointer) => document.selected_field = pointer,
            Action::TakeApart(text) => self.take_apart(id, text),
            Action::AddCase(case) => self.add_case(id, case),
            Action::UseInput(source) => document.use_input(source),
            Action::Mark(pointers) => self.mark(id, &pointers),
            Action::FollowReference(offset) => self.follow_reference(id, offset),
            Action::Send(sending) => self.send(id, sending),
            Action::CancelSend => self.session.jobs.entry(id).or_default().exchange.cancel(),
            Action::Start(kind) => self.start(id, kind),
            Action::MeasureCold => self.measure_cold(id),
            Action::Cancel(kind) => self.cancel(id, kind),
            Action::Report(kind) => self.report(id, kind),
            Action::Review(review) => document.review = *review,
            Action::Evaluate(action) => self.act_under_evaluate(id, action),
            Action::File(action) => self.act_on_file(id, action),
        }
    }

    fn take_in(&mut self, event: Event) {
        match event {
            Event::Ready(command) => self.carry_out(command),
            Event::Stored(message) => {
                self.session.stored_revision += 1;
                if let Some((tone, text)) = message {
                    self.session.say(tone, text);
                }
            }
            Event::ProviderSaved(outcome) => {
                self.session.stored_revision += 1;
                self.session.provider_work = ProviderWork::Done(outcome);
            }
            Event::ModelsListed(provider, listed) => self.take_in_models(provider, listed),
            Event::Text(id, event) => self.take_in_text(id, event),
            Event::Link(id, event) => self.take_in_link(id, event),
            Event::Call(id, event) => self.take_in_call(id, event),
            Event::Experiment(id, kind, event) => self.take_in_experiment(id, kind, event),
            Event::File(event) => self.take_in_file(event),
        }
    }
}
