//! Text in its few roles.

use std::sync::Arc;

use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{self, Align, Color32, FontId, Galley, Layout, Response, RichText, Ui};

use super::bidi::is_right_to_left;
use super::theme::{self, tokens};
use crate::schema::text::shorten;
use crate::ui::tone::Tone;

pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::strong(13.0))
}

pub fn caption(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).small().color(tokens(ui).muted))
}

pub fn muted(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).color(tokens(ui).muted))
}

pub fn toned(ui: &mut Ui, tone: Tone, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).color(tone.color(ui)))
}

pub fn toned_caption(ui: &mut Ui, tone: Tone, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).small().color(tone.color(ui)))
}

pub fn code(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::code())
}

/// One line. Pointing at it shows whatever did not fit.
pub fn truncated(ui: &mut Ui, text: impl Into<egui::WidgetText>) -> Response {
    ui.add(egui::Label::new(text).truncate())
}

/// A name on the left and a value on the right.
pub fn key_value(ui: &mut Ui, name: &str, value: impl Into<egui::WidgetText>) {
    ui.horizontal(|ui| {
        muted(ui, name);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            truncated(ui, value)
        });
    });
}

/// The start of `text` on one line of at most `width`.
pub(super) fn one_line(ui: &Ui, text: &str, size: f32, color: Color32, width: f32) -> Arc<Galley> {
    let line = shorten(text, 300)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let mut job = LayoutJob::simple_singleline(line, FontId::proportional(size), color);
    job.wrap = TextWrapping::truncate_at_width(width.max(1.0));
    // Cut inside a right-to-left word, it would lose its start.
    job.wrap.break_anywhere = !job.text.chars().any(is_right_to_left);
    ui.painter().layout_job(job)
}

pub(super) fn width_of(ui: &Ui, text: &str) -> f32 {
    one_line(ui, text, 13.0, tokens(ui).text, f32::INFINITY)
        .size()
        .x
}
