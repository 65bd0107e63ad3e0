//! JSON Schema as text and as data: parsing with spans, validation, lint, fixes and export.
//! Nothing here does I/O or knows about providers beyond their dialect rules.

pub mod dialect;
pub mod export;
pub mod fields;
pub mod fix;
pub mod import;
pub mod infer;
pub mod keywords;
pub mod lint;
pub mod outline;
pub mod patch;
pub mod pointer;
pub mod print;
pub mod sample;
pub mod text;
pub mod tokens;
pub mod validate;
pub mod view;
pub mod weight;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub use dialect::Dialect;
use validate::{Unchecked, Violation};

/// For threads that validate or compile schemas. Both recurse along `$ref`s, which chain far deeper than JSON nests.
pub const STACK_BYTES: usize = 64 << 20;

/// A schema that is cheap to clone, and is serialised, hashed and compiled at most once.
#[derive(Clone)]
pub struct Schema(Arc<Shared>);

struct Shared {
    value: Value,
    compact: String,
    hash: OnceLock<String>,
    validator: OnceLock<Result<jsonschema::Validator, Unchecked>>,
}

impl Schema {
    pub fn new(value: Value) -> Self {
        let compact = value.to_string();
        Self(Arc::new(Shared {
            value,
            compact,
            hash: OnceLock::new(),
            validator: OnceLock::new(),
        }))
    }

    pub fn value(&self) -> &Value {
        &self.0.value
    }

    /// The exact text that providers receive: no spaces, keys in the user's order.
    pub fn compact(&self) -> &str {
        &self.0.compact
    }

    /// SHA-256 of [`Self::compact`], in hexadecimal.
    pub fn hash(&self) -> &str {
        self.0.hash.get_or_init(|| sha256(self.compact()))
    }

    /// Every way in which `instance` breaks this schema.
    pub fn validate(&self, instance: &Value) -> Result<Vec<Violation>, Unchecked> {
        let validator = self
            .0
            .validator
            .get_or_init(|| validate::compile(self.value()));
        validate::violations(
            validator.as_ref().map_err(Clone::clone)?,
            self.value(),
            instance,
        )
    }

    pub fn accepts(&self, instance: &Value) -> bool {
        self.validate(instance)
            .is_ok_and(|violations| violations.is_empty())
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
