//! The command palette: everything that can be done now, and every schema, found by typing.

use eframe::egui::{Key, Modifiers, Ui};

use super::frame::finish;
use crate::ui::kit::{self, Item};
use crate::ui::state::command::{Action, Command};
use crate::ui::state::document::Document;
use crate::ui::state::layout::{LayoutChange, Screen};
use crate::ui::views::context::Cx;
use crate::ui::views::menu;

const SHOWN: usize = 12;
const MOST_SCHEMAS: usize = 200;

#[derive(Default)]
pub struct Palette {
    typed: String,
    chosen: usize,
}

struct Found {
    label: String,
    note: String,
    command: Command,
}

/// The folder that tells a schema from others of its name.
fn place_of(cx: Cx, document: &Document) -> String {
    let folder = document.file.path.as_deref().and_then(|path| {
        path.parent()?
            .strip_prefix(cx.session.documents.folder()?)
            .ok()
    });
    match folder.map(|folder| folder.display().to_string()) {
        Some(folder) if !folder.is_empty() => format!("schema in {folder}"),
        _ if document.file.is_example => "example".into(),
        _ => "schema".into(),
    }
}

impl Palette {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx) {
        let [down, up, enter] = [Key::ArrowDown, Key::ArrowUp, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        // Before it is drawn, so that it gets what was typed while it opened.
        let id = ui.make_persistent_id("search");
        ui.memory_mut(|memory| memory.request_focus(id));
        let search = ui
            .add(kit::text_box(&mut self.typed, "Type a command or a schema's name").id(id))
            .accessible_name("Command to search for");
        let mut found = self.matches(ui, cx);
        if found.is_empty() {
            kit::muted(ui, "Nothing matches.");
            return;
        }
        self.chosen = if search.changed() {
            0
        } else {
            (self.chosen + found.len() + usize::from(down) - usize::from(up)) % found.len()
        };

        let mut picked = (enter && !ui.is_sizing_pass()).then_some(self.chosen);
        ui.spacing_mut().item_spacing.y = 0.0;
        for (index, each) in found
            .iter()
            .enumerate()
            .skip((self.chosen + 1).saturating_sub(SHOWN))
            .take(SHOWN)
        {
            if Item::new(&each.label, &each.note, index == self.chosen)
                .show(ui)
                .clicked()
            {
                picked = Some(index);
            }
        }
        if let Some(command) = picked.map(|index| found.swap_remove(index).command) {
            if matches!(command, Command::On(_, Action::Select))
                && cx.session.layout.screen == Screen::History
            {
                cx.arrange(LayoutChange::Screen(Screen::Playground));
            }
            finish(cx, command);
        }
    }

    fn matches(&self, ui: &Ui, cx: Cx) -> Vec<Found> {
        let typed = self.typed.to_lowercase();
        let is_match = |label: &str| {
            let label = label.to_lowercase();
            typed.split_whitespace().all(|word| label.contains(word))
        };
        let mut found = Vec::new();
        for entry in menu::groups(cx.session)
            .into_iter()
            .flat_map(|group| group.entries)
        {
            let note = entry.shortcut_text(ui.ctx());
            if let Some(command) = entry.command
                && is_match(&entry.label)
            {
                found.push(Found {
                    label: entry.label,
                    note,
                    command,
                });
            }
        }
        for document in cx
            .session
            .documents
            .all()
            .iter()
            .filter(|document| is_match(&document.name))
            .take(MOST_SCHEMAS)
        {
            let command = Command::On(document.id, Action::Select);
            found.push(Found {
                label: document.name.clone(),
                note: place_of(cx, document),
                command,
            });
        }
        found.sort_by_cached_key(|each| {
            let label = each.label.to_lowercase();
            (
                label != typed,
                !label.starts_with(&typed),
                !label.contains(&typed),
            )
        });
        found
    }
}
