//! Every run, and when each schema was sent on each route.

mod query;

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::run::{Compile, Route, Run, SchemaUsage};
use crate::schema::{Schema, text};
use crate::store::{Database, StoreError};
pub use query::{Filter, Group, Page, Summary};

const MIGRATIONS: &[&str] = &["
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY,
        started_ms INTEGER NOT NULL,
        name TEXT NOT NULL,
        route TEXT NOT NULL,
        verdict TEXT NOT NULL,
        cause TEXT,
        total_ms REAL NOT NULL,
        charged INTEGER NOT NULL,
        practice INTEGER NOT NULL,
        schema TEXT,
        input TEXT NOT NULL,
        answer TEXT NOT NULL
    ) STRICT;
    CREATE TABLE details (number INTEGER PRIMARY KEY, run TEXT NOT NULL) STRICT;
    CREATE TABLE schemas (hash TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT;
    CREATE TABLE sightings (route TEXT, schema TEXT, uses TEXT NOT NULL, PRIMARY KEY (route, schema)) STRICT;
    CREATE TABLE case_results (suite TEXT PRIMARY KEY, passed TEXT NOT NULL) STRICT;
", "
    ALTER TABLE runs ADD COLUMN batch INTEGER;
    ALTER TABLE runs ADD COLUMN batch_kind TEXT;
    ALTER TABLE runs ADD COLUMN prompt INTEGER;
    ALTER TABLE runs ADD COLUMN file TEXT;
    ALTER TABLE runs ADD COLUMN missed INTEGER NOT NULL DEFAULT 0;
    -- The messages around the input, once for all the runs that share them.
    CREATE TABLE prompts (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE) STRICT;
    CREATE TEMP TABLE earlier AS
        SELECT number, coalesce(json_remove(body -> 'messages', '$[#-1]'), body ->> 'instructions') AS text
        FROM (SELECT number, replace(replace(run ->> 'request', char(1), '0'), char(2), '0') AS body
              FROM details WHERE json_valid(run))
        WHERE json_valid(body);
    INSERT INTO prompts (text) SELECT DISTINCT text FROM earlier WHERE text NOT NULL;
    UPDATE runs SET prompt = prompts.id FROM earlier JOIN prompts USING (text) WHERE earlier.number = runs.number;
    DROP TABLE earlier;
"];

/// Stand for the schema inside a stored body, where it would be repeated for every run.
/// JSON text cannot contain either character unescaped.
const SCHEMA_MARK: &str = "\u{1}";
const QUOTED_SCHEMA_MARK: &str = "\u{2}";
const KEPT_WARM_SAMPLES: usize = 9;

/// A run's place in history.
pub type RunNumber = i64;

/// The schema that a run sent, and a fingerprint of the settings that affect its wait.
pub struct Use<'a> {
    pub schema: &'a Schema,
    pub settings: u64,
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
    /// and then stores the run if `keep` is set.
    pub fn record(
        &self,
        run: &mut Run,
        used: Option<Use>,
        keep: bool,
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
            keep.then(|| insert(connection, run)).transpose()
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
        let sql = "SELECT run, text, file FROM runs JOIN details USING (number) LEFT JOIN schemas ON hash = schema WHERE number = ?";
        let unpack = |row: &rusqlite::Row| {
            let mut run: Run = from_json(&row.get::<_, String>(0)?)?;
            let schema = row
                .get::<_, Option<String>>(1)?
                .and_then(|stored| text::parse_value(&stored).ok());
            run.schema = schema.map(Schema::new);
            run.file = row.get::<_, Option<String>>(2)?.map(Into::into);
            swap_schema(&mut run, |body, mark, schema| body.replace(mark, schema));
            Ok(run)
        };
        self.database
            .read(|connection| connection.query_row(sql, [number], unpack).optional())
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
        let sql = "UPDATE runs SET file = ? WHERE file = ?";
        self.database
            .write(|connection| connection.execute(sql, [to, from].map(Path::to_string_lossy)))?;
        Ok(())
    }

    /// The numbers of all the calls of one experiment.
    pub fn calls_of(&self, batch: i64) -> Result<Vec<RunNumber>, StoreError> {
        self.database.read(|connection| {
            let mut select = connection.prepare("SELECT number FROM runs WHERE batch = ?")?;
            select.query_map([batch], |row| row.get(0))?.collect()
        })
    }

    /// Erases these runs, or all of them, from the file and its log.
    pub fn delete(&self, numbers: Option<&[RunNumber]>) -> Result<(), StoreError> {
        self.database.write(|connection| {
            for table in ["runs", "details"] {
                let sql = format!(
                    "DELETE FROM {table} WHERE ?1 IS NULL OR number IN (SELECT value FROM json_each(?1))"
                );
                connection.execute(&sql, [numbers.map(|numbers| to_json(&numbers))])?;
            }
            connection.execute("DELETE FROM prompts WHERE id NOT IN (SELECT prompt FROM runs WHERE prompt NOT NULL)", [])?;
connection.execute( "DELETE FROM schemas WHERE hash NOT IN (SELECT schema FROM runs WHERE schema NOT NULL)",
                [],
            )
        })?;
        // Moving rows between pages leaves stale copies behind that only a rebuild removes.
        self.database
            .read(|connection| connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);"))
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

fn insert(connection: &Connection, run: &Run) -> rusqlite::Result<RunNumber> {
    if let Some(schema) = &run.schema
        && !connection
            .prepare_cached("SELECT 1 FROM schemas WHERE hash = ?")?
            .exists([schema.hash()])?
    {
        connection.execute(
            "INSERT INTO schemas VALUES (?, ?)",
            [schema.hash(), schema.compact()],
        )?;
    }
    let searched = |text: &str| text::shorten(text, query::SEARCHED_CHARACTERS);
    let said = if run.answer().is_empty() {
        &run.judgement.explanation
    } else {
        run.answer()
    };
    let number = connection
        .prepare_cached(
            "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?
        .insert(params![
            run.started.as_millisecond(),
            run.name,
            run.route.label(),
            run.verdict().id(),
            run.cause().map(|cause| cause.id()),
            run.timing.total_ms,
            run.cost.charged.0,
            run.route.backend.is_in_process(),
            run.schema.as_ref().map(Schema::hash),
            searched(&run.input),
            searched(said),
            run.batch.map(|batch| batch.id),
            run.batch.map(|batch| batch.kind.to_string()),
            prompt_id(connection, &run.prompt)?,
            run.file.as_deref().map(Path::to_string_lossy),
            run.outcome().missed,
        ])?;
    let mut packed = run.clone();
    swap_schema(&mut packed, |body, mark, schema| body.replace(schema, mark));
    connection
        .prepare_cached("INSERT INTO details VALUES (?, ?)")?
        .execute(params![number, to_json(&packed)])?;
    Ok(number)
}

fn prompt_id(connection: &Connection, text: &str) -> rusqlite::Result<i64> {
    let known = connection
        .prepare_cached("SELECT id FROM prompts WHERE text = ?")?
        .query_row([text], |row| row.get(0))
        .optional()?;
    match known {
        Some(id) => Ok(id),
        None => connection
            .prepare_cached("INSERT INTO prompts (text) VALUES (?)")?
            .insert([text]),
    }
}

/// Applies `swap(body, mark, schema text)` to each body, for the schema plain and as a JSON string.
fn swap_schema(run: &mut Run, swap: impl Fn(&str, &str, &str) -> String) {
    let Some(schema) = &run.schema else { return };
    let quoted = Value::from(schema.compact()).to_string();
    for body in [
        Some(&mut run.request),
        run.upstream.as_mut().map(|upstream| &mut upstream.body),
    ]
    .into_iter()
    .flatten()
    {
        *body = swap(
            &swap(body, SCHEMA_MARK, schema.compact()),
            QUOTED_SCHEMA_MARK,
            &quoted,
        );
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our own types serialise")
}

fn from_json<T: DeserializeOwned>(text: &str) -> rusqlite::Result<T> {
    let unreadable = |error| {
        rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, Box::new(error))
    };
    serde_json::from_str(text).map_err(unreadable)
}
