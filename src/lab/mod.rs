//! Experiments made of many calls. Each has one implementation, which the window and the command line share.

mod budget;
pub mod evaluate;
pub mod export;
mod live;
pub mod matrix;
mod prepare;
pub mod probes;
pub mod report;
mod runner;
pub mod shrink;
pub mod tables;
pub mod tune;
pub mod warm;

pub use budget::{DEFAULT_MAX_SPEND, limit_for};
pub use live::Live;
pub use prepare::{
    Job, NotReady, Prepared, Spec, WARM_TIME_BUDGET, likely_cost, most_cost, prepare,
};
pub use runner::{Runner, Stop};
