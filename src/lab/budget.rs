//! An experiment's spending limit, shared by its calls in flight.

use std::sync::Mutex;

use tokio::sync::Notify;

use crate::run::{Money, Purse};
use crate::store::lock;

pub const DEFAULT_MAX_SPEND: Money = Money::dollars(1);

/// The limit that was asked for, or else the usual one. Practice money has none but its wallet.
pub fn limit_for(asked: Option<Money>, purse: Purse) -> Option<Money> {
    asked.or((purse == Purse::Real).then_some(DEFAULT_MAX_SPEND))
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

pub struct Budget {
    pub limit: Money,
    spending: Mutex<Spending>,
    call_ended: Notify,
}

/// Room for one call. Dropping it gives the room back.
pub struct Reservation<'a> {
    budget: &'a Budget,
    hold: Money,
}

impl Budget {
    pub fn new(limit: Money) -> Self {
        Self {
            limit,
            spending: Mutex::default(),
            call_ended: Notify::new(),
        }
    }

    pub fn spent(&self) -> Money {
        lock(&self.spending).spent
    }

    pub fn knows_funds(&self, purse: Purse) -> bool {
        lock(&self.spending).funds[purse as usize].is_some()
    }

    pub fn learn_funds(&self, purse: Purse, available: Money) {
        let mut spending = lock(&self.spending);
        let funds = available + spending.spent;
        spending.funds[purse as usize].get_or_insert(funds);
    }

    /// Waits until `hold` fits beside the calls in flight, whose holds are mostly given back.
    /// `None` if it would pass the limit even alone.
    pub async fn reserve(&self, purse: Purse, hold: Money) -> Option<Reservation<'_>> {
        loop {
            let call_ended = self.call_ended.notified();
            {
                let mut spending = lock(&self.spending);
                let needed = spending.spent + spending.reserved + hold;
                let is_alone = spending.in_flight == 0;
                // Alone, a call that the wallet cannot cover goes on to get the wallet's own 402.
                let fits_the_wallet = is_alone || Some(needed) <= spending.funds[purse as usize];
                if hold == Money::ZERO || (needed <= self.limit && fits_the_wallet) {
                    spending.reserved = spending.reserved + hold;
                    spending.in_flight += 1;
                    return Some(Reservation { budget: self, hold });
                } else if is_alone {
                    return None;
                }
            }
            call_ended.await;
        }
    }
}

impl Reservation<'_> {
    pub fn spend(self, amount: Money) {
        let mut spending = lock(&self.budget.spending);
        spending.spent = spending.spent + amount;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut spending = lock(&self.budget.spending);
        spending.reserved = spending.reserved - self.hold;
        spending.in_flight -= 1;
        self.budget.call_ended.notify_waiters();
    }
}
