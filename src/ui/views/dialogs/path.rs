//! A typed path, where the desktop has no file dialog to offer.

use std::path::{Path, PathBuf};

use eframe::egui::Ui;

use super::frame::{answer_buttons, finish};
use crate::source::SCHEMA_SUFFIX;
use crate::ui::kit;
use crate::ui::state::command::{Command, FileCommand};
use crate::ui::state::dialog::Purpose;
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

#[derive(Default)]
pub struct PathDialog {
    typed: Option<String>,
    meant: Derived<String, Meant>,
    /// Enter was pressed, and the look at the disk is not back yet.
    is_entered: bool,
}

#[derive(Clone, Default)]
struct Meant {
    path: PathBuf,
    exists: bool,
}

fn meant_by(typed: &str, purpose: &Purpose, suggested: &Path) -> Meant {
    let start = if purpose.writes() {
        suggested.parent().unwrap_or(suggested)
    } else {
        suggested
    };
    let mut path = match typed.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => start.join(typed),
    };
    if purpose.writes() && (path.is_dir() || typed.ends_with(std::path::is_separator)) {
        // A folder's path means "save it in there".
        path.push(suggested.file_name().unwrap_or_default());
    } else if matches!(purpose, Purpose::SaveSchema(_)) && path.extension().is_none() {
        path.add_extension(&SCHEMA_SUFFIX[1..]);
    }
    Meant {
        exists: path.exists(),
        path,
    }
}

impl PathDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, purpose: &Purpose, suggested: &Path) {
        kit::caption(
            ui,
            "No file dialog could be opened; on Linux that takes a desktop portal or zenity. Type the path instead.",
        );
        let typed = self
            .typed
            .get_or_insert_with(|| suggested.display().to_string());
        let field = kit::text_field(ui, "Path", typed, "");
        self.is_entered |= kit::was_entered(&field);
        kit::focus_by_default(&field);

        let typed = typed.trim().trim_matches('"').to_owned();
        let meant = self.meant.refresh(cx.tasks, typed.clone(), || {
            let (typed, purpose, suggested) =
                (typed.clone(), purpose.clone(), suggested.to_owned());
            async move || meant_by(&typed, &purpose, &suggested)
        });
        let Meant { path, exists } = meant.as_deref().cloned().unwrap_or_default();
        let replaces = purpose.writes() && exists;
        let verb = if replaces {
            kit::toned(ui, Tone::Warn, format!("Replaces {}", path.display()));
            "Replace"
        } else if purpose.writes() {
            kit::muted(ui, format!("Writes {}", path.display()));
            "Save"
        } else {
            "Open"
        };
        let is_ready = !typed.is_empty() && self.meant.is_current();
        // Replacing takes a click, never a stray Enter.
        let is_entered = self.meant.is_current()
            && std::mem::take(&mut self.is_entered)
            && is_ready
            && !replaces;
        if answer_buttons(ui, cx, verb, is_ready) || is_entered {
            finish(cx, Command::Files(FileCommand::Use(purpose.clone(), path)));
        }
    }
}
