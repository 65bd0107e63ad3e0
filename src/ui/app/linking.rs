//! Generates the shown document again when its source changes.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::controller::{Controller, failure};
use crate::provider::settings::Settings;
use crate::store::{self, Access, StoreError};
use crate::ui::state::document::DocumentId;
use crate::ui::state::event::{Event, FileEvent};
use crate::ui::state::file::{Load, Unreadable};
use crate::ui::state::link::{LinkEvent, Occasion, Regenerated, Standing};
use crate::ui::state::restore;
use crate::ui::tone::Tone;
use crate::workspace::survey::{self, Stamp};
use crate::workspace::{LabFile, Library, Link, Project, sync};

impl Controller {
    pub fn look_at_source(&mut self, id: DocumentId) {
        let disk_revision = self.session.disk_revision;
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        let Some(link) = document.link().cloned() else {
            return;
        };
        let occasion = Occasion {
            link,
            text_revision: document.revision().text,
            disk_revision,
        };
        let state = &mut document.link_state;
        if state.is_looking || state.looked.as_ref() == Some(&occasion) {
            return;
        }
        let is_same = state.looked.as_ref().is_some_and(|last| {
            last.link == occasion.link && last.text_revision == occasion.text_revision
        });
        let look = Look {
            link: occasion.link.clone(),
            name: document.name.clone(),
            path: document.file.path.clone(),
            origin: document.file.origin(),
            stamps: if is_same {
                state.stamps.clone()
            } else {
                Vec::new()
            },
        };
        (state.looked, state.is_looking) = (Some(occasion), true);
        let outbox = self.outbox.clone();
        self.spawn(async move |gateway| {
            let started = || outbox.send(Event::Link(id, LinkEvent::Generating));
            let event = look.take(&gateway.home.data, started);
            Event::Link(
                id,
                event.unwrap_or_else(|error| {
                    LinkEvent::Generated(Err(error.to_string()), Vec::new())
                }),
            )
        });
    }

    pub fn trust(&mut self, folder: PathBuf) {
        self.spawn(async move |gateway| {
            match Settings::update(&gateway.home.data, |settings| {
                settings.trusted_folders.push(folder)
            }) {
                Ok(()) => Event::File(FileEvent::DiskChanged),
                Err(error) => failure(error),
            }
        });
    }

    pub fn take_in_link(&mut self, id: DocumentId, event: LinkEvent) {
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        let state = &mut document.link_state;
        state.is_looking = matches!(event, LinkEvent::Generating);
        let mut notes = Vec::new();
        match event {
            LinkEvent::Unchanged => return,
            LinkEvent::Generating => state.standing = Standing::Generating,
            LinkEvent::Untrusted(folder) => state.standing = Standing::Untrusted(folder),
            LinkEvent::Generated(generated, stamps) => {
                // The folders of its files have to be watched.
                self.watching.is_scan_wanted |= stamps.len() != state.stamps.len();
                state.stamps = stamps;
                match generated {
                    Err(why) => state.standing = Standing::Failed(why),
                    Ok(generated) => {
                        state.standing = Standing::Current;
                        notes = document.take_generated(generated);
                    }
                }
            }
        }
        if !document.is_ready() && !document.link_state.is_looking {
            document.file.load = Load::Failed(Unreadable {
                why: "It has not been generated.".into(),
                schema_text: None,
            });
        }
        for note in notes {
            self.session.say(Tone::Warn, note);
        }
    }
}

struct Look {
    link: Link,
    name: String,
    path: Option<PathBuf>,
    origin: Option<PathBuf>,
    stamps: Vec<(PathBuf, Stamp)>,
}

impl Look {
    fn take(self, data: &Path, on_start: impl Fn()) -> Result<LinkEvent, StoreError> {
        if !self.stamps.is_empty()
            && self
                .stamps
                .iter()
                .all(|(file, then)| survey::stamp(file) == *then)
        {
            return Ok(LinkEvent::Unchanged);
        }
        let mut library = Library::new(Project::of(
            self.origin.as_ref().unwrap_or(&self.link.file),
        )?);
        if let Some(path) = &self.path {
            sync::source_of(&library, path, &self.link)?;
        }
        if self.link.language().is_some() {
            let (settings, root) = (Settings::load(data)?, library.project.root());
            if !settings
                .trusted_folders
                .iter()
                .any(|trusted| trusted == root)
            {
                return Ok(LinkEvent::Untrusted(root.to_owned()));
            }
            library.key_variables = settings.key_variables();
        }
        on_start();
        let started = SystemTime::now();
        let generated = self.generate(&library).map_err(|error| error.to_string());
        // A file that was saved meanwhile gets no stamp, so that the next look does it again.
        let stamp = |file: &Path| {
            survey::stamp(file)
                .filter(|(changed, _)| !(started..=SystemTime::now()).contains(changed))
        };
        let stamps = library.used_files().into_iter().map(|file| {
            let stamp = stamp(&file);
            (file, stamp)
        });
        Ok(LinkEvent::Generated(generated, stamps.collect()))
    }

    fn generate(&self, library: &Library) -> Result<Regenerated, StoreError> {
        if let Some(path) = &self.path {
            let Some(text) = sync::newer_text(library, path, &self.link)? else {
                return Ok(Regenerated::Same);
            };
            store::write_atomic(path, &text, Access::Usual)?;
            return Ok(Regenerated::Text(text));
        }
        let (_, loaded) = library.schema(&self.link)?;
        let lab = LabFile {
            source: Some(self.link.clone()),
            ..LabFile::default()
        };
        let imported = restore::import(&loaded.source, self.link.name.as_deref(), &self.name, lab)
            .map_err(|why| StoreError::content(&self.link.file, why))?;
        Ok(Regenerated::Whole(
            Box::new(imported.contents),
            imported.notes,
        ))
    }
}
