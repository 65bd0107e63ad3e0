//! Which schemas a folder holds, for the window's tree. No code is run to find out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::link::Link;
use super::listing;
use super::names::{file_name, has_suffix};
use super::project::Project;
use crate::schema::text::MAX_BYTES;
use crate::source::{self, Language, SCHEMA_SUFFIX, Unreadable};
use crate::store::StoreError;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// A schema in JSON, which the editor can hold as it is.
    File(PathBuf),
    /// A schema inside another kind of file. It has a name if the file may hold several.
    Held(Link),
}

impl Entry {
    pub fn file(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Held(link) => &link.file,
        }
    }
}

/// When a file was changed, and its size. `None` if it is not there.
pub type Stamp = Option<(SystemTime, u64)>;

pub fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}

pub struct Contained {
    pub entries: Vec<Entry>,
    pub folders: Vec<PathBuf>,
}

/// It reads a file again only once that has changed.
#[derive(Default)]
pub struct Survey {
    known: HashMap<PathBuf, (Stamp, Vec<Entry>)>,
}

impl Survey {
    pub fn of(&mut self, folder: &Path) -> Result<Contained, StoreError> {
        let (project, mut listing) = (Project::of(folder)?, listing::list(folder));
        if listing.files.is_empty()
            && let Some(error) = listing.errors.pop()
        {
            return Err(error);
        }
        let mut earlier = std::mem::take(&mut self.known);
        let mut entries = Vec::new();
        for path in listing.files.into_iter().chain(listing.code) {
            if has_suffix(&path, SCHEMA_SUFFIX) {
                entries.push(Entry::File(path));
                continue;
            }
            let now = stamp(&path);
            let found = match earlier.remove(&path) {
                Some((then, found)) if then == now => found,
                _ => project
                    .read_listed(&path, MAX_BYTES)
                    .map(|text| entries_in(&path, &text))
                    .unwrap_or_default(),
            };
            entries.extend(found.iter().cloned());
            self.known.insert(path, (now, found));
        }
        Ok(Contained {
            entries,
            folders: listing.folders,
        })
    }
}

pub fn entries_in(path: &Path, text: &str) -> Vec<Entry> {
    let held = |name| {
        Entry::Held(Link {
            file: path.to_owned(),
            name,
        })
    };
    let name = file_name(path);
    if let Some(language) = Language::of(&name) {
        return language
            .names(text)
            .into_iter()
            .map(Some)
            .map(held)
            .collect();
    }
    match source::read(text, &name) {
        Ok(source) if source.is_blank() && !super::is_named_schema(path) => Vec::new(),
        Ok(source) if source.is_plain() => vec![Entry::File(path.to_owned())],
        Ok(source) => match source.names() {
            names if names.len() == 1 => vec![held(None)],
            names => names.into_iter().map(Some).map(held).collect(),
        },
        // The editor is the place to mend it.
        Err(Unreadable::Syntax(_))
            if has_suffix(path, ".json") && text.contains("\"properties\"") =>
        {
            vec![Entry::File(path.to_owned())]
        }
        Err(_) if has_suffix(path, SCHEMA_SUFFIX) => vec![Entry::File(path.to_owned())],
        Err(_) if super::is_named_schema(path) => vec![held(None)],
        Err(_) => Vec::new(),
    }
}
