//! What owns a session and may change it. Its methods are in the files beside this, by subject.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::recovery::Copies;
use super::watching::Watching;
use crate::gateway::Gateway;
use crate::schema::Dialect;
use crate::ui::state::analysis::{Analysis, Surroundings};
use crate::ui::state::command::{Action, Command};
use crate::ui::state::document::DocumentId;
use crate::ui::state::event::Event;
use crate::ui::state::session::Session;
use crate::ui::tasks::{Derived, LIVE_REFRESH, Tasks};
use crate::ui::tone::Tone;

/// How background work reports.
#[derive(Clone)]
pub struct Outbox {
    sender: mpsc::Sender<Event>,
    tasks: Tasks,
}

impl Outbox {
    pub fn send(&self, event: Event) {
        self.send_within(event, Duration::ZERO);
    }

    /// For what comes many times a second.
    pub fn send_live(&self, event: Event) {
        self.send_within(event, LIVE_REFRESH);
    }

    fn send_within(&self, event: Event, delay: Duration) {
        // It fails once the session has closed.
        if self.sender.send(event).is_ok() {
            self.tasks.wake_after(delay);
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Analysed {
    pub revision: u64,
    pub around: Surroundings,
    pub dialects: Vec<Dialect>,
    /// Only for a schema that refers to other files.
    pub disk_revision: Option<u64>,
}

/// The two passes over the current document's text, and what each depends on.
#[derive(Default)]
pub struct Analyses {
    pub quick: Derived<Analysed, Analysis>,
    /// By the address of the quick one that it completes, which its value keeps alive.
    pub full: Derived<usize, (Arc<Analysis>, Arc<Analysis>)>,
    /// The document that they are of.
    pub document: Option<DocumentId>,
}

pub struct Controller {
    pub session: Session,
    pub gateway: Arc<Gateway>,
    pub tasks: Tasks,
    pub outbox: Outbox,
    pub inbox: mpsc::Receiver<Event>,
    pub native_dialogs: bool,
    /// Actions on documents that are not settled yet, in order.
    pub waiting: Vec<(DocumentId, Action)>,
    pub analyses: Analyses,
    pub watching: Watching,
    pub copies: Copies,
    /// The document that each of this window's runs came from, by the run's id.
    pub sent_from: HashMap<String, DocumentId>,
}

impl Controller {
    pub fn new(gateway: Gateway, tasks: Tasks) -> Self {
        let (sender, inbox) = mpsc::channel();
        let session = Session {
            models_folder: gateway.home.models.clone(),
            log_file: crate::store::log::path(&gateway.home.data),
            ..Session::default()
        };
        Self {
            session,
            gateway: Arc::new(gateway),
            outbox: Outbox {
                sender,
                tasks: tasks.clone(),
            },
            tasks,
            inbox,
            native_dialogs: false,
            waiting: Vec::new(),
            analyses: Analyses::default(),
            watching: Watching::default(),
            copies: Copies::default(),
            sent_from: HashMap::new(),
        }
    }

    /// Runs `work` in the background, and takes in the event that it ends with.
    pub fn spawn(&self, work: impl AsyncFnOnce(Arc<Gateway>) -> Event + Send + 'static) {
        let (gateway, outbox) = (self.gateway.clone(), self.outbox.clone());
        self.tasks
            .spawn(async move || outbox.send(work(gateway).await));
    }

    /// Changes what is stored, and says how that went.
    pub fn store<E: Display>(
        &self,
        work: impl AsyncFnOnce(Arc<Gateway>) -> Result<Option<String>, E> + Send + 'static,
    ) {
        self.spawn(async move |gateway| {
            Event::Stored(match work(gateway).await {
                Ok(message) => message.map(|message| (Tone::Good, message)),
                Err(error) => Some((Tone::Bad, error.to_string())),
            })
        });
    }
}

/// The event for work that has failed.
pub fn failure(why: impl Display) -> Event {
    Event::Ready(Command::Say(Tone::Bad, why.to_string()))
}
