//! What an answer is held to besides its schema: cases and rules.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::schema::sha256;
use crate::wire::Message;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The last user message. It may be empty where there are variables.
    #[serde(default)]
    pub input: String,
    /// The turns of a conversation that come before the input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Message>,
    /// What fills each `{{name}}` in the messages.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// By field name; a dot leads into an object or an array, as in `lines.0.quantity`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub expect: Map<String, Value>,
}

impl Case {
    pub fn new(input: impl Into<String>) -> Self {
        Self {
            input: input.into(),
            ..Self::default()
        }
    }

    /// Every text that it puts into a request.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let turns = self.earlier.iter().flat_map(Message::texts);
        turns
            .chain(self.variables.values().map(String::as_str))
            .chain([self.input.as_str()])
            .filter(|text| !text.is_empty())
    }

    /// All that an answer may draw on: the variables and every turn but the instructions.
    pub fn text(&self) -> Cow<'_, str> {
        if self.earlier.is_empty() && self.variables.is_empty() {
            return self.input.as_str().into();
        }
        let turns = self
            .earlier
            .iter()
            .filter(|turn| !turn.role.is_instruction())
            .map(Message::text);
        let parts: Vec<String> = self
            .variables
            .values()
            .cloned()
            .chain(turns)
            .chain([self.input.clone()])
            .filter(|text| !text.is_empty())
            .collect();
        parts.join("\n").into()
    }

    /// What lists show it by.
    pub fn title(&self) -> Cow<'_, str> {
        if self.input.is_empty() {
            self.text()
        } else {
            self.input.as_str().into()
        }
    }

    pub fn is_blank(&self) -> bool {
        self.input.trim().is_empty() && self.variables.values().all(|text| text.trim().is_empty())
    }

    /// Whether `lowercase` is in its texts or its label.
    pub fn mentions(&self, lowercase: &str) -> bool {
        lowercase.is_empty()
            || self
                .texts()
                .any(|text| text.to_lowercase().contains(lowercase))
            || json!(self.expect)
                .to_string()
                .to_lowercase()
                .contains(lowercase)
    }

    /// Whether it makes the same request, whatever it expects.
    pub fn asks_the_same_as(&self, other: &Self) -> bool {
        self.input == other.input
            && self.earlier == other.earlier
            && self.variables == other.variables
    }

    /// What each case is known by, whatever its position or its label. Those that ask the same are numbered.
    pub fn identities(cases: &[Arc<Self>]) -> Vec<String> {
        let mut seen: HashMap<String, usize> = HashMap::with_capacity(cases.len());
        let identity = |case: &Arc<Self>| {
            let mut hash = match case.earlier.is_empty() && case.variables.is_empty() {
                true => sha256(&case.input),
                false => sha256(&json!([case.earlier, case.variables, case.input]).to_string()),
            };
            hash.truncate(16);
            let count = seen
                .entry(hash.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            if *count == 1 {
                hash
            } else {
                format!("{hash} {count}")
            }
        };
        cases.iter().map(identity).collect()
    }
}

/// How the values of one field, and of all that is inside it, are compared. The default is exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Matching {
    /// Spacing too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignore_case: bool,
    /// The least share of characters that two texts have in common, by edit distance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similarity: Option<f64>,
    /// The most that two numbers differ by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub same_date: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub any_order: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub not_scored: bool,
}

/// By field, named as in `lines[].total`, or [`EVERY_FIELD`].
pub type Matchings = BTreeMap<String, Matching>;
pub const EVERY_FIELD: &str = "*";

impl Matching {
    /// Everything that either allows. Where both have a figure, `other`'s holds.
    pub fn with(self, other: Self) -> Self {
        Self {
            ignore_case: self.ignore_case || other.ignore_case,
            similarity: other.similarity.or(self.similarity),
            tolerance: other.tolerance.or(self.tolerance),
            same_date: self.same_date || other.same_date,
            any_order: self.any_order || other.any_order,
            not_scored: self.not_scored || other.not_scored,
        }
    }
}

/// A CEL expression over `answer` and `input` that has to be true.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default)]
    pub name: String,
    pub expression: String,
}

impl Rule {
    pub fn label(&self) -> &str {
        if self.name.trim().is_empty() {
            self.expression.trim()
        } else {
            &self.name
        }
    }
}

/// What a run's case expected, and how its answer met that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    pub values: Map<String, Value>,
    pub misses: Vec<Miss>,
    /// Why the answer could not be compared. Every value then counts as missed.
    pub incomparable: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Miss {
    pub field: String,
    pub expected: Value,
    pub actual: Option<Value>,
}

impl std::fmt::Display for Miss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let actual = self
            .actual
            .as_ref()
            .map_or("missing".into(), Value::to_string);
        write!(f, "{} is {actual}, expected {}", self.field, self.expected)
    }
}
