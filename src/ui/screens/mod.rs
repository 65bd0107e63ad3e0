//! The screens beside the playground.

mod case_table;
mod cases;
mod compare;
mod experiment;
mod history;
mod matrix;
mod rules;
mod shrink;
mod warm;

use super::command::Screen;
use super::document::Document;
use super::shell::Shell;
use crate::lab::report::Subject;

#[derive(Default)]
pub struct Screens {
    pub warm: warm::WarmScreen,
    pub cases: cases::CasesScreen,
    pub matrix: matrix::MatrixScreen,
    pub history: history::HistoryScreen,
    pub shrink: shrink::ShrinkPanel,
    pub side_by_side: compare::SideBySide,
}

impl Screens {
    fn controls(&mut self) -> [&mut experiment::Control; 5] {
        [
            &mut self.warm.experiment.control,
            &mut self.cases.experiment.control,
            &mut self.matrix.experiment.control,
            &mut self.shrink.experiment.control,
            &mut self.side_by_side.experiment.control,
        ]
    }

    pub fn update(&mut self, shell: &mut Shell) {
        self.controls()
            .into_iter()
            .for_each(|control| control.update(shell));
    }

    pub fn cancel(&mut self) {
        self.controls()
            .into_iter()
            .for_each(|control| control.cancel.cancel());
    }

    /// Starts the screen's experiment on this document as soon as it is ready to.
    pub fn start(&mut self, screen: Screen, document: u64) {
        match screen {
            Screen::WarmUp => self.warm.experiment.control.start_for(document),
            Screen::Cases => self.cases.experiment.control.start_for(document),
            Screen::Matrix => self.matrix.experiment.control.start_for(document),
            Screen::Playground | Screen::History => {}
        }
    }

    pub fn forget_hidden_starts(&mut self) {
        for control in self.controls() {
            control.forget_hidden_start();
        }
    }

    pub fn report(&self, screen: Screen, document: &Document) -> Option<Subject> {
        match screen {
            Screen::WarmUp => {
                self.warm
                    .experiment
                    .results(document)
                    .map(|warm_up| Subject::WarmUps {
                        all: vec![warm_up],
                        left_out: Vec::new(),
                    })
            }
            Screen::Cases => self.cases.experiment.results(document).map(Subject::Cases),
            Screen::Matrix => self
                .matrix
                .experiment
                .results(document)
                .map(Subject::Matrix),
            Screen::History => self.history.selected_runs().map(Subject::Runs),
            Screen::Playground => None,
        }
    }
}
