//! Setting providers up: URL, key, dialect, headers and prices.

use eframe::egui::{self, Ui};
use lucide_icons::Icon;

use super::height;
use crate::provider::catalog::{Catalog, Choice};
use crate::provider::keys::{Kept, is_variable_name};
use crate::provider::presets::{self, Preset};
use crate::provider::prices::{PUBLIC_PRICE_FILE, PriceTable};
use crate::provider::settings::{SavedProvider, Settings};
use crate::run::{Backend, Price};
use crate::schema::Dialect;
use crate::schema::text::{counted, listed};
use crate::ui::command::Command;
use crate::ui::document::Document;
use crate::ui::playground::price_form;
use crate::ui::routes::provider_label;
use crate::ui::shell::Shell;
use crate::ui::tasks::Job;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets::{self as w, Cell};
use crate::wire::Wire;

#[derive(Default)]
pub struct ProvidersDialog {
    entry: SavedProvider,
    is_new: bool,
    key: String,
    headers: Vec<(String, String)>,
    /// The model whose price is being edited.
    priced: String,
    working: Job<Result<String, String>>,
    outcome: Option<Result<String, String>>,
}

fn optional_text(ui: &mut Ui, name: &str, value: &mut Option<String>, hint: &str) {
    let mut text = value.clone().unwrap_or_default();
    w::text_field(ui, name, &mut text, hint);
    *value = Some(text.trim().to_owned()).filter(|text| !text.is_empty());
}

impl ProvidersDialog {
    /// Opens on the chosen provider; on a new one of that name if there is none yet.
    pub fn new(shell: &Shell, choice: &Choice) -> Self {
        let known = shell
            .catalog()
            .and_then(|catalog| catalog.entry(&choice.provider).ok())
            .map(|found| found.0);
        let is_new = known.is_none();
        let entry = known.unwrap_or(SavedProvider {
            name: choice.provider.clone(),
            preset: "openai".into(),
            ..Default::default()
        });
        let priced = choice
            .model
            .clone()
            .or_else(|| shell.catalog()?.default_model(&entry.name))
            .unwrap_or_default();
        Self {
            headers: entry.headers.clone().into_iter().collect(),
            entry,
            is_new,
            priced,
            ..Self::default()
        }
    }

    /// Gives true when it should close.
    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document) -> bool {
        let Some(catalog) = shell.catalog() else {
            shell
                .overview
                .iter()
                .filter_map(|it| it.catalog.as_ref().err())
                .for_each(|why| w::notice(ui, Tone::Bad, why, |_| {}));
            return false;
        };
        if let Some(outcome) = self.working.take() {
            self.is_new &= outcome.is_err() && catalog.entry(&self.entry.name).is_err();
            (self.outcome, shell.stamp) = (Some(outcome), shell.stamp + 1);
        }
        let (height, mut closes) = (height(ui, 540.0, 40.0), false);
        ui.horizontal_top(|ui| {
            ui.set_height(height);
            w::sized(ui, 180.0, |ui| self.list(ui, shell, &catalog, height));
            ui.add_space(8.0);
            ui.vertical(|ui| {
                egui::ScrollArea::vertical()
                    .min_scrolled_height(height)
                    .max_height(height)
                    .auto_shrink(false)
                    .show(ui, |ui| match presets::find(&self.entry.preset) {
                        Some(preset) if preset.backend.is_in_process() => {
                            built_in(ui, shell, &catalog, preset)
                        }
                        Some(preset) => closes = self.form(ui, shell, &catalog, preset, document),
                        None => {}
                    });
            });
        });
        closes
    }

    fn list(&mut self, ui: &mut Ui, shell: &Shell, catalog: &Catalog, height: f32) {
        if ui
            .add_sized(
                [ui.available_width(), 28.0],
                egui::Button::new("Add a provider"),
            )
            .clicked()
        {
            *self = Self::new(shell, &Choice::default());
        }
        let names = catalog.names();
        ui.allocate_ui(egui::vec2(ui.available_width(), height - 40.0), |ui| {
            w::rows(ui, "providers", w::ROW_HEIGHT, names.len(), |ui, index| {
                let name = names[index];
                let mark = if catalog.settings.provider(name).is_some() {
                    "saved"
                } else {
                    ""
                };
                let cells = [
                    Cell(0.0, provider_label(name), tokens(ui).text),
                    Cell(
                        if mark.is_empty() { -0.1 } else { -40.0 },
                        mark,
                        tokens(ui).muted,
                    ),
                ];
                if w::row(ui, !self.is_new && name == self.entry.name, &cells).clicked() {
                    *self = Self::new(shell, &Choice::new(name, None));
                }
            });
        });
    }

    fn form(
        &mut self,
        ui: &mut Ui,
        shell: &mut Shell,
        catalog: &Catalog,
        preset: &Preset,
        document: &mut Document,
    ) -> bool {
        let entry = &mut self.entry;
        if self.is_new {
            ui.columns(2, |columns| {
                w::text_field(
                    &mut columns[0],
                    "Provider name",
                    &mut entry.name,
                    "company-gateway",
                );
                let hosted = presets::all()
                    .iter()
                    .filter(|preset| !preset.backend.is_in_process());
                w::choice(
                    &mut columns[1],
                    "Speaks as",
                    &mut entry.preset,
                    &hosted
                        .map(|it| (it.name.clone(), it.label.as_str()))
                        .collect::<Vec<_>>(),
                );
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
            w::field(&mut columns[0], "Key", |ui| {
                ui.add(w::text_box(&mut self.key, hint).password(true))
            });
            optional_text(
                &mut columns[1],
                "Or the variable that holds it",
                &mut entry.key_variable,
                "MY_GATEWAY_KEY",
            );
        });
        if !preset.key_variables.is_empty() {
            w::caption(
                ui,
                format!(
                    "{} is used for {}'s own host only. A saved key is cleared when the host changes.",
                    listed(&preset.key_variables),
                    preset.label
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
            let dialects: Vec<_> = std::iter::once((None, unset))
                .chain(Dialect::ALL.map(|dialect| (Some(dialect), dialect.label())))
                .collect();
            w::choice(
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
        let closes = self.buttons(ui, shell, catalog, document);
        ui.separator();
        self.prices(ui, shell, catalog);
        closes
    }

    fn headers_ui(&mut self, ui: &mut Ui) {
        let mut number = 0;
        self.headers.retain_mut(|(name, variable)| {
            number += 1;
            let row = w::line(ui, |ui| {
                let width = (ui.available_width() - 44.0) / 2.0;
                w::sized(ui, width, |ui| {
                    ui.add(w::text_box(name, "Header name"))
                        .accessible_name(format!("Name of header {number}"))
                });
                w::sized(ui, width, |ui| {
                    ui.add(w::text_box(variable, "Variable that holds its value"))
                        .accessible_name(format!("Variable of header {number}"))
                });
                w::icon_button(ui, Icon::X, &format!("Remove header {number}")).clicked()
            });
            !row.inner
        });
        if w::link(ui, "+ Add a header").clicked() {
            self.headers.push(Default::default());
        }
    }

    /// What stands in the way of saving. A key pasted where a variable's name belongs must not reach the file.
    fn objection(&self, catalog: &Catalog) -> Option<&'static str> {
        let name = self.entry.name.trim();
        if name.is_empty() || name.contains([':', ' ']) {
            Some("Give it a name, without spaces or colons.")
        } else if self.is_new && catalog.entry(name).is_ok() {
            Some("That name is taken.")
        } else if !self
            .entry
            .key_variable
            .iter()
            .chain(self.headers.iter().map(|header| &header.1))
            .all(|name| is_variable_name(name))
        {
            Some(
                "A variable's name has only capitals, digits and _. A key itself goes in the Key box.",
            )
        } else {
            None
        }
    }

    fn buttons(
        &mut self,
        ui: &mut Ui,
        shell: &mut Shell,
        catalog: &Catalog,
        document: &mut Document,
    ) -> bool {
        let (objection, name, mut closes) =
            (self.objection(catalog), self.entry.name.clone(), false);
        w::buttons(ui, |ui| {
            let is_ready = objection.is_none() && !self.working.is_running();
            let (saves, tests) = (
                ui.add_enabled(is_ready, w::primary(ui, "Save")).clicked(),
                ui.add_enabled(is_ready, egui::Button::new("Test connection"))
                    .clicked(),
            );
            if saves || tests {
                self.save(shell, tests);
            }
            if !self.is_new
                && document.choice().provider != name
                && ui.button(format!("Use for {}", document.name)).clicked()
            {
                document.edit_lab(|lab| (lab.provider, lab.model) = (Some(name.clone()), None));
                closes = true;
            }
            if !self.is_new
                && catalog.settings.provider(&name).is_some()
                && ui.button("Remove").clicked()
            {
                let name = name.clone();
                shell.change(async move |gateway| {
                    gateway
                        .catalog()?
                        .remove_provider(&name)
                        .map(|()| format!("Removed {name} and its key."))
                });
                closes = true;
            }
        });
        match &self.outcome {
            _ if self.working.is_running() => drop(w::muted(ui, "Working…")),
            Some(Ok(message)) => drop(w::toned(ui, Tone::Good, message)),
            Some(Err(message)) => drop(w::toned(ui, Tone::Bad, message)),
            None => objection
                .into_iter()
                .for_each(|objection| drop(w::muted(ui, objection))),
        }
        closes
    }

    fn save(&mut self, shell: &Shell, then_test: bool) {
        let headers = self
            .headers
            .iter()
            .filter(|(name, variable)| !name.trim().is_empty() && !variable.is_empty());
        let entry = SavedProvider {
            headers: headers
                .map(|(name, variable)| (name.trim().to_owned(), variable.clone()))
                .collect(),
            ..self.entry.clone()
        };
        let (gateway, key) = (
            shell.gateway.clone(),
            Some(std::mem::take(&mut self.key)).filter(|key| !key.trim().is_empty()),
        );
        self.is_new = false;
        self.working = shell.tasks.spawn(async move || {
            let (choice, catalog) = (
                Choice::new(&entry.name, None),
                gateway.catalog().map_err(|error| error.to_string())?,
            );
            let saved = match catalog
                .save_provider(entry, key.as_deref())
                .map_err(|error| error.to_string())?
            {
                Some(Kept::UntilExit) => {
                    "Saved. There is no keychain here, so the key lasts until you quit."
                }
                Some(Kept::InKeychain) => "Saved, with the key in the keychain.",
                None => "Saved.",
            };
            if !then_test {
                return Ok(saved.to_owned());
            }
            let listed = gateway.list_models(choice).await;
            listed
                .map(|models| {
                    format!(
                        "{saved} Connected: it lists {}.",
                        counted(models.len(), "model")
                    )
                })
                .map_err(|why| format!("{saved} {why}"))
        });
    }

    fn prices(&mut self, ui: &mut Ui, shell: &Shell, catalog: &Catalog) {
        ui.horizontal(|ui| {
            ui.label(w::strong("Prices"));
            w::caption(
                ui,
                format!(
                    "dollars per million tokens; table checked {}",
                    catalog.prices.checked
                ),
            );
            if w::right(ui, |ui| {
                w::link(ui, "Refresh the table")
                    .on_hover_text(format!("Fetches {PUBLIC_PRICE_FILE}"))
                    .clicked()
            }) {
                shell.change(async |gateway| {
                    let refreshed = PriceTable::refresh(
                        &gateway.transport,
                        PUBLIC_PRICE_FILE,
                        &gateway.home.data,
                    )
                    .await;
                    refreshed.map(|count| format!("Fetched {}.", counted(count, "price")))
                });
            }
        });
        let prices = catalog.priced_models(&self.entry.name);
        if self.priced.is_empty() && !ui.memory(|memory| memory.focused().is_some()) {
            self.priced = self.entry.model.clone().unwrap_or_default();
        }
        w::line(ui, |ui| {
            w::sized(ui, ui.available_width() - 330.0, |ui| {
                ui.add(w::text_box(&mut self.priced, "Model id"))
                    .accessible_name("Model to price")
            });
            price_form(
                ui,
                shell,
                &self.entry.name,
                self.priced.trim(),
                prices.get(self.priced.trim()).copied(),
            );
        });
        let prices: Vec<(&str, Price)> = prices.into_iter().collect();
        ui.allocate_ui(
            egui::vec2(
                ui.available_width(),
                prices.len().min(5) as f32 * (w::ROW_HEIGHT + 1.0),
            ),
            |ui| {
                w::rows(ui, "prices", w::ROW_HEIGHT, prices.len(), |ui, index| {
                    let (model, price) = prices[index];
                    let rates = format!("{} in, {} out", price.input, price.output);
                    if w::row(
                        ui,
                        model == self.priced,
                        &[
                            Cell(0.0, model, tokens(ui).text),
                            Cell(-170.0, &rates, tokens(ui).muted),
                        ],
                    )
                    .clicked()
                    {
                        model.clone_into(&mut self.priced);
                    }
                });
            },
        );
    }
}

fn built_in(ui: &mut Ui, shell: &mut Shell, catalog: &Catalog, preset: &Preset) {
    ui.heading(&preset.label);
    if preset.backend == Backend::Local {
        ui.label("A small model that runs in this process, with its grammar compiled here. It needs no key, and pays from the practice wallet.");
        w::caption(
            ui,
            format!("Models are kept in {}", shell.gateway.home.models.display()),
        );
        return;
    }
    ui.label("A simulated provider behind the real gateway and wallet. It refuses what Bedrock refuses, takes a set time to compile a new schema, and caches it for 24 hours.");
    w::caption(ui, "Compile time in seconds");
    let typed = w::sized(ui, 120.0, |ui| {
        w::committed(
            ui,
            "Compile time in seconds",
            &catalog.settings.rehearsal_compile_seconds.to_string(),
            "",
        )
    });
    if let Some(seconds) = typed
        .and_then(|text| text.trim().parse::<f64>().ok())
        .filter(|seconds| (0.0..=86_400.0).contains(seconds))
    {
        shell.change(async move |gateway| {
            Settings::update(&gateway.home.data, |settings| {
                settings.rehearsal_compile_seconds = seconds
            })
            .map(|()| String::new())
        });
    }
    if ui.button("Make it cold again").clicked() {
        shell.commands.push(Command::ResetRehearsal);
    }
}
