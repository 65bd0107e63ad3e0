//! The text being edited, and its selection. All positions are byte offsets.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::schema::text::Span;

pub struct Buffer {
    text: String,
    cursor: usize,
    anchor: usize,
    revision: u64,
}

/// No two states of any buffers share a revision, so a result for an old buffer never fits a new one.
fn next_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

impl Buffer {
    pub fn new(text: String) -> Self {
        Self {
            text,
            cursor: 0,
            anchor: 0,
            revision: next_revision(),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn selection(&self) -> Span {
        self.cursor.min(self.anchor)..self.cursor.max(self.anchor)
    }

    pub fn move_to(&mut self, offset: usize, extend: bool) {
        self.cursor = self.text.floor_char_boundary(offset);
        if !extend {
            self.anchor = self.cursor;
        }
    }

    pub fn select(&mut self, span: Span) {
        self.move_to(span.start, false);
        self.move_to(span.end, true);
    }

    pub fn replace(&mut self, span: Span, with: &str) {
        if span.is_empty() && with.is_empty() {
            return;
        }
        self.text.replace_range(span.clone(), with);
        self.move_to(span.start + with.len(), false);
        self.revision = next_revision();
    }

    pub fn insert(&mut self, text: &str) {
        self.replace(self.selection(), text);
    }

    /// Replaces the whole text, leaving the cursor where the change begins.
    pub fn replace_all(&mut self, new: &str) {
        if self.text == new {
            return;
        }
        let same = |(a, b): &(u8, u8)| a == b;
        let start =
            new.floor_char_boundary(self.text.bytes().zip(new.bytes()).take_while(same).count());
        let shared_end = self.text[start..]
            .bytes()
            .rev()
            .zip(new[start..].bytes().rev())
            .take_while(same)
            .count();
        let end = new.ceil_char_boundary(new.len() - shared_end);
        self.replace(start..self.text.len() - (new.len() - end), &new[start..end]);
        self.move_to(start, false);
    }

    /// One character or word back from the cursor. A CRLF is one character.
    pub fn before(&self, by_word: bool) -> usize {
        let before = &self.text[..self.cursor];
        if by_word {
            return before
                .trim_end_matches(|c| !is_word(c))
                .trim_end_matches(is_word)
                .len();
        }
        before.strip_suffix("\r\n").map_or(
            before.char_indices().next_back().map_or(0, |last| last.0),
            str::len,
        )
    }

    pub fn after(&self, by_word: bool) -> usize {
        let after = &self.text[self.cursor..];
        if by_word {
            return self.text.len()
                - after
                    .trim_start_matches(|c| !is_word(c))
                    .trim_start_matches(is_word)
                    .len();
        }
        self.cursor
            + if after.starts_with("\r\n") {
                2
            } else {
                after.chars().next().map_or(0, char::len_utf8)
            }
    }

    pub fn word_at(&self, offset: usize) -> Span {
        self.text[..offset].trim_end_matches(is_word).len()
            ..self.text.len() - self.text[offset..].trim_start_matches(is_word).len()
    }

    /// The line around `offset`, without its line break.
    pub fn line_at(&self, offset: usize) -> Span {
        let start = self.text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let end = self.text[offset..]
            .find('\n')
            .map_or(self.text.len(), |at| offset + at);
        start..start + self.text[start..end].trim_end_matches('\r').len()
    }

    pub fn indent_at(&self, offset: usize) -> &str {
        let line = &self.text[self.line_at(offset)];
        &line[..line.len() - line.trim_start().len()]
    }

    pub fn line_break(&self) -> &'static str {
        if self.text[self.line_at(0).end..].starts_with('\r') {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// One level of indentation, as the text's second line has it.
    pub fn indent_unit(&self) -> String {
        let second = self.text.find('\n').map_or("", |at| self.indent_at(at + 1));
        if second.is_empty() { "  " } else { second }.to_owned()
    }
}
