//! An Excel workbook. The cases are on the first sheet that has a column named `input`.

use std::io::Cursor;

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use super::collector::{CasesError, Collector};
use super::table::{self, Row};
use crate::schema::text::grouped;

/// A small file can unpack to far more than its cases could be.
const MAX_CELLS: usize = 5_000_000;
/// Excel's own limit.
const MAX_COLUMNS: usize = 16_384;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// It is a ZIP archive.
pub fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

pub fn read(bytes: &[u8], collector: &mut Collector) -> Result<(), CasesError> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut has_read = false;
    for name in workbook.sheet_names() {
        let rows = rows(&mut workbook, &name)?;
        match table::find_header(rows.iter().cloned(), collector) {
            Some((_, index, header)) if !has_read => {
                table::read(&header, rows.into_iter().skip(index + 1).map(Ok), collector)?;
                has_read = true;
            }
            _ if rows.is_empty() => {}
            _ => collector.skipped.push(format!("the sheet {name:?}")),
        }
    }
    if has_read {
        Ok(())
    } else {
        Err(CasesError::File("no sheet has a column named input".into()))
    }
}

fn damaged(error: XlsxError) -> CasesError {
    CasesError::File(format!("it cannot be read as an Excel workbook ({error})"))
}

fn rows(workbook: &mut Workbook, sheet: &str) -> Result<Vec<Row>, CasesError> {
    let mut reader = match workbook.worksheet_cells_reader(sheet) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        other => other.map_err(damaged)?,
    };
    let (mut rows, mut cell_count) = (Vec::<Row>::new(), 0);
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        let (row, column) = cell.get_position();
        let (line, column) = (u64::from(row) + 1, (column as usize).min(MAX_COLUMNS));
        let text =
            text_of(cell.get_value()).map_err(|message| CasesError::Line { line, message })?;
        if text.is_empty() {
            continue;
        }
        if rows.last().is_none_or(|last| last.line != line) {
            rows.push(Row {
                line,
                cells: Vec::new(),
                starts_with_hash: false,
                span: 0..0,
            });
        }
        let cells = &mut rows.last_mut().expect("a row was just added").cells;
        if column >= cells.len() {
            cell_count += column + 1 - cells.len();
            cells.resize(column + 1, String::new());
        }
        cells[column] = text;
        if cell_count > MAX_CELLS {
            return Err(CasesError::File(format!(
                "a sheet has more cells than the limit of {}",
                grouped(MAX_CELLS)
            )));
        }
    }
    Ok(rows)
}

/// The cell as text that can be read in only one way.
fn text_of(value: &DataRef) -> Result<String, String> {
    Ok(match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => text.trim().to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.trim().to_owned()
        }
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Int(number) => number.to_string(),
        // Excel shows 15 digits, and a formula's result may have noise beyond them.
        DataRef::Float(number) => format!("{number:.14e}")
            .parse()
            .unwrap_or(*number)
            .to_string(),
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let (date, time) = (
                format!("{year:04}-{month:02}-{day:02}"),
                format!("{hour:02}:{minute:02}:{second:02}"),
            );
            match moment.as_f64() {
                days if days < 1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {time}"),
            }
        }
        DataRef::Error(error) => return Err(format!("a cell holds the error {error}")),
    })
}
