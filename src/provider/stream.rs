//! Puts a streamed reply together, and passes its answer on as it grows.

use std::time::Instant;

use bytes::Bytes;
use serde_json::Value;

use super::framing::{Event, Framing};
use super::keys::Secrets;
use super::{MAX_REPLY_BYTES, OnText, Received, failure};
use crate::run::Failure;
use crate::wire::Wire;
use crate::wire::codec::{Codec, Flow};

/// Events past this are read, and not kept for the Raw view.
const MAX_RAW_BYTES: usize = 4 << 20;
const RAW_IS_CUT: &str = ": The events after this are not kept.\n";
const MAX_PARTS: usize = 1_000;
/// Room for an error.
const MAX_UNFRAMED_BYTES: usize = 64 << 10;

pub struct Stream<'a> {
    codec: &'static dyn Codec,
    framing: Framing,
    secrets: &'a Secrets,
    received: &'a mut Received,
    on_text: OnText<'a>,
    /// How many bytes of the answer have been passed on.
    shown: usize,
    flow: Flow,
    /// The bytes since the last event, where Gemini may put an error with no framing at all.
    unframed: Vec<u8>,
}

impl<'a> Stream<'a> {
    pub fn new(
        wire: Wire,
        secrets: &'a Secrets,
        received: &'a mut Received,
        on_text: OnText<'a>,
    ) -> Self {
        let framing = if wire == Wire::Bedrock {
            Framing::binary()
        } else {
            Framing::server_sent()
        };
        Self {
            codec: wire.codec(),
            framing,
            secrets,
            received,
            on_text,
            shown: 0,
            flow: Flow::More,
            unframed: Vec::new(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.flow == Flow::Done
    }

    pub fn feed(&mut self, mut piece: Bytes) -> Result<(), Failure> {
        let mut after_last_event = piece.clone();
        while !self.is_done()
            && let Some(event) = self.framing.next(&mut piece)?
        {
            self.unframed.clear();
            after_last_event = piece.clone();
            self.read(&event)?;
            self.show();
        }
        if self.unframed.len() < MAX_UNFRAMED_BYTES {
            self.unframed.extend_from_slice(&after_last_event);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), Failure> {
        let unframed = String::from_utf8_lossy(&self.unframed);
        if !self.is_done()
            && let Ok(error) = serde_json::from_str::<Value>(&self.secrets.hide(&unframed))
            && error.get("error").is_some()
        {
            return Err(failure::in_reply("", &error));
        }
        let reply = &self.received.reply;
        if reply.finish_reason.is_some()
            && (self.is_done() || reply.broken || self.codec.is_whole(reply))
        {
            Ok(())
        } else {
            Err(Failure::cut(
                "The stream ended before the reply was complete.",
            ))
        }
    }

    fn read(&mut self, event: &Event) -> Result<(), Failure> {
        let data = self.secrets.hide(&event.data);
        self.keep_raw(&event.name, &data);
        let reply = &mut self.received.reply;
        self.flow = match data.trim() {
            "" => Flow::More,
            "[DONE]" => Flow::Done,
            data => {
                let broken = |_| {
                    Failure::cut(format!(
                        "The stream holds an event that is not JSON: {}",
                        failure::unreadable(data)
                    ))
                };
                let parsed = serde_json::from_str(data).map_err(broken)?;
                self.codec
                    .decode_event(&event.name, &parsed, reply)
                    .map_err(failure::from_fault)?
            }
        };
        if reply.written().map(String::len).sum::<usize>() > MAX_REPLY_BYTES {
            return Err(failure::too_large());
        } else if reply.part_count() > MAX_PARTS {
            let message = "The reply has more calls and blocks than the limit of 1,000.";
            return Err(Failure {
                transient: false,
                ..Failure::cut(message)
            });
        }
        Ok(())
    }

    fn keep_raw(&mut self, name: &str, data: &str) {
        let raw = &mut self.received.raw;
        if raw.len() < MAX_RAW_BYTES {
            if name != "message" {
                raw.extend(["event: ", name, "\n"]);
            }
            raw.extend(["data: ", data, "\n\n"]);
        } else if !raw.ends_with(RAW_IS_CUT) {
            raw.push_str(RAW_IS_CUT);
        }
    }

    fn show(&mut self) {
        let reply = &self.received.reply;
        let answer = reply.first_answer();
        if !answer.is_empty() || reply.refusal.is_some() {
            self.received.first_token.get_or_insert_with(Instant::now);
        }
        let fresh = self
            .secrets
            .settled(answer.get(self.shown..).unwrap_or_default());
        if !fresh.is_empty() {
            self.shown += fresh.len();
            (self.on_text)(&self.secrets.hide(fresh));
        }
    }
}
