//! Gathers tokens' bytes into text, and streams whole characters that cannot be part of a stop sequence.

use tokio::sync::mpsc::UnboundedSender;

pub struct Answer {
    stops: Vec<String>,
    stream: UnboundedSender<String>,
    text: String,
    /// How much of `text` has been streamed.
    sent: usize,
    /// The start of a character whose other bytes are still to come.
    partial: Vec<u8>,
    stopped: bool,
}

impl Answer {
    pub fn new(stops: &[String], stream: UnboundedSender<String>) -> Self {
        let stops = stops
            .iter()
            .filter(|stop| !stop.is_empty())
            .cloned()
            .collect();
        Self {
            stops,
            stream,
            text: String::new(),
            sent: 0,
            partial: Vec::new(),
            stopped: false,
        }
    }

    /// Adds a token, and gives the characters that it completes.
    pub fn push(&mut self, bytes: &[u8]) -> String {
        self.partial.extend(bytes);
        let tail = self
            .partial
            .utf8_chunks()
            .last()
            .map_or(&[][..], |chunk| chunk.invalid());
        let unfinished = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        let whole = self.partial.len() - if unfinished { tail.len() } else { 0 };
        let added = String::from_utf8_lossy(self.partial.drain(..whole).as_slice()).into_owned();
        self.text.push_str(&added);

        let unsent = &self.text[self.sent..];
        if let Some(stop) = self.stops.iter().filter_map(|stop| unsent.find(stop)).min() {
            self.text.truncate(self.sent + stop);
            self.stopped = true;
        } else {
            let may_stop = |start: &usize| {
                self.stops
                    .iter()
                    .any(|stop| stop.starts_with(&unsent[*start..]))
            };
            let safe = unsent
                .char_indices()
                .map(|(start, _)| start)
                .find(may_stop)
                .unwrap_or(unsent.len());
            self.send(self.sent + safe);
        }
        added
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    /// The whole text. A character that was cut short is left out.
    pub fn finish(mut self) -> String {
        self.send(self.text.len());
        self.text
    }

    fn send(&mut self, end: usize) {
        if end > self.sent {
            // It fails once the call has been given up.
            self.stream.send(self.text[self.sent..end].to_owned()).ok();
            self.sent = end;
        }
    }
}
