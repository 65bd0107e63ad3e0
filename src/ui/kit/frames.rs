//! Things to put other things in.

use eframe::egui::{
    self, Align, Color32, Frame, Layout, Margin, Panel, Rect, RichText, Sense, Stroke, Ui, vec2,
};
use lucide_icons::Icon;

use super::text::{caption, muted, strong, truncated};
use super::theme::{self, RADIUS, tokens};
use crate::ui::tone::Tone;

pub const PAD: i8 = 14;
pub const ROW_HEIGHT: f32 = 28.0;

pub fn flat(fill: Color32) -> Frame {
    Frame::NONE.fill(fill)
}

pub fn padded<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    Frame::NONE
        .inner_margin(Margin::symmetric(PAD, 10))
        .show(ui, contents)
        .inner
}

/// A padded area that scrolls and fills what is left.
pub fn scrolling(ui: &mut Ui, salt: impl egui::AsIdSalt, contents: impl FnOnce(&mut Ui)) {
    let area = egui::ScrollArea::vertical()
        .id_salt(salt)
        .auto_shrink(false)
        .min_scrolled_height(0.0);
    area.show(ui, |ui| padded(ui, contents));
}

pub fn right<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents)
        .inner
}

/// Inside [`right`]: the room that is left, filled from the left.
pub fn rest<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::left_to_right(Align::Center), contents)
        .inner
}

/// A pane's title bar. `controls` are laid out from the right, and the title gets what they leave.
pub fn header(ui: &mut Ui, title: &str, controls: impl FnOnce(&mut Ui)) {
    const LEAST_FOR_A_TITLE: f32 = 66.0;
    let frame = Frame::NONE.inner_margin(Margin {
        left: 8,
        right: 6,
        top: 0,
        bottom: 0,
    });
    Panel::top("header")
        .exact_size(40.0)
        .frame(frame)
        .show(ui, |ui| {
            right(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                controls(ui);
                if ui.available_width() >= LEAST_FOR_A_TITLE {
                    rest(ui, |ui| {
                        ui.add_space(6.0);
                        truncated(ui, strong(title));
                    });
                }
            });
        });
}

pub fn footer<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    Panel::bottom("footer")
        .frame(flat(tokens(ui).surface))
        .show(ui, |ui| padded(ui, contents))
        .inner
}

pub fn card<R>(ui: &mut Ui, fill: Color32, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = flat(fill)
        .corner_radius(8)
        .inner_margin(Margin::symmetric(11, 9));
    let shown = frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.with_layout(Layout::top_down(Align::Min), contents).inner
    });
    shown.inner
}

pub fn notice(ui: &mut Ui, tone: Tone, text: &str) {
    card(ui, tone.wash(ui), |ui| ui.label(text));
}

/// A notice with buttons for the ways on.
pub fn offer(ui: &mut Ui, tone: Tone, text: &str, ways_on: impl FnOnce(&mut Ui)) {
    card(ui, tone.wash(ui), |ui| {
        ui.label(text);
        buttons(ui, ways_on);
    });
}

/// A row of buttons that wraps, and takes no room when there are none.
pub fn buttons(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let layout = Layout::left_to_right(Align::Center).with_main_wrap(true);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 0.0), layout, contents);
}

/// A row of badges that wraps.
pub fn badges(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(5.0, 4.0);
        contents(ui);
    });
}

/// A bordered, sunken area.
pub fn well<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = flat(tokens(ui).well)
        .stroke(Stroke::new(1.0, tokens(ui).line))
        .corner_radius(RADIUS)
        .inner_margin(4);
    let shown = frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        contents(ui)
    });
    shown.inner
}

pub struct Stat {
    pub name: &'static str,
    pub figure: String,
    /// Where the figure comes from.
    pub note: String,
}

impl Stat {
    pub fn new(name: &'static str, figure: impl ToString, note: impl Into<String>) -> Self {
        Self {
            name,
            figure: figure.to_string(),
            note: note.into(),
        }
    }
}

pub fn stats(ui: &mut Ui, figures: &[Stat]) {
    const NOTE_HEIGHT: f32 = 28.0;
    ui.columns(figures.len(), |columns| {
        for (ui, stat) in columns.iter_mut().zip(figures) {
            let is_narrow = ui.available_width() < 118.0;
            let margin = Margin::symmetric(if is_narrow { 7 } else { 11 }, 8);
            flat(tokens(ui).raised)
                .corner_radius(8)
                .inner_margin(margin)
                .show(ui, |ui| {
                    ui.with_layout(Layout::top_down(Align::Min), |ui| {
                        ui.set_width(ui.available_width());
                        ui.spacing_mut().item_spacing.y = 2.0;
                        truncated(ui, RichText::new(stat.name).small().color(tokens(ui).muted));
                        truncated(
                            ui,
                            RichText::new(&stat.figure).font(theme::strong(if is_narrow {
                                12.5
                            } else {
                                16.0
                            })),
                        );
                        tall(ui, NOTE_HEIGHT, |ui| {
                            ui.set_min_height(NOTE_HEIGHT);
                            caption(ui, &stat.note);
                        });
                    });
                });
        }
    });
}

pub fn empty_state(ui: &mut Ui, icon: Icon, title: &str, hint: &str) {
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() * 0.18).clamp(12.0, 140.0));
        ui.set_max_width(340.0_f32.min(ui.available_width() - 24.0));
        ui.label(
            RichText::new(icon.unicode())
                .size(26.0)
                .color(tokens(ui).faint),
        );
        ui.label(strong(title));
        muted(ui, hint);
    });
}

/// A thin bar, filled to a share of its width.
pub fn bar(ui: &mut Ui, share: f32, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 5.0), Sense::hover());
    ui.painter().rect_filled(rect, 3, tokens(ui).selected);
    if share > 0.0 {
        ui.painter().rect_filled(
            Rect::from_min_size(rect.min, rect.size() * vec2(share.min(1.0), 1.0)),
            3,
            color,
        );
    }
}

/// Controls side by side, centred on one line of their own height.
pub fn line<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let layout = Layout::left_to_right(Align::Center);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), ROW_HEIGHT), layout, contents)
        .inner
}

/// Contents in a column of a fixed width.
pub fn sized<R>(ui: &mut Ui, width: f32, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let shown = ui.allocate_ui_with_layout(
        vec2(width, ROW_HEIGHT),
        Layout::top_down(Align::Min),
        |ui| {
            ui.set_width(width);
            contents(ui)
        },
    );
    shown.inner
}

/// Contents that are given this height.
pub fn tall<R>(ui: &mut Ui, height: f32, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.allocate_ui(vec2(ui.available_width(), height), contents)
        .inner
}

/// Draws the eye to a part of the window.
pub fn spotlight(ui: &Ui, rect: Rect) {
    let rect = rect.expand(4.0).intersect(ui.clip_rect().shrink(2.0));
    ui.painter()
        .rect_stroke(rect, 9, (2.0, tokens(ui).violet), egui::StrokeKind::Middle);
}
