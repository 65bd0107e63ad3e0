//! The providers that are known from the start. What sets each apart is data in `assets/providers.json`.

use std::sync::LazyLock;

use serde::Deserialize;
use url::Url;

use crate::run::Backend;
use crate::schema::Dialect;
use crate::wire::codec::{ModelQuirks, Quirks};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    pub name: String,
    pub label: String,
    #[serde(rename = "wire")]
    pub backend: Backend,
    pub dialect: Option<Dialect>,
    /// For a router: what is behind the models whose names start so. The first that fits applies.
    #[serde(default)]
    dialects_by_model: Vec<(String, Option<Dialect>)>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// The provider's hosts, where there are several; `*` stands for one label.
    #[serde(default)]
    own_hosts: Vec<String>,
    /// The base-URL variables of the provider's own SDK, and what that SDK appends to them.
    #[serde(default)]
    pub url_variables: Vec<String>,
    #[serde(default)]
    pub url_variable_suffix: String,
    #[serde(default)]
    pub key_variables: Vec<String>,
    /// The variable in which the SDK finds further headers, one `Name: value` on each line.
    pub headers_variable: Option<String>,
    priced_as: Option<String>,
    /// Software that users run themselves: free on loopback, and needing no key.
    #[serde(default)]
    pub local_server: bool,
    #[serde(default)]
    pub quirks: Quirks,
}

#[derive(Deserialize)]
struct File {
    presets: Vec<Preset>,
    /// The first that names a model applies to it.
    models: Vec<ModelQuirks>,
}

static FILE: LazyLock<File> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../assets/providers.json"))
        .expect("the tests read every preset")
});

pub fn all() -> &'static [Preset] {
    &FILE.presets
}

pub fn model_quirks(model: &str) -> &'static ModelQuirks {
    static NONE: LazyLock<ModelQuirks> = LazyLock::new(ModelQuirks::default);
    let applies = |quirks: &&ModelQuirks| quirks.names.iter().any(|name| model.contains(name));
    FILE.models.iter().find(applies).unwrap_or(&NONE)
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

    pub fn dialect_for(&self, model: &str) -> Option<Dialect> {
        let routed = self
            .dialects_by_model
            .iter()
            .find(|(start, _)| model.starts_with(start));
        routed.map_or(self.dialect, |(_, dialect)| *dialect)
    }

    /// Whether `url` leads to the provider itself.
    pub fn owns(&self, url: &Url) -> bool {
        if self.own_hosts.is_empty() {
            let base = self
                .base_url
                .as_deref()
                .and_then(|base| Url::parse(base).ok());
            return base.is_some_and(|base| base.origin() == url.origin());
        }
        let labels: Vec<&str> = url.host_str().unwrap_or_default().split('.').collect();
        let fits = |pattern: &String| {
            let wanted: Vec<&str> = pattern.split('.').collect();
            labels.len() == wanted.len()
                && labels
                    .iter()
                    .zip(wanted)
                    .all(|(label, want)| want == "*" || *label == want)
        };
        url.scheme() == "https" && url.port().is_none() && self.own_hosts.iter().any(fits)
    }

    /// The base URL for the value of one of [`Self::url_variables`], which may have the suffix already, or the start of it.
    pub fn url_from_variable(&self, value: &str) -> String {
        let (base, suffix) = (
            value.trim_end_matches('/'),
            self.url_variable_suffix.as_str(),
        );
        let starts = suffix
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([suffix.len()]);
        let present = starts
            .filter(|end| base.ends_with(&suffix[..*end]))
            .max()
            .unwrap_or(0);
        format!("{base}{}", &suffix[present..])
    }
}
