//! Modal dialogs. One is open at a time, and starts afresh each time.

mod case_import;
mod confirm;
mod evaluate;
mod experiments;
mod fix;
mod frame;
mod import;
mod label;
mod name;
mod palette;
mod path;
mod providers;
mod report;
mod wallet;

use eframe::egui::{self, Ui};
use lucide_icons::Icon;

use super::context::Cx;
use super::run::{self, RunView, Shown};
use crate::run::local_time;
use crate::ui::kit;
use crate::ui::state::command::Command;
use crate::ui::state::dialog::{Dialog, Naming};
use crate::ui::state::document::DocumentId;

/// What each dialog keeps while it is open.
#[derive(Default)]
pub struct Dialogs {
    opened: u64,
    case_import: case_import::CaseImportDialog,
    changes: evaluate::ChangesDialog,
    conflict: fix::ConflictDialog,
    label: label::LabelDialog,
    title: evaluate::TitleDialog,
    fix: fix::FixDialog,
    import: import::ImportDialog,
    name: name::NameDialog,
    palette: palette::Palette,
    path: path::PathDialog,
    providers: Option<providers::ProvidersDialog>,
    report: report::ReportDialog,
    run: RunView,
    shrink: experiments::ShrinkDialog,
    wallet: wallet::WalletDialog,
}

fn title_and_width(dialog: &Dialog) -> (String, f32) {
    let (title, width) = match dialog {
        Dialog::Confirm(question) => (confirm::verb(question), 420.0),
        Dialog::Conflict(_) => ("From the disk's version to yours", 760.0),
        Dialog::Fix(..) => ("Fix the schema", 760.0),
        Dialog::Import => ("New schema from something you have", 660.0),
        Dialog::Name(Naming::NewIn(_)) => ("New schema", 480.0),
        Dialog::Name(Naming::Move(_)) => ("Rename or move", 480.0),
        Dialog::Name(Naming::Duplicate(_)) => ("Duplicate", 480.0),
        Dialog::Changes(_) => ("What changed", 820.0),
        Dialog::ImportCases(_, path) => {
            return (
                format!("Import cases from {}", crate::workspace::file_name(path)),
                860.0,
            );
        }
        Dialog::Label(_, index, _) => return (format!("The label of case {}", index + 1), 640.0),
        Dialog::Matching(..) => ("Matching", 440.0),
        Dialog::RunSettings(_) => ("Settings of the run", 440.0),
        Dialog::Title(..) => ("Name the evaluation", 440.0),
        Dialog::Palette => ("", 540.0),
        Dialog::Path(purpose, _) => (purpose.title(), 560.0),
        Dialog::Providers(_) => ("Providers and prices", 820.0),
        Dialog::Report(_) => ("Export a report", 460.0),
        Dialog::Run(run) => return (format!("{} · {}", run.name, local_time(run.started)), 640.0),
        Dialog::Shrink(_) => ("Shrink a rejected schema", 560.0),
        Dialog::SideBySide(_) => ("Send to several routes", 1100.0),
        Dialog::Wallet(_) => ("Wallet", 780.0),
    };
    (title.to_owned(), width)
}

impl Dialogs {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx) {
        let Some(dialog) = &cx.session.dialog else {
            // A key that was typed and not saved goes with its dialog.
            self.providers = None;
            return;
        };
        if self.opened != cx.session.dialogs_opened {
            *self = Self {
                opened: cx.session.dialogs_opened,
                ..Self::default()
            };
        }
        let (title, width) = title_and_width(dialog);
        let id = egui::Id::unique(("dialog", std::mem::discriminant(dialog)));
        let mut modal = egui::Modal::new(id).frame(egui::Frame::window(ui.style()));
        if title.is_empty() {
            modal = modal
                .area(egui::Modal::default_area(id).anchor(egui::Align2::CENTER_TOP, [0.0, 90.0]));
        }
        let shown = modal.show(ui.ctx(), |ui| {
            ui.set_width(width.min(ui.content_rect().width() - 80.0));
            ui.spacing_mut().item_spacing.y = 8.0;
            if !title.is_empty() {
                ui.horizontal(|ui| {
                    ui.heading(&title);
                    if kit::right(ui, |ui| kit::icon_button(ui, Icon::X, "Close")).clicked() {
                        cx.send(Command::CloseDialog);
                    }
                });
            }
            if self.contents(ui, cx, dialog).is_none() {
                cx.send(Command::CloseDialog);
            }
        });
        if shown.should_close() {
            cx.send(Command::CloseDialog);
        }
    }

    /// `None` if the document that it is about has gone.
    fn contents(&mut self, ui: &mut Ui, cx: Cx, dialog: &Dialog) -> Option<()> {
        let document = |id: &DocumentId| cx.session.documents.get(*id);
        match dialog {
            Dialog::Confirm(question) => confirm::ui(ui, cx, question)?,
            Dialog::Conflict(id) => self.conflict.ui(ui, cx, document(id)?),
            Dialog::Fix(id, scope) => self.fix.ui(ui, cx, document(id)?, scope),
            Dialog::Import => self.import.ui(ui, cx),
            Dialog::Name(naming) => self.name.ui(ui, cx, naming)?,
            Dialog::Changes(both) => self.changes.ui(ui, cx, both),
            Dialog::ImportCases(id, path) => self.case_import.ui(ui, cx, document(id)?, path),
            Dialog::Label(id, index, start) => self.label.ui(ui, cx, document(id)?, *index, start),
            Dialog::Matching(id, field) => evaluate::matching(ui, cx, document(id)?, field),
            Dialog::RunSettings(id) => evaluate::run_settings(ui, cx, document(id)?),
            Dialog::Title(id, title) => self.title.ui(ui, cx, *id, title),
            Dialog::Palette => self.palette.ui(ui, cx),
            Dialog::Path(purpose, suggested) => self.path.ui(ui, cx, purpose, suggested),
            Dialog::Providers(id) => providers::ui(ui, cx, document(id)?, &mut self.providers),
            Dialog::Report(subject) => self.report.ui(ui, cx, subject),
            Dialog::Shrink(id) => self.shrink.ui(ui, cx, document(id)?),
            Dialog::SideBySide(id) => experiments::side_by_side(ui, cx, document(id)?),
            Dialog::Wallet(purse) => self.wallet.ui(ui, cx, *purse),
            Dialog::Run(run) => {
                kit::line(ui, |ui| {
                    run::tabs(ui, cx, run);
                    kit::right(ui, |ui| {
                        kit::truncated(ui, egui::RichText::new(run.route.label()).weak())
                    });
                });
                kit::tall(ui, frame::height(ui, 620.0, 110.0), |ui| {
                    self.run.ui(ui, cx, Shown::past(run), |_| {}, |_| {})
                });
                kit::buttons(ui, |ui| {
                    run::action_buttons(ui, cx, run);
                    if ui.button("Report…").clicked() {
                        cx.send(Command::ReportOn(vec![run.clone()]));
                    }
                });
            }
        }
        Some(())
    }
}
