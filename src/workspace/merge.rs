//! Joins two people's changes to one schema and its lab file, part by part.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;

use super::contents::Contents;
use super::lab_file::{Draft, LabFile};
use crate::run::Case;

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
            cases: join_cases(&base.lab.cases, &ours.lab.cases, &theirs.lab.cases, winner)?,
            refusal_prompt: labs.pick(|lab| lab.refusal_prompt.clone())?,
        },
    })
}

/// Case by case, in the disk's order, so that a file of cases keeps its rows where they are.
fn join_cases(
    base: &[Arc<Case>],
    ours: &[Arc<Case>],
    theirs: &[Arc<Case>],
    winner: Option<Side>,
) -> Option<Vec<Arc<Case>>> {
    if ours == base {
        return Some(theirs.to_vec());
    } else if theirs == base {
        return Some(ours.to_vec());
    }
    let [base, ours, theirs] = [base, ours, theirs].map(|cases| {
        Case::identities(cases)
            .into_iter()
            .zip(cases)
            .collect::<IndexMap<_, _>>()
    });
    // One that only we have goes after the last before it that they have too.
    let mut place = None;
    let mut places: Vec<(Option<usize>, &String)> = theirs
        .keys()
        .enumerate()
        .map(|(index, identity)| (Some(index), identity))
        .collect();
    for identity in ours.keys() {
        match theirs.get_index_of(identity) {
            Some(index) => place = Some(index),
            None => places.push((place, identity)),
        }
    }
    places.sort_by_key(|(place, _)| *place);
    let mut joined = Vec::new();
    for (_, identity) in places {
        let [base, ours, theirs] = [&base, &ours, &theirs].map(|side| side.get(identity).copied());
        joined.extend(
            Versions {
                base: &base,
                ours: &ours,
                theirs: &theirs,
                winner,
            }
            .pick(|case| case.cloned())?,
        );
    }
    Some(joined)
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
