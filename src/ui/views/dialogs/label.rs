//! Correcting an answer from the keyboard, to make it a case's label.

use std::sync::Arc;

use eframe::egui::{self, Ui};

use super::frame::{self, answer_buttons, finish};
use crate::run::Case;
use crate::score::Expectations;
use crate::ui::kit;
use crate::ui::kit::editor::{Editor, Language, View};
use crate::ui::state::command::{Action, Command, EvaluateAction};
use crate::ui::state::document::Document;
use crate::ui::state::edit::{Edit, LabEdit};
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::label::{self, LabelForm};
use crate::ui::views::menu;

#[derive(Default)]
pub struct LabelDialog {
    typed: Option<(Case, Editor)>,
    form: LabelForm,
    /// Why no valid answer could meet the label.
    objection: Derived<Case, Option<String>>,
    /// Enter was pressed, and the check of the label is not back yet.
    is_entered: bool,
}

impl LabelDialog {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document, index: usize, start: &Case) {
        let (case, input) = self
            .typed
            .get_or_insert_with(|| (start.clone(), Editor::new(start.text().into_owned())));
        self.is_entered |= ui.input_mut(|input| input.consume_shortcut(&menu::RUN));
        let height = (input.height() + 12.0).min(frame::height(ui, 240.0, 400.0));
        input.in_well(
            ui,
            &View::read_only("The input to label", Language::Plain),
            height,
        );
        let area =
            egui::ScrollArea::vertical().max_height(frame::height(ui, 420.0, height + 150.0));
        let boxes = area
            .show(ui, |ui| self.form.ui(ui, cx, document, &mut case.expect))
            .inner;
        if let Some(entered) = boxes.iter().find(|response| kit::was_entered(response)) {
            // It stays there if the label is refused.
            entered.request_focus();
            self.is_entered = true;
        }
        if let Some(first) = boxes.first() {
            kit::focus_by_default(first);
        }

        self.objection.refresh(cx.tasks, case.clone(), || {
            let (snapshot, case) = (document.snapshot(), Arc::new(case.clone()));
            async move || {
                let error =
                    Expectations::new(&[case], &snapshot.schema().ok()?, &snapshot.lab().matching)
                        .err()?;
                Some(error.to_string().replacen("Case 1", "It", 1))
            }
        });
        match self.objection.latest() {
            Some(Some(objection)) => kit::toned(ui, Tone::Warn, objection),
            _ => kit::caption(
                ui,
                format!(
                    "{} {} saves it and goes on.",
                    label::HELP,
                    ui.ctx().format_shortcut(&menu::RUN)
                ),
            ),
        };
        let is_right = self.objection.current() == Some(&None);
        let is_entered = self.objection.is_current() && std::mem::take(&mut self.is_entered);
        if answer_buttons(ui, cx, "Save the label", is_right) || (is_entered && is_right) {
            finish(
                cx,
                Command::On(
                    document.id,
                    Action::Edit(Edit::Lab(LabEdit::Label(index, Arc::new(case.clone())))),
                ),
            );
            cx.act(document, Action::Evaluate(EvaluateAction::NextCase));
        }
    }
}
