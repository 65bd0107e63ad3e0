//! Edits to a document, and the background work that some of them need.

use super::controller::Controller;
use crate::provider::settings::Settings;
use crate::run::Case;
use crate::schema::outline::Outline;
use crate::schema::pointer;
use crate::ui::state::body;
use crate::ui::state::document::{DocumentId, Marks};
use crate::ui::state::edit::{Edit, LabEdit};
use crate::ui::state::event::{Event, TextEvent};
use crate::ui::state::layout::{Cue, Fold, LayoutChange};
use crate::ui::tone::Tone;

impl Controller {
    pub fn edit(&mut self, id: DocumentId, edit: Edit) {
        match &edit {
            Edit::Lab(LabEdit::Route(choice)) if choice.provider == "local" => {
                if let Some(model) = choice.model.clone() {
                    // The user chose it, so if it is a folder, a lab file may name it wherever it is.
                    self.store(async move |gateway| {
                        Settings::allow_model_folder(&gateway.home.data, &model).map(|()| None)
                    });
                }
            }
            Edit::Lab(LabEdit::AddExample) if !self.session.layout.has(Fold::ExamplesOpen) => {
                self.session
                    .layout
                    .apply(LayoutChange::Toggle(Fold::ExamplesOpen));
            }
            _ => {}
        }
        if let Some(document) = self.session.documents.get_mut(id) {
            document.edit(edit);
        }
    }

    pub fn finish_typing(&mut self) {
        self.session
            .documents
            .current_mut()
            .rewrites
            .finish_typing();
    }

    pub fn add_case(&mut self, id: DocumentId, case: Case) {
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        if let Some(index) = document
            .lab()
            .cases
            .iter()
            .position(|other| other.asks_the_same_as(&case))
        {
            document.review.edited = index;
            let message = format!(
                "That input is case {} of {} already.",
                index + 1,
                document.name
            );
            return self.session.say(Tone::Accent, message);
        }
        document.edit(Edit::Lab(LabEdit::AddCases(vec![case.into()])));
        let (number, name) = (document.lab().cases.len(), &document.name);
        let message =
            format!("Added case {number} to {name}. Check what it expects under Evaluate.");
        self.session.say(Tone::Good, message);
    }

    pub fn mark(&mut self, id: DocumentId, pointers: &[String]) {
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        let Some(parsed) = document.parsed() else {
            return;
        };
        let present = pointers
            .iter()
            .filter(|at| parsed.document.value.pointer(at).is_some());
        let spans: Vec<_> = present.map(|at| parsed.document.whole_span(at)).collect();
        if let Some(first) = spans.first() {
            self.session
                .layout
                .apply(LayoutChange::Cue(Cue::Reveal(first.start..first.start)));
        }
        document.marks = Marks {
            text_revision: document.revision().text,
            spans,
        };
    }

    pub fn follow_reference(&mut self, id: DocumentId, offset: usize) {
        let parsed = self
            .session
            .documents
            .get(id)
            .and_then(|document| document.parsed());
        let target = parsed.and_then(|parsed| {
            let at = parsed.document.pointer_at(offset);
            let outline = Outline::new(&parsed.document.value);
            let place = outline
                .places
                .iter()
                .rfind(|place| place.target.is_some() && pointer::is_within(&at, &place.pointer))?;
            Some(
                parsed
                    .document
                    .label_span(&outline.places[place.target?].pointer),
            )
        });
        match target {
            Some(span) => self
                .session
                .layout
                .apply(LayoutChange::Cue(Cue::Reveal(span))),
            None => self.session.say(
                Tone::Accent,
                "Put the cursor on a $ref that leads somewhere in this schema.",
            ),
        }
    }

    /// Starts each document's next rewrite, and the reading of its unfinished body.
    pub fn work_out_edits(&mut self) {
        for document in self.session.documents.iter_mut() {
            if !document.is_ready() || !document.is_settling() {
                continue;
            }
            let (id, version, outbox) =
                (document.id, document.version().clone(), self.outbox.clone());
            if document.rewrites.is_running || document.body.is_working {
                continue;
            } else if let Some(rewrite) = document.rewrites.waiting.pop_front() {
                document.rewrites.is_running = true;
                self.tasks.spawn(async move || {
                    let rewritten = rewrite.apply(version.text());
                    outbox.send(Event::Text(
                        id,
                        TextEvent::Rewritten(version.revision().text, rewrite.step(), rewritten),
                    ));
                });
            } else if let Some(typed) = version.unfinished_body().cloned() {
                document.body.is_working = true;
                let agreed = document.body.agreed.clone();
                self.tasks.spawn(async move || {
                    let read = body::read(&typed, version.text(), agreed.as_ref()).map(Box::new);
                    outbox.send(Event::Text(
                        id,
                        TextEvent::BodyRead(version.revision(), read),
                    ));
                });
            }
        }
    }

    /// Writes the current document as a body, unless it has one that says the same.
    pub fn write_body(&mut self) {
        let default_model = self.session.default_model(self.session.documents.current());
        let document = self.session.documents.current_mut();
        let (body, version) = (&document.body, document.version());
        if body.is_working || body.text_of(version).is_some() || body.error_of(version).is_some() {
            return;
        }
        document.body.is_working = true;
        let (id, snapshot) = (document.id, document.snapshot());
        self.spawn(async move |_| {
            let written = body::write(&snapshot, default_model);
            Event::Text(
                id,
                TextEvent::BodyWritten(snapshot.version.revision(), written),
            )
        });
    }

    pub fn take_in_text(&mut self, id: DocumentId, event: TextEvent) {
        let default_model = self
            .session
            .documents
            .get(id)
            .and_then(|document| self.session.default_model(document));
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        match event {
            TextEvent::Rewritten(text_revision, step, rewritten) => {
                document.rewrites.is_running = false;
                match rewritten {
                    Ok(rewritten) if text_revision == document.revision().text => {
                        document.change(step, |version| version.set_text(rewritten.text.into()));
                        if let Some(field) = rewritten.field {
                            document.selected_field = field;
                        }
                    }
                    Ok(_) => self.session.say(
                        Tone::Warn,
                        "The text changed meanwhile, so that change was not made.",
                    ),
                    Err(why) => self.session.say(Tone::Warn, why),
                }
            }
            TextEvent::BodyWritten(revision, written) => {
                document.body.is_working = false;
                match written {
                    Ok(agreed) => document.body.agreed = Some(agreed),
                    Err(error) => document.body.error = Some((revision, error)),
                }
            }
            TextEvent::BodyRead(revision, read) => {
                document.body.is_working = false;
                match read {
                    // It is read again, with what has been typed since.
                    _ if revision != document.revision() => {}
                    Ok(read) => document.take_body(*read, default_model.as_deref()),
                    Err(error) => document.body.error = Some((revision, error)),
                }
            }
            TextEvent::Pasted(source) => self.import(&source, Some(id), ""),
        }
    }
}
