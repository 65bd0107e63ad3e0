//! How a document that is generated from a source stands to that source.

use std::path::PathBuf;

use crate::workspace::survey::Stamp;
use crate::workspace::{Contents, Link};

#[derive(Clone, Default, PartialEq)]
pub enum Standing {
    #[default]
    Unknown,
    Generating,
    Current,
    /// Its code is in this folder, which the user has not trusted.
    Untrusted(PathBuf),
    Failed(String),
}

/// What a look at the source is made for. Another is due whenever this changes.
#[derive(Clone, PartialEq)]
pub struct Occasion {
    pub link: Link,
    pub text_revision: u64,
    pub disk_revision: u64,
}

#[derive(Default)]
pub struct LinkState {
    pub standing: Standing,
    pub looked: Option<Occasion>,
    pub is_looking: bool,
    /// The files that it was last generated from, as they were then.
    pub stamps: Vec<(PathBuf, Stamp)>,
}

pub enum LinkEvent {
    Generating,
    Unchanged,
    Untrusted(PathBuf),
    Generated(Result<Regenerated, String>, Vec<(PathBuf, Stamp)>),
}

pub enum Regenerated {
    /// Its file is current.
    Same,
    Text(String),
    /// For one that has no file: the schema, with any request around it and notes on what was left out.
    Whole(Box<Contents>, Vec<String>),
}
