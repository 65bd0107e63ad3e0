//! Any JSON, checked against the schema and its rules as it is typed.

use std::sync::Arc;

use eframe::egui::{self, Ui};

use super::pane;
use crate::judge::Standard;
use crate::judge::rules::Rules;
use crate::run::{Judgement, Verdict};
use crate::schema::text::{self, Span, Syntax};
use crate::schema::{print, sample};
use crate::ui::kit::editor::{Editor, View};
use crate::ui::kit::{self, Cell, Column, Table, tokens};
use crate::ui::state::analysis::Parsed;
use crate::ui::state::command::Command;
use crate::ui::state::document::Document;
use crate::ui::state::snapshot::Snapshot;
use crate::ui::state::versions::Revision;
use crate::ui::tasks::{Derived, Job};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

struct Judged {
    judgement: Judgement,
    /// Where each violation lies.
    underlines: Vec<(Span, Tone)>,
}

fn judge(text: &str, snapshot: &Snapshot) -> Result<Judged, String> {
    let schema = snapshot.schema()?;
    let rules =
        Rules::new(&snapshot.lab().rules, Some(&schema)).map_err(|error| error.to_string())?;
    // Pasted text is the answer to no input, so the rules that need one are named and not run.
    let judgement = Standard::new(Some(&schema), &rules, None, &|| false).judge(text);
    let underlines = match text::Document::parse(text, Syntax::Strict) {
        Ok(parsed) => judgement
            .violations
            .iter()
            .map(|violation| (parsed.label_span(&violation.pointer), Tone::Bad))
            .collect(),
        Err(error) => vec![(error.label_span(), Tone::Bad)],
    };
    Ok(Judged {
        judgement,
        underlines,
    })
}

pub struct ScratchTab {
    editor: Editor,
    judged: Derived<(Revision, u64), Result<Judged, String>>,
    sampling: Job<Option<String>>,
}

impl Default for ScratchTab {
    fn default() -> Self {
        Self {
            editor: Editor::with_own_undo(),
            judged: Derived::default(),
            sampling: Job::default(),
        }
    }
}

impl ScratchTab {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document, parsed: &Arc<Parsed>) {
        match self.sampling.take() {
            Some(Some(sample)) => self.editor.follow(&sample),
            Some(None) => cx.send(Command::Say(
                Tone::Warn,
                "No value that fits this schema was found.".into(),
            )),
            None => {}
        }
        let judged = self.judged.refresh(
            cx.tasks,
            (document.revision(), self.editor.revision()),
            || {
                let (text, snapshot) = (self.editor.text().to_owned(), document.snapshot());
                async move || judge(&text, &snapshot)
            },
        );
        let frame = kit::flat(tokens(ui).surface).inner_margin(10);
        egui::Panel::bottom("scratch verdict")
            .exact_size(190.0)
            .frame(frame)
            .show(ui, |ui| match judged.as_deref() {
                _ if self.editor.text().trim().is_empty() => self.sample_button(ui, cx, parsed),
                Some(Ok(judged)) => self.verdict(ui, judged),
                Some(Err(why)) => kit::notice(ui, Tone::Bad, why),
                None => {}
            });
        let underlines = match self.judged.current() {
            Some(Ok(judged)) if !self.editor.text().is_empty() => judged.underlines.as_slice(),
            _ => &[],
        };
        let hint = "Paste any JSON to check it against the schema and its rules.";
        let output = self.editor.ui(
            ui,
            &View {
                line_numbers: true,
                underlines,
                hint,
                ..View::json("JSON to check")
            },
        );
        if pane::change_of(cx, &output).is_some() {
            ui.request_repaint();
        }
    }

    fn sample_button(&mut self, ui: &mut Ui, cx: Cx, parsed: &Parsed) {
        if ui.button("Fill with a sample").clicked() {
            let schema = parsed.schema.clone();
            self.sampling = cx.tasks.spawn(async move || {
                Some(print::pretty(&sample::generate(
                    &schema,
                    fastrand::u64(..),
                )?))
            });
        }
    }

    fn verdict(&mut self, ui: &mut Ui, judged: &Judged) {
        let (judgement, colors) = (&judged.judgement, tokens(ui));
        kit::toned(
            ui,
            Tone::of_verdict(judgement.verdict),
            format!(
                "{}. {}",
                judgement.verdict.headline(None),
                judgement.explanation
            ),
        );
        for warning in judgement.warnings.iter().take(3) {
            kit::toned(ui, Tone::Warn, warning);
        }
        if judgement.verdict <= Verdict::Unchecked {
            return;
        }
        let problems = judgement.problems();
        let columns = [
            Column::flexible("", 1.0).only_if(problems.iter().any(|(at, _)| !at.is_empty())),
            Column::flexible("", 2.0),
        ];
        Table::new("scratch problems", &columns).show(ui, problems.len(), |row| {
            let (index, (at, message)) = (row.index, &problems[row.index]);
            if row
                .fill(
                    false,
                    &[Cell::new(*at, colors.bad), Cell::new(message, colors.text)],
                )
                .clicked()
                && let Some((span, _)) = judged.underlines.get(index)
            {
                self.editor.reveal(span.clone());
            }
        });
    }
}
