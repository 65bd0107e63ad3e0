//! One field of an evaluation: how it is matched, and what was given for what.

use eframe::egui::Ui;
use indexmap::IndexSet;

use super::matching;
use crate::lab::evaluate::FieldReport;
use crate::schema::text::grouped;
use crate::ui::kit::{self, Cell, Column, Table, tokens};
use crate::ui::state::document::Document;
use crate::ui::state::scored::Shown;
use crate::ui::views::context::Cx;

/// A column narrower than this cannot be read, so an enum with more values gets a list.
const LEAST_COLUMN_WIDTH: f32 = 58.0;

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document, shown: &Shown, name: &str) {
    kit::header(ui, name, |ui| {
        if kit::tab(ui, false, "Matching…").clicked() {
            matching::open(cx, document, name);
        }
        kit::caption(
            ui,
            document
                .lab()
                .matching
                .get(name)
                .map(matching::in_words)
                .unwrap_or_default(),
        );
    });
    let Some(field) = shown
        .assessment
        .fields
        .iter()
        .find(|field| field.name == name)
    else {
        return;
    };
    kit::padded(ui, |ui| {
        let values: IndexSet<&String> = field
            .confusion
            .keys()
            .flat_map(|(expected, given)| [expected, given])
            .collect();
        if field.is_enum && (values.len() + 2) as f32 * LEAST_COLUMN_WIDTH <= ui.available_width() {
            grid(ui, field, values);
        } else {
            slips(ui, field);
        }
    });
}

fn grid(ui: &mut Ui, field: &FieldReport, mut values: IndexSet<&String>) {
    let colors = tokens(ui);
    values.sort();
    let mut columns = vec![Column::flexible("Expected ↓  Given →", 2.0)];
    columns.extend(values.iter().map(|value| Column::flexible(value, 1.0)));
    Table::new("confusion", &columns).show(ui, values.len(), |row| {
        let expected = values[row.index];
        let mut cells = vec![Cell::new(expected, colors.text)];
        cells.extend(values.iter().map(|given| {
            match field.confusion.get(&(expected.clone(), (*given).clone())) {
                Some(times) => Cell::new(
                    grouped(times),
                    if *given == expected {
                        colors.good
                    } else {
                        colors.bad
                    },
                ),
                None => Cell::new("·", colors.faint),
            }
        }));
        row.fill(false, &cells);
    });
}

fn slips(ui: &mut Ui, field: &FieldReport) {
    let colors = tokens(ui);
    let mut slips: Vec<_> = field
        .confusion
        .iter()
        .filter(|((expected, given), _)| expected != given)
        .collect();
    slips.sort_by_key(|(_, times)| std::cmp::Reverse(**times));
    let columns = [
        Column::flexible("Expected", 1.0),
        Column::flexible("Given", 1.0),
        Column::right("Times", 60.0),
    ];
    Table::new("slips", &columns).show(ui, slips.len(), |row| {
        let ((expected, given), times) = slips[row.index];
        row.fill(
            false,
            &[
                Cell::new(expected, colors.text),
                Cell::new(given, colors.text),
                Cell::new(grouped(times), colors.muted),
            ],
        );
    });
}
