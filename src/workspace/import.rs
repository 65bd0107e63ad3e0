//! Lays a wrapper or a request over a lab file. Where both say something, the wrapper or request wins, with a note.

use serde_json::Value;

use super::lab_file::{LabFile, StoredLab};
use crate::schema::Schema;
use crate::schema::text::listed;
use crate::source::{Found, Kind, Native, NotOne, Purpose, Requested, Source};
use crate::wire::{BadRequest, Format, ToolChoice};

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error(transparent)]
    NotOne(#[from] NotOne),
    #[error(transparent)]
    Request(#[from] BadRequest),
}

#[derive(Default)]
pub struct Taken {
    /// `None` for a request that asks for no particular schema.
    pub schema: Option<Schema>,
    /// The request's own model.
    pub model: Option<String>,
    /// The wire that the request was written for, unless that is OpenAI's.
    pub native: Option<Native>,
    pub notes: Vec<String>,
}

impl From<LabFile> for StoredLab {
    fn from(lab: LabFile) -> Self {
        Self {
            lab,
            ..Self::default()
        }
    }
}

impl StoredLab {
    /// `wanted` names one of the source's schemas, and `file_name` is what a schema without a name is sent as.
    pub fn take(
        &mut self,
        source: &Source,
        wanted: Option<&str>,
        file_name: &str,
    ) -> Result<Taken, ImportError> {
        let before = serde_json::to_value(&self.lab.request).unwrap_or_default();
        let mut taken = Taken::default();
        if let Some(requested) = source.request(wanted) {
            let Requested {
                mut request,
                native,
                notes,
            } = requested?;
            (taken.native, taken.notes) = (native, notes);
            if wanted.is_some()
                && let Found {
                    purpose: Purpose::Tool,
                    name: Some(name),
                    ..
                } = source.choose(wanted)?
            {
                request.extras.tool_choice = Some(ToolChoice::Function(name.clone()));
                request.format = Format::Text;
                taken.notes.push(format!(
                    "Forced a call to {name}, the schema that was chosen."
                ));
            }
            taken.model = Some(request.model.clone()).filter(|model| !model.is_empty());
            taken.schema = self.lab.request.absorb(request, file_name);
        } else {
            let found = source.choose(wanted)?;
            taken.schema = Some(found.schema.clone());
            if source.kind == Kind::Wrappers {
                self.take_labels(found);
            } else if let Some(name) = &found.name
                && self.lab.request.name.is_empty()
                && name != file_name
            {
                self.lab.request.name = crate::wire::safe_name(name);
            }
        }
        let after = serde_json::to_value(&self.lab.request).unwrap_or_default();
        let is_overridden =
            |key: &&String| before[key] != after[key] && before[key] != Value::Array(Vec::new());
        let overridden: Vec<&String> = self.stated.iter().filter(is_overridden).collect();
        if !overridden.is_empty() {
            taken.notes.push(format!(
                "Did not use the lab file's {}: the file beside it has its own.",
                listed(overridden)
            ));
        }
        Ok(taken)
    }

    fn take_labels(&mut self, found: &Found) {
        let is_strict_stated = self.stated.iter().any(|key| key == "strict");
        let draft = &mut self.lab.request;
        if let Some(name) = &found.name {
            draft.name.clone_from(name);
        }
        if let Some(description) = &found.description {
            draft.description.clone_from(description);
        }
        if found.strict.is_some() || !is_strict_stated {
            draft.strict = found.strict;
        }
        if found.purpose == Purpose::Tool && found.strict.is_some() {
            draft.tool_strict = found.strict;
        }
    }
}
