//! Compares each case with the last time that it was answered on the same route.

use super::assessment::{Assessment, Change, Judged};
use crate::history::History;
use crate::run::Case;
use crate::schema::sha256;
use crate::store::StoreError;

/// A case passes if all its repeats do. One that lacks an answer keeps its earlier standing.
pub fn compare_and_keep(
    history: &History,
    identity: &str,
    keep: bool,
    assessment: &mut Assessment,
) -> Result<(), StoreError> {
    let Assessment {
        evaluation,
        calls,
        summary,
        ..
    } = assessment;
    let conditions = &evaluation.conditions;
    if conditions.is_check {
        return Ok(());
    }
    let key = sha256(&format!("{identity}\n{}", conditions.route.key()));
    let (mut passed, identities) = (
        history.case_results(&key)?,
        Case::identities(&evaluation.cases),
    );
    for repeats in calls.chunk_by_mut(|a, b| a.attempt.case == b.attempt.case) {
        if repeats.len() < conditions.repeat || !repeats.iter().all(Judged::is_answered) {
            continue;
        }
        let passes = repeats.iter().all(Judged::passed);
        let Some(before) = passed.insert(identities[repeats[0].attempt.case].clone(), passes)
        else {
            continue;
        };
        let (better, worse) = summary.changes.get_or_insert_default();
        let change = match (before, passes) {
            (false, true) => {
                *better += 1;
                Change::NewlyPassing
            }
            (true, false) => {
                *worse += 1;
                Change::NewlyFailing
            }
            _ => continue,
        };
        for call in repeats {
            call.change = Some(change);
        }
    }
    if keep {
        history.save_case_results(&key, &passed)
    } else {
        Ok(())
    }
}
