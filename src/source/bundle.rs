//! Copies what a schema's `$ref`s lead to into its definitions, so that it stands alone.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::found::{Found, Part, Purpose, Referred, Unresolved};
use crate::schema::outline::Outline;
use crate::schema::view::{SchemaView, unused_name};
use crate::schema::{legacy, pointer};

pub enum Located {
    /// The schema's own file.
    Own,
    Other(Arc<Referred>),
    /// A URL that no file of the project has as its `$id`. It is never fetched.
    Remote,
}

/// Finds the file that a `$ref` names, given the file that holds the `$ref` (`None` for the schema's own), that file's `$id`, and the address.
pub type Locate<'a> = &'a dyn Fn(Option<&Path>, Option<&str>, &str) -> Result<Located, String>;

/// `file` is the content of the file that `found` is in.
pub fn bundle(found: &mut Found, file: &Value, locate: Locate) {
    let leads_elsewhere =
        |address: &str| found.purpose == Purpose::Component || !address.starts_with('#');
    if !has_reference(found.written.value(), &leads_elsewhere) {
        return;
    }
    let mut root = found.written.value().clone();
    let section = section(&root);
    let taken = root[section]
        .as_object()
        .into_iter()
        .flat_map(|defined| defined.keys().cloned())
        .collect();
    let mut bundler = Bundler {
        found,
        file,
        locate,
        section,
        taken,
        known: HashMap::new(),
        parts: Vec::new(),
        unresolved: Vec::new(),
    };
    bundler.redirect(&mut root, None, "");
    let mut added = Map::new();
    // Each part may add more.
    while let Some(part) = bundler.parts.get(added.len()).cloned() {
        let mut copy = bundler
            .content(part.file.as_ref())
            .pointer(&part.pointer)
            .cloned()
            .unwrap_or_default();
        if let Some(members) = copy.as_object_mut() {
            // Its own definitions become parts too, as far as they are used.
            members.retain(|key, _| {
                !matches!(
                    key.as_str(),
                    "$id" | "id" | "$schema" | "$defs" | "definitions" | "$anchor"
                )
            });
        }
        bundler.redirect(
            &mut copy,
            part.file.as_ref(),
            &pointer::join(&format!("/{section}"), &part.name),
        );
        added.insert(part.name, copy);
    }
    if !added.is_empty()
        && let Some(members) = root.as_object_mut()
        && let Value::Object(defined) = members.entry(section).or_insert(Map::new().into())
    {
        defined.extend(added);
    }
    let Bundler {
        parts, unresolved, ..
    } = bundler;
    if found.is_legacy {
        legacy::to_json_schema(&mut root);
    }
    found.schema = found.written.rewritten(root);
    (found.parts, found.unresolved) = (parts, unresolved);
}

/// A quick look, which spares most schemas the copy.
fn has_reference(value: &Value, leads_elsewhere: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::Array(items) => items
            .iter()
            .any(|item| has_reference(item, leads_elsewhere)),
        Value::Object(members) => members.iter().any(|(key, member)| match member {
            Value::String(address) => key == "$ref" && leads_elsewhere(address),
            _ => has_reference(member, leads_elsewhere),
        }),
        _ => false,
    }
}

/// The keyword that holds the definitions of `root`.
pub(super) fn section(root: &Value) -> &'static str {
    if root.has("definitions") && !root.has("$defs") {
        "definitions"
    } else {
        "$defs"
    }
}

struct Bundler<'a> {
    found: &'a Found,
    file: &'a Value,
    locate: Locate<'a>,
    section: &'static str,
    taken: HashSet<String>,
    /// The name of each part, by its file and pointer.
    known: HashMap<(Option<PathBuf>, String), String>,
    parts: Vec<Part>,
    unresolved: Vec<Unresolved>,
}

impl<'a> Bundler<'a> {
    fn content<'b>(&self, file: Option<&'b Arc<Referred>>) -> &'b Value
    where
        'a: 'b,
    {
        file.map_or(self.file, |file| &file.document.value)
    }

    /// Points each `$ref` of `schema`, which comes from `file` and will stand at `at`, into the bundle.
    fn redirect(&mut self, schema: &mut Value, file: Option<&Arc<Referred>>, at: &str) {
        let is_self_contained = at.is_empty() && self.found.purpose != Purpose::Component;
        let mut references = Vec::new();
        for place in Outline::new(schema).places {
            if let Some(address) = place.schema.reference()
                && !(is_self_contained && (place.target.is_some() || address.starts_with('#')))
            {
                references.push((pointer::join(&place.pointer, "$ref"), address.to_owned()));
            }
        }
        for (place, address) in references {
            match (self.follow(file, &address), schema.pointer_mut(&place)) {
                (Ok(Some(target)), Some(slot)) => *slot = pointer::to_ref(&target).into(),
                (Ok(_), _) => {}
                (Err(why), _) => self.unresolved.push(Unresolved {
                    pointer: format!("{at}{place}"),
                    address,
                    why,
                }),
            }
        }
    }

    /// The pointer of the target within the bundle.
    fn follow(
        &mut self,
        from: Option<&Arc<Referred>>,
        address: &str,
    ) -> Result<Option<String>, String> {
        let (resource, fragment) = address.split_once('#').unwrap_or((address, ""));
        let file = if resource.is_empty() {
            from.cloned()
        } else {
            let id = self.content(from)["$id"].as_str();
            match (self.locate)(from.map(|file| file.path.as_path()), id, resource)? {
                Located::Own => None,
                Located::Other(file) => Some(file),
                Located::Remote => return Ok(None),
            }
        };
        let target = target_in(
            self.content(file.as_ref()),
            &percent_decode_str(fragment).decode_utf8_lossy(),
        )?;
        let own = self.found.place.pointer();
        if file.is_none() && pointer::is_within(&target, own) {
            return Ok(Some(target[own.len()..].to_owned()));
        }
        let key = (file.as_ref().map(|file| file.path.clone()), target.clone());
        let name = self.known.entry(key).or_insert_with(|| {
            let name = unused_name(&name_for(resource, &target), |name| {
                self.taken.contains(name)
            });
            self.taken.insert(name.clone());
            self.parts.push(Part {
                name: name.clone(),
                file,
                pointer: target,
                address: address.to_owned(),
            });
            name
        });
        Ok(Some(pointer::join(&format!("/{}", self.section), name)))
    }
}

/// The pointer that `fragment` stands for in `content`.
fn target_in(content: &Value, fragment: &str) -> Result<String, String> {
    if fragment.is_empty() && !super::kind::is_schema(content) && !content.has("$id") {
        return Err("that file holds no schema".into());
    } else if fragment.is_empty() || fragment.starts_with('/') {
        return match content.pointer(fragment) {
            Some(Value::Object(_) | Value::Bool(_)) => Ok(fragment.to_owned()),
            _ => Err(format!("there is no schema at #{fragment}")),
        };
    }
    let is_anchor =
        |schema: &Value| schema["$anchor"] == fragment || schema["$id"] == format!("#{fragment}");
    let anchored = Outline::new(content)
        .places
        .into_iter()
        .find(|place| is_anchor(place.schema));
    anchored
        .map(|place| place.pointer)
        .ok_or_else(|| format!("there is no anchor {fragment}"))
}

fn name_for(resource: &str, target: &str) -> String {
    match pointer::split_last(target) {
        Some((_, last)) => last.into_owned(),
        None => {
            let file = resource.rsplit(['/', ':']).next().unwrap_or_default();
            crate::wire::safe_name(file.split('.').next().unwrap_or_default())
        }
    }
}

/// Replaces each `$ref` of `schema` for which `new_address` has another.
pub(super) fn readdress(schema: &mut Value, new_address: impl Fn(&str) -> Option<String>) {
    let places = Outline::new(schema).places.into_iter();
    let changes: Vec<(String, String)> = places
        .filter_map(|place| Some((place.pointer, new_address(place.schema.reference()?)?)))
        .collect();
    for (at, address) in changes {
        if let Some(holder) = schema.pointer_mut(&at) {
            holder["$ref"] = address.into();
        }
    }
}
