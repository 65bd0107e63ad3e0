//! What a regular expression uses that grammar compilers refuse.

use regex_syntax::ast::{ErrorKind, parse::Parser};
use serde_json::json;

use crate::schema::code::Code;
use crate::schema::validate;

/// Anthropic says only that "large" ranges are refused, so this is where a note starts.
const LARGE_REPETITION: u64 = 100;

/// `counts` follows an opening brace.
fn is_large_repetition(counts: &[u8]) -> bool {
    let length = counts
        .iter()
        .take_while(|byte| byte.is_ascii_digit() || **byte == b',')
        .count();
    let text = String::from_utf8_lossy(&counts[..length]);
    counts.get(length) == Some(&b'}')
        && text.split(',').any(|count| {
            count
                .parse()
                .is_ok_and(|count: u64| count > LARGE_REPETITION)
        })
}

/// The finding code and the name of each such feature in `pattern`.
pub fn features(pattern: &str) -> Vec<(Code, &'static str)> {
    let mut found = Vec::new();
    let (mut rest, mut in_class) = (pattern.as_bytes(), false);
    while !rest.is_empty() {
        let feature = match rest {
            [b'[' | b']', ..] => {
                in_class = rest[0] == b'[';
                None
            }
            [b'\\', b'p' | b'P', b'{', ..] => {
                Some((Code::UnicodeProperty, "a Unicode property such as \\p{L}"))
            }
            [b'\\', b'd' | b'D' | b'w' | b'W' | b's' | b'S', ..] => {
                Some((Code::ShorthandClass, "a class such as \\d or \\w"))
            }
            _ if in_class => None,
            [b'{', counts @ ..] if is_large_repetition(counts) => {
                Some((Code::LargeRepetition, "a large {n,m} range"))
            }
            [b'\\', b'1'..=b'9', ..] | [b'\\', b'k', b'<', ..] => {
                Some((Code::Backreference, "a backreference"))
            }
            [b'\\', b'b' | b'B', ..] => Some((Code::WordBoundary, "a word boundary")),
            [b'(', b'?', b'=' | b'!', ..] | [b'(', b'?', b'<', b'=' | b'!', ..] => {
                Some((Code::Lookaround, "lookahead or lookbehind"))
            }
            _ => None,
        };
        found.extend(feature.filter(|feature| !found.contains(feature)));
        rest = rest
            .get(if rest[0] == b'\\' { 2 } else { 1 }..)
            .unwrap_or_default();
    }
    found
}

/// Why `pattern` is no regular expression.
pub fn error(pattern: &str) -> Option<String> {
    let error = Parser::new().parse(pattern).err()?;
    // This parser is quick but reads Rust's syntax, so the validator has the last word.
    let is_foreign = matches!(
        error.kind(),
        ErrorKind::UnsupportedLookAround | ErrorKind::UnsupportedBackreference
    );
    (!is_foreign && validate::Compiled::new(&json!({ "pattern": pattern })).is_err())
        .then(|| error.kind().to_string())
}

/// `pattern` with `\d` and `\w` spelt out, if it has no other such class.
pub fn without_shorthands(pattern: &str) -> Option<String> {
    let (mut spelt, mut in_class) = (String::new(), false);
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            in_class = character == '[' || (in_class && character != ']');
            spelt.push(character);
            continue;
        }
        match (characters.next()?, in_class) {
            ('d', true) => spelt += "0-9",
            ('d', false) => spelt += "[0-9]",
            ('w', true) => spelt += "_a-zA-Z0-9",
            ('w', false) => spelt += "[_a-zA-Z0-9]",
            ('D' | 'W' | 's' | 'S', _) => return None,
            (other, _) => spelt.extend(['\\', other]),
        }
    }
    Some(spelt)
}
