//! A fix as data: lint offers it, and the fixer carries it out.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a change does to the set of valid answers, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Meaning {
    Keeps,
    Narrows,
    Loosens,
    Reshapes,
}

impl Meaning {
    pub fn label(self) -> &'static str {
        match self {
            Self::Keeps => "keeps the meaning",
            Self::Narrows => "narrows the meaning",
            Self::Loosens => "loosens the meaning",
            Self::Reshapes => "reshapes the answer",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub label: String,
    pub meaning: Meaning,
    /// The subschema to change, which need not be where the finding is.
    pub(in crate::schema) at: String,
    pub(in crate::schema) repair: Repair,
    /// Whether "fix everything" includes it.
    pub(in crate::schema) automatic: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::schema) enum Repair {
    StripRelaxed,
    DropRepeatedKeys,
    /// Gives a keyword that is invalid or misspelt another name and value, or removes it.
    Correct(String, Option<(String, Value)>),
    Hoist,
    Merge,
    Distribute,
    Fold,
    SplitTypes,
    JsonString,
    Pairs,
    FlattenTuple,
    /// Makes these names the properties of a record, and closes it.
    ListKeys(Vec<String>),
    NumericBounds,
    /// Puts a required name into `properties`, with this schema.
    Declare(String, Value),
    /// Replaces a name in `required`, or removes it.
    Unrequire(String, Option<String>),
    Set(String, Value),
    Remove(String),
    /// Removes the keywords and puts another in their place.
    Replace(&'static [&'static str], &'static str, Value),
    OneOfToAnyOf,
    /// Moves a keyword into the description.
    Describe(String),
    AllowNull,
    ForbidNull,
    RemoveProperty,
    Require {
        nullable: bool,
    },
    IsolateRef,
    WrapRoot,
    Unroll,
    Extract,
    Prune,
    Several(Vec<Offer>),
}

impl Offer {
    pub(super) fn new(
        at: &str,
        repair: Repair,
        meaning: Meaning,
        label: impl Into<String>,
    ) -> Self {
        Self {
            label: label.into(),
            meaning,
            at: at.to_owned(),
            repair,
            automatic: true,
        }
    }

    pub(in crate::schema) fn change(&self) -> super::Change {
        super::Change {
            pointer: self.at.clone(),
            meaning: self.meaning,
            summary: self.label.clone(),
        }
    }

    pub(in crate::schema) fn automatic(self, automatic: bool) -> Self {
        Self { automatic, ..self }
    }

    pub(in crate::schema) fn strip_relaxed() -> Self {
        Self::new(
            "",
            Repair::StripRelaxed,
            Meaning::Keeps,
            "Strip comments and trailing commas",
        )
    }

    pub(in crate::schema) fn drop_repeated_keys() -> Self {
        Self::new(
            "",
            Repair::DropRepeatedKeys,
            Meaning::Keeps,
            "Keep only the last of each repeated key",
        )
    }

    pub(in crate::schema) fn hoist() -> Self {
        Self::new(
            "",
            Repair::Hoist,
            Meaning::Keeps,
            "Move what each $ref points to into the top-level definitions",
        )
    }

    pub(in crate::schema) fn unroll() -> Self {
        let label = format!("Unroll recursion to a depth of {}", super::UNROLL_DEPTH);
        Self::new("", Repair::Unroll, Meaning::Reshapes, label)
    }

    /// Several fixes as one, with the strongest of their meanings.
    pub(in crate::schema) fn several(
        label: String,
        offers: impl IntoIterator<Item = Self>,
    ) -> Option<Self> {
        let offers: Vec<Self> = offers.into_iter().collect();
        let meaning = offers.iter().map(|offer| offer.meaning).max()?;
        Some(Self::new("", Repair::Several(offers), meaning, label))
    }
}
