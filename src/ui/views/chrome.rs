//! What surrounds every screen: the top bar with its menus, the status bar, and messages.

use eframe::egui::{self, Button, Margin, Panel, RichText, Ui};
use lucide_icons::Icon;
use strum::VariantArray;

use super::context::Cx;
use super::menu;
use crate::run::Money;
use crate::ui::kit::{self, PAD, theme, tokens};
use crate::ui::state::command::{Command, WindowCommand};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::layout::{LayoutChange, Screen};
use crate::ui::tone::Tone;

fn bar_frame(ui: &Ui) -> egui::Frame {
    kit::flat(tokens(ui).surface).inner_margin(Margin::symmetric(PAD, 0))
}

pub fn top_bar(ui: &mut Ui, cx: Cx) {
    Panel::top("top")
        .exact_size(46.0)
        .frame(bar_frame(ui))
        .show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                ui.label(RichText::new("Schemalab").font(theme::strong(14.0)));
                egui::Popup::menu(&kit::icon_button(ui, Icon::Menu, "Menu"))
                    .show(|ui| menus(ui, cx));
                if let Some(screen) = kit::tabs(ui, cx.session.layout.screen, Screen::VARIANTS) {
                    cx.arrange(LayoutChange::Screen(screen));
                }
                kit::right(ui, |ui| {
                    wallet_button(ui, cx);
                    // Each of the rest is also in the menu, and gives way when the wallet needs the room.
                    if ui.available_width() > 230.0 {
                        conveniences(ui, cx);
                    }
                });
            });
        });
}

fn conveniences(ui: &mut Ui, cx: Cx) {
    let label = if ui.available_width() > 330.0 {
        "Search commands"
    } else {
        "Search"
    };
    let search = Button::new(RichText::new(label).color(tokens(ui).muted));
    if ui
        .add(search.shortcut_text(ui.ctx().format_shortcut(&menu::PALETTE)))
        .clicked()
    {
        cx.open(Dialog::Palette);
    }
    let icon = if ui.visuals().dark_mode {
        Icon::Sun
    } else {
        Icon::Moon
    };
    if kit::icon_button(ui, icon, "Switch dark and light").clicked() {
        cx.send(Command::Window(WindowCommand::ToggleTheme));
    }
    if !cx.session.is_tour
        && kit::tab(ui, false, "Tour")
            .on_hover_text("Five minutes, offline, on simulated data")
            .clicked()
    {
        cx.send(Command::Window(WindowCommand::ToggleTour));
    }
}

fn menus(ui: &mut Ui, cx: Cx) {
    for group in menu::groups(cx.session) {
        ui.menu_button(group.name, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            egui::ScrollArea::vertical()
                .max_height(ui.content_rect().height() - 80.0)
                .show(ui, |ui| {
                    for entry in group.entries {
                        let button =
                            Button::new(&entry.label).shortcut_text(entry.shortcut_text(ui.ctx()));
                        if ui.add_enabled(entry.command.is_some(), button).clicked()
                            && let Some(command) = entry.command
                        {
                            cx.send(command);
                        }
                    }
                });
        });
    }
}

fn wallet_button(ui: &mut Ui, cx: Cx) {
    let purse = cx.session.purse_of(cx.session.documents.current());
    let button = match cx.session.balance(purse) {
        None => return,
        Some(Err(_)) => Button::new(RichText::new("Wallet unavailable").color(tokens(ui).bad)),
        Some(Ok(balance)) => {
            let mut rest = String::new();
            if balance.held > Money::ZERO {
                rest += &format!("· {} held ", balance.held);
            }
            if balance.possibly_billed > Money::ZERO {
                rest += &format!("· ≈ {} possibly billed", balance.possibly_billed);
            }
            let available = kit::strong(balance.available().whole_cents().to_string());
            Button::new((
                purse.label(),
                available,
                RichText::new(rest).color(tokens(ui).muted),
            ))
        }
    };
    if ui.add(button).clicked() {
        cx.open(Dialog::Wallet(purse));
    }
}

pub fn status_bar(ui: &mut Ui, cx: Cx) {
    let (session, document) = (cx.session, cx.session.documents.current());
    let place = match (&document.file.path, session.documents.folder()) {
        (Some(path), folder) => {
            let inside = folder.and_then(|folder| path.strip_prefix(folder).ok());
            inside.map_or_else(
                || crate::workspace::file_name(path),
                |inside| inside.display().to_string(),
            )
        }
        (None, _) if document.file.is_example => format!("{} · example", document.name),
        (None, _) => document.name.clone(),
    };
    let state = match &document.file.path {
        _ if document.is_dirty() => " · unsaved changes",
        Some(_) if document.is_ready() => " · saved",
        _ => "",
    };
    Panel::bottom("status")
        .exact_size(26.0)
        .frame(bar_frame(ui))
        .show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                ui.spacing_mut().item_spacing.x = 18.0;
                kit::caption(ui, format!("{place}{state}"));
                if let Some(analysis) = &document.analysis {
                    kit::caption(ui, analysis.draft);
                }
                if let Some(file) = &document.lab().case_file {
                    kit::caption(ui, format!("cases from {}", file.path));
                }
                kit::right(ui, |ui| {
                    if session
                        .catalog()
                        .is_some_and(|catalog| !catalog.settings.keep_history)
                    {
                        kit::caption(ui, "History is off");
                    }
                    let passing = session
                        .messages
                        .all()
                        .iter()
                        .rfind(|message| !message.is_pressing());
                    if let Some(Err(why)) =
                        session.overview.latest().map(|overview| &overview.catalog)
                    {
                        kit::truncated(ui, RichText::new(why).small().color(tokens(ui).bad));
                    } else if let Some(message) = passing {
                        kit::truncated(
                            ui,
                            RichText::new(&message.text).color(message.tone.color(ui)),
                        );
                    }
                });
            });
        });
}

/// Each takes a line of its own, and so covers nothing.
pub fn pressing_messages(ui: &mut Ui, cx: Cx) {
    for message in cx
        .session
        .messages
        .all()
        .iter()
        .rev()
        .filter(|message| message.is_pressing())
    {
        let frame = kit::flat(Tone::wash(message.tone, ui)).inner_margin(Margin::symmetric(PAD, 6));
        Panel::bottom(("message", &message.text))
            .frame(frame)
            .show(ui, |ui| {
                ui.horizontal(|ui| {
                    let width = ui.available_width() - 32.0;
                    ui.vertical(|ui| {
                        ui.set_width(width);
                        ui.add_space(2.0);
                        ui.label(&message.text);
                    });
                    if kit::icon_button(ui, Icon::X, "Dismiss").clicked() {
                        cx.send(Command::Dismiss(message.text.clone()));
                    }
                });
            });
    }
}
