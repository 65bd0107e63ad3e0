//! A body on Anthropic's, Bedrock's, Gemini's or Ollama's own wire, as a Chat Completions body.

use serde_json::{Map, Value, json};

use super::found::{Found, Purpose};

use crate::schema::pointer;
use crate::schema::view::SchemaView;
use crate::wire::{BadRequest, EFFORTS, object, unless_empty};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Native {
    Anthropic,
    Bedrock,
    Gemini,
    Ollama,
}

pub struct Translated {
    pub body: Value,
    /// The members that have no equivalent, by their paths.
    pub left_out: Vec<String>,
}

/// Each Chat field, and where the four wires have it. Gemini's snake case is tried too.
const SETTINGS: [(&str, &[&str]); 7] = [
    ("model", &["/model", "/modelId"]),
    (
        "max_tokens",
        &[
            "/max_tokens",
            "/inferenceConfig/maxTokens",
            "/generationConfig/maxOutputTokens",
            "/options/num_predict",
        ],
    ),
    (
        "temperature",
        &[
            "/temperature",
            "/inferenceConfig/temperature",
            "/generationConfig/temperature",
            "/options/temperature",
        ],
    ),
    (
        "top_p",
        &[
            "/top_p",
            "/inferenceConfig/topP",
            "/generationConfig/topP",
            "/options/top_p",
        ],
    ),
    (
        "stop",
        &[
            "/stop_sequences",
            "/inferenceConfig/stopSequences",
            "/generationConfig/stopSequences",
            "/options/stop",
        ],
    ),
    ("seed", &["/generationConfig/seed", "/options/seed"]),
    ("stream", &["/stream"]),
];

impl Native {
    /// `None` for a body in OpenAI's terms, or anything else.
    pub fn of(body: &Value) -> Option<Self> {
        let has_any = |keys: &[&str]| keys.iter().any(|key| body.has(key));
        if body["contents"][0].has("parts") || body["contents"].has("parts") {
            return Some(Self::Gemini);
        } else if body["prompt"].is_string() && body.has("model") && has_any(&["format", "options"])
        {
            return Some(Self::Ollama);
        } else if !body["messages"].is_array() || has_any(&["response_format"]) {
            return None;
        }
        let has_claude_tools = body
            .list("tools")
            .iter()
            .any(|tool| tool.has("input_schema"));
        if has_any(&["inferenceConfig", "outputConfig", "toolConfig", "modelId"]) {
            Some(Self::Bedrock)
        } else if has_any(&["format", "options", "keep_alive"]) {
            Some(Self::Ollama)
        } else if has_claude_tools
            || has_any(&[
                "system",
                "output_config",
                "output_format",
                "anthropic_version",
                "stop_sequences",
            ])
        {
            Some(Self::Anthropic)
        } else {
            None
        }
    }

    /// The preset that knows the body's model.
    pub fn preset(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::Bedrock => "bedrock",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
        }
    }

    /// `schemas` are those found in `body`, which stands at `base` in its file.
    pub fn translate(
        self,
        body: &Value,
        base: &str,
        schemas: &[&Found],
    ) -> Result<Translated, BadRequest> {
        let mut rest = Rest(body.clone());
        let mut chat = Map::new();
        chat.insert("messages".into(), rest.messages()?.into());
        for (field, places) in SETTINGS {
            // Ollama's -1 means no limit.
            if let Some(value) = rest
                .take_any(places)
                .filter(|value| field != "max_tokens" || value.is_u64())
            {
                chat.insert(field.into(), value);
            }
        }
        for place in [
            "/output_config/effort",
            "/outputConfig/effort",
            "/generationConfig/thinkingConfig/thinkingLevel",
            "/think",
        ] {
            let level = body
                .pointer(place)
                .and_then(Value::as_str)
                .map(str::to_lowercase);
            if let Some(level) = level.filter(|level| EFFORTS.contains(&level.as_str())) {
                rest.take(place);
                chat.insert("reasoning_effort".into(), level.into());
            }
        }
        let wants_json = rest.take_any(&["/generationConfig/responseMimeType", "/format"]);
        if wants_json.is_some_and(|wanted| wanted == "application/json" || wanted == "json") {
            chat.insert("response_format".into(), json!({"type": "json_object"}));
        }
        let mut tools = Vec::new();
        for found in schemas {
            rest.take_schema(&found.place.pointer()[base.len()..]);
            // These wires always enforce an answer's schema.
            let strict = if found.purpose == Purpose::Answer {
                Some(true)
            } else {
                found.strict
            };
            let named = |key| {
                object([
                    ("name", found.label().into()),
                    ("description", json!(found.description)),
                    ("strict", json!(strict)),
                    (key, found.written.value().clone()),
                ])
            };
            match found.purpose {
                Purpose::Answer => {
                    chat.insert(
                        "response_format".into(),
                        json!({"type": "json_schema", "json_schema": named("schema")}),
                    );
                }
                Purpose::Tool => {
                    tools.push(json!({"type": "function", "function": named("parameters")}))
                }
                Purpose::ToolResult | Purpose::Component => {}
            }
        }
        chat.insert("tools".into(), unless_empty(tools));
        chat.insert("tool_choice".into(), rest.tool_choice(forced_tool(body)));
        rest.take_any(&["/anthropic_version"]);
        let mut left_out = Vec::new();
        list_leaves(&rest.0, "", &mut left_out);
        Ok(Translated {
            body: chat.into(),
            left_out,
        })
    }
}

/// What has not been taken out of a body yet. Null stands where something has.
struct Rest(Value);

impl Rest {
    fn take(&mut self, at: &str) -> Option<Value> {
        self.0
            .pointer_mut(at)
            .map(Value::take)
            .filter(|value| !value.is_null())
    }

    fn take_any(&mut self, places: &[&str]) -> Option<Value> {
        places
            .iter()
            .find_map(|at| self.take(at).or_else(|| self.take(&snake_case(at))))
    }

    /// With the labels on the way to it.
    fn take_schema(&mut self, mut at: &str) {
        self.take(at);
        while let Some((holder, _)) =
            pointer::split_last(at).filter(|(holder, _)| !holder.is_empty())
        {
            for label in ["type", "name", "description", "strict"] {
                self.take(&pointer::join(holder, label));
            }
            at = holder;
        }
    }

    fn tool_choice(&mut self, forced: Option<&str>) -> Value {
        self.take_any(&["/toolConfig/functionCallingConfig/allowedFunctionNames"]);
        self.take("/tool_choice/name");
        let mode = match self.take_any(&[
            "/tool_choice/type",
            "/toolConfig/functionCallingConfig/mode",
            "/toolConfig/toolChoice",
        ]) {
            Some(Value::Object(choice)) => choice.keys().next().cloned().unwrap_or_default(),
            Some(Value::String(mode)) => mode.to_lowercase(),
            _ => return Value::Null,
        };
        match (forced, mode.as_str()) {
            (Some(name), _) => json!({"type": "function", "function": {"name": name}}),
            (None, "any") => "required".into(),
            (None, "none") => "none".into(),
            (None, _) => "auto".into(),
        }
    }

    fn messages(&mut self) -> Result<Vec<Value>, BadRequest> {
        if !self.0.list("images").is_empty() {
            return Err(not_text("/images"));
        }
        let mut messages = Vec::new();
        for at in ["/system", "/systemInstruction", "/system_instruction"] {
            if self.0.pointer(at).is_some() {
                self.take(&format!("{at}/role"));
                messages.push(json!({"role": "system", "content": self.content(at)?}));
            }
        }
        let turns: Vec<String> = match (&self.0["messages"], &self.0["contents"]) {
            (Value::Array(turns), _) => (0..turns.len())
                .map(|index| format!("/messages/{index}"))
                .collect(),
            (_, Value::Array(turns)) => (0..turns.len())
                .map(|index| format!("/contents/{index}"))
                .collect(),
            (_, Value::Object(_)) => vec!["/contents".into()],
            _ => vec!["/prompt".into()],
        };
        for at in turns {
            let role = match self.take(&format!("{at}/role")) {
                Some(role) if role == "model" => "assistant".into(),
                role => role.unwrap_or("user".into()),
            };
            messages.push(json!({"role": role, "content": self.content(&at)?}));
        }
        Ok(messages)
    }

    /// The text at or in `at`. A request that would lose an image or a tool's result is refused, not sent without it.
    fn content(&mut self, at: &str) -> Result<String, BadRequest> {
        match self.0.pointer(at).cloned().unwrap_or_default() {
            Value::String(text) => {
                self.take(at);
                Ok(text)
            }
            Value::Array(blocks) => {
                let texts: Result<Vec<String>, _> = (0..blocks.len())
                    .filter(|index| !blocks[*index].has("cachePoint"))
                    .map(|index| self.content(&format!("{at}/{index}")))
                    .collect();
                Ok(texts?.join("\n"))
            }
            holder => {
                if let Some(key) = ["images", "tool_calls"]
                    .iter()
                    .find(|key| !holder.list(key).is_empty())
                {
                    return Err(not_text(&format!("{at}/{key}")));
                }
                let is_tool_result = holder.has("tool_use_id");
                let key = ["text", "content", "parts"]
                    .into_iter()
                    .find(|key| holder.has(key) && !is_tool_result)
                    .ok_or_else(|| not_text(at))?;
                self.take(&format!("{at}/type"));
                self.content(&format!("{at}/{key}"))
            }
        }
    }
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for character in name.chars() {
        if character.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(character.to_ascii_lowercase());
    }
    snake
}

fn not_text(at: &str) -> BadRequest {
    BadRequest::new(path(at), "is not text, and only text is supported")
}

fn path(pointer: &str) -> String {
    pointer.trim_start_matches('/').replace('/', ".")
}

/// The largest parts of `value` from which nothing was taken.
fn list_leaves(value: &Value, at: &str, left: &mut Vec<String>) {
    if is_untouched(value) && !at.is_empty() {
        return left.push(path(at));
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        list_leaves(member, &pointer::join(at, key), left);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        list_leaves(item, &format!("{at}/{index}"), left);
    }
}

fn is_untouched(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty() && items.iter().all(is_untouched),
        Value::Object(members) => members.values().all(is_untouched),
        _ => true,
    }
}

/// The name of the function that a request on any wire forces.
pub(super) fn forced_tool(request: &Value) -> Option<&str> {
    let places = [
        "/tool_choice/function/name",
        "/tool_choice/name",
        "/toolConfig/toolChoice/tool/name",
    ];
    let gemini = [
        "/toolConfig/functionCallingConfig/allowedFunctionNames",
        "/tool_config/function_calling_config/allowed_function_names",
    ];
    let only_allowed = || match gemini
        .iter()
        .find_map(|at| request.pointer(at)?.as_array())?
        .as_slice()
    {
        [only] => only.as_str(),
        _ => None,
    };
    places
        .iter()
        .find_map(|at| request.pointer(at)?.as_str())
        .or_else(only_allowed)
}
