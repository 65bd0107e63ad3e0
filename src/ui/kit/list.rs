//! Lists and trees of single lines.

use eframe::egui::{self, Color32, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};

use super::buttons::chevron;
use super::frames::ROW_HEIGHT;
use super::text::one_line;
use super::theme::{RADIUS, tokens};

/// A clickable line with a note at its right.
#[derive(Default)]
pub struct Item<'a> {
    pub label: &'a str,
    pub color: Option<Color32>,
    pub note: &'a str,
    pub note_color: Option<Color32>,
    pub is_selected: bool,
    pub depth: usize,
    /// For a branch of a tree.
    pub is_open: Option<bool>,
    pub is_draggable: bool,
}

impl<'a> Item<'a> {
    pub fn new(label: &'a str, note: &'a str, is_selected: bool) -> Self {
        Self {
            label,
            note,
            is_selected,
            ..Self::default()
        }
    }

    pub fn show(&self, ui: &mut Ui) -> Response {
        let colors = tokens(ui);
        let sense = if self.is_draggable {
            Sense::click_and_drag()
        } else {
            Sense::click()
        };
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), sense);
        let name = || {
            if self.note.is_empty() {
                self.label.to_owned()
            } else {
                format!("{}, {}", self.label, self.note)
            }
        };
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, self.is_selected, name()));
        if self.is_selected || response.hovered() || response.has_focus() {
            ui.painter().rect_filled(
                rect,
                RADIUS,
                if self.is_selected {
                    colors.selected
                } else {
                    colors.raised
                },
            );
        }

        let mut inside = rect.shrink2(vec2(9.0, 0.0));
        inside.min.x += self.depth.min(6) as f32 * 12.0;
        let paint = |galley: std::sync::Arc<egui::Galley>, x: f32| {
            ui.painter().galley(
                pos2(x, rect.center().y - galley.size().y / 2.0),
                galley,
                colors.text,
            );
        };
        if let Some(is_open) = self.is_open {
            paint(
                one_line(ui, &chevron(is_open).to_string(), 12.0, colors.muted, 20.0),
                inside.left() - 4.0,
            );
            inside.min.x += 12.0;
        }
        let note = one_line(
            ui,
            self.note,
            12.0,
            self.note_color.unwrap_or(colors.muted),
            inside.width() / 2.0,
        );
        let label = one_line(
            ui,
            self.label,
            13.0,
            self.color.unwrap_or(colors.text),
            inside.width() - note.size().x - 4.0,
        );
        let is_cut = label.elided;
        paint(label, inside.left());
        paint(note.clone(), inside.right() - note.size().x);
        if is_cut {
            response.on_hover_text(self.label)
        } else {
            response
        }
    }
}

/// A clickable block of a few lines, in a list.
pub fn tile(
    ui: &mut Ui,
    name: &str,
    height: f32,
    is_selected: bool,
    contents: impl FnOnce(&mut Ui),
) -> Response {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, name));
    if is_selected || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(
            rect,
            RADIUS,
            if is_selected {
                tokens(ui).selected
            } else {
                tokens(ui).raised
            },
        );
    }
    let mut inside = ui.new_child(egui::UiBuilder::new().max_rect(rect.shrink2(vec2(9.0, 6.0))));
    inside.style_mut().interaction.selectable_labels = false;
    inside.spacing_mut().item_spacing = vec2(5.0, 2.0);
    inside.spacing_mut().interact_size.y = 18.0;
    contents(&mut inside);
    response
}

/// A long list of which only the visible rows are drawn. It fills what is left.
pub fn rows(
    ui: &mut Ui,
    salt: &str,
    height: f32,
    count: usize,
    mut draw: impl FnMut(&mut Ui, usize),
) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        let area = egui::ScrollArea::vertical()
            .id_salt(salt)
            .auto_shrink(false)
            .min_scrolled_height(height);
        area.show_rows(ui, height, count, |ui, visible| {
            for index in visible {
                ui.push_id(index, |ui| draw(ui, index));
            }
        });
    });
}
