//! Asks a provider which models it has. That is also the connection test.

use std::collections::BTreeMap;

use serde_json::Value;

use super::environment::variable;
use super::rehearsal;
use super::target::{SetupError, Target};
use super::transport::Transport;
use crate::run::{Backend, Failure, Money, Price};
use crate::wire::Wire;

/// Stops a server whose next page is always the same.
const MAX_PAGES: usize = 50;

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Upstream(#[from] Failure),
}

/// One paged list: its address, where the items and their ids are, and how to ask for the next page.
struct Listing {
    path: &'static str,
    items: &'static str,
    id: &'static str,
    cursor: Option<(&'static str, &'static str)>,
}

const fn listing(
    path: &'static str,
    items: &'static str,
    id: &'static str,
    cursor: Option<(&'static str, &'static str)>,
) -> Listing {
    Listing {
        path,
        items,
        id,
        cursor,
    }
}

fn listings(wire: Wire) -> Vec<Listing> {
    match wire {
        Wire::Anthropic => {
            vec![listing(
                "/v1/models?limit=1000",
                "data",
                "id",
                Some(("last_id", "after_id")),
            )]
        }
        Wire::Gemini => {
            vec![listing(
                "/models?pageSize=1000",
                "models",
                "name",
                Some(("nextPageToken", "pageToken")),
            )]
        }
        Wire::Bedrock => vec![
            listing(
                "/foundation-models?byOutputModality=TEXT",
                "modelSummaries",
                "modelId",
                None,
            ),
            listing(
                "/inference-profiles?maxResults=1000",
                "inferenceProfileSummaries",
                "inferenceProfileId",
                Some(("nextToken", "nextToken")),
            ),
        ],
        _ => vec![listing("/models", "data", "id", None)],
    }
}

#[derive(Default)]
pub struct Models {
    pub ids: Vec<String>,
    /// Only OpenRouter gives them.
    pub prices: BTreeMap<String, Price>,
}

/// OpenRouter's rates are dollars per token, as text. A router's own are negative, for "it depends".
fn listed_price(item: &Value) -> Option<Price> {
    let rate =
        |key: &str| Money::from_usd(item["pricing"][key].as_str()?.parse::<f64>().ok()? * 1e6).ok();
    Some(Price {
        cache_read: rate("input_cache_read").unwrap_or_default(),
        cache_write: rate("input_cache_write").unwrap_or_default(),
        ..Price::new(rate("prompt")?, rate("completion")?)
    })
}

pub async fn list(transport: &Transport, target: &Target) -> Result<Models, ListError> {
    let fixed = |ids: Vec<String>| {
        Ok(Models {
            ids,
            ..Models::default()
        })
    };
    let wire = match target.route.backend {
        Backend::Rehearsal => return fixed(rehearsal::MODELS.map(str::to_owned).into()),
        Backend::Local => return fixed(target.preset.model.iter().cloned().collect()),
        Backend::Http(wire) => wire,
    };
    let credentials = target.credentials().await?;
    let mut base = target.route.base_url.clone();
    if wire == Wire::Bedrock {
        // Bedrock lists models on a sister host.
        let is_own = base.parse().is_ok_and(|url| target.preset.owns(&url));
        let follows_the_sdk = is_own || variable("AWS_ENDPOINT_URL_BEDROCK_RUNTIME").is_some();
        let moved = if follows_the_sdk {
            variable("AWS_ENDPOINT_URL_BEDROCK")
        } else {
            None
        };
        base = moved.unwrap_or_else(|| {
            if is_own {
                base.replacen("bedrock-runtime.", "bedrock.", 1)
            } else {
                base
            }
        });
    }
    let mut models = Models::default();
    for listing in listings(wire) {
        let mut next_page = String::new();
        for _ in 0..MAX_PAGES {
            let url = format!("{}{}{next_page}", base.trim_end_matches('/'), listing.path);
            let page = transport
                .get(&url, wire.codec().headers(), credentials)
                .await?;
            let generates = |item: &&Value| {
                item["supportedGenerationMethods"]
                    .as_array()
                    .is_none_or(|methods| methods.contains(&"generateContent".into()))
            };
            for item in page[listing.items]
                .as_array()
                .into_iter()
                .flatten()
                .filter(generates)
            {
                let Some(id) = item[listing.id].as_str() else {
                    continue;
                };
                let id = if wire == Wire::Gemini {
                    id.trim_start_matches("models/")
                } else {
                    id
                };
                models.ids.push(id.to_owned());
                if target.preset.quirks.reports_cost
                    && let Some(price) = listed_price(item)
                {
                    models.prices.insert(id.to_owned(), price);
                }
            }
            let cursor = listing
                .cursor
                .and_then(|(field, parameter)| Some((parameter, page[field].as_str()?)));
            let Some((parameter, cursor)) =
                cursor.filter(|(_, cursor)| !cursor.is_empty() && page["has_more"] != false)
            else {
                break;
            };
            next_page = format!(
                "&{parameter}={}",
                url::form_urlencoded::byte_serialize(cursor.as_bytes()).collect::<String>()
            );
        }
    }
    models.ids.sort();
    models.ids.dedup();
    Ok(models)
}
