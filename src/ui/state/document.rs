//! One schema with its lab file: its versions, its files, and what is known about it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::analysis::{Analysis, Parsed};
use super::body::Body;
use super::edit::Edit;
use super::edit::LabEdit;
use super::file::{FileState, Load, Reading, Trouble, Unreadable};
use super::input::{self, InputSource};
use super::link::{LinkState, Regenerated};
use super::review::Review;
use super::rewrite::Rewrites;
use super::snapshot::{Snapshot, choice_of};
use super::versions::{Revision, Step, Version, Versions};
use crate::provider::catalog::Choice;
use crate::schema::strict::Sdk;
use crate::schema::text::Span;
use crate::source::Language;
use crate::wire::{Message, Role};
use crate::workspace::merge::{Side, merge};
use crate::workspace::survey::Entry;
use crate::workspace::{self, Contents, LabFile, Link};

const BLANK: &str = r#"{
  "type": "object",
  "properties": {
    "answer": { "type": "string" }
  },
  "required": ["answer"],
  "additionalProperties": false
}
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DocumentId(u64);

/// Places in one revision of the text that a violation or a shrink points at.
#[derive(Default)]
pub struct Marks {
    pub text_revision: u64,
    pub spans: Vec<Span>,
}

pub struct Document {
    pub id: DocumentId,
    pub name: String,
    pub file: FileState,
    pub analysis: Option<Arc<Analysis>>,
    pub link_state: LinkState,
    pub marks: Marks,
    pub body: Body,
    pub rewrites: Rewrites,
    /// The pointer of the field whose details are open under Fields.
    pub selected_field: String,
    pub review: Review,
    versions: Versions,
    source: InputSource,
    differs_from_base: bool,
}

pub fn blank_contents() -> Contents {
    let mut lab = LabFile::default();
    lab.request.messages = vec![Message::new(Role::User, "")];
    lab.request.max_tokens = Some(512);
    Contents {
        text: BLANK.into(),
        lab,
    }
}

impl Document {
    /// With `contents` as what it has not yet been changed from.
    pub fn new(name: &str, contents: Contents) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: DocumentId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            name: name.to_owned(),
            analysis: None,
            link_state: LinkState::default(),
            marks: Marks::default(),
            body: Body::default(),
            rewrites: Rewrites::default(),
            selected_field: String::new(),
            review: Review::default(),
            versions: Versions::new(Version::new(&contents)),
            source: InputSource::first_of(&contents.lab),
            differs_from_base: false,
            file: FileState {
                base: Arc::new(contents),
                ..FileState::default()
            },
        }
    }

    /// A document that exists nowhere else yet.
    pub fn unsaved(name: &str, contents: Contents) -> Self {
        let mut document = Self::new(name, contents);
        document.set_base(Arc::default());
        document
    }

    pub fn example(name: &str, contents: Contents) -> Self {
        let mut document = Self::new(name, contents);
        document.file.is_example = true;
        document
    }

    pub fn listed(entry: Entry, folder: Option<PathBuf>) -> Self {
        let mut file = FileState {
            folder,
            load: Load::Listed,
            ..FileState::default()
        };
        let mut name = workspace::name_of(entry.file());
        match entry {
            Entry::File(path) => file.path = Some(path),
            Entry::Held(link) => {
                name = link.name.clone().unwrap_or(name);
                file.held = Some(link);
            }
        }
        Self {
            file,
            ..Self::new(&name, Contents::default())
        }
    }

    /// What it is generated from.
    pub fn link(&self) -> Option<&Link> {
        if self.is_ready() {
            self.lab().source.as_ref()
        } else {
            self.file.held.as_ref()
        }
    }

    /// What it is generated from, or refers to.
    pub fn other_files(&self) -> Vec<PathBuf> {
        let parts = self
            .parsed()
            .and_then(|parsed| parsed.plain())
            .into_iter()
            .flat_map(|(_, found)| &found.parts);
        let referred = parts.filter_map(|part| Some(part.file.as_ref()?.path.clone()));
        let case_file = self
            .file
            .path
            .as_ref()
            .zip(self.lab().case_file.as_ref())
            .map(|(path, file)| workspace::paths::beside(path, file.path.as_ref()));
        self.link_state
            .stamps
            .iter()
            .map(|(file, _)| file.clone())
            .chain(referred)
            .chain(case_file)
            .collect()
    }

    /// With its file from the root.
    pub fn absolute_link(&self) -> Option<Link> {
        let link = self.link()?;
        Some(
            self.file
                .path
                .as_ref()
                .map_or_else(|| link.clone(), |path| link.absolute(path)),
        )
    }

    /// Its contents for a file at `path`, since a link is relative to that.
    pub fn contents_at(&self, path: &Path) -> Contents {
        let mut contents = self.version().contents();
        if self.file.path.as_deref() != Some(path) {
            let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
            contents.lab.move_paths(self.file.path.as_deref(), &path);
            contents.lab.source = self.absolute_link().map(|link| link.relative_to(&path));
        }
        contents
    }

    /// None if it has an SDK, and otherwise the one for its language.
    pub fn other_sdk_choice(&self) -> Option<Sdk> {
        let language = self.link().and_then(Link::language);
        self.lab()
            .sdk
            .is_none()
            .then(|| language.map_or(Sdk::Openai, Language::sdk))
    }

    /// Names the source and the case file as `saved` does, which is somewhere else.
    pub fn relink(&mut self, saved: &LabFile) {
        if self.lab().source != saved.source || self.lab().case_file != saved.case_file {
            self.versions.amend_all(|version| {
                version.change_lab(|lab| {
                    lab.source.clone_from(&saved.source);
                    if lab.case_file.is_some() {
                        lab.case_file.clone_from(&saved.case_file);
                    }
                })
            });
        }
    }

    /// Gives the notes that the user has not seen yet.
    pub fn take_generated(&mut self, generated: Regenerated) -> Vec<String> {
        let text: Arc<str> = match generated {
            Regenerated::Whole(mut contents, notes) if !self.is_ready() => {
                if contents.lab.request.messages.is_empty() {
                    contents.lab.request.messages = blank_contents().lab.request.messages;
                }
                self.take_reading(Reading::Found(contents));
                self.note_generated();
                return notes;
            }
            Regenerated::Same => self.file.base.text.as_str().into(),
            Regenerated::Text(text) => text.into(),
            Regenerated::Whole(contents, _) => contents.text.into(),
        };
        if *self.text() != text {
            self.versions
                .amend_all(|version| version.set_text(text.clone()));
            self.set_base(Arc::new(Contents {
                text: text.to_string(),
                lab: self.file.base.lab.clone(),
            }));
            // A reading of the disk from before this is stale.
            self.file.writes.begun += 1;
            self.file.writes.done += 1;
        }
        self.note_generated();
        Vec::new()
    }

    fn note_generated(&mut self) {
        let revision = self.revision().text;
        if let Some(looked) = &mut self.link_state.looked {
            looked.text_revision = revision;
        }
    }

    pub fn version(&self) -> &Version {
        self.versions.present()
    }

    pub fn text(&self) -> &Arc<str> {
        self.version().text()
    }

    pub fn lab(&self) -> &LabFile {
        self.version().lab()
    }

    pub fn revision(&self) -> Revision {
        self.version().revision()
    }

    pub fn choice(&self) -> Choice {
        choice_of(self.lab())
    }

    pub fn is_ready(&self) -> bool {
        self.file.load == Load::Ready
    }

    /// Whether the window holds something that is nowhere else.
    pub fn is_dirty(&self) -> bool {
        self.differs_from_base
            || self.file.is_missing()
            || self.version().unfinished_body().is_some()
    }

    /// Whether it is still being read, or an edit is still being worked out.
    pub fn is_settling(&self) -> bool {
        let has_unread_body = self.version().unfinished_body().is_some()
            && self.body.error_of(self.version()).is_none();
        matches!(self.file.load, Load::Listed | Load::Reading)
            || self.link_state.is_looking
            || self.rewrites.is_busy()
            || has_unread_body
    }

    /// Why nothing can be sent: the body's text is not a request.
    pub fn blocked(&self) -> Option<String> {
        self.version().unfinished_body()?;
        let (_, error) = self.body.error.as_ref()?;
        Some(format!("The body cannot be sent. {}", error.message))
    }

    /// The parse of exactly the present text.
    pub fn parsed(&self) -> Option<&Arc<Parsed>> {
        self.current_analysis()?.parsed.as_ref().ok()
    }

    pub fn current_analysis(&self) -> Option<&Analysis> {
        self.analysis.as_deref().filter(|analysis| {
            analysis.revision == self.revision().text && analysis.sdk == self.lab().sdk
        })
    }

    pub fn source(&self) -> InputSource {
        match self.source {
            InputSource::Case(index) if index >= self.lab().cases.len() => InputSource::Own,
            source => source,
        }
    }

    pub fn use_input(&mut self, source: InputSource) {
        self.source = source;
    }

    /// The input that Send would send.
    pub fn input(&self) -> Cow<'_, str> {
        match self.source() {
            InputSource::Own => input::own(self.lab()),
            InputSource::Case(index) => self.lab().cases[index].title(),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            name: self.name.clone(),
            version: self.version().clone(),
            source: self.source(),
            parsed: self.parsed().cloned(),
            is_named_schema: self.file.is_named_schema(),
            path: self.file.path.clone(),
            origin: self.file.origin(),
        }
    }

    pub fn edit(&mut self, edit: Edit) {
        if matches!(edit, Edit::Input(..)) {
            // Trying a variation must not change the case.
            self.source = InputSource::Own;
        }
        let count = self.lab().cases.len();
        let adds_cases = matches!(edit, Edit::Lab(LabEdit::AddCases(_)));
        self.change(edit.step(self.lab()), |version| edit.apply(version));
        if adds_cases {
            self.review.edited = count;
        }
    }

    pub fn change(&mut self, step: Step, change: impl FnOnce(&mut Version)) {
        self.with_versions(|versions| versions.change(step, change));
    }

    pub fn take_body(&mut self, read: super::body::Read, default_model: Option<&str>) {
        let Self {
            versions,
            body,
            name,
            ..
        } = self;
        versions.amend(|version| body.take(read, version, name, default_model));
        self.body.error = None;
        self.compare_with_base();
    }

    pub fn undo(&mut self) -> Option<String> {
        self.with_versions(Versions::undo)
    }

    pub fn redo(&mut self) -> Option<String> {
        self.with_versions(Versions::redo)
    }

    fn with_versions<T>(&mut self, work: impl FnOnce(&mut Versions) -> T) -> T {
        let count = self.lab().cases.len();
        let result = work(&mut self.versions);
        if self.lab().cases.len() != count {
            // The ticks would now be on other cases.
            self.review.ticked = Arc::default();
        }
        self.compare_with_base();
        if self.version().unfinished_body().is_none() {
            self.body.error = None;
        }
        result
    }

    fn compare_with_base(&mut self) {
        let base = &self.file.base;
        self.differs_from_base = **self.text() != *base.text || *self.lab() != base.lab;
    }

    pub fn set_base(&mut self, base: Arc<Contents>) {
        self.file.base = base;
        self.compare_with_base();
    }

    pub fn set_path(&mut self, path: PathBuf) {
        self.name = workspace::name_of(&path);
        self.file.folder.take_if(|folder| !path.starts_with(folder));
        self.file.path = Some(path);
        self.file.is_example = false;
        self.file.held = None;
        self.file.trouble = None;
    }

    /// Goes back to what is on disk. That too can be undone.
    pub fn discard_changes(&mut self) {
        let base = match self
            .file
            .trouble
            .take_if(|trouble| matches!(trouble, Trouble::Conflict(_)))
        {
            Some(Trouble::Conflict(disk)) => disk,
            _ => self.file.base.clone(),
        };
        self.change(Step::once("discarding the unsaved changes"), |version| {
            version.set_contents(&base);
            version.set_body(None);
        });
        self.set_base(base);
    }

    pub fn take_reading(&mut self, reading: Reading) {
        let gone = || Unreadable {
            why: "Its file is no longer there.".into(),
            schema_text: None,
        };
        match (reading, self.is_ready()) {
            (Reading::Found(disk), false) => {
                self.versions = Versions::new(Version::new(&disk));
                self.source = InputSource::first_of(&disk.lab);
                self.file.load = Load::Ready;
                self.set_base(disk.into());
            }
            (Reading::Missing, false) => self.file.load = Load::Failed(gone()),
            (Reading::Unreadable(unreadable), false) => self.file.load = Load::Failed(unreadable),
            (Reading::Found(disk), true) if *disk == *self.file.base => self.file.trouble = None,
            (Reading::Found(disk), true) => self.merge(disk.into(), None),
            (Reading::Missing, true) => self.file.trouble = Some(Trouble::Missing),
            (Reading::Unreadable(unreadable), true) => {
                self.file.trouble = Some(Trouble::Unreadable(unreadable))
            }
        }
    }

    /// Takes each part from the side that changed it. Where both did, `winner` decides,
    /// and without one nothing changes but the conflict is flagged.
    pub fn merge(&mut self, disk: Arc<Contents>, winner: Option<Side>) {
        let Some(merged) = merge(&self.file.base, &self.version().contents(), &disk, winner) else {
            self.file.trouble = Some(Trouble::Conflict(disk));
            return;
        };
        self.change(Step::once("taking in the changes on disk"), |version| {
            version.set_contents(&merged)
        });
        self.set_base(disk);
        self.file.trouble = None;
    }
}
