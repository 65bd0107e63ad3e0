//! One thing that can be done.

use eframe::egui::{Context, Key, KeyboardShortcut, Modifiers};

use crate::ui::state::command::Command;

pub struct Group {
    pub name: &'static str,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub label: String,
    pub shortcut: Option<KeyboardShortcut>,
    /// `None` while there is nothing for it to act on.
    pub command: Option<Command>,
}

impl Entry {
    pub fn new(label: impl Into<String>, command: impl Into<Option<Command>>) -> Self {
        Self {
            label: label.into(),
            shortcut: None,
            command: command.into(),
        }
    }

    pub fn on(self, shortcut: KeyboardShortcut) -> Self {
        Self {
            shortcut: Some(shortcut),
            ..self
        }
    }

    pub fn ctrl(self, key: Key) -> Self {
        self.on(KeyboardShortcut::new(Modifiers::COMMAND, key))
    }

    pub fn ctrl_shift(self, key: Key) -> Self {
        self.on(KeyboardShortcut::new(
            Modifiers::COMMAND | Modifiers::SHIFT,
            key,
        ))
    }

    pub fn key(self, key: Key) -> Self {
        self.on(KeyboardShortcut::new(Modifiers::NONE, key))
    }

    pub fn only_if(self, is_possible: bool) -> Self {
        Self {
            command: if is_possible { self.command } else { None },
            ..self
        }
    }

    pub fn shortcut_text(&self, ctx: &Context) -> String {
        self.shortcut
            .map(|shortcut| ctx.format_shortcut(&shortcut))
            .unwrap_or_default()
    }
}
