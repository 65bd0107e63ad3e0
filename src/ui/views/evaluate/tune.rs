//! The Tune tab: starting a search, watching it, and accepting what it found.

use std::sync::Arc;

use eframe::egui::{self, RichText, Sense, Ui, pos2, vec2};
use lucide_icons::Icon;

use crate::lab::tune::{Fate, Proposal, Stage, Tuning};
use crate::schema::text::grouped;
use crate::ui::kit::{self, Cell, Column, Diff, Table, theme, tokens};
use crate::ui::state::command::{Action, EvaluateAction};
use crate::ui::state::document::Document;
use crate::ui::state::jobs::{Experiment, Kind};
use crate::ui::state::layout::{EvaluateTab, LayoutChange};
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::{experiment, routes};

const CHART_HEIGHT: f32 = 110.0;
const DIFF_HEIGHT: f32 = 190.0;
const TRIED_ROWS: usize = 12;

#[derive(Default)]
pub struct TuneTab {
    /// By the address of the proposal, which its value keeps alive.
    diffs: Derived<usize, (Vec<Diff>, Arc<Proposal>)>,
}

impl TuneTab {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        experiment::side_panel(ui, cx, document, Kind::Tune, "Search", |ui| {
            settings(ui, cx, document)
        });
        let (Some(tuning), Some(experiment)) = (
            cx.session.tuning(document.id),
            cx.session.experiment(document.id, Kind::Tune),
        ) else {
            let hint = "It tries examples, orders, descriptions and constraints against your labels, and confirms the winner on cases that it never saw. Nothing changes until you accept.";
            return kit::empty_state(ui, Icon::WandSparkles, "Let it find a better schema", hint);
        };
        kit::scrolling(ui, "tuning", |ui| {
            banner(ui, cx, document, tuning, experiment);
            chart(ui, tuning);
            if let Some(proposal) = &tuning.proposal
                && !experiment.is_running
            {
                self.changes(ui, cx, document, proposal);
            }
            tried(ui, tuning);
            for note in &tuning.notes {
                kit::caption(ui, note);
            }
        });
    }

    fn changes(&mut self, ui: &mut Ui, cx: Cx, document: &Document, proposal: &Arc<Proposal>) {
        self.diffs
            .refresh(cx.tasks, Arc::as_ptr(proposal).addr(), || {
                let proposal = proposal.clone();
                async move || {
                    (
                        proposal
                            .changes
                            .iter()
                            .map(|change| Diff::new(&change.texts[0], &change.texts[1]))
                            .collect(),
                        proposal,
                    )
                }
            });
        let Some((diffs, _)) = self.diffs.current() else {
            return;
        };
        for (change, diff) in proposal.changes.iter().zip(diffs) {
            kit::card(ui, tokens(ui).raised, |ui| {
                ui.spacing_mut().item_spacing.y = 4.0;
                ui.label(kit::strong(&change.summary));
                kit::caption(ui, change.effect_in_words());
                if document.link().is_some() {
                    for step in &change.in_class {
                        kit::toned(ui, Tone::Warn, step);
                    }
                }
                diff.ui(ui, change.kind, DIFF_HEIGHT);
            });
        }
    }
}

fn settings(ui: &mut Ui, cx: Cx, document: &Document) {
    kit::caption(ui, "Route");
    routes::own(ui, cx, document);
    let usual = experiment::estimate_of(cx, document, Kind::Tune)
        .and_then(|estimate| estimate.as_ref().ok()?.calls);
    experiment::with_settings(cx, |settings| {
        ui.columns(2, |columns| {
            kit::optional_field(
                &mut columns[0],
                "Most calls",
                &mut settings.tune_calls,
                usual.map(|calls| calls.to_string()).unwrap_or_default(),
            );
            kit::optional_field(&mut columns[1], "Seed", &mut settings.tune_seed, 0);
        });
        routes::writer(ui, cx, document, &mut settings.writer);
    });
    kit::caption(
        ui,
        "Tune on the route that you will ship. A writer is a second model that is shown some failures, and proposes descriptions and an instruction.",
    );
}

fn banner(ui: &mut Ui, cx: Cx, document: &Document, tuning: &Tuning, experiment: &Experiment) {
    let is_accepted = experiment.accepted == Some(document.revision());
    let outdated = if is_accepted {
        None
    } else {
        experiment.basis.outdated_by(&document.snapshot())
    };
    let progress = format!(
        "{} of at most {} calls",
        grouped(tuning.calls),
        grouped(tuning.max_calls)
    );
    let (tone, (headline, figures)) = match tuning.stage {
        Stage::Searching if experiment.is_running => (
            Tone::Accent,
            (
                "Searching",
                format!("{progress}. Trying {}.", tuning.trying),
            ),
        ),
        Stage::Confirming if experiment.is_running => (
            Tone::Accent,
            ("Confirming on cases that it never saw", progress),
        ),
        _ if tuning.is_better() => (
            Tone::Good.unless(outdated.is_some()),
            tuning.verdict_in_words(),
        ),
        _ => (Tone::Quiet, tuning.verdict_in_words()),
    };
    kit::card(ui, tone.wash(ui), |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.label(
            RichText::new(headline)
                .font(theme::strong(15.0))
                .color(if tone == Tone::Quiet {
                    tokens(ui).text
                } else {
                    tone.color(ui)
                }),
        );
        ui.label(figures);
        if experiment.is_running {
            return kit::bar(
                ui,
                tuning.calls as f32 / tuning.max_calls as f32,
                tokens(ui).accent,
            );
        }
        for remark in tuning.stop.iter().map(ToString::to_string).chain(outdated) {
            kit::toned(ui, Tone::Warn, remark);
        }
        kit::buttons(ui, |ui| {
            let accept = kit::primary(
                ui,
                if is_accepted {
                    "Accepted"
                } else {
                    "Accept the changes"
                },
            );
            if tuning.proposal.is_some() && ui.add_enabled(!is_accepted, accept).clicked() {
                cx.act(document, Action::Evaluate(EvaluateAction::AcceptTuning));
            }
            if let Some(confirmation) = &tuning.confirmation
                && confirmation.evaluations[1].is_some()
                && ui.button("See the answers").clicked()
            {
                let [before, after] = confirmation.batches;
                cx.review(document, |review| {
                    review.show(Some(after));
                    review.against = Some(before);
                });
                cx.arrange(LayoutChange::EvaluateTab(EvaluateTab::Results));
            }
        });
    });
}

/// The best F1 so far as a line, and each try as a dot.
fn chart(ui: &mut Ui, tuning: &Tuning) {
    let Some(start) = tuning.start else { return };
    let colors = tokens(ui);
    let best = tuning.tried.last().map_or(start, |tried| tried.best);
    kit::caption(
        ui,
        format!("F1 on the search's own cases, which flatters the winner: {start:.2} to {best:.2}"),
    );
    let (frame, _) =
        ui.allocate_exact_size(vec2(ui.available_width(), CHART_HEIGHT), Sense::hover());
    ui.painter().rect_filled(frame, 8, colors.well);
    let area = frame.shrink(10.0);
    let (low, high) = tuning
        .tried
        .iter()
        .fold((start, start), |(low, high), tried| {
            (low.min(tried.best), high.max(tried.best))
        });
    let at = |calls: usize, f1: f64| {
        let height = ((f1 - low + 0.08) / (high - low + 0.1)).clamp(0.0, 1.0) as f32;
        pos2(
            area.left() + area.width() * calls as f32 / tuning.max_calls as f32,
            area.bottom() - area.height() * height,
        )
    };
    let mut line = vec![at(0, start)];
    let mut before = start;
    for tried in &tuning.tried {
        line.extend([at(tried.calls, before), at(tried.calls, tried.best)]);
        match (tried.fate, tried.gain) {
            (Fate::Kept, _) => {
                ui.painter()
                    .circle_filled(at(tried.calls, tried.best), 3.5, colors.good)
            }
            (_, Some(gain)) => {
                ui.painter()
                    .circle_filled(at(tried.calls, tried.best + gain), 2.5, colors.faint)
            }
            (_, None) => continue,
        };
        before = tried.best;
    }
    line.push(at(tuning.calls, before));
    ui.painter()
        .add(egui::Shape::line(line, (1.5, colors.accent)));
}

fn tried(ui: &mut Ui, tuning: &Tuning) {
    let colors = tokens(ui);
    let columns = [
        Column::flexible("Tried, the latest first", 1.0),
        Column::right("F1", 60.0),
        Column::right("Cases", 60.0),
        Column::right("", 80.0),
    ];
    Table::new("tried", &columns)
        .at_most(TRIED_ROWS)
        .show(ui, tuning.tried.len(), |row| {
            let tried = &tuning.tried[tuning.tried.len() - 1 - row.index];
            let cells = [
                Cell::new(&tried.what, colors.text),
                Cell::new(
                    tried
                        .gain
                        .map(|gain| format!("{gain:+.2}"))
                        .unwrap_or_default(),
                    colors.text,
                ),
                Cell::new(tried.cases.to_string(), colors.muted),
                Cell::new(
                    <&str>::from(tried.fate),
                    if tried.fate == Fate::Kept {
                        colors.good
                    } else {
                        colors.muted
                    },
                ),
            ];
            row.fill(false, &cells);
        });
}
