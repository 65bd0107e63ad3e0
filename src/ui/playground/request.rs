//! The request pane. The form and the body are two views of one request; the third is what goes upstream.

use std::sync::Arc;

use eframe::egui::{self, Ui};

use super::form;
use super::quote::{self, Preview};
use crate::schema::text::{self, Span, Syntax};
use crate::schema::{patch, print};
use crate::ui::document::{Document, Revision};
use crate::ui::editor::{Editor, Language, View, Viewer};
use crate::ui::run_view::upstream_text;
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets as w;
use crate::wire::Request;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Form,
    Body,
    Upstream,
}

/// Why the body's text cannot be taken, and where.
type BodyError = (String, Option<Span>);

#[derive(Default)]
pub struct RequestPane {
    tab: Tab,
    preview: Derived<(Revision, u64), Preview>,
    upstream: Viewer<(Revision, String)>,
    body: Editor,
    /// The revisions of the document and of the body's text when they last agreed.
    agreed: (Revision, u64),
    written: Derived<Revision, Option<String>>,
    read: Derived<u64, Result<(Request, Option<String>), BodyError>>,
}

impl RequestPane {
    pub fn preview(&mut self, shell: &Shell, document: &Document) -> Option<Arc<Preview>> {
        let revision = Revision { text: document.analysis.as_ref()?.revision, ..document.revision() };
        self.preview.get(&shell.tasks, (revision, shell.stamp), || {
            let (gateway, snapshot) = (shell.gateway.clone(), document.snapshot());
            async move || Preview::new(&gateway, &snapshot, revision).await
        })
    }

    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document, preview: Option<&Preview>) {
        let title = if ui.available_width() < 290.0 { " " } else { "Request" };
        w::header(ui, title, |ui| {
            ui.spacing_mut().button_padding.x = 8.0;
            w::tabs(
                ui,
                &mut self.tab,
                &[(Tab::Form, "Form"), (Tab::Body, "Body"), (Tab::Upstream, "Upstream")],
            );
        });
        let body_error = (self.tab == Tab::Body).then(|| self.sync_body(shell, document)).flatten();
        document.blocked =
            body_error.as_ref().map(|(message, _)| format!("The body cannot be sent. {message}"));
        let footer = egui::Panel::bottom("quote").frame(w::flat(tokens(ui).surface));
        footer.show(ui, |ui| w::padded(ui, |ui| quote::ui(ui, shell, document, preview)));
        match self.tab {
            Tab::Form => w::scrolling(ui, "form", |ui| {
                drop(ui.push_id(document.id, |ui| form::ui(ui, shell, document)))
            }),
            Tab::Body => {
                let underlines: Vec<(Span, Tone)> =
                    body_error.into_iter().filter_map(|(_, span)| Some((span?, Tone::Bad))).collect();
                self.body.ui(ui, &View { underlines: &underlines, ..View::json("Request body") });
            }
            Tab::Upstream => {
                w::padded(ui, |ui| match preview.map(|preview| (preview.revision, &preview.plan)) {
                    Some((revision, Ok(plan))) => {
                        self.upstream.update(&shell.tasks, (revision, plan.upstream.url.clone()), || {
                            let upstream = plan.upstream.clone();
                            move || upstream_text(&upstream)
                        });
                        plan.notes.iter().for_each(|note| drop(w::caption(ui, note)));
                        self.upstream.ui(
                            ui,
                            &View::read_only("Upstream request", Language::Json),
                            ui.available_height(),
                        );
                    }
                    _ => w::empty_state(
                        ui,
                        lucide_icons::Icon::Ban,
                        "Nothing would be sent",
                        "The reason is below.",
                    ),
                })
            }
        }
    }

    /// Carries a change on either side over to the other.
    fn sync_body(&mut self, shell: &Shell, document: &mut Document) -> Option<BodyError> {
        let (revision, typed) = (document.revision(), self.body.buffer.revision());
        let default_model =
            shell.catalog().and_then(|catalog| catalog.default_model(&document.choice().provider));
        if revision != self.agreed.0 {
            let written = self.written.get(&shell.tasks, revision, || {
                let snapshot = document.snapshot();
                let model = snapshot.choice.model.clone().or(default_model).unwrap_or_default();
                async move || {
                    snapshot
                        .template()
                        .ok()
                        .map(|call| print::pretty(&Request { model, ..call.request }.body()))
                }
            });
            if let Some(text) = written.filter(|_| self.written.is_current()) {
                let Some(text) = text.as_deref() else {
                    return Some(("Mend the schema's syntax first.".into(), None));
                };
                self.body = Editor::new(text.to_owned());
                self.agreed = (revision, self.body.buffer.revision());
            }
            return None;
        }
        if typed == self.agreed.1 {
            return None;
        }
        let read = self.read.get(&shell.tasks, typed, || {
            let (body, schema_text) =
                (self.body.buffer.text().to_owned(), document.editor.buffer.text().to_owned());
            async move || read_body(&body, &schema_text)
        })?;
        match &*read {
            Err(error) => return Some(error.clone()),
            Ok((request, schema_text)) if self.read.is_current() => {
                let (name, model) =
                    (document.name.clone(), Some(request.model.clone()).filter(|model| !model.is_empty()));
                document.edit_lab(|lab| {
                    lab.model =
                        model.filter(|model| lab.model.is_some() || Some(model) != default_model.as_ref());
                    lab.request.absorb(request.clone(), &name);
                });
                schema_text.iter().for_each(|text| document.editor.buffer.replace_all(text));
                self.agreed = (document.revision(), typed);
            }
            Ok(_) => {}
        }
        None
    }
}

/// The request in `body`, and the schema's text with any change that the body makes to it.
fn read_body(body: &str, schema_text: &str) -> Result<(Request, Option<String>), BodyError> {
    let parsed = text::Document::parse(body, Syntax::Relaxed)
        .map_err(|error| (format!("At {error}."), Some(error.label_span())))?;
    let request = Request::read(parsed.value.clone()).map_err(|refusal| {
        let at = format!("/{}", refusal.param.replace(['.', '['], "/").replace(']', ""));
        (format!("400: {refusal}"), Some(parsed.label_span(&at)))
    })?;
    let old = text::Document::parse(schema_text, Syntax::Relaxed).ok();
    let rewritten = request
        .answer_schema()
        .zip(old)
        .map(|(named, old)| patch::rewrite(schema_text, &old, named.schema.value()));
    Ok((request, rewritten))
}
