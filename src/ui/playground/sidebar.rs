//! The workspace's schemas, and the latest runs.

use eframe::egui::{self, Margin, Panel, Ui};
use lucide_icons::Icon;

use crate::ui::app::Bench;
use crate::ui::command::Command;
use crate::ui::document::Load;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self as w, Cell};

/// With more schemas than this, a filter is offered.
const MANY: usize = 15;

pub fn sidebar(ui: &mut Ui, bench: &mut Bench) {
    let width = if ui.available_width() < 1250.0 {
        156.0
    } else {
        190.0
    };
    let inset = egui::Frame::NONE.inner_margin(Margin::symmetric(6, 8));
    Panel::left("sidebar")
        .resizable(false)
        .exact_size(width)
        .frame(w::flat(tokens(ui).surface))
        .show(ui, |ui| {
            w::header(ui, "Schemas", |ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                for (icon, name, command) in [
                    (Icon::Plus, "New schema", Command::New),
                    (Icon::FolderOpen, "Open folder", Command::OpenFolder),
                ] {
                    if w::icon_button(ui, icon, name).clicked() {
                        bench.shell.commands.push(command);
                    }
                }
            });
            let recent = bench
                .shell
                .overview
                .as_ref()
                .map(|overview| overview.recent.clone())
                .unwrap_or_default();
            if !recent.is_empty() {
                let height = 44.0 + recent.len() as f32 * w::ROW_HEIGHT;
                Panel::bottom("recent")
                    .exact_size(height)
                    .frame(inset)
                    .show(ui, |ui| {
                        ui.spacing_mut().item_spacing.y = 0.0;
                        w::table_header(ui, &[(0.0, "Recent runs")]);
                        for run in recent {
                            let (time, color) =
                                (run.time(), w::tone_of(run.outcome.verdict).color(ui));
                            let row = w::row(
                                ui,
                                false,
                                &[
                                    Cell(0.0, run.outcome.label(), color),
                                    Cell(
                                        if run.simulated { -62.0 } else { -50.0 },
                                        &time,
                                        tokens(ui).muted,
                                    ),
                                ],
                            );
                            if row
                                .on_hover_text(format!("{} on {}", run.name, run.route))
                                .clicked()
                            {
                                bench.shell.open_run(run.number);
                            }
                        }
                    });
            }
            inset.show(ui, |ui| schemas(ui, bench));
        });
}

fn schemas(ui: &mut Ui, bench: &mut Bench) {
    let documents = &mut bench.documents;
    let id = egui::Id::unique("schema filter");
    let mut filter = String::new();
    if documents.all.len() > MANY {
        filter = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        ui.add(w::text_box(&mut filter, "Filter"))
            .accessible_name("Filter schemas");
        ui.data_mut(|data| data.insert_temp(id, filter.clone()));
    }
    let filter = filter.to_lowercase();
    let shown: Vec<usize> = (0..documents.all.len())
        .filter(|i| filter.is_empty() || documents.all[*i].name.to_lowercase().contains(&filter))
        .collect();
    w::rows(ui, "schemas", w::ROW_HEIGHT, shown.len(), |ui, index| {
        let document = &mut documents.all[shown[index]];
        let color = if matches!(document.load, Load::Failed(_)) {
            tokens(ui).bad
        } else {
            tokens(ui).text
        };
        let mark = if document.is_dirty() { "•" } else { "" };
        let row = w::row(
            ui,
            document.id == documents.current_id,
            &[
                Cell(0.0, &document.name, color),
                Cell(-6.0, mark, tokens(ui).warn),
            ],
        );
        if row.clicked() || row.secondary_clicked() {
            documents.current_id = document.id;
        }
        row.context_menu(|ui| {
            let discard = if document.path.is_some() || document.is_example {
                "Discard unsaved changes…"
            } else {
                "Close…"
            };
            for (label, command) in [
                ("Save", Command::Save),
                ("Save as…", Command::SaveAs),
                (discard, Command::Discard),
            ] {
                if ui.button(label).clicked() {
                    bench.shell.commands.push(command);
                }
            }
        });
    });
}
