//! What the commands that reach a provider or the data folder run in.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::output::Output;
use super::status::{Error, Outcome};
use crate::gateway::Gateway;
use crate::provider::keys::Keyring;
use crate::schema::STACK_BYTES;
use crate::store::Home;

pub struct Session {
    pub gateway: Arc<Gateway>,
    /// Fires on Ctrl-C, so that holds end properly and the results so far are written.
    pub cancel: CancellationToken,
    pub out: Output,
}

pub fn in_session(out: Output, command: impl AsyncFnOnce(&Session) -> Outcome) -> Outcome {
    let gateway = Arc::new(Gateway::new(Home::locate()?, Keyring::system()));
    let session = Session {
        gateway,
        cancel: CancellationToken::new(),
        out,
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(STACK_BYTES)
        .build();
    let runtime = runtime.map_err(|error| Error::Usage(error.to_string()))?;
    let cancel = session.cancel.clone();
    runtime.spawn(async move {
        interrupted().await;
        cancel.cancel();
        // Whatever does not listen for the cancel gives way to a second signal.
        asked_to_stop().await;
        std::process::exit(130);
    });
    let outcome = runtime.block_on(command(&session));
    runtime.shutdown_background();
    outcome
}

/// Also when the terminal closes, which may signal more than once.
async fn interrupted() {
    #[cfg(unix)]
    if !ignores_hangups() {
        return tokio::select! {
            () = asked_to_stop() => {}
            () = signal(tokio::signal::unix::SignalKind::hangup()) => {}
        };
    }
    asked_to_stop().await;
}

/// As under `nohup`. Listening for the signal would undo that.
#[cfg(unix)]
fn ignores_hangups() -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only reads the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Ctrl-C, or the SIGTERM with which a CI job is stopped.
async fn asked_to_stop() {
    #[cfg(unix)]
    let terminated = signal(tokio::signal::unix::SignalKind::terminate());
    #[cfg(not(unix))]
    let terminated = std::future::pending::<()>();
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        () = terminated => {}
    }
}

#[cfg(unix)]
async fn signal(kind: tokio::signal::unix::SignalKind) {
    match tokio::signal::unix::signal(kind) {
        Ok(mut signals) => signals.recv().await.unwrap_or_default(),
        Err(_) => std::future::pending().await,
    }
}
