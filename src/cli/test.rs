//! `test`.

use std::path::Path;

use serde_json::json;

use super::cases;
use super::experiment::begin;
use super::input::{Input, project_of};
use super::session::Session;
use super::status::{Error, Outcome, Status};
use super::writes::{self, Delivery};
use super::{arguments, scores};
use crate::history::Owner;
use crate::lab::evaluate::{self, Assessment, Options, Results, Suite, relabelled, saved};
use crate::lab::report::Subject;
use crate::lab::{Job, Live, Stop, tables};
use crate::schema::text::counted;
use crate::store::{self, Access};
use crate::workspace::cases::Imported;

pub async fn run(arguments: &arguments::Test, session: &Session) -> Outcome {
    let flags = &arguments.many.call;
    let mut inputs = writes::inputs_of(&flags.file).to_vec();
    inputs.extend(arguments.cases.cases.clone());
    let [csv, junit, report, save] = [
        &arguments.csv,
        &arguments.junit,
        &flags.report,
        &arguments.save,
    ]
    .map(Option::as_deref);
    writes::check_distinct(
        &[csv, junit, report, save]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>(),
    )?;
    writes::check(junit, &inputs)?;
    let junit = if arguments.many.spend.dry_run {
        None
    } else {
        junit
    };
    // CI reads this file however we end, so an earlier pass must not be left in it.
    mark_unfinished(junit, "The run did not finish.")?;
    let outcome = async {
        writes::check(csv, &inputs)?;
        writes::check(report, &inputs)?;
        writes::check_saved(save, &inputs)?;
        test(arguments, session).await
    };
    let outcome = outcome.await;
    if let Err(error) = &outcome
        && !matches!(error, Error::Stdout(_))
    {
        mark_unfinished(junit, &session.gateway.secrets().hide(&error.to_string()))?;
    }
    outcome
}

fn mark_unfinished(junit: Option<&Path>, why: &str) -> Result<(), Error> {
    if let Some(path) = junit {
        store::write_atomic(path, tables::unfinished_junit(why), Access::Usual)?;
    }
    Ok(())
}

async fn test(arguments: &arguments::Test, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.many.call, session.out);
    let (suite, imported) = suite(arguments, session).await?;
    let (work, most) = (counted(suite.total(), "call"), suite.most_cost()?);
    let (targets, start): (Vec<_>, _) = (
        suite.routes.iter().map(|route| &route.target).collect(),
        Results::new(&suite),
    );
    let known: Vec<String> = start.warnings.iter().chain(&start.notes).cloned().collect();
    if let Some(imported) = &imported {
        out.note(&format!("Columns: {}.", imported.mapping()));
    }
    let Some(runner) = begin(
        session,
        &arguments.many.spend,
        &targets,
        &known,
        &work,
        most,
    )
    .await?
    else {
        return Ok(Status::Ok);
    };
    let total = suite.total() + start.done();
    let step = total.div_ceil(100);
    let live = Live::new(start, move |results: &Results| {
        let done = results.done();
        if done.is_multiple_of(step) && (1..total).contains(&done) {
            out.progress(
                &format!("{done} of {total}"),
                total >= 100 && done.is_multiple_of(step * 10),
            );
        }
    });
    let findings = evaluate::run(&runner, &suite, &live).await;
    let mut delivery = Delivery::new(session);
    for route in &findings.routes {
        if let Some(Stop::Setup(why)) = &route.stop {
            delivery.could_not_run(why.clone());
        }
    }
    delivery.write(arguments.csv.as_deref(), || tables::csv(&findings));
    delivery.write(arguments.junit.as_deref(), || {
        tables::junit(&findings, arguments.min_f1)
    });
    let own = &findings.routes[0].summary;
    let save = arguments
        .save
        .as_deref()
        .filter(|path| own.finished > own.unanswered || !path.exists());
    if arguments.save.is_some() && save.is_none() {
        delivery.could_not_run(
            "No call was answered, so the evaluation that --save names was left as it is.".into(),
        );
    }
    delivery.write(save, || saved::text(&findings.routes[0].evaluation));
    delivery.report(flags.report.as_deref(), || {
        Subject::Evaluation(findings.clone())
    });
    let has_held = |route: &Assessment| {
        arguments
            .min_f1
            .map_or(route.summary.all_passed(), |least| {
                route.summary.reaches(least)
            })
    };
    let status = Status::passed_if(findings.routes.iter().all(has_held));
    let document = || {
        let mut document = scores::document(&findings);
        document["spent_usd"] = runner.spent().usd().into();
        document["unused_columns"] = imported
            .iter()
            .flat_map(|imported| imported.unused_columns.clone())
            .collect();
        let columns = imported.iter().flat_map(|imported| &imported.columns);
        document["columns"] = columns
            .map(|column| (column.name.as_str(), json!(column.role.as_ref().ok())))
            .collect();
        document
    };
    let gate = arguments.min_f1.map(|least| {
        format!(
            "\n--min-f1 {least}: {}",
            if status == Status::Ok {
                "met"
            } else {
                "not met"
            }
        )
    });
    delivery.print(status, document, || {
        scores::for_people(&findings).trim_end().to_owned() + &gate.unwrap_or_default()
    })
}

/// Also gives how the case file was read, if there is one. Its cases are in the suite.
async fn suite(
    arguments: &arguments::Test,
    session: &Session,
) -> Result<(Suite, Option<Imported>), Error> {
    let (flags, history) = (&arguments.many.call, &session.gateway.history);
    let project = project_of(&flags.file)?;
    let input = Input::read(&project, &flags.file, &flags.request, Job::Cases)?;
    let routes = input
        .routes(flags, &arguments.many.others, session, Job::Cases)
        .await?;
    let (cases, imported) =
        cases::read(&arguments.cases, &flags.file, &project, &input, &routes[0])?;
    if arguments.min_f1.is_some() && cases.iter().all(|case| case.expect.is_empty()) {
        return Err(Error::Usage(
            "No case expects a value, so there is no F1 for --min-f1 to check.".into(),
        ));
    }
    let identity = std::path::absolute(&flags.file)
        .unwrap_or_default()
        .display()
        .to_string();
    let mut suite = Suite::new(
        routes,
        cases.into(),
        Options {
            repeat: arguments.repeat,
            jobs: arguments.jobs,
            identity,
        },
    )?;
    suite
        .notes
        .extend(imported.iter().flat_map(Imported::notes));
    if arguments.failed {
        let own = &suite.evaluations[0];
        let owner = Owner {
            name: &own.conditions.name,
            file: own.conditions.file.as_deref(),
        };
        let last = history
            .evaluations(Some(owner))?
            .into_iter()
            .find(|listed| !listed.conditions.is_check)
            .and_then(|listed| listed.id);
        let last = last
            .map(|id| history.evaluation(id))
            .transpose()?
            .flatten()
            .ok_or_else(|| {
                Error::Usage("This schema has no evaluation yet, so no case has failed.".into())
            })?;
        suite.only_failed_in(&Assessment::new(relabelled(
            &last,
            &own.cases,
            &own.conditions.matching,
        )))?;
    }
    if arguments.resume {
        suite.resume(history)?;
    }
    Ok((suite, imported))
}
