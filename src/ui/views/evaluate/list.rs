//! The list of a schema's evaluations, newest first.

use eframe::egui::{RichText, Ui};

use super::marks;
use crate::history::Listed;
use crate::run::local_time;
use crate::schema::text::grouped;
use crate::ui::kit::{self, tokens};
use crate::ui::state::document::Document;
use crate::ui::state::jobs::Kind;
use crate::ui::state::scored::{Entry, Scored};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

const TILE_HEIGHT: f32 = 66.0;

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document, scored: &Scored) {
    kit::rows(
        ui,
        "evaluations",
        TILE_HEIGHT,
        scored.entries.len(),
        |ui, index| {
            let entry = &scored.entries[index];
            let shown = scored
                .shown
                .as_ref()
                .filter(|shown| shown.entry.batch() == entry.batch());
            let rescored = cx
                .session
                .figures
                .latest()
                .and_then(|figures| figures.get(&entry.batch()).copied());
            let f1 = shown
                .map(|shown| shown.assessment.summary.tally.f1())
                .or(rescored)
                .unwrap_or(entry.listed.f1);
            let standing = standing(cx, document, entry);
            // The figure of a part would be taken for that of the whole.
            let figure = marks::figure(
                if !is_nearly_whole(&entry.listed) || entry.listed.conditions.is_check {
                    None
                } else {
                    f1
                },
            );
            let about = if entry.listed.title.is_empty() {
                &entry.headline
            } else {
                &entry.listed.title
            };
            let name = format!("Evaluation {}, {about}, F1 {figure}", entry.name());
            let tile = kit::tile(ui, &name, TILE_HEIGHT, shown.is_some(), |ui| {
                ui.horizontal(|ui| {
                    ui.label(kit::strong(entry.name()));
                    if let Some((tone, text)) = &standing {
                        kit::toned_caption(ui, *tone, text);
                    }
                    kit::right(ui, |ui| ui.label(kit::strong(figure)));
                });
                kit::truncated(ui, RichText::new(about).small());
                let conditions = &entry.listed.conditions;
                let model = conditions
                    .route
                    .model
                    .rsplit('/')
                    .next()
                    .unwrap_or_default()
                    .trim_end_matches("-Instruct");
                kit::truncated(
                    ui,
                    RichText::new(format!(
                        "{} · {model}",
                        &local_time(conditions.started)[5..16]
                    ))
                    .small()
                    .color(tokens(ui).muted),
                );
            });
            if tile.clicked() {
                cx.review(document, |review| review.show(Some(entry.batch())));
            }
        },
    );
}

fn is_nearly_whole(listed: &Listed) -> bool {
    listed.answered * 20 >= listed.planned * 19
}

fn standing(cx: Cx, document: &Document, entry: &Entry) -> Option<(Tone, String)> {
    let listed = &entry.listed;
    let is_running = cx
        .session
        .experiment(document.id, Kind::Cases)
        .is_some_and(|experiment| experiment.is_running);
    let last_run = cx
        .session
        .jobs
        .get(&document.id)
        .and_then(|jobs| jobs.last_run());
    if is_running
        && last_run.is_some_and(|results| {
            results
                .evaluations
                .iter()
                .any(|it| it.conditions.batch == entry.batch())
        })
    {
        Some((Tone::Accent, "running".into()))
    } else if listed.is_unfinished() && is_nearly_whole(listed) {
        Some((
            Tone::Warn,
            format!("{} missing", grouped(listed.planned - listed.answered)),
        ))
    } else if listed.is_unfinished() {
        Some((
            Tone::Warn,
            format!("stopped at {}", grouped(listed.answered)),
        ))
    } else if listed.conditions.is_check {
        Some((Tone::Quiet, "check".into()))
    } else {
        listed
            .is_baseline
            .then(|| (Tone::Accent, "baseline".into()))
    }
}
