//! Changes to the wallet, the providers and the settings.

use super::controller::Controller;
use crate::gateway::Gateway;
use crate::provider::catalog::Choice;
use crate::provider::keys::Kept;
use crate::provider::prices::{PUBLIC_PRICE_FILE, PriceTable};
use crate::provider::settings::{SavedProvider, Settings};
use crate::provider::target::SetupError;
use crate::schema::text::counted;
use crate::store::StoreError;
use crate::ui::state::command::StoredChange;
use crate::ui::state::event::Event;
use crate::ui::state::session::ProviderWork;
use crate::ui::tone::Tone;

impl Controller {
    pub fn change_stored(&mut self, change: StoredChange) {
        match change {
            StoredChange::Funds(purse, funds) => {
                self.store(async move |gateway| gateway.wallet.set(purse, funds).map(|_| None))
            }
            StoredChange::Price {
                provider,
                model,
                price,
            } => self.store(async move |gateway| {
                gateway.catalog()?.set_price(&provider, &model, price)?;
                Ok::<_, StoreError>(Some(format!("{model}: {price}.")))
            }),
            StoredChange::RefreshPrices => self.store(async |gateway| {
                let refreshed =
                    PriceTable::refresh(&gateway.transport, PUBLIC_PRICE_FILE, &gateway.home.data)
                        .await;
                refreshed.map(|count| Some(format!("Fetched {}.", counted(count, "price"))))
            }),
            StoredChange::SaveProvider {
                entry,
                key,
                then_test,
            } => {
                self.session.provider_work = ProviderWork::Working;
                self.spawn(async move |gateway| {
                    Event::ProviderSaved(save_provider(&gateway, *entry, key, then_test).await)
                });
            }
            StoredChange::RemoveProvider(name) => self.store(async move |gateway| {
                gateway.catalog()?.remove_provider(&name)?;
                Ok::<_, SetupError>(Some(format!("Removed {name} and its key.")))
            }),
            StoredChange::ListModels(provider) => self.spawn(async move |gateway| {
                let listed = gateway.list_models(Choice::new(&provider, None)).await;
                Event::ModelsListed(provider, listed)
            }),
            StoredChange::RehearsalCompileSeconds(seconds) => self.store(async move |gateway| {
                Settings::update(&gateway.home.data, |settings| {
                    settings.rehearsal_compile_seconds = seconds
                })
                .map(|()| None)
            }),
            StoredChange::ResetRehearsal => self.store(async |gateway| {
                gateway
                    .reset_rehearsal()
                    .map(|()| Some("Rehearsal has forgotten every schema.".into()))
            }),
            StoredChange::Title(id, title) => self
                .store(async move |gateway| gateway.history.set_title(id, &title).map(|()| None)),
            StoredChange::Baseline(id, is_baseline) => self.store(async move |gateway| {
                gateway.history.set_baseline(id, is_baseline).map(|()| None)
            }),
            StoredChange::ToggleHistory => self.store(async |gateway| {
                Settings::update(&gateway.home.data, |settings| {
                    settings.keep_history = !settings.keep_history;
                    let told = if settings.keep_history {
                        "Runs are kept from now on."
                    } else {
                        "Runs are no longer kept."
                    };
                    Some(told.into())
                })
            }),
        }
    }

    pub fn take_in_models(&mut self, provider: String, listed: Result<Vec<String>, String>) {
        match listed {
            Ok(models) => {
                self.session.say(
                    Tone::Good,
                    format!(
                        "{provider} answered with {}.",
                        counted(models.len(), "model")
                    ),
                );
                self.session.listed_models.insert(provider, models);
                // Prices may have come with them.
                self.session.stored_revision += 1;
            }
            Err(why) => self.session.say(Tone::Bad, why),
        }
    }
}

async fn save_provider(
    gateway: &Gateway,
    entry: SavedProvider,
    key: Option<String>,
    then_test: bool,
) -> Result<String, String> {
    let choice = Choice::new(&entry.name, None);
    let catalog = gateway.catalog().map_err(|error| error.to_string())?;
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
    match gateway.list_models(choice).await {
        Ok(models) => Ok(format!(
            "{saved} Connected: it lists {}.",
            counted(models.len(), "model")
        )),
        Err(why) => Err(format!("{saved} {why}")),
    }
}
