//! A change to a document, shown as a diff before it is made.

use eframe::egui::Ui;

use super::frame::{answer_buttons, finish, height};
use crate::schema::fix::{self, Fixed, Meaning};
use crate::schema::text::counted;
use crate::schema::{Dialect, pointer};
use crate::source::{FixedFile, References};
use crate::ui::kit::{self, Cell, Column, Diff, Table, tokens};
use crate::ui::state::command::{Action, Command};
use crate::ui::state::dialog::FixScope;
use crate::ui::state::document::Document;
use crate::ui::state::edit::{By, Edit, LabEdit};
use crate::ui::state::file::Trouble;
use crate::ui::state::snapshot::Snapshot;
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::workspace::Contents;

#[derive(Default)]
pub struct ConflictDialog {
    diff: Derived<(), Diff>,
}

impl ConflictDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let Some(Trouble::Conflict(disk)) = &document.file.trouble else {
            return cx.send(Command::CloseDialog);
        };
        let diff = self.diff.refresh(cx.tasks, (), || {
            let (disk, ours) = (disk.clone(), document.version().clone());
            let both = |contents: &Contents| format!("{}\n{}", contents.text, contents.lab.text());
            async move || Diff::new(&both(&disk), &both(&ours.contents()))
        });
        if let Some(diff) = diff {
            diff.ui(ui, "conflict", height(ui, 480.0, 60.0));
        }
    }
}

struct Proposal {
    fixed: Fixed,
    diff: Diff,
}

#[derive(Default)]
pub struct FixDialog {
    /// Once the user has changed the ones that it opened with.
    dialects: Option<Vec<Dialect>>,
    proposal: Derived<(u64, Vec<Dialect>), Result<Proposal, String>>,
}

fn propose(snapshot: &Snapshot, scope: &FixScope) -> Result<Proposal, String> {
    let (parsed, text) = (snapshot.parse()?, snapshot.version.text());
    let fixed = match (scope, parsed.plain()) {
        (FixScope::One(made_on, _), _) if *made_on != snapshot.version.revision().text => {
            return Err("The text has changed since that finding was made.".into());
        }
        (FixScope::One(_, finding), _) => fix::one(text, &parsed.document, finding),
        (FixScope::Dialects(dialects), Some((source, _))) => {
            let FixedFile { text, mut each, .. } = source.fix(text, dialects, References::Kept);
            Fixed {
                text,
                ..each.remove(0)
            }
        }
        (FixScope::Dialects(_), None) => return Err("The editor holds no schema to fix.".into()),
    };
    Ok(Proposal {
        diff: Diff::new(text, &fixed.text),
        fixed,
    })
}

impl FixDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document, scope: &FixScope) {
        let mut scope = scope.clone();
        if let FixScope::Dialects(dialects) = &mut scope {
            let chosen = self.dialects.get_or_insert_with(|| dialects.clone());
            choose_dialects(ui, cx, document, chosen);
            dialects.clone_from(chosen);
        }
        let revision = document.revision().text;
        let proposal = self.proposal.refresh(
            cx.tasks,
            (revision, self.dialects.clone().unwrap_or_default()),
            || {
                let snapshot = document.snapshot();
                async move || propose(&snapshot, &scope)
            },
        );
        match proposal.as_deref() {
            None => {
                kit::muted(ui, "Working it out…");
            }
            Some(Err(why)) => kit::notice(ui, Tone::Bad, why),
            Some(Ok(Proposal { fixed, diff })) => {
                changes(ui, fixed);
                diff.ui(ui, "fix", height(ui, 380.0, 300.0));
                if answer_buttons(
                    ui,
                    cx,
                    "Apply",
                    self.proposal.is_current() && !diff.is_empty(),
                ) {
                    let edit = Edit::Schema(fixed.text.as_str().into(), By::Fix);
                    finish(cx, Command::On(document.id, Action::Edit(edit)));
                }
            }
        }
    }
}

fn choose_dialects(ui: &mut Ui, cx: Cx, document: &Document, chosen: &mut Vec<Dialect>) {
    ui.horizontal_wrapped(|ui| {
        kit::muted(ui, "For");
        let before = std::mem::take(chosen);
        for dialect in Dialect::ALL {
            let mut is_ticked = before.contains(&dialect);
            ui.checkbox(&mut is_ticked, dialect.label());
            if is_ticked {
                chosen.push(dialect);
            }
        }
        let help = "The command line then lints this schema for these by default.";
        if *chosen != document.lab().dialects
            && kit::link(ui, "Remember as this schema's targets")
                .on_hover_text(help)
                .clicked()
        {
            cx.edit_lab(document, LabEdit::Targets(chosen.clone()));
        }
    });
}

fn changes(ui: &mut Ui, fixed: &Fixed) {
    let colors = tokens(ui);
    let columns = [
        Column::flexible("", 1.0),
        Column::flexible("", 1.6),
        Column::right("", 160.0),
    ];
    Table::new("changes", &columns)
        .at_most(5)
        .show(ui, fixed.changes.len(), |row| {
            let change = &fixed.changes[row.index];
            let cells = [
                Cell::new(pointer::display(&change.pointer), colors.muted),
                Cell::new(&change.summary, colors.text),
                Cell::new(
                    change.meaning.label(),
                    if change.meaning == Meaning::Keeps {
                        colors.good
                    } else {
                        colors.warn
                    },
                ),
            ];
            row.fill(false, &cells);
        });
    if let Some(first) = fixed.remaining.first() {
        let count = counted(fixed.remaining.len(), "rejection");
        kit::toned(
            ui,
            Tone::Warn,
            format!("{count} would remain. The first: {}", first.message),
        );
    }
}
