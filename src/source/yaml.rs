//! YAML as a JSON value, with the place of everything in the text. Scalars follow YAML 1.2's core schema.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Number, Value};

use crate::schema::numbers::{self, Rounded};
use crate::schema::pointer;
use crate::schema::text::{Document, MAX_DEPTH, Node, Oddity, Span, SyntaxError, SyntaxFault};

/// How many values aliases may add. Aliases of aliases would otherwise exhaust memory.
const MAX_COPIED: usize = 200_000;

pub fn parse(text: &str) -> Result<Document, SyntaxError> {
    let mut reader = Reader {
        text,
        parser: Parser::new_from_str(text),
        offsets: text
            .char_indices()
            .map(|(offset, _)| offset as u32)
            .collect(),
        anchors: HashMap::new(),
        path: Vec::new(),
        values: 0,
        copied: 0,
        document: Document::default(),
    };
    let mut is_read = false;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) if is_read => return Ok(reader.document),
            (Event::StreamEnd, _) => return Err(SyntaxError::new(text, SyntaxFault::Empty, 0..0)),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (_, span) if is_read => {
                return Err(reader.error(
                    "A second YAML document starts here, and only one can be read",
                    span,
                ));
            }
            (event, span) => {
                (reader.document.value, reader.document.root) = reader.value(event, span)?;
                is_read = true;
            }
        }
    }
}

struct Anchored {
    value: Value,
    node: Node,
    size: usize,
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// The byte offset of each character, since the parser counts in characters.
    offsets: Vec<u32>,
    anchors: HashMap<usize, Anchored>,
    path: Vec<String>,
    values: usize,
    copied: usize,
    document: Document,
}

impl<'a> Reader<'a> {
    fn offset(&self, index: usize) -> usize {
        self.offsets
            .get(index)
            .map_or(self.text.len(), |offset| *offset as usize)
    }

    fn error(&self, why: &str, span: Span) -> SyntaxError {
        SyntaxError::new(self.text, SyntaxFault::Other(why.to_owned()), span)
    }

    fn pointer(&self) -> String {
        self.path
            .iter()
            .fold(String::new(), |base, step| pointer::join(&base, step))
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), SyntaxError> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((
                event,
                self.offset(span.start.index())..self.offset(span.end.index()),
            )),
            Some(Err(error)) => {
                let at = self.offset(error.marker().index());
                Err(self.error(&format!("Not YAML: {}", error.info()), at..at))
            }
            None => Ok((Event::StreamEnd, 0..0)),
        }
    }

    fn value(&mut self, event: Event<'a>, span: Span) -> Result<(Value, Node), SyntaxError> {
        if self.path.len() >= MAX_DEPTH {
            return Err(SyntaxError::new(self.text, SyntaxFault::TooDeep, span));
        }
        let before = self.values;
        self.values += 1;
        let mut node = Node {
            span,
            ..Node::default()
        };
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let is_plain =
                    style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
                (
                    if is_plain {
                        self.plain(&text)
                    } else {
                        text.as_ref().into()
                    },
                    anchor,
                )
            }
            Event::SequenceStart(anchor, _) => (self.sequence(&mut node)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(&mut node)?, anchor),
            Event::Alias(anchor) => return self.alias(anchor, node.span),
            _ => return Err(self.error("A value is missing here", node.span)),
        };
        if anchor != 0 {
            let size = self.values - before;
            self.anchors.insert(
                anchor,
                Anchored {
                    value: value.clone(),
                    node: node.clone(),
                    size,
                },
            );
        }
        Ok((value, node))
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<(Value, Node), SyntaxError> {
        let Some(anchored) = self.anchors.get(&anchor) else {
            return Err(self.error(
                "This alias is inside its own anchor. Use $ref for recursion",
                span,
            ));
        };
        self.values += anchored.size;
        self.copied += anchored.size;
        if self.copied > MAX_COPIED {
            return Err(self.error(
                &format!("Aliases add more than the limit of {MAX_COPIED} values"),
                span,
            ));
        } else if self.path.len() + height(&anchored.node) > MAX_DEPTH {
            return Err(SyntaxError::new(self.text, SyntaxFault::TooDeep, span));
        }
        Ok((anchored.value.clone(), anchored.node.clone()))
    }

    fn plain(&mut self, text: &str) -> Value {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Value::Null,
            "true" | "True" | "TRUE" => true.into(),
            "false" | "False" | "FALSE" => false.into(),
            _ => {
                let Some(number) = number(text) else {
                    return text.into();
                };
                if text.parse::<Number>().is_ok() && !numbers::is_exact(text) {
                    let rounded = Rounded {
                        pointer: self.pointer(),
                        literal: text.to_owned(),
                    };
                    self.document.rounded_numbers.push(rounded);
                }
                number.into()
            }
        }
    }

    fn sequence(&mut self, node: &mut Node) -> Result<Value, SyntaxError> {
        let mut values = Vec::new();
        loop {
            let (event, span) = self.next()?;
            if event == Event::SequenceEnd {
                node.span.end = span.end.max(node.span.start);
                return Ok(values.into());
            }
            self.path.push(values.len().to_string());
            let (value, child) = self.value(event, span)?;
            self.path.pop();
            values.push(value);
            node.items.push(child);
        }
    }

    fn mapping(&mut self, node: &mut Node) -> Result<Value, SyntaxError> {
        let mut values = Map::new();
        let mut merged = Vec::new();
        loop {
            let (key, key_span) = match self.next()? {
                (Event::MappingEnd, span) => {
                    node.span.end = span.end.max(node.span.start);
                    break;
                }
                (Event::Scalar(key, ..), span) => (key.into_owned(), span),
                (_, span) => return Err(self.error("A key has to be plain text", span)),
            };
            let (event, span) = self.next()?;
            self.path.push(key.clone());
            let (value, mut child) = self.value(event, span)?;
            child.key = Some(key_span);
            match value {
                Value::Object(_) if key == "<<" => merged.push((value, child)),
                Value::Array(mappings) if key == "<<" => {
                    merged.extend(mappings.into_iter().zip(child.items))
                }
                _ => {
                    values.insert(key.clone(), value);
                    if let Some(earlier) = node.members.insert(key, child) {
                        let repeated = Oddity {
                            pointer: self.pointer(),
                            span: earlier.key.unwrap_or_default(),
                        };
                        self.document.repeated_keys.push(repeated);
                    }
                }
            }
            self.path.pop();
        }
        // A mapping's own keys win over those that `<<` brings in.
        for (mapping, source) in merged {
            for (key, child) in source.members {
                values.entry(&key).or_insert_with(|| mapping[&key].clone());
                node.members.entry(key).or_insert(child);
            }
        }
        Ok(values.into())
    }
}

fn height(node: &Node) -> usize {
    1 + node
        .members
        .values()
        .chain(&node.items)
        .map(height)
        .max()
        .unwrap_or(0)
}

fn number(text: &str) -> Option<Number> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u64::from_str_radix(digits, radix).ok().map(Number::from);
        }
    }
    text.parse()
        .ok()
        .or_else(|| text.parse::<i64>().ok().map(Number::from))
        .or_else(|| Number::from_f64(text.parse().ok()?))
}
