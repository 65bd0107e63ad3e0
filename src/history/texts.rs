//! Long texts are stored once. In JSON that holds one, its number stands between two marks.

use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// JSON text cannot contain it unescaped.
const MARK: char = '\u{3}';
/// A shorter text takes less room than its row would.
const SHORTEST_SHARED: usize = 200;

pub type TextId = i64;

pub fn hash(text: &str) -> Vec<u8> {
    Sha256::digest(text).to_vec()
}

/// `None` for a short text.
pub fn share(connection: &Connection, text: &str) -> rusqlite::Result<Option<TextId>> {
    if text.len() < SHORTEST_SHARED {
        return Ok(None);
    }
    let hash = hash(text);
    let known = connection
        .prepare_cached("SELECT id FROM texts WHERE hash = ?")?
        .query_row([&hash], |row| row.get(0))
        .optional()?;
    match known {
        Some(id) => Ok(Some(id)),
        None => connection
            .prepare_cached("INSERT INTO texts (hash, text) VALUES (?, ?)")?
            .insert(params![hash, text])
            .map(Some),
    }
}

pub fn load(connection: &Connection, id: TextId) -> rusqlite::Result<String> {
    connection
        .prepare_cached("SELECT text FROM texts WHERE id = ?")?
        .query_row([id], |row| row.get(0))
}

/// As it stands between the quotes of a JSON string.
fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Takes each long one of `texts` out of the JSON in `bodies`, and adds its id to `used`.
pub fn pack<'a>(
    connection: &Connection,
    bodies: &mut [&mut String],
    texts: impl Iterator<Item = &'a str>,
    used: &mut Vec<TextId>,
) -> rusqlite::Result<()> {
    for text in texts {
        let Some(id) = share(connection, text)? else {
            continue;
        };
        let escaped = escaped(text);
        for body in bodies.iter_mut() {
            if let Some(at) = memchr::memmem::find(body.as_bytes(), escaped.as_bytes()) {
                body.replace_range(at..at + escaped.len(), &format!("{MARK}{id}{MARK}"));
            }
        }
        used.push(id);
    }
    Ok(())
}

pub fn unpack(connection: &Connection, packed: &str) -> rusqlite::Result<String> {
    let mut whole = String::with_capacity(packed.len());
    for (index, piece) in packed.split(MARK).enumerate() {
        match piece.parse() {
            Ok(id) if index % 2 == 1 => whole += &escaped(&load(connection, id)?),
            _ => whole += piece,
        }
    }
    Ok(whole)
}

/// Erases what no run and no evaluation uses.
pub fn sweep(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("
    DELETE FROM prompts WHERE id NOT IN (SELECT prompt FROM runs WHERE prompt NOT NULL);
    DELETE FROM schemas WHERE hash NOT IN (SELECT schema FROM runs WHERE schema NOT NULL);
    DELETE FROM attempts WHERE evaluation NOT IN (SELECT id FROM evaluations);
    DELETE FROM case_sets WHERE id NOT IN (SELECT cases FROM evaluations);
    DELETE FROM texts WHERE id NOT IN (
        SELECT value FROM runs, json_each(runs.texts) UNION SELECT value FROM case_sets, json_each(case_sets.texts));",
)
}
