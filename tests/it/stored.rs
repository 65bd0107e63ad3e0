//! Data that the first release wrote opens whole. `cases/version-1/` is its data folder.

use schemalab::history::History;
use schemalab::run::{Run, Verdict};
use schemalab::workspace::StoredLab;
use schemalab::workspace::recovery::Recovery;
use serde_json::{Value, json};

use crate::support::{Sandbox, contains};

fn first_release() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_in("version-1", "data");
    sandbox
}

#[test]
fn a_lab_file_is_written_back_as_it_was() {
    let text = include_str!("../cases/version-1.lab.json");
    assert_eq!(
        StoredLab::parse("x".as_ref(), text).unwrap().lab.text(),
        text
    );
}

#[test]
fn a_run_keeps_its_verdict_cost_and_answer() {
    let text = include_str!("../cases/version-1.run.json");
    let run: Run = serde_json::from_str(text).unwrap();
    assert_eq!(
        (run.verdict(), run.cost.charged.0),
        (Verdict::Valid, 200_000)
    );
    assert_eq!(run.answer(), crate::support::ANSWER);
}

#[test]
fn history_gives_back_every_run_and_takes_new_ones() {
    let sandbox = first_release();
    sandbox
        .json("send weather.schema.json --prompt hi --provider rehearsal --compile-time 0")
        .has(0, json!({}));
    let history = History::new(&sandbox.path("data"));
    let runs: Vec<Run> = (1..=5)
        .map(|number| history.load(number).unwrap().unwrap())
        .collect();
    let verdicts: Vec<Verdict> = runs.iter().map(Run::verdict).collect();
    assert_eq!(
        verdicts,
        [
            Verdict::Valid,
            Verdict::Valid,
            Verdict::Refused,
            Verdict::UpstreamError,
            Verdict::Valid
        ]
    );
    for run in &runs[..2] {
        assert!(run.answer().contains("celsius") && run.parsed_request().is_some());
    }
    assert_eq!(runs[1].reply.tool_calls().count(), 1);
}

#[test]
fn the_wallet_and_settings_read_as_they_did() {
    let sandbox = first_release();
    let then: Value = serde_json::from_str(&sandbox.read("data/wallet-as-printed.json")).unwrap();
    assert!(contains(&sandbox.wallet(), &then), "{}", sandbox.wallet());
    let settings = schemalab::provider::settings::Settings::load(&sandbox.path("data")).unwrap();
    let then: Value = serde_json::from_str(&sandbox.read("data/settings.json")).unwrap();
    assert_eq!(
        serde_json::to_value(&settings).unwrap()["prices"],
        then["prices"]
    );
    assert_eq!(settings.keep_history, then["keep_history"]);
}

#[test]
fn unsaved_edits_come_back_even_beside_a_damaged_copy() {
    let sandbox = first_release();
    sandbox.write("data/unsaved/damaged/lock", "");
    sandbox.write(
        "data/unsaved/damaged/edits.json",
        "{\"version\": 1, \"edits\": [{\"na",
    );
    let (_recovery, recovered) = Recovery::start(&sandbox.path("data")).unwrap();
    assert!(recovered.edits[0].edited.text.contains("unsaved words"));
    assert_eq!(recovered.problems.len(), 1);
    assert!(
        sandbox
            .read("data/damaged-edits-damaged.json")
            .ends_with("\"na")
    );
}

#[test]
fn the_messages_of_earlier_runs_become_searchable() {
    let sandbox = first_release();
    let with_system = r#"UPDATE details SET run = json_set(run, '$.request', replace(run ->> 'request', '"messages":[', '"messages":[{"role":"system","content":"Answer in Finnish."},') || '') WHERE number = 1"#;
    rusqlite::Connection::open(sandbox.path("data/history.db"))
        .unwrap()
        .execute(with_system, [])
        .unwrap();
    let filter = schemalab::history::Filter {
        text: "finnish".into(),
        ..Default::default()
    };
    let found = History::new(&sandbox.path("data"))
        .search(&filter, 10)
        .unwrap();
    assert_eq!(
        found.runs.iter().map(|run| run.number).collect::<Vec<_>>(),
        [1]
    );
}
