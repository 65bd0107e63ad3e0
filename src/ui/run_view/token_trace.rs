//! The local model's answer token by token: what the grammar forced, and what it blocked.

use eframe::egui::{self, RichText, Ui};

use super::Click;
use crate::run::{Run, TracedToken};
use crate::schema::text::shorten;
use crate::ui::theme::{self, Tone, tokens};
use crate::ui::widgets as w;

const MOST_SHOWN: usize = 2000;

pub fn ui(ui: &mut Ui, run: &Run, unconstrained: Option<&Run>) -> Option<Click> {
    let forced = run.trace.iter().filter(|token| token.forced).count();
    ui.horizontal_wrapped(|ui| {
        w::badge(ui, Tone::Accent, &format!("{forced} forced by the grammar"));
        w::badge(
            ui,
            Tone::Good,
            &format!("{} chosen by the model", run.trace.len() - forced),
        );
    });
    w::caption(
        ui,
        "Point at a token to see what the model wanted to write there and could not.",
    );
    let mut click = None;
    let mut beside = |ui: &mut Ui| match unconstrained {
        Some(free) => {
            w::toned(
                ui,
                w::tone_of(free.verdict()),
                format!("Unconstrained: {}", free.headline()),
            );
            w::well(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.label(RichText::new(shorten(free.answer(), 4000)).font(theme::code()));
            });
            w::caption(ui, &free.judgement.explanation);
        }
        None if ui.button("Run the same prompt unconstrained").clicked() => {
            click = Some(Click::Unconstrained)
        }
        None => {}
    };
    if unconstrained.is_some() {
        ui.columns(2, |columns| {
            w::toned(
                &mut columns[0],
                w::tone_of(run.verdict()),
                format!("Constrained: {}", run.headline()),
            );
            columns[0].vertical(|ui| trace(ui, &run.trace));
            columns[1].vertical(beside);
        });
    } else {
        trace(ui, &run.trace);
        beside(ui);
    }
    click
}

fn trace(ui: &mut Ui, trace: &[TracedToken]) {
    w::well(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = egui::vec2(2.0, 4.0);
            for token in trace.iter().take(MOST_SHOWN) {
                let tone = if token.forced {
                    Tone::Accent
                } else {
                    Tone::Good
                };
                let text = RichText::new(token.text.replace('\n', "⏎"))
                    .font(theme::code())
                    .color(tone.color(ui))
                    .background_color(tone.wash(ui));
                ui.add(egui::Label::new(text).extend().selectable(false))
                    .on_hover_ui(|ui| blocked(ui, token));
            }
        });
    });
    if trace.len() > MOST_SHOWN {
        w::caption(ui, format!("The first {MOST_SHOWN} tokens."));
    }
}

fn blocked(ui: &mut Ui, token: &TracedToken) {
    ui.set_width(220.0);
    ui.label(w::strong(if token.forced {
        "Forced by the grammar"
    } else {
        "Chosen by the model"
    }));
    w::caption(
        ui,
        if token.blocked.is_empty() {
            "Nothing likely was blocked."
        } else {
            "Likeliest blocked tokens, measured"
        },
    );
    for (text, probability) in &token.blocked {
        ui.horizontal(|ui| {
            ui.label(RichText::new(format!("{text:?}")).font(theme::code()));
            w::right(ui, |ui| {
                w::muted(ui, format!("{:.1}%", probability * 100.0))
            });
        });
        w::bar(ui, &[(*probability, tokens(ui).bad)]);
    }
}
