//! Things to type in and to choose from.

use std::fmt::Display;
use std::str::FromStr;

use eframe::egui::{self, Key, Rect, Response, TextEdit, Ui, vec2};
use lucide_icons::Icon;

use super::text::caption;
use super::theme::tokens;

pub fn text_box<'a>(text: &'a mut String, hint: &str) -> TextEdit<'a> {
    TextEdit::singleline(text)
        .hint_text(hint.to_owned())
        .margin(vec2(9.0, 6.0))
        .desired_width(f32::INFINITY)
}

pub fn text_area<'a>(text: &'a mut String, hint: &str, rows: usize) -> TextEdit<'a> {
    let area = TextEdit::multiline(text).hint_text(hint.to_owned());
    area.margin(vec2(9.0, 7.0))
        .desired_width(f32::INFINITY)
        .desired_rows(rows)
}

/// A control under its name.
pub fn field(ui: &mut Ui, name: &str, control: impl FnOnce(&mut Ui) -> Response) -> Response {
    let shown = ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        let label = caption(ui, name);
        control(ui).labelled_by(label.id)
    });
    shown.inner
}

pub fn text_field(ui: &mut Ui, name: &str, text: &mut String, hint: &str) -> Response {
    field(ui, name, |ui| ui.add(text_box(text, hint)))
}

pub fn was_entered(response: &Response) -> bool {
    response.lost_focus() && response.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// Gives a dialog's first box the focus, for as long as nothing else has it.
pub fn focus_by_default(response: &Response) {
    if !response.lost_focus() && response.ctx.memory(|memory| memory.focused().is_none()) {
        response.request_focus();
    }
}

/// Edits `shown` in a buffer of its own while focused, so that half-typed input is left alone.
fn buffered(
    ui: &mut Ui,
    salt: &str,
    shown: String,
    hint: &str,
    is_right: impl Fn(&str) -> bool,
) -> (Response, String) {
    let id = ui.make_persistent_id(salt);
    let mut text = ui.data(|data| data.get_temp::<String>(id)).unwrap_or(shown);
    let color = (!is_right(&text)).then_some(tokens(ui).bad);
    let response = ui.add(text_box(&mut text, hint).id(id).text_color_opt(color));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    } else {
        ui.data_mut(|data| data.remove::<String>(id));
    }
    (response, text)
}

/// A value that may be left blank. Text that does not parse shows in red and changes nothing.
pub fn optional_field<T: FromStr + Display>(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<T>,
    hint: impl ToString,
) -> Response {
    field(ui, name, |ui| {
        let is_right = |text: &str| text.trim().is_empty() || text.trim().parse::<T>().is_ok();
        let shown = value.as_ref().map(T::to_string).unwrap_or_default();
        let (response, text) = buffered(ui, name, shown, &hint.to_string(), is_right);
        if response.changed() && is_right(&text) {
            *value = if text.trim().is_empty() {
                None
            } else {
                text.trim().parse().ok()
            };
        }
        response
    })
}

/// Text that differs from what it stands for.
pub struct Typed {
    pub text: String,
    /// The user has left the box. Until then the text may be half-typed.
    pub is_final: bool,
}

/// A text box over a value that changes elsewhere. Escape abandons the edit.
pub fn typed(ui: &mut Ui, name: &str, current: &str, hint: &str) -> Option<Typed> {
    let (response, text) = buffered(ui, name, current.to_owned(), hint, |_| true);
    let response = response.accessible_name(name);
    let is_final = response.lost_focus() && !ui.input(|input| input.key_pressed(Key::Escape));
    ((is_final || response.has_focus()) && text != current).then_some(Typed { text, is_final })
}

/// As [`typed`], giving only the final text.
pub fn committed(ui: &mut Ui, name: &str, current: &str, hint: &str) -> Option<String> {
    typed(ui, name, current, hint)
        .filter(|typed| typed.is_final)
        .map(|typed| typed.text)
}

pub fn menu<T: Clone + PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    shown: &str,
    options: &[(T, &str)],
) -> Response {
    let chevron = |ui: &Ui, rect: Rect, _: &egui::style::WidgetVisuals, _| {
        let (glyph, font) = (
            Icon::ChevronDown.unicode(),
            egui::FontId::proportional(13.0),
        );
        ui.painter().text(
            rect.center(),
            egui::Align2::CENTER_CENTER,
            glyph,
            font,
            tokens(ui).muted,
        );
    };
    let combo = egui::ComboBox::from_id_salt(name)
        .width(ui.available_width())
        .truncate()
        .icon(chevron)
        .selected_text(shown);
    let shown = ui.scope(|ui| {
        ui.spacing_mut().icon_width = 10.0;
        ui.spacing_mut().icon_spacing = 2.0;
        let list = |ui: &mut Ui| {
            for (option, label) in options {
                ui.selectable_value(value, option.clone(), *label);
            }
        };
        combo.show_ui(ui, list).response
    });
    shown.inner.accessible_name(name)
}

/// A menu under its name.
pub fn choice<T: Clone + PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    options: &[(T, &str)],
) -> Response {
    let shown = options
        .iter()
        .find(|(option, _)| option == value)
        .map_or("", |(_, label)| label);
    field(ui, name, |ui| menu(ui, name, value, shown, options))
}
