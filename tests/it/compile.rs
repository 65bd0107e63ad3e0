//! The compile estimate, under seeded simulation.

use jiff::{SignedDuration, Timestamp};
use schemalab::run::{Compile, Run, SchemaUsage};

const ROUNDS: usize = 2000;

/// The estimate after calls with these waits and output tokens, one after another.
fn estimate(run: &mut Run, calls: &[(f64, u64)]) -> Compile {
    run.started = Timestamp::UNIX_EPOCH;
    let mut sightings = SchemaUsage::starting(run.started);
    for (wait_ms, tokens) in calls {
        run.timing.call_ms = Some(*wait_ms);
        run.cost.usage.as_mut().unwrap().output = *tokens;
        sightings.record(run, 0, 1000);
        run.started += SignedDuration::from_mins(5);
    }
    sightings.estimate()
}

fn answered_run() -> Run {
    let mut run: Run = serde_json::from_str(include_str!("../cases/version-1.run.json")).unwrap();
    run.timing = Default::default();
    run
}

/// The share of warm-ups that claim a compile, with lognormal waits of median 200 ms.
fn claimed(warm_calls: usize, sigma: f64, compile_ms: f64) -> f64 {
    let (mut random, mut run) = (fastrand::Rng::with_seed(17), answered_run());
    let mut wait = || {
        let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt()
            * (std::f64::consts::TAU * random.f64()).cos();
        200.0 * (sigma * normal).exp()
    };
    let mut claims = 0;
    for _ in 0..ROUNDS {
        let mut calls: Vec<(f64, u64)> = (0..=warm_calls).map(|_| (wait(), 20)).collect();
        calls[0].0 += compile_ms;
        claims += usize::from(estimate(&mut run, &calls).ms().is_some_and(|ms| ms > 0.0));
    }
    claims as f64 / ROUNDS as f64
}

#[test]
fn noise_alone_is_seldom_taken_for_a_compile() {
    for warm_calls in [1, 2, 5, 20] {
        for sigma in [0.1, 0.4, 0.8] {
            let share = claimed(warm_calls, sigma, 0.0);
            println!("{warm_calls} warm calls, sigma {sigma}: {share}");
            assert!(
                share < 0.05,
                "{warm_calls} warm calls, sigma {sigma}: {share}"
            );
        }
    }
}

#[test]
fn a_compile_well_above_the_noise_is_found() {
    let share = claimed(5, 0.4, 2000.0);
    println!("a compile of 2 s: {share}");
    assert!(share > 0.95, "{share}");
}

#[test]
fn a_longer_first_answer_is_no_compile() {
    let warm = [(200.0, 20), (201.0, 20), (199.0, 20), (200.5, 20)];
    let with_first = |first| estimate(&mut answered_run(), &[&[first], &warm[..]].concat());
    assert_eq!(with_first((900.0, 100)).ms(), Some(0.0));
    assert!(
        with_first((900.0, 100))
            .caption()
            .contains("only a compile above")
    );
    assert!(with_first((900.0, 20)).ms().unwrap() > 690.0);
}
