//! The embedded model: a Llama-architecture network that runs in this process, constrained by llguidance.
//! Nothing here knows about the gateway, the wallet or any wire format.

mod answer;
mod batch;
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
mod memory;
mod model;
mod models;
mod notes;
mod packed;
mod prompt;
mod sample;
mod store;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedRwLockReadGuard, OwnedSemaphorePermit, RwLock, Semaphore, mpsc, oneshot};
use tokio_util::sync::CancellationToken;

pub use error::Error;
pub use hub::Hub;
use model::Model;
pub use model::configure_threads;
pub use models::{DEFAULT_MODEL, MODELS, Offered};
pub use notes::{field_notes, shown_messages};
use store::Store;

use crate::schema::Schema;
use crate::store::lock;
use batch::Order;

/// How many calls share the passes over the weights.
pub const SEATS: usize = 12;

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
    /// Other calls have every seat, or another process is fetching it.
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

/// How long a call has spent on other calls' tokens. That is no part of its time budget.
#[derive(Clone, Default)]
pub struct Waited(Arc<Mutex<Duration>>);

impl Waited {
    fn add(&self, time: Duration) {
        *lock(&self.0) += time;
    }

    pub fn so_far(&self) -> Duration {
        *lock(&self.0)
    }
}

/// Keeps one model loaded, for up to [`SEATS`] calls at a time.
pub struct Engine {
    store: Store,
    loaded: Arc<RwLock<Option<Model>>>,
    seats: Arc<Semaphore>,
    loading: tokio::sync::Mutex<()>,
}

impl Engine {
    pub fn new(cache_dir: PathBuf, hub: Hub) -> Self {
        Self {
            store: Store::new(cache_dir, hub),
            loaded: Arc::default(),
            seats: Arc::new(Semaphore::new(SEATS)),
            loading: Default::default(),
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
        if self.seats.available_permits() == 0 {
            progress(Preparing::Queued);
        }
        let seat = self
            .seats
            .clone()
            .acquire_owned()
            .await
            .expect("the seats are never closed");
        let is_it = |loaded: &Option<Model>| {
            loaded
                .as_ref()
                .is_some_and(|model| model.path == entry.packed && model.is_running())
        };
        let mut loaded = self.loaded.clone().read_owned().await;
        // Another call may load the same model while this one waits to.
        if !is_it(&loaded) {
            drop(loaded);
            let _only_loader = self.loading.lock().await;
            loaded = self.loaded.clone().read_owned().await;
            if !is_it(&loaded) {
                drop(loaded);
                let mut slot = self.loaded.clone().write_owned().await;
                *slot = None;
                *slot = Some(entry.load(progress).await?);
                loaded = slot.downgrade();
            }
        }
        Ok(Session {
            loaded,
            _seat: seat,
            waited: Waited::default(),
        })
    }
}

/// A seat at the loaded model, until it is dropped or has generated.
pub struct Session {
    loaded: OwnedRwLockReadGuard<Option<Model>>,
    _seat: OwnedSemaphorePermit,
    pub waited: Waited,
}

impl Session {
    fn model(&self) -> &Model {
        self.loaded
            .as_ref()
            .expect("a session starts only once its model is loaded")
    }

    pub fn count(&self, job: &Job) -> Result<Counts, Error> {
        let prompter = &self.model().prompter;
        let shown = shown_messages(job);
        let input = prompter.encode(&shown)?.len() as u64;
        let without_notes = if shown == job.messages {
            input
        } else {
            prompter.encode(&job.messages)?.len() as u64
        };
        Ok(Counts {
            input,
            schema: input.saturating_sub(without_notes),
        })
    }

    /// Streams the answer to `on_text`. Dropping the future stops it within one pass.
    pub async fn generate(
        self,
        job: Job,
        on_text: &(dyn Fn(&str) + Send + Sync),
    ) -> Result<Generated, Error> {
        let ((stream, mut pieces), (outcome, generated)) =
            (mpsc::unbounded_channel(), oneshot::channel());
        let prompt = self.model().prompter.encode(&shown_messages(&job))?;
        let stopped = || Error::Failed("its thread has stopped".into());
        self.model()
            .orders
            .send(Order {
                job,
                prompt,
                stream,
                outcome,
                waited: self.waited.clone(),
            })
            .map_err(|_| stopped())?;
        while let Some(piece) = pieces.recv().await {
            on_text(&piece);
        }
        generated.await.map_err(|_| stopped())?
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
