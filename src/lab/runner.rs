//! Sends an experiment's calls under one spending limit and one cancel button.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::budget::Budget;
use crate::engine::Preparing;
use crate::gateway::{Call, Gateway, Plan, Progress, Sent};
use crate::provider::target::{SetupError, Target};
use crate::run::{Failure, Money, Verdict};
use crate::store::blocking;

const MAX_ATTEMPTS: u32 = 4;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(400);
/// A provider that asks for a longer wait than this is not waited for.
pub(super) const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(120);

/// Why an experiment ended before its last call.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Stop {
    #[error("Cancelled.")]
    Cancelled,
    #[error("Stopped: the next call could pass the spending limit of {0}.")]
    SpendingLimit(Money),
    #[error("Stopped: {0}")]
    NoFunds(String),
    /// The route fails in a way that another call would not change.
    #[error("Stopped: {0}")]
    RouteFails(String),
    /// It could not run at all.
    #[error("{0}")]
    Setup(String),
}

impl From<SetupError> for Stop {
    fn from(error: SetupError) -> Self {
        Self::Setup(error.to_string())
    }
}

/// The provider's own delay, or else one that doubles with each attempt made.
pub(super) fn retry_delay(failure: &Failure, attempts: u32) -> Duration {
    failure.retry_after_ms.map_or(
        FIRST_RETRY_DELAY * (1 << (attempts - 1)),
        Duration::from_millis,
    )
}

pub struct Runner {
    pub gateway: Arc<Gateway>,
    pub cancel: CancellationToken,
    budget: Budget,
    on_preparing: Box<dyn Fn(Option<Preparing>) + Send + Sync>,
}

impl Runner {
    /// `on_preparing` hears of the local model's download and loading, and `None` once a call is sent.
    pub fn new(
        gateway: Arc<Gateway>,
        max_spend: Money,
        cancel: CancellationToken,
        on_preparing: impl Fn(Option<Preparing>) + Send + Sync + 'static,
    ) -> Self {
        Self {
            gateway,
            cancel,
            budget: Budget::new(max_spend),
            on_preparing: Box::new(on_preparing),
        }
    }

    pub fn spent(&self) -> Money {
        self.budget.spent()
    }

    pub fn has_room_for(&self, amount: Money) -> bool {
        amount <= self.budget.limit - self.spent()
    }

    /// One attempt, with a hold of its own.
    pub async fn send(&self, target: &Target, call: &Call) -> Result<Sent, Stop> {
        if self.cancel.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        let (price, purse) = (target.price()?, target.route.backend.purse());
        if !self.budget.knows_funds(purse) {
            let gateway = self.gateway.clone();
            let balance = blocking(move || gateway.wallet.balance(purse))
                .await
                .map_err(SetupError::from)?;
            self.budget.learn_funds(purse, balance.available());
        }
        // A call that will be a 400 costs nothing.
        let hold = Plan::new(target, call).map_or(Money::ZERO, |plan| plan.quote.hold(&price));
        let reservation = self
            .budget
            .reserve(purse, hold)
            .await
            .ok_or(Stop::SpendingLimit(self.budget.limit))?;
        let on_progress = |progress: Progress| match progress {
            Progress::Preparing(stage) => (self.on_preparing)(Some(stage)),
            Progress::Sent { .. } => (self.on_preparing)(None),
            Progress::Text(_) => {}
        };
        let sent = self
            .gateway
            .send(target, call, &on_progress, &self.cancel)
            .await?;
        reservation.spend(sent.run.cost.exposure());
        match sent.run.verdict() {
            Verdict::Cancelled => Err(Stop::Cancelled),
            Verdict::NoFunds => Err(Stop::NoFunds(sent.run.judgement.explanation)),
            _ => Ok(sent),
        }
    }

    /// Sends, and tries again after throttling or a passing fault. Also gives the number of attempts.
    pub async fn send_patiently(&self, target: &Target, call: &Call) -> Result<(Sent, u32), Stop> {
        let mut attempts = 1;
        loop {
            let sent = self.send(target, call).await?;
            let passing = sent
                .run
                .failure
                .as_ref()
                .filter(|failure| failure.transient);
            let delay = passing.map(|failure| retry_delay(failure, attempts));
            match delay.filter(|delay| attempts < MAX_ATTEMPTS && *delay <= LONGEST_RETRY_DELAY) {
                Some(delay) => self.pause(delay).await?,
                None => return Ok((sent, attempts)),
            }
            attempts += 1;
        }
    }

    pub async fn pause(&self, delay: Duration) -> Result<(), Stop> {
        self.cancel
            .run_until_cancelled(tokio::time::sleep(delay))
            .await
            .ok_or(Stop::Cancelled)
    }
}
