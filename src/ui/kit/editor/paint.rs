//! Draws the visible rows: colours, selection, underlines, line numbers and the cursor.

use std::ops::Range;
use std::sync::Arc;

use eframe::egui::text::{CCursor, LayoutJob};
use eframe::egui::{self, Align2, Color32, Galley, Pos2, Rect, Stroke, TextFormat, Ui, pos2};

use super::lexer::{self, Kind};
use super::{Editor, ROW_HEIGHT, View};
use crate::schema::text::Span;
use crate::ui::kit::theme::{self, tokens};
use crate::ui::tone::Tone;

/// One row as it is on screen.
pub struct Placed {
    pub span: Span,
    pub origin: Pos2,
    galley: Arc<Galley>,
}

impl Placed {
    fn x_of(&self, offset: usize) -> f32 {
        let within = offset.clamp(self.span.start, self.span.end) - self.span.start;
        let text = self.galley.text();
        self.origin.x
            + self
                .galley
                .pos_from_cursor(CCursor::new(
                    text[..text.floor_char_boundary(within)].chars().count(),
                ))
                .min
                .x
    }

    /// The part of `span` that lies on this row. An empty span, or a line break, gets a sliver.
    pub fn rect_of(&self, span: &Span) -> Option<Rect> {
        let touches = span.start <= self.span.end
            && (span.end > self.span.start || span.start == self.span.start);
        let (left, right) = touches.then(|| (self.x_of(span.start), self.x_of(span.end)))?;
        Some(Rect::from_x_y_ranges(
            left..=right.max(left + 4.0),
            self.origin.y..=self.origin.y + ROW_HEIGHT,
        ))
    }

    /// The column of the character boundary nearest to `x`.
    pub fn characters_before(&self, x: f32) -> usize {
        self.galley
            .cursor_from_pos(egui::vec2(x - self.origin.x, 1.0))
            .index
            .0
    }
}

impl Editor {
    /// Lays out `rows`, the first of all rows being at `origin`.
    pub(super) fn place(
        &mut self,
        ui: &Ui,
        view: &View,
        rows: Range<usize>,
        origin: Pos2,
        column_width: f32,
    ) -> Vec<Placed> {
        let (text, colors, shown) = (self.buffer.text(), tokens(ui), &self.rows.all[rows.clone()]);
        let visible = shown
            .first()
            .zip(shown.last())
            .map_or(0..0, |(first, last)| first.span.start..last.span.end);
        if self.colored.0 != (self.buffer.revision(), visible.clone()) {
            self.colored = (
                (self.buffer.revision(), visible.clone()),
                lexer::visible(text, visible, view.language),
            );
        }
        let tokens = &self.colored.1;
        let place = |(row, index): (&super::layout::Row, usize)| {
            let mut job = LayoutJob::default();
            let mut add = |span: Span, color| {
                job.append(&text[span], 0.0, TextFormat::simple(theme::code(), color))
            };
            let mut at = row.span.start;
            let first = tokens.partition_point(|(_, span)| span.end <= at);
            for (kind, span) in tokens[first..]
                .iter()
                .take_while(|(_, span)| span.start < row.span.end)
            {
                let color = match kind {
                    Kind::Key => colors.json_key,
                    Kind::String => colors.json_string,
                    Kind::Literal => colors.json_literal,
                    Kind::Comment => colors.muted,
                    Kind::Mark(_) => continue,
                };
                add(at..span.start.max(at), colors.text);
                let start = std::mem::replace(&mut at, span.end.min(row.span.end)).max(span.start);
                add(start..at, color);
            }
            add(at..row.span.end, colors.text);
            let origin =
                origin + egui::vec2(row.hang as f32 * column_width, index as f32 * ROW_HEIGHT);
            Placed {
                span: row.span.clone(),
                origin,
                galley: ui.painter().layout_job(job),
            }
        };
        shown.iter().zip(rows).map(place).collect()
    }

    pub(super) fn paint(
        &mut self,
        ui: &Ui,
        view: &View,
        placed: &[Placed],
        first_row: usize,
        text_left: f32,
        has_focus: bool,
    ) {
        let (painter, colors) = (ui.painter(), tokens(ui));
        let state = (self.buffer.revision(), self.buffer.cursor());
        if !has_focus || view.language == lexer::Language::Plain {
            self.brackets = Default::default();
        } else if self.brackets.0 != state {
            self.brackets = (state, lexer::matching_brackets(self.buffer.text(), state.1));
        }
        let visible = placed
            .first()
            .zip(placed.last())
            .map_or(0..0, |(first, last)| first.span.start..last.span.end);
        let is_visible = |span: &Span| span.start <= visible.end && span.end >= visible.start;
        let found = self
            .find
            .iter()
            .flat_map(|find| &find.matches)
            .map(|span| (span.clone(), colors.warn.gamma_multiply(0.22)));
        let marked = view
            .marked
            .iter()
            .map(|span| (span.clone(), colors.bad.gamma_multiply(0.22)));
        let sources = view
            .sources
            .iter()
            .map(|span| (span.clone(), colors.accent.gamma_multiply(0.25)));
        let pointed = view
            .pointed
            .clone()
            .map(|span| (span, colors.accent.gamma_multiply(0.5)));
        let brackets = self
            .brackets
            .1
            .into_iter()
            .flatten()
            .map(|at| (at..at + 1, colors.faint.gamma_multiply(0.45)));
        let selection = Some((self.buffer.selection(), ui.visuals().selection.bg_fill))
            .filter(|(span, _)| !span.is_empty());
        let fills: Vec<(Span, Color32)> = brackets
            .chain(marked)
            .chain(sources)
            .chain(pointed)
            .chain(selection)
            .chain(found)
            .filter(|fill| is_visible(&fill.0))
            .collect();
        // The gravest is drawn last, so it is the one that shows.
        let mut underlines: Vec<_> = view
            .underlines
            .iter()
            .filter(|underline| is_visible(&underline.0))
            .collect();
        underlines.sort_by_key(|underline| (underline.1 == Tone::Bad, underline.1 == Tone::Warn));

        for (row, shown) in self.rows.all[first_row..].iter().zip(placed) {
            for (span, color) in &fills {
                if let Some(rect) = shown.rect_of(span) {
                    painter.rect_filled(rect, 2, *color);
                }
            }
            let top = shown.origin.y + (ROW_HEIGHT - shown.galley.size().y) / 2.0;
            painter.galley(pos2(shown.origin.x, top), shown.galley.clone(), colors.text);
            let mut number_color = colors.faint;
            for (span, tone) in &underlines {
                if let Some(rect) = shown.rect_of(span) {
                    number_color = tone.color(ui);
                    let wave = (0..=(rect.width() / 2.5) as usize).map(|step| {
                        pos2(
                            rect.left() + step as f32 * 2.5,
                            rect.bottom() - 2.5 + (step % 2) as f32 * 2.0,
                        )
                    });
                    painter.line(wave.collect(), Stroke::new(1.0, number_color));
                }
            }
            if view.line_numbers
                && let Some(line) = row.line
            {
                painter.text(
                    pos2(text_left - 12.0, shown.origin.y + ROW_HEIGHT / 2.0),
                    Align2::RIGHT_CENTER,
                    line,
                    theme::code(),
                    number_color,
                );
            }
        }
    }
}
