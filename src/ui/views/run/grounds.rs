//! Where a run's values stand in its input, worked out in the background.

use std::sync::Arc;

use crate::run::Run;
use crate::score::{Grounder, Presence};
use crate::ui::tasks::Derived;
use crate::ui::views::context::Cx;

/// By the run's id.
#[derive(Default)]
pub struct Grounds(Derived<String, Vec<(String, Presence)>>);

impl Grounds {
    /// The pointer of each value in the answer, and where it is. Empty until that is known.
    pub fn of(&mut self, cx: Cx, run: &Arc<Run>) -> &[(String, Presence)] {
        self.0.refresh(cx.tasks, run.id.clone(), || {
            let run = run.clone();
            async move || Grounder::new(run.schema.as_ref()).of_run(&run)
        });
        self.0.current().map_or(&[], Vec::as_slice)
    }
}
