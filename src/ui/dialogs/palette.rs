//! The command palette: every command and every schema, found by typing.

use eframe::egui::{Key, Modifiers, Ui};

use crate::ui::app::Bench;
use crate::ui::command::{self, Command};
use crate::ui::theme::tokens;
use crate::ui::widgets::{self as w, Cell};

const SHOWN: usize = 12;

#[derive(Default)]
pub struct Palette {
    typed: String,
    chosen: usize,
}

enum Choice {
    Command(Command),
    Document(u64),
}

impl Palette {
    pub fn ui(&mut self, ui: &mut Ui, bench: &mut Bench) -> bool {
        let [down, up, enter] = [Key::ArrowDown, Key::ArrowUp, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let search = ui
            .add(w::text_box(
                &mut self.typed,
                "Type a command or a schema's name",
            ))
            .accessible_name("Command to search for");
        search.request_focus();
        let commands = command::entries().map(|entry| {
            (
                entry.label,
                entry.command.shortcut_text(ui.ctx()),
                Choice::Command(entry.command),
            )
        });
        let documents = bench.documents.all.iter().map(|document| {
            (
                document.name.as_str(),
                "schema".to_owned(),
                Choice::Document(document.id),
            )
        });
        let typed = self.typed.to_lowercase();
        let mut found: Vec<_> = commands
            .chain(documents)
            .filter(|(label, ..)| {
                typed
                    .split_whitespace()
                    .all(|word| label.to_lowercase().contains(word))
            })
            .collect();
        found.sort_by_key(|(label, ..)| !label.to_lowercase().starts_with(&typed));
        if found.is_empty() {
            w::muted(ui, "Nothing matches.");
            return false;
        }
        self.chosen = if search.changed() {
            0
        } else {
            (self.chosen + found.len() + usize::from(down) - usize::from(up)) % found.len()
        };
        let mut picked = enter.then_some(self.chosen);
        ui.spacing_mut().item_spacing.y = 0.0;
        for (index, (label, note, _)) in found
            .iter()
            .enumerate()
            .skip((self.chosen + 1).saturating_sub(SHOWN))
            .take(SHOWN)
        {
            if w::row(
                ui,
                index == self.chosen,
                &[
                    Cell(0.0, label, tokens(ui).text),
                    Cell(-120.0, note, tokens(ui).muted),
                ],
            )
            .clicked()
            {
                picked = Some(index);
            }
        }
        match picked.map(|index| &found[index].2) {
            Some(Choice::Command(command)) => bench.shell.commands.push(*command),
            Some(Choice::Document(id)) => bench.documents.current_id = *id,
            None => {}
        }
        picked.is_some()
    }
}
