//! Breaks text into rows of a fixed number of columns. Only the visible rows are ever laid out as glyphs.

use crate::schema::text::Span;

pub struct Row {
    pub span: Span,
    /// The line's number, on its first row.
    pub line: Option<usize>,
    /// A continuation hangs under its line's indentation by this many columns.
    pub hang: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Wrapping {
    pub columns: usize,
    /// How much further in than its line a continuation starts.
    pub hang: usize,
}

#[derive(Default)]
pub struct Rows {
    key: (u64, Wrapping),
    pub all: Vec<Row>,
}

fn width(character: char) -> usize {
    match character {
        '\t' => 4,
        '\u{1100}'..'\u{1e00}' | '\u{2600}'.. => 2,
        _ => 1,
    }
}

impl Rows {
    pub fn update(&mut self, text: &str, revision: u64, wrapping: Wrapping) {
        if std::mem::replace(&mut self.key, (revision, wrapping)) == (revision, wrapping) {
            return;
        }
        self.all.clear();
        let mut start = 0;
        for (index, end) in memchr::memchr_iter(b'\n', text.as_bytes())
            .chain([text.len()])
            .enumerate()
        {
            let line = text[start..end]
                .strip_suffix('\r')
                .unwrap_or(&text[start..end]);
            if line.len() <= wrapping.columns && !line.starts_with('\t') {
                self.all.push(Row {
                    span: start..start + line.len(),
                    line: Some(index + 1),
                    hang: 0,
                });
            } else {
                self.wrap(line, start, index + 1, wrapping);
            }
            start = end + 1;
        }
    }

    fn wrap(&mut self, line: &str, offset: usize, number: usize, wrapping: Wrapping) {
        let columns = wrapping.columns;
        let indent = line.len() - line.trim_start().len();
        let hang =
            (line[..indent].chars().map(width).sum::<usize>() + wrapping.hang).min(columns / 2);
        let mut from = 0;
        while from < line.len() {
            let (rest, room) = (
                &line[from..],
                if from == 0 { columns } else { columns - hang },
            );
            let mut end = match rest
                .get(..room)
                .filter(|head| head.is_ascii() && !head.contains('\t'))
            {
                Some(_) => room,
                None => {
                    let mut used = rest.char_indices().scan(0, |used, (at, character)| {
                        *used += width(character);
                        Some((at, *used))
                    });
                    used.find(|(at, used)| *used > room && *at > 0)
                        .map_or(rest.len(), |(at, _)| at)
                }
            };
            if end < rest.len() {
                let pause = rest[..end].rfind([' ', ',']).map(|at| at + 1);
                end = pause
                    .filter(|at| from + at > indent && *at > end / 3)
                    .unwrap_or(end);
            }
            let is_first = from == 0;
            self.all.push(Row {
                span: offset + from..offset + from + end,
                line: is_first.then_some(number),
                hang: if is_first { 0 } else { hang },
            });
            from += end;
        }
    }

    /// The row that shows `offset`.
    pub fn index_of(&self, offset: usize) -> usize {
        self.all
            .partition_point(|row| row.span.start <= offset)
            .saturating_sub(1)
    }

    pub fn column_of(&self, text: &str, offset: usize) -> usize {
        let row = &self.all[self.index_of(offset)];
        row.hang + text[row.span.start..offset].chars().count()
    }

    /// The offset nearest to `column` that still shows on the row.
    pub fn offset_at(&self, text: &str, index: usize, column: usize) -> usize {
        let row = &self.all[index];
        let is_continued = self
            .all
            .get(index + 1)
            .is_some_and(|next| next.line.is_none());
        let last = if is_continued {
            text.floor_char_boundary(row.span.end - 1)
        } else {
            row.span.end
        };
        let found = text[row.span.clone()]
            .char_indices()
            .nth(column.saturating_sub(row.hang));
        found.map_or(last, |(at, _)| row.span.start + at)
    }
}
