//! Fixes every schema of a file, and puts each back where it was. The rest of the text stays as it is.

use std::collections::HashMap;

use serde_json::Value;

use super::found::{Found, Place, Purpose};
use super::{Form, Kind, Source, bundle, wrappers};
use crate::schema::fix::{self, Fixed};
use crate::schema::text::{Document, Syntax};
use crate::schema::view::{SchemaView, rename_key};
use crate::schema::{Dialect, legacy, lint, patch, pointer, print};

/// What becomes of a `$ref` to another file.
#[derive(Clone, Copy, PartialEq)]
pub enum References {
    /// The result stands alone.
    Bundled,
    /// It stays, unless what it leads to needs a fix too.
    Kept,
}

pub struct FixedFile {
    /// The whole file; for a form that cannot be written back, its JSON.
    pub text: String,
    /// For each of the source's schemas, bundled.
    pub each: Vec<Fixed>,
    pub notes: Vec<String>,
}

impl Source {
    /// `text` is what this source was read from.
    pub fn fix(&self, text: &str, dialects: &[Dialect], references: References) -> FixedFile {
        if let (Kind::Schema, Form::Json, [only]) = (self.kind, self.form, self.schemas.as_slice())
            && only.parts.is_empty()
        {
            let fixed = fix::all(text, &self.document, dialects);
            return FixedFile {
                text: fixed.text.clone(),
                each: vec![fixed],
                notes: Vec::new(),
            };
        }
        // A batch has one schema on thousands of lines.
        let mut known: HashMap<&str, Fixed> = HashMap::new();
        let mut each = Vec::new();
        for found in &self.schemas {
            let fixed = match known.get(found.schema.compact()) {
                Some(fixed) => fixed.clone(),
                None => self.fix_one(text, found, dialects),
            };
            if self.kind == Kind::Batch {
                known.insert(found.schema.compact(), fixed.clone());
            }
            each.push(fixed);
        }
        let mut whole = self.value().clone();
        let mut notes = Vec::new();
        for (found, fixed) in self.schemas.iter().zip(&each) {
            let is_bundling = references == References::Bundled
                && found.purpose != Purpose::Component
                && !found.parts.is_empty();
            if fixed.changes.is_empty() && !is_bundling {
                continue;
            }
            let mut value = fixed.value.clone();
            if references == References::Kept || found.purpose == Purpose::Component {
                notes.extend(restore_references(found, &mut value));
            }
            if found.purpose == Purpose::Component {
                self.put_component(&mut whole, found, value);
            } else {
                put(&mut whole, found, value);
            }
        }
        let text = match self.form {
            Form::Json => patch::rewrite(text, &self.document, &whole),
            Form::Lines => self.spliced_lines(text, &whole),
            Form::Yaml | Form::Curl | Form::Code(_) => print::pretty(&whole) + "\n",
        };
        FixedFile { text, each, notes }
    }

    /// From its own text where it has one, so that its numbers keep their digits.
    fn fix_one(&self, text: &str, found: &Found, dialects: &[Dialect]) -> Fixed {
        let own_text = match (self.quoted(found), self.form) {
            _ if found.schema != found.written => print::pretty(found.schema.value()),
            (Some((quoted, _)), _) => quoted.to_owned(),
            (None, Form::Json | Form::Lines) => {
                text[self.document.nearest(found.place.pointer()).span.clone()].to_owned()
            }
            (None, _) => print::pretty(found.schema.value()),
        };
        match Document::parse(&own_text, Syntax::Relaxed) {
            Ok(document) => fix::all_as(&own_text, &document, dialects, found.usage()),
            // Bundling may have passed the limit on nesting.
            Err(_) => Fixed {
                text: own_text,
                value: found.schema.value().clone(),
                changes: Vec::new(),
                remaining: lint::rejections(found.schema.value(), dialects),
            },
        }
    }

    /// Its definitions go back among the components. Those that are fixed in their own right keep that fix.
    fn put_component(&self, whole: &mut Value, found: &Found, mut value: Value) {
        let own = found.place.pointer();
        let Some((components, own_name)) = pointer::split_last(own) else {
            return;
        };
        let section = bundle::section(found.written.value());
        let mut moved = Vec::new();
        let mut places = HashMap::new();
        if let Some(Value::Object(defined)) = value.get_mut(section) {
            let added: Vec<String> = defined
                .keys()
                .filter(|name| !found.written.value()[section].has(name))
                .cloned()
                .collect();
            for name in added {
                let part = found
                    .parts
                    .iter()
                    .find(|part| part.name == name && part.file.is_none());
                let place = part.map_or_else(
                    || pointer::join(components, &format!("{own_name}_{name}")),
                    |part| part.pointer.clone(),
                );
                places.insert(
                    pointer::to_ref(&pointer::join(&format!("/{section}"), &name)),
                    pointer::to_ref(&place),
                );
                let is_fixed_itself = self
                    .schemas
                    .iter()
                    .any(|other| other.place.pointer() == place);
                let definition = defined.shift_remove(&name).unwrap_or_default();
                if !is_fixed_itself && definition != found.schema.value()[section][&name] {
                    moved.push((place, definition));
                }
            }
            if defined.is_empty()
                && let Some(members) = value.as_object_mut()
            {
                members.shift_remove(section);
            }
        }
        moved.push((own.to_owned(), value));
        for (place, mut schema) in moved {
            bundle::readdress(&mut schema, |address| {
                places
                    .get(address)
                    .cloned()
                    .or_else(|| Some(pointer::to_ref(own) + address.strip_prefix('#')?))
            });
            if found.is_legacy {
                legacy::to_openapi_3_0(&mut schema);
            }
            if let Some((parent, name)) = pointer::split_last(&place)
                && let Some(Value::Object(siblings)) = whole.pointer_mut(parent)
            {
                siblings.insert(name.into_owned(), schema);
            }
        }
    }

    /// Each changed schema is written on one line, in the place of the old one.
    fn spliced_lines(&self, text: &str, whole: &Value) -> String {
        let (mut out, mut copied) = (String::new(), 0);
        for found in &self.schemas {
            let at = found.place.pointer();
            let node = self.document.nearest(at);
            let (span, new) = match (
                whole.pointer(at),
                wrappers::newer_holder(at).zip(pointer::split_last(at)),
            ) {
                (Some(new), _) if Some(new) != self.value().pointer(at) => {
                    (node.span.clone(), new.to_string())
                }
                (None, Some((holder, (parent, _)))) => {
                    let new = whole
                        .pointer(&pointer::join(parent, holder))
                        .unwrap_or_default();
                    (node.whole_span(), format!("\"{holder}\":{new}"))
                }
                _ => continue,
            };
            out.extend([&text[copied..span.start], &new]);
            copied = span.end;
        }
        out + &text[copied..]
    }
}

fn put(whole: &mut Value, found: &Found, value: Value) {
    let at = found.place.pointer();
    if let Some(slot) = whole.pointer_mut(at) {
        *slot = match found.place {
            Place::Value(_) => value,
            Place::Quoted(_) => value.to_string().into(),
        };
    }
    // Gemini takes JSON Schema only under the newer name.
    if let Some(holder) = wrappers::newer_holder(at)
        && let Some((parent, old)) = pointer::split_last(at)
        && let Some(Value::Object(members)) = whole.pointer_mut(parent)
    {
        rename_key(members, &old, holder);
    }
}

/// Takes the parts from other files out of `fixed` again, or says why they stay.
fn restore_references(found: &Found, fixed: &mut Value) -> Option<String> {
    let section = bundle::section(found.written.value());
    let foreign = || found.parts.iter().filter(|part| part.file.is_some());
    if let Some(changed) = foreign()
        .find(|part| fixed[section][&part.name] != found.schema.value()[section][&part.name])
    {
        return Some(format!(
            "{} needs changes too, so a fixed copy stands in its place. To keep the $ref, fix that file first.",
            changed.address
        ));
    }
    let defined = fixed.get_mut(section)?.as_object_mut()?;
    for part in foreign() {
        defined.shift_remove(&part.name);
    }
    if defined.is_empty() {
        fixed.as_object_mut()?.shift_remove(section);
    }
    bundle::readdress(fixed, |address| {
        let is_its =
            |name: &str| address == pointer::to_ref(&pointer::join(&format!("/{section}"), name));
        foreign()
            .find(|part| is_its(&part.name))
            .map(|part| part.address.clone())
    });
    None
}
