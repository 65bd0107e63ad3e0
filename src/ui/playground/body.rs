//! A document's request as editable JSON, kept in step with the form and the schema.

use crate::schema::text::{self, Span, Syntax};
use crate::schema::{patch, print};
use crate::ui::document::{Document, Revision};
use crate::ui::editor::Editor;
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::wire::Request;

/// Why the body's text cannot be taken, and where.
type BodyError = (String, Option<Span>);

#[derive(Default)]
pub struct BodyEditor {
    pub editor: Editor,
    /// The revisions of the document and of the body's text when they last agreed.
    agreed: (Revision, u64),
    written: Derived<Revision, Option<String>>,
    read: Derived<u64, Result<(Request, Option<String>), BodyError>>,
}

impl BodyEditor {
    /// Carries a change on either side over to the other.
    pub fn sync(&mut self, shell: &Shell, document: &mut Document) -> Option<BodyError> {
        let (revision, typed) = (document.revision(), self.editor.buffer.revision());
        let default_model = shell
            .catalog()
            .and_then(|catalog| catalog.default_model(&document.choice().provider));
        if revision != self.agreed.0 {
            let written = self.written.get(&shell.tasks, revision, || {
                let snapshot = document.snapshot();
                let model = snapshot
                    .choice
                    .model
                    .clone()
                    .or(default_model)
                    .unwrap_or_default();
                async move || {
                    snapshot.template().ok().map(|call| {
                        print::pretty(
                            &Request {
                                model,
                                ..call.request
                            }
                            .body(),
                        )
                    })
                }
            });
            if let Some(text) = written.filter(|_| self.written.is_current()) {
                let Some(text) = text.as_deref() else {
                    return Some(("Mend the schema's syntax first.".into(), None));
                };
                self.editor = Editor::new(text.to_owned());
                self.agreed = (revision, self.editor.buffer.revision());
            }
            return None;
        }
        if typed == self.agreed.1 {
            return None;
        }
        let read = self.read.get(&shell.tasks, typed, || {
            let (body, schema_text) = (
                self.editor.buffer.text().to_owned(),
                document.editor.buffer.text().to_owned(),
            );
            async move || read_body(&body, &schema_text)
        })?;
        match &*read {
            Err(error) => return Some(error.clone()),
            Ok((request, schema_text)) if self.read.is_current() => {
                let (name, model) = (
                    document.name.clone(),
                    Some(request.model.clone()).filter(|model| !model.is_empty()),
                );
                document.edit_lab(|lab| {
                    lab.model = model.filter(|model| {
                        lab.model.is_some() || Some(model) != default_model.as_ref()
                    });
                    lab.request.absorb(request.clone(), &name);
                });
                schema_text
                    .iter()
                    .for_each(|text| document.editor.buffer.replace_all(text));
                self.agreed = (document.revision(), typed);
            }
            Ok(_) => {}
        }
        None
    }
}

/// The request in `body`, and the schema's text with any change that the body makes to it.
fn read_body(body: &str, schema_text: &str) -> Result<(Request, Option<String>), BodyError> {
    let parsed = text::Document::parse(body, Syntax::Relaxed)
        .map_err(|error| (format!("At {error}."), Some(error.label_span())))?;
    let request = Request::read(parsed.value.clone()).map_err(|refusal| {
        let at = format!(
            "/{}",
            refusal.param.replace(['.', '['], "/").replace(']', "")
        );
        (format!("400: {refusal}"), Some(parsed.label_span(&at)))
    })?;
    let old = text::Document::parse(schema_text, Syntax::Relaxed).ok();
    let rewritten = request
        .answer_schema()
        .zip(old)
        .map(|(named, old)| patch::rewrite(schema_text, &old, named.schema.value()));
    Ok((request, rewritten))
}
