//! A local spending cap: hold the worst case before a call, then end that hold exactly once.
//! The ledger is append-only and holds no prompt text.

mod ledger;

use std::path::Path;

use jiff::Timestamp;

use crate::run::{Money, Purse};
use crate::store::{Database, StoreError};
pub use ledger::{Balance, Entry, Kind};
use ledger::{Ledger, Movement};

pub const OPENING_REAL: Money = Money::dollars(5);
pub const OPENING_PRACTICE: Money = Money::dollars(100);

/// Money set aside for one call. Ending it consumes it.
#[derive(Debug)]
#[must_use]
pub struct Hold {
    id: i64,
    purse: Purse,
    label: String,
    pub amount: Money,
    /// What the call would likely cost if it were never heard of again.
    pub estimate: Money,
}

pub struct HoldRequest {
    pub purse: Purse,
    pub amount: Money,
    pub estimate: Money,
    pub deadline: Timestamp,
    /// The route, for the ledger.
    pub label: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Charge { amount: Money, estimated: bool },
    Release { possibly_billed: bool },
}

/// The hold did not fit.
#[derive(Debug, PartialEq)]
pub struct NoFunds {
    pub available: Money,
}

pub struct Wallet {
    database: Database,
}

impl Wallet {
    pub fn new(folder: &Path) -> Self {
        Self {
            database: Database::new(folder.join("wallet.db"), ledger::MIGRATIONS),
        }
    }

    /// One transaction on a purse's ledger, after releasing the holds whose deadline has passed.
    fn with<T>(
        &self,
        purse: Purse,
        work: impl FnOnce(&mut Ledger) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.database.write(|connection| {
            let mut ledger = Ledger::open(connection, purse)?;
            ledger.expire()?;
            work(&mut ledger)
        })
    }

    pub fn balance(&self, purse: Purse) -> Result<Balance, StoreError> {
        self.with(purse, |ledger| Ok(ledger.balance))
    }

    /// The latest entries, newest first.
    pub fn entries(&self, purse: Purse, limit: u32) -> Result<Vec<Entry>, StoreError> {
        self.with(purse, |ledger| ledger.entries(limit))
    }

    /// Adjusts the funds so that available plus held equals `funds`.
    pub fn set(&self, purse: Purse, funds: Money) -> Result<Balance, StoreError> {
        self.with(purse, |ledger| {
            let amount = funds - ledger.balance.funds;
            ledger.append(Movement {
                funds: amount,
                ..Movement::new(Kind::Adjustment, amount, "")
            })?;
            Ok(ledger.balance)
        })
    }

    pub fn hold(&self, request: HoldRequest) -> Result<Result<Hold, NoFunds>, StoreError> {
        let HoldRequest {
            purse,
            amount,
            estimate,
            deadline,
            label,
        } = request;
        self.with(purse, |ledger| {
            let available = ledger.balance.available();
            if amount > available.max(Money::ZERO) {
                return Ok(Err(NoFunds { available }));
            }
            let id = ledger.append(Movement {
                held: amount,
                ..Movement::new(Kind::Hold, amount, &label)
            })?;
            ledger.open_hold(id, estimate, deadline)?;
            Ok(Ok(Hold {
                id,
                purse,
                label,
                amount,
                estimate,
            }))
        })
    }

    /// Ends a hold, and says whether it had already expired. A charge then stands as a late entry.
    pub fn end(&self, hold: Hold, ending: Ending) -> Result<bool, StoreError> {
        self.with(hold.purse, |ledger| {
            let late = !ledger.close_hold(hold.id)?;
            let mut movement = match ending {
                Ending::Release { .. } if late => return Ok(true),
                Ending::Release {
                    possibly_billed: false,
                } => Movement::new(Kind::Release, hold.amount, &hold.label),
                Ending::Release {
                    possibly_billed: true,
                } => Movement {
                    possibly_billed: hold.estimate,
                    ..Movement::new(Kind::Release, hold.amount, &hold.label)
                },
                Ending::Charge { amount, estimated } => Movement {
                    funds: Money::ZERO - amount,
                    spent: amount,
                    estimated,
                    above_hold: amount > hold.amount,
                    // Expiry guessed at this call's bill, and now it is known.
                    possibly_billed: if late {
                        Money::ZERO - hold.estimate
                    } else {
                        Money::ZERO
                    },
                    ..Movement::new(
                        if late { Kind::Late } else { Kind::Charge },
                        amount,
                        &hold.label,
                    )
                },
            };
            movement.hold = Some(hold.id);
            movement.held = if late {
                Money::ZERO
            } else {
                Money::ZERO - hold.amount
            };
            ledger.append(movement).map(|_| late)
        })
    }
}
