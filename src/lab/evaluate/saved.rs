//! An evaluation as a file that a team can commit. Each case and each answer has a line, so that it diffs well.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::run::{Attempt, Case, Conditions, Evaluation};
use crate::store::{self, StoreError};
use crate::workspace::Project;

const VERSION: u64 = 1;
const MAX_BYTES: usize = 1 << 30;
/// The member that such a file starts with, after its version.
const MARK: &str = "evaluation";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    evaluation: Conditions,
    cases: Vec<Arc<Case>>,
    answers: Vec<Arc<Attempt>>,
}

/// It has no URL, since those stay on each person's own computer.
pub fn text(evaluation: &Evaluation) -> String {
    let mut conditions = Conditions::clone(&evaluation.conditions);
    conditions.route.base_url.clear();
    conditions.batch = 0;
    let head = serde_json::to_string_pretty(&conditions)
        .expect("our own types serialise")
        .replace('\n', "\n  ");
    let (cases, answers) = (lines(&evaluation.cases), lines(&evaluation.attempts));
    format!(
        "{{\n  \"version\": {VERSION},\n  \"{MARK}\": {head},\n  \"cases\": [{cases}\n  ],\n  \"answers\": [{answers}\n  ]\n}}\n"
    )
}

fn lines<T: Serialize>(items: &[T]) -> String {
    items
        .iter()
        .map(|item| {
            format!(
                "\n    {}",
                serde_json::to_string(item).expect("our own types serialise")
            )
        })
        .collect::<Vec<_>>()
        .join(",")
}

/// Whether `start` is how such a file starts, however it has been formatted since.
pub fn is_one(start: &str) -> bool {
    let squeezed: String = start
        .chars()
        .filter(|character| !character.is_whitespace())
        .take(40)
        .collect();
    squeezed.starts_with("{\"version\":") && squeezed.contains(&format!(",\"{MARK}\":{{"))
}

pub fn read(project: &Project, path: &Path) -> Result<Evaluation, StoreError> {
    let value: serde_json::Value =
        serde_json::from_str(&project.read_text(path, MAX_BYTES)?).unwrap_or_default();
    if value.get(MARK).is_none_or(|member| !member.is_object()) {
        return Err(StoreError::content(
            path,
            "it is not a whole saved evaluation. `test --save FILE` writes one",
        ));
    }
    let saved: Saved = store::from_versioned(path, value, VERSION)?;
    let conditions = &saved.evaluation;
    let is_sound = (1..=1000).contains(&conditions.repeat)
        && conditions.left_out.is_sorted_by(|a, b| a < b)
        && conditions
            .left_out
            .iter()
            .chain(saved.answers.iter().map(|attempt| &attempt.case))
            .all(|case| *case < saved.cases.len());
    if !is_sound {
        return Err(StoreError::content(
            path,
            "its answers do not fit its cases",
        ));
    }
    Ok(Evaluation {
        id: None,
        conditions: Arc::new(saved.evaluation),
        cases: saved.cases.into(),
        attempts: saved.answers,
    })
}
