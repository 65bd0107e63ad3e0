//! Which fields and descriptions cost the tokens.

use std::sync::Arc;

use eframe::egui::{self, Rect, Ui};

use super::quote::Preview;
use crate::run::{Backend, Money};
use crate::schema::text::grouped;
use crate::schema::weight::{self, Weight};
use crate::ui::analysis::Parsed;
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self as w, Cell};
use crate::wire::Usage;

#[derive(Default)]
pub struct WeightTab {
    weight: Derived<u64, Weight>,
}

impl WeightTab {
    /// Gives the pointer of a field that was clicked.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        shell: &Shell,
        revision: u64,
        parsed: Arc<Parsed>,
        preview: Option<&Preview>,
    ) -> Option<String> {
        let weight = self.weight.get(&shell.tasks, revision, || {
            async move || weight::measure(&parsed.document.value)
        })?;
        let cost = preview.and_then(|preview| {
            preview.price?.cost(&Usage {
                input: weight.total,
                ..Usage::default()
            })
        });
        let route = preview.and_then(|preview| preview.route.as_ref());
        let priced_as = match route {
            Some(route) if route.backend.is_in_process() => {
                format!("estimated, as {}", crate::provider::prices::PRACTICE_MODEL)
            }
            Some(route) if cost.is_some() => format!("estimated, on {}", route.model),
            _ => "no price is known".into(),
        };
        let mut clicked = None;
        w::padded(ui, |ui| {
            let share = format!(
                "estimated, {}% of it",
                weight.descriptions * 100 / weight.total.max(1)
            );
            let per_thousand = cost.map_or("–".into(), |cost: Money| {
                format!("≈ {}", cost.times(1000).in_cents())
            });
            w::stats(
                ui,
                &[
                    (
                        "Schema tokens",
                        format!("≈ {}", grouped(weight.total)),
                        "estimated, on every call".into(),
                    ),
                    (
                        "Descriptions",
                        format!("≈ {}", grouped(weight.descriptions)),
                        share,
                    ),
                    ("Per 1,000 calls", per_thousand, priced_as),
                ],
            );
            if route.is_some_and(|route| route.backend == Backend::Local) {
                w::caption(
                    ui,
                    "This is what a hosted provider would count. The local model reads only the descriptions.",
                );
            }
            w::table_header(
                ui,
                &[
                    (0.0, "Field"),
                    (0.0, ""),
                    (-50.0, "Tokens"),
                    (-84.0, "Description"),
                ],
            );
            let heaviest = weight.rows.first().map_or(1, |row| row.own.max(1)) as f32;
            w::rows(
                ui,
                "weights",
                w::ROW_HEIGHT,
                weight.rows.len(),
                |ui, index| {
                    let (row, colors) = (&weight.rows[index], tokens(ui));
                    let (own, described) = (
                        grouped(row.own),
                        if row.description > 0 {
                            grouped(row.description)
                        } else {
                            String::new()
                        },
                    );
                    let cells = [
                        Cell(0.0, &row.label, colors.text),
                        Cell(0.0, "", colors.text),
                        Cell(-50.0, &own, colors.text),
                        Cell(-84.0, &described, colors.violet),
                    ];
                    let response = w::row(ui, false, &cells).on_hover_text(&row.label);
                    let room = (response.rect.width() - 152.0) / 2.0;
                    for (count, color) in
                        [(row.own, colors.accent), (row.description, colors.violet)]
                    {
                        let corner = response.rect.left_center() + egui::vec2(9.0 + room, -3.0);
                        ui.painter().rect_filled(
                            Rect::from_min_size(
                                corner,
                                egui::vec2(room * count as f32 / heaviest, 6.0),
                            ),
                            2,
                            color,
                        );
                    }
                    if response.clicked() {
                        clicked = Some(row.pointer.clone());
                    }
                },
            );
        });
        clicked
    }
}
