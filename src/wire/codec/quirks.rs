//! How providers and models depart from their wire. The values are data in `assets/providers.json`.

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quirks {
    /// It reads `max_tokens`, and ignores or refuses `max_completion_tokens`.
    pub legacy_limit: bool,
    pub seed_field: Option<String>,
    pub streams_usage_unasked: bool,
    pub no_json_object: bool,
    /// It cannot stream an answer that has a `json_schema`.
    pub no_structured_stream: bool,
    pub forcing: Forcing,
    /// `usage.cost` is what it bills, in dollars.
    pub reports_cost: bool,
    pub added_fields: Map<String, Value>,
    /// The header that carries the key, where it is not `Authorization: Bearer`.
    pub key_header: Option<String>,
}

/// How a server can be made to call one function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Forcing {
    #[default]
    ByName,
    /// It knows `required`, and refuses or ignores a function's name.
    RequiredOnly,
    /// It ignores `tool_choice`.
    Never,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelQuirks {
    /// These apply to a model whose id holds one of the names.
    pub names: Vec<String>,
    /// It reasons by default, and Chat refuses tools while it does.
    pub chat_tools_need_no_reasoning: bool,
    pub no_forced_tool: bool,
    /// Set for Claude only.
    pub thinking_off: Option<ThinkingOff>,
    /// It follows a system message in mid-conversation.
    pub inline_system: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThinkingOff {
    Disabled,
    BetweenTools,
    Never,
}
