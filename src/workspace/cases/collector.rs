//! Makes cases out of rows, whichever kind of file they came from.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::columns::Guide;
use super::conversation::{self, Conversation};
use super::role::Role;
use crate::run::Case;
use crate::schema::shape::WHOLE_ANSWER;
use crate::schema::text::{Document, Span, Syntax, listed, shorten};

pub const MAX_CASES: usize = 100_000;
const MAX_NAMED_ROWS: usize = 5;
/// How many rows a column is shown with.
const SAMPLES: usize = 3;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CasesError {
    #[error("there are more cases than the limit of 100,000")]
    TooMany,
    #[error(
        "no row has a column named input, text, prompt or the like (separated by commas, tabs, semicolons or |)"
    )]
    NoHeader,
    #[error("there are no cases in it")]
    Empty,
    #[error("{0}")]
    File(String),
    #[error("line {line}: {message}")]
    Line { line: u64, message: String },
}

/// How one column was read.
#[derive(Clone, Debug, PartialEq)]
pub struct Understood {
    pub name: String,
    pub role: Result<Role, String>,
    /// Its first few cells.
    pub samples: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Layout {
    JsonLines,
    JsonArray,
    Delimited {
        separator: u8,
        header: Span,
    },
    /// A workbook, or text in a Markdown fence.
    #[default]
    Other,
}

#[derive(Debug, PartialEq)]
pub struct Imported {
    pub cases: Vec<Arc<Case>>,
    pub columns: Vec<Understood>,
    pub unused_columns: Vec<String>,
    pub(super) layout: Layout,
    /// Where each case is in the text.
    pub(super) spans: Vec<Span>,
    /// Rows and sheets that were passed over, in words.
    pub skipped: Vec<String>,
}

impl Imported {
    /// "text is the input; city is the expected city".
    pub fn mapping(&self) -> String {
        let used = self
            .columns
            .iter()
            .filter_map(|column| match column.role.as_ref().ok()? {
                Role::Unused => None,
                role @ Role::Variable(_) => Some(format!("{} {}", column.name, role.in_words())),
                role => Some(format!("{} is {}", column.name, role.in_words())),
            });
        used.collect::<Vec<_>>().join("; ")
    }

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
    pub guide: &'a Guide<'a>,
    /// It is only to learn the columns, whatever is wrong with them.
    pub is_preview: bool,
    pub skipped: Vec<String>,
    pub layout: Layout,
    cases: Vec<Arc<Case>>,
    spans: Vec<Span>,
    columns: IndexMap<String, Understood>,
}

impl<'a> Collector<'a> {
    pub fn new(guide: &'a Guide<'a>, is_preview: bool) -> Self {
        Self {
            guide,
            is_preview,
            skipped: Vec::new(),
            layout: Layout::Other,
            cases: Vec::new(),
            spans: Vec::new(),
            columns: IndexMap::new(),
        }
    }

    /// The role of each header, which is noted for the result.
    pub fn roles(&mut self, headers: &[String]) -> Result<Vec<Role>, String> {
        let roles = self.guide.roles(headers);
        for (name, role) in headers
            .iter()
            .zip(&roles)
            .filter(|(name, _)| !name.is_empty())
        {
            self.note(name, role);
        }
        roles
            .into_iter()
            .map(|role| {
                if self.is_preview {
                    Ok(role.unwrap_or(Role::Unused))
                } else {
                    role
                }
            })
            .collect()
    }

    fn note(&mut self, name: &str, role: &Result<Role, String>) -> &mut Understood {
        if !self.columns.contains_key(name) {
            self.columns.insert(
                name.to_owned(),
                Understood {
                    name: name.to_owned(),
                    role: role.clone(),
                    samples: Vec::new(),
                },
            );
        }
        &mut self.columns[name]
    }

    /// Adds the case whose cells are each a column's name, its role and a value.
    pub fn add(
        &mut self,
        line: u64,
        span: Span,
        cells: Vec<(&str, &Role, Value)>,
    ) -> Result<(), CasesError> {
        if self.cases.len() == if self.is_preview { SAMPLES } else { MAX_CASES } {
            return Err(CasesError::TooMany);
        }
        for (name, role, value) in &cells {
            let samples = &mut self.note(name, &Ok((*role).clone())).samples;
            if samples.len() < SAMPLES {
                samples.push(shorten(
                    &value
                        .as_str()
                        .map_or_else(|| value.to_string(), str::to_owned),
                    120,
                ));
            }
        }
        let case = if self.is_preview {
            Ok(Case::default())
        } else {
            self.case(cells)
        };
        self.cases.push(Arc::new(
            case.map_err(|message| CasesError::Line { line, message })?,
        ));
        self.spans.push(span);
        Ok(())
    }

    pub fn into_columns(self) -> Vec<Understood> {
        self.columns.into_values().collect()
    }

    pub fn finish(self) -> Result<Imported, CasesError> {
        if self.cases.is_empty() {
            return Err(CasesError::Empty);
        } else if let Some(missing) = self
            .guide
            .chosen
            .keys()
            .find(|name| !self.columns.contains_key(*name))
        {
            return Err(CasesError::File(format!(
                "it has no column called {missing:?}, only {}",
                listed(self.columns.keys())
            )));
        }
        let unused = self
            .columns
            .values()
            .filter(|column| column.role == Ok(Role::Unused))
            .map(|column| shorten(&column.name, 60));
        Ok(Imported {
            unused_columns: unused.collect(),
            cases: self.cases,
            columns: self.columns.into_values().collect(),
            layout: self.layout,
            spans: self.spans,
            skipped: self.skipped,
        })
    }

    fn case(&self, cells: Vec<(&str, &Role, Value)>) -> Result<Case, String> {
        let mut case = Case::default();
        for (column, role, value) in cells {
            let expected = match role {
                Role::Input if !case.input.is_empty() => return Err("it has two inputs".into()),
                Role::Input => match conversation::turns(&value) {
                    Some(turns) => {
                        let Conversation {
                            earlier,
                            input,
                            answer,
                        } = Conversation::read(&turns)?;
                        (case.earlier, case.input) = (earlier, input);
                        self.label("the assistant's last turn", answer.into())?
                    }
                    None => {
                        case.input = text_of(value);
                        continue;
                    }
                },
                Role::Variable(name) => {
                    case.variables.insert(name.clone(), text_of(value));
                    continue;
                }
                Role::Field(path) => Map::from_iter([(path.clone(), value)]),
                Role::Label => self.label(column, value)?,
                Role::Unused => {
                    self.check_unused(column, value)?;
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
        if case.is_blank() {
            return Err("the input is empty".into());
        }
        Ok(case)
    }

    fn check_unused(&self, column: &str, value: Value) -> Result<(), String> {
        let is_field = |key: &String| self.guide.shape.top_fields().contains(&key.as_str());
        if !self.guide.chosen.contains_key(column)
            && as_object(value).is_ok_and(|members| members.keys().any(is_field))
        {
            return Err(format!(
                "{column:?} holds fields of the answer and is not read as a label. Name it expect, or remove it"
            ));
        }
        Ok(())
    }

    /// The fields that a whole expected answer stands for.
    fn label(&self, column: &str, value: Value) -> Result<Map<String, Value>, String> {
        match (as_object(value), self.guide.shape.top_fields().as_slice()) {
            (Ok(members), _) => Ok(members),
            (Err(Value::Null), _) => Ok(Map::new()),
            (Err(Value::String(text)), _) if text.trim_start().starts_with('{') => Err(format!(
                "{column:?} starts like a JSON object and is not one"
            )),
            (Err(value), [])
                if value.is_array() || value.as_str().is_some_and(|text| text.starts_with('[')) =>
            {
                Ok(Map::from_iter([(WHOLE_ANSWER.to_owned(), value)]))
            }
            (Err(value), [only]) => Ok(Map::from_iter([((*only).to_owned(), value)])),
            (Err(_), _) => Err(format!(
                "{column:?} looks like a label, but holds no JSON object to say which field it is for. Name it expect.FIELD"
            )),
        }
    }
}

/// The members of an object, or of the one that a text holds; or else the value back.
pub fn as_object(value: Value) -> Result<Map<String, Value>, Value> {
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

fn text_of(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        data => data.to_string(),
    }
}
