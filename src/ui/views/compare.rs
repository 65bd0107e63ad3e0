//! Runs beside each other, and how two of them differ.

use std::sync::Arc;

use eframe::egui::Ui;

use super::run::{readable, verdict_card};
use crate::run::{Run, duration, local_time};
use crate::schema::print;
use crate::schema::text::shorten;
use crate::ui::kit::{self, Diff};
use crate::workspace::Draft;

const SHOWN_CHARACTERS: usize = 3000;

/// One column for each run.
pub fn columns(ui: &mut Ui, runs: &[Arc<Run>], with_answers: bool, outdated: Option<&str>) {
    ui.columns(runs.len().max(1), |columns| {
        for (ui, run) in columns.iter_mut().zip(runs) {
            ui.vertical(|ui| {
                column(ui, run, outdated);
                if with_answers && !run.answer().is_empty() {
                    kit::well(ui, |ui| {
                        ui.label(kit::code(readable(&shorten(
                            run.answer(),
                            SHOWN_CHARACTERS,
                        ))))
                    });
                }
            });
        }
    });
}

fn column(ui: &mut Ui, run: &Run, outdated: Option<&str>) {
    let (backend, cost) = (run.route.backend, &run.cost);
    kit::truncated(ui, kit::strong(run.route.label()));
    kit::caption(ui, format!("{} · {}", run.name, local_time(run.started)));
    verdict_card(ui, run, outdated, |_| {});
    kit::key_value(
        ui,
        "Time",
        format!(
            "{} ({})",
            duration(run.timing.total_ms),
            backend.time_basis().id()
        ),
    );
    kit::key_value(ui, "Compile", run.timing.compile.to_string());
    let tokens = cost
        .usage
        .map(|usage| format!("{} + {} ({})", usage.input, usage.output, cost.basis.id()));
    kit::key_value(ui, "Tokens", tokens.unwrap_or("–".into()));
    kit::key_value(ui, backend.purse().cost_label(), cost.charged.to_string());
}

/// The parts of a run as texts to compare, each with its name.
fn parts(run: &Run) -> [(&'static str, String); 4] {
    let mut draft = Draft::default();
    if let Some(request) = run.parsed_request() {
        draft.absorb(request, &run.name);
    }
    let messages = std::mem::take(&mut draft.messages)
        .into_iter()
        .map(|message| format!("[{:?}]\n{}\n", message.role, message.text()));
    let messages = messages.collect();
    draft.adapt = run.adaptation.is_some();
    draft.time_budget_seconds = run.time_budget_seconds;
    let mut settings = format!("route: {} at {}\n", run.route.label(), run.route.host());
    for (key, value) in serde_json::json!(draft)
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "messages")
    {
        settings += &format!("{key}: {value}\n");
    }
    for rule in &run.rules {
        settings += &format!("rule: {}\n", rule.expression);
    }
    let schema = run
        .schema
        .as_ref()
        .map(|schema| print::pretty(schema.value()))
        .unwrap_or_default();
    [
        ("schemas", schema),
        ("messages", messages),
        ("settings", settings),
        ("answers", readable(run.answer())),
    ]
}

pub struct Differences(Vec<(&'static str, Diff)>);

impl Differences {
    pub fn between(older: &Run, newer: &Run) -> Self {
        let pairs = parts(older).into_iter().zip(parts(newer));
        Self(
            pairs
                .map(|((name, old), (_, new))| (name, Diff::new(&old, &new)))
                .collect(),
        )
    }

    pub fn ui(&self, ui: &mut Ui) {
        let (same, different): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(_, diff)| diff.is_empty());
        if !same.is_empty() {
            let names = crate::schema::text::listed(same.iter().map(|(name, _)| name));
            kit::muted(ui, format!("The {names} are the same."));
        }
        for (name, diff) in different {
            kit::caption(ui, format!("The {name}, from the older run to the newer"));
            diff.ui(ui, name, 240.0);
        }
    }
}
