//! What every pane may use: the gateway, background work, commands, dialogs and messages.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, mpsc};

use super::app::Bench;
use super::command::Command;
use super::dialogs::Dialog;
use super::run_view::RunView;
use super::tasks::{Derived, Tasks};
use super::theme::Tone;
use crate::gateway::Gateway;
use crate::history::{RunNumber, Summary};
use crate::provider::catalog::{Catalog, Choice};
use crate::run::{Money, Purse};
use crate::store::StoreError;
use crate::wallet::Balance;

const RECENT_RUNS: u32 = 6;

/// A change for the drawing thread to make.
pub type Delivery = Box<dyn FnOnce(&mut Bench) + Send>;

pub struct Toast {
    pub tone: Tone,
    pub text: String,
    /// When it first showed.
    pub since: Option<f64>,
}

/// The stored state that is always on screen.
pub struct Overview {
    pub catalog: Result<Arc<Catalog>, String>,
    pub real: Result<Balance, String>,
    pub practice: Result<Balance, String>,
    pub recent: Vec<Summary>,
}

impl Overview {
    pub fn balance(&self, purse: Purse) -> &Result<Balance, String> {
        if purse == Purse::Real {
            &self.real
        } else {
            &self.practice
        }
    }
}

pub struct Shell {
    pub gateway: Arc<Gateway>,
    pub tasks: Tasks,
    pub native_dialogs: bool,
    pub commands: Vec<Command>,
    pub dialog: Option<Dialog>,
    pub toasts: Vec<Toast>,
    /// Rises whenever the wallet, history or settings may have changed.
    pub stamp: u64,
    pub overview: Option<Arc<Overview>>,
    /// The routes that experiments use besides the schema's own.
    pub other_routes: Vec<Choice>,
    pub max_spend: Money,
    /// What each provider said when asked for its models.
    pub listed_models: HashMap<String, Vec<String>>,
    pub outbox: mpsc::Sender<Delivery>,
    pub inbox: mpsc::Receiver<Delivery>,
    loading: Derived<u64, Overview>,
}

impl Shell {
    pub fn new(gateway: Gateway, tasks: Tasks, native_dialogs: bool) -> Self {
        let (outbox, inbox) = mpsc::channel();
        Self {
            gateway: Arc::new(gateway),
            tasks,
            native_dialogs,
            commands: Vec::new(),
            dialog: None,
            toasts: Vec::new(),
            stamp: 0,
            overview: None,
            other_routes: Vec::new(),
            max_spend: crate::lab::DEFAULT_MAX_SPEND,
            listed_models: HashMap::new(),
            outbox,
            inbox,
            loading: Derived::default(),
        }
    }

    pub fn refresh(&mut self) {
        self.overview = self.loading.get(&self.tasks, self.stamp, || {
            let gateway = self.gateway.clone();
            async move || {
                let words = |error: StoreError| error.to_string();
                Overview {
                    catalog: gateway.catalog().map(Arc::new).map_err(words),
                    real: gateway.wallet.balance(Purse::Real).map_err(words),
                    practice: gateway.wallet.balance(Purse::Practice).map_err(words),
                    // The History screen is where a damaged history is reported.
                    recent: gateway.history.latest(RECENT_RUNS).unwrap_or_default(),
                }
            }
        });
    }

    pub fn catalog(&self) -> Option<Arc<Catalog>> {
        self.overview.as_ref()?.catalog.clone().ok()
    }

    pub fn say(&mut self, tone: Tone, text: impl Display) {
        let text = text.to_string();
        self.toasts.retain(|toast| toast.text != text);
        self.toasts.push(Toast {
            tone,
            text,
            since: None,
        });
    }

    /// Runs `work` in the background, then `then` on the drawing thread.
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(Arc<Gateway>) -> T + Send + 'static,
        then: impl FnOnce(&mut Bench, T) + Send + 'static,
    ) {
        let (gateway, outbox) = (self.gateway.clone(), self.outbox.clone());
        self.tasks.spawn(async move || {
            let result = work(gateway).await;
            // The window may have closed.
            let _ = outbox.send(Box::new(move |bench| then(bench, result)));
        });
    }

    /// Changes what is stored, and says how that went. An empty message says nothing.
    pub fn change<E: Display>(
        &self,
        work: impl AsyncFnOnce(Arc<Gateway>) -> Result<String, E> + Send + 'static,
    ) {
        let work = async move |gateway| work(gateway).await.map_err(|error| error.to_string());
        self.spawn(work, |bench, result| {
            bench.shell.stamp += 1;
            match result {
                Ok(message) if message.is_empty() => {}
                Ok(message) => bench.shell.say(Tone::Good, message),
                Err(message) => bench.shell.say(Tone::Bad, message),
            }
        });
    }

    /// Shows a run from history in a dialog.
    pub fn open_run(&self, number: RunNumber) {
        self.spawn(
            async move |gateway| gateway.history.load(number),
            |bench, loaded| match loaded {
                Ok(Some(run)) => {
                    bench.shell.dialog = Some(Dialog::Run(Box::new(RunView::new(run))))
                }
                Ok(None) => bench
                    .shell
                    .say(Tone::Warn, "That run is no longer in history."),
                Err(error) => bench.shell.say(Tone::Bad, error),
            },
        );
    }
}
