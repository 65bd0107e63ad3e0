//! Recognises what was pasted or opened: a schema, or something with a schema in it.

mod python;

use serde_json::Value;

use super::keywords::TYPES;
use super::text::parse_value;
use super::view::SchemaView;

#[derive(Clone, Debug, PartialEq)]
pub enum Imported {
    /// The text is a schema as it stands.
    Schema,
    Wrapper {
        name: Option<String>,
        description: Option<String>,
        strict: Option<bool>,
        schema: Value,
    },
    /// A Chat Completions or Responses request.
    Body(Value),
    /// The same data as JSON text.
    PythonDict(String),
}

pub fn recognise(text: &str) -> Option<Imported> {
    if let Ok(value) = parse_value(text) {
        return (value.is_object() || value.is_boolean()).then(|| classify(&value));
    }
    let command = text.trim_start().trim_start_matches("$ ");
    match command.split_whitespace().next()? {
        "curl" | "curl.exe" => curl_body(command).map(Imported::Body),
        _ => python::to_json(text).map(Imported::PythonDict),
    }
}

pub fn classify(value: &Value) -> Imported {
    let has_schema_type = value.types().iter().any(|name| TYPES.contains(name));
    if has_schema_type
        || ["$schema", "$ref", "properties", "anyOf", "oneOf", "allOf"]
            .iter()
            .any(|key| value.has(key))
    {
        return Imported::Schema;
    }
    let has_input =
        value["messages"].is_array() || value["input"].is_array() || value["input"].is_string();
    if has_input {
        return Imported::Body(value.clone());
    }
    let holders = [
        "/response_format/json_schema",
        "/text/format",
        "/json_schema",
        "/format",
        "/function",
        "",
    ];
    let wrapper = holders
        .into_iter()
        .filter_map(|path| value.pointer(path))
        .find_map(|holder| {
            let held = ["schema", "parameters", "input_schema"]
                .into_iter()
                .find_map(|key| holder.get(key))?;
            // Bedrock's wrapper holds the schema as a string.
            let schema = held
                .as_str()
                .map_or(Some(held.clone()), |text| parse_value(text).ok())
                .filter(Value::is_object)?;
            let text = |key: &str| holder[key].as_str().map(str::to_owned);
            Some(Imported::Wrapper {
                name: text("name"),
                description: text("description"),
                strict: holder["strict"].as_bool(),
                schema,
            })
        });
    wrapper.unwrap_or(Imported::Schema)
}

/// The JSON that a curl command sends. Its URL and headers, and so its key, are never read.
fn curl_body(command: &str) -> Option<Value> {
    let command = command.replace("\r\n", "\n");
    let object = |text: &str| parse_value(text).ok().filter(Value::is_object);
    let here_document = || {
        let (_, rest) = command.split_once("<<")?;
        object(rest.get(rest.find('\n')?..=rest.rfind('}')?)?)
    };
    let dollar_quoted = || {
        let (_, rest) = command.split_once(" $'{")?;
        object(&python::string(&mut format!("'{{{rest}").as_str(), false)?)
    };
    let argument = || {
        let words = shlex::split(&command)?;
        let flags = ["--data-raw", "--data-binary", "--data", "--json", "-d"];
        words.iter().enumerate().find_map(|(index, word)| {
            let attached = flags
                .iter()
                .find_map(|flag| word.strip_prefix(flag))?
                .trim_start_matches('=');
            object(if attached.is_empty() {
                words.get(index + 1)?
            } else {
                attached
            })
        })
    };
    argument().or_else(dollar_quoted).or_else(here_document)
}
