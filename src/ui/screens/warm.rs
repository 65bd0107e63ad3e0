//! The Warm-up screen.

use std::time::Duration;

use eframe::egui::Ui;
use egui_plot::{Bar, BarChart, HLine, Legend, LineStyle, Plot};
use lucide_icons::Icon;

use super::experiment::{self, Experiment, Recipe};
use crate::gateway::Call;
use crate::lab::warm::{self, Options, Step, WarmUp};
use crate::lab::{Job, Prepared, WARM_TIME_BUDGET};
use crate::provider::target::Target;
use crate::run::{Cause, duration};
use crate::schema::text::counted;
use crate::ui::command::Command;
use crate::ui::dialogs::Dialog;
use crate::ui::document::Document;
use crate::ui::routes;
use crate::ui::run_view::RunView;
use crate::ui::shell::Shell;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets::{self as w, Cell};

#[derive(Default)]
pub struct WarmScreen {
    pub experiment: Experiment<(Target, Call, Options), WarmUp>,
    repeat: Option<usize>,
    budget_seconds: Option<f64>,
    deadline_seconds: Option<f64>,
    cold: bool,
}

impl WarmScreen {
    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
        experiment::side_panel(ui, &format!("Warm up {}", document.name), |ui| {
            experiment::footer(ui, |ui| self.launcher(ui, shell, document));
            w::scrolling(ui, "warm settings", |ui| {
                routes::list(ui, shell, document, false);
                ui.columns(3, |columns| {
                    w::optional_field(
                        &mut columns[0],
                        "Warm calls",
                        &mut self.repeat,
                        &warm::DEFAULT_REPEAT.to_string(),
                    );
                    w::optional_field(
                        &mut columns[1],
                        "Budget, s",
                        &mut self.budget_seconds,
                        &document
                            .lab()
                            .request
                            .time_budget_seconds
                            .unwrap_or(WARM_TIME_BUDGET.as_secs_f64())
                            .to_string(),
                    );
                    w::optional_field(
                        &mut columns[2],
                        "Deadline, s",
                        &mut self.deadline_seconds,
                        "3 budgets",
                    );
                });
                w::caption(
                    ui,
                    "One first call, retried until the deadline if it times out, then warm calls in sequence. The prompt and settings are the Playground's.",
                );
                if document.choice().provider == "rehearsal"
                    && w::link(ui, "Make rehearsal cold again").clicked()
                {
                    shell.commands.push(Command::ResetRehearsal);
                }
            });
        });
        let live = self.experiment.live(document);
        let is_finished = live.is_some() && !self.experiment.control.is_running();
        w::header(ui, "First use and steady state", |ui| {
            if is_finished {
                experiment::report_button(ui, shell);
                let again = w::tab(ui, false, "Measure cold again")
                    .on_hover_text("With an equivalent schema that no cache knows")
                    .clicked();
                (self.cold, self.experiment.control.wants_start) = (
                    self.cold || again,
                    self.experiment.control.wants_start || again,
                );
            }
        });
        match live {
            Some(live) => w::padded(ui, |ui| results(ui, shell, &live.get(), is_finished)),
            None => w::empty_state(
                ui,
                Icon::Flame,
                "How slow is this schema's first use?",
                "A provider compiles a new schema inside your first call, which can take minutes. Warm it up here, off your users' path.",
            ),
        }
    }

    fn launcher(&mut self, ui: &mut Ui, shell: &mut Shell, document: &Document) {
        let seconds = |value: Option<f64>| {
            value
                .filter(|value| *value > 0.0)
                .and_then(|value| Duration::try_from_secs_f64(value.min(86_400.0)).ok())
        };
        let options = Options {
            repeat: self.repeat.unwrap_or(warm::DEFAULT_REPEAT).clamp(1, 1000),
            deadline: seconds(self.deadline_seconds),
        };
        let (time_budget, cold) = (seconds(self.budget_seconds), self.cold);
        let key = format!(
            "{} {:?} {time_budget:?} {cold}",
            options.repeat, options.deadline
        );
        let recipe = Recipe {
            action: "Start warm-up",
            several_routes: false,
            job: Job::Warm,
            options: key,
        };
        let build = move |mut routes: Vec<Prepared>| {
            let route = routes.remove(0);
            let (mut call, target) = (route.any_call(), route.target);
            call.time_budget = time_budget.unwrap_or(call.time_budget);
            let call = if cold {
                warm::cold_variant(&call)
            } else {
                call
            };
            let most = warm::most_cost_of(&target, &call, options)?;
            Ok(((target, call, options), most))
        };
        if let Some(planned) = self
            .experiment
            .launcher(ui, shell, document, recipe, || build)
        {
            self.cold = false;
            let begin = |(target, call, _): &(Target, Call, Options)| WarmUp::new(target, call);
            self.experiment.start(
                shell,
                planned,
                begin,
                async |runner, (target, call, options), live| {
                    warm::run(runner, target, call, *options, live).await
                },
            );
        }
    }
}

fn results(ui: &mut Ui, shell: &mut Shell, warm_up: &WarmUp, is_finished: bool) {
    let (route, colors) = (&warm_up.route, tokens(ui));
    let basis = route.backend.time_basis().id();
    let tone = if !is_finished {
        Tone::Accent
    } else if warm_up.is_complete() {
        Tone::Good
    } else if warm_up.is_warmed() {
        Tone::Warn
    } else {
        Tone::Bad
    };
    ui.spacing_mut().item_spacing.y = 9.0;
    w::card(ui, tone.wash(ui), |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        ui.label(w::strong(&warm_up.status).color(tone.color(ui)));
        if let Some(diagnosis) = &warm_up.diagnosis {
            let is_past = warm_up.is_warmed() && diagnosis.cause == Some(Cause::Timeout);
            ui.label(match (is_past, diagnosis.inferred) {
                (true, _) => format!("It took {} first, each a 502 with its hold released. That was the compile, not a broken schema.", counted(warm_up.timeouts, "timeout")),
                (_, true) => format!("Inferred: {}", diagnosis.explanation),
                _ => diagnosis.explanation.clone(),
            });
        }
        warm_up.notes.iter().for_each(|note| drop(ui.label(note)));
        let hash = warm_up
            .schema
            .as_ref()
            .map_or("", |schema| &schema.hash()[..16]);
        w::caption(
            ui,
            format!(
                "{} on {} at {} · schema SHA-256 {hash}…",
                warm_up.name,
                route.label(),
                route.host()
            ),
        );
    });
    let time = |ms: Option<f64>| ms.map_or("–".into(), duration);
    let spread = warm_up
        .spread_ms()
        .map(|(low, high)| format!(", {} to {}", duration(low), duration(high)))
        .unwrap_or_default();
    w::stats(
        ui,
        &[
            (
                "First use",
                time(warm_up.first_use_ms()),
                format!("{basis}, {}", counted(warm_up.timeouts, "timeout")),
            ),
            (
                "Steady median",
                time(warm_up.steady_ms()),
                format!("{basis}{spread}"),
            ),
            (
                "Compile",
                warm_up.compile.figure(),
                warm_up.compile.caption(),
            ),
            (
                route.backend.purse().cost_label(),
                warm_up.cost().to_string(),
                counted(warm_up.calls.len(), "call"),
            ),
        ],
    );
    let color =
        |step: Step| [colors.bad, colors.violet, colors.accent, colors.faint][step as usize];
    let longest = warm_up
        .calls
        .iter()
        .filter_map(|call| call.1.timing.wait_ms())
        .fold(1.0, f64::max);
    let plot = Plot::new("waits")
        .height((ui.available_height() * 0.55).max(150.0))
        .legend(Legend::default())
        .show_grid([false, true])
        .grid_color(colors.line)
        .show_background(false);
    let plot = plot
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .show_x(false)
        .y_axis_label(format!("wait in ms, {basis}"));
    let plot = plot.x_axis_formatter(|mark, _| {
        if mark.value.fract() == 0.0 && mark.value >= 1.0 {
            mark.value.to_string()
        } else {
            String::new()
        }
    });
    plot.default_x_bounds(0.4, warm_up.calls.len().max(6) as f64 + 0.6)
        .default_y_bounds(0.0, longest * 1.15)
        .reset()
        .show(ui, |plot| {
            for step in [Step::Failed, Step::First, Step::Warm, Step::Control] {
                let calls = warm_up
                    .calls
                    .iter()
                    .zip(1..)
                    .filter(|(call, _)| call.0 == step);
                let bars: Vec<Bar> = calls
                    .map(|(call, number)| {
                        Bar::new(number.into(), call.1.timing.wait_ms().unwrap_or(0.0))
                            .width(0.62)
                            .fill(color(step))
                    })
                    .collect();
                if !bars.is_empty() {
                    plot.bar_chart(BarChart::new(step.label(), bars).color(color(step)));
                }
            }
            warm_up.steady_ms().into_iter().for_each(|ms| {
                plot.hline(
                    HLine::new("steady median", ms)
                        .color(colors.good)
                        .style(LineStyle::dashed_loose()),
                )
            });
        });
    w::table_header(
        ui,
        &[
            (44.0, "Call"),
            (120.0, "Kind"),
            (0.0, "Verdict"),
            (-80.0, "Wait"),
            (-80.0, "Connect"),
            (-96.0, route.backend.purse().cost_label()),
        ],
    );
    w::rows(
        ui,
        "warm calls",
        w::ROW_HEIGHT,
        warm_up.calls.len(),
        |ui, index| {
            let (step, run) = &warm_up.calls[index];
            let texts = [
                (index + 1).to_string(),
                run.headline(),
                time(run.timing.wait_ms()),
                time(Some(run.timing.connect_ms).filter(|ms| *ms > 0.0)),
                run.cost.charged.to_string(),
            ];
            let cells = [
                Cell(44.0, &texts[0], colors.muted),
                Cell(120.0, step.label(), color(*step)),
                Cell(0.0, &texts[1], w::tone_of(run.verdict()).color(ui)),
                Cell(-80.0, &texts[2], colors.text),
                Cell(-80.0, &texts[3], colors.muted),
                Cell(-96.0, &texts[4], colors.muted),
            ];
            if w::row(ui, false, &cells).clicked() {
                shell.dialog = Some(Dialog::Run(Box::new(RunView::new(run.clone()))));
            }
        },
    );
}
