//! Opening files and folders, and following what happens to them on disk.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::controller::Controller;
use super::watching::{ScanRequest, Tracked, Watcher};
use crate::schema::text::MAX_BYTES;
use crate::source::{self, Form, Kind, Source};
use crate::store::{StoreError, lock};
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::event::{DocumentReading, Event, FileEvent, Opened, Scan};
use crate::ui::state::file::{Load, Reading};
use crate::ui::state::layout::Screen;
use crate::ui::tone::Tone;
use crate::workspace::survey::{self, Entry};
use crate::workspace::{self, LabFile, Library, Link, Loaded, Project, listing, project};

const RECENT_FOLDERS: usize = 8;
/// Lets an editor finish a save that takes several steps.
const SCAN_DELAY: Duration = Duration::from_millis(40);

impl Controller {
    /// Opens a folder, a schema, or a file that holds one.
    pub fn open(&mut self, path: PathBuf) {
        let watcher = self.watching.watcher.clone();
        self.spawn(async move |_| Event::File(FileEvent::Opened(look_at(&path, &watcher))));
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
            tracked: opened.clone().filter_map(Tracked::of).collect(),
            sources: opened.flat_map(Document::other_files).collect(),
        };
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
            Opened::Schemas(entries) => session.documents.show(&entries),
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
        self.session.disk_revision += 1;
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

fn look_at(typed: &Path, watcher: &Mutex<Watcher>) -> Result<Opened, StoreError> {
    let link = Link::typed(typed);
    let path = workspace::schema_path(&project::as_named(&link.file)?);
    if path.is_dir() {
        // Without any trailing separator, so that one folder has one name.
        let folder: PathBuf = path.components().collect();
        let entries = lock(watcher).survey.of(&folder)?.entries;
        return Ok(Opened::Folder(folder, entries));
    }
    let text = Project::of(&path)?.read_text(&path, MAX_BYTES)?;
    if link.name.is_some() {
        return Ok(Opened::Schemas(vec![Entry::Held(Link {
            file: path,
            ..link
        })]));
    }
    let entries = survey::entries_in(&path, &text);
    match source::read(&text, &workspace::file_name(&path)) {
        Ok(source) if is_one_request(&source) => {
            let mut loaded = Loaded {
                link: Link {
                    file: path.clone(),
                    name: None,
                },
                text,
                source,
            };
            Library::new(Project::of(&path)?).bundle_for_use(&mut loaded, None)?;
            Ok(Opened::Other(
                workspace::name_of(&path),
                Box::new(loaded.source),
            ))
        }
        _ if !entries.is_empty() => Ok(Opened::Schemas(entries)),
        Err(why)
            if source::is_curl(&text)
                || (listing::is_listed(&path) && !workspace::has_suffix(&path, ".json")) =>
        {
            Err(StoreError::content(&path, why))
        }
        // The editor says what is wrong with anything else, and is the place to mend it.
        _ => Ok(Opened::Schemas(vec![Entry::File(path)])),
    }
}

/// A request or a wrapper that one document can hold whole.
fn is_one_request(source: &Source) -> bool {
    match source.kind {
        Kind::Request => true,
        Kind::Wrappers | Kind::Batch => source.names().len() <= 1,
        Kind::Schema => source.form == Form::Curl,
        Kind::OpenApi => false,
    }
}
