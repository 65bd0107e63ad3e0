//! Shows the model a schema's descriptions, which the grammar alone would hide from it.
//! They are written as sentences: a small model copies `name: description` pairs into its answer.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::{Job, Turn};
use crate::schema::outline::Outline;
use crate::schema::view::SchemaView;

/// Descriptions beyond this are left out, so that a large schema leaves room for the prompt and the answer.
const MOST_BYTES: usize = 4000;

/// The value that a subschema describes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Subject<'a> {
    /// None for the whole answer.
    field: Option<&'a str>,
    parent: Option<&'a str>,
    is_item: bool,
}

#[derive(Default)]
pub struct FieldNotes {
    /// What the schema adds to the prompt: empty if nothing in it is described.
    pub text: String,
    /// How many descriptions there was no room for.
    pub left_out: usize,
}

pub fn field_notes(job: &Job) -> FieldNotes {
    let Some(schema) = &job.schema else {
        return FieldNotes::default();
    };
    let wrapper = job
        .description
        .as_deref()
        .map(|text| (Subject::default(), text));
    let described = wrapper
        .into_iter()
        .chain(descriptions(&Outline::new(schema.value())));
    let described: Vec<_> = described
        .filter(|(_, text)| !text.trim().is_empty())
        .collect();

    let mut first_meaning = HashMap::new();
    let mut ambiguous = HashSet::new();
    for (subject, text) in &described {
        let (parent, meaning) = *first_meaning
            .entry(subject.field)
            .or_insert((subject.parent, text));
        if parent != subject.parent && meaning != text {
            ambiguous.insert(subject.field);
        }
    }
    let lines = described
        .iter()
        .map(|(subject, text)| subject.sentence(text, ambiguous.contains(&subject.field)));
    let mut notes = FieldNotes::default();
    for line in lines.collect::<IndexSet<_>>() {
        if notes.text.len() + line.len() < MOST_BYTES {
            notes.text.extend(["\n", &line]);
        } else {
            notes.left_out += 1;
        }
    }
    if !notes.text.is_empty() {
        notes.text.insert_str(0, "Answer in JSON.");
    }
    notes
}

/// The messages as the model sees them. The notes end the system message, where calls can share them.
pub fn shown_messages(job: &Job) -> Vec<Turn> {
    let mut messages = job.messages.clone();
    let notes = field_notes(job).text;
    if !notes.is_empty() {
        match messages.first_mut() {
            Some(Turn {
                role: "system",
                content,
            }) => *content = format!("{content}\n\n{notes}"),
            _ => messages.insert(
                0,
                Turn {
                    role: "system",
                    content: notes,
                },
            ),
        }
    }
    messages
}

/// Each description that an answer can meet, once, in the order in which it meets them.
fn descriptions<'a>(outline: &Outline<'a>) -> Vec<(Subject<'a>, &'a str)> {
    let mut found = Vec::new();
    let mut seen = vec![false; outline.places.len()];
    let mut stack = vec![(0, Subject::default())];
    while let Some((index, subject)) = stack.pop() {
        if std::mem::replace(&mut seen[index], true) {
            continue;
        }
        let place = &outline.places[index];
        found.extend(place.schema.description().map(|text| (subject, text)));
        for &child in place.children.iter().rev() {
            let subject = match outline.places[child].keyword {
                "properties" => Subject {
                    field: outline.places[child].name,
                    parent: subject.field,
                    is_item: false,
                },
                "items" | "prefixItems" | "additionalProperties" | "patternProperties" => Subject {
                    is_item: true,
                    ..subject
                },
                "allOf" | "anyOf" | "oneOf" => subject,
                _ => continue,
            };
            stack.push((child, subject));
        }
        stack.extend(place.target.map(|target| (target, subject)));
    }
    found
}

impl Subject<'_> {
    fn sentence(&self, description: &str, name_parent: bool) -> String {
        let mut text = description.split_whitespace().collect::<Vec<_>>().join(" ");
        if !text.ends_with(['.', '!', '?']) {
            text.push('.');
        }
        let name = match (self.field, self.parent) {
            (Some(field), Some(parent)) if name_parent => format!("\"{field}\" in \"{parent}\""),
            (Some(field), _) => format!("\"{field}\""),
            (None, _) if self.is_item => "the answer".to_owned(),
            (None, _) => return text,
        };
        // A capital that only starts the sentence goes; one that starts an acronym stays.
        if let [b'A'..=b'Z', b'a'..=b'z' | b' ', ..] = text.as_bytes() {
            text[..1].make_ascii_lowercase();
        }
        format!(
            "{}{name} is {text}",
            if self.is_item { "Each item of " } else { "" }
        )
    }
}
