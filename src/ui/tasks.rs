//! Work off the drawing thread. Each piece wakes the window when it is done.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::oneshot::{self, error::TryRecvError};

/// Often enough to read as live, and seldom enough to leave the processor to the model.
pub const LIVE_REFRESH: Duration = Duration::from_millis(80);

#[derive(Clone)]
pub struct Tasks {
    wake: Arc<dyn Fn(Duration) + Send + Sync>,
    runtime: Handle,
    running: Arc<AtomicUsize>,
}

/// Counts a task as running until it ends, even by a panic.
struct Running(Tasks);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.wake_after(Duration::ZERO);
        self.0.running.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Tasks {
    /// `wake` asks for a frame after a delay.
    pub fn new(runtime: Handle, wake: impl Fn(Duration) + Send + Sync + 'static) -> Self {
        Self {
            wake: Arc::new(wake),
            runtime,
            running: Arc::default(),
        }
    }

    pub fn wake_after(&self, delay: Duration) {
        (self.wake)(delay);
    }

    pub fn is_idle(&self) -> bool {
        self.running.load(Ordering::SeqCst) == 0
    }

    /// Runs `work` on a thread of its own, where it may both block and await.
    pub fn spawn<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce() -> T + Send + 'static,
    ) -> Job<T> {
        let (sender, receiver) = oneshot::channel();
        self.running.fetch_add(1, Ordering::SeqCst);
        let running = Running(self.clone());
        self.runtime.spawn_blocking(move || {
            let running = running;
            let result = running.0.runtime.block_on(work());
            // An error only means that nobody is waiting any more.
            sender.send(result).ok();
        });
        Job(Some(receiver))
    }
}

pub struct Job<T>(Option<oneshot::Receiver<T>>);

impl<T> Default for Job<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Job<T> {
    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// The result, once.
    pub fn take(&mut self) -> Option<T> {
        let result = self.0.as_mut()?.try_recv();
        if !matches!(result, Err(TryRecvError::Empty)) {
            self.0 = None;
        }
        result.ok()
    }
}

/// A value computed in the background from a key. The last value stays until the next is ready,
/// and one computation runs at a time, so fast typing queues nothing.
pub struct Derived<K, T> {
    asked: Option<K>,
    job: Job<T>,
    value: Option<Arc<T>>,
    is_current: bool,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Self {
            asked: None,
            job: Job::default(),
            value: None,
            is_current: false,
        }
    }
}

impl<K: PartialEq, T: Send + Sync + 'static> Derived<K, T> {
    /// `prepare` is called only when the value has to be computed again.
    pub fn refresh<W>(
        &mut self,
        tasks: &Tasks,
        key: K,
        prepare: impl FnOnce() -> W,
    ) -> Option<Arc<T>>
    where
        W: AsyncFnOnce() -> T + Send + 'static,
    {
        if let Some(value) = self.job.take() {
            // Freeing a large analysis takes longer than a frame may.
            let old = self.value.replace(Arc::new(value));
            tasks.runtime.spawn_blocking(move || drop(old));
        }
        let is_asked = self.asked.as_ref() == Some(&key);
        self.is_current = is_asked && !self.job.is_running();
        if !is_asked && !self.job.is_running() {
            self.asked = Some(key);
            self.job = tasks.spawn(prepare());
        }
        self.value.clone()
    }

    /// The latest value, which may be for an earlier key.
    pub fn latest(&self) -> Option<&T> {
        self.value.as_deref()
    }

    /// The value for the key last asked for, once it is ready.
    pub fn current(&self) -> Option<&T> {
        if self.is_current { self.latest() } else { None }
    }

    pub fn is_current(&self) -> bool {
        self.is_current
    }
}
