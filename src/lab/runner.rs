//! Sends an experiment's calls under one spending limit and one cancel button.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::gateway::{Call, Gateway, Plan, Progress, Sent};
use crate::provider::local::Preparing;
use crate::provider::target::{SetupError, Target};
use crate::run::{Failure, Money, Verdict};
use crate::store::lock;

pub const DEFAULT_MAX_SPEND: Money = Money::dollars(1);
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

/// The most that one call can cost. A call that would be a 400 costs nothing.
pub fn most_cost(target: &Target, call: &Call) -> Result<Money, SetupError> {
    let price = target.price()?;
    Ok(Plan::new(target, call).map_or(Money::ZERO, |plan| plan.quote.hold(&price)))
}

#[derive(Default)]
struct Spending {
    /// Charged, or possibly billed.
    spent: Money,
    reserved: Money,
    in_flight: usize,
    /// What each purse had when first asked, plus what had been spent by then.
    funds: [Option<Money>; 2],
}

pub struct Runner {
    pub gateway: Arc<Gateway>,
    pub cancel: CancellationToken,
    max_spend: Money,
    spending: Mutex<Spending>,
    call_ended: Notify,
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
            max_spend,
            spending: Mutex::default(),
            call_ended: Notify::new(),
            on_preparing: Box::new(on_preparing),
        }
    }

    pub fn spent(&self) -> Money {
        lock(&self.spending).spent
    }

    /// Waits until `hold` fits beside the calls in flight, whose holds are mostly given back.
    async fn reserve(&self, target: &Target, hold: Money) -> Result<(), Stop> {
        loop {
            let call_ended = self.call_ended.notified();
            {
                let mut spending = lock(&self.spending);
                let purse = target.route.wire.purse();
                if spending.funds[purse as usize].is_none() {
                    let balance = self
                        .gateway
                        .wallet
                        .balance(purse)
                        .map_err(SetupError::from)?;
                    spending.funds[purse as usize] = Some(balance.available() + spending.spent);
                }
                let needed = spending.spent + spending.reserved + hold;
                let is_alone = spending.in_flight == 0;
                let is_over = hold > Money::ZERO && needed > self.max_spend;
                if !is_over
                    && (is_alone
                        || hold == Money::ZERO
                        || Some(needed) <= spending.funds[purse as usize])
                {
                    spending.reserved = spending.reserved + hold;
                    spending.in_flight += 1;
                    return Ok(());
                } else if is_alone {
                    return Err(Stop::SpendingLimit(self.max_spend));
                }
            }
            call_ended.await;
        }
    }

    /// One attempt, with a hold of its own.
    pub async fn send(&self, target: &Target, call: &Call) -> Result<Sent, Stop> {
        if self.cancel.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        let hold = most_cost(target, call)?;
        self.reserve(target, hold).await?;
        let on_progress = |progress: Progress| match progress {
            Progress::Preparing(stage) => (self.on_preparing)(Some(stage)),
            Progress::Sent { .. } => (self.on_preparing)(None),
            Progress::Text(_) => {}
        };
        let sent = self
            .gateway
            .send(target, call, &on_progress, &self.cancel)
            .await;
        let mut spending = lock(&self.spending);
        spending.reserved = spending.reserved - hold;
        spending.in_flight -= 1;
        spending.spent = spending.spent
            + sent
                .as_ref()
                .map_or(Money::ZERO, |sent| sent.run.cost.exposure());
        self.call_ended.notify_waiters();
        let sent = sent?;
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
