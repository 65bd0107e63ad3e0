//! Where models come from, and what this computer shares with Hugging Face's own clients.

use std::fs;
use std::path::PathBuf;

use super::config;

#[derive(Clone, Default)]
pub struct Hub {
    pub endpoint: String,
    /// For gated and private models. It goes to `endpoint` only: a redirect to another host drops it.
    pub token: Option<String>,
    /// The other clients' cache, which is read and never written.
    pub shared_cache: Option<PathBuf>,
}

impl Hub {
    pub fn at(endpoint: &str) -> Self {
        Self {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            ..Self::default()
        }
    }

    /// By the variables that `huggingface_hub` reads.
    pub fn from_environment() -> Self {
        let variable = |name: &str| {
            std::env::var(name)
                .ok()
                .filter(|value| !value.trim().is_empty())
        };
        let path = |name: &str| variable(name).map(PathBuf::from);
        let cache = path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let home = path("HF_HOME").or(cache.map(|cache| cache.join("huggingface")));
        let in_home = |name: &str| home.as_ref().map(|home| home.join(name));
        let saved_token =
            || fs::read_to_string(path("HF_TOKEN_PATH").or_else(|| in_home("token"))?).ok();
        Self {
            token: variable("HF_TOKEN")
                .or_else(saved_token)
                .map(|token| token.trim().to_owned())
                .filter(|token| !token.is_empty()),
            shared_cache: path("HF_HUB_CACHE").or_else(|| in_home("hub")),
            ..Self::at(
                variable("HF_ENDPOINT")
                    .as_deref()
                    .unwrap_or("https://huggingface.co"),
            )
        }
    }

    /// The folder in which another client has all of this repository's model.
    pub(super) fn shared_copy(&self, id: &str) -> Option<PathBuf> {
        let repository = self
            .shared_cache
            .as_ref()?
            .join(format!("models--{}", id.replace('/', "--")));
        let revision = fs::read_to_string(repository.join("refs/main")).ok()?;
        let folder = repository.join("snapshots").join(revision.trim());
        config::Manifest::read(&folder).ok()?;
        let weights = config::weight_files(&folder).ok()?;
        let mut needed = weights
            .iter()
            .map(String::as_str)
            .chain([config::TOKENIZER_FILE]);
        needed
            .all(|name| folder.join(name).is_file())
            .then_some(folder)
    }
}
