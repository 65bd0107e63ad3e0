//! The tables of `history.db`, and JSON in their columns.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub const MIGRATIONS: &[&str] = &["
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
",
    "
    -- Long texts, once for all the runs and cases that have them.
    CREATE TABLE texts (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, text TEXT NOT NULL) STRICT;
    ALTER TABLE runs ADD COLUMN input_text INTEGER;
    ALTER TABLE runs ADD COLUMN texts TEXT;
    CREATE TABLE case_sets (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, cases TEXT NOT NULL, texts TEXT NOT NULL) STRICT;
    CREATE TABLE evaluations (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, file TEXT, batch INTEGER NOT NULL,
        fingerprint TEXT NOT NULL, conditions TEXT NOT NULL, cases INTEGER NOT NULL, planned INTEGER NOT NULL,
        title TEXT NOT NULL DEFAULT '', is_baseline INTEGER NOT NULL DEFAULT 0, f1 REAL, passed INTEGER) STRICT;
    CREATE TABLE attempts (evaluation INTEGER NOT NULL, run INTEGER, is_answered INTEGER NOT NULL, attempt TEXT NOT NULL) STRICT;
    CREATE INDEX attempts_by_evaluation ON attempts (evaluation, is_answered);
",
];

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our own types serialise")
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> rusqlite::Result<T> {
    let unreadable = |error| {
        rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, Box::new(error))
    };
    serde_json::from_str(text).map_err(unreadable)
}
