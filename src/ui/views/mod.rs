//! Views draw a borrowed session and emit commands. They keep only what is theirs, such as a cursor or a half-typed search.

mod chrome;
mod compare;
mod context;
mod dialogs;
mod evaluate;
mod experiment;
mod history;
mod label;
mod matrix;
mod menu;
mod playground;
mod price;
mod routes;
mod run;
mod sidebar;
mod slide;
mod stray;
mod trouble;
mod warm;

use std::cell::RefCell;

use eframe::egui::{CentralPanel, Ui};

use super::kit::{self, tokens};
use super::state::command::Command;
use super::state::layout::Screen;
use super::state::session::Session;
use super::tasks::Tasks;
use context::Cx;
pub use slide::Slide;

#[derive(Default)]
pub struct Views {
    sidebar: sidebar::Sidebar,
    playground: playground::Playground,
    evaluate: evaluate::EvaluateScreen,
    matrix: matrix::MatrixScreen,
    history: history::HistoryScreen,
    dialogs: dialogs::Dialogs,
}

impl Views {
    /// Gives what the user asked for in this frame.
    pub fn draw(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        tasks: &Tasks,
        slide: Option<&Slide>,
    ) -> Vec<Command> {
        let commands = RefCell::default();
        let cx = Cx::new(session, tasks, &commands);
        // Taken out of the input first and sent last, so that Save and Send include what was typed in the same frame.
        let pressed = menu::pressed(ui.ctx(), session);

        chrome::top_bar(ui, cx);
        if let Some(slide) = slide {
            slide.ui(ui, cx);
        }
        chrome::status_bar(ui, cx);
        chrome::pressing_messages(ui, cx);
        if session.layout.screen != Screen::History {
            self.sidebar.ui(ui, cx);
        }
        CentralPanel::default()
            .frame(kit::flat(tokens(ui).canvas))
            .show(ui, |ui| self.screen(ui, cx));
        self.dialogs.ui(ui, cx);

        let mut commands = commands.into_inner();
        commands.extend(pressed);
        commands
    }

    fn screen(&mut self, ui: &mut Ui, cx: Cx) {
        let document = cx.session.documents.current();
        let screen = cx.session.layout.screen;
        if screen != Screen::History {
            trouble::ui(ui, cx, document);
        }
        ui.push_id(screen as u8, |ui| match screen {
            Screen::History => self.history.ui(ui, cx),
            _ if !document.is_ready() => {}
            Screen::Playground => self.playground.ui(ui, cx, document),
            Screen::WarmUp => warm::ui(ui, cx, document),
            Screen::Evaluate => self.evaluate.ui(ui, cx, document),
            Screen::Matrix => self.matrix.ui(ui, cx, document),
        });
    }
}
