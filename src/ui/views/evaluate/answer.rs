//! One case of an evaluation: its whole input, and its answer beside its label.

use std::sync::Arc;

use eframe::egui::{Color32, Ui};
use serde_json::Value;

use super::marks;
use crate::lab::evaluate::Judged;
use crate::run::Verdict;
use crate::schema::text::{Span, shorten};
use crate::score::{Mark, Presence};
use crate::ui::kit::editor::{Editor, Language, View};
use crate::ui::kit::theme::Tokens;
use crate::ui::kit::{self, Cell, Column, Table, tokens};
use crate::ui::state::answer_sheet::{AnswerSheet, Given, Line};
use crate::ui::state::command::{Action, Command, EvaluateAction, HistoryCommand};
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::input::InputSource;
use crate::ui::state::layout::{Cue, LayoutChange, Pane};
use crate::ui::state::scored::{Scored, Shown};
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

const MOST_REPEATS_SHOWN: usize = 12;

/// With the scores that it is from.
type Sheet = (Option<AnswerSheet>, Arc<Scored>);

#[derive(Default)]
pub struct AnswerPane {
    /// By the address of the scores, which its value keeps alive, the case and the repeat.
    sheet: Derived<(usize, usize, Option<usize>), Sheet>,
    input: Editor,
    answer: Editor,
    /// Where the value under the pointer stands in the input.
    pointed: Option<Span>,
}

impl AnswerPane {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        cx: Cx,
        document: &Document,
        scored: &Arc<Scored>,
        case: usize,
    ) {
        let repeat = document.review.repeat;
        let latest =
            self.sheet
                .refresh(cx.tasks, (Arc::as_ptr(scored).addr(), case, repeat), || {
                    let scored = scored.clone();
                    async move || {
                        let sheet = scored.shown.as_ref().and_then(|shown| {
                            Some(AnswerSheet::new(shown, shown.call(case, repeat)?))
                        });
                        (sheet, scored)
                    }
                });
        let Some((Some(sheet), scored)) = latest.as_deref() else {
            return;
        };
        let Some(shown) = &scored.shown else { return };
        let Some(call) = shown.call(sheet.case, repeat) else {
            return;
        };

        header(ui, cx, document, shown, call);
        kit::padded(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 6.0;
            repeats(ui, cx, document, shown, call);
            self.input(ui, sheet);
            if call.outcome.verdict != Verdict::Valid {
                kit::toned(
                    ui,
                    Tone::of(call.outcome),
                    format!("{}: {}", call.outcome.label(), shorten(&call.problem, 300)),
                );
                if !call.attempt.answer.is_empty() {
                    show_from_start(&mut self.answer, &call.attempt.answer);
                    let height = (self.answer.height() + 12.0).min(ui.available_height() * 0.5);
                    self.answer.in_well(
                        ui,
                        &View::read_only("The case's answer", Language::Plain),
                        height,
                    );
                }
            }
            self.values(ui, cx, document, shown, sheet);
        });
    }

    fn input(&mut self, ui: &mut Ui, sheet: &AnswerSheet) {
        show_from_start(&mut self.input, &sheet.input);
        let sources: Vec<Span> = sheet
            .lines
            .iter()
            .filter_map(|line| line.presence.span())
            .collect();
        let view = View {
            sources: &sources,
            pointed: self.pointed.take(),
            ..View::read_only("The case's input", Language::Plain)
        };
        let height = (self.input.height() + 12.0).min(ui.available_height() * 0.42);
        self.input.in_well(ui, &view, height);
    }

    fn values(
        &mut self,
        ui: &mut Ui,
        cx: Cx,
        document: &Document,
        shown: &Shown,
        sheet: &AnswerSheet,
    ) {
        if sheet.lines.is_empty() {
            return;
        }
        let colors = tokens(ui);
        let (name, before) = (
            shown.entry.name(),
            shown
                .against
                .as_ref()
                .map(|against| against.entry.name())
                .unwrap_or_default(),
        );
        let is_wide = ui.available_width() > 520.0;
        let has_room_for_lists = ui.available_width() > 760.0;
        let columns = [
            Column::flexible("Field", 1.0),
            Column::flexible("Expected", 1.0),
            Column::flexible(&before, 1.0)
                .only_if(is_wide && sheet.lines.iter().any(|line| line.before.is_some())),
            Column::flexible(&name, 1.0),
            Column::fixed("", 96.0),
        ];
        // A correction is made from the label that was scored, which has to be the present one.
        let is_current = self.sheet.is_current()
            && cx.session.scored.is_current()
            && cx.session.board.is_current();
        let pointer = ui.input(|input| input.pointer.hover_pos());
        Table::new("values", &columns).show(ui, sheet.lines.len(), |row| {
            let line = &sheet.lines[row.index];
            let cells = [
                Cell::new(
                    if has_room_for_lists {
                        &line.place
                    } else {
                        from_its_index(&line.place)
                    },
                    colors.text,
                ),
                line.scored
                    .as_ref()
                    .map_or(Cell::new("not labelled", colors.faint), |scored| {
                        value_cell(&scored.expected, colors.text, colors)
                    }),
                line.before
                    .as_ref()
                    .map(|before| given_cell(before, colors))
                    .unwrap_or_default(),
                given_cell(&line.given, colors),
            ];
            let is_chosen = document.review.filter.field.as_ref() == Some(&line.field);
            let response = row.fill_ending_with(is_chosen, &cells, |ui| {
                let is_pointed_at = pointer.is_some_and(|at| {
                    ui.max_rect().y_range().contains(at.y) && ui.clip_rect().right() >= at.x
                });
                last_cell(
                    ui,
                    cx,
                    document,
                    shown,
                    sheet,
                    line,
                    is_pointed_at && is_current,
                );
            });
            if response.contains_pointer() {
                self.pointed = line.presence.span();
            }
            if response.clicked()
                && let Some(span) = line.presence.span()
            {
                self.input.reveal(span.start..span.start);
            }
        });
    }
}

/// `[2].total` for `lines[2].total`, where a narrow column would cut off the end.
fn from_its_index(place: &str) -> &str {
    &place[place.find('[').unwrap_or(0)..]
}

fn show_from_start(editor: &mut Editor, text: &str) {
    if editor.text() != text {
        editor.follow(text);
        editor.reveal(0..0);
    }
}

fn value_cell(value: &Value, color: Color32, colors: &Tokens) -> Cell<'static> {
    Cell::new(
        value.to_string(),
        if value.is_null() && color == colors.text {
            colors.faint
        } else {
            color
        },
    )
}

fn given_cell(given: &Given, colors: &Tokens) -> Cell<'static> {
    match given.mark {
        None | Some(Mark::Absent) => value_cell(&given.value, colors.text, colors),
        Some(mark) => value_cell(&given.value, marks::color(colors, mark), colors),
    }
}

/// What became of the value, and while its row is pointed at, the offer to make it the label.
fn last_cell(
    ui: &mut Ui,
    cx: Cx,
    document: &Document,
    shown: &Shown,
    sheet: &AnswerSheet,
    line: &Line,
    is_pointed_at: bool,
) {
    let fault = line.scored.as_ref().filter(|scored| scored.mark.is_fault());
    let is_valid = shown
        .call(sheet.case, document.review.repeat)
        .is_some_and(|call| call.outcome.verdict == Verdict::Valid);
    ui.add_space(6.0);
    match (fault, shown.in_document[sheet.case]) {
        (Some(scored), Some(index)) if is_pointed_at && is_valid => {
            if kit::link(ui, "Use as label").clicked()
                && let Some(case) = sheet
                    .scoring
                    .corrected(&shown.assessment.evaluation.cases[sheet.case], scored)
            {
                cx.edit_lab(document, LabEdit::Label(index, Arc::new(case)));
            }
        }
        _ if line.presence == Presence::Missing => {
            kit::toned_caption(ui, Tone::Warn, "not in the input");
        }
        (Some(scored), _) => {
            kit::caption(ui, scored.mark.label());
        }
        (None, _) => {}
    }
}

fn header(ui: &mut Ui, cx: Cx, document: &Document, shown: &Shown, call: &Judged) {
    let case = call.attempt.case;
    kit::header(ui, &format!("Case {}", case + 1), |ui| {
        ui.spacing_mut().item_spacing.x = 10.0;
        ui.add_space(6.0);
        if let Some(number) = call.attempt.run
            && kit::link(ui, "Raw")
                .on_hover_text("The whole call")
                .clicked()
        {
            cx.send(Command::History(HistoryCommand::Open(number)));
        }
        let Some(index) = shown.in_document[case] else {
            return;
        };
        if kit::link(ui, "Playground")
            .on_hover_text("Try this case in the Playground")
            .clicked()
        {
            cx.act(document, Action::UseInput(InputSource::Case(index)));
            cx.arrange(LayoutChange::Cue(Cue::Focus(Pane::Request)));
        }
        for (label, help, action) in [
            (
                "Correct (E)",
                "Edit its label, starting from the answer if it has none",
                EvaluateAction::Correct,
            ),
            (
                "Accept (A)",
                "Make the whole answer its label, and go on to the next case",
                EvaluateAction::Accept,
            ),
        ] {
            if kit::link(ui, label).on_hover_text(help).clicked() {
                cx.act(document, Action::Evaluate(action));
            }
        }
    });
}

fn repeats(ui: &mut Ui, cx: Cx, document: &Document, shown: &Shown, call: &Judged) {
    let calls = shown.assessment.calls_of(call.attempt.case);
    if calls.len() < 2 {
        return;
    }
    kit::badges(ui, |ui| {
        kit::caption(
            ui,
            format!(
                "{} of {} passed",
                calls.iter().filter(|call| call.passed()).count(),
                calls.len()
            ),
        );
        for (index, other) in calls.iter().enumerate().take(MOST_REPEATS_SHOWN) {
            if kit::toggle_badge(
                ui,
                Tone::of(other.outcome),
                &(index + 1).to_string(),
                std::ptr::eq(other, call),
            )
            .clicked()
            {
                cx.review(document, |review| {
                    (review.case, review.repeat) = (Some(call.attempt.case), Some(index))
                });
            }
        }
    });
}
