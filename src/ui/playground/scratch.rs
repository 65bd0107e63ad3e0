//! Any JSON, checked against the schema and its rules as it is typed.

use std::sync::Arc;

use eframe::egui::{self, Ui};

use crate::judge::Standard;
use crate::judge::rules::Rules;
use crate::run::Judgement;
use crate::schema::text::{self, Span, Syntax};
use crate::schema::{print, sample};
use crate::ui::analysis::Parsed;
use crate::ui::document::Document;
use crate::ui::editor::{Editor, View};
use crate::ui::shell::Shell;
use crate::ui::snapshot::Snapshot;
use crate::ui::tasks::{Derived, Job};
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets::{self as w, Cell};

/// The verdict, and where each violation lies.
type Judged = (Judgement, Vec<(Span, Tone)>);

fn judge(text: &str, snapshot: &Snapshot) -> Result<Judged, String> {
    let spec = snapshot.spec()?;
    let schema = spec.schema.as_ref();
    let rules = Rules::new(&spec.lab.rules, schema).map_err(|error| error.to_string())?;
    // Pasted text is the answer to no input, so the rules that need one are named and not run.
    let judgement = Standard::new(schema, &rules, None, &|| false).judge(text);
    let spans = match text::Document::parse(text, Syntax::Strict) {
        Ok(parsed) => judgement
            .violations
            .iter()
            .map(|it| (parsed.label_span(&it.pointer), Tone::Bad))
            .collect(),
        Err(error) => vec![(error.label_span(), Tone::Bad)],
    };
    Ok((judgement, spans))
}

#[derive(Default)]
pub struct ScratchTab {
    editor: Editor,
    judged: Derived<[u64; 3], Result<Judged, String>>,
    sampling: Job<Option<String>>,
}

impl ScratchTab {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        shell: &mut Shell,
        document: &Document,
        revision: u64,
        parsed: Arc<Parsed>,
    ) {
        match self.sampling.take() {
            Some(Some(sample)) => self.editor.buffer.replace_all(&sample),
            Some(None) => shell.say(Tone::Warn, "No value that fits this schema was found."),
            None => {}
        }
        let judged = self.judged.get(
            &shell.tasks,
            [
                revision,
                document.revision().lab,
                self.editor.buffer.revision(),
            ],
            || {
                let (text, snapshot) = (self.editor.buffer.text().to_owned(), document.snapshot());
                async move || judge(&text, &snapshot)
            },
        );
        let judged = judged.filter(|_| !self.editor.buffer.text().trim().is_empty());
        egui::Panel::bottom("scratch verdict")
            .exact_size(190.0)
            .frame(w::flat(tokens(ui).surface).inner_margin(10))
            .show(ui, |ui| {
                let Some(judged) = judged.as_deref() else {
                    w::muted(
                        ui,
                        "Paste any JSON above to check it against the schema and its rules.",
                    );
                    if ui.button("Fill with a sample").clicked() {
                        let schema = parsed.schema.clone();
                        self.sampling = shell.tasks.spawn(async move || {
                            sample::generate(&schema, fastrand::u64(..))
                                .map(|value| print::pretty(&value))
                        });
                    }
                    return;
                };
                let (judgement, spans) = match judged {
                    Ok(judged) => judged,
                    Err(why) => return w::notice(ui, Tone::Bad, why, |_| {}),
                };
                w::toned(
                    ui,
                    w::tone_of(judgement.verdict),
                    format!(
                        "{}. {}",
                        judgement.verdict.headline(None),
                        judgement.explanation
                    ),
                );
                judgement
                    .warnings
                    .iter()
                    .take(3)
                    .for_each(|warning| drop(w::toned(ui, Tone::Warn, warning)));
                let problems = if judgement.verdict > crate::run::Verdict::Unchecked {
                    judgement.problems()
                } else {
                    Vec::new()
                };
                w::rows(
                    ui,
                    "scratch problems",
                    w::ROW_HEIGHT,
                    problems.len(),
                    |ui, index| {
                        let (at, message) = &problems[index];
                        if w::row(
                            ui,
                            false,
                            &[
                                Cell(if at.is_empty() { 0.1 } else { 110.0 }, at, tokens(ui).bad),
                                Cell(0.0, message, tokens(ui).text),
                            ],
                        )
                        .on_hover_text(message)
                        .clicked()
                        {
                            spans
                                .get(index)
                                .into_iter()
                                .for_each(|(span, _)| self.editor.reveal(span.clone()));
                        }
                    },
                );
            });
        let underlines = judged
            .as_deref()
            .and_then(|judged| judged.as_ref().ok())
            .filter(|_| self.judged.is_current())
            .map_or(&[][..], |judged| &judged.1);
        self.editor.ui(
            ui,
            &View {
                line_numbers: true,
                underlines,
                ..View::json("JSON to check")
            },
        );
    }
}
