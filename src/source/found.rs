//! One schema in a file: what it is for, where it stands, and what it was bundled from.

use std::path::PathBuf;
use std::sync::Arc;

use crate::schema::lint::Usage;
use crate::schema::text::Document;
use crate::schema::{Schema, legacy};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// It describes the model's answer.
    Answer,
    /// It describes a function's arguments.
    Tool,
    /// It describes what a function returns.
    ToolResult,
    /// One of an OpenAPI document's schemas, which may refer to the others.
    Component,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// The pointer of the schema.
    Value(String),
    /// The pointer of a string that holds it, as on Bedrock.
    Quoted(String),
}

impl Place {
    pub fn pointer(&self) -> &str {
        let (Self::Value(at) | Self::Quoted(at)) = self;
        at
    }
}

/// Another file, which a `$ref` leads to.
#[derive(Debug)]
pub struct Referred {
    pub path: PathBuf,
    pub text: String,
    pub document: Document,
}

/// A definition that bundling added.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its key among the definitions.
    pub name: String,
    /// `None` for the schema's own file.
    pub file: Option<Arc<Referred>>,
    /// Where it is in that file.
    pub pointer: String,
    /// The `$ref` that first led to it.
    pub address: String,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the $ref to {address} cannot be resolved: {why}")]
pub struct Unresolved {
    /// Of the `$ref`, in the bundled schema.
    pub pointer: String,
    pub address: String,
    pub why: String,
}

#[derive(Clone, Debug)]
pub struct Found {
    pub name: Option<String>,
    pub description: Option<String>,
    pub strict: Option<bool>,
    /// Exactly as the file has it.
    pub written: Schema,
    /// As JSON Schema, and once it is bundled, with all that it refers to.
    pub schema: Schema,
    pub purpose: Purpose,
    pub place: Place,
    /// It is written in the form of OpenAPI 3.0.
    pub is_legacy: bool,
    pub parts: Vec<Part>,
    pub unresolved: Vec<Unresolved>,
}

impl Found {
    pub(super) fn new(written: Schema, purpose: Purpose, place: Place) -> Self {
        Self {
            name: None,
            description: None,
            strict: None,
            schema: written.clone(),
            written,
            purpose,
            place,
            is_legacy: false,
            parts: Vec::new(),
            unresolved: Vec::new(),
        }
    }

    pub(super) fn bare(document: &Arc<Document>) -> Self {
        Self::new(
            Schema::whole(document),
            Purpose::Answer,
            Place::Value(String::new()),
        )
    }

    pub(super) fn read_as_legacy(&mut self) {
        let mut value = self.written.value().clone();
        legacy::to_json_schema(&mut value);
        self.schema = self.written.rewritten(value);
        self.is_legacy = true;
    }

    pub(super) fn usage(&self) -> Usage {
        match self.purpose {
            Purpose::Tool => Usage::ToolParameters,
            // Wrapping a list or an enum in an object would change every endpoint that uses it.
            Purpose::Component => Usage::Part,
            Purpose::Answer | Purpose::ToolResult => Usage::Answer,
        }
    }

    /// What `--schema` knows it by.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("answer")
    }
}
