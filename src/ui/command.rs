//! Everything that the user can ask for. Menus, buttons, shortcuts and the palette all push these.

use eframe::egui::{Key, KeyboardShortcut, Modifiers};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Screen {
    #[default]
    Playground,
    WarmUp,
    Cases,
    Matrix,
    History,
}

pub const SCREENS: [(Screen, &str); 5] = [
    (Screen::Playground, "Playground"),
    (Screen::WarmUp, "Warm-up"),
    (Screen::Cases, "Cases"),
    (Screen::Matrix, "Matrix"),
    (Screen::History, "History"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    New,
    Import,
    Open,
    OpenFolder,
    Save,
    SaveAs,
    Discard,
    ImportCases,
    ExportReport,
    Quit,
    Undo,
    Redo,
    Find,
    Format,
    GoToRef,
    Fix,
    Run,
    Cancel,
    RunUnconstrained,
    SideBySide,
    Shrink,
    SaveAsCase,
    ResetRehearsal,
    Show(Screen),
    Wallet,
    Providers,
    ToggleHistory,
    ToggleTheme,
    Presentation,
    Palette,
    Tour,
}

pub struct Entry {
    pub command: Command,
    pub label: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
}

const fn entry(command: Command, label: &'static str) -> Entry {
    Entry {
        command,
        label,
        shortcut: None,
    }
}

const fn keyed(command: Command, label: &'static str, modifiers: Modifiers, key: Key) -> Entry {
    Entry {
        command,
        label,
        shortcut: Some(KeyboardShortcut::new(modifiers, key)),
    }
}

const CMD: Modifiers = Modifiers::COMMAND;
const CMD_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

pub const MENUS: [(&str, &[Entry]); 4] = [
    (
        "File",
        &[
            keyed(Command::New, "New schema", CMD, Key::N),
            keyed(
                Command::Import,
                "New from sample, request or curl…",
                CMD_SHIFT,
                Key::N,
            ),
            keyed(Command::Open, "Open file…", CMD, Key::O),
            keyed(Command::OpenFolder, "Open folder…", CMD_SHIFT, Key::O),
            keyed(Command::Save, "Save", CMD, Key::S),
            keyed(Command::SaveAs, "Save as…", CMD_SHIFT, Key::S),
            entry(Command::Discard, "Discard unsaved changes…"),
            entry(Command::ImportCases, "Import cases…"),
            keyed(Command::ExportReport, "Export report…", CMD, Key::E),
            keyed(Command::Quit, "Quit", CMD, Key::Q),
        ],
    ),
    (
        "Edit",
        &[
            keyed(Command::Undo, "Undo", CMD, Key::Z),
            keyed(Command::Redo, "Redo", CMD_SHIFT, Key::Z),
            keyed(Command::Find, "Find", CMD, Key::F),
            keyed(Command::Format, "Format schema", CMD_SHIFT, Key::F),
            keyed(Command::GoToRef, "Go to $ref", Modifiers::NONE, Key::F12),
            keyed(Command::Fix, "Fix for providers…", CMD, Key::Period),
        ],
    ),
    (
        "Run",
        &[
            keyed(Command::Run, "Send or start", CMD, Key::Enter),
            entry(Command::Cancel, "Cancel the running calls"),
            entry(
                Command::RunUnconstrained,
                "Run the same prompt unconstrained",
            ),
            entry(Command::SideBySide, "Send to several routes…"),
            entry(Command::Shrink, "Shrink a rejected schema…"),
            entry(Command::SaveAsCase, "Save the run as a case"),
            entry(Command::ResetRehearsal, "Make rehearsal cold again"),
            entry(Command::ToggleHistory, "Switch history on or off"),
            entry(Command::Wallet, "Wallet and ledger…"),
            keyed(Command::Providers, "Providers and prices…", CMD, Key::Comma),
        ],
    ),
    (
        "View",
        &[
            keyed(
                Command::Show(Screen::Playground),
                "Go to Playground",
                CMD,
                Key::Num1,
            ),
            keyed(
                Command::Show(Screen::WarmUp),
                "Go to Warm-up",
                CMD,
                Key::Num2,
            ),
            keyed(Command::Show(Screen::Cases), "Go to Cases", CMD, Key::Num3),
            keyed(
                Command::Show(Screen::Matrix),
                "Go to Matrix",
                CMD,
                Key::Num4,
            ),
            keyed(
                Command::Show(Screen::History),
                "Go to History",
                CMD,
                Key::Num5,
            ),
            entry(Command::ToggleTheme, "Switch dark and light"),
            keyed(
                Command::Presentation,
                "Presentation zoom",
                Modifiers::NONE,
                Key::F5,
            ),
            keyed(Command::Palette, "Search commands", CMD, Key::K),
            keyed(Command::Tour, "Guided tour", Modifiers::NONE, Key::F1),
        ],
    ),
];

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    MENUS.iter().flat_map(|menu| menu.1)
}

impl Command {
    pub fn shortcut_text(self, ctx: &eframe::egui::Context) -> String {
        let shortcut = entries()
            .find(|entry| entry.command == self)
            .and_then(|entry| entry.shortcut);
        shortcut
            .map(|shortcut| ctx.format_shortcut(&shortcut))
            .unwrap_or_default()
    }
}

/// Takes this frame's shortcuts out of the input.
pub fn pressed(ctx: &eframe::egui::Context) -> Vec<Command> {
    // A focused text box has an undo of its own.
    let is_typing = ctx.memory(|memory| memory.focused().is_some());
    let shortcuts = entries()
        .filter(|entry| !(is_typing && matches!(entry.command, Command::Undo | Command::Redo)));
    let mut shortcuts: Vec<_> = shortcuts
        .filter_map(|entry| Some((entry.shortcut?, entry.command)))
        .collect();
    // Matching ignores an extra Shift, so the shortcuts with it go first.
    shortcuts.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
    ctx.input_mut(|input| {
        shortcuts
            .iter()
            .filter(|(shortcut, _)| input.consume_shortcut(shortcut))
            .map(|found| found.1)
            .collect()
    })
}
