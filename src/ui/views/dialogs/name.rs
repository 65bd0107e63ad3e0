//! A name and a folder, for a schema that is made, moved or copied.

use std::path::{Path, PathBuf};

use eframe::egui::Ui;

use super::frame::{answer_buttons, finish};
use crate::source::SCHEMA_SUFFIX;
use crate::ui::kit;
use crate::ui::state::command::{Action, Command, FileAction, FileCommand};
use crate::ui::state::dialog::Naming;
use crate::ui::state::document::Document;
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::workspace::{self, moves};

#[derive(Default)]
pub struct NameDialog {
    typed: Option<Typed>,
    /// Why the path cannot be had.
    objection: Derived<PathBuf, Option<String>>,
    /// Enter was pressed, and the look at the disk is not back yet.
    is_entered: bool,
}

struct Typed {
    name: String,
    /// From the open folder, if it is inside that.
    folder: String,
}

fn name_objection(name: &str) -> Option<&'static str> {
    if name.is_empty() {
        Some("Give it a name.")
    } else if name.contains(['/', '\\', ':']) || name.starts_with('.') {
        Some("A name has no slash or colon, and does not start with a dot.")
    } else {
        None
    }
}

impl NameDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, naming: &Naming) -> Option<()> {
        let documents = &cx.session.documents;
        let (document, verb, suggested) = match naming {
            Naming::NewIn(_) => (None, "Create", String::new()),
            Naming::Move(id) => (
                documents.get(*id),
                "Rename",
                documents.get(*id)?.name.clone(),
            ),
            Naming::Duplicate(id) => (
                documents.get(*id),
                "Duplicate",
                format!("{}_copy", documents.get(*id)?.name),
            ),
        };
        let old_path = document.and_then(|document| document.file.path.as_deref());
        let folder = if let Naming::NewIn(folder) = naming {
            Some(folder.as_path())
        } else {
            old_path.and_then(Path::parent)
        };
        let root = documents.folder().or(folder).unwrap_or(Path::new(""));
        let typed = self.typed.get_or_insert_with(|| {
            let folder = folder.map(|folder| {
                folder
                    .strip_prefix(root)
                    .unwrap_or(folder)
                    .display()
                    .to_string()
            });
            Typed {
                name: suggested,
                folder: folder.unwrap_or_default(),
            }
        });

        let name_box = kit::text_field(ui, "Name", &mut typed.name, "");
        kit::focus_by_default(&name_box);
        self.is_entered |= kit::was_entered(&name_box);
        if folder.is_some() {
            let hint = format!("{} itself, or a folder in it", workspace::file_name(root));
            self.is_entered |=
                kit::was_entered(&kit::text_field(ui, "Folder", &mut typed.folder, &hint));
        }
        let name = workspace::name_of(Path::new(typed.name.trim()));
        if let Some(objection) = name_objection(typed.name.trim()) {
            kit::muted(ui, objection);
            self.is_entered = false;
            answer_buttons(ui, cx, verb, false);
        } else if let Some(document) = document.filter(|document| document.file.path.is_none()) {
            if answer_buttons(ui, cx, verb, true) || self.is_entered {
                finish(
                    cx,
                    Command::On(document.id, Action::File(FileAction::Rename(name))),
                );
            }
        } else {
            let path = root.join(typed.folder.trim()).join(name + ending(document));
            self.offer(ui, cx, naming, verb, path, old_path);
        }
        Some(())
    }

    fn offer(
        &mut self,
        ui: &mut Ui,
        cx: Cx,
        naming: &Naming,
        verb: &str,
        path: PathBuf,
        old_path: Option<&Path>,
    ) {
        self.objection.refresh(cx.tasks, path.clone(), || {
            let path = path.clone();
            async move || {
                moves::check_free(&path)
                    .err()
                    .map(|error| error.to_string())
            }
        });
        let is_free = self.objection.current() == Some(&None);
        match self.objection.latest() {
            _ if old_path == Some(&path) => kit::muted(
                ui,
                "Its lab file goes with it, and a folder that is not there is made.",
            ),
            Some(Some(objection)) => kit::toned(ui, Tone::Warn, objection),
            _ => kit::muted(ui, path.display().to_string()),
        };
        let is_entered = self.objection.is_current() && std::mem::take(&mut self.is_entered);
        if answer_buttons(ui, cx, verb, is_free) || (is_entered && is_free) {
            finish(cx, Command::Files(FileCommand::Name(naming.clone(), path)));
        }
    }
}

/// A file keeps the ending that it has.
fn ending(document: Option<&Document>) -> &'static str {
    if document.is_some_and(|document| !document.file.is_named_schema()) {
        ".json"
    } else {
        SCHEMA_SUFFIX
    }
}
