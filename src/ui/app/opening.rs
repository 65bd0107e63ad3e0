//! Opening files and folders, and following what happens to them on disk.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::controller::Controller;
use super::watching::{ScanRequest, Tracked, schema_files};
use crate::schema::text::MAX_BYTES;
use crate::source::{self, Kind};
use crate::store::StoreError;
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::event::{DocumentReading, Event, FileEvent, Opened, Scan};
use crate::ui::state::file::{Load, Reading};
use crate::ui::state::layout::Screen;
use crate::ui::tone::Tone;
use crate::workspace::{self, LabFile, Project, project};

const RECENT_FOLDERS: usize = 8;
/// Lets an editor finish a save that takes several steps.
const SCAN_DELAY: Duration = Duration::from_millis(40);

impl Controller {
    /// Opens a folder, a schema, or a file that holds one.
    pub fn open(&mut self, path: PathBuf) {
        self.spawn(async move |_| Event::File(FileEvent::Opened(look_at(&path))));
    }

    pub fn read_if_only_listed(&mut self, id: DocumentId) {
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        if document.file.load != Load::Listed {
            return;
        }
        document.file.load = Load::Reading;
        if let Some(tracked) = Tracked::of(document) {
            self.spawn(async move |_| Event::File(FileEvent::Read(tracked.read())));
        }
    }

    pub fn scan_if_wanted(&mut self) {
        if self.watching.is_scanning || !std::mem::take(&mut self.watching.is_scan_wanted) {
            return;
        }
        let documents = &self.session.documents;
        let opened = documents
            .all()
            .iter()
            .filter(|document| !matches!(document.file.load, Load::Listed | Load::Reading));
        let request = ScanRequest {
            folder: documents.folder().map(Path::to_owned),
            known: documents
                .all()
                .iter()
                .filter_map(|document| document.file.path.clone())
                .collect(),
            tracked: opened.filter_map(Tracked::of).collect(),
        };
        if request.folder.is_none() && request.tracked.is_empty() {
            return;
        }
        self.watching.is_scanning = true;
        let (watcher, outbox) = (self.watching.watcher.clone(), self.outbox.clone());
        self.spawn(async move |_| {
            tokio::time::sleep(SCAN_DELAY).await;
            let on_change = move || outbox.send(Event::File(FileEvent::DiskChanged));
            Event::File(FileEvent::Scanned(request.scan(&watcher, on_change)))
        });
    }

    pub fn take_in_file(&mut self, event: FileEvent) {
        match event {
            FileEvent::Recovered(started, path) => self.take_in_recovered(started, path),
            FileEvent::Opened(Ok(opened)) => self.show_opened(opened),
            FileEvent::Opened(Err(error)) => self.session.say(Tone::Bad, error),
            FileEvent::NoFileDialog(purpose) => {
                self.native_dialogs = false;
                self.ask_for_path(purpose);
            }
            FileEvent::DiskChanged => self.watching.is_scan_wanted = true,
            FileEvent::Scanned(scan) => self.take_in_scan(scan),
            FileEvent::Read(reading) => {
                // One from outside the open folder is not watched yet.
                let document = self.session.documents.get(reading.document);
                self.watching.is_scan_wanted |=
                    document.is_some_and(|document| document.file.folder.is_none());
                self.take_in_reading(reading);
            }
            FileEvent::Saved(id, saved) => self.take_in_saved(id, saved),
            FileEvent::Moved(id, moved) => self.take_in_moved(id, moved),
            FileEvent::Trashed(id, trashed) => self.take_in_trashed(id, trashed),
        }
    }

    fn show_opened(&mut self, opened: Opened) {
        let session = &mut self.session;
        session.layout.screen = Screen::Playground;
        match opened {
            Opened::Folder(folder, files) => {
                if files.is_empty() {
                    session.say(
                        Tone::Accent,
                        "This folder has no schemas yet. Save an example or a new one into it.",
                    );
                }
                session.documents.list(&folder, &files);
                session.recent_folders.retain(|recent| *recent != folder);
                session.recent_folders.insert(0, folder);
                session.recent_folders.truncate(RECENT_FOLDERS);
                self.watching.is_scan_wanted = true;
                self.forget_closed_documents();
            }
            Opened::Schema(path) => match session.documents.at(&path) {
                Some(document) => session.documents.select(document.id),
                None => {
                    let folder = session
                        .documents
                        .folder()
                        .filter(|folder| path.starts_with(folder));
                    session
                        .documents
                        .add(Document::listed(path, folder.map(Path::to_owned)));
                }
            },
            Opened::Other(name, source) => self.import(&source, None, &name),
        }
    }

    /// Stops the calls of documents that are gone, since nothing would show them.
    pub fn forget_closed_documents(&mut self) {
        let documents = &self.session.documents;
        for (_, jobs) in self
            .session
            .jobs
            .extract_if(|id, _| documents.get(*id).is_none())
        {
            jobs.cancel();
        }
    }

    fn take_in_scan(&mut self, scan: Scan) {
        self.watching.is_scanning = false;
        for reading in scan.readings {
            self.take_in_reading(reading);
        }
        if let Some((folder, files)) = scan.listing
            && self.session.documents.folder() == Some(&folder)
        {
            self.session.documents.list(&folder, &files);
        }
    }

    fn take_in_reading(&mut self, found: DocumentReading) {
        let Some(document) = self.session.documents.get_mut(found.document) else {
            return;
        };
        if document.file.writes != found.writes || found.writes.is_writing() {
            return;
        }
        let (Some(path), Reading::Found(disk)) = (found.moved_to, &found.reading) else {
            return document.take_reading(found.reading);
        };
        let mut message = format!(
            "{} was renamed on disk, and is now {}.",
            document.name,
            workspace::file_name(&path)
        );
        if disk.lab == LabFile::default() && *document.lab() != disk.lab {
            message += " Its lab file was left behind: save to write it under the new name.";
            document.set_base(disk.clone().into());
        } else {
            document.take_reading(found.reading);
        }
        let old_path = document.file.path.clone();
        self.session
            .documents
            .relocate(found.document, path.clone());
        self.session.say(Tone::Warn, message);
        if let Some(old_path) = old_path {
            self.store(async move |gateway| {
                gateway
                    .history
                    .follow_file(&project::resolved(&old_path), &project::resolved(&path))
                    .map(|()| None)
            });
        }
    }
}

fn look_at(path: &Path) -> Result<Opened, StoreError> {
    let path = workspace::schema_path(&project::as_named(path)?);
    if path.is_dir() {
        // Without any trailing separator, so that one folder has one name.
        let folder: PathBuf = path.components().collect();
        let files = schema_files(&folder)?.files;
        return Ok(Opened::Folder(folder, files));
    }
    let text = Project::of(&path)?.read_text(&path, MAX_BYTES)?;
    match source::read(&text, &workspace::file_name(&path)) {
        Ok(source) if source.kind != Kind::Schema || source.is_curl => {
            Ok(Opened::Other(workspace::name_of(&path), Box::new(source)))
        }
        Err(why) if source::is_curl(&text) => Err(StoreError::content(&path, why)),
        // The editor says what is wrong with anything else, and is the place to mend it.
        _ => Ok(Opened::Schema(path)),
    }
}
