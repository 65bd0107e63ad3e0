//! A schema's compile latency, and the record of its uses from which that is estimated.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::statistics::{longest_usual_wait, median};
use super::{Cause, Run, Verdict};
use crate::schema::Dialect;

const CACHE_LIFE: SignedDuration = SignedDuration::from_hours(24);

/// Below this, a difference between two calls is the computer's own jitter.
const NOISE_FLOOR_MS: f64 = 5.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "basis", rename_all = "snake_case")]
pub enum Compile {
    /// No schema reached a provider.
    #[default]
    None,
    Unknown {
        why: String,
    },
    Estimated {
        /// Zero if first use was no slower than a warm call may be.
        ms: f64,
        /// How much slower than their median a warm call may be, so the least compile that shows.
        uncertainty_ms: Option<f64>,
    },
    /// After timeouts on first use, counted from the first attempt.
    Range {
        low_ms: f64,
        high_ms: f64,
    },
    Measured {
        ms: f64,
        cached: bool,
    },
    Simulated {
        ms: f64,
        cached: bool,
    },
}

impl Compile {
    /// One figure; for a range, its upper end.
    pub fn ms(&self) -> Option<f64> {
        match *self {
            Self::None | Self::Unknown { .. } => None,
            Self::Estimated { .. } if self.is_within_noise() => Some(0.0),
            Self::Estimated { ms, .. } | Self::Measured { ms, .. } | Self::Simulated { ms, .. } => {
                Some(ms)
            }
            Self::Range { high_ms, .. } => Some(high_ms),
        }
    }

    pub fn is_within_noise(&self) -> bool {
        matches!(*self, Self::Estimated { ms, uncertainty_ms } if ms <= uncertainty_ms.unwrap_or(0.0).max(NOISE_FLOOR_MS))
    }

    pub fn figure(&self) -> String {
        match *self {
            Self::None => "–".into(),
            Self::Unknown { .. } => "unknown".into(),
            Self::Estimated { .. } if self.is_within_noise() => "≈ 0".into(),
            Self::Estimated { ms, .. } => format!("≈ {}", duration(ms)),
            Self::Range { low_ms, high_ms } => {
                format!("{:.1}–{:.1} s", low_ms / 1000.0, high_ms / 1000.0)
            }
            Self::Measured { ms, .. } | Self::Simulated { ms, .. } => duration(ms),
        }
    }

    /// What kind of figure it is.
    pub fn caption(&self) -> String {
        match self {
            Self::None => "nothing compiled".into(),
            Self::Unknown { why } => why.clone(),
            Self::Estimated {
                uncertainty_ms: Some(least),
                ..
            } if self.is_within_noise() => {
                format!(
                    "estimated; within the noise, where only a compile above {} would show",
                    duration(*least)
                )
            }
            Self::Estimated {
                uncertainty_ms: Some(spread),
                ..
            } => {
                format!("estimated ± {}", duration(*spread))
            }
            Self::Estimated { .. } => "estimated from one warm call".into(),
            Self::Range { .. } => "estimated, after timeouts".into(),
            Self::Measured { cached, .. } => if *cached {
                "measured, cached"
            } else {
                "measured"
            }
            .into(),
            Self::Simulated { cached, .. } => if *cached {
                "simulated, cached"
            } else {
                "simulated"
            }
            .into(),
        }
    }
}

impl std::fmt::Display for Compile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.figure(), self.caption())
    }
}

/// One answered call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    /// Equal for calls whose waits can be compared.
    pub settings: u64,
    pub wait_ms: f64,
    cache_read: u64,
    reasoning: u64,
    /// The output tokens that were written during the wait: none, in a stream.
    #[serde(default)]
    awaited_tokens: u64,
}

/// The uses of one schema on one route since its cache was last cold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SchemaUsage {
    pub first_sent: Timestamp,
    pub last_sent: Timestamp,
    /// When the last attempt that got no answer gave up, counted from `first_sent`.
    gave_up_ms: Option<f64>,
    /// The first answer, and when it began to arrive, counted from `first_sent`.
    first: Option<(Sample, f64)>,
    warm: Vec<Sample>,
}

impl SchemaUsage {
    pub fn starting(at: Timestamp) -> Self {
        Self {
            first_sent: at,
            last_sent: at,
            gave_up_ms: None,
            first: None,
            warm: Vec::new(),
        }
    }

    /// Whether the provider may have begun to compile the schema because of `run`.
    pub fn counts(run: &Run) -> bool {
        run.timing.call_ms.is_some()
            && (run.cause().is_none_or(|cause| cause == Cause::Timeout) || run.failed_slowly())
    }

    /// Notes `run`, keeping at most `keep` warm samples.
    pub fn record(&mut self, run: &Run, settings: u64, keep: usize) {
        self.last_sent = self.last_sent.max(run.started);
        let (Some(wait_ms), false) = (run.timing.wait_ms(), run.timing.late) else {
            return;
        };
        let began_ms = run.started.duration_since(self.first_sent).as_secs_f64() * 1000.0;
        if matches!(run.verdict(), Verdict::UpstreamError | Verdict::Cancelled) {
            if self.first.is_none() {
                self.gave_up_ms = Some(began_ms + wait_ms);
            }
            return;
        }
        let usage = run.reply.usage.unwrap_or_default();
        let sample = Sample {
            settings,
            wait_ms,
            cache_read: usage.cache_read,
            reasoning: run.reply.reasoning_tokens(),
            awaited_tokens: match run.timing.first_token_ms {
                Some(_) => 0,
                None => run.cost.usage.map_or(0, |charged| charged.output),
            },
        };
        match &self.first {
            None => self.first = Some((sample, began_ms + wait_ms)),
            // A call that set out before the first answer waited for the same compile.
            Some((_, answered_ms)) if began_ms < *answered_ms => {}
            Some(_) => {
                self.warm.push(sample);
                self.warm.drain(..self.warm.len().saturating_sub(keep));
            }
        }
    }

    pub fn is_answered(&self) -> bool {
        self.first.is_some()
    }

    /// The latest time by which the provider's cache of this schema lapses, where that is documented.
    pub fn lapses(&self, dialect: Option<Dialect>) -> Option<Timestamp> {
        match dialect? {
            Dialect::Bedrock => Some(self.first_sent + CACHE_LIFE),
            Dialect::Anthropic => Some(self.last_sent + CACHE_LIFE),
            _ => None,
        }
    }

    /// First use less the median of the warm calls with the same settings, if that is more than their noise.
    pub fn estimate(&self) -> Compile {
        let unknown = |why: &str| Compile::Unknown { why: why.into() };
        let Some((first, answered_ms)) = &self.first else {
            return unknown("not answered yet");
        };
        let warm: Vec<&Sample> = self
            .warm
            .iter()
            .filter(|sample| sample.settings == first.settings)
            .collect();
        let waits: Vec<f64> = warm.iter().map(|sample| sample.wait_ms).collect();
        let Some(steady) = median(&waits) else {
            return unknown(if self.warm.is_empty() {
                "needs two warm calls"
            } else {
                "settings differ from first use"
            });
        };
        if let Some(gave_up_ms) = self.gave_up_ms {
            return Compile::Range {
                low_ms: (gave_up_ms - steady).max(0.0),
                high_ms: (answered_ms - steady).max(0.0),
            };
        }
        if warm
            .iter()
            .filter(|sample| sample.cache_read > first.cache_read)
            .count()
            * 2
            >= warm.len()
        {
            return unknown("prompt caching explains the difference");
        }
        let reasoning: Vec<f64> = warm.iter().map(|sample| sample.reasoning as f64).collect();
        let usual_reasoning = median(&reasoning).unwrap_or(0.0);
        if (first.reasoning as f64 - usual_reasoning).abs() > usual_reasoning * 0.1 + 8.0 {
            return unknown("reasoning explains the difference");
        }
        // A wait grows with the answer, and at most in proportion to it.
        let at_first_length = |sample: &&Sample| match sample.awaited_tokens {
            0 => sample.wait_ms,
            tokens => sample.wait_ms * (first.awaited_tokens as f64 / tokens as f64).max(1.0),
        };
        let comparable: Vec<f64> = warm.iter().map(at_first_length).collect();
        let Some((usual, longest)) = median(&comparable).zip(longest_usual_wait(&comparable))
        else {
            return unknown("needs two warm calls");
        };
        let noise = (longest - usual).max(NOISE_FLOOR_MS);
        let excess = first.wait_ms - usual;
        Compile::Estimated {
            ms: if excess > noise { excess } else { 0.0 },
            uncertainty_ms: Some(noise),
        }
    }
}

/// Milliseconds, for people.
pub fn duration(ms: f64) -> String {
    match ms {
        0.0 => "0 ms".into(),
        ..0.1 => format!("{ms:.2} ms"),
        ..10.0 => format!("{ms:.1} ms"),
        ..1000.0 => format!("{ms:.0} ms"),
        ..10_000.0 => format!("{:.2} s", ms / 1000.0),
        _ => format!("{:.1} s", ms / 1000.0),
    }
}
