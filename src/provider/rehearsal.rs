//! A simulated provider that behaves as Bedrock is documented to: it checks the subset, compiles a new
//! schema slowly, and caches it for a day. The model's name chooses how the call ends.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{OnText, Received, failure};
use crate::run::{Cause, Compile, Failure, millis};
use crate::schema::lint::{self};
use crate::schema::{Dialect, Schema, pointer, sample, sha256, tokens};
use crate::store::{self, Database, StoreError};
use crate::wire::{Request, Wire};

pub const MODELS: [&str; 8] = [
    "sample",
    "refusal",
    "truncation",
    "filtered",
    "malformed",
    "violation",
    "throttled",
    "unsupported",
];
const KEPT_NOTE: &str =
    "Simulated: this answer is kept with the example, and no model wrote it just now.";
pub const SAMPLE_NOTE: &str =
    "Simulated: this is a random sample of the schema, and no answer to the prompt.";
const CACHE_LIFE_MS: i64 = 24 * 60 * 60 * 1000;
const MIGRATIONS: &[&str] = &[
    "CREATE TABLE grammars (schema TEXT PRIMARY KEY, first_ms INTEGER NOT NULL, ready_ms INTEGER NOT NULL) STRICT;",
];

#[derive(Clone)]
pub struct Rehearsal {
    /// On disk, so that a compile carries on after the process that started it has timed out.
    cache: Arc<Database>,
}

pub struct RehearsalCall<'a> {
    pub request: &'a Request,

    pub compile_time: Duration,
    pub input_tokens: u64,
}

impl Rehearsal {
    pub fn new(folder: &Path) -> Self {
        Self {
            cache: Arc::new(Database::new(folder.join("rehearsal.db"), MIGRATIONS)),
        }
    }

    /// Makes every schema new again.
    pub fn reset(&self) -> Result<(), StoreError> {
        self.cache
            .write(|connection| connection.execute_batch("DELETE FROM grammars"))
    }

    /// How long until the schema's grammar is ready. Asking starts the compile.
    fn wait_for(&self, schema: &Schema, compile_time: Duration) -> Result<Duration, StoreError> {
        let now = Timestamp::now().as_millisecond();
        let ready: i64 = self.cache.write(|connection| {
            connection.execute(
                "DELETE FROM grammars WHERE first_ms <= ?",
                [now - CACHE_LIFE_MS],
            )?;
            let row = (
                schema.hash(),
                now,
                now.saturating_add(compile_time.as_millis() as i64),
            );
            connection.execute("INSERT OR IGNORE INTO grammars VALUES (?, ?, ?)", row)?;
            connection.query_row(
                "SELECT ready_ms FROM grammars WHERE schema = ?",
                [schema.hash()],
                |row| row.get(0),
            )
        })?;
        Ok(Duration::from_millis((ready - now).max(0).unsigned_abs()))
    }

    pub async fn call(
        &self,
        call: RehearsalCall<'_>,
        received: &mut Received,
        on_text: OnText<'_>,
    ) -> Result<Compile, Failure> {
        let RehearsalCall {
            request,
            compile_time,
            input_tokens,
        } = call;
        let mut refuse = |status: u16, message: &str| {
            received.raw = json!({"message": message}).to_string();
            Err(failure::from_status(
                status,
                &Default::default(),
                &received.raw,
            ))
        };
        let format = request.format.named().map(|named| &named.schema);
        match request.model.as_str() {
            "throttled" => return refuse(429, "Too many requests. Wait before trying again."),
            "unsupported" if format.is_some() => {
                return refuse(400, "This model doesn't support the outputConfig field.");
            }
            _ => {}
        }
        let mut compile = Compile::None;
        if let Some(schema) = format {
            if let Some(finding) = lint::rejections(schema.value(), &[Dialect::Bedrock]).first() {
                return refuse(
                    400,
                    &format!(
                        "The schema is refused at {}: {}",
                        pointer::display(&finding.pointer),
                        finding.message
                    ),
                );
            }
            let (rehearsal, schema) = (self.clone(), schema.clone());
            let wait = store::blocking(move || rehearsal.wait_for(&schema, compile_time))
                .await
                .map_err(|error| Failure::new(Cause::Other, error.to_string()))?;
            if !wait.is_zero() {
                tokio::time::sleep(wait).await;
            }
            compile = Compile::Simulated {
                ms: millis(wait),
                cached: wait.is_zero(),
            };
        }
        let kept = kept_answer(request);
        received.note = Some(if kept.is_some() {
            KEPT_NOTE
        } else {
            SAMPLE_NOTE
        });
        let (text, stop_reason) = answer(request, kept);
        let output_tokens =
            tokens::estimate(&text).min(request.max_tokens.unwrap_or(u32::MAX).into());
        let block = match (request.forced_tool(), serde_json::from_str::<Value>(&text)) {
            (Some(tool), Ok(input)) => {
                json!({"toolUse": {"toolUseId": "rehearsal", "name": request.extras.tools[tool].name, "input": input}})
            }
            _ => json!({"text": text}),
        };
        let body = json!({
            "output": {"message": {"role": "assistant", "content": [block]}},
            "stopReason": if block.get("toolUse").is_some() && stop_reason == "end_turn" { "tool_use" } else { stop_reason },
            "usage": {"inputTokens": input_tokens, "outputTokens": output_tokens},
        });
        received.raw = body.to_string();
        Wire::Bedrock
            .codec()
            .decode(&body, &mut received.reply)
            .map_err(failure::from_fault)?;
        // Converse has no form for a refusal, so it is put in OpenAI's.
        if request.model == "refusal" {
            received.reply.refusal = Some(received.reply.text().to_owned());
            received.reply.clear_parts();
        }
        if request.stream {
            received.first_token = Some(Instant::now());
            on_text(received.reply.first_answer());
        }
        Ok(compile)
    }
}

#[derive(serde::Deserialize)]
struct Kept {
    input: String,
    answer: Value,
}

/// The answer that is kept for this input of an example, if it fits the schema as that is now.
fn kept_answer(request: &Request) -> Option<Value> {
    static KEPT: LazyLock<Vec<Kept>> = LazyLock::new(|| {
        serde_json::from_str(include_str!("../../schemas/answers.json"))
            .expect("the tests replay every one")
    });
    let (input, schema) = (request.input(), &request.answer_schema()?.schema);
    let kept = KEPT
        .iter()
        .find(|kept| kept.input.split_whitespace().eq(input.split_whitespace()))?;
    schema.accepts(&kept.answer).then(|| kept.answer.clone())
}

/// The text of the answer, and Bedrock's reason for stopping.
fn answer(request: &Request, kept: Option<Value>) -> (String, &'static str) {
    let from_prompt =
        || u64::from_str_radix(&sha256(&request.input())[..16], 16).unwrap_or_default();
    let seed = request
        .extras
        .seed
        .map_or_else(from_prompt, i64::cast_unsigned);
    let text = match request.answer_schema().map(|named| {
        (
            &named.schema,
            kept.or_else(|| sample::generate(&named.schema, seed)),
        )
    }) {
        None => "This is a simulated answer in plain text.".to_owned(),
        Some((schema, Some(value))) if request.model == "violation" => {
            spoil(schema, value).to_string()
        }
        Some((_, Some(value))) => value.to_string(),
        Some((_, None)) => return (String::new(), "malformed_model_output"),
    };
    let part = |share: f64| {
        text[..text.floor_char_boundary((text.len() as f64 * share) as usize)].to_owned()
    };
    let room = f64::from(request.max_tokens.unwrap_or(u32::MAX)) / tokens::estimate(&text) as f64;
    match request.model.as_str() {
        "refusal" => ("I can't help with that request.".into(), "end_turn"),
        "filtered" => (String::new(), "content_filtered"),
        "truncation" => (part(0.6), "max_tokens"),
        "malformed" => (part(0.8), "malformed_model_output"),
        _ if room < 1.0 => (part(room), "max_tokens"),
        _ => (text, "end_turn"),
    }
}

/// The sample with one small change that the schema does not allow.
fn spoil(schema: &Schema, sample: Value) -> Value {
    let wrong = [json!("unknown"), json!(-1), json!([])];
    let fields = sample
        .as_object()
        .into_iter()
        .flat_map(|members| members.keys());
    let with_field = fields
        .flat_map(|key| wrong.iter().map(move |value| (key, value)))
        .map(|(key, value)| {
            let mut changed = sample.clone();
            changed[key] = value.clone();
            changed
        });
    with_field
        .chain(wrong.clone())
        .find(|candidate| !schema.accepts(candidate))
        .unwrap_or_default()
}
