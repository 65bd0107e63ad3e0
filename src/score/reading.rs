//! What an expected value may mean. A table's cell is always text, so it is read as each type that
//! the schema allows in its field: `007` is the string "007" or the number 7, and `TRUE` is `true`.

use jiff::civil::DateTime;
use serde_json::Value;

use super::dates::{self, DayOrder};
use super::equality::normalised;
use super::numbers::{self, DecimalMark};
use crate::schema::numbers::is_exact;
use crate::schema::shape::Field;
use crate::schema::text::shorten;

/// As spreadsheets write them in English, German, French, Spanish, Italian, Dutch and Portuguese.
const TRUE_WORDS: [&str; 10] = [
    "true",
    "yes",
    "y",
    "1",
    "wahr",
    "vrai",
    "verdadero",
    "vero",
    "waar",
    "verdadeiro",
];
const FALSE_WORDS: [&str; 8] = ["false", "no", "n", "0", "falsch", "faux", "falso", "onwaar"];

#[derive(Debug, PartialEq)]
pub enum Reading {
    Json(Value),
    /// The literal of a number that a float would round.
    LongNumber(String),
    /// A date and time of day with no time zone.
    Moment(DateTime),
    /// A point in time, in whichever zone it is written.
    Instant(jiff::Timestamp),
}

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("which could mean {0} or {1}. Write one of those")]
    Ambiguous(String, String),
    #[error("which the schema does not allow there: {0}")]
    Forbidden(String),
}

/// What the cells of one column have shown of a convention.
#[derive(Clone, Copy, Default, PartialEq)]
enum Evidence<T> {
    #[default]
    None,
    Only(T),
    Mixed,
}

impl<T: Copy + PartialEq> Evidence<T> {
    fn add(&mut self, shown: Option<T>) {
        *self = match (*self, shown) {
            (Self::None, Some(shown)) => Self::Only(shown),
            (Self::Only(known), Some(shown)) if known != shown => Self::Mixed,
            (known, _) => known,
        };
    }

    fn settled(self) -> Option<T> {
        if let Self::Only(known) = self {
            Some(known)
        } else {
            None
        }
    }
}

/// One expected field. Its clear cells settle how the unclear ones are read.
pub struct Column {
    pub field: Field,
    mark: Evidence<DecimalMark>,
    order: Evidence<DayOrder>,
}

impl Column {
    pub fn new(field: Field) -> Self {
        Self {
            field,
            mark: Evidence::None,
            order: Evidence::None,
        }
    }

    pub fn learn_from(&mut self, cell: &str) {
        self.mark.add(numbers::mark_shown_by(cell));
        self.order.add(dates::order_shown_by(cell));
    }

    /// Whether some valid answer could meet `reading`.
    fn is_possible(&self, reading: &Reading) -> bool {
        match reading {
            // The field may be left out, which null also expects.
            Reading::Json(Value::Null) => {
                self.field.may_be_absent || self.field.may_be(&Value::Null)
            }
            Reading::Json(Value::String(text)) => {
                self.field.may_be(&text.as_str().into())
                    || self.field.may_be(&normalised(text).into())
            }
            Reading::Json(value) => self.field.may_be(value),
            Reading::LongNumber(_) => self.field.choices.is_empty() || self.takes_numbers(),
            Reading::Moment(_) | Reading::Instant(_) => true,
        }
    }

    /// What a label that the answer does not meet most likely stands for. The later readings are the more particular.
    pub fn likeliest<'a>(&self, readings: &'a [Reading]) -> Option<&'a Value> {
        readings.iter().rev().find_map(|reading| match reading {
            Reading::Json(value) if readings.len() == 1 || self.is_possible(reading) => Some(value),
            _ => None,
        })
    }

    pub fn check(&self, expected: &Value) -> Result<(), Unusable> {
        let readings = self.readings(expected)?;
        if readings.iter().any(|reading| self.is_possible(reading)) {
            return Ok(());
        }
        let has_its_type = |reading: &&Reading| matches!(reading, Reading::Json(value) if self.field.has_type_of(value));
        let likeliest = match readings.iter().find(has_its_type) {
            Some(Reading::Json(value)) => value,
            _ => expected,
        };
        Err(Unusable::Forbidden(shorten(
            &self.field.objection_to(likeliest),
            200,
        )))
    }

    pub fn readings(&self, expected: &Value) -> Result<Vec<Reading>, Unusable> {
        let mut readings = vec![Reading::Json(expected.clone())];
        let Some(cell) = expected.as_str().map(str::trim) else {
            return Ok(readings);
        };
        let word = cell.to_lowercase();
        let mut add = |value: Value| readings.push(Reading::Json(value));
        match word.as_str() {
            "null" | "" => add(Value::Null),
            "true" | "false" => add((word == "true").into()),
            word if self.field.has_type("boolean") && TRUE_WORDS.contains(&word) => {
                add(true.into())
            }
            word if self.field.has_type("boolean") && FALSE_WORDS.contains(&word) => {
                add(false.into())
            }
            _ => {}
        }
        if cell.starts_with(['[', '{'])
            && let Ok(value) = serde_json::from_str(cell)
        {
            add(value);
        }
        // A spreadsheet capitalises what is typed into it.
        if !self.field.may_be(expected) {
            let mut alike = self.field.listed_values().filter(|listed| {
                listed
                    .as_str()
                    .is_some_and(|text| text.to_lowercase() == word)
            });
            if let (Some(only), None) = (alike.next(), alike.next()) {
                add(only.clone());
            }
        }
        readings.extend(self.as_number(cell)?);
        readings.extend(self.as_date(cell)?);
        Ok(readings)
    }

    fn takes_numbers(&self) -> bool {
        self.field.has_type("number") || self.field.has_type("integer")
    }

    fn as_number(&self, cell: &str) -> Result<Option<Reading>, Unusable> {
        if !self.takes_numbers() && !self.field.choices.is_empty() {
            return Ok(None);
        }
        let is_whole = self.field.has_type("integer") && !self.field.has_type("number");
        match numbers::read(cell, self.mark.settled(), is_whole).as_slice() {
            [literal] if is_exact(literal) => Ok(literal.parse().ok().map(Reading::Json)),
            [literal] => Ok(Some(Reading::LongNumber(literal.clone()))),
            [one, other] if self.takes_numbers() => {
                // `3.000` would be as unclear the second time.
                let plain = |literal: &str| match literal.parse::<f64>() {
                    Ok(number) if number.fract() == 0.0 => number.to_string(),
                    _ if literal == cell => format!("{literal}0"),
                    _ => literal.to_owned(),
                };
                Err(Unusable::Ambiguous(plain(one), plain(other)))
            }
            _ => Ok(None),
        }
    }

    /// Only for a field that does not take the cell as it stands, so free text is still matched exactly.
    fn as_date(&self, cell: &str) -> Result<Option<Reading>, Unusable> {
        if self.field.has_format("date-time")
            && let Ok(instant) = cell.parse()
        {
            return Ok(Some(Reading::Instant(instant)));
        }
        if self.field.may_be(&cell.into()) {
            return Ok(None);
        }
        let mut readings = Vec::new();
        let moments = dates::read(cell, self.order.settled());
        for moment in &moments {
            let day = Value::from(moment.date().to_string());
            if self.field.has_format("date-time") {
                readings.push(Reading::Moment(*moment));
            } else if self.field.may_be(&day) {
                readings.push(Reading::Json(day));
            }
        }
        match (readings.len(), moments.as_slice()) {
            (2, [one, other]) => Err(Unusable::Ambiguous(
                one.date().to_string(),
                other.date().to_string(),
            )),
            _ => Ok(readings.pop()),
        }
    }
}
