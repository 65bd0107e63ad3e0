//! The experiment that a call was made for, so that history can show its calls as one.

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
pub enum BatchKind {
    Cases,
    #[strum(to_string = "Warm-up")]
    WarmUp,
    Matrix,
    Shrink,
}

/// One experiment on one route.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub kind: BatchKind,
    pub id: i64,
}

impl Batch {
    pub fn new(kind: BatchKind) -> Self {
        Self {
            kind,
            id: fastrand::i64(0..),
        }
    }
}
