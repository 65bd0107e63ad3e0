//! `settings.json` in the data folder: saved providers, the user's own prices, and two switches.
//! It names where keys are and never holds one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::prices::PriceLists;
use crate::schema::Dialect;
use crate::store::{self, Access, StoreError};

const VERSION: u64 = 1;
const FILE: &str = "settings.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SavedProvider {
    pub name: String,
    /// The preset that it is a kind of.
    pub preset: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialect: Option<Dialect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_variable: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub key_in_keychain: bool,
    /// Header names, each with the environment variable that holds its value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aws_profile: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aws_region: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub providers: Vec<SavedProvider>,
    /// By provider name, then model. They win over the price table.
    pub prices: PriceLists,
    pub keep_history: bool,
    pub rehearsal_compile_seconds: f64,
    /// The models' folders that the user has chosen. A lab file may name no other outside its project.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub model_folders: Vec<PathBuf>,
    /// The folders whose code the window may run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trusted_folders: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            providers: Vec::new(),
            prices: PriceLists::new(),
            keep_history: true,
            rehearsal_compile_seconds: 2.0,
            model_folders: Vec::new(),
            trusted_folders: Vec::new(),
        }
    }
}

impl Settings {
    pub fn load(folder: &Path) -> Result<Self, StoreError> {
        let path = folder.join(FILE);
        let text = store::read_text_if_present(&path, crate::schema::text::MAX_BYTES)?;
        text.map_or(Ok(Self::default()), |text| {
            store::parse_versioned(&path, &text, VERSION)
        })
    }

    /// Changes the file as it is now, so that another window's changes stay.
    pub fn update<T>(folder: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T, StoreError> {
        let mut settings = Self::load(folder)?;
        let result = change(&mut settings);
        store::write_atomic(
            &folder.join(FILE),
            store::versioned_text(&settings, VERSION),
            Access::OwnerOnly,
        )?;
        Ok(result)
    }

    /// Remembers that the user chose `model` themselves, if it is a folder.
    pub fn allow_model_folder(folder: &Path, model: &str) -> Result<(), StoreError> {
        let Some(chosen) = Path::new(model)
            .canonicalize()
            .ok()
            .filter(|path| path.is_dir())
        else {
            return Ok(());
        };
        Self::update(folder, |settings| {
            if !settings.model_folders.contains(&chosen) {
                settings.model_folders.push(chosen);
            }
        })
    }

    /// Every variable that a preset or a saved provider takes a key or a header from.
    pub fn key_variables(&self) -> Vec<String> {
        let of_presets = super::presets::all()
            .iter()
            .flat_map(|preset| &preset.key_variables);
        let saved = self
            .providers
            .iter()
            .flat_map(|saved| saved.key_variable.iter().chain(saved.headers.values()));
        of_presets.chain(saved).cloned().collect()
    }

    pub fn provider(&self, name: &str) -> Option<&SavedProvider> {
        self.providers
            .iter()
            .find(|saved| saved.name.eq_ignore_ascii_case(name))
    }
}
