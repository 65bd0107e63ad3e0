//! Modal dialogs. One is open at a time.

mod diff;
mod fix;
mod import;
mod palette;
mod path;
mod providers;
mod report;
mod wallet;

use std::sync::Arc;

use eframe::egui::{self, Ui};
use lucide_icons::Icon;

use super::app::Bench;
use super::run_view::RunView;
use super::shell::{Delivery, Shell};
use super::widgets as w;
use crate::lab::report::Subject;
use crate::run::{Run, local_time};
pub use diff::Diff;
pub use fix::FixDialog;
use import::ImportDialog;
pub use path::PathDialog;
pub use providers::ProvidersDialog;
pub use report::ReportDialog;
pub use wallet::WalletDialog;

pub enum Dialog {
    Confirm {
        question: String,
        action: &'static str,
        then: Option<Delivery>,
    },
    Fix(FixDialog),
    Import(Box<ImportDialog>),
    Palette(palette::Palette),
    Path(PathDialog),
    Providers(Box<ProvidersDialog>),
    Report(ReportDialog),
    Run(Box<RunView>),
    Shrink,
    SideBySide,
    Wallet(WalletDialog),
}

impl Dialog {
    pub fn confirm(
        question: String,
        action: &'static str,
        then: impl FnOnce(&mut Bench) + Send + 'static,
    ) -> Self {
        Self::Confirm {
            question,
            action,
            then: Some(Box::new(then)),
        }
    }

    fn title_and_width(&self) -> (String, f32) {
        match self {
            Self::Confirm { action, .. } => ((*action).to_owned(), 400.0),
            Self::Fix(dialog) => (dialog.title().into(), 760.0),
            Self::Import(_) => ("New schema from something you have".into(), 660.0),
            Self::Palette(_) => (String::new(), 520.0),
            Self::Path(dialog) => (dialog.title().into(), 560.0),
            Self::Providers(_) => ("Providers and prices".into(), 820.0),
            Self::Report(_) => ("Export a report".into(), 460.0),
            Self::Run(view) => (
                format!("{} · {}", view.run.name, local_time(view.run.started)),
                600.0,
            ),
            Self::Shrink => ("Shrink a rejected schema".into(), 560.0),
            Self::SideBySide => ("Send to several routes".into(), 1100.0),
            Self::Wallet(_) => ("Wallet".into(), 780.0),
        }
    }

    /// Gives true when it is done.
    fn ui(&mut self, ui: &mut Ui, bench: &mut Bench) -> bool {
        let shell = &mut bench.shell;
        match self {
            Self::Confirm {
                question,
                action,
                then,
            } => {
                ui.label(&*question);
                let answer = answer_buttons(ui, action, true);
                then.take_if(|_| answer == Some(true))
                    .into_iter()
                    .for_each(|then| then(bench));
                return answer.is_some();
            }
            Self::Fix(dialog) => return dialog.ui(ui, shell, bench.documents.current()),
            Self::Import(dialog) => return dialog.ui(ui, bench),
            Self::Palette(palette) => return palette.ui(ui, bench),
            Self::Path(dialog) => return dialog.ui(ui, bench),
            Self::Report(dialog) => return dialog.ui(ui, shell),
            Self::Shrink => {
                return bench
                    .screens
                    .shrink
                    .ui(ui, shell, bench.documents.current());
            }
            Self::Providers(dialog) => return dialog.ui(ui, shell, bench.documents.current()),
            Self::Run(view) => run(ui, shell, view),
            Self::SideBySide => bench
                .screens
                .side_by_side
                .ui(ui, shell, bench.documents.current()),
            Self::Wallet(dialog) => dialog.ui(ui, shell),
        }
        false
    }
}

pub fn show(ui: &mut Ui, bench: &mut Bench) {
    let Some(mut dialog) = bench.shell.dialog.take() else {
        return;
    };
    let (title, width) = dialog.title_and_width();
    let id = egui::Id::unique(("dialog", std::mem::discriminant(&dialog)));
    let mut modal = egui::Modal::new(id).frame(egui::Frame::window(ui.style()));
    if title.is_empty() {
        modal =
            modal.area(egui::Modal::default_area(id).anchor(egui::Align2::CENTER_TOP, [0.0, 90.0]));
    }
    let shown = modal.show(ui.ctx(), |ui| {
        ui.set_width(width.min(ui.content_rect().width() - 80.0));
        ui.spacing_mut().item_spacing.y = 8.0;
        let title_bar = |ui: &mut Ui| {
            ui.heading(&title);
            w::right(ui, |ui| w::icon_button(ui, Icon::X, "Close").clicked())
        };
        let closed = !title.is_empty() && ui.horizontal(title_bar).inner;
        dialog.ui(ui, bench) || closed
    });
    // A dialog may have opened another in its place.
    if !shown.inner && !shown.should_close() && bench.shell.dialog.is_none() {
        bench.shell.dialog = Some(dialog);
    } else {
        ui.request_repaint();
    }
}

/// As much of `wanted` as the window has room for, beside `other` points of the dialog.
fn height(ui: &Ui, wanted: f32, other: f32) -> f32 {
    wanted
        .min(ui.content_rect().height() - other - 110.0)
        .max(120.0)
}

/// The main button and Cancel. `Some(true)` is the former.
fn answer_buttons(ui: &mut Ui, action: &str, enabled: bool) -> Option<bool> {
    let row = w::line(ui, |ui| {
        w::right(ui, |ui| {
            let accepted = ui.add_enabled(enabled, w::primary(ui, action)).clicked();
            (ui.button("Cancel").clicked() || accepted).then_some(accepted)
        })
    });
    row.inner
}

fn run(ui: &mut Ui, shell: &mut Shell, view: &mut RunView) {
    ui.horizontal(|ui| {
        view.tabs(ui);
        w::right(ui, |ui| {
            ui.add(egui::Label::new(egui::RichText::new(view.run.route.label()).weak()).truncate())
        });
    });
    ui.allocate_ui(
        egui::vec2(ui.available_width(), height(ui, 600.0, 110.0)),
        |ui| view.ui(ui, &shell.tasks, |_| {}),
    );
    w::buttons(ui, |ui| {
        run_buttons(ui, shell, &view.run);
        if ui.button("Report…").clicked() {
            shell.dialog = Some(Dialog::Report(ReportDialog::new(Subject::Runs(vec![
                (*view.run).clone(),
            ]))));
        }
    });
}

/// What can be done with any past run.
pub fn run_buttons(ui: &mut Ui, shell: &Shell, run: &Arc<Run>) {
    type Action = fn(&mut Bench, &Run);
    let actions: [(&str, &str, Action); 3] = [
        (
            "Restore",
            "Open its schema and request as a new document",
            |bench, run| bench.restore(run, false),
        ),
        ("Rerun", "Restore it and send it again", |bench, run| {
            bench.restore(run, true)
        }),
        (
            "Save as a case",
            "Add its input and answer to the schema's cases",
            Bench::save_as_case,
        ),
    ];
    for (label, help, action) in actions {
        if ui.button(label).on_hover_text(help).clicked() {
            let run = run.clone();
            let _ = shell
                .outbox
                .send(Box::new(move |bench| action(bench, &run)));
            ui.request_repaint();
        }
    }
}
