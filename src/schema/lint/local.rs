//! The local provider's verdict comes from compiling its grammar. Rules only help to locate a refusal.

use std::collections::HashMap;
use std::sync::LazyLock;

use llguidance::ParserFactory;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, InferenceCapabilities};
use serde_json::{Value, json};

use super::{Effect, Fault, Linter, fault};
use crate::schema::Dialect;
use crate::schema::code::Code;

use crate::schema::outline::{Outline, Place};
use crate::schema::pointer::join;
use crate::schema::text::shorten;
use crate::schema::view::{SchemaView, hollow};

const MAX_CHAIN: usize = 2_000;
/// The compiler's time grows with the square of these.
const MAX_OPTIONAL_FIELDS: usize = 2_000;
const MAX_EXPANSION: usize = 100_000;
/// How many subschemas are compiled alone in search of the one at fault.
const MAX_PROBES: usize = 300;
/// Keywords whose value alone can be refused.
const SUSPECTS: [&str; 13] = [
    "pattern",
    "patternProperties",
    "multipleOf",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];

/// A schema that would exhaust the grammar compiler's memory or stack.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TooLarge {
    #[error(
        "references with other constraints beside them expand to more than {MAX_EXPANSION} subschemas"
    )]
    Expansion,
    #[error("references chain more than {MAX_CHAIN} subschemas deep")]
    Chain,
    #[error("one object has more than {MAX_OPTIONAL_FIELDS} optional properties")]
    OptionalFields,
}

/// The compiler copies the target of a `$ref` whenever other constraints apply to the same value.
pub fn check_grammar_size(schema: &Value) -> Result<(), TooLarge> {
    let outline = Outline::new(schema);
    let places = &outline.places;
    let (mut sizes, mut heights) = (vec![0; places.len()], vec![0; places.len()]);
    for index in outline.post_order(0..1, |_| true) {
        let place = &places[index];
        let whole = match place.parent {
            Some(parent) if place.is_in_place() => Some(&places[parent]),
            _ => None,
        };
        let is_alias = place.is_definition();
        let copies = is_alias
            || [Some(place), whole]
                .iter()
                .flatten()
                .any(|part| part.schema.is_compound());
        let parts = outline
            .next(index)
            .filter(|next| copies || place.target != Some(*next));
        sizes[index] = 1 + parts.map(|next| sizes[next]).sum::<usize>();
        heights[index] = 1 + outline
            .next(index)
            .map(|next| heights[next])
            .max()
            .unwrap_or(0);
        if sizes[index] > MAX_EXPANSION + places.len() {
            return Err(TooLarge::Expansion);
        } else if heights[index] > MAX_CHAIN {
            return Err(TooLarge::Chain);
        } else if place.schema.properties().count()
            > MAX_OPTIONAL_FIELDS + place.schema.required().count()
        {
            return Err(TooLarge::OptionalFields);
        }
    }
    Ok(())
}

/// The grammar that the local provider decodes with. For a schema that fails [`check_grammar_size`],
/// it is one that the compiler refuses at once.
pub fn grammar(schema: &Value) -> TopLevelGrammar {
    let schema = if check_grammar_size(schema).is_ok() {
        schema
    } else {
        &Value::Bool(false)
    };
    let mut schema = if schema.is_object() {
        schema.clone()
    } else {
        json!({ "allOf": [schema] })
    };
    // Small models answer fully compact JSON with empty strings, and run away with free white space.
    schema["x-guidance"] =
        json!({ "whitespace_flexible": false, "item_separator": ", ", "key_separator": ": " });
    TopLevelGrammar::from_json_schema(schema)
}

/// The compiler's reason for refusing `schema`.
fn refusal(schema: &Value) -> Option<String> {
    static FACTORY: LazyLock<ParserFactory> = LazyLock::new(|| {
        let bytes = ApproximateTokEnv::single_byte_env();
        let mut factory = ParserFactory::new(&bytes, InferenceCapabilities::default(), &[])
            .expect("no slices to compile");
        factory.quiet();
        factory
    });
    let compile = || {
        FACTORY
            .create_parser(grammar(schema))
            .err()
            .map(|error| error.to_string())
    };
    let error = std::thread::scope(|scope| {
        match std::thread::Builder::new()
            .stack_size(crate::schema::STACK_BYTES)
            .spawn_scoped(scope, compile)
        {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|_| Some("the grammar compiler failed".to_owned())),
            Err(error) => Some(error.to_string()),
        }
    })?;
    let error = check_grammar_size(schema)
        .err()
        .map_or(error, |too_large| too_large.to_string());
    let reason = error
        .lines()
        .take_while(|line| !line.contains("while processing"))
        .map(str::trim);
    Some(shorten(
        reason.collect::<Vec<_>>().join(" ").trim_end_matches('.'),
        240,
    ))
}

impl Linter<'_> {
    pub(super) fn local(&mut self) {
        let (outline, plan) = (self.outline, self.plan);
        let Some(reason) = refusal(outline.places[0].schema) else {
            return;
        };
        let reachable = outline.reachable();
        let used = outline
            .places
            .iter()
            .zip(reachable)
            .filter(|(place, reachable)| *reachable && !plan.is_condition(place));
        let places: Vec<&Place> = used.map(|(place, _)| place).collect();
        let mut refused = HashMap::new();
        let mut faults: Vec<Fault> = places
            .iter()
            .flat_map(|place| self.unimplemented(place, &mut refused))
            .collect();
        if reason.contains("oneOf") {
            let unions = places.iter().filter(|place| place.schema.has("oneOf"));
            let any_overlap = unions.clone().any(|place| !plan.is_disjoint(place));
            faults.extend(
                unions
                    .filter(|place| !any_overlap || !plan.is_disjoint(place))
                    .map(|place| {
                        fault(
                            join(&place.pointer, "oneOf"),
                            "a oneOf whose branches may overlap",
                            plan.without(place, "oneOf"),
                        )
                    }),
            );
        }
        if reason.contains("circular") {
            let cyclic = outline
                .cyclic_refs(|_| true)
                .into_iter()
                .map(|index| &outline.places[index]);
            faults.extend(cyclic.filter_map(|place| {
                Some(fault(
                    join(&place.pointer, "$ref"),
                    "a recursive $ref that other constraints apply to",
                    plan.prepare(place)?,
                ))
            }));
        }
        let suspects = places
            .iter()
            .filter(|place| SUSPECTS.iter().any(|keyword| place.schema.has(keyword)));
        if faults.is_empty() {
            faults.extend(
                suspects
                    .take(MAX_PROBES)
                    .filter_map(|place| self.probe(place)),
            );
        }
        let is_explained = self
            .report
            .findings
            .iter()
            .any(|finding| finding.effect == Effect::Rejected);
        if faults.is_empty() && !is_explained {
            faults.push(fault("", format!("this schema: {reason}"), None));
        }
        for fault in faults {
            self.push(
                Dialect::Local,
                &Dialect::Local.rules().faults[&Code::Grammar],
                Code::Grammar,
                fault,
            );
        }
    }

    fn unimplemented<'a>(
        &self,
        place: &Place<'a>,
        refused: &mut HashMap<&'a str, bool>,
    ) -> Vec<Fault> {
        let rules = Dialect::Local.rules();
        let check = |(key, value): (&'a String, &Value)| {
            let what = match (key.as_str(), value.as_str()) {
                ("format", Some(format)) if !rules.formats.contains(&format) => {
                    format!("the format {:?}", shorten(format, 60))
                }
                ("$ref", Some(address)) if place.target.is_none() && !address.starts_with('#') => {
                    return Some(fault(
                        join(&place.pointer, key),
                        "a $ref to another document",
                        None,
                    ));
                }
                (key, _)
                    if rules.keywords.contains_key(key)
                        && *refused.entry(key).or_insert_with(|| self.refuses(key)) =>
                {
                    key.to_owned()
                }
                _ => return None,
            };
            Some(fault(
                join(&place.pointer, key),
                what,
                self.plan.without(place, key),
            ))
        };
        place
            .schema
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(check)
            .collect()
    }

    /// Whether the compiler refuses a keyword in this schema's draft, where it may not be a keyword at all.
    fn refuses(&self, keyword: &str) -> bool {
        let mut schema = json!({ "type": "object", keyword: true });
        if let Some(draft) = self.outline.places[0].schema.get("$schema") {
            schema["$schema"] = draft.clone();
        }
        refusal(&schema).is_some_and(|reason| reason.contains(keyword))
    }

    /// Compiles a subschema without what is nested in it, then without each suspect keyword in turn.
    fn probe(&self, place: &Place) -> Option<Fault> {
        let own = hollow(place.schema)?;
        let reason = refusal(&own.clone().into())?;
        let mut present = SUSPECTS
            .into_iter()
            .filter(|keyword| own.contains_key(*keyword));
        let first = present.clone().next()?;
        let culprit = present.find(|keyword| {
            let rest = own
                .iter()
                .filter(|(key, _)| key != keyword)
                .map(|(key, value)| (key.clone(), value.clone()));
            refusal(&rest.collect()).is_none()
        });
        let keyword = culprit.unwrap_or(first);
        Some(fault(
            join(&place.pointer, keyword),
            format!("this {keyword}: {reason}"),
            self.plan.without(place, keyword),
        ))
    }
}
