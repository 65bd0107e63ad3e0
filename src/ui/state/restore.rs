//! From a past run, a request or a wrapper to the contents of a document.

use std::sync::Arc;

use super::document::Document;
use super::input::InputSource;
use crate::run::template;
use crate::run::{Case, Run};
use crate::schema::{Schema, print, text};
use crate::source::Source;
use crate::wire::Message;
use crate::workspace::{Contents, ImportError, LabFile, StoredLab};

/// A longer string is free text, which no answer is expected to repeat.
const FREE_TEXT_WORDS: usize = 4;

pub fn schema_text(schema: Option<Schema>) -> String {
    schema.map_or("{}".into(), |schema| print::pretty(schema.value())) + "\n"
}

/// A new document that sends what `run` sent, and holds the answer to the same rules and values.
pub fn document_of(run: &Run, name: &str) -> Option<Document> {
    let request = run.parsed_request()?;
    let mut lab = LabFile {
        provider: Some(run.route.provider.clone()),
        model: Some(run.route.model.clone()),
        rules: run.rules.clone(),
        ..LabFile::default()
    };
    // Where the input was only a part of a message, the rules have to see that part again.
    let mut unplaced =
        (!run.input.is_empty() && run.input != request.input()).then_some(&run.input);
    let schema = lab.request.absorb(request, name).or(run.schema.clone());
    lab.request.adapt = run.adaptation.is_some();
    lab.request.time_budget_seconds = run.time_budget_seconds;
    for text in lab
        .request
        .messages
        .iter_mut()
        .rev()
        .flat_map(Message::texts_mut)
    {
        // Its placeholders were filled already, so what looks like one now is plain text.
        *text = match unplaced.and_then(|input| text.rsplit_once(input.as_str())) {
            Some((before, after)) => {
                unplaced = None;
                lab.input.clone_from(&run.input);
                [template::escape(before), template::escape(after)].join("{{input}}")
            }
            None => template::escape(text),
        };
    }
    if let Some(expected) = &run.expected {
        lab.cases.push(Arc::new(Case {
            expect: expected.values.clone(),
            ..Case::new(&run.input)
        }));
    }
    let mut document = Document::unsaved(
        name,
        Contents {
            text: schema_text(schema),
            lab,
        },
    );
    if run.expected.is_some() {
        document.use_input(InputSource::Case(0));
    }
    Some(document)
}

/// The run's input, expecting the short values of its answer.
pub fn case_of(run: &Run) -> Case {
    let answer = text::parse_value(run.answer()).unwrap_or_default();
    let is_exact = |value: &serde_json::Value| match value.as_str() {
        Some(text) => text.split_whitespace().count() < FREE_TEXT_WORDS,
        None => !value.is_object() && !value.is_array(),
    };
    let fields = answer
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| is_exact(value));
    Case {
        expect: fields
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect(),
        ..Case::new(&run.input)
    }
}

pub struct Imported {
    pub contents: Contents,
    /// On what was left out.
    pub notes: Vec<String>,
}

/// Lays the schema called `wanted`, and the request if there is one, over `lab`.
pub fn import(
    source: &Source,
    wanted: Option<&str>,
    name: &str,
    lab: LabFile,
) -> Result<Imported, ImportError> {
    let mut stored = StoredLab::from(lab);
    let taken = stored.take(source, wanted, name)?;
    let mut lab = stored.lab;
    if !template::any_takes_input(&lab.request.messages) {
        lab.input.clear();
    }
    // A hosted model's id means nothing to a provider in this process.
    let is_hosted = lab
        .provider
        .as_deref()
        .is_some_and(|name| match taken.native {
            Some(native) => native.preset() == name,
            None => !["local", "rehearsal"].contains(&name),
        });
    if is_hosted && taken.model.is_some() {
        lab.model = taken.model;
    }
    Ok(Imported {
        contents: Contents {
            text: schema_text(taken.schema),
            lab,
        },
        notes: taken.notes,
    })
}
