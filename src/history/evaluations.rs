//! Evaluations: what each ran with, its cases, and its answers as they come.

use std::path::Path;
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::tables::{from_json, to_json};
use super::{History, texts};
use crate::run::{Attempt, Case, Conditions, Evaluation, EvaluationId, Verdict};
use crate::store::StoreError;

/// An evaluation without its cases and answers.
#[derive(Clone, Debug)]
pub struct Listed {
    pub id: Option<EvaluationId>,
    pub conditions: Arc<Conditions>,
    /// The user's name for it.
    pub title: String,
    pub is_baseline: bool,
    pub planned: usize,
    pub answered: usize,
    /// As it was scored when it ended.
    pub f1: Option<f64>,
    pub passed: Option<usize>,
}

/// The schema in `file`, or the one called `name` that has no file.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub name: &'a str,
    pub file: Option<&'a Path>,
}

impl Listed {
    /// What came before the one at `index` of `all`, which are newest first, for the same schema and other than as a check.
    pub fn before(all: &[Self], index: usize) -> Option<&Conditions> {
        let own = &all[index].conditions;
        let mut earlier = all[index + 1..].iter().map(|listed| &*listed.conditions);
        earlier.find(|other| {
            !other.is_check
                && other.file == own.file
                && (own.file.is_some() || other.name == own.name)
        })
    }

    pub fn is_unfinished(&self) -> bool {
        self.answered < self.planned
    }
}

const ANSWERED: &str = "(SELECT count(*) FROM attempts WHERE evaluation = id AND is_answered)";
const IS_OWNED: &str = "file IS ?1 AND (?1 NOT NULL OR name = ?2)";

impl History {
    /// Stores it before its first call, or the present labels of one that is resumed.
    /// `fingerprint` is equal for evaluations that make the same calls.
    pub fn begin(
        &self,
        evaluation: &Evaluation,
        fingerprint: &str,
    ) -> Result<EvaluationId, StoreError> {
        let conditions = &evaluation.conditions;
        self.database.write(|connection| {
let cases = store_cases(connection, &evaluation.cases)?;
if let Some(id) = evaluation.id {
return connection.execute("UPDATE evaluations SET cases = ?, conditions = ? WHERE id = ?", params![cases, to_json(conditions), id]).map(|_| id);
}
let mut insert = connection.prepare("INSERT INTO evaluations (name, file, batch, fingerprint, conditions, cases, planned) VALUES (?, ?, ?, ?, ?, ?, ?)")?;
let file = conditions.file.as_deref().map(Path::to_string_lossy);
insert.insert(params![conditions.name, file, conditions.batch, fingerprint, to_json(conditions), cases, evaluation.planned() as i64])
})
    }

    /// Keeps its headline figures, for lists.
    pub fn conclude(
        &self,
        id: EvaluationId,
        f1: Option<f64>,
        passed: usize,
    ) -> Result<(), StoreError> {
        self.database.write(|connection| {
            connection
                .execute(
                    "UPDATE evaluations SET f1 = ?, passed = ? WHERE id = ?",
                    params![f1, passed as i64, id],
                )
                .map(drop)
        })
    }

    /// The newest one with this fingerprint that lacks an answer.
    pub fn unfinished(&self, fingerprint: &str) -> Result<Option<EvaluationId>, StoreError> {
        let sql = format!(
            "SELECT max(id) FROM evaluations WHERE fingerprint = ? AND {ANSWERED} < planned"
        );
        self.database
            .read(|connection| connection.query_row(&sql, [fingerprint], |row| row.get(0)))
    }

    /// Newest first. With no owner, those of every schema.
    pub fn evaluations(&self, owner: Option<Owner>) -> Result<Vec<Listed>, StoreError> {
        let sql = format!(
            "SELECT id, conditions, file, title, is_baseline, planned, {ANSWERED}, f1, passed FROM evaluations WHERE ?2 IS NULL OR ({IS_OWNED}) ORDER BY id DESC"
        );
        let listed = |row: &Row| {
            let count = |column| {
                row.get::<_, Option<u32>>(column)
                    .map(|count| count.map(|count| count as usize))
            };
            Ok(Listed {
                id: row.get(0)?,
                conditions: conditions(row)?,
                title: row.get(3)?,
                is_baseline: row.get(4)?,
                planned: count(5)?.unwrap_or(0),
                answered: count(6)?.unwrap_or(0),
                f1: row.get(7)?,
                passed: count(8)?,
            })
        };
        let file = owner
            .and_then(|owner| owner.file)
            .map(Path::to_string_lossy);
        self.database.read(|connection| {
            connection
                .prepare(&sql)?
                .query_map(params![file, owner.map(|owner| owner.name)], listed)?
                .collect()
        })
    }

    pub fn evaluation(&self, id: EvaluationId) -> Result<Option<Evaluation>, StoreError> {
        let sql = "SELECT evaluations.id, conditions, file, case_sets.cases FROM evaluations JOIN case_sets ON case_sets.id = evaluations.cases WHERE evaluations.id = ?";
        // The rows are parsed afterwards, so that a run in progress can go on writing.
        let stored = self.database.read(|connection| {
            let head = |row: &Row| {
                Ok((
                    conditions(row)?,
                    texts::unpack(connection, row.get_ref(3)?.as_str()?)?,
                ))
            };
            let Some(head) = connection.query_row(sql, [id], head).optional()? else {
                return Ok(None);
            };
            let mut select = connection
                .prepare("SELECT run, attempt FROM attempts WHERE evaluation = ? ORDER BY rowid")?;
            let attempts: rusqlite::Result<Vec<(Option<i64>, String)>> =
                select.query_map([id], |row| row.try_into())?.collect();
            Ok(Some((head, attempts?)))
        })?;
        let Some(((conditions, cases), rows)) = stored else {
            return Ok(None);
        };
        let parse = || {
            let attempts = rows.iter().map(|(run, attempt)| {
                Ok(Arc::new(Attempt {
                    run: *run,
                    ..from_json(attempt)?
                }))
            });
            let mut evaluation = Evaluation {
                id: Some(id),
                conditions,
                cases: from_json(&cases)?,
                attempts: attempts.collect::<rusqlite::Result<_>>()?,
            };
            evaluation.settle();
            Ok(Some(evaluation))
        };
        parse().map_err(|error| self.database.error(error))
    }

    pub fn set_title(&self, id: EvaluationId, title: &str) -> Result<(), StoreError> {
        self.database.write(|connection| {
            connection
                .execute(
                    "UPDATE evaluations SET title = ? WHERE id = ?",
                    params![title.trim(), id],
                )
                .map(drop)
        })
    }

    /// A schema has at most one baseline.
    pub fn set_baseline(&self, id: EvaluationId, is_baseline: bool) -> Result<(), StoreError> {
        let sql = "UPDATE evaluations SET is_baseline = (id = ?1 AND ?2)
    WHERE coalesce(file, name) = (SELECT coalesce(file, name) FROM evaluations WHERE id = ?1)";
        self.database
            .write(|connection| connection.execute(sql, params![id, is_baseline]).map(drop))
    }

    /// Keeps a schema's evaluations with it when it gets its first file.
    pub fn adopt_evaluations(&self, name: &str, file: &Path) -> Result<(), StoreError> {
        let sql = "UPDATE evaluations SET file = ? WHERE file IS NULL AND name = ?";
        self.database.write(|connection| {
            connection
                .execute(sql, params![file.to_string_lossy(), name])
                .map(drop)
        })
    }

    /// With its runs. `batch` is as its conditions have it.
    pub fn delete_batch(&self, batch: i64) -> Result<(), StoreError> {
        self.erase(|connection| {
            connection.execute("DELETE FROM evaluations WHERE batch = ?", [batch])?;
            super::delete_runs(connection, "batch = ?1", &batch).map(drop)
        })
    }
}

/// From the second and third columns.
fn conditions(row: &Row) -> rusqlite::Result<Arc<Conditions>> {
    Ok(Arc::new(Conditions {
        file: row.get::<_, Option<String>>(2)?.map(Into::into),
        ..from_json(row.get_ref(1)?.as_str()?)?
    }))
}

fn store_cases(connection: &Connection, cases: &[Arc<Case>]) -> rusqlite::Result<i64> {
    let (mut packed, mut used) = (String::from("["), Vec::new());
    for (index, case) in cases.iter().enumerate() {
        let mut json = to_json(case);
        texts::pack(connection, &mut [&mut json], case.texts(), &mut used)?;
        packed.extend([if index == 0 { "" } else { "," }, &json]);
    }
    packed.push(']');
    let hash = texts::hash(&packed);
    connection.execute(
        "INSERT OR IGNORE INTO case_sets (hash, cases, texts) VALUES (?, ?, ?)",
        params![hash, packed, to_json(&used)],
    )?;
    connection.query_row("SELECT id FROM case_sets WHERE hash = ?", [hash], |row| {
        row.get(0)
    })
}

/// A call that was cancelled, or never paid for, is as one that was not made.
pub(super) fn add_attempt(
    connection: &Connection,
    evaluation: EvaluationId,
    run: i64,
    attempt: &Attempt,
) -> rusqlite::Result<()> {
    if !matches!(attempt.verdict, Verdict::Cancelled | Verdict::NoFunds) {
        let mut insert = connection.prepare_cached("INSERT INTO attempts VALUES (?, ?, ?, ?)")?;
        insert.execute(params![
            evaluation,
            run,
            attempt.verdict.is_answered(),
            to_json(attempt)
        ])?;
    }
    Ok(())
}
