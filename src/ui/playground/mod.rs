//! The main screen: schema, request and response, side by side.

mod body;
mod code;
mod exchange;
mod fields;
mod form;
mod problems;
mod quote;
mod request;
mod response;
mod schema;
mod scratch;
mod sidebar;
mod weight;

use eframe::egui::{CentralPanel, Ui};

use super::document::Document;
use super::shell::Shell;
use super::theme::tokens;
use super::widgets::flat;
pub use body::BodyEditor;
pub use exchange::{Exchange, LIVE_REFRESH, preparing_ui};
pub use quote::price_form;
pub use response::megabytes;
pub use schema::SchemaTab;
pub use sidebar::sidebar;

#[derive(Default)]
pub struct Playground {
    pub schema: schema::SchemaPane,
    request: request::RequestPane,
}

impl Playground {
    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
        let (width, frame) = (ui.available_width(), flat(tokens(ui).canvas));
        let preview = self.request.preview(shell, document);

        let pane = |name: &str, share: f32| {
            super::widgets::right_pane(name, width)
                .frame(frame)
                .default_size(width * share)
                .size_range(width * 0.24..=width * 0.46)
        };
        pane("response", 0.345).show(ui, |ui| {
            response::ui(ui, shell, document, preview.as_deref())
        });
        pane("request", 0.285).show(ui, |ui| {
            self.request.ui(ui, shell, document, preview.as_deref())
        });
        CentralPanel::default().frame(frame).show(ui, |ui| {
            self.schema.ui(ui, shell, document, preview.as_deref())
        });
    }
}
