//! Size limits. Everything is counted as written, once, except depth, which follows references.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde_json::Value;

use super::{Gauge, Linter, fault};
use crate::schema::code::Code;
use crate::schema::dialect::{Dialect, Measure};
use crate::schema::outline::{Outline, Place};
use crate::schema::pointer::join;
use crate::schema::repair::Offer;
use crate::schema::text::grouped;
use crate::schema::view::SchemaView;

const MEASURES: [(Measure, &str); 7] = [
    (Measure::Properties, "properties"),
    (Measure::Depth, "levels of nesting"),
    (Measure::EnumValues, "enum values"),
    (Measure::Characters, "characters in names and values"),
    (Measure::EnumCharacters, "characters in one wide enum"),
    (Measure::Optional, "optional properties"),
    (Measure::Unions, "union-typed properties"),
];

/// The limit on one enum's characters applies above this many values.
const WIDE_ENUM: usize = 250;

/// A place and what it adds to a measure.
type Share<'a> = (&'a Place<'a>, usize);

impl<'a> Linter<'a> {
    pub(super) fn limits(&mut self) {
        for (measure, name) in MEASURES {
            let mut counted = None;
            for &dialect in self.hosted {
                let rules = dialect.rules();
                let Some(&limit) = rules.limits.get(&measure) else {
                    continue;
                };
                let shares = counted.get_or_insert_with(|| shares(self.outline, measure));
                let amounts = shares.iter().map(|share| share.1);
                let is_peak = matches!(measure, Measure::Depth | Measure::EnumCharacters);
                let used = if is_peak {
                    amounts.max().unwrap_or(0)
                } else {
                    amounts.sum()
                };
                self.report.gauges.push(Gauge {
                    dialect,
                    name,
                    used,
                    limit,
                });
                if used > limit {
                    let (pointer, fix) = self.excess(dialect, measure, shares, used);
                    let what = format!(
                        "more than {} {name}; this schema has {}",
                        grouped(limit),
                        grouped(used)
                    );
                    self.push(
                        dialect,
                        &rules.faults[&Code::Limit],
                        Code::Limit,
                        fault(pointer, what, fix),
                    );
                }
                if measure == Measure::Depth {
                    self.deep_text(limit);
                }
            }
        }
    }

    /// Where to point at an exceeded limit, and how to get back under it.
    fn excess(
        &self,
        dialect: Dialect,
        measure: Measure,
        shares: &[Share<'a>],
        used: usize,
    ) -> (String, Option<Offer>) {
        let (plan, limit) = (self.plan, dialect.rules().limits[&measure]);
        match measure {
            Measure::Depth => {
                let too_deep = shares.iter().filter(|share| share.1 == limit + 1);
                let offers = too_deep.clone().map(|share| plan.json_string(share.0));
                let pointer = too_deep
                    .map(|share| share.0.pointer.clone())
                    .next()
                    .unwrap_or_default();
                (
                    pointer,
                    Offer::several(
                        format!("Turn objects below level {limit} into JSON strings"),
                        offers,
                    ),
                )
            }
            Measure::EnumValues | Measure::EnumCharacters => {
                let mut widest = shares.to_vec();
                widest.sort_by_key(|share| Reverse(share.1));
                let mut left = used;
                let dropped = widest.iter().take_while(|share| {
                    let is_over = if measure == Measure::EnumValues {
                        left > limit
                    } else {
                        share.1 > limit
                    };
                    left = left.saturating_sub(share.1);
                    is_over
                });
                let offers = dropped.map(|share| plan.describe(share.0, "enum"));
                let fix = Offer::several(
                    "Move the widest enums into their descriptions".into(),
                    offers,
                );
                (join(&widest[0].0.pointer, "enum"), plan.prune().or(fix))
            }
            Measure::Optional => {
                // Null can stand in for absence only while the limit on unions has room.
                let unions = dialect
                    .rules()
                    .limits
                    .get(&Measure::Unions)
                    .copied()
                    .unwrap_or(usize::MAX);
                let room = unions.saturating_sub(self::shares(self.outline, Measure::Unions).len());
                let offers = shares[limit..]
                    .iter()
                    .enumerate()
                    .map(|(rank, share)| plan.require(share.0, rank < room));
                (
                    String::new(),
                    Offer::several(
                        format!("Require all but the first {limit} optional properties"),
                        offers,
                    ),
                )
            }
            Measure::Unions => {
                // Giving up null costs less than giving up a choice of types, so those go first.
                let mut offers: Vec<_> = shares
                    .iter()
                    .rev()
                    .map(|share| plan.single_type(share.0))
                    .collect();
                offers.sort_by_key(|offer| offer.meaning);
                offers.truncate(used - limit);
                (
                    String::new(),
                    Offer::several(
                        format!("Give {} properties a single type", used - limit),
                        offers,
                    ),
                )
            }
            Measure::Properties | Measure::Characters => (String::new(), plan.prune()),
        }
    }

    /// Notes nesting that passes the limit only when arrays and unions count as levels too.
    fn deep_text(&mut self, limit: usize) {
        let (places, plan) = (&self.outline.places, self.plan);
        let mut depths = vec![0; places.len()];
        for (index, place) in places.iter().enumerate() {
            depths[index] = place.parent.map_or(0, |parent| depths[parent] + 1);
            // Some checkers count each name in a list of types as a further level.
            if depths[index] == limit
                && (!place.children.is_empty() || place.schema.list("type").len() > 1)
            {
                let what =
                    format!("more than {limit} levels of subschemas, counting arrays and unions");
                self.flag(Code::DeepText, || {
                    fault(&place.pointer, &what, plan.extract(place))
                });
            }
        }
    }
}

fn shares<'a>(outline: &'a Outline<'a>, measure: Measure) -> Vec<Share<'a>> {
    let places = &outline.places;
    let reachable = match measure {
        Measure::Optional | Measure::Unions => outline.reachable(),
        _ => Vec::new(),
    };
    let levels = if measure == Measure::Depth {
        levels(outline)
    } else {
        Vec::new()
    };
    let mut required = HashSet::new();
    let amount = |(index, place): (usize, &'a Place<'a>)| {
        let (schema, is_field) = (place.schema, place.keyword == "properties");
        let amount = match measure {
            Measure::Properties => is_field.into(),
            Measure::Depth => levels[index],
            Measure::EnumValues => schema.list("enum").len(),
            Measure::Characters => {
                let name = match place.name {
                    Some(name) if is_field || place.is_definition() => name,
                    _ => "",
                };
                name.chars().count()
                    + characters(schema.list("enum").iter().chain(schema.keyword("const")))
            }
            Measure::EnumCharacters if schema.list("enum").len() > WIDE_ENUM => {
                characters(schema.list("enum").iter())
            }
            Measure::EnumCharacters => 0,
            Measure::Optional => {
                required.extend(schema.required().map(|name| (Some(index), Some(name))));
                (is_field && reachable[index] && !required.contains(&(place.parent, place.name)))
                    .into()
            }
            Measure::Unions => (is_field
                && reachable[index]
                && (schema.has("anyOf") || schema.list("type").len() > 1))
                .into(),
        };
        (place, amount)
    };
    places
        .iter()
        .enumerate()
        .map(amount)
        .filter(|share| share.1 > 0)
        .collect()
}

fn characters<'a>(values: impl Iterator<Item = &'a Value>) -> usize {
    values
        .filter_map(Value::as_str)
        .map(|text| text.chars().count())
        .sum()
}

/// For each object, the most objects on a path from the root to it. Recursion adds nothing.
fn levels(outline: &Outline) -> Vec<usize> {
    let cyclic: HashSet<usize> = outline.cyclic_refs(|_| true).into_iter().collect();
    let mut above = vec![0; outline.places.len()];
    let mut levels = above.clone();
    for index in outline.post_order(0..1, |_| true).into_iter().rev() {
        let place = &outline.places[index];
        let is_object = place.schema.is_object_schema();
        let level = above[index] + usize::from(is_object);
        levels[index] = if is_object { level } else { 0 };
        for next in outline.next(index) {
            let is_target = place.target == Some(next);
            if !is_target || !cyclic.contains(&index) {
                let same_value = is_target || outline.places[next].is_in_place();
                above[next] = above[next].max(if same_value { above[index] } else { level });
            }
        }
    }
    levels
}
