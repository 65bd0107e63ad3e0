//! A new schema from pasted text: sample JSON, a schema, a request, a curl command or a Python dict.

use eframe::egui::{self, Ui};

use super::{answer_buttons, height};
use crate::schema::import::{self, Imported};
use crate::schema::{infer, keywords, print, text};
use crate::ui::app::Bench;
use crate::ui::document::Document;
use crate::ui::editor::{Editor, View};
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
    Request(Imported),
}

fn understand(pasted: &str, is_sample: Option<bool>) -> Result<Understood, String> {
    let json = match import::recognise(pasted) {
        Some(Imported::PythonDict(json)) => json,
        Some(request @ (Imported::Body(_) | Imported::Wrapper { .. }))
            if is_sample != Some(true) =>
        {
            return Ok(Understood::Request(request));
        }
        _ => pasted.to_owned(),
    };
    let reads_as_schema = text::parse_value(&json).is_ok_and(|value| {
        let is_typed = value["type"]
            .as_str()
            .is_some_and(|name| keywords::TYPES.contains(&name));
        is_typed
            || ["$schema", "properties", "$defs", "anyOf", "oneOf", "allOf"]
                .iter()
                .any(|keyword| value.get(keyword).is_some())
    });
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
        let mut document = Document::blank();
        match ready {
            Understood::Schema { text, .. } => document.editor.buffer.replace_all(text),
            Understood::Request(request) => {
                if let Err(refusal) = document.import(request.clone()) {
                    bench.shell.say(Tone::Bad, refusal);
                    return false;
                }
            }
        }
        bench.add_document(document);
        true
    }
}
