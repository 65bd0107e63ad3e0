//! `evaluations`.

use std::path::Path;

use serde_json::{Value, json};

use super::session::Session;
use super::status::{Error, Outcome, Status};
use super::writes::{self, Delivery};
use super::{arguments, scores};
use crate::history::{Listed, Owner};
use crate::lab::evaluate::{Assessment, Findings, conditions, saved};
use crate::lab::report::Subject;
use crate::run::{Evaluation, EvaluationId, local_time};
use crate::store::StoreError;
use crate::workspace::{self, Link, project};

pub fn run(arguments: &arguments::Evaluations, session: &Session) -> Outcome {
    match arguments.id {
        Some(id) => one(id, arguments, session),
        None => list(arguments.file.as_deref(), session),
    }
}

pub fn load(id: EvaluationId, session: &Session) -> Result<Evaluation, Error> {
    session.gateway.history.evaluation(id)?.ok_or_else(|| {
        Error::Usage(format!(
            "There is no evaluation {id}. `schemalab evaluations` lists those that are kept."
        ))
    })
}

fn one(id: EvaluationId, arguments: &arguments::Evaluations, session: &Session) -> Outcome {
    let (history, evaluation) = (&session.gateway.history, load(id, session)?);
    if arguments.delete {
        history.delete_batch(evaluation.conditions.batch)?;
        session.out.result(
            || json!({"deleted": id}),
            || format!("Erased evaluation {id} and its calls."),
        )?;
        return Ok(Status::Ok);
    }
    let (save, report) = (arguments.save.as_deref(), arguments.report.as_deref());
    writes::check_distinct(&Vec::from_iter(save.into_iter().chain(report)))?;
    writes::check_saved(save, &[])?;
    writes::check(report, &[])?;
    if let Some(name) = &arguments.name {
        history.set_title(id, name)?;
    }
    if arguments.pin {
        history.set_baseline(id, true)?;
    }
    let findings = Findings::of_one(Assessment::new(evaluation));
    let mut delivery = Delivery::new(session);
    delivery.write(save, || saved::text(&findings.routes[0].evaluation));
    delivery.report(report, || Subject::Evaluation(findings.clone()));
    delivery.print(
        Status::Ok,
        || scores::document(&findings),
        || scores::for_people(&findings),
    )
}

fn list(file: Option<&Path>, session: &Session) -> Outcome {
    let link = file.map(Link::typed);
    if let Some(link) = &link
        && !link.file.is_file()
    {
        return Err(StoreError::content(&link.file, "there is no such schema file").into());
    }
    let path = link.map(|link| project::resolved(&workspace::schema_path(&link.schema_path())));
    let all = session
        .gateway
        .history
        .evaluations(path.as_deref().map(|file| Owner {
            name: "",
            file: Some(file),
        }))?;
    let rows: Vec<(&Listed, String)> = all
        .iter()
        .enumerate()
        .map(|(index, listed)| {
            (
                listed,
                conditions::headline(Listed::before(&all, index), &listed.conditions),
            )
        })
        .collect();
    let document = || json!({"evaluations": rows.iter().map(|(listed, changed)| row(listed, changed)).collect::<Value>()});
    let for_people = || {
        if rows.is_empty() {
            "No evaluation is kept.".into()
        } else {
            rows.iter()
                .map(|(listed, changed)| line(listed, changed))
                .collect()
        }
    };
    session.out.result(document, for_people)?;
    Ok(Status::Ok)
}

fn row(listed: &Listed, changed: &str) -> Value {
    let conditions = &listed.conditions;
    json!({
        "id": listed.id,
        "name": listed.title,
        "schema": conditions.name,
        "file": conditions.file.as_ref().map(|file| file.display().to_string()),
        "started": conditions.started,
        "route": conditions.route.label(),
        "total": listed.planned,
        "answered": listed.answered,
        "unfinished": listed.is_unfinished(),
        "passed": listed.passed,
        "f1": listed.f1,
        "baseline": listed.is_baseline,
        "check": conditions.is_check,
        "changed": changed,
    })
}

fn line(listed: &Listed, changed: &str) -> String {
    let conditions = &listed.conditions;
    let score = listed
        .f1
        .map_or("      –".into(), |f1| format!("F1 {f1:.2}"));
    let standing = match listed.passed {
        Some(passed) if !listed.is_unfinished() => format!("{passed} of {} passed", listed.planned),
        _ => format!("{} of {} answered", listed.answered, listed.planned),
    };
    let marks = [
        listed.title.as_str(),
        if listed.is_baseline { "baseline" } else { "" },
        changed,
    ];
    let marks: Vec<&str> = marks.into_iter().filter(|mark| !mark.is_empty()).collect();
    let (id, when) = (
        listed.id.unwrap_or_default(),
        local_time(conditions.started),
    );
    format!(
        "{id:>4}  {}  {score}  {standing}  {} on {}: {}\n",
        &when[..16],
        conditions.name,
        conditions.route.label(),
        marks.join("; ")
    )
}
