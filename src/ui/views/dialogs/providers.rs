//! Setting providers up: URL, key, dialect, headers and prices.

use eframe::egui::{self, Button, Ui};
use lucide_icons::Icon;

use super::frame::{finish, height};
use crate::provider::catalog::{Catalog, Choice};
use crate::provider::environment::is_variable_name;
use crate::provider::presets::{self, Preset};
use crate::provider::prices::PUBLIC_PRICE_FILE;
use crate::provider::settings::SavedProvider;
use crate::run::Backend;
use crate::schema::Dialect;
use crate::schema::text::listed;
use crate::ui::kit::{self, Cell, Column, Item, ROW_HEIGHT, Table, tokens};
use crate::ui::state::command::{Action, Command, StoredChange};
use crate::ui::state::dialog::{Dialog, Question};
use crate::ui::state::document::Document;
use crate::ui::state::edit::{Edit, LabEdit};
use crate::ui::state::session::ProviderWork;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::price;
use crate::ui::views::routes::provider_label;
use crate::wire::Wire;

#[derive(Default)]
pub struct ProvidersDialog {
    entry: SavedProvider,
    is_new: bool,
    /// It has been sent to be saved, so the session's outcome is about it.
    is_submitted: bool,
    key: String,
    /// Each header's name, with the variable that holds its value.
    headers: Vec<(String, String)>,
    /// The model whose price is being edited.
    priced: String,
}

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document, dialog: &mut Option<ProvidersDialog>) {
    let catalog = match cx
        .session
        .overview
        .latest()
        .map(|overview| &overview.catalog)
    {
        Some(Ok(catalog)) => catalog,
        Some(Err(why)) => return kit::notice(ui, Tone::Bad, why),
        None => return,
    };
    let dialog = dialog.get_or_insert_with(|| ProvidersDialog::new(catalog, &document.choice()));
    if dialog.is_submitted && catalog.entry(&dialog.entry.name).is_ok() {
        dialog.is_new = false;
    }
    let height = height(ui, 540.0, 40.0);
    ui.horizontal_top(|ui| {
        ui.set_height(height);
        kit::sized(ui, 180.0, |ui| dialog.list(ui, catalog, height));
        ui.add_space(8.0);
        ui.vertical(|ui| {
            let area = egui::ScrollArea::vertical()
                .min_scrolled_height(height)
                .max_height(height)
                .auto_shrink(false);
            area.show(ui, |ui| match presets::find(&dialog.entry.preset) {
                Some(preset) if preset.backend.is_in_process() => built_in(ui, cx, catalog, preset),
                Some(preset) => {
                    dialog.form(ui, preset);
                    dialog.buttons(ui, cx, catalog, document);
                    ui.separator();
                    dialog.prices(ui, cx, catalog);
                }
                None => {}
            });
        });
    });
}

fn optional_text(ui: &mut Ui, name: &str, value: &mut Option<String>, hint: &str) {
    let mut text = value.clone().unwrap_or_default();
    kit::text_field(ui, name, &mut text, hint);
    *value = Some(text.trim().to_owned()).filter(|text| !text.is_empty());
}

impl ProvidersDialog {
    /// Opens on the chosen provider; on a new one of that name if there is none yet.
    fn new(catalog: &Catalog, choice: &Choice) -> Self {
        let known = catalog.entry(&choice.provider).ok().map(|(saved, _)| saved);
        let is_new = known.is_none();
        let entry = known.unwrap_or(SavedProvider {
            name: choice.provider.clone(),
            preset: "openai".into(),
            ..Default::default()
        });
        let priced = choice
            .model
            .clone()
            .or_else(|| catalog.default_model(&entry.name))
            .unwrap_or_default();
        Self {
            headers: entry.headers.clone().into_iter().collect(),
            entry,
            is_new,
            priced,
            ..Self::default()
        }
    }

    fn list(&mut self, ui: &mut Ui, catalog: &Catalog, height: f32) {
        if ui
            .add_sized([ui.available_width(), 28.0], Button::new("Add a provider"))
            .clicked()
        {
            *self = Self::new(catalog, &Choice::default());
        }
        let names = catalog.names();
        kit::tall(ui, height - 40.0, |ui| {
            kit::rows(ui, "providers", ROW_HEIGHT, names.len(), |ui, index| {
                let name = names[index];
                let note = if catalog.settings.provider(name).is_some() {
                    "saved"
                } else {
                    ""
                };
                if Item::new(
                    provider_label(name),
                    note,
                    !self.is_new && name == self.entry.name,
                )
                .show(ui)
                .clicked()
                {
                    *self = Self::new(catalog, &Choice::new(name, None));
                }
            });
        });
    }

    fn form(&mut self, ui: &mut Ui, preset: &Preset) {
        let entry = &mut self.entry;
        if self.is_new {
            let hosted = presets::all()
                .iter()
                .filter(|preset| !preset.backend.is_in_process());
            let hosted: Vec<_> = hosted
                .map(|preset| (preset.name.clone(), preset.label.as_str()))
                .collect();
            ui.columns(2, |columns| {
                self.is_submitted &= !kit::text_field(
                    &mut columns[0],
                    "Provider name",
                    &mut entry.name,
                    "company-gateway",
                )
                .changed();
                kit::choice(&mut columns[1], "Speaks as", &mut entry.preset, &hosted);
            });
        }
        let example = if matches!(
            preset.backend,
            Backend::Http(Wire::Bedrock | Wire::Anthropic)
        ) {
            "https://host"
        } else {
            "https://host/v1"
        };
        optional_text(
            ui,
            "Base URL",
            &mut entry.base_url,
            preset.base_url.as_deref().unwrap_or(example),
        );
        ui.columns(2, |columns| {
            let hint = if entry.key_in_keychain {
                "kept in the keychain"
            } else {
                "goes to the keychain"
            };
            kit::field(&mut columns[0], "Key", |ui| {
                ui.add(kit::text_box(&mut self.key, hint).password(true))
            });
            optional_text(
                &mut columns[1],
                "Or the variable that holds it",
                &mut entry.key_variable,
                "MY_GATEWAY_KEY",
            );
        });
        if !preset.key_variables.is_empty() {
            let (variables, label) = (listed(&preset.key_variables), &preset.label);
            kit::caption(
                ui,
                format!(
                    "{variables} is used for {label}'s own host only. A saved key is cleared when the host changes."
                ),
            );
        }
        ui.columns(2, |columns| {
            optional_text(
                &mut columns[0],
                "Default model",
                &mut entry.model,
                preset.model.as_deref().unwrap_or_default(),
            );
            let unset = if entry.base_url.is_none() && preset.dialect.is_some() {
                "the provider's own"
            } else {
                "unknown"
            };
            let mut dialects = vec![(None, unset)];
            dialects.extend(Dialect::ALL.map(|dialect| (Some(dialect), dialect.label())));
            kit::choice(
                &mut columns[1],
                "Dialect behind it",
                &mut entry.dialect,
                &dialects,
            );
        });
        if preset.backend == Backend::Http(Wire::Bedrock) {
            ui.columns(2, |columns| {
                optional_text(
                    &mut columns[0],
                    "AWS profile, instead of a key",
                    &mut entry.aws_profile,
                    "from the environment",
                );
                optional_text(
                    &mut columns[1],
                    "AWS region",
                    &mut entry.aws_region,
                    "from the environment",
                );
            });
        }
        self.headers_ui(ui);
    }

    fn headers_ui(&mut self, ui: &mut Ui) {
        let mut removed = None;
        for (index, (name, variable)) in self.headers.iter_mut().enumerate() {
            let number = index + 1;
            kit::line(ui, |ui| {
                let width = (ui.available_width() - 44.0) / 2.0;
                kit::sized(ui, width, |ui| ui.add(kit::text_box(name, "Header name")))
                    .accessible_name(format!("Name of header {number}"));
                let value = kit::text_box(variable, "Variable that holds its value");
                kit::sized(ui, width, |ui| ui.add(value))
                    .accessible_name(format!("Variable of header {number}"));
                if kit::icon_button(ui, Icon::X, &format!("Remove header {number}")).clicked() {
                    removed = Some(index);
                }
            });
        }
        if let Some(index) = removed {
            self.headers.remove(index);
        }
        if kit::link(ui, "+ Add a header").clicked() {
            self.headers.push(Default::default());
        }
    }

    /// What stands in the way of saving. A key pasted where a variable's name belongs must not reach the file.
    fn objection(&self, catalog: &Catalog) -> Option<&'static str> {
        let name = &self.entry.name;
        let mut variables = self
            .entry
            .key_variable
            .iter()
            .chain(self.headers.iter().map(|(_, variable)| variable));
        if name.is_empty() || name.contains([':', ' ']) {
            Some("Give it a name, without spaces or colons.")
        } else if self.is_new && catalog.entry(name).is_ok() {
            Some("That name is taken.")
        } else if !variables.all(|name| is_variable_name(name)) {
            Some(
                "A variable's name has only capitals, digits and _. A key itself goes in the Key box.",
            )
        } else {
            None
        }
    }

    fn buttons(&mut self, ui: &mut Ui, cx: Cx, catalog: &Catalog, document: &Document) {
        let (objection, name, work) = (
            self.objection(catalog),
            self.entry.name.clone(),
            &cx.session.provider_work,
        );
        kit::buttons(ui, |ui| {
            let is_ready = objection.is_none() && !matches!(work, ProviderWork::Working);
            if ui.add_enabled(is_ready, kit::primary(ui, "Save")).clicked() {
                self.save(cx, false);
            }
            if ui
                .add_enabled(is_ready, Button::new("Test connection"))
                .clicked()
            {
                self.save(cx, true);
            }
            if !self.is_new
                && document.choice().provider != name
                && ui.button(format!("Use for {}", document.name)).clicked()
            {
                let edit = Edit::Lab(LabEdit::Route(Choice::new(&name, None)));
                finish(cx, Command::On(document.id, Action::Edit(edit)));
            }
            if !self.is_new
                && catalog.settings.provider(&name).is_some()
                && ui.button("Remove…").clicked()
            {
                cx.open(Dialog::Confirm(Question::RemoveProvider(name)));
            }
        });
        let (tone, text) = match (objection, work) {
            (Some(objection), _) => (Tone::Quiet, objection),
            (None, ProviderWork::Working) => (Tone::Quiet, "Working…"),
            (None, ProviderWork::Done(Ok(message))) if self.is_submitted => {
                (Tone::Good, message.as_str())
            }
            (None, ProviderWork::Done(Err(message))) if self.is_submitted => {
                (Tone::Bad, message.as_str())
            }
            _ => return,
        };
        kit::toned(ui, tone, text);
    }

    fn save(&mut self, cx: Cx, then_test: bool) {
        let headers = self
            .headers
            .iter()
            .filter(|(name, variable)| !name.trim().is_empty() && !variable.is_empty());
        let headers = headers
            .map(|(name, variable)| (name.trim().to_owned(), variable.clone()))
            .collect();
        let entry = Box::new(SavedProvider {
            headers,
            ..self.entry.clone()
        });
        let key = Some(std::mem::take(&mut self.key)).filter(|key| !key.trim().is_empty());
        self.is_submitted = true;
        cx.send(Command::Stored(StoredChange::SaveProvider {
            entry,
            key,
            then_test,
        }));
    }

    fn prices(&mut self, ui: &mut Ui, cx: Cx, catalog: &Catalog) {
        ui.horizontal(|ui| {
            ui.label(kit::strong("Prices"));
            kit::caption(
                ui,
                format!(
                    "dollars per million tokens; table checked {}",
                    catalog.prices.checked
                ),
            );
            if kit::right(ui, |ui| kit::link(ui, "Refresh the table"))
                .on_hover_text(format!("Fetches {PUBLIC_PRICE_FILE}"))
                .clicked()
            {
                cx.send(Command::Stored(StoredChange::RefreshPrices));
            }
        });
        let prices = catalog.priced_models(&self.entry.name);
        if self.priced.is_empty() && ui.memory(|memory| memory.focused().is_none()) {
            self.priced = self.entry.model.clone().unwrap_or_default();
        }
        kit::line(ui, |ui| {
            let model = kit::text_box(&mut self.priced, "Model id");
            kit::sized(ui, ui.available_width() - 330.0, |ui| ui.add(model))
                .accessible_name("Model to price");
            let model = self.priced.trim();
            price::form(ui, cx, &self.entry.name, model, prices.get(model).copied());
        });
        let (prices, colors): (Vec<_>, _) = (prices.into_iter().collect(), tokens(ui));
        let columns = [Column::flexible("", 1.0), Column::right("", 190.0)];
        Table::new("prices", &columns)
            .at_most(5)
            .show(ui, prices.len(), |row| {
                let (model, price) = prices[row.index];
                let cells = [
                    Cell::new(model, colors.text),
                    Cell::new(
                        format!("{} in, {} out", price.input, price.output),
                        colors.muted,
                    ),
                ];
                if row.fill(model == self.priced, &cells).clicked() {
                    model.clone_into(&mut self.priced);
                }
            });
    }
}

fn built_in(ui: &mut Ui, cx: Cx, catalog: &Catalog, preset: &Preset) {
    ui.heading(&preset.label);
    if preset.backend == Backend::Local {
        ui.label("A small model that runs in this process, with its grammar compiled here. It needs no key, and pays from the practice wallet.");
        kit::caption(
            ui,
            format!("Models are kept in {}", cx.session.models_folder.display()),
        );
        return;
    }
    ui.label("A simulated provider behind the real gateway and wallet. It refuses what Bedrock refuses, takes a set time to compile a new schema, and caches it for 24 hours.");
    kit::caption(ui, "Compile time in seconds");
    let saved = catalog.settings.rehearsal_compile_seconds.to_string();
    let typed = kit::sized(ui, 120.0, |ui| {
        kit::committed(ui, "Compile time in seconds", &saved, "")
    });
    match typed.map(|text| text.trim().parse::<f64>()) {
        Some(Ok(seconds)) if (0.0..=86_400.0).contains(&seconds) => cx.send(Command::Stored(
            StoredChange::RehearsalCompileSeconds(seconds),
        )),
        Some(_) => cx.send(Command::Say(
            Tone::Warn,
            "The compile time is a number of seconds from 0 to 86400.".into(),
        )),
        None => {}
    }
    if ui.button("Make it cold again").clicked() {
        cx.send(Command::Stored(StoredChange::ResetRehearsal));
    }
}
