//! Cuts a stream's bytes into events, wherever the network split them.

use std::num::NonZeroUsize;

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use bytes::{Bytes, BytesMut};
use serde_json::{Value, json};
use sse_core::{SseDecoder, SseEvent};

use super::MAX_REPLY_BYTES;
use super::failure;
use crate::run::Failure;

pub enum Framing {
    ServerSent(SseDecoder),
    /// AWS's binary event stream. Its decoder leaves an unfinished frame for the caller to keep.
    Binary(MessageFrameDecoder, BytesMut),
}

pub struct Event {
    pub name: String,
    pub data: String,
}

impl Framing {
    pub fn server_sent() -> Self {
        Self::ServerSent(SseDecoder::with_limit(
            NonZeroUsize::MIN.saturating_add(MAX_REPLY_BYTES),
        ))
    }

    pub fn binary() -> Self {
        Self::Binary(MessageFrameDecoder::new_with_size_limits(), BytesMut::new())
    }

    /// The next whole event in `bytes`, or `None` once they are used up.
    pub fn next(&mut self, bytes: &mut Bytes) -> Result<Option<Event>, Failure> {
        let broken =
            |error: &dyn std::fmt::Display| Failure::cut(format!("The stream is broken: {error}."));
        match self {
            Self::ServerSent(decoder) => loop {
                match decoder
                    .next(bytes)
                    .transpose()
                    .map_err(|error| broken(&error))?
                {
                    Some(SseEvent::Message(event)) => {
                        return Ok(Some(Event {
                            name: event.event.into(),
                            data: event.data,
                        }));
                    }
                    Some(SseEvent::Retry(_)) => {}
                    None => return Ok(None),
                }
            },
            Self::Binary(decoder, pending) => {
                pending.extend_from_slice(&std::mem::take(bytes));
                let DecodedFrame::Complete(frame) = decoder
                    .decode_frame(pending)
                    .map_err(|error| broken(&error))?
                else {
                    return Ok(None);
                };
                let header = |name: &str| {
                    let found = frame
                        .headers()
                        .iter()
                        .find(|header| header.name().as_str() == name);
                    found
                        .and_then(|header| header.value().as_string().ok())
                        .map_or("", |value| value.as_str())
                };
                let data = String::from_utf8_lossy(frame.payload()).into_owned();
                match header(":message-type") {
                    "exception" => Err(failure::in_reply(
                        header(":exception-type"),
                        &serde_json::from_str(&data).unwrap_or(Value::Null),
                    )),
                    "error" => Err(failure::in_reply(
                        header(":error-code"),
                        &json!({"message": header(":error-message")}),
                    )),
                    _ => Ok(Some(Event {
                        name: header(":event-type").to_owned(),
                        data,
                    })),
                }
            }
        }
    }
}
