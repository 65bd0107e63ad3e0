//! What a message or a colour says. The theme gives each its look.

use crate::run::{Outcome, Verdict};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Good,
    Warn,
    Bad,
    Accent,
    Quiet,
}

impl Tone {
    pub fn of_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Valid => Self::Good,
            Verdict::Cancelled => Self::Quiet,
            Verdict::Refused
            | Verdict::Filtered
            | Verdict::Truncated
            | Verdict::Unchecked
            | Verdict::RuleFailed => Self::Warn,
            _ => Self::Bad,
        }
    }

    pub fn of(outcome: Outcome) -> Self {
        if outcome.missed {
            Self::Warn
        } else {
            Self::of_verdict(outcome.verdict)
        }
    }

    /// A result that is out of date vouches for nothing, so it loses its colour.
    pub fn unless(self, is_out_of_date: bool) -> Self {
        if is_out_of_date { Self::Quiet } else { self }
    }
}
