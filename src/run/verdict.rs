//! How a run ended.

use serde::{Deserialize, Serialize};

use crate::schema::validate::Violation;

/// In order of precedence: the first that applies wins.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    BadRequest,
    NoFunds,
    UpstreamError,
    #[default]
    Cancelled,
    Refused,
    Filtered,
    Truncated,
    Malformed,
    Unchecked,
    Invalid,
    RuleFailed,
    Valid,
}

impl Verdict {
    pub fn id(self) -> &'static str {
        self.into()
    }

    pub fn headline(self, cause: Option<Cause>) -> &'static str {
        match self {
            Self::BadRequest => "Bad request",
            Self::NoFunds => "Not enough funds",
            Self::UpstreamError => cause.unwrap_or(Cause::Other).headline(),
            Self::Cancelled => "Cancelled",
            Self::Refused => "Refused",
            Self::Filtered => "Filtered",
            Self::Truncated => "Truncated",
            Self::Malformed => "Malformed",
            Self::Unchecked => "Not checked",
            Self::Invalid => "Invalid",
            Self::RuleFailed => "Rule failed",
            Self::Valid => "Valid",
        }
    }

    /// Whether the model answered at all. Any other ending says nothing of the model or the schema.
    pub fn is_answered(self) -> bool {
        self.status() == 200
    }

    /// The gateway's HTTP status. 499 is the customary one for a client that hung up.
    pub fn status(self) -> u16 {
        match self {
            Self::BadRequest => 400,
            Self::NoFunds => 402,
            Self::UpstreamError => 502,
            Self::Cancelled => 499,
            _ => 200,
        }
    }
}

/// How a run is named wherever it is listed: its verdict, with each cause of a 502 kept apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outcome {
    pub verdict: Verdict,
    pub cause: Option<Cause>,
    /// It is valid, and not what its case expects.
    pub missed: bool,
}

impl Outcome {
    pub fn label(self) -> &'static str {
        if self.missed {
            "Wrong value"
        } else {
            self.verdict.headline(self.cause)
        }
    }

    pub fn is_pass(self) -> bool {
        self.verdict == Verdict::Valid && !self.missed
    }
}

/// Why a 502 happened.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Timeout,
    SchemaRejected,
    ModelUnsupported,
    ParameterRejected,
    Auth,
    OutOfCredit,
    RateLimited,
    Unreachable,
    Other,
}

impl Cause {
    fn headline(self) -> &'static str {
        match self {
            Self::Timeout => "Timed out",
            Self::SchemaRejected => "Schema rejected",
            Self::ModelUnsupported => "Model unsupported",
            Self::ParameterRejected => "Parameter rejected",
            Self::Auth => "Key refused",
            Self::OutOfCredit => "Out of credit",
            Self::RateLimited => "Rate limited",
            Self::Unreachable => "Unreachable",
            Self::Other => "Provider error",
        }
    }

    /// Whether the next call of an experiment would fail in the same way, whatever its input.
    pub fn is_lasting(self) -> bool {
        !matches!(self, Self::Timeout | Self::RateLimited | Self::Other)
    }

    pub fn id(self) -> &'static str {
        self.into()
    }
}

/// The part of a request that a provider's error blames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blamed {
    /// The provider knows no such model.
    ModelName,
    Parameter(String),
    /// The input does not fit the model's context.
    InputLength,
}

/// An upstream failure, in the provider's own words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    /// The provider's HTTP status, if it got as far as one.
    pub status: Option<u16>,
    pub message: String,
    /// Throttling or a passing fault, which is worth another try.
    pub transient: bool,
    pub retry_after_ms: Option<u64>,
    /// The provider may have done the work, and may bill it.
    pub possibly_billed: bool,
    #[serde(default)]
    pub blamed: Option<Blamed>,
}

impl Failure {
    /// Whether the next call on the route would fail in the same way. A 404 is a wrong address.
    pub fn is_lasting(&self) -> bool {
        self.cause.is_lasting() || self.status == Some(404)
    }

    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self {
            cause,
            status: None,
            message: message.into(),
            transient: cause == Cause::RateLimited,
            retry_after_ms: None,
            possibly_billed: cause == Cause::Timeout,
            blamed: None,
        }
    }

    /// A reply that began and did not end well.
    pub fn cut(message: impl Into<String>) -> Self {
        Self {
            transient: true,
            possibly_billed: true,
            ..Self::new(Cause::Other, message)
        }
    }

    /// A server error that names no cause, as a company gateway gives for everything.
    pub fn is_bare(&self) -> bool {
        self.cause == Cause::Other && self.status.is_some_and(|status| status >= 500)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleResult {
    pub name: String,
    /// Why the rule did not pass.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    pub explanation: String,
    pub next_step: String,
    pub violations: Vec<Violation>,
    pub rules: Vec<RuleResult>,
    pub warnings: Vec<String>,
    /// The rules that were not run, by name.
    #[serde(default)]
    pub skipped_rules: Vec<String>,
    /// Which of the reply's answers this is about: the first with the worst verdict.
    #[serde(default)]
    pub answer_index: usize,
}

impl Judgement {
    pub fn new(
        verdict: Verdict,
        explanation: impl Into<String>,
        next_step: impl Into<String>,
    ) -> Self {
        Self {
            verdict,
            explanation: explanation.into(),
            next_step: next_step.into(),
            ..Self::default()
        }
    }

    /// Violations and failed rules, each as a pointer into the answer and a message.
    pub fn problems(&self) -> Vec<(&str, String)> {
        let violations = self
            .violations
            .iter()
            .map(|each| (each.pointer.as_str(), each.message.clone()));
        let rules = self
            .rules
            .iter()
            .filter_map(|rule| Some(("", format!("{}: {}", rule.name, rule.problem.as_ref()?))));
        let unparsed = matches!(self.verdict, Verdict::Malformed | Verdict::Unchecked);
        violations
            .chain(rules)
            .chain(unparsed.then(|| ("", self.explanation.clone())))
            .collect()
    }
}
