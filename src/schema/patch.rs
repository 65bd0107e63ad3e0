//! Writes a changed value back into its text, keeping comments, layout and untouched literals.
//! Fixes and the Fields tree edit values; this is the only code that edits the text for them.

use std::collections::HashMap;

use jsonc_parser::tokens::Token;
use serde_json::{Map, Value};

use super::print;
use super::text::{Document, Node, Span};

/// `text`, which parsed as `document`, rewritten so that it parses as `value`.
pub fn rewrite(text: &str, document: &Document, value: &Value) -> String {
    let crlf = text.contains("\r\n");
    let first = document
        .root
        .members
        .values()
        .next()
        .map(|member| member.whole_span().start);
    let unit = first
        .map(|start| indent_at(text, start))
        .filter(|unit| !unit.is_empty())
        .unwrap_or("  ");
    let patcher = Patcher {
        text,
        unit,
        repeated: document
            .repeated_keys
            .iter()
            .map(|key| key.span.start)
            .collect(),
    };
    let root = &document.root;
    let mut lost = Vec::new();
    let body = patcher.value(
        Old {
            node: root,
            value: &document.value,
        },
        value,
        "",
        &mut lost,
    );
    let comments: String = lost.iter().map(|comment| format!("{comment}\n")).collect();
    let out = format!(
        "{}{comments}{body}{}",
        &text[..root.span.start],
        &text[root.span.end..]
    );
    if crlf {
        out.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        out
    }
}

/// Equal, and with keys in the same order.
pub fn identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .zip(b)
                    .all(|(a, b)| a.0 == b.0 && identical(a.1, b.1))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| identical(a, b))
        }
        _ => a == b,
    }
}

/// The white space that starts the line of `offset`, if nothing else precedes `offset` there.
fn indent_at(text: &str, offset: usize) -> &str {
    let start = text[..offset].trim_end_matches([' ', '\t']).len();
    if text[..start].ends_with('\n') {
        &text[start..offset]
    } else {
        ""
    }
}

#[derive(Clone, Copy)]
struct Old<'a> {
    node: &'a Node,
    value: &'a Value,
}

/// One member or item of a container, with the comments and spacing that belong to it.
struct Entry<'a> {
    key: Option<&'a str>,
    old: Old<'a>,
    before: String,
    /// Comments on the rest of its line.
    after: String,
}

/// A member or item, ready to be joined with commas.
struct Piece {
    before: String,
    body: String,
    after: String,
}

/// Members that left an object, and may turn up again deeper inside it.
type Displaced<'a> = HashMap<&'a str, Entry<'a>>;

struct Patcher<'a> {
    text: &'a str,
    unit: &'a str,
    repeated: Vec<usize>,
}

impl<'a> Patcher<'a> {
    /// The text for `new` in place of `old`. Comments that lose their place are added to `lost`.
    fn value(&self, old: Old<'a>, new: &Value, indent: &str, lost: &mut Vec<&'a str>) -> String {
        let span = old.node.span.clone();
        if identical(old.value, new) && !self.repeated.iter().any(|at| span.contains(at)) {
            return self.text[span].to_owned();
        }
        let wanted: Vec<(Option<&str>, &Value)> = match (old.value, new) {
            (Value::Object(was), Value::Object(now)) if !was.is_empty() && !now.is_empty() => now
                .iter()
                .map(|(key, value)| (Some(key.as_str()), value))
                .collect(),
            (Value::Array(was), Value::Array(now)) if !was.is_empty() && !now.is_empty() => {
                now.iter().map(|value| (None, value)).collect()
            }
            _ => {
                lost.extend(self.comments(span));
                return self.fresh(new, indent, &mut Displaced::new(), lost);
            }
        };
        self.container(old, &wanted, indent, lost)
    }

    fn container(
        &self,
        old: Old<'a>,
        wanted: &[(Option<&str>, &Value)],
        indent: &str,
        lost: &mut Vec<&'a str>,
    ) -> String {
        let (entries, tail, mut dropped) = self.entries(old);
        let inner = entries
            .iter()
            .find_map(|entry| Some(entry.before.rsplit_once('\n')?.1));
        let inner = inner.map(|line| line[..line.len() - line.trim_start().len()].to_owned());
        let spaced =
            entries.last().is_some_and(|entry| !entry.before.is_empty()) || entries.len() == 1;
        let gap = inner
            .as_ref()
            .map_or(if spaced { " " } else { "" }.to_owned(), |inner| {
                format!("\n{inner}")
            });
        let first_gap = if inner.is_none() && entries[0].before.trim().is_empty() {
            entries[0].before.clone()
        } else {
            gap.clone()
        };
        let inner = inner.as_deref().unwrap_or(indent);

        let mut entries: Vec<Option<Entry>> = entries.into_iter().map(Some).collect();
        let matched = match_entries(&mut entries, wanted);
        let mut displaced = Displaced::new();
        for entry in entries.into_iter().flatten() {
            match entry.key {
                Some(key) => {
                    displaced.insert(key, entry);
                }
                None => dropped.extend(self.entry_comments(&entry)),
            }
        }
        let mut pieces = Vec::new();
        for (index, ((key, value), entry)) in wanted.iter().zip(matched).enumerate() {
            let gap = if index == 0 { &first_gap } else { &gap };
            let mut piece = match entry {
                Some(entry) => self.kept(entry, *key, value, inner, lost),
                None => {
                    let label = key
                        .map(|key| format!("{}: ", Value::from(key)))
                        .unwrap_or_default();
                    let body = label + &self.fresh(value, inner, &mut displaced, lost);
                    Piece {
                        before: String::new(),
                        body,
                        after: String::new(),
                    }
                }
            };
            if piece.before.trim().is_empty() && !piece.before.contains('\n') {
                piece.before.clone_from(gap);
            }
            pieces.push(piece);
        }
        let mut homeless: Vec<Entry> = displaced.into_values().collect();
        homeless.sort_by_key(|entry| entry.old.node.span.start);
        dropped.extend(homeless.iter().flat_map(|entry| self.entry_comments(entry)));
        dropped.extend(lost.drain(..).map(str::to_owned));
        let mut tail = tail;
        if !dropped.is_empty() {
            let comments: String = dropped
                .iter()
                .map(|comment| format!("\n{inner}{comment}"))
                .collect();
            tail = format!(
                "{comments}{}",
                if starts_line(&tail) {
                    tail
                } else {
                    format!("\n{indent}{tail}")
                }
            );
        }
        join(
            &self.text[old.node.span.start..][..1],
            &pieces,
            &tail,
            inner,
        )
    }

    fn kept(
        &self,
        entry: Entry<'a>,
        key: Option<&str>,
        value: &Value,
        indent: &str,
        lost: &mut Vec<&'a str>,
    ) -> Piece {
        let node = entry.old.node;
        let label = match (&node.key, key) {
            (Some(span), Some(key)) if entry.key != Some(key) => {
                format!(
                    "{}{}",
                    Value::from(key),
                    &self.text[span.end..node.span.start]
                )
            }
            _ => self.text[node.whole_span().start..node.span.start].to_owned(),
        };
        Piece {
            before: entry.before,
            body: label + &self.value(entry.old, value, indent, lost),
            after: entry.after,
        }
    }

    /// Text for a value that was not there. Members moved into it bring their old text along.
    fn fresh(
        &self,
        value: &Value,
        indent: &str,
        displaced: &mut Displaced<'a>,
        lost: &mut Vec<&'a str>,
    ) -> String {
        let flat = |values: &mut dyn Iterator<Item = &Value>| {
            values
                .map(|v| v.is_object() || v.is_array())
                .all(|nested| !nested)
        };
        let inner = format!("{indent}{}", self.unit);
        let line = |body: String| Piece {
            before: format!("\n{inner}"),
            body,
            after: String::new(),
        };
        let commented = |members: &Map<String, Value>| {
            members
                .keys()
                .filter_map(|key| displaced.get(key.as_str()))
                .any(|entry| !self.entry_comments(entry).is_empty())
        };
        let pieces: Vec<Piece> = match value {
            Value::Object(members) if !flat(&mut members.values()) || commented(members) => {
                (members.iter())
                    .map(|(key, value)| match displaced.remove(key.as_str()) {
                        Some(entry) => self.moved(entry, value, &inner, lost),
                        None => line(format!(
                            "{}: {}",
                            Value::from(key.as_str()),
                            self.fresh(value, &inner, displaced, lost)
                        )),
                    })
                    .collect()
            }
            Value::Array(items) if !flat(&mut items.iter()) => items
                .iter()
                .map(|item| line(self.fresh(item, &inner, displaced, lost)))
                .collect(),
            _ => {
                // Formatting it as an item of a list is what lets a short container stay on one line.
                let listed = print::format(&format!("[{value}]"), self.unit);
                let item = listed[1..listed.len() - 1].trim();
                return item.replace(&format!("\n{}", self.unit), &format!("\n{indent}"));
            }
        };
        join(
            if value.is_object() { "{" } else { "[" },
            &pieces,
            &format!("\n{indent}"),
            &inner,
        )
    }

    fn moved(
        &self,
        entry: Entry<'a>,
        value: &Value,
        indent: &str,
        lost: &mut Vec<&'a str>,
    ) -> Piece {
        let was = indent_at(self.text, entry.old.node.whole_span().start);
        let key = entry.key;
        let piece = self.kept(entry, key, value, was, lost);
        let shift = |text: &str| text.replace(&format!("\n{was}"), &format!("\n{indent}"));
        let before = match piece.before.trim() {
            "" => format!("\n{indent}"),
            comments => format!("\n{indent}{}\n{indent}", shift(comments)),
        };
        Piece {
            before,
            body: shift(&piece.body),
            after: piece.after,
        }
    }

    /// A container's entries in text order, the text before its closing bracket, and the comments of
    /// repeated keys, which are left out.
    fn entries(&self, old: Old<'a>) -> (Vec<Entry<'a>>, String, Vec<String>) {
        let members = old
            .node
            .members
            .iter()
            .map(|(key, node)| (Some(key.as_str()), node, &old.value[key]));
        let items = old
            .node
            .items
            .iter()
            .enumerate()
            .map(|(index, node)| (None, node, &old.value[index]));
        let mut found: Vec<_> = members.chain(items).collect();
        found.sort_by_key(|(_, node, _)| node.span.start);
        let (mut entries, mut dropped): (Vec<Entry>, _) = (Vec::new(), Vec::new());
        let mut from = old.node.span.start + 1;
        let mut split = |entries: &mut Vec<Entry>, gap: Span| {
            let mut between = self.text[gap.clone()].to_owned();
            let tokens = print::scan(&self.text[gap.clone()]);
            if tokens.iter().any(|(token, _)| *token == Token::Colon) {
                dropped.extend(self.comments(gap).map(str::to_owned));
                return between[between.trim_end().len()..].to_owned();
            }
            if let Some((_, comma)) = tokens.iter().find(|(token, _)| *token == Token::Comma) {
                between.remove(comma.start);
            }
            let same_line = between
                .split_once('\n')
                .map_or("", |(line, _)| line)
                .trim_end();
            let is_whole = same_line.matches("/*").count() == same_line.matches("*/").count();
            match entries.last_mut() {
                Some(previous) if is_whole && !same_line.is_empty() => {
                    previous.after = same_line.to_owned();
                    between[same_line.len()..].to_owned()
                }
                _ => between,
            }
        };
        for (key, node, value) in found {
            let before = split(&mut entries, from..node.whole_span().start);
            entries.push(Entry {
                key,
                old: Old { node, value },
                before,
                after: String::new(),
            });
            from = node.span.end;
        }
        let tail = split(&mut entries, from..old.node.span.end - 1);
        (entries, tail, dropped)
    }

    fn comments(&self, span: Span) -> impl Iterator<Item = &'a str> + use<'a> {
        comments_in(&self.text[span])
    }

    fn entry_comments(&self, entry: &Entry) -> Vec<String> {
        let own = self.comments(entry.old.node.whole_span());
        comments_in(&entry.before)
            .chain(own)
            .chain(comments_in(&entry.after))
            .map(str::to_owned)
            .collect()
    }
}

fn comments_in(text: &str) -> impl Iterator<Item = &str> {
    let tokens = if text.contains('/') {
        print::scan(text)
    } else {
        Vec::new()
    };
    tokens
        .into_iter()
        .filter(|(token, _)| print::is_comment(token))
        .map(|(_, span)| text[span].trim_end())
}

/// For each wanted entry, the old one that it continues: same key or equal item, or else the one
/// left over in the same position, which is how a renamed key keeps its comments.
fn match_entries<'a>(
    entries: &mut [Option<Entry<'a>>],
    wanted: &[(Option<&str>, &Value)],
) -> Vec<Option<Entry<'a>>> {
    let identity =
        |key: Option<&str>, value: &Value| key.map_or_else(|| value.to_string(), str::to_owned);
    let known = entries
        .iter()
        .flatten()
        .map(|entry| identity(entry.key, entry.old.value));
    let by_identity: HashMap<String, usize> = known.zip(0..).collect();
    let mut matched: Vec<Option<Entry>> = wanted
        .iter()
        .map(|(key, value)| entries[*by_identity.get(&identity(*key, value))?].take())
        .collect();
    for ((slot, entry), (_, value)) in matched.iter_mut().zip(entries).zip(wanted) {
        let same_shape = |entry: &mut Entry| {
            let is_renamed =
                entry.old.value == *value || (entry.old.value.is_array() && value.is_array());
            entry.key.is_none() || is_renamed
        };
        if slot.is_none() {
            *slot = entry.take_if(same_shape);
        }
    }
    matched
}

fn starts_line(text: &str) -> bool {
    text.trim_start_matches([' ', '\t', '\r']).starts_with('\n')
}

fn join(open: &str, pieces: &[Piece], tail: &str, indent: &str) -> String {
    let mut out = open.to_owned();
    for (index, piece) in pieces.iter().enumerate() {
        let is_last = index + 1 == pieces.len();
        out.extend([
            piece.before.as_str(),
            &piece.body,
            if is_last { "" } else { "," },
            &piece.after,
        ]);
        let next = if is_last {
            tail
        } else {
            &pieces[index + 1].before
        };
        // A line comment would swallow whatever now follows it.
        if !piece.after.is_empty() && !starts_line(next) {
            out.extend(["\n", indent]);
        }
    }
    out + tail + if open == "{" { "}" } else { "]" }
}
