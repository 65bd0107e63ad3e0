//! The layering that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;

/// A module's path from the crate's root.
type Module = Vec<String>;

/// From the top down. A module may import only from rows below its own.
const ROWS: [&[&str]; 15] = [
    &["ui/app"],
    &["ui/views"],
    &["ui/kit", "ui/state"],
    &["ui/tasks", "ui/tone", "cli"],
    &["lab"],
    &["gateway"],
    &["provider"],
    &["engine", "wallet", "history", "workspace"],
    &["store"],
    &["source"],
    &["score"],
    &["judge"],
    &["run"],
    &["wire"],
    &["schema"],
];

/// Modules that may import less than all that is below them.
const ONLY: [(&str, &[&str]); 6] = [
    ("ui/kit", &["ui/tasks", "ui/tone", "schema"]),
    ("ui/tasks", &[]),
    ("engine", &["store", "schema"]),
    ("provider", &["engine", "store", "run", "wire", "schema"]),
    ("source", &["run", "wire", "schema"]),
    ("score", &["run", "wire", "schema"]),
];

struct Source {
    text: String,
    /// Every path that it names, from the crate's root.
    paths: Vec<Module>,
    /// What each name that it imports stands for.
    imported: BTreeMap<String, Module>,
    children: BTreeSet<String>,
}

struct Reader<'a> {
    module: &'a Module,
    source: &'a mut Source,
}

impl Reader<'_> {
    /// `None` for a path into another crate.
    fn absolute(&self, path: &[String]) -> Option<Module> {
        let (first, rest) = path.split_first()?;
        let climbs = path.iter().take_while(|part| *part == "super").count();
        match first.as_str() {
            "crate" => Some(rest.to_vec()),
            "super" => Some([&self.module[..self.module.len() - climbs], &path[climbs..]].concat()),
            child if self.source.children.contains(child) && !rest.is_empty() => {
                Some([self.module, path].concat())
            }
            _ => None,
        }
    }

    fn import(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let longer = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let path = match tree {
            syn::UseTree::Path(path) => return self.import(&longer(&path.ident), &path.tree),
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.import(prefix, item);
                }
                return;
            }
            syn::UseTree::Name(name) => longer(&name.ident),
            syn::UseTree::Rename(rename) => longer(&rename.ident),
            syn::UseTree::Glob(_) => [prefix, &["*".into()]].concat(),
        };
        if let Some(path) = self.absolute(&path) {
            self.source
                .imported
                .insert(path.last().unwrap().clone(), path.clone());
            self.source.paths.push(path);
        }
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&[], &item.tree);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let parts: Vec<String> = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        self.source.paths.extend(self.absolute(&parts));
        syn::visit::visit_path(self, path);
    }

    // An inline module has a `super` of its own.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

fn sources() -> BTreeMap<Module, Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let inside = entry.path().strip_prefix(&root).unwrap().with_extension("");
        let mut module: Module = inside
            .iter()
            .map(|part| part.to_string_lossy().into_owned())
            .collect();
        module.pop_if(|last| last == "mod");
        if module == ["lib"] || module == ["main"] {
            continue;
        }
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let file = syn::parse_file(&text).unwrap();
        let children = file.items.iter().filter_map(|item| match item {
            syn::Item::Mod(child) => Some(child.ident.to_string()),
            _ => None,
        });
        let mut source = Source {
            text,
            paths: Vec::new(),
            imported: BTreeMap::new(),
            children: children.collect(),
        };
        Reader {
            module: &module,
            source: &mut source,
        }
        .visit_file(&file);
        sources.insert(module, source);
    }
    sources
}

/// The module that defines what `path` names, following re-exports.
fn home(sources: &BTreeMap<Module, Source>, path: &[String]) -> Module {
    let length = (1..=path.len())
        .rfind(|length| sources.contains_key(&path[..*length]))
        .unwrap();
    match path
        .get(length)
        .and_then(|name| sources[&path[..length]].imported.get(name))
    {
        Some(original) if original[..] != path[..=length] => home(sources, original),
        _ => path[..length].to_vec(),
    }
}

fn imports() -> BTreeSet<(Module, Module)> {
    let sources = sources();
    let of = |(module, source): (&Module, &Source)| {
        source
            .paths
            .iter()
            .map(|path| (module.clone(), home(&sources, path)))
            .collect::<Vec<_>>()
    };
    sources.iter().flat_map(of).collect()
}

fn layer(module: &[String]) -> String {
    let depth = if module[0] == "ui" { 2 } else { 1 };
    module[..depth.min(module.len())].join("/")
}

#[test]
fn imports_point_down_only() {
    let row = |layer: &str| {
        ROWS.iter()
            .position(|row| row.contains(&layer))
            .unwrap_or_else(|| panic!("{layer} is in no row"))
    };
    let mut faults = Vec::new();
    for (from, to) in imports().into_iter().filter(|(from, _)| *from != ["ui"]) {
        let (upper, lower) = (layer(&from), layer(&to));
        let is_allowed = match ONLY.iter().find(|(layer, _)| *layer == upper) {
            Some((_, allowed)) => allowed.contains(&lower.as_str()),
            None => row(&lower) > row(&upper) && lower != "cli",
        };
        if upper != lower && !is_allowed {
            faults.push(format!("{} imports {}", from.join("/"), to.join("/")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// A module's parts may use what it defines, and it may use them. Among themselves they form no circle.
#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut edges = BTreeSet::new();
    for (from, to) in imports() {
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        if shared < from.len() && shared < to.len() {
            edges.insert((from[..=shared].join("/"), to[..=shared].join("/")));
        }
    }
    assert!(
        edges.contains(&("ui/views".into(), "ui/state".into())),
        "the imports were not read"
    );
    // What is left after taking away every loose end, again and again, is on a circle.
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|other| other.0 == *to) && before.iter().any(|other| other.1 == *from)
        });
        if edges == before {
            break;
        }
    }
    assert!(edges.is_empty(), "{edges:#?}");
}

#[test]
fn libraries_colours_and_io_stay_where_they_belong() {
    for (module, source) in sources() {
        let (layer, name) = (layer(&module), module.join("/"));
        let only_in = |words: &str, layers: &[&str]| {
            assert!(
                !source.text.contains(words) || layers.contains(&layer.as_str()),
                "{name} has {words}"
            )
        };
        let never_in = |words: &str, layers: &[&str]| {
            assert!(
                !source.text.contains(words) || !layers.contains(&layer.as_str()),
                "{name} has {words}"
            )
        };
        only_in("eframe", &["ui", "ui/app", "ui/views", "ui/kit"]);
        only_in("clap", &["cli"]);
        for words in ["std::fs", "std::net", "reqwest", "rusqlite"] {
            never_in(
                words,
                &[
                    "schema", "wire", "run", "source", "score", "judge", "ui/views", "ui/kit",
                ],
            );
        }
        // Drawing starts no call and waits on no lock.
        for words in ["Gateway", "Mutex", "lock("] {
            never_in(words, &["ui/views", "ui/kit"]);
        }
        assert!(
            name == "ui/kit/theme" || !source.text.contains("Color32::"),
            "{name} has a colour of its own"
        );
    }
}
