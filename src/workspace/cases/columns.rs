//! What a column's name says about it. Passing over a label would let every case pass unchecked,
//! so a name that may be one is either read or refused.

use super::role::{Mapping, Role};
use crate::schema::keywords::closest;
use crate::schema::shape::{NoSuchField, Shape, folded};

/// Names of a column that holds the whole expected answer, folded.
const LABELS: [&str; 24] = [
    "expect",
    "expects",
    "expected",
    "expectation",
    "expectations",
    "groundtruth",
    "truth",
    "gt",
    "ideal",
    "label",
    "labels",
    "target",
    "gold",
    "golden",
    "answer",
    "answers",
    "output",
    "outputs",
    "reference",
    "completion",
    "response",
    "want",
    "wanted",
    "class",
];
/// Words that make a label of a field's name or of `output`, as in `true_city`.
const MARKS: [&str; 4] = ["true", "correct", "right", "exp"];
const ANSWER_WORDS: [&str; 3] = ["json", "value", "result"];

/// What stands for the input where no column is called that, folded.
const INPUTS: [&str; 17] = [
    "inputs",
    "inputtext",
    "question",
    "prompt",
    "query",
    "text",
    "message",
    "messages",
    "conversation",
    "usermessage",
    "userinput",
    "userprompt",
    "document",
    "content",
    "sentence",
    "utterance",
    "request",
];

/// What a file's columns are understood by.
pub struct Guide<'a> {
    pub shape: Shape<'a>,
    /// The placeholders in the messages.
    pub variables: Vec<String>,
    pub chosen: &'a Mapping,
}

impl Guide<'_> {
    /// For each of a row's headers, its role or why it has none.
    pub fn roles<S: AsRef<str>>(&self, headers: &[S]) -> Vec<Result<Role, String>> {
        let mut roles: Vec<_> = headers
            .iter()
            .map(|header| self.role(header.as_ref().trim()))
            .collect();
        let may_be_input = |index: &usize| {
            let header = headers[*index].as_ref().trim();
            roles[*index] == Ok(Role::Unused)
                && !self.chosen.contains_key(header)
                && INPUTS.contains(&folded(header).as_str())
        };
        let candidates: Vec<usize> = (0..headers.len()).filter(may_be_input).collect();
        if let [only] = candidates[..]
            && !roles.iter().any(is_asked)
        {
            roles[only] = Ok(Role::Input);
        }
        roles
    }

    fn role(&self, header: &str) -> Result<Role, String> {
        let variable = self
            .variables
            .iter()
            .find(|name| folded(name) == folded(header));
        match (self.chosen.get(header), variable) {
            (Some(Role::Field(path)), _) => role(&format!("expect.{path}"), &self.shape),
            (Some(chosen), _) => Ok(chosen.clone()),
            (None, Some(name)) => Ok(Role::Variable(name.clone())),
            (None, None)
                if folded(header) == "input"
                    && self.chosen.values().any(|role| *role == Role::Input) =>
            {
                Ok(Role::Unused)
            }
            (None, None) => role(header, &self.shape),
        }
    }
}

/// Whether the column goes into the request.
pub fn is_asked(role: &Result<Role, String>) -> bool {
    matches!(role, Ok(Role::Input | Role::Variable(_)))
}

fn role(header: &str, shape: &Shape) -> Result<Role, String> {
    let name = folded(header);
    if name.is_empty() {
        return Ok(Role::Unused);
    } else if name == "input" {
        return Ok(Role::Input);
    } else if let Some(path) = declared(header, shape) {
        return Ok(Role::Field(path));
    } else if header.starts_with("__expected") || name == "assert" {
        return Err(format!(
            "the column {header} holds promptfoo's assertions, which Schemalab does not run. Put the expected values in columns named expect.FIELD, and remove it"
        ));
    }
    if let Some((prefix, path)) = header.split_once('.')
        && LABELS.contains(&folded(prefix).as_str())
    {
        let field = shape
            .field(path.trim())
            .map_err(|missing| format!("the column {header:?} expects a field, but {missing}"))?;
        return Ok(Role::Field(field.path.join(".")));
    }
    if LABELS.contains(&name.as_str()) {
        return Ok(Role::Label);
    }
    for word in LABELS.iter().chain(&MARKS) {
        let Some(rest) = name.strip_prefix(word).or(name.strip_suffix(word)) else {
            continue;
        };
        let rest = rest.trim_matches(|c: char| !c.is_alphanumeric());
        if let Some(path) = declared(rest, shape) {
            return Ok(Role::Field(path));
        } else if LABELS.contains(&rest) || ANSWER_WORDS.contains(&rest) {
            return Ok(Role::Label);
        }
    }
    match suspicion(header, shape) {
        Some(meant) => Err(format!(
            "the column {header:?} may be meant as {meant}. If so, name it that; if not, give it a name that is less alike"
        )),
        None => Ok(Role::Unused),
    }
}

/// The path of the field that `name` names, if the schema spells that field out.
fn declared(name: &str, shape: &Shape) -> Option<String> {
    let field = shape.field(name).ok()?;
    shape
        .top_fields()
        .contains(&field.path[0].as_str())
        .then(|| field.path.join("."))
}

/// The name that `header` may be a slip for.
fn suspicion(header: &str, shape: &Shape) -> Option<String> {
    let name = folded(header);
    let fields = shape.top_fields();
    let (first, rest) = header
        .split_once(['.', '_', '-', ' ', ':', '/'])
        .unwrap_or((header, ""));
    let first = folded(first);
    let distance = ["expect", "expected"]
        .map(|word| strsim::osa_distance(&first, word))
        .into_iter()
        .min()?;
    let field = declared(rest, shape);
    let names_a_label = field.is_some() || LABELS.contains(&folded(rest).as_str());
    // Two slips make other words, such as `aspect` or `export`, unless a field follows.
    let is_slip = (distance <= 1 && first != "expert") || (distance <= 2 && names_a_label);
    if is_slip || name.contains("expect") || (field.is_some() && header.contains('.')) {
        return Some(format!("expect.{}", field.as_deref().unwrap_or("FIELD")));
    }
    if let Some(path) = nested_field(header, shape) {
        return Some(format!("expect.{path}"));
    }
    if let Err(NoSuchField {
        name,
        meant: Some(meant),
    }) = shape.field(header)
        && header.contains('.')
    {
        return Some(format!("expect.{}", header.replace(&name, &meant)));
    }
    if ["result", "except"].contains(&name.as_str()) {
        return Some("expect".into());
    }
    let folded_fields: Vec<String> = fields.iter().map(|field| folded(field)).collect();
    let top = name.split('.').next()?;
    if let Some(meant) = closest(top, folded_fields.iter().map(String::as_str)) {
        let index = folded_fields.iter().position(|field| field == meant)?;
        return Some(format!("expect.{}", fields[index]));
    }
    closest(
        &name,
        ["groundtruth", "ideal", "label", "output", "answer"].into_iter(),
    )
    .map(|_| "expect".to_owned())
}

/// The field of an inner object that `header` names alone, as `city`, or with no dot, as `address_city`.
fn nested_field(header: &str, shape: &Shape) -> Option<String> {
    let name = folded(header);
    shape.top_fields().into_iter().find_map(|outer| {
        let inner = name.strip_prefix(&folded(outer)).unwrap_or(&name);
        let field = shape.field(&format!("{outer}.{inner}")).ok()?;
        (!field.choices.is_empty() && inner.parse::<usize>().is_err()).then(|| field.path.join("."))
    })
}
