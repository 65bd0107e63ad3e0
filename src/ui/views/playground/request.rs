//! The request pane. The form and the body are two views of one request; the third is what goes upstream.

use std::sync::Arc;

use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use strum::VariantArray;

use super::{messages, pane, quote, settings};
use crate::run::Upstream;
use crate::schema::text::grouped;
use crate::ui::kit::editor::{Editor, Language, View, Viewer};
use crate::ui::kit::{self, tokens};
use crate::ui::state::command::Action;
use crate::ui::state::document::Document;
use crate::ui::state::edit::{Edit, LabEdit};
use crate::ui::state::input::{InputSource, Sections};
use crate::ui::state::layout::{Cue, Fold, LayoutChange, Pane, RequestTab};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::run::{Grounds, upstream_text};

/// The input never gets less, however much is open above it.
const LEAST_INPUT_HEIGHT: f32 = 130.0;

#[derive(Default)]
pub struct RequestPane {
    input: Editor,
    body: Editor,
    grounds: Grounds,
    upstream: Viewer<Arc<Upstream>>,
}

impl RequestPane {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let layout = &cx.session.layout;
        pane::header(ui, cx, Pane::Request, |ui| {
            if let Some(tab) = kit::tabs(ui, layout.request_tab, RequestTab::VARIANTS) {
                cx.arrange(LayoutChange::RequestTab(tab));
            }
        });
        if cx.has_cue(&Cue::Find) && layout.focused == Pane::Request {
            match layout.request_tab {
                RequestTab::Form => self.input.open_find(),
                RequestTab::Body => self.body.open_find(),
                RequestTab::Upstream => self.upstream.editor.open_find(),
            }
        }
        kit::footer(ui, |ui| quote::ui(ui, cx, document));
        ui.push_id(document.id, |ui| match layout.request_tab {
            RequestTab::Form if document.blocked().is_some() => {
                kit::padded(ui, |ui| unfinished_body(ui, cx, document))
            }
            RequestTab::Form => kit::padded(ui, |ui| self.form(ui, cx, document)),
            RequestTab::Body => self.body(ui, cx, document),
            RequestTab::Upstream => kit::padded(ui, |ui| self.upstream(ui, cx, document)),
        });
    }

    fn form(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        settings::summary(ui, cx, document);
        let room = (ui.available_height() - LEAST_INPUT_HEIGHT).max(60.0);
        let above = egui::ScrollArea::vertical()
            .id_salt("instructions")
            .max_height(room)
            .min_scrolled_height(0.0);
        above.show(ui, |ui| {
            if cx.session.layout.has(Fold::SettingsOpen) {
                kit::card(ui, tokens(ui).surface, |ui| settings::ui(ui, cx, document));
            }
            messages::ui(ui, cx, document);
        });
        ui.spacing_mut().item_spacing.y = 2.0;
        input_title(ui, cx, document);

        self.input.follow(&document.input());
        if cx.has_cue(&Cue::Focus(Pane::Request)) {
            self.input.focus(ui);
        }
        let hint = "The text to work on: a message, a document, a question.";
        let answered = cx
            .session
            .exchange(document.id)
            .and_then(|exchange| exchange.answered.as_ref());
        let run = answered
            .map(|answered| &answered.run)
            .filter(|run| run.input == self.input.text());
        let grounds = run.map_or(&[][..], |run| self.grounds.of(cx, run));
        let sources: Vec<_> = grounds
            .iter()
            .filter_map(|(_, presence)| presence.span())
            .collect();
        let view = View {
            language: Language::Plain,
            hint,
            sources: &sources,
            ..View::json("Input text")
        };
        let height = ui.available_height() - 10.0;
        let output = kit::well(ui, |ui| {
            kit::tall(ui, height, |ui| self.input.ui(ui, &view))
        });
        if let Some(by) = pane::change_of(cx, &output) {
            cx.edit(document, Edit::Input(self.input.text().to_owned(), by));
        }
    }

    fn body(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let version = document.version();
        let (text, error) = (
            document.body.text_of(version),
            document.body.error_of(version),
        );
        if let (None, Some(error)) = (text, error) {
            return kit::empty_state(ui, Icon::Ban, "There is no body to show", &error.message);
        }
        if let Some(text) = text {
            self.body.follow(text);
        }
        let underlines: Vec<_> = error
            .iter()
            .map(|error| (error.span.clone(), Tone::Bad))
            .collect();
        // Until it is written anew, it shows an earlier request, which must not be edited.
        let view = View {
            underlines: &underlines,
            read_only: text.is_none(),
            ..View::json("Request body")
        };
        let output = self.body.ui(ui, &view);
        if let Some(by) = pane::change_of(cx, &output) {
            cx.edit(document, Edit::Body(self.body.text().into(), by));
        }
    }

    fn upstream(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let planned = cx
            .session
            .preview_of(document)
            .and_then(|preview| preview.planned.as_ref().ok());
        let (Some(planned), None) = (planned, document.blocked()) else {
            return kit::empty_state(
                ui,
                Icon::Ban,
                "Nothing would be sent",
                "The reason is below.",
            );
        };
        let upstream = planned.upstream.clone();
        self.upstream.update(cx.tasks, upstream.clone(), || {
            move || upstream_text(&upstream)
        });
        for note in &planned.notes {
            kit::caption(ui, note);
        }
        self.upstream.editor.in_well(
            ui,
            &View::read_only("Upstream request", Language::Json),
            ui.available_height(),
        );
    }
}

fn unfinished_body(ui: &mut Ui, cx: Cx, document: &Document) {
    let text =
        "The body has an unfinished edit. The form is back once that is mended or discarded.";
    kit::offer(ui, Tone::Warn, text, |ui| {
        if ui.button("Mend it").clicked() {
            cx.arrange(LayoutChange::RequestTab(RequestTab::Body));
        }
        if ui.button("Discard it").clicked() {
            cx.edit(document, Edit::DiscardBody);
        }
    });
}

/// Says which input will be sent, and steps through the cases.
fn input_title(ui: &mut Ui, cx: Cx, document: &Document) {
    let (source, cases) = (document.source(), document.lab().cases.len());
    ui.horizontal(|ui| {
        kit::caption(ui, "Input");
        let help = "Text to send around the input, in the same message";
        if Sections::of(document.lab()).instruction.is_none()
            && kit::link(ui, "+ Instruction").on_hover_text(help).clicked()
        {
            cx.edit_lab(document, LabEdit::AddInstruction);
        }
        if cases == 0 {
            return;
        }
        let step = |ui: &mut Ui, by, icon, name| {
            let other = source.stepped(by, cases);
            if ui
                .add_enabled_ui(other.is_some(), |ui| kit::icon_button(ui, icon, name))
                .inner
                .clicked()
                && let Some(other) = other
            {
                cx.act(document, Action::UseInput(other));
            }
        };
        kit::right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            step(ui, 1, Icon::ChevronRight, "Next case");
            match source {
                InputSource::Own => kit::caption(ui, "your own"),
                InputSource::Case(index) => kit::caption(
                    ui,
                    format!("case {} of {}", grouped(index + 1), grouped(cases)),
                )
                .on_hover_text(
                    "Typing here makes it your own input, and leaves the case as it is.",
                ),
            };
            step(ui, -1, Icon::ChevronLeft, "Previous case");
        });
    });
}
