//! Every subschema of a schema, found by keyword position, with its `$ref` resolved.
//! A property that is merely *named* `minimum` or `$ref` is never taken for a keyword.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::keywords::{self, Holds};
use super::pointer;
use super::view::SchemaView;

pub struct Place<'a> {
    pub pointer: String,
    pub schema: &'a Value,
    pub parent: Option<usize>,
    /// The keyword of the parent that holds this subschema.
    pub keyword: &'a str,
    /// Its key there, under `properties` or `$defs` say.
    pub name: Option<&'a str>,
    pub children: Vec<usize>,
    /// The place that its `$ref` points to.
    pub target: Option<usize>,
}

impl Place<'_> {
    pub fn is_definition(&self) -> bool {
        matches!(self.keyword, "$defs" | "definitions")
    }

    /// Whether it is the root or one of the root's definitions.
    pub fn is_top_level(&self) -> bool {
        self.pointer.is_empty() || (self.parent == Some(0) && self.is_definition())
    }

    /// Whether it applies to the same value as its parent, as an `anyOf` branch does.
    pub fn is_in_place(&self) -> bool {
        let combines = matches!(
            self.keyword,
            "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else"
        );
        combines || matches!(self.keyword, "dependentSchemas" | "dependencies")
    }
}

/// Places in document order; the root is the first.
pub struct Outline<'a> {
    pub places: Vec<Place<'a>>,
}

impl<'a> Outline<'a> {
    pub fn new(root: &'a Value) -> Self {
        let mut outline = Self { places: Vec::new() };
        outline.add(String::new(), root, None, "", None);
        if outline.places.iter().any(|place| place.schema.has("$ref")) {
            outline.resolve();
        }
        outline
    }

    fn add(
        &mut self,
        pointer: String,
        schema: &'a Value,
        parent: Option<usize>,
        keyword: &'a str,
        name: Option<&'a str>,
    ) {
        let index = self.places.len();
        self.places.push(Place {
            pointer,
            schema,
            parent,
            keyword,
            name,
            children: Vec::new(),
            target: None,
        });
        if let Some(parent) = parent {
            self.places[parent].children.push(index);
        }
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let holds = keywords::holds(keyword);
            if holds == Holds::Data {
                continue;
            }
            let base = pointer::join(&self.places[index].pointer, keyword);
            let mut add = |pointer, child: &'a Value, name| {
                if child.is_object() || child.is_boolean() {
                    self.add(pointer, child, Some(index), keyword, name);
                }
            };
            match (holds, value) {
                (Holds::Named, Value::Object(named)) => {
                    for (name, child) in named {
                        add(pointer::join(&base, name), child, Some(name));
                    }
                }
                (Holds::Schemas, Value::Array(list)) => {
                    for (index, child) in list.iter().enumerate() {
                        add(format!("{base}/{index}"), child, None);
                    }
                }
                (Holds::Schemas, child) => add(base, child, None),
                _ => {}
            }
        }
    }

    fn resolve(&mut self) {
        let root = self.places[0].schema;
        let mut by_pointer: HashMap<String, usize> = HashMap::new();
        let mut by_id: HashMap<&str, usize> = HashMap::new();
        let mut indexed = 0;
        let mut index = 0;
        while index < self.places.len() {
            for (i, place) in self.places.iter().enumerate().skip(indexed) {
                by_pointer.entry(place.pointer.clone()).or_insert(i);
                for keyword in ["$id", "id", "$anchor"] {
                    if let Some(id) = place.schema.keyword(keyword).and_then(Value::as_str) {
                        by_id.entry(id.trim_matches('#')).or_insert(i);
                    }
                }
            }
            indexed = self.places.len();
            if let Some(pointer) = self.target_pointer(index, &by_id) {
                self.places[index].target = by_pointer.get(&pointer).copied().or_else(|| {
                    // A reference may lead to where no keyword does, such as `#/components/schemas/Pet`.
                    let schema = root
                        .pointer(&pointer)
                        .filter(|found| found.is_object() || found.is_boolean())?;
                    self.add(pointer, schema, None, "$defs", None);
                    Some(indexed)
                });
            }
            index += 1;
        }
    }

    fn target_pointer(&self, index: usize, by_id: &HashMap<&str, usize>) -> Option<String> {
        let reference = self.places[index].schema.reference()?;
        let (resource, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return by_id
                .get(&*fragment)
                .map(|anchor| self.places[*anchor].pointer.clone());
        }
        if !resource.is_empty() {
            return by_id
                .get(resource)
                .map(|base| format!("{}{fragment}", self.places[*base].pointer));
        }
        // A subschema with an `$id` of its own is the base of the references inside it.
        let base = self.ancestors(index).find(|place| {
            let id = place.schema.keyword("$id").and_then(Value::as_str);
            id.is_some_and(|id| !id.starts_with('#')) && place.schema.pointer(&fragment).is_some()
        });
        Some(format!(
            "{}{fragment}",
            base.map_or("", |place| &place.pointer)
        ))
    }

    /// The place itself, then its parent, and so on.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = &Place<'a>> {
        std::iter::successors(Some(&self.places[index]), |place| {
            Some(&self.places[place.parent?])
        })
    }

    /// The places that an answer passes through next: children other than definitions, and the target.
    pub fn next(&self, index: usize) -> impl Iterator<Item = usize> {
        let place = &self.places[index];
        place
            .children
            .iter()
            .copied()
            .filter(|child| !self.places[*child].is_definition())
            .chain(place.target)
    }

    pub fn child(&self, index: usize, keyword: &str) -> Option<usize> {
        self.children(index, keyword).next()
    }

    pub fn children(&self, index: usize, keyword: &str) -> impl Iterator<Item = usize> {
        self.places[index]
            .children
            .iter()
            .copied()
            .filter(move |child| self.places[*child].keyword == keyword)
    }

    pub fn children_of(&self, place: &Place, keyword: &str) -> impl Iterator<Item = &Place<'a>> {
        place
            .children
            .iter()
            .map(|child| &self.places[*child])
            .filter(move |child| child.keyword == keyword)
    }

    /// Where a few `$ref`s in a row lead from `place`.
    pub fn follow<'b>(&'b self, place: &'b Place<'a>) -> &'b Place<'a> {
        let chain = std::iter::successors(Some(place), |place| Some(&self.places[place.target?]));
        chain.take(8).last().unwrap_or(place)
    }

    /// Whether its `$ref` resolves, but is not the plain path of the root or of a top-level definition.
    pub fn is_indirect(&self, place: &Place) -> bool {
        place
            .target
            .map(|target| &self.places[target])
            .is_some_and(|target| {
                let path = place
                    .schema
                    .reference()
                    .and_then(|address| address.strip_prefix('#'));
                !target.is_top_level()
                    || path.is_none_or(|path| {
                        percent_decode_str(path).decode_utf8_lossy() != target.pointer
                    })
            })
    }

    /// The branches of `anyOf`, or else of `oneOf`.
    pub fn branches(&self, index: usize) -> impl Iterator<Item = usize> {
        self.children(
            index,
            if self.places[index].schema.has("anyOf") {
                "anyOf"
            } else {
                "oneOf"
            },
        )
    }

    /// The places reachable from `starts`, each after everything that it leads to (cycles aside).
    pub fn post_order(
        &self,
        starts: impl Iterator<Item = usize>,
        follow: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut seen = vec![false; self.places.len()];
        let mut order = Vec::new();
        // An explicit stack: a chain of references can be far longer than the call stack is deep.
        let mut stack: Vec<(usize, bool)> = starts.map(|start| (start, false)).collect();
        stack.reverse();
        while let Some((index, done)) = stack.pop() {
            if done {
                order.push(index);
            } else if !std::mem::replace(&mut seen[index], true) {
                stack.push((index, true));
                let open = |next: &usize| {
                    !seen[*next] && (self.places[index].target == Some(*next) || follow(*next))
                };
                stack.extend(self.next(index).filter(open).map(|next| (next, false)));
            }
        }
        order
    }

    /// For each place, whether an answer can reach it.
    pub fn reachable(&self) -> Vec<bool> {
        let mut reachable = vec![false; self.places.len()];
        for index in self.post_order(0..1, |_| true) {
            reachable[index] = true;
        }
        reachable
    }

    /// The places whose `$ref` lies on a cycle that enters only children for which `follow` holds.
    pub fn cyclic_refs(&self, follow: impl Fn(usize) -> bool) -> Vec<usize> {
        let count = self.places.len();
        if self.places.iter().all(|place| place.target.is_none()) {
            return Vec::new();
        }
        let mut sources = vec![Vec::new(); count];
        for index in 0..count {
            for next in self
                .next(index)
                .filter(|next| self.places[index].target == Some(*next) || follow(*next))
            {
                sources[next].push(index);
            }
        }
        // Kosaraju's algorithm: flood the reversed graph, latest finisher first.
        let mut component = vec![usize::MAX; count];
        for start in self.post_order(0..count, follow).into_iter().rev() {
            let mut stack = vec![start];
            while let Some(index) = stack.pop() {
                if component[index] == usize::MAX {
                    component[index] = start;
                    stack.extend(&sources[index]);
                }
            }
        }
        (0..count)
            .filter(|i| {
                self.places[*i]
                    .target
                    .is_some_and(|to| component[to] == component[*i])
            })
            .collect()
    }
}
