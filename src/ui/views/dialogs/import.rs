//! A new schema from pasted text: sample JSON, a schema, a request, a curl command or a Python dict.

use std::sync::Arc;

use eframe::egui::Ui;

use super::frame::{answer_buttons, finish, height};
use crate::schema::{infer, print};
use crate::source::{self, Form, Source};
use crate::ui::kit;
use crate::ui::kit::editor::{Editor, View};
use crate::ui::state::command::{Command, FileCommand};
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

pub struct ImportDialog {
    editor: Editor,
    /// The user's word on whether JSON is a sample, against our guess.
    is_sample: Option<bool>,
    understood: Derived<(u64, Option<bool>), Result<Understood, String>>,
}

impl Default for ImportDialog {
    fn default() -> Self {
        Self {
            editor: Editor::with_own_undo(),
            is_sample: None,
            understood: Derived::default(),
        }
    }
}

enum Understood {
    Schema { text: String, is_inferred: bool },
    Request(Arc<Source>),
}

fn understand(pasted: &str, is_sample: Option<bool>) -> Result<Understood, String> {
    let converted = match source::read(pasted, "") {
        Err(_) if !source::is_curl(pasted) => source::python_dict_to_json(pasted),
        _ => None,
    };
    let json = converted.unwrap_or_else(|| pasted.to_owned());
    let reads_as_schema = match source::read(&json, "") {
        Ok(source) if source.is_plain() => true,
        Ok(source) if source.form != Form::Json || is_sample != Some(true) => {
            return Ok(Understood::Request(Arc::new(source.self_contained())));
        }
        Err(why) if source::is_curl(&json) => return Err(format!("Nothing can be taken: {why}.")),
        _ => false,
    };
    if !is_sample.unwrap_or(!reads_as_schema) {
        return Ok(Understood::Schema {
            text: json,
            is_inferred: false,
        });
    }
    let schema = infer::schema(&json).map_err(|error| format!("This is not JSON, at {error}."))?;
    Ok(Understood::Schema {
        text: print::pretty(&schema) + "\n",
        is_inferred: true,
    })
}

impl ImportDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx) {
        let hint = "Paste one or more JSON samples, a schema in JSON or YAML, tools, OpenAPI, a request body, a curl command or a Python dict.";
        let view = View {
            hint,
            ..View::json("Text to import")
        };
        kit::well(ui, |ui| {
            kit::tall(ui, height(ui, 320.0, 160.0), |ui| self.editor.ui(ui, &view))
        });
        if ui.memory(|memory| memory.focused().is_none()) {
            self.editor.focus(ui);
        }
        if !self.editor.text().trim().is_empty() {
            self.read(ui, cx);
        }
        let command = match self.understood.current() {
            _ if self.editor.text().trim().is_empty() => None,
            Some(Ok(Understood::Schema { text, .. })) => Some(FileCommand::NewWith(text.clone())),
            Some(Ok(Understood::Request(source))) => Some(FileCommand::Import(source.clone())),
            _ => None,
        };
        if answer_buttons(ui, cx, "Create", command.is_some())
            && let Some(command) = command
        {
            finish(cx, Command::Files(command));
        }
    }

    /// Says what the text was taken for.
    fn read(&mut self, ui: &mut Ui, cx: Cx) {
        let understood =
            self.understood
                .refresh(cx.tasks, (self.editor.revision(), self.is_sample), || {
                    let (pasted, is_sample) = (self.editor.text().to_owned(), self.is_sample);
                    async move || understand(&pasted, is_sample)
                });
        match understood.as_deref() {
            Some(Err(why)) => {
                kit::toned(ui, Tone::Bad, why);
            }
            Some(Ok(Understood::Request(_))) => {
                kit::toned(
                    ui,
                    Tone::Good,
                    "Its schemas and any settings are taken. Any key and URL are discarded.",
                );
            }
            Some(Ok(Understood::Schema { is_inferred, .. })) => {
                let mut is_sample = *is_inferred;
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
    }
}
