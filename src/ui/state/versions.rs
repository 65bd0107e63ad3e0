//! A document's content over time: the present version, and the one undo history behind it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::workspace::{Contents, LabFile};

const MAX_STEPS: usize = 300;
const MAX_TEXT_BYTES: usize = 256 << 20;
/// Typing in one place is one step until it pauses for this long.
const TYPING_PAUSE: Duration = Duration::from_secs(1);

/// Equal numbers mean equal content, in any document.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Revision {
    pub text: u64,
    pub lab: u64,
    /// Zero while there is no unfinished body.
    pub body: u64,
}

fn next_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Everything that the user can edit. Copies share what they have in common.
#[derive(Clone)]
pub struct Version {
    text: Arc<str>,
    lab: Arc<LabFile>,
    /// What was typed under Body, until it can be read as a request.
    body: Option<Arc<str>>,
    revision: Revision,
}

impl Version {
    pub fn new(contents: &Contents) -> Self {
        Self {
            text: contents.text.as_str().into(),
            lab: Arc::new(contents.lab.clone()),
            body: None,
            revision: Revision {
                text: next_number(),
                lab: next_number(),
                body: 0,
            },
        }
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    pub fn lab(&self) -> &Arc<LabFile> {
        &self.lab
    }

    pub fn unfinished_body(&self) -> Option<&Arc<str>> {
        self.body.as_ref()
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn contents(&self) -> Contents {
        Contents {
            text: self.text.to_string(),
            lab: LabFile::clone(&self.lab),
        }
    }

    pub fn set_text(&mut self, text: Arc<str>) {
        if text != self.text {
            self.text = text;
            self.revision.text = next_number();
        }
    }

    pub fn change_lab(&mut self, change: impl FnOnce(&mut LabFile)) {
        let mut lab = LabFile::clone(&self.lab);
        change(&mut lab);
        if lab != *self.lab {
            self.lab = Arc::new(lab);
            self.revision.lab = next_number();
        }
    }

    pub fn set_body(&mut self, body: Option<Arc<str>>) {
        self.revision.body = if body.is_some() { next_number() } else { 0 };
        self.body = body;
    }

    pub fn set_contents(&mut self, contents: &Contents) {
        self.set_text(contents.text.as_str().into());
        self.change_lab(|lab| lab.clone_from(&contents.lab));
    }
}

/// How an edit is told to the user, and whether it joins the one before.
#[derive(Clone, PartialEq)]
pub struct Step {
    /// Follows "Undid", as in "removing rule 2".
    pub label: String,
    pub is_typing: bool,
}

impl Step {
    pub fn once(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            is_typing: false,
        }
    }

    pub fn typing_in(place: impl std::fmt::Display) -> Self {
        Self {
            label: format!("typing in {place}"),
            is_typing: true,
        }
    }
}

pub struct Versions {
    present: Version,
    /// Each with the step that led away from it.
    past: VecDeque<(Version, Step)>,
    undone: Vec<(Version, Step)>,
    last_typed: Option<Instant>,
}

impl Versions {
    pub fn new(present: Version) -> Self {
        Self {
            present,
            past: VecDeque::new(),
            undone: Vec::new(),
            last_typed: None,
        }
    }

    pub fn present(&self) -> &Version {
        &self.present
    }

    pub fn change(&mut self, step: Step, change: impl FnOnce(&mut Version)) {
        let before = self.present.clone();
        change(&mut self.present);
        if self.present.revision == before.revision {
            return;
        }
        let goes_on = self
            .last_typed
            .is_some_and(|at| at.elapsed() < TYPING_PAUSE)
            && self.past.back().is_some_and(|(_, last)| *last == step);
        self.last_typed = step.is_typing.then(Instant::now);
        self.undone.clear();
        if !goes_on {
            self.past.push_back((before, step));
            self.forget_the_oldest();
        }
    }

    /// Changes the present as a part of the last step.
    pub fn amend(&mut self, change: impl FnOnce(&mut Version)) {
        change(&mut self.present);
    }

    /// For a change that is not the user's, and that undoing must not take back.
    pub fn amend_all(&mut self, change: impl Fn(&mut Version)) {
        change(&mut self.present);
        for (version, _) in self.past.iter_mut().chain(&mut self.undone) {
            change(version);
        }
    }

    fn forget_the_oldest(&mut self) {
        let text_bytes = |past: &VecDeque<(Version, Step)>| -> usize {
            past.iter().map(|(version, _)| version.text.len()).sum()
        };
        while self.past.len() > MAX_STEPS || text_bytes(&self.past) > MAX_TEXT_BYTES {
            self.past.pop_front();
        }
    }

    /// Gives the label of what was undone.
    pub fn undo(&mut self) -> Option<String> {
        let (version, step) = self.past.pop_back()?;
        let label = step.label.clone();
        self.undone
            .push((std::mem::replace(&mut self.present, version), step));
        self.last_typed = None;
        Some(label)
    }

    pub fn redo(&mut self) -> Option<String> {
        let (version, step) = self.undone.pop()?;
        let label = step.label.clone();
        self.past
            .push_back((std::mem::replace(&mut self.present, version), step));
        self.last_typed = None;
        Some(label)
    }
}
