//! A document at one moment: what background work is given, and what a result is later compared with.

use std::path::PathBuf;
use std::sync::Arc;

use super::analysis::{Parsed, Surroundings};
use super::input::{self, InputSource};
use super::versions::Version;
use crate::gateway::{Call, Gateway};
use crate::lab::{self, Job, Prepared, Spec};
use crate::provider::catalog::{Choice, DEFAULT_PROVIDER};
use crate::run::Case;
use crate::schema::Schema;
use crate::schema::text::listed;
use crate::score::Expectations;
use crate::workspace::{Draft, LabFile, Mode, Project, project};

#[derive(Clone)]
pub struct Snapshot {
    pub name: String,
    pub version: Version,
    pub source: InputSource,
    /// The parse of that very text, if it was ready.
    pub parsed: Option<Arc<Parsed>>,
    pub is_named_schema: bool,
    pub path: Option<PathBuf>,
    /// The file or folder that the user opened to get it.
    pub origin: Option<PathBuf>,
}

pub fn choice_of(lab: &LabFile) -> Choice {
    Choice::new(
        lab.provider.as_deref().unwrap_or(DEFAULT_PROVIDER),
        lab.model.as_deref(),
    )
}

pub fn settings_of(lab: &LabFile) -> Draft {
    Draft {
        messages: Vec::new(),
        ..lab.request.clone()
    }
}

impl Snapshot {
    pub fn lab(&self) -> &LabFile {
        self.version.lab()
    }

    pub fn choice(&self) -> Choice {
        choice_of(self.lab())
    }

    pub fn case(&self) -> Option<&Arc<Case>> {
        match self.source {
            InputSource::Own => None,
            InputSource::Case(index) => self.lab().cases.get(index),
        }
    }

    pub fn surroundings(&self) -> Surroundings {
        Surroundings {
            is_named_schema: self.is_named_schema,
            is_tool: self.lab().request.format == Mode::Tool,
            file: self.path.clone().zip(self.origin.clone()),
            sdk: self.lab().sdk,
        }
    }

    pub fn parse(&self) -> Result<Arc<Parsed>, String> {
        if let Some(parsed) = &self.parsed {
            return Ok(parsed.clone());
        }
        let parsed = Parsed::new(self.version.text(), &self.surroundings());
        parsed
            .map(Arc::new)
            .map_err(|error| format!("The schema has a syntax error at {error}."))
    }

    pub fn schema(&self) -> Result<Schema, String> {
        self.parse()?.usable_schema()
    }

    /// With the messages as they are written. It has no cases, so that none is sent unseen.
    pub fn written_spec(&self) -> Result<Spec, String> {
        let project = self.origin.as_deref().map(Project::of).transpose();
        Ok(Spec {
            name: self.name.clone(),
            file: self.path.as_deref().map(project::resolved),
            schema: Some(self.schema()?),
            lab: LabFile {
                cases: Vec::new(),
                ..self.lab().clone()
            },
            prompt: None,
            case: None,
            project: project.map_err(|error| error.to_string())?,
        })
    }

    /// With the chosen input.
    pub fn spec(&self) -> Result<Spec, String> {
        let mut spec = self.written_spec()?;
        match self.case() {
            Some(case) if case.earlier.is_empty() && case.variables.is_empty() => {
                input::set_own(&mut spec.lab, &case.input)
            }
            case => spec.case = case.cloned(),
        }
        Ok(spec)
    }

    pub async fn prepare(
        &self,
        gateway: &Gateway,
        choice: &Choice,
        job: Job,
    ) -> Result<Prepared, String> {
        let catalog = gateway.catalog().map_err(|error| error.to_string())?;
        let spec = if job == Job::Cases {
            self.written_spec()?
        } else {
            self.spec()?
        };
        lab::prepare(&catalog, &spec, choice, job)
            .await
            .map_err(|error| error.to_string())
    }

    /// One send of the chosen input, held to what its case expects.
    pub fn single_call(&self, prepared: &Prepared) -> Result<Call, String> {
        let mut call = prepared.single().map_err(|error| error.to_string())?;
        if let Some(case) = self.case()
            && let Some(schema) = call.own_schema()
        {
            let expectations =
                Expectations::new(std::slice::from_ref(case), schema, &self.lab().matching)
                    .map_err(|error| error.to_string())?;
            call.input = Some(case.clone());
            call.expectations = Some(Arc::new(expectations));
        }
        Ok(call)
    }

    /// Why a result made from this no longer speaks for `now`, if it does not.
    pub fn outdated_by(&self, now: &Self) -> Option<String> {
        let mut changed = Vec::new();
        if !self.has_schema_of(now) {
            changed.push("schema");
        }
        if self.version.revision().lab != now.version.revision().lab || self.source != now.source {
            changed.extend(self.changed_lab_parts(now));
        }
        if now.version.unfinished_body().is_some() {
            changed.push("body");
        }
        (!changed.is_empty()).then(|| format!("Out of date: the {} changed.", listed(changed)))
    }

    /// In its schema or its messages.
    pub fn is_another_draft_than(&self, now: &Self) -> bool {
        !self.has_schema_of(now) || self.lab().request.messages != now.lab().request.messages
    }

    /// Layout and comments are no part of a schema.
    fn has_schema_of(&self, other: &Self) -> bool {
        match (&self.parsed, &other.parsed) {
            (Some(ours), Some(theirs)) => ours.schema.hash() == theirs.schema.hash(),
            _ if self.version.revision().text == other.version.revision().text => {
                self.lab().sdk == other.lab().sdk
            }
            _ => self.version.text() == other.version.text(),
        }
    }

    fn changed_lab_parts(&self, now: &Self) -> Vec<&'static str> {
        let (old, new) = (self.lab(), now.lab());
        let is_same_input = match (self.case(), now.case()) {
            (None, None) => input::own(old) == input::own(new),
            (old_case, new_case) => old_case == new_case,
        };
        let parts = [
            (
                "messages",
                input::instructions(old) != input::instructions(new),
            ),
            ("input", !is_same_input),
            (
                "matching",
                self.case().is_some() && old.matching != new.matching,
            ),
            ("settings", settings_of(old) != settings_of(new)),
            ("rules", old.rules != new.rules),
            ("route", choice_of(old) != choice_of(new)),
        ];
        parts
            .into_iter()
            .filter(|(_, has_changed)| *has_changed)
            .map(|(name, _)| name)
            .collect()
    }
}
