//! Makes cases out of rows, whichever kind of file they came from.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::columns::Role;
use crate::run::Case;
use crate::schema::Schema;
use crate::schema::shape::Shape;
use crate::schema::text::{Document, Syntax, listed, shorten};
use crate::workspace::lab_file::MAX_CASES;

const MAX_NAMED_ROWS: usize = 5;
pub const CONVERSATION: &str =
    "its input is a conversation, and an input has to be one text for now";

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CasesError {
    #[error("there are more cases than the limit of 100,000")]
    TooMany,
    #[error("no row has a column named input (separated by commas, tabs, semicolons or |)")]
    NoHeader,
    #[error("there are no cases in it")]
    Empty,
    #[error("{0}")]
    File(String),
    #[error("line {line}: {message}")]
    Line { line: u64, message: String },
}

#[derive(Debug, PartialEq)]
pub struct Imported {
    pub cases: Vec<Arc<Case>>,
    pub unused_columns: Vec<String>,
    /// Rows and sheets that were passed over, in words.
    pub skipped: Vec<String>,
}

impl Imported {
    /// A sentence on each thing in the file that no case holds.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.unused_columns.is_empty() {
            notes.push(format!("Unused columns: {}.", listed(&self.unused_columns)));
        }
        let mut skipped = self.skipped.clone();
        if skipped.len() > MAX_NAMED_ROWS {
            let more = skipped.drain(MAX_NAMED_ROWS..).count();
            skipped.push(format!("{more} more"));
        }
        if !skipped.is_empty() {
            notes.push(format!("Not taken for cases: {}.", listed(skipped)));
        }
        notes
    }
}

pub struct Collector<'a> {
    pub shape: Shape<'a>,
    pub skipped: Vec<String>,
    cases: Vec<Arc<Case>>,
    unused: IndexSet<String>,
}

impl<'a> Collector<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self {
            shape: Shape::new(schema),
            skipped: Vec::new(),
            cases: Vec::new(),
            unused: IndexSet::new(),
        }
    }

    /// Adds the case whose cells are each a column's name, its role and a value.
    pub fn add<'c>(
        &mut self,
        line: u64,
        cells: impl Iterator<Item = (&'c str, &'c Role, Value)>,
    ) -> Result<(), CasesError> {
        if self.cases.len() == MAX_CASES {
            return Err(CasesError::TooMany);
        }
        let case = self
            .case(cells)
            .map_err(|message| CasesError::Line { line, message })?;
        self.cases.push(Arc::new(case));
        Ok(())
    }

    pub fn note_unused(&mut self, column: &str) {
        if !self.unused.contains(column) {
            self.unused.insert(shorten(column, 60));
        }
    }

    pub fn finish(self) -> Result<Imported, CasesError> {
        if self.cases.is_empty() {
            return Err(CasesError::Empty);
        }
        Ok(Imported {
            cases: self.cases,
            unused_columns: self.unused.into_iter().collect(),
            skipped: self.skipped,
        })
    }

    fn case<'c>(
        &mut self,
        cells: impl Iterator<Item = (&'c str, &'c Role, Value)>,
    ) -> Result<Case, String> {
        let mut case = Case::default();
        for (column, role, value) in cells {
            let expected = match role {
                Role::Input if !case.input.is_empty() => return Err("it has two inputs".into()),
                Role::Input => {
                    case.input = input_text(value)?;
                    continue;
                }
                Role::Field(path) => Map::from_iter([(path.clone(), value)]),
                Role::Label => self.label(column, value)?,
                Role::Unused => {
                    let fields = self.shape.top_fields();
                    if as_object(value).is_ok_and(|members| {
                        members.keys().any(|key| fields.contains(&key.as_str()))
                    }) {
                        return Err(format!(
                            "{column:?} holds fields of the answer and is not read as a label. Name it expect, or remove it"
                        ));
                    }
                    self.note_unused(column);
                    continue;
                }
            };
            for (field, value) in expected {
                if case
                    .expect
                    .insert(field.clone(), value.clone())
                    .is_some_and(|earlier| earlier != value)
                {
                    return Err(format!("it expects two different values of {field}"));
                }
            }
        }
        if case.input.trim().is_empty() {
            return Err("the input is empty".into());
        }
        Ok(case)
    }

    /// The fields that a whole expected answer stands for.
    fn label(&self, column: &str, value: Value) -> Result<Map<String, Value>, String> {
        match (as_object(value), self.shape.top_fields().as_slice()) {
            (Ok(members), _) => Ok(members),
            (Err(Value::Null), _) => Ok(Map::new()),
            (Err(Value::String(text)), _) if text.trim_start().starts_with('{') => Err(format!(
                "{column:?} starts like a JSON object and is not one"
            )),
            (Err(value), [only]) => Ok(Map::from_iter([((*only).to_owned(), value)])),
            (Err(_), _) => Err(format!(
                "{column:?} looks like a label, but holds no JSON object to say which field it is for. Name it expect.FIELD"
            )),
        }
    }
}

/// The members of an object, or of the one that a text holds; or else the value back.
fn as_object(value: Value) -> Result<Map<String, Value>, Value> {
    let parsed = match &value {
        Value::String(text) if text.trim_start().starts_with('{') => {
            Document::parse(text, Syntax::Relaxed)
                .ok()
                .map(Document::into_exact_value)
        }
        _ => None,
    };
    match parsed.unwrap_or(value) {
        Value::Object(members) => Ok(members),
        other => Err(other),
    }
}

fn input_text(value: Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Null => Ok(String::new()),
        turns if turns[0].get("role").is_some() || turns["messages"].is_array() => {
            Err(CONVERSATION.into())
        }
        data => Ok(data.to_string()),
    }
}
