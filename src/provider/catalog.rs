//! Turns a provider's name into a target. This is where "a key belongs to a host" is enforced.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::aws;
use super::environment::variable;
use super::keys::{Kept, Keyring};
use super::presets::{self, Preset};
use super::prices::{self, PriceTable};
use super::settings::{SavedProvider, Settings};
use super::target::{KeySource, SetupError, Target, is_loopback};
use crate::run::{Backend, Price, Route};
use crate::schema::Dialect;
use crate::store::StoreError;
use crate::wire::Wire;

pub const DEFAULT_PROVIDER: &str = "local";
/// Variables that hold a secret and are no preset's key.
const OTHER_SECRETS: [&str; 4] = [
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_ACCESS_KEY_ID",
    "HF_TOKEN",
];

/// What the user asked for. Whatever is `None` comes from the provider's entry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choice {
    pub provider: String,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub key_variable: Option<String>,
    pub dialect: Option<Dialect>,
    pub price: Option<Price>,
    pub compile_time: Option<Duration>,
}

impl Choice {
    pub fn new(provider: &str, model: Option<&str>) -> Self {
        Self {
            provider: provider.to_owned(),
            model: model.map(str::to_owned),
            ..Self::default()
        }
    }

    /// Listing models needs a host and a key, but no model.
    pub fn for_listing(self) -> Self {
        Self {
            model: Some("any".into()),
            ..self
        }
    }
}

/// The providers and prices of this computer, as they were when it was loaded.
pub struct Catalog {
    pub settings: Settings,
    pub prices: PriceTable,
    folder: PathBuf,
    keyring: Arc<Keyring>,
}

impl Catalog {
    pub fn load(folder: &Path, keyring: Arc<Keyring>) -> Result<Self, StoreError> {
        let settings = Settings::load(folder)?;
        let usual = presets::all()
            .iter()
            .flat_map(|preset| &preset.key_variables);
        let saved = settings
            .providers
            .iter()
            .flat_map(|saved| saved.key_variable.iter().chain(saved.headers.values()));
        for name in usual.chain(saved).map(String::as_str).chain(OTHER_SECRETS) {
            keyring.remember_variable(name);
        }
        Ok(Self {
            settings,
            prices: PriceTable::load(folder)?,
            folder: folder.to_owned(),
            keyring,
        })
    }

    /// Every provider's name: those that the user has set up, then the other presets.
    pub fn names(&self) -> Vec<&str> {
        let saved = self
            .settings
            .providers
            .iter()
            .map(|saved| saved.name.as_str());
        let presets = presets::all().iter().map(|preset| preset.name.as_str());
        saved
            .chain(presets.filter(|name| self.settings.provider(name).is_none()))
            .collect()
    }

    /// The saved entry for `name`; for a preset that has none, an empty one.
    pub fn entry(&self, name: &str) -> Result<(SavedProvider, &'static Preset), SetupError> {
        let blank = || {
            presets::find(name).map(|it| SavedProvider {
                name: it.name.clone(),
                preset: it.name.clone(),
                ..Default::default()
            })
        };
        let saved = self.settings.provider(name).cloned().or_else(blank);
        let found = saved.and_then(|saved| Some((presets::find(&saved.preset)?, saved)));
        let unknown = || SetupError::UnknownProvider {
            name: name.to_owned(),
            known: self.names().join(", "),
        };
        found
            .map(|(preset, saved)| (saved, preset))
            .ok_or_else(unknown)
    }

    pub fn default_model(&self, name: &str) -> Option<String> {
        self.entry(name)
            .ok()
            .and_then(|(saved, preset)| saved.model.or_else(|| preset.model.clone()))
    }

    /// The models that have a known price on this provider.
    pub fn priced_models(&self, name: &str) -> BTreeMap<&str, Price> {
        let preset = self
            .entry(name)
            .map_or(name, |(_, preset)| preset.price_list());
        self.price_lists(name, preset)
            .flatten()
            .map(|(model, price)| (model.as_str(), *price))
            .collect()
    }

    /// The lists that price a provider's models. A later one wins.
    fn price_lists(
        &self,
        name: &str,
        preset_list: &str,
    ) -> impl DoubleEndedIterator<Item = &BTreeMap<String, Price>> + use<'_> {
        [
            self.prices.prices.get(preset_list),
            self.prices.prices.get(name),
            self.settings.prices.get(name),
        ]
        .into_iter()
        .flatten()
    }

    pub async fn target(&self, choice: &Choice) -> Result<Target, SetupError> {
        if let Some(name) = &choice.key_variable {
            self.keyring.remember_variable(name);
        }
        let (mut saved, preset) = self.entry(&choice.provider)?;
        let model = choice
            .model
            .clone()
            .filter(|model| !model.trim().is_empty())
            .or_else(|| self.default_model(&choice.provider));
        let model = model.ok_or_else(|| SetupError::MissingModel(saved.name.clone()))?;
        let seconds = Duration::try_from_secs_f64(self.settings.rehearsal_compile_seconds)
            .unwrap_or_default();
        let mut target = Target {
            route: Route {
                provider: saved.name.clone(),
                backend: preset.backend,
                base_url: String::new(),
                model,
                dialect: choice.dialect.or(preset.dialect),
            },
            preset,
            price: choice.price.or(Some(prices::practice_price())),
            key: KeySource::None,
            headers: Default::default(),
            sdk_headers: Vec::new(),
            compile_time: choice.compile_time.unwrap_or(seconds),
            keyring: self.keyring.clone(),
            credentials: Default::default(),
        };
        if preset.backend.is_in_process() {
            return match choice.base_url {
                Some(_) => Err(SetupError::BadUrl(format!(
                    "{} runs in this process, so name another provider",
                    preset.name
                ))),
                None => Ok(target),
            };
        }

        let mut region = match (&saved.aws_region, preset.backend) {
            (None, Backend::Http(Wire::Bedrock)) => aws::region(saved.aws_profile.as_deref()).await,
            (region, _) => region.clone().unwrap_or_default(),
        };
        let from_sdk = preset.url_variables.iter().find_map(|name| variable(name));
        let from_sdk = from_sdk.map(|url| parse_url(&preset.url_from_variable(&url)));
        let sdk_origin = from_sdk
            .as_ref()
            .and_then(|url| url.as_ref().ok())
            .map(Url::origin);
        let usual = preset
            .base_url
            .as_ref()
            .map(|url| parse_url(&url.replace("{region}", &region)));
        let entry_url = saved
            .base_url
            .as_deref()
            .map(parse_url)
            .or(from_sdk)
            .or(usual);
        let entry_origin = entry_url
            .as_ref()
            .and_then(|url| url.as_ref().ok())
            .map(Url::origin);
        let url = choice.base_url.as_deref().map(parse_url).or(entry_url);
        let url = url.ok_or_else(|| SetupError::MissingUrl(saved.name.clone()))??;
        let is_own = preset.owns(&url);
        if is_own && preset.backend == Backend::Http(Wire::Bedrock) {
            url.host_str()
                .and_then(|host| host.split('.').nth(1))
                .unwrap_or_default()
                .clone_into(&mut region);
        }
        // What was saved for one host does not follow a flag to another.
        let account = account(&saved);
        let is_saved_host =
            entry_origin == Some(url.origin()) && (saved.base_url.is_some() || is_own);
        if !is_saved_host {
            saved = SavedProvider {
                name: saved.name,
                aws_profile: saved.aws_profile,
                ..Default::default()
            };
        }
        let is_loopback = is_loopback(url.as_str());
        let takes_usual_key = is_own
            || sdk_origin == Some(url.origin())
            || (choice.base_url.is_some() && is_loopback);
        let usual_key = preset
            .key_variables
            .iter()
            .find(|name| takes_usual_key && variable(name).is_some());
        let named_profile = saved.aws_profile.is_some() && is_saved_host;
        target.key = match (
            choice.key_variable.clone().or(saved.key_variable),
            usual_key,
        ) {
            (Some(name), _) => KeySource::Variable(name),
            _ if is_saved_host && (saved.key_in_keychain || self.keyring.is_typed(&account)) => {
                KeySource::Typed(account)
            }
            (None, Some(name)) if !named_profile => KeySource::Variable(name.clone()),
            _ if preset.backend == Backend::Http(Wire::Bedrock)
                && (takes_usual_key || named_profile) =>
            {
                KeySource::Aws {
                    profile: saved.aws_profile,
                    region,
                }
            }
            _ if is_own && !preset.local_server && saved.headers.is_empty() => KeySource::Missing,
            _ => KeySource::None,
        };
        if takes_usual_key
            && let Some(lines) = preset.headers_variable.as_deref().and_then(variable)
        {
            let headers = lines.lines().filter_map(|line| line.split_once(':'));
            target.sdk_headers = headers
                .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
                .collect();
            target.sdk_headers.retain(|(name, _)| {
                !saved
                    .headers
                    .keys()
                    .any(|own| own.eq_ignore_ascii_case(name))
            });
        }
        target.headers = saved.headers;
        target.route.base_url = url.as_str().trim_end_matches('/').to_owned();
        // The preset of a local server names its software, on whatever port that runs.
        let own_dialect = if is_own || preset.local_server {
            preset.dialect_for(&target.route.model)
        } else {
            None
        };
        target.route.dialect = choice.dialect.or(saved.dialect).or(own_dialect);
        let model = &target.route.model;
        let listed = self
            .price_lists(&saved.name, preset.price_list())
            .rev()
            .find_map(|list| list.get(model).copied());
        let free = (preset.local_server && is_loopback).then(Price::default);
        target.price = choice.price.or(listed).or(free);
        Ok(target)
    }

    /// Saves a provider, and a typed key for it. A key saved for another host is cleared.
    pub fn save_provider(
        &self,
        mut provider: SavedProvider,
        key: Option<&str>,
    ) -> Result<Option<Kept>, SetupError> {
        provider.base_url.as_deref().map(parse_url).transpose()?;
        let earlier = self.settings.provider(&provider.name);
        provider.key_in_keychain = earlier.is_some_and(|earlier| earlier.key_in_keychain);
        let mut forgotten = Ok(());
        if let Some(earlier) = earlier.filter(|earlier| account(earlier) != account(&provider)) {
            forgotten = self
                .keyring
                .forget(&account(earlier), earlier.key_in_keychain);
            provider.key_in_keychain = false;
        }
        let kept = key.map(|key| self.keyring.store(&account(&provider), key.trim()));
        provider.key_in_keychain =
            kept.map_or(provider.key_in_keychain, |kept| kept == Kept::InKeychain);
        Settings::update(&self.folder, |settings| {
            settings
                .providers
                .retain(|other| !other.name.eq_ignore_ascii_case(&provider.name));
            settings.providers.push(provider);
            settings.providers.sort_by(|a, b| a.name.cmp(&b.name));
        })?;
        forgotten?;
        Ok(kept)
    }

    pub fn remove_provider(&self, name: &str) -> Result<(), SetupError> {
        Settings::update(&self.folder, |settings| {
            settings.providers.retain(|saved| saved.name != name)
        })?;
        if let Some(saved) = self.settings.provider(name) {
            self.keyring
                .forget(&account(saved), saved.key_in_keychain)?;
        }
        Ok(())
    }

    pub fn set_price(&self, provider: &str, model: &str, price: Price) -> Result<(), StoreError> {
        Settings::update(&self.folder, |settings| {
            settings
                .prices
                .entry(provider.to_owned())
                .or_default()
                .insert(model.to_owned(), price);
        })
    }
}

/// The name under which a provider's key is kept. It includes the host, so no other host finds it.
fn account(saved: &SavedProvider) -> String {
    let origin = saved
        .base_url
        .as_deref()
        .and_then(|url| Url::parse(url.trim()).ok())
        .map(|url| url.origin().ascii_serialization());
    format!(
        "{} at {}",
        saved.name,
        origin.as_deref().unwrap_or(&saved.preset)
    )
}

fn parse_url(text: &str) -> Result<Url, SetupError> {
    let bad = |why: &str| SetupError::BadUrl(why.to_owned());
    let url = Url::parse(text.trim())
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()));
    let url =
        url.ok_or_else(|| bad("it must be a whole address that starts with http:// or https://"))?;
    // Either could be a key, and the URL is shown and stored.
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query().is_some()
        || url.fragment().is_some()
    {
        return Err(bad("it may not hold a user name, a password or a query"));
    }
    Ok(url)
}
