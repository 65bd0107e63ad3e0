//! A route together with all that it takes to call it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;

use super::aws::Signer;
use super::environment::{is_variable_name, variable};
use super::keys::{Credentials, HIDDEN, Keyring, Secrets};
use super::presets::Preset;
use crate::run::{Backend, Price, Route};
use crate::store::{self, StoreError};
use crate::wire::Wire;

/// Why a call could not even be attempted.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(
        "No provider is called {name:?} on this computer. Set it up under Providers, or choose one of {known}."
    )]
    UnknownProvider { name: String, known: String },
    #[error("{0} needs a base URL.")]
    MissingUrl(String),
    #[error("The base URL is not usable: {0}.")]
    BadUrl(String),
    #[error("{0} needs a model.")]
    MissingModel(String),
    #[error("There is no key for {host}. {advice}")]
    MissingKey { host: String, advice: String },
    #[error(
        "The price of {model} on {provider} is not known, and it may not be free. Give it first; zero is an answer."
    )]
    MissingPrice { provider: String, model: String },
    #[error(transparent)]
    KeyNotRemoved(#[from] super::keys::KeyNotRemoved),
    #[error(transparent)]
    Local(#[from] crate::engine::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

#[derive(Clone, Debug, PartialEq)]
pub enum KeySource {
    /// The host takes no key, or none may go to it.
    None,
    /// None is set, and the host is known to need one.
    Missing,
    Variable(String),
    /// Typed by the user, and kept under this account.
    Typed(String),
    Aws {
        profile: Option<String>,
        region: String,
    },
}

#[derive(Clone)]
pub struct Target {
    pub route: Route,
    pub preset: &'static Preset,
    pub price: Option<Price>,
    pub key: KeySource,
    /// Header names, each with the variable that holds its value.
    pub headers: BTreeMap<String, String>,
    /// Headers from the variable of the provider's own SDK.
    pub(super) sdk_headers: Vec<(String, String)>,
    /// How long `rehearsal` takes over a new schema.
    pub compile_time: Duration,
    pub(super) keyring: Arc<Keyring>,
    pub(super) credentials: Arc<OnceCell<Credentials>>,
}

impl Target {
    pub fn price(&self) -> Result<Price, SetupError> {
        self.price.ok_or_else(|| SetupError::MissingPrice {
            provider: self.route.provider.clone(),
            model: self.route.model.clone(),
        })
    }

    /// The same host, model and key, on another of its endpoints.
    pub fn on_wire(&self, wire: Wire) -> Self {
        Self {
            route: Route {
                backend: Backend::Http(wire),
                ..self.route.clone()
            },
            ..self.clone()
        }
    }

    /// The header that carries the key, and what comes before the key in it.
    pub fn key_header(&self) -> (&str, &str) {
        self.preset
            .quirks
            .key_header
            .as_deref()
            .map_or(("authorization", "Bearer "), |name| (name, ""))
    }

    /// The secret headers that a call would carry, with their values hidden.
    pub fn hidden_headers(&self) -> Vec<(String, String)> {
        let (name, prefix) = self.key_header();
        let key = match self.key {
            KeySource::None | KeySource::Missing => None,
            KeySource::Aws { .. } => Some((name.to_owned(), format!("AWS4-HMAC-SHA256 {HIDDEN}"))),
            _ => Some((name.to_owned(), format!("{prefix}{HIDDEN}"))),
        };
        let others = self
            .headers
            .keys()
            .map(String::as_str)
            .chain(self.sdk_header_names());
        key.into_iter()
            .chain(others.map(|name| (name.to_owned(), HIDDEN.to_owned())))
            .collect()
    }

    pub fn sdk_header_names(&self) -> impl Iterator<Item = &str> {
        self.sdk_headers.iter().map(|(name, _)| name.as_str())
    }

    /// Every key that this process knows, whichever host it is for.
    pub fn secrets(&self) -> Secrets {
        self.keyring.secrets()
    }

    /// Reads the key, once.
    pub async fn credentials(&self) -> Result<&Credentials, SetupError> {
        self.credentials
            .get_or_try_init(|| self.load_credentials())
            .await
    }

    async fn load_credentials(&self) -> Result<Credentials, SetupError> {
        let missing = |advice: String| SetupError::MissingKey {
            host: self.route.host(),
            advice,
        };
        let read = |name: &str| {
            let shown = if is_variable_name(name) {
                name
            } else {
                "that was named (give its name, not the key)"
            };
            variable(name).ok_or_else(|| missing(format!("The variable {shown} is not set.")))
        };
        let usual = || {
            format!(
                "Set {}, or save a key under Providers",
                self.preset.key_variables.join(" or ")
            )
        };
        let (header, prefix) = self.key_header();
        let (mut headers, mut signer) = (Vec::new(), None);
        let mut add_header = |name: &str, prefix: &str, secret: &str| {
            self.keyring.remember(secret);
            headers.push((name.to_owned(), format!("{prefix}{secret}")));
        };
        match &self.key {
            KeySource::None => {}
            KeySource::Missing => return Err(missing(usual() + ".")),
            KeySource::Variable(name) => add_header(header, prefix, &read(name)?),
            KeySource::Typed(account) => {
                let (keyring, account) = (self.keyring.clone(), account.clone());
                let key = store::blocking(move || keyring.fetch(&account)).await;
                add_header(
                    header,
                    prefix,
                    &key.map_err(|why| missing(format!("Its saved key cannot be read: {why}.")))?,
                );
            }
            KeySource::Aws { profile, region } => {
                let loaded = Signer::load(profile.as_deref(), region).await;
                let loaded = loaded.map_err(|why| {
                    missing(format!("The AWS profile gave no credentials: {why}."))
                })?;
                signer = Some(loaded.ok_or_else(|| {
                    missing(usual() + ". AWS credentials or a profile work too.")
                })?);
            }
        }
        for (name, source) in &self.headers {
            add_header(name, "", &read(source)?);
        }
        for (name, value) in &self.sdk_headers {
            add_header(name, "", value);
        }
        for secret in signer.iter().flat_map(Signer::secrets) {
            self.keyring.remember(secret);
        }
        Ok(Credentials {
            headers,
            signer,
            secrets: self.keyring.secrets(),
        })
    }
}

pub fn is_loopback(url: &str) -> bool {
    url::Url::parse(url).is_ok_and(|url| match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}
