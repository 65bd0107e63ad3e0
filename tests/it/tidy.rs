//! The layering that `docs/architecture.md` describes.

use std::path::{Path, PathBuf};

/// From the top down. Modules on one level may not import each other, unless listed apart.
const LAYERS: [&[&str]; 10] = [
    &["ui", "cli"],
    &["lab"],
    &["gateway"],
    &["provider"],
    &["wallet", "history", "workspace"],
    &["store"],
    &["source", "score", "judge"],
    &["run"],
    &["wire"],
    &["schema"],
];

fn sources() -> impl Iterator<Item = (String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    walkdir::WalkDir::new(&root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(move |entry| {
            let first = entry
                .path()
                .strip_prefix(&root)
                .unwrap()
                .iter()
                .next()
                .unwrap()
                .to_string_lossy()
                .replace(".rs", "");
            (
                first,
                entry.path().to_owned(),
                std::fs::read_to_string(entry.path()).unwrap(),
            )
        })
}

#[test]
fn imports_point_down_only() {
    let level = |module: &str| LAYERS.iter().position(|layer| layer.contains(&module));
    for (module, path, text) in
        sources().filter(|source| !["lib", "main"].contains(&source.0.as_str()))
    {
        for used in text
            .split("crate::")
            .skip(1)
            .map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next().unwrap())
        {
            assert!(
                used == module || level(used) > level(&module),
                "{} imports {used}",
                path.display()
            );
        }
    }
}

#[test]
fn egui_colours_and_io_stay_where_they_belong() {
    for (module, path, text) in sources() {
        assert!(
            module == "ui" || !text.contains("egui"),
            "{}",
            path.display()
        );
        assert!(
            path.ends_with("theme.rs") || !text.contains("Color32::"),
            "{}",
            path.display()
        );
        let does_io = ["std::fs", "std::net", "reqwest", "rusqlite"]
            .iter()
            .any(|name| text.contains(name));
        assert!(
            !does_io
                || !["schema", "wire", "run", "source", "score", "judge"]
                    .contains(&module.as_str()),
            "{}",
            path.display()
        );
    }
}
