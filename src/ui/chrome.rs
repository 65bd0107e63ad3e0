//! What surrounds every screen: the top bar with its menus, the status bar, and messages.

use eframe::egui::{self, Align2, Button, Margin, Panel, RichText, Ui};
use lucide_icons::Icon;

use super::app::Bench;
use super::command::{Command, MENUS, SCREENS};
use super::shell::Shell;
use super::theme::{self, Tone, tokens};
use super::widgets::{self as w, PAD};
use crate::run::Money;

const TOAST_SECONDS: f64 = 5.0;

pub fn top_bar(ui: &mut Ui, bench: &mut Bench, is_touring: bool) {
    let frame = w::flat(tokens(ui).surface).inner_margin(Margin::symmetric(PAD, 0));
    let is_wide = ui.available_width() > 1180.0;
    Panel::top("top")
        .exact_size(46.0)
        .frame(frame)
        .show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                ui.label(RichText::new("Schemalab").font(theme::strong(14.0)));
                ui.add_space(6.0);
                egui::Popup::menu(&w::icon_button(ui, Icon::Menu, "Menu"))
                    .show(|ui| menus(ui, &mut bench.shell));
                ui.add_space(2.0);
                w::tabs(ui, &mut bench.screen, &SCREENS);
                w::right(ui, |ui| {
                    wallet_button(ui, bench);
                    // Each of the rest is also in the menu, and gives way when the wallet needs the room.
                    if ui.available_width() < 230.0 {
                        return;
                    }
                    let search = Button::new(
                        RichText::new(if is_wide { "Search commands" } else { "Search" })
                            .color(tokens(ui).muted),
                    );
                    if ui
                        .add(search.shortcut_text(Command::Palette.shortcut_text(ui.ctx())))
                        .clicked()
                    {
                        bench.shell.commands.push(Command::Palette);
                    }
                    let icon = if ui.visuals().dark_mode {
                        Icon::Sun
                    } else {
                        Icon::Moon
                    };
                    if w::icon_button(ui, icon, "Switch dark and light").clicked() {
                        bench.shell.commands.push(Command::ToggleTheme);
                    }
                    if !is_touring
                        && w::tab(ui, false, "Tour")
                            .on_hover_text("Five minutes, offline, on simulated data")
                            .clicked()
                    {
                        bench.shell.commands.push(Command::Tour);
                    }
                });
            });
        });
}

fn menus(ui: &mut Ui, shell: &mut Shell) {
    for (name, entries) in MENUS {
        ui.menu_button(name, |ui| {
            for entry in entries {
                if ui
                    .add(
                        Button::new(entry.label)
                            .shortcut_text(entry.command.shortcut_text(ui.ctx())),
                    )
                    .clicked()
                {
                    shell.commands.push(entry.command);
                }
            }
        });
    }
}

fn wallet_button(ui: &mut Ui, bench: &mut Bench) {
    let purse = bench.documents.current().purse(&bench.shell);
    let Some(overview) = bench.shell.overview.clone() else {
        return;
    };
    let muted = |text: String| RichText::new(text).color(tokens(ui).muted);
    let button = match overview.balance(purse) {
        Ok(balance) => {
            let unbilled = (balance.possibly_billed > Money::ZERO)
                .then(|| format!(" · ≈ {} possibly billed", balance.possibly_billed));
            let rest = muted(format!(
                "· {} held{}",
                balance.held,
                unbilled.unwrap_or_default()
            ));
            Button::new((
                purse.label(),
                w::strong(balance.available().to_string()),
                rest,
            ))
        }
        Err(_) => Button::new(RichText::new("Wallet unavailable").color(Tone::Bad.color(ui))),
    };
    if ui.add(button).clicked() {
        bench.shell.commands.push(Command::Wallet);
    }
}

pub fn status_bar(ui: &mut Ui, bench: &mut Bench) {
    let frame = w::flat(tokens(ui).surface).inner_margin(Margin::symmetric(PAD, 0));
    Panel::bottom("status")
        .exact_size(26.0)
        .frame(frame)
        .show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                ui.spacing_mut().item_spacing.x = 18.0;
                let folder = bench.documents.folder.clone().unwrap_or_default();
                let document = bench.documents.current();
                let place = match &document.path {
                    Some(path) => path
                        .strip_prefix(&folder)
                        .unwrap_or(path)
                        .display()
                        .to_string(),
                    None if document.is_example => format!("{} · example", document.name),
                    None => document.name.clone(),
                };
                let state = match (document.is_dirty(), &document.path) {
                    (true, _) => " · unsaved changes",
                    (false, Some(_)) => " · saved",
                    (false, None) => "",
                };
                w::caption(ui, format!("{place}{state}"));
                if let Some(analysis) = document
                    .analysis
                    .as_ref()
                    .filter(|analysis| analysis.parsed.is_ok())
                {
                    w::caption(ui, analysis.draft);
                }
                w::right(ui, |ui| {
                    match bench
                        .shell
                        .overview
                        .as_ref()
                        .map(|overview| &overview.catalog)
                    {
                        Some(Err(error)) => drop(
                            ui.add(
                                egui::Label::new(
                                    RichText::new(error).small().color(Tone::Bad.color(ui)),
                                )
                                .truncate(),
                            ),
                        ),
                        Some(Ok(catalog)) if !catalog.settings.keep_history => {
                            drop(w::caption(ui, "History is off"))
                        }
                        _ => {}
                    }
                });
            });
        });
}

/// Errors stay until they are dismissed; the rest leave by themselves.
pub fn toasts(ui: &mut Ui, shell: &mut Shell) {
    let now = ui.input(|input| input.time);
    shell.toasts.retain_mut(|toast| {
        toast.tone == Tone::Bad || now - *toast.since.get_or_insert(now) < TOAST_SECONDS
    });
    if shell.toasts.is_empty() {
        return;
    }
    if let Some(since) = shell.toasts.iter().find_map(|toast| toast.since) {
        ui.request_repaint_after_secs((since + TOAST_SECONDS - now) as f32);
    }
    let area = egui::Area::new(egui::Id::unique("toasts"))
        .order(egui::Order::Tooltip)
        .anchor(Align2::RIGHT_BOTTOM, [-16.0, -40.0]);
    area.show(ui.ctx(), |ui| {
        ui.set_width(380.0);
        shell.toasts.retain(|toast| {
            let frame = egui::Frame::popup(ui.style())
                .fill(toast.tone.wash(ui))
                .inner_margin(10);
            let shown = frame.show(ui, |ui| {
                ui.horizontal(|ui| {
                    w::sized(ui, 324.0, |ui| ui.label(&toast.text));
                    w::icon_button(ui, Icon::X, "Dismiss").clicked()
                })
            });
            !shown.inner.inner
        });
    });
}
