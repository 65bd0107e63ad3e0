//! The tour's bar: what a step says, and the way to the next.

use eframe::egui::{self, Key, Margin, Modifiers, RichText, Ui};

use super::context::Cx;
use crate::ui::kit::{self, Diff, PAD, theme};
use crate::ui::state::command::{Command, WindowCommand};
use crate::ui::tone::Tone;

pub struct Slide {
    pub index: usize,
    pub count: usize,
    pub title: &'static str,
    pub text: &'static str,
    pub diff: Option<Diff>,
}

impl Slide {
    pub(super) fn ui(&self, ui: &mut Ui, cx: Cx) {
        let back = self.index.checked_sub(1).map(WindowCommand::TourStep);
        let next = (self.index + 1 < self.count).then_some(WindowCommand::TourStep(self.index + 1));
        let mut asked = None;
        // In a text box these keys are the box's.
        if cx.session.dialog.is_none() && !kit::is_typing(ui.ctx()) {
            let keys = [
                (Key::ArrowRight, next),
                (Key::ArrowDown, next),
                (Key::PageDown, next),
                (Key::ArrowLeft, back),
                (Key::ArrowUp, back),
                (Key::PageUp, back),
            ];
            for (key, command) in keys {
                if ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)) {
                    asked = command;
                }
            }
        }

        let frame = kit::flat(Tone::Accent.wash(ui)).inner_margin(Margin::symmetric(PAD, 10));
        egui::Panel::top(("tour", self.index))
            .frame(frame)
            .show(ui, |ui| {
                ui.horizontal_top(|ui| {
                    kit::sized(ui, ui.available_width() - 300.0, |ui| self.words(ui));
                    kit::line(ui, |ui| {
                        kit::right(ui, |ui| {
                            let forward =
                                kit::primary(ui, if next.is_some() { "Next" } else { "Finish" });
                            if ui.add(forward.min_size(egui::vec2(62.0, 0.0))).clicked() {
                                asked = next.or(Some(WindowCommand::ToggleTour));
                            }
                            if ui
                                .add_enabled(back.is_some(), egui::Button::new("Back"))
                                .clicked()
                            {
                                asked = back;
                            }
                            for (label, command) in [
                                ("End tour", WindowCommand::ToggleTour),
                                ("Zoom", WindowCommand::TogglePresentation),
                            ] {
                                if kit::tab(ui, false, label).clicked() {
                                    asked = Some(command);
                                }
                            }
                        });
                    });
                });
            });
        if let Some(command) = asked {
            cx.send(Command::Window(command));
        }
    }

    fn words(&self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 3.0;
        ui.set_min_height(56.0);
        let title = format!("{} of {} · {}", self.index + 1, self.count, self.title);
        ui.label(RichText::new(title).font(theme::strong(15.0)));
        ui.label(self.text);
        if let Some(diff) = &self.diff {
            diff.ui(ui, "tour", 120.0);
        }
    }
}
