//! A new schema from pasted text: sample JSON, a schema, a request, a curl command or a Python dict.

use eframe::egui::{self, Ui};

use super::{answer_buttons, height};
use crate::schema::{infer, print};
use crate::source::{self, Kind, Source};
use crate::ui::app::Bench;
use crate::ui::document::Document;
use crate::ui::editor::{Editor, View};
use crate::ui::importing;
use crate::ui::tasks::Derived;
use crate::ui::theme::Tone;
use crate::ui::widgets as w;

#[derive(Default)]
pub struct ImportDialog {
    editor: Editor,
    /// The user's word on whether JSON is a sample, against our guess.
    is_sample: Option<bool>,
    understood: Derived<(u64, Option<bool>), Result<Understood, String>>,
}

enum Understood {
    Schema { text: String, inferred: bool },
    Request(Box<Source>),
}

fn understand(pasted: &str, is_sample: Option<bool>) -> Result<Understood, String> {
    let json = match source::read(pasted, "") {
        Err(_) if !source::is_curl(pasted) => source::python_dict_to_json(pasted),
        _ => None,
    };
    let json = json.unwrap_or_else(|| pasted.to_owned());
    let reads_as_schema = match source::read(&json, "") {
        Ok(source) if source.kind == Kind::Schema && !source.is_curl => true,
        Ok(source) if source.is_curl || is_sample != Some(true) => {
            return Ok(Understood::Request(Box::new(source)));
        }
        Err(why) if source::is_curl(&json) => return Err(format!("Nothing can be taken: {why}.")),
        _ => false,
    };
    let inferred = is_sample.unwrap_or(!reads_as_schema);
    let text = if inferred {
        print::pretty(
            &infer::schema(&json).map_err(|error| format!("This is not JSON, at {error}."))?,
        ) + "\n"
    } else {
        json
    };
    Ok(Understood::Schema { text, inferred })
}

impl ImportDialog {
    pub fn ui(&mut self, ui: &mut Ui, bench: &mut Bench) -> bool {
        w::muted(
            ui,
            "Paste one or more JSON samples, a schema, a json_schema wrapper, a request body, a curl command or a Python dict.",
        );
        w::well(ui, |ui| {
            ui.allocate_ui(
                egui::vec2(ui.available_width(), height(ui, 320.0, 160.0)),
                |ui| self.editor.ui(ui, &View::json("Text to import")),
            )
        });
        if ui.memory(|memory| memory.focused().is_none()) {
            self.editor.focus(ui);
        }
        let understood = self.understood.get(
            &bench.shell.tasks,
            (self.editor.buffer.revision(), self.is_sample),
            || {
                let (pasted, is_sample) = (self.editor.buffer.text().to_owned(), self.is_sample);
                async move || understand(&pasted, is_sample)
            },
        );
        let understood = understood.filter(|_| !self.editor.buffer.text().trim().is_empty());
        match understood.as_deref() {
            Some(Err(why)) => drop(w::toned(ui, Tone::Bad, why)),
            Some(Ok(Understood::Request(_))) => drop(w::toned(
                ui,
                Tone::Good,
                "A request. Its schema and settings are taken; any key and URL are discarded.",
            )),
            Some(Ok(Understood::Schema { inferred, .. })) => {
                let mut is_sample = *inferred;
                if ui
                    .checkbox(
                        &mut is_sample,
                        "This is sample data: infer a schema from it",
                    )
                    .changed()
                {
                    self.is_sample = Some(is_sample);
                }
            }
            None => {}
        }
        let ready = understood
            .as_deref()
            .and_then(|understood| understood.as_ref().ok())
            .filter(|_| self.understood.is_current());
        let answer = answer_buttons(ui, "Create", ready.is_some());
        let Some(ready) = ready.filter(|_| answer == Some(true)) else {
            return answer.is_some();
        };
        match ready {
            Understood::Schema { text, .. } => {
                let mut document = Document::blank();
                document.editor.buffer.replace_all(text);
                bench.add_document(document);
            }
            Understood::Request(source) => importing::as_new_document(bench, source, "untitled"),
        }
        true
    }
}
