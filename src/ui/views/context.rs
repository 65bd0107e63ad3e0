//! What every view is given: the session to read, and a place for its commands.

use std::cell::RefCell;

use eframe::egui::{Rect, Ui};

use crate::ui::kit;
use crate::ui::state::command::{Action, Command};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::Document;
use crate::ui::state::edit::{Edit, LabEdit};
use crate::ui::state::layout::{Cue, LayoutChange, Spot};
use crate::ui::state::review::Review;
use crate::ui::state::session::Session;
use crate::ui::tasks::Tasks;

#[derive(Clone, Copy)]
pub struct Cx<'a> {
    pub session: &'a Session,
    /// For working out what to draw, such as a diff. Nothing that changes anything runs on it.
    pub tasks: &'a Tasks,
    commands: &'a RefCell<Vec<Command>>,
}

impl<'a> Cx<'a> {
    pub fn new(
        session: &'a Session,
        tasks: &'a Tasks,
        commands: &'a RefCell<Vec<Command>>,
    ) -> Self {
        Self {
            session,
            tasks,
            commands,
        }
    }

    pub fn send(self, command: Command) {
        self.commands.borrow_mut().push(command);
    }

    pub fn act(self, document: &Document, action: Action) {
        self.send(Command::On(document.id, action));
    }

    pub fn edit(self, document: &Document, edit: Edit) {
        self.act(document, Action::Edit(edit));
    }

    pub fn edit_lab(self, document: &Document, edit: LabEdit) {
        self.edit(document, Edit::Lab(edit));
    }

    /// Changes what is looked at under Evaluate.
    pub fn review(self, document: &Document, change: impl FnOnce(&mut Review)) {
        let mut review = document.review.clone();
        change(&mut review);
        if review != document.review {
            self.act(document, Action::Review(Box::new(review)));
        }
    }

    pub fn arrange(self, change: LayoutChange) {
        self.send(Command::Layout(change));
    }

    pub fn open(self, dialog: Dialog) {
        self.send(Command::Open(dialog));
    }

    pub fn has_cue(self, cue: &Cue) -> bool {
        self.session.layout.cue.as_ref() == Some(cue)
    }

    /// Outlines `rect` while the tour points at `spot`.
    pub fn light(self, ui: &Ui, spot: Spot, rect: Rect) {
        if self.session.layout.spotlight == Some(spot) {
            kit::spotlight(ui, rect);
        }
    }

    /// Draws a part that the tour can point at.
    pub fn spot<R>(self, ui: &mut Ui, spot: Spot, contents: impl FnOnce(&mut Ui) -> R) -> R {
        let shown = ui.scope(contents);
        self.light(ui, spot, shown.response.rect);
        shown.inner
    }
}
