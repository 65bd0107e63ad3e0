//! Imports cases from CSV, TSV or JSON Lines, as spreadsheets and scripts really write them.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::run::Case;
use crate::store::{self, StoreError};

pub const MAX_CASES: usize = 100_000;
const SEPARATORS: [u8; 4] = [b',', b'\t', b';', b'|'];
/// How far down the header may be, below titles and empty rows.
const HEADER_SEARCH_ROWS: usize = 30;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CasesError {
    #[error("there are more cases than the limit of 100,000")]
    TooMany,
    #[error("no row has a column named input (separated by commas, tabs, semicolons or |)")]
    NoHeader,
    #[error("there are no cases in it")]
    Empty,
    #[error("line {line}: {message}")]
    Line { line: u64, message: String },
}

pub fn read(path: &Path) -> Result<Vec<Arc<Case>>, StoreError> {
    let cases = parse(&store::read_text(path, super::MAX_LAB_BYTES)?)
        .map_err(|error| StoreError::content(path, error))?;
    Ok(cases.into_iter().map(Arc::new).collect())
}

pub fn parse(text: &str) -> Result<Vec<Case>, CasesError> {
    // As copied from a chat: the fence's first line names the language.
    let fenced = text
        .trim()
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"));
    let text = fenced
        .and_then(|inside| Some(&inside[inside.find('\n')?..]))
        .unwrap_or(text);
    let rows: Box<dyn Iterator<Item = _>> = if text.trim_start().starts_with('{') {
        Box::new(json_lines(text))
    } else {
        Box::new(table(text)?)
    };
    let cases = rows.take(MAX_CASES + 1).collect::<Result<Vec<Case>, _>>()?;
    match cases.len() {
        0 => Err(CasesError::Empty),
        1..=MAX_CASES => Ok(cases),
        _ => Err(CasesError::TooMany),
    }
}

#[derive(PartialEq)]
enum Column {
    Input,
    Expect(String),
    /// Notes, ids and the like.
    Other,
}

impl Column {
    fn named(header: &str) -> Result<Self, String> {
        let header = header.trim();
        match header.split_once('.') {
            _ if header.eq_ignore_ascii_case("input") => Ok(Self::Input),
            Some((prefix, field)) if prefix.trim().eq_ignore_ascii_case("expect") => {
                Ok(Self::Expect(field.trim().into()))
            }
            // Skipping a near miss would let every case pass unchecked.
            _ if header.to_lowercase().starts_with("expect") => {
                Err(format!("name the column {header:?} expect.FIELD"))
            }
            _ => Ok(Self::Other),
        }
    }
}

fn json_lines(text: &str) -> impl Iterator<Item = Result<Case, CasesError>> {
    let case = |line: &str| {
        let members: Map<String, Value> =
            serde_json::from_str(line).map_err(|error| format!("not a JSON object: {error}"))?;
        let (mut input, mut expect) = (None, Map::new());
        for (key, value) in members {
            match value {
                Value::Object(fields) if key.eq_ignore_ascii_case("expect") => {
                    expect.extend(fields)
                }
                value => match Column::named(&key)? {
                    Column::Input => {
                        input = Some(
                            value
                                .as_str()
                                .map_or_else(|| value.to_string(), str::to_owned),
                        )
                    }
                    Column::Expect(field) => drop(expect.insert(field, value)),
                    Column::Other => {}
                },
            }
        }
        Ok(Case {
            input: input.ok_or("it has no \"input\"")?,
            expect,
        })
    };
    let lines = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    lines.map(move |(text, line)| case(text).map_err(|message| CasesError::Line { line, message }))
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Text in memory, with rows of any length, leaves the reader nothing to fail on.
    reader.into_records().flatten()
}

/// The reader forgives a stray quote by merging cells and rows. Then `raw` does not spell the cells out.
fn is_quoted_properly(raw: &str, row: &csv::StringRecord) -> bool {
    let rest = row
        .iter()
        .try_fold(raw.trim_start_matches(['\r', '\n']), |raw, cell| {
            let after = match raw.strip_prefix('"') {
                Some(inside) => inside
                    .strip_prefix(&cell.replace('"', "\"\""))?
                    .strip_prefix('"')?,
                None => raw.strip_prefix(cell)?,
            };
            Some(after.get(1..).unwrap_or_default())
        });
    rest.is_some()
}

fn table(text: &str) -> Result<impl Iterator<Item = Result<Case, CasesError>>, CasesError> {
    let headers = SEPARATORS.into_iter().filter_map(|separator| {
        let has_input = |row: &csv::StringRecord| {
            row.iter()
                .any(|cell| Column::named(cell) == Ok(Column::Input))
        };
        let (index, row) = records(text, separator)
            .take(HEADER_SEARCH_ROWS)
            .enumerate()
            .find(|(_, row)| has_input(row))?;
        Some((separator, index, row))
    });
    let (separator, index, header) = headers
        .min_by_key(|(.., row)| std::cmp::Reverse(row.len()))
        .ok_or(CasesError::NoHeader)?;
    let at = |row: &csv::StringRecord, message: String| CasesError::Line {
        line: row.position().map_or(0, csv::Position::line),
        message,
    };
    let columns: Vec<Column> = header
        .iter()
        .map(Column::named)
        .collect::<Result<_, _>>()
        .map_err(|why| at(&header, why))?;
    if let Some(twice) = (0..columns.len())
        .find(|i| columns[*i] != Column::Other && columns[..*i].contains(&columns[*i]))
    {
        return Err(at(
            &header,
            format!("the column {:?} appears twice", &header[twice]),
        ));
    }
    // With one column nothing is separated, so a comma in an input is just a comma.
    let separator = if columns.len() == 1 { 0 } else { separator };
    let rows = records(text, separator)
        .skip(index + 1)
        .filter(|row| row.iter().any(|cell| !cell.trim().is_empty()));
    Ok(rows.map(move |row| {
        if row.iter().skip(columns.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(at(
                &row,
                format!(
                    "more cells than the header's {}; quote a cell that holds the separator",
                    columns.len()
                ),
            ));
        }
        if !is_quoted_properly(&text[row.position().map_or(0, |position| position.byte() as usize)..], &row) {
            return Err(at(&row, "a cell starts with a quote and does not end with it. Quote the whole cell, and double the quotes inside".into()));
        }
        let mut case = Case::default();
        for (column, cell) in columns.iter().zip(&row).filter(|(_, cell)| !cell.trim().is_empty()) {
            match column {
                Column::Input => case.input = cell.trim().replace("\r\n", "\n"),
                Column::Expect(field) => drop(case.expect.insert(field.clone(), cell.trim().into())),
                Column::Other => {}
            }
        }
        if case.input.is_empty() { Err(at(&row, "the input is empty".into())) } else { Ok(case) }
    }))
}
