//! Keeps relative `$ref`s leading to the same files when one of them moves.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::names::file_name;
use super::project::Project;
use super::{listing, paths};
use crate::schema::text::{self, MAX_BYTES, Node, Span};
use crate::source;
use crate::store::{self, StoreError};

/// The files to write once `from` has become `to`, each with its new bytes. Both paths are from the root.
pub fn after_move(
    project: &Project,
    from: &Path,
    to: &Path,
) -> Result<Vec<(PathBuf, Vec<u8>)>, StoreError> {
    let mut changed = Vec::new();
    let (real, moved_real) = (super::project::resolved(from), super::project::resolved(to));
    for path in listing::list(project.root()).files {
        // A file that cannot be read has no reference that works.
        let Ok(mut text) = project.read_listed(&path, MAX_BYTES) else {
            continue;
        };
        if !text.contains("$ref") {
            continue;
        }
        let Ok(document) = source::parse(&text, &file_name(&path)) else {
            continue;
        };
        let new_path = if path == real { &moved_real } else { &path };
        let mut references = Vec::new();
        collect(&document.value, &document.root, &mut references);
        references.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        references.dedup();
        let mut is_changed = false;
        for (span, address) in references {
            let (file, fragment) = address.split_at(address.find('#').unwrap_or(address.len()));
            let old = paths::beside(
                &path,
                Path::new(&*percent_decode_str(file).decode_utf8_lossy()),
            );
            // One that is found by its `$id` does not depend on where files are.
            if file.is_empty() || !old.is_file() || (old != real && path != real) {
                continue;
            }
            let new = paths::relative(new_path, if old == real { &moved_real } else { &old })
                .replace(' ', "%20")
                + fragment;
            if new != address {
                text.replace_range(span, &Value::from(new).to_string());
                is_changed = true;
            }
        }
        if is_changed {
            store::try_writing(&path)?;
            changed.push((
                new_path.clone(),
                text::encode_like(&project.read_bytes(&path, MAX_BYTES)?, &text),
            ));
        }
    }
    Ok(changed)
}

fn collect<'a>(value: &'a Value, node: &Node, references: &mut Vec<(Span, &'a str)>) {
    for (key, child) in &node.members {
        match &value[key] {
            Value::String(address) if key == "$ref" => {
                references.push((child.span.clone(), address))
            }
            member => collect(member, child, references),
        }
    }
    for (index, child) in node.items.iter().enumerate() {
        collect(&value[index], child, references);
    }
}
