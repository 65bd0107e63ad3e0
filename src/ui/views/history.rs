//! The History screen: search and filter on the left, and on the right one run or a comparison.

use eframe::egui::{self, Panel, Ui};
use lucide_icons::Icon;

use super::compare::{self, Differences};
use super::context::Cx;
use super::run::{self, RunView, Shown};
use crate::history::{Filter, Page, Summary};
use crate::run::BatchKind;
use crate::run::local_time;
use crate::schema::text::{counted, grouped};
use crate::ui::kit::{self, Cell, Column, Table, tokens};
use crate::ui::state::command::{Command, HistoryCommand, StoredChange};
use crate::ui::state::dialog::{Dialog, Question};
use crate::ui::state::history::Erasure;
use crate::ui::state::layout::Cue;
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;

const MOST_COLUMNS: usize = 4;

#[derive(Default)]
pub struct HistoryScreen {
    run: RunView,
    /// Keyed by the two runs' ids.
    differences: Derived<[String; 2], Differences>,
}

fn filter_by(cx: Cx, change: impl FnOnce(&mut Filter)) {
    let mut filter = cx.session.history.filter.clone();
    change(&mut filter);
    cx.send(Command::History(HistoryCommand::Filter(filter)));
}

fn erase(cx: Cx, erasure: Erasure) {
    cx.open(Dialog::Confirm(Question::Erase(erasure)));
}

impl HistoryScreen {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx) {
        let width = ui.available_width();
        // Its size is remembered for each width of the window, so that each keeps its own proportions.
        let detail = Panel::right(("run", (width / 120.0) as u32))
            .default_size(width * 0.4)
            .size_range(width * 0.3..=width * 0.6);
        detail
            .frame(egui::Frame::NONE)
            .show(ui, |ui| self.detail(ui, cx));
        kit::header(ui, "History", |ui| header_buttons(ui, cx));
        kit::padded(ui, |ui| {
            let mut text = cx.session.history.filter.text.clone();
            let search = ui
                .add(kit::text_box(
                    &mut text,
                    "Search names, routes, messages and answers",
                ))
                .accessible_name("Search history");
            if cx.has_cue(&Cue::Find) {
                search.request_focus();
            }
            if search.changed() {
                filter_by(cx, |filter| filter.text = text);
            }
            match cx.session.history.page.latest() {
                Some(Ok(page)) => page_ui(ui, cx, page),
                Some(Err(why)) => kit::notice(ui, Tone::Bad, why),
                None => {}
            }
        });
    }

    fn detail(&mut self, ui: &mut Ui, cx: Cx) {
        // Or the panel would shrink to nothing while the run loads.
        ui.set_min_width(ui.available_width());
        let Some(loaded) = cx.session.history.loaded.latest() else {
            return;
        };
        let runs = &loaded.runs[..];
        match runs {
            [] => kit::header(ui, "Run", |_| {}),
            [run] => kit::header(ui, &run.name, |ui| run::tabs(ui, cx, run)),
            _ => kit::header(ui, &counted(runs.len(), "run"), |_| {}),
        }
        for problem in &loaded.problems {
            kit::padded(ui, |ui| kit::notice(ui, Tone::Bad, problem));
        }
        if runs.is_empty() {
            let hint = "Tick two to compare their schemas, messages, settings and answers.";
            return kit::empty_state(ui, Icon::Columns2, "Choose a run", hint);
        }
        kit::footer(ui, |ui| {
            kit::buttons(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 5.0;
                if let [run] = runs {
                    run::action_buttons(ui, cx, run);
                }
                if ui.button("Report…").clicked() {
                    cx.send(Command::ReportOn(runs.to_vec()));
                }
                if ui.button("Delete…").clicked() {
                    erase(cx, Erasure::Runs(cx.session.history.selected.clone()));
                }
            });
        });
        match runs {
            [run] => self.run.ui(ui, cx, Shown::past(run), |_| {}, |_| {}),
            [older, newer] => kit::scrolling(ui, "comparison", |ui| {
                self.differences
                    .refresh(cx.tasks, [older.id.clone(), newer.id.clone()], || {
                        let (older, newer) = (older.clone(), newer.clone());
                        async move || Differences::between(&older, &newer)
                    });
                compare::columns(ui, runs, false, None);
                if let Some(differences) = self.differences.current() {
                    differences.ui(ui);
                }
            }),
            _ => kit::scrolling(ui, "comparison", |ui| {
                compare::columns(ui, &runs[..runs.len().min(MOST_COLUMNS)], true, None)
            }),
        }
    }
}

fn header_buttons(ui: &mut Ui, cx: Cx) {
    if kit::tab(ui, false, "Delete all…").clicked() {
        erase(cx, Erasure::All);
    }
    if kit::tab(ui, false, "Send to several routes…").clicked() {
        cx.open(Dialog::SideBySide(cx.session.documents.current().id));
    }
    let mut keeps = cx
        .session
        .catalog()
        .is_none_or(|catalog| catalog.settings.keep_history);
    if ui.checkbox(&mut keeps, "Keep runs").changed() {
        cx.send(Command::Stored(StoredChange::ToggleHistory));
    }
}

fn page_ui(ui: &mut Ui, cx: Cx, page: &Page) {
    let filter = &cx.session.history.filter;
    if let Some(batch) = filter.batch {
        ui.horizontal(|ui| {
            if kit::link(ui, "‹ All runs").clicked() {
                filter_by(cx, |filter| filter.batch = None);
            }
            ui.label(kit::strong(format!("{}: each call", batch.kind)));
            if kit::right(ui, |ui| kit::link(ui, "Delete these…")).clicked() {
                erase(cx, Erasure::Experiment(batch.id));
            }
        });
    }
    kit::badges(ui, |ui| {
        let total: usize = page.counts.iter().map(|(_, count)| count).sum();
        if kit::toggle_badge(
            ui,
            Tone::Accent,
            &format!("All {}", grouped(total)),
            filter.outcome.is_none(),
        )
        .clicked()
        {
            filter_by(cx, |filter| filter.outcome = None);
        }
        for (outcome, count) in &page.counts {
            let label = format!("{} {}", outcome.label(), grouped(count));
            if kit::toggle_badge(
                ui,
                Tone::of(*outcome),
                &label,
                filter.outcome == Some(*outcome),
            )
            .clicked()
            {
                filter_by(cx, |filter| filter.outcome = Some(*outcome));
            }
        }
    });
    if page.runs.is_empty() {
        let title = if *filter == Filter::default() {
            "No runs yet"
        } else {
            "No run matches"
        };
        return kit::empty_state(
            ui,
            Icon::History,
            title,
            "Every call from the window and the command line is kept here.",
        );
    }
    table(ui, cx, &page.runs);
}

fn table(ui: &mut Ui, cx: Cx, runs: &[Summary]) {
    let (colors, history) = (tokens(ui), &cx.session.history);
    let is_wide = ui.available_width() >= 740.0;
    let columns = [
        Column::fixed("", 26.0),
        Column::fixed("When", 94.0),
        Column::fixed("Verdict", 128.0),
        Column::flexible("Schema", 1.0),
        Column::flexible("Input", 1.8),
        Column::flexible("Route", 1.2).only_if(is_wide),
        Column::right("Time", 74.0).only_if(is_wide),
    ];
    Table::new("runs", &columns).show(ui, runs.len(), |row| {
        let run = &runs[row.index];
        if row.index + 1 == history.limit as usize && history.page.is_current() {
            cx.send(Command::History(HistoryCommand::ListMore));
        }
        let is_selected = run.group.is_none() && history.selected.contains(&run.number);
        let (icon, verdict, input, time) = match run.group {
            Some(group) => {
                let tone = if group.passed == group.calls {
                    Tone::Good
                } else if group.batch.kind == BatchKind::Cases {
                    Tone::Bad
                } else {
                    // The other experiments make calls fail on purpose.
                    Tone::Quiet
                };
                let passed = format!(
                    "{} of {} passed",
                    grouped(group.passed),
                    grouped(group.calls)
                );
                let what = format!("{} · {}", group.batch.kind, counted(group.calls, "call"));
                (
                    Icon::ChevronRight,
                    Cell::new(passed, colors.of(tone)),
                    Cell::new(what, colors.json_key),
                    String::new(),
                )
            }
            None => {
                let icon = if is_selected {
                    Icon::SquareCheck
                } else {
                    Icon::Square
                };
                let verdict = Cell::new(run.outcome.label(), colors.of(Tone::of(run.outcome)));
                (
                    icon,
                    verdict,
                    Cell::new(&run.input, colors.text),
                    run.time(),
                )
            }
        };
        let cells = [
            Cell::new(
                icon.unicode().to_string(),
                if is_selected {
                    colors.accent
                } else {
                    colors.faint
                },
            ),
            Cell::new(local_time(run.started)[5..16].to_owned(), colors.muted),
            verdict,
            Cell::new(&run.name, colors.text),
            input,
            Cell::new(&run.route, colors.muted),
            Cell::new(time, colors.muted),
        ];
        let response = row.fill(is_selected, &cells);
        if response.clicked() {
            choose(cx, run, &response);
        }
    });
}

fn choose(cx: Cx, run: &Summary, response: &egui::Response) {
    if let Some(group) = run.group {
        return filter_by(cx, |filter| filter.batch = Some(group.batch));
    }
    let is_on_box = response
        .interact_pointer_pos()
        .is_some_and(|at| at.x < response.rect.left() + 28.0);
    let adds = is_on_box
        || response
            .ctx
            .input(|input| input.modifiers.command || input.modifiers.shift);
    let mut selected = if adds {
        cx.session.history.selected.clone()
    } else {
        Vec::new()
    };
    match selected.iter().position(|number| *number == run.number) {
        Some(index) => {
            selected.remove(index);
        }
        None => selected.push(run.number),
    }
    cx.send(Command::History(HistoryCommand::Select(selected)));
}
