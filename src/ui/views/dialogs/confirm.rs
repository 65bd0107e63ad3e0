//! A question before something is thrown away, or code is let run.

use eframe::egui::Ui;

use super::frame::{answer_buttons, finish};
use crate::schema::text::counted;
use crate::ui::state::command::{
    Action, Command, FileAction, FileCommand, HistoryCommand, StoredChange,
};
use crate::ui::state::dialog::Question;
use crate::ui::state::history::Erasure;
use crate::ui::views::context::Cx;

pub fn verb(question: &Question) -> &'static str {
    match question {
        Question::Discard(_) => "Discard",
        Question::Trash(_) => "Move to the trash",
        Question::Erase(_) => "Erase",
        Question::RemoveProvider(_) => "Remove",
        Question::Trust(_) => "Trust",
    }
}

pub fn ui(ui: &mut Ui, cx: Cx, question: &Question) -> Option<()> {
    let (text, command) = match question {
        Question::Discard(id) => {
            let document = cx.session.documents.get(*id)?;
            let name = &document.name;
            let text = if document.file.has_original() {
                format!("Discard the unsaved changes to {name}? Undo brings them back.")
            } else {
                format!("Close {name}? It is not saved anywhere, so it will be gone.")
            };
            (text, Command::On(*id, Action::File(FileAction::Discard)))
        }
        Question::Trash(id) => {
            let document = cx.session.documents.get(*id)?;
            let unsaved = if document.is_dirty() {
                " Its unsaved changes will be gone."
            } else {
                ""
            };
            let text = format!(
                "Move {} and its lab file to the trash?{unsaved}",
                document.name
            );
            (text, Command::On(*id, Action::File(FileAction::Trash)))
        }
        Question::Erase(erasure) => {
            let what = match erasure {
                Erasure::Runs(numbers) => counted(numbers.len(), "run"),
                Erasure::Experiment(_) => {
                    "this experiment or evaluation, with all its calls,".into()
                }
                Erasure::All => "every run and evaluation".into(),
            };
            let text = format!("Erase {what} from this computer? This cannot be undone.");
            (
                text,
                Command::History(HistoryCommand::Erase(erasure.clone())),
            )
        }
        Question::Trust(folder) => {
            let folder_name = folder.display();
            let text = format!(
                "Trust {folder_name}? Its Python and TypeScript will be run, as you, whenever a schema is generated from them. That code gets none of the variables that hold your keys."
            );
            (text, Command::Files(FileCommand::Trust(folder.clone())))
        }
        Question::RemoveProvider(name) => (
            format!("Remove {name} and its saved key?"),
            Command::Stored(StoredChange::RemoveProvider(name.clone())),
        ),
    };
    ui.label(text);
    if answer_buttons(ui, cx, verb(question), true) {
        finish(cx, command);
    }
    Some(())
}
