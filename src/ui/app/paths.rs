//! Asking for a path, with the desktop's dialog or by typing, and what then happens to it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::controller::{Controller, failure};
use crate::provider::catalog::Choice;
use crate::source::SCHEMA_SUFFIX;
use crate::store::{self, Access, StoreError};
use crate::ui::state::command::{Action, Command, FileAction, FileCommand};
use crate::ui::state::dialog::{Dialog, Export, Naming, Purpose};
use crate::ui::state::document::{Document, blank_contents};
use crate::ui::state::edit::{Edit, LabEdit};
use crate::ui::state::event::{Event, FileEvent};
use crate::workspace::{self, Contents, outputs};

/// Nobody cancels a dialog this fast, so it never opened.
const NEVER_OPENED: Duration = Duration::from_millis(700);

impl Controller {
    pub fn carry_out_on_files(&mut self, command: FileCommand) {
        match command {
            FileCommand::New => {
                self.add_document(Document::new("untitled", blank_contents()));
            }
            FileCommand::NewWith(text) => {
                self.add_document(Document::unsaved(
                    "untitled",
                    Contents {
                        text,
                        ..blank_contents()
                    },
                ));
            }
            FileCommand::Import(source) => self.import(&source, None, "untitled"),
            FileCommand::Open(path) => self.open(path),
            FileCommand::Ask(purpose) => self.ask_for_path(purpose),
            FileCommand::Use(purpose, path) => self.use_path(purpose, path),
            FileCommand::Name(Naming::NewIn(_), path) => self.create(path, blank_contents()),
            FileCommand::Name(Naming::Move(id), path) => {
                self.carry_out(Command::On(id, Action::File(FileAction::MoveTo(path))))
            }
            FileCommand::Name(Naming::Duplicate(id), path) => {
                self.carry_out(Command::On(id, Action::File(FileAction::DuplicateTo(path))));
            }
            FileCommand::Reveal(path) => self.hand_to_desktop(path, |path| opener::reveal(path)),
            FileCommand::Edit(path) => self.hand_to_desktop(path, open_in_editor),
            FileCommand::Trust(folder) => self.trust(folder),
        }
    }

    fn hand_to_desktop(&self, path: PathBuf, open: fn(&Path) -> Result<(), opener::OpenError>) {
        self.spawn(async move |_| match open(&path) {
            Ok(()) => Event::Stored(None),
            Err(error) => failure(format!(
                "The desktop could not show {}: {}",
                path.display(),
                store::root_cause(&error)
            )),
        });
    }

    pub fn open_dropped(&mut self, path: PathBuf) {
        if workspace::cases::is_table(&path) {
            self.import_dropped_table(self.session.documents.current().id, path);
        } else {
            self.open(path);
        }
    }

    /// Where to start: in the project, with the name to offer if a file is to be written.
    fn suggested_path(&self, purpose: &Purpose) -> PathBuf {
        let documents = &self.session.documents;
        let beside_current = documents.current().file.place().and_then(Path::parent);
        let folder = beside_current
            .or(documents.folder())
            .unwrap_or(Path::new("."));
        let name = match purpose {
            Purpose::SaveSchema(id) => documents
                .get(*id)
                .map(|document| format!("{}{SCHEMA_SUFFIX}", document.name)),
            Purpose::Export(name, _) => Some(name.clone()),
            _ => None,
        };
        std::path::absolute(folder)
            .unwrap_or_default()
            .join(name.unwrap_or_default())
    }

    pub fn ask_for_path(&mut self, purpose: Purpose) {
        let suggested = self.suggested_path(&purpose);
        if !self.native_dialogs {
            return self.session.open_dialog(Dialog::Path(purpose, suggested));
        }
        self.spawn(async move |_| {
            let (dialog, asked) = (
                rfd::AsyncFileDialog::new().set_title(purpose.title()),
                Instant::now(),
            );
            let chosen = match &purpose {
                Purpose::OpenFolder | Purpose::ModelFolder(_) => {
                    dialog.set_directory(&suggested).pick_folder().await
                }
                Purpose::OpenFile | Purpose::ImportCases(_) => {
                    dialog.set_directory(&suggested).pick_file().await
                }
                Purpose::SaveSchema(_) | Purpose::Export(..) => {
                    let folder = suggested.parent().unwrap_or(&suggested);
                    dialog
                        .set_file_name(workspace::file_name(&suggested))
                        .set_directory(folder)
                        .save_file()
                        .await
                }
            };
            match chosen {
                Some(file) => Event::Ready(Command::Files(FileCommand::Use(
                    purpose,
                    file.path().to_owned(),
                ))),
                None if asked.elapsed() < NEVER_OPENED => {
                    Event::File(FileEvent::NoFileDialog(purpose))
                }
                None => Event::Stored(None),
            }
        });
    }

    fn use_path(&mut self, purpose: Purpose, path: PathBuf) {
        match purpose {
            Purpose::OpenFile | Purpose::OpenFolder => self.open(path),
            Purpose::SaveSchema(id) => {
                self.carry_out(Command::On(id, Action::File(FileAction::SaveTo(path))))
            }
            Purpose::ImportCases(id) => self.session.open_dialog(Dialog::ImportCases(id, path)),
            Purpose::ModelFolder(id) => {
                let choice = Choice::new("local", Some(&path.display().to_string()));
                self.edit(id, Edit::Lab(LabEdit::Route(choice)));
            }
            Purpose::Export(_, export) => self.export(export, path),
        }
    }

    fn export(&self, export: Export, path: PathBuf) {
        let schemas = self
            .session
            .documents
            .all()
            .iter()
            .filter_map(|document| document.file.path.clone());
        let named = self
            .session
            .documents
            .all()
            .iter()
            .flat_map(Document::other_files);
        let inputs: Vec<PathBuf> = schemas
            .flat_map(|path| [workspace::lab_path(&path), path])
            .chain(named)
            .collect();
        self.store(async move |gateway| {
            store::create_parent(&path)?;
            outputs::check(&path, &inputs)?;
            store::write_atomic(
                &path,
                gateway.secrets().hide(&export.text()).as_bytes(),
                Access::Usual,
            )?;
            Ok::<_, StoreError>(Some(format!("Saved {}", path.display())))
        });
    }
}

/// On Windows and macOS, a script's own program may run it, so there it goes to the text editor.
fn open_in_editor(path: &Path) -> Result<(), opener::OpenError> {
    const NEED_A_TERMINAL: [&str; 7] = ["vi", "vim", "nvim", "nano", "hx", "micro", "emacs"];
    let chosen = std::env::var("VISUAL")
        .ok()
        .and_then(|command| shlex::split(&command));
    let words = match chosen {
        Some(words)
            if words.first().is_some_and(|program| {
                !NEED_A_TERMINAL.contains(&workspace::file_name(Path::new(program)).as_str())
            }) =>
        {
            words
        }
        _ if cfg!(windows) => vec!["notepad".into()],
        _ if cfg!(target_os = "macos") => vec!["open".into(), "-t".into()],
        _ => return opener::open(path),
    };
    let mut editor = std::process::Command::new(&words[0])
        .args(&words[1..])
        .arg(path)
        .spawn()
        .map_err(opener::OpenError::Io)?;
    std::thread::spawn(move || editor.wait());
    Ok(())
}
