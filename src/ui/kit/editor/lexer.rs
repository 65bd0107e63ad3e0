//! A forgiving lexer for colouring. Half-typed JSON keeps its colours.

use crate::schema::text::Span;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Key,
    String,
    Literal,
    Comment,
    /// One byte of punctuation.
    Mark(u8),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Json,
    /// Python, TypeScript or shell: strings and comments are enough.
    Code,
    Plain,
}

/// The tokens from `start`, which must not lie inside one.
pub fn tokens(text: &str, start: usize, language: Language) -> impl Iterator<Item = (Kind, Span)> {
    let bytes = text.as_bytes();
    let mut at = if language == Language::Plain {
        bytes.len()
    } else {
        start
    };
    let until = move |from: usize, ends: fn(&u8) -> bool| {
        bytes[from..]
            .iter()
            .position(ends)
            .map_or(bytes.len(), |n| from + n)
    };
    std::iter::from_fn(move || {
        let start = until(at, |byte| !byte.is_ascii_whitespace());
        let is_code = language == Language::Code;
        let (kind, end) = match bytes[start..] {
            [] => return None,
            [b'"', ..] => {
                let end = string_end(bytes, start);
                let is_key =
                    bytes.get(until(end, |byte| !matches!(byte, b' ' | b'\t'))) == Some(&b':');
                (if is_key { Kind::Key } else { Kind::String }, end)
            }
            [b'/', b'/', ..] if start == 0 || bytes[start - 1] != b':' => {
                (Kind::Comment, until(start, |byte| *byte == b'\n'))
            }
            [b'#', ..] if is_code => (Kind::Comment, until(start, |byte| *byte == b'\n')),
            [b'/', b'*', ..] => (
                Kind::Comment,
                text[start + 2..]
                    .find("*/")
                    .map_or(bytes.len(), |n| start + n + 4),
            ),
            [first, ..] if first.is_ascii_punctuation() && first != b'-' => {
                (Kind::Mark(first), start + 1)
            }
            [first, ..] => {
                let end = until(start + 1, |byte| {
                    byte.is_ascii_whitespace()
                        || (byte.is_ascii_punctuation() && !b".-+_".contains(byte))
                });
                let word = &text[start..end];
                let is_literal = first.is_ascii_digit()
                    || first == b'-'
                    || ["true", "false", "null"].contains(&word);
                let is_reserved = is_code
                    && [
                        "class",
                        "import",
                        "from",
                        "export",
                        "const",
                        "type",
                        "interface",
                        "def",
                        "return",
                    ]
                    .contains(&word);
                (
                    if is_reserved {
                        Kind::Key
                    } else if is_literal {
                        Kind::Literal
                    } else {
                        Kind::Mark(0)
                    },
                    end,
                )
            }
        };
        at = end;
        Some((kind, start..end))
    })
}

/// Past the closing quote, or at the end of the line if there is none.
fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr3(b'"', b'\\', b'\n', rest))
        .map(|n| at + n)
    {
        match bytes[found] {
            b'"' => return found + 1,
            b'\n' => return found - usize::from(bytes[found - 1] == b'\r'),
            _ => {
                at = found
                    + if bytes.get(found + 1) == Some(&b'\n') {
                        1
                    } else {
                        2
                    }
            }
        }
    }
    bytes.len()
}

/// The tokens that touch `view`. Only a block comment can reach into it from an earlier line.
pub fn visible(text: &str, view: Span, language: Language) -> Vec<(Kind, Span)> {
    let before = &text.as_bytes()[..view.start];
    let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    let opened = memchr::memmem::rfind(&before[..line_start], b"/*");
    let may_be_open =
        opened.is_some_and(|at| memchr::memmem::find(&before[at + 2..line_start], b"*/").is_none());
    let all = tokens(text, if may_be_open { 0 } else { line_start }, language);
    all.skip_while(|(_, span)| span.end <= view.start)
        .take_while(|(_, span)| span.start < view.end)
        .collect()
}

/// The bracket beside `cursor` and its partner.
pub fn matching_brackets(text: &str, cursor: usize) -> Option<[usize; 2]> {
    let is_bracket = |at: &usize| {
        text.as_bytes()
            .get(*at)
            .is_some_and(|byte| b"{}[]".contains(byte))
    };
    let own = [cursor.wrapping_sub(1), cursor]
        .into_iter()
        .find(is_bracket)?;
    let mut open = Vec::new();
    tokens(text, 0, Language::Json).find_map(|(kind, span)| match kind {
        Kind::Mark(b'{' | b'[') => {
            open.push(span.start);
            None
        }
        Kind::Mark(b'}' | b']') => {
            Some([open.pop()?, span.start]).filter(|pair| pair.contains(&own))
        }
        _ => None,
    })
}
