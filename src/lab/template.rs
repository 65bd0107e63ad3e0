//! Placeholders in messages: `{{input}}` in any spacing and letter case, or `{input}`.
//! A backslash in front of one makes it plain text. What is put in is never searched again.

use std::ops::Range;

use crate::wire::Message;

/// Longer text between double braces is not somebody's idea of a name.
const LONGEST_NAME: usize = 60;

struct Placeholder {
    /// With its backslash, if it has one.
    span: Range<usize>,
    is_input: bool,
    is_escaped: bool,
}

fn placeholders(text: &str) -> Vec<Placeholder> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(offset) = text[from..].find('{') {
        let start = from + offset;
        let Some((length, is_input)) = placeholder_at(&text[start..]) else {
            from = start + 1;
            continue;
        };
        let is_escaped = text[..start].ends_with('\\');
        from = start + length;
        found.push(Placeholder {
            span: start - usize::from(is_escaped)..from,
            is_input,
            is_escaped,
        });
    }
    found
}

/// The length of the placeholder that `text` starts with, and whether it stands for the input.
fn placeholder_at(text: &str) -> Option<(usize, bool)> {
    // Three braces are Mustache's way of asking for no escaping.
    for (open, close) in [("{{{", "}}}"), ("{{", "}}"), ("{", "}")] {
        let Some(rest) = text.strip_prefix(open) else {
            continue;
        };
        let window = &rest[..rest.floor_char_boundary(LONGEST_NAME)];
        let Some((inside, _)) = window.split_once(close) else {
            continue;
        };
        let name = inside.trim();
        let is_input = name.eq_ignore_ascii_case("input");
        // Single braces are everywhere in prose and JSON, so only `{input}` counts.
        let is_name = open != "{"
            && name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "_-.| ".contains(c));
        if is_input || is_name {
            return Some((open.len() + inside.len() + close.len(), is_input));
        }
    }
    None
}

fn rewrite<'a>(
    text: &'a str,
    replacement: impl Fn(&Placeholder, &'a str) -> [&'a str; 2],
) -> String {
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for placeholder in placeholders(text) {
        out.push_str(&text[copied..placeholder.span.start]);
        out.extend(replacement(&placeholder, &text[placeholder.span.clone()]));
        copied = placeholder.span.end;
    }
    out + &text[copied..]
}

pub fn takes_input(text: &str) -> bool {
    placeholders(text)
        .iter()
        .any(|found| found.is_input && !found.is_escaped)
}

pub fn any_takes_input(messages: &[Message]) -> bool {
    messages.iter().flat_map(Message::texts).any(takes_input)
}

/// The first placeholder that is not for the input, as it is written.
pub fn first_unknown(text: &str) -> Option<&str> {
    let unknown = placeholders(text)
        .into_iter()
        .find(|found| !found.is_input && !found.is_escaped)?;
    Some(&text[unknown.span])
}

/// The text to send.
pub fn fill(text: &str, input: &str) -> String {
    rewrite(text, |placeholder, written| match placeholder {
        Placeholder {
            is_escaped: true, ..
        } => [&written[1..], ""],
        Placeholder { is_input: true, .. } => [input, ""],
        _ => [written, ""],
    })
}

/// A template again: `outer` with the template `inner` where its input goes.
pub fn nest(outer: &str, inner: &str) -> String {
    rewrite(outer, |placeholder, written| {
        [
            if placeholder.is_input && !placeholder.is_escaped {
                inner
            } else {
                written
            },
            "",
        ]
    })
}

/// The template that sends exactly `text`.
pub fn escape(text: &str) -> String {
    rewrite(text, |_, written| ["\\", written])
}
