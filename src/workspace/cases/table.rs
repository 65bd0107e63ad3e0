//! Rows under a header, with the titles, comments and totals that people put around them.

use serde_json::Value;

use super::collector::{CasesError, Collector};
use super::columns;
use super::role::Role;
use crate::schema::shape::folded;
use crate::schema::text::Span;

/// How far down the header may be, below titles and empty rows.
pub const HEADER_SEARCH_ROWS: usize = 30;
const TOTALS: [&str; 6] = [
    "total",
    "totals",
    "grandtotal",
    "subtotal",
    "sum",
    "average",
];

#[derive(Clone)]
pub struct Row {
    pub line: u64,
    /// Trimmed.
    pub cells: Vec<String>,
    /// It starts with a `#` that is not in quotes.
    pub starts_with_hash: bool,
    /// In the text, without its line end.
    pub span: Span,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    fn error(&self, message: impl Into<String>) -> CasesError {
        CasesError::Line {
            line: self.line,
            message: message.into(),
        }
    }
}

/// How much a row looks like the header: whether it has an input, its columns that mean something, then all its columns.
pub type Likeness = (bool, usize, usize);

/// The row that looks most like the header, and its position. A title may be the word `Input` too.
pub fn find_header(
    rows: impl Iterator<Item = Row>,
    collector: &Collector,
) -> Option<(Likeness, usize, Row)> {
    let mut best: Option<(Likeness, usize, Row)> = None;
    for (index, row) in rows.take(HEADER_SEARCH_ROWS).enumerate() {
        let roles = collector.guide.roles(&row.cells);
        let has_input = roles.iter().any(columns::is_asked);
        let likeness = (
            has_input,
            roles
                .iter()
                .filter(|role| **role != Ok(Role::Unused))
                .count(),
            row.filled().count(),
        );
        if (has_input || collector.is_preview)
            && best
                .as_ref()
                .is_none_or(|(earlier, ..)| likeness > *earlier)
        {
            best = Some((likeness, index, row));
        }
    }
    best
}

/// Reads `rows`, which are those below `header`.
pub fn read(
    header: &Row,
    rows: impl Iterator<Item = Result<Row, CasesError>>,
    collector: &mut Collector,
) -> Result<(), CasesError> {
    let roles = roles(header, collector)?;
    let mut rows = rows
        .filter(|row| !row.as_ref().is_ok_and(|row| row.filled().next().is_none()))
        .peekable();
    while let Some(row) = rows.next() {
        let row = row?;
        if let Some(what) = other_than_a_case(&row, header, rows.peek().is_none())? {
            collector
                .skipped
                .push(format!("line {} ({what})", row.line));
            continue;
        }
        if row
            .cells
            .iter()
            .skip(roles.len())
            .any(|cell| !cell.is_empty())
        {
            return Err(row.error(format!(
                "more cells than the header's {}; quote a cell that holds the separator",
                roles.len()
            )));
        }
        let names = header.cells.iter().map(|name| {
            if name.is_empty() {
                "one with no name"
            } else {
                name
            }
        });
        let cells = names
            .zip(&roles)
            .zip(&row.cells)
            .filter(|((_, role), cell)| !cell.is_empty() || matches!(role, Role::Variable(_)));
        collector.add(
            row.line,
            row.span.clone(),
            cells
                .map(|((name, role), cell)| (name, role, Value::from(cell.replace("\r\n", "\n"))))
                .collect(),
        )?;
    }
    Ok(())
}

fn roles(header: &Row, collector: &mut Collector) -> Result<Vec<Role>, CasesError> {
    let roles = collector
        .roles(&header.cells)
        .map_err(|why| header.error(why))?;
    for (index, (name, role)) in header.cells.iter().zip(&roles).enumerate() {
        match role {
_ if collector.is_preview || *role == Role::Unused || !roles[..index].contains(role) => {}
Role::Label => return Err(header.error(format!("{name:?} is a second column of whole answers. Keep only the expected one"))),
_ => return Err(header.error(format!("the column {name:?} says the same as an earlier one, so a field would be given twice"))),
}
    }
    Ok(roles)
}

fn other_than_a_case(
    row: &Row,
    header: &Row,
    is_last: bool,
) -> Result<Option<&'static str>, CasesError> {
    let first = row.filled().next().map_or("", String::as_str);
    let is_rule = |cell: &String| {
        cell.contains("--") && cell.chars().all(|c| matches!(c, '-' | ':' | '|' | ' '))
    };
    if row.filled().all(is_rule) {
        return Ok(Some("a ruled line"));
    } else if row
        .filled()
        .map(|cell| folded(cell))
        .eq(header.filled().map(|cell| folded(cell)))
    {
        return Ok(Some("the header again"));
    } else if is_last && TOTALS.contains(&folded(first).trim_end_matches(':')) && is_sums(row) {
        return Ok(Some("totals"));
    } else if !row.starts_with_hash {
        return Ok(None);
    }
    // `#12 is late` is an input, and `# checked in May` is most likely none.
    let reads_as_comment = !first
        .trim_start_matches('#')
        .starts_with(|c: char| c.is_alphanumeric());
    let has_every_column = header.cells.len() > 1 && row.cells.len() == header.cells.len();
    match (reads_as_comment, has_every_column && row.filled().count() > 1) {
        (false, _) if row.cells.len() >= header.cells.len() => Ok(None),
        (true, false) if header.cells.len() > 1 => Ok(Some("a comment")),
        _ => Err(row.error("it starts with #, and could be a comment or a case. Remove it, or put its first cell in quotes")),
    }
}

/// Whether every cell after the first is a number or a formula, and there is one.
fn is_sums(row: &Row) -> bool {
    let is_figure = |cell: &String| {
        cell.starts_with('=')
            || (cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic))
    };
    row.filled().count() > 1 && row.filled().skip(1).all(is_figure)
}
