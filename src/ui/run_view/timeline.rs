//! The steps of a call on one time axis.

use eframe::egui::{Align2, FontId, Rect, Sense, Ui, vec2};

use crate::run::{Money, Run, duration};
use crate::ui::theme::tokens;
use crate::ui::widgets as w;

pub fn ui(ui: &mut Ui, run: &Run) {
    let (timing, cost, colors) = (&run.timing, &run.cost, tokens(ui));
    let call_ms = timing.call_ms.unwrap_or(0.0);
    let timed = |name, ms: f64, color| (name, ms, color, duration(ms));
    let mut steps = vec![
        timed("Translate", timing.translate_ms, colors.muted),
        ("Hold", timing.hold_ms, colors.warn, cost.held.to_string()),
    ];
    if timing.connect_ms > 0.0 {
        steps.push(timed("Connect", timing.connect_ms, colors.muted));
    }
    let waited = match (timing.first_token_ms, run.status()) {
        (Some(_), _) => "First token",
        (None, 200) => "Whole reply",
        _ => "Waited",
    };
    steps.push(timed(
        waited,
        timing.wait_ms().unwrap_or(0.0),
        colors.violet,
    ));
    if let Some(ms) = timing.first_token_ms.map(|first| call_ms - first) {
        let rate = cost
            .usage
            .filter(|_| ms > 20.0)
            .map(|usage| format!(" · {:.0} tok/s", usage.output as f64 * 1000.0 / ms));
        steps.push((
            "Generate",
            ms,
            colors.accent,
            duration(ms) + &rate.unwrap_or_default(),
        ));
    }
    let released = (cost.held - cost.charged).max(Money::ZERO);
    steps.push((
        if cost.usage.is_some() {
            "Settle"
        } else {
            "Release"
        },
        timing.settle_ms,
        colors.warn,
        format!("{released} released"),
    ));
    if run.status() == 200 {
        steps.push(timed("Validate", timing.judge_ms, colors.good));
    }

    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let late = if timing.late {
            ", and late: it outlived its hold"
        } else {
            ""
        };
        let first_use = if timing.first_use {
            ", first use from this computer"
        } else {
            ""
        };
        w::caption(
            ui,
            format!(
                "What happened: {} {}{first_use}{late}",
                duration(timing.total_ms),
                run.route.backend.time_basis().id()
            ),
        );
        let total: f64 = steps.iter().map(|step| step.1).sum::<f64>().max(0.001);
        let mut elapsed = 0.0;
        for (name, ms, color, note) in steps {
            let (rect, _) =
                ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::hover());
            let (track_left, track_right) = (rect.left() + 78.0, rect.right() - 126.0);
            let x = |ms: f64| track_left + (track_right - track_left - 3.0) * (ms / total) as f32;
            let bar = Rect::from_x_y_ranges(
                x(elapsed)..=x(elapsed + ms).max(x(elapsed) + 3.0),
                rect.y_range().shrink(7.0),
            );
            let font = FontId::proportional(11.5);
            ui.painter().text(
                rect.left_center(),
                Align2::LEFT_CENTER,
                name,
                font.clone(),
                colors.text,
            );
            ui.painter().rect_filled(bar, 2, color);
            ui.painter().text(
                rect.right_center() - vec2(118.0, 0.0),
                Align2::LEFT_CENTER,
                note,
                font,
                colors.muted,
            );
            elapsed += ms;
        }
    });
}
