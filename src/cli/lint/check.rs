//! Lints the files, folders and classes that were named.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::report::{File, Located, Report};
use crate::cli::arguments::{self, LintFormat};
use crate::cli::input::{library_for, project_of, sdk_for};
use crate::judge::rules::Rules;
use crate::schema::lint::{Code, Finding};
use crate::schema::text::{Lines, MAX_BYTES, SyntaxFault};
use crate::schema::{Dialect, STACK_BYTES};
use crate::source::{
    self, Form, Kind, Language, NotOne, Placed, Purpose, Referred, Source, Unreadable,
};
use crate::store::StoreError;
use crate::workspace::{self, LabFile, Library, Link, Mode, listing, paths};

pub fn paths(arguments: &arguments::Lint, format: LintFormat) -> Report {
    let mut report = Report::default();
    for path in &arguments.paths {
        match named(arguments, format, path) {
            Ok(more) => report.join(more),
            Err(error) => report.errors.push(error.to_string()),
        }
    }
    report.drop_repeats();
    report
}

fn named(
    arguments: &arguments::Lint,
    format: LintFormat,
    path: &Path,
) -> Result<Report, StoreError> {
    let link = Link::typed(path);
    let checker = Checker {
        arguments,
        is_for_people: format == LintFormat::Text,
        library: library_for(project_of(path)?, &link)?,
    };
    if path.is_dir() {
        return checker.folder(path);
    }
    if link.language().is_some() {
        let loaded = checker.library.load(&link)?;
        return checker.source(&link, loaded.text, loaded.source, true);
    }
    let text = checker.library.project.read_text(&link.file, MAX_BYTES)?;
    checker.text(
        &link,
        text,
        !arguments.skip_others || workspace::is_named_schema(path),
        true,
    )
}

struct Checker<'a> {
    arguments: &'a arguments::Lint,
    /// Only people are shown excerpts and fixes, which take most of a finding's memory.
    is_for_people: bool,
    library: Library,
}

fn skipped(path: &Path, why: impl ToString) -> Report {
    Report {
        skipped: vec![(path.to_owned(), why.to_string())],
        ..Report::default()
    }
}

impl Checker<'_> {
    fn folder(&self, folder: &Path) -> Result<Report, StoreError> {
        let listing = listing::list(folder);
        let mut report = Report {
            errors: listing.errors.iter().map(ToString::to_string).collect(),
            ..Report::default()
        };
        report.skipped.extend(
            listing
                .skipped
                .iter()
                .map(|(folder, why)| (folder.clone(), why.to_string())),
        );
        let with_labs: HashSet<_> = listing.labs.iter().map(|lab| lab.parent()).collect();
        let pool = rayon::ThreadPoolBuilder::new()
            .stack_size(STACK_BYTES)
            .build()
            .map_err(|error| StoreError::content(folder, error))?;
        let each: Vec<Report> = pool.install(|| {
            let data = listing
                .files
                .par_iter()
                .map(|file| self.listed(file, with_labs.contains(&file.parent())));
            data.chain(
                listing
                    .code
                    .par_iter()
                    .filter_map(|file| self.unrun_code(file)),
            )
            .collect()
        });
        report
            .findings
            .reserve(each.iter().map(|one| one.findings.len()).sum());
        for one in each {
            report.join(one);
        }
        if report.checked == 0 && report.errors.is_empty() {
            report.errors.push(
                StoreError::content(folder, "no JSON or YAML file in this folder holds a schema")
                    .to_string(),
            );
        }
        Ok(report)
    }

    fn listed(&self, path: &Path, may_have_lab: bool) -> Report {
        let is_expected = workspace::is_named_schema(path);
        let link = Link {
            file: path.to_owned(),
            name: None,
        };
        let text = self.library.project.read_listed(path, MAX_BYTES);
        match text.and_then(|text| self.text(&link, text, is_expected, may_have_lab)) {
            Ok(report) => report,
            Err(error @ (StoreError::TooLarge { .. } | StoreError::NotText(_))) if !is_expected => {
                skipped(path, error)
            }
            Err(error) => Report {
                errors: vec![error.to_string()],
                ..Report::default()
            },
        }
    }

    fn unrun_code(&self, path: &Path) -> Option<Report> {
        let text = self.library.project.read_listed(path, MAX_BYTES).ok()?;
        let first = Language::of(&workspace::file_name(path))?
            .names(&text)
            .into_iter()
            .next()?;
        Some(skipped(
            path,
            format!(
                "code runs only when it is named, as in {}:{first}",
                path.display()
            ),
        ))
    }

    /// A file that `is_expected` to hold a schema and does not is an error. Any other is skipped.
    fn text(
        &self,
        link: &Link,
        text: String,
        is_expected: bool,
        may_have_lab: bool,
    ) -> Result<Report, StoreError> {
        let path = &link.file;
        let no_schema = |why: String| {
            if is_expected {
                Err(StoreError::content(path, why))
            } else {
                Ok(skipped(path, why))
            }
        };
        let error = match source::read(&text, &workspace::file_name(path)) {
            Ok(source) if source.schemas.is_empty() => return no_schema(NotOne::None.to_string()),
            Ok(source) if source.is_blank() && !is_expected => {
                return no_schema("it has nothing in it".into());
            }
            Ok(source) => return self.source(link, text, source, may_have_lab),
            Err(Unreadable::NoSchema(other)) => return no_schema(other.to_string()),
            Err(Unreadable::Syntax(error)) => error,
        };
        let marks = [
            "\"properties\"",
            "\"$schema\"",
            "\"type\"",
            "\nproperties:",
            "openapi:",
        ];
        if error.fault == SyntaxFault::TooDeep
            || !(is_expected || marks.iter().any(|mark| text.contains(mark)))
        {
            return no_schema(error.to_string());
        }
        let mut report = Report {
            checked: 1,
            ..Report::default()
        };
        let lab = self.lab(path, None, &mut report);
        let finding = Finding {
            span: error.span,
            ..Finding::fatal(
                self.dialects(&lab),
                Code::Syntax,
                String::new(),
                error.fault.to_string(),
            )
        };
        let file = Arc::new(File {
            name: path.display().to_string(),
            text,
        });
        report.findings.push(Located {
            file,
            schema: workspace::name_of(path).into(),
            finding,
            at: error.at,
            end: error.at,
            advice: None,
        });
        Ok(report)
    }

    fn dialects<'a>(&'a self, lab: &'a LabFile) -> &'a [Dialect] {
        let choices: [&[Dialect]; 2] = [&self.arguments.dialects, &lab.dialects];
        choices
            .into_iter()
            .find(|dialects| !dialects.is_empty())
            .unwrap_or(&Dialect::USUAL)
    }

    /// A fault in the lab file is an error, and does not keep the schema from being checked.
    fn lab(&self, path: &Path, source: Option<&Source>, report: &mut Report) -> LabFile {
        let read = || {
            let lab = workspace::read_lab(&self.library.project, path)?.lab;
            let schema = source
                .and_then(|source| source.choose(None).ok())
                .map(|found| &found.schema);
            Rules::new(&lab.rules, schema)
                .map_err(|broken| StoreError::content(&workspace::lab_path(path), broken))?;
            Ok(lab)
        };
        read().unwrap_or_else(|error: StoreError| {
            report.errors.push(error.to_string());
            LabFile::default()
        })
    }

    fn source(
        &self,
        link: &Link,
        text: String,
        mut source: Source,
        may_have_lab: bool,
    ) -> Result<Report, StoreError> {
        let (path, named) = (&link.file, link.schema_path());
        source
            .narrow(link.name.as_deref())
            .map_err(|why| StoreError::content(path, why))?;
        if source.kind == Kind::Batch {
            let mut seen = HashSet::new();
            source
                .schemas
                .retain(|found| seen.insert(found.written.hash().to_owned()));
        }
        self.library.bundle_all(path, &mut source)?;
        let mut report = Report {
            checked: 1,
            has_shared_parts: source.schemas.iter().any(|found| !found.parts.is_empty()),
            ..Report::default()
        };
        let lab = if may_have_lab {
            self.lab(&named, Some(&source), &mut report)
        } else {
            LabFile::default()
        };
        if lab.request.format == Mode::Tool && source.kind == Kind::Schema {
            source.schemas[0].purpose = Purpose::Tool;
        }
        let (dialects, sdk) = (self.dialects(&lab), sdk_for(self.arguments.sdk, &lab, link));
        let class = Some(link)
            .filter(|link| link.language().is_some())
            .or(lab.source.as_ref());
        let class = class.and_then(|link| link.language().zip(link.name.as_deref()));
        let code = match source.form {
            Form::Code(_) => Some(self.library.project.read_text(path, MAX_BYTES)?),
            _ => None,
        };
        let own_text = code.as_ref().unwrap_or(&text);
        let own = self.file(path.display().to_string(), own_text);
        let mut bundled = Vec::new();
        for found in &source.schemas {
            let schema: Arc<str> = match source.kind {
                Kind::Schema => workspace::name_of(&named).into(),
                _ => found.label().into(),
            };
            let mut placed = source.check(&text, found, dialects, sdk).findings;
            if let (Some(code), Some((language, root))) = (&code, class) {
                for Placed { finding, .. } in &mut placed {
                    finding.span = language
                        .locate(code, root, &finding.pointer)
                        .or_else(|| language.locate(code, root, ""))
                        .unwrap_or_default();
                }
            }
            placed.sort_by_cached_key(|at| {
                (
                    at.file.as_ref().map(|file| file.path.clone()),
                    at.finding.span.start,
                )
            });
            report.findings.reserve(placed.len());
            let (mut current, mut file, mut lines) = (None, own.clone(), Lines::new(own_text));
            for Placed {
                mut finding,
                file: referred,
            } in placed
            {
                let part = referred.and_then(|referred| {
                    found
                        .parts
                        .iter()
                        .filter_map(|part| part.file.as_deref())
                        .find(|file| file.path == referred.path)
                });
                if let Some(part) = part
                    && current.replace(&part.path) != Some(&part.path)
                {
                    (file, lines) = (
                        self.file(name_beside(part, path), &part.text),
                        Lines::new(&part.text),
                    );
                }
                let at = lines.position(finding.span.start);
                let end = lines.clone().position(finding.span.end);
                let advice =
                    class.and_then(|(language, root)| source::advice(language, root, &finding));
                if !self.is_for_people {
                    finding.fix = None;
                }
                // Of two findings at one place the first is kept, and it has to name the component that the place is in.
                let is_bundled =
                    source.kind == Kind::OpenApi && finding.pointer.starts_with("/$defs/");
                let list = if is_bundled {
                    &mut bundled
                } else {
                    &mut report.findings
                };
                list.push(Located {
                    file: file.clone(),
                    schema: schema.clone(),
                    finding,
                    at,
                    end,
                    advice,
                });
            }
        }
        report.findings.append(&mut bundled);
        report.drop_repeats();
        Ok(report)
    }

    fn file(&self, name: String, text: &str) -> Arc<File> {
        Arc::new(File {
            name,
            text: if self.is_for_people {
                text.to_owned()
            } else {
                String::new()
            },
        })
    }
}

/// The name that it would have if it were linted itself, next to `referrer`.
fn name_beside(referred: &Referred, referrer: &Path) -> String {
    let relative = paths::relative(&workspace::project::resolved(referrer), &referred.path);
    paths::beside(referrer, Path::new(&relative))
        .display()
        .to_string()
}
