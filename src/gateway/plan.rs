//! Admitting and translating a request, and sizing its hold. The preview and the real call share this.

use serde_json::json;

use super::Call;
use crate::engine::{self, Job, Turn};
use crate::provider::presets;
use crate::provider::target::Target;
use crate::run::{Money, Price, Upstream};
use crate::schema::text::counted;
use crate::schema::{sha256, tokens};
use crate::wire::codec::Translation;
use crate::wire::{BadRequest, Param, Request, Role, Usage, object};

pub const DEFAULT_OUTPUT_LIMIT: u32 = 4096;
/// A message's role and delimiters.
const TOKENS_PER_MESSAGE: u64 = 4;
/// Room for what providers put in front of a prompt; Anthropic explains a schema or tool in a few hundred tokens.
const PREAMBLE_CEILING: u64 = 64;
const SCHEMA_PREAMBLE_CEILING: u64 = 512;
/// The answer assumed for a call that was never heard of again.
const LIKELY_OUTPUT_TOKENS: u64 = 256;

/// The size of a call, before it is made.
#[derive(Clone, Copy, Debug)]
pub struct Quote {
    /// The likely input, schema included.
    pub input: u64,
    pub schema: u64,
    /// The input that the hold allows for.
    pub input_ceiling: u64,
    pub output_limit: u32,
}

impl Quote {
    /// The worst case. One too large to count fits no wallet.
    pub fn hold(&self, price: &Price) -> Money {
        price
            .worst_case(self.input_ceiling, self.output_limit.into())
            .unwrap_or(Money::MAX)
    }

    pub fn likely_cost(&self, price: &Price) -> Money {
        let output = LIKELY_OUTPUT_TOKENS.min(self.output_limit.into());
        price
            .cost(&Usage {
                input: self.input,
                output,
                ..Usage::default()
            })
            .unwrap_or(Money::MAX)
    }
}

pub struct Plan {
    /// The request as it is translated: with its model, its limit and the adapted schema.
    pub request: Request,
    pub upstream: Upstream,
    pub notes: Vec<String>,
    pub quote: Quote,
    pub(super) job: Option<Job>,
}

impl Plan {
    pub fn new(target: &Target, call: &Call) -> Result<Self, BadRequest> {
        let mut request = call.sent_request(target);
        let mut notes = call.notes.clone();
        request.check()?;
        if request.max_tokens.is_none() {
            notes.push(format!(
                "Added an output limit of {DEFAULT_OUTPUT_LIMIT} tokens, since the hold needs one."
            ));
        }
        let quirks = &target.preset.quirks;
        if request.stream && quirks.no_structured_stream && request.format.named().is_some() {
            notes.push(format!(
                "Asked for the reply in one piece: {} does not stream an answer that has a schema.",
                target.preset.label
            ));
            request.stream = false;
        }
        if call
            .request
            .schemas()
            .any(|named| !named.schema.rounded().is_empty())
        {
            notes.push(
                "Sent the schema's numbers that are too long for 64 bits rounded to 17 digits."
                    .into(),
            );
        }
        let output_limit = *request.max_tokens.get_or_insert(DEFAULT_OUTPUT_LIMIT);
        let mut translation = Translation {
            request: &request,
            quirks,
            model: presets::model_quirks(&request.model),
            provider: &target.preset.label,
            notes,
        };

        let (upstream, job, schema_texts) = if let Some(wire) = target.route.backend.wire() {
            let codec = wire.codec();
            let encoded = codec.encode(&mut translation)?;
            let fixed = [("content-type", "application/json")]
                .iter()
                .chain(codec.headers());
            let headers = fixed
                .map(|(name, value)| ((*name).to_owned(), (*value).to_owned()))
                .chain(target.hidden_headers());
            let url = format!("{}{}", target.route.base_url, encoded.path);
            let labelled = request.schemas().map(|named| {
                [
                    &named.name,
                    named.description.as_deref().unwrap_or_default(),
                    named.schema.compact(),
                ]
                .join(" ")
            });
            (
                Upstream {
                    url,
                    headers: headers.collect(),
                    body: encoded.body.to_string(),
                },
                None,
                labelled.collect(),
            )
        } else {
            let job = local_job(&mut translation, call)?;
            let (upstream, shown) = (
                local_upstream(&job, &request),
                engine::field_notes(&job).text,
            );
            (upstream, Some(job), vec![shown])
        };

        let count = |measure: fn(&str) -> u64| {
            let messages = request.messages.iter().flat_map(|message| message.texts());
            let schema: u64 = schema_texts.iter().map(|text| measure(text)).sum();
            (
                schema
                    + messages
                        .map(|text| measure(text) + TOKENS_PER_MESSAGE)
                        .sum::<u64>(),
                schema,
            )
        };
        let (input, schema) = count(tokens::estimate);
        let preamble = if request.schemas().next().is_some() {
            SCHEMA_PREAMBLE_CEILING
        } else {
            PREAMBLE_CEILING
        };
        let other: u64 = request
            .extras
            .other
            .values()
            .map(|value| tokens::ceiling(&value.to_string()))
            .sum();
        let quote = Quote {
            input,
            schema,
            input_ceiling: count(tokens::ceiling).0 + other + preamble,
            output_limit,
        };
        let notes = translation.notes;
        Ok(Self {
            request,
            upstream,
            notes,
            quote,
            job,
        })
    }

    /// Equal for two calls with one schema only if nothing else that affects their wait differs.
    pub fn settings_fingerprint(&self) -> u64 {
        let request = &self.request;
        let settings = json!([
            request.messages,
            request.stream,
            request.max_tokens,
            request.temperature,
            request.effort
        ]);
        u64::from_str_radix(&sha256(&settings.to_string())[..12], 16).unwrap_or_default()
    }
}

fn local_job(translation: &mut Translation, call: &Call) -> Result<Job, BadRequest> {
    let request = translation.request;
    translation.refuse_json_object()?;
    translation.refuse_tool_strict()?;
    translation.refuse_if(!request.extras.tools.is_empty(), "tools")?;
    translation.refuse_if(
        request
            .effort
            .as_ref()
            .is_some_and(|effort| effort != "none"),
        &request.param(Param::Effort),
    )?;
    translation.refuse_foreign_fields(None)?;
    let named = request.format.named();
    let turn = |message: &crate::wire::Message| Turn {
        role: match message.role {
            Role::System | Role::Developer => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
        },
        content: message.text(),
    };
    let job = Job {
        messages: request.messages.iter().map(turn).collect(),
        schema: named.map(|named| named.schema.clone()),
        description: named.and_then(|named| named.description.clone()),
        constrain: !call.local.unconstrained,
        max_tokens: request.max_tokens.unwrap_or(DEFAULT_OUTPUT_LIMIT),
        temperature: request.temperature,
        top_p: request.extras.top_p,
        seed: request.extras.seed.map(i64::cast_unsigned),
        stop: request.extras.stop.clone(),
        trace: call.local.trace,
    };
    let descriptions = engine::field_notes(&job);
    if descriptions.left_out > 0 {
        let left_out = counted(descriptions.left_out, "description");
        translation.notes.push(format!("Left out {left_out}: the local model is shown 4,000 bytes of them at most, to leave room for the prompt."));
    }
    if !descriptions.text.is_empty() {
        translation.notes.push(
            "Added the schema's descriptions to the prompt, since a grammar does not show them to the model."
                .into(),
        );
    }
    Ok(job)
}

/// What the local model is given, in the shape of a body so that it reads like the others.
fn local_upstream(job: &Job, request: &Request) -> Upstream {
    let messages = engine::shown_messages(job)
        .into_iter()
        .map(|turn| json!({"role": turn.role, "content": turn.content}));
    let grammar = job.grammar().map(|schema| schema.value().clone());
    let body = object([
        ("model", request.model.as_str().into()),
        ("messages", messages.collect()),
        ("max_tokens", job.max_tokens.into()),
        ("temperature", job.temperature.into()),
        ("grammar", grammar.into()),
    ]);
    Upstream {
        body: body.to_string(),
        ..Upstream::default()
    }
}
