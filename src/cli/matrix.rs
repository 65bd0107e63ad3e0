//! `matrix`.

use serde_json::{Value, json};

use super::arguments;
use super::experiment::begin;
use super::input::{Input, project_of};
use super::output::remarks;
use super::session::Session;
use super::status::{Outcome, Status};
use super::writes::{self, Delivery};
use crate::lab::matrix::{self, CHECKS, Matrix};
use crate::lab::report::Subject;
use crate::lab::{Job, Live, Stop};
use crate::run::Money;
use crate::schema::text::counted;

pub async fn run(arguments: &arguments::Matrix, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.many.call, session.out);
    writes::check(flags.report.as_deref(), &writes::inputs_of(&flags.file))?;
    let input = Input::read(
        &project_of(&flags.file)?,
        &flags.file,
        &flags.request,
        Job::Matrix,
    )?;
    let routes = input
        .routes(flags, &arguments.many.others, session, Job::Matrix)
        .await?;
    let refusal_prompt = arguments
        .refusal_prompt
        .clone()
        .or(input.spec.lab.refusal_prompt);
    let setup = matrix::Setup {
        routes,
        refusal_prompt: refusal_prompt.unwrap_or(matrix::REFUSAL_PROMPT.into()),
        tries: arguments.tries,
    };
    let (calls, most) = setup.most_cost()?;
    let work = format!("Up to {} and their retries", counted(calls, "call"));
    let (targets, empty): (Vec<_>, _) = (
        setup.routes.iter().map(|route| &route.target).collect(),
        Matrix::new(&setup),
    );
    let Some(runner) = begin(
        session,
        &arguments.many.spend,
        &targets,
        &empty.notes,
        &work,
        most,
    )
    .await?
    else {
        return Ok(Status::Ok);
    };
    let live = Live::new(empty, move |matrix: &Matrix| {
        let (done, all) = matrix.progress();
        out.progress(&format!("{done} of {all} cells"), false);
    });
    matrix::run(&runner, &setup, &live).await;

    let matrix = live.get();
    let mut delivery = Delivery::new(session);
    for column in &matrix.columns {
        if let Some(Stop::Setup(why)) = &column.stop {
            delivery.could_not_run(why.clone());
        }
    }
    delivery.report(flags.report.as_deref(), || Subject::Matrix(matrix.clone()));
    delivery.print(
        Status::passed_if(matrix.is_success()),
        || document(&matrix, runner.spent()),
        || for_people(&matrix),
    )
}

fn document(matrix: &Matrix, spent: Money) -> Value {
    let (mut checks, mut keywords) = (Vec::new(), Vec::new());
    for column in &matrix.columns {
        for (row, cell) in column.cells.iter().enumerate() {
            let mut entry = match row
                .checked_sub(CHECKS.len())
                .map(|index| &matrix.probes[index])
            {
                None => json!({"name": CHECKS[row].1}),
                Some(probe) => {
                    json!({"keyword": probe.keyword, "on": probe.kind, "pointer": probe.pointer})
                }
            };
            entry["result"] = cell
                .as_ref()
                .map_or(matrix::Outcome::Skipped, |cell| cell.outcome)
                .id()
                .into();
            entry["evidence"] = cell
                .as_ref()
                .map_or("Not run.", |cell| &cell.evidence)
                .into();
            entry["route"] = column.route.label().into();
            entry["date"] = json!(cell.as_ref().map(|cell| cell.at));
            if row < CHECKS.len() {
                checks.push(entry)
            } else {
                keywords.push(entry)
            }
        }
    }
    let stop = matrix
        .columns
        .iter()
        .find_map(|column| column.stop.as_ref());
    let shortfalls = matrix.shortfalls();
    json!({
        "checks": checks,
        "keywords": keywords,
        "stopped": stop.map(Stop::to_string),
        "partial": !shortfalls.is_empty(),
        "warnings": shortfalls,
        "notes": matrix.notes,
        "spent_usd": spent.usd(),
    })
}

fn for_people(matrix: &Matrix) -> String {
    let (labels, mut text) = (matrix.row_labels(), String::new());
    for column in &matrix.columns {
        text += &format!("{} at {}\n", column.route.label(), column.route.host());
        for (label, cell) in labels.iter().zip(&column.cells) {
            let (result, evidence) = cell
                .as_ref()
                .map_or(("not run", ""), |cell| (cell.outcome.id(), &cell.evidence));
            text += &format!(
                "  {label:<32} {result:<13} {}\n",
                evidence.replace('\n', " ")
            );
        }
    }
    text + &remarks(&matrix.shortfalls(), &matrix.notes)
}
