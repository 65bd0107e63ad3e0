//! JSON text: decoding, parsing with byte spans, and line and column numbers.

use std::ops::Range;

use indexmap::IndexMap;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Map, Number, Value};

use super::numbers::{self, Rounded};
use super::pointer;

pub const MAX_BYTES: usize = 16 * 1024 * 1024;
pub const MAX_DEPTH: usize = 128;

pub type Span = Range<usize>;

/// Decodes UTF-8, or UTF-16 when a byte order mark says so.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    (!had_errors).then(|| text.into_owned())
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("line {}, column {}: {fault}", .at.line, .at.column)]
pub struct SyntaxError {
    pub fault: SyntaxFault,
    pub span: Span,
    pub at: Position,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SyntaxFault {
    /// The text is past the limit, rather than wrong.
    #[error("JSON is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("The JSON is fenced in Markdown; remove the ``` lines")]
    Fenced,
    #[error("There is no JSON here")]
    Empty,
    #[error("This is not a number that JSON can hold")]
    NumberOutOfRange,
    #[error("JSON does not allow this character here")]
    Character,
    /// In the parser's words.
    #[error("{0}")]
    Other(String),
}

impl SyntaxError {
    pub fn new(text: &str, fault: SyntaxFault, span: Span) -> Self {
        Self {
            fault,
            at: Lines::new(text).position(span.start),
            span,
        }
    }

    /// The few bytes to underline. An unclosed object's span is the whole of it.
    pub fn label_span(&self) -> Span {
        self.span.start..self.span.end.min(self.span.start + 40)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// RFC 8259: what a model's answer must be.
    Strict,
    /// Also comments and trailing commas: what people may type.
    Relaxed,
}

/// Where a value, and everything inside it, lies in the text.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub span: Span,
    /// The quoted key, when the value is a member of an object.
    pub key: Option<Span>,
    pub members: IndexMap<String, Node, foldhash::fast::RandomState>,
    pub items: Vec<Node>,
}

/// A place in the text that parses but deserves a word.
#[derive(Clone, Debug)]
pub struct Oddity {
    pub pointer: String,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Document {
    pub value: Value,
    pub root: Node,
    /// Keys that a later key of the same name overrides.
    pub repeated_keys: Vec<Oddity>,
    pub rounded_numbers: Vec<Rounded>,
    /// The first comment or trailing comma.
    pub relaxed_at: Option<Span>,
}

impl Document {
    pub fn parse(text: &str, syntax: Syntax) -> Result<Self, SyntaxError> {
        let fail = |fault: SyntaxFault, span: Span| SyntaxError::new(text, fault, span);
        let mut relaxed_at = None;
        let parsed =
            match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options(false)) {
                Err(error) if syntax == Syntax::Relaxed => {
                    relaxed_at = Some(error.range().start..error.range().end);
                    jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options(true))
                }
                strict => strict,
            };
        let parsed = parsed.map_err(|error| {
            let fault = match error.kind() {
                ParseErrorKind::NestingDepthExceeded => SyntaxFault::TooDeep,
                _ if text.trim_start().starts_with("```") => SyntaxFault::Fenced,
                kind => SyntaxFault::Other(kind.to_string()),
            };
            fail(fault, error.range().start..error.range().end)
        })?;
        let top = parsed.value.ok_or_else(|| fail(SyntaxFault::Empty, 0..0))?;
        let mut builder = Builder::default();
        let (value, root) = builder
            .build(&top)
            .map_err(|(message, span)| fail(message, span))?;
        // The parser skips any Unicode space, where JSON has only four.
        if syntax == Syntax::Strict
            && let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(text)
        {
            let line_start: usize = text
                .split_inclusive('\n')
                .take(error.line() - 1)
                .map(str::len)
                .sum();
            let at = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
            return Err(fail(
                SyntaxFault::Character,
                at..text.ceil_char_boundary(at + 1),
            ));
        }
        let Builder {
            repeated_keys,
            rounded_numbers,
            ..
        } = builder;
        Ok(Self {
            value,
            root,
            repeated_keys,
            rounded_numbers,
            relaxed_at,
        })
    }

    /// The value, with each number that would lose digits kept as the text of its literal.
    pub fn into_exact_value(mut self) -> Value {
        for Rounded { pointer, literal } in self.rounded_numbers {
            if let Some(number) = self.value.pointer_mut(&pointer) {
                *number = literal.into();
            }
        }
        self.value
    }

    /// The node at `pointer`, or its nearest ancestor that exists.
    pub fn nearest(&self, pointer: &str) -> &Node {
        let mut node = &self.root;
        for segment in pointer::segments(pointer) {
            let item = || node.items.get(segment.parse::<usize>().ok()?);
            match node.members.get(&*segment).or_else(item) {
                Some(child) => node = child,
                None => break,
            }
        }
        node
    }

    /// The few bytes to underline for `pointer`: its key, a scalar, or an opening bracket.
    pub fn label_span(&self, pointer: &str) -> Span {
        let node = self.nearest(pointer);
        let is_leaf = node.members.is_empty() && node.items.is_empty();
        let own = if is_leaf {
            node.span.clone()
        } else {
            node.span.start..node.span.start + 1
        };
        node.key.clone().unwrap_or(own)
    }

    /// The key and value at `pointer`.
    pub fn whole_span(&self, pointer: &str) -> Span {
        self.nearest(pointer).whole_span()
    }

    /// The pointer of the innermost key or value that covers `offset`.
    pub fn pointer_at(&self, offset: usize) -> String {
        let (mut node, mut found) = (&self.root, String::new());
        loop {
            let covers = |child: &Node| child.whole_span().contains(&offset);
            let member = node.members.iter().find(|(_, child)| covers(child));
            let item = || {
                node.items
                    .iter()
                    .enumerate()
                    .find(|(_, child)| covers(child))
            };
            let next = member.map(|(key, child)| (key.clone(), child));
            let Some((segment, child)) =
                next.or_else(|| item().map(|(i, child)| (i.to_string(), child)))
            else {
                return found;
            };
            found = pointer::join(&found, &segment);
            node = child;
        }
    }
}

impl Node {
    /// Moves every span further into the text.
    pub fn shift(&mut self, by: usize) {
        for span in std::iter::once(&mut self.span).chain(&mut self.key) {
            *span = span.start + by..span.end + by;
        }
        for child in self.members.values_mut().chain(&mut self.items) {
            child.shift(by);
        }
    }

    pub fn whole_span(&self) -> Span {
        self.key.as_ref().map_or(self.span.start, |key| key.start)..self.span.end
    }
}

/// Parses text whose spans nobody needs.
pub fn parse_value(text: &str) -> Result<Value, SyntaxError> {
    Document::parse(text, Syntax::Relaxed).map(|document| document.value)
}

fn options(relaxed: bool) -> ParseOptions {
    ParseOptions {
        allow_comments: relaxed,
        allow_trailing_commas: relaxed,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

#[derive(Default)]
struct Builder<'a> {
    path: Vec<Step<'a>>,
    repeated_keys: Vec<Oddity>,
    rounded_numbers: Vec<Rounded>,
}

impl<'a> Builder<'a> {
    fn build(&mut self, source: &'a ast::Value) -> Result<(Value, Node), (SyntaxFault, Span)> {
        let mut node = Node {
            span: source.start()..source.end(),
            ..Node::default()
        };
        let value = match source {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::BooleanLit(literal) => literal.value.into(),
            ast::Value::StringLit(literal) => literal.value.as_ref().into(),
            ast::Value::NumberLit(literal) => {
                let number: Number = (literal.value.parse())
                    .map_err(|_| (SyntaxFault::NumberOutOfRange, node.span.clone()))?;
                if !numbers::is_exact(literal.value) {
                    self.rounded_numbers.push(Rounded {
                        pointer: self.pointer(),
                        literal: literal.value.to_owned(),
                    });
                }
                number.into()
            }
            _ if self.path.len() >= MAX_DEPTH => {
                return Err((SyntaxFault::TooDeep, node.span.start..node.span.start + 1));
            }
            ast::Value::Array(array) => {
                let mut values = Vec::with_capacity(array.elements.len());
                for (index, element) in array.elements.iter().enumerate() {
                    self.path.push(Step::Index(index));
                    let (value, child) = self.build(element)?;
                    self.path.pop();
                    values.push(value);
                    node.items.push(child);
                }
                values.into()
            }
            ast::Value::Object(object) => {
                let mut values = Map::with_capacity(object.properties.len());
                node.members.reserve_exact(object.properties.len());
                for property in &object.properties {
                    let key = property.name.as_str();
                    self.path.push(Step::Key(key));
                    let (value, mut child) = self.build(&property.value)?;
                    child.key = Some(property.name.start()..property.name.end());
                    values.insert(key.to_owned(), value);
                    if let Some(earlier) = node.members.insert(key.to_owned(), child) {
                        self.repeated_keys.push(Oddity {
                            pointer: self.pointer(),
                            span: earlier.key.unwrap_or_default(),
                        });
                    }
                    self.path.pop();
                }
                values.into()
            }
        };
        Ok((value, node))
    }

    fn pointer(&self) -> String {
        self.path
            .iter()
            .fold(String::new(), |base, step| match step {
                Step::Key(key) => pointer::join(&base, key),
                Step::Index(index) => format!("{base}/{index}"),
            })
    }
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Turns byte offsets into positions. Asking in rising order costs one pass over the text in all.
#[derive(Clone)]
pub struct Lines<'a> {
    text: &'a str,
    offset: usize,
    at: Position,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            offset: 0,
            at: Position { line: 1, column: 1 },
        }
    }

    pub fn position(&mut self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let passed = &self.text[self.offset..offset];
        if let Some(last) = memchr::memrchr(b'\n', passed.as_bytes()) {
            self.at.line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
            self.at.column = 1 + passed[last + 1..].chars().count();
        } else {
            self.at.column += passed.chars().count();
        }
        self.offset = offset;
        self.at
    }
}

/// At most `limit` characters of `text`, with an ellipsis where it was cut.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `12345` as `12,345`.
pub fn grouped(number: impl ToString) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// "1 case", "2 cases".
pub fn counted(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

/// "a", "a and b", "a, b and c".
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<String> = items
        .into_iter()
        .map(|item| item.as_ref().to_owned())
        .collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() {
        last
    } else {
        format!("{} and {last}", items.join(", "))
    }
}

/// `text` in the encoding of `original`, with its byte order mark if it had one.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match original {
        [0xEF, 0xBB, 0xBF, ..] => marked.into_bytes(),
        [0xFF, 0xFE, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}
