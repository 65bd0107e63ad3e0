//! The Warm-up screen.

use std::sync::Arc;

use eframe::egui::{Color32, Ui};
use egui_plot::{Bar, BarChart, HLine, Legend, LineStyle, Plot};
use lucide_icons::Icon;

use super::context::Cx;
use super::experiment::{self, Found};
use super::routes;
use crate::lab::WARM_TIME_BUDGET;
use crate::lab::warm::{self, Step, WarmUp};
use crate::run::{Cause, duration};
use crate::schema::text::counted;
use crate::ui::kit::theme::Tokens;
use crate::ui::kit::{self, Cell, Column, Stat, Table, tokens};
use crate::ui::state::command::{Action, Command, StoredChange};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::Document;
use crate::ui::state::jobs::{Findings, Kind};
use crate::ui::tone::Tone;

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document) {
    experiment::side_panel(
        ui,
        cx,
        document,
        Kind::WarmUp,
        &format!("Warm up {}", document.name),
        |ui| settings(ui, cx, document),
    );
    let found = Found::of(cx, document, Kind::WarmUp);
    kit::header(ui, "First use and steady state", |ui| {
        if found.as_ref().is_some_and(|found| !found.is_running) {
            experiment::report_button(ui, cx, document, Kind::WarmUp);
            if kit::tab(ui, false, "Measure cold again")
                .on_hover_text("With an equivalent schema that no cache knows")
                .clicked()
            {
                cx.act(document, Action::MeasureCold);
            }
        }
    });
    let Some(
        found @ Found {
            findings: Findings::WarmUp(warm_up),
            ..
        },
    ) = &found
    else {
        let hint = "A provider compiles a new schema inside your first call, which can take minutes. Warm it up here, off your users' path.";
        return kit::empty_state(
            ui,
            Icon::Flame,
            "How slow is this schema's first use?",
            hint,
        );
    };
    kit::padded(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 9.0;
        found.mark_if_outdated(ui);
        status_card(ui, warm_up, found);
        figures(ui, warm_up);
        chart(ui, warm_up);
        calls(ui, cx, warm_up, found.is_outdated());
    });
}

fn settings(ui: &mut Ui, cx: Cx, document: &Document) {
    kit::caption(ui, "Route");
    routes::own(ui, cx, document);
    let budget = document
        .lab()
        .request
        .time_budget_seconds
        .unwrap_or(WARM_TIME_BUDGET.as_secs_f64());
    experiment::with_settings(cx, |settings| {
        ui.columns(3, |columns| {
            kit::optional_field(
                &mut columns[0],
                "Warm calls",
                &mut settings.warm_calls,
                warm::DEFAULT_REPEAT,
            );
            kit::optional_field(
                &mut columns[1],
                "Budget, s",
                &mut settings.warm_budget_seconds,
                budget,
            );
            kit::optional_field(
                &mut columns[2],
                "Deadline, s",
                &mut settings.warm_deadline_seconds,
                "3 budgets",
            );
        });
    });
    let help = "One first call, retried until the deadline if it times out, then warm calls in sequence. The input and settings are the Playground's.";
    kit::caption(ui, help);
    if document.choice().provider == "rehearsal"
        && kit::link(ui, "Make rehearsal cold again").clicked()
    {
        cx.send(Command::Stored(StoredChange::ResetRehearsal));
    }
}

fn status_card(ui: &mut Ui, warm_up: &WarmUp, found: &Found) {
    let tone = if found.is_running {
        Tone::Accent
    } else if warm_up.is_complete() {
        Tone::Good
    } else if warm_up.is_warmed() {
        Tone::Warn
    } else {
        Tone::Bad
    };
    let tone = tone.unless(found.is_outdated());
    kit::card(ui, tone.wash(ui), |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.label(kit::strong(&warm_up.status).color(tone.color(ui)));
        if let Some(diagnosis) = &warm_up.diagnosis {
            if warm_up.is_warmed() && diagnosis.cause == Some(Cause::Timeout) {
                let timeouts = counted(warm_up.timeouts, "timeout");
                ui.label(format!("It took {timeouts} first, each a 502 with its hold released. That was the compile, not a broken schema."));
            } else if diagnosis.inferred {
                ui.label(format!("Inferred: {}", diagnosis.explanation));
            } else {
                ui.label(&diagnosis.explanation);
            }
        }
        for note in &warm_up.notes {
            ui.label(note);
        }
        let (route, hash) = (
            &warm_up.route,
            warm_up
                .schema
                .as_ref()
                .map_or("", |schema| &schema.hash()[..16]),
        );
        kit::caption(
            ui,
            format!(
                "{} on {} at {} · schema SHA-256 {hash}…",
                warm_up.name,
                route.label(),
                route.host()
            ),
        );
    });
}

fn time(ms: Option<f64>) -> String {
    ms.map_or("–".into(), duration)
}

fn figures(ui: &mut Ui, warm_up: &WarmUp) {
    let backend = warm_up.route.backend;
    let basis = backend.time_basis().id();
    let spread = warm_up
        .spread_ms()
        .map(|(low, high)| format!(", {} to {}", duration(low), duration(high)));
    let figures = [
        Stat::new(
            "First use",
            time(warm_up.first_use_ms()),
            format!("{basis}, {}", counted(warm_up.timeouts, "timeout")),
        ),
        Stat::new(
            "Steady median",
            time(warm_up.steady_ms()),
            format!("{basis}{}", spread.unwrap_or_default()),
        ),
        Stat::new(
            "Compile",
            warm_up.compile.figure(),
            warm_up.compile.caption(),
        ),
        Stat::new(
            backend.purse().cost_label(),
            warm_up.cost(),
            counted(warm_up.calls.len(), "call"),
        ),
    ];
    kit::stats(ui, &figures);
}

fn color_of(step: Step, colors: &Tokens) -> Color32 {
    match step {
        Step::Failed => colors.bad,
        Step::First => colors.violet,
        Step::Warm => colors.accent,
        Step::Control => colors.faint,
    }
}

fn chart(ui: &mut Ui, warm_up: &WarmUp) {
    let colors = tokens(ui);
    let longest = warm_up
        .calls
        .iter()
        .filter_map(|(_, run)| run.timing.wait_ms())
        .fold(1.0, f64::max);
    let plot = Plot::new("waits")
        .height((ui.available_height() * 0.5).max(110.0))
        .legend(Legend::default())
        .show_grid([false, true])
        .grid_color(colors.line)
        .show_background(false)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .show_x(false)
        .y_axis_label(format!(
            "wait in ms, {}",
            warm_up.route.backend.time_basis().id()
        ))
        .x_axis_formatter(|mark, _| {
            if mark.value.fract() == 0.0 && mark.value >= 1.0 {
                mark.value.to_string()
            } else {
                String::new()
            }
        })
        .default_x_bounds(0.4, warm_up.calls.len().max(6) as f64 + 0.6)
        .default_y_bounds(0.0, longest * 1.15)
        .reset();
    plot.show(ui, |plot| {
        for step in [Step::Failed, Step::First, Step::Warm, Step::Control] {
            let color = color_of(step, colors);
            let calls = warm_up
                .calls
                .iter()
                .zip(1..)
                .filter(|((kind, _), _)| *kind == step);
            let bars = calls.map(|((_, run), number)| {
                Bar::new(number.into(), run.timing.wait_ms().unwrap_or(0.0))
                    .width(0.62)
                    .fill(color)
            });
            let bars: Vec<Bar> = bars.collect();
            if !bars.is_empty() {
                plot.bar_chart(BarChart::new(step.label(), bars).color(color));
            }
        }
        if let Some(ms) = warm_up.steady_ms() {
            plot.hline(
                HLine::new("steady median", ms)
                    .color(colors.good)
                    .style(LineStyle::dashed_loose()),
            );
        }
    });
}

fn calls(ui: &mut Ui, cx: Cx, warm_up: &WarmUp, is_outdated: bool) {
    let colors = tokens(ui);
    let columns = [
        Column::fixed("Call", 44.0),
        Column::fixed("Kind", 110.0),
        Column::flexible("Verdict", 1.0),
        Column::right("Wait", 76.0),
        Column::right("Connect", 76.0),
        Column::right(warm_up.route.backend.purse().cost_label(), 100.0),
    ];
    Table::new("warm calls", &columns).show(ui, warm_up.calls.len(), |row| {
        let (step, run) = &warm_up.calls[row.index];
        let cells = [
            Cell::new((row.index + 1).to_string(), colors.muted),
            Cell::new(step.label(), color_of(*step, colors)),
            Cell::new(
                run.headline(),
                colors.of(Tone::of(run.outcome()).unless(is_outdated)),
            ),
            Cell::new(time(run.timing.wait_ms()), colors.text),
            Cell::new(
                time(Some(run.timing.connect_ms).filter(|ms| *ms > 0.0)),
                colors.muted,
            ),
            Cell::new(run.cost.charged.to_string(), colors.muted),
        ];
        if row.fill(false, &cells).clicked() {
            cx.open(Dialog::Run(Arc::new(run.clone())));
        }
    });
}
