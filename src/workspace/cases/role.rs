//! What a column can stand for.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Role {
    Input,
    /// The expected value at this path.
    Field(String),
    /// The whole expected answer.
    Label,
    /// What fills this placeholder.
    Variable(String),
    /// Notes, ids and the like.
    Unused,
}

/// The roles that the user has chosen, by column.
pub type Mapping = BTreeMap<String, Role>;

impl Role {
    pub fn in_words(&self) -> String {
        match self {
            Self::Input => "the input".into(),
            Self::Field(path) => format!("the expected {path}"),
            Self::Label => "the expected answer".into(),
            Self::Variable(_) => format!("fills {self}"),
            Self::Unused => "not used".into(),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input => f.write_str("input"),
            Self::Field(path) => write!(f, "expect.{path}"),
            Self::Label => f.write_str("expect"),
            Self::Variable(name) => write!(f, "{{{{{name}}}}}"),
            Self::Unused => f.write_str("unused"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a column's role; those are input, expect, expect.FIELD, {{{{name}}}} and unused"
)]
pub struct UnknownRole(String);

impl FromStr for Role {
    type Err = UnknownRole;

    fn from_str(text: &str) -> Result<Self, UnknownRole> {
        let variable = text
            .strip_prefix("{{")
            .and_then(|rest| rest.strip_suffix("}}"));
        match (text, text.strip_prefix("expect."), variable) {
            ("input", ..) => Ok(Self::Input),
            ("expect", ..) => Ok(Self::Label),
            ("unused", ..) => Ok(Self::Unused),
            (_, Some(path), _) => Ok(Self::Field(path.to_owned())),
            (.., Some(name)) => Ok(Self::Variable(name.trim().to_owned())),
            _ => Err(UnknownRole(text.to_owned())),
        }
    }
}

impl TryFrom<String> for Role {
    type Error = UnknownRole;

    fn try_from(text: String) -> Result<Self, UnknownRole> {
        text.parse()
    }
}

impl From<Role> for String {
    fn from(role: Role) -> Self {
        role.to_string()
    }
}
