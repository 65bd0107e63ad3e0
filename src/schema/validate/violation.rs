//! The library's errors as violations that a person can act on.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::json::{JsonTextNode, Node};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::text::shorten;
use crate::schema::{answer, pointer};

/// No more than this many are listed for one answer.
pub const MAX_VIOLATIONS: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Violation {
    /// Where in the answer.
    pub pointer: String,
    /// Where in the schema.
    pub schema_pointer: String,
    pub message: String,
}

/// Why no verdict on validity could be reached.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unchecked {
    #[error("The schema constrains nothing: it holds {0}, which checks no answer by itself")]
    NoConstraint(String),
    #[error("The schema cannot be compiled at {}: {message}", pointer::display(.pointer))]
    Compile { pointer: String, message: String },
    #[error("The pattern at {0} ran out of steps")]
    Pattern(String),
    #[error("The $ref at {0} leads back to itself without entering a field or an item")]
    Loop(String),
    #[error("References apply more than {0} subschemas to one value")]
    FanOut(u64),
    #[error("The number at {} cannot be compared exactly, since it or the schema's has more digits than 64 bits hold", pointer::display(.0))]
    Number(String),
    #[error("{0}")]
    Unreadable(String),
}

/// The part of the answer that a validator was given.
pub(super) struct Subject<'a> {
    pub node: JsonTextNode<'a>,
    pub pointer: &'a str,
    /// Where the validator's schema lies in `root`.
    pub schema_pointer: &'a str,
    pub root: &'a Value,
}

impl Subject<'_> {
    pub fn collect(
        &self,
        error: &ValidationError,
        found: &mut Vec<Violation>,
    ) -> Result<(), Unchecked> {
        let within = error.instance_path().as_str();
        let at = format!("{}{within}", self.pointer);
        let schema_pointer = self.written_at(error);
        let is_undecided =
            |error: &ValidationError| matches!(error.kind(), Kind::BacktrackLimitExceeded { .. });
        match error.kind() {
            _ if is_undecided(error) => return Err(Unchecked::Pattern(schema_pointer)),
            Kind::AdditionalProperties { unexpected }
            | Kind::UnevaluatedProperties { unexpected } => {
                let room = MAX_VIOLATIONS.saturating_sub(found.len());
                found.extend(unexpected.iter().take(room).map(|name| Violation {
                    pointer: pointer::join(&at, name),
                    schema_pointer: schema_pointer.clone(),
                    message: format!("The field {:?} is not in the schema", shorten(name, 60)),
                }));
                return Ok(());
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                if context.iter().flatten().any(is_undecided) {
                    return Err(Unchecked::Pattern(schema_pointer));
                }
                // When only one branch is of the right type, as in "an object or null", its errors say more.
                let wrong_type = |error: &ValidationError| {
                    matches!(error.kind(), Kind::Type { .. })
                        && error.instance_path().as_str() == within
                };
                let mut plausible = context
                    .iter()
                    .filter(|errors| !errors.iter().any(wrong_type));
                if let (Some(errors), None) = (plausible.next(), plausible.next())
                    && !errors.is_empty()
                {
                    return errors
                        .iter()
                        .try_for_each(|error| self.collect(error, found));
                }
            }
            _ => {}
        }
        if found.len() < MAX_VIOLATIONS {
            // Asking the error for its value would build a tree of it.
            let name = answer::descend(self.node, within).map_or("This value".into(), name_of_node);
            found.push(Violation {
                pointer: at,
                schema_pointer,
                message: describe(error, name),
            });
        }
        Ok(())
    }

    /// Where the broken keyword is written. Below an `$id`, the library counts from that `$id`.
    fn written_at(&self, error: &ValidationError) -> String {
        let evaluated = format!(
            "{}{}",
            self.schema_pointer,
            error.evaluation_path().as_str()
        );
        if self.root.pointer(&evaluated).is_some() {
            evaluated
        } else {
            error.schema_path().as_str().to_owned()
        }
    }
}

pub(super) fn name_of_node(node: JsonTextNode) -> String {
    if node.as_object().is_some() {
        "This object".into()
    } else if node.as_array().is_some() {
        "This array".into()
    } else {
        name_of(&node.to_value())
    }
}

pub(super) fn name_of(value: &Value) -> String {
    match value {
        Value::Object(_) => "This object".into(),
        Value::Array(_) => "This array".into(),
        scalar => shorten(&scalar.to_string(), 60),
    }
}

/// The library's wording, with `name` for the value.
pub(super) fn describe(error: &ValidationError, name: String) -> String {
    shorten(&error.masked_with(name).to_string(), 300)
}
