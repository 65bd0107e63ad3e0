//! A schema as source code. Whatever the language cannot check is named, never dropped in silence.

mod build;
mod differences;
mod model;
mod pydantic;
mod typescript;
mod zod;

use serde_json::Value;

use super::numbers::Rounded;
use super::outline::Outline;
use super::pointer;
use model::Model;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Pydantic,
    Zod,
    TypeScript,
}

/// Something in the schema that the code leaves out, or checks differently.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lost {
    /// The subschema that has it.
    pub pointer: String,
    pub keyword: String,
    /// How the code differs, where it does not simply leave the keyword out.
    pub how: Option<String>,
}

impl Lost {
    /// The digits of a number in `schema`.
    pub fn digits(schema: &Value, number: &Rounded) -> Self {
        let outline = Outline::new(schema);
        let holder = outline
            .places
            .iter()
            .rfind(|place| pointer::is_within(&number.pointer, &place.pointer));
        let at = holder.map_or("", |place| &place.pointer);
        let keyword = pointer::segments(&number.pointer[at.len()..])
            .next()
            .unwrap_or_default();
        Self {
            pointer: at.to_owned(),
            keyword: keyword.into_owned(),
            how: Some(format!("{} is rounded to 17 digits", number.literal)),
        }
    }
}

impl std::fmt::Display for Lost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {}", self.keyword, pointer::display(&self.pointer))?;
        match &self.how {
            Some(how) => write!(f, ": {how}"),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub text: String,
    pub lost: Vec<Lost>,
}

/// The root type is called `name`, in PascalCase. `lost` is what `schema` itself has already lost.
pub fn code(schema: &Value, name: &str, language: Language, mut lost: Vec<Lost>) -> Code {
    let Model {
        definitions,
        lost: in_the_code,
    } = Model::new(schema, name, language);
    lost.extend(in_the_code);
    let (comment, body) = match language {
        Language::Pydantic => ("#", pydantic::module(&definitions)),
        Language::Zod => ("//", zod::module(&definitions)),
        Language::TypeScript => ("//", typescript::module(&definitions)),
    };
    let mut text = String::new();
    if !lost.is_empty() {
        text = format!(
            "{comment} This code leaves out these parts of the schema, or checks them differently:\n"
        );
        for each in &lost {
            // A line break in a field's name must not end the comment.
            let line = each.to_string().replace(
                |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'),
                " ",
            );
            text += &format!("{comment}   {line}\n");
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
