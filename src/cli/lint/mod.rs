//! `lint`.

mod check;
mod machine;
mod people;
mod report;

use super::arguments::{self, LintFormat};
use super::output::{self, Output};
use super::status::{Outcome, Status};
use crate::schema::lint::Effect;

pub fn run(arguments: &arguments::Lint, out: Output) -> Outcome {
    let format = if out.json {
        LintFormat::Json
    } else {
        arguments.format.unwrap_or(LintFormat::Text)
    };

    let report = check::paths(arguments, format);
    match format {
        LintFormat::Text if report.checked == 0 && report.skipped.is_empty() => {}
        LintFormat::Text => out.result(|| (), || people::text(&report))?,
        LintFormat::Github => out.result(|| (), || machine::github(&report))?,
        LintFormat::Json => output::print(|out| machine::write_document(&report, out))?,
        LintFormat::Sarif => {
            Output { json: true }.result(|| machine::sarif(&report), String::new)?
        }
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
