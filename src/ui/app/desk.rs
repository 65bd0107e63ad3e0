//! A session with its views, and the order of one frame: take in input, draw, carry out.

use eframe::egui::{self, Ui};

use super::controller::Controller;
use crate::ui::state::command::{Command, WindowCommand};
use crate::ui::views::{Slide, Views};

pub struct Desk {
    pub controller: Controller,
    views: Views,
}

impl Desk {
    pub fn new(controller: Controller) -> Self {
        Self {
            controller,
            views: Views::default(),
        }
    }

    /// Gives the commands that are for the window as a whole.
    pub fn frame(&mut self, ui: &mut Ui, slide: Option<&Slide>) -> Vec<WindowCommand> {
        let controller = &mut self.controller;
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            controller.open_dropped(file.path().to_owned());
        }
        // Another window or the command line may have spent money meanwhile, and not every disk reports changes.
        if ui.input(|input| input.events.contains(&egui::Event::WindowFocused(true))) {
            controller.session.stored_revision += 1;
            controller.watching.is_scan_wanted = true;
        }

        let commands = self
            .views
            .draw(ui, &controller.session, &controller.tasks, slide);

        controller.session.layout.cue = None;
        let mut window_commands = Vec::new();
        for command in commands {
            match command {
                Command::Window(command) => window_commands.push(command),
                command => controller.carry_out(command),
            }
            ui.request_repaint();
        }
        // What this frame changed has to reach the background, even if no other frame follows.
        if controller.update() {
            ui.request_repaint();
        }
        window_commands
    }
}
