//! The schema subsets that providers accept. What each one refuses is data, in `assets/dialects.json`.

use std::str::FromStr;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::code::Code;
use super::text::listed;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[strum(serialize_all = "lowercase")]
pub enum Dialect {
    OpenAi,
    Bedrock,
    Anthropic,
    Gemini,
    Local,
    Groq,
    Azure,
    #[serde(rename = "llama-cpp")]
    #[strum(serialize = "llama-cpp")]
    LlamaCpp,
    Vllm,
}

impl Dialect {
    pub const ALL: [Self; 9] = [
        Self::OpenAi,
        Self::Bedrock,
        Self::Anthropic,
        Self::Gemini,
        Self::Local,
        Self::Groq,
        Self::Azure,
        Self::LlamaCpp,
        Self::Vllm,
    ];
    /// What is checked where none is named.
    pub const USUAL: [Self; 5] = [
        Self::OpenAi,
        Self::Bedrock,
        Self::Anthropic,
        Self::Gemini,
        Self::Local,
    ];

    pub fn id(self) -> &'static str {
        self.into()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::OpenAi => "OpenAI",
            Self::Bedrock => "Bedrock",
            Self::Anthropic => "Anthropic",
            Self::Gemini => "Gemini",
            Self::Local => "Local",
            Self::Groq => "Groq",
            Self::Azure => "Azure",
            Self::LlamaCpp => "llama.cpp",
            Self::Vllm => "vLLM",
        }
    }

    pub(super) fn rules(self) -> &'static Rules {
        static SHEETS: LazyLock<HashMap<Dialect, Sheet>> = LazyLock::new(|| {
            serde_json::from_str(include_str!("../../assets/dialects.json"))
                .expect("the rules parse")
        });
        static RULES: [OnceLock<Rules>; Dialect::ALL.len()] =
            [const { OnceLock::new() }; Dialect::ALL.len()];
        RULES[self as usize].get_or_init(|| SHEETS[&self].rules())
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a dialect; the dialects are {names}", names = listed(Dialect::ALL.map(Dialect::id)))]
pub struct UnknownDialect(String);

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(name: &str) -> Result<Self, UnknownDialect> {
        let found = Self::ALL
            .into_iter()
            .find(|dialect| dialect.id().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownDialect(name.to_owned()))
    }
}

impl TryFrom<String> for Dialect {
    type Error = UnknownDialect;

    fn try_from(name: String) -> Result<Self, UnknownDialect> {
        name.parse()
    }
}

/// What a provider does about something, worst first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effect {
    Rejected,
    Ignored,
    Note,
}

impl Effect {
    pub fn id(self) -> &'static str {
        self.into()
    }
}

/// Where a rule comes from, and the day on which that was last read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Source {
    pub url: &'static str,
    pub checked: &'static str,
}

/// Something that providers count and limit.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Measure {
    Properties,
    Depth,
    EnumValues,
    Characters,
    EnumCharacters,
    Optional,
    Unions,
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub effect: Effect,
    /// Expected rather than confirmed.
    pub likely: bool,
    /// Whether "fix everything" acts on it.
    pub repair: bool,
    pub source: Source,
}

#[derive(Clone, Default)]
pub(super) struct Rules {
    pub keywords: HashMap<&'static str, Rule>,
    pub faults: HashMap<Code, Rule>,
    pub formats: Vec<&'static str>,
    pub limits: HashMap<Measure, usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sheet<'a> {
    checked: &'a str,
    url: &'a str,
    /// The dialect whose rules hold wherever this sheet has none.
    like: Option<Dialect>,
    #[serde(default)]
    formats: Vec<&'a str>,
    #[serde(default)]
    limits: HashMap<Measure, usize>,
    rules: Vec<Entry<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry<'a> {
    effect: Effect,
    #[serde(default)]
    likely: bool,
    #[serde(default)]
    repair: bool,
    url: Option<&'a str>,
    #[serde(default)]
    keywords: Vec<&'a str>,
    #[serde(default)]
    faults: Vec<Code>,
}

impl Sheet<'static> {
    fn rules(&self) -> Rules {
        let mut rules = self
            .like
            .map(|other| other.rules().clone())
            .unwrap_or_default();
        for entry in &self.rules {
            let rule = Rule {
                effect: entry.effect,
                likely: entry.likely,
                repair: entry.repair || entry.effect != Effect::Note,
                source: Source {
                    url: entry.url.unwrap_or(self.url),
                    checked: self.checked,
                },
            };
            rules
                .keywords
                .extend(entry.keywords.iter().map(|keyword| (*keyword, rule)));
            rules
                .faults
                .extend(entry.faults.iter().map(|code| (*code, rule)));
        }
        rules.formats.extend(&self.formats);
        rules.limits.extend(&self.limits);
        rules
    }
}
