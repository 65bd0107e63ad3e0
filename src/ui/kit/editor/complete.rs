//! Keyword completion and help. It reads tokens, not a parse, so it works while the text is broken.

use super::lexer::{self, Kind, Language};
use crate::schema::keywords::{self, Holds, Keyword};
use crate::schema::text::Span;

const MOST_SUGGESTIONS: usize = 8;

#[derive(Clone)]
pub struct Suggestion {
    pub label: String,
    pub help: &'static str,
    pub replaces: Span,
    /// `|` marks where the cursor goes.
    pub text: String,
}

/// What the keys of an object mean.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Keywords,
    Names,
    Data,
}

struct Level<'a> {
    /// For an array, what the keys of the objects in it mean.
    keys: Keys,
    is_array: bool,
    /// The key whose value is being read.
    key: Option<&'a str>,
}

/// A string in a schema object: a keyword itself, or the value of the keyword given.
struct Spot<'a> {
    span: Span,
    value_of: Option<&'a str>,
}

fn spot(text: &str, offset: usize) -> Option<Spot<'_>> {
    let (mut levels, mut last_string): (Vec<Level>, &str) = (Vec::new(), "");
    for (kind, span) in
        lexer::tokens(text, 0, Language::Json).take_while(|(_, span)| span.start < offset)
    {
        match (kind, levels.last_mut()) {
            (Kind::Key | Kind::String, _) if offset <= span.end => {
                let (level, outer) = (levels.last()?, levels.iter().nth_back(1));
                let holder = if level.is_array {
                    outer.filter(|outer| !outer.is_array)?
                } else {
                    level
                };
                // A key on a new line is a key, even if the comma before it is still missing.
                let starts_line = !level.is_array
                    && text[..span.start]
                        .trim_end_matches([' ', '\t'])
                        .ends_with('\n');
                return (holder.keys == Keys::Keywords).then_some(Spot {
                    span,
                    value_of: if starts_line { None } else { holder.key },
                });
            }
            (Kind::Key | Kind::String, _) => last_string = text[span].trim_matches('"'),
            (Kind::Mark(b':'), Some(level)) => level.key = Some(last_string),
            (Kind::Mark(b','), Some(level)) => level.key = None,
            (Kind::Mark(b'}' | b']'), _) => {
                levels.pop();
            }
            (Kind::Mark(bracket @ (b'{' | b'[')), outer) => {
                let keys = outer.map_or(Keys::Keywords, |outer| {
                    match (outer.keys, outer.key.map(keywords::holds)) {
                        (keys, _) if outer.is_array => keys,
                        (Keys::Names, _) | (Keys::Keywords, Some(Holds::Schemas)) => Keys::Keywords,
                        (Keys::Keywords, Some(Holds::Named)) => Keys::Names,
                        _ => Keys::Data,
                    }
                });
                levels.push(Level {
                    keys,
                    is_array: bracket == b'[',
                    key: None,
                });
            }
            _ => {}
        }
    }
    None
}

/// The keyword written at `offset`, where it is one and not a field's name.
pub fn keyword_at(text: &str, offset: usize) -> Option<&'static Keyword> {
    let spot = spot(text, offset + 1).filter(|spot| spot.value_of.is_none())?;
    keywords::find(text[spot.span].trim_matches('"'))
}

/// `references` are the `$ref` values that lead somewhere.
pub fn suggestions(text: &str, cursor: usize, references: &[String]) -> Vec<Suggestion> {
    // Most keystrokes are not inside a short word in quotes, and need no look at the rest of the text.
    let word_start = text[..cursor]
        .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "$#/-_".contains(c))
        .len();
    let Some(spot) = text[..word_start]
        .ends_with('"')
        .then(|| spot(text, cursor))
        .flatten()
    else {
        return Vec::new();
    };
    if spot.span.start + 1 != word_start {
        return Vec::new();
    }
    let typed = text[word_start..cursor].to_lowercase();
    let closes_at = text.len()
        - text[cursor..]
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric())
            .len();
    let is_closed = text[closes_at..].starts_with('"');
    let replaces = spot.span.start..if is_closed { closes_at + 1 } else { cursor };
    let has_value = text[replaces.end..]
        .trim_start_matches(' ')
        .starts_with(':');
    let offer = |label: &str, help, tail: String| Suggestion {
        label: label.to_owned(),
        help,
        replaces: replaces.clone(),
        text: format!("\"{label}\"{tail}"),
    };
    let values = |all: &mut dyn Iterator<Item = &str>| {
        all.map(|value| offer(value, "", "|".into())).collect()
    };
    let all: Vec<Suggestion> = match spot.value_of {
        None => keywords::ALL
            .iter()
            .map(|it| {
                offer(
                    it.name,
                    it.help,
                    if has_value {
                        "|".into()
                    } else {
                        format!(": {}", it.template)
                    },
                )
            })
            .collect(),
        Some("type") => values(&mut keywords::TYPES.into_iter()),
        Some("format") => values(&mut keywords::FORMATS.into_iter()),
        Some("$ref") => values(&mut references.iter().map(String::as_str)),
        Some(_) => Vec::new(),
    };
    let fits = |it: &Suggestion| {
        it.label
            .to_lowercase()
            .trim_start_matches('$')
            .starts_with(typed.trim_start_matches('$'))
            && text[replaces.clone()] != it.text.replace('|', "")
    };
    all.into_iter()
        .filter(fits)
        .take(MOST_SUGGESTIONS)
        .collect()
}
