//! Searches for a schema and messages that get more values right, and confirms the winner on cases that the search never saw.

mod confirm;
mod examples;
mod labels;
mod leads;
mod moves;
mod places;
mod progress;
mod proposal;
mod search;
mod setup;
mod trial;
mod variant;
mod writer;

use super::{Live, Runner};

pub use progress::{Confirmation, Fate, Stage, Tried, Tuning};
pub use proposal::{Change, Proposal};
pub use setup::{Options, Setup};

pub async fn run(runner: &Runner, setup: &Setup, live: &Live<Tuning>) {
    let outcome = async {
        let best = search::run(runner, setup, live).await?;
        if live.get().proposal.is_some() {
            confirm::run(runner, setup, &best, live).await?;
        }
        Ok(())
    };
    let stop = outcome.await.err();
    live.update(|tuning| (tuning.stage, tuning.stop) = (Stage::Ended, stop));
}
