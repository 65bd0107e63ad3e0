//! A document at one moment, for work in the background.

use crate::gateway::{Call, Gateway};
use crate::lab;
use crate::provider::catalog::Choice;
use crate::provider::target::Target;
use crate::schema::{Schema, text};
use crate::workspace::LabFile;

pub struct Snapshot {
    pub name: String,
    pub choice: Choice,
    /// The text, where it has not been parsed yet.
    pub(super) schema: Result<Schema, String>,
    /// With its first case only.
    pub(super) lab: LabFile,
}

impl Snapshot {
    pub fn schema(&self) -> Result<Schema, String> {
        let parse = |text: String| {
            text::parse_value(&text)
                .map(Schema::new)
                .map_err(|error| format!("The schema has a syntax error at {error}."))
        };
        self.schema.clone().or_else(parse)
    }

    /// The call with `{{input}}` still unfilled.
    pub fn template(&self) -> Result<Call, String> {
        Ok(lab::call_from(&self.name, Some(&self.schema()?), &self.lab))
    }

    /// The call as a single send makes it.
    pub fn single(&self, call: Call) -> Call {
        lab::with_first_case(call, &self.lab)
    }

    /// The target for `choice` and the call on it, with `{{input}}` still unfilled.
    pub async fn route(
        &self,
        gateway: &Gateway,
        choice: &Choice,
    ) -> Result<(Target, Call), String> {
        let catalog = gateway.catalog().map_err(|error| error.to_string())?;
        let target = catalog
            .target(choice)
            .await
            .map_err(|error| error.to_string())?;
        let mut call = self.template()?;
        call.keep = catalog.settings.keep_history;
        if self.lab.request.adapt {
            call.adapt_to(&target).map_err(|error| error.to_string())?;
        }
        Ok((target, call))
    }
}
