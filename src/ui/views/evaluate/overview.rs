//! An evaluation as a whole: its verdict, its figures, what might help, and each field's outcomes.

use eframe::egui::{self, RichText, Ui};
use strum::VariantArray;

use super::marks;
use crate::lab::evaluate::{CaseChange, Summary};
use crate::run::{Money, Verdict, duration};
use crate::schema::text::{counted, grouped};
use crate::score::Mark;
use crate::score::statistics::Standing;
use crate::ui::kit::{self, Cell, Column, Stat, Table, theme, tokens};
use crate::ui::state::command::{Action, EvaluateAction};
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::scored::{Scored, Shown};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::menu;
use crate::wire::Role;

/// The rest are in the report.
const SHOWN_REMARKS: usize = 3;
/// With fewer labelled cases, too few would be left to score once some are examples.
const LEAST_CASES_FOR_EXAMPLES: usize = 24;
/// Above this, examples have little left to gain.
const GOOD_F1: f64 = 0.9;
const MOST_FIELDS_SHOWN: usize = 12;

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document, scored: &Scored, shown: &Shown) {
    ui.spacing_mut().item_spacing.y = 7.0;
    banner(ui, cx, document, scored, shown);
    if let Some(why) = &shown.outdated {
        kit::toned(
            ui,
            Tone::Warn,
            format!("{why} What follows is from before that."),
        );
    }
    unfinished(ui, cx, document, shown);
    kit::stats(ui, &figures(shown));
    fields(ui, cx, document, shown);
    advice(ui, cx, document, shown);
    for warning in shown.warnings.iter().take(SHOWN_REMARKS) {
        kit::toned(ui, Tone::Warn, warning);
    }
    for note in shown.notes.iter().take(SHOWN_REMARKS) {
        kit::caption(ui, note);
    }
}

/// Its tone, its headline, and the figures behind that.
fn verdict(shown: &Shown) -> (Tone, String, String) {
    let (name, summary) = (shown.entry.name(), &shown.assessment.summary);
    if shown.is_running {
        return (
            Tone::Accent,
            format!("{name} is running"),
            format!(
                "{} of {}",
                grouped(summary.finished),
                grouped(summary.planned)
            ),
        );
    }
    let Some(against) = &shown.against else {
        let next = match shown.entry.listed.conditions.is_check {
            true => "It ran only cases that had failed, so it is kept out of comparisons.",
            false => "Change the schema or the messages and run again, to see whether that helps.",
        };
        return (
            Tone::Quiet,
            format!("{name}: {}", summary.in_words()),
            next.into(),
        );
    };
    let before = against.entry.name();
    match &against.comparison {
        Err(why) => (
            Tone::Quiet,
            format!("{name}: {}", summary.in_words()),
            format!("It cannot be compared with {before}: {why}."),
        ),
        Ok(comparison) => {
            let tone = match comparison.difference.standing {
                Standing::Better => Tone::Good,
                Standing::Worse => Tone::Bad,
                Standing::Unclear => Tone::Quiet,
            };
            (
                tone,
                comparison.verdict_in_words(&before, &name),
                comparison.figures_in_words(),
            )
        }
    }
}

fn banner(ui: &mut Ui, cx: Cx, document: &Document, scored: &Scored, shown: &Shown) {
    let (tone, headline, figures) = verdict(shown);
    let tone = tone.unless(shown.outdated.is_some());
    kit::card(ui, tone.wash(ui), |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.spacing_mut().interact_size.y = 18.0;
        ui.horizontal(|ui| {
            kit::right(ui, |ui| {
                if !shown.is_running {
                    actions(ui, cx, document, scored, shown);
                }
                let color = if tone == Tone::Quiet {
                    tokens(ui).text
                } else {
                    tone.color(ui)
                };
                kit::rest(ui, |ui| {
                    kit::truncated(
                        ui,
                        RichText::new(headline)
                            .font(theme::strong(15.0))
                            .color(color),
                    )
                });
            });
        });
        ui.label(figures);
        if shown.is_running {
            let summary = &shown.assessment.summary;
            kit::bar(
                ui,
                summary.finished as f32 / summary.planned as f32,
                tokens(ui).accent,
            );
        }
    });
}

/// From the right.
fn actions(ui: &mut Ui, cx: Cx, document: &Document, scored: &Scored, shown: &Shown) {
    egui::Popup::menu(&kit::link(ui, "More…")).show(|ui| {
        for entry in menu::of_evaluation(cx.session) {
            if let Some(command) = entry.command
                && kit::tab(ui, false, &entry.label).clicked()
            {
                cx.send(command);
            }
        }
    });
    let others: Vec<_> = scored
        .entries
        .iter()
        .filter(|other| other.batch() != shown.entry.batch() && !other.listed.conditions.is_check)
        .collect();
    if !others.is_empty() && !shown.entry.listed.conditions.is_check {
        egui::Popup::menu(&kit::link(ui, "Compare with…")).show(|ui| {
            egui::ScrollArea::vertical()
                .max_height(400.0)
                .show(ui, |ui| {
                    for other in others {
                        let about = if other.listed.title.is_empty() {
                            &other.headline
                        } else {
                            &other.listed.title
                        };
                        let is_it = shown
                            .against
                            .as_ref()
                            .is_some_and(|against| against.entry.batch() == other.batch());
                        if kit::tab(ui, is_it, &format!("{}  {about}", other.name())).clicked() {
                            cx.review(document, |review| review.against = Some(other.batch()));
                        }
                    }
                });
        });
    }
    if let Some(command) = menu::what_changed(shown)
        && kit::link(ui, "What changed").clicked()
    {
        cx.send(command);
    }
}

fn unfinished(ui: &mut Ui, cx: Cx, document: &Document, shown: &Shown) {
    let listed = &shown.entry.listed;
    if shown.is_running || !listed.is_unfinished() {
        return;
    }
    let why = shown
        .assessment
        .stop
        .as_ref()
        .map(|stop| format!("{stop} "))
        .unwrap_or_default();
    let left = listed.planned - listed.answered;
    let text = format!(
        "{why}It has {} of {}, and the figures are of those alone.",
        grouped(listed.answered),
        counted(listed.planned, "answer")
    );
    kit::offer(ui, Tone::Warn, &text, |ui| {
        if ui
            .button("Continue")
            .on_hover_text(format!(
                "Makes the other {}, with its own schema and messages",
                counted(left, "call")
            ))
            .clicked()
        {
            cx.act(document, Action::Evaluate(EvaluateAction::Continue));
        }
    });
}

fn figures(shown: &Shown) -> [Stat; 5] {
    let summary = &shown.assessment.summary;
    let backend = shown.assessment.evaluation.conditions.route.backend;
    let answered = summary.finished - summary.unanswered;
    let of = |count: usize, all: usize| format!("{} of {}", grouped(count), grouped(all));
    let compared = shown.against.as_ref().zip(shown.comparison());
    let times = |[before, after]: [f64; 2]| {
        let name = shown.against.as_ref()?.entry.name();
        (before > 0.0).then(|| format!("{:.1} times {name}", after / before))
    };

    let interval = summary.tally.f1().and(summary.interval).map_or(
        if answered == 0 {
            "no answer yet"
        } else {
            "no value is expected"
        }
        .into(),
        |[low, high]| format!("95% interval {low:.2} to {high:.2}"),
    );
    let labelled_or_not = shown.assessment.evaluation.own_cases().count();
    let changes = match compared {
        Some((_, comparison)) => format!(
            "{} fixed, {} broke",
            grouped(comparison.cases_that(CaseChange::Fixed).count()),
            grouped(comparison.cases_that(CaseChange::Broke).count())
        ),
        None if shown.assessment.checked() == 0 => "only validity was checked".into(),
        None if shown.assessment.checked() < labelled_or_not => format!(
            "{} with no label",
            grouped(labelled_or_not - shown.assessment.checked())
        ),
        None => "needs every value right".into(),
    };
    let latency = match summary.latency_ms.map(|all| all.map(duration)) {
        Some([median, p90, _]) => {
            let change = compared.and_then(|(_, comparison)| {
                times([comparison.median_ms[0]?, comparison.median_ms[1]?])
            });
            Stat::new(
                "Median latency",
                median,
                format!(
                    "{}; {}",
                    backend.time_basis().id(),
                    change.unwrap_or(format!("p90 {p90}"))
                ),
            )
        }
        None => Stat::new("Median latency", "–", ""),
    };
    let per_thousand =
        Money(summary.charged.0.saturating_mul(1000) / answered.max(1) as i64).rough_ceiling();
    let cost_change =
        compared.and_then(|(_, comparison)| times(comparison.cost.map(|cost| cost.0 as f64)));
    [
        Stat::new("Values (F1)", marks::figure(summary.tally.f1()), interval),
        Stat::new("Passed", of(summary.passed, summary.finished), changes),
        Stat::new(
            "Valid",
            of(
                summary.verdicts.get(&Verdict::Valid).copied().unwrap_or(0),
                summary.finished,
            ),
            other_verdicts(summary),
        ),
        latency,
        Stat::new(
            backend.purse().cost_label(),
            summary.charged,
            cost_change.unwrap_or(format!("{per_thousand} for 1,000 calls")),
        ),
    ]
}

fn other_verdicts(summary: &Summary) -> String {
    let others = summary
        .verdicts
        .iter()
        .rev()
        .filter(|(verdict, _)| **verdict != Verdict::Valid);
    let others: Vec<String> = others
        .map(|(verdict, count)| format!("{} {}", grouped(*count), verdict.id().replace('_', " ")))
        .collect();
    if others.is_empty() {
        "no refusal or truncation".into()
    } else {
        others.join(", ")
    }
}

fn fields(ui: &mut Ui, cx: Cx, document: &Document, shown: &Shown) {
    let (assessment, filter, colors) = (&shown.assessment, &document.review.filter, tokens(ui));
    if assessment.fields.is_empty() {
        return;
    }
    let chosen = assessment
        .fields
        .iter()
        .find(|field| filter.field.as_ref() == Some(&field.name));
    let tally = chosen.map_or(assessment.summary.tally, |field| field.tally);
    kit::badges(ui, |ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        kit::caption(ui, chosen.map_or("All values", |field| &field.name));
        for mark in Mark::VARIANTS {
            let is_on = filter.mark == Some(*mark);
            if kit::key(
                ui,
                marks::color(colors, *mark),
                &format!("{} {}", grouped(tally[*mark]), mark.label()),
                is_on,
            )
            .clicked()
            {
                cx.review(document, |review| {
                    review.filter.mark = (!is_on).then_some(*mark);
                    review.open_case(None);
                });
            }
        }
    });
    let versus = shown
        .against
        .as_ref()
        .map(|against| format!("vs {}", against.entry.name()))
        .unwrap_or_default();
    let columns = [
        Column::flexible("Field", 1.0),
        Column::flexible("", 1.4),
        Column::fixed("F1", 46.0),
        Column::fixed(&versus, 72.0).only_if(shown.comparison().is_some()),
        Column::flexible("Commonest fault", 2.6),
    ];
    ui.add_space(-6.0);
    Table::new("fields", &columns)
        .at_most(MOST_FIELDS_SHOWN)
        .show(ui, assessment.fields.len(), |row| {
            let field = &assessment.fields[row.index];
            let change = match shown
                .comparison()
                .and_then(|comparison| comparison.change_in(&field.name))
            {
                Some(change) if change.abs() < 0.005 => Cell::new("same", colors.muted),
                Some(change) => Cell::new(
                    format!("{change:+.2}"),
                    if change > 0.0 {
                        colors.good
                    } else {
                        colors.bad
                    },
                ),
                None => Cell::default(),
            };
            let cells = [
                Cell::new(
                    if field.name.is_empty() {
                        "(root)"
                    } else {
                        &field.name
                    },
                    colors.text,
                ),
                Cell::bars(marks::bars(colors, &field.tally)),
                Cell::new(marks::figure(field.tally.f1()), colors.text),
                change,
                Cell::new(field.commonest_fault().unwrap_or_default(), colors.muted),
            ];
            let is_chosen = filter.field.as_ref() == Some(&field.name);
            if row.fill(is_chosen, &cells).clicked() {
                cx.review(document, |review| {
                    review.filter.field = (!is_chosen).then(|| field.name.clone());
                    review.open_case(None);
                });
            }
        });
}

fn advice(ui: &mut Ui, cx: Cx, document: &Document, shown: &Shown) {
    let (assessment, lab) = (&shown.assessment, document.lab());
    if shown.is_running {
        return;
    }
    let offer = |ui: &mut Ui, finding: &str, remedy: &str| {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().interact_size.y = 16.0;
            kit::caption(ui, format!("{finding}."));
            kit::link(ui, remedy).clicked()
        })
        .inner
    };
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().interact_size.y = 16.0;
    for suggestion in &assessment.suggestions {
        if offer(ui, &suggestion.finding, suggestion.remedy) {
            let loosened = suggestion.matching.iter().map(|(field, matching)| {
                (
                    field.clone(),
                    lab.matching
                        .get(field)
                        .copied()
                        .unwrap_or_default()
                        .with(*matching),
                )
            });
            cx.edit_lab(document, LabEdit::Matching(loosened.collect()));
        }
    }
    let has_examples = lab
        .request
        .messages
        .iter()
        .any(|message| message.role == Role::Assistant);
    let could_gain = assessment.summary.tally.f1().is_some_and(|f1| f1 < GOOD_F1);
    if !has_examples
        && could_gain
        && lab.cases.len() >= LEAST_CASES_FOR_EXAMPLES
        && offer(
            ui,
            "The messages show the model no example",
            "Add some cases as examples",
        )
    {
        cx.act(
            document,
            Action::Evaluate(EvaluateAction::AddExamples(Vec::new())),
        );
    }
}
