//! Writing, moving and deleting a document's files.

use std::path::{Path, PathBuf};

use super::controller::{Controller, failure};
use crate::store::{self, StoreError};
use crate::ui::state::command::FileAction;
use crate::ui::state::dialog::Purpose;
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::event::{Event, FileEvent, Opened};
use crate::ui::state::file::{Load, Reading, Trouble, Unreadable};
use crate::ui::tone::Tone;
use crate::workspace::survey::Entry;
use crate::workspace::{Contents, Project, SaveError, moves, project};

impl Controller {
    pub fn act_on_file(&mut self, id: DocumentId, action: FileAction) {
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        match action {
            FileAction::Save if document.file.path.is_none() => {
                self.ask_for_path(Purpose::SaveSchema(id))
            }
            FileAction::Save => self.save(id, None),
            FileAction::SaveTo(path) => self.save(id, Some(path)),
            FileAction::Discard if document.file.has_original() => document.discard_changes(),
            FileAction::Discard => self.close(id),
            FileAction::Resolve(winner) => {
                if let Some(Trouble::Conflict(disk)) = document.file.trouble.clone() {
                    document.merge(disk, Some(winner));
                }
            }
            FileAction::ReadAgain => {
                document.link_state.stamps.clear();
                self.watching.is_scan_wanted = true;
            }
            FileAction::MoveTo(path) => self.move_file(id, path),
            FileAction::DuplicateTo(path) if document.is_ready() => {
                let contents = document.contents_at(&path);
                self.create(path, contents);
            }
            FileAction::Duplicate | FileAction::DuplicateTo(_) => self.duplicate(id),
            FileAction::Rename(name) => self.session.documents.rename_unsaved(id, name),
            FileAction::Trash => {
                let Some(path) = document.file.path.clone() else {
                    return;
                };
                document.file.writes.begun += 1;
                self.spawn(async move |_| Event::File(FileEvent::Trashed(id, moves::trash(&path))));
            }
        }
    }

    fn close(&mut self, id: DocumentId) {
        self.session.documents.remove(id);
        self.forget_closed_documents();
    }

    /// Of one whose lab file cannot be read, it copies the schema alone.
    fn duplicate(&mut self, id: DocumentId) {
        let Some(document) = self.session.documents.get(id) else {
            return;
        };
        let contents = match &document.file.load {
            Load::Ready => {
                let mut contents = document.version().contents();
                (contents.lab.source, contents.lab.case_file) = (None, None);
                contents
            }
            Load::Failed(Unreadable {
                schema_text: Some(text),
                ..
            }) => Contents {
                text: text.clone(),
                ..Contents::default()
            },
            _ => {
                return self.session.say(
                    Tone::Warn,
                    "It cannot be read, so there is nothing to copy.",
                );
            }
        };
        self.add_document(Document::unsaved(&document.name, contents));
    }

    /// Writes a new schema where there is none, and shows it.
    pub fn create(&mut self, path: PathBuf, contents: Contents) {
        self.spawn(async move |_| {
            let created = moves::check_free(&path)
                .map_err(SaveError::from)
                .and_then(|()| write(&contents, &path, &path, None));
            match created {
                Ok(path) => Event::File(FileEvent::Opened(Ok(Opened::Schemas(vec![Entry::File(
                    path,
                )])))),
                Err(error) => failure(format!("Not created. {error}")),
            }
        });
    }

    /// Saves to its own file, or to a new one that the user has agreed to replace.
    fn save(&mut self, id: DocumentId, new_path: Option<PathBuf>) {
        let Some(document) = self
            .session
            .documents
            .get_mut(id)
            .filter(|document| document.is_ready())
        else {
            return;
        };
        let file = &mut document.file;
        if file.writes.is_writing() {
            return file.queued_saves.push_back(new_path);
        }
        let (path, origin, opened) = match (new_path, file.path.clone().zip(file.origin())) {
            (Some(path), _) if file.path.as_ref() != Some(&path) => (path.clone(), path, None),
            (_, Some((path, origin))) => (path, origin, Some(file.base.clone())),
            (_, None) => return,
        };
        file.writes.begun += 1;
        let contents = document.contents_at(&path);
        let first_name = document.file.path.is_none().then(|| document.name.clone());
        if document.version().unfinished_body().is_some() {
            self.session.say(
                Tone::Warn,
                "The body's unfinished edit is not part of what was saved.",
            );
        }
        self.spawn(async move |gateway| {
            let saved = write(&contents, &path, &origin, opened.as_deref());
            if let (Ok(path), Some(name)) = (&saved, first_name)
                && let Err(error) = gateway
                    .history
                    .adopt_evaluations(&name, &project::resolved(path))
            {
                log::warn!("The evaluations of {name} stay under that name: {error}");
            }
            Event::File(FileEvent::Saved(
                id,
                saved.map(|path| (path, Box::new(contents))),
            ))
        });
    }

    pub fn take_in_saved(
        &mut self,
        id: DocumentId,
        saved: Result<(PathBuf, Box<Contents>), SaveError>,
    ) {
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        match saved {
            Ok((path, contents)) => {
                if document.file.path.as_ref() != Some(&path) {
                    document.relink(&contents.lab);
                }
                document.set_base(contents.into());
                self.session.documents.relocate(id, path);
            }
            Err(SaveError::Conflict(disk)) => {
                document.take_reading(Reading::Found(disk));
                if document.file.trouble.is_some() {
                    self.session.say(
                        Tone::Warn,
                        "Not saved: the file changed on disk. Choose which version to keep.",
                    );
                } else {
                    document.file.queued_saves.push_front(None);
                }
            }
            Err(error) => self.session.say(Tone::Bad, format!("Not saved. {error}")),
        }
        self.end_write(id);
    }

    fn end_write(&mut self, id: DocumentId) {
        self.watching.is_scan_wanted = true;
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        document.file.writes.done += 1;
        if let Some(new_path) = document.file.queued_saves.pop_front() {
            self.save(id, new_path);
        }
    }

    fn move_file(&mut self, id: DocumentId, to: PathBuf) {
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        let Some(from) = document.file.path.clone().filter(|from| *from != to) else {
            return;
        };
        document.file.writes.begun += 1;
        let origin = document.file.origin().unwrap_or(from.clone());
        self.spawn(async move |gateway| {
            let known_as = project::resolved(&from);
            let moved = Project::of(&origin)
                .and_then(|project| moves::rename(&project, &from, &to))
                .and_then(|()| project::as_named(&to));
            if moved.is_ok()
                && let Err(error) = gateway
                    .history
                    .follow_file(&known_as, &project::resolved(&to))
            {
                log::warn!("Earlier runs still name {}: {error}", from.display());
            }
            Event::File(FileEvent::Moved(id, moved))
        });
    }

    pub fn take_in_moved(&mut self, id: DocumentId, moved: Result<PathBuf, StoreError>) {
        match moved {
            Ok(path) => self.session.documents.relocate(id, path),
            Err(error) => self.session.say(Tone::Bad, format!("Not moved. {error}")),
        }
        self.end_write(id);
    }

    pub fn take_in_trashed(&mut self, id: DocumentId, trashed: Result<(), StoreError>) {
        match (trashed, self.session.documents.get(id)) {
            (Ok(()), Some(document)) => {
                self.session
                    .say(Tone::Good, format!("Moved {} to the trash.", document.name));
                self.close(id);
            }
            (Ok(()), None) => {}
            (Err(error), _) => self.session.say(Tone::Bad, error),
        }
        self.end_write(id);
    }
}

/// Gives the path from the root.
fn write(
    contents: &Contents,
    path: &Path,
    origin: &Path,
    opened: Option<&Contents>,
) -> Result<PathBuf, SaveError> {
    store::create_parent(path)?;
    contents.write(&Project::of(origin)?, path, opened)?;
    Ok(project::as_named(path)?)
}
