//! The steps of a call on one time axis.

use eframe::egui::{Color32, Rect, Sense, Ui, vec2};

use crate::run::{Money, Run, duration};
use crate::ui::kit::theme::Tokens;
use crate::ui::kit::{self, tokens};

struct Step {
    name: &'static str,
    ms: f64,
    color: Color32,
    note: String,
}

impl Step {
    fn new(name: &'static str, ms: f64, color: Color32) -> Self {
        Self {
            name,
            ms,
            color,
            note: duration(ms),
        }
    }

    fn noting(mut self, more: String) -> Self {
        self.note += &format!(" · {more}");
        self
    }
}

fn steps(run: &Run, colors: &Tokens) -> Vec<Step> {
    let (timing, cost) = (&run.timing, &run.cost);
    let mut steps = vec![
        Step::new("Translate", timing.translate_ms, colors.muted),
        Step::new("Hold", timing.hold_ms, colors.warn).noting(cost.held.to_string()),
    ];
    if timing.connect_ms > 0.0 {
        steps.push(Step::new("Connect", timing.connect_ms, colors.muted));
    }
    let waited = match (timing.first_token_ms, run.status()) {
        (Some(_), _) => "First token",
        (None, 200) => "Whole reply",
        _ => "Waited",
    };
    steps.push(Step::new(
        waited,
        timing.wait_ms().unwrap_or(0.0),
        colors.violet,
    ));
    if let Some((first_ms, call_ms)) = timing.first_token_ms.zip(timing.call_ms) {
        let step = Step::new("Generate", call_ms - first_ms, colors.accent);
        steps.push(match cost.usage {
            Some(usage) if step.ms > 20.0 => {
                let rate = usage.output as f64 * 1000.0 / step.ms;
                step.noting(format!("{rate:.0} tokens a second"))
            }
            _ => step,
        });
    }
    let released = (cost.held - cost.charged).max(Money::ZERO);
    let ending = if cost.usage.is_some() {
        "Settle"
    } else {
        "Release"
    };
    steps.push(
        Step::new(ending, timing.settle_ms, colors.warn).noting(format!("{released} released")),
    );
    if run.status() == 200 {
        steps.push(Step::new("Validate", timing.judge_ms, colors.good));
    }
    steps
}

pub fn ui(ui: &mut Ui, run: &Run) {
    let timing = &run.timing;
    let mut title = format!(
        "{} {}",
        duration(timing.total_ms),
        run.route.backend.time_basis().id()
    );
    if timing.first_use {
        title += ", first use from this computer";
    }
    if timing.late {
        title += ", and late: it outlived its hold";
    }
    ui.label(kit::strong(title));

    let steps = steps(run, tokens(ui));
    let total = steps.iter().map(|step| step.ms).sum::<f64>().max(0.001);
    let mut elapsed = 0.0;
    for step in steps {
        ui.add_space(4.0);
        kit::key_value(ui, step.name, step.note);
        let (track, _) = ui.allocate_exact_size(vec2(ui.available_width(), 8.0), Sense::hover());
        let x = |ms: f64| track.left() + (track.width() - 3.0) * (ms / total) as f32;
        let bar = Rect::from_x_y_ranges(x(elapsed)..=x(elapsed + step.ms) + 3.0, track.y_range());
        ui.painter().rect_filled(track, 3, tokens(ui).raised);
        ui.painter().rect_filled(bar, 3, step.color);
        elapsed += step.ms;
    }
}
