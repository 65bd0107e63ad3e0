//! Keeps a linked schema in step with its source.

use std::path::Path;

use super::contents::{Contents, read_lab};
use super::library::Library;
use super::link::Link;
use super::project;
use crate::schema::text::{self, MAX_BYTES};
use crate::schema::{patch, print};
use crate::source::SCHEMA_SUFFIX;
use crate::store::{self, Access, StoreError};

/// Where the `link` in the lab file of `schema` leads. A teammate's lab file cannot lead out of the project.
pub fn source_of(library: &Library, schema: &Path, link: &Link) -> Result<Link, StoreError> {
    let schema = project::as_named(schema)?;
    let source = link.absolute(&schema);
    library.project.confine_named_by(&schema, &source.file)?;
    Ok(source)
}

/// The text of the schema that `source` gives now. It runs code if `source` names a class.
pub fn generated_text(library: &Library, source: &Link) -> Result<String, StoreError> {
    Ok(print::pretty(library.schema(source)?.0.schema.value()) + "\n")
}

/// The new text for `schema`, unless it is current. Layout is no difference, so a formatter may have run over it.
pub fn newer_text(
    library: &Library,
    schema: &Path,
    link: &Link,
) -> Result<Option<String>, StoreError> {
    // A lab file goes with `NAME.json` too, which may be any file at all.
    if !super::has_suffix(schema, SCHEMA_SUFFIX) {
        let why = format!(
            "its lab file names a source, but only a file whose name ends in {SCHEMA_SUFFIX} is generated. Rename it"
        );
        return Err(StoreError::content(schema, why));
    }
    let new = generated_text(library, &source_of(library, schema, link)?)?;
    let old = library
        .project
        .read_text_if_present(schema, MAX_BYTES)?
        .unwrap_or_default();
    let is_current = match (text::parse_value(&old), text::parse_value(&new)) {
        (Ok(old), Ok(new)) => patch::identical(&old, &new),
        _ => false,
    };
    Ok((!is_current).then_some(new))
}

/// Writes a new linked schema, or links one that has a lab file and no schema yet.
pub fn create(library: &Library, schema: &Path, source: &Link) -> Result<(), StoreError> {
    if schema.symlink_metadata().is_ok() {
        return Err(StoreError::content(
            schema,
            "it is there already, and is not linked to that source. Choose another file with --to",
        ));
    }
    store::create_parent(schema)?;
    let source = Link {
        file: project::as_named(&source.file)?,
        name: source.name.clone(),
    };
    let mut contents = Contents {
        text: generated_text(library, &source)?,
        lab: read_lab(&library.project, schema)?.lab,
    };
    contents.lab.source = Some(source.relative_to(&project::as_named(schema)?));
    store::write_atomic(&super::lab_path(schema), contents.lab.text(), Access::Usual)?;
    store::write_atomic(schema, contents.text, Access::Usual)
}
