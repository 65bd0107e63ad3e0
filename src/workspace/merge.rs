//! Joins two people's changes to one schema and its lab file, part by part.

use std::collections::HashSet;
use std::hash::Hash;

use super::contents::Contents;
use super::lab_file::{Draft, LabFile};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Ours,
    Theirs,
}

/// Takes each part from the side that changed it. Where both did, `winner` decides, and without one there is no result.
pub fn merge(
    base: &Contents,
    ours: &Contents,
    theirs: &Contents,
    winner: Option<Side>,
) -> Option<Contents> {
    let labs = Versions {
        base: &base.lab,
        ours: &ours.lab,
        theirs: &theirs.lab,
        winner,
    };
    let texts = Versions {
        base: &base.text,
        ours: &ours.text,
        theirs: &theirs.text,
        winner,
    };
    // A model means nothing without its provider, so they go together.
    let (provider, model) = labs.pick(|lab| (lab.provider.clone(), lab.model.clone()))?;
    Some(Contents {
        text: texts.pick(String::clone)?,
        lab: LabFile {
            source: labs.pick(|lab| lab.source.clone())?,
            sdk: labs.pick(|lab| lab.sdk)?,
            provider,
            model,
            request: Draft {
                messages: labs.pick(|lab| lab.request.messages.clone())?,
                ..labs.pick(|lab| Draft {
                    messages: Vec::new(),
                    ..lab.request.clone()
                })?
            },
            input: labs.pick(|lab| lab.input.clone())?,
            dialects: labs.pick(|lab| lab.dialects.clone())?,
            rules: labs.join(|lab| &lab.rules),
            matching: labs.pick(|lab| lab.matching.clone())?,
            case_file: labs.pick(|lab| lab.case_file.clone())?,
            cases: labs.join(|lab| &lab.cases),
            refusal_prompt: labs.pick(|lab| lab.refusal_prompt.clone())?,
        },
    })
}

struct Versions<'a, T> {
    base: &'a T,
    ours: &'a T,
    theirs: &'a T,
    winner: Option<Side>,
}

impl<T> Versions<'_, T> {
    fn pick<P: PartialEq>(&self, part: impl Fn(&T) -> P) -> Option<P> {
        let (base, ours, theirs) = (part(self.base), part(self.ours), part(self.theirs));
        if ours == base {
            return Some(theirs);
        } else if theirs == base || theirs == ours {
            return Some(ours);
        }
        match self.winner? {
            Side::Ours => Some(ours),
            Side::Theirs => Some(theirs),
        }
    }

    /// Our items, less those that they removed, then those that they added. An item that both changed is there twice.
    fn join<I: Clone + Eq + Hash>(&self, list: impl Fn(&T) -> &Vec<I>) -> Vec<I> {
        let (base, ours, theirs) = (list(self.base), list(self.ours), list(self.theirs));
        if ours == base {
            return theirs.clone();
        }
        let [in_base, in_ours, in_theirs] = [base, ours, theirs].map(HashSet::<&I>::from_iter);
        let kept = ours
            .iter()
            .filter(|item| in_theirs.contains(item) || !in_base.contains(item));
        let added = theirs
            .iter()
            .filter(|item| !in_base.contains(item) && !in_ours.contains(item));
        kept.chain(added).cloned().collect()
    }
}
