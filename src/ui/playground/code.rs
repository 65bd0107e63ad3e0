//! The schema as code, or as a request for another tool.

use eframe::egui::Ui;

use crate::lab::export::{self, Kind};

use crate::schema::export::Code;
use crate::schema::text::{listed, shorten};
use crate::ui::document::{Document, Revision};
use crate::ui::editor::{Language, View, Viewer};
use crate::ui::shell::Shell;
use crate::ui::snapshot::Snapshot;
use crate::ui::tasks::Derived;
use crate::ui::theme::Tone;
use crate::ui::{files, widgets as w};

const KINDS: [(Kind, &str, &str); 7] = [
    (Kind::Pydantic, "Pydantic", "py"),
    (Kind::Zod, "Zod", "ts"),
    (Kind::Typescript, "TypeScript", "d.ts"),
    (Kind::Curl, "curl", "sh"),
    (Kind::Chat, "Chat Completions body", "chat.json"),
    (Kind::Responses, "Responses body", "responses.json"),
    (Kind::Schema, "Schema as sent", "sent.json"),
];

type Key = (Kind, Revision);

#[derive(Default)]
pub struct CodeTab {
    kind: Kind,
    code: Derived<Key, Result<Code, String>>,
    viewer: Viewer<Key>,
}

async fn generate(
    gateway: &crate::gateway::Gateway,
    snapshot: Snapshot,
    kind: Kind,
) -> Result<Code, String> {
    let catalog = gateway.catalog().map_err(|error| error.to_string())?;
    let code = export::export(kind, &catalog, &snapshot.spec()?, &snapshot.choice).await;
    code.map_err(|error| error.to_string())
}

impl CodeTab {
    pub fn ui(&mut self, ui: &mut Ui, shell: &mut Shell, document: &Document) {
        let key = (self.kind, document.revision());
        let code = self.code.get(&shell.tasks, key, || {
            let (gateway, snapshot) = (shell.gateway.clone(), document.snapshot());
            async move || generate(&gateway, snapshot, key.0).await
        });
        let (_, label, extension) = KINDS[self.kind as usize];
        w::padded(ui, |ui| {
            w::line(ui, |ui| {
                w::sized(ui, ui.available_width() - 132.0, |ui| {
                    w::menu(ui, "Export as", label, |ui| {
                        KINDS.iter().for_each(|kind| {
                            drop(ui.selectable_value(&mut self.kind, kind.0, kind.1))
                        })
                    })
                });
                if ui.button("Copy").clicked() {
                    ui.copy_text(self.viewer.text().to_owned());
                }
                if ui.button("Save…").clicked() {
                    let text = self.viewer.text().to_owned();
                    files::save_text(shell, format!("{}.{extension}", document.name), || text);
                }
            });
            let Some(code) = code else { return };
            if self.code.is_current() {
                let code = code.clone();
                self.viewer.update(&shell.tasks, key, || {
                    move || {
                        (*code)
                            .as_ref()
                            .map(|code| code.text.clone())
                            .unwrap_or_default()
                    }
                });
            }
            match &*code {
                Err(why) => w::notice(ui, Tone::Bad, why, |_| {}),
                Ok(code) if !code.lost.is_empty() => {
                    let lost: std::collections::BTreeSet<&str> =
                        code.lost.iter().map(|lost| lost.keyword.as_ref()).collect();
                    w::toned(
                        ui,
                        Tone::Warn,
                        format!(
                            "{label} does not check {} as the schema does. The code says where.",
                            shorten(&listed(lost), 200)
                        ),
                    );
                }
                Ok(_) => {}
            }
            let language = if extension.ends_with("json") {
                Language::Json
            } else {
                Language::Code
            };
            self.viewer.ui(
                ui,
                &View::read_only("Exported text", language),
                ui.available_height(),
            );
        });
    }
}
