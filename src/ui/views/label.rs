//! A form for a case's label: one box for each field.

use std::collections::HashMap;

use eframe::egui::text::CCursorRange;
use eframe::egui::{self, Response, RichText, Ui};
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::context::Cx;
use crate::schema::shape::{Shape, WHOLE_ANSWER};
use crate::schema::text::{self, Syntax, listed};
use crate::schema::{Schema, print};
use crate::ui::kit::{self, theme, tokens};
use crate::ui::state::document::Document;
use crate::ui::tasks::Derived;

pub const HELP: &str = "An empty box is not scored, and null expects no value.";
/// A schema with more fields shows only those that the label has, after these.
const MOST_FIELDS: usize = 60;
/// A list or an object that is longer on one line gets several.
const ONE_LINE: usize = 60;

#[derive(Clone, Default)]
struct Field {
    is_text: bool,
    is_nested: bool,
    hint: String,
}

#[derive(Default)]
pub struct LabelForm {
    fields: Derived<Option<String>, IndexMap<String, Field>>,
    /// What is in each box as it was typed, with the value that this made.
    typed: HashMap<String, (String, Option<Value>)>,
}

fn fields_of(schema: &Schema) -> IndexMap<String, Field> {
    let shape = Shape::new(schema);
    let mut names = shape.top_fields();
    if names.is_empty() && schema.value()["type"] == "array" {
        names.push(WHOLE_ANSWER);
    }
    let field = |name: &str| {
        let found = shape.field(name).ok()?;
        let hint = listed(
            found
                .listed_values()
                .take(12)
                .map(|value| value.as_str().map_or(value.to_string(), str::to_owned)),
        );
        Some((
            name.to_owned(),
            Field {
                is_text: found.has_type("string"),
                is_nested: found.has_type("array") || found.has_type("object"),
                hint,
            },
        ))
    };
    names
        .into_iter()
        .take(MOST_FIELDS)
        .filter_map(field)
        .collect()
}

impl Field {
    fn read(&self, typed: &str) -> Option<Value> {
        if typed.is_empty() {
            return None;
        }
        Some(
            match text::Document::parse(typed, Syntax::Strict).map(text::Document::into_exact_value)
            {
                Ok(value) if !self.is_text || value.is_null() || value.is_string() => value,
                _ => typed.into(),
            },
        )
    }

    fn written(&self, value: &Value) -> String {
        match value.as_str() {
            Some(text)
                if !self.is_text || text == "null" || self.read(text).as_ref() == Some(value) =>
            {
                text.to_owned()
            }
            _ if value.to_string().len() > ONE_LINE => print::pretty(value),
            _ => value.to_string(),
        }
    }
}

impl LabelForm {
    /// Gives each box's response, in order.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        cx: Cx,
        document: &Document,
        label: &mut Map<String, Value>,
    ) -> Vec<Response> {
        let schema = document.parsed().map(|parsed| parsed.schema.clone());
        let known = self.fields.refresh(
            cx.tasks,
            schema.as_ref().map(|schema| schema.hash().to_owned()),
            || async move || schema.as_ref().map(fields_of).unwrap_or_default(),
        );
        let Some(known) = known else {
            return Vec::new();
        };
        let mut fields = IndexMap::clone(&known);
        // A box that has been emptied stays for as long as it is typed in.
        for name in label.keys().chain(self.typed.keys()) {
            fields.entry(name.clone()).or_default();
        }
        let name_width = (ui.available_width() * 0.3).min(170.0);
        let row = |(name, field): (&String, &Field)| {
            ui.horizontal_top(|ui| {
                kit::sized(ui, name_width, |ui| {
                    ui.add_space(6.0);
                    kit::truncated(ui, RichText::new(name).color(tokens(ui).json_key));
                });
                self.text_box(ui, name, field, label)
            })
            .inner
        };
        fields.iter().map(row).collect()
    }

    fn text_box(
        &mut self,
        ui: &mut Ui,
        name: &str,
        field: &Field,
        label: &mut Map<String, Value>,
    ) -> Response {
        let value = label.get(name);
        let mut text = match self.typed.remove(name) {
            Some((text, made)) if made.as_ref() == value => text,
            _ => value.map(|value| field.written(value)).unwrap_or_default(),
        };
        let edit: egui::TextEdit = match field.is_nested || text.contains('\n') {
            true => kit::text_area(&mut text, "JSON", 1).font(theme::code()),
            false => kit::text_box(&mut text, &field.hint),
        };
        let mut output = edit.id_salt(name).show(ui);
        let response = output
            .response
            .response
            .accessible_name(format!("Expected {name}"));
        // As in any form, what is typed after Tab takes the place of what was there.
        if response.gained_focus()
            && !field.is_nested
            && !ui.input(|input| input.pointer.any_down() || input.pointer.any_released())
        {
            output
                .state
                .cursor
                .set_char_range(Some(CCursorRange::select_all(&output.galley)));
            output.state.store(ui.ctx(), response.id);
        }
        if response.changed() {
            match field.read(&text) {
                Some(value) => label.insert(name.to_owned(), value),
                None => label.shift_remove(name),
            };
        }
        if response.has_focus() {
            self.typed
                .insert(name.to_owned(), (text, label.get(name).cloned()));
        }
        response
    }
}
