//! Lint findings at their place in the user's own files.

use std::sync::Arc;

use serde_json::Value;

use super::found::{Found, Part, Place, Referred};
use super::{Form, Kind, Source, bundle};
use crate::schema::lint::{self, Code, Finding, Gauge};
use crate::schema::strict::{self, Sdk};
use crate::schema::text::{Document, Span, Syntax};
use crate::schema::{Dialect, pointer};

pub struct Placed {
    /// Its pointer is within the bundled schema, and its span within the file.
    pub finding: Finding,
    /// The file that the span is in, unless that is the schema's own.
    pub file: Option<Arc<Referred>>,
}

#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Placed>,
    pub gauges: Vec<Gauge>,
}

impl Source {
    /// Lints `found`, as `sdk` would send it if there is one. `text` is what this source was read from.
    pub fn check(
        &self,
        text: &str,
        found: &Found,
        dialects: &[Dialect],
        sdk: Option<Sdk>,
    ) -> Checked {
        let sent = sdk.map(|sdk| strict::as_sent(found.schema.value(), sdk));
        let schema = sent.as_ref().unwrap_or(found.schema.value());
        let lint::Report {
            mut findings,
            gauges,
        } = lint::check_as(schema, dialects, found.usage());
        for unresolved in &found.unresolved {
            findings.retain(|finding| finding.pointer != unresolved.pointer);
            let message = format!(
                "The $ref to {} cannot be resolved: {}.",
                unresolved.address, unresolved.why
            );
            findings.push(Finding::fatal(
                dialects,
                Code::UnresolvedRef,
                unresolved.pointer.clone(),
                message,
            ));
        }

        let quoted = self.quoted(found);
        let mut placed = Vec::with_capacity(findings.len());
        for mut finding in findings {
            let at = match &sent {
                Some(_) => written_pointer(found.schema.value(), &finding.pointer),
                None => finding.pointer.as_str().into(),
            };
            let (file, span) = self.place(text, found, quoted.as_ref(), &at);
            // A mapping in YAML has no bracket, so its first byte may be part of a character.
            finding.span = span.start
                ..file
                    .as_ref()
                    .map_or(text, |file| &file.text)
                    .ceil_char_boundary(span.end);
            placed.push(Placed { finding, file });
        }
        if self.kind == Kind::Schema && self.form != Form::Curl {
            placed.extend(
                lint::check_text(&self.document, dialects)
                    .into_iter()
                    .map(|finding| Placed {
                        finding,
                        file: None,
                    }),
            );
        }
        Checked {
            findings: placed,
            gauges,
        }
    }

    /// The text and the parse of a schema that is held in a string.
    pub(super) fn quoted(&self, found: &Found) -> Option<(&str, Document)> {
        let Place::Quoted(at) = &found.place else {
            return None;
        };
        let text = self.value().pointer(at)?.as_str()?;
        Some((text, Document::parse(text, Syntax::Relaxed).ok()?))
    }

    fn place(
        &self,
        text: &str,
        found: &Found,
        quoted: Option<&(&str, Document)>,
        at: &str,
    ) -> (Option<Arc<Referred>>, Span) {
        let in_part = part_of(found, at);
        let in_file = match in_part {
            Some((part, at)) => match &part.file {
                Some(file) => return (Some(file.clone()), file.document.label_span(&at)),
                None => at,
            },
            None => [found.place.pointer(), at].concat(),
        };
        let json = self.curl_body.as_deref().unwrap_or(text);
        let mut span = self.document.label_span(&in_file);
        if let Some((inner_text, inner)) = quoted {
            span = within(
                json,
                self.document.nearest(&in_file).span.clone(),
                inner_text,
                inner.label_span(at),
            );
        }
        if self.curl_body.is_some() {
            span = within(text, super::curl::body_start(text)..text.len(), json, span);
        }
        (None, span)
    }
}

/// The bundled part that `at` is in, and the pointer of that place in the part's own file.
fn part_of<'a>(found: &'a Found, at: &str) -> Option<(&'a Part, String)> {
    if found.parts.is_empty() {
        return None;
    }
    let in_section = at
        .strip_prefix('/')?
        .strip_prefix(bundle::section(found.written.value()))?;
    let name = pointer::segments(in_section).next()?;
    let part = found.parts.iter().find(|part| part.name == name)?;
    Some((
        part,
        [&part.pointer, &in_section[pointer::join("", &name).len()..]].concat(),
    ))
}

/// Where `span` of `decoded` is in `region` of `text`, which holds it with escapes or indentation added.
/// Those leave words alone, so the same occurrence of the same word is the same place.
fn within(text: &str, region: Span, decoded: &str, span: Span) -> Span {
    let written = decoded.get(span.clone()).unwrap_or_default();
    let word = written.trim_matches(['"', '\\']);
    let start = span.start + written.find(word).unwrap_or(0);
    let earlier = decoded
        .get(..start)
        .unwrap_or_default()
        .matches(word)
        .count();
    match text[region.clone()].match_indices(word).nth(earlier) {
        Some((offset, _)) => {
            let before = &text[..region.start + offset];
            let opening = if written == word {
                before
            } else {
                before.trim_end_matches(['"', '\\'])
            };
            opening.len()..before.len() + word.len()
        }
        None => region.start..region.start,
    }
}

/// `at` in `schema`, following the `$ref`s that an SDK has inlined on the way there.
fn written_pointer<'a>(schema: &Value, at: &'a str) -> std::borrow::Cow<'a, str> {
    let mut written = String::new();
    for segment in pointer::segments(at) {
        if let Some(holder) = schema.pointer(&written)
            && holder.get(&*segment).is_none()
            && let Some(target) = holder["$ref"]
                .as_str()
                .and_then(|address| address.strip_prefix('#'))
        {
            written = target.to_owned();
        }
        written = pointer::join(&written, &segment);
    }
    written.into()
}
