//! The documents as the rows of a tree: the open folder's files under their folders, then the rest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::document::Document;
use super::documents::Documents;
use crate::workspace::file_name;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Branch {
    Folder(PathBuf),
    /// A file that holds several schemas.
    File(PathBuf),
    /// Files that were opened from outside the folder.
    Elsewhere,
    Unsaved,
    Examples,
}

pub enum Node {
    Branch(Branch),
    /// An index into [`Documents::all`].
    Document(usize),
}

pub struct Row {
    pub depth: usize,
    pub label: String,
    pub node: Node,
}

/// The branches above a document, from the outermost.
pub fn branches(document: &Document, folder: Option<&Path>) -> Vec<Branch> {
    let Some(path) = document.file.place() else {
        return vec![if document.file.is_example {
            Branch::Examples
        } else {
            Branch::Unsaved
        }];
    };
    let is_one_of_several = document
        .file
        .held
        .as_ref()
        .is_some_and(|held| held.name.is_some());
    let holder = is_one_of_several.then(|| Branch::File(path.to_owned()));
    let Some(folder) = folder.filter(|folder| path.starts_with(folder)) else {
        return [Branch::Elsewhere].into_iter().chain(holder).collect();
    };
    let inside = path
        .ancestors()
        .skip(1)
        .take_while(|above| *above != folder);
    let mut branches: Vec<Branch> = inside
        .map(|above| Branch::Folder(above.to_owned()))
        .collect();
    branches.reverse();
    branches.extend(holder);
    branches
}

fn label(branch: &Branch) -> String {
    match branch {
        Branch::Folder(path) | Branch::File(path) => file_name(path),
        Branch::Elsewhere => "Open files".into(),
        Branch::Unsaved => "Not saved yet".into(),
        Branch::Examples => "Examples".into(),
    }
}

/// With a `filter`, the documents whose name holds it, in whatever branch.
pub fn rows(documents: &Documents, closed: &HashSet<Branch>, filter: &str) -> Vec<Row> {
    let filter = filter.trim().to_lowercase();
    let is_closed = |branch: &Branch| filter.is_empty() && closed.contains(branch);
    let mut rows = Vec::new();
    let mut previous: Vec<Branch> = Vec::new();
    for (index, document) in documents.all().iter().enumerate() {
        if !document.name.to_lowercase().contains(&filter) {
            continue;
        }
        let above = branches(document, documents.folder());
        let shared = above
            .iter()
            .zip(&previous)
            .take_while(|(a, b)| a == b)
            .count();
        let first_closed = above.iter().position(is_closed);
        let shown = first_closed.map_or(above.len(), |depth| depth + 1);
        for (depth, branch) in above.iter().enumerate().take(shown).skip(shared) {
            rows.push(Row {
                depth,
                label: label(branch),
                node: Node::Branch(branch.clone()),
            });
        }
        if first_closed.is_none() {
            rows.push(Row {
                depth: above.len(),
                label: document.name.clone(),
                node: Node::Document(index),
            });
        }
        previous = above;
    }
    rows
}
