//! The providers that are known from the start. What sets each apart is data in `assets/providers.json`.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use crate::run::Wire;
use crate::schema::Dialect;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quirks {
    /// It reads `max_tokens`, and ignores or refuses `max_completion_tokens`.
    pub legacy_limit: bool,
    pub seed_field: Option<String>,
    pub streams_usage_unasked: bool,
    pub no_json_object: bool,
    pub added_fields: Map<String, Value>,
    /// The header that carries the key, where it is not `Authorization: Bearer`.
    pub key_header: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    pub name: String,
    pub label: String,
    pub wire: Wire,
    pub dialect: Option<Dialect>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// The provider's hosts, where there are several; `*` stands for one label.
    own_host: Option<String>,
    /// The base-URL variables of the provider's own SDK, and what that SDK appends to them.
    #[serde(default)]
    pub url_variables: Vec<String>,
    #[serde(default)]
    pub url_variable_suffix: String,
    #[serde(default)]
    pub key_variables: Vec<String>,
    priced_as: Option<String>,
    /// Software that users run themselves: free on loopback, and needing no key.
    #[serde(default)]
    pub local_server: bool,
    #[serde(default)]
    pub quirks: Quirks,
}

pub fn all() -> &'static [Preset] {
    #[derive(Deserialize)]
    struct File {
        presets: Vec<Preset>,
    }
    static FILE: LazyLock<File> = LazyLock::new(|| {
        serde_json::from_str(include_str!("../../assets/providers.json"))
            .expect("the tests read every preset")
    });
    &FILE.presets
}

pub fn find(name: &str) -> Option<&'static Preset> {
    all()
        .iter()
        .find(|preset| preset.name.eq_ignore_ascii_case(name))
}

impl Preset {
    /// The section of the price table that applies.
    pub fn price_list(&self) -> &str {
        self.priced_as.as_deref().unwrap_or(&self.name)
    }

    /// Whether `url` leads to the provider itself.
    pub fn owns(&self, url: &Url) -> bool {
        match (&self.own_host, &self.base_url) {
            (Some(pattern), _) => {
                let labels: Vec<&str> = url.host_str().unwrap_or_default().split('.').collect();
                let wanted: Vec<&str> = pattern.split('.').collect();
                let fits = labels.len() == wanted.len()
                    && labels
                        .iter()
                        .zip(wanted)
                        .all(|(label, want)| want == "*" || *label == want);
                fits && url.scheme() == "https" && url.port().is_none()
            }
            (None, Some(base)) => Url::parse(base).is_ok_and(|base| base.origin() == url.origin()),
            (None, None) => false,
        }
    }
}
