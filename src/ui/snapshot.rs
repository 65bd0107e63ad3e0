//! A document at one moment, for work in the background.

use std::path::PathBuf;
use std::sync::Arc;

use super::analysis::Parsed;
use crate::gateway::Gateway;
use crate::lab::{self, Job, Prepared, Spec};
use crate::provider::catalog::Choice;
use crate::schema::Schema;
use crate::workspace::{LabFile, Project};

pub(super) enum SchemaText {
    Parsed(Arc<Parsed>),
    NotParsedYet { text: String, is_named_schema: bool },
}

pub struct Snapshot {
    pub name: String,
    pub choice: Choice,
    pub(super) text: SchemaText,
    /// With its first case only.
    pub(super) lab: LabFile,
    /// The file or folder that the user opened to get it.
    pub(super) origin: Option<PathBuf>,
}

impl Snapshot {
    pub fn schema(&self) -> Result<Schema, String> {
        match &self.text {
            SchemaText::Parsed(parsed) => parsed.usable_schema(),
            SchemaText::NotParsedYet {
                text,
                is_named_schema,
            } => Parsed::new(text, *is_named_schema)
                .map_err(|error| format!("The schema has a syntax error at {error}."))?
                .usable_schema(),
        }
    }

    pub fn spec(&self) -> Result<Spec, String> {
        let project = self.origin.as_deref().map(Project::of).transpose();
        Ok(Spec {
            name: self.name.clone(),
            schema: Some(self.schema()?),
            lab: self.lab.clone(),
            prompt: None,
            project: project.map_err(|error| error.to_string())?,
        })
    }

    pub async fn prepare(
        &self,
        gateway: &Gateway,
        choice: &Choice,
        job: Job,
    ) -> Result<Prepared, String> {
        let catalog = gateway.catalog().map_err(|error| error.to_string())?;
        let prepared = lab::prepare(&catalog, &self.spec()?, choice, job).await;
        prepared.map_err(|error| error.to_string())
    }
}
