//! Bringing unsaved edits back at the start, and keeping them safe until the end.

use std::path::PathBuf;

use super::controller::Controller;
use crate::schema::text::counted;
use crate::store::StoreError;
use crate::ui::state::event::{Event, FileEvent};
use crate::ui::tone::Tone;
use crate::workspace::recovery::{Recovered, Recovery};

impl Controller {
    pub fn recover_then_open(&mut self, path: Option<PathBuf>) {
        self.spawn(async move |gateway| {
            Event::File(FileEvent::Recovered(
                Recovery::start(&gateway.home.data),
                path,
            ))
        });
    }

    pub fn take_in_recovered(
        &mut self,
        started: Result<(Recovery, Recovered), StoreError>,
        path: Option<PathBuf>,
    ) {
        match started {
            Ok((recovery, Recovered { edits, problems })) => {
                for problem in problems {
                    self.session.say(Tone::Bad, problem);
                }
                if !edits.is_empty() {
                    let schemas = counted(edits.len(), "schema");
                    self.session.say(
                        Tone::Accent,
                        format!("Brought back unsaved edits to {schemas}."),
                    );
                    self.watching.is_scan_wanted = true;
                }
                for unsaved in edits {
                    self.session.documents.recover(unsaved);
                }
                self.copies.start(recovery);
            }
            Err(error) => self.warn_of_no_copies(error),
        }
        if let Some(path) = path {
            self.open(path);
        }
    }

    pub fn copy_unsaved(&mut self) {
        if let Some(error) = self.copies.refresh(&self.tasks, &self.session.documents) {
            self.warn_of_no_copies(error);
        }
    }

    fn warn_of_no_copies(&mut self, error: impl std::fmt::Display) {
        self.session.say(
            Tone::Bad,
            format!("Unsaved edits will not survive a crash. {error}"),
        );
    }

    pub fn keep_unsaved_now(&self) {
        if let Err(error) = self.copies.keep_now(&self.session.documents) {
            log::error!("Unsaved edits could not be kept. {error}");
            eprintln!("error: unsaved edits could not be kept. {error}");
        }
    }
}
