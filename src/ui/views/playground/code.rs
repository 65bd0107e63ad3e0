//! The schema as code, or as a request for another tool.

use std::collections::BTreeSet;

use eframe::egui::{Button, Ui};

use crate::lab::export::Kind;
use crate::schema::text::{listed, shorten};
use crate::ui::kit;
use crate::ui::kit::editor::{Editor, Language, View};
use crate::ui::state::command::{Command, FileCommand};
use crate::ui::state::dialog::{Export, Purpose};
use crate::ui::state::document::Document;
use crate::ui::state::layout::LayoutChange;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

/// Each with its name, and the ending of its file.
const KINDS: [(Kind, &str, &str); 7] = [
    (Kind::Pydantic, "Pydantic", "py"),
    (Kind::Zod, "Zod", "ts"),
    (Kind::Typescript, "TypeScript", "d.ts"),
    (Kind::Curl, "curl", "sh"),
    (Kind::Chat, "Chat Completions body", "chat.json"),
    (Kind::Responses, "Responses body", "responses.json"),
    (Kind::Schema, "Schema as sent", "sent.json"),
];

#[derive(Default)]
pub struct CodeTab {
    editor: Editor,
}

impl CodeTab {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let mut kind = cx.session.layout.export_kind;
        let (_, label, extension) = KINDS
            .into_iter()
            .find(|(known, ..)| *known == kind)
            .unwrap_or(KINDS[0]);
        let code = cx.session.code.current();
        let text = code
            .and_then(|code| code.as_ref().ok())
            .map(|code| &code.text);
        kit::padded(ui, |ui| {
            kit::line(ui, |ui| {
                let kinds = KINDS.map(|(kind, label, _)| (kind, label));
                kit::sized(ui, ui.available_width() - 132.0, |ui| {
                    kit::menu(ui, "Export as", &mut kind, label, &kinds)
                });
                if ui
                    .add_enabled(text.is_some(), Button::new("Copy"))
                    .clicked()
                    && let Some(text) = text
                {
                    ui.copy_text(text.clone());
                }
                if ui
                    .add_enabled(text.is_some(), Button::new("Save…"))
                    .clicked()
                    && let Some(text) = text
                {
                    let purpose = Purpose::Export(
                        format!("{}.{extension}", document.name),
                        Export::Text(text.as_str().into()),
                    );
                    cx.send(Command::Files(FileCommand::Ask(purpose)));
                }
            });
            match code {
                Some(Err(why)) => return kit::notice(ui, Tone::Bad, why),
                Some(Ok(code)) if !code.lost.is_empty() => {
                    let lost: BTreeSet<&str> =
                        code.lost.iter().map(|lost| lost.keyword.as_ref()).collect();
                    let lost = shorten(&listed(lost), 200);
                    kit::toned(
                        ui,
                        Tone::Warn,
                        format!(
                            "{label} does not check {lost} as the schema does. The code says where."
                        ),
                    );
                }
                _ => {}
            }
            if let Some(text) = text {
                self.editor.follow(text);
            }
            let language = if extension.ends_with("json") {
                Language::Json
            } else {
                Language::Code
            };
            self.editor.in_well(
                ui,
                &View::read_only("Exported text", language),
                ui.available_height(),
            );
        });
        if kind != cx.session.layout.export_kind {
            cx.arrange(LayoutChange::ExportKind(kind));
        }
    }
}
