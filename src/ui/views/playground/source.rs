//! The strip over a schema that says where it comes from, and which SDK rewrites it.

use eframe::egui::{Panel, RichText, Ui};
use lucide_icons::Icon;

use crate::ui::kit::{self, tokens};
use crate::ui::state::command::{Command, FileCommand};
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::link::Standing;
use crate::ui::views::context::Cx;
use crate::workspace::{Link, file_name};

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document) {
    let link = document.absolute_link();
    if link.is_none() && document.lab().sdk.is_none() {
        return;
    }
    Panel::top("source").frame(kit::flat(tokens(ui).surface)).show(ui, |ui| {
kit::padded(ui, |ui| {
if let Some(link) = &link { kit::line(ui, |ui| source_line(ui, cx, document, link)); }
let mut is_rewritten = document.lab().sdk.is_some();
if is_rewritten || link.is_some_and(|link| link.language().is_some()) {
let help = "In strict mode the SDK closes objects and requires every field. Lint and Send then use that form, which Code shows under Schema as sent.";
if ui.checkbox(&mut is_rewritten, "As OpenAI's SDK sends it").on_hover_text(help).changed() {
cx.edit_lab(document, LabEdit::Sdk(document.other_sdk_choice()));
}}
});
});
}

fn source_line(ui: &mut Ui, cx: Cx, document: &Document, link: &Link) {
    kit::right(ui, |ui| {
        if kit::icon_button(ui, Icon::Unlink, "Unlink, and edit the JSON by hand").clicked() {
            cx.edit_lab(document, LabEdit::Unlink);
        }
        if kit::icon_button(ui, Icon::SquarePen, "Open the source in your editor").clicked() {
            cx.send(Command::Files(FileCommand::Edit(link.file.clone())));
        }
        let short = Link {
            file: file_name(&link.file).into(),
            name: link.name.clone(),
        };
        let text = match document.link_state.standing {
            Standing::Generating => format!("Generating from {short}…"),
            _ => format!("From {short}"),
        };
        kit::rest(ui, |ui| {
            kit::truncated(ui, RichText::new(text).color(tokens(ui).muted))
                .on_hover_text(link.to_string())
        });
    });
}
