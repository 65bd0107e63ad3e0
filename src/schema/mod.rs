//! JSON Schema as text and as data: parsing with spans, validation, lint, fixes and export.
//! Nothing here does I/O or knows about providers beyond their dialect rules.

pub mod answer;
mod code;
pub mod dialect;
pub mod export;
pub mod fields;
pub mod fix;

pub mod infer;
pub mod keywords;
pub mod legacy;
pub mod lint;
pub mod numbers;
pub mod outline;
pub mod patch;
pub mod pointer;
pub mod print;
mod repair;
mod rounding;
pub mod sample;
pub mod shape;
pub mod strict;
pub mod text;
pub mod tokens;
pub mod validate;
pub mod view;
pub mod weight;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use answer::Answer;
pub use dialect::Dialect;
use numbers::Rounded;
use text::Document;
use validate::{Compiled, Unchecked, Violation};

/// For threads that validate or compile schemas. Both recurse along `$ref`s, which chain far deeper than JSON nests.
pub const STACK_BYTES: usize = 64 << 20;

/// A schema that is cheap to clone, and is serialised, hashed and compiled at most once.
#[derive(Clone)]
pub struct Schema(Arc<Shared>);

enum Content {
    Own(Value),
    /// The whole of a document, which need not be copied.
    Of(Arc<Document>),
}

struct Shared {
    content: Content,
    compact: OnceLock<String>,
    hash: OnceLock<String>,
    rounded: Vec<Rounded>,
    compiled: OnceLock<Result<Compiled, Unchecked>>,
    unenforced: OnceLock<Vec<String>>,
}

impl Schema {
    pub fn new(value: Value) -> Self {
        Self::with_rounded(value, Vec::new())
    }

    /// The schema at `at` in `document`. It remembers the digits that its numbers were written with.
    pub fn written_in(document: &Document, at: &str) -> Self {
        let inside = document
            .rounded_numbers
            .iter()
            .filter(|number| pointer::is_within(&number.pointer, at));
        let rounded = inside.map(|number| Rounded {
            pointer: number.pointer[at.len()..].to_owned(),
            literal: number.literal.clone(),
        });
        Self::with_rounded(
            document.value.pointer(at).cloned().unwrap_or_default(),
            rounded.collect(),
        )
    }

    /// This schema after a rewrite. It still knows which numbers were rounded.
    pub fn rewritten(&self, value: Value) -> Self {
        Self::with_rounded(value, self.rounded().to_vec())
    }

    /// As [`Self::written_in`], for the whole of `document`.
    pub fn whole(document: &Arc<Document>) -> Self {
        Self::holding(
            Content::Of(document.clone()),
            document.rounded_numbers.clone(),
        )
    }

    fn with_rounded(value: Value, rounded: Vec<Rounded>) -> Self {
        Self::holding(Content::Own(value), rounded)
    }

    fn holding(content: Content, rounded: Vec<Rounded>) -> Self {
        Self(Arc::new(Shared {
            content,
            compact: OnceLock::new(),
            hash: OnceLock::new(),
            rounded,
            compiled: OnceLock::new(),
            unenforced: OnceLock::new(),
        }))
    }

    pub fn value(&self) -> &Value {
        match &self.0.content {
            Content::Own(value) => value,
            Content::Of(document) => &document.value,
        }
    }

    /// The exact text that providers receive: no spaces, keys in the user's order.
    pub fn compact(&self) -> &str {
        self.0.compact.get_or_init(|| self.value().to_string())
    }

    /// SHA-256 of [`Self::compact`], in hexadecimal.
    pub fn hash(&self) -> &str {
        self.0.hash.get_or_init(|| sha256(self.compact()))
    }

    /// The numbers that are sent, and compared, with fewer digits than they were written with.
    pub fn rounded(&self) -> &[Rounded] {
        &self.0.rounded
    }

    /// A warning for each keyword or format that validation passes over.
    pub fn unenforced(&self) -> &[String] {
        self.0
            .unenforced
            .get_or_init(|| validate::unenforced(self.value()))
    }

    /// Why no answer can be checked against this schema, if none can.
    pub fn compile_error(&self) -> Option<Unchecked> {
        self.compiled().err()
    }

    fn compiled(&self) -> Result<&Compiled, Unchecked> {
        let compiled = self.0.compiled.get_or_init(|| Compiled::new(self.value()));
        compiled.as_ref().map_err(Clone::clone)
    }

    /// The ways in which `answer` breaks this schema, up to [`validate::MAX_VIOLATIONS`].
    pub fn check(&self, answer: &Answer) -> Result<Vec<Violation>, Unchecked> {
        let compiled = self.compiled()?;
        match rounding::in_doubt(self, answer) {
            Some(at) => Err(Unchecked::Number(at)),
            None => compiled.violations(self.value(), answer),
        }
    }

    /// As [`Self::check`], for a value that was made here and not read.
    pub fn validate(&self, instance: &Value) -> Result<Vec<Violation>, Unchecked> {
        let text = instance.to_string();
        self.check(&Answer::parse(&text).map_err(|why| Unchecked::Unreadable(why.to_string()))?)
    }

    pub fn accepts(&self, instance: &Value) -> bool {
        let text = instance.to_string();
        match (self.compiled(), Answer::parse(&text)) {
            (Ok(compiled), Ok(answer)) => compiled.accepts(&answer),
            _ => false,
        }
    }
}

pub fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.compact() == other.compact()
    }
}

impl std::fmt::Debug for Schema {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.compact())
    }
}

impl Serialize for Schema {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::new)
    }
}
