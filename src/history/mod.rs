//! Every run and evaluation, and when each schema was sent on each route.

mod evaluations;
mod query;
mod runs;
mod tables;
mod texts;

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension};

use crate::run::{Compile, EvaluationId, Route, Run, SchemaUsage};
use crate::schema::Schema;
use crate::store::{Database, StoreError};
pub use evaluations::{Listed, Owner};
pub use query::{Filter, Group, Page, Summary};
use tables::{MIGRATIONS, from_json, to_json};

const KEPT_WARM_SAMPLES: usize = 9;

/// A run's place in history.
pub type RunNumber = i64;

/// The schema that a run sent, and a fingerprint of the settings that affect its wait.
pub struct Use<'a> {
    pub schema: &'a Schema,
    pub settings: u64,
}

#[derive(Clone, Copy)]
pub enum Keep {
    Nothing,
    Run,
    /// The run, and its answer as one of an evaluation's.
    Attempt {
        evaluation: EvaluationId,
        case: usize,
    },
}

pub struct History {
    database: Database,
}

impl History {
    pub fn new(folder: &Path) -> Self {
        Self {
            database: Database::new(folder.join("history.db"), MIGRATIONS),
        }
    }

    /// Notes the schema's use, which settles whether this was its first and what its compile took,
    /// and then stores what `keep` says, all in one step.
    pub fn record(
        &self,
        run: &mut Run,
        used: Option<Use>,
        keep: Keep,
    ) -> Result<Option<RunNumber>, StoreError> {
        self.database.write(|connection| {
            if let Some(used) = used
                && SchemaUsage::counts(run)
            {
                let known = usage(connection, &run.route, used.schema, run.started)?;
                let mut uses = known.unwrap_or_else(|| SchemaUsage::starting(run.started));
                run.timing.first_use = !uses.is_answered();
                uses.record(run, used.settings, KEPT_WARM_SAMPLES);
                // A provider in this process reports its own compile time, if it gets as far as answering.
                if !run.route.backend.is_in_process() {
                    run.timing.compile = uses.estimate();
                } else if run.status() != 200 {
                    run.timing.compile = Compile::Unknown {
                        why: "it did not answer".into(),
                    };
                }
                let mut save =
                    connection.prepare_cached("REPLACE INTO sightings VALUES (?, ?, ?)")?;
                save.execute([&run.route.key(), used.schema.hash(), &to_json(&uses)])?;
            }
            if matches!(keep, Keep::Nothing) {
                return Ok(None);
            }
            let number = runs::insert(connection, run)?;
            if let Keep::Attempt { evaluation, case } = keep {
                evaluations::add_attempt(connection, evaluation, number, &run.attempt(case))?;
            }
            Ok(Some(number))
        })
    }

    /// The uses of a schema on a route, unless its cache there has lapsed.
    pub fn usage(&self, route: &Route, schema: &Schema) -> Result<Option<SchemaUsage>, StoreError> {
        self.database
            .read(|connection| usage(connection, route, schema, Timestamp::now()))
    }

    /// Forgets the uses on every route whose key starts so.
    pub fn forget_usage(&self, key_prefix: &str) -> Result<(), StoreError> {
        let sql = "DELETE FROM sightings WHERE instr(route, ?) = 1";
        self.database
            .write(|connection| connection.execute(sql, [key_prefix]).map(drop))
    }

    pub fn load(&self, number: RunNumber) -> Result<Option<Run>, StoreError> {
        self.database
            .read(|connection| runs::load(connection, number))
    }

    pub fn search(&self, filter: &Filter, limit: u32) -> Result<Page, StoreError> {
        self.database
            .read(|connection| query::search(connection, filter, limit))
    }

    /// The latest single sends of the schema in `file`, or of the one called `name` that has no file.
    pub fn latest(
        &self,
        name: &str,
        file: Option<&Path>,
        limit: u32,
    ) -> Result<Vec<Summary>, StoreError> {
        self.database
            .read(|connection| query::latest(connection, name, file, limit))
    }

    /// Keeps a schema's runs with it when its file is moved.
    pub fn follow_file(&self, from: &Path, to: &Path) -> Result<(), StoreError> {
        self.database.write(|connection| {
            for table in ["runs", "evaluations"] {
                connection.execute(
                    &format!("UPDATE {table} SET file = ? WHERE file = ?"),
                    [to, from].map(Path::to_string_lossy),
                )?;
            }
            Ok(())
        })
    }

    /// Erases these runs from the file and its log. An evaluation keeps its answers; but with no numbers, everything goes.
    pub fn delete(&self, numbers: Option<&[RunNumber]>) -> Result<(), StoreError> {
        self.erase(|connection| match numbers {
Some(numbers) => delete_runs(connection, "number IN (SELECT value FROM json_each(?1))", &to_json(&numbers)).map(drop),
None => connection.execute_batch("DELETE FROM runs; DELETE FROM details; DELETE FROM attempts; DELETE FROM evaluations;"),
})
    }

    /// Erases the runs of evaluations, whose answers stay, and any other from before `before`. Gives their number.
    pub fn prune(&self, before: Option<Timestamp>) -> Result<usize, StoreError> {
        let which = "batch IN (SELECT batch FROM evaluations) OR started_ms < ?1";
        self.erase(|connection| {
            delete_runs(
                connection,
                which,
                &before.map(|before| before.as_millisecond()),
            )
        })
    }

    /// The size of the file and its log.
    pub fn bytes(&self) -> u64 {
        self.database.bytes()
    }

    fn erase<T>(
        &self,
        delete: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        let deleted = self.database.write(|connection| {
            let deleted = delete(connection)?;
            texts::sweep(connection).map(|()| deleted)
        })?;
        // Moving rows between pages leaves stale copies behind that only a rebuild removes.
        self.database.read(|connection| {
            connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
        })?;
        Ok(deleted)
    }

    /// Whether each case passed the last time that it was answered.
    pub fn case_results(&self, suite: &str) -> Result<HashMap<String, bool>, StoreError> {
        let sql = "SELECT passed FROM case_results WHERE suite = ?";
        let read = |row: &rusqlite::Row| from_json(&row.get::<_, String>(0)?);
        Ok(self
            .database
            .read(|connection| connection.query_row(sql, [suite], read).optional())?
            .unwrap_or_default())
    }

    pub fn save_case_results(
        &self,
        suite: &str,
        passed: &HashMap<String, bool>,
    ) -> Result<(), StoreError> {
        let sql = "REPLACE INTO case_results VALUES (?, ?)";
        self.database
            .write(|connection| connection.execute(sql, [suite, &to_json(passed)]).map(drop))
    }
}

fn usage(
    connection: &Connection,
    route: &Route,
    schema: &Schema,
    at: Timestamp,
) -> rusqlite::Result<Option<SchemaUsage>> {
    let mut select =
        connection.prepare_cached("SELECT uses FROM sightings WHERE route = ? AND schema = ?")?;
    let read = |row: &rusqlite::Row| from_json::<SchemaUsage>(row.get_ref(0)?.as_str()?);
    let found = select
        .query_row([&route.key(), schema.hash()], read)
        .optional()?;
    Ok(found.filter(|uses| uses.lapses(route.dialect).is_none_or(|lapses| at < lapses)))
}

/// `which` is a condition on `runs`, with one parameter.
fn delete_runs(
    connection: &Connection,
    which: &str,
    parameter: &dyn rusqlite::ToSql,
) -> rusqlite::Result<usize> {
    let numbers = format!("SELECT number FROM runs WHERE {which}");
    // A later run may get the same number.
    connection.execute(
        &format!("UPDATE attempts SET run = NULL WHERE run IN ({numbers})"),
        [parameter],
    )?;
    connection.execute(
        &format!("DELETE FROM details WHERE number IN ({numbers})"),
        [parameter],
    )?;
    connection.execute(&format!("DELETE FROM runs WHERE {which}"), [parameter])
}
