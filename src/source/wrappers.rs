//! Where wrappers, tools and requests keep their schemas.

use serde_json::Value;

use super::found::{Found, Place, Purpose};
use super::kind;
use crate::schema::text::{Document, Syntax};
use crate::schema::{Schema, pointer};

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

/// The schemas of the wrapper or request at `at`.
pub(super) fn find(document: &Document, at: &str) -> Vec<Found> {
    let mut found = Vec::new();
    if let Some(value) = document.value.pointer(at) {
        search(document, value, at, &mut found);
    }
    found
}

/// The schemas that an OpenAPI document names.
pub(super) fn components(document: &Document) -> Vec<Found> {
    let value = &document.value;
    let section = if value.get("swagger").is_some() {
        "/definitions"
    } else {
        "/components/schemas"
    };
    // In YAML, a version without quotes is a number.
    let version = value
        .get("openapi")
        .unwrap_or(&value["swagger"])
        .to_string();
    let is_legacy = ["2", "3.0"]
        .iter()
        .any(|old| version.trim_start_matches('"').starts_with(old));
    let mut all = Vec::new();
    for name in value
        .pointer(section)
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|named| named.keys())
    {
        let at = pointer::join(section, name);
        let mut found = Found::new(
            Schema::written_in(document, &at),
            Purpose::Component,
            Place::Value(at),
        );
        found.name = Some(name.clone());
        if is_legacy {
            found.read_as_legacy();
        }
        all.push(found);
    }
    all
}

/// Gemini's member for JSON Schema, if `at` is its member for the older form.
pub(super) fn newer_holder(at: &str) -> Option<&'static str> {
    match pointer::split_last(at)?.1.as_ref() {
        "responseSchema" => Some("responseJsonSchema"),
        "response_schema" => Some("response_json_schema"),
        "parameters" if at.contains("/functionDeclarations/") => Some("parametersJsonSchema"),
        "parameters" if at.contains("/function_declarations/") => Some("parameters_json_schema"),
        _ => None,
    }
}

fn search(document: &Document, value: &Value, at: &str, found: &mut Vec<Found>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        search(document, item, &format!("{at}/{index}"), found);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        let here = pointer::join(at, key);
        if let Some((_, purpose)) = HOLDERS.iter().find(|(name, _)| name == key) {
            found.extend(held(document, value, here, *purpose));
        } else if key == "format"
            && (at.is_empty() || value.get("model").is_some())
            && member.is_object()
            && kind::is_schema(member)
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
    let at = place.pointer();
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
    let is_legacy = newer_holder(at).is_some();
    let mut found = Found {
        name,
        description: text("description"),
        strict: holder["strict"].as_bool(),
        ..Found::new(schema, purpose, place)
    };
    if is_legacy {
        found.read_as_legacy();
    }
    Some(found)
}
