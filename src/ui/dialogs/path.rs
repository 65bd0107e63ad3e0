//! A typed path, where the desktop has no file dialog to offer.

use std::path::PathBuf;

use eframe::egui::{Key, Ui};

use super::answer_buttons;
use crate::ui::app::Bench;
use crate::ui::files::Purpose;
use crate::ui::tasks::Derived;
use crate::ui::theme::Tone;
use crate::ui::widgets as w;

pub struct PathDialog {
    purpose: Option<Purpose>,
    typed: String,
    /// Whether the file that the typed path means exists, and its path.
    found: Derived<PathBuf, (bool, PathBuf)>,
    /// Enter was pressed, and the look at the disk is not back yet.
    entered: bool,
}

impl PathDialog {
    pub fn new(purpose: Purpose) -> Self {
        let suggested = purpose
            .suggested()
            .and_then(|path| std::path::absolute(path).ok())
            .unwrap_or_default();
        Self {
            purpose: Some(purpose),
            typed: suggested.display().to_string(),
            found: Derived::default(),
            entered: false,
        }
    }

    pub fn title(&self) -> &'static str {
        self.purpose.as_ref().map_or("", Purpose::title)
    }

    pub fn ui(&mut self, ui: &mut Ui, bench: &mut Bench) -> bool {
        let Some(purpose) = &self.purpose else {
            return true;
        };
        w::caption(
            ui,
            "No file dialog could be opened; on Linux that takes a desktop portal or zenity. Type the path instead.",
        );
        let field = w::text_field(ui, "Path", &mut self.typed, "");
        self.entered |= field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
        }
        let typed = self.typed.trim().trim_matches('"');
        let path = typed
            .strip_prefix("~/")
            .zip(std::env::home_dir())
            .map_or(typed.into(), |(rest, home)| home.join(rest));
        let found = self.found.get(&bench.shell.tasks, path.clone(), || {
            let (completed, name) = (
                purpose.complete(path.clone()),
                purpose
                    .suggested()
                    .and_then(|it| it.file_name())
                    .map(PathBuf::from),
            );
            async move || {
                // A folder's path means "save it in there".
                let path = name
                    .filter(|_| path.is_dir())
                    .map_or(completed, |name| path.join(name));
                (path.exists(), path)
            }
        });
        let (exists, path) = found.as_deref().cloned().unwrap_or_default();
        let writes = purpose.suggested().is_some();
        let replaces = writes && exists;
        if writes {
            let (tone, verb) = if replaces {
                (Tone::Warn, "Replaces")
            } else {
                (Tone::Quiet, "Writes")
            };
            w::toned(ui, tone, format!("{verb} {}", path.display()));
        }
        let is_ready = !typed.is_empty() && self.found.is_current();
        let answer = answer_buttons(
            ui,
            if replaces {
                "Replace"
            } else if writes {
                "Save"
            } else {
                "Open"
            },
            is_ready,
        );
        // Replacing takes a click, never a stray Enter.
        let entered =
            self.found.is_current() && std::mem::take(&mut self.entered) && is_ready && !replaces;
        self.purpose
            .take_if(|_| entered || answer == Some(true))
            .into_iter()
            .for_each(|purpose| purpose.fulfil(bench, path.clone()));
        entered || answer.is_some()
    }
}
