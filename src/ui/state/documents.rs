//! The schemas in the tree, and which of them is shown.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::document::{Document, DocumentId};
use super::versions::Step;
use crate::schema::view::unused_name;
use crate::workspace::recovery::Unsaved;
use crate::workspace::survey::Entry;
use crate::workspace::{examples, name_of};

pub struct Documents {
    /// Never empty, since the examples stay.
    all: Vec<Document>,
    current: usize,
    folder: Option<PathBuf>,
    /// Rises when a document comes, goes or moves.
    arrangement: u64,
}

impl Default for Documents {
    fn default() -> Self {
        let mut documents = Self {
            all: Vec::new(),
            current: 0,
            folder: None,
            arrangement: 0,
        };
        documents.rearrange(None);
        documents
    }
}

impl Documents {
    pub fn all(&self) -> &[Document] {
        &self.all
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Document> {
        self.all.iter_mut()
    }

    pub fn current(&self) -> &Document {
        &self.all[self.current]
    }

    pub fn current_mut(&mut self) -> &mut Document {
        &mut self.all[self.current]
    }

    pub fn get(&self, id: DocumentId) -> Option<&Document> {
        self.all.iter().find(|document| document.id == id)
    }

    pub fn get_mut(&mut self, id: DocumentId) -> Option<&mut Document> {
        self.all.iter_mut().find(|document| document.id == id)
    }

    pub fn at(&self, path: &Path) -> Option<&Document> {
        self.all
            .iter()
            .find(|document| document.file.path.as_deref() == Some(path))
    }

    pub fn find(&self, entry: &Entry) -> Option<&Document> {
        self.all.iter().find(|document| {
            document.file.place() == Some(entry.file())
                && document.file.entry().as_ref() == Some(entry)
        })
    }

    /// Adds those that are not there yet, and shows the first.
    pub fn show(&mut self, entries: &[Entry]) {
        for entry in entries {
            if self.find(entry).is_none() {
                let folder = self
                    .folder
                    .clone()
                    .filter(|folder| entry.file().starts_with(folder));
                self.all.push(Document::listed(entry.clone(), folder));
            }
        }
        self.rearrange(
            entries
                .first()
                .and_then(|first| self.find(first))
                .map(|document| document.id),
        );
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn arrangement(&self) -> u64 {
        self.arrangement
    }

    /// The one after or before the current one.
    pub fn neighbour(&self, step: isize) -> Option<&Document> {
        self.all.get(self.current.checked_add_signed(step)?)
    }

    pub fn select(&mut self, id: DocumentId) {
        if let Some(index) = self.all.iter().position(|document| document.id == id) {
            self.current = index;
        }
    }

    pub fn free_name(&self, wanted: &str) -> String {
        unused_name(wanted, |name| {
            self.all.iter().any(|other| other.name == name)
        })
    }

    /// Adds it without showing it. One with no file gets a name that no other has.
    pub fn keep(&mut self, mut document: Document) -> DocumentId {
        if document.file.place().is_none() {
            document.name = self.free_name(&document.name);
        }
        let (id, current) = (document.id, self.current().id);
        self.all.push(document);
        self.rearrange(Some(current));
        id
    }

    pub fn add(&mut self, document: Document) -> DocumentId {
        let id = self.keep(document);
        self.select(id);
        id
    }

    /// Shows `example` in the place of the one of its name.
    pub fn replace_example(&mut self, example: Document) {
        let id = example.id;
        self.all
            .retain(|other| !other.file.is_example || other.name != example.name);
        self.all.push(example);
        self.rearrange(Some(id));
    }

    pub fn remove(&mut self, id: DocumentId) {
        let current = self.current().id;
        self.all.retain(|document| document.id != id);
        self.rearrange(Some(current));
    }

    /// Takes out those that the user made, changed or opened.
    pub fn take_users_own(&mut self) -> Vec<Document> {
        let is_users = |document: &mut Document| {
            document.is_dirty() || (document.file.path.is_some() && document.is_ready())
        };
        let taken = self.all.extract_if(.., is_users).collect();
        self.rearrange(None);
        taken
    }

    /// Gives a document a new path. Whatever else was listed for that file makes way.
    pub fn relocate(&mut self, id: DocumentId, path: PathBuf) {
        let current = self.current().id;
        self.all.retain(|other| {
            other.id == id || other.file.path.as_ref() != Some(&path) || other.is_dirty()
        });
        if let Some(document) = self.get_mut(id) {
            document.set_path(path);
        }
        let is_current_gone = self.get(current).is_none();
        self.rearrange(Some(if is_current_gone { id } else { current }));
    }

    pub fn rename_unsaved(&mut self, id: DocumentId, name: String) {
        let current = self.current().id;
        if let Some(document) = self.get_mut(id) {
            document.name = name;
        }
        self.rearrange(Some(current));
    }

    /// Shows `files` as the schemas of `folder`. Documents with unsaved edits stay, wherever they are from.
    pub fn list(&mut self, folder: &Path, entries: &[Entry]) {
        let is_same_folder = self.folder() == Some(folder);
        let (current, count) = (self.current().id, self.all.len());
        let keeps_current = is_same_folder || self.current().is_dirty();
        let mut unseen: HashSet<&Entry> = entries.iter().collect();
        self.all.retain(|document| {
            let is_listed = document
                .file
                .entry()
                .is_none_or(|entry| unseen.remove(&entry));
            let is_outside = document.file.folder.is_none();
            is_listed
                || document.is_dirty()
                || (is_same_folder && (document.is_ready() || is_outside || document.id == current))
        });
        let new = entries.iter().filter(|entry| unseen.contains(entry));
        let new: Vec<Document> = new
            .map(|entry| Document::listed(entry.clone(), Some(folder.to_owned())))
            .collect();
        if is_same_folder && new.is_empty() && self.all.len() == count {
            return;
        }
        self.all.extend(new);
        self.folder = Some(folder.to_owned());
        if !keeps_current {
            self.current = 0;
        }
        self.rearrange(keeps_current.then_some(current));
    }

    /// Puts them in the tree's order, with every example there.
    fn rearrange(&mut self, current: Option<DocumentId>) {
        for (name, contents) in examples::all() {
            if !self
                .all
                .iter()
                .any(|document| document.file.is_example && document.name == name)
            {
                self.all.push(Document::example(name, contents));
            }
        }
        let folder = self.folder.as_deref();
        self.all.sort_by_cached_key(|document| {
            let path = document.file.place();
            let is_inside = path
                .zip(folder)
                .is_some_and(|(path, folder)| path.starts_with(folder));
            let parent = path.and_then(Path::parent).map(Path::to_owned);
            // The schemas of one file stay in its order.
            let name = path.map(|path| {
                (
                    name_of(path).to_lowercase(),
                    path.extension().map(ToOwned::to_owned),
                    document.file.held.is_some(),
                )
            });
            (
                document.file.is_example,
                path.is_none(),
                !is_inside,
                parent,
                name,
            )
        });
        self.current = self.current.min(self.all.len() - 1);
        if let Some(id) = current {
            self.select(id);
        }
        self.arrangement += 1;
    }

    pub fn recover(&mut self, unsaved: Unsaved) {
        let Unsaved {
            name,
            path,
            base,
            edited,
            body,
        } = unsaved;
        let is_its_example =
            |other: &Document| other.file.is_example && other.name == name && !other.is_dirty();
        let is_example =
            path.is_none() && !base.text.is_empty() && self.all.iter().any(is_its_example);
        let mut document = Document::new(&name, base);
        document.file.path = path;
        document.file.is_example = is_example;
        document.change(Step::once("the edits that were brought back"), |version| {
            version.set_contents(&edited);
            version.set_body(body.map(Into::into));
        });
        document.use_input(super::input::InputSource::first_of(&edited.lab));
        if is_example {
            self.replace_example(document);
        } else {
            self.add(document);
        }
    }
}
