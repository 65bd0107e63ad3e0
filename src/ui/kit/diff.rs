//! The lines that differ between two texts.

use std::time::Duration;

use eframe::egui::{self, Ui};
use similar::{ChangeTag, TextDiff};

use super::frames::{tall, well};
use super::list::rows;
use super::text::muted;
use super::theme::{self, tokens};
use crate::schema::text::shorten;
use crate::ui::tone::Tone;

const CONTEXT_LINES: usize = 3;
const LINE_HEIGHT: f32 = 18.0;

pub struct Diff(Vec<(ChangeTag, String)>);

impl Diff {
    pub fn new(old: &str, new: &str) -> Self {
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(old, new);
        let mut lines = Vec::new();
        for group in diff.grouped_ops(CONTEXT_LINES) {
            if !lines.is_empty() {
                lines.push((ChangeTag::Equal, "…".to_owned()));
            }
            let changes = group
                .iter()
                .flat_map(|operation| diff.iter_changes(operation));
            lines.extend(
                changes.map(|change| (change.tag(), shorten(change.value().trim_end(), 2000))),
            );
        }
        Self(lines)
    }

    pub fn without_context(mut self) -> Self {
        self.0.retain(|(tag, _)| *tag != ChangeTag::Equal);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ui(&self, ui: &mut Ui, salt: &str, most_height: f32) {
        if self.is_empty() {
            muted(ui, "No difference.");
            return;
        }
        let height = most_height.min(self.0.len() as f32 * (LINE_HEIGHT + 1.0));
        well(ui, |ui| {
            tall(ui, height, |ui| {
                rows(ui, salt, LINE_HEIGHT, self.0.len(), |ui, index| {
                    self.line(ui, index)
                })
            })
        });
    }

    fn line(&self, ui: &mut Ui, index: usize) {
        let (tag, line) = &self.0[index];
        let (sign, tone, fill) = match tag {
            ChangeTag::Insert => ("+", Tone::Good, Tone::Good.wash(ui)),
            ChangeTag::Delete => ("-", Tone::Bad, Tone::Bad.wash(ui)),
            ChangeTag::Equal => (" ", Tone::Quiet, tokens(ui).well),
        };
        let (rect, response) = ui.allocate_exact_size(
            egui::vec2(ui.available_width(), LINE_HEIGHT),
            egui::Sense::hover(),
        );
        let text = format!("{sign} {line}");
        ui.painter().rect_filled(rect, 0, fill);
        let start = rect.left_center() + egui::vec2(4.0, 0.0);
        let painted = ui.painter_at(rect).text(
            start,
            egui::Align2::LEFT_CENTER,
            &text,
            theme::code(),
            tone.color(ui),
        );
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, &text));
        if painted.right() > rect.right() {
            response.on_hover_text(line);
        }
    }
}
