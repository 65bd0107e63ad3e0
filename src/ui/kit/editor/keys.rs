//! What the keyboard does in the editor.

use eframe::egui::{Event, ImeEvent, Key, Modifiers, Ui};

use super::{Editor, Output, View, complete};
use crate::schema::text::MAX_BYTES;

impl Editor {
    pub(super) fn handle_events(
        &mut self,
        ui: &Ui,
        view: &View,
        page_rows: usize,
        output: &mut Output,
    ) {
        let can_edit = !view.read_only;
        for event in ui.input(|input| input.events.clone()) {
            let before = (self.buffer.revision(), self.buffer.cursor());
            let mut offers_completion = false;
            match event {
                Event::Copy | Event::Cut if !self.buffer.selection().is_empty() => {
                    ui.copy_text(self.buffer.text()[self.buffer.selection()].to_owned());
                    if event == Event::Cut && can_edit {
                        output.was_pasted = true;
                        self.buffer.insert("");
                    }
                }
                Event::Paste(text) if can_edit => {
                    let remaining = self.buffer.text().len() - self.buffer.selection().len();
                    if remaining + text.len() > MAX_BYTES {
                        output.refused_paste = true;
                    } else if view
                        .intercepts_paste
                        .is_some_and(|intercepts| intercepts(&text, remaining == 0))
                    {
                        output.pasted = Some(text);
                    } else {
                        output.was_pasted = true;
                        self.buffer.insert(
                            &text
                                .replace("\r\n", "\n")
                                .replace('\n', self.buffer.line_break()),
                        );
                    }
                }
                Event::Text(text) | Event::Ime(ImeEvent::Commit(text))
                    if can_edit && !text.is_empty() =>
                {
                    self.type_text(&text);
                    offers_completion = true;
                }
                Event::Key {
                    key: key @ (Key::Z | Key::Y),
                    pressed: true,
                    modifiers,
                    ..
                } if modifiers.command => self.step_history(key == Key::Y || modifiers.shift),
                Event::Key { key: Key::Tab, .. } if !view.takes_tab() => continue,
                Event::Key {
                    key,
                    pressed: true,
                    modifiers,
                    ..
                } => {
                    let was_offering = !self.suggestions.is_empty();
                    let accepted = was_offering && self.completion_key(key);
                    if !accepted && !self.move_key(key, modifiers, page_rows) && can_edit {
                        self.edit_key(key, modifiers);
                    }
                    let asks = key == Key::Space && modifiers.ctrl;
                    offers_completion = asks
                        || (was_offering && matches!(key, Key::Backspace | Key::Enter | Key::Tab));
                    if key == Key::Escape && !accepted {
                        self.find = None;
                        ui.memory_mut(|memory| memory.surrender_focus(self.id));
                    }
                }
                _ => continue,
            }
            if before != (self.buffer.revision(), self.buffer.cursor()) || offers_completion {
                self.follow_cursor = true;
                self.chosen = 0;
                self.suggestions = match view.references {
                    Some(references) if offers_completion => {
                        complete::suggestions(self.buffer.text(), self.buffer.cursor(), references)
                    }
                    _ => Vec::new(),
                };
            }
        }
    }

    fn step_history(&mut self, is_redo: bool) {
        let Some(history) = &mut self.own_history else {
            return;
        };
        let now = self.buffer.text().to_owned();
        let text = if is_redo {
            history.redo(&now)
        } else {
            history.undo(&now)
        };
        if let Some(text) = text {
            self.buffer.replace_all(text);
        }
    }

    /// A closing bracket on a line of its own steps back one level.
    fn type_text(&mut self, text: &str) {
        let (selection, buffer) = (self.buffer.selection(), &mut self.buffer);
        // A completion has already written both quotes, so the user's own are not added.
        if text == "\""
            && self.in_template
            && selection.is_empty()
            && buffer.text()[selection.end..].starts_with('"')
        {
            let is_opening = buffer.text()[..selection.start].ends_with('"');
            self.in_template = is_opening;
            return buffer.move_to(selection.end + usize::from(!is_opening), false);
        }
        if text == "}" || text == "]" {
            let (unit, line) = (
                buffer.indent_unit(),
                &buffer.text()[buffer.line_at(selection.start).start..selection.start],
            );
            if line.trim().is_empty() && line.ends_with(&unit) {
                return buffer.replace(selection.start - unit.len()..selection.end, text);
            }
        }
        buffer.insert(text);
    }

    fn completion_key(&mut self, key: Key) -> bool {
        let count = self.suggestions.len();
        match key {
            Key::ArrowDown => self.chosen = (self.chosen + 1) % count,
            Key::ArrowUp => self.chosen = (self.chosen + count - 1) % count,
            Key::Escape => self.suggestions.clear(),
            Key::Enter | Key::Tab => self.accept(self.chosen),
            _ => return false,
        }
        true
    }

    pub(super) fn accept(&mut self, index: usize) {
        let suggestion = std::mem::take(&mut self.suggestions).swap_remove(index);
        let (head, tail) = suggestion
            .text
            .rsplit_once('|')
            .unwrap_or((&suggestion.text, ""));
        self.buffer
            .replace(suggestion.replaces.clone(), &format!("{head}{tail}"));
        self.buffer
            .move_to(suggestion.replaces.start + head.len(), false);
        self.in_template = tail.starts_with('"');
    }

    fn move_key(&mut self, key: Key, modifiers: Modifiers, page_rows: usize) -> bool {
        let (buffer, by_word) = (&mut self.buffer, modifiers.alt || modifiers.ctrl);
        let (cursor, selection) = (buffer.cursor(), buffer.selection());
        let collapses = !selection.is_empty() && !modifiers.shift;
        let rows = match key {
            Key::ArrowUp => -1,
            Key::ArrowDown => 1,
            Key::PageUp => -(page_rows as isize),
            Key::PageDown => page_rows as isize,
            _ => 0,
        };
        let kept_column = self.column.take();
        let key = match key {
            Key::ArrowLeft if modifiers.mac_cmd => Key::Home,
            Key::ArrowRight if modifiers.mac_cmd => Key::End,
            key => key,
        };
        let target = match key {
            Key::A if modifiers.command => {
                buffer.select(0..buffer.text().len());
                return true;
            }
            Key::ArrowLeft if collapses => selection.start,
            Key::ArrowRight if collapses => selection.end,
            Key::ArrowLeft => buffer.before(by_word),
            Key::ArrowRight => buffer.after(by_word),
            Key::Home if modifiers.ctrl => 0,
            Key::End if modifiers.ctrl => buffer.text().len(),
            Key::Home => {
                let start = buffer.line_at(cursor).start;
                let first_word = start + buffer.indent_at(cursor).len();
                if cursor == first_word {
                    start
                } else {
                    first_word
                }
            }
            Key::End => buffer.line_at(cursor).end,
            _ if rows != 0 => {
                self.rows
                    .update(buffer.text(), buffer.revision(), self.wrapping);
                let column = *self.column.insert(
                    kept_column.unwrap_or_else(|| self.rows.column_of(buffer.text(), cursor)),
                );
                match self.rows.index_of(cursor).checked_add_signed(rows) {
                    Some(index) if !modifiers.mac_cmd && index < self.rows.all.len() => {
                        self.rows.offset_at(buffer.text(), index, column)
                    }
                    _ if rows < 0 => 0,
                    _ => buffer.text().len(),
                }
            }
            _ => return false,
        };
        buffer.move_to(target, modifiers.shift);
        self.in_template = false;
        true
    }

    fn edit_key(&mut self, key: Key, modifiers: Modifiers) {
        let (buffer, by_word) = (&mut self.buffer, modifiers.alt || modifiers.ctrl);
        let (cursor, selection) = (buffer.cursor(), buffer.selection());
        match key {
            Key::Backspace | Key::Delete if !selection.is_empty() => buffer.insert(""),
            Key::Backspace => buffer.replace(buffer.before(by_word)..cursor, ""),
            Key::Delete => buffer.replace(cursor..buffer.after(by_word), ""),
            Key::Enter if !modifiers.command => {
                let own_line = format!(
                    "{}{}",
                    buffer.line_break(),
                    buffer.indent_at(selection.start)
                );
                let opens = buffer.text()[..selection.start]
                    .trim_end_matches(' ')
                    .ends_with(['{', '[']);
                let closes = opens && buffer.text()[selection.end..].starts_with(['}', ']']);
                let head = format!(
                    "{own_line}{}",
                    if opens {
                        buffer.indent_unit()
                    } else {
                        String::new()
                    }
                );
                buffer.insert(&format!("{head}{}", if closes { &own_line } else { "" }));
                buffer.move_to(selection.start + head.len(), false);
            }
            Key::Tab if selection.is_empty() && !modifiers.shift => {
                buffer.insert(&buffer.indent_unit())
            }
            Key::Tab => {
                let unit = buffer.indent_unit();
                let last = if selection.is_empty() {
                    selection.end
                } else {
                    buffer.text().floor_char_boundary(selection.end - 1)
                };
                let lines = buffer.line_at(selection.start).start..buffer.line_at(last).end;
                let shift = |line: &str| {
                    if modifiers.shift {
                        line.strip_prefix(&unit).unwrap_or(line).to_owned()
                    } else {
                        format!("{unit}{line}")
                    }
                };
                let shifted: String = buffer.text()[lines.clone()]
                    .split_inclusive('\n')
                    .map(shift)
                    .collect();
                buffer.replace(lines.clone(), &shifted);
                buffer.select(lines.start..lines.start + shifted.len());
            }
            _ => {}
        }
    }
}
