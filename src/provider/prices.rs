//! The price table: the dated one that ships, under a newer one fetched on request.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::keys::Credentials;
use super::presets;
use super::transport::Transport;
use crate::run::{Failure, LongContext, Money, Price};
use crate::store::{self, Access, StoreError};

pub const PUBLIC_PRICE_FILE: &str =
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";
/// The hosted model whose price the practice wallet pays.
pub const PRACTICE_MODEL: &str = "Claude Haiku 4.5 on Bedrock";
const PRACTICE_MODEL_ID: &str = "global.anthropic.claude-haiku-4-5-20251001-v1:0";
const VERSION: u64 = 1;
const FILE: &str = "prices.json";

/// By provider, then by model.
pub type PriceLists = BTreeMap<String, BTreeMap<String, Price>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PriceTable {
    pub checked: jiff::civil::Date,
    pub source: String,
    pub prices: PriceLists,
}

#[derive(Debug, thiserror::Error)]
pub enum RefreshError {
    #[error("The price file could not be fetched: {0}")]
    Fetch(#[from] Failure),
    #[error("That file holds no prices in LiteLLM's format.")]
    Empty,
    #[error(transparent)]
    Store(#[from] StoreError),
}

static SHIPPED: LazyLock<PriceTable> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../assets/prices.json"))
        .expect("the tests read the price table")
});

pub fn practice_price() -> Price {
    SHIPPED.prices["bedrock"][PRACTICE_MODEL_ID]
}

impl PriceTable {
    pub fn load(folder: &Path) -> Result<Self, StoreError> {
        let path = folder.join(FILE);
        let Some(text) = store::read_text_if_present(&path, crate::schema::text::MAX_BYTES)? else {
            return Ok(SHIPPED.clone());
        };
        let fetched: Self = store::parse_versioned(&path, &text, VERSION)?;
        let (mut older, newer) = if fetched.checked >= SHIPPED.checked {
            (SHIPPED.clone(), fetched)
        } else {
            (fetched, SHIPPED.clone())
        };
        for (provider, list) in newer.prices {
            older.prices.entry(provider).or_default().extend(list);
        }
        Ok(Self {
            prices: older.prices,
            ..newer
        })
    }

    /// Fetches the price file at `url` and keeps it. Gives the number of prices in it.
    pub async fn refresh(
        transport: &Transport,
        url: &str,
        folder: &Path,
    ) -> Result<usize, RefreshError> {
        let table = Self::from_public_file(
            &transport.get(url, &[], &Credentials::default()).await?,
            url,
        );
        let count = table.prices.values().map(BTreeMap::len).sum();
        if count == 0 {
            return Err(RefreshError::Empty);
        }
        table.save(folder)?;
        Ok(count)
    }

    /// Keeps the prices that a provider gave with its list of models.
    pub fn add(
        folder: &Path,
        provider: &str,
        list: BTreeMap<String, Price>,
    ) -> Result<(), StoreError> {
        let mut table = Self::load(folder)?;
        table
            .prices
            .entry(provider.to_owned())
            .or_default()
            .extend(list);
        table.save(folder)
    }

    fn save(&self, folder: &Path) -> Result<(), StoreError> {
        store::write_atomic(
            &folder.join(FILE),
            store::versioned_text(self, VERSION),
            Access::OwnerOnly,
        )
    }

    /// The chat models of our providers in a file of LiteLLM's format, whose rates are dollars per token.
    fn from_public_file(file: &Value, source: &str) -> Self {
        let mut prices = PriceLists::new();
        for (key, entry) in file.as_object().into_iter().flatten() {
            let provider = entry["litellm_provider"]
                .as_str()
                .unwrap_or_default()
                .trim_end_matches("_converse");
            let is_ours = presets::find(provider).is_some_and(|preset| !preset.local_server);
            let is_chat = entry["mode"] == "chat" || entry["mode"] == "responses";
            if is_ours
                && is_chat
                && let Some(price) = public_price(entry)
            {
                let model = key.strip_prefix(&format!("{provider}/")).unwrap_or(key);
                prices
                    .entry(provider.to_owned())
                    .or_default()
                    .insert(model.to_owned(), price);
            }
        }
        Self {
            checked: jiff::ZonedDateTime::now().date(),
            source: source.to_owned(),
            prices,
        }
    }
}

fn public_price(entry: &Value) -> Option<Price> {
    let rate = |key: &str| Money::from_usd(entry[key].as_f64()? * 1e6).ok();
    let output = rate("output_cost_per_token")?;
    let long_context = entry.as_object()?.keys().find_map(|key| {
        let size = key.strip_prefix("input_cost_per_token_above_")?;
        let thousands: u64 = size.strip_suffix("k_tokens")?.parse().ok()?;
        let output = rate(&format!("output_cost_per_token_above_{size}")).unwrap_or(output);
        Some(LongContext {
            above_tokens: thousands.checked_mul(1000)?,
            input: rate(key)?,
            output,
        })
    });
    Some(Price {
        input: rate("input_cost_per_token")?,
        output,
        cache_read: rate("cache_read_input_token_cost").unwrap_or_default(),
        cache_write: rate("cache_creation_input_token_cost").unwrap_or_default(),
        long_context,
    })
}
