//! Where a request goes.

use serde::{Deserialize, Serialize};

use super::{Basis, Purse};
use crate::schema::Dialect;

/// The protocol that a provider speaks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wire {
    Local,
    Rehearsal,
    Chat,
    Responses,
    Bedrock,
    Anthropic,
    Gemini,
}

impl Wire {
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
    pub wire: Wire,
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
            Err(_) if self.wire == Wire::Rehearsal => "this computer (simulated)".into(),
            Err(_) => "this computer".into(),
        }
    }

    pub fn label(&self) -> String {
        format!("{} · {}", self.provider, self.model)
    }

    /// Equal for routes that share a grammar cache, whatever they are named here.
    pub fn key(&self) -> String {
        format!("{:?} {} {}", self.wire, self.base_url, self.model)
    }
}
