//! Tells a schema from a request, and both from other files. Every JSON object is a schema by the
//! standard, so this goes by the evidence that somebody meant it as one.

use serde_json::Value;

use super::code::Language;
use super::native::Native;
use super::python;
use crate::schema::keywords::{self, FORMATS, TYPES};
use crate::schema::view::SchemaView;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Schema,
    /// One or more wrappers or tools.
    Wrappers,
    /// A body on any wire.
    Request,
    /// The lines of a Batch API file, each with a request.
    Batch,
    OpenApi,
}

/// What a file that gives no schema seems to be.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Other {
    #[error("this is a lab file, not a schema. Name the NAME.schema.json that it goes with")]
    LabFile,
    #[error("this seems to be {0}, not a schema")]
    Known(&'static str),
    #[error(
        "this seems to be JSON data, such as an answer, and not a schema. If it is one, give it a $schema or call it NAME.schema.json"
    )]
    Data,
    #[error("this is code. Name the Pydantic model or Zod schema in it, as in {0}:Name")]
    Code(String),
    #[error("this seems to be a Python dict. Paste it into the window, which converts it")]
    PythonDict,
    #[error("this OpenAPI document has no schemas under components")]
    OpenApiWithoutSchemas,
    #[error("this curl command has no JSON body that can be read")]
    CurlWithoutBody,
}

/// Keys that belong to no draft and yet are at home in a schema.
const TOLERATED: [&str; 4] = ["nullable", "propertyOrdering", "example", "discriminator"];

pub fn is_schema(value: &Value) -> bool {
    let Some(members) = value.as_object() else {
        return value.is_boolean();
    };
    let names_a_draft = value["$schema"]
        .as_str()
        .is_some_and(|address| address.contains("json-schema.org"));
    if members.is_empty() || names_a_draft {
        return true;
    }
    if is_openapi(value) || !batch_bodies(value).is_empty() {
        return false;
    }
    // Draft 4 has the keyword `id`, but so has most data.
    let belongs = |key: &&String| {
        (is_keyword(key) && *key != "id")
            || key.starts_with("x-")
            || key.starts_with(['$', '_'])
            || TOLERATED.contains(&key.as_str())
    };
    let at_home = members.keys().filter(belongs).count();
    has_subschemas(value) || (has_constraint(value) && at_home * 2 > members.len())
}

fn is_keyword(key: &str) -> bool {
    keywords::find(key).is_some() || keywords::misspelling_of(key).is_some_and(keywords::constrains)
}

/// In any letter case, as Gemini's older form has them, or slightly misspelt.
fn is_type(name: &str) -> bool {
    keywords::closest(name, TYPES.into_iter()).is_some()
}

fn has_type(value: &Value) -> bool {
    value.types().into_iter().any(is_type)
}

/// Whether something that is plainly a schema stands where a schema would have it.
fn has_subschemas(value: &Value) -> bool {
    let is_plain = |part: &Value| {
        has_type(part)
            || part.reference().is_some()
            || part["enum"].is_array()
            || has_subschemas(part)
    };
    let named = ["properties", "patternProperties", "$defs", "definitions"]
        .into_iter()
        .filter_map(|key| value.keyword(key)?.as_object());
    let listed = ["anyOf", "oneOf", "allOf"]
        .into_iter()
        .flat_map(|key| value.list(key));
    let items = value.keyword("items").filter(|items| items.is_object());
    named
        .flat_map(|members| members.values())
        .chain(listed)
        .chain(items)
        .any(is_plain)
}

/// Whether a keyword that constrains has a value of the kind that it takes.
fn has_constraint(value: &Value) -> bool {
    if value.has("type") {
        return has_type(value);
    }
    let is_part = |part: &Value| part.is_boolean() || is_schema(part);
    value
        .as_object()
        .into_iter()
        .flatten()
        .any(|(key, held)| match (key.as_str(), held) {
            ("format", Value::String(name)) => FORMATS.contains(&name.as_str()),
            ("$ref" | "pattern", Value::String(_))
            | ("enum" | "required", Value::Array(_))
            | ("const", _) => true,
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(parts)) => {
                parts.iter().all(is_part)
            }
            ("properties" | "patternProperties", Value::Object(parts)) => {
                parts.values().all(|part| {
                    part.is_boolean()
                        || part
                            .as_object()
                            .is_some_and(|own| own.keys().all(|key| is_keyword(key)))
                })
            }
            (
                "not" | "if" | "items" | "contains" | "additionalProperties" | "propertyNames",
                part,
            ) => is_part(part),
            ("uniqueItems", Value::Bool(_)) | ("dependentRequired", Value::Object(_)) => true,
            (key, Value::Number(_)) => {
                keywords::constrains(key)
                    && !["required", "properties", "dependencies"].contains(&key)
            }
            _ => false,
        })
}

pub(super) fn is_openapi(value: &Value) -> bool {
    ["openapi", "swagger"]
        .iter()
        .any(|key| value[key].is_string() || value[key].is_number())
}

/// The pointer of each request in a batch: one line, a list of them, or Anthropic's `requests`.
pub(super) fn batch_bodies(value: &Value) -> Vec<String> {
    // The line's id and its body, at OpenAI, Anthropic, Gemini and Bedrock.
    const KEYS: [(&str, &str); 4] = [
        ("custom_id", "body"),
        ("custom_id", "params"),
        ("key", "request"),
        ("recordId", "modelInput"),
    ];
    let body_key = |line: &Value| {
        KEYS.iter()
            .find(|(id, body)| line.has(id) && line[body].is_object())
            .map(|(_, body)| *body)
    };
    if let Some(key) = body_key(value) {
        return vec![format!("/{key}")];
    }
    let (at, lines) = match value {
        Value::Array(lines) => ("", lines.as_slice()),
        _ => ("/requests", value.list("requests")),
    };
    let bodies = lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some(format!("{at}/{index}/{}", body_key(line)?)));
    bodies.collect()
}

pub(super) fn is_request(value: &Value) -> bool {
    if has_type(value) {
        return false;
    }
    // A case has an `input` too.
    let has_input = value["input"].is_array() || value["input"].is_string();
    let has_setting = ["model", "instructions", "tools", "max_output_tokens"]
        .iter()
        .any(|key| value.has(key))
        || value["text"].is_object();
    value["messages"].is_array() || Native::of(value).is_some() || (has_input && has_setting)
}

pub(super) fn of_other_json(value: &Value) -> Other {
    let has_any = |keys: &[&str]| keys.iter().any(|key| value.has(key));
    if value["version"].is_u64() && has_any(&["request", "cases", "rules", "dialects", "provider"])
    {
        Other::LabFile
    } else if has_any(&[
        "dependencies",
        "devDependencies",
        "scripts",
        "lockfileVersion",
    ]) || (value.has("name") && value["version"].is_string())
    {
        Other::Known("a package manifest, such as package.json")
    } else if has_any(&["choices", "candidates", "stop_reason", "stopReason"]) {
        Other::Known("a model's reply")
    } else if value.has("input") || value[0].has("input") {
        Other::Known("a file of cases")
    } else if has_any(&["$schema", "compilerOptions"]) {
        Other::Known("a configuration file")
    } else {
        Other::Data
    }
}

/// The first line, if the text is JSON Lines.
pub(super) fn first_of_lines(text: &str) -> Option<Value> {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let first: Value = serde_json::from_str(lines.next()?).ok()?;
    lines.next()?.starts_with(['{', '[', '"']).then_some(first)
}

/// What text that does not parse seems to be, unless that is JSON with a slip in it.
pub(super) fn of_text(text: &str, file_name: &str) -> Option<Other> {
    if let Some(first) = first_of_lines(text) {
        let is_cases = first.has("input") || first.has("messages");
        return Some(Other::Known(if is_cases {
            "a file of cases"
        } else {
            "JSON Lines"
        }));
    }
    match file_name
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
    {
        _ if Language::of(file_name).is_some() => Some(Other::Code(file_name.to_owned())),
        "csv" | "tsv" => Some(Other::Known("a table")),
        _ if text.trim().is_empty() => Some(Other::Known("an empty file")),
        _ if python::to_json(text).is_some() => Some(Other::PythonDict),
        _ if text.trim_start().starts_with(['{', '[', '/', '`']) => None,
        _ => Some(Other::Known("plain text")),
    }
}
