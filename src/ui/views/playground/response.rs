//! The response pane: a hint, a call in flight, or its run; and this schema's earlier runs.

use eframe::egui::Ui;
use lucide_icons::Icon;

use super::pane;
use crate::engine::Presence;
use crate::provider::catalog::Choice;
use crate::run::{Cause, Run, Verdict, duration, millis};
use crate::ui::kit::editor::{Language, View, Viewer};
use crate::ui::kit::{self, Cell, Column, Table, tokens};
use crate::ui::state::command::{Action, Command, HistoryCommand, RunAction};
use crate::ui::state::dialog::{Dialog, FixScope};
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::jobs::{Answered, Flight, NotSent, Sending, Stage};
use crate::ui::state::layout::{LayoutChange, Pane, Screen};
use crate::ui::state::snapshot::settings_of;
use crate::ui::tasks::LIVE_REFRESH;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::experiment::{download_size, preparing_ui};
use crate::ui::views::run::{self, RunView, Shown, readable};
use crate::workspace::{Draft, Mode};

#[derive(Default)]
pub struct ResponsePane {
    run: RunView,
    /// The answer as it arrives, keyed by the clock.
    arriving: Option<Viewer<u128>>,
}

impl ResponsePane {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let exchange = cx.session.exchange(document.id);
        let flight = exchange.and_then(|exchange| exchange.flight.as_ref());
        let not_sent = exchange.and_then(|exchange| exchange.not_sent.as_ref());
        let answered = exchange.and_then(|exchange| exchange.answered.as_ref());
        pane::header(ui, cx, Pane::Response, |ui| {
            if let (None, None, Some(answered)) = (flight, not_sent, answered) {
                run::tabs(ui, cx, &answered.run);
            }
        });
        if let Some(flight) = flight {
            return kit::padded(ui, |ui| self.in_flight(ui, cx, flight));
        }
        self.arriving = None;
        if let (None, Some(answered)) = (not_sent, answered) {
            return self.answered(ui, cx, document, answered);
        }
        kit::scrolling(ui, "no run", |ui| {
            match not_sent {
                Some(not_sent) => not_sent_ui(ui, cx, document, not_sent),
                None => nothing_yet(ui, cx, document),
            }
            ui.add_space(20.0);
            earlier_runs(ui, cx, document, None);
        });
    }

    fn answered(&mut self, ui: &mut Ui, cx: Cx, document: &Document, answered: &Answered) {
        let outdated = answered.basis.outdated_by(&document.snapshot());
        let shown = Shown {
            run: &answered.run,
            document: Some(document),
            outdated: outdated.as_deref(),
            unconstrained: answered.unconstrained.as_deref(),
        };
        let steps = |ui: &mut Ui| next_steps(ui, cx, document, shown);
        self.run.ui(ui, cx, shown, steps, |ui| {
            earlier_runs(ui, cx, document, Some(&answered.run))
        });
    }

    fn in_flight(&mut self, ui: &mut Ui, cx: Cx, flight: &Flight) {
        let mut tick = 0;
        kit::card(ui, tokens(ui).raised, |ui| match &flight.stage {
            Stage::Starting => {
                ui.label("Sending…");
            }
            Stage::Preparing(stage) => preparing_ui(ui, stage),
            Stage::Sent { at, held } => {
                ui.label(kit::strong(if flight.text.is_empty() {
                    "Waiting for the first token…"
                } else {
                    "Answering…"
                }));
                kit::caption(
                    ui,
                    format!(
                        "{} so far, holding {held}",
                        duration(millis(at.elapsed()).max(10.0))
                    ),
                );
                ui.request_repaint_after(LIVE_REFRESH);
                tick = at.elapsed().as_millis() / LIVE_REFRESH.as_millis();
            }
        });
        if flight.text.is_empty() {
            return;
        }
        // Paced by the clock, or each finished layout would at once ask for the next.
        let arriving = self.arriving.get_or_insert_default();
        arriving.update(cx.tasks, tick, || {
            let text = flight.text.clone();
            move || readable(&text)
        });
        let end = arriving.editor.text().len();
        arriving.editor.reveal(end..end);
        arriving.editor.in_well(
            ui,
            &View::read_only("Answer so far", Language::Json),
            ui.available_height(),
        );
    }
}

fn next_steps(ui: &mut Ui, cx: Cx, document: &Document, shown: Shown) {
    let (id, run) = (document.id, shown.run);
    let send_again = ("Send again", Command::On(id, Action::Send(Sending::Plain)));
    let steps = match (run.verdict(), run.cause()) {
        _ if shown.outdated.is_some() => vec![
            send_again,
            (
                "Restore that request",
                Command::Run(run.clone(), RunAction::Restore),
            ),
        ],
        (_, Some(Cause::SchemaRejected)) => vec![
            (
                "Fix…",
                Command::Open(Dialog::Fix(
                    id,
                    FixScope::Dialects(cx.session.targets_of(document)),
                )),
            ),
            ("Shrink…", Command::Open(Dialog::Shrink(id))),
        ],
        (_, Some(Cause::Timeout)) => vec![
            send_again,
            (
                "Warm it up",
                Command::Layout(LayoutChange::Screen(Screen::WarmUp)),
            ),
        ],
        (_, Some(Cause::Auth | Cause::Unreachable)) => {
            vec![("Providers…", Command::Open(Dialog::Providers(id)))]
        }
        (_, Some(Cause::ModelUnsupported)) => {
            if kit::link(ui, "Send it as a tool call").clicked() {
                let as_tool = Draft {
                    format: Mode::Tool,
                    ..settings_of(document.lab())
                };
                cx.edit_lab(document, LabEdit::Settings(Box::new(as_tool)));
                cx.send(send_again.1);
            }
            return;
        }
        (Verdict::NoFunds, _) => vec![(
            "Wallet…",
            Command::Open(Dialog::Wallet(run.route.backend.purse())),
        )],
        (Verdict::Valid | Verdict::RuleFailed, _) => {
            let mut steps = vec![("Export report…", Command::ReportOn(vec![run.clone()]))];
            if run.expected.is_none() {
                steps.insert(
                    0,
                    (
                        "Save as a case",
                        Command::Run(run.clone(), RunAction::SaveAsCase),
                    ),
                );
            }
            steps
        }
        _ => Vec::new(),
    };
    for (label, command) in steps {
        if kit::link(ui, label).clicked() {
            cx.send(command);
        }
    }
}

fn model_of(cx: Cx, document: &Document) -> Presence {
    cx.session
        .preview_of(document)
        .map_or(Presence::Ready, |preview| preview.model)
}

fn nothing_yet(ui: &mut Ui, cx: Cx, document: &Document) {
    let hint = match model_of(cx, document) {
        Presence::Ready => {
            "Press Send to see the answer, its verdict, its compile time and its cost.".into()
        }
        Presence::Missing { download_bytes } => {
            let size = download_size(download_bytes);
            format!(
                "Press Send. The model runs on this computer and needs no key; it is a download of {size} the first time."
            )
        }
    };
    kit::empty_state(ui, Icon::SendHorizontal, "Nothing sent yet", &hint);
}

fn not_sent_ui(ui: &mut Ui, cx: Cx, document: &Document, not_sent: &NotSent) {
    let lacks_model = model_of(cx, document) != Presence::Ready;
    let rehearse = |ui: &mut Ui| {
        let help = "A simulated provider: offline, with no download.";
        if ui
            .button("Use rehearsal instead")
            .on_hover_text(help)
            .clicked()
        {
            cx.edit_lab(document, LabEdit::Route(Choice::new("rehearsal", None)));
            cx.act(document, Action::Send(Sending::Plain));
        }
    };
    match not_sent {
        NotSent::NeedsDownload { bytes } if lacks_model => {
            let size = download_size(*bytes);
            let text = format!(
                "This model is not on this computer yet. It is a download of {size} from huggingface.co, needed once."
            );
            kit::offer(ui, Tone::Accent, &text, |ui| {
                if ui.add(kit::primary(ui, "Download and send")).clicked() {
                    cx.act(document, Action::Send(Sending::AfterDownload));
                }
                rehearse(ui);
            });
        }
        NotSent::NeedsDownload { .. } => nothing_yet(ui, cx, document),
        NotSent::Refused(why) => {
            kit::offer(ui, Tone::Bad, &format!("Nothing was sent. {why}"), |ui| {
                let needs_setup = cx
                    .session
                    .preview_of(document)
                    .is_some_and(|preview| preview.needs_setup);
                if lacks_model {
                    rehearse(ui);
                } else if needs_setup && ui.button("Providers…").clicked() {
                    cx.open(Dialog::Providers(document.id));
                }
            })
        }
    }
}

fn earlier_runs(ui: &mut Ui, cx: Cx, document: &Document, shown: Option<&Run>) {
    let Some(earlier) = cx
        .session
        .earlier_runs
        .latest()
        .filter(|earlier| earlier.document == document.id)
    else {
        return;
    };
    let shown_ms = shown.map(|run| run.started.as_millisecond());
    let runs: Vec<_> = earlier
        .runs
        .iter()
        .filter(|run| Some(run.started.as_millisecond()) != shown_ms)
        .collect();
    if runs.is_empty() {
        return;
    }
    ui.add_space(4.0);
    kit::caption(ui, format!("Earlier runs of {}", document.name));
    let colors = tokens(ui);
    let columns = [
        Column::fixed("", 112.0),
        Column::flexible("", 1.0),
        Column::right("", 74.0).only_if(ui.available_width() > 320.0),
    ];
    Table::new("earlier runs", &columns)
        .at_most(runs.len())
        .show(ui, runs.len(), |row| {
            let run = runs[row.index];
            let cells = [
                Cell::new(run.outcome.label(), colors.of(Tone::of(run.outcome))),
                Cell::new(&run.input, colors.muted),
                Cell::new(run.time(), colors.muted),
            ];
            if row.fill(false, &cells).clicked() {
                cx.send(Command::History(HistoryCommand::Open(run.number)));
            }
        });
}
