//! The embedded model: a Llama-architecture network that runs in this process, constrained by llguidance.
//! Nothing here knows about the gateway, the wallet or any wire format.

mod answer;
mod config;
mod convert;
mod decode;
mod download;
mod draft;
mod error;
mod grammar;
mod hub;
mod llama;
mod math;
mod model;
mod notes;
mod packed;
mod prompt;
mod sample;
mod store;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard, mpsc};
use tokio_util::sync::CancellationToken;

pub use error::Error;
pub use hub::Hub;
use model::Model;
pub use model::configure_threads;
pub use notes::{field_notes, shown_messages};
use store::Store;

use crate::schema::Schema;

pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    /// There is nothing to download.
    Ready,
    Missing {
        download_bytes: Option<u64>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Preparing {
    Downloading {
        done: u64,
        total: u64,
    },
    Converting,
    Loading,
    /// Another call is using the model, or another process is fetching it.
    Queued,
}

type Progress<'a> = &'a (dyn Fn(Preparing) + Send + Sync);

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    /// `system`, `user` or `assistant`.
    pub role: &'static str,
    pub content: String,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub messages: Vec<Turn>,
    pub schema: Option<Schema>,
    /// The description on the `json_schema` wrapper.
    pub description: Option<String>,
    /// False runs the same prompt with no grammar.
    pub constrain: bool,
    pub max_tokens: u32,
    /// None, like zero, always takes the likeliest token.
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub seed: Option<u64>,
    pub stop: Vec<String>,
    pub trace: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counts {
    pub input: u64,
    /// The part of `input` that the field notes add.
    pub schema: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Generated {
    pub text: String,
    /// Whether `max_tokens` or the end of the context cut the answer short.
    pub hit_limit: bool,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The time taken to get the grammar ready; None without one.
    pub compile: Option<Duration>,
    pub grammar_cached: bool,
    /// One entry for each output token, if the job asked for it.
    pub trace: Vec<Traced>,
    /// How often the network ran after reading the prompt. Forced and well-guessed tokens share a pass.
    pub passes: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Traced {
    /// The characters that this token completes: empty if it holds only the start of one.
    pub text: String,
    pub forced: bool,
    /// The likeliest tokens that the grammar blocked, with their probabilities.
    pub blocked: Vec<(String, f32)>,
}

/// Keeps one model loaded, and lends it to one call at a time.
pub struct Engine {
    store: Store,
    loaded: Arc<Mutex<Option<Model>>>,
}

impl Engine {
    pub fn new(cache_dir: PathBuf, hub: Hub) -> Self {
        Self {
            store: Store::new(cache_dir, hub),
            loaded: Arc::default(),
        }
    }

    /// Whether `model` needs a download, judged from the disk alone.
    pub fn presence(&self, model: &str) -> Presence {
        self.store.presence(model)
    }

    /// Downloads, converts and loads `model` as needed, and waits for its turn. Dropping the future cancels.
    pub async fn acquire(&self, model: &str, progress: Progress<'_>) -> Result<Session, Error> {
        let entry = self.store.entry(model)?;
        // Before queueing, so that a long download never holds up calls to the loaded model.
        entry.prepare(progress).await?;
        let mut slot = match self.loaded.clone().try_lock_owned() {
            Ok(slot) => slot,
            Err(_) => {
                progress(Preparing::Queued);
                self.loaded.clone().lock_owned().await
            }
        };
        if slot
            .as_ref()
            .is_none_or(|loaded| loaded.path != entry.packed)
        {
            *slot = None;
            *slot = Some(entry.load(progress).await?);
        }
        Ok(Session { slot })
    }
}

/// Sole use of the loaded model, until it is dropped or has generated.
pub struct Session {
    slot: OwnedMutexGuard<Option<Model>>,
}

const LOADED: &str = "a session starts only once its model is loaded";

impl Session {
    pub fn count(&self, job: &Job) -> Result<Counts, Error> {
        let prompter = &self.slot.as_ref().expect(LOADED).prompter;
        let input = prompter.encode(&shown_messages(job))?.len() as u64;
        Ok(Counts {
            input,
            schema: input.saturating_sub(prompter.encode(&job.messages)?.len() as u64),
        })
    }

    /// Streams the answer to `on_text`. Dropping the future stops the model within one pass.
    pub async fn generate(
        mut self,
        job: Job,
        on_text: &(dyn Fn(&str) + Send + Sync),
    ) -> Result<Generated, Error> {
        let (sender, mut pieces) = mpsc::unbounded_channel::<String>();
        let work = blocking(move |cancel| {
            let send = |piece: &str| {
                // It fails once the call has been given up.
                sender.send(piece.to_owned()).ok();
            };
            self.slot
                .as_mut()
                .expect(LOADED)
                .generate(&job, &send, cancel)
        });
        let relay = async {
            while let Some(piece) = pieces.recv().await {
                on_text(&piece);
            }
        };
        tokio::join!(work, relay).0
    }
}

/// Runs `work` off the async threads, with a token that is cancelled when the future is dropped.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&CancellationToken) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let cancel = CancellationToken::new();
    let _cancel_on_drop = cancel.clone().drop_guard();
    let done = tokio::task::spawn_blocking(move || work(&cancel)).await;
    done.map_err(|error| Error::Failed(error.to_string()))?
}

impl Job {
    /// The schema that the answer is held to, unless it is unconstrained.
    pub fn grammar(&self) -> Option<&Schema> {
        if self.constrain {
            self.schema.as_ref()
        } else {
            None
        }
    }
}
