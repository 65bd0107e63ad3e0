//! Enforcement probes: for each constraint keyword, a schema with that keyword alone, and values that break it.

use serde_json::{Value, json};

use crate::gateway::Call;
use crate::judge::rules::Rules;
use crate::schema::outline::Outline;
use crate::schema::view::SchemaView;
use crate::schema::{Schema, keywords, pointer};
use crate::wire::object;

const MAX_PROBES: usize = 24;
/// A value longer than this is not worth a model's tokens.
const LONGEST_VALUE: usize = 200;
/// Keywords that give a schema its shape, and those that another's probe covers.
const NOT_PROBED: [&str; 10] = [
    "type",
    "properties",
    "items",
    "$ref",
    "anyOf",
    "then",
    "else",
    "minContains",
    "maxContains",
    "additionalItems",
];

#[derive(Clone)]
pub struct Probe {
    pub keyword: String,
    /// Where it first occurs in the user's schema.
    pub pointer: String,
    /// The type that it constrains there, since `minimum` may hold for integers and not for numbers.
    pub kind: String,
    pub schema: Value,
    /// Answers that break the keyword and nothing else. Empty if none could be made.
    pub violations: Vec<Value>,
}

impl Probe {
    pub fn label(&self) -> String {
        format!("{} ({})", self.keyword, self.kind)
    }
}

pub fn of(schema: &Value) -> Vec<Probe> {
    let outline = Outline::new(schema);
    let reachable = outline.reachable();
    let mut probes: Vec<Probe> = Vec::new();
    for place in outline
        .places
        .iter()
        .zip(reachable)
        .filter(|(_, reachable)| *reachable)
        .map(|(place, _)| place)
    {
        for (keyword, value) in place.schema.as_object().into_iter().flatten() {
            let says_nothing =
                *value == json!([]) || (keyword == "additionalProperties" && *value != false);
            if !keywords::constrains(keyword)
                || NOT_PROBED.contains(&keyword.as_str())
                || says_nothing
            {
                continue;
            }
            let kind = place
                .schema
                .implied_types()
                .into_iter()
                .find(|name| *name != "null")
                .unwrap_or("string");
            let label = if keyword == "format" {
                value.as_str().unwrap_or(kind)
            } else {
                kind
            };
            if probes.len() < MAX_PROBES
                && !probes
                    .iter()
                    .any(|probe| probe.keyword == *keyword && probe.kind == label)
            {
                let at = pointer::join(&place.pointer, keyword);
                probes.push(Probe {
                    kind: label.to_owned(),
                    ..isolate(keyword, value, kind, at)
                });
            }
        }
    }
    probes
}

/// The call with another schema in place of the one that it sends.
pub(super) fn with_schema(call: &Call, schema: Value) -> Call {
    let schema = Schema::new(schema);
    let mut changed = Call {
        adapted: None,
        rules: Rules::default(),
        schema: Some(schema.clone()),
        ..call.clone()
    };
    if let Some(named) = changed.request.answer_schema_mut() {
        named.schema = schema;
    }
    changed
}

/// A schema that every provider takes.
pub(super) fn trivial_schema() -> Value {
    closed(json!({"ok": {"type": "boolean"}}))
}

/// A strict object of these fields.
pub fn closed(properties: Value) -> Value {
    let required: Vec<&String> = properties
        .as_object()
        .into_iter()
        .flat_map(|members| members.keys())
        .collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn isolate(keyword: &str, value: &Value, kind: &str, pointer: String) -> Probe {
    let text = json!({"type": "string"});
    let (schema, violations) = match keyword {
        "required" => (
            closed(json!({"first": text, "second": text})),
            ["a", "b", "c"].map(|it| json!({"first": it})).into(),
        ),
        "additionalProperties" => (
            closed(json!({"first": text})),
            ["a", "b", "c"]
                .map(|it| json!({"first": it, "extra": it}))
                .into(),
        ),
        _ => {
            let mut field = match kind {
                "object" => closed(json!({"first": text})),
                _ => object([
                    ("type", kind.into()),
                    (
                        "items",
                        (kind == "array").then(|| json!({"type": "integer"})).into(),
                    ),
                ]),
            };
            let without = Schema::new(field.clone());
            field[keyword] = value.clone();
            let with = Schema::new(field.clone());
            let breaks = |candidate: &Value| {
                without.accepts(candidate)
                    && with
                        .validate(candidate)
                        .is_ok_and(|found| !found.is_empty())
            };
            let violations = candidates(value)
                .into_iter()
                .filter(breaks)
                .map(|candidate| json!({"value": candidate}));
            (closed(json!({"value": field})), violations.collect())
        }
    };
    Probe {
        keyword: keyword.to_owned(),
        pointer,
        kind: kind.to_owned(),
        schema,
        violations,
    }
}

/// Values around a keyword's own, some of which should break it.
fn candidates(bound: &Value) -> Vec<Value> {
    let mut found = Vec::new();
    if let Some(bound) = bound.as_f64() {
        let near = [
            bound + 7.0,
            bound - 7.0,
            bound + 1.0,
            bound - 1.0,
            bound * 1.5,
            bound + 23.0,
            bound - 23.0,
            bound * 2.5,
        ];
        found.extend(near.map(|number| {
            if number.fract() == 0.0 && number.abs() < 1e15 {
                json!(number as i64)
            } else {
                json!(number)
            }
        }));
        let sizes = [
            bound + 3.0,
            bound - 1.0,
            bound + 9.0,
            bound / 2.0,
            bound + 1.0,
            0.0,
        ]
        .into_iter();
        for size in sizes
            .filter(|size| (0.0..=LONGEST_VALUE as f64).contains(size))
            .map(|size| size as usize)
        {
            found.push(
                "the quick brown fox "
                    .chars()
                    .cycle()
                    .take(size)
                    .collect::<String>()
                    .into(),
            );
            found.push((1..=size).collect());
        }
    }
    let usual = json!(["not this one", "purple?", "12 o'clock", 97, -41, 13, 0.37, true, false, [7, 7], [1, 1, 1], [5, 5], [], {"first": "a"}]);
    let forbidden = bound.list("enum").iter().chain(bound.get("const"));
    found.extend(
        forbidden
            .chain(usual.as_array().into_iter().flatten())
            .cloned(),
    );
    found
}
