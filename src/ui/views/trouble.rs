//! What has happened to a document's files, and the ways on. It shows on every screen that shows the document.

use eframe::egui::{Panel, Ui};

use super::context::Cx;
use crate::ui::kit;
use crate::ui::state::command::{Action, Command, FileAction, FileCommand};
use crate::ui::state::dialog::{Dialog, Purpose, Question};
use crate::ui::state::document::Document;
use crate::ui::state::file::{Load, Trouble, Unreadable};
use crate::ui::state::link::Standing;
use crate::ui::tone::Tone;
use crate::workspace::{self, merge::Side};

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document) {
    let (id, name) = (document.id, &document.name);
    let on = |action| Command::On(id, Action::File(action));
    let save_as = Command::Files(FileCommand::Ask(Purpose::SaveSchema(id)));
    let (tone, text, ways_on) = match (&document.file.load, &document.file.trouble) {
        (_, None) if let Some(trouble) = link_trouble(document) => trouble,
        (Load::Failed(unreadable), _) => {
            let mut ways_on = mending(document, unreadable);
            if unreadable.schema_text.is_some() {
                ways_on.push(("Open a copy of the schema alone", on(FileAction::Duplicate)));
            }
            (
                Tone::Bad,
                format!("{name} cannot be opened. {}", unreadable.why),
                ways_on,
            )
        }
        (_, Some(Trouble::Unreadable(unreadable))) => {
            let mut ways_on = mending(document, unreadable);
            ways_on.push(("Save as…", save_as));
            (
                Tone::Warn,
                format!(
                    "{name} can no longer be read, so this is its last readable version. {}",
                    unreadable.why
                ),
                ways_on,
            )
        }
        (_, Some(Trouble::Missing)) => {
            let text =
                format!("The file of {name} was deleted or moved. This window has the only copy.");
            let close = Command::Open(Dialog::Confirm(Question::Discard(id)));
            (
                Tone::Warn,
                text,
                vec![
                    ("Save it again", on(FileAction::Save)),
                    ("Save as…", save_as),
                    ("Close it…", close),
                ],
            )
        }
        (_, Some(Trouble::Conflict(_))) => {
            let text = format!(
                "{name} changed on disk while you were editing the same part. Changes to other parts are kept either way."
            );
            let ways_on = vec![
                ("Keep mine", on(FileAction::Resolve(Side::Ours))),
                ("Take the disk's", on(FileAction::Resolve(Side::Theirs))),
                ("Compare…", Command::Open(Dialog::Conflict(id))),
            ];
            (Tone::Warn, text, ways_on)
        }
        _ => return,
    };
    Panel::top("trouble")
        .frame(kit::flat(tone.wash(ui)))
        .show(ui, |ui| {
            kit::padded(ui, |ui| {
                ui.label(text);
                kit::buttons(ui, |ui| {
                    for (label, command) in ways_on {
                        if ui.button(label).clicked() {
                            cx.send(command);
                        }
                    }
                });
            });
        });
}

type WaysOn = Vec<(&'static str, Command)>;

fn link_trouble(document: &Document) -> Option<(Tone, String, WaysOn)> {
    let (link, name) = (document.absolute_link()?, &document.name);
    let open = (
        "Open the source",
        Command::Files(FileCommand::Edit(link.file.clone())),
    );
    let shown = if document.is_ready() {
        " What is shown may be out of date."
    } else {
        ""
    };
    match &document.link_state.standing {
        Standing::Untrusted(folder) => {
            let text = format!(
                "To generate {name}, {} has to be run, and its folder is not trusted yet.{shown}",
                workspace::file_name(&link.file)
            );
            let trust = Command::Open(Dialog::Confirm(Question::Trust(folder.clone())));
            Some((
                Tone::Accent,
                text,
                vec![("Trust this folder…", trust), open],
            ))
        }
        Standing::Failed(why) => {
            let again = Command::On(document.id, Action::File(FileAction::ReadAgain));
            Some((
                Tone::Bad,
                format!("{name} cannot be generated. {why}.{shown}"),
                vec![open, ("Try again", again)],
            ))
        }
        Standing::Unknown | Standing::Generating | Standing::Current => None,
    }
}

fn mending(document: &Document, unreadable: &Unreadable) -> WaysOn {
    let Some(path) = &document.file.path else {
        return Vec::new();
    };
    let at_fault = if unreadable.schema_text.is_some() {
        workspace::lab_path(path)
    } else {
        path.clone()
    };
    vec![
        (
            "Open it in your editor",
            Command::Files(FileCommand::Edit(at_fault.clone())),
        ),
        ("Reveal", Command::Files(FileCommand::Reveal(at_fault))),
        (
            "Try again",
            Command::On(document.id, Action::File(FileAction::ReadAgain)),
        ),
    ]
}
