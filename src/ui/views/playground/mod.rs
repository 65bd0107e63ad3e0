//! The main screen: schema, request and response, side by side.

mod code;
mod fields;
mod json;
mod messages;
mod pane;
mod problems;
mod quote;
mod request;
mod response;
mod schema;
mod scratch;
mod settings;
mod source;
mod weight;

use std::collections::HashMap;

use eframe::egui::Ui;

use super::context::Cx;
use crate::ui::kit::{Part, Split};
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::layout::{LayoutChange, PANES, Pane};

/// One document's cursors and scroll positions.
#[derive(Default)]
struct Panes {
    schema: schema::SchemaPane,
    request: request::RequestPane,
    response: response::ResponsePane,
}

pub struct Playground {
    split: Split<3>,
    panes: HashMap<DocumentId, Panes>,
}

impl Default for Playground {
    fn default() -> Self {
        Self {
            split: Split::new([0.38, 0.28, 0.34]),
            panes: HashMap::new(),
        }
    }
}

impl Playground {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        if !self.panes.contains_key(&document.id) {
            self.panes
                .retain(|id, _| cx.session.documents.get(*id).is_some());
        }
        let panes = self.panes.entry(document.id).or_default();
        let layout = &cx.session.layout;
        let parts = PANES.map(|pane| {
            if layout.is_open(pane) {
                Part::Open
            } else {
                Part::Folded
            }
        });
        self.split.show(ui, parts, |ui, index| {
            let pane = PANES[index];
            if !layout.is_open(pane) {
                return pane::folded(ui, cx, pane);
            }
            if layout.focused != pane
                && ui.input(|input| input.pointer.any_pressed())
                && ui.rect_contains_pointer(ui.max_rect())
            {
                cx.arrange(LayoutChange::Entered(pane));
            }
            match pane {
                Pane::Schema => panes.schema.ui(ui, cx, document),
                Pane::Request => panes.request.ui(ui, cx, document),
                Pane::Response | Pane::Files => panes.response.ui(ui, cx, document),
            }
        });
    }
}
