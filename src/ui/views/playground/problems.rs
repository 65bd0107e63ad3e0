//! The list of findings under the editor, with their fixes and the size limits.

use eframe::egui::{self, RichText, Ui};

use crate::schema::lint::{Effect, Gauge};
use crate::schema::text::{Position, Span, grouped, listed};
use crate::schema::{Dialect, pointer};
use crate::source;
use crate::ui::kit::{self, tokens};
use crate::ui::state::analysis::{Analysis, Problem};
use crate::ui::state::dialog::{Dialog, FixScope};
use crate::ui::state::document::Document;
use crate::ui::state::layout::{Cue, LayoutChange};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

const PAGE: usize = 30;
/// A limit this near is shown even when no dialect is picked.
const NEAR: f32 = 0.75;

#[derive(Default)]
pub struct ProblemList {
    more_pages: usize,
}

impl ProblemList {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document, analysis: &Analysis) {
        let only = cx.session.layout.only_dialect;
        let mut shown: Vec<&Problem> = analysis
            .problems
            .iter()
            .filter(|problem| problem.concerns(only))
            .collect();
        shown.sort_by_key(|problem| {
            (
                problem.finding.effect != Effect::Rejected,
                problem.finding.effect == Effect::Note,
            )
        });
        kit::scrolling(ui, ("problem list", document.id), |ui| {
            ui.horizontal(|ui| {
                ui.label(kit::strong("Problems"));
                kit::right(ui, |ui| {
                    let refers_to_files = analysis
                        .of_schema()
                        .is_some_and(|parsed| parsed.refers_to_files());
                    let can_fix = shown
                        .iter()
                        .any(|problem| problem.finding.fix.is_some() || refers_to_files);
                    if can_fix && document.link().is_none() && kit::link(ui, "Fix all…").clicked()
                    {
                        let dialects = only.map_or_else(
                            || cx.session.targets_of(document),
                            |dialect| vec![dialect],
                        );
                        cx.open(Dialog::Fix(document.id, FixScope::Dialects(dialects)));
                    }
                    let summary =
                        RichText::new(summary(cx, document, analysis)).color(tokens(ui).muted);
                    kit::rest(ui, |ui| kit::truncated(ui, summary));
                });
            });
            if let Err(error) = &analysis.parsed {
                ui.horizontal_top(|ui| {
                    place_badge(ui, cx, Tone::Bad, error.at, &error.span);
                    ui.vertical(|ui| ui.label(error.fault.to_string()));
                });
            }
            for gauge in &analysis.gauges {
                gauge_ui(ui, gauge, only);
            }
            let limit = PAGE * (1 + self.more_pages);
            for (index, problem) in shown.iter().take(limit).enumerate() {
                ui.add_space(2.0);
                ui.push_id(index, |ui| {
                    problem_ui(ui, cx, document, analysis.revision, problem)
                });
            }
            if shown.len() > limit
                && kit::link(
                    ui,
                    &format!("Show more of the other {}", grouped(shown.len() - limit)),
                )
                .clicked()
            {
                self.more_pages += 2;
            }
        });
    }
}

/// For the dialect that is picked, or else the route's.
fn summary(cx: Cx, document: &Document, analysis: &Analysis) -> String {
    let only = cx.session.layout.only_dialect;
    let route = cx
        .session
        .preview_of(document)
        .and_then(|preview| preview.route.as_ref());
    let all = analysis.problems.len();
    if analysis.parsed.is_err() {
        return "the text does not parse".into();
    }
    let Some(dialect) = only.or(route.and_then(|route| route.dialect)) else {
        return if route.is_some() {
            "this route's dialect is unknown".into()
        } else {
            String::new()
        };
    };
    let name = dialect.label();
    match (
        analysis.count(dialect, Effect::Rejected),
        analysis.count(dialect, Effect::Ignored),
    ) {
        (0, 0) if only.is_some() => format!("{name} takes it as it is"),
        (0, 0) if all == 0 => "none".into(),
        (0, 0) => format!("{}, though {name} takes it", grouped(all)),
        (rejected, 0) => format!("{name} rejects {rejected}"),
        (0, ignored) => format!("{name} ignores {ignored}"),
        (rejected, ignored) => format!("{name} rejects {rejected}, ignores {ignored}"),
    }
}

fn gauge_ui(ui: &mut Ui, gauge: &Gauge, only: Option<Dialect>) {
    let share = gauge.used as f32 / gauge.limit as f32;
    if !only.map_or(share >= NEAR, |only| only == gauge.dialect) {
        return;
    }
    let tone = if share > 1.0 {
        Tone::Bad
    } else if share >= NEAR {
        Tone::Warn
    } else {
        Tone::Good
    };
    let name = format!("{}: {}", gauge.dialect.label(), gauge.name);
    kit::key_value(
        ui,
        &name,
        format!("{} of {}", grouped(gauge.used), grouped(gauge.limit)),
    );
    kit::bar(ui, share, tone.color(ui));
}

fn place_badge(ui: &mut Ui, cx: Cx, tone: Tone, at: Position, span: &Span) {
    if kit::badge(ui, tone, &format!("{}:{}", at.line, at.column))
        .on_hover_text("Go there")
        .clicked()
    {
        cx.arrange(LayoutChange::Cue(Cue::Reveal(span.clone())));
    }
}

fn problem_ui(ui: &mut Ui, cx: Cx, document: &Document, revision: u64, problem: &Problem) {
    let only = cx.session.layout.only_dialect;
    let finding = problem.for_dialect(only);
    let mut message = finding.message.clone();
    if only.is_none()
        && problem
            .others
            .first()
            .is_some_and(|other| other.message != finding.message)
    {
        let others = problem
            .others
            .iter()
            .flat_map(|other| &other.dialects)
            .map(|dialect| dialect.label());
        message += &format!(" The same goes for {}.", listed(others));
    }
    ui.horizontal_top(|ui| {
        place_badge(ui, cx, problem.tone(), problem.at, &finding.span);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.label(message);
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                kit::caption(ui, pointer::display(&finding.pointer));
                if let Some(source) = &finding.source {
                    kit::caption(ui, format!("· checked {} ·", source.checked));
                    ui.hyperlink_to(RichText::new("source").small(), source.url)
                        .on_hover_text(source.url);
                }
            });
            if let Some(link) = document.link() {
                let class = link.language().zip(link.name.as_deref());
                let advice =
                    class.and_then(|(language, root)| source::advice(language, root, finding));
                if let Some(advice) = advice.or(finding
                    .fix
                    .as_ref()
                    .map(|fix| format!("In the source: {}.", fix.label)))
                {
                    kit::toned(ui, Tone::Accent, advice);
                }
                return;
            }
            let Some(offer) = &finding.fix else { return };
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().button_padding.y = 4.0;
                if ui.button(&offer.label).clicked() {
                    cx.open(Dialog::Fix(
                        document.id,
                        FixScope::One(revision, Box::new(finding.clone())),
                    ));
                }
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                kit::caption(ui, offer.meaning.label());
            });
        });
    });
}
