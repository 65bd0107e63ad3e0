//! Shows the model a schema's descriptions, which the grammar alone would hide from it.

use super::{Job, Turn};
use crate::schema::outline::Outline;
use crate::schema::view::SchemaView;

/// The text that the schema adds to the prompt: empty if nothing in it is described.
pub fn field_notes(job: &Job) -> String {
    let Some(schema) = &job.schema else { return String::new() };
    let outline = Outline::new(schema.value());
    let mut lines: Vec<String> = job.description.iter().cloned().collect();
    for place in &outline.places {
        if let Some(description) = place.schema.description() {
            lines.push(place.name.map_or(description.to_owned(), |name| format!("{name}: {description}")));
        }
    }
    lines.join("\n")
}

/// The messages as the model sees them.
pub fn shown_messages(job: &Job) -> Vec<Turn> {
    let mut messages = job.messages.clone();
    let notes = field_notes(job);
    if !notes.is_empty() {
        match messages.first_mut() {
            Some(Turn { role: "system", content }) => *content = format!("{content}\n\n{notes}"),
            _ => messages.insert(0, Turn { role: "system", content: notes }),
        }
    }
    messages
}
