//! A document's request as editable JSON, kept in step with the form and the schema.

use std::sync::Arc;

use super::snapshot::Snapshot;
use super::versions::{Revision, Version};
use crate::schema::text::{Document, Span, Syntax};
use crate::schema::{Schema, patch, print};
use crate::wire::Request;

/// Why the body's text cannot be taken, and where.
#[derive(Clone)]
pub struct BodyError {
    pub message: String,
    pub span: Span,
}

/// A text that says the same as one revision of the document.
#[derive(Clone)]
pub struct Agreed {
    pub revision: Revision,
    pub text: Arc<str>,
    /// Only a change to these two in the body touches the route or the schema's text.
    model: String,
    schema: Option<Schema>,
}

#[derive(Default)]
pub struct Body {
    pub agreed: Option<Agreed>,
    /// Why this revision cannot be shown as a body, or its unfinished body cannot be taken.
    pub error: Option<(Revision, BodyError)>,
    pub is_working: bool,
}

pub struct Read {
    request: Request,
    /// The schema's text, if the body changes it.
    schema_text: Option<String>,
    changes_model: bool,
}

impl Agreed {
    fn new(revision: Revision, text: Arc<str>, request: &Request) -> Self {
        let schema = request.answer_schema().map(|named| named.schema.clone());
        Self {
            revision,
            text,
            model: request.model.clone(),
            schema,
        }
    }
}

pub fn write(snapshot: &Snapshot, default_model: Option<String>) -> Result<Agreed, BodyError> {
    let spec = snapshot.written_spec().map_err(|message| BodyError {
        message,
        span: 0..0,
    })?;
    let mut request = spec.call().request;
    request.model = snapshot
        .choice()
        .model
        .or(default_model)
        .unwrap_or_default();
    let text = print::pretty(&request.body());
    Ok(Agreed::new(
        snapshot.version.revision(),
        text.into(),
        &request,
    ))
}

pub fn read(body: &str, schema_text: &str, agreed: Option<&Agreed>) -> Result<Read, BodyError> {
    let parsed = Document::parse(body, Syntax::Relaxed).map_err(|error| BodyError {
        message: format!("At {error}."),
        span: error.label_span(),
    })?;
    let request = Request::read(parsed.value.clone()).map_err(|refusal| {
        let path = refusal.param.replace(['.', '['], "/").replace(']', "");
        BodyError {
            message: format!("400: {refusal}"),
            span: parsed.label_span(&format!("/{path}")),
        }
    })?;
    let shown_schema = agreed.and_then(|agreed| agreed.schema.as_ref());
    let changed = request
        .answer_schema()
        .filter(|named| Some(&named.schema) != shown_schema);
    let schema_text = changed.map(
        |named| match Document::parse(schema_text, Syntax::Relaxed) {
            Ok(old) => patch::rewrite(schema_text, &old, named.schema.value()),
            Err(_) => print::pretty(named.schema.value()) + "\n",
        },
    );
    let changes_model = agreed.is_none_or(|agreed| agreed.model != request.model);
    Ok(Read {
        request,
        schema_text,
        changes_model,
    })
}

impl Body {
    pub fn error_of(&self, version: &Version) -> Option<&BodyError> {
        let (revision, error) = self.error.as_ref()?;
        (*revision == version.revision()).then_some(error)
    }

    /// The text for this version, once there is one.
    pub fn text_of<'a>(&'a self, version: &'a Version) -> Option<&'a Arc<str>> {
        let agreed = self
            .agreed
            .as_ref()
            .filter(|agreed| agreed.revision == version.revision());
        version
            .unfinished_body()
            .or(agreed.map(|agreed| &agreed.text))
    }

    /// Moves what the unfinished body says into the rest of `version`.
    pub fn take(
        &mut self,
        read: Read,
        version: &mut Version,
        name: &str,
        default_model: Option<&str>,
    ) {
        let Some(text) = version.unfinished_body().cloned() else {
            return;
        };
        let Read {
            request,
            schema_text,
            changes_model,
        } = read;
        // If the schema was edited meanwhile, the body has to be written anew.
        let is_behind = schema_text.is_none()
            && self
                .agreed
                .as_ref()
                .is_some_and(|agreed| agreed.revision.text != version.revision().text);
        version.change_lab(|lab| {
            if changes_model {
                let is_default = lab.model.is_none() && default_model == Some(&request.model);
                lab.model =
                    (!is_default && !request.model.is_empty()).then(|| request.model.clone());
            }
            lab.request.absorb(request.clone(), name);
        });
        if let Some(schema_text) = schema_text {
            version.set_text(schema_text.into());
        }
        version.set_body(None);
        self.agreed = (!is_behind).then(|| Agreed::new(version.revision(), text, &request));
    }
}
