//! Taking in schemas and cases from other files. Nothing in them is left behind in silence.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;

use super::controller::{Controller, failure};
use crate::schema::text::counted;
use crate::source::{self, Kind, Source};
use crate::ui::state::command::{Command, FileCommand};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::event::{Event, TextEvent};
use crate::ui::state::input::InputSource;
use crate::ui::state::layout::Screen;
use crate::ui::state::restore;
use crate::ui::state::versions::Step;
use crate::ui::tone::Tone;
use crate::workspace::{ImportError, LabFile, Library, Link, Project};

impl Controller {
    pub fn take_apart(&mut self, id: DocumentId, text: Arc<str>) {
        self.spawn(async move |_| match source::read(&text, "") {
            Ok(source) => Event::Text(id, TextEvent::Pasted(Box::new(source.self_contained()))),
            Err(why) => failure(format!("Not pasted: {why}.")),
        });
    }

    pub fn add_document(&mut self, document: Document) -> DocumentId {
        self.session.layout.screen = Screen::Playground;
        self.session.documents.add(document)
    }

    /// The first schema goes into the document `into`, if there is one. Each other gets a new document,
    /// so that saving cannot overwrite where it came from.
    pub fn import(&mut self, source: &Source, mut into: Option<DocumentId>, name: &str) {
        let names = source.names();
        // A request keeps all its tools, so one document holds it whole.
        let wanted: Vec<Option<&str>> = if source.kind == Kind::Request || names.len() < 2 {
            vec![None]
        } else {
            names.iter().map(|name| Some(name.as_str())).collect()
        };
        let was_pasted = into.is_some();
        let mut notes = IndexSet::new();
        for schema in &wanted {
            match self.import_one(source, *schema, into.take(), name) {
                Ok(more) => notes.extend(more),
                Err(why) => {
                    return self
                        .session
                        .say(Tone::Bad, format!("Nothing was taken: {why}"));
                }
            }
        }
        if wanted.len() > 1 {
            let count = counted(wanted.len(), "schema");
            self.session
                .say(Tone::Good, format!("Opened {count}, one for each in it."));
        } else if was_pasted {
            let message = "Took the schema and the request out of what you pasted. Any key and URL were discarded.";
            self.session.say(Tone::Good, message);
        }
        for note in notes {
            self.session.say(Tone::Warn, note);
        }
    }

    fn import_one(
        &mut self,
        source: &Source,
        wanted: Option<&str>,
        into: Option<DocumentId>,
        name: &str,
    ) -> Result<Vec<String>, ImportError> {
        let Some(document) = into.and_then(|id| self.session.documents.get_mut(id)) else {
            let name = &self.session.documents.free_name(wanted.unwrap_or(name));
            let imported = restore::import(source, wanted, name, LabFile::default())?;
            self.add_document(Document::unsaved(name, imported.contents));
            return Ok(imported.notes);
        };
        let imported = restore::import(source, wanted, &document.name, document.lab().clone())?;
        document.change(Step::once("pasting the request"), |version| {
            version.set_contents(&imported.contents)
        });
        document.use_input(InputSource::first_of(&imported.contents.lab));
        Ok(imported.notes)
    }

    /// A dropped `.jsonl` may hold requests, and not cases.
    pub fn import_dropped_table(&mut self, id: DocumentId, path: PathBuf) {
        self.spawn(async move |_| {
            Event::Ready(if is_batch(&path) {
                Command::Files(FileCommand::Open(path))
            } else {
                Command::Open(Dialog::ImportCases(id, path))
            })
        });
    }
}

fn is_batch(path: &Path) -> bool {
    let loaded = Project::of(path).and_then(|project| {
        Library::new(project).load(&Link {
            file: path.to_owned(),
            name: None,
        })
    });
    loaded.is_ok_and(|loaded| loaded.source.kind == Kind::Batch)
}
