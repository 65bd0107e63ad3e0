//! The open schemas: listing a folder, following the disk, and keeping unsaved edits safe.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::app::Bench;
use super::document::{Document, Load, Revision};
use super::importing;
use super::playground::BodyEditor;
use super::shell::Shell;
use super::tasks::Derived;
use super::theme::Tone;
use crate::schema::text::counted;
use crate::source::{self, Kind, Source};
use crate::store::{StoreError, lock};
use crate::workspace::recovery::{Recovered, Recovery, Unsaved};
use crate::workspace::{self, Contents, Project, examples, project};

const WATCH_INTERVAL: Duration = Duration::from_millis(700);
/// The pause between two copies of the unsaved edits while the user types.
const COPY_INTERVAL: Duration = Duration::from_millis(150);

/// A document with unsaved edits: its id, its revision and its body's.
type Edited = (u64, Revision, u64);

pub struct Documents {
    /// Never empty.
    pub all: Vec<Document>,
    pub folder: Option<PathBuf>,
    pub current_id: u64,
    recovery: Option<Arc<Mutex<Recovery>>>,
    copied: Derived<Vec<Edited>, Result<(), String>>,
    copy_error: Option<String>,
    watched: Arc<Mutex<Vec<PathBuf>>>,
}

fn example_documents() -> impl Iterator<Item = Document> {
    examples::all().map(|(name, contents)| {
        let mut document = Document::new(name, None, contents);
        document.is_example = true;
        document
    })
}

impl Documents {
    pub fn start(shell: &Shell, path: Option<PathBuf>) -> Self {
        let all: Vec<Document> = example_documents().collect();
        let watched = Arc::default();
        watch(shell, Arc::downgrade(&watched));
        shell.spawn(
            async |gateway| Recovery::start(&gateway.home.data),
            move |bench, started| {
                match started {
                    Ok((recovery, Recovered { edits, problems })) => {
                        for problem in problems {
                            bench.shell.say(Tone::Bad, problem);
                        }
                        bench.documents.recover(&mut bench.shell, recovery, edits);
                    }
                    Err(error) => bench.shell.say(
                        Tone::Bad,
                        format!("Unsaved edits will not survive a crash. {error}"),
                    ),
                }
                path.into_iter().for_each(|path| open(&bench.shell, path));
            },
        );
        Self {
            current_id: all[0].id,
            all,
            folder: None,
            recovery: None,
            copied: Derived::default(),
            copy_error: None,
            watched,
        }
    }

    fn recover(&mut self, shell: &mut Shell, recovery: Recovery, unsaved: Vec<Unsaved>) {
        if !unsaved.is_empty() {
            shell.say(
                Tone::Accent,
                format!(
                    "Brought back unsaved edits to {}.",
                    counted(unsaved.len(), "schema")
                ),
            );
        }
        for Unsaved {
            name,
            path,
            base,
            edited,
            body,
        } in unsaved
        {
            let mut document = Document::new(&name, path, base);
            document.set_contents(&edited);
            if let Some(text) = body {
                document.body = BodyEditor::resumed(text);
            }
            let example = self
                .all
                .iter_mut()
                .position(|it| it.is_example && it.name == name && !it.is_dirty());
            document.is_example =
                example.is_some() && document.path.is_none() && !document.base.text.is_empty();
            self.current_id = document.id;
            match example.filter(|_| document.is_example) {
                Some(index) => self.all[index] = document,
                None => self.all.push(document),
            }
        }
        self.recovery = Some(Arc::new(Mutex::new(recovery)));
        self.read_again(shell);
    }

    pub fn current(&mut self) -> &mut Document {
        let index = self
            .all
            .iter()
            .position(|document| document.id == self.current_id);
        &mut self.all[index.unwrap_or(0)]
    }

    pub fn by_id(&mut self, id: u64) -> Option<&mut Document> {
        self.all.iter_mut().find(|document| document.id == id)
    }

    /// The document of that name, and the current one first if several have it.
    pub fn named(&mut self, name: &str) -> Option<&mut Document> {
        let current_id = self.current_id;
        let namesakes = self.all.iter_mut().filter(|document| document.name == name);
        namesakes.min_by_key(|document| (document.id != current_id, document.load != Load::Ready))
    }

    pub fn add(&mut self, mut document: Document) {
        if document.path.is_none() {
            document.name = crate::schema::view::unused_name(&document.name, |name| {
                self.all.iter().any(|other| other.name == name)
            });
        }
        self.current_id = document.id;
        self.all.push(document);
    }

    /// Goes back to what is on disk, or closes a document that was never saved.
    pub fn discard(&mut self, id: u64) {
        let Some(document) = self.by_id(id) else {
            return;
        };
        if document.path.is_some() || document.is_example {
            let base = document.conflict.take().unwrap_or(document.base.clone());
            document.set_contents(&base);
            document.set_base(base);
            document.body = BodyEditor::default();
        } else {
            self.all.retain(|document| document.id != id);
            self.never_empty();
        }
    }

    /// After a save under a new name: that file is this document now, whatever else was listed for it.
    pub fn saved(&mut self, id: u64) {
        let Some(path) = self.by_id(id).and_then(|document| document.path.clone()) else {
            return;
        };
        self.all.retain_mut(|other| {
            other.id == id || other.path.as_ref() != Some(&path) || other.is_dirty()
        });
    }

    fn never_empty(&mut self) {
        if self.all.is_empty() {
            self.all.extend(example_documents());
        }
        self.current_id = self.current().id;
    }

    /// Shows `files` as the folder's schemas. Documents with unsaved edits stay, wherever they are from.
    fn list(&mut self, folder: PathBuf, files: Vec<PathBuf>) {
        let is_same_folder = self.folder.as_ref() == Some(&folder);
        let listed: std::collections::HashSet<&PathBuf> = files.iter().collect();
        self.all.retain_mut(|document| {
            let is_listed = document
                .path
                .as_ref()
                .is_some_and(|path| listed.contains(path));
            is_listed
                || document.is_dirty()
                || (is_same_folder && document.load == Load::Ready)
                || (document.is_example && files.is_empty())
        });
        let open: std::collections::HashSet<PathBuf> = self
            .all
            .iter()
            .filter_map(|document| document.path.clone())
            .collect();
        self.all.extend(
            files
                .into_iter()
                .filter(|path| !open.contains(path))
                .map(|path| listed_document(path, Some(folder.clone()))),
        );
        self.all
            .sort_by(|a, b| (a.path.is_none(), &a.path).cmp(&(b.path.is_none(), &b.path)));
        self.folder = Some(folder);
        self.never_empty();
    }

    /// Reads every open file again, and lists the folder again.
    fn read_again(&mut self, shell: &Shell) {
        self.all
            .iter()
            .filter(|document| document.load != Load::Listed)
            .for_each(|document| read(shell, document));
        if let Some(folder) = self.folder.clone() {
            shell.spawn(
                async move |_| (schema_files(&folder), folder),
                |bench, (files, folder)| {
                    if let Some(files) = files
                        .ok()
                        .filter(|_| bench.documents.folder.as_ref() == Some(&folder))
                    {
                        bench.documents.list(folder, files);
                    }
                },
            );
        }
    }

    fn unsaved(&mut self) -> Vec<Unsaved> {
        let dirty = self
            .all
            .iter_mut()
            .filter_map(|document| document.is_dirty().then_some(&*document));
        dirty
            .map(|it| Unsaved {
                name: it.name.clone(),
                path: it.path.clone(),
                base: (*it.base).clone(),
                edited: it.contents(),
                body: it.body.unfinished().map(str::to_owned),
            })
            .collect()
    }

    pub fn keep_unsaved_now(&mut self) {
        if let Some(Err(error)) = self
            .recovery
            .clone()
            .map(|recovery| lock(&recovery).keep(self.unsaved()))
        {
            eprintln!("error: unsaved edits could not be kept. {error}");
        }
    }

    pub fn update(&mut self, shell: &mut Shell) {
        for document in &mut self.all {
            document.apply_rewrites(shell);
            if document.body.unfinished().is_some() {
                document.sync_body(shell);
            }
        }
        let current = self.current();
        if current.load == Load::Listed {
            current.load = Load::Reading;
            read(shell, current);
        } else if current.load == Load::Ready {
            current.analyse(shell);
        }
        self.all
            .iter_mut()
            .for_each(|document| document.exchange.update(shell));

        let opened = self
            .all
            .iter()
            .filter(|document| document.load != Load::Listed)
            .filter_map(|document| document.path.as_ref());
        *lock(&self.watched) = opened
            .flat_map(|path| [path.clone(), workspace::lab_path(path)])
            .chain(self.folder.clone())
            .collect();

        let Some(recovery) = self.recovery.clone() else {
            return;
        };
        let state = self
            .all
            .iter_mut()
            .filter_map(|document| {
                document.is_dirty().then(|| {
                    (
                        document.id,
                        document.revision(),
                        document.body.editor.buffer.revision(),
                    )
                })
            })
            .collect();
        let mut copied = std::mem::take(&mut self.copied);
        let outcome = copied.get(&shell.tasks, state, || {
            let unsaved = self.unsaved();
            async move || {
                let pause = if unsaved.is_empty() {
                    Duration::ZERO
                } else {
                    COPY_INTERVAL
                };
                let kept = lock(&recovery)
                    .keep(unsaved)
                    .map_err(|error| error.to_string());
                tokio::time::sleep(pause).await;
                kept
            }
        });
        self.copied = copied;
        let error = outcome.and_then(|outcome| (*outcome).clone().err());
        if let Some(error) = error.as_ref().filter(|_| self.copy_error.is_none()) {
            shell.say(
                Tone::Bad,
                format!("Unsaved edits will not survive a crash. {error}"),
            );
        }
        self.copy_error = error;
    }
}

fn listed_document(path: PathBuf, folder: Option<PathBuf>) -> Document {
    let mut document = Document::new(&workspace::name_of(&path), Some(path), Contents::default());
    document.folder = folder;
    document.load = Load::Listed;
    document
}

/// The files named as schemas, or where there are none, every JSON file.
fn schema_files(folder: &Path) -> Result<Vec<PathBuf>, StoreError> {
    let mut listing = project::list(folder);
    if listing.files.is_empty()
        && let Some(error) = listing.errors.pop()
    {
        return Err(error);
    }
    let (named, others): (Vec<_>, Vec<_>) = listing
        .files
        .into_iter()
        .partition(|file| workspace::has_suffix(file, source::SCHEMA_SUFFIX));
    Ok(if named.is_empty() { others } else { named })
}

fn read(shell: &Shell, document: &Document) {
    read_then(shell, document, |_| {});
}

/// Reads the document's files, and does `then` once that has succeeded or failed.
pub fn read_then(
    shell: &Shell,
    document: &Document,
    then: impl FnOnce(&mut Bench) + Send + 'static,
) {
    let Some((path, origin)) = document.path.clone().zip(document.origin()) else {
        return;
    };
    let (id, saves) = (document.id, document.saves);
    shell.spawn(
        async move |_| Contents::read(&Project::of(&origin)?, &path),
        move |bench, read| {
            let Some(document) = bench
                .documents
                .by_id(id)
                .filter(|it| it.saves == saves && saves.0 == saves.1)
            else {
                return;
            };
            match read {
                Ok(disk) => document.disk_holds(disk),
                // The editor now has the only copy, so it counts as unsaved.
                Err(StoreError::Io { source, .. })
                    if source.kind() == std::io::ErrorKind::NotFound
                        && document.load == Load::Ready =>
                {
                    document.set_base(Arc::default());
                }
                Err(error) if document.load == Load::Ready => bench.shell.say(Tone::Warn, error),
                Err(error) => document.load = Load::Failed(error.to_string()),
            }
            then(bench);
        },
    );
}

enum Opened {
    Folder(PathBuf, Vec<PathBuf>),
    Schema(PathBuf),
    /// A request, a wrapper or a curl command. It opens as a copy, so that saving cannot overwrite it.
    Other(String, Box<Source>),
}

fn look(path: &Path) -> Result<Opened, StoreError> {
    let path = workspace::schema_path(&project::as_named(path)?);
    if path.is_dir() {
        return Ok(Opened::Folder(path.clone(), schema_files(&path)?));
    }
    let text = Contents::read(&Project::of(&path)?, &path)?.text;
    Ok(match source::read(&text, &workspace::file_name(&path)) {
        Ok(source) if source.kind != Kind::Schema || source.is_curl => {
            Opened::Other(workspace::name_of(&path), Box::new(source))
        }
        Err(why) if source::is_curl(&text) => {
            return Err(StoreError::content(&path, why.to_string()));
        }
        // The editor says what is wrong with anything else, and is the place to mend it.
        _ => Opened::Schema(path),
    })
}

/// Opens a folder, a schema, or a file that holds one.
pub fn open(shell: &Shell, path: PathBuf) {
    let show = |bench: &mut Bench, opened: Result<Opened, StoreError>| match opened {
        Err(error) => bench.shell.say(Tone::Bad, error),
        Ok(Opened::Folder(folder, files)) => {
            if files.is_empty() {
                bench.shell.say(
                    Tone::Accent,
                    "This folder has no schemas yet. Save an example or a new one into it.",
                );
            }
            bench.documents.list(folder, files);
        }
        Ok(Opened::Schema(path)) => {
            match bench
                .documents
                .all
                .iter()
                .find(|document| document.path.as_ref() == Some(&path))
            {
                Some(document) => bench.documents.current_id = document.id,
                None => bench.documents.add(listed_document(path, None)),
            }
        }
        Ok(Opened::Other(name, source)) => importing::as_new_document(bench, &source, &name),
    };
    shell.spawn(async move |_| look(&path), show);
}

/// Looks at the watched files' times and sizes, and wakes the window only when they change.
fn watch(shell: &Shell, watched: std::sync::Weak<Mutex<Vec<PathBuf>>>) {
    let (outbox, ctx) = (shell.outbox.clone(), shell.tasks.ctx.clone());
    std::thread::spawn(move || {
        let mut last = None;
        while let Some(paths) = watched.upgrade().map(|paths| lock(&paths).clone()) {
            let mut hasher = std::hash::DefaultHasher::new();
            paths.iter().for_each(|path| {
                path.metadata()
                    .ok()
                    .map(|found| (found.modified().ok(), found.len()))
                    .hash(&mut hasher)
            });
            if last.replace(hasher.finish()) != Some(hasher.finish()) && !paths.is_empty() {
                let _ = outbox.send(Box::new(|bench| bench.documents.read_again(&bench.shell)));
                ctx.request_repaint();
            }
            std::thread::sleep(WATCH_INTERVAL);
        }
    });
}
