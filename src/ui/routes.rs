//! Choosing a provider and a model.

use eframe::egui::{self, PopupCloseBehavior, Ui};
use lucide_icons::Icon;

use super::command::Command;
use super::shell::Shell;
use super::theme::{Tone, tokens};
use super::widgets::{self as w, Cell};

use crate::provider::catalog::Choice;

use crate::provider::{presets, rehearsal};
use crate::run::Backend;
use crate::schema::text::counted;

const MOST_LISTED: usize = 200;

pub fn provider_label(name: &str) -> &str {
    presets::find(name).map_or(name, |preset| &preset.label)
}

/// The two controls side by side. Gives true when the user asks for a model in a folder.
pub fn picker(ui: &mut Ui, shell: &mut Shell, choice: &mut Choice, suffix: &str) -> bool {
    let Some(catalog) = shell.catalog() else {
        return false;
    };
    let mut wants_folder = false;
    w::line(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        w::sized(
            ui,
            (ui.available_width() * 0.36).clamp(104.0, 170.0),
            |ui| {
                let shown = provider_label(&choice.provider).to_owned();
                w::menu(ui, &format!("Provider{suffix}"), &shown, |ui| {
                    ui.spacing_mut().item_spacing.y = 0.0;
                    for name in catalog.names() {
                        if ui
                            .selectable_label(choice.provider == name, provider_label(name))
                            .clicked()
                            && choice.provider != name
                        {
                            *choice = Choice::new(name, None);
                        }
                    }
                    ui.separator();
                    if ui.selectable_label(false, "Set up providers…").clicked() {
                        shell.commands.push(Command::Providers);
                    }
                })
            },
        );
        let default = catalog.default_model(&choice.provider);
        let wire = catalog
            .entry(&choice.provider)
            .ok()
            .map(|(_, preset)| preset.backend);
        let shown = choice
            .model
            .clone()
            .or(default.clone())
            .unwrap_or("Choose a model".into());
        let short = if wire == Some(Backend::Local) {
            shown
                .rsplit(['/', '\\'])
                .find(|part| !part.is_empty())
                .unwrap_or(&shown)
        } else {
            &shown
        };
        let chevron = egui::RichText::new(Icon::ChevronDown.unicode()).color(tokens(ui).muted);
        let button = egui::Button::new(short)
            .right_text(chevron)
            .truncate()
            .min_size(egui::vec2(ui.available_width(), 0.0));
        let button = ui
            .add(button)
            .accessible_name(format!("Model{suffix}"))
            .on_hover_text(&shown);
        egui::Popup::menu(&button)
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
            .show(|ui| {
                ui.set_width(400.0);
                let prices = catalog.priced_models(&choice.provider);
                let mut known: Vec<&str> = default.iter().map(String::as_str).collect();
                known.extend(
                    rehearsal::MODELS
                        .iter()
                        .filter(|_| wire == Some(Backend::Rehearsal)),
                );
                known.extend(
                    shell
                        .listed_models
                        .get(&choice.provider)
                        .into_iter()
                        .flatten()
                        .map(String::as_str),
                );
                known.extend(prices.keys());
                let price = |model: &str| {
                    prices
                        .get(model)
                        .map(|price| format!("{} / {}", price.input, price.output))
                        .unwrap_or_default()
                };
                if let Some(model) = model_list(ui, button.clicked(), known, &shown, price) {
                    choice.model = Some(model);
                    ui.close();
                }
                match wire {
                    Some(Backend::Local) => {
                        w::caption(
                            ui,
                            "Type any Llama-architecture repository on Hugging Face, or",
                        );
                        wants_folder = w::link(ui, "choose a folder…").clicked();
                    }
                    Some(Backend::Rehearsal) => drop(w::caption(
                        ui,
                        "Simulated. The name chooses how the call ends.",
                    )),
                    _ if w::link(ui, "Ask the provider for its list").clicked() => {
                        ask_for_list(shell, &choice.provider)
                    }
                    _ => {}
                }
            });
    });
    wants_folder
}

/// A search box over `known` that also takes an id that is not among them.
fn model_list(
    ui: &mut Ui,
    just_opened: bool,
    mut known: Vec<&str>,
    current: &str,
    price: impl Fn(&str) -> String,
) -> Option<String> {
    let id = egui::Id::unique("model search");
    let mut typed: String = ui
        .data(|data| data.get_temp(id))
        .filter(|_| !just_opened)
        .unwrap_or_default();
    let search = ui
        .add(w::text_box(&mut typed, "Search, or type an id"))
        .accessible_name("Search models");
    let entered = search.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
    search.request_focus();
    ui.data_mut(|data| data.insert_temp(id, typed.clone()));
    let (typed, mut seen) = (typed.trim(), std::collections::HashSet::new());
    known.retain(|model| {
        model.to_lowercase().contains(&typed.to_lowercase()) && seen.insert(*model)
    });
    known.truncate(MOST_LISTED);
    let own = (!typed.is_empty() && !known.contains(&typed)).then_some(typed);
    let mut chosen = known
        .iter()
        .copied()
        .find(|model| *model == typed)
        .or(known.first().copied())
        .or(own)
        .filter(|_| entered);
    egui::ScrollArea::vertical()
        .max_height(300.0)
        .min_scrolled_height(300.0)
        .show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for model in known.iter().copied().chain(own) {
                let note = if Some(model) == own {
                    "use this id".into()
                } else {
                    price(model)
                };
                if w::row(
                    ui,
                    model == current,
                    &[
                        Cell(0.0, model, tokens(ui).text),
                        Cell(-104.0, &note, tokens(ui).muted),
                    ],
                )
                .clicked()
                {
                    chosen = Some(model);
                }
            }
        });
    chosen.map(str::to_owned)
}

pub fn ask_for_list(shell: &Shell, provider: &str) {
    let (provider, choice) = (provider.to_owned(), Choice::new(provider, None));
    shell.spawn(
        async move |gateway| gateway.list_models(choice).await,
        move |bench, listed| match listed {
            Ok(models) => {
                bench.shell.say(
                    Tone::Good,
                    format!(
                        "{} answered with {}.",
                        provider_label(&provider),
                        counted(models.len(), "model")
                    ),
                );
                bench.shell.listed_models.insert(provider, models);
            }
            Err(why) => bench.shell.say(Tone::Bad, why),
        },
    );
}

/// The schema's own route, and with `several` the others that an experiment also runs on.
pub fn list(
    ui: &mut Ui,
    shell: &mut Shell,
    document: &mut super::document::Document,
    several: bool,
) {
    w::caption(
        ui,
        if several {
            "Routes"
        } else {
            "Provider and model"
        },
    );
    let mut own = document.choice();
    if picker(ui, shell, &mut own, "") {
        super::files::choose(shell, super::files::Purpose::ModelFolder(document.id));
    }
    if own != document.choice() {
        if let Some(model) = own.model.clone().filter(|_| own.provider == "local") {
            super::files::allow_model_folder(shell, model);
        }
        document.edit_lab(|lab| (lab.provider, lab.model) = (Some(own.provider), own.model));
    }
    if !several {
        return;
    }
    let mut others = std::mem::take(&mut shell.other_routes);
    let mut number = 1;
    others.retain_mut(|choice| {
        number += 1;
        let row = w::line(ui, |ui| {
            w::sized(ui, ui.available_width() - 32.0, |ui| {
                picker(ui, shell, choice, &format!(" {number}"))
            });
            w::icon_button(ui, Icon::X, &format!("Remove route {number}")).clicked()
        });
        !row.inner
    });
    if w::link(ui, "+ Add a route").clicked() {
        others.push(Choice::new("rehearsal", None));
    }
    shell.other_routes = others;
}
