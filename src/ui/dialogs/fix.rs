//! A change to the schema's text, shown as a diff before it is made.

use std::sync::Arc;

use eframe::egui::{self, Ui};

use super::{Diff, answer_buttons, height};
use crate::schema::fix::{self, Fixed, Meaning};
use crate::schema::lint::Finding;
use crate::schema::text::{self, Syntax, counted};
use crate::schema::{Dialect, pointer};
use crate::ui::document::Document;
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets::{self as w, Cell};
use crate::workspace::Contents;

#[derive(Clone)]
enum Scope {
    /// One finding, made on this revision of the text.
    One(u64, Box<Finding>),
    Dialects(Vec<Dialect>),
    /// Nothing is applied: it only shows how the disk differs.
    Conflict(Arc<[String; 2]>),
}

/// The fix, unless this only compares, and its diff; or why there is none.
type Proposal = Result<(Option<Fixed>, Diff), String>;

pub struct FixDialog {
    scope: Scope,
    proposal: Derived<(u64, Vec<Dialect>), Proposal>,
}

impl FixDialog {
    fn new(scope: Scope) -> Self {
        Self {
            scope,
            proposal: Derived::default(),
        }
    }

    pub fn one(revision: u64, finding: &Finding) -> Self {
        Self::new(Scope::One(revision, Box::new(finding.clone())))
    }

    pub fn for_dialects(dialects: Vec<Dialect>) -> Self {
        Self::new(Scope::Dialects(dialects))
    }

    /// For the schema's saved targets, or else its hosted provider's dialect, or else all.
    pub fn everything(document: &Document, shell: &Shell) -> Self {
        let entry = shell
            .catalog()
            .and_then(|catalog| catalog.entry(&document.choice().provider).ok());
        let own = entry
            .and_then(|(saved, preset)| saved.dialect.or(preset.dialect))
            .filter(|dialect| *dialect != Dialect::Local);
        let saved = Some(document.lab().dialects.clone()).filter(|dialects| !dialects.is_empty());
        Self::for_dialects(
            saved
                .or(own.map(|dialect| vec![dialect]))
                .unwrap_or(Dialect::ALL.to_vec()),
        )
    }

    pub fn conflict(document: &Document, disk: Arc<Contents>) -> Self {
        let both = |contents: &Contents| format!("{}\n{}", contents.text, contents.lab.text());
        Self::new(Scope::Conflict(Arc::new([
            both(&disk),
            both(&document.contents()),
        ])))
    }

    pub fn title(&self) -> &'static str {
        if matches!(self.scope, Scope::Conflict(_)) {
            "From the disk's version to yours"
        } else {
            "Fix the schema"
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, shell: &Shell, document: &mut Document) -> bool {
        let mut dialects = Vec::new();
        if let Scope::Dialects(chosen) = &mut self.scope {
            choose_dialects(ui, chosen, document);
            dialects.clone_from(chosen);
        }
        let revision = document.editor.buffer.revision();
        let proposal = self.proposal.get(&shell.tasks, (revision, dialects), || {
            let (old, scope) = (document.editor.buffer.text().to_owned(), self.scope.clone());
            async move || {
                let parsed = || {
                    text::Document::parse(&old, Syntax::Relaxed)
                        .map_err(|error| format!("Mend the syntax first, at {error}."))
                };
                let fixed = match scope {
                    Scope::Conflict(sides) => return Ok((None, Diff::new(&sides[0], &sides[1]))),
                    Scope::One(made_on, _) if made_on != revision => {
                        return Err("The text has changed since that finding was made.".into());
                    }
                    Scope::One(_, finding) => fix::one(&old, &parsed()?, &finding),
                    Scope::Dialects(dialects) => fix::all(&old, &parsed()?, &dialects),
                };
                let diff = Diff::new(&old, &fixed.text);
                Ok((Some(fixed), diff))
            }
        });
        let fixed = match proposal.as_deref() {
            None => return w::muted(ui, "Working it out…").clicked(),
            Some(Err(why)) => return w::toned(ui, Tone::Bad, why).clicked(),
            Some(Ok((fixed, diff))) => {
                fixed.iter().for_each(|fixed| changes(ui, fixed));
                diff.ui(ui, "fix", height(ui, 380.0, 300.0));
                fixed
            }
        };
        let Some(fixed) = fixed else { return false };
        let answer = answer_buttons(
            ui,
            "Apply",
            self.proposal.is_current() && fixed.text != document.editor.buffer.text(),
        );
        if answer == Some(true) {
            document.editor.buffer.replace_all(&fixed.text);
        }
        answer.is_some()
    }
}

fn choose_dialects(ui: &mut Ui, chosen: &mut Vec<Dialect>, document: &mut Document) {
    ui.horizontal_wrapped(|ui| {
        w::muted(ui, "For");
        let is_ticked = |ui: &mut Ui, dialect: Dialect| {
            let mut ticked = chosen.contains(&dialect);
            ui.checkbox(&mut ticked, dialect.label());
            ticked
        };
        *chosen = Dialect::ALL
            .into_iter()
            .filter(|dialect| is_ticked(ui, *dialect))
            .collect();
        let help = "The command line then lints this schema for these by default.";
        if *chosen != document.lab().dialects
            && w::link(ui, "Remember as this schema's targets")
                .on_hover_text(help)
                .clicked()
        {
            document.edit_lab(|lab| lab.dialects.clone_from(chosen));
        }
    });
}

fn changes(ui: &mut Ui, fixed: &Fixed) {
    let count = fixed.changes.len();
    ui.allocate_ui(
        egui::vec2(
            ui.available_width(),
            count.min(5) as f32 * (w::ROW_HEIGHT + 1.0),
        ),
        |ui| {
            w::rows(ui, "changes", w::ROW_HEIGHT, count, |ui, index| {
                let (change, colors) = (&fixed.changes[index], tokens(ui));
                let tone = if change.meaning == Meaning::Keeps {
                    Tone::Good
                } else {
                    Tone::Warn
                };
                let cells = [
                    Cell(200.0, pointer::display(&change.pointer), colors.muted),
                    Cell(0.0, &change.summary, colors.text),
                    Cell(-150.0, change.meaning.label(), tone.color(ui)),
                ];
                w::row(ui, false, &cells)
                    .on_hover_text(format!("{}\n{}", change.pointer, change.summary));
            });
        },
    );
    if let Some(left) = fixed.remaining.first() {
        w::toned(
            ui,
            Tone::Warn,
            format!(
                "{} would remain. The first: {}",
                counted(fixed.remaining.len(), "rejection"),
                left.message
            ),
        );
    }
}
