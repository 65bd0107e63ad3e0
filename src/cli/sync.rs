//! `sync`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::arguments;
use super::input::{library_for, project_of};
use super::output::Output;
use super::status::{Error, Outcome, Status};
use crate::schema::text::counted;
use crate::source::{LAB_SUFFIX, SCHEMA_SUFFIX};
use crate::store::{self, Access, StoreError};
use crate::workspace::{self, Link, Project, listing, project, sync};

#[derive(Default)]
struct Report {
    updated: Vec<PathBuf>,
    stale: Vec<PathBuf>,
    current: usize,
    errors: Vec<String>,
}

pub fn run(arguments: &arguments::Sync, out: Output) -> Outcome {
    let mut report = Report::default();
    let link = Link::typed(&arguments.path);
    if link.name.is_some() || arguments.to.is_some() {
        report.link(&link, arguments)?;
    } else {
        report.sync_all(&arguments.path, arguments.check)?;
    }
    let document = || {
        let mut document =
            json!({"updated": report.updated, "stale": report.stale, "current": report.current});
        if !report.errors.is_empty() {
            document["error"] = json!({"message": report.errors.join("\n")});
        }
        document
    };
    out.result(document, || report.for_people())?;
    for error in &report.errors {
        out.note(&format!("error: {error}"));
    }
    Ok(if report.errors.is_empty() {
        Status::passed_if(report.stale.is_empty())
    } else {
        Status::Error
    })
}

impl Report {
    fn link(&mut self, source: &Link, arguments: &arguments::Sync) -> Result<(), Error> {
        let name = source.name.as_deref().unwrap_or_default();
        let schema = arguments.to.clone().unwrap_or_else(|| {
            source
                .file
                .with_file_name(format!("{}{SCHEMA_SUFFIX}", crate::wire::safe_name(name)))
        });
        if !workspace::has_suffix(&schema, SCHEMA_SUFFIX) {
            return Err(Error::Usage(format!(
                "--to needs a name that ends in {SCHEMA_SUFFIX}."
            )));
        }
        // Outside a repository, the current folder is the project if it holds the source.
        let here = project_of(Path::new("."))?;
        let project = if here.confine(&source.file).is_ok() {
            here
        } else {
            project_of(&source.file)?
        };
        let linked = workspace::read_lab(&project, &schema)?.lab.source;
        let absolute = project::as_named(&schema)?;
        let wanted = Link {
            file: project::as_named(&source.file)?,
            name: source.name.clone(),
        };
        if linked.is_some_and(|linked| linked.absolute(&absolute) == wanted) {
            self.sync(&project, &schema, arguments.check)?;
        } else if arguments.check {
            return Err(
                StoreError::content(&schema, format!("it is not linked to {source}")).into(),
            );
        } else {
            sync::create(&library_for(project, source)?, &schema, source)?;
            self.updated.push(schema);
        }
        Ok(())
    }

    fn sync_all(&mut self, path: &Path, only_check: bool) -> Result<(), StoreError> {
        let project = project_of(path)?;
        let mut schemas = vec![workspace::schema_path(path)];
        if path.is_dir() {
            let listing = listing::list(path);
            self.errors
                .extend(listing.errors.iter().map(ToString::to_string));
            let labs = listing
                .labs
                .iter()
                .filter(|lab| workspace::has_suffix(lab, LAB_SUFFIX));
            schemas = labs.map(|lab| schema_beside(lab)).collect();
        }
        for schema in schemas {
            if let Err(error) = self.sync(&project, &schema, only_check) {
                self.errors.push(error.to_string());
            }
        }
        if self.updated.len() + self.stale.len() + self.current + self.errors.len() == 0 {
            return Err(StoreError::content(
                path,
                "there is no linked schema here. To link one, run sync FILE.py:Name",
            ));
        }
        Ok(())
    }

    fn sync(
        &mut self,
        project: &Project,
        schema: &Path,
        only_check: bool,
    ) -> Result<(), StoreError> {
        let Some(link) = workspace::read_lab(project, schema)?.lab.source else {
            return Ok(());
        };
        match sync::newer_text(&library_for(project.clone(), &link)?, schema, &link)? {
            None => self.current += 1,
            Some(_) if only_check => self.stale.push(schema.to_owned()),
            Some(text) => {
                store::write_atomic(schema, text, Access::Usual)?;
                self.updated.push(schema.to_owned());
            }
        }
        Ok(())
    }

    fn for_people(&self) -> String {
        let mut text = String::new();
        for (word, paths) in [("updated", &self.updated), ("stale", &self.stale)] {
            for path in paths {
                text += &format!("{word}: {}\n", path.display());
            }
        }
        let total = self.updated.len() + self.stale.len() + self.current;
        text += &format!(
            "{}: {} updated, {} stale",
            counted(total, "linked schema"),
            self.updated.len(),
            self.stale.len()
        );
        if !self.errors.is_empty() {
            text += &format!("; {}", counted(self.errors.len(), "error"));
        }
        text
    }
}

/// `NAME.json` if that is the only one, so that it is not left stale beside a new `NAME.schema.json`.
fn schema_beside(lab: &Path) -> PathBuf {
    let usual = workspace::schema_path(lab);
    let plain = usual.with_file_name(workspace::name_of(&usual) + ".json");
    if !usual.exists() && plain.exists() {
        plain
    } else {
        usual
    }
}
