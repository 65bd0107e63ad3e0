//! The one reader: it says what kind of text it was given, and finds every schema in it. No I/O.

mod advice;
pub mod bundle;
mod code;
mod curl;
mod findings;
mod fixing;
mod found;
mod kind;
mod lines;
mod native;
mod python;
mod wrappers;
mod yaml;

use std::sync::Arc;

use serde_json::Value;

use crate::schema::pointer;
use crate::schema::text::{Document, Syntax, SyntaxError, counted, listed};
use crate::wire::{BadRequest, Request};
pub use advice::advice;
pub use code::Language;
pub use curl::is_command as is_curl;
pub use findings::{Checked, Placed};
pub use fixing::{FixedFile, References};
pub use found::{Found, Place, Purpose, Referred, Unresolved};
pub use kind::{Kind, Other};
pub use native::Native;
pub use python::to_json as python_dict_to_json;

pub const SCHEMA_SUFFIX: &str = ".schema.json";
pub const LAB_SUFFIX: &str = ".lab.json";
/// A file with one of these endings is a schema, whatever is in it.
pub const SCHEMA_SUFFIXES: [&str; 4] = [
    SCHEMA_SUFFIX,
    ".schema.jsonc",
    ".schema.yaml",
    ".schema.yml",
];
/// How many names an error lists.
const MAX_NAMES: usize = 40;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// It is meant to be JSON or YAML, and is not.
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
    #[error(
        "it holds different schemas that are all called {0}. Save the one that you mean in a file of its own"
    )]
    Namesakes(String),
}

/// How the text is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Json,
    Yaml,
    Lines,
    Curl,
    /// JSON that the user's code has generated.
    Code(Language),
}

pub struct Source {
    pub kind: Kind,
    pub form: Form,
    /// In the order of the text. Only a request may have none.
    pub schemas: Vec<Found>,
    /// The JSON that was read. For a curl command, that is its body.
    pub document: Arc<Document>,
    /// The pointer of each request.
    bodies: Vec<String>,
    curl_body: Option<String>,
}

/// A request, in OpenAI's terms.
pub struct Requested {
    pub request: Request,
    /// The wire that it was written for, unless that is OpenAI's.
    pub native: Option<Native>,
    pub notes: Vec<String>,
}

/// `file_name` is empty for text that comes from no file.
pub fn read(text: &str, file_name: &str) -> Result<Source, Unreadable> {
    let lowercase = file_name.to_lowercase();
    if lowercase.ends_with(LAB_SUFFIX) {
        return Err(Other::LabFile.into());
    }
    let is_named_schema = SCHEMA_SUFFIXES
        .iter()
        .any(|suffix| lowercase.ends_with(suffix));
    if curl::is_command(text) {
        let (body, document) = curl::body(text).ok_or(Other::CurlWithoutBody)?;
        return Ok(Source {
            curl_body: Some(body),
            ..Source::of(document, Form::Curl, is_named_schema)?
        });
    } else if is_yaml(&lowercase) {
        return Ok(Source::of(yaml::parse(text)?, Form::Yaml, is_named_schema)?);
    }
    let error = match Document::parse(text, Syntax::Relaxed) {
        Ok(document) => return Ok(Source::of(document, Form::Json, is_named_schema)?),
        Err(error) if is_named_schema => return Err(error.into()),
        Err(error) => error,
    };
    if kind::first_of_lines(text).is_some_and(|first| !kind::batch_bodies(&first).is_empty()) {
        return Ok(Source::of(lines::parse(text)?, Form::Lines, false)?);
    }
    // Pasted or piped text has no name to go by. YAML would read JSON with a slip in it as something else.
    let may_be_yaml = !file_name.contains('.') && !text.trim_start().starts_with(['{', '[']);
    if may_be_yaml
        && let Ok(document) = yaml::parse(text)
        && document.value.is_object()
        && let Ok(source) = Source::of(document, Form::Yaml, false)
    {
        return Ok(source);
    }
    Err(kind::of_text(text, file_name).map_or(error.into(), Unreadable::NoSchema))
}

fn is_yaml(lowercase_name: &str) -> bool {
    lowercase_name.ends_with(".yaml") || lowercase_name.ends_with(".yml")
}

/// The content of a file that a `$ref` names, whatever it holds.
pub fn parse(text: &str, file_name: &str) -> Result<Document, SyntaxError> {
    if is_yaml(&file_name.to_lowercase()) {
        yaml::parse(text)
    } else {
        Document::parse(text, Syntax::Relaxed)
    }
}

/// What the JSON in `document` is, and its schemas.
pub fn classify(
    document: &Arc<Document>,
    is_named_schema: bool,
) -> Result<(Kind, Vec<Found>), Other> {
    let value = &document.value;
    let bare = || Ok((Kind::Schema, vec![Found::bare(document)]));
    if kind::is_schema(value) {
        return bare();
    }
    if kind::is_openapi(value) {
        let schemas = wrappers::components(document);
        return if schemas.is_empty() {
            Err(Other::OpenApiWithoutSchemas)
        } else {
            Ok((Kind::OpenApi, schemas))
        };
    }
    let bodies = kind::batch_bodies(value);
    if !bodies.is_empty() {
        return Ok((
            Kind::Batch,
            bodies
                .iter()
                .flat_map(|at| wrappers::find(document, at))
                .collect(),
        ));
    }
    let schemas = wrappers::find(document, "");
    if kind::is_request(value) {
        Ok((Kind::Request, schemas))
    } else if !schemas.is_empty() {
        // A wrapper is one whatever its file is called, since as a schema it would let anything pass.
        Ok((Kind::Wrappers, schemas))
    } else if is_named_schema {
        bare()
    } else {
        Err(kind::of_other_json(value))
    }
}

impl Source {
    pub fn of(
        document: impl Into<Arc<Document>>,
        form: Form,
        is_named_schema: bool,
    ) -> Result<Self, Other> {
        let document = document.into();
        let (kind, schemas) = classify(&document, is_named_schema)?;
        let bodies = match kind {
            Kind::Request => vec![String::new()],
            Kind::Batch => kind::batch_bodies(&document.value),
            _ => Vec::new(),
        };
        Ok(Self {
            kind,
            form,
            schemas,
            document,
            bodies,
            curl_body: None,
        })
    }

    /// Whether the text is a schema in JSON and nothing else, as the editor holds one.
    pub fn is_plain(&self) -> bool {
        self.kind == Kind::Schema && self.form == Form::Json
    }

    /// With each OpenAPI component bundled, for text that has no files around it.
    pub fn self_contained(mut self) -> Self {
        for found in &mut self.schemas {
            bundle::bundle(found, &self.document.value, &|_, _, _| {
                Ok(bundle::Located::Remote)
            });
        }
        self
    }

    /// `{}`, `true` or `false`. Each is a schema, but one that a folder merely holds is more likely an empty configuration.
    pub fn is_blank(&self) -> bool {
        self.value()
            .as_object()
            .map_or(self.value().is_boolean(), |members| members.is_empty())
    }

    /// Each name once.
    pub fn names(&self) -> Vec<String> {
        let names: indexmap::IndexSet<&str> = self.schemas.iter().map(Found::label).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    fn some_names(&self) -> Vec<String> {
        let mut names = self.names();
        if names.len() > MAX_NAMES {
            let more = names.drain(MAX_NAMES..).count();
            names.push(format!("{more} more"));
        }
        names
    }

    /// The schema called `wanted`; without that, the one for the answer, or else the only one.
    pub fn choose(&self, wanted: Option<&str>) -> Result<&Found, NotOne> {
        let candidates: Vec<&Found> = match wanted {
            Some(wanted) => self
                .schemas
                .iter()
                .filter(|found| found.label() == wanted)
                .collect(),
            None => self.answer_schemas(),
        };
        let Some(first) = candidates.first() else {
            return Err(wanted.map_or(NotOne::None, |wanted| NotOne::Unknown {
                wanted: wanted.to_owned(),
                names: self.some_names(),
            }));
        };
        if candidates
            .iter()
            .all(|other| other.written == first.written)
        {
            Ok(first)
        } else if candidates
            .iter()
            .all(|other| other.label() == first.label())
        {
            Err(NotOne::Namesakes(first.label().to_owned()))
        } else {
            Err(NotOne::Several(self.some_names()))
        }
    }

    /// Forgets the schemas that are not called `wanted`, if there is such a name.
    pub fn narrow(&mut self, wanted: Option<&str>) -> Result<(), NotOne> {
        let Some(wanted) = wanted else { return Ok(()) };
        if let Err(unknown @ NotOne::Unknown { .. }) = self.choose(Some(wanted)) {
            return Err(unknown);
        }
        self.schemas.retain(|found| found.label() == wanted);
        Ok(())
    }

    /// The schema that each request holds its answer to, or failing that, every schema.
    fn answer_schemas(&self) -> Vec<&Found> {
        let (mut forced, mut formats) = (Vec::new(), Vec::new());
        for found in &self.schemas {
            let Some(body) = self
                .body_of(found)
                .or(self.bodies.is_empty().then_some(""))
                .and_then(|at| self.value().pointer(at))
            else {
                continue;
            };
            match found.purpose {
                Purpose::Tool
                    if found.name.is_some()
                        && native::forced_tool(body) == found.name.as_deref() =>
                {
                    forced.push(found)
                }
                Purpose::Answer if self.kind != Kind::Wrappers => formats.push(found),
                _ => {}
            }
        }
        [forced, formats]
            .into_iter()
            .find(|schemas| !schemas.is_empty())
            .unwrap_or_else(|| self.schemas.iter().collect())
    }

    fn body_of(&self, found: &Found) -> Option<&str> {
        let at = found.place.pointer();
        let index = self.bodies.partition_point(|body| {
            self.document.nearest(body).span.start <= self.document.nearest(at).span.start
        });
        self.bodies
            .get(index.saturating_sub(1))
            .map(String::as_str)
            .filter(|body| pointer::is_within(at, body))
    }

    /// The request, if there is one. Of a batch, it is the first that has the chosen schema.
    pub fn request(&self, wanted: Option<&str>) -> Option<Result<Requested, BadRequest>> {
        let chosen = self
            .choose(wanted)
            .ok()
            .and_then(|found| self.body_of(found));
        let at = chosen.or(self.bodies.first().map(String::as_str))?;
        Some(self.request_at(at))
    }

    fn request_at(&self, at: &str) -> Result<Requested, BadRequest> {
        let mut body = self.value().pointer(at).cloned().unwrap_or_default();
        let schemas: Vec<&Found> = self
            .schemas
            .iter()
            .filter(|found| pointer::is_within(found.place.pointer(), at))
            .collect();
        let mut notes = Vec::new();
        if self.bodies.len() > 1 {
            notes.push(format!(
                "Took the first fitting request of the batch's {}.",
                counted(self.bodies.len(), "request")
            ));
        }
        let native = Native::of(&body);
        if let Some(native) = native {
            let translated = native.translate(&body, at, &schemas)?;
            body = translated.body;
            if !translated.left_out.is_empty() {
                notes.push(format!(
                    "Left out what has no equivalent on every route: {}.",
                    listed(translated.left_out)
                ));
            }
        }
        let mut request = Request::read(body)?;
        // Ours are bundled, and remember the digits that their numbers were written with.
        for named in request.schemas_mut() {
            if let Some(found) = schemas.iter().find(|found| found.written == named.schema) {
                named.schema = found.schema.clone();
            }
        }
        Ok(Requested {
            request,
            native,
            notes,
        })
    }

    pub fn value(&self) -> &Value {
        &self.document.value
    }
}
