//! The offer to carry a field's new name into the labels and rules.

use eframe::egui::Ui;

use super::context::Cx;
use crate::ui::kit;
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::tone::Tone;

const MOST_CANDIDATES: usize = 4;

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document) {
    let Some(Some((id, stray))) = cx.session.stray.latest() else {
        return;
    };
    if *id != document.id {
        return;
    }
    let text = format!(
        "The labels or rules name {}, which the schema does not have. If it was renamed, they can follow.",
        stray.name
    );
    kit::padded(ui, |ui| {
        kit::offer(ui, Tone::Warn, &text, |ui| {
            for candidate in stray.candidates.iter().take(MOST_CANDIDATES) {
                if ui.button(format!("Rename it {candidate}")).clicked() {
                    cx.edit_lab(
                        document,
                        LabEdit::RenameField(stray.clone(), candidate.clone()),
                    );
                }
            }
        });
    });
}
