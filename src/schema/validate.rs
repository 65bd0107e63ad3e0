//! Local validation. It follows `$schema`, asserts `format`, and never fetches a `$ref`.

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::outline::Outline;
use super::pointer;
use super::text::shorten;

/// How many subschemas may apply to one value. References that double at each level pass it quickly.
const MAX_FAN_OUT: u64 = 100_000;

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
    #[error("The schema cannot be compiled at {}: {message}", pointer::display(.pointer))]
    Compile { pointer: String, message: String },
    #[error("The pattern at {0} ran out of steps")]
    Pattern(String),
    #[error("The $ref at {0} leads back to itself without entering a field or an item")]
    Loop(String),
    #[error("References apply more than {MAX_FAN_OUT} subschemas to one value")]
    FanOut,
}

pub(super) fn compile(schema: &Value) -> Result<Validator, Unchecked> {
    check_references(&Outline::new(schema))?;
    jsonschema::options()
        .offline()
        .should_validate_formats(true)
        .build(schema)
        .map_err(|error| Unchecked::Compile {
            pointer: error.instance_path().as_str().to_owned(),
            message: describe(&error),
        })
}

fn check_references(outline: &Outline) -> Result<(), Unchecked> {
    let in_place = |index: usize| outline.places[index].is_in_place();
    let reachable = outline.reachable();
    if let Some(looping) = outline
        .cyclic_refs(in_place)
        .into_iter()
        .find(|index| reachable[*index])
    {
        return Err(Unchecked::Loop(
            pointer::display(&outline.places[looping].pointer).to_owned(),
        ));
    }
    let mut fan_out = vec![0_u64; outline.places.len()];
    for index in outline.post_order(
        (0..reachable.len()).filter(|index| reachable[*index]),
        in_place,
    ) {
        let target = outline.places[index].target;
        let applied = outline
            .next(index)
            .filter(|next| in_place(*next) || target == Some(*next));
        fan_out[index] = 1 + applied.map(|next| fan_out[next]).sum::<u64>();
        if fan_out[index] > MAX_FAN_OUT {
            return Err(Unchecked::FanOut);
        }
    }
    Ok(())
}

pub(super) fn violations(
    validator: &Validator,
    schema: &Value,
    instance: &Value,
) -> Result<Vec<Violation>, Unchecked> {
    let mut found = Vec::new();
    for error in validator.iter_errors(instance) {
        collect(&error, schema, &mut found)?;
    }
    Ok(found)
}

fn collect(
    error: &ValidationError,
    schema: &Value,
    found: &mut Vec<Violation>,
) -> Result<(), Unchecked> {
    let at = error.instance_path().as_str();
    let schema_pointer = written_at(error, schema);
    match error.kind() {
        Kind::BacktrackLimitExceeded { .. } => return Err(Unchecked::Pattern(schema_pointer)),
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            found.extend(unexpected.iter().map(|name| Violation {
                pointer: pointer::join(at, name),
                schema_pointer: schema_pointer.clone(),
                message: format!("The field {:?} is not in the schema", shorten(name, 60)),
            }));
            return Ok(());
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let mut errors = context.iter().flatten();
            if errors.any(|error| matches!(error.kind(), Kind::BacktrackLimitExceeded { .. })) {
                return Err(Unchecked::Pattern(schema_pointer));
            }
            // When only one branch is of the right type, as in "an object or null", its errors say more.
            let wrong_type = |error: &ValidationError| {
                matches!(error.kind(), Kind::Type { .. }) && error.instance_path().as_str() == at
            };
            let mut plausible = context
                .iter()
                .filter(|errors| !errors.iter().any(wrong_type));
            if let (Some(errors), None) = (plausible.next(), plausible.next())
                && !errors.is_empty()
            {
                return errors
                    .iter()
                    .try_for_each(|error| collect(error, schema, found));
            }
        }
        _ => {}
    }
    found.push(Violation {
        pointer: at.to_owned(),
        schema_pointer,
        message: describe(error),
    });
    Ok(())
}

/// Where the broken keyword is written. Below an `$id`, the library counts from that `$id`.
fn written_at(error: &ValidationError, schema: &Value) -> String {
    let (written, evaluated) = (
        error.schema_path().as_str(),
        error.evaluation_path().as_str(),
    );
    if schema.pointer(evaluated).is_some() {
        evaluated
    } else {
        written
    }
    .to_owned()
}

/// The library's wording, with a long value cut short.
pub(super) fn describe(error: &ValidationError) -> String {
    let value = match error.instance().as_ref() {
        Value::Object(_) => "This object".to_owned(),
        Value::Array(_) => "This array".to_owned(),
        scalar => shorten(&scalar.to_string(), 60),
    };
    shorten(&error.masked_with(value).to_string(), 300)
}
