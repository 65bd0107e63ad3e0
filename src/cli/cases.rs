//! The cases that a command is to run.

use std::path::Path;
use std::sync::Arc;

use super::arguments::CaseFlags;
use super::input::{Input, project_of};
use super::status::Error;
use crate::lab::{NotReady, Prepared};
use crate::run::Case;
use crate::workspace::cases::{self, Guide, Imported};
use crate::workspace::{Link, Project};

/// Also gives how their file was read, if they have one.
pub fn read(
    arguments: &CaseFlags,
    file: &Path,
    project: &Project,
    input: &Input,
    route: &Prepared,
) -> Result<(Vec<Arc<Case>>, Option<Imported>), Error> {
    let call = &route.template;
    let mut imported = match &arguments.cases {
        Some(path) => {
            let chosen = arguments.columns.iter().cloned().collect();
            let guide = Guide::new(
                call.own_schema().ok_or(NotReady::NoSchema)?,
                &call.request.messages,
                &chosen,
            );
            Some(cases::read(&project_of(path)?, path, &guide)?)
        }
        None => input.read_case_file(project, &Link::typed(file).schema_path())?,
    };
    let cases = imported
        .as_mut()
        .map_or(input.spec.lab.cases.clone(), |imported| {
            std::mem::take(&mut imported.cases)
        });
    if cases.is_empty() {
        return Err(Error::Usage(
            "There are no cases. Give them with --cases, or save some in the schema's .lab.json."
                .into(),
        ));
    }

    Ok((cases, imported))
}
