//! Choosing a provider and a model.

use eframe::egui::{self, PopupCloseBehavior, Ui};
use indexmap::IndexSet;
use lucide_icons::Icon;

use super::context::Cx;
use crate::engine;
use crate::provider::catalog::{Catalog, Choice};
use crate::provider::{presets, rehearsal};
use crate::run::Backend;
use crate::ui::kit::{self, Item, ROW_HEIGHT};
use crate::ui::state::command::{Command, FileCommand, StoredChange};
use crate::ui::state::dialog::{Dialog, Purpose};
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;

const LIST_HEIGHT: f32 = 348.0;

pub fn provider_label(name: &str) -> &str {
    presets::find(name).map_or(name, |preset| &preset.label)
}

/// The document's own route.
pub fn own(ui: &mut Ui, cx: Cx, document: &Document) {
    if let Some(choice) = picker(ui, cx, document, &document.choice(), None) {
        cx.edit_lab(document, LabEdit::Route(choice));
    }
}

/// Its own, and the others that an experiment also runs on.
pub fn several(ui: &mut Ui, cx: Cx, document: &Document) {
    kit::caption(ui, "Routes");
    own(ui, cx, document);
    let mut settings = cx.session.experiment_settings.clone();
    for (index, choice) in cx
        .session
        .experiment_settings
        .other_routes
        .iter()
        .enumerate()
    {
        kit::line(ui, |ui| {
            let picked = kit::sized(ui, ui.available_width() - 32.0, |ui| {
                picker(ui, cx, document, choice, Some(index + 2))
            });
            if let Some(picked) = picked {
                settings.other_routes[index] = picked;
            }
            if kit::icon_button(ui, Icon::X, &format!("Remove route {}", index + 2)).clicked() {
                settings.other_routes.remove(index);
            }
        });
    }
    if kit::link(ui, "+ Add a route").clicked() {
        settings.other_routes.push(Choice::new("rehearsal", None));
    }
    if settings != cx.session.experiment_settings {
        cx.send(Command::Experiments(Box::new(settings)));
    }
}

/// The route that may write descriptions for a search.
pub fn writer(ui: &mut Ui, cx: Cx, document: &Document, writer: &mut Option<Choice>) {
    let Some(choice) = writer.clone() else {
        if kit::link(ui, "+ Add a writer").clicked() {
            *writer = Some(document.choice());
        }
        return;
    };
    kit::caption(ui, "Writer");
    kit::line(ui, |ui| {
        if let Some(picked) = kit::sized(ui, ui.available_width() - 32.0, |ui| {
            picker(ui, cx, document, &choice, Some(2))
        }) {
            *writer = Some(picked);
        }
        if kit::icon_button(ui, Icon::X, "Remove the writer").clicked() {
            *writer = None;
        }
    });
}

/// A button that opens the providers beside their models. Only the document's own route has no `number`.
fn picker(
    ui: &mut Ui,
    cx: Cx,
    document: &Document,
    choice: &Choice,
    number: Option<usize>,
) -> Option<Choice> {
    let catalog = cx.session.catalog()?;
    let backend = catalog
        .entry(&choice.provider)
        .ok()
        .map(|(_, preset)| preset.backend);
    let model = choice
        .model
        .clone()
        .or(catalog.default_model(&choice.provider))
        .unwrap_or("choose a model".into());
    let short_model = match backend {
        Some(Backend::Local) => model
            .rsplit(['/', '\\'])
            .find(|part| !part.is_empty())
            .unwrap_or(&model)
            .trim_end_matches("-Instruct"),
        _ => &model,
    };
    let name = number.map_or("Route".into(), |number| format!("Route {number}"));
    let provider = provider_label(&choice.provider);
    let button = kit::opener(ui, &name, format!("{provider} · {short_model}"), false)
        .on_hover_text(format!("{provider} · {model}"));

    let mut picked = None;
    egui::Popup::menu(&button)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .show(|ui| {
            ui.horizontal_top(|ui| {
                kit::sized(ui, 170.0, |ui| {
                    picked = providers(ui, catalog, choice);
                    if kit::link(ui, "Set up providers…").clicked() {
                        cx.open(Dialog::Providers(document.id));
                        ui.close();
                    }
                });
                kit::sized(ui, 420.0, |ui| {
                    let is_new_list = button.clicked() || picked.is_some();
                    if let Some(model) = models(ui, cx, catalog, choice, &model, is_new_list) {
                        picked = Some(Choice::new(&choice.provider, Some(&model)));
                        ui.close();
                    }
                    more_models(
                        ui,
                        cx,
                        choice,
                        backend,
                        number.is_none().then_some(document),
                    );
                });
            });
        });
    picked
}

fn providers(ui: &mut Ui, catalog: &Catalog, choice: &Choice) -> Option<Choice> {
    let names = catalog.names();
    let mut picked = None;
    kit::tall(ui, LIST_HEIGHT + 34.0, |ui| {
        kit::rows(ui, "providers", ROW_HEIGHT, names.len(), |ui, index| {
            let is_chosen = choice.provider == names[index];
            if Item::new(provider_label(names[index]), "", is_chosen)
                .show(ui)
                .clicked()
                && !is_chosen
            {
                picked = Some(Choice::new(names[index], None));
            }
        });
    });
    picked
}

/// A search box over the provider's known models, which also takes an id that is not among them.
fn models(
    ui: &mut Ui,
    cx: Cx,
    catalog: &Catalog,
    choice: &Choice,
    current: &str,
    is_new_list: bool,
) -> Option<String> {
    let id = egui::Id::unique("model search");
    let mut typed: String = if is_new_list {
        String::new()
    } else {
        ui.data(|data| data.get_temp(id)).unwrap_or_default()
    };
    let search = ui
        .add(kit::text_box(&mut typed, "Search, or type a model's id"))
        .accessible_name("Search models");
    let is_entered = kit::was_entered(&search);
    search.request_focus();
    ui.data_mut(|data| data.insert_temp(id, typed.clone()));

    let (default, prices) = (
        catalog.default_model(&choice.provider),
        catalog.priced_models(&choice.provider),
    );
    let mut known: IndexSet<&str> = default.iter().map(String::as_str).collect();
    match choice.provider.as_str() {
        "rehearsal" => known.extend(rehearsal::MODELS),
        "local" => known.extend(engine::MODELS.iter().map(|model| model.id)),
        _ => {}
    }
    known.extend(
        cx.session
            .listed_models
            .get(&choice.provider)
            .into_iter()
            .flatten()
            .map(String::as_str),
    );
    known.extend(prices.keys());
    let (typed, wanted) = (typed.trim(), typed.trim().to_lowercase());
    known.retain(|model| model.to_lowercase().contains(&wanted));
    let is_exact = known.contains(typed);
    let is_own = !typed.is_empty() && known.insert(typed);

    let mut picked = None;
    if is_entered {
        picked = if is_exact {
            Some(typed)
        } else {
            known.first().copied()
        };
    }
    kit::tall(ui, LIST_HEIGHT, |ui| {
        kit::rows(ui, "models", ROW_HEIGHT, known.len(), |ui, index| {
            let model = known[index];
            let note = match prices.get(model) {
                _ if is_own && model == typed => "use this id".into(),
                Some(price) => format!("{} / {}", price.input, price.output),
                None => String::new(),
            };
            let offered = engine::MODELS
                .iter()
                .find(|offered| choice.provider == "local" && offered.id == model);
            let note = offered.map_or(note, engine::Offered::in_words);
            if Item::new(
                offered.map_or(model, engine::Offered::name),
                &note,
                model == current,
            )
            .show(ui)
            .clicked()
            {
                picked = Some(model);
            }
        });
    });
    picked.map(str::to_owned)
}

fn more_models(
    ui: &mut Ui,
    cx: Cx,
    choice: &Choice,
    backend: Option<Backend>,
    owner: Option<&Document>,
) {
    match backend {
        Some(Backend::Local) => kit::buttons(ui, |ui| {
            kit::caption(
                ui,
                "Time and F1: a short extraction behind 8 examples, on two cores. Or type any Llama repository on Hugging Face.",
            );
            if let Some(document) = owner
                && kit::link(ui, "Choose a folder…").clicked()
            {
                cx.send(Command::Files(FileCommand::Ask(Purpose::ModelFolder(
                    document.id,
                ))));
                ui.close();
            }
        }),
        Some(Backend::Rehearsal) => {
            kit::caption(ui, "Simulated. The name chooses how the call ends.");
        }
        _ => {
            if kit::link(ui, "Ask the provider for its list").clicked() {
                cx.send(Command::Stored(StoredChange::ListModels(
                    choice.provider.clone(),
                )));
            }
        }
    }
}
