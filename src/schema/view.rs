//! Small questions about one schema object, shared by everything that reads schemas.

use serde_json::{Map, Value};

use super::keywords::{self, Holds};

pub trait SchemaView {
    /// The names in `type`.
    fn types(&self) -> Vec<&str>;
    /// The names in `type`, or else those that the other keywords imply.
    fn implied_types(&self) -> Vec<&str>;
    /// Like `get`, but quicker on the few keys that a subschema has.
    fn keyword(&self, name: &str) -> Option<&Value>;
    fn has(&self, keyword: &str) -> bool;
    fn properties(&self) -> impl Iterator<Item = (&String, &Value)>;
    fn required(&self) -> impl Iterator<Item = &str>;
    /// The items of an array-valued keyword.
    fn list(&self, keyword: &str) -> &[Value];
    /// The branches of `anyOf`, or else of `oneOf`.
    fn branches(&self) -> &[Value];
    /// The positional items, in either draft's spelling.
    fn tuple(&self) -> &[Value];
    fn reference(&self) -> Option<&str>;
    fn description(&self) -> Option<&str>;
    /// Whether `type`, or failing that a keyword, says that this describes an object.
    fn is_object_schema(&self) -> bool;
    /// Whether null is allowed, judged without following a `$ref`.
    fn is_nullable(&self) -> bool;
    /// Whether `type` names object or array.
    fn has_container_type(&self) -> bool;
    /// Whether a keyword other than this one can make a value invalid.
    fn constrains_beside(&self, keyword: &str) -> bool;
    /// Whether it has an `allOf`, or a `$ref` or union with other constraints beside it.
    fn is_compound(&self) -> bool;
    /// The lowest and highest whole numbers that the bounds allow, in either draft's spelling.
    fn integer_bounds(&self) -> (Option<f64>, Option<f64>);
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Draft {
    Four,
    /// Drafts 6 and 7. Up to here, whatever stands beside a `$ref` is ignored.
    Seven,
    Y2019,
    Y2020,
}

impl Draft {
    pub fn of(root: &Value) -> Self {
        let address = root["$schema"].as_str().unwrap_or_default();
        let known = [
            ("draft-04", Self::Four),
            ("draft-0", Self::Seven),
            ("2019-09", Self::Y2019),
        ];
        known
            .into_iter()
            .find(|(name, _)| address.contains(name))
            .map_or(Self::Y2020, |found| found.1)
    }
}

const IMPLIED: [(&str, &[&str]); 4] = [
    (
        "object",
        &["properties", "additionalProperties", "patternProperties"],
    ),
    (
        "array",
        &[
            "items",
            "prefixItems",
            "minItems",
            "maxItems",
            "uniqueItems",
        ],
    ),
    ("string", &["pattern", "minLength", "maxLength", "format"]),
    (
        "number",
        &[
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
        ],
    ),
];

impl SchemaView for Value {
    fn types(&self) -> Vec<&str> {
        match self.keyword("type") {
            Some(Value::String(name)) => vec![name],
            Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        }
    }

    fn implied_types(&self) -> Vec<&str> {
        let mut types = self.types();
        if types.is_empty() {
            for name in self
                .list("enum")
                .iter()
                .chain(self.keyword("const"))
                .map(type_name)
            {
                if !types.contains(&name) {
                    types.push(name);
                }
            }
            if types.contains(&"number") {
                types.retain(|name| *name != "integer");
            }
        }
        if types.is_empty() {
            let implied = IMPLIED
                .iter()
                .find(|(_, keywords)| keywords.iter().any(|keyword| self.has(keyword)));
            types.extend(implied.map(|(name, _)| *name));
        }
        types
    }

    fn keyword(&self, name: &str) -> Option<&Value> {
        let object = self.as_object()?;
        if object.len() > 16 {
            object.get(name)
        } else {
            object
                .iter()
                .find(|(key, _)| *key == name)
                .map(|found| found.1)
        }
    }

    fn has(&self, keyword: &str) -> bool {
        self.keyword(keyword).is_some()
    }

    fn properties(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.keyword("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
    }

    fn required(&self) -> impl Iterator<Item = &str> {
        self.list("required").iter().filter_map(Value::as_str)
    }

    fn list(&self, keyword: &str) -> &[Value] {
        self.keyword(keyword)
            .and_then(Value::as_array)
            .map_or(&[], Vec::as_slice)
    }

    fn branches(&self) -> &[Value] {
        self.list(if self.has("anyOf") { "anyOf" } else { "oneOf" })
    }

    fn tuple(&self) -> &[Value] {
        self.list(if self.has("prefixItems") {
            "prefixItems"
        } else {
            "items"
        })
    }

    fn reference(&self) -> Option<&str> {
        self.keyword("$ref")?.as_str()
    }

    fn description(&self) -> Option<&str> {
        self.keyword("description")?.as_str()
    }

    fn is_object_schema(&self) -> bool {
        match self.keyword("type") {
            Some(Value::Array(names)) => names.iter().any(|name| name == "object"),
            Some(name) => name == "object",
            None => IMPLIED[0].1.iter().any(|keyword| self.has(keyword)),
        }
    }

    fn is_nullable(&self) -> bool {
        let listed =
            self.list("enum").contains(&Value::Null) || self.keyword("const") == Some(&Value::Null);
        if self.has("enum") || self.has("const") {
            return listed && (!self.has("type") || self.types().contains(&"null"));
        }
        self.types().contains(&"null")
            || (!self.has("type") && self.branches().iter().any(Value::is_nullable))
    }

    fn constrains_beside(&self, keyword: &str) -> bool {
        self.as_object().is_some_and(|all| {
            all.keys()
                .any(|key| key != keyword && keywords::constrains(key))
        })
    }

    fn has_container_type(&self) -> bool {
        self.types()
            .iter()
            .any(|name| matches!(*name, "object" | "array"))
    }

    fn is_compound(&self) -> bool {
        self.has("allOf")
            || ["$ref", "anyOf", "oneOf"]
                .iter()
                .any(|key| self.has(key) && self.constrains_beside(key))
    }

    fn integer_bounds(&self) -> (Option<f64>, Option<f64>) {
        let lowest = |inclusive: &str, exclusive: &str, sign: f64| {
            let (closed, open) = match self[exclusive] == true {
                true => (None, self[inclusive].as_f64()),
                false => (self[inclusive].as_f64(), self[exclusive].as_f64()),
            };
            let closed = closed.map(|bound| (bound * sign).ceil());
            let open = open.map(|bound| (bound * sign).floor() + 1.0);
            closed
                .into_iter()
                .chain(open)
                .reduce(f64::max)
                .map(|bound| bound * sign)
        };
        (
            lowest("minimum", "exclusiveMinimum", 1.0),
            lowest("maximum", "exclusiveMaximum", -1.0),
        )
    }
}

/// A subschema's own keywords: without its references, and without the subschemas nested in it.
pub fn hollow(schema: &Value) -> Option<Map<String, Value>> {
    let mut own = Map::new();
    for (key, value) in schema.as_object()? {
        let kept = match (keywords::holds(key), value) {
            _ if key.starts_with('$') || key == "id" => continue,
            (Holds::Data, _) => value.clone(),
            (Holds::Named, Value::Object(named)) => named
                .keys()
                .map(|name| (name.clone(), Value::Object(Map::new())))
                .collect(),
            // What else `false` would forbid depends on subschemas that are left out.
            (Holds::Schemas, Value::Bool(_)) if key == "additionalProperties" => value.clone(),
            _ => continue,
        };
        own.insert(key.clone(), kept);
    }
    Some(own)
}

/// The JSON Schema type of a value.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// A `type` keyword: one name bare, several as a list.
pub fn type_keyword(names: &[&str]) -> Value {
    if let [name] = names {
        (*name).into()
    } else {
        names.into()
    }
}

/// Gives a key another name and keeps its place.
pub fn rename_key(object: &mut Map<String, Value>, from: &str, to: &str) {
    if let Some(index) = object.keys().position(|key| key == from)
        && let Some(value) = object.shift_remove(from)
    {
        object.shift_remove(to);
        object.shift_insert(index.min(object.len()), to.to_owned(), value);
    }
}

/// `wanted`, or `wanted` with the first number that makes it free.
pub fn unused_name(wanted: &str, taken: impl Fn(&str) -> bool) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while taken(&name) {
        number += 1;
        name = format!("{wanted}{number}");
    }
    name
}
