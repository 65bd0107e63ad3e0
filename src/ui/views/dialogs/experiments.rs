//! The two experiments that have a dialog and no screen: shrinking, and sending to several routes.

use eframe::egui::{self, Ui};

use super::frame::{finish, height};
use crate::lab::shrink::Shrink;
use crate::schema::text::counted;
use crate::schema::{pointer, print};
use crate::ui::kit;
use crate::ui::kit::editor::{Language, View, Viewer};
use crate::ui::state::command::{Action, Command};
use crate::ui::state::document::Document;
use crate::ui::state::jobs::{Findings, Kind};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::experiment::{self, Found};
use crate::ui::views::{compare, routes};

#[derive(Default)]
pub struct ShrinkDialog {
    /// Keyed by the schema that it shows.
    smallest: Viewer<serde_json::Value>,
}

impl ShrinkDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        kit::muted(
            ui,
            "When a provider rejects a schema without saying where, this sends ever smaller parts of it to find the place.",
        );
        routes::own(ui, cx, document);
        if let Some(
            found @ Found {
                findings: Findings::Shrink(shrink),
                ..
            },
        ) = &Found::of(cx, document, Kind::Shrink)
        {
            found.mark_if_outdated(ui);
            self.progress(ui, cx, shrink);
            if !found.is_running && !shrink.pointers.is_empty() {
                places(ui, cx, document, shrink);
            }
        }
        ui.separator();
        experiment::launcher(ui, cx, document, Kind::Shrink);
    }

    fn progress(&mut self, ui: &mut Ui, cx: Cx, shrink: &Shrink) {
        ui.label(kit::strong(format!(
            "{} ({})",
            shrink.status,
            counted(shrink.calls, "call")
        )));
        for note in &shrink.notes {
            kit::caption(ui, note);
        }
        let Some(schema) = shrink.schema.clone() else {
            return;
        };
        self.smallest
            .update(cx.tasks, schema.clone(), || move || print::pretty(&schema));
        let view = View::read_only("Smallest rejected schema", Language::Json);
        self.smallest
            .editor
            .in_well(ui, &view, height(ui, 220.0, 460.0));
        kit::caption(ui, format!("The provider says: {}", shrink.message));
    }
}

fn places(ui: &mut Ui, cx: Cx, document: &Document, shrink: &Shrink) {
    for at in shrink.pointers.iter().take(3) {
        ui.label(format!("Look at {}", pointer::display(at)));
    }
    kit::buttons(ui, |ui| {
        if ui.button("Show in the editor").clicked() {
            finish(
                cx,
                Command::On(document.id, Action::Mark(shrink.pointers.clone())),
            );
        }
        experiment::report_button(ui, cx, document, Kind::Shrink);
    });
}

pub fn side_by_side(ui: &mut Ui, cx: Cx, document: &Document) {
    ui.horizontal_top(|ui| {
        kit::sized(ui, 280.0, |ui| {
            routes::several(ui, cx, document);
            ui.separator();
            experiment::launcher(ui, cx, document, Kind::SideBySide);
        });
        ui.add_space(8.0);
        ui.vertical(|ui| {
            let found = Found::of(cx, document, Kind::SideBySide);
            let Some(found @ Found { findings: Findings::SideBySide(outcomes), .. }) = &found else {
                kit::muted(ui, format!("Sends the request of {} once to each route, and shows the runs side by side.", document.name));
                return;
            };
            for stop in outcomes.iter().filter_map(|outcome| outcome.as_ref().err()) {
                kit::toned(ui, Tone::Bad, stop.to_string());
            }
            let runs: Vec<_> = outcomes.iter().flatten().cloned().collect();
            let height = height(ui, 460.0, 80.0);
            let area = egui::ScrollArea::vertical().min_scrolled_height(height).max_height(height);
            area.show(ui, |ui| compare::columns(ui, &runs, true, found.outdated.as_deref()));
            if !runs.is_empty() && !found.is_running {
                experiment::report_button(ui, cx, document, Kind::SideBySide);
            }
        });
    });
}
