//! Fixes for lint findings.
#![allow(dead_code)]

mod merge;
mod offer;
mod overlap;
mod plan;

pub use offer::{Meaning, Offer};
pub(super) use plan::Planner;

/// How many times a recursive definition can nest after unrolling.
pub const UNROLL_DEPTH: usize = 3;

/// Whether a key is one of the private notes that guide `Adapted::restore`.
pub(super) fn is_marker(key: &str) -> bool {
    key.starts_with('\0')
}
