//! A loaded model: its vocabulary, and the thread that runs its network.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use rayon::ThreadPoolBuilder;

use super::Error;
use super::batch::{Batch, Order};
use super::grammar::Grammars;
use super::llama::Llama;
use super::packed::Packed;
use super::prompt::Prompter;

static LEAVE_CORE_FREE: AtomicBool = AtomicBool::new(false);

/// Sets how many threads models loaded from now on use: one for every core, or one fewer where there are over two.
pub fn configure_threads(leave_core_free: bool) {
    LEAVE_CORE_FREE.store(leave_core_free, Ordering::Relaxed);
}

pub struct Model {
    pub path: PathBuf,
    pub prompter: Arc<Prompter>,
    pub orders: mpsc::Sender<Order>,
    worker: JoinHandle<()>,
}

impl Model {
    pub fn load(path: PathBuf) -> Result<Self, Error> {
        let packed = Packed::open(&path)?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let count = cores - usize::from(cores > 2 && LEAVE_CORE_FREE.load(Ordering::Relaxed));
        let threads = ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|index| format!("model-{index}"));
        // llguidance recurses through a schema's nesting and references.
        let threads = threads
            .stack_size(crate::schema::STACK_BYTES)
            .build()
            .map_err(|error| Error::Failed(error.to_string()))?;
        let (llama, language) = threads.join(
            || Llama::read(&packed.manifest.shape, packed.weights()?),
            || {
                let prompter = Prompter::new(packed.tokenizer(), &packed.manifest)?;
                Ok::<_, Error>((Grammars::new(&prompter.vocabulary)?, prompter))
            },
        );
        let llama = llama.ok_or_else(|| Error::Damaged(path.clone()))?;
        let (grammars, prompter) = language?;
        let (prompter, (orders, inbox)) = (Arc::new(prompter), mpsc::channel());
        let worker = std::thread::spawn({
            let prompter = prompter.clone();
            move || threads.install(|| Batch::new(&llama, &prompter, grammars).serve(inbox))
        });
        Ok(Self {
            path,
            prompter,
            orders,
            worker,
        })
    }

    /// False after a panic.
    pub fn is_running(&self) -> bool {
        !self.worker.is_finished()
    }
}
