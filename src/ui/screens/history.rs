//! The History screen: search and filter on the left, and on the right one run or a comparison.

use std::sync::Arc;

use eframe::egui::{self, Ui};
use lucide_icons::Icon;

use super::compare;
use crate::history::{Filter, Page, RunNumber};
use crate::run::{Run, local_time};
use crate::schema::print;
use crate::schema::text::{counted, grouped};
use crate::ui::command::Command;
use crate::ui::dialogs::{Dialog, Diff, run_buttons};
use crate::ui::run_view::{RunView, readable};
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets::{self as w, Cell};

const PAGE: u32 = 500;
const MOST_COLUMNS: usize = 4;

struct Loaded {
    runs: Vec<Run>,
    /// Why some of the chosen runs are not among them.
    problems: Vec<String>,
    /// Of the schemas and of the answers, when there are two runs.
    diffs: Option<[Diff; 2]>,
}

#[derive(Default)]
pub struct HistoryScreen {
    filter: Filter,
    more_pages: u32,
    page: Derived<(Filter, u32, u64), Result<Page, String>>,
    selected: Vec<RunNumber>,
    loading: Derived<Vec<RunNumber>, Loaded>,
    loaded: Option<Arc<Loaded>>,
    view: Option<RunView>,
}

impl HistoryScreen {
    pub fn selected_runs(&self) -> Option<Vec<Run>> {
        self.loaded
            .as_ref()
            .map(|loaded| loaded.runs.clone())
            .filter(|runs| !runs.is_empty())
    }

    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let width = ui.available_width();
        let detail = w::right_pane("run", width)
            .default_size(width * 0.42)
            .size_range(width * 0.3..=width * 0.6)
            .frame(egui::Frame::NONE);
        detail.show(ui, |ui| self.detail(ui, shell));
        w::header(ui, "History", |ui| {
            let mut keeps = shell
                .catalog()
                .is_none_or(|catalog| catalog.settings.keep_history);
            if w::tab(ui, false, "Delete all…").clicked() {
                confirm_delete(shell, None);
            }
            if w::tab(ui, false, "Send to several routes…").clicked() {
                shell.commands.push(Command::SideBySide);
            }
            if ui.checkbox(&mut keeps, "Keep runs").changed() {
                shell.commands.push(Command::ToggleHistory);
            }
        });
        w::padded(ui, |ui| self.list(ui, shell));
    }

    fn list(&mut self, ui: &mut Ui, shell: &mut Shell) {
        ui.add(w::text_box(
            &mut self.filter.text,
            "Search names, routes, inputs and answers",
        ))
        .accessible_name("Search history");
        let limit = PAGE << self.more_pages.min(10);
        let page = self.page.get(
            &shell.tasks,
            (self.filter.clone(), limit, shell.stamp),
            || {
                let (gateway, filter) = (shell.gateway.clone(), self.filter.clone());
                async move || {
                    gateway
                        .history
                        .search(&filter, limit)
                        .map_err(|error| error.to_string())
                }
            },
        );
        let page = match page.as_deref() {
            Some(Ok(page)) => page,
            Some(Err(why)) => return w::notice(ui, Tone::Bad, why, |_| {}),
            None => return,
        };
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 5.0;
            let all = (
                None,
                format!(
                    "All {}",
                    grouped(page.counts.iter().map(|count| count.1).sum::<usize>())
                ),
                Tone::Accent,
            );
            let each = page.counts.iter().map(|(it, count)| {
                (
                    Some(*it),
                    format!("{} {}", it.label(), grouped(count)),
                    w::tone_of(it.verdict),
                )
            });
            for (outcome, label, tone) in std::iter::once(all).chain(each) {
                if w::toggle_badge(ui, tone, &label, self.filter.outcome == outcome).clicked() {
                    self.filter.outcome = outcome;
                }
            }
        });
        if page.runs.is_empty() {
            let title = if self.filter == Filter::default() {
                "No runs yet"
            } else {
                "No run matches"
            };
            return w::empty_state(
                ui,
                Icon::History,
                title,
                "Every call from the window and the command line is kept here.",
            );
        }
        let mut columns = vec![
            (26.0, ""),
            (112.0, "When"),
            (122.0, "Verdict"),
            (0.0, "Schema"),
            (0.0, "Route"),
            (0.0, "Input"),
            (-64.0, "Time"),
        ];
        // Without the room, the input and the time are left to the run's own pane.
        columns.truncate(if ui.available_width() < 720.0 {
            5
        } else {
            columns.len()
        });
        w::table_header(ui, &columns);
        w::rows(ui, "runs", w::ROW_HEIGHT, page.runs.len(), |ui, index| {
            let (run, colors) = (&page.runs[index], tokens(ui));
            let is_selected = self.selected.contains(&run.number);
            let texts = [
                if is_selected {
                    Icon::SquareCheck
                } else {
                    Icon::Square
                }
                .unicode()
                .to_string(),
                local_time(run.started),
                run.time(),
            ];
            let cells = [
                Cell(
                    26.0,
                    &texts[0],
                    if is_selected {
                        colors.accent
                    } else {
                        colors.faint
                    },
                ),
                Cell(112.0, &texts[1][5..], colors.muted),
                Cell(
                    122.0,
                    run.outcome.label(),
                    w::tone_of(run.outcome.verdict).color(ui),
                ),
                Cell(0.0, &run.name, colors.text),
                Cell(0.0, &run.route, colors.muted),
                Cell(0.0, &run.input, colors.muted),
                Cell(-64.0, &texts[2], colors.muted),
            ];
            let row = w::row(ui, is_selected, &cells[..columns.len()]);
            if row.clicked() {
                let on_box = row
                    .interact_pointer_pos()
                    .is_some_and(|at| at.x < row.rect.left() + 32.0);
                let adds =
                    on_box || ui.input(|input| input.modifiers.command || input.modifiers.shift);
                self.selected.retain(|number| adds && *number != run.number);
                self.selected
                    .extend((!adds || !is_selected).then_some(run.number));
            }
            // Reaching the end of the list fetches twice as much.
            if index + 1 == limit as usize && self.page.is_current() {
                self.more_pages += 1;
                ui.request_repaint();
            }
        });
    }

    fn detail(&mut self, ui: &mut Ui, shell: &mut Shell) {
        // Or the panel would shrink to nothing while the run loads.
        ui.set_min_width(ui.available_width());
        let loaded = self.loading.get(&shell.tasks, self.selected.clone(), || {
            let (gateway, mut numbers) = (shell.gateway.clone(), self.selected.clone());
            numbers.sort_unstable();
            async move || {
                let (mut runs, mut problems) = (Vec::new(), Vec::new());
                for number in numbers {
                    match gateway.history.load(number) {
                        Ok(Some(run)) => runs.push(run),
                        Ok(None) => {
                            problems.push("A chosen run is no longer in history.".to_owned())
                        }
                        Err(error) => problems.push(error.to_string()),
                    }
                }
                let schema = |run: &Run| {
                    run.schema
                        .as_ref()
                        .map(|schema| print::pretty(schema.value()))
                        .unwrap_or_default()
                };
                let diffs = match &runs[..] {
                    [a, b] => Some([
                        Diff::new(&schema(a), &schema(b)),
                        Diff::new(&readable(a.answer()), &readable(b.answer())),
                    ]),
                    _ => None,
                };
                Loaded {
                    runs,
                    problems,
                    diffs,
                }
            }
        });
        let Some(loaded) = loaded else { return };
        for problem in &loaded.problems {
            w::notice(ui, Tone::Bad, problem, |_| {});
        }
        if !self
            .loaded
            .as_ref()
            .is_some_and(|shown| Arc::ptr_eq(shown, &loaded))
        {
            self.view = if let [run] = &loaded.runs[..] {
                Some(RunView::new(run.clone()))
            } else {
                None
            };
            self.loaded = Some(loaded.clone());
        }
        let title = self
            .view
            .as_ref()
            .map_or(counted(loaded.runs.len(), "run"), |view| {
                view.run.name.clone()
            });
        w::header(
            ui,
            if loaded.runs.is_empty() {
                "Run"
            } else {
                &title
            },
            |ui| self.view.iter_mut().for_each(|view| view.tabs(ui)),
        );
        if loaded.runs.is_empty() {
            return w::empty_state(
                ui,
                Icon::Columns2,
                "Choose a run",
                "Tick two to compare their schemas and answers.",
            );
        }
        super::experiment::footer(ui, |ui| {
            w::buttons(ui, |ui| {
                self.view
                    .iter()
                    .for_each(|view| run_buttons(ui, shell, &view.run));
                if ui.button("Report…").clicked() {
                    shell.commands.push(Command::ExportReport);
                }
                if ui.button("Delete…").clicked() {
                    confirm_delete(shell, Some(self.selected.clone()));
                }
            });
        });
        match &mut self.view {
            Some(view) => drop(view.ui(ui, &shell.tasks, |_| {})),
            None => w::scrolling(ui, "comparison", |ui| {
                compare::columns(
                    ui,
                    &loaded.runs.iter().take(MOST_COLUMNS).collect::<Vec<_>>(),
                    loaded.diffs.is_none(),
                );
                for (diff, name) in loaded.diffs.iter().flatten().zip(["Schemas", "Answers"]) {
                    w::caption(ui, format!("{name}, from the older run to the newer"));
                    diff.ui(ui, name, 240.0);
                }
            }),
        }
    }
}

fn confirm_delete(shell: &mut Shell, numbers: Option<Vec<RunNumber>>) {
    let what = numbers
        .as_ref()
        .map_or("every run".into(), |numbers| counted(numbers.len(), "run"));
    shell.dialog = Some(Dialog::confirm(
        format!("Erase {what} from this computer? This cannot be undone."),
        "Erase",
        move |bench| {
            bench.screens.history.selected.clear();
            bench.shell.change(async move |gateway| {
                gateway
                    .history
                    .delete(numbers.as_deref())
                    .map(|()| format!("Erased {what}."))
            });
        },
    ));
}
