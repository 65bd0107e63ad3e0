//! Whether an answer holds the values that its case expects, and how far such scores can be trusted. No I/O.

mod dates;
mod equality;
mod expectations;
mod grounding;
mod numbers;
mod pairing;
mod reading;
pub mod statistics;
mod tally;
mod values;

pub use equality::{rounding_between, same};
pub use expectations::{BadExpectation, Expectations, Scoring};
pub use grounding::{Grounder, Input, Presence};
pub use tally::{Mark, Tally};
pub use values::{Correction, Scored, each_leaf, each_value, is_none, matching_of, member_name};
