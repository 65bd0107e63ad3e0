//! `validate`.

use std::time::Instant;

use serde_json::json;

use super::arguments;
use super::input::{library_for, project_of};
use super::output::Output;
use super::status::{Error, Outcome, Status};
use super::verdict::{details, problems};
use crate::gateway::DEFAULT_TIME_BUDGET;
use crate::judge::Standard;
use crate::judge::rules::Rules;
use crate::provider::MAX_REPLY_BYTES;
use crate::run::Verdict;
use crate::schema::answer::{Answer, Unreadable};
use crate::store::StoreError;
use crate::workspace::{self, Link};

pub fn run(arguments: &arguments::Validate, out: Output) -> Outcome {
    let (path, instance_path) = (&arguments.schema, &arguments.instance);
    if path == "-" && instance_path == "-" {
        return Err(Error::Usage(
            "Only one of the two can be standard input.".into(),
        ));
    }
    let mut link = Link::typed(path);
    link.name = arguments.schema_name.clone().or(link.name);
    let library = library_for(project_of(path)?, &link)?;
    let (found, _) = library.schema(&link)?;
    let (schema, path) = (&found.schema, &link.schema_path());
    let lab = workspace::read_lab(&library.project, path)?.lab;
    let rules = Rules::new(&lab.rules, Some(schema))
        .map_err(|broken| StoreError::content(&workspace::lab_path(path), broken))?;

    let instance = project_of(instance_path)?.read_text(instance_path, MAX_REPLY_BYTES)?;
    let started = Instant::now();
    let give_up = || started.elapsed() > DEFAULT_TIME_BUDGET;
    let judgement = Standard::new(Some(schema), &rules, None, &give_up).judge(&instance);
    if judgement.verdict == Verdict::Unchecked
        && let Err(error @ Unreadable::TooDeep) = Answer::parse(&instance)
    {
        return Err(StoreError::content(instance_path, error).into());
    }
    let document = || {
        json!({
            "verdict": judgement.verdict,
            "explanation": judgement.explanation,
            "problems": problems(&judgement),
            "warnings": judgement.warnings,
            "skipped_rules": judgement.skipped_rules,
        })
    };
    out.result(document, || {
        format!(
            "{}: {}\n{}",
            judgement.verdict.id(),
            judgement.explanation,
            details(&judgement)
        )
    })?;
    Ok(Status::passed_if(judgement.verdict == Verdict::Valid))
}
