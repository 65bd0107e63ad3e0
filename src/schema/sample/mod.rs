//! Plausible values that fit a schema, the same ones for the same seed.

mod strings;

use std::collections::HashSet;

use fastrand::Rng;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::Schema;
use super::outline::Outline;
use super::view::SchemaView;

const ATTEMPTS: usize = 60;
/// How many subschemas all attempts together may visit.
const FUEL: usize = 200_000;
/// Past this depth or this many visits, an attempt adds only what is required.
const RICH_DEPTH: usize = 5;
const RICH_VISITS: usize = 400;
const MAX_DEPTH: usize = 100;

/// A value that `schema` accepts, if one was found.
pub fn generate(schema: &Schema, seed: u64) -> Option<Value> {
    schema.validate(&Value::Null).ok()?;
    let outline = Outline::new(schema.value());
    let mut sampler = Sampler {
        outline: &outline,
        heights: heights(&outline),
        rng: Rng::with_seed(seed),
        fuel: FUEL,
        rich_until: 0,
    };
    (0..ATTEMPTS).find_map(|attempt| {
        // Smaller values have fewer ways to go wrong.
        sampler.rich_until = sampler.fuel.saturating_sub(RICH_VISITS >> (attempt / 5));
        sampler
            .value(vec![0], "", 0)
            .filter(|value| schema.accepts(value))
    })
}

/// For each place, roughly how deep its smallest value is, which steers unions out of recursion.
fn heights(outline: &Outline) -> Vec<u32> {
    let order = outline.post_order(0..1, |_| true);
    let mut heights = vec![u32::MAX; outline.places.len()];
    for index in order.iter().cycle().take(order.len() * 4).copied() {
        let place = &outline.places[index];
        let required: HashSet<&str> = place.schema.required().collect();
        let is_needed =
            |child: &usize| match (outline.places[*child].keyword, outline.places[*child].name) {
                ("properties", Some(name)) => required.contains(name),
                ("items", _) => place.schema["minItems"].as_u64() > Some(0),
                (keyword, _) => keyword == "allOf",
            };
        let needed = place
            .children
            .iter()
            .copied()
            .filter(is_needed)
            .chain(place.target)
            .map(|next| heights[next]);
        let branch = outline.branches(index).map(|branch| heights[branch]).min();
        let may_be_null = place.schema.types().contains(&"null");
        heights[index] = if may_be_null {
            0
        } else {
            needed.chain(branch).max().unwrap_or(0).saturating_add(1)
        };
    }
    heights
}

struct Sampler<'a> {
    outline: &'a Outline<'a>,
    heights: Vec<u32>,
    rng: Rng,
    fuel: usize,
    rich_until: usize,
}

/// The subschemas that one value must all fit.
struct Parts<'a>(Vec<&'a Value>);

impl<'a> Parts<'a> {
    fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |part| part.get(keyword))
    }

    fn text(&self, keyword: &str) -> Option<&'a str> {
        self.all(keyword).find_map(Value::as_str)
    }

    /// The range that `minX` and `maxX` leave.
    fn counts(&self, noun: &str) -> (usize, usize) {
        let bounds = |side: &str| {
            Vec::from_iter(
                self.all(&format!("{side}{noun}"))
                    .filter_map(Value::as_f64)
                    .map(|n| n as usize),
            )
        };
        (
            bounds("min").into_iter().max().unwrap_or(0),
            bounds("max").into_iter().min().unwrap_or(usize::MAX),
        )
    }

    fn types(&self) -> Vec<&'a str> {
        let declared: Vec<Vec<&str>> = self
            .0
            .iter()
            .map(|part| part.types())
            .filter(|types| !types.is_empty())
            .collect();
        let allows = |types: &Vec<&str>, name: &str| {
            types.contains(&name) || (name == "integer" && types.contains(&"number"))
        };
        match declared.is_empty() {
            true => self
                .0
                .iter()
                .flat_map(|part| {
                    part.implied_types()
                        .into_iter()
                        .chain(part.has("required").then_some("object"))
                })
                .collect(),
            false => declared
                .concat()
                .into_iter()
                .filter(|name| declared.iter().all(|types| allows(types, name)))
                .collect(),
        }
    }
}

impl<'a> Sampler<'a> {
    fn is_rich(&self, depth: usize) -> bool {
        depth < RICH_DEPTH && self.fuel > self.rich_until
    }

    fn value(&mut self, mut places: Vec<usize>, name: &str, depth: usize) -> Option<Value> {
        if depth >= MAX_DEPTH {
            return None;
        }
        self.fuel = self.fuel.checked_sub(1)?;
        self.expand(&mut places, depth)?;
        let parts = Parts(
            places
                .iter()
                .map(|index| self.outline.places[*index].schema)
                .collect(),
        );
        if parts.0.iter().any(|part| **part == false) {
            return None;
        }
        let mut types = parts.types();
        let literals = parts.all("enum").filter_map(Value::as_array).flatten();
        let literals: Vec<&Value> = literals
            .filter(|value| !value.is_null() || types.is_empty() || types.contains(&"null"))
            .collect();
        let shared = |value: &&Value| {
            parts
                .all("enum")
                .skip(1)
                .all(|other| other.as_array().is_some_and(|other| other.contains(value)))
        };
        let literal = (0..8)
            .find_map(|_| self.rng.choice(&literals).copied().filter(shared))
            .or(literals.first().copied());
        if let Some(literal) = parts.all("const").next().or(literal) {
            return Some(literal.clone());
        }
        if types.contains(&"null") && (!self.is_rich(depth) || self.rng.u8(..6) == 0) {
            return Some(Value::Null);
        }
        types.sort_by_key(|kind| *kind == "null");
        let choices = types.iter().filter(|kind| **kind != "null").count().max(1);
        match types
            .get(self.rng.usize(..choices))
            .copied()
            .unwrap_or("string")
        {
            "object" => self.object(&places, &parts, depth),
            "array" => self.array(&places, &parts, name, depth),
            "boolean" => Some(self.rng.bool().into()),
            "null" => Some(Value::Null),
            "string" => self.string(&parts, name).map(Value::from),
            kind => self.number(&parts, name, kind == "integer"),
        }
    }

    /// Adds what else applies to the same value: targets, `allOf` members and one branch of each union.
    fn expand(&mut self, places: &mut Vec<usize>, depth: usize) -> Option<()> {
        let outline = self.outline;
        let mut seen: HashSet<usize> = places.iter().copied().collect();
        let mut next = 0;
        while let Some(index) = places.get(next).copied() {
            self.fuel = self.fuel.checked_sub(1)?;
            let mut more: Vec<usize> = outline
                .children(index, "allOf")
                .chain(outline.places[index].target)
                .collect();
            for union in ["anyOf", "oneOf"] {
                let mut branches: Vec<usize> = outline.children(index, union).collect();
                let is_null = |branch: &usize| outline.places[*branch].schema["type"] == "null";
                if !self.is_rich(depth) && (depth >= RICH_DEPTH || self.rng.bool()) {
                    let lowest = branches.iter().map(|branch| self.heights[*branch]).min();
                    branches.retain(|branch| Some(self.heights[*branch]) == lowest);
                } else if !branches.iter().all(is_null) && self.rng.u8(..3) > 0 {
                    branches.retain(|branch| !is_null(branch));
                }
                more.extend(self.rng.choice(branches));
            }
            for keyword in ["then", "else"] {
                if let Some(branch) = outline.child(index, keyword)
                    && self.rng.bool()
                {
                    more.push(branch);
                }
            }
            places.extend(more.into_iter().filter(|index| seen.insert(*index)));
            next += 1;
        }
        Some(())
    }

    fn below(&self, places: &[usize], keyword: &str) -> Vec<usize> {
        places
            .iter()
            .flat_map(|index| self.outline.children(*index, keyword))
            .collect()
    }

    fn object(&mut self, places: &[usize], parts: &Parts, depth: usize) -> Option<Value> {
        let outline = self.outline;
        let mut fields: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for child in self.below(places, "properties") {
            fields
                .entry(outline.places[child].name?)
                .or_default()
                .push(child);
        }
        let extra = self.below(places, "additionalProperties");
        let is_map = fields.is_empty();
        let required: indexmap::IndexSet<&str> =
            parts.0.iter().flat_map(|part| part.required()).collect();
        for name in &required {
            fields.entry(name).or_insert_with(|| extra.clone());
        }
        let (fewest, most) = parts.counts("Properties");
        let mut spare = most.saturating_sub(required.len());
        let mut object = Map::new();
        for (name, places) in fields {
            if required.contains(name) {
                object.insert(name.to_owned(), self.value(places, name, depth + 1)?);
            } else if spare > 0
                && (object.len() < fewest || (self.is_rich(depth) && self.rng.u8(..4) > 0))
            {
                spare -= 1;
                object.extend(
                    self.value(places, name, depth + 1)
                        .map(|value| (name.to_owned(), value)),
                );
            }
        }
        let patterns = self.below(places, "patternProperties");
        let has_values =
            !patterns.is_empty() || parts.all("additionalProperties").any(Value::is_object);
        let wanted = if is_map && has_values && self.is_rich(depth) {
            fewest.max(2).min(most)
        } else {
            fewest
        };
        for _ in 0..wanted.saturating_sub(object.len()) {
            let (key, places) = match self.rng.choice(&patterns) {
                Some(child) => (
                    strings::matching(outline.places[*child].name?, 1, &mut self.rng)?,
                    vec![*child],
                ),
                None => (
                    self.value(self.below(places, "propertyNames"), "key", depth + 1)?
                        .as_str()?
                        .to_owned(),
                    extra.clone(),
                ),
            };
            let value = self.value(places, &key, depth + 1)?;
            object.entry(key).or_insert(value);
        }
        Some(object.into())
    }

    fn array(
        &mut self,
        places: &[usize],
        parts: &Parts,
        name: &str,
        depth: usize,
    ) -> Option<Value> {
        let is_legacy = parts.all("items").any(Value::is_array);
        let tuple = self.below(places, if is_legacy { "items" } else { "prefixItems" });
        let rest = self.below(
            places,
            if is_legacy {
                "additionalItems"
            } else {
                "items"
            },
        );
        let contains = self.below(places, "contains");
        let (fewest, most) = parts.counts("Items");
        let is_open = tuple.is_empty()
            && self.is_rich(depth)
            && parts.all("items").all(|items| *items != false);
        let wanted = if is_open {
            self.rng.usize(1..=3)
        } else {
            tuple.len()
        };
        let is_unique = parts.all("uniqueItems").any(|unique| *unique == true);
        let (mut items, mut seen) = (Vec::new(), HashSet::new());
        for position in 0..wanted.max(fewest).max(contains.len()).min(most) {
            let mut places = tuple
                .get(position)
                .map_or_else(|| rest.clone(), |member| vec![*member]);
            if position == 0 {
                places.extend(&contains);
            }
            let mut fresh = (0..20).map_while(|_| self.value(places.clone(), name, depth + 1));
            match fresh.find(|item| !is_unique || seen.insert(item.to_string())) {
                Some(item) => items.push(item),
                None if position < fewest => return None,
                None => break,
            }
        }
        Some(items.into())
    }

    fn string(&mut self, parts: &Parts, name: &str) -> Option<String> {
        let (shortest, longest) = parts.counts("Length");
        self.fuel = self.fuel.checked_sub(shortest / 16)?;
        let formatted = parts
            .text("format")
            .and_then(|format| strings::formatted(format, &mut self.rng));
        if let Some(pattern) = parts.text("pattern")
            && (formatted.is_none() || self.rng.bool())
        {
            let mut tries = (0..12).map_while(|stretch| {
                strings::matching(pattern, shortest * (stretch % 3) / 2, &mut self.rng)
            });
            let found = tries.find(|text| (shortest..=longest).contains(&text.chars().count()));
            self.fuel = self
                .fuel
                .checked_sub(found.as_ref().map_or(0, String::len) / 16)?;
            return found.or(formatted);
        }
        if parts
            .all("description")
            .filter_map(Value::as_str)
            .any(|text| text.contains(super::repair::JSON_TEXT))
        {
            return Some("{}".to_owned());
        }
        formatted.or_else(|| Some(strings::named(name, shortest, longest, &mut self.rng)))
    }

    fn number(&mut self, parts: &Parts, name: &str, is_integer: bool) -> Option<Value> {
        let step = parts
            .all("multipleOf")
            .find_map(Value::as_f64)
            .filter(|step| !is_integer || step.fract() == 0.0);
        let bounds = |keywords: [&str; 2]| {
            Vec::from_iter(
                keywords
                    .iter()
                    .flat_map(|keyword| parts.all(keyword))
                    .filter_map(Value::as_f64),
            )
        };
        let low = bounds(["minimum", "exclusiveMinimum"])
            .into_iter()
            .reduce(f64::max);
        let high = bounds(["maximum", "exclusiveMaximum"])
            .into_iter()
            .reduce(f64::min);
        let usual = if name.contains("year") { 1990.0 } else { 1.0 };
        let (low, high) = (low.unwrap_or(f64::MIN), high.unwrap_or(f64::MAX));
        // A window of ordinary numbers, moved to lie inside the bounds.
        let from = if high - low <= 100.0 {
            low
        } else {
            f64::min(usual, high - 40.0).max(low)
        };
        let to = if high - low <= 100.0 {
            high
        } else {
            from + 40.0
        };
        let step = step.unwrap_or(if is_integer {
            1.0
        } else {
            10_f64.powf(((to - from) / 100.0).log10().floor().max(-9.0))
        });
        let is_open = |keyword: &str, bound: f64| {
            parts
                .all(keyword)
                .any(|value| *value == true || value.as_f64() == Some(bound))
        };
        let first = if is_open("exclusiveMinimum", from) {
            (from / step).floor() + 1.0
        } else {
            (from / step).ceil()
        };
        let last = if is_open("exclusiveMaximum", to) {
            (to / step).ceil() - 1.0
        } else {
            (to / step).floor()
        };
        let number = (first + (self.rng.f64() * (last - first + 1.0).max(0.0)).floor()) * step;
        // Printing and parsing drops the noise that multiplying leaves in the last digits.
        let number: f64 = format!("{number:.10}").parse().ok()?;
        Some(if number.fract() == 0.0 && number.abs() < 9e18 {
            json!(number as i64)
        } else {
            json!(number)
        })
    }
}
