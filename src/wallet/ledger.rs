//! The ledger's tables. Every row carries the balance after it, so reading a balance is one lookup.

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{OPENING_PRACTICE, OPENING_REAL};
use crate::run::{Money, Purse};

pub const MIGRATIONS: &[&str] = &["
    CREATE TABLE ledger (
        id INTEGER PRIMARY KEY,
        purse INTEGER NOT NULL,
        at_ms INTEGER NOT NULL,
        kind TEXT NOT NULL,
        hold INTEGER,
        amount INTEGER NOT NULL,
        label TEXT NOT NULL,
        estimated INTEGER NOT NULL,
        above_hold INTEGER NOT NULL,
        unbilled INTEGER NOT NULL,
        funds INTEGER NOT NULL,
        held INTEGER NOT NULL CHECK (held >= 0),
        spent INTEGER NOT NULL CHECK (spent >= 0),
        possibly_billed INTEGER NOT NULL CHECK (possibly_billed >= 0)
    ) STRICT;
    CREATE INDEX ledger_by_purse ON ledger (purse);
    CREATE UNIQUE INDEX one_ending_per_hold ON ledger (hold, kind = 'late') WHERE hold IS NOT NULL;
    CREATE TRIGGER no_updates BEFORE UPDATE ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
    CREATE TRIGGER no_deletes BEFORE DELETE ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
    CREATE TABLE open_holds (id INTEGER PRIMARY KEY, estimate INTEGER NOT NULL, deadline_ms INTEGER NOT NULL) STRICT;
"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Balance {
    /// Available plus held.
    pub funds: Money,
    pub held: Money,
    pub spent: Money,
    pub possibly_billed: Money,
}

impl Balance {
    pub fn available(&self) -> Money {
        self.funds - self.held
    }
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Adjustment,
    Hold,
    Charge,
    Release,
    Expiry,
    Late,
}

impl Kind {
    pub fn id(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub at: Timestamp,
    pub kind: Kind,
    pub amount: Money,
    pub label: String,
    pub estimated: bool,
    pub above_hold: bool,
    pub possibly_billed: Money,
    pub after: Balance,
}

impl Entry {
    /// What sets this entry apart, if anything.
    pub fn marks(&self) -> String {
        let unbilled = (self.possibly_billed > Money::ZERO)
            .then(|| format!("≈ {} possibly billed", self.possibly_billed));
        let marks = [
            self.estimated.then(|| "estimated".into()),
            self.above_hold.then(|| "above the hold".into()),
            unbilled,
        ];
        marks
            .into_iter()
            .flatten()
            .collect::<Vec<String>>()
            .join(", ")
    }
}

/// A row to append, with the change that it makes to each total.
pub struct Movement<'a> {
    pub kind: Kind,
    pub amount: Money,
    pub label: &'a str,
    pub hold: Option<i64>,
    pub estimated: bool,
    pub above_hold: bool,
    pub funds: Money,
    pub held: Money,
    pub spent: Money,
    pub possibly_billed: Money,
}

impl<'a> Movement<'a> {
    pub fn new(kind: Kind, amount: Money, label: &'a str) -> Self {
        let [funds, held, spent, possibly_billed] = [Money::ZERO; 4];
        Self {
            kind,
            amount,
            label,
            hold: None,
            estimated: false,
            above_hold: false,
            funds,
            held,
            spent,
            possibly_billed,
        }
    }
}

/// One purse's ledger inside a transaction.
pub struct Ledger<'a> {
    connection: &'a Connection,
    purse: i64,
    now_ms: i64,
    pub balance: Balance,
}

impl<'a> Ledger<'a> {
    pub fn open(connection: &'a Connection, purse: Purse) -> rusqlite::Result<Self> {
        let (number, opening) = if purse == Purse::Real {
            (0, OPENING_REAL)
        } else {
            (1, OPENING_PRACTICE)
        };
        let sql = "SELECT funds, held, spent, possibly_billed FROM ledger WHERE purse = ? ORDER BY id DESC LIMIT 1";
        let last = connection
            .prepare_cached(sql)?
            .query_row([number], balance)
            .optional()?;
        let now_ms = Timestamp::now().as_millisecond();
        let mut ledger = Self {
            connection,
            purse: number,
            now_ms,
            balance: last.unwrap_or_default(),
        };
        if last.is_none() {
            ledger.append(Movement {
                funds: opening,
                ..Movement::new(Kind::Adjustment, opening, "opening balance")
            })?;
        }
        Ok(ledger)
    }

    pub fn append(&mut self, movement: Movement) -> rusqlite::Result<i64> {
        let before = self.balance;
        let after = Balance {
            funds: before.funds + movement.funds,
            held: before.held + movement.held,
            spent: before.spent + movement.spent,
            possibly_billed: before.possibly_billed + movement.possibly_billed,
        };
        self.balance = after;
        self.connection
            .prepare_cached(
                "INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?
            .insert(params![
                self.purse,
                self.now_ms,
                movement.kind.id(),
                movement.hold,
                movement.amount.0,
                movement.label,
                movement.estimated,
                movement.above_hold,
                movement.possibly_billed.0,
                after.funds.0,
                after.held.0,
                after.spent.0,
                after.possibly_billed.0,
            ])
    }

    pub fn open_hold(&self, id: i64, estimate: Money, deadline: Timestamp) -> rusqlite::Result<()> {
        let mut insert = self
            .connection
            .prepare_cached("INSERT INTO open_holds VALUES (?, ?, ?)")?;
        insert
            .execute([id, estimate.0, deadline.as_millisecond()])
            .map(drop)
    }

    /// Whether the hold was still open.
    pub fn close_hold(&self, id: i64) -> rusqlite::Result<bool> {
        Ok(self
            .connection
            .prepare_cached("DELETE FROM open_holds WHERE id = ?")?
            .execute([id])?
            == 1)
    }

    pub fn expire(&mut self) -> rusqlite::Result<()> {
        // CROSS JOIN fixes the order: from the few open holds into the long ledger.
        let sql = "SELECT id, amount, estimate, label FROM open_holds CROSS JOIN ledger USING (id)
                   WHERE deadline_ms <= ? AND purse = ?";
        let expired: Vec<(i64, i64, i64, String)> = (self.connection.prepare_cached(sql)?)
            .query_map([self.now_ms, self.purse], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        for (id, amount, estimate, label) in expired {
            self.close_hold(id)?;
            self.append(Movement {
                hold: Some(id),
                held: Money(-amount),
                possibly_billed: Money(estimate),
                ..Movement::new(Kind::Expiry, Money(amount), &label)
            })?;
        }
        Ok(())
    }

    pub fn entries(&self, limit: u32) -> rusqlite::Result<Vec<Entry>> {
        let sql = "SELECT funds, held, spent, possibly_billed, at_ms, kind, amount, label, estimated, above_hold, unbilled
                   FROM ledger WHERE purse = ? ORDER BY id DESC LIMIT ?";
        let entry = |row: &Row| {
            let kind: String = row.get(5)?;
            Ok(Entry {
                after: balance(row)?,
                at: Timestamp::from_millisecond(row.get(4)?).unwrap_or_default(),
                kind: kind.parse().unwrap_or(Kind::Adjustment),
                amount: Money(row.get(6)?),
                label: row.get(7)?,
                estimated: row.get(8)?,
                above_hold: row.get(9)?,
                possibly_billed: Money(row.get(10)?),
            })
        };
        self.connection
            .prepare_cached(sql)?
            .query_map(params![self.purse, limit], entry)?
            .collect()
    }
}

fn balance(row: &Row) -> rusqlite::Result<Balance> {
    let money = |column| row.get(column).map(Money);
    Ok(Balance {
        funds: money(0)?,
        held: money(1)?,
        spent: money(2)?,
        possibly_billed: money(3)?,
    })
}
