//! The lines that differ between two texts.

use std::time::Duration;

use eframe::egui::{self, Ui};
use similar::{ChangeTag, TextDiff};

use crate::schema::text::shorten;
use crate::ui::theme::{self, Tone, tokens};
use crate::ui::widgets as w;

const CONTEXT_LINES: usize = 3;
const LINE_HEIGHT: f32 = 18.0;

/// A `None` tag stands for lines left out.
pub struct Diff(Vec<(Option<ChangeTag>, String)>);

impl Diff {
    pub fn new(old: &str, new: &str) -> Self {
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(old, new);
        let mut lines = Vec::new();
        for group in diff.grouped_ops(CONTEXT_LINES) {
            lines.extend((!lines.is_empty()).then(|| (None, "…".to_owned())));
            let changes = group
                .iter()
                .flat_map(|operation| diff.iter_changes(operation));
            lines.extend(
                changes.map(|change| (Some(change.tag()), shorten(change.value().trim_end(), 400))),
            );
        }
        Self(lines)
    }

    pub fn ui(&self, ui: &mut Ui, salt: &str, most_height: f32) {
        if self.0.is_empty() {
            return drop(w::muted(ui, "No difference."));
        }
        w::well(ui, |ui| {
            ui.allocate_ui(
                egui::vec2(
                    ui.available_width(),
                    most_height.min(self.0.len() as f32 * (LINE_HEIGHT + 1.0)),
                ),
                |ui| {
                    w::rows(ui, salt, LINE_HEIGHT, self.0.len(), |ui, index| {
                        let (tag, line) = &self.0[index];
                        let (sign, tone) = match tag {
                            Some(ChangeTag::Insert) => ("+", Tone::Good),
                            Some(ChangeTag::Delete) => ("-", Tone::Bad),
                            _ => (" ", Tone::Quiet),
                        };
                        let (rect, response) = ui.allocate_exact_size(
                            egui::vec2(ui.available_width(), LINE_HEIGHT),
                            egui::Sense::hover(),
                        );
                        let text = format!("{sign} {line}");
                        ui.painter().rect_filled(
                            rect,
                            0,
                            if tone == Tone::Quiet {
                                tokens(ui).well
                            } else {
                                tone.wash(ui)
                            },
                        );
                        let painted = ui.painter_at(rect).text(
                            rect.left_center() + egui::vec2(4.0, 0.0),
                            egui::Align2::LEFT_CENTER,
                            &text,
                            theme::code(),
                            tone.color(ui),
                        );
                        response.widget_info(|| {
                            egui::WidgetInfo::labeled(egui::Role::Label, true, &text)
                        });
                        if painted.right() > rect.right() {
                            response.on_hover_text(line);
                        }
                    });
                },
            );
        });
    }
}
