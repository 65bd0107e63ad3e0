//! What an answer is held to besides its schema: cases and rules.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub input: String,
    /// By field name; a dot leads into an object or an array, as in `lines.0.quantity`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub expect: Map<String, Value>,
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
