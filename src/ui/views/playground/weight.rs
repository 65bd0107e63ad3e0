//! Which fields and descriptions cost the tokens.

use std::sync::Arc;

use eframe::egui::Ui;

use crate::provider::prices::PRACTICE_MODEL;
use crate::run::Backend;
use crate::schema::text::grouped;
use crate::schema::weight::{self, Weight};
use crate::ui::kit::{self, Cell, Column, Stat, Table, tokens};
use crate::ui::state::analysis::Parsed;
use crate::ui::state::command::Action;
use crate::ui::state::document::Document;
use crate::ui::state::layout::Spot;
use crate::ui::state::preview::Preview;
use crate::ui::tasks::Derived;
use crate::ui::views::context::Cx;
use crate::wire::Usage;

#[derive(Default)]
pub struct WeightTab {
    weight: Derived<u64, Weight>,
}

impl WeightTab {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        cx: Cx,
        document: &Document,
        revision: u64,
        parsed: &Arc<Parsed>,
    ) {
        let parsed = parsed.clone();
        let Some(weight) = self.weight.refresh(cx.tasks, revision, || {
            async move || weight::measure(&parsed.document.value)
        }) else {
            return;
        };
        cx.light(
            ui,
            Spot::Weight,
            ui.available_rect_before_wrap().shrink(7.0),
        );
        kit::padded(ui, |ui| {
            totals(ui, &weight, cx.session.preview_of(document));
            let colors = tokens(ui);
            let columns = [
                Column::flexible("Field", 2.0),
                Column::flexible("", 1.0).only_if(ui.available_width() > 280.0),
                Column::right("Tokens", 54.0),
                Column::right("Description", 80.0),
            ];
            let heaviest = weight.rows.first().map_or(1, |row| row.own.max(1)) as f32;
            Table::new("weights", &columns).show(ui, weight.rows.len(), |line| {
                let row = &weight.rows[line.index];
                let described = if row.description > 0 {
                    grouped(row.description)
                } else {
                    String::new()
                };
                let cells = [
                    Cell::new(&row.label, colors.text),
                    Cell::bars(vec![
                        (row.own as f32 / heaviest, colors.accent),
                        (row.description as f32 / heaviest, colors.violet),
                    ]),
                    Cell::new(grouped(row.own), colors.text),
                    Cell::new(described, colors.violet),
                ];
                if line.fill(false, &cells).clicked() {
                    cx.act(document, Action::Mark(vec![row.pointer.clone()]));
                }
            });
        });
    }
}

fn totals(ui: &mut Ui, weight: &Weight, preview: Option<&Preview>) {
    let cost = preview.and_then(|preview| {
        preview.price?.cost(&Usage {
            input: weight.total,
            ..Usage::default()
        })
    });
    let route = preview.and_then(|preview| preview.route.as_ref());
    let priced_as = match route {
        Some(route) if route.backend.is_in_process() => format!("estimated, as {PRACTICE_MODEL}"),
        Some(route) if cost.is_some() => format!("estimated, on {}", route.model),
        _ => "no price is known".into(),
    };
    let share = weight.descriptions * 100 / weight.total.max(1);
    let per_thousand = cost.map_or("–".into(), |cost| {
        format!("≈ {}", cost.times(1000).in_cents())
    });
    let figures = [
        Stat::new(
            "Tokens",
            format!("≈ {}", grouped(weight.total)),
            "estimated, on every call",
        ),
        Stat::new(
            "Descriptions",
            format!("≈ {}", grouped(weight.descriptions)),
            format!("estimated, {share}% of it"),
        ),
        Stat::new("Per 1,000 calls", per_thousand, priced_as),
    ];
    kit::stats(ui, &figures);
    if route.is_some_and(|route| route.backend == Backend::Local) {
        kit::caption(
            ui,
            "This is what a hosted provider would count. The local model reads only the descriptions.",
        );
    }
}
