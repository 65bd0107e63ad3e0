//! A schema as source code. Whatever the language cannot check is named, never dropped in silence.

mod build;
mod model;
mod pydantic;
mod typescript;
mod zod;

use serde_json::Value;

use super::pointer;
use model::Model;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Pydantic,
    Zod,
    TypeScript,
}

/// A constraint that the code does not check.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lost {
    /// The subschema that has it.
    pub pointer: String,
    pub keyword: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub text: String,
    pub lost: Vec<Lost>,
}

/// The root type is called `name`, in PascalCase.
pub fn code(schema: &Value, name: &str, language: Language) -> Code {
    let Model { definitions, lost } = Model::new(schema, name, language);
    let (comment, body) = match language {
        Language::Pydantic => ("#", pydantic::module(&definitions)),
        Language::Zod => ("//", zod::module(&definitions)),
        Language::TypeScript => ("//", typescript::module(&definitions)),
    };
    let mut text = String::new();
    if !lost.is_empty() {
        text = format!("{comment} This code does not check these constraints of the schema:\n");
        for Lost { pointer, keyword } in &lost {
            text += &format!(
                "{comment}   {keyword} at {}\n",
                pointer::display(pointer).escape_debug()
            );
        }
        text.push('\n');
    }
    Code {
        text: text + &body,
        lost,
    }
}

/// A string literal that Python and JavaScript both read as `text`.
fn quoted(text: &str) -> String {
    Value::from(text)
        .to_string()
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether every JavaScript object seems to have this field, even when the JSON leaves it out.
fn is_inherited(name: &str) -> bool {
    let methods = [
        "constructor",
        "hasOwnProperty",
        "isPrototypeOf",
        "propertyIsEnumerable",
        "toLocaleString",
        "toString",
        "valueOf",
    ];
    methods.contains(&name)
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// Neither library has a type for RFC 3339's time, which needs its offset.
const TIME_PATTERN: &str =
    r"^([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$";

fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), quoted)
}
