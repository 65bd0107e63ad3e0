//! What the window has to tell. Errors stay until they are dismissed, and the rest leave by themselves.

use std::fmt::Display;
use std::time::{Duration, Instant};

use crate::ui::tone::Tone;

const MAX_SHOWN: usize = 4;

pub struct Message {
    pub tone: Tone,
    pub text: String,
    until: Option<Instant>,
}

impl Message {
    /// Whether it gets a line of its own, and not only the status bar.
    pub fn is_pressing(&self) -> bool {
        matches!(self.tone, Tone::Warn | Tone::Bad)
    }
}

#[derive(Default)]
pub struct Messages(Vec<Message>);

impl Messages {
    pub fn all(&self) -> &[Message] {
        &self.0
    }

    pub fn say(&mut self, tone: Tone, text: impl Display) {
        let until = match tone {
            Tone::Bad => None,
            Tone::Warn => Some(Instant::now() + Duration::from_secs(20)),
            _ => Some(Instant::now() + Duration::from_secs(10)),
        };
        let message = Message {
            tone,
            text: text.to_string(),
            until,
        };
        self.0.retain(|earlier| {
            earlier.text != message.text && (earlier.is_pressing() || message.is_pressing())
        });
        self.0.push(message);
        self.0.drain(..self.0.len().saturating_sub(MAX_SHOWN));
    }

    pub fn dismiss(&mut self, text: &str) {
        self.0.retain(|message| message.text != text);
    }

    /// Takes away those whose time is up, and gives the time until the next one's is.
    pub fn expire(&mut self) -> Option<Duration> {
        let now = Instant::now();
        self.0
            .retain(|message| message.until.is_none_or(|until| now < until));
        self.0
            .iter()
            .filter_map(|message| Some(message.until? - now))
            .min()
    }
}
