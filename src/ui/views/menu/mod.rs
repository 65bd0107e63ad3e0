//! The one list of what can be done, with its names and shortcuts. The menus, the palette and the keyboard all read it.

mod entries;
mod entry;
mod evaluate;

use eframe::egui::{Context, Key, KeyboardShortcut, Modifiers};

use crate::ui::kit;
use crate::ui::state::command::{Action, Command, WindowCommand};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::session::Session;
pub use entries::{PALETTE, RUN, discard, groups, rename};

pub use evaluate::{of_evaluation, what_changed};

/// Takes this frame's shortcuts out of the input.
pub fn pressed(ctx: &Context, session: &Session) -> Vec<Command> {
    if ctx.input(|input| input.events.is_empty()) {
        return Vec::new();
    }
    let has_own_undo = kit::focus_has_own_undo(ctx);
    let is_typing = kit::is_typing(ctx);
    let is_allowed = |command: &Command| match (command, &session.dialog) {
        (Command::Window(WindowCommand::Quit | WindowCommand::TogglePresentation), _) => true,
        (Command::On(_, Action::Start(_)), Some(Dialog::Shrink(_) | Dialog::SideBySide(_))) => true,
        (_, Some(_)) => false,
        (Command::On(_, Action::Undo | Action::Redo), None) => !has_own_undo,
        // Their keys are plain letters and arrows.
        (Command::On(_, Action::Evaluate(_)), None) => !is_typing,
        (_, None) => true,
    };
    let entries = groups(session).into_iter().flat_map(|group| group.entries);
    let mut keyed: Vec<_> = entries
        .filter_map(|entry| entry.shortcut.zip(entry.command))
        .collect();
    let redo = Command::On(session.documents.current().id, Action::Redo);
    keyed.push((KeyboardShortcut::new(Modifiers::COMMAND, Key::Y), redo));
    // Matching ignores an extra Shift, so the shortcuts with it go first.
    keyed.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
    let mut commands = Vec::new();
    for (shortcut, command) in keyed {
        if is_allowed(&command) && ctx.input_mut(|input| input.consume_shortcut(&shortcut)) {
            commands.push(command);
        }
    }
    commands
}
