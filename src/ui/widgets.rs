//! The house vocabulary. Panes compose these and set little styling of their own.

use std::fmt::Display;
use std::str::FromStr;

use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{
    self, Align, Button, Color32, Frame, Layout, Margin, Rect, Response, RichText, Role, Sense,
    Stroke, TextEdit, Ui, WidgetInfo, vec2,
};
use lucide_icons::Icon;

use super::theme::{self, RADIUS, Tone, tokens};
use crate::run::Verdict;

pub const PAD: i8 = 14;
pub const ROW_HEIGHT: f32 = 28.0;

pub fn tone_of(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Valid => Tone::Good,
        Verdict::Cancelled => Tone::Quiet,
        Verdict::Refused
        | Verdict::Filtered
        | Verdict::Truncated
        | Verdict::Unchecked
        | Verdict::RuleFailed => Tone::Warn,
        _ => Tone::Bad,
    }
}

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
pub fn scrolling(ui: &mut Ui, salt: &str, contents: impl FnOnce(&mut Ui)) {
    egui::ScrollArea::vertical()
        .id_salt(salt)
        .auto_shrink(false)
        .min_scrolled_height(0.0)
        .show(ui, |ui| padded(ui, contents));
}

pub fn right<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents)
        .inner
}

/// A pane at the right of `width`. Its size is remembered per width, so that each keeps its own proportions.
pub fn right_pane(name: &str, width: f32) -> egui::Panel {
    egui::Panel::right((name, (width / 120.0) as u32))
}

/// A pane's title bar. `controls` are laid out from the right.
pub fn header(ui: &mut Ui, title: &str, controls: impl FnOnce(&mut Ui)) {
    let frame = Frame::NONE.inner_margin(Margin {
        left: PAD,
        right: 8,
        top: 0,
        bottom: 0,
    });
    egui::Panel::top(("header", title))
        .exact_size(40.0)
        .frame(frame)
        .show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                ui.label(strong(title));
                right(ui, controls);
            });
        });
}

/// A button with no border, lit when `selected`.
pub fn tab(ui: &mut Ui, selected: bool, label: &str) -> Response {
    let tokens = tokens(ui);
    let button =
        Button::new(RichText::new(label).color(if selected { tokens.text } else { tokens.muted }))
            .stroke(Stroke::NONE);
    let response = ui.add(if selected {
        button.fill(tokens.selected)
    } else {
        button.frame_when_inactive(false)
    });
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, label));
    response
}

pub fn tabs<T: Copy + PartialEq>(ui: &mut Ui, current: &mut T, choices: &[(T, &str)]) {
    let mut choices = choices.to_vec();
    if ui.layout().prefer_right_to_left() {
        choices.reverse();
    }
    ui.spacing_mut().item_spacing.x = 2.0;
    for (value, label) in choices {
        if tab(ui, *current == value, label).clicked() {
            *current = value;
        }
    }
    ui.spacing_mut().item_spacing.x = 8.0;
}

pub fn icon_button(ui: &mut Ui, icon: Icon, name: &str) -> Response {
    let glyph = RichText::new(icon.unicode())
        .size(14.0)
        .color(tokens(ui).muted);
    let padding = std::mem::replace(&mut ui.spacing_mut().button_padding, vec2(5.0, 4.0));
    let response = ui.add(
        Button::new(glyph)
            .frame_when_inactive(false)
            .stroke(Stroke::NONE),
    );
    ui.spacing_mut().button_padding = padding;
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    response.on_hover_text(name)
}

pub fn copy_button(ui: &mut Ui, name: &str, text: impl FnOnce() -> String) {
    if icon_button(ui, Icon::Copy, name).clicked() {
        ui.copy_text(text());
    }
}

/// A quiet button that reads as text.
pub fn link(ui: &mut Ui, label: &str) -> Response {
    ui.add(Button::new(RichText::new(label).small().color(tokens(ui).json_key)).frame(false))
        .on_hover_cursor(egui::CursorIcon::PointingHand)
}

pub fn primary<'a>(ui: &Ui, label: &str) -> Button<'a> {
    Button::new(strong(label).color(tokens(ui).on_accent))
        .fill(tokens(ui).accent)
        .stroke(Stroke::NONE)
}

pub fn badge(ui: &mut Ui, tone: Tone, text: &str) -> Response {
    let padding = std::mem::replace(&mut ui.spacing_mut().button_padding, vec2(8.0, 2.0));
    let label = RichText::new(text).small().color(tone.color(ui));
    let response = ui.add(
        Button::new(label)
            .fill(tone.wash(ui))
            .stroke(Stroke::NONE)
            .corner_radius(10)
            .wrap_mode(egui::TextWrapMode::Extend),
    );
    ui.spacing_mut().button_padding = padding;
    response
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

/// The wide button that starts a screen's work.
pub fn run_button(ui: &mut Ui, label: &str) -> Response {
    let color = tokens(ui).on_accent;
    let shortcut = RichText::new(super::command::Command::Run.shortcut_text(ui.ctx()))
        .color(color.gamma_multiply(0.7));
    let button = Button::new((
        egui::Atom::grow(),
        strong(label).color(color),
        shortcut,
        egui::Atom::grow(),
    ))
    .fill(tokens(ui).accent)
    .stroke(Stroke::NONE);
    let response = ui.add(button.min_size(vec2(ui.available_width(), 34.0)));
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), label));
    response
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

pub fn notice(ui: &mut Ui, tone: Tone, text: &str, actions: impl FnOnce(&mut Ui)) {
    card(ui, tone.wash(ui), |ui| {
        ui.label(text);
        buttons(ui, actions);
    });
}

/// A row of buttons that wraps, and takes no room when there are none.
pub fn buttons(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let layout = Layout::left_to_right(Align::Center).with_main_wrap(true);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 0.0), layout, contents);
}

/// A bordered, sunken area.
pub fn well<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    flat(tokens(ui).well)
        .stroke(Stroke::new(1.0, tokens(ui).line))
        .corner_radius(RADIUS)
        .inner_margin(4)
        .show(ui, contents)
        .inner
}

/// A row of figures, each with its name and where it comes from.
pub fn stats(ui: &mut Ui, figures: &[(&str, String, String)]) {
    ui.columns(figures.len(), |columns| {
        for (ui, (name, figure, note)) in columns.iter_mut().zip(figures) {
            card(ui, tokens(ui).raised, |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                caption(ui, *name);
                let size = if ui.available_width() < 96.0 {
                    13.0
                } else {
                    16.0
                };
                ui.add(
                    egui::Label::new(RichText::new(figure).font(theme::strong(size))).truncate(),
                );
                ui.allocate_ui(vec2(ui.available_width(), 28.0), |ui| {
                    ui.set_min_height(28.0);
                    caption(ui, note);
                });
            });
        }
    });
}

pub fn empty_state(ui: &mut Ui, icon: Icon, title: &str, hint: &str) {
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() * 0.22).clamp(12.0, 160.0));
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

/// A name on the left and a value on the right.
pub fn key_value(ui: &mut Ui, name: &str, value: impl Into<egui::WidgetText>) {
    ui.horizontal(|ui| {
        muted(ui, name);
        right(ui, |ui| ui.add(egui::Label::new(value).truncate()));
    });
}

/// A thin bar made of shares of its width.
pub fn bar(ui: &mut Ui, parts: &[(f32, Color32)]) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 5.0), Sense::hover());
    ui.painter().rect_filled(rect, 3, tokens(ui).selected);
    let mut left = rect.left();
    for (share, color) in parts.iter().filter(|part| part.0 > 0.0) {
        let right = (left + rect.width() * share).min(rect.right());
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(left..=right, rect.y_range()),
            3,
            *color,
        );
        left = right;
    }
}

pub fn text_box<'a>(text: &'a mut String, hint: &str) -> TextEdit<'a> {
    TextEdit::singleline(text)
        .hint_text(hint.to_owned())
        .margin(vec2(9.0, 6.0))
        .desired_width(f32::INFINITY)
}

pub fn text_area<'a>(text: &'a mut String, hint: &str, rows: usize) -> TextEdit<'a> {
    TextEdit::multiline(text)
        .hint_text(hint.to_owned())
        .margin(vec2(9.0, 7.0))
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

/// Edits `shown` in a buffer of its own while focused, so that half-typed input is left alone.
fn buffered(
    ui: &mut Ui,
    salt: &str,
    shown: String,
    hint: &str,
    color: impl Fn(&str) -> Option<Color32>,
) -> (Response, String) {
    let id = ui.make_persistent_id(salt);
    let mut text = ui.data(|data| data.get_temp::<String>(id)).unwrap_or(shown);
    let color = color(&text);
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
    hint: &str,
) -> Response {
    field(ui, name, |ui| {
        let bad = Tone::Bad.color(ui);
        let color = |text: &str| {
            (!text.trim().is_empty() && text.trim().parse::<T>().is_err()).then_some(bad)
        };
        let (response, text) = buffered(
            ui,
            name,
            value.as_ref().map(T::to_string).unwrap_or_default(),
            hint,
            color,
        );
        if response.changed() && (text.trim().is_empty() || color(&text).is_none()) {
            *value = text.trim().parse().ok().filter(|_| !text.trim().is_empty());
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
    let (response, text) = buffered(ui, name, current.to_owned(), hint, |_| None);
    let response = response.accessible_name(name);
    let is_final = response.lost_focus() && !ui.input(|input| input.key_pressed(egui::Key::Escape));
    ((is_final || response.has_focus()) && text != current).then_some(Typed { text, is_final })
}

/// As [`typed`], giving only the final text.
pub fn committed(ui: &mut Ui, name: &str, current: &str, hint: &str) -> Option<String> {
    typed(ui, name, current, hint)
        .filter(|typed| typed.is_final)
        .map(|typed| typed.text)
}

pub fn menu(ui: &mut Ui, name: &str, selected: &str, items: impl FnOnce(&mut Ui)) -> Response {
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
        .selected_text(selected);
    let shown = ui.scope(|ui| {
        (ui.spacing_mut().icon_width, ui.spacing_mut().icon_spacing) = (10.0, 2.0);
        combo.show_ui(ui, items).response
    });
    shown.inner.accessible_name(name)
}

pub fn choice<T: Clone + PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    options: &[(T, &str)],
) -> Response {
    let selected = options
        .iter()
        .find(|option| option.0 == *value)
        .map_or("", |option| option.1);
    field(ui, name, |ui| {
        menu(ui, name, selected, |ui| {
            for (option, label) in options {
                ui.selectable_value(value, option.clone(), *label);
            }
        })
    })
}

/// Controls side by side, centred on one line of their own height.
pub fn line<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> egui::InnerResponse<R> {
    ui.allocate_ui_with_layout(
        vec2(ui.available_width(), ROW_HEIGHT),
        Layout::left_to_right(Align::Center),
        contents,
    )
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

/// One cell of a [`row`]. A width of zero takes a share of what the others leave; a negative one aligns right.
pub struct Cell<'a>(pub f32, pub &'a str, pub Color32);

/// A clickable row of single-line cells. Its accessible name is their text.
pub fn row(ui: &mut Ui, selected: bool, cells: &[Cell]) -> Response {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    let name = || {
        cells
            .iter()
            .map(|cell| cell.1)
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join(", ")
    };
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, name()));
    if selected || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(
            rect,
            RADIUS,
            if selected {
                tokens(ui).selected
            } else {
                tokens(ui).raised
            },
        );
    }
    paint_cells(ui, rect, cells, 13.0);
    response
}

/// The names above a table of [`row`]s.
pub fn table_header(ui: &mut Ui, columns: &[(f32, &str)]) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 24.0), Sense::hover());
    let cells: Vec<Cell> = columns
        .iter()
        .map(|(width, name)| Cell(*width, name, tokens(ui).muted))
        .collect();
    paint_cells(ui, rect, &cells, 11.5);
    ui.painter().hline(
        rect.x_range(),
        rect.bottom(),
        Stroke::new(1.0, tokens(ui).line),
    );
}

fn paint_cells(ui: &Ui, rect: Rect, cells: &[Cell], size: f32) {
    let rect = rect.shrink2(vec2(9.0, 0.0));
    let fixed: f32 = cells.iter().map(|cell| cell.0.abs()).sum();
    let share = (rect.width() - fixed).max(0.0)
        / cells.iter().filter(|cell| cell.0 == 0.0).count().max(1) as f32;
    let mut left = rect.left();
    for Cell(width, text, color) in cells {
        let room = if *width == 0.0 { share } else { width.abs() };
        let line = crate::schema::text::shorten(text, 200).replace(['\n', '\r'], " ");
        let mut job = LayoutJob::simple_singleline(line, egui::FontId::proportional(size), *color);
        job.wrap = TextWrapping::truncate_at_width(
            (room - if *width < 0.0 { 0.0 } else { 10.0 }).max(1.0),
        );
        let galley = ui.painter().layout_job(job);
        let x = if *width < 0.0 {
            left + room - galley.size().x
        } else {
            left
        };
        ui.painter().galley(
            egui::pos2(x, rect.center().y - galley.size().y / 2.0),
            galley,
            *color,
        );
        left += room;
    }
}

/// A long list of which only the visible rows are drawn.
pub fn rows(
    ui: &mut Ui,
    salt: &str,
    height: f32,
    count: usize,
    mut draw: impl FnMut(&mut Ui, usize),
) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        egui::ScrollArea::vertical()
            .id_salt(salt)
            .auto_shrink(false)
            .min_scrolled_height(height)
            .show_rows(ui, height, count, |ui, visible| {
                for index in visible {
                    ui.push_id(index, |ui| draw(ui, index));
                }
            });
    });
}
