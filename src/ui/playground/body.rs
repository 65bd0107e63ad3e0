//! A document's request as editable JSON, kept in step with the form and the schema.

use crate::schema::text::{self, Span, Syntax};
use crate::schema::{Schema, patch, print};
use crate::ui::document::{Document, Revision};
use crate::ui::editor::Editor;
use crate::ui::shell::Shell;
use crate::ui::snapshot::Snapshot;
use crate::ui::tasks::Derived;
use crate::wire::Request;

/// Why the body's text cannot be taken, and where.
#[derive(Clone)]
pub struct BodyError {
    pub message: String,
    pub span: Span,
}

/// The state in which the document and the body's text last said the same.
#[derive(Default)]
struct Agreement {
    document: Revision,
    body: u64,
    model: String,
    schema: Option<Schema>,
}

struct Read {
    request: Request,
    /// The schema's text, if the body changes it.
    schema_text: Option<String>,
}

#[derive(Default)]
pub struct BodyEditor {
    pub editor: Editor,
    /// Why the document cannot be shown as a body.
    pub unavailable: Option<String>,
    agreed: Option<Agreement>,
    /// With the revision of the body that has it.
    error: Option<(u64, BodyError)>,
    written: Derived<Revision, Result<(Request, String), String>>,
    read: Derived<(u64, u64), Result<Read, BodyError>>,
}

impl BodyEditor {
    /// With text that an earlier window left half typed.
    pub fn resumed(text: String) -> Self {
        Self {
            editor: Editor::new(text),
            agreed: Some(Agreement::default()),
            ..Self::default()
        }
    }

    /// The text, while it holds something that the document does not.
    pub fn unfinished(&self) -> Option<&str> {
        let is_ahead = self.agreed.as_ref()?.body != self.editor.buffer.revision();
        is_ahead.then(|| self.editor.buffer.text())
    }

    pub fn error(&self) -> Option<&BodyError> {
        self.error.as_ref().map(|(_, error)| error)
    }

    pub fn is_being_read(&self) -> bool {
        let failed = self.error.as_ref().map(|(revision, _)| *revision);
        self.unfinished().is_some() && failed != Some(self.editor.buffer.revision())
    }

    /// Carries a change on either side over to the other. Typed text is never written over.
    pub fn sync(&mut self, shell: &Shell, document: &mut Document) {
        let default_model = shell
            .catalog()
            .and_then(|catalog| catalog.default_model(&document.choice().provider));
        if self.unfinished().is_some() {
            self.unavailable = None;
            self.take_text(shell, document, default_model);
        } else if self.agreed.as_ref().map(|agreed| agreed.document) != Some(document.revision()) {
            self.write_text(shell, document, default_model);
        }
    }

    fn write_text(&mut self, shell: &Shell, document: &Document, default_model: Option<String>) {
        let written = self.written.get(&shell.tasks, document.revision(), || {
            let snapshot = document.snapshot();
            async move || write_body(&snapshot, default_model)
        });
        match written.as_deref().filter(|_| self.written.is_current()) {
            Some(Ok((request, text))) => {
                self.editor = Editor::new(text.clone());
                self.agree(document, request);
            }
            Some(Err(why)) => self.unavailable = Some(why.clone()),
            None => {}
        }
    }

    fn take_text(&mut self, shell: &Shell, document: &mut Document, default_model: Option<String>) {
        let Some(agreed) = &self.agreed else { return };
        let typed = self.editor.buffer.revision();
        let read = self
            .read
            .get(&shell.tasks, (typed, document.revision().text), || {
                let body = self.editor.buffer.text().to_owned();
                let schema_text = document.editor.buffer.text().to_owned();
                let shown_schema = agreed.schema.clone();
                async move || read_body(&body, &schema_text, shown_schema.as_ref())
            });
        match read.as_deref().filter(|_| self.read.is_current()) {
            Some(Ok(Read {
                request,
                schema_text,
            })) => {
                let name = document.name.clone();
                document.edit_lab(|lab| {
                    if request.model != agreed.model {
                        let is_default =
                            lab.model.is_none() && default_model.as_ref() == Some(&request.model);
                        lab.model = Some(request.model.clone())
                            .filter(|model| !model.is_empty() && !is_default);
                    }
                    lab.request.absorb(request.clone(), &name);
                });
                if let Some(text) = schema_text {
                    document.editor.buffer.replace_all(text);
                }
                let is_behind =
                    agreed.document.text != document.revision().text && schema_text.is_none();
                self.agree(document, request);
                if is_behind {
                    // The schema was edited meanwhile, so the body has to be written anew.
                    self.agreed = None;
                }
            }
            Some(Err(error)) => self.error = Some((typed, error.clone())),
            None => {}
        }
    }

    fn agree(&mut self, document: &Document, request: &Request) {
        self.error = None;
        self.unavailable = None;
        self.agreed = Some(Agreement {
            document: document.revision(),
            body: self.editor.buffer.revision(),
            model: request.model.clone(),
            schema: request.answer_schema().map(|named| named.schema.clone()),
        });
    }
}

fn write_body(
    snapshot: &Snapshot,
    default_model: Option<String>,
) -> Result<(Request, String), String> {
    let mut request = snapshot.spec()?.call().request;
    request.model = snapshot
        .choice
        .model
        .clone()
        .or(default_model)
        .unwrap_or_default();
    let text = print::pretty(&request.body());
    Ok((request, text))
}

/// `shown_schema` is the one that the body was written with: only a change to that touches the schema's text.
fn read_body(
    body: &str,
    schema_text: &str,
    shown_schema: Option<&Schema>,
) -> Result<Read, BodyError> {
    let parsed = text::Document::parse(body, Syntax::Relaxed).map_err(|error| BodyError {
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
    let changed = request
        .answer_schema()
        .filter(|named| Some(&named.schema) != shown_schema);
    let schema_text =
        changed.map(
            |named| match text::Document::parse(schema_text, Syntax::Relaxed) {
                Ok(old) => patch::rewrite(schema_text, &old, named.schema.value()),
                Err(_) => print::pretty(named.schema.value()) + "\n",
            },
        );
    Ok(Read {
        request,
        schema_text,
    })
}
