//! Both wallets: their balances, their ledgers, and setting them.

use eframe::egui::{self, Ui};

use super::height;
use crate::provider::prices::{PRACTICE_MODEL, practice_price};
use crate::run::{Money, Purse, local_time};
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets::{self as w, Cell};
use crate::wallet::{Entry, Kind, OPENING_PRACTICE};

const SHOWN_ENTRIES: u32 = 5000;

pub struct WalletDialog {
    purse: Purse,
    typed: String,
    entries: Derived<(Purse, u64), Result<Vec<Entry>, String>>,
}

impl WalletDialog {
    pub fn new(purse: Purse) -> Self {
        Self {
            purse,
            typed: String::new(),
            entries: Derived::default(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell) {
        ui.horizontal(|ui| {
            w::tabs(
                ui,
                &mut self.purse,
                &[(Purse::Real, "Real"), (Purse::Practice, "Practice")],
            )
        });
        let purse = self.purse;
        let balance = match shell
            .overview
            .as_ref()
            .map(|overview| overview.balance(purse).clone())
        {
            Some(Ok(balance)) => balance,
            Some(Err(why)) => return w::notice(ui, Tone::Bad, &why, |_| {}),
            None => return,
        };
        w::stats(
            ui,
            &[
                (
                    "Available",
                    balance.available().to_string(),
                    "for new calls".into(),
                ),
                (
                    "Held",
                    balance.held.to_string(),
                    "by calls in flight".into(),
                ),
                (
                    "Spent",
                    balance.spent.to_string(),
                    "since the ledger began".into(),
                ),
                (
                    "Possibly billed",
                    balance.possibly_billed.to_string(),
                    "estimated, for timeouts and cut replies".into(),
                ),
            ],
        );
        let mut new_funds = None;
        w::line(ui, |ui| {
            if purse == Purse::Practice {
                new_funds = ui
                    .button(format!("Refill to {OPENING_PRACTICE}"))
                    .clicked()
                    .then_some(OPENING_PRACTICE);
                ui.vertical(|ui| {
                    w::caption(
                        ui,
                        format!(
                            "Not real money. Local and rehearsal pay as {PRACTICE_MODEL} would: {}.",
                            practice_price()
                        ),
                    )
                });
                return;
            }
            let field = w::sized(ui, 110.0, |ui| {
                ui.add(w::text_box(&mut self.typed, "5.00"))
                    .accessible_name("New balance in dollars")
            });
            let amount = self.typed.parse::<Money>().ok();
            let entered =
                field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
            new_funds = amount.filter(|_| entered).or(ui
                .add_enabled(amount.is_some(), egui::Button::new("Set balance"))
                .clicked()
                .then_some(amount)
                .flatten());
            w::caption(
                ui,
                "A cap on this computer. It moves no money; your provider bills you as usual.",
            );
        });
        if let Some(funds) = new_funds {
            self.typed.clear();
            shell.change(async move |gateway| {
                gateway.wallet.set(purse, funds).map(|_| String::new())
            });
        }
        let entries = self.entries.get(&shell.tasks, (purse, shell.stamp), || {
            let gateway = shell.gateway.clone();
            async move || {
                gateway
                    .wallet
                    .entries(purse, SHOWN_ENTRIES)
                    .map_err(|error| error.to_string())
            }
        });
        let entries = match entries.as_deref() {
            Some(Ok(entries)) => entries.as_slice(),
            Some(Err(why)) => return w::notice(ui, Tone::Bad, why, |_| {}),
            None => &[],
        };
        w::table_header(
            ui,
            &[
                (150.0, "When"),
                (90.0, "Entry"),
                (0.0, "For"),
                (-96.0, "Amount"),
                (-106.0, "Available after"),
            ],
        );
        ui.allocate_ui(
            egui::vec2(ui.available_width(), height(ui, 300.0, 260.0)),
            |ui| {
                w::rows(ui, "ledger", w::ROW_HEIGHT, entries.len(), |ui, index| {
                    let (entry, colors) = (&entries[index], tokens(ui));
                    let label = Some(entry.marks())
                        .filter(|marks| !marks.is_empty())
                        .map_or(entry.label.clone(), |marks| {
                            format!("({marks}) {}", entry.label)
                        });
                    let texts = [
                        local_time(entry.at),
                        entry.amount.to_string(),
                        entry.after.available().to_string(),
                    ];
                    let color = match entry.kind {
                        Kind::Charge | Kind::Late => colors.text,
                        Kind::Hold | Kind::Expiry => colors.warn,
                        Kind::Release | Kind::Adjustment => colors.good,
                    };
                    let cells = [
                        Cell(150.0, &texts[0], colors.muted),
                        Cell(90.0, entry.kind.id(), color),
                        Cell(0.0, &label, colors.muted),
                        Cell(-96.0, &texts[1], color),
                        Cell(-106.0, &texts[2], colors.muted),
                    ];
                    w::row(ui, false, &cells);
                });
            },
        );
    }
}
