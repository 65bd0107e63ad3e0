//! Listing, searching and counting runs. These read only the narrow `runs` table.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::RunNumber;
use crate::run::{Basis, Batch, Outcome, duration};

/// How much of a run's answer a search looks at.
pub const SEARCHED_CHARACTERS: usize = 2000;

fn read_outcome(row: &Row) -> rusqlite::Result<Outcome> {
    Ok(Outcome {
        verdict: row.get_ref(0)?.as_str()?.parse().unwrap_or_default(),
        cause: row
            .get_ref(1)?
            .as_str_or_null()?
            .and_then(|cause| cause.parse().ok()),
        missed: row.get("missed")?,
    })
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Looked for in the name, route, messages and answer.
    pub text: String,
    pub outcome: Option<Outcome>,
    /// List the calls of this experiment. Without it, each experiment is one row.
    pub batch: Option<Batch>,
    /// List the calls of every experiment too.
    pub is_ungrouped: bool,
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
    /// For a row that stands for an experiment. The other fields are then its last call's.
    pub group: Option<Group>,
}

#[derive(Clone, Copy, Debug)]
pub struct Group {
    pub batch: Batch,
    /// Those that match the filter.
    pub calls: usize,
    pub passed: usize,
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
    OR input LIKE ?1 ESCAPE '\' OR answer LIKE ?1 ESCAPE '\'
    OR input_text IN (SELECT id FROM texts WHERE text LIKE ?1 ESCAPE '\')
    OR prompt IN (SELECT id FROM prompts WHERE text LIKE ?1 ESCAPE '\'))";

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
    // Counted and grouped here, since GROUP BY would sort every row first.
    let mut select = connection.prepare_cached(&format!(
        "SELECT verdict, cause, number, batch, batch_kind, missed FROM runs
         WHERE (?2 IS NULL OR batch = ?2) AND {MATCHES} ORDER BY number DESC"
    ))?;
    let mut matches = select.query(params![pattern(filter), filter.batch.map(|batch| batch.id)])?;
    let mut page = Page::default();
    let mut listed: Vec<(RunNumber, Option<i64>)> = Vec::new();
    let mut groups: HashMap<i64, Group> = HashMap::new();
    while let Some(row) = matches.next()? {
        let outcome = read_outcome(row)?;
        page.count(outcome);
        if filter.outcome.is_some_and(|wanted| wanted != outcome) {
            continue;
        }
        let batch = if filter.batch.is_none() && !filter.is_ungrouped {
            read_batch(row)?
        } else {
            None
        };
        let is_new_row = batch.is_none_or(|batch| !groups.contains_key(&batch.id));
        if is_new_row && listed.len() < limit as usize {
            listed.push((row.get(2)?, batch.map(|batch| batch.id)));
        }
        if let Some(batch) = batch {
            let group = groups.entry(batch.id).or_insert(Group {
                batch,
                calls: 0,
                passed: 0,
            });
            group.calls += 1;
            group.passed += usize::from(outcome.is_pass());
        }
    }
    page.counts
        .sort_by_key(|(outcome, _)| (std::cmp::Reverse(outcome.verdict), outcome.label()));
    let mut select = connection.prepare_cached(&format!("{SUMMARIES} WHERE number = ?"))?;
    for (number, batch) in listed {
        page.runs.push(Summary {
            group: batch.map(|id| groups[&id]),
            ..select.query_row([number], read_summary)?
        });
    }
    Ok(page)
}

impl Page {
    fn count(&mut self, outcome: Outcome) {
        match self.counts.iter_mut().find(|(known, _)| *known == outcome) {
            Some((_, count)) => *count += 1,
            None => self.counts.push((outcome, 1)),
        }
    }
}

pub fn latest(
    connection: &Connection,
    name: &str,
    file: Option<&Path>,
    limit: u32,
) -> rusqlite::Result<Vec<Summary>> {
    let is_its_own = "batch IS NULL AND file IS ?1 AND (?1 NOT NULL OR name = ?2)";
    let sql = format!("{SUMMARIES} WHERE {is_its_own} ORDER BY number DESC LIMIT ?3");
    connection
        .prepare_cached(&sql)?
        .query_map(
            params![file.map(Path::to_string_lossy), name, limit],
            read_summary,
        )?
        .collect()
}

fn read_batch(row: &Row) -> rusqlite::Result<Option<Batch>> {
    let kind = row
        .get_ref(4)?
        .as_str_or_null()?
        .and_then(|kind| kind.parse().ok());
    Ok(row
        .get::<_, Option<i64>>(3)?
        .zip(kind)
        .map(|(id, kind)| Batch { kind, id }))
}

const SUMMARIES: &str = "SELECT verdict, cause, number, started_ms, name, route, total_ms,
    practice AND route LIKE 'rehearsal %', substr(input, 1, 160), missed FROM runs";

fn read_summary(row: &Row) -> rusqlite::Result<Summary> {
    Ok(Summary {
        outcome: read_outcome(row)?,
        number: row.get(2)?,
        started: Timestamp::from_millisecond(row.get(3)?).unwrap_or_default(),
        name: row.get(4)?,
        route: row.get(5)?,
        total_ms: row.get(6)?,
        simulated: row.get(7)?,
        input: row.get(8)?,
        group: None,
    })
}
