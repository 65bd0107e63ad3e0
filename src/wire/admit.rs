//! What a request has to meet on every route, wherever it came from.

use serde_json::{Value, json};

use super::{BadRequest, EFFORTS, Envelope, Format, Param, Request, ToolChoice, safe_name};

/// Fields that a [`Request`] has a place of its own for, in either envelope. The hold and the verdict
/// are worked out from those places, so no uninterpreted field may stand in for one.
const INTERPRETED: [&str; 17] = [
    "model",
    "messages",
    "input",
    "instructions",
    "response_format",
    "tools",
    "tool_choice",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "temperature",
    "top_p",
    "stop",
    "seed",
    "reasoning_effort",
    "store",
    "stream",
];

/// Fields that change the reply's shape or its price in ways that no route here follows.
const NEVER_HONOURED: [&str; 9] = [
    "logprobs",
    "top_logprobs",
    "audio",
    "modalities",
    "background",
    "web_search_options",
    "functions",
    "function_call",
    "service_tier",
];
/// With these, compatible servers and gateways take another model, host or key, more choices, a longer
/// answer, or input that is not in the request.
const PAST_THE_HOLD: [&str; 21] = [
    "models",
    "fallbacks",
    "route",
    "preset",
    "plugins",
    "extra_body",
    "api_base",
    "base_url",
    "api_key",
    "mcp_servers",
    "best_of",
    "n_cmpl",
    "n_predict",
    "num_predict",
    "max_new_tokens",
    "options",
    "prediction",
    "prompt",
    "previous_response_id",
    "conversation",
    "search_parameters",
];

/// Whether `key` has a value that asks for nothing, and so need not be sent.
pub(super) fn is_idle(key: &str, value: &Value) -> bool {
    let defaults = [
        json!(false),
        json!("auto"),
        json!("default"),
        json!(["text"]),
    ];
    value.is_null()
        || (key == "n" && *value == 1)
        || (NEVER_HONOURED.contains(&key) && defaults.contains(value))
}

impl Request {
    pub fn check(&self) -> Result<(), BadRequest> {
        self.check_messages()?;
        self.check_settings()?;
        self.check_schemas()?;
        for (key, value) in &self.extras.other {
            check_uninterpreted(key, value)?;
        }
        Ok(())
    }

    fn check_messages(&self) -> Result<(), BadRequest> {
        let param = self.param(Param::Messages);
        if self.messages.is_empty() {
            return Err(BadRequest::new(param, "needs at least one message"));
        }
        let written_apart =
            usize::from(self.envelope == Envelope::Responses && self.extras.instructions);
        for (index, message) in self.messages.iter().enumerate() {
            if let Some((part, kind)) = message.first_opaque() {
                return Err(BadRequest::new(
                    format!(
                        "{param}[{}].content[{part}].type",
                        index.saturating_sub(written_apart)
                    ),
                    format!("is {kind}, and only text parts are supported"),
                ));
            }
        }
        Ok(())
    }

    fn check_settings(&self) -> Result<(), BadRequest> {
        if self.max_tokens == Some(0) {
            return Err(BadRequest::new(
                self.param(Param::Limit),
                "must be at least 1",
            ));
        }
        if self
            .temperature
            .is_some_and(|value| !(0.0..=2.0).contains(&value))
        {
            return Err(BadRequest::new("temperature", "must be between 0 and 2"));
        }
        if self
            .extras
            .top_p
            .is_some_and(|value| !(0.0..=1.0).contains(&value))
        {
            return Err(BadRequest::new("top_p", "must be between 0 and 1"));
        }
        if self
            .effort
            .as_deref()
            .is_some_and(|effort| !EFFORTS.contains(&effort))
        {
            return Err(BadRequest::new(
                self.param(Param::Effort),
                format!("must be one of {}", EFFORTS.join(", ")),
            ));
        }
        Ok(())
    }

    fn check_schemas(&self) -> Result<(), BadRequest> {
        let tools = &self.extras.tools;
        match &self.extras.tool_choice {
            Some(ToolChoice::Function(name)) if self.forced_tool().is_none() => {
                return Err(BadRequest::new(
                    "tool_choice",
                    format!("names {name:?}, which is not among the tools"),
                ));
            }
            Some(ToolChoice::Required) if tools.is_empty() => {
                return Err(BadRequest::new(
                    "tool_choice",
                    "is required, and there is no tool to call",
                ));
            }
            _ => {}
        }
        let format = matches!(self.format, Format::JsonSchema(_)).then_some(Param::JsonSchema);
        let params = format.into_iter().chain((0..tools.len()).map(Param::Tool));
        for (named, param) in self.schemas().zip(params) {
            if named.name != safe_name(&named.name) {
                return Err(BadRequest::new(
                    self.param(param) + ".name",
                    "must be 1 to 64 letters, digits, _ or -",
                ));
            }
            if let Param::Tool(index) = param
                && tools[..index]
                    .iter()
                    .any(|earlier| earlier.name == named.name)
            {
                return Err(BadRequest::new(
                    self.param(param) + ".name",
                    "is the name of an earlier tool too",
                ));
            }
            if !named.schema.value().is_object() {
                let field = if matches!(param, Param::Tool(_)) {
                    ".parameters"
                } else {
                    ".schema"
                };
                return Err(BadRequest::new(
                    self.param(param) + field,
                    "must be a JSON object",
                ));
            }
        }
        Ok(())
    }
}

fn check_uninterpreted(key: &str, value: &Value) -> Result<(), BadRequest> {
    const OWN_PLACE: &str =
        "would replace a field that the hold and the verdict rest on. Set it in its usual place";
    // Servers written in Go read a field in any letter case.
    let name = key.to_lowercase();
    let name = name.as_str();
    if INTERPRETED.contains(&name) {
        return Err(BadRequest::new(key, OWN_PLACE));
    }
    // What is left of `text` is merged with the format that we write there.
    let has_format = |members: &serde_json::Map<String, Value>| {
        members
            .keys()
            .any(|inner| inner.eq_ignore_ascii_case("format"))
    };
    if name == "text" && value.as_object().is_none_or(has_format) {
        return Err(BadRequest::new(format!("{key}.format"), OWN_PLACE));
    }
    match name {
        _ if is_idle(name, value) => Ok(()),
        "n" => Err(BadRequest::new(key, "must be 1: a run has one answer")),
        _ if NEVER_HONOURED.contains(&name) => Err(BadRequest::new(key, "is not supported")),
        _ if PAST_THE_HOLD.contains(&name) => Err(BadRequest::new(
            key,
            "is not supported, since the call could then cost more than is held for it",
        )),
        _ => Ok(()),
    }
}
