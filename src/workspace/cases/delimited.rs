//! CSV, with any of the usual separators.

use super::collector::{CasesError, Collector, Layout};
use super::table::{self, Row};

const SEPARATORS: [u8; 4] = [b',', b'\t', b';', b'|'];
/// Separates nothing.
pub const NO_SEPARATOR: u8 = 0;

pub fn read(text: &str, collector: &mut Collector) -> Result<(), CasesError> {
    let headers = SEPARATORS.into_iter().filter_map(|separator| {
        let rows = records(text, separator).map(|record| row(text, &record));
        Some((separator, table::find_header(rows, collector)?))
    });
    let best = headers.min_by_key(|(_, (likeness, _, header))| {
        std::cmp::Reverse((*likeness, header.cells.len()))
    });
    let (separator, (_, index, header)) = best.ok_or(CasesError::NoHeader)?;
    // With one column nothing is separated, so a comma in an input is just a comma.
    let separator = if header.cells.len() == 1 {
        NO_SEPARATOR
    } else {
        separator
    };
    collector.layout = Layout::Delimited {
        separator,
        header: header.span.clone(),
    };
    let rows = records(text, separator).skip(index + 1).map(|record| {
        let row = row(text, &record);
        if written_length(written(text, &record), &record).is_some() {
            return Ok(row);
        }
        let message = "a cell starts with a quote and does not end with it. Quote the whole cell, and double the quotes inside";
        Err(CasesError::Line { line: row.line, message: message.into() })
    });
    table::read(&header, rows, collector)
}

pub fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Text in memory, with rows of any length, leaves the reader nothing to fail on.
    reader.into_records().flatten()
}

/// The text from `record` onwards.
fn written<'a>(text: &'a str, record: &csv::StringRecord) -> &'a str {
    text[record
        .position()
        .map_or(0, |position| position.byte() as usize)..]
        .trim_start_matches(['\r', '\n'])
}

fn row(text: &str, record: &csv::StringRecord) -> Row {
    // The reader's position is the end of the row before, with any empty lines still to come.
    let (start, line) = record.position().map_or((0, 1), |position| {
        (position.byte() as usize, position.line())
    });
    let own = written(text, record);
    let own_start = text.len() - own.len();
    let passed = text[start..own_start].matches('\n').count();
    Row {
        line: line + passed as u64,
        cells: record.iter().map(|cell| cell.trim().to_owned()).collect(),
        starts_with_hash: own.starts_with('#'),
        span: own_start..own_start + written_length(own, record).unwrap_or(0),
    }
}

/// How much of `written` the record is. The reader forgives a stray quote by merging cells and rows, and then there is no such length.
fn written_length(written: &str, record: &csv::StringRecord) -> Option<usize> {
    let mut rest = written;
    for (index, cell) in record.iter().enumerate() {
        if index > 0 {
            rest = rest.get(1..).unwrap_or_default();
        }
        rest = match rest.strip_prefix('"') {
            Some(inside) => inside
                .strip_prefix(&cell.replace('"', "\"\""))?
                .strip_prefix('"')?,
            None => rest.strip_prefix(cell)?,
        };
    }
    Some(written.len() - rest.len())
}
