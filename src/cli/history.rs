//! `history`.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::arguments;
use super::session::Session;
use super::status::{Outcome, Status};
use crate::history::{Filter, Summary};
use crate::run::local_time;
use crate::schema::text::{counted, grouped, shorten};

const SHOWN_RUNS: u32 = 50;

pub fn run(arguments: &arguments::History, session: &Session) -> Outcome {
    let (history, out) = (&session.gateway.history, session.out);
    let bytes_before = history.bytes();
    let before = arguments
        .older_than
        .map(|days| Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days)));
    let pruned = arguments.prune.then(|| history.prune(before)).transpose()?;
    let filter = Filter {
        text: arguments.search.clone().unwrap_or_default(),
        is_ungrouped: true,
        ..Filter::default()
    };
    let page = history.search(
        &filter,
        arguments
            .limit
            .unwrap_or(if out.json { u32::MAX } else { SHOWN_RUNS }),
    )?;
    let (total, bytes) = (
        page.counts.iter().map(|(_, count)| count).sum::<usize>(),
        history.bytes(),
    );
    let freed = pruned.map(|_| bytes_before.saturating_sub(bytes));
    let document = || json!({"runs": page.runs.iter().map(row).collect::<Value>(), "total": total, "bytes": bytes, "pruned": pruned, "freed_bytes": freed});
    let for_people = || {
        let start: String = match pruned.zip(freed) {
            Some((count, freed)) => format!(
                "Erased {}, which freed {} KB. Every evaluation keeps its answers.\n",
                counted(count, "run"),
                grouped(freed / 1000)
            ),
            None => page.runs.iter().map(line).collect(),
        };
        format!(
            "{start}{} in all; history takes {} KB.",
            counted(total, "run"),
            grouped(bytes / 1000)
        )
    };
    out.result(document, for_people)?;
    Ok(Status::Ok)
}

fn row(run: &Summary) -> Value {
    json!({
        "number": run.number,
        "started": run.started,
        "schema": run.name,
        "route": run.route,
        "verdict": run.outcome.verdict,
        "cause": run.outcome.cause,
        "missed": run.outcome.missed,
        "total_ms": run.total_ms,
        "input": run.input,
    })
}

fn line(run: &Summary) -> String {
    let input = shorten(
        &run.input.split_whitespace().collect::<Vec<_>>().join(" "),
        50,
    );
    format!(
        "{}  {:<16} {} on {}: {input}\n",
        local_time(run.started),
        run.outcome.label(),
        run.name,
        run.route
    )
}
