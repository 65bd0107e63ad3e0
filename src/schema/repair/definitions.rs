//! Edits that move subschemas into, and out of, the root's definitions.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::offer::{Offer, Repair};
use super::restore::{ABSENT, SHAPE, Shape};
use super::{Fixer, UNROLL_DEPTH, reshape};
use crate::schema::outline::{Outline, Place};
use crate::schema::pointer::{self, is_within};
use crate::schema::view::{Draft, SchemaView, unused_name};

/// Keywords that belong to a document rather than to the value that it describes.
pub const DOCUMENT_KEYWORDS: [&str; 6] =
    ["$schema", "$id", "id", "$anchor", "$defs", "definitions"];

/// Hands out free names among the root's definitions.
struct Names {
    container: &'static str,
    taken: HashSet<String>,
    uses: HashMap<String, usize>,
}

impl Names {
    fn new(root: &Value) -> Self {
        let is_legacy =
            !root.has("$defs") && (root.has("definitions") || Draft::of(root) < Draft::Y2019);
        let container = if is_legacy { "definitions" } else { "$defs" };
        let taken = root[container]
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .cloned()
            .collect();
        Self {
            container,
            taken,
            uses: HashMap::new(),
        }
    }

    /// The pointer of a new definition, named after the last name in `origin`.
    fn claim(&mut self, origin: &str, suffix: &str) -> String {
        let is_name = |segment: &str| {
            segment.parse::<usize>().is_err()
                && !matches!(segment, "items" | "anyOf" | "oneOf" | "allOf")
        };
        let word = pointer::segments(origin)
            .rfind(|segment| is_name(segment))
            .unwrap_or("Root".into());
        let word = word.replace(|c: char| !c.is_ascii_alphanumeric(), "_") + suffix;
        let uses = self
            .uses
            .entry(word.clone())
            .and_modify(|uses| *uses += 1)
            .or_insert(1);
        let name = unused_name(
            &if *uses > 1 {
                format!("{word}{uses}")
            } else {
                word
            },
            |name| self.taken.contains(name),
        );
        self.taken.insert(name.clone());
        format!("/{}/{name}", self.container)
    }
}

fn reference(pointer: &str) -> Value {
    json!({ "$ref": pointer::to_ref(pointer) })
}

/// A copy of a subschema that can stand elsewhere in the document.
pub fn detached(schema: &Value) -> Value {
    let Value::Object(object) = schema else {
        return schema.clone();
    };
    let kept = object
        .iter()
        .filter(|(key, _)| !DOCUMENT_KEYWORDS.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

impl Fixer {
    fn define(&mut self, at: &str, schema: Value) -> Option<()> {
        let (container, name) = pointer::split_last(at)?;
        let named = self
            .root
            .as_object_mut()?
            .entry(&container[1..])
            .or_insert(json!({}));
        named.as_object_mut()?.insert(name.into_owned(), schema);
        Some(())
    }

    /// Makes every `$ref` a plain path, and points those whose target is `chosen` at a new definition.
    /// Returns where each such target is and where it must go, deepest first.
    fn repoint(&mut self, chosen: impl Fn(&Place) -> bool) -> Vec<(String, String)> {
        let before = self.root.clone();
        let outline = Outline::new(&before);
        let mut names = Names::new(&before);
        let mut moves: IndexMap<&str, String> = IndexMap::new();
        for place in &outline.places {
            let Some(Value::Object(object)) = self.root.pointer_mut(&place.pointer) else {
                continue;
            };
            if !place.pointer.is_empty() {
                // An inner `$id` would change what the new paths are relative to.
                object.retain(|key, _| !matches!(key.as_str(), "$id" | "id"));
            }
            if let Some(target) = place.target.map(|target| &outline.places[target]) {
                let path = match chosen(target) {
                    true => moves
                        .entry(&target.pointer)
                        .or_insert_with(|| names.claim(&target.pointer, "")),
                    false => &target.pointer,
                };
                object["$ref"] = pointer::to_ref(path).into();
            }
        }
        moves.sort_by_cached_key(|from, _| std::cmp::Reverse(from.matches('/').count()));
        moves
            .into_iter()
            .map(|(from, to)| (from.to_owned(), to))
            .collect()
    }

    /// Leaves every `$ref` pointing at the root or a top-level definition. Says whether any did not.
    pub(super) fn hoist_all(&mut self) -> bool {
        let outline = Outline::new(&self.root);
        let can_define = self
            .root
            .get(Names::new(&self.root).container)
            .is_none_or(Value::is_object);
        if !can_define
            || !outline
                .places
                .iter()
                .any(|place| outline.is_indirect(place))
        {
            return false;
        }
        let unused = outline.places.iter().filter(|place| place.is_definition());
        let unused: HashSet<String> = unused.map(|place| place.pointer.clone()).collect();
        for (from, to) in self.repoint(|target| !target.is_top_level()) {
            let Some((parent, name)) = pointer::split_last(&from) else {
                continue;
            };
            let schema = match self.root.pointer_mut(parent) {
                Some(Value::Object(named)) if unused.contains(&from) => named.shift_remove(&*name),
                _ => self
                    .root
                    .pointer_mut(&from)
                    .map(|old| std::mem::replace(old, reference(&to))),
            };
            schema.and_then(|schema| self.define(&to, schema));
        }
        self.changes.push(Offer::hoist().change());
        true
    }

    /// Keeps references safe from one offer, without moving the subschema that it points at.
    pub(in crate::schema) fn shelter(&mut self, offer: &Offer) {
        let changed: Vec<&str> = match &offer.repair {
            Repair::Several(offers) => offers.iter().map(|offer| offer.at.as_str()).collect(),
            repair if !repair.moves() => return,
            _ if offer.at.is_empty() => {
                self.hoist_all();
                return;
            }
            _ => vec![&offer.at],
        };
        let at_risk = |target: &Place| {
            !target.is_top_level() && changed.iter().any(|at| is_within(&target.pointer, at))
        };
        let outline = Outline::new(&self.root);
        if outline
            .places
            .iter()
            .filter_map(|place| place.target)
            .any(|target| at_risk(&outline.places[target]))
        {
            for (from, to) in self.repoint(at_risk) {
                self.root
                    .pointer(&from)
                    .map(detached)
                    .and_then(|copy| self.define(&to, copy));
            }
            self.changes.push(Offer::hoist().change());
        }
    }

    pub(super) fn extract(&mut self, at: &str) -> Option<()> {
        let mut ancestors = at
            .match_indices('/')
            .skip(1)
            .filter_map(|(end, _)| self.root.pointer(&at[..end]));
        if ancestors.any(|ancestor| ancestor["$id"].is_string() || ancestor["id"].is_string()) {
            self.repoint(|_| false);
        }
        let to = Names::new(&self.root).claim(at, "");
        let old = self.root.pointer_mut(at)?;
        let mut schema = std::mem::replace(old, reference(&to));
        if let Some(marker) = schema.as_object_mut()?.shift_remove(ABSENT) {
            old[ABSENT] = marker;
        }
        self.define(&to, schema)
    }

    pub(super) fn prune(&mut self) -> Option<()> {
        let outline = Outline::new(&self.root);
        let places = outline.places.iter().zip(outline.reachable());
        let unused = places.filter(|(place, reachable)| !reachable && place.is_top_level());
        let unused: HashSet<String> = unused.map(|(place, _)| place.pointer.clone()).collect();
        for container in ["/$defs", "/definitions"] {
            if let Some(Value::Object(named)) = self.root.pointer_mut(container) {
                named.retain(|name, _| !unused.contains(&pointer::join(container, name)));
            }
        }
        Some(())
    }

    pub(super) fn wrap_root(&mut self) -> Option<()> {
        let is_recursive = Outline::new(&self.root)
            .places
            .iter()
            .any(|place| place.target == Some(0));
        let moved = if is_recursive {
            self.repoint(|target| target.pointer.is_empty()).pop()
        } else {
            None
        };
        let inner = detached(&self.root);
        let mut wrapper = self.root.as_object().cloned().unwrap_or_default();
        wrapper.retain(|key, _| DOCUMENT_KEYWORDS.contains(&key.as_str()));
        let position = wrapper
            .values()
            .take_while(|value| value.is_string())
            .count();
        let own = json!({
            "type": "object",
            "properties": { "value": moved.as_ref().map_or_else(|| inner.clone(), |(_, to)| reference(to)) },
            "required": ["value"],
            "additionalProperties": false,
            SHAPE: Shape::Wrapper,
        });
        self.root = wrapper.into();
        reshape::put(&mut self.root, position, own);
        moved.map_or(Some(()), |(_, to)| self.define(&to, inner))
    }

    /// Copies each recursive definition once for each level, so growth is linear however they interlock.
    pub(super) fn unroll(&mut self) -> Option<()> {
        let before = self.root.clone();
        let outline = Outline::new(&before);
        let places = &outline.places;
        let mut finish = vec![0; places.len()];
        for (rank, index) in outline
            .post_order(0..places.len(), |_| true)
            .into_iter()
            .enumerate()
        {
            finish[index] = rank;
        }
        let mut refs_in: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for index in outline.cyclic_refs(|_| true) {
            let owner = outline
                .ancestors(index)
                .find(|place| place.is_top_level())?;
            refs_in.entry(&owner.pointer).or_default().push(index);
        }
        let mut names = Names::new(&before);
        let mut copies: IndexMap<(&str, usize), String> = refs_in
            .keys()
            .map(|owner| ((*owner, 1), (*owner).to_owned()))
            .collect();
        let mut next = 0;
        while let Some((&(owner, level), home)) = copies.get_index(next) {
            let home = home.clone();
            if level > 1 {
                self.define(&home, detached(before.pointer(owner)?))?;
            }
            let copy = self.root.pointer_mut(&home)?;
            // Last first, since a cut may remove a branch and renumber those after it.
            for index in refs_in.get(owner)?.iter().rev() {
                let (place, target) = (&places[*index], places[*index].target?);
                let level = level + usize::from(finish[target] >= finish[*index]);
                let target = places[target].pointer.as_str();
                if level > UNROLL_DEPTH {
                    cut(copy, &outline, place, owner.len());
                } else if let Some(schema) = copy.pointer_mut(&place.pointer[owner.len()..]) {
                    let to = copies
                        .entry((target, level))
                        .or_insert_with(|| names.claim(target, &format!("_{level}")));
                    schema["$ref"] = pointer::to_ref(to).into();
                }
            }
            next += 1;
        }
        Some(())
    }
}

/// Ends the recursion at `place`: by leaving it out where that is allowed, or else with a JSON string.
/// `copy` stands for the definition whose pointer is the first `prefix` bytes.
fn cut(copy: &mut Value, outline: &Outline, place: &Place, prefix: usize) {
    let parent = |place: &Place| place.parent.map(|parent| &outline.places[parent]);
    let holder = match parent(place) {
        Some(array) if place.keyword == "items" => array,
        _ => place,
    };
    let is_optional = parent(holder).is_some_and(|object| {
        object
            .schema
            .required()
            .all(|name| Some(name) != holder.name)
    });
    let container = holder.pointer.get(prefix..).and_then(pointer::split_last);
    match container.and_then(|(container, key)| Some((copy.pointer_mut(container)?, key))) {
        Some((Value::Object(fields), name))
            if holder.keyword == "properties" && is_optional && fields.len() > 1 =>
        {
            fields.shift_remove(&*name);
        }
        Some((Value::Array(branches), index))
            if matches!(holder.keyword, "anyOf" | "oneOf") && branches.len() > 1 =>
        {
            if let Some(index) = index.parse().ok().filter(|index| *index < branches.len()) {
                branches.remove(index);
            }
        }
        _ => {
            if let Some(part) = copy.pointer_mut(&place.pointer[prefix..]) {
                reshape::json_string(part);
            }
        }
    }
}
