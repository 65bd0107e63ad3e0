//! Writes changed cases back into their file's text. Only the rows that differ are touched.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::collector::{Imported, Layout, as_object};
use super::columns::Guide;
use super::conversation::{self, Conversation};
use super::delimited::{self, NO_SEPARATOR};
use super::role::Role;
use crate::run::Case;
use crate::schema::patch;
use crate::schema::text::{Document, Syntax, shorten};

/// `old` is what `text` holds.
pub fn text(
    text: &str,
    old: &Imported,
    cases: &[Arc<Case>],
    guide: &Guide,
) -> Result<String, String> {
    let (Some(first), Some(last)) = (old.spans.first(), old.spans.last()) else {
        return Err("it has no row to go by".into());
    };
    let writer = Writer::new(text, old, cases, guide)?;
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let usual_gap = match (&old.layout, old.spans.get(1)) {
        (Layout::JsonArray, Some(second)) => &text[first.end..second.start],
        (Layout::JsonArray, None) => ", ",
        _ => newline,
    };
    let mut out = writer.opening(&text[..first.start]);
    let mut is_first = true;
    for (case, index) in cases.iter().zip(earlier_rows(&old.cases, cases)) {
        let gap = match index {
            Some(index @ 1..) => &text[old.spans[index - 1].end..old.spans[index].start],
            _ => usual_gap,
        };
        if !std::mem::take(&mut is_first) {
            out += gap;
        }
        out += &writer.row(
            index.map(|index| (&text[old.spans[index].clone()], &*old.cases[index])),
            case,
        )?;
    }
    Ok(out + &text[last.end..])
}

/// For each case, the row that it was, whose other columns it keeps. One whose input was edited is known by its likeness.
fn earlier_rows(old: &[Arc<Case>], new: &[Arc<Case>]) -> Vec<Option<usize>> {
    const NEIGHBOURS: usize = 20;
    let is_edit_of = |case: &Case, earlier: &Case| {
        strsim::sorensen_dice(
            &shorten(&case.title(), 400),
            &shorten(&earlier.title(), 400),
        ) >= 0.5
            || (!case.expect.is_empty() && case.expect == earlier.expect)
    };
    let mut unclaimed: IndexMap<String, usize> =
        Case::identities(old).into_iter().zip(0..).collect();
    let mut rows: Vec<Option<usize>> = Case::identities(new)
        .iter()
        .map(|identity| unclaimed.swap_remove(identity))
        .collect();
    let mut unclaimed: BTreeSet<usize> = unclaimed.into_values().collect();
    let mut previous = 0_usize;
    for (row, case) in rows.iter_mut().zip(new) {
        if row.is_none() {
            let near = unclaimed.range(previous.saturating_sub(NEIGHBOURS)..previous + NEIGHBOURS);
            *row = near
                .copied()
                .filter(|row| is_edit_of(case, &old[*row]))
                .min_by_key(|row| {
                    strsim::levenshtein(
                        &shorten(&case.title(), 400),
                        &shorten(&old[*row].title(), 400),
                    )
                });
            if let Some(row) = row {
                unclaimed.remove(row);
            }
        }
        previous = row.unwrap_or(previous);
    }
    rows
}

struct Writer<'a> {
    guide: &'a Guide<'a>,
    layout: &'a Layout,
    /// Those of a table in their order, or every key that the JSON has.
    columns: Vec<(String, Role)>,
    /// How many of them a table is given, for fields that had none.
    added: usize,
}

impl<'a> Writer<'a> {
    fn new(
        text: &str,
        old: &'a Imported,
        cases: &[Arc<Case>],
        guide: &'a Guide,
    ) -> Result<Self, String> {
        let role_of = |name: &str| {
            old.columns
                .iter()
                .find(|column| column.name == name)
                .and_then(|column| column.role.clone().ok())
                .unwrap_or(Role::Unused)
        };
        let names = match &old.layout {
            Layout::Other => return Err("it is inside a Markdown fence".into()),
            Layout::Delimited { separator, header } => cells(&text[header.clone()], *separator),
            Layout::JsonLines | Layout::JsonArray => old
                .columns
                .iter()
                .map(|column| column.name.clone())
                .collect(),
        };
        let columns = names
            .into_iter()
            .map(|name| {
                let role = role_of(name.trim());
                (name, role)
            })
            .collect();
        let mut writer = Self {
            guide,
            layout: &old.layout,
            columns,
            added: 0,
        };
        if matches!(old.layout, Layout::Delimited { .. }) && writer.column(&Role::Label).is_none() {
            for key in cases.iter().flat_map(|case| case.expect.keys()) {
                let role = Role::Field(key.clone());
                if writer.column(&role).is_none() {
                    writer.columns.push((role.to_string(), role));
                    writer.added += 1;
                }
            }
        }
        if writer.added > 0
            && matches!(
                old.layout,
                Layout::Delimited {
                    separator: NO_SEPARATOR,
                    ..
                }
            )
        {
            return Err("it has only one column, and so no separator to add another with".into());
        }
        Ok(writer)
    }

    fn column(&self, wanted: &Role) -> Option<&str> {
        self.columns
            .iter()
            .find(|(_, role)| role == wanted)
            .map(|(name, _)| name.as_str())
    }

    /// The text before the first case, with any new columns in its header.
    fn opening(&self, text: &str) -> String {
        let mut text = text.to_owned();
        if let Layout::Delimited { separator, header } = self.layout
            && self.added > 0
        {
            let names = self.columns[self.columns.len() - self.added..]
                .iter()
                .map(|(name, _)| name.clone());
            text.insert_str(
                header.end,
                &format!("{}{}", char::from(*separator), record(names, *separator)),
            );
        }
        text
    }

    /// The text for `case`, in place of an earlier row and its case if there is one.
    fn row(&self, earlier: Option<(&str, &Case)>, case: &Case) -> Result<String, String> {
        let blank = Case::default();
        let (written, old) = earlier.unwrap_or(("", &blank));
        if old == case && self.added == 0 {
            return Ok(written.to_owned());
        }
        let Layout::Delimited { separator, .. } = self.layout else {
            let document = Document::parse(
                if written.is_empty() { "{}" } else { written },
                Syntax::Relaxed,
            )
            .map_err(|error| error.to_string())?;
            let mut members = document.value.as_object().cloned().unwrap_or_default();
            self.update(&mut members, old, case);
            let members = Value::from(members);
            let patched = patch::rewrite(
                if written.is_empty() { "{}" } else { written },
                &document,
                &members,
            );
            return Ok(if patched.contains('\n') && !written.contains('\n') {
                members.to_string()
            } else {
                patched
            });
        };
        let mut row = cells(written, *separator);
        row.resize(self.columns.len(), String::new());
        let is_used = |((_, role), _): &(&(String, Role), &String)| *role != Role::Unused;
        let before: Map<String, Value> = self
            .columns
            .iter()
            .zip(&row)
            .filter(is_used)
            .map(|((name, _), cell)| (name.clone(), cell.as_str().into()))
            .collect();
        let mut members = before.clone();
        self.update(&mut members, old, case);
        for ((name, role), cell) in self.columns.iter().zip(&mut row) {
            if *role != Role::Unused && members.get(name) != before.get(name) {
                *cell = members.get(name).map_or(Ok(String::new()), cell_text)?;
            }
        }
        Ok(record(row.into_iter(), *separator))
    }

    /// Makes the cells of `old` those of `case`.
    fn update(&self, cells: &mut Map<String, Value>, old: &Case, case: &Case) {
        let mut rest = case.expect.clone();
        for (name, role) in &self.columns {
            match role {
                Role::Variable(variable)
                    if old.variables.get(variable) != case.variables.get(variable) =>
                {
                    cells.insert(
                        name.clone(),
                        case.variables
                            .get(variable)
                            .cloned()
                            .unwrap_or_default()
                            .into(),
                    );
                }
                Role::Field(key) => match rest.shift_remove(key) {
                    value if value.as_ref() == old.expect.get(key) => {}
                    Some(value) => {
                        cells.insert(name.clone(), value);
                    }
                    None => {
                        cells.shift_remove(name);
                    }
                },
                _ => {}
            }
        }
        let input = self.column(&Role::Input).unwrap_or("input");
        let turns = cells.get(input).and_then(conversation::turns);
        let ends_in_label = turns
            .as_ref()
            .is_some_and(|turns| Conversation::read(turns).is_ok_and(|read| read.answer.is_some()));
        let is_own_column = |key: &String| self.column(&Role::Field(key.clone())).is_some();
        let is_label_changed = !old
            .expect
            .iter()
            .filter(|(key, _)| !is_own_column(key))
            .eq(&rest);
        if (&old.input, &old.earlier) != (&case.input, &case.earlier)
            || (ends_in_label && is_label_changed)
        {
            let answer =
                (ends_in_label && !rest.is_empty()).then(|| Value::from(rest.clone()).to_string());
            let is_conversation = turns.is_some() || !case.earlier.is_empty();
            cells.insert(
                input.to_owned(),
                if is_conversation {
                    conversation::write(case, answer)
                } else {
                    case.input.as_str().into()
                },
            );
        }
        if is_label_changed && !ends_in_label {
            let name = self.column(&Role::Label).unwrap_or("expect");
            let label = self.in_form_of(cells.get(name), rest);
            cells.insert(name.to_owned(), label);
        }
    }

    /// `label` written as `old` was: as an object, as its text, or as the value of the schema's only field.
    fn in_form_of(&self, old: Option<&Value>, mut label: Map<String, Value>) -> Value {
        match (
            old.cloned().map(as_object),
            self.guide.shape.top_fields().as_slice(),
        ) {
            (Some(Err(_)), [only])
                if label.len() == 1
                    && let Some(value) = label.shift_remove(*only) =>
            {
                value
            }
            _ if old.is_some_and(Value::is_string) => Value::from(label).to_string().into(),
            _ => label.into(),
        }
    }
}

fn cells(row: &str, separator: u8) -> Vec<String> {
    delimited::records(row, separator)
        .next()
        .map(|record| record.iter().map(str::to_owned).collect())
        .unwrap_or_default()
}

fn record(cells: impl Iterator<Item = String>, separator: u8) -> String {
    let quoted = |cell: String| {
        let needs_quotes =
            cell.starts_with('#') || cell.contains(['"', '\n', '\r', char::from(separator)]);
        if needs_quotes {
            format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell
        }
    };
    cells
        .map(quoted)
        .collect::<Vec<_>>()
        .join(&char::from(separator).to_string())
}

fn cell_text(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text)
            if text.starts_with(['=', '@', '+', '-']) && text.contains(char::is_alphabetic) =>
        {
            Err(format!("a spreadsheet would take {text:?} for a formula"))
        }
        Value::String(text) => Ok(text.clone()),
        other => Ok(other.to_string()),
    }
}
