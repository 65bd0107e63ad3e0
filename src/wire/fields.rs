//! Takes the fields out of a JSON object one by one, so that whatever is left over can be named.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::BadRequest;

pub struct Fields {
    path: String,
    pub rest: Map<String, Value>,
}

impl Fields {
    pub fn new(path: String, value: Value) -> Result<Self, BadRequest> {
        match value {
            Value::Object(rest) => Ok(Self { path, rest }),
            _ => Err(BadRequest::new(
                if path.is_empty() { "body" } else { &path },
                "must be a JSON object",
            )),
        }
    }

    pub fn path(&self, key: &str) -> String {
        if self.path.is_empty() {
            key.to_owned()
        } else {
            format!("{}.{key}", self.path)
        }
    }

    pub fn refuse(&self, key: &str, why: impl Into<String>) -> BadRequest {
        BadRequest::new(self.path(key), why)
    }

    /// Null counts as absent, as it does at OpenAI.
    pub fn raw(&mut self, key: &str) -> Option<Value> {
        self.rest.shift_remove(key).filter(|value| !value.is_null())
    }

    pub fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, BadRequest> {
        let parsed = self.raw(key).map(serde_json::from_value).transpose();
        parsed.map_err(|error| self.refuse(key, format!("is not usable: {error}")))
    }

    pub fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, BadRequest> {
        self.optional(key)?
            .ok_or_else(|| self.refuse(key, "is required"))
    }

    pub fn nested(&mut self, key: &str) -> Result<Option<Self>, BadRequest> {
        self.raw(key)
            .map(|value| Self::new(self.path(key), value))
            .transpose()
    }

    pub fn required_nested(&mut self, key: &str) -> Result<Self, BadRequest> {
        self.nested(key)?
            .ok_or_else(|| self.refuse(key, "is required"))
    }

    /// The objects in the list `value`, which was found under `key`.
    pub fn each(&self, key: &str, value: Value) -> Result<Vec<Self>, BadRequest> {
        let Value::Array(items) = value else {
            return Err(self.refuse(key, "must be a list"));
        };
        (items.into_iter().enumerate())
            .map(|(i, item)| Self::new(format!("{}[{i}]", self.path(key)), item))
            .collect()
    }

    pub fn finish(self) -> Result<(), BadRequest> {
        self.rest.keys().next().map_or(Ok(()), |key| {
            Err(self.refuse(key, "is not a supported field"))
        })
    }
}
