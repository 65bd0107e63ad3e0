//! Walks an expected value and a given one together, and marks each plain value in them.

use serde_json::Value;

use super::equality::same;
use super::pairing;
use super::tally::{Mark, Tally};
use crate::run::{Matching, Matchings};
use crate::schema::pointer;

/// Longer lists than make this many pairs are taken in their order.
const MAX_PAIRS: usize = 4_000_000;

/// One value of a case, or of its answer.
#[derive(Clone, Debug)]
pub struct Scored {
    /// As in `lines[].total`.
    pub field: String,
    pub mark: Mark,
    pub expected: Value,
    pub given: Value,
    /// The key of the case's `expect` that it is under.
    pub key: String,
    /// Its pointer in the answer. For an item that the answer lacks, its place among the expected ones.
    pub at: String,
    pub correction: Correction,
}

/// What would make the label agree with the answer. Pointers are within the key's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Correction {
    Set(String, Value),
    Append(String, Value),
    Remove(String),
}

/// An expected value, with how each of its parts is named and matched.
pub struct Wanted<'a> {
    value: &'a Value,
    field: String,
    matching: Matching,
    parts: Vec<(&'a str, Wanted<'a>)>,
}

/// Null, an empty string and a missing key are all no value.
pub fn is_none(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("")
}

pub fn member_name(field: &str, key: &str) -> String {
    if field.is_empty() {
        key.to_owned()
    } else {
        format!("{field}.{key}")
    }
}

fn own_matching(inherited: Matching, field: &str, matchings: &Matchings) -> Matching {
    matchings
        .get(field)
        .map_or(inherited, |own| inherited.with(*own))
}

impl<'a> Wanted<'a> {
    pub fn new(
        value: &'a Value,
        field: String,
        inherited: Matching,
        matchings: &Matchings,
    ) -> Self {
        let matching = own_matching(inherited, &field, matchings);
        let part = |value, field| Self::new(value, field, matching, matchings);
        let parts = match value {
            Value::Array(items) => items
                .iter()
                .map(|item| ("", part(item, format!("{field}[]"))))
                .collect(),
            Value::Object(members) => members
                .iter()
                .map(|(key, member)| (key.as_str(), part(member, member_name(&field, key))))
                .collect(),
            _ => Vec::new(),
        };
        Self {
            value,
            field,
            matching,
            parts,
        }
    }

    /// Whether `given` is this and no more, with lists in their order unless they may be in any.
    pub fn is_met_by(&self, given: &Value, matchings: &Matchings) -> bool {
        match (self.value, given) {
            _ if self.matching.not_scored => true,
            (Value::Array(_), Value::Array(items)) if items.len() == self.parts.len() => {
                let meets = |row: usize, column: usize| {
                    self.parts[row].1.is_met_by(&items[column], matchings)
                };
                let in_any_order = || {
                    let pairs = pairing::best(items.len(), items.len(), |row, column| {
                        meets(row, column).into()
                    });
                    pairs
                        .into_iter()
                        .enumerate()
                        .all(|(row, column)| column.is_some_and(|column| meets(row, column)))
                };
                (0..items.len()).all(|index| meets(index, index))
                    || (self.matching.any_order
                        && items.len().pow(2) <= MAX_PAIRS
                        && in_any_order())
            }
            (Value::Object(wanted), Value::Object(members)) => {
                let is_spared = |key: &str| {
                    matchings
                        .get(&member_name(&self.field, key))
                        .is_some_and(|own| own.not_scored)
                };
                self.parts.iter().all(|(key, part)| {
                    members
                        .get(*key)
                        .map_or(part.matching.not_scored, |member| {
                            part.is_met_by(member, matchings)
                        })
                }) && members
                    .keys()
                    .all(|key| wanted.contains_key(key) || is_spared(key))
            }
            (Value::Array(_) | Value::Object(_), _) => false,
            (wanted, given) => same(wanted, given, &self.matching),
        }
    }

    /// The mark of a value that has no parts.
    fn mark(&self, given: &Value) -> Mark {
        match (is_none(self.value), has_values(given)) {
            (true, false) => Mark::Absent,
            (true, true) => Mark::Invented,
            (false, false) => Mark::Omitted,
            (false, true) if same(self.value, given, &self.matching) => Mark::Right,
            (false, true) => Mark::Wrong,
        }
    }

    /// Roughly what [`Marker`] would find, with nothing allocated. It is called for every pair of items.
    fn count(&self, given: &Value, tally: &mut Tally) {
        match self.value {
            _ if self.matching.not_scored => {}
            Value::Object(_) => {
                for (key, part) in &self.parts {
                    part.count(&given[*key], tally);
                }
            }
            Value::Array(_) => {
                let items = given.as_array().map_or(&[][..], Vec::as_slice);
                for ((_, part), paired) in self.parts.iter().zip(self.pair(items)) {
                    part.count(paired.map_or(&Value::Null, |index| &items[index]), tally);
                }
            }
            _ => tally.add(self.mark(given)),
        }
    }

    /// For each expected item, the given one that it goes with.
    fn pair(&self, items: &[Value]) -> Vec<Option<usize>> {
        let tally = |row: usize, column: usize| {
            let mut tally = Tally::default();
            self.parts[row].1.count(&items[column], &mut tally);
            tally
        };
        let count = self.parts.len();
        let is_right_in_order =
            || count <= items.len() && (0..count).all(|index| tally(index, index).faults() == 0);
        if count * items.len() > MAX_PAIRS || count.max(items.len()) == 1 || is_right_in_order() {
            return (0..count)
                .map(|index| (index < items.len()).then_some(index))
                .collect();
        }
        // The most right values; of equals, the most that are rightly absent, and then the items' own order.
        pairing::best(count, items.len(), |row, column| {
            let tally = tally(row, column);
            (i64::from(tally.right) << 36)
                + (i64::from(tally.absent) << 16)
                + i64::from(row == column)
        })
    }
}

fn has_values(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_values),
        Value::Object(members) => members.values().any(has_values),
        plain => !is_none(plain),
    }
}

/// As [`each_leaf`], for those that are a value.
pub fn each_value(
    value: &Value,
    field: &str,
    at: &str,
    visit: &mut impl FnMut(&str, &str, &Value),
) {
    each_leaf(value, field, at, &mut |field, at, leaf| {
        if !is_none(leaf) && !leaf.is_array() {
            visit(field, at, leaf)
        }
    });
}

/// Visits each plain value and empty list with its field and its pointer.
pub fn each_leaf(value: &Value, field: &str, at: &str, visit: &mut impl FnMut(&str, &str, &Value)) {
    match value {
        Value::Array(items) if !items.is_empty() => {
            let field = format!("{field}[]");
            for (index, item) in items.iter().enumerate() {
                each_leaf(item, &field, &format!("{at}/{index}"), visit);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                each_leaf(
                    member,
                    &member_name(field, key),
                    &pointer::join(at, key),
                    visit,
                );
            }
        }
        leaf => visit(field, at, leaf),
    }
}

/// Lists the marks under one key of a case's `expect`.
pub struct Marker<'a> {
    pub key: &'a str,
    pub matchings: &'a Matchings,
    pub marks: &'a mut Vec<Scored>,
}

impl Marker<'_> {
    /// `label_at` is the pointer of `wanted` within the key's value, and `at` that of `given` in the answer.
    pub fn walk(&mut self, wanted: &Wanted, given: &Value, label_at: &str, at: &str) {
        let set = || Correction::Set(label_at.to_owned(), given.clone());
        match (wanted.value, given) {
            _ if wanted.matching.not_scored => {}
            (Value::Object(_), Value::Object(_)) => {
                for (key, part) in &wanted.parts {
                    self.walk(
                        part,
                        &given[*key],
                        &pointer::join(label_at, key),
                        &pointer::join(at, key),
                    );
                }
            }
            (Value::Array(_), Value::Array(items)) => self.list(wanted, items, label_at, at),
            (Value::Object(_) | Value::Array(_), _) => {
                self.omit(wanted, at, &set());
                self.invent(&wanted.field, given, at, &set());
            }
            (none, Value::Object(_) | Value::Array(_)) if is_none(none) && has_values(given) => {
                self.invent(&wanted.field, given, at, &set())
            }
            _ => self.push(
                &wanted.field,
                wanted.mark(given),
                wanted.value,
                given,
                at,
                set(),
            ),
        }
    }

    fn list(&mut self, wanted: &Wanted, items: &[Value], label_at: &str, at: &str) {
        let mut is_paired = vec![false; items.len()];
        for (row, ((_, part), paired)) in wanted.parts.iter().zip(wanted.pair(items)).enumerate() {
            let item_at = format!("{label_at}/{row}");
            match paired {
                Some(index) => {
                    is_paired[index] = true;
                    self.walk(part, &items[index], &item_at, &format!("{at}/{index}"));
                }
                None => self.omit(part, &format!("{at}/{row}"), &Correction::Remove(item_at)),
            }
        }
        for (index, item) in items
            .iter()
            .enumerate()
            .filter(|(index, _)| !is_paired[*index])
        {
            self.invent(
                &format!("{}[]", wanted.field),
                item,
                &format!("{at}/{index}"),
                &Correction::Append(label_at.to_owned(), item.clone()),
            );
        }
    }

    fn omit(&mut self, wanted: &Wanted, at: &str, correction: &Correction) {
        if wanted.matching.not_scored {
            return;
        }
        for (index, (key, part)) in wanted.parts.iter().enumerate() {
            let step = if wanted.value.is_array() {
                &index.to_string()
            } else {
                *key
            };
            self.omit(part, &pointer::join(at, step), correction);
        }
        if wanted.parts.is_empty() && has_values(wanted.value) {
            self.push(
                &wanted.field,
                Mark::Omitted,
                wanted.value,
                &Value::Null,
                at,
                correction.clone(),
            );
        }
    }

    fn invent(&mut self, field: &str, given: &Value, at: &str, correction: &Correction) {
        each_value(given, field, at, &mut |field, at, value| {
            if !matching_of(field, self.matchings).not_scored {
                self.push(
                    field,
                    Mark::Invented,
                    &Value::Null,
                    value,
                    at,
                    correction.clone(),
                );
            }
        });
    }

    fn push(
        &mut self,
        field: &str,
        mark: Mark,
        expected: &Value,
        given: &Value,
        at: &str,
        correction: Correction,
    ) {
        self.marks.push(Scored {
            field: field.to_owned(),
            mark,
            expected: expected.clone(),
            given: given.clone(),
            key: self.key.to_owned(),
            at: at.to_owned(),
            correction,
        });
    }
}

/// What holds for `field`, with all that it inherits.
pub fn matching_of(field: &str, matchings: &Matchings) -> Matching {
    let around = |name: &str| {
        name == crate::run::EVERY_FIELD
            || field
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    matchings
        .iter()
        .filter(|(name, _)| around(name))
        .fold(Matching::default(), |inherited, (_, own)| {
            inherited.with(*own)
        })
}

/// `lines.0.total` for `lines[].total`.
pub fn first_path_of(field: &str) -> String {
    match field.replace("[]", ".0").trim_start_matches('.') {
        "" => crate::schema::shape::WHOLE_ANSWER.to_owned(),
        path => path.to_owned(),
    }
}
