//! Both wallets: their balances, their ledgers, and setting them.

use eframe::egui::{Button, Ui};

use super::frame::height;
use crate::provider::prices::{PRACTICE_MODEL, practice_price};
use crate::run::{Money, Purse, local_time};
use crate::ui::kit::{self, Cell, Column, Stat, Table, tokens};
use crate::ui::state::command::{Command, StoredChange};
use crate::ui::state::dialog::Dialog;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::wallet::{Entry, Kind, OPENING_PRACTICE};

#[derive(Default)]
pub struct WalletDialog {
    typed: String,
}

impl WalletDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, purse: Purse) {
        ui.horizontal(|ui| {
            for (other, label) in [(Purse::Real, "Real"), (Purse::Practice, "Practice")] {
                if kit::tab(ui, purse == other, label).clicked() {
                    cx.open(Dialog::Wallet(other));
                }
            }
        });
        let balance = match cx.session.balance(purse) {
            Some(Ok(balance)) => balance,
            Some(Err(why)) => return kit::notice(ui, Tone::Bad, why),
            None => return,
        };
        let figures = [
            Stat::new(
                "Available",
                balance.available().whole_cents(),
                "for new calls",
            ),
            Stat::new("Held", balance.held, "by calls in flight"),
            Stat::new("Spent", balance.spent, "since the ledger began"),
            Stat::new(
                "Possibly billed",
                balance.possibly_billed,
                "estimated, for timeouts and cut replies",
            ),
        ];
        kit::stats(ui, &figures);
        let funds = kit::line(ui, |ui| {
            if purse == Purse::Practice {
                refill(ui)
            } else {
                self.new_balance(ui)
            }
        });
        if let Some(funds) = funds {
            self.typed.clear();
            cx.send(Command::Stored(StoredChange::Funds(purse, funds)));
        }
        kit::tall(ui, height(ui, 320.0, 240.0), |ui| {
            match cx.session.ledger.latest() {
                Some(Ok(entries)) => ledger(ui, entries),
                Some(Err(why)) => kit::notice(ui, Tone::Bad, why),
                None => ledger(ui, &[]),
            }
        });
    }

    fn new_balance(&mut self, ui: &mut Ui) -> Option<Money> {
        let field = kit::sized(ui, 110.0, |ui| {
            ui.add(kit::text_box(&mut self.typed, "5.00"))
                .accessible_name("New balance in dollars")
        });
        let amount = self.typed.parse::<Money>().ok();
        let is_clicked = ui
            .add_enabled(amount.is_some(), Button::new("Set balance"))
            .clicked();
        kit::caption(
            ui,
            "A cap on this computer. It moves no money; your provider bills you as usual.",
        );
        if is_clicked || kit::was_entered(&field) {
            amount
        } else {
            None
        }
    }
}

fn refill(ui: &mut Ui) -> Option<Money> {
    let is_clicked = ui.button(format!("Refill to {OPENING_PRACTICE}")).clicked();
    let price = practice_price();
    ui.vertical(|ui| {
        kit::caption(
            ui,
            format!("Not real money. Local and rehearsal pay as {PRACTICE_MODEL} would: {price}."),
        )
    });
    is_clicked.then_some(OPENING_PRACTICE)
}

fn ledger(ui: &mut Ui, entries: &[Entry]) {
    let colors = tokens(ui);
    let columns = [
        Column::fixed("When", 150.0),
        Column::fixed("Entry", 90.0),
        Column::flexible("For", 1.0),
        Column::right("Amount", 96.0),
        Column::right("Available after", 106.0),
    ];
    Table::new("ledger", &columns).show(ui, entries.len(), |row| {
        let entry = &entries[row.index];
        let marks = entry.marks();
        let label = if marks.is_empty() {
            entry.label.clone()
        } else {
            format!("({marks}) {}", entry.label)
        };
        let color = match entry.kind {
            Kind::Charge | Kind::Late => colors.text,
            Kind::Hold | Kind::Expiry => colors.warn,
            Kind::Release | Kind::Adjustment => colors.good,
        };
        let cells = [
            Cell::new(local_time(entry.at), colors.muted),
            Cell::new(entry.kind.id(), color),
            Cell::new(label, colors.muted),
            Cell::new(entry.amount.to_string(), color),
            Cell::new(
                entry.after.available().whole_cents().to_string(),
                colors.muted,
            ),
        ];
        row.fill(false, &cells);
    });
}
