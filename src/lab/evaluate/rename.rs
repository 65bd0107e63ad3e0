//! Carrying a field's new name into the labels, rules, matching and examples that still have its old one.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::examples::on_one_line;
use crate::schema::shape::{Shape, WHOLE_ANSWER, folded};
use crate::schema::{Schema, text};
use crate::wire::Role;
use crate::workspace::{LabFile, cases};

/// Enough to meet every field that the labels use.
const SAMPLED_CASES: usize = 1000;
/// Stands for any item of a list, in a path.
const ITEM: &str = "0";

/// A text in a rule. It is matched only to be passed over.
const LITERAL: &str = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#;

/// A name that the lab file uses and the schema does not have.
#[derive(Clone, PartialEq)]
pub struct Stray {
    /// The path of the object that it was a field of.
    parent: Vec<String>,
    pub name: String,
    /// That object's fields that nothing uses, the likest first.
    pub candidates: Vec<String>,
}

/// The names in use, by the path of their object.
#[derive(Default)]
struct Used(IndexMap<Vec<String>, IndexSet<String>>);

/// The steps of `lines.2.total` and of `lines[].total` alike.
fn steps(key: &str) -> Vec<String> {
    if key == WHOLE_ANSWER {
        return Vec::new();
    }
    let step = |name: &str| {
        if name.parse::<usize>().is_ok() {
            ITEM.to_owned()
        } else {
            name.to_owned()
        }
    };
    key.replace("[]", ".0").split('.').map(step).collect()
}

impl Used {
    fn add_key(&mut self, key: &str) -> Vec<String> {
        let path = steps(key);
        for (depth, name) in path.iter().enumerate().filter(|(_, name)| *name != ITEM) {
            self.0
                .entry(path[..depth].to_vec())
                .or_default()
                .insert(name.clone());
        }
        path
    }

    fn add_value(&mut self, path: &mut Vec<String>, value: &Value) {
        if let Some(members) = value.as_object() {
            self.0
                .entry(path.clone())
                .or_default()
                .extend(members.keys().cloned());
        }
        let items = value
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| (ITEM, item));
        let members = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, member)| (name.as_str(), member));
        for (step, inner) in items.chain(members) {
            path.push(step.to_owned());
            self.add_value(path, inner);
            path.pop();
        }
    }
}

/// The first such name, if the schema has a field that it may have become.
pub fn stray(schema: &Schema, lab: &LabFile) -> Option<Stray> {
    let mut used = Used::default();
    for (key, value) in lab
        .cases
        .iter()
        .take(SAMPLED_CASES)
        .flat_map(|case| &case.expect)
    {
        let mut path = used.add_key(key);
        used.add_value(&mut path, value);
    }
    for field in lab
        .matching
        .keys()
        .filter(|field| *field != crate::run::EVERY_FIELD)
    {
        used.add_key(field);
    }
    let selection = Regex::new(&format!(r"\banswer\.(\w+)\b(?:[^(]|$)|{LITERAL}")).ok()?;
    for found in lab
        .rules
        .iter()
        .flat_map(|rule| selection.captures_iter(&rule.expression))
    {
        if let Some(name) = found.get(1) {
            used.add_key(name.as_str());
        }
    }

    let shape = Shape::new(schema);
    used.0.into_iter().find_map(|(parent, names)| {
        let declared = shape.fields_in(&parent);
        let is_declared = |name: &str| {
            declared.iter().any(|field| {
                *field == name
                    || folded(field) == folded(name)
                    || field.starts_with(&format!("{name}."))
            })
        };
        let name = names.iter().find(|name| !is_declared(name))?.clone();
        let is_unused = |field: &&&str| names.iter().all(|name| folded(name) != folded(field));
        let mut candidates: Vec<String> = declared
            .iter()
            .filter(is_unused)
            .map(|field| (*field).to_owned())
            .collect();
        candidates.sort_by_key(|candidate| strsim::levenshtein(candidate, &name));
        (!candidates.is_empty()).then_some(Stray {
            parent,
            name,
            candidates,
        })
    })
}

impl Stray {
    pub fn rename(&self, lab: &mut LabFile, to: &str) {
        for case in &mut lab.cases {
            let renamed = case
                .expect
                .iter()
                .map(|(key, value)| (self.in_key(key, to), self.in_value(&steps(key), value, to)));
            let renamed: Map<String, Value> = renamed.collect();
            if renamed != case.expect {
                Arc::make_mut(case).expect = renamed;
            }
        }
        lab.matching = lab
            .matching
            .iter()
            .map(|(field, matching)| (self.in_key(field, to), *matching))
            .collect();
        for rule in &mut lab.rules {
            rule.expression = self.in_expression(&rule.expression, to);
        }
        for role in lab
            .case_file
            .iter_mut()
            .flat_map(|file| file.columns.values_mut())
        {
            if let cases::Role::Field(path) = role {
                *path = self.in_key(path, to);
            }
        }
        let answers = lab
            .request
            .messages
            .iter_mut()
            .filter(|message| message.role == Role::Assistant);
        for answer in answers.flat_map(|message| message.texts_mut()) {
            let Ok(value) = text::parse_value(answer) else {
                continue;
            };
            let renamed = self.in_value(&[], &value, to);
            if renamed != value {
                *answer = on_one_line(&renamed);
            }
        }
    }

    fn in_key(&self, key: &str, to: &str) -> String {
        let path = steps(key);
        if !path.starts_with(&self.parent) || path.get(self.parent.len()) != Some(&self.name) {
            return key.to_owned();
        }
        let namesakes_before = self
            .parent
            .iter()
            .filter(|step| **step == self.name)
            .count();
        let mut parts: Vec<String> = key.split('.').map(str::to_owned).collect();
        if let Some(part) = parts
            .iter_mut()
            .filter(|part| part.trim_end_matches("[]") == self.name)
            .nth(namesakes_before)
        {
            *part = part.replacen(&self.name, to, 1);
        }
        parts.join(".")
    }

    /// `value` is at `path` in an answer.
    fn in_value(&self, path: &[String], value: &Value, to: &str) -> Value {
        let inside = |step: &str, inner: &Value| {
            self.in_value(&[path, &[step.to_owned()]].concat(), inner, to)
        };
        match value {
            _ if !self.parent.starts_with(path) => value.clone(),
            Value::Array(items) => items.iter().map(|item| inside(ITEM, item)).collect(),
            Value::Object(members) => {
                let new_name = |name: &str| {
                    if path == self.parent && name == self.name {
                        to.to_owned()
                    } else {
                        name.to_owned()
                    }
                };
                members
                    .iter()
                    .map(|(name, member)| (new_name(name), inside(name, member)))
                    .collect()
            }
            _ => value.clone(),
        }
    }

    /// A field of the answer itself follows `answer`, and a nested one anything else.
    fn in_expression(&self, expression: &str, to: &str) -> String {
        let name = regex::escape(&self.name);
        let pattern = format!(r#"(\w*)(?:\.{name}\b|\[["']{name}["']\])|{LITERAL}"#);
        let Ok(selections) = Regex::new(&pattern) else {
            return expression.to_owned();
        };
        let is_identifier = to.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !to.starts_with(|c: char| c.is_ascii_digit());
        let selection = if is_identifier {
            format!(".{to}")
        } else {
            format!("[{}]", Value::from(to))
        };
        let replace = |found: &Captures| match found.get(1).map(|owner| owner.as_str()) {
            Some(owner) if (owner == "answer") == self.parent.is_empty() => {
                format!("{owner}{selection}")
            }
            _ => found[0].to_owned(),
        };
        selections.replace_all(expression, replace).into_owned()
    }
}
