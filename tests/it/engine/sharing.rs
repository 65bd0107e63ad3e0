//! Calls that are under way at the same time.

use std::sync::Mutex;
use std::time::Duration;

use futures_util::FutureExt;
use schemalab::engine::{Job, Preparing, SEATS};
use serde_json::json;

use super::{Lab, job, ticket};

#[tokio::test]
async fn an_answer_does_not_depend_on_the_calls_that_share_its_passes() {
    let start =
        "A start that they all share, which is longer than two runs of keys are. ".repeat(2);
    let jobs: Vec<Job> = (0..SEATS + 3)
        .map(|number| {
            let schema = [ticket(), json!({"type": "string", "maxLength": 40})][number % 2].clone();
            Job {
                trace: number % 3 == 0,
                ..job(
                    &format!("{start}{}", number.to_string().repeat(number)),
                    Some(schema),
                )
            }
        })
        .collect();
    let lab = Lab::new();
    let together = futures_util::future::join_all(jobs.iter().map(|job| lab.run(job))).await;
    for (job, shared) in jobs.iter().zip(together) {
        // So that nothing of the prompt is remembered.
        lab.run(&self::job("?", Some(json!({"type": "boolean"}))))
            .await;
        let alone = lab.run(job).await;
        assert_eq!((alone.text, alone.trace), (shared.text, shared.trace));
    }
}

#[tokio::test]
async fn a_call_queues_for_a_seat_and_a_dropped_one_frees_its_own() {
    let lab = Lab::new();
    let _others = futures_util::future::try_join_all(
        (1..SEATS).map(|_| lab.engine.acquire(&lab.model, &|_| {})),
    )
    .await
    .unwrap();
    let session = lab.engine.acquire(&lab.model, &|_| {}).await.unwrap();
    let stages = Mutex::new(Vec::new());
    let note = |stage| stages.lock().unwrap().push(stage);
    let mut second = lab.engine.acquire(&lab.model, &note).boxed();
    assert!(
        tokio::time::timeout(Duration::from_millis(20), &mut second)
            .await
            .is_err()
    );

    let long = job("Hi", Some(json!({ "type": "string", "minLength": 5000 })));
    let started = tokio::sync::Notify::new();
    let on_text = |_: &str| started.notify_one();
    tokio::select! {
        biased;
        () = started.notified() => {}
        _ = session.generate(Job { max_tokens: 2000, temperature: Some(5.0), ..long }, &on_text).boxed() => {}
    }
    tokio::time::timeout(Duration::from_secs(2), second)
        .await
        .unwrap()
        .unwrap();
    assert_eq!(*stages.lock().unwrap(), [Preparing::Queued]);
}
