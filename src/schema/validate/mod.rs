//! Local validation. It follows `$schema`, asserts `format`, and never fetches a `$ref`.

mod locate;
mod unenforced;
mod violation;

use std::sync::{Arc, OnceLock};

use jsonschema::json::JsonText;
use jsonschema::{Draft, Retrieve, ValidationError, ValidationOptions, Validator, ValidatorMap};
use serde_json::{Value, json};

use super::answer::Answer;
use super::outline::Outline;
use super::pointer;
use super::view::SchemaView;
pub use unenforced::{check_is_meant, unenforced};
pub use violation::{MAX_VIOLATIONS, Unchecked, Violation};

/// How many subschemas may apply to one value. References that double at each level pass it quickly.
const MAX_FAN_OUT: u64 = 100_000;

pub(super) struct Compiled {
    whole: Validator<JsonText>,
    /// A validator for each subschema, built only for an answer that has too many faults to list at once.
    parts: OnceLock<Option<ValidatorMap<JsonText>>>,
}

impl Compiled {
    pub fn new(schema: &Value) -> Result<Self, Unchecked> {
        let outline = Outline::new(schema);
        check_references(&outline)?;
        let whole = options(&outline)
            .build(schema)
            .map_err(|error| refusal(&error))?;
        Ok(Self {
            whole,
            parts: OnceLock::new(),
        })
    }

    pub fn accepts(&self, answer: &Answer) -> bool {
        self.whole.is_valid(answer.root())
    }

    pub fn violations(&self, schema: &Value, answer: &Answer) -> Result<Vec<Violation>, Unchecked> {
        if self.accepts(answer) {
            return Ok(Vec::new());
        }
        let outline = Outline::new(schema);
        let options = options(&outline);
        let parts = || {
            self.parts
                .get_or_init(|| options.build_map(schema).ok())
                .as_ref()
        };
        locate::violations(&outline, &options, &self.whole, &parts, answer.root())
    }
}

type Options = ValidationOptions<'static, Arc<dyn Retrieve>, JsonText>;

fn options(outline: &Outline) -> Options {
    let plain = || {
        jsonschema::options_for::<JsonText>()
            .offline()
            .should_validate_formats(true)
    };
    let mut options = plain();
    // The library passes a format that is newer than the schema's draft, so those borrow the newest draft's check.
    for place in &outline.places {
        let Some(format) = place.schema.keyword("format").and_then(Value::as_str) else {
            continue;
        };
        if !options.is_known_format(Draft::Draft4, format)
            && options.is_known_format(Draft::Draft202012, format)
            && let Ok(check) = plain().build(&json!({"format": format}))
        {
            options = options.with_format(format, move |text| {
                let quoted = Value::from(text).to_string();
                JsonText::parse(quoted.as_bytes()).is_ok_and(|string| check.is_valid(string.root()))
            });
        }
    }
    options
}

fn refusal(error: &ValidationError) -> Unchecked {
    Unchecked::Compile {
        pointer: error.instance_path().as_str().to_owned(),
        message: violation::describe(error, violation::name_of(error.instance())),
    }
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
            return Err(Unchecked::FanOut(MAX_FAN_OUT));
        }
    }
    Ok(())
}
