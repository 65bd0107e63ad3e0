//! Imports cases from tables and JSON, as spreadsheets and scripts really write them.

mod collector;
mod columns;
mod delimited;
mod json;
mod table;
mod workbook;

use std::path::Path;

pub use super::lab_file::MAX_CASES;
use super::lab_file::MAX_LAB_BYTES;
use super::project::Project;
use crate::schema::Schema;
use crate::store::{self, StoreError};
use collector::Collector;
pub use collector::{CasesError, Imported};

/// `schema` tells which columns are named after a field.
pub fn read(project: &Project, path: &Path, schema: &Schema) -> Result<Imported, StoreError> {
    let bytes = project.read_bytes(path, MAX_LAB_BYTES)?;
    let imported = if workbook::is_one(&bytes) {
        let mut collector = Collector::new(schema);
        workbook::read(&bytes, &mut collector).and_then(|()| collector.finish())
    } else {
        parse(&store::decode(path, &bytes)?, schema)
    };
    imported.map_err(|error| StoreError::content(path, error))
}

pub fn parse(text: &str, schema: &Schema) -> Result<Imported, CasesError> {
    // As copied from a chat: the fence's first line names the language.
    let fenced = text
        .trim()
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    let text = fenced
        .and_then(|inside| Some(&inside[inside.find('\n')?..]))
        .unwrap_or(text);
    let mut collector = Collector::new(schema);
    if json::is_one(text) {
        json::read(text, &mut collector)?;
    } else {
        delimited::read(text, &mut collector)?;
    }
    collector.finish()
}
