//! Dates as spreadsheets write them: `3/14/2026`, `14.03.26`, `14-Mar-2026`, `March 14, 2026`, `46095`.

use jiff::civil::{Date, DateTime, Time, date};
use jiff::fmt::strtime;

/// Excel counts days from here, given that it takes 1900 for a leap year.
const SERIAL_EPOCH: Date = date(1899, 12, 30);
/// From 1927 to 2173, so that a year or a count is not taken for a day's number.
const SERIALS: std::ops::Range<f64> = 10_000.0..100_000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
}

/// `/`, `-` and `,` have become spaces by the time these are tried. Dots are only ever day first.
const FORMS: [(&str, Option<DayOrder>); 10] = [
    ("%Y %m %d", None),
    ("%Y.%m.%d", None),
    ("%Y%m%d", None),
    ("%d.%m.%Y", None),
    ("%d %b %Y", None),
    ("%d %B %Y", None),
    ("%b %d %Y", None),
    ("%B %d %Y", None),
    ("%d %m %Y", Some(DayOrder::DayFirst)),
    ("%m %d %Y", Some(DayOrder::MonthFirst)),
];
const TIME_FORMS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// The order of a cell that can be read in only one.
pub fn order_shown_by(cell: &str) -> Option<DayOrder> {
    match candidates(cell).as_slice() {
        [(_, order)] => *order,
        _ => None,
    }
}

/// What `cell` may mean: none, one, or two if it is ambiguous. `order` is what the rest of its column uses.
pub fn read(cell: &str, order: Option<DayOrder>) -> Vec<DateTime> {
    let mut found = candidates(cell);
    if found.len() > 1 && order.is_some() {
        found.retain(|(_, own)| *own == order);
    }
    let mut moments: Vec<DateTime> = found.into_iter().map(|(moment, _)| moment).collect();
    moments.dedup();
    moments
}

/// Whether two texts spell one date and time. One that can be read in two ways is read as the other is.
pub fn are_same(a: &str, b: &str) -> bool {
    // A bare number is no date here, though a spreadsheet would take it for one.
    let moments = |text: &str| {
        if from_serial(text).is_some() {
            Vec::new()
        } else {
            read(text, None)
        }
    };
    match (moments(a).as_slice(), moments(b).as_slice()) {
        ([only], others) | (others, [only]) => others.contains(only),
        _ => a
            .parse::<jiff::Timestamp>()
            .is_ok_and(|a| b.parse().is_ok_and(|b| a == b)),
    }
}

/// Whether the RFC 3339 `text` shows this date and time on its own clock.
pub fn is_at(text: &str, wanted: DateTime) -> bool {
    let pieces = jiff::fmt::temporal::Pieces::parse(text);
    pieces
        .is_ok_and(|pieces| pieces.date().to_datetime(pieces.time().unwrap_or_default()) == wanted)
}

fn candidates(cell: &str) -> Vec<(DateTime, Option<DayOrder>)> {
    // Far longer than any date, and most cells are no date.
    if cell.len() > 48 || !cell.contains(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    if let Some(moment) = from_serial(cell) {
        return vec![(moment, None)];
    }
    let Some((day, time)) = split_time(cell.trim()) else {
        return Vec::new();
    };
    let spaced = day.replace(['/', '-', ','], " ");
    let is_weekday = |word: &&str| {
        ["%a", "%A"]
            .iter()
            .any(|form| strtime::parse(form, word).is_ok())
    };
    let words: Vec<&str> = spaced.split_whitespace().skip_while(is_weekday).collect();
    let day = words.join(" ");
    let mut found = Vec::new();
    for (form, order) in FORMS {
        let with_full_year = Date::strptime(form, &day)
            .ok()
            .filter(|date| date.year() >= 1000);
        let with_short_year = || {
            Date::strptime(format!("{}%y", form.strip_suffix("%Y")?), &day)
                .ok()
                .and_then(in_spreadsheet_century)
        };
        if let Some(date) = with_full_year.or_else(with_short_year) {
            found.push((date.to_datetime(time), order));
            if order.is_none() {
                break;
            }
        }
    }
    found
}

fn from_serial(cell: &str) -> Option<DateTime> {
    let days = cell
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|days| SERIALS.contains(days))?;
    let seconds = jiff::SignedDuration::from_secs((days * 86_400.0).round() as i64);
    SERIAL_EPOCH
        .to_datetime(Time::midnight())
        .checked_add(seconds)
        .ok()
}

/// The day's part of `cell` and its time, which is midnight if it has none.
fn split_time(cell: &str) -> Option<(&str, Time)> {
    let Some(colon) = cell.find(':') else {
        return Some((cell, Time::midnight()));
    };
    let start = cell[..colon].rfind([' ', 'T'])?;
    let time = cell[start + 1..].trim_end_matches('Z');
    let time = TIME_FORMS
        .iter()
        .find_map(|form| Time::strptime(form, time).ok())?;
    Some((&cell[..start], time))
}

/// Spreadsheets read a year of two digits as 1950 to 2049, where `%y` reads it as 1969 to 2068.
fn in_spreadsheet_century(date: Date) -> Option<Date> {
    let year = if date.year() >= 2050 {
        date.year() - 100
    } else {
        date.year()
    };
    date.with().year(year).build().ok()
}
