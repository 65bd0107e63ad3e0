//! One open schema: its text, its lab file, and how they stand to the disk.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use eframe::egui::Ui;
use lucide_icons::Icon;

use super::analysis::{Analysis, Parsed};
use super::editor::Editor;
use super::playground::{BodyEditor, Exchange};
use super::shell::Shell;
use super::snapshot::{SchemaText, Snapshot};
use super::tasks::{Derived, Job};
use super::theme::Tone;
use super::widgets;
use crate::provider::catalog::{Choice, DEFAULT_PROVIDER};
use crate::run::Purse;
use crate::schema::outline::Outline;
use crate::schema::text::{self, Span, Syntax};
use crate::schema::{pointer, print};
use crate::source::{SCHEMA_SUFFIX, Source};
use crate::wire::{Message, Role};
use crate::workspace::{
    self, Contents, ImportError, LabFile, Project, SaveError, StoredLab, project,
};

const BLANK: &str = "{\n  \"type\": \"object\",\n  \"properties\": {\n    \"answer\": { \"type\": \"string\" }\n  },\n  \
    \"required\": [\"answer\"],\n  \"additionalProperties\": false\n}\n";

#[derive(PartialEq)]
pub enum Load {
    /// Listed in the sidebar, and not read until it is chosen.
    Listed,
    Reading,
    Failed(String),
    Ready,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Editor,
    Disk,
}

/// Changes with every edit to the text or the lab file. No two documents share one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Revision {
    pub text: u64,
    pub lab: u64,
}

pub type Rewrite = Box<dyn FnOnce(&str, &text::Document) -> Result<String, String> + Send>;

pub struct Document {
    pub id: u64,
    pub name: String,
    pub path: Option<PathBuf>,
    /// The folder that it was listed from.
    pub folder: Option<PathBuf>,
    pub is_example: bool,
    pub load: Load,
    pub editor: Editor,
    lab: LabFile,
    lab_revision: u64,
    /// What the disk held when it was last read or written.
    pub base: Arc<Contents>,
    /// What the disk holds now, when both it and the editor have changed.
    pub conflict: Option<Arc<Contents>>,
    /// Saves begun and finished. A reading of the disk from before the last one is stale.
    pub saves: (u64, u64),
    pub analysis: Option<Arc<Analysis>>,
    /// Places that a violation or a shrink points at, with the revision that they belong to.
    pub marked: (u64, Vec<Span>),
    /// The `$ref` values to offer, from the last revision that parsed.
    pub references: (u64, Vec<String>),

    pub body: BodyEditor,
    /// A Fields edit whose box still has the focus, and whether that box was drawn this frame.
    pub half_typed: Option<(Rewrite, bool)>,
    pub exchange: Exchange,
    /// Saves asked for while one was being written, each with its new name if it has one.
    queued_saves: VecDeque<Option<PathBuf>>,
    dirty: (Revision, bool),
    quick: Derived<(u64, bool), Analysis>,
    full: Derived<(u64, bool), Analysis>,
    rewrites: VecDeque<Rewrite>,
    rewriting: Job<(u64, Result<String, String>)>,
}

impl Document {
    pub fn new(name: &str, path: Option<PathBuf>, contents: Contents) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            name: name.to_owned(),
            path,
            folder: None,
            is_example: false,
            load: Load::Ready,
            editor: Editor::new(contents.text.clone()),
            lab: contents.lab.clone(),
            lab_revision: 0,
            base: Arc::new(contents),
            conflict: None,
            saves: (0, 0),
            analysis: None,
            marked: (0, Vec::new()),
            references: (0, Vec::new()),
            queued_saves: VecDeque::new(),
            body: BodyEditor::default(),
            half_typed: None,
            exchange: Exchange::default(),
            dirty: (Revision::default(), false),
            quick: Derived::default(),
            full: Derived::default(),
            rewrites: VecDeque::new(),
            rewriting: Job::default(),
        }
    }

    /// A document that exists nowhere else yet.
    pub fn unsaved(name: &str, contents: Contents) -> Self {
        Self {
            base: Arc::default(),
            ..Self::new(name, None, contents)
        }
    }

    pub fn blank() -> Self {
        let mut lab = LabFile::default();
        (lab.request.messages, lab.request.max_tokens) =
            (vec![Message::new(Role::User, "")], Some(512));
        Self::new(
            "untitled",
            None,
            Contents {
                text: BLANK.into(),
                lab,
            },
        )
    }

    pub fn lab(&self) -> &LabFile {
        &self.lab
    }

    pub fn edit_lab(&mut self, change: impl FnOnce(&mut LabFile)) {
        change(&mut self.lab);
        self.lab_revision += 1;
    }

    pub fn revision(&self) -> Revision {
        Revision {
            text: self.editor.buffer.revision(),
            lab: self.lab_revision,
        }
    }

    pub fn contents(&self) -> Contents {
        Contents {
            text: self.editor.buffer.text().to_owned(),
            lab: self.lab.clone(),
        }
    }

    /// Replaces both parts. The text's change can be undone.
    pub fn set_contents(&mut self, contents: &Contents) {
        self.editor.buffer.replace_all(&contents.text);
        self.edit_lab(|lab| lab.clone_from(&contents.lab));
    }

    pub fn set_base(&mut self, base: Arc<Contents>) {
        (self.base, self.dirty.0) = (base, Revision::default());
    }

    pub fn is_dirty(&mut self) -> bool {
        if self.dirty.0 != self.revision() {
            self.dirty = (
                self.revision(),
                self.editor.buffer.text() != self.base.text || self.lab != self.base.lab,
            );
        }
        self.dirty.1 || self.body.unfinished().is_some()
    }

    /// Why nothing can be sent: the body's text is not a request.
    pub fn blocked(&self) -> Option<String> {
        let error = self.body.error()?;
        Some(format!("The body cannot be sent. {}", error.message))
    }

    /// Carries changes between the body's text and the rest.
    pub fn sync_body(&mut self, shell: &Shell) {
        let mut body = std::mem::take(&mut self.body);
        body.sync(shell, self);
        self.body = body;
    }

    /// The file or folder that the user opened to get it. Its project bounds what is read for it.
    pub fn origin(&self) -> Option<PathBuf> {
        self.folder.clone().or(self.path.clone())
    }

    fn is_named_schema(&self) -> bool {
        self.path
            .as_ref()
            .is_some_and(|path| workspace::has_suffix(path, SCHEMA_SUFFIX))
    }

    /// Follows the disk where only it has changed, and flags a conflict where both have.
    pub fn disk_holds(&mut self, disk: Contents) {
        if self.load != Load::Ready {
            (self.editor, self.lab, self.load) = (
                Editor::new(disk.text.clone()),
                disk.lab.clone(),
                Load::Ready,
            );
            return self.set_base(Arc::new(disk));
        }
        self.conflict = None;
        if disk != *self.base {
            self.merge(Arc::new(disk), None);
        }
    }

    /// Takes each of the two files from the side that changed it. Where both did, `winner` decides,
    /// and without one nothing changes but the conflict is flagged.
    pub fn merge(&mut self, disk: Arc<Contents>, winner: Option<Side>) {
        fn pick<T: PartialEq>(base: &T, ours: T, theirs: T, winner: Option<Side>) -> Option<T> {
            match winner {
                _ if ours == *base => Some(theirs),
                _ if theirs == *base || theirs == ours => Some(ours),
                _ => winner.map(|side| if side == Side::Disk { theirs } else { ours }),
            }
        }
        let ours = self.contents();
        let text = pick(&self.base.text, ours.text, disk.text.clone(), winner);
        match text.zip(pick(&self.base.lab, ours.lab, disk.lab.clone(), winner)) {
            Some((text, lab)) => {
                self.set_contents(&Contents { text, lab });
                self.set_base(disk);
                self.conflict = None;
            }
            None => self.conflict = Some(disk),
        }
    }

    /// Saves to its own file, or to a new one that the user has agreed to replace.
    pub fn save(&mut self, shell: &Shell, new_path: Option<PathBuf>) {
        if self.saves.0 != self.saves.1 {
            return self.queued_saves.push_back(new_path);
        }
        let (path, origin, opened) = match (new_path, self.path.clone().zip(self.origin())) {
            _ if self.load != Load::Ready => return,
            (Some(path), _) if self.path.as_ref() != Some(&path) => (path.clone(), path, None),
            (_, Some((path, origin))) => (path, origin, Some(self.base.clone())),
            (_, None) => return,
        };
        let (id, contents) = (self.id, self.contents());
        self.saves.0 += 1;
        let write = async move |_| {
            contents.write(&Project::of(&origin)?, &path, opened.as_deref())?;
            Ok((project::as_named(&path)?, contents))
        };
        shell.spawn(write, move |bench, written| {
            let Some(document) = bench.documents.by_id(id) else {
                return;
            };
            document.finish_save(&mut bench.shell, written);
            bench.documents.saved(id);
        });
    }

    fn finish_save(&mut self, shell: &mut Shell, written: Result<(PathBuf, Contents), SaveError>) {
        self.saves.1 += 1;
        match written {
            Ok((path, contents)) => {
                self.name = workspace::name_of(&path);
                self.folder.take_if(|folder| !path.starts_with(folder));
                self.path = Some(path);
                self.is_example = false;
                self.conflict = None;
                self.set_base(Arc::new(contents));
            }
            Err(SaveError::Conflict(disk)) => {
                self.disk_holds(*disk);
                match self.conflict {
                    Some(_) => shell.say(
                        Tone::Warn,
                        "Not saved: the file changed on disk. Choose which version to keep.",
                    ),
                    None => self.queued_saves.push_front(None),
                }
            }
            Err(error) => shell.say(Tone::Bad, format!("Not saved. {error}")),
        }
        if let Some(new_path) = self.queued_saves.pop_front() {
            self.save(shell, new_path);
        }
    }

    /// Queues a change to the text that needs it parsed. It runs in the background, and is one undo.
    pub fn rewrite(
        &mut self,
        change: impl FnOnce(&str, &text::Document) -> Result<String, String> + Send + 'static,
    ) {
        self.rewrites.push_back(Box::new(change));
    }

    /// Once a frame: an edit whose box has left the screen counts as finished.
    pub fn apply_abandoned_edit(&mut self) {
        let abandoned = self
            .half_typed
            .take_if(|(_, was_drawn)| !std::mem::take(was_drawn));
        self.rewrites.extend(abandoned.map(|(rewrite, _)| rewrite));
    }

    pub fn has_pending_edits(&self) -> bool {
        self.half_typed.is_some()
            || !self.rewrites.is_empty()
            || self.rewriting.is_running()
            || self.body.is_being_read()
    }

    pub fn apply_rewrites(&mut self, shell: &mut Shell) {
        let buffer = &mut self.editor.buffer;
        match self.rewriting.take() {
            Some((revision, Ok(text))) if revision == buffer.revision() => {
                buffer.replace_all(&text)
            }
            Some((_, Ok(_))) => shell.say(
                Tone::Warn,
                "The text changed meanwhile, so that change was not made.",
            ),
            Some((_, Err(message))) => shell.say(Tone::Warn, message),
            None => {}
        }
        let revision = buffer.revision();
        if !self.rewriting.is_running()
            && let Some(change) = self.rewrites.pop_front()
        {
            let text = buffer.text().to_owned();
            self.rewriting = shell.tasks.spawn(async move || {
                let parsed = text::Document::parse(&text, Syntax::Relaxed)
                    .map_err(|error| format!("Mend the syntax first, at {error}."));
                (
                    revision,
                    parsed.and_then(|document| change(&text, &document)),
                )
            });
        }
    }

    pub fn analyse(&mut self, shell: &Shell) {
        let (buffer, revision) = (&self.editor.buffer, self.editor.buffer.revision());
        let is_named_schema = self.is_named_schema();
        let quick = self
            .quick
            .get(&shell.tasks, (revision, is_named_schema), || {
                let text = Arc::from(buffer.text());
                async move || Analysis::new(revision, text, is_named_schema)
            });
        let Some(quick) = quick else { return };
        let full = self.full.get(
            &shell.tasks,
            (quick.revision, quick.of_schema().is_some()),
            || {
                let quick = quick.clone();
                async move || quick.with_local()
            },
        );
        self.analysis = Some(
            full.filter(|full| full.revision == quick.revision)
                .unwrap_or(quick),
        );
    }

    /// The parse of exactly the text in the editor.
    pub fn parsed(&self) -> Option<Arc<Parsed>> {
        self.analysis
            .as_ref()
            .filter(|analysis| analysis.revision == self.editor.buffer.revision())?
            .parsed
            .clone()
            .ok()
    }

    /// Highlights these places in the schema, and scrolls to the first.
    pub fn mark(&mut self, pointers: &[String]) {
        let Some(parsed) = self.parsed() else { return };
        let spans: Vec<Span> = pointers
            .iter()
            .map(|pointer| parsed.document.whole_span(pointer))
            .collect();
        spans
            .first()
            .into_iter()
            .for_each(|span| self.editor.reveal(span.start..span.start));
        self.marked = (self.editor.buffer.revision(), spans);
    }

    pub fn follow_reference(&mut self, shell: &mut Shell, offset: usize) {
        let target = self.parsed().and_then(|parsed| {
            let at = parsed.document.pointer_at(offset);
            let outline = Outline::new(&parsed.document.value);
            let place = outline
                .places
                .iter()
                .rfind(|place| place.target.is_some() && pointer::is_within(&at, &place.pointer))?;
            Some(
                parsed
                    .document
                    .label_span(&outline.places[place.target?].pointer),
            )
        });
        match target {
            Some(span) => self.editor.reveal(span),
            None => shell.say(
                Tone::Warn,
                "Put the cursor on a $ref that leads somewhere in this schema.",
            ),
        }
    }

    /// Takes the schema called `wanted`, and the request if there is one, out of something pasted or opened.
    /// Gives notes on what was left out.
    pub fn import(
        &mut self,
        source: &Source,
        wanted: Option<&str>,
    ) -> Result<Vec<String>, ImportError> {
        let mut stored = StoredLab::from(self.lab.clone());
        let taken = stored.take(source, wanted, &self.name)?;
        let mut lab = stored.lab;
        // A hosted model's id means nothing to a provider in this process.
        let is_hosted = lab
            .provider
            .as_deref()
            .is_some_and(|name| !["local", "rehearsal"].contains(&name));
        if is_hosted && taken.model.is_some() {
            lab.model = taken.model;
        }
        let text = taken
            .schema
            .map_or("{}".into(), |schema| print::pretty(schema.value()));
        self.set_contents(&Contents {
            text: text + "\n",
            lab,
        });
        Ok(taken.notes)
    }

    pub fn choice(&self) -> Choice {
        Choice::new(
            self.lab.provider.as_deref().unwrap_or(DEFAULT_PROVIDER),
            self.lab.model.as_deref(),
        )
    }

    pub fn purse(&self, shell: &Shell) -> Purse {
        let wire = shell
            .catalog()
            .and_then(|catalog| catalog.entry(&self.choice().provider).ok())
            .map(|(_, preset)| preset.backend);
        wire.map_or(Purse::Real, |wire| wire.purse())
    }

    pub fn snapshot(&self) -> Snapshot {
        let text = match self.parsed() {
            Some(parsed) => SchemaText::Parsed(parsed),
            None => SchemaText::NotParsedYet {
                text: self.editor.buffer.text().to_owned(),
                is_named_schema: self.is_named_schema(),
            },
        };
        Snapshot {
            name: self.name.clone(),
            choice: self.choice(),
            text,
            lab: LabFile {
                model: self.lab.model.clone(),
                request: self.lab.request.clone(),
                rules: self.lab.rules.clone(),
                cases: self.lab.cases.iter().take(1).cloned().collect(),
                ..LabFile::default()
            },
            origin: self.origin(),
        }
    }

    /// Says why the document cannot be shown, unless it can.
    pub fn ready_ui(&self, ui: &mut Ui) -> bool {
        if let Load::Failed(why) = &self.load {
            widgets::empty_state(
                ui,
                Icon::FileX,
                &format!("{} cannot be opened", self.name),
                why,
            );
        }
        self.load == Load::Ready
    }
}
