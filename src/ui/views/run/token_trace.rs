//! The local model's answer token by token: what the grammar forced, and what it blocked.

use eframe::egui::{self, Ui};

use super::Shown;
use crate::run::{Run, TracedToken};
use crate::schema::text::shorten;
use crate::ui::kit::{self, tokens};
use crate::ui::state::command::Action;
use crate::ui::state::jobs::Sending;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

const MOST_SHOWN: usize = 2000;

pub fn ui(ui: &mut Ui, cx: Cx, shown: Shown) {
    let run = shown.run;
    let forced = run.trace.iter().filter(|token| token.forced).count();
    kit::badges(ui, |ui| {
        kit::badge(ui, Tone::Accent, &format!("{forced} forced by the grammar"));
        kit::badge(
            ui,
            Tone::Good,
            &format!("{} chosen by the model", run.trace.len() - forced),
        );
    });
    kit::caption(
        ui,
        "Point at a token to see what the model wanted to write there and could not.",
    );
    let Some(free) = shown.unconstrained else {
        trace(ui, &run.trace);
        if let Some(document) = shown.document
            && shown.outdated.is_none()
            && ui.button("Run the same prompt unconstrained").clicked()
        {
            cx.act(document, Action::Send(Sending::Unconstrained));
        }
        return;
    };
    let title = |ui: &mut Ui, kind: &str, run: &Run| {
        kit::toned(
            ui,
            Tone::of(run.outcome()).unless(shown.outdated.is_some()),
            format!("{kind}: {}", run.headline()),
        );
    };
    ui.columns(2, |columns| {
        columns[0].vertical(|ui| {
            title(ui, "Constrained", run);
            trace(ui, &run.trace);
        });
        columns[1].vertical(|ui| {
            title(ui, "Unconstrained", free);
            kit::well(ui, |ui| ui.label(kit::code(shorten(free.answer(), 4000))));
            kit::caption(ui, &free.judgement.explanation);
        });
    });
}

fn trace(ui: &mut Ui, trace: &[TracedToken]) {
    kit::well(ui, |ui| {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = egui::vec2(2.0, 4.0);
            for token in trace.iter().take(MOST_SHOWN) {
                let tone = if token.forced {
                    Tone::Accent
                } else {
                    Tone::Good
                };
                let text = kit::code(token.text.replace('\n', "⏎"))
                    .color(tone.color(ui))
                    .background_color(tone.wash(ui));
                ui.add(egui::Label::new(text).extend().selectable(false))
                    .on_hover_ui(|ui| blocked(ui, token));
            }
        });
    });
    if trace.len() > MOST_SHOWN {
        kit::caption(ui, format!("The first {MOST_SHOWN} tokens."));
    }
}

fn blocked(ui: &mut Ui, token: &TracedToken) {
    ui.set_width(220.0);
    ui.label(kit::strong(if token.forced {
        "Forced by the grammar"
    } else {
        "Chosen by the model"
    }));
    kit::caption(
        ui,
        if token.blocked.is_empty() {
            "Nothing likely was blocked."
        } else {
            "Likeliest blocked tokens, measured"
        },
    );
    for (text, probability) in &token.blocked {
        ui.horizontal(|ui| {
            ui.label(kit::code(format!("{text:?}")));
            kit::right(ui, |ui| {
                kit::muted(ui, format!("{:.1}%", probability * 100.0))
            });
        });
        kit::bar(ui, *probability, tokens(ui).bad);
    }
}
