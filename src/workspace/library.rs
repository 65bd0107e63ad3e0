//! Reads a project's files as sources, and finds the files that their `$ref`s name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::generate::Job;
use super::link::Link;
use super::listing;
use super::names::file_name;
use super::project::{self, Project};
use crate::schema::print;
use crate::schema::text::{Document, MAX_BYTES, Syntax, grouped};
use crate::source::bundle::{self, Located};
use crate::source::{self, Form, Found, Kind, Language, NotOne, Referred, Source};
use crate::store::{StoreError, lock};

/// Where each of an API's components leads to most others, the copies grow with the square of their number.
const MAX_COPIED_PARTS: usize = 20_000;

/// It remembers what it has read, so it is for one command, or one state of the disk.
pub struct Library {
    pub project: Project,
    /// The variables that the user's code must not see, besides those that look like a key's.
    pub key_variables: Vec<String>,
    files: Mutex<HashMap<PathBuf, Arc<Referred>>>,
    ids: OnceLock<HashMap<String, PathBuf>>,
    /// Every file that a result has depended on.
    used: Mutex<Vec<PathBuf>>,
}

/// A file's text and what is in it. For code, the text is the JSON that it generated.
pub struct Loaded {
    pub link: Link,
    pub text: String,
    pub source: Source,
}

impl Library {
    pub fn new(project: Project) -> Self {
        Self {
            project,
            key_variables: Vec::new(),
            files: Mutex::default(),
            ids: OnceLock::new(),
            used: Mutex::default(),
        }
    }

    pub fn used_files(&self) -> Vec<PathBuf> {
        lock(&self.used).clone()
    }

    /// If `link` names a class, this runs its code. Nothing is bundled yet.
    pub fn load(&self, link: &Link) -> Result<Loaded, StoreError> {
        let path = &link.file;
        lock(&self.used).push(path.clone());
        let mut text = self.project.read_text(path, MAX_BYTES)?;
        let source = match link.language().zip(link.name.as_deref()) {
            Some((language, name)) => {
                text = self.generate(language, path, name)?;
                let document = Document::parse(&text, Syntax::Strict)
                    .map_err(|why| StoreError::content(path, why))?;
                let mut source = Source::of(document, Form::Code(language), true)
                    .map_err(|why| StoreError::content(path, why))?;
                source.schemas[0].name = Some(name.to_owned());
                source
            }
            None => source::read(&text, &file_name(path))
                .map_err(|why| StoreError::content(path, why))?,
        };
        Ok(Loaded {
            link: link.clone(),
            text,
            source,
        })
    }

    fn generate(&self, language: Language, path: &Path, name: &str) -> Result<String, StoreError> {
        let file = project::as_named(path)?;
        let generated = Job {
            language,
            file: &file,
            name,
            key_variables: &self.key_variables,
        }
        .run();
        lock(&self.used).extend(generated.files);
        let schema = generated
            .schema
            .map_err(|why| StoreError::content(path, why))?;
        Ok(print::pretty(&schema) + "\n")
    }

    /// The one schema that `link` names, bundled.
    pub fn schema(&self, link: &Link) -> Result<(Found, Loaded), StoreError> {
        let mut loaded = self.load(link)?;
        self.bundle_for_use(&mut loaded, link.name.as_deref())?;
        let found = loaded
            .source
            .choose(link.name.as_deref())
            .map_err(|why| not_one(&link.file, why))?;
        Ok((found.clone(), loaded))
    }

    /// Bundles what a request for `wanted` could send. A `$ref` that leads nowhere is an error.
    pub fn bundle_for_use(
        &self,
        loaded: &mut Loaded,
        wanted: Option<&str>,
    ) -> Result<(), StoreError> {
        let source = &mut loaded.source;
        let chosen = source.choose(wanted).ok().map(|found| found.place.clone());
        let sends_all = matches!(source.kind, Kind::Request | Kind::Batch);
        for found in &mut source.schemas {
            if sends_all || Some(&found.place) == chosen.as_ref() {
                self.bundle(&loaded.link.file, &source.document.value, found);
                if let Some(unresolved) = found.unresolved.first() {
                    return Err(StoreError::content(&loaded.link.file, unresolved));
                }
            }
        }
        Ok(())
    }

    /// Bundles every schema of the file at `path`.
    pub fn bundle_all(&self, path: &Path, source: &mut Source) -> Result<(), StoreError> {
        let mut copied = 0;
        for found in &mut source.schemas {
            self.bundle(path, &source.document.value, found);
            copied += found.parts.len();
            if copied > MAX_COPIED_PARTS {
                let (limit, example) = (
                    grouped(MAX_COPIED_PARTS),
                    format!("{}:{}", path.display(), found.label()),
                );
                let why = format!(
                    "bundling each of its schemas would copy more than the limit of {limit} definitions. Name those that you send, as in {example}"
                );
                return Err(StoreError::content(path, why));
            }
        }
        Ok(())
    }

    /// `found` is in the file at `path`, which holds `content`.
    pub fn bundle(&self, path: &Path, content: &Value, found: &mut Found) {
        bundle::bundle(found, content, &|from, id, address| {
            self.locate(path, from.unwrap_or(path), id, address)
        });
    }

    fn locate(
        &self,
        own: &Path,
        from: &Path,
        id: Option<&str>,
        address: &str,
    ) -> Result<Located, String> {
        let is_absolute = Url::parse(address).is_ok();
        let by_id = id
            .and_then(|id| Url::parse(id).ok()?.join(address).ok())
            .map(String::from);
        let wanted_id = by_id.as_deref().unwrap_or(address);
        let from = if project::is_stream(from) {
            Path::new("./-")
        } else {
            from
        };
        let beside = from
            .with_file_name("")
            .join(&*percent_decode_str(address).decode_utf8_lossy());
        let read_beside = self.referred(from, &beside);
        // The file beside it is nearly always the one, which saves a search of the project.
        let is_settled = read_beside
            .as_ref()
            .is_ok_and(|file| by_id.is_none() || id_of(&file.document.value) == Some(wanted_id));
        let identified = if is_settled {
            None
        } else {
            self.ids().get(wanted_id).or(self.ids().get(address))
        };
        let file = match identified {
            Some(path) => self.referred(from, path),
            None if is_absolute => return Ok(Located::Remote),
            None => read_beside,
        };
        let file = file.map_err(|error| {
            if error.is_not_found() {
                "there is no such file, nor one with that $id".into()
            } else {
                error.to_string()
            }
        })?;
        Ok(
            if same_file::is_same_file(&file.path, own).unwrap_or(false) {
                Located::Own
            } else {
                Located::Other(file)
            },
        )
    }

    fn referred(&self, from: &Path, path: &Path) -> Result<Arc<Referred>, StoreError> {
        lock(&self.used).push(path.to_owned());
        let real = self.project.confine_named_by(from, path)?;
        if let Some(known) = lock(&self.files).get(&real) {
            return Ok(known.clone());
        }
        let text = self.project.read_text(&real, MAX_BYTES)?;
        let document =
            source::parse(&text, &file_name(path)).map_err(|why| StoreError::content(path, why))?;
        let file = Arc::new(Referred {
            path: real.clone(),
            text,
            document,
        });
        Ok(lock(&self.files).entry(real).or_insert(file).clone())
    }

    /// Each `$id` in the project, with the first file that has it.
    fn ids(&self) -> &HashMap<String, PathBuf> {
        self.ids.get_or_init(|| {
            let files = listing::list(self.project.root()).files;
            files
                .into_iter()
                .rev()
                .filter_map(|path| {
                    let text = self
                        .project
                        .read_text(&path, MAX_BYTES)
                        .ok()
                        .filter(|text| text.contains("$id"))?;
                    let document = source::parse(&text, &file_name(&path)).ok()?;
                    Some((id_of(&document.value)?.to_owned(), path))
                })
                .collect()
        })
    }
}

fn id_of(schema: &Value) -> Option<&str> {
    Some(schema["$id"].as_str()?.trim_end_matches('#'))
}

pub fn not_one(path: &Path, why: NotOne) -> StoreError {
    let hint = if matches!(why, NotOne::Several(_)) {
        ". Choose one with --schema"
    } else {
        ""
    };
    StoreError::content(path, format!("{why}{hint}"))
}
