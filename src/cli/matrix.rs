//! `matrix`.

use serde_json::json;

use super::experiment::{begin, could_run, needs_sent_schema};
use super::input::Input;
use super::{Outcome, Session, arguments};
use crate::lab::matrix::{self, CHECKS, Matrix};
use crate::lab::report::Subject;
use crate::lab::{self, Live, Stop};
use crate::schema::text::counted;

pub async fn run(arguments: &arguments::Matrix, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.many.call, session.out);
    let input = Input::read_schema(&flags.file)?;
    let mut routes = input.routes(flags, &arguments.many.others, session).await?;
    for (_, call) in &mut routes {
        needs_sent_schema(call)?;
        *call = matrix::with_prompt(lab::with_first_case(call.clone(), &input.lab));
    }
    let refusal_prompt = arguments
        .refusal_prompt
        .clone()
        .or(input.lab.refusal_prompt)
        .unwrap_or(matrix::REFUSAL_PROMPT.into());
    let setup = matrix::Setup {
        routes,
        refusal_prompt,
        tries: arguments.tries,
    };
    let (calls, most) = setup.most_cost()?;
    let work = format!("Up to {} and their retries", counted(calls, "call"));
    let Some(runner) = begin(session, &arguments.many.spend, &setup.routes, &work, most).await?
    else {
        return Ok(true);
    };
    let live = Live::new(Matrix::new(&setup), move |it: &Matrix| {
        out.progress(
            &format!("{} of {} cells", it.progress().0, it.progress().1),
            false,
        )
    });
    matrix::run(&runner, &setup, &live).await;
    let matrix = live.get();
    could_run(matrix.stop.as_ref())?;
    let cells = || {
        matrix.columns.iter().flat_map(|column| {
            column
                .cells
                .iter()
                .enumerate()
                .map(move |(row, cell)| (row, &column.route, cell.as_ref()))
        })
    };
    let document = || {
        let (mut checks, mut keywords) = (Vec::new(), Vec::new());
        for (row, route, cell) in cells() {
            let result = cell
                .map_or(matrix::Outcome::Skipped, |cell| cell.outcome)
                .id();
            let (evidence, date, route) = (
                cell.map(|cell| &cell.evidence),
                cell.map(|cell| cell.at),
                route.label(),
            );
            match row.checked_sub(CHECKS.len()).map(|index| &matrix.probes[index]) {
                None => checks.push(json!({"name": CHECKS[row].1, "result": result, "evidence": evidence, "route": route, "date": date})),
                Some(probe) => keywords.push(json!({
                    "keyword": probe.keyword, "result": result, "on": probe.kind, "pointer": probe.pointer,
                    "evidence": evidence, "route": route, "date": date,
                })),
            }
        }
        json!({"checks": checks, "keywords": keywords, "stopped": matrix.stop.as_ref().map(Stop::to_string), "spent_usd": runner.spent().usd()})
    };
    out.progress("", false);
    out.write_report(flags.report.as_deref(), || Subject::Matrix(matrix.clone()))?;
    out.result(document, || {
        let labels = matrix.row_labels();
        let lines = cells().map(|(row, route, cell)| {
            let heading = if row == 0 {
                format!("{} at {}\n", route.label(), route.host())
            } else {
                String::new()
            };
            let (result, evidence) =
                cell.map_or(("not run", ""), |cell| (cell.outcome.id(), &cell.evidence));
            format!(
                "{heading}  {:<32} {result:<13} {}\n",
                labels[row],
                evidence.replace('\n', " ")
            )
        });
        lines.collect::<String>()
            + &matrix
                .stop
                .as_ref()
                .map(Stop::to_string)
                .unwrap_or_default()
    });
    Ok(matrix.stop.is_none()
        && cells()
            .all(|(_, _, cell)| cell.is_none_or(|cell| cell.outcome != matrix::Outcome::Fail)))
}
