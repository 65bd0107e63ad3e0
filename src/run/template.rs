//! Placeholders in messages: `{{input}}` in any spacing and letter case, or `{input}`, and `{{name}}` for a case's variable.
//! A backslash in front of one makes it plain text. What is put in is never searched again.

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexSet;

use super::case::Case;
use crate::schema::shape::folded;
use crate::wire::{Message, Role};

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

/// The placeholders that are not for the input, as they are written.
fn others(text: &str) -> impl Iterator<Item = &str> {
    placeholders(text)
        .into_iter()
        .filter(|found| !found.is_input && !found.is_escaped)
        .map(|found| &text[found.span])
}

fn name_in(written: &str) -> &str {
    written.trim_matches(['{', '}']).trim()
}

/// The names of the variables that `messages` have a place for.
pub fn variables(messages: &[Message]) -> Vec<String> {
    let names: IndexSet<&str> = messages
        .iter()
        .flat_map(Message::texts)
        .flat_map(others)
        .map(name_in)
        .collect();
    names.into_iter().map(str::to_owned).collect()
}

fn variable<'a>(case: &'a Case, written: &str) -> Option<&'a str> {
    let wanted = folded(name_in(written));
    case.variables
        .iter()
        .find(|(name, _)| folded(name) == wanted)
        .map(|(_, value)| value.as_str())
}

/// The first placeholder that `case` has nothing for, as it is written.
pub fn first_unfilled<'a>(text: &'a str, case: &Case) -> Option<&'a str> {
    others(text).find(|written| variable(case, written).is_none())
}

/// The text to send.
pub fn fill<'a>(text: &'a str, case: &'a Case) -> String {
    rewrite(text, |placeholder, written| match placeholder {
        Placeholder {
            is_escaped: true, ..
        } => [&written[1..], ""],
        Placeholder { is_input: true, .. } => [&case.input, ""],
        _ => [variable(case, written).unwrap_or(written), ""],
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

/// The messages to send for `case`. Where they have no place for its input, that is the last user message.
pub fn messages_for(template: &[Message], case: &Case) -> Vec<Message> {
    let mut messages = template.to_vec();
    let has_own_message = !case.input.is_empty() && !any_takes_input(template);
    if has_own_message {
        messages.pop_if(|last| is_only_a_sample(last));
    }
    for text in messages.iter_mut().flat_map(Message::texts_mut) {
        *text = fill(text, case);
    }
    if has_own_message {
        messages.push(Message::new(Role::User, &case.input));
    }
    // A conversation's instructions join the others at the start, and its turns lead up to the input.
    let instructions = case
        .earlier
        .iter()
        .take_while(|turn| turn.role.is_instruction())
        .count();
    let last =
        messages.len() - usize::from(messages.last().is_some_and(|last| last.role == Role::User));
    messages.splice(last..last, case.earlier[instructions..].iter().cloned());
    let start = messages
        .iter()
        .take_while(|message| message.role.is_instruction())
        .count();
    messages.splice(start..start, case.earlier[..instructions].iter().cloned());
    messages
}

/// Whether a last message gives way to a case's input, since nothing of the case goes into it.
pub fn is_only_a_sample(last: &Message) -> bool {
    last.role == Role::User
        && last
            .texts()
            .iter()
            .all(|text| others(text).next().is_none())
}

/// The user and assistant messages that show `case` as an example of what `template` asks.
pub fn example(template: &[Message], case: &Case, answer: &str) -> [Message; 2] {
    [
        Message::new(Role::User, escape(&question(template, case))),
        Message::new(Role::Assistant, escape(answer)),
    ]
}

/// The last message that `case` is sent with.
fn question(template: &[Message], case: &Case) -> String {
    match template.last() {
        Some(last)
            if takes_input(&last.text()) || (case.input.is_empty() && last.role == Role::User) =>
        {
            fill(&last.text(), case)
        }
        _ => case.input.clone(),
    }
}

/// Tells whether a case is one that the messages show the answer to.
pub fn is_example_in(template: &[Message]) -> impl Fn(&Case) -> bool {
    let is_shown =
        |pair: &&[Message]| pair[0].role == Role::User && pair[1].role == Role::Assistant;
    let shown: HashSet<String> = template
        .windows(2)
        .filter(is_shown)
        .map(|pair| fill(&pair[0].text(), &Case::default()))
        .collect();
    move |case| {
        !shown.is_empty()
            && case.earlier.is_empty()
            && (shown.contains(&case.input) || shown.contains(&question(template, case)))
    }
}
