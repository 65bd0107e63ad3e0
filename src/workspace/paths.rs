//! Paths that one file names another by.

use std::path::{Component, Path, PathBuf};

/// Where `relative`, as the file `from` names it, leads.
pub fn beside(from: &Path, relative: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for part in from.with_file_name("").join(relative).components() {
        match part {
            Component::ParentDir if path.file_name().is_some() => {
                path.pop();
            }
            Component::CurDir if !path.as_os_str().is_empty() => {}
            part => path.push(part),
        }
    }
    path
}

/// How the file `from` names `target`, with the forward slashes that every system reads. Both are from the root.
pub fn relative(from: &Path, target: &Path) -> String {
    let folder = from.with_file_name("");
    let shared = folder
        .components()
        .zip(target.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = std::iter::repeat_n(Component::ParentDir, folder.components().count() - shared);
    let path: PathBuf = up.chain(target.components().skip(shared)).collect();
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
