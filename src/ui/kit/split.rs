//! Panes side by side, with lines between them that can be dragged.

use eframe::egui::{self, Align, Layout, Rect, Sense, Stroke, Ui, UiBuilder};

use super::theme::tokens;

const FOLDED_WIDTH: f32 = 34.0;
/// No open pane is dragged narrower than this.
const LEAST_WIDTH: f32 = 270.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Open,
    Folded,
}

/// The panes keep their proportions when the window changes size.
pub struct Split<const N: usize> {
    weights: [f32; N],
}

impl<const N: usize> Split<N> {
    pub fn new(weights: [f32; N]) -> Self {
        Self { weights }
    }

    fn widths(&self, parts: [Part; N], total: f32) -> [f32; N] {
        let open = || (0..N).filter(|index| parts[*index] == Part::Open);
        let room = total - (N - open().count()) as f32 * FOLDED_WIDTH;
        let least = LEAST_WIDTH.min(room / open().count() as f32);
        let spare = room - least * open().count() as f32;
        let weight: f32 = open().map(|index| self.weights[index]).sum();
        std::array::from_fn(|index| match parts[index] {
            Part::Open => least + spare * self.weights[index] / weight,
            Part::Folded => FOLDED_WIDTH,
        })
    }

    pub fn show(&mut self, ui: &mut Ui, parts: [Part; N], mut draw: impl FnMut(&mut Ui, usize)) {
        let whole = ui.available_rect_before_wrap();
        let widths = self.widths(parts, whole.width());
        let mut edges = Vec::new();
        let mut left = whole.left();
        for (index, width) in widths.into_iter().enumerate() {
            let rect =
                Rect::from_x_y_ranges(left.round()..=(left + width).round(), whole.y_range());
            let mut pane = ui.new_child(
                UiBuilder::new()
                    .id_salt(("pane", index))
                    .max_rect(rect)
                    .layout(Layout::top_down(Align::Min)),
            );
            pane.shrink_clip_rect(rect);
            draw(&mut pane, index);
            edges.push(rect.right());
            left += width;
        }
        for (index, x) in edges.into_iter().enumerate().take(N - 1) {
            let mut color = tokens(ui).line;
            if parts[index] == Part::Open
                && let Some(next) = (index + 1..N).find(|next| parts[*next] == Part::Open)
            {
                let handle = Rect::from_x_y_ranges(x - 3.0..=x + 3.0, whole.y_range());
                let response =
                    ui.interact(handle, ui.make_persistent_id(("edge", index)), Sense::DRAG);
                let response =
                    response.on_hover_and_drag_cursor(egui::CursorIcon::ResizeHorizontal);
                if response.hovered() || response.dragged() {
                    color = tokens(ui).faint;
                }
                if response.dragged() {
                    self.move_edge([index, next], &widths, response.drag_delta().x);
                }
            }
            ui.painter()
                .vline(x, whole.y_range(), Stroke::new(1.0, color));
        }
        ui.advance_cursor_after_rect(whole);
    }

    fn move_edge(&mut self, [left, right]: [usize; 2], widths: &[f32; N], by: f32) {
        let spare = widths[left] + widths[right] - 2.0 * LEAST_WIDTH;
        if spare > 1.0 {
            let share = ((widths[left] + by - LEAST_WIDTH) / spare).clamp(0.01, 0.99);
            let weight = self.weights[left] + self.weights[right];
            self.weights[left] = weight * share;
            self.weights[right] = weight * (1.0 - share);
        }
    }
}
