//! What importing a file of cases into a document would do.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::edit::LabEdit;
use super::snapshot::Snapshot;
use crate::run::Case;
use crate::schema::shape::Shape;
use crate::score::Expectations;
use crate::workspace::cases::{self, CasesError, Guide, Imported, Mapping, Role, Understood};
use crate::workspace::{CaseFile, Project, paths};

pub struct CaseImport {
    pub columns: Vec<Understood>,
    /// Every role that a column may be given.
    pub roles: Vec<Role>,
    pub plan: Result<Plan, String>,
}

pub struct Plan {
    pub imported: Imported,
    pub added: Vec<Arc<Case>>,
    /// The document's cases that the file labels, by index: those with no label yet, and those with another.
    pub labelled: Vec<(usize, Arc<Case>)>,
    pub relabelled: Vec<(usize, Arc<Case>)>,
    /// How the lab file would name it, or why the cases cannot stay in it.
    pub case_file: Result<CaseFile, &'static str>,
    /// What is wrong with a label. They can be imported all the same, and mended here.
    pub objection: Option<String>,
}

impl CaseImport {
    pub fn new(snapshot: &Snapshot, path: &Path, mapping: &Mapping) -> Result<Self, String> {
        let schema = snapshot.schema()?;
        let project = Project::of(path).map_err(|error| error.to_string())?;
        let guide = Guide::new(&schema, &snapshot.lab().request.messages, mapping);
        let columns = cases::columns(&project, path, &guide).map_err(|error| error.to_string())?;
        let read = cases::read(&project, path, &guide).map_err(|error| error.to_string());
        let plan = read.and_then(|imported| {
            let objection = Expectations::new(&imported.cases, &schema, &snapshot.lab().matching)
                .err()
                .map(|error| error.to_string());
            Ok(Plan {
                objection,
                ..Plan::new(snapshot, imported, path, mapping)?
            })
        });
        let fields = Shape::new(&schema)
            .top_fields()
            .into_iter()
            .map(|field| Role::Field(field.to_owned()));
        let variables = crate::run::template::variables(&snapshot.lab().request.messages)
            .into_iter()
            .map(Role::Variable);
        let roles = [Role::Input, Role::Label, Role::Unused]
            .into_iter()
            .chain(variables)
            .chain(fields)
            .collect();
        Ok(Self {
            columns,
            roles,
            plan,
        })
    }
}

impl Plan {
    fn new(
        snapshot: &Snapshot,
        imported: Imported,
        path: &Path,
        mapping: &Mapping,
    ) -> Result<Self, String> {
        let own = &snapshot.lab().cases;
        let indexes: HashMap<String, usize> = Case::identities(own).into_iter().zip(0..).collect();
        let (mut added, mut labelled, mut relabelled) = (Vec::new(), Vec::new(), Vec::new());
        for (identity, case) in Case::identities(&imported.cases)
            .iter()
            .zip(&imported.cases)
        {
            match indexes.get(identity).copied() {
                None => added.push(case.clone()),
                Some(index) if case.expect.is_empty() || case.expect == own[index].expect => {}
                Some(index) if own[index].expect.is_empty() => labelled.push((index, case.clone())),
                Some(index) => relabelled.push((index, case.clone())),
            }
        }
        if own.len() + added.len() > cases::MAX_CASES {
            return Err(format!(
                "With those that are here, {}.",
                CasesError::TooMany
            ));
        }
        let would_lose_none = own.len() + added.len() == imported.cases.len()
            && Case::identities(&imported.cases)
                .iter()
                .zip(&imported.cases)
                .all(|(identity, case)| {
                    indexes.get(identity).is_none_or(|index| {
                        own[*index].expect.is_empty() || own[*index].expect == case.expect
                    })
                });
        let case_file = match snapshot.path.as_ref().zip(snapshot.origin.as_ref()) {
            None => Err("Save the schema first, so that its lab file can name this file."),
            Some((schema, origin))
                if Project::of(origin)
                    .and_then(|project| project.confine_named_by(schema, path))
                    .is_err() =>
            {
                Err("The file is hidden, or outside the schema's project.")
            }
            Some(_) if !would_lose_none => {
                Err("There are cases or labels here that the file does not have.")
            }
            Some((schema, _)) => Ok(CaseFile {
                path: paths::relative(schema, path),
                columns: mapping.clone(),
            }),
        };
        Ok(Self {
            imported,
            added,
            labelled,
            relabelled,
            case_file,
            objection: None,
        })
    }

    /// How many cases are in the document already, as they stand in the file.
    pub fn unchanged(&self) -> usize {
        self.imported.cases.len() - self.added.len() - self.labelled.len() - self.relabelled.len()
    }

    pub fn edit(&self, keeps_file: bool, takes_labels: bool) -> LabEdit {
        match &self.case_file {
            Ok(file) if keeps_file => {
                LabEdit::CaseFile(Some((file.clone(), self.imported.cases.clone())))
            }
            _ => {
                let relabelled = if takes_labels {
                    &self.relabelled[..]
                } else {
                    &[]
                };
                LabEdit::Import {
                    added: self.added.clone(),
                    labelled: [&self.labelled, relabelled].concat(),
                }
            }
        }
    }
}
