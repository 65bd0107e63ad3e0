//! What the dialogs have in common.

use eframe::egui::Ui;

use crate::ui::kit;
use crate::ui::state::command::Command;
use crate::ui::views::context::Cx;

/// As much of `wanted` as the window has room for, beside `other` points of the dialog.
pub fn height(ui: &Ui, wanted: f32, other: f32) -> f32 {
    wanted
        .min(ui.content_rect().height() - other - 110.0)
        .max(120.0)
}

/// The main button and Cancel. Says whether the former was clicked.
pub fn answer_buttons(ui: &mut Ui, cx: Cx, action: &str, is_enabled: bool) -> bool {
    kit::line(ui, |ui| {
        kit::right(ui, |ui| {
            let is_accepted = ui
                .add_enabled(is_enabled, kit::primary(ui, action))
                .clicked();
            if ui.button("Cancel").clicked() {
                cx.send(Command::CloseDialog);
            }
            is_accepted
        })
    })
}

/// Closes the dialog, and then does what it was for, which may open another.
pub fn finish(cx: Cx, command: Command) {
    cx.send(Command::CloseDialog);
    cx.send(command);
}
