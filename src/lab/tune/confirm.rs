//! Runs the draft and the winner on the held-out cases, as two ordinary evaluations.

use std::sync::Arc;

use super::progress::{Confirmation, Stage, Tuning};
use super::setup::Setup;
use super::trial::Candidate;
use crate::lab::evaluate::{self, Assessment, Comparison, Options, Results, Suite};
use crate::lab::{Live, Prepared, Runner, Stop};

pub async fn run(
    runner: &Runner,
    setup: &Setup,
    best: &Candidate,
    live: &Live<Tuning>,
) -> Result<(), Stop> {
    live.update(|tuning| tuning.stage = Stage::Confirming);
    let before = evaluate_held_out(runner, setup, &setup.draft, "the draft", live).await?;
    let after = evaluate_held_out(runner, setup, &best.prepared, "tuned", live).await?;
    let comparison = Comparison::of(&before, &after).map_err(|why| {
        Stop::RouteFails(format!(
            "The winner cannot be compared with the draft: {why}."
        ))
    })?;
    let batches = [&before, &after].map(|side| side.evaluation.conditions.batch);
    let evaluations = [before.evaluation.id, after.evaluation.id];
    live.update(|tuning| {
        tuning.confirmation = Some(Arc::new(Confirmation {
            comparison,
            evaluations,
            batches,
        }))
    });
    Ok(())
}

async fn evaluate_held_out(
    runner: &Runner,
    setup: &Setup,
    prepared: &Prepared,
    name: &str,
    live: &Live<Tuning>,
) -> Result<Assessment, Stop> {
    let options = Options {
        jobs: Some(setup.jobs),
        identity: format!("tuning {}", setup.spec.name),
        ..Options::default()
    };
    let mut suite = Suite::new(vec![prepared.clone()], setup.cases.clone(), options)
        .map_err(|error| Stop::Setup(error.to_string()))?;
    suite.only(&setup.held_out);
    let (tuning, calls_before) = (live.clone(), live.get().calls);
    let results = Live::new(Results::new(&suite), move |results: &Results| {
        tuning.update(|tuning| tuning.calls = calls_before + results.done())
    });
    let assessment = evaluate::run(runner, &suite, &results)
        .await
        .routes
        .remove(0);
    if let Some(id) = assessment.evaluation.id
        && let Err(error) = runner
            .gateway
            .history
            .set_title(id, &format!("{name}, on held-out cases"))
    {
        log::warn!("{error}");
    }
    match &assessment.stop {
        Some(stop) => Err(stop.clone()),
        None => Ok(assessment),
    }
}
