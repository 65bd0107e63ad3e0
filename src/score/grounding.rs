//! Finds an answer's strings and numbers in its input. That one is not there is a hint, and never a verdict.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::{dates, numbers, values};
use crate::run::Run;
use crate::schema::Schema;
use crate::schema::shape::Shape;
use crate::schema::text::{self, Span};

/// A text of more words is the model's own, such as a summary.
const FREE_TEXT_WORDS: usize = 8;
/// Each search reads the whole input, so only so many values of one answer are looked for.
const MAX_VALUES: usize = 2000;
const NUMBER_WORDS: [&str; 21] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];
const OTHER_NUMBER_WORDS: [(&str, f64); 12] = [
    ("half", 0.5),
    ("dozen", 12.0),
    ("thirty", 30.0),
    ("forty", 40.0),
    ("fifty", 50.0),
    ("sixty", 60.0),
    ("seventy", 70.0),
    ("eighty", 80.0),
    ("ninety", 90.0),
    ("hundred", 100.0),
    ("thousand", 1000.0),
    ("million", 1e6),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Presence {
    At(Span),
    Missing,
    /// It need not be there: an enum's value, a boolean, a date or free text.
    Exempt,
}

impl Presence {
    pub fn span(&self) -> Option<Span> {
        match self {
            Self::At(span) => Some(span.clone()),
            _ => None,
        }
    }
}

/// Where the values of one schema's answers stand in their inputs.
pub struct Grounder<'a> {
    shape: Option<Shape<'a>>,
    is_listed: RefCell<HashMap<String, bool>>,
}

impl<'a> Grounder<'a> {
    pub fn new(schema: Option<&'a Schema>) -> Self {
        Self {
            shape: schema.map(Shape::new),
            is_listed: RefCell::default(),
        }
    }

    /// Whether the field, named as in `lines[].unit`, takes its values from an enum.
    pub fn is_enum(&self, field: &str) -> bool {
        let look_up = || {
            let field = self
                .shape
                .as_ref()
                .and_then(|shape| shape.field(&values::first_path_of(field)).ok());
            field.is_some_and(|field| field.listed_values().next().is_some())
        };
        *self
            .is_listed
            .borrow_mut()
            .entry(field.to_owned())
            .or_insert_with(look_up)
    }

    pub fn find(&self, input: &Input, field: &str, value: &Value) -> Presence {
        let (found, is_exempt) = match value {
            Value::String(text) => (
                input.text_span(text),
                text.split_whitespace().count() > FREE_TEXT_WORDS || is_date_or_time(text),
            ),
            Value::Number(number) => (
                number.as_f64().and_then(|number| input.number_span(number)),
                false,
            ),
            _ => (None, true),
        };
        match found {
            Some(span) => Presence::At(span),
            None if is_exempt || self.is_enum(field) => Presence::Exempt,
            None => Presence::Missing,
        }
    }

    /// As [`Self::all`]. A value that is only in an earlier turn of the input is not missing, and has no place in the last.
    pub fn of_run(&self, run: &Run) -> Vec<(String, Presence)> {
        let mut all = self.all(&run.input, run.answer());
        if run.input_texts.len() > 1 {
            for ((_, own), (_, anywhere)) in all
                .iter_mut()
                .zip(self.all(&run.input_texts.join("\n"), run.answer()))
            {
                if *own == Presence::Missing && anywhere != Presence::Missing {
                    *own = Presence::Exempt;
                }
            }
        }
        all
    }

    /// The pointer of each value of `answer`, and where it is in `input`.
    pub fn all(&self, input: &str, answer: &str) -> Vec<(String, Presence)> {
        let (input, mut all) = (Input::new(input), Vec::new());
        values::each_value(
            &text::parse_value(answer).unwrap_or_default(),
            "",
            "",
            &mut |field, at, value| {
                if all.len() < MAX_VALUES {
                    all.push((at.to_owned(), self.find(&input, field, value)));
                }
            },
        );
        all
    }
}

fn is_date_or_time(text: &str) -> bool {
    let is_spelt_out = text.contains(|character: char| !character.is_ascii_digit());
    is_spelt_out
        && (!dates::read(text, None).is_empty()
            || text.parse::<jiff::Timestamp>().is_ok()
            || (text.contains(':') && text.parse::<jiff::civil::Time>().is_ok()))
}

/// An input, prepared for searching when it is first searched.
pub struct Input<'a> {
    text: &'a str,
    /// Without case or spacing, and for each of its bytes the character of `text` that it came from.
    folded: OnceCell<(String, Vec<Span>)>,
    numbers: OnceCell<Vec<(f64, Span)>>,
}

fn fold(character: char) -> impl Iterator<Item = char> {
    std::iter::once(character)
        .nfd()
        .filter(|part| !part.is_whitespace())
        .flat_map(char::to_lowercase)
}

impl<'a> Input<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            folded: OnceCell::new(),
            numbers: OnceCell::new(),
        }
    }

    fn text_span(&self, wanted: &str) -> Option<Span> {
        let (folded, origins) = self.folded.get_or_init(|| {
            let (mut folded, mut origins) = (
                String::with_capacity(self.text.len()),
                Vec::with_capacity(self.text.len()),
            );
            for (at, character) in self.text.char_indices() {
                folded.extend(fold(character));
                origins.resize(folded.len(), at..at + character.len_utf8());
            }
            (folded, origins)
        });
        let wanted: String = wanted.chars().flat_map(fold).collect();
        let last = wanted.len().checked_sub(1)?;
        let mut spans = folded
            .match_indices(&wanted)
            .map(|(at, _)| origins[at].start..origins[at + last].end);
        let joins = |at: usize| {
            self.text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
                && self.text[at..].starts_with(|c: char| c.is_ascii_alphanumeric())
        };
        // "IL" is not in "Grill", but "cup" is in "cups".
        spans.find(|span| !joins(span.start) && (wanted.len() > 2 || !joins(span.end)))
    }

    fn number_span(&self, wanted: f64) -> Option<Span> {
        // A third is written 0.33 or 0.333.
        let is_it = |number: f64| {
            number == wanted.abs()
                || (wanted.fract() != 0.0
                    && (number * 100.0).fract().abs() > 1e-6
                    && (number - wanted.abs()).abs() < 0.01)
        };
        self.numbers
            .get_or_init(|| numbers_in(self.text))
            .iter()
            .find(|(number, _)| is_it(*number))
            .map(|(_, span)| span.clone())
    }
}

/// Every way to read a number in `text`: in digits with their separators, as a fraction, or as an English word.
fn numbers_in(text: &str) -> Vec<(f64, Span)> {
    let mut found: Vec<(f64, Span)> = Vec::new();
    let span_of = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    };
    let mut previous: Option<(f64, Span)> = None;
    for token in text.split(|c: char| !c.is_numeric() && !matches!(c, '.' | ',' | '/' | '\'' | '⁄'))
    {
        let token = token
            .trim_end_matches(|c: char| !c.is_numeric())
            .trim_start_matches([',', '/', '\'']);
        if token.is_empty() {
            continue;
        }
        let span = span_of(token);
        let literals = [false, true]
            .into_iter()
            .flat_map(|is_whole| numbers::read(token, None, is_whole));
        let readings: Vec<f64> = literals
            .filter_map(|literal| literal.parse().ok())
            .chain(fraction(token))
            .collect();
        // As in "1 1/2" and "1 234".
        if let Some((whole, before)) = previous.filter(|(_, before)| {
            text[before.end..span.start]
                .chars()
                .all(char::is_whitespace)
        }) {
            let grouped = token
                .get(..3)
                .filter(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
                .and(readings.first())
                .map(|rest| whole * 1000.0 + rest);
            found.extend(
                fraction(token)
                    .map(|part| whole + part)
                    .or(grouped)
                    .map(|number| (number, before.start..span.end)),
            );
        }
        previous = readings.first().map(|number| (*number, span.clone()));
        if text[span.end..].trim_start().starts_with('%') {
            found.extend(readings.iter().map(|number| (number / 100.0, span.clone())));
        }
        found.extend(readings.iter().map(|number| (*number, span.clone())));
        if readings.is_empty() || token.contains('/') {
            found.extend(
                token
                    .split(|c: char| !c.is_ascii_digit())
                    .filter_map(|part| Some((part.parse().ok()?, span_of(part)))),
            );
        }
    }
    for word in text.split(|c: char| !c.is_alphabetic()) {
        let mut words = NUMBER_WORDS
            .into_iter()
            .zip((0..).map(f64::from))
            .chain(OTHER_NUMBER_WORDS);
        found.extend(
            words
                .find(|(name, _)| name.eq_ignore_ascii_case(word))
                .map(|(_, number)| (number, span_of(word))),
        );
    }
    found
}

/// As in `3/4`, `½` and `1½`.
fn fraction(token: &str) -> Option<f64> {
    let (whole, rest) =
        token.split_at(token.find(|c: char| !c.is_ascii() && c != '⁄').unwrap_or(0));
    let plain: String = rest.nfkd().collect();
    let (above, below) = plain.split_once(['/', '⁄'])?;
    Some(whole.parse().unwrap_or(0.0) + above.parse::<f64>().ok()? / below.parse::<f64>().ok()?)
}
