//! Read-only text that is prepared in the background.

use std::sync::Arc;

use eframe::egui::{Rect, Ui, UiBuilder, vec2};
use lucide_icons::Icon;

use super::buffer::Buffer;
use super::{Editor, View};
use crate::ui::kit::buttons::icon_button;
use crate::ui::kit::frames::{tall, well};
use crate::ui::tasks::{Derived, Tasks};

pub struct Viewer<K> {
    text: Derived<K, String>,
    shown: Option<Arc<String>>,
    pub editor: Editor,
}

impl<K> Default for Viewer<K> {
    fn default() -> Self {
        Self {
            text: Derived::default(),
            shown: None,
            editor: Editor::default(),
        }
    }
}

impl<K: PartialEq> Viewer<K> {
    /// `prepare` is called when `key` has changed, and gives the work that makes the text.
    pub fn update<W: FnOnce() -> String + Send + 'static>(
        &mut self,
        tasks: &Tasks,
        key: K,
        prepare: impl FnOnce() -> W,
    ) {
        let text = self.text.refresh(tasks, key, || {
            let work = prepare();
            async move || work()
        });
        if let Some(text) = text
            && !self
                .shown
                .as_ref()
                .is_some_and(|shown| Arc::ptr_eq(shown, &text))
        {
            self.editor.buffer = Buffer::new(String::clone(&text));
            self.shown = Some(text);
        }
    }
}

impl Editor {
    /// In a well of this height, with a button to copy it.
    pub fn in_well(&mut self, ui: &mut Ui, view: &View, height: f32) {
        well(ui, |ui| {
            tall(ui, (height - 10.0).max(40.0), |ui| self.ui(ui, view));
            let area = ui.min_rect();
            if ui.rect_contains_pointer(area) && !self.text().is_empty() {
                let corner =
                    Rect::from_min_size(area.right_top() + vec2(-34.0, 0.0), vec2(26.0, 26.0));
                let mut corner = ui.new_child(UiBuilder::new().max_rect(corner));
                if icon_button(&mut corner, Icon::Copy, &format!("Copy: {}", view.name)).clicked() {
                    ui.copy_text(self.text().to_owned());
                }
            }
        });
    }
}
