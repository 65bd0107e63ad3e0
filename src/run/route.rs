//! Where a request goes.

use serde::{Deserialize, Serialize};

use super::{Basis, Purse};
use crate::schema::Dialect;
use crate::wire::Wire;

/// What answers a route's calls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
pub enum Backend {
    Http(Wire),
    Local,
    Rehearsal,
}

/// Each with its id, and its part of a route's key. Both are stored.
const BACKENDS: [(Backend, &str, &str); 7] = [
    (Backend::Local, "local", "Local"),
    (Backend::Rehearsal, "rehearsal", "Rehearsal"),
    (Backend::Http(Wire::Chat), "chat", "Chat"),
    (Backend::Http(Wire::Responses), "responses", "Responses"),
    (Backend::Http(Wire::Bedrock), "bedrock", "Bedrock"),
    (Backend::Http(Wire::Anthropic), "anthropic", "Anthropic"),
    (Backend::Http(Wire::Gemini), "gemini", "Gemini"),
];

impl From<Backend> for &'static str {
    fn from(backend: Backend) -> Self {
        backend.names().0
    }
}

impl TryFrom<String> for Backend {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        let found = BACKENDS.iter().find(|(_, known, _)| *known == id);
        found
            .map(|(backend, ..)| *backend)
            .ok_or(format!("{id:?} is not a wire"))
    }
}

impl Backend {
    fn names(self) -> (&'static str, &'static str) {
        let found = BACKENDS.iter().find(|(backend, ..)| *backend == self);
        found
            .map(|(_, id, key)| (*id, *key))
            .expect("every back end is listed")
    }

    /// What the keys of its routes start with.
    pub fn key_prefix(self) -> String {
        format!("{} ", self.names().1)
    }

    /// The form that its requests take. Rehearsal plays Bedrock, and the local model has none.
    pub fn wire(self) -> Option<Wire> {
        match self {
            Self::Http(wire) => Some(wire),
            Self::Rehearsal => Some(Wire::Bedrock),
            Self::Local => None,
        }
    }

    pub fn is_in_process(self) -> bool {
        matches!(self, Self::Local | Self::Rehearsal)
    }

    pub fn purse(self) -> Purse {
        if self.is_in_process() {
            Purse::Practice
        } else {
            Purse::Real
        }
    }

    /// Where this provider's times come from.
    pub fn time_basis(self) -> Basis {
        if self == Self::Rehearsal {
            Basis::Simulated
        } else {
            Basis::Measured
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub provider: String,
    #[serde(rename = "wire")]
    pub backend: Backend,
    /// Empty for the providers that run in this process.
    pub base_url: String,
    pub model: String,
    /// `None` until the user says what is behind a custom URL.
    pub dialect: Option<Dialect>,
}

impl Route {
    /// The host and port that would receive the request.
    pub fn host(&self) -> String {
        match url::Url::parse(&self.base_url) {
            Ok(url) => url[url::Position::BeforeHost..url::Position::AfterPort].to_owned(),
            Err(_) if self.backend == Backend::Rehearsal => "this computer (simulated)".into(),
            Err(_) => "this computer".into(),
        }
    }

    pub fn label(&self) -> String {
        format!("{} · {}", self.provider, self.model)
    }

    /// Equal for routes that share a grammar cache, whatever they are named here.
    pub fn key(&self) -> String {
        format!(
            "{}{} {}",
            self.backend.key_prefix(),
            self.base_url,
            self.model
        )
    }
}
