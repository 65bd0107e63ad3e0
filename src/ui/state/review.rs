//! What the user is looking at under Evaluate, in one document.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::score::Mark;

/// An evaluation is known by the batch of its calls, since one that is not stored has no id.
pub type BatchId = i64;

#[derive(Clone, Default, PartialEq)]
pub struct Review {
    /// `None` for the newest.
    pub shown: Option<BatchId>,
    /// `None` for the baseline, or else the one before.
    pub against: Option<BatchId>,
    pub filter: CaseFilter,
    /// Its index among the shown evaluation's cases.
    pub case: Option<usize>,
    /// Which of that case's repeats. `None` for the first that failed.
    pub repeat: Option<usize>,
    /// The index of the document's case that is in the editor.
    pub edited: usize,
    /// The document's cases that are ticked in the editor's list.
    pub ticked: Arc<BTreeSet<usize>>,
}

#[derive(Clone, Default, PartialEq)]
pub struct CaseFilter {
    pub field: Option<String>,
    /// With a field and no mark, any fault in that field.
    pub mark: Option<Mark>,
    pub standing: CaseStanding,
    pub text: String,
}

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub enum CaseStanding {
    #[default]
    All,
    Failed,
    Fixed,
    Broke,
    Unlabelled,
}

impl Review {
    pub fn show(&mut self, evaluation: Option<BatchId>) {
        (self.shown, self.against, self.case, self.repeat) = (evaluation, None, None, None);
    }

    pub fn open_case(&mut self, case: Option<usize>) {
        (self.case, self.repeat) = (case, None);
    }

    /// The ticked cases, or else the one in the editor, of `count`.
    pub fn chosen(&self, count: usize) -> Vec<usize> {
        match self.ticked.is_empty() {
            true => self.edited_of(count).into_iter().collect(),
            false => self.ticked.range(..count).copied().collect(),
        }
    }

    pub fn edited_of(&self, count: usize) -> Option<usize> {
        Some(self.edited.min(count.checked_sub(1)?))
    }
}
