//! Where wrappers, tools and requests keep their schemas.

use serde_json::Value;

use super::kind;
use crate::schema::text::{Document, Syntax};
use crate::schema::{Schema, pointer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// It describes the model's answer.
    Answer,
    /// It describes a function's arguments.
    Tool,
    /// It describes what a function returns.
    ToolResult,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// The pointer of the schema.
    Value(String),
    /// The pointer of a string that holds it, as on Bedrock.
    Quoted(String),
}

#[derive(Clone, Debug)]
pub struct Found {
    pub name: Option<String>,
    pub description: Option<String>,
    pub strict: Option<bool>,
    pub schema: Schema,
    pub purpose: Purpose,
    pub place: Place,
}

impl Found {
    pub(super) fn bare(document: &Document) -> Self {
        Self {
            name: None,
            description: None,
            strict: None,
            schema: Schema::written_in(document, ""),
            purpose: Purpose::Answer,
            place: Place::Value(String::new()),
        }
    }

    /// What `--schema` knows it by.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("answer")
    }
}

/// The members that hold a schema, in OpenAI's, Anthropic's, Bedrock's, Gemini's and MCP's spellings.
const HOLDERS: [(&str, Purpose); 12] = [
    ("schema", Purpose::Answer),
    ("responseJsonSchema", Purpose::Answer),
    ("response_json_schema", Purpose::Answer),
    ("responseSchema", Purpose::Answer),
    ("response_schema", Purpose::Answer),
    ("parameters", Purpose::Tool),
    ("parametersJsonSchema", Purpose::Tool),
    ("parameters_json_schema", Purpose::Tool),
    ("input_schema", Purpose::Tool),
    ("inputSchema", Purpose::Tool),
    ("outputSchema", Purpose::ToolResult),
    ("output_schema", Purpose::ToolResult),
];

/// The members that lead to those. Messages are not among them, so a schema quoted in a prompt is not found.
const LEADS: [&str; 20] = [
    "response_format",
    "json_schema",
    "text",
    "format",
    "output_config",
    "output_format",
    "outputConfig",
    "textFormat",
    "structure",
    "jsonSchema",
    "generationConfig",
    "generation_config",
    "tools",
    "function",
    "functions",
    "toolConfig",
    "toolSpec",
    "functionDeclarations",
    "function_declarations",
    "result",
];

pub(super) fn find(document: &Document) -> Vec<Found> {
    let mut found = Vec::new();
    search(document, &document.value, "", &mut found);
    found
}

fn search(document: &Document, value: &Value, at: &str, found: &mut Vec<Found>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        search(document, item, &format!("{at}/{index}"), found);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        let here = pointer::join(at, key);
        if let Some((_, purpose)) = HOLDERS.iter().find(|(name, _)| name == key) {
            found.extend(held(document, value, here, *purpose));
        } else if key == "format" && at.is_empty() && member.is_object() && kind::is_schema(member)
        {
            // Ollama's own request has no wrapper.
            found.extend(held(document, &Value::Null, here, Purpose::Answer));
        } else if LEADS.contains(&key.as_str()) {
            search(document, member, &here, found);
        }
    }
}

/// The schema at `at`, with the labels that `holder` gives it.
fn held(document: &Document, holder: &Value, mut at: String, purpose: Purpose) -> Option<Found> {
    // Bedrock puts a tool's schema one level further down.
    if at.ends_with("/inputSchema") && document.value.pointer(&at)?.get("json").is_some() {
        at += "/json";
    }
    let (schema, place) = match document.value.pointer(&at)? {
        Value::String(text) => (
            Schema::written_in(&Document::parse(text, Syntax::Relaxed).ok()?, ""),
            Place::Quoted(at),
        ),
        _ => (Schema::written_in(document, &at), Place::Value(at)),
    };
    // Any file may have a member called `parameters`. Where it holds no schema, only a provider's own marks make it a wrapper.
    let is_marked = holder.get("strict").is_some()
        || ["json_schema", "function"]
            .iter()
            .any(|mark| holder["type"] == *mark);
    let is_in_wrapper = |at: &str| {
        ["/json_schema/", "/function/"]
            .iter()
            .any(|lead| at.contains(lead))
    };
    let (Place::Value(at) | Place::Quoted(at)) = &place;
    let value = schema.value();
    let is_evident =
        kind::is_schema(value) && (holder["name"].is_string() || *value != serde_json::json!({}));
    if !value.is_object() || !(is_evident || is_marked || is_in_wrapper(at)) {
        return None;
    }
    let text = |key: &str| holder[key].as_str().map(str::to_owned);
    let name = match purpose {
        Purpose::ToolResult => Some(text("name").map_or("output".into(), |name| name + "_output")),
        _ => text("name"),
    };
    Some(Found {
        name,
        description: text("description"),
        strict: holder["strict"].as_bool(),
        schema,
        purpose,
        place,
    })
}

/// The name of the function that a request forces.
pub(super) fn forced_tool(request: &Value) -> Option<&str> {
    let places = [
        "/tool_choice/function/name",
        "/tool_choice/name",
        "/toolConfig/toolChoice/tool/name",
        "/toolConfig/functionCallingConfig/allowedFunctionNames/0",
    ];
    places.iter().find_map(|at| request.pointer(at)?.as_str())
}
