//! Listing, searching and counting runs. These read only the narrow `runs` table.

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::RunNumber;
use crate::run::{Basis, Cause, Verdict, duration};

/// How much of a run's input and answer a search looks at.
pub const SEARCHED_CHARACTERS: usize = 2000;

/// A verdict, with each cause of a 502 kept apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub verdict: Verdict,
    pub cause: Option<Cause>,
}

impl Outcome {
    pub fn label(self) -> &'static str {
        self.verdict.headline(self.cause)
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            verdict: Verdict::from_id(row.get_ref(0)?.as_str()?).unwrap_or_default(),
            cause: row.get_ref(1)?.as_str_or_null()?.and_then(Cause::from_id),
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Looked for in the name, route, input and answer.
    pub text: String,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug)]
pub struct Summary {
    pub number: RunNumber,
    pub started: Timestamp,
    pub name: String,
    pub route: String,
    pub outcome: Outcome,
    pub total_ms: f64,
    pub simulated: bool,
    pub input: String,
}

impl Summary {
    /// For a list, where there is no room for both a simulated time and its label.
    pub fn time(&self) -> String {
        if self.simulated {
            Basis::Simulated.id().into()
        } else {
            duration(self.total_ms)
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Page {
    /// Newest first.
    pub runs: Vec<Summary>,
    /// Over all the runs that match the text.
    pub counts: Vec<(Outcome, usize)>,
}

const MATCHES: &str = r"(?1 = '%%' OR name LIKE ?1 ESCAPE '\' OR route LIKE ?1 ESCAPE '\'
    OR input LIKE ?1 ESCAPE '\' OR answer LIKE ?1 ESCAPE '\')";

fn pattern(filter: &Filter) -> String {
    format!(
        "%{}%",
        filter
            .text
            .trim()
            .replace('\\', r"\\")
            .replace('%', r"\%")
            .replace('_', r"\_")
    )
}

pub fn search(connection: &Connection, filter: &Filter, limit: u32) -> rusqlite::Result<Page> {
    // Counted here, since GROUP BY would sort every row first.
    let mut counts: Vec<(Outcome, usize)> = Vec::new();
    let mut select =
        connection.prepare_cached(&format!("SELECT verdict, cause FROM runs WHERE {MATCHES}"))?;
    for outcome in select.query_map([pattern(filter)], Outcome::read)? {
        let outcome = outcome?;
        match counts.iter_mut().find(|(known, _)| *known == outcome) {
            Some((_, count)) => *count += 1,
            None => counts.push((outcome, 1)),
        }
    }
    counts.sort_by_key(|(outcome, _)| (std::cmp::Reverse(outcome.verdict), outcome.label()));
    let runs = if counts.is_empty() {
        Vec::new()
    } else {
        summaries(connection, filter, limit)?
    };
    Ok(Page { runs, counts })
}

pub fn summaries(
    connection: &Connection,
    filter: &Filter,
    limit: u32,
) -> rusqlite::Result<Vec<Summary>> {
    let sql = format!(
        "SELECT verdict, cause, number, started_ms, name, route, total_ms,
                practice AND route LIKE 'rehearsal %', substr(input, 1, 160)
         FROM runs WHERE (?2 IS NULL OR (verdict = ?2 AND cause IS ?3)) AND {MATCHES} ORDER BY number DESC LIMIT ?4"
    );
    let summary = |row: &Row| {
        Ok(Summary {
            outcome: Outcome::read(row)?,
            number: row.get(2)?,
            started: Timestamp::from_millisecond(row.get(3)?).unwrap_or_default(),
            name: row.get(4)?,
            route: row.get(5)?,
            total_ms: row.get(6)?,
            simulated: row.get(7)?,
            input: row.get(8)?,
        })
    };
    let verdict = filter.outcome.map(|outcome| outcome.verdict.id());
    let cause = filter
        .outcome
        .and_then(|outcome| outcome.cause)
        .map(Cause::id);
    connection
        .prepare_cached(&sql)?
        .query_map(params![pattern(filter), verdict, cause, limit], summary)?
        .collect()
}
