//! The Results tab: the evaluations, the one that is shown, and its cases.

use eframe::egui::{self, Panel, Ui};
use lucide_icons::Icon;
use strum::VariantArray;

use super::answer::AnswerPane;
use super::{field, list, overview};
use crate::lab::evaluate::{CaseChange, Judged};
use crate::schema::text::counted;
use crate::ui::kit::{self, Cell, Column, Part, Split, Table, tokens};
use crate::ui::state::document::Document;
use crate::ui::state::jobs::Kind;
use crate::ui::state::layout::{Cue, Spot};
use crate::ui::state::review::CaseStanding;
use crate::ui::state::scored::{Board, Shown};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

pub struct ResultsTab {
    split: Split<2>,
    answer: AnswerPane,
}

impl Default for ResultsTab {
    fn default() -> Self {
        Self {
            split: Split::new([0.38, 0.62]),
            answer: AnswerPane::default(),
        }
    }
}

impl ResultsTab {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let Some(board) = cx.session.board_of(document) else {
            return;
        };
        if let Some(problem) = &board.scored.problem {
            kit::padded(ui, |ui| kit::notice(ui, Tone::Bad, problem));
        }
        let Some(shown) = &board.scored.shown else {
            if !cx
                .session
                .experiment(document.id, Kind::Cases)
                .is_some_and(|experiment| experiment.is_running)
            {
                let hint = "Run the cases to see which values are wrong, and why. Cases need no label to start: an answer can become one.";
                kit::empty_state(ui, Icon::ListChecks, "Not run yet", hint);
            }
            return;
        };
        let width = if ui.available_width() < 1100.0 {
            168.0
        } else {
            216.0
        };
        let frame = egui::Frame::NONE.inner_margin(6);
        Panel::left("evaluations")
            .resizable(false)
            .exact_size(width)
            .frame(frame)
            .show(ui, |ui| list::ui(ui, cx, document, &board.scored));

        let above = egui::ScrollArea::vertical()
            .id_salt("overview")
            .max_height((ui.available_height() * 0.58).min(ui.available_height() - 320.0))
            .auto_shrink([false, true]);
        let above = above.show(ui, |ui| {
            kit::padded(ui, |ui| {
                overview::ui(ui, cx, document, &board.scored, shown)
            })
        });
        cx.light(ui, Spot::Results, above.inner_rect.shrink(7.0));
        ui.painter().hline(
            ui.available_rect_before_wrap().x_range(),
            ui.cursor().top(),
            (1.0, tokens(ui).line),
        );

        let open = board.open_case(&document.review);
        self.split.show(ui, [Part::Open; 2], |ui, pane| {
            match (pane, open, &document.review.filter.field) {
                (0, ..) => cases(ui, cx, document, board, shown),
                (_, Some(case), _) => self.answer.ui(ui, cx, document, &board.scored, case),
                (_, None, Some(name)) => field::ui(ui, cx, document, shown, name),
                (_, None, None) => {}
            }
        });
    }
}

fn filters(ui: &mut Ui, cx: Cx, document: &Document, shown: &Shown, count: usize) {
    let mut filter = document.review.filter.clone();
    let is_offered = |standing: &&CaseStanding| match standing {
        CaseStanding::Fixed | CaseStanding::Broke => shown.comparison().is_some(),
        _ => true,
    };
    let standings: Vec<(CaseStanding, &str)> = CaseStanding::VARIANTS
        .iter()
        .filter(is_offered)
        .map(|standing| (*standing, standing.into()))
        .collect();
    kit::header(ui, &counted(count, "case"), |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let search = kit::sized(
            ui,
            (ui.available_width() - 180.0).clamp(70.0, 150.0),
            |ui| ui.add(kit::text_box(&mut filter.text, "Search")),
        );
        if cx.has_cue(&Cue::Find) {
            search.request_focus();
        }
        search.accessible_name("Search the answered cases");
        let current: &str = filter.standing.into();
        kit::sized(ui, 96.0, |ui| {
            kit::menu(ui, "Which cases", &mut filter.standing, current, &standings)
        });
    });
    let narrowed = match (&filter.field, filter.mark) {
        (Some(field), Some(mark)) => Some(format!("{field}: {}", mark.label())),
        (Some(field), None) => Some(format!("{field}: any fault")),
        (None, mark) => mark.map(|mark| mark.label().to_owned()),
    };
    if let Some(narrowed) = narrowed {
        let badge = egui::Frame::NONE.inner_margin(6).show(ui, |ui| {
            kit::badge(ui, Tone::Accent, &format!("{narrowed}  ×"))
        });
        if badge.inner.on_hover_text("Show every case again").clicked() {
            (filter.field, filter.mark) = (None, None);
        }
    }
    if filter != document.review.filter {
        cx.review(document, |review| {
            review.filter = filter;
            review.open_case(None);
        });
    }
}

/// A case with no label has passed nothing but validation, so it is never green.
fn standing(shown: &Shown, call: &Judged) -> (Tone, String) {
    let case = call.attempt.case;
    let is_labelled = !shown.assessment.evaluation.cases[case].expect.is_empty();
    let faults = call.tally().faults() as usize;
    let (tone, label) = match shown.change_of(case) {
        _ if call.passed() && !is_labelled => (Tone::Quiet, "no label"),
        Some(change @ CaseChange::Fixed) if call.passed() => (Tone::Good, change.into()),
        Some(change @ CaseChange::Broke) => (Tone::Bad, change.into()),
        _ if call.passed() => (Tone::Good, "passed"),
        _ if call.outcome.missed && faults > 0 => return (Tone::Warn, counted(faults, "fault")),
        _ => (Tone::of(call.outcome), call.outcome.label()),
    };
    (tone, label.to_owned())
}

fn cases(ui: &mut Ui, cx: Cx, document: &Document, board: &Board, shown: &Shown) {
    filters(ui, cx, document, shown, board.cases.len());
    let (colors, open) = (tokens(ui), board.open_case(&document.review));
    let columns = [
        Column::right("", 50.0),
        Column::flexible("", 1.0),
        Column::right(
            "",
            if ui.available_width() < 360.0 {
                76.0
            } else {
                108.0
            },
        ),
    ];
    let open_row = open.and_then(|case| board.cases.binary_search(&case).ok());
    Table::new("answered cases", &columns)
        .following(ui, open_row)
        .show(ui, board.cases.len(), |row| {
            let case = board.cases[row.index];
            let Some(call) = shown.call(case, None) else {
                return;
            };
            let (tone, label) = standing(shown, call);
            let cells = [
                Cell::new((case + 1).to_string(), colors.muted),
                Cell::new(shown.assessment.evaluation.cases[case].title(), colors.text),
                Cell::new(label, colors.of(tone.unless(shown.outdated.is_some()))),
            ];
            if row.fill(open == Some(case), &cells).clicked() {
                cx.review(document, |review| review.open_case(Some(case)));
            }
        });
}
