//! The schema pane: its tabs, its badges, and its list of problems.

use eframe::egui::{self, Margin, Panel, Ui};
use lucide_icons::Icon;
use strum::VariantArray;

use super::{code, fields, json, pane, problems, scratch, weight};
use crate::schema::Dialect;
use crate::schema::lint::Effect;
use crate::source::Kind;
use crate::ui::kit::{self, PAD, tokens};
use crate::ui::state::analysis::Analysis;
use crate::ui::state::command::Action;
use crate::ui::state::document::Document;
use crate::ui::state::edit::{By, Edit};
use crate::ui::state::layout::{LayoutChange, Pane, SchemaTab, Spot};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

#[derive(Default)]
pub struct SchemaPane {
    json: json::JsonTab,
    problems: problems::ProblemList,
    fields: fields::FieldsTab,
    weight: weight::WeightTab,
    code: code::CodeTab,
    scratch: scratch::ScratchTab,
}

impl SchemaPane {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let tab = cx.session.layout.schema_tab;
        pane::header(ui, cx, Pane::Schema, |ui| {
            if let Some(tab) = kit::tabs(ui, tab, SchemaTab::VARIANTS) {
                cx.arrange(LayoutChange::SchemaTab(tab));
            }
        });
        super::source::ui(ui, cx, document);
        let analysis = document.analysis.as_deref();
        if let Some(analysis) = analysis {
            not_a_schema(ui, cx, document, analysis);
            let is_linted = analysis.parsed.is_err() || analysis.of_schema().is_some();
            if is_linted && matches!(tab, SchemaTab::Json | SchemaTab::Fields) {
                self.problem_panel(ui, cx, document, analysis);
                let margin = Margin {
                    left: PAD,
                    right: 6,
                    top: 10,
                    bottom: 0,
                };
                egui::Frame::NONE
                    .inner_margin(margin)
                    .show(ui, |ui| badges(ui, cx, analysis));
            }
        }
        match (
            tab,
            analysis.map(|analysis| (analysis.revision, &analysis.parsed)),
        ) {
            (SchemaTab::Json, _) => self.json.ui(ui, cx, document),
            (_, None) => {}
            (_, Some((_, Err(error)))) => {
                kit::empty_state(
                    ui,
                    Icon::Braces,
                    "The schema does not parse",
                    &format!("Mend it under JSON, at {error}."),
                );
            }
            (SchemaTab::Fields, Some((revision, Ok(parsed)))) => {
                self.fields.ui(ui, cx, document, revision, parsed)
            }
            (SchemaTab::Weight, Some((revision, Ok(parsed)))) => {
                self.weight.ui(ui, cx, document, revision, parsed)
            }
            (SchemaTab::Code, _) => self.code.ui(ui, cx, document),
            (SchemaTab::Scratch, Some((_, Ok(parsed)))) => {
                self.scratch.ui(ui, cx, document, parsed)
            }
        }
    }

    fn problem_panel(&mut self, ui: &mut Ui, cx: Cx, document: &Document, analysis: &Analysis) {
        let height = ui.available_height();
        let is_empty = analysis.problems.is_empty()
            && analysis.parsed.is_ok()
            && cx.session.layout.only_dialect.is_none();
        let panel = if is_empty {
            Panel::bottom("no problems").exact_size(42.0)
        } else {
            let sizes = 70.0..=(height * 0.7).max(70.0);
            Panel::bottom("problems")
                .resizable(true)
                .default_size(190.0_f32.min(height * 0.35))
                .size_range(sizes)
        };
        panel.frame(kit::flat(tokens(ui).surface)).show(ui, |ui| {
            self.problems.ui(ui, cx, document, analysis);
            cx.light(ui, Spot::Problems, ui.max_rect());
        });
    }
}

fn badges(ui: &mut Ui, cx: Cx, analysis: &Analysis) {
    let only = cx.session.layout.only_dialect;
    kit::badges(ui, |ui| {
        for dialect in analysis.dialects.iter().copied() {
            let name = dialect.label();
            let rejected = analysis.count(dialect, Effect::Rejected);
            let ignored = analysis.count(dialect, Effect::Ignored);
            let is_unknown = analysis.of_schema().is_none()
                || (dialect == Dialect::Local && !analysis.has_local);
            let (tone, text) = match (rejected, ignored) {
                _ if is_unknown => (Tone::Quiet, format!("? {name}")),
                (0, 0) => (Tone::Good, format!("✓ {name}")),
                (0, count) => (Tone::Warn, format!("{name} {count}")),
                (count, _) => (Tone::Bad, format!("{name} {count}")),
            };
            let help = format!(
                "{rejected} rejected, {ignored} silently ignored. Click for only these, and the size limits."
            );
            let is_on = only == Some(dialect);
            if kit::toggle_badge(ui, tone, &text, is_on)
                .on_hover_text(help)
                .clicked()
            {
                cx.arrange(LayoutChange::OnlyDialect((!is_on).then_some(dialect)));
            }
        }
    });
}

/// Says what the text is, where that is something else than a schema.
fn not_a_schema(ui: &mut Ui, cx: Cx, document: &Document, analysis: &Analysis) {
    let kind = analysis
        .parsed
        .as_ref()
        .map(|parsed| parsed.source.as_ref().map(|source| source.kind));
    let (tone, text, way_on) = match (kind, &analysis.converted) {
        (_, Some(json)) => {
            let convert = Action::Edit(Edit::Schema(json.clone(), By::Conversion));
            (
                Tone::Accent,
                "This is a Python dict.".into(),
                Some(("Convert to JSON", convert)),
            )
        }
        (Err(_) | Ok(Ok(Kind::Schema)), None) => return,
        (Ok(Err(other)), None) => (
            Tone::Warn,
            format!("Nothing is linted or sent: {other}."),
            None,
        ),
        (Ok(Ok(_)), None) => {
            let take_apart = Action::TakeApart(analysis.text.clone());
            (
                Tone::Accent,
                "This is a request around a schema.".into(),
                Some(("Take it apart", take_apart)),
            )
        }
    };
    let is_current = document.current_analysis().is_some();
    // In a panel, so that its coming and going leaves the editor's own id alone.
    Panel::top("not a schema")
        .frame(egui::Frame::NONE)
        .show_separator_line(false)
        .show(ui, |ui| {
            kit::padded(ui, |ui| {
                kit::offer(ui, tone, &text, |ui| {
                    if let Some((label, action)) = way_on
                        && ui.button(label).clicked()
                        && is_current
                    {
                        cx.act(document, action);
                    }
                });
            });
        });
}
