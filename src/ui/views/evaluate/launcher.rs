//! The screen's title bar: its tabs, and what a run would take and cost.

use eframe::egui::{self, Align, RichText, Ui};
use strum::VariantArray;

use crate::schema::text::{counted, shorten};
use crate::ui::kit::{self, tokens};
use crate::ui::state::command::Action;
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::Document;
use crate::ui::state::input;
use crate::ui::state::jobs::Kind;
use crate::ui::state::layout::{EvaluateTab, LayoutChange};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::{experiment, menu, routes};
use crate::wire::Message;

pub fn header(ui: &mut Ui, cx: Cx, document: &Document) {
    let estimate = experiment::estimate_of(cx, document, Kind::Cases)
        .and_then(|estimate| estimate.as_ref().ok());
    kit::header(ui, "", |ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        let can_start = estimate.is_some() && document.blocked().is_none();
        // That tab has a start button of its own.
        if cx.session.layout.evaluate_tab != EvaluateTab::Tune {
            start_or_cancel(ui, cx, document, can_start);
            kit::sized(ui, 116.0, |ui| settings(ui, cx, document));
            kit::sized(ui, 190.0, |ui| routes::own(ui, cx, document));
        }
        kit::rest(ui, |ui| {
            if ui.available_width() > 620.0 {
                ui.add_space(6.0);
                ui.label(kit::strong(shorten(&document.name, 22)));
            }
            if let Some(tab) = kit::tabs(ui, cx.session.layout.evaluate_tab, EvaluateTab::VARIANTS)
            {
                cx.arrange(LayoutChange::EvaluateTab(tab));
            }
            if let Some(estimate) = estimate {
                let cost = RichText::new(experiment::cost_in_words(estimate))
                    .small()
                    .color(tokens(ui).muted);
                kit::right(ui, |ui| {
                    ui.add(egui::Label::new(cost).truncate().halign(Align::Max))
                })
                .on_hover_text(format!("Goes to {}", estimate.hosts));
            }
        });
    });
}

fn start_or_cancel(ui: &mut Ui, cx: Cx, document: &Document, can_start: bool) {
    if cx
        .session
        .experiment(document.id, Kind::Cases)
        .is_some_and(|experiment| experiment.is_running)
    {
        if ui.button(kit::strong("Cancel")).clicked() {
            cx.act(document, Action::Cancel(Kind::Cases));
        }
    } else if ui
        .add_enabled(can_start, kit::primary(ui, "Run the cases"))
        .on_hover_text(ui.ctx().format_shortcut(&menu::RUN))
        .clicked()
    {
        cx.act(document, Action::Start(Kind::Cases));
    }
}

fn settings(ui: &mut Ui, cx: Cx, document: &Document) {
    let settings = &cx.session.experiment_settings;
    let shown = match settings.other_routes.len() {
        0 => format!("{} each", counted(settings.repeat.unwrap_or(1), "run")),
        others => counted(others + 1, "route"),
    };
    let button = kit::opener(ui, "Settings of the run", shown, false);
    if button.clicked() {
        cx.open(Dialog::RunSettings(document.id));
    }
}

/// Why a run cannot start, or what it has to do first.
pub fn notices(ui: &mut Ui, cx: Cx, document: &Document) {
    let preparing = cx
        .session
        .experiment(document.id, Kind::Cases)
        .and_then(|experiment| experiment.preparing.as_ref());
    let estimate = experiment::estimate_of(cx, document, Kind::Cases);
    if document.lab().cases.is_empty() || cx.session.layout.evaluate_tab == EvaluateTab::Tune {
        return;
    }
    if let Some(stage) = preparing {
        kit::footer(ui, |ui| experiment::preparing_ui(ui, stage));
    } else if let Some(why) = document
        .blocked()
        .or(estimate.and_then(|estimate| estimate.as_ref().err().cloned()))
    {
        kit::footer(ui, |ui| {
            kit::buttons(ui, |ui| {
                kit::toned(ui, Tone::Bad, why);
                if kit::link(ui, "Providers and prices…").clicked() {
                    cx.open(Dialog::Providers(document.id));
                }
            });
        });
    } else if let Some(warning) = estimate
        .and_then(|estimate| experiment::download_warning(estimate.as_ref().ok()?))
        .or(replaced_input(document))
    {
        kit::footer(ui, |ui| kit::toned(ui, Tone::Warn, warning));
    }
}

/// An instruction that was typed as the input would be sent with no case.
fn replaced_input(document: &Document) -> Option<String> {
    let lab = document.lab();
    let own = input::own(lab);
    (!own.trim().is_empty() && input::instructions(lab).iter().all(Message::is_blank)).then(|| {
        let own = shorten(&own, 60);
        format!("No instruction is sent: each case takes the place of the input, \"{own}\". If that is an instruction, move it to System.")
    })
}
