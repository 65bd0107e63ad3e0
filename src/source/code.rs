//! Reads Python and TypeScript as text, without running it: which schemas it seems to define, and where.

use std::collections::HashSet;

use crate::schema::pointer;
use crate::schema::strict::Sdk;
use crate::schema::text::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Pydantic,
    Zod,
}

impl Language {
    pub fn of(file_name: &str) -> Option<Self> {
        match file_name.rsplit_once('.')?.1.to_lowercase().as_str() {
            "py" => Some(Self::Pydantic),
            "ts" | "mts" | "cts" | "tsx" | "js" | "mjs" | "cjs" => Some(Self::Zod),
            _ => None,
        }
    }

    /// OpenAI's SDK for this language.
    pub fn sdk(self) -> Sdk {
        match self {
            Self::Pydantic => Sdk::Openai,
            Self::Zod => Sdk::OpenaiNode,
        }
    }

    /// The models or exported object schemas. One whose base comes from another file is missed.
    pub fn names(self, text: &str) -> Vec<String> {
        let mut names = Vec::new();
        let mut bases = HashSet::from(["BaseModel", "RootModel"]);
        if !text.contains(match self {
            Self::Pydantic => "pydantic",
            Self::Zod => "zod",
        }) {
            return names;
        }
        for (start, line) in lines(text) {
            let Some((name, rest)) = self.definition(line) else {
                continue;
            };
            let is_schema = match self {
                Self::Pydantic => words(rest).any(|word| bases.contains(word)),
                Self::Zod => {
                    let value = text[start..].split_once('=').map_or("", |(_, value)| value);
                    let mut called = words(value);
                    let (head, method) = (
                        called.next().unwrap_or_default(),
                        called.next().unwrap_or_default(),
                    );
                    (head == "z" && method.to_lowercase().ends_with("object"))
                        || (bases.contains(head)
                            && matches!(method, "extend" | "pick" | "omit" | "partial"))
                }
            };
            if is_schema {
                bases.insert(name);
                if self == Self::Pydantic || line.starts_with("export ") {
                    names.push(name.to_owned());
                }
            }
        }
        names
    }

    /// The name that a top-level line defines, and the rest of the line.
    fn definition(self, line: &str) -> Option<(&str, &str)> {
        let rest = match self {
            Self::Pydantic => line.strip_prefix("class ")?,
            Self::Zod => line.trim_start_matches("export ").strip_prefix("const ")?,
        };
        let name = words(rest).next()?;
        Some((name, rest.strip_prefix(name)?))
    }

    /// The field or class that `at` in the schema of `root` comes from. `None` if that is in another file.
    pub fn locate(self, text: &str, root: &str, at: &str) -> Option<Span> {
        let (class, fields) = class_and_fields(root, at);
        let mut span = self.name_of(text, &class)?;
        for field in fields {
            let is_label = |at: &usize| {
                let is_in_docstring =
                    self == Self::Pydantic && text[..*at].matches("\"\"\"").count() % 2 == 1;
                !text[..*at].ends_with(is_in_word)
                    && text[at + field.len()..]
                        .trim_start_matches(['"', '\''])
                        .starts_with(':')
                    && !is_in_docstring
            };
            let labels: Vec<usize> = text
                .match_indices(&field)
                .map(|(at, _)| at)
                .filter(is_label)
                .collect();
            // Zod inlines a schema that a field names, so the next field is in that one.
            let rest_of_line = text[span.end..].lines().next().unwrap_or_default();
            let named = words(rest_of_line).find_map(|word| self.name_of(text, word));
            let start = match named {
                Some(named) if rest_of_line.starts_with(':') => named.end,
                _ => span.end,
            };
            // A base class stands further up.
            let Some(at) = labels.iter().find(|at| **at >= start).or(labels.last()) else {
                break;
            };
            span = *at..at + field.len();
        }
        Some(span)
    }

    /// Where `name` is defined.
    fn name_of(self, text: &str, name: &str) -> Option<Span> {
        let (start, line) = lines(text).find(|(_, line)| {
            self.definition(line)
                .is_some_and(|(defined, _)| defined == name)
        })?;
        let offset = start + line.find(&format!(" {name}"))? + 1;
        Some(offset..offset + name.len())
    }
}

/// The definition that `at` is in, and the property names on the way from there.
pub(super) fn class_and_fields(root: &str, at: &str) -> (String, Vec<String>) {
    let (mut class, mut fields) = (root.to_owned(), Vec::new());
    let mut segments = pointer::segments(at);
    while let Some(keyword) = segments.next() {
        match &*keyword {
            "$defs" | "definitions" => class = segments.next().unwrap_or_default().into_owned(),
            "properties" => fields.extend(segments.next().map(String::from)),
            _ => {}
        }
    }
    (class, fields)
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_in_word(character))
        .filter(|word| !word.is_empty())
}

/// Each with its offset.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line))
    })
}
