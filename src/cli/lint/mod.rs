//! `lint`.

mod check;
mod machine;
mod people;
mod report;

use super::arguments::{self, LintFormat};
use super::output::Output;
use super::status::{Outcome, Status};
use crate::schema::lint::Effect;

pub fn run(arguments: &arguments::Lint, out: Output) -> Outcome {
    let report = check::paths(arguments);
    let format = if out.json {
        LintFormat::Json
    } else {
        arguments.format.unwrap_or(LintFormat::Text)
    };
    let as_json = Output { json: true };
    match format {
        LintFormat::Text if report.checked == 0 && report.skipped.is_empty() => {}
        LintFormat::Text => out.result(|| (), || people::text(&report))?,
        LintFormat::Github => out.result(|| (), || machine::github(&report))?,
        LintFormat::Json => as_json.result(|| machine::document(&report), String::new)?,
        LintFormat::Sarif => as_json.result(|| machine::sarif(&report), String::new)?,
    }
    for error in &report.errors {
        out.note(&format!("error: {error}"));
    }
    let status = if report.errors.is_empty() {
        Status::passed_if(report.count(Effect::Rejected) == 0)
    } else {
        Status::Error
    };
    // The process ends next, and freeing each finding would take as long as printing it.
    std::mem::forget(report);
    Ok(status)
}
