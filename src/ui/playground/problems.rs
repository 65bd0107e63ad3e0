//! The list of findings under the editor, with their fixes and the size limits.

use eframe::egui::{self, RichText, Ui};

use crate::schema::lint::Effect;
use crate::schema::text::{grouped, listed};
use crate::schema::{Dialect, pointer};
use crate::ui::analysis::{Analysis, Problem};
use crate::ui::command::Command;
use crate::ui::dialogs::{Dialog, FixDialog};
use crate::ui::document::Document;
use crate::ui::shell::Shell;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets as w;

const PAGE: usize = 30;
/// A limit this near is shown even when no dialect is picked.
const NEAR: f32 = 0.75;

/// `route` is the selected route's dialect, and whether that is unknown. Gives true when a place was jumped to.
pub fn ui(
    ui: &mut Ui,
    shell: &mut Shell,
    document: &mut Document,
    analysis: &Analysis,
    only: Option<Dialect>,
    route: (Option<Dialect>, bool),
) -> bool {
    let mut jumped = false;
    let mut shown: Vec<&Problem> = analysis
        .problems
        .iter()
        .filter(|it| only.is_none_or(|only| it.finding.dialects.contains(&only)))
        .collect();
    shown.sort_by_key(|problem| {
        (
            problem.finding.effect != Effect::Rejected,
            problem.finding.effect == Effect::Note,
        )
    });
    w::scrolling(ui, "problem list", |ui| {
        ui.horizontal(|ui| {
            ui.label(w::strong("Problems"));
            w::right(ui, |ui| {
                if shown.iter().any(|problem| problem.finding.fix.is_some())
                    && w::link(ui, "Fix all…").clicked()
                {
                    match only {
                        Some(dialect) => {
                            shell.dialog = Some(Dialog::Fix(FixDialog::for_dialects(vec![dialect])))
                        }
                        None => shell.commands.push(Command::Fix),
                    }
                }
                let summary = match only.or(route.0).map(|it| {
                    (
                        it.label(),
                        analysis.count(it, Effect::Rejected),
                        analysis.count(it, Effect::Ignored),
                    )
                }) {
                    _ if analysis.parsed.is_err() => "the text does not parse".into(),
                    Some((name, 0, 0)) => format!("none for {name}"),
                    Some((name, rejected, ignored)) => {
                        format!("{name} rejects {rejected}, ignores {ignored}")
                    }
                    None if route.1 => "this route's dialect is unknown".into(),
                    None => String::new(),
                };
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.add(
                        egui::Label::new(RichText::new(summary).color(tokens(ui).muted)).truncate(),
                    )
                });
            });
        });
        if let Err(error) = &analysis.parsed {
            ui.horizontal_top(|ui| {
                if w::badge(
                    ui,
                    Tone::Bad,
                    &format!("{}:{}", error.at.line, error.at.column),
                )
                .clicked()
                {
                    document.editor.reveal(error.span.clone());
                    jumped = true;
                }
                ui.vertical(|ui| ui.label(&error.message));
            });
        }
        for gauge in &analysis.gauges {
            let share = gauge.used as f32 / gauge.limit as f32;
            if only.map_or(share >= NEAR, |only| only == gauge.dialect) {
                let tone = if share > 1.0 {
                    Tone::Bad
                } else if share >= NEAR {
                    Tone::Warn
                } else {
                    Tone::Good
                };
                w::key_value(
                    ui,
                    &format!("{}: {}", gauge.dialect.label(), gauge.name),
                    format!("{} of {}", grouped(gauge.used), grouped(gauge.limit)),
                );
                w::bar(ui, &[(share, tone.color(ui))]);
            }
        }
        let id = egui::Id::unique(("problems shown", document.id));
        let limit = ui.data(|data| data.get_temp(id)).unwrap_or(PAGE);
        for (index, problem) in shown.iter().take(limit).enumerate() {
            ui.add_space(2.0);
            jumped |= ui
                .push_id(index, |ui| {
                    one(ui, shell, document, analysis, problem, only)
                })
                .inner;
        }
        if shown.len() > limit
            && w::link(
                ui,
                &format!("Show more of the other {}", grouped(shown.len() - limit)),
            )
            .clicked()
        {
            ui.data_mut(|data| data.insert_temp(id, limit + PAGE * 2));
        }
    });
    jumped
}

fn one(
    ui: &mut Ui,
    shell: &mut Shell,
    document: &mut Document,
    analysis: &Analysis,
    problem: &Problem,
    only: Option<Dialect>,
) -> bool {
    let finding = problem.for_dialect(only);
    let row = ui.horizontal_top(|ui| {
        let jumps = w::badge(
            ui,
            problem.tone(),
            &format!("{}:{}", problem.at.line, problem.at.column),
        )
        .on_hover_text("Go there")
        .clicked();
        if jumps {
            document.editor.reveal(finding.span.clone());
        }
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            let others = problem
                .others
                .iter()
                .filter(|_| only.is_none())
                .flat_map(|other| &other.dialects)
                .map(|dialect| dialect.label());
            let also = Some(listed(others))
                .filter(|names| !names.is_empty() && problem.others[0].message != finding.message);
            ui.label(format!(
                "{}{}",
                finding.message,
                also.map(|names| format!(" The same goes for {names}."))
                    .unwrap_or_default()
            ));
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                let checked = finding
                    .source
                    .as_ref()
                    .map(|source| format!(" · checked {} ·", source.checked))
                    .unwrap_or_default();
                w::caption(
                    ui,
                    format!("{}{checked}", pointer::display(&finding.pointer)),
                );
                finding.source.iter().for_each(|source| {
                    drop(
                        ui.hyperlink_to(RichText::new("source").small(), source.url)
                            .on_hover_text(source.url),
                    )
                });
            });
            if let Some(offer) = &finding.fix {
                ui.horizontal_wrapped(|ui| {
                    ui.spacing_mut().button_padding.y = 4.0;
                    if ui.button(&offer.label).clicked() {
                        shell.dialog = Some(Dialog::Fix(FixDialog::one(
                            analysis.revision,
                            if only.is_some() {
                                finding
                            } else {
                                &problem.finding
                            },
                        )));
                    }
                    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                    w::caption(ui, offer.meaning.label());
                });
            }
        });
        jumps
    });
    row.inner
}
