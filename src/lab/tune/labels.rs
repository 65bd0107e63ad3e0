//! What the labels say of each field, and the descriptions and constraints that follow from it.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::places::Places;
use crate::schema::Schema;
use crate::schema::text::shorten;
use crate::schema::view::SchemaView;
use crate::score::{self, Grounder, Input};

/// A constraint that is drawn from fewer values would too often forbid a right one.
const LEAST_FOR_A_CONSTRAINT: usize = 30;
/// What a field's texts may be forbidden to hold, as in a pattern's class, if no label does.
const MARKS: [(&str, &str); 3] = [("0-9", "0123456789"), ("()", "()"), (",", ",")];

#[derive(Default)]
pub struct FieldLabels {
    /// How often each value is expected, the commonest first.
    pub values: IndexMap<Value, usize>,
    pub given: usize,
    /// How often none is, and how that is written.
    pub missing: usize,
    none: Value,
    /// Where each value that is in its input stands there, as a share of its line.
    positions: Vec<f64>,
    pub is_enum: bool,
}

impl FieldLabels {
    pub fn mean_position(&self) -> Option<f64> {
        (!self.positions.is_empty())
            .then(|| self.positions.iter().sum::<f64>() / self.positions.len() as f64)
    }

    fn description(&self) -> Option<String> {
        let shown =
            |value: &Value| shorten(&value.as_str().map_or(value.to_string(), str::to_owned), 40);
        let some = |count| {
            self.values
                .keys()
                .take(count)
                .map(shown)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let what = match self.values.keys().next()? {
            _ if self.is_enum => format!("one of {}", some(20)),
            Value::String(_) if self.positions.len() * 10 >= self.given * 9 => {
                format!("copied from the text, such as {}", some(3))
            }
            Value::String(_) => format!("a text such as {}", some(3)),
            Value::Number(_) => format!("a number such as {}", some(3)),
            _ => return None,
        };
        Some(if self.missing > 0 {
            format!("{what}; {} if it is not stated", self.none)
        } else {
            what
        })
    }

    /// With room to spare, for the type that `schema` has.
    fn constraints(&self, schema: &Value) -> Map<String, Value> {
        let mut found = Map::new();
        let is_free = !["enum", "const", "format", "pattern"]
            .iter()
            .any(|keyword| schema.has(keyword));
        if self.given < LEAST_FOR_A_CONSTRAINT || !is_free {
            return found;
        }
        let texts: Vec<&str> = self.values.keys().filter_map(Value::as_str).collect();
        let types = schema.types();
        if types.contains(&"string") && !texts.is_empty() {
            let unseen = MARKS.iter().filter(|(_, marks)| {
                !texts
                    .iter()
                    .any(|text| text.contains(|c| marks.contains(c)))
            });
            let class: String = unseen.map(|(class, _)| *class).collect();
            if !class.is_empty() {
                found.insert("pattern".into(), format!("^[^{class}]*$").into());
            }
        }
        if types.contains(&"integer")
            && !schema.has("minimum")
            && self
                .values
                .keys()
                .all(|value| value.as_i64().is_some_and(|number| number > 0))
        {
            found.insert("minimum".into(), 1.into());
        }
        found
    }
}

/// By field, as in `lines[].total`.
#[derive(Default)]
pub struct Labels(pub IndexMap<String, FieldLabels>);

impl Labels {
    /// `cases` are inputs with the answers that they expect.
    pub fn of<'a>(schema: &Schema, cases: impl Iterator<Item = (String, &'a Value)>) -> Self {
        let (grounder, mut fields) = (
            Grounder::new(Some(schema)),
            IndexMap::<String, FieldLabels>::new(),
        );
        for (text, answer) in cases {
            let input = Input::new(&text);
            score::each_leaf(answer, "", "", &mut |field, _, value| {
                let labels = fields.entry(field.to_owned()).or_default();
                labels.is_enum = grounder.is_enum(field);
                if score::is_none(value) || value.is_array() {
                    (labels.missing, labels.none) = (labels.missing + 1, value.clone());
                    return;
                }
                labels.given += 1;
                *labels.values.entry(value.clone()).or_default() += 1;
                if let Some(span) = grounder.find(&input, field, value).span() {
                    // A list's items tend to have a line each.
                    let (before, after) = text.split_at(span.start);
                    let [before, after] = match field.contains("[]") {
                        true => [before.rsplit('\n').next(), after.split('\n').next()]
                            .map(|part| part.map_or(0, str::len)),
                        false => [before.len(), after.len()],
                    };
                    labels
                        .positions
                        .push(before as f64 / (before + after) as f64);
                }
            });
        }
        for labels in fields.values_mut() {
            labels.values.sort_by(|_, a, _, b| b.cmp(a));
        }
        Self(fields)
    }

    /// By field, for those that have none. Some providers take none beside a `$ref`.
    pub fn descriptions(&self, schema: &Value, places: &Places) -> BTreeMap<String, String> {
        let is_bare =
            |own: &Value| own.is_object() && own.description().is_none() && !own.has("$ref");
        let bare = places.all.iter().filter(|place| {
            place.is_property && schema.pointer(&place.pointer).is_some_and(is_bare)
        });
        bare.filter_map(|place| {
            Some((
                place.field.clone(),
                self.0.get(&place.field)?.description()?,
            ))
        })
        .collect()
    }

    /// The keywords to add, by pointer.
    pub fn constraints(
        &self,
        schema: &Value,
        places: &Places,
    ) -> BTreeMap<String, Map<String, Value>> {
        let found = places.all.iter().filter_map(|place| {
            Some((
                place.pointer.clone(),
                self.0
                    .get(&place.field)?
                    .constraints(schema.pointer(&place.pointer)?),
            ))
        });
        found.filter(|(_, keywords)| !keywords.is_empty()).collect()
    }

    /// Each enum with its commonest values first, by pointer, where that is another order.
    pub fn enums(&self, schema: &Value, places: &Places) -> BTreeMap<String, Vec<Value>> {
        let reordered = places.all.iter().filter_map(|place| {
            let (labels, listed) = (
                self.0.get(&place.field)?,
                schema.pointer(&place.pointer)?.list("enum"),
            );
            let mut values = listed.to_vec();
            values.sort_by_key(|value| labels.values.get_index_of(value).unwrap_or(usize::MAX));
            (values != listed).then(|| (place.pointer.clone(), values))
        });
        reordered.collect()
    }
}
