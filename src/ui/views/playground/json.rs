//! The schema's text, with its findings underlined.

use eframe::egui::{Response, Ui};

use super::pane;
use crate::schema::text::Span;
use crate::source;
use crate::ui::kit;
use crate::ui::kit::editor::{self, Editor, View};
use crate::ui::state::analysis::Problem;
use crate::ui::state::command::Action;
use crate::ui::state::document::Document;
use crate::ui::state::edit::Edit;
use crate::ui::state::layout::{Cue, Pane};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

#[derive(Default)]
pub struct JsonTab {
    editor: Editor,
    /// The revision of the document's text that the editor was last given.
    followed: u64,
    /// The `$ref` values to offer, from the last text that parsed.
    references: Vec<String>,
}

/// A curl command is always taken apart, so that its key never reaches the editor or the disk.
fn wants_paste(text: &str, replaces_all: bool) -> bool {
    const MAX_EXAMINED_BYTES: usize = 200_000;
    let holds_a_schema = || source::read(text, "").is_ok_and(|source| !source.is_plain());
    source::is_curl(text) || (replaces_all && text.len() < MAX_EXAMINED_BYTES && holds_a_schema())
}

impl JsonTab {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let revision = document.revision().text;
        if std::mem::replace(&mut self.followed, revision) != revision {
            self.editor.follow(document.text());
        }
        self.take_cue(ui, cx, document);
        let current = document.current_analysis();
        if let Some(analysis) = current
            && analysis.parsed.is_ok()
            && analysis.references != self.references
        {
            self.references.clone_from(&analysis.references);
        }

        let only = cx.session.layout.only_dialect;
        let all = document
            .analysis
            .iter()
            .flat_map(|analysis| &analysis.problems);
        let problems: Vec<&Problem> = all.filter(|problem| problem.concerns(only)).collect();
        let mut underlines: Vec<(Span, Tone)> = problems
            .iter()
            .map(|problem| (problem.finding.span.clone(), problem.tone()))
            .collect();
        if let Some(Err(error)) = document.analysis.as_ref().map(|analysis| &analysis.parsed) {
            underlines.push((error.label_span(), Tone::Bad));
        }
        if current.is_none() {
            // Until the analysis catches up, its underlines hold as far as the text is unchanged.
            underlines.retain(|(span, _)| span.end < self.editor.cursor());
        }
        let view = View {
            line_numbers: true,
            read_only: document.link().is_some(),
            underlines: &underlines,
            marked: if document.marks.text_revision == revision {
                &document.marks.spans
            } else {
                &[]
            },
            references: Some(&self.references),
            intercepts_paste: Some(wants_paste),
            ..View::json("Schema text")
        };
        let output = self.editor.ui(ui, &view);

        if let Some(by) = pane::change_of(cx, &output) {
            cx.edit(document, Edit::Schema(self.editor.text().into(), by));
        }
        if let Some(offset) = output.followed {
            cx.act(document, Action::FollowReference(offset));
        }
        if let Some(text) = output.pasted {
            cx.act(document, Action::TakeApart(text.into()));
        }
        if current.is_some()
            && !output.is_changed
            && let Some((response, offset)) = output.response.zip(output.hovered)
        {
            self.explain(ui, response, offset, &problems);
        }
    }

    fn take_cue(&mut self, ui: &Ui, cx: Cx, document: &Document) {
        match &cx.session.layout.cue {
            Some(Cue::Focus(Pane::Schema)) => self.editor.focus(ui),
            Some(Cue::Find) if cx.session.layout.focused == Pane::Schema => self.editor.open_find(),
            Some(Cue::Reveal(span)) => self.editor.reveal(span.clone()),
            Some(Cue::FollowReference) => {
                cx.act(document, Action::FollowReference(self.editor.cursor()))
            }
            _ => {}
        }
    }

    /// The keyword's help and the problems under the pointer.
    fn explain(&self, ui: &Ui, response: Response, offset: usize, problems: &[&Problem]) {
        let here: Vec<_> = problems
            .iter()
            .filter(|problem| problem.finding.span.contains(&offset))
            .collect();
        // Finding the keyword reads all the text before it.
        let is_resting = ui.input(|input| input.pointer.time_since_last_movement() > 0.1);
        let keyword = if is_resting {
            editor::keyword_at(self.editor.text(), offset)
        } else {
            None
        };
        if !is_resting {
            ui.request_repaint_after_secs(0.12);
        }
        if keyword.is_none() && here.is_empty() {
            return;
        }
        response.on_hover_ui_at_pointer(|ui| {
            if let Some(keyword) = keyword {
                ui.label(keyword.help);
            }
            for problem in here {
                for finding in std::iter::once(&problem.finding).chain(&problem.others) {
                    kit::toned(ui, problem.tone(), &finding.message);
                }
            }
        });
    }
}
