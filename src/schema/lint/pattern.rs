//! What a regular expression uses that grammar compilers refuse.

use regex_syntax::ast::{ErrorKind, parse::Parser};
use serde_json::json;

use crate::schema::code::Code;
use crate::schema::validate;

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
            _ if in_class => None,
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
