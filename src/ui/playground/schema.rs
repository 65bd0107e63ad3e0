//! The schema pane: its tabs, its badges, and the JSON editor with what goes around it.

use eframe::egui::{self, Panel, Ui};

use super::quote::Preview;
use super::{code, fields, problems, scratch, weight};
use crate::schema::lint::Effect;
use crate::schema::text::Span;
use crate::schema::{Dialect, pointer};
use crate::source::{self, Kind};
use crate::ui::analysis::Analysis;
use crate::ui::dialogs::{Dialog, FixDialog};
use crate::ui::document::{Document, Side};
use crate::ui::editor::{self, View};
use crate::ui::importing;
use crate::ui::shell::Shell;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets as w;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum SchemaTab {
    #[default]
    Json,
    Fields,
    Weight,
    Code,
    Scratch,
}

#[derive(Default)]
pub struct SchemaPane {
    pub tab: SchemaTab,
    /// Show only this dialect's findings.
    only: Option<Dialect>,
    fields: fields::FieldsTab,
    weight: weight::WeightTab,
    code: code::CodeTab,
    scratch: scratch::ScratchTab,
}

/// A curl command is always taken apart, so that its key never reaches the editor or the disk.
fn wants_paste(text: &str, replaces_all: bool) -> bool {
    const MAX_EXAMINED_BYTES: usize = 200_000;
    let holds_a_schema = || source::read(text, "").is_ok_and(|source| source.kind != Kind::Schema);
    source::is_curl(text) || (replaces_all && text.len() < MAX_EXAMINED_BYTES && holds_a_schema())
}

impl SchemaPane {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        shell: &mut Shell,
        document: &mut Document,
        preview: Option<&Preview>,
    ) {
        use SchemaTab::{Code, Fields, Json, Scratch, Weight};
        let is_narrow = ui.available_width() < 400.0;
        w::header(ui, if is_narrow { "" } else { "Schema" }, |ui| {
            ui.spacing_mut().button_padding.x = 8.0;
            w::tabs(
                ui,
                &mut self.tab,
                &[
                    (Json, "JSON"),
                    (Fields, "Fields"),
                    (Weight, "Weight"),
                    (Code, "Code"),
                    (Scratch, "Scratch"),
                ],
            );
        });
        notices(ui, shell, document);
        let analysis = document.analysis.clone();
        if let Some(analysis) = analysis
            .as_ref()
            .filter(|it| it.parsed.is_err() || it.of_schema().is_some())
            .filter(|_| matches!(self.tab, Json | Fields))
        {
            let selected = preview.and_then(|preview| preview.route.as_ref()?.dialect);
            let height = ui.available_height();
            let panel =
                if analysis.problems.is_empty() && analysis.parsed.is_ok() && self.only.is_none() {
                    Panel::bottom("no problems").exact_size(42.0)
                } else {
                    Panel::bottom("problems")
                        .resizable(true)
                        .default_size(190.0_f32.min(height * 0.35))
                        .size_range(70.0..=(height * 0.7).max(70.0))
                };
            panel.frame(w::flat(tokens(ui).surface)).show(ui, |ui| {
                let is_unknown = preview.is_some_and(|preview| {
                    preview
                        .route
                        .as_ref()
                        .is_some_and(|route| route.dialect.is_none())
                });
                if problems::ui(
                    ui,
                    shell,
                    document,
                    analysis,
                    self.only,
                    (selected, is_unknown),
                ) {
                    self.tab = Json;
                }
            });
            egui::Frame::NONE
                .inner_margin(egui::Margin {
                    left: w::PAD,
                    right: 6,
                    top: 10,
                    bottom: 0,
                })
                .show(ui, |ui| self.badges(ui, analysis));
        }
        let parsed = analysis
            .as_ref()
            .map(|analysis| (analysis.revision, analysis.parsed.clone()));
        match (self.tab, parsed) {
            (Json, _) => self.json(ui, shell, document, analysis.as_deref()),
            (_, None) => {}
            (_, Some((_, Err(error)))) => w::empty_state(
                ui,
                lucide_icons::Icon::Braces,
                "The schema does not parse",
                &format!("Mend it under JSON, at {error}."),
            ),
            (Fields, Some((revision, Ok(parsed)))) => {
                self.fields.ui(ui, shell, document, revision, parsed)
            }
            (Weight, Some((revision, Ok(parsed)))) => {
                if let Some(at) = self.weight.ui(ui, shell, revision, parsed, preview) {
                    self.tab = Json;
                    document.mark(&[at]);
                }
            }
            (Code, _) => self.code.ui(ui, shell, document),
            (Scratch, Some((revision, Ok(parsed)))) => {
                self.scratch.ui(ui, shell, document, revision, parsed)
            }
        }
    }

    fn badges(&mut self, ui: &mut Ui, analysis: &Analysis) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = egui::vec2(5.0, 4.0);
            for dialect in Dialect::ALL {
                let (rejected, ignored, name) = (analysis.count(dialect, Effect::Rejected), analysis.count(dialect, Effect::Ignored), dialect.label());
                let is_unknown = analysis.of_schema().is_none() || (dialect == Dialect::Local && !analysis.has_local);
                let (tone, text) = match (rejected, ignored) {
                    _ if is_unknown => (Tone::Quiet, format!("? {name}")),
                    (0, 0) => (Tone::Good, format!("✓ {name}")),
                    (0, count) => (Tone::Warn, format!("{name} {count}")),
                    (count, _) => (Tone::Bad, format!("{name} {count}")),
                };
                let help = format!("{rejected} rejected, {ignored} silently ignored. Click for only these, and the size limits.");
                if w::toggle_badge(ui, tone, &text, self.only == Some(dialect)).on_hover_text(help).clicked() {
                    self.only = Some(dialect).filter(|_| self.only != Some(dialect));
                }
            }
        });
    }

    fn json(
        &mut self,
        ui: &mut Ui,
        shell: &mut Shell,
        document: &mut Document,
        analysis: Option<&Analysis>,
    ) {
        let revision = document.editor.buffer.revision();
        // Until the analysis catches up, its underlines hold as far as the text is unchanged.
        let unchanged = if analysis.is_some_and(|analysis| analysis.revision == revision) {
            usize::MAX
        } else {
            document.editor.buffer.cursor().saturating_sub(1)
        };
        let shown = || {
            analysis
                .into_iter()
                .flat_map(|it| &it.problems)
                .filter(|it| {
                    self.only
                        .is_none_or(|only| it.finding.dialects.contains(&only))
                })
        };
        let syntax = analysis.and_then(|analysis| analysis.parsed.as_ref().err());
        let underlines = shown()
            .map(|problem| (problem.finding.span.clone(), problem.tone()))
            .chain(syntax.map(|error| (error.label_span(), Tone::Bad)));
        let underlines: Vec<(Span, Tone)> = underlines
            .filter(|underline| underline.0.end <= unchanged)
            .collect();
        let marked = if document.marked.0 == revision {
            document.marked.1.as_slice()
        } else {
            &[]
        };
        if let Some(parsed) = analysis
            .and_then(|analysis| analysis.parsed.as_ref().ok())
            .filter(|_| document.references.0 != revision && unchanged == usize::MAX)
        {
            let defined = ["$defs", "definitions"].into_iter().flat_map(|section| {
                let names = parsed.document.value[section]
                    .as_object()
                    .into_iter()
                    .flat_map(|members| members.keys());
                names.map(move |name| pointer::to_ref(&pointer::join(&format!("/{section}"), name)))
            });
            document.references = (revision, defined.collect());
        }
        let references = Some(document.references.1.as_slice());
        let view = View {
            line_numbers: true,
            underlines: &underlines,
            marked,
            references,
            intercepts_paste: Some(wants_paste),
            ..View::json("Schema text")
        };
        let output = document.editor.ui(ui, &view);

        if let Some((response, offset)) = output
            .response
            .zip(output.hovered)
            .filter(|_| unchanged == usize::MAX)
        {
            let problems: Vec<_> = shown()
                .filter(|problem| problem.finding.span.contains(&offset))
                .collect();
            let is_resting = ui.input(|input| input.pointer.time_since_last_movement() > 0.1);
            let keyword = is_resting
                .then(|| editor::keyword_at(document.editor.buffer.text(), offset))
                .flatten();
            if keyword.is_some() || !problems.is_empty() {
                response.on_hover_ui_at_pointer(|ui| {
                    keyword
                        .iter()
                        .for_each(|keyword| drop(ui.label(keyword.help)));
                    for problem in problems {
                        std::iter::once(&problem.finding)
                            .chain(&problem.others)
                            .for_each(|it| drop(w::toned(ui, problem.tone(), &it.message)));
                    }
                });
            } else if !is_resting {
                ui.request_repaint_after_secs(0.12);
            }
        }
        output
            .followed
            .into_iter()
            .for_each(|offset| document.follow_reference(shell, offset));
        if output.refused_paste {
            shell.say(
                Tone::Bad,
                "Not pasted: a schema may not be larger than the limit of 16 MB.",
            );
        }
        if let Some(text) = output.pasted {
            importing::into_document(shell, document.id, text);
        }
    }
}

/// What needs a decision before editing goes on.
fn notices(ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
    let revision = document.editor.buffer.revision();
    let analysis = document
        .analysis
        .clone()
        .filter(|it| it.revision == revision);
    if let Some(disk) = document.conflict.clone() {
        w::padded(ui, |ui| {
            w::notice(
                ui,
                Tone::Warn,
                "This schema changed on disk while you were editing it.",
                |ui| {
                    for (label, winner) in
                        [("Keep mine", Side::Editor), ("Take the disk's", Side::Disk)]
                    {
                        if ui.button(label).clicked() {
                            document.merge(disk.clone(), Some(winner));
                        }
                    }
                    if ui.button("Compare…").clicked() {
                        shell.dialog =
                            Some(Dialog::Fix(FixDialog::conflict(document, disk.clone())));
                    }
                },
            );
        });
    } else if let Some(analysis) = analysis {
        not_a_schema(ui, shell, document, &analysis);
    }
}

fn not_a_schema(ui: &mut Ui, shell: &Shell, document: &mut Document, analysis: &Analysis) {
    let kind = analysis.parsed.as_ref().map(|parsed| &parsed.kind);
    if matches!(kind, Ok(Ok(Kind::Schema))) || (kind.is_err() && analysis.converted.is_none()) {
        return;
    }
    w::padded(ui, |ui| match (kind, &analysis.converted) {
        (_, Some(json)) => w::notice(ui, Tone::Accent, "This is a Python dict.", |ui| {
            if ui.button("Convert to JSON").clicked() {
                document.editor.buffer.replace_all(json);
            }
        }),
        (Ok(Err(other)), _) => {
            let text = format!("Nothing is linted or sent: {other}.");
            w::notice(ui, Tone::Warn, &text, |_| {});
        }
        _ => w::notice(
            ui,
            Tone::Accent,
            "This is a request around a schema.",
            |ui| {
                if ui.button("Take it apart").clicked() {
                    importing::into_document(shell, document.id, analysis.text.to_string());
                }
            },
        ),
    });
}
