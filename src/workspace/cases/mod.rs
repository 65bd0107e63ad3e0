//! Reads cases from tables and JSON, as spreadsheets and scripts really write them, and writes changes back.

mod collector;
mod columns;
mod conversation;
mod delimited;
mod json;
mod rewrite;
mod role;
mod table;
mod workbook;

use std::path::Path;
use std::sync::Arc;

use super::project::Project;
use crate::run::{Case, template};
use crate::schema::shape::Shape;
use crate::schema::{Schema, text};
use crate::store::{self, StoreError};
use crate::wire::Message;
pub use collector::{CasesError, Imported, MAX_CASES, Understood};
use collector::{Collector, Layout};
pub use columns::Guide;
pub use role::{Mapping, Role};

/// Room for the most cases.
pub const MAX_BYTES: usize = 256 << 20;

impl<'a> Guide<'a> {
    /// `schema` tells which columns are named after a field, and `messages` which after a placeholder.
    pub fn new(schema: &'a Schema, messages: &[Message], chosen: &'a Mapping) -> Self {
        Self {
            shape: Shape::new(schema),
            variables: template::variables(messages),
            chosen,
        }
    }
}

pub fn read(project: &Project, path: &Path, guide: &Guide) -> Result<Imported, StoreError> {
    let mut collector = Collector::new(guide, false);
    let read = collect(path, &project.read_bytes(path, MAX_BYTES)?, &mut collector)?;
    read.and_then(|()| collector.finish())
        .map_err(|error| StoreError::content(path, error))
}

/// The file's columns with their first cells, even if it cannot be read as it stands.
pub fn columns(
    project: &Project,
    path: &Path,
    guide: &Guide,
) -> Result<Vec<Understood>, StoreError> {
    let mut collector = Collector::new(guide, true);
    // It ends in an error once it has its rows, and `read` reports any other.
    collect(path, &project.read_bytes(path, MAX_BYTES)?, &mut collector)?.ok();
    Ok(collector.into_columns())
}

pub fn parse(text: &str, guide: &Guide) -> Result<Imported, CasesError> {
    let mut collector = Collector::new(guide, false);
    collect_text(text, &mut collector)?;
    collector.finish()
}

/// The bytes of the file at `path` with `cases` in it, changed only where they differ.
/// It is understood by `before` as it is, and has to be by `after` once it is changed.
pub fn with_cases(
    project: &Project,
    path: &Path,
    cases: &[Arc<Case>],
    [before, after]: [&Guide; 2],
) -> Result<Vec<u8>, StoreError> {
    let refuse = |why: String| {
        StoreError::content(
            path,
            format!("{why}. Copy the cases into the lab file, under Evaluate, to keep this change"),
        )
    };
    let bytes = project.read_bytes(path, MAX_BYTES)?;
    if workbook::is_one(&bytes) {
        return Err(refuse(
            "a workbook cannot be changed without losing its formatting".into(),
        ));
    }
    let old_text = store::decode(path, &bytes)?;
    let old = parse(&old_text, before).map_err(|error| StoreError::content(path, error))?;
    let new_text = rewrite::text(&old_text, &old, cases, before).map_err(refuse)?;
    let read_back = parse(&new_text, after).map_err(|error| {
        refuse(format!(
            "it could not be read again after the change ({error})"
        ))
    })?;
    let is_same = |(a, b): (&Arc<Case>, &Arc<Case>)| {
        a.title().trim() == b.title().trim() && a.expect.len() == b.expect.len()
    };
    if read_back.cases.len() != cases.len() || !read_back.cases.iter().zip(cases).all(is_same) {
        return Err(refuse("it would not be read back as it was written".into()));
    }
    Ok(text::encode_like(&bytes, &new_text))
}

fn collect(
    path: &Path,
    bytes: &[u8],
    collector: &mut Collector,
) -> Result<Result<(), CasesError>, StoreError> {
    Ok(if workbook::is_one(bytes) {
        workbook::read(bytes, collector)
    } else {
        collect_text(&store::decode(path, bytes)?, collector)
    })
}

fn collect_text(text: &str, collector: &mut Collector) -> Result<(), CasesError> {
    // As copied from a chat: the fence's first line names the language.
    let fenced = text
        .trim()
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    let text = fenced
        .and_then(|inside| Some(&inside[inside.find('\n')?..]))
        .unwrap_or(text);
    if json::is_one(text) {
        json::read(text, collector)?;
    } else {
        delimited::read(text, collector)?;
    }
    if fenced.is_some() {
        collector.layout = Layout::Other;
    }
    Ok(())
}

/// Whether the name is one that a table of cases may have.
pub fn is_table(path: &Path) -> bool {
    [".csv", ".tsv", ".xlsx", ".jsonl"]
        .iter()
        .any(|suffix| super::names::has_suffix(path, suffix))
}
