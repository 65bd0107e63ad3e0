//! Things to click.

use eframe::egui::{self, Button, Response, RichText, Role, Stroke, Ui, Vec2, WidgetInfo, vec2};
use lucide_icons::Icon;

use super::text::{strong, width_of};
use super::theme::tokens;
use crate::ui::tone::Tone;

fn with_padding(ui: &mut Ui, padding: Vec2, button: Button) -> Response {
    let usual = std::mem::replace(&mut ui.spacing_mut().button_padding, padding);
    let response = ui.add(button);
    ui.spacing_mut().button_padding = usual;
    response
}

/// A button with no border, lit when `selected`.
pub fn tab(ui: &mut Ui, selected: bool, label: &str) -> Response {
    let colors = tokens(ui);
    let text = RichText::new(label).color(if selected { colors.text } else { colors.muted });
    let button = Button::new(text)
        .stroke(Stroke::NONE)
        .wrap_mode(egui::TextWrapMode::Extend);
    let response = ui.add(if selected {
        button.fill(colors.selected)
    } else {
        button.frame_when_inactive(false)
    });
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, label));
    response
}

/// Gives the one that was clicked. They close ranks where room is short, and then become a menu.
pub fn tabs<T: Copy + PartialEq + Into<&'static str>>(
    ui: &mut Ui,
    current: T,
    choices: &[T],
) -> Option<T> {
    const GAP: f32 = 2.0;
    let text_width: f32 = choices
        .iter()
        .map(|choice| width_of(ui, (*choice).into()) + GAP)
        .sum();
    let padding = ((ui.available_width() - text_width) / (2 * choices.len()) as f32)
        .floor()
        .min(9.0);
    let mut clicked = None;
    let mut offer = |ui: &mut Ui, choice: T| {
        if tab(ui, choice == current, choice.into()).clicked() {
            clicked = Some(choice);
        }
    };
    if padding < 4.0 {
        let label = format!("{} {}", current.into(), Icon::ChevronDown.unicode());
        egui::Popup::menu(&tab(ui, true, &label)).show(|ui| {
            for choice in choices {
                offer(ui, *choice);
            }
        });
        return clicked;
    }
    let mut choices = choices.to_vec();
    if ui.layout().prefer_right_to_left() {
        choices.reverse();
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = GAP;
        ui.spacing_mut().button_padding.x = padding;
        for choice in choices {
            offer(ui, choice);
        }
    });
    clicked
}

pub fn icon_button(ui: &mut Ui, icon: Icon, name: &str) -> Response {
    let glyph = RichText::new(icon.unicode())
        .size(14.0)
        .color(tokens(ui).muted);
    let button = Button::new(glyph)
        .frame_when_inactive(false)
        .stroke(Stroke::NONE);
    let response = with_padding(ui, vec2(4.0, 3.0), button);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), name));
    response.on_hover_text(name)
}

/// A quiet button that reads as text.
pub fn link(ui: &mut Ui, label: &str) -> Response {
    let button = Button::new(RichText::new(label).small().color(tokens(ui).json_key));
    ui.add(button.frame(false).wrap_mode(egui::TextWrapMode::Extend))
        .on_hover_cursor(egui::CursorIcon::PointingHand)
}

pub(super) fn chevron(is_open: bool) -> char {
    if is_open {
        Icon::ChevronDown
    } else {
        Icon::ChevronRight
    }
    .unicode()
}

/// The title of a part that folds.
pub fn disclosure(ui: &mut Ui, is_open: bool, label: &str) -> Response {
    let text = RichText::new(format!("{} {label}", chevron(is_open)))
        .small()
        .color(tokens(ui).muted);
    let response = ui.add(Button::new(text).frame(false));
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_open, label));
    response.on_hover_cursor(egui::CursorIcon::PointingHand)
}

/// A button of the full width that opens something.
pub fn opener(ui: &mut Ui, name: &str, shown: impl Into<RichText>, is_open: bool) -> Response {
    let icon = if is_open {
        Icon::ChevronUp
    } else {
        Icon::ChevronDown
    };
    let mark = RichText::new(icon.unicode()).color(tokens(ui).muted);
    let shown: RichText = shown.into();
    let label = format!("{name}: {}", shown.text());
    let response = ui.add(
        Button::new(shown)
            .right_text(mark)
            .truncate()
            .min_size(vec2(ui.available_width(), 0.0)),
    );
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &label));
    response
}

pub fn primary<'a>(ui: &Ui, label: &str) -> Button<'a> {
    Button::new(strong(label).color(tokens(ui).on_accent))
        .fill(tokens(ui).accent)
        .stroke(Stroke::NONE)
}

pub fn badge(ui: &mut Ui, tone: Tone, text: &str) -> Response {
    let label = RichText::new(text).small().color(tone.color(ui));
    let button = Button::new(label)
        .fill(tone.wash(ui))
        .stroke(Stroke::NONE)
        .corner_radius(10);
    with_padding(
        ui,
        vec2(8.0, 2.0),
        button.wrap_mode(egui::TextWrapMode::Extend),
    )
}

/// A badge that is outlined while its filter is on.
pub fn toggle_badge(ui: &mut Ui, tone: Tone, text: &str, is_on: bool) -> Response {
    let response = badge(ui, tone, text);
    if is_on {
        ui.painter().rect_stroke(
            response.rect,
            10,
            (1.0, tone.color(ui)),
            egui::StrokeKind::Inside,
        );
    }
    response
}

/// A chart's key, which is lit while its filter is on.
pub fn key(ui: &mut Ui, color: egui::Color32, text: &str, is_on: bool) -> Response {
    let dot = RichText::new("●").small().color(color);
    let label = RichText::new(text).small().color(if is_on {
        tokens(ui).text
    } else {
        tokens(ui).muted
    });
    let button = Button::new((dot, label))
        .stroke(Stroke::NONE)
        .corner_radius(10)
        .wrap_mode(egui::TextWrapMode::Extend);
    let response = with_padding(
        ui,
        vec2(6.0, 2.0),
        if is_on {
            button.fill(tokens(ui).selected)
        } else {
            button.frame_when_inactive(false)
        },
    );
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_on, text));
    response
}

/// The wide button that starts a screen's work.
pub fn run_button(ui: &mut Ui, label: &str, shortcut: &str, is_enabled: bool) -> Response {
    let color = tokens(ui).on_accent;
    let shortcut = RichText::new(shortcut).color(color.gamma_multiply(0.7));
    let button = Button::new((
        egui::Atom::grow(),
        strong(label).color(color),
        shortcut,
        egui::Atom::grow(),
    ));
    let button = button
        .fill(tokens(ui).accent)
        .stroke(Stroke::NONE)
        .min_size(vec2(ui.available_width(), 34.0));
    let response = ui.add_enabled(is_enabled, button);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, is_enabled, label));
    response
}

/// Takes the run button's place while its work goes on.
pub fn cancel_button(ui: &mut Ui) -> Response {
    ui.add_sized([ui.available_width(), 34.0], Button::new(strong("Cancel")))
}
