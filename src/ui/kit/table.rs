//! Tables of single-line cells, whose rows can be clicked.

use std::borrow::Cow;

use eframe::egui::{
    Color32, Margin, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, pos2, vec2,
};
use egui_extras::{TableBuilder, TableRow};

use super::frames::{ROW_HEIGHT, tall};
use super::text::one_line;
use super::theme::tokens;
use crate::schema::text::shorten;

const HEADER_HEIGHT: f32 = 24.0;
/// Notes start no nearer to the left, so that they line up.
const NOTE_INDENT: f32 = 80.0;
const INSET: f32 = 6.0;

#[derive(Clone, Copy)]
enum Width {
    Points(f32),
    /// Of what the fixed columns leave.
    Shares(f32),
}

#[derive(Clone, Copy)]
pub struct Column<'a> {
    title: &'a str,
    width: Width,
    is_right: bool,
    is_shown: bool,
}

impl<'a> Column<'a> {
    pub fn fixed(title: &'a str, width: f32) -> Self {
        Self {
            title,
            width: Width::Points(width),
            is_right: false,
            is_shown: true,
        }
    }

    pub fn right(title: &'a str, width: f32) -> Self {
        Self {
            is_right: true,
            ..Self::fixed(title, width)
        }
    }

    pub fn flexible(title: &'a str, shares: f32) -> Self {
        Self {
            width: Width::Shares(shares),
            ..Self::fixed(title, 0.0)
        }
    }

    pub fn only_if(self, is_shown: bool) -> Self {
        Self { is_shown, ..self }
    }
}

#[derive(Default)]
pub struct Cell<'a> {
    text: Cow<'a, str>,
    color: Color32,
    indent: f32,
    /// Follows the text, more quietly.
    note: &'a str,
    /// Each a share of the width. Later ones lie over earlier ones.
    bars: Vec<(f32, Color32)>,
}

impl<'a> Cell<'a> {
    pub fn new(text: impl Into<Cow<'a, str>>, color: Color32) -> Self {
        Self {
            text: text.into(),
            color,
            ..Self::default()
        }
    }

    pub fn bars(bars: Vec<(f32, Color32)>) -> Self {
        Self {
            bars,
            ..Self::default()
        }
    }

    pub fn noting(self, note: &'a str) -> Self {
        Self { note, ..self }
    }

    pub fn indented(self, depth: usize) -> Self {
        Self {
            indent: depth.min(10) as f32 * 12.0,
            ..self
        }
    }

    /// Says whether the text was cut short.
    fn paint(&self, ui: &Ui, size: f32, is_right: bool) -> bool {
        let mut rect = ui.max_rect().shrink2(vec2(INSET, 0.0));
        rect.min.x += self.indent;
        for (share, color) in &self.bars {
            let bar = Rect::from_min_size(
                rect.left_center() - vec2(0.0, 4.0),
                vec2(rect.width() * share, 8.0),
            );
            ui.painter().rect_filled(bar, 2, *color);
        }
        let galley = one_line(ui, &self.text, size, self.color, rect.width());
        let x = if is_right {
            rect.right() - galley.size().x
        } else {
            rect.left()
        };
        let mut is_cut = galley.elided;
        if !self.note.is_empty() {
            let left = x + galley.size().x.max(NOTE_INDENT) + 8.0;
            let note = one_line(ui, self.note, size, tokens(ui).muted, rect.right() - left);
            is_cut |= note.elided;
            ui.painter().galley(
                pos2(left, rect.center().y - note.size().y / 2.0),
                note,
                self.color,
            );
        }
        ui.painter().galley(
            pos2(x, rect.center().y - galley.size().y / 2.0),
            galley,
            self.color,
        );
        is_cut
    }
}

pub struct Table<'a> {
    salt: &'a str,
    columns: &'a [Column<'a>],
    most_rows: Option<usize>,
    revealed: Option<usize>,
}

/// One row that is on screen.
pub struct Row<'r, 'a, 'b> {
    pub index: usize,
    row: TableRow<'a, 'b>,
    columns: &'r [Column<'r>],
}

impl Row<'_, '_, '_> {
    /// One cell for each column, shown or not. Pointing at one that is cut short shows the rest.
    pub fn fill(self, is_selected: bool, cells: &[Cell]) -> Response {
        self.fill_ending_with(is_selected, cells, |_| {})
    }

    /// As [`Self::fill`], with controls in a last column that has no cell.
    pub fn fill_ending_with(
        mut self,
        is_selected: bool,
        cells: &[Cell],
        controls: impl FnOnce(&mut Ui),
    ) -> Response {
        self.row.set_selected(is_selected);
        let mut texts = Vec::new();
        for (cell, column) in cells
            .iter()
            .zip(self.columns)
            .filter(|(_, column)| column.is_shown)
        {
            let mut is_cut = false;
            let (_, response) = self
                .row
                .col(|ui| is_cut = cell.paint(ui, 13.0, column.is_right));
            if is_cut {
                response.on_hover_ui(|ui| {
                    ui.label(shorten(
                        if cell.note.is_empty() {
                            &cell.text
                        } else {
                            cell.note
                        },
                        1200,
                    ));
                });
            }
            texts.extend(
                [&*cell.text, cell.note]
                    .into_iter()
                    .filter(|text| !text.is_empty()),
            );
        }
        if cells.len() < self.columns.len() {
            self.row.col(|ui| super::frames::right(ui, controls));
        }
        let response = self.row.response();
        response.widget_info(|| {
            WidgetInfo::selected(
                Role::Button,
                true,
                is_selected,
                shorten(&texts.join(", "), 600),
            )
        });
        response
    }
}

impl<'a> Table<'a> {
    /// It fills the height that is left. It has a header if any column has a title.
    pub fn new(salt: &'a str, columns: &'a [Column<'a>]) -> Self {
        Self {
            salt,
            columns,
            most_rows: None,
            revealed: None,
        }
    }

    /// As tall as its rows, up to this many.
    pub fn at_most(self, rows: usize) -> Self {
        Self {
            most_rows: Some(rows),
            ..self
        }
    }

    /// Scrolls to this row whenever it is another than before.
    pub fn following(self, ui: &Ui, row: Option<usize>) -> Self {
        let id = ui.make_persistent_id((self.salt, "followed"));
        let before = ui.data_mut(|data| {
            std::mem::replace(data.get_temp_mut_or_default::<Option<usize>>(id), row)
        });
        Self {
            revealed: if before == row { None } else { row },
            ..self
        }
    }

    pub fn show(&self, ui: &mut Ui, count: usize, draw: impl FnMut(Row)) {
        let has_header = self.columns.iter().any(|column| !column.title.is_empty());
        let header_height = if has_header { HEADER_HEIGHT } else { 0.0 };
        let rows_height = match self.most_rows {
            Some(most) => count.min(most) as f32 * ROW_HEIGHT,
            None => (ui.available_height() - header_height).max(ROW_HEIGHT),
        };
        tall(ui, header_height + rows_height, |ui| {
            ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
            ui.visuals_mut().selection.bg_fill = tokens(ui).selected;
            ui.visuals_mut().widgets.hovered.bg_fill = tokens(ui).raised;
            if has_header {
                let line = Stroke::new(1.0, tokens(ui).line);
                ui.painter().hline(
                    ui.max_rect().x_range(),
                    ui.max_rect().top() + HEADER_HEIGHT - 1.0,
                    line,
                );
            }
            self.lay_out(ui, has_header, rows_height, count, draw);
        });
    }

    fn lay_out(
        &self,
        ui: &mut Ui,
        has_header: bool,
        rows_height: f32,
        count: usize,
        mut draw: impl FnMut(Row),
    ) {
        let shown = || self.columns.iter().filter(|column| column.is_shown);
        let (mut spare, mut all_shares) = (ui.available_width(), 0.0);
        for column in shown() {
            match column.width {
                Width::Points(points) => spare -= points,
                Width::Shares(shares) => all_shares += shares,
            }
        }
        let muted = tokens(ui).muted;
        let mut table = TableBuilder::new(ui)
            .id_salt(self.salt)
            .sense(Sense::click())
            .striped(false)
            .cell_margin(Margin::ZERO)
            .auto_shrink(false)
            .min_scrolled_height(0.0)
            .max_scroll_height(rows_height);
        if let Some(row) = self.revealed {
            table = table.scroll_to_row(row, None).animate_scrolling(false);
        }
        for column in shown() {
            table = table.column(egui_extras::Column::exact(match column.width {
                Width::Points(points) => points,
                Width::Shares(shares) => (spare.max(0.0) * shares / all_shares).floor(),
            }));
        }
        let body = |body: egui_extras::TableBody| {
            body.rows(ROW_HEIGHT, count, |row| {
                draw(Row {
                    index: row.index(),
                    row,
                    columns: self.columns,
                })
            });
        };
        let header = |mut row: TableRow| {
            for column in shown() {
                row.col(|ui| {
                    Cell::new(column.title, muted).paint(ui, 11.5, column.is_right);
                });
            }
        };
        if has_header {
            table.header(HEADER_HEIGHT, header).body(body);
        } else {
            table.body(body);
        }
    }
}
