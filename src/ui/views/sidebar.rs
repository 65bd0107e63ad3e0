//! The tree of schemas.

use std::collections::HashSet;
use std::path::Path;

use eframe::egui::{self, Margin, Panel, Response, Ui};
use lucide_icons::Icon;

use super::context::Cx;
use super::menu;
use crate::ui::kit::{self, Item, ROW_HEIGHT, tokens};
use crate::ui::state::command::{Action, Command, FileAction, FileCommand};
use crate::ui::state::dialog::{Dialog, Naming, Purpose, Question};
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::file::Load;
use crate::ui::state::layout::{LayoutChange, Pane};
use crate::ui::state::tree::{self, Branch, Node, Row};
use crate::workspace::file_name;

/// With more schemas than this, a filter is offered.
const MANY: usize = 20;

#[derive(Default)]
pub struct Sidebar {
    filter: String,
    closed: HashSet<Branch>,
    rows: Vec<Row>,
    /// The arrangement that the rows were made for.
    made_for: Option<u64>,
    shown: Option<DocumentId>,
}

impl Sidebar {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx) {
        let frame = kit::flat(tokens(ui).surface);
        if !cx.session.layout.is_open(Pane::Files) {
            Panel::left("no files")
                .resizable(false)
                .exact_size(34.0)
                .frame(frame.inner_margin(Margin::symmetric(5, 9)))
                .show(ui, |ui| {
                    if kit::icon_button(ui, Icon::PanelLeftOpen, "Unfold Files").clicked() {
                        cx.arrange(LayoutChange::ToggleFolded(Pane::Files));
                    }
                });
            return;
        }
        let is_narrow = ui.available_width() < 1250.0;
        let widths = if is_narrow {
            150.0..=200.0
        } else {
            150.0..=340.0
        };
        let panel = Panel::left(("files", is_narrow))
            .default_size(if is_narrow { 166.0 } else { 196.0 })
            .size_range(widths);
        panel.frame(frame).show(ui, |ui| {
            let title = cx
                .session
                .documents
                .folder()
                .map_or("Schemas".into(), file_name);
            kit::header(ui, &title, |ui| header_buttons(ui, cx));
            egui::Frame::NONE
                .inner_margin(Margin::symmetric(6, 8))
                .show(ui, |ui| self.tree(ui, cx));
        });
    }

    fn tree(&mut self, ui: &mut Ui, cx: Cx) {
        let documents = &cx.session.documents;
        if documents.all().len() > MANY || !self.filter.is_empty() {
            let filter = ui
                .add(kit::text_box(&mut self.filter, "Filter"))
                .accessible_name("Filter schemas");
            if filter.changed() {
                self.made_for = None;
            }
        }
        let current = documents.current();
        if self.shown.replace(current.id) != Some(current.id) {
            for branch in tree::branches(current, documents.folder()) {
                self.closed.remove(&branch);
            }
            self.made_for = None;
        }
        if self.made_for.replace(documents.arrangement()) != Some(documents.arrangement()) {
            self.rows = tree::rows(documents, &self.closed, &self.filter);
        }

        let mut toggled = None;
        kit::rows(ui, "tree", ROW_HEIGHT, self.rows.len(), |ui, index| {
            let row = &self.rows[index];
            match &row.node {
                Node::Document(index) => document_row(ui, cx, &documents.all()[*index], row.depth),
                Node::Branch(branch) => {
                    let is_open = Some(!self.closed.contains(branch));
                    let item = Item {
                        label: &row.label,
                        color: Some(tokens(ui).muted),
                        depth: row.depth,
                        is_open,
                        ..Item::default()
                    };
                    let response = item.show(ui);
                    if response.clicked() {
                        toggled = Some(branch.clone());
                    }
                    if let Branch::Folder(folder) = branch {
                        response.context_menu(|ui| folder_menu(ui, cx, folder));
                        accept_drop(ui, cx, &response, folder);
                    }
                }
            }
        });
        if let Some(branch) = toggled {
            if !self.closed.remove(&branch) {
                self.closed.insert(branch);
            }
            self.made_for = None;
            ui.request_repaint();
        }
    }
}

fn header_buttons(ui: &mut Ui, cx: Cx) {
    ui.spacing_mut().item_spacing.x = 0.0;
    if kit::icon_button(ui, Icon::Plus, "New schema").clicked() {
        cx.send(Command::Files(FileCommand::New));
    }
    egui::Popup::menu(&kit::icon_button(ui, Icon::FolderOpen, "Folders")).show(|ui| {
        entry(
            ui,
            cx,
            "Open folder…",
            Command::Files(FileCommand::Ask(Purpose::OpenFolder)),
        );
        if let Some(folder) = cx.session.documents.folder() {
            folder_menu(ui, cx, folder);
        }
        entry(
            ui,
            cx,
            "Fold this pane",
            Command::Layout(LayoutChange::ToggleFolded(Pane::Files)),
        );
        if !cx.session.recent_folders.is_empty() {
            ui.separator();
            kit::caption(ui, "Recent");
        }
        for folder in &cx.session.recent_folders {
            entry(
                ui,
                cx,
                &folder.display().to_string(),
                Command::Files(FileCommand::Open(folder.clone())),
            );
        }
    });
}

fn entry(ui: &mut Ui, cx: Cx, label: &str, command: Command) {
    if ui.button(label).clicked() {
        cx.send(command);
    }
}

fn folder_menu(ui: &mut Ui, cx: Cx, folder: &Path) {
    entry(
        ui,
        cx,
        "New schema here…",
        Command::Open(Dialog::Name(Naming::NewIn(folder.to_owned()))),
    );
    entry(
        ui,
        cx,
        "Reveal in the file manager",
        Command::Files(FileCommand::Reveal(folder.to_owned())),
    );
}

/// A schema that is dropped on the row moves into `folder`.
fn accept_drop(ui: &Ui, cx: Cx, response: &Response, folder: &Path) {
    if response.dnd_hover_payload::<DocumentId>().is_some() {
        ui.painter().rect_stroke(
            response.rect,
            5,
            (1.0, tokens(ui).accent),
            egui::StrokeKind::Inside,
        );
    }
    let dropped = response
        .dnd_release_payload::<DocumentId>()
        .and_then(|id| cx.session.documents.get(*id));
    if let Some(document) = dropped
        && let Some(path) = &document.file.path
    {
        cx.act(
            document,
            Action::File(FileAction::MoveTo(folder.join(file_name(path)))),
        );
    }
}

fn document_row(ui: &mut Ui, cx: Cx, document: &Document, depth: usize) {
    let colors = tokens(ui);
    let has_trouble =
        document.file.trouble.is_some() || matches!(document.file.load, Load::Failed(_));
    let is_running = cx
        .session
        .jobs
        .get(&document.id)
        .is_some_and(|jobs| jobs.is_running());
    let note = if has_trouble {
        "!"
    } else if is_running {
        "…"
    } else if document.is_dirty() {
        "•"
    } else {
        ""
    };
    let item = Item {
        color: has_trouble.then_some(colors.bad),
        note_color: Some(if has_trouble { colors.bad } else { colors.warn }),
        depth,
        is_draggable: document.file.path.is_some(),
        ..Item::new(
            &document.name,
            note,
            document.id == cx.session.documents.current().id,
        )
    };
    let response = item.show(ui);
    if response.clicked() || response.secondary_clicked() {
        cx.act(document, Action::Select);
    }
    if let Some(folder) = document.file.path.as_deref().and_then(Path::parent) {
        response.dnd_set_drag_payload(document.id);
        accept_drop(ui, cx, &response, folder);
    }
    response.context_menu(|ui| document_menu(ui, cx, document));
}

fn document_menu(ui: &mut Ui, cx: Cx, document: &Document) {
    let id = document.id;
    entry(
        ui,
        cx,
        "Save",
        Command::On(id, Action::File(FileAction::Save)),
    );
    entry(
        ui,
        cx,
        "Save as…",
        Command::Files(FileCommand::Ask(Purpose::SaveSchema(id))),
    );
    if let Some(rename) = menu::rename(document) {
        entry(ui, cx, "Rename or move…", rename);
    }
    match &document.file.path {
        None => entry(
            ui,
            cx,
            "Duplicate",
            Command::On(id, Action::File(FileAction::Duplicate)),
        ),
        Some(path) => {
            entry(
                ui,
                cx,
                "Duplicate…",
                Command::Open(Dialog::Name(Naming::Duplicate(id))),
            );
            entry(
                ui,
                cx,
                "Reveal in the file manager",
                Command::Files(FileCommand::Reveal(path.clone())),
            );
            entry(
                ui,
                cx,
                "Move to the trash…",
                Command::Open(Dialog::Confirm(Question::Trash(id))),
            );
        }
    }
    if let Some(discard) = menu::discard(document) {
        entry(
            ui,
            cx,
            if document.file.has_original() {
                "Discard unsaved changes…"
            } else {
                "Close…"
            },
            discard,
        );
    }
}
