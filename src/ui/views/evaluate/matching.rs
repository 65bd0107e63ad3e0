//! The fields that are not matched exactly.

use eframe::egui::{self, Ui};
use indexmap::IndexSet;

use crate::run::{EVERY_FIELD, Matching};
use crate::schema::shape::Shape;
use crate::ui::kit::{self, Item};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::Document;
use crate::ui::views::context::Cx;

const MOST_FIELDS_OFFERED: usize = 200;

pub fn open(cx: Cx, document: &Document, field: &str) {
    cx.open(Dialog::Matching(document.id, field.to_owned()));
}

pub fn in_words(matching: &Matching) -> String {
    let parts = [
        matching.not_scored.then(|| "not scored".to_owned()),
        matching
            .ignore_case
            .then(|| "any case and spacing".to_owned()),
        matching
            .similarity
            .map(|least| format!("similarity {least}")),
        matching.tolerance.map(|most| format!("within {most}")),
        matching.same_date.then(|| "the same date".to_owned()),
        matching.any_order.then(|| "any order".to_owned()),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    if parts.is_empty() {
        "exactly".into()
    } else {
        parts.join(", ")
    }
}

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document) {
    let set = &document.lab().matching;
    ui.label(kit::strong("Matching"));
    kit::muted(
        ui,
        "How an answer's value is held to its label. A change here scores every evaluation again, with no call.",
    );
    let fields: IndexSet<&str> = [EVERY_FIELD]
        .into_iter()
        .chain(set.keys().map(String::as_str))
        .collect();
    for field in fields {
        let words = in_words(&set.get(field).copied().unwrap_or_default());
        if Item::new(
            if field == EVERY_FIELD {
                "Every field"
            } else {
                field
            },
            &words,
            false,
        )
        .show(ui)
        .clicked()
        {
            open(cx, document, field);
        }
    }
    egui::Popup::menu(&ui.button("Set it for a field")).show(|ui| {
        let Some(parsed) = document.parsed() else {
            return;
        };
        egui::ScrollArea::vertical()
            .max_height(320.0)
            .show(ui, |ui| {
                for field in Shape::new(&parsed.schema)
                    .top_fields()
                    .into_iter()
                    .take(MOST_FIELDS_OFFERED)
                {
                    if kit::tab(ui, false, field).clicked() {
                        open(cx, document, field);
                    }
                }
            });
    });
}
