//! The Answer tab: the verdict, the answer with its violations, and what was changed on the way.

use std::sync::Arc;

use eframe::egui::{RichText, Ui};

use super::grounds::Grounds;
use super::raw::readable;
use super::{Shown, summary};
use crate::run::{Adaptation, Run};
use crate::schema::pointer;
use crate::schema::text::{Document, Span, Syntax, counted, grouped, shorten};
use crate::score::Presence;
use crate::ui::kit::editor::{Editor, Language, View, Viewer};
use crate::ui::kit::{self, Cell, Column, Table, tokens};
use crate::ui::state::command::Action;
use crate::ui::state::layout::{Cue, Pane, Spot};
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

#[derive(Default)]
pub struct AnswerTab {
    input: Option<Editor>,
    answer: Viewer<()>,
    /// Where each violation lies in the answer as it is shown.
    spans: Derived<(), Vec<Span>>,
    chosen: Option<usize>,
    grounds: Grounds,
}

fn violation_spans(run: &Run) -> Vec<Span> {
    let Ok(document) = Document::parse(&readable(run.answer()), Syntax::Strict) else {
        return Vec::new();
    };
    run.judgement
        .violations
        .iter()
        .map(|violation| document.whole_span(&violation.pointer))
        .collect()
}

impl AnswerTab {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        cx: Cx,
        shown: Shown,
        height: f32,
        next_steps: impl FnOnce(&mut Ui),
    ) {
        let run = shown.run;
        cx.spot(ui, Spot::Verdict, |ui| {
            summary::verdict_card(ui, run, shown.outdated, next_steps)
        });
        if run.timing.call_ms.is_some() {
            cx.spot(ui, Spot::Figures, |ui| summary::figures(ui, run));
        }
        let grounds = self.grounds.of(cx, run);
        let sources: Vec<Span> = grounds
            .iter()
            .filter_map(|(_, presence)| presence.span())
            .collect();
        let missing: Vec<String> = grounds
            .iter()
            .filter(|(_, presence)| *presence == Presence::Missing)
            .map(|(at, _)| pointer::dotted(at))
            .collect();
        if shown.document.is_none() && !run.input.is_empty() {
            kit::caption(ui, "Input");
            let editor = self
                .input
                .get_or_insert_with(|| Editor::new(run.input.clone()));
            let height = (editor.height() + 12.0).min(150.0);
            editor.in_well(
                ui,
                &View {
                    sources: &sources,
                    ..View::read_only("The run's input", Language::Plain)
                },
                height,
            );
        }
        let spans = self.spans.refresh(cx.tasks, (), || {
            let run = run.clone();
            async move || {
                if run.judgement.violations.is_empty() {
                    Vec::new()
                } else {
                    violation_spans(&run)
                }
            }
        });
        let spans = spans.unwrap_or_default();
        if !run.answer().is_empty() {
            // The checks, and the first violations, stay in sight under it.
            let reserved = 70.0 + run.judgement.violations.len().min(3) as f32 * kit::ROW_HEIGHT;
            let room = (height - ui.min_rect().height() - reserved).max(150.0);
            cx.spot(ui, Spot::Answer, |ui| self.text(ui, cx, run, &spans, room));
        }
        self.violations(ui, cx, shown, &spans);
        summary::checks(ui, run, shown.outdated.is_some());
        if !missing.is_empty() {
            let text = format!("Not in the input: {}.", shorten(&missing.join(", "), 240));
            kit::toned_caption(ui, Tone::Warn.unless(shown.outdated.is_some()), text).on_hover_text("A hint, and no part of the verdict: these values were not found in the input, ignoring case and spacing.");
        }
        if let Some(adaptation) = &run.adaptation {
            adaptation_ui(ui, adaptation);
        }
        for warning in &run.judgement.warnings {
            kit::toned(ui, Tone::Warn, warning);
        }
        let notes = run
            .notes
            .iter()
            .filter(|note| !summary::is_simulation_note(note));
        bullets(
            ui,
            "What the gateway added or changed",
            notes.cloned().collect(),
        );
    }

    fn text(&mut self, ui: &mut Ui, cx: Cx, run: &Arc<Run>, spans: &[Span], room: f32) {
        self.answer.update(cx.tasks, (), || {
            let run = run.clone();
            move || readable(run.answer())
        });
        let editor = &mut self.answer.editor;
        if cx.has_cue(&Cue::Focus(Pane::Response)) {
            editor.focus(ui);
        } else if cx.has_cue(&Cue::Find) && cx.session.layout.focused == Pane::Response {
            editor.open_find();
        }
        let marked: Vec<Span> = self
            .chosen
            .and_then(|index| spans.get(index).cloned())
            .into_iter()
            .collect();
        let underlines: Vec<(Span, Tone)> =
            spans.iter().map(|span| (span.clone(), Tone::Bad)).collect();
        let language = if run.answer().trim_start().starts_with(['{', '[']) {
            Language::Json
        } else {
            Language::Plain
        };
        let view = View {
            marked: &marked,
            underlines: &underlines,
            ..View::read_only("Answer text", language)
        };
        let height = (editor.height() + 12.0).clamp(50.0, room);
        editor.in_well(ui, &view, height);
    }

    fn violations(&mut self, ui: &mut Ui, cx: Cx, shown: Shown, spans: &[Span]) {
        let violations = &shown.run.judgement.violations;
        if violations.is_empty() {
            return;
        }
        let colors = tokens(ui);
        let columns = [Column::flexible("", 1.0), Column::flexible("", 2.0)];
        Table::new("violations", &columns)
            .at_most(6)
            .show(ui, violations.len(), |row| {
                let (index, violation) = (row.index, &violations[row.index]);
                let cells = [
                    Cell::new(pointer::display(&violation.pointer), colors.bad),
                    Cell::new(&violation.message, colors.text),
                ];
                if !row.fill(self.chosen == Some(index), &cells).clicked() {
                    return;
                }
                self.chosen = Some(index);
                if let Some(span) = spans.get(index) {
                    self.answer.editor.reveal(span.start..span.start);
                }
                if let Some(document) = shown.document
                    && cx.session.layout.is_open(Pane::Schema)
                {
                    cx.act(
                        document,
                        Action::Mark(vec![violation.schema_pointer.clone()]),
                    );
                }
            });
    }
}

fn adaptation_ui(ui: &mut Ui, adaptation: &Adaptation) {
    if adaptation.raw_violations.is_empty() {
        kit::muted(ui, "As it came, the answer fits your schema too.");
    } else {
        let places = counted(adaptation.raw_violations.len(), "place");
        let warning = format!(
            "As it came, the answer breaks your schema in {places}, and your own code has no step to map it back."
        );
        kit::toned(ui, Tone::Warn, warning);
    }
    let changes = adaptation.changes.iter().map(|change| {
        format!(
            "{}: {} ({})",
            pointer::display(&change.pointer),
            change.summary,
            change.meaning.label()
        )
    });
    bullets(ui, "Adapted before sending", changes.collect());
}

fn bullets(ui: &mut Ui, title: &str, lines: Vec<String>) {
    const MOST_LINES: usize = 50;
    if lines.is_empty() {
        return;
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        kit::caption(ui, title);
        for line in lines.iter().take(MOST_LINES) {
            ui.label(RichText::new(format!("• {line}")).small());
        }
        if lines.len() > MOST_LINES {
            kit::caption(
                ui,
                format!("and {} more", grouped(lines.len() - MOST_LINES)),
            );
        }
    });
}
