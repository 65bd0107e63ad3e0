//! `validate`, `lint`, `fix` and `export`: the commands that call no model.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::input::{self, Input};
use super::output::Output;
use super::{Error, Outcome, Session, arguments, send};
use crate::gateway::judge::judge_text;
use crate::lab::export::{self, FALLBACK_PROVIDER};
use crate::provider::catalog::Choice;
use crate::rules::Rules;
use crate::run::Verdict;
use crate::schema::lint::{self, Effect};
use crate::schema::text::{self, Document, Lines, Syntax, counted};
use crate::schema::{Dialect, fix, keywords, patch, pointer, print};
use crate::store::{self, Access, StoreError};
use crate::workspace;

pub fn validate(arguments: &arguments::Validate, out: Output) -> Outcome {
    let schema = Input::read_schema(&arguments.schema)?
        .schema
        .expect("read_schema found one");
    let instance = store::read_text(
        &arguments.instance,
        crate::provider::transport::MAX_REPLY_BYTES,
    )?;
    let judgement = judge_text(&instance, &schema, &Rules::default(), "");
    if judgement.verdict == Verdict::Malformed
        && let Some(error) = text::parse_value(&instance)
            .err()
            .filter(text::SyntaxError::is_too_deep)
    {
        return Err(StoreError::content(&arguments.instance, error).into());
    }
    out.result(
        || json!({"verdict": judgement.verdict, "problems": send::problems(&judgement), "warnings": judgement.warnings}),
        || format!("{}: {}\n{}", judgement.verdict.id(), judgement.explanation, send::details(&judgement)),
    );
    Ok(judgement.verdict == Verdict::Valid)
}

#[derive(Serialize)]
struct Row<'a> {
    file: &'a str,
    dialect: Dialect,
    effect: Effect,
    code: &'static str,
    pointer: &'a str,
    line: usize,
    column: usize,
    message: &'a str,
    source: Option<&'static str>,
    checked: Option<&'static str>,
}

struct Linted {
    file: String,
    findings: Vec<(lint::Finding, text::Position)>,
}

fn lint_file(path: &Path, asked: &[Dialect]) -> Result<Linted, Error> {
    let saved = if asked.is_empty() {
        input::read_lab(path)?.dialects
    } else {
        asked.to_vec()
    };
    let dialects = if saved.is_empty() {
        Dialect::ALL.to_vec()
    } else {
        saved
    };
    let text = store::read_text(path, text::MAX_BYTES)?;
    let mut findings = match Document::parse(&text, Syntax::Relaxed) {
        Err(error) if error.is_too_deep() => return Err(StoreError::content(path, error).into()),
        Err(error) => {
            let (effect, pointer) = (Effect::Rejected, String::new());
            vec![lint::Finding {
                dialects,
                effect,
                code: "syntax",
                pointer,
                span: error.span,
                message: error.message,
                source: None,
                fix: None,
            }]
        }
        Ok(document) => match input::find_schema(path, &document.value)? {
            (_, Some(at)) if at.is_empty() => lint::check_document(&document, &dialects).findings,
            (schema, at) => {
                let span = |inner: &str| {
                    document.label_span(
                        &at.as_ref()
                            .map_or(String::new(), |at| format!("{at}{inner}")),
                    )
                };
                let findings = lint::check(&schema, &dialects).findings;
                findings
                    .into_iter()
                    .map(|finding| lint::Finding {
                        span: span(&finding.pointer),
                        ..finding
                    })
                    .collect()
            }
        },
    };
    findings.sort_by_key(|finding| finding.span.start);
    let mut lines = Lines::new(&text);
    let findings = findings
        .into_iter()
        .map(|finding| (lines.position(finding.span.start), finding))
        .map(|(at, it)| (it, at))
        .collect();
    Ok(Linted {
        file: path.display().to_string(),
        findings,
    })
}

pub fn lint(arguments: &arguments::Lint, out: Output) -> Outcome {
    let mut files: Vec<PathBuf> = Vec::new();
    for path in &arguments.paths {
        let found = if path.is_dir() {
            workspace::likely_schema_files(path)?
        } else {
            vec![path.clone()]
        };
        if found.is_empty() {
            return Err(StoreError::content(path, "there is no .json file in this folder").into());
        }
        files.extend(found);
    }
    let linted = files
        .iter()
        .map(|path| lint_file(path, &arguments.dialects))
        .collect::<Result<Vec<_>, _>>()?;
    let all = || {
        linted.iter().flat_map(|file| {
            file.findings
                .iter()
                .map(move |(finding, at)| (file.file.as_str(), finding, *at))
        })
    };
    let count = |effect| {
        all()
            .filter(|(_, finding, _)| finding.effect == effect)
            .count()
    };
    let document = || {
        let rows = all().flat_map(|(file, finding, at)| {
            finding.dialects.iter().map(move |dialect| Row {
                file,
                dialect: *dialect,
                effect: finding.effect,
                code: finding.code,
                pointer: &finding.pointer,
                line: at.line,
                column: at.column,
                message: &finding.message,
                source: finding.source.as_ref().map(|source| source.url),
                checked: finding.source.as_ref().map(|source| source.checked),
            })
        });
        std::collections::BTreeMap::from([("findings", rows.collect::<Vec<_>>())])
    };
    out.result(document, || {
        let lines = all().map(|(file, finding, at)| {
            let dialects = finding
                .dialects
                .iter()
                .map(|dialect| dialect.id())
                .collect::<Vec<_>>()
                .join(", ");
            format!(
                "{file}:{}:{}: {} [{dialects}] {} ({})\n",
                at.line,
                at.column,
                finding.effect.id(),
                finding.message,
                finding.code
            )
        });
        let (rejected, ignored, notes) = (
            count(Effect::Rejected),
            count(Effect::Ignored),
            counted(count(Effect::Note), "note"),
        );
        format!(
            "{}{}: {rejected} rejected, {ignored} ignored, {notes}",
            lines.collect::<String>(),
            counted(files.len(), "file")
        )
    });
    Ok(count(Effect::Rejected) == 0)
}

pub fn fix(arguments: &arguments::Fix, out: Output) -> Outcome {
    let (path, dialects) = arguments.file_and_dialects().map_err(Error::Usage)?;
    if arguments.write && path == "-" {
        return Err(Error::Usage(
            "--write needs a file, not standard input.".into(),
        ));
    }
    let text = store::read_text(path, text::MAX_BYTES)?;
    let parse = |text: &str| {
        Document::parse(text, Syntax::Relaxed).map_err(|error| StoreError::content(path, error))
    };
    let document = parse(&text)?;
    let (schema, at) = input::find_schema(path, &document.value)?;
    let mut keywords = schema
        .as_object()
        .into_iter()
        .flat_map(|members| members.keys());
    if arguments.write
        && !keywords.any(|key| {
            keywords::constrains(key) || ["$schema", "$defs", "definitions"].contains(&key.as_str())
        })
    {
        return Err(StoreError::content(
            path,
            "this does not look like a schema, so it was left as it is",
        )
        .into());
    }
    let fixed = match at.as_deref() {
        Some("") => fix::all(&text, &document, &dialects),
        None if arguments.write => {
            return Err(StoreError::content(
                path,
                "its schema is held in a string. Leave out --write to print the fixed schema",
            )
            .into());
        }
        _ => {
            let inner = print::pretty(&schema);
            let mut fixed = fix::all(&inner, &parse(&inner)?, &dialects);
            let mut whole = document.value.clone();
            if let Some(slot) = at.and_then(|at| whole.pointer_mut(&at)) {
                slot.clone_from(&fixed.value);
                fixed.text = patch::rewrite(&text, &document, &whole);
            }
            fixed
        }
    };
    if !out.json {
        for change in &fixed.changes {
            out.note(&format!(
                "{}: {} ({})",
                pointer::display(&change.pointer),
                change.summary,
                change.meaning.label()
            ));
        }
        fixed.remaining.iter().for_each(|left| {
            out.note(&format!(
                "still rejected at {}: {}",
                pointer::display(&left.pointer),
                left.message
            ))
        });
    }
    if arguments.write && fixed.text != text {
        store::write_atomic(path, &fixed.text, Access::Usual)?;
    }
    let remaining = fixed
        .remaining
        .iter()
        .map(|left| json!({"pointer": left.pointer, "code": left.code, "message": left.message}));
    out.result(
        || json!({"schema": fixed.value, "changes": fixed.changes, "remaining": remaining.collect::<Vec<_>>()}),
        || if arguments.write { format!("{} to {}", counted(fixed.changes.len(), "change"), path.display()) } else { fixed.text.clone() },
    );
    Ok(fixed.remaining.is_empty())
}

pub async fn export(arguments: &arguments::Export, session: &Session) -> Outcome {
    let mut input = Input::read(&arguments.file)?;
    if let Some((_, refusal)) = input.refused.take() {
        return Err(refusal.into());
    }
    let catalog = session.gateway.catalog()?;
    let mut choice = input.choice(&arguments.request.route, Some(FALLBACK_PROVIDER))?;
    // Code needs no route at all, so a teammate's provider that is not set up here must not stop it.
    let is_hosted = catalog
        .entry(&choice.provider)
        .map(|(_, preset)| !preset.wire.is_in_process());
    if !is_hosted.unwrap_or(arguments.kind == export::Kind::Curl) {
        choice = Choice {
            dialect: choice.dialect,
            ..Choice::new(FALLBACK_PROVIDER, arguments.request.route.model.as_deref())
        };
    }
    let target = catalog.target(&choice).await?;
    let code = export::export(
        arguments.kind,
        &target,
        &input.call(&arguments.request, &target)?,
    )?;
    for lost in &code.lost {
        session.out.note(&format!(
            "lost: {} at {}",
            lost.keyword,
            pointer::display(&lost.pointer)
        ));
    }
    let lost = code
        .lost
        .iter()
        .map(|lost| json!({"pointer": lost.pointer, "keyword": lost.keyword}));
    session.out.result(
        || json!({"text": code.text, "lost": lost.collect::<Vec<_>>()}),
        || code.text.clone(),
    );
    Ok(true)
}
