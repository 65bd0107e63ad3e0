//! A JSON text to be judged. It is read in place, since a tree of it would take forty times its size.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::ControlFlow;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use jsonschema::json::{Array, Json, JsonText, JsonTextDocument, JsonTextNode, Node, Object};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::numbers::{self, Rounded};
use super::pointer;
use super::text::{MAX_DEPTH, grouped};

/// Rules, expected values and adapting need a tree of the answer, which is built only up to this size.
pub const MAX_TREE_VALUES: usize = 1_000_000;
const MAX_LISTED_KEYS: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("line {}, column {}: {}", .0.line(), .0.column(), without_position(.0))]
    Syntax(serde_json::Error),
    #[error("JSON is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("The number at {} is too large to compare", pointer::display(.0))]
    HugeNumber(String),
}

fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message
        .split(" at line ")
        .next()
        .unwrap_or_default()
        .to_owned()
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(
    "The answer has more values than the limit of {} for rules, expected values and adapting",
    grouped(MAX_TREE_VALUES)
)]
pub struct TooManyValues;

pub struct Answer<'a> {
    text: &'a str,
    document: JsonTextDocument<'a>,
    values: usize,
    /// The pointers of the first few keys that an object has twice.
    pub repeated_keys: Vec<String>,
    /// The first such number in each top-level field.
    pub rounded_numbers: Vec<Rounded>,
}

impl<'a> Answer<'a> {
    /// Takes exactly one document of RFC 8259.
    pub fn parse(text: &'a str) -> Result<Self, Unreadable> {
        let document = JsonText::parse(text.as_bytes()).map_err(|error| explain(text, error))?;
        let mut answer = Self {
            text,
            document,
            values: 0,
            repeated_keys: Vec::new(),
            rounded_numbers: Vec::new(),
        };
        let mut fields_with_rounding = HashSet::new();
        walk(text, |seen, path| {
            match seen {
                Seen::RepeatedKey if answer.repeated_keys.len() < MAX_LISTED_KEYS => {
                    answer.repeated_keys.push(pointer_of(path));
                }
                Seen::RepeatedKey => {}
                Seen::Number(literal) => {
                    answer.values += 1;
                    if !numbers::is_exact(literal) && fields_with_rounding.insert(top_field(path)) {
                        answer.rounded_numbers.push(Rounded {
                            pointer: pointer_of(path),
                            literal: literal.to_owned(),
                        });
                    }
                }
                Seen::OtherValue => answer.values += 1,
            }
            ControlFlow::<()>::Continue(())
        });
        Ok(answer)
    }

    pub fn root(&self) -> JsonTextNode<'_> {
        self.document.root()
    }

    pub fn to_value(&self) -> Result<Value, TooManyValues> {
        if self.values > MAX_TREE_VALUES {
            return Err(TooManyValues);
        }
        Ok(self.root().to_value().into_owned())
    }

    /// The pointer of the first number whose literal passes `test`.
    pub fn find_number(&self, test: impl Fn(&str) -> bool) -> Option<String> {
        find_number(self.text, test)
    }

    /// Every number that lost digits, as it was written.
    pub fn all_rounded(&self) -> Vec<Rounded> {
        let mut found = Vec::new();
        if !self.rounded_numbers.is_empty() {
            walk(self.text, |seen, path| {
                if let Seen::Number(literal) = seen
                    && !numbers::is_exact(literal)
                {
                    found.push(Rounded {
                        pointer: pointer_of(path),
                        literal: literal.to_owned(),
                    });
                }
                ControlFlow::<()>::Continue(())
            });
        }
        found
    }
}

/// The value at `at` below `node`.
pub(super) fn descend<'a>(node: JsonTextNode<'a>, at: &str) -> Option<JsonTextNode<'a>> {
    let mut node = node;
    for segment in pointer::segments(at) {
        node = match node.as_array() {
            Some(array) => array.elements().nth(segment.parse().ok()?)?,
            None => node.as_object()?.get(&JsonText::prepare_key(&segment))?,
        };
    }
    Some(node)
}

/// Tells text that is no JSON from JSON that is past our limits.
fn explain(text: &str, error: serde_json::Error) -> Unreadable {
    // Skipping a value checks neither its depth nor the range of its numbers.
    if serde_json::from_str::<IgnoredAny>(text).is_err() {
        return Unreadable::Syntax(error);
    }
    if error.to_string().starts_with("recursion limit") {
        return Unreadable::TooDeep;
    }
    match find_number(text, |literal| numbers::as_float(literal).is_infinite()) {
        Some(at) => Unreadable::HugeNumber(at),
        None => Unreadable::Syntax(error),
    }
}

fn find_number(text: &str, test: impl Fn(&str) -> bool) -> Option<String> {
    walk(text, |seen, path| match seen {
        Seen::Number(literal) if test(literal) => ControlFlow::Break(pointer_of(path)),
        _ => ControlFlow::Continue(()),
    })
}

enum Seen<'a> {
    Number(&'a str),
    OtherValue,
    RepeatedKey,
}

/// A container that the walk is inside.
enum Open<'a> {
    Array {
        index: usize,
    },
    Object {
        key: Option<Cow<'a, str>>,
        keys: HashSet<Cow<'a, str>>,
    },
}

fn top_field(path: &[Open]) -> Option<String> {
    match path.first()? {
        Open::Object { key, .. } => key.as_deref().map(str::to_owned),
        Open::Array { .. } => None,
    }
}

fn pointer_of(path: &[Open]) -> String {
    let mut at = String::new();
    for open in path {
        at = match open {
            Open::Array { index } => format!("{at}/{index}"),
            Open::Object { key, .. } => pointer::join(&at, key.as_deref().unwrap_or_default()),
        };
    }
    at
}

/// Visits each value and repeated key of well-formed `text`, until `visit` breaks.
fn walk<T>(text: &str, mut visit: impl FnMut(Seen, &[Open]) -> ControlFlow<T>) -> Option<T> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut path: Vec<Open> = Vec::new();
    while let Ok(Some(token)) = scanner.scan() {
        let flow = match (token, path.last_mut()) {
            (Token::Colon, _) => continue,
            (Token::CloseBrace | Token::CloseBracket, _) => {
                path.pop();
                continue;
            }
            (Token::Comma, Some(Open::Array { index })) => {
                *index += 1;
                continue;
            }
            (Token::Comma, Some(Open::Object { key, .. })) => {
                *key = None;
                continue;
            }
            (
                Token::String(name),
                Some(Open::Object {
                    key: key @ None,
                    keys,
                }),
            ) => {
                *key = Some(name.clone());
                if keys.insert(name) {
                    continue;
                }
                visit(Seen::RepeatedKey, &path)
            }
            (Token::Number(literal), _) => visit(Seen::Number(literal), &path),
            (other, _) => {
                let flow = visit(Seen::OtherValue, &path);
                match other {
                    Token::OpenBracket => path.push(Open::Array { index: 0 }),
                    Token::OpenBrace => path.push(Open::Object {
                        key: None,
                        keys: HashSet::new(),
                    }),
                    _ => {}
                }
                flow
            }
        };
        if let ControlFlow::Break(found) = flow {
            return Some(found);
        }
    }
    None
}
