//! Results that grow while somebody watches.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::store::lock;

/// An experiment's results so far, for whoever is watching.
pub struct Live<T> {
    state: Arc<Mutex<T>>,
    changes: Arc<AtomicU64>,
    on_change: Arc<dyn Fn(&T) + Send + Sync>,
}

impl<T> Clone for Live<T> {
    fn clone(&self) -> Self {
        Self {
            state: self.state.clone(),
            changes: self.changes.clone(),
            on_change: self.on_change.clone(),
        }
    }
}

impl<T> Live<T> {
    pub fn new(state: T, on_change: impl Fn(&T) + Send + Sync + 'static) -> Self {
        Self {
            state: Arc::new(Mutex::new(state)),
            changes: Arc::default(),
            on_change: Arc::new(on_change),
        }
    }

    pub fn get(&self) -> MutexGuard<'_, T> {
        lock(&self.state)
    }

    /// How often it has changed. Asking never waits.
    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::SeqCst)
    }

    pub fn update(&self, change: impl FnOnce(&mut T)) {
        let mut state = self.get();
        change(&mut state);
        self.changes.fetch_add(1, Ordering::SeqCst);
        (self.on_change)(&state);
    }
}
