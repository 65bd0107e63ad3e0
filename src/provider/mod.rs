//! Everything that knows a provider: who they are, how to reach them, and what they speak.

mod aws;
pub mod catalog;
pub mod environment;
mod failure;
mod framing;
pub mod keys;
pub mod models;
pub mod presets;
pub mod prices;

pub mod rehearsal;
pub mod settings;
mod stream;
pub mod target;
pub mod transport;

use std::time::Instant;

use crate::wire::Reply;

/// For a reply in one piece, and for the answer in a stream, whose framing may be many times as large.
pub const MAX_REPLY_BYTES: usize = 32 << 20;

/// What has come back so far. The caller keeps it, so it outlives a timeout or a cancel.
#[derive(Default)]
pub struct Received {
    pub reply: Reply,
    pub raw: String,
    pub first_token: Option<Instant>,
    /// What the provider has to say about where its answer came from.
    pub note: Option<&'static str>,
}

/// Takes each new piece of the answer.
pub type OnText<'a> = &'a (dyn Fn(&str) + Send + Sync);
