//! The request pane. The form and the body are two views of one request; the third is what goes upstream.

use std::sync::Arc;

use eframe::egui::{self, Ui};

use super::quote::{self, Preview};
use super::{BodyEditor, form};
use crate::schema::text::Span;
use crate::ui::document::{Document, Revision};
use crate::ui::editor::{Language, View, Viewer};
use crate::ui::run_view::upstream_text;
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets as w;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Form,
    Body,
    Upstream,
}

#[derive(Default)]
pub struct RequestPane {
    tab: Tab,
    preview: Derived<(Revision, u64), Preview>,
    upstream: Viewer<(Revision, String)>,
}

impl RequestPane {
    pub fn preview(&mut self, shell: &Shell, document: &Document) -> Option<Arc<Preview>> {
        let revision = Revision {
            text: document.analysis.as_ref()?.revision,
            ..document.revision()
        };
        self.preview.get(&shell.tasks, (revision, shell.stamp), || {
            let (gateway, snapshot) = (shell.gateway.clone(), document.snapshot());
            async move || Preview::new(&gateway, &snapshot, revision).await
        })
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        shell: &mut Shell,
        document: &mut Document,
        preview: Option<&Preview>,
    ) {
        let title = if ui.available_width() < 290.0 {
            " "
        } else {
            "Request"
        };
        w::header(ui, title, |ui| {
            ui.spacing_mut().button_padding.x = 8.0;
            w::tabs(
                ui,
                &mut self.tab,
                &[
                    (Tab::Form, "Form"),
                    (Tab::Body, "Body"),
                    (Tab::Upstream, "Upstream"),
                ],
            );
        });
        if self.tab == Tab::Body {
            document.sync_body(shell);
        }
        let footer = egui::Panel::bottom("quote").frame(w::flat(tokens(ui).surface));
        footer.show(ui, |ui| {
            w::padded(ui, |ui| quote::ui(ui, shell, document, preview))
        });
        match self.tab {
            Tab::Form if document.body.error().is_some() => w::padded(ui, |ui| {
                let text = "The body has an unfinished edit. The form is back once that is mended or discarded.";
                w::notice(ui, Tone::Warn, text, |ui| {
                    if ui.button("Mend it").clicked() {
                        self.tab = Tab::Body;
                    }
                    if ui.button("Discard it").clicked() {
                        document.body = BodyEditor::default();
                    }
                });
            }),
            Tab::Form => w::scrolling(ui, "form", |ui| {
                drop(ui.push_id(document.id, |ui| form::ui(ui, shell, document)))
            }),
            Tab::Body => {
                if let Some(why) = &document.body.unavailable {
                    return w::empty_state(
                        ui,
                        lucide_icons::Icon::Ban,
                        "There is no body to show",
                        why,
                    );
                }
                let error = document
                    .body
                    .error()
                    .map(|error| (error.span.clone(), Tone::Bad));
                let underlines: Vec<(Span, Tone)> = error.into_iter().collect();
                document.body.editor.ui(
                    ui,
                    &View {
                        underlines: &underlines,
                        ..View::json("Request body")
                    },
                );
            }
            Tab::Upstream => w::padded(ui, |ui| {
                match preview.map(|preview| (preview.revision, &preview.plan)) {
                    Some((revision, Ok(plan))) => {
                        self.upstream.update(
                            &shell.tasks,
                            (revision, plan.upstream.url.clone()),
                            || {
                                let upstream = plan.upstream.clone();
                                move || upstream_text(&upstream)
                            },
                        );
                        plan.notes
                            .iter()
                            .for_each(|note| drop(w::caption(ui, note)));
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
                }
            }),
        }
    }
}
