//! Mends every piece of text on its way to the screen. egui shapes each Arabic or Hebrew word rightly but
//! sets the words left to right, and draws nothing for a letter that no font has.

use std::ops::Range;
use std::sync::Arc;

use eframe::egui::epaint::text::{Glyph, Row};
use eframe::egui::epaint::{Shape, TextShape};
use eframe::egui::{self, Rect, Stroke, StrokeKind, pos2};
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};

pub struct ReadingOrder;

impl egui::Plugin for ReadingOrder {
    fn debug_name(&self) -> &'static str {
        "reading order"
    }

    fn output_hook(&mut self, _: &egui::Context, output: &mut egui::FullOutput) {
        for clipped in &mut output.shapes {
            mend(&mut clipped.shape);
        }
    }
}

fn mend(shape: &mut Shape) {
    match shape {
        Shape::Vec(shapes) => {
            for shape in shapes {
                mend(shape);
            }
        }
        Shape::Text(text) if !text.galley.text().is_ascii() => {
            if text.galley.text().chars().any(is_right_to_left) {
                reorder(text);
            }
            let mut boxes = missing_glyph_boxes(text);
            if !boxes.is_empty() {
                boxes.push(std::mem::replace(shape, Shape::Noop));
                *shape = Shape::Vec(boxes);
            }
        }
        _ => {}
    }
}

/// The blocks of the right-to-left scripts, with their marks and punctuation.
pub(super) fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}')
}

fn reorder(text: &mut TextShape) {
    // A wrapped row reads in the direction that its paragraph began in.
    let mut direction = None;
    for placed in &mut Arc::make_mut(&mut text.galley).rows {
        let characters: String = placed.row.glyphs.iter().map(|glyph| glyph.chr).collect();
        let info = ParagraphBidiInfo::new(&characters, direction);
        direction = (!placed.ends_with_newline).then_some(info.paragraph_level);
        if info.has_rtl() {
            let levels = info.reordered_levels_per_char(0..characters.len());
            reorder_row(Arc::make_mut(&mut placed.row), &levels);
        }
    }
}

/// Glyphs that move as one: a right-to-left word, which is in order already, or any other single glyph.
struct Piece {
    glyphs: Range<usize>,
    level: Level,
    left: f32,
    width: f32,
}

fn pieces(glyphs: &[Glyph], levels: &[Level]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut left = glyphs.first().map_or(0.0, |glyph| glyph.pos.x);
    for run in glyphs.chunk_by(|a, b| is_right_to_left(a.chr) && is_right_to_left(b.chr)) {
        let start = pieces.last().map_or(0, |last| last.glyphs.end);
        let end = start + run.len();
        let letter = run
            .iter()
            .position(|glyph| matches!(bidi_class(glyph.chr), BidiClass::R | BidiClass::AL));
        let width = run.iter().map(|glyph| glyph.advance_width).sum();
        pieces.push(Piece {
            glyphs: start..end,
            level: levels[start + letter.unwrap_or(0)],
            left,
            width,
        });
        left += width;
    }
    pieces
}

fn reorder_row(row: &mut Row, levels: &[Level]) {
    let pieces = pieces(&row.glyphs, levels);
    let order = ParagraphBidiInfo::reorder_visual(
        &pieces.iter().map(|piece| piece.level).collect::<Vec<_>>(),
    );
    let mut left = pieces.first().map_or(0.0, |piece| piece.left);
    for piece in order.into_iter().map(|index| &pieces[index]) {
        let shift = (left - piece.left).round();
        for glyph in &mut row.glyphs[piece.glyphs.clone()] {
            glyph.pos.x += shift;
            if glyph.uv_rect.is_nothing() {
                continue;
            }
            let first = glyph.first_vertex as usize;
            let Some([a, b, c, d]) = row.visuals.mesh.vertices.get_mut(first..first + 4) else {
                continue;
            };
            if piece.level.is_rtl() && "()[]{}<>«»".contains(glyph.chr) {
                std::mem::swap(&mut a.uv, &mut b.uv);
                std::mem::swap(&mut c.uv, &mut d.uv);
            }
            for vertex in [a, b, c, d] {
                vertex.pos.x += shift;
            }
        }
        left += piece.width;
    }
    row.visuals.mesh_bounds = row.visuals.mesh.calc_bounds();
}

fn missing_glyph_boxes(text: &TextShape) -> Vec<Shape> {
    let is_missing = |glyph: &&Glyph| {
        glyph.uv_rect.is_nothing() && glyph.advance_width > 2.0 && glyph.chr.is_alphanumeric()
    };
    let mut boxes = Vec::new();
    for placed in &text.galley.rows {
        for glyph in placed.row.glyphs.iter().filter(is_missing) {
            let baseline = text.pos + placed.pos.to_vec2() + glyph.pos.to_vec2();
            let top_left = pos2(baseline.x + 1.0, baseline.y - glyph.font_ascent * 0.75);
            let rect = Rect::from_min_max(
                top_left,
                pos2(baseline.x + glyph.advance_width - 1.0, baseline.y),
            );
            boxes.push(Shape::rect_stroke(
                rect,
                0,
                Stroke::new(1.0, text.fallback_color),
                StrokeKind::Inside,
            ));
        }
    }
    boxes
}
