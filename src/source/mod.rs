//! The one reader: it says what kind of text it was given, and finds every schema in it. No I/O.

mod curl;
mod kind;
mod python;
mod wrappers;

use serde_json::Value;

use crate::schema::text::{Document, Span, Syntax, SyntaxError, listed};
use crate::wire::{BadRequest, Request};
pub use curl::is_command as is_curl;
pub use kind::{Kind, Other};
pub use python::to_json as python_dict_to_json;
pub use wrappers::{Found, Place, Purpose};

pub const SCHEMA_SUFFIX: &str = ".schema.json";
pub const LAB_SUFFIX: &str = ".lab.json";

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// It is meant to be JSON, and is not.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error(transparent)]
    NoSchema(#[from] Other),
}

/// Why a command that takes one schema cannot tell which.
#[derive(Debug, thiserror::Error)]
pub enum NotOne {
    #[error("this request holds no schema")]
    None,
    #[error("it holds several schemas: {}", listed(.0))]
    Several(Vec<String>),
    #[error("it holds no schema called {wanted}, only {}", listed(.names))]
    Unknown { wanted: String, names: Vec<String> },
}

pub struct Source {
    pub kind: Kind,
    /// In the order of the text. Only a request may have none.
    pub schemas: Vec<Found>,
    /// The JSON that was read. For a curl command, that is its body.
    pub document: Document,
    pub is_curl: bool,
}

/// `file_name` is empty for text that comes from no file.
pub fn read(text: &str, file_name: &str) -> Result<Source, Unreadable> {
    let file_name = file_name.to_lowercase();
    if file_name.ends_with(LAB_SUFFIX) {
        return Err(Other::LabFile.into());
    }
    let is_named_schema = file_name.ends_with(SCHEMA_SUFFIX);
    let is_curl = curl::is_command(text);
    let document = if is_curl {
        curl::body(text).ok_or(Other::CurlWithoutBody)?
    } else {
        Document::parse(text, Syntax::Relaxed).map_err(|error| {
            match kind::of_text(text, &file_name) {
                Some(other) if !is_named_schema => Unreadable::NoSchema(other),
                _ => Unreadable::Syntax(error),
            }
        })?
    };
    let (kind, schemas) = classify(&document, is_named_schema)?;
    Ok(Source {
        kind,
        schemas,
        document,
        is_curl,
    })
}

/// What the JSON in `document` is, and its schemas.
pub fn classify(document: &Document, is_named_schema: bool) -> Result<(Kind, Vec<Found>), Other> {
    let value = &document.value;
    let bare = || Ok((Kind::Schema, vec![Found::bare(document)]));
    if kind::is_schema(value) {
        return bare();
    }
    if let Some(unread) = kind::unread_holder(value) {
        return Err(unread);
    }
    let schemas = wrappers::find(document);
    match kind::of_request(value) {
        Some(kind) => Ok((kind, schemas)),
        // A wrapper is one whatever its file is called, since as a schema it would let anything pass.
        None if !schemas.is_empty() => Ok((Kind::Wrappers, schemas)),
        None if is_named_schema => bare(),
        None => Err(kind::of_other_json(value)),
    }
}

impl Source {
    /// The schema called `wanted`; without that, the one for the answer, or else the only one.
    pub fn choose(&self, wanted: Option<&str>) -> Result<&Found, NotOne> {
        let names = || {
            self.schemas
                .iter()
                .map(|found| found.label().to_owned())
                .collect()
        };
        if let Some(wanted) = wanted {
            let named = self.schemas.iter().find(|found| found.label() == wanted);
            return named.ok_or_else(|| NotOne::Unknown {
                wanted: wanted.to_owned(),
                names: names(),
            });
        }
        let first = self.schemas.first().ok_or(NotOne::None)?;
        let forced = wrappers::forced_tool(&self.document.value);
        let is_forced = |found: &&Found| {
            found.purpose == Purpose::Tool && forced.is_some() && found.name.as_deref() == forced
        };
        let for_answer = self.schemas.iter().find(is_forced).or_else(|| {
            self.schemas
                .iter()
                .find(|found| found.purpose == Purpose::Answer && self.kind != Kind::Wrappers)
        });
        match for_answer {
            Some(found) => Ok(found),
            None if self
                .schemas
                .iter()
                .all(|other| other.schema == first.schema) =>
            {
                Ok(first)
            }
            None => Err(NotOne::Several(names())),
        }
    }

    /// The request, if this is one that can be sent.
    pub fn request(&self) -> Option<Result<Request, BadRequest>> {
        if self.kind != Kind::Request {
            return None;
        }
        Some(
            Request::read(self.document.value.clone()).map(|mut request| {
                // Ours remember the digits that their numbers were written with.
                for named in request.schemas_mut() {
                    if let Some(found) = self
                        .schemas
                        .iter()
                        .find(|found| found.schema == named.schema)
                    {
                        named.schema = found.schema.clone();
                    }
                }
                request
            }),
        )
    }

    pub fn value(&self) -> &Value {
        &self.document.value
    }

    /// The bytes of the text to underline for `pointer` within `found`.
    pub fn span(&self, found: &Found, pointer: &str) -> Span {
        match &found.place {
            _ if self.is_curl => 0..0,
            Place::Value(at) => self.document.label_span(&format!("{at}{pointer}")),
            Place::Quoted(at) => self.document.label_span(at),
        }
    }
}
