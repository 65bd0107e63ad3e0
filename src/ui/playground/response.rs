//! The response pane: a hint, a call in flight, or its run.

use eframe::egui::Ui;
use lucide_icons::Icon;

use super::exchange::{Flight, Halt, LIVE_REFRESH, preparing_ui};
use super::quote::Preview;
use crate::run::{Cause, Verdict, duration, millis};
use crate::ui::command::{Command, Screen};
use crate::ui::document::Document;
use crate::ui::editor::{Language, View};
use crate::ui::run_view::{Click, readable};
use crate::ui::shell::Shell;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets as w;
use crate::workspace::Mode;

pub fn ui(ui: &mut Ui, shell: &mut Shell, document: &mut Document, preview: Option<&Preview>) {
    let exchange = &mut document.exchange;
    let shows_run = exchange.flight.is_none() && exchange.halt.is_none();
    w::header(ui, "Response", |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        exchange
            .view
            .iter_mut()
            .filter(|_| shows_run)
            .for_each(|view| view.tabs(ui));
    });
    if let Some(flight) = &mut exchange.flight {
        return w::padded(ui, |ui| in_flight(ui, shell, flight));
    }
    let missing_model = preview.and_then(|preview| preview.missing_model);
    match (&exchange.halt, &mut exchange.view) {
        (Some(Halt::Download(size)), _) if missing_model.is_some() => {
            let size = *size;
            w::padded(ui, |ui| offer_download(ui, shell, document, size));
        }
        (Some(Halt::Setup(why)), _) => {
            let why = why.clone();
            w::padded(ui, |ui| {
                w::notice(ui, Tone::Bad, &format!("Nothing was sent. {why}"), |ui| {
                    if missing_model.is_some() {
                        rehearsal_button(ui, shell, document);
                    } else if preview.is_some_and(|preview| preview.needs_setup)
                        && ui.button("Providers…").clicked()
                    {
                        shell.commands.push(Command::Providers);
                    }
                });
            });
        }
        (_, Some(view)) => {
            let (run, mut as_tool) = (view.run.clone(), false);
            let click = view.ui(ui, &shell.tasks, |ui| {
                let steps: &[(&str, Command)] = match (run.verdict(), run.cause()) {
                    (_, Some(Cause::SchemaRejected)) => {
                        &[("Fix…", Command::Fix), ("Shrink…", Command::Shrink)]
                    }
                    (_, Some(Cause::Timeout)) => &[
                        ("Send again", Command::Run),
                        ("Warm it up", Command::Show(Screen::WarmUp)),
                    ],
                    (_, Some(Cause::Auth | Cause::Unreachable)) => {
                        &[("Providers…", Command::Providers)]
                    }
                    (Verdict::NoFunds, _) => &[("Wallet…", Command::Wallet)],
                    (Verdict::Valid | Verdict::RuleFailed, _) => &[
                        ("Save as a case", Command::SaveAsCase),
                        ("Export report…", Command::ExportReport),
                    ],
                    _ => &[],
                };
                shell.commands.extend(
                    steps
                        .iter()
                        .filter(|step| w::link(ui, step.0).clicked())
                        .map(|step| step.1),
                );
                as_tool = run.cause() == Some(Cause::ModelUnsupported)
                    && w::link(ui, "Send it as a tool call").clicked();
            });
            match click {
                Some(Click::Violation(at))
                    if document
                        .parsed()
                        .is_some_and(|parsed| parsed.document.value.pointer(&at).is_some()) =>
                {
                    document.mark(&[at])
                }
                Some(Click::Unconstrained) => shell.commands.push(Command::RunUnconstrained),
                _ => {}
            }
            if as_tool {
                document.edit_lab(|lab| lab.request.format = Mode::Tool);
                shell.commands.push(Command::Run);
            }
        }
        (_, None) => {
            let hint = match missing_model {
                Some(size) => format!(
                    "Press Send. The model runs on this computer and needs no key; it is a download of {} the first time.",
                    megabytes(size)
                ),
                None => "Press Send to see the answer, its verdict, its compile time and its cost."
                    .into(),
            };
            w::empty_state(ui, Icon::SendHorizontal, "Nothing sent yet", &hint);
        }
    }
}

pub fn megabytes(size: Option<u64>) -> String {
    size.map_or("a size that is shown when it starts".into(), |bytes| {
        format!("{} MB", bytes / 1_000_000)
    })
}

fn offer_download(ui: &mut Ui, shell: &mut Shell, document: &mut Document, size: Option<u64>) {
    let text = format!(
        "This model is not on this computer yet. It is a download of {} from huggingface.co, needed once.",
        megabytes(size)
    );
    w::notice(ui, Tone::Accent, &text, |ui| {
        if ui.add(w::primary(ui, "Download and send")).clicked() {
            document.exchange.may_download = true;
            shell.commands.push(Command::Run);
        }
        rehearsal_button(ui, shell, document);
    });
}

fn rehearsal_button(ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
    if ui
        .button("Use rehearsal instead")
        .on_hover_text("A simulated provider: offline, with no download.")
        .clicked()
    {
        document.edit_lab(|lab| (lab.provider, lab.model) = (Some("rehearsal".into()), None));
        shell.commands.push(Command::Run);
    }
}

fn in_flight(ui: &mut Ui, shell: &Shell, flight: &mut Flight) {
    let arrived = flight.live.get();
    w::card(ui, tokens(ui).raised, |ui| {
        match (&arrived.preparing, arrived.sent) {
            (Some(stage), _) => preparing_ui(ui, stage),
            (None, Some((at, held))) => {
                ui.label(w::strong(if arrived.text.is_empty() {
                    "Waiting for the first token…"
                } else {
                    "Answering…"
                }));
                w::caption(
                    ui,
                    format!(
                        "{} so far, holding {held}",
                        duration(millis(at.elapsed()).max(10.0))
                    ),
                );
                ui.request_repaint_after(LIVE_REFRESH);
            }
            (None, None) => drop(ui.label("Sending…")),
        }
    });
    if arrived.text.is_empty() {
        return;
    }
    // Paced by the clock, or each finished layout would at once ask for the next.
    let tick = arrived.sent.map_or(0, |(at, _)| {
        (at.elapsed().as_millis() / LIVE_REFRESH.as_millis()) as usize
    });
    flight.answer.update(&shell.tasks, tick, || {
        let text = arrived.text.clone();
        move || readable(&text)
    });
    drop(arrived);
    let end = flight.answer.text().len();
    flight.answer.editor.reveal(end..end);
    flight.answer.ui(
        ui,
        &View::read_only("Answer so far", Language::Json),
        ui.available_height().min(420.0),
    );
}
