//! Every change that the user can make to a document. Each is one step of its undo history.

use std::sync::Arc;

use super::input::{self, Sections};
use super::versions::{Step, Version};
use crate::lab::evaluate::rename::Stray;
use crate::provider::catalog::Choice;
use crate::run::{Case, Matching, Matchings, Rule};
use crate::schema::Dialect;
use crate::schema::strict::Sdk;
use crate::schema::text::counted;
use crate::wire::{Message, Role};
use crate::workspace::{CaseFile, Draft, LabFile};

/// What changed a text.
#[derive(Clone, Copy)]
pub enum By {
    Typing,
    Paste,
    Fix,
    Conversion,
}

#[derive(Clone)]
pub enum Edit {
    Schema(Arc<str>, By),
    Body(Arc<str>, By),
    DiscardBody,
    Input(String, By),
    Lab(LabEdit),
}

#[derive(Clone)]
pub enum LabEdit {
    Route(Choice),
    /// Everything of the draft but its messages.
    Settings(Box<Draft>),
    AddSystem(String),
    AddExample,
    AddInstruction,
    Message(usize, Message),
    RemoveMessage(usize),
    Targets(Vec<Dialect>),
    Sdk(Option<Sdk>),
    Unlink,
    AddRule,
    Rule(usize, Rule),
    RemoveRule(usize),
    AddCases(Vec<Arc<Case>>),
    Case(usize, Case),
    /// In order.
    RemoveCases(Vec<usize>),
    /// The case at this index takes this one's label, if it asks the same.
    Label(usize, Arc<Case>),
    Import {
        added: Vec<Arc<Case>>,
        labelled: Vec<(usize, Arc<Case>)>,
    },
    /// The file that the cases are kept in from now on, with those that it has. `None` keeps the present ones in the lab file.
    CaseFile(Option<(CaseFile, Vec<Arc<Case>>)>),
    /// Each takes the place of what its field had.
    Matching(Matchings),
    AddExamples(Vec<[Message; 2]>),
    RenameField(Stray, String),
    RefusalPrompt(Option<String>),
}

impl By {
    fn step(self, place: &str) -> Step {
        match self {
            Self::Typing => Step::typing_in(place),
            Self::Paste => Step::once(format!("a cut or paste in {place}")),
            Self::Fix => Step::once(format!("the fix to {place}")),
            Self::Conversion => Step::once(format!("converting {place}")),
        }
    }
}

impl Edit {
    pub fn step(&self, lab: &LabFile) -> Step {
        match self {
            Self::Schema(_, by) => by.step("the schema"),
            Self::Body(_, by) => by.step("the body"),
            Self::DiscardBody => Step::once("discarding the unfinished body"),
            Self::Input(_, by) => by.step("the input"),
            Self::Lab(edit) => edit.step(lab),
        }
    }

    pub fn apply(self, version: &mut Version) {
        match self {
            Self::Schema(text, _) => version.set_text(text),
            Self::Body(text, _) => version.set_body(Some(text)),
            Self::DiscardBody => version.set_body(None),
            Self::Input(text, _) => version.change_lab(|lab| input::set_own(lab, &text)),
            Self::Lab(edit) => version.change_lab(|lab| edit.apply(lab)),
        }
    }
}

impl LabEdit {
    fn step(&self, lab: &LabFile) -> Step {
        match self {
            Self::Route(_) => Step::once("the change of route"),
            Self::Settings(_) => Step {
                label: "the change of settings".into(),
                is_typing: true,
            },
            Self::AddSystem(_) => Step::typing_in("the system message"),
            Self::AddExample => Step::once("adding an example"),
            Self::AddInstruction => Step::once("adding the instruction"),
            Self::Message(index, _) => Step::typing_in(Sections::of(lab).name_of(*index)),
            Self::RemoveMessage(index) => {
                Step::once(format!("removing {}", Sections::of(lab).name_of(*index)))
            }
            Self::Targets(_) => Step::once("the change of targets"),
            Self::Sdk(_) => Step::once("the change of SDK"),
            Self::Unlink => Step::once("unlinking the schema"),
            Self::AddRule => Step::once("adding a rule"),
            Self::Rule(index, _) => Step::typing_in(format!("rule {}", index + 1)),
            Self::RemoveRule(index) => Step::once(format!("removing rule {}", index + 1)),
            Self::AddCases(cases) => Step::once(format!("adding {}", counted(cases.len(), "case"))),
            Self::Case(index, _) => Step::typing_in(format!("case {}", index + 1)),
            Self::RemoveCases(indexes) => Step::once(match indexes[..] {
                [index] => format!("removing case {}", index + 1),
                _ => format!("removing {}", counted(indexes.len(), "case")),
            }),
            Self::Label(index, _) => Step::once(format!("the label of case {}", index + 1)),
            Self::Import { .. } | Self::CaseFile(Some(_)) => Step::once("importing the cases"),
            Self::CaseFile(None) => Step::once("copying the cases into the lab file"),
            Self::Matching(_) => Step::once("the change of matching"),
            Self::AddExamples(pairs) => {
                Step::once(format!("adding {}", counted(pairs.len(), "example")))
            }
            Self::RenameField(stray, _) => {
                Step::once(format!("renaming {} in the labels and rules", stray.name))
            }
            Self::RefusalPrompt(_) => Step::typing_in("the request that should be refused"),
        }
    }

    fn apply(self, lab: &mut LabFile) {
        match self {
            Self::Route(choice) => {
                lab.provider = Some(choice.provider);
                lab.model = choice.model;
            }
            Self::Settings(draft) => {
                let messages = std::mem::take(&mut lab.request.messages);
                lab.request = Draft { messages, ..*draft };
            }
            Self::AddSystem(text) => lab
                .request
                .messages
                .insert(0, Message::new(Role::System, text)),
            Self::AddExample => {
                let end = Sections::of(lab).examples.end;
                let pair = [Role::User, Role::Assistant].map(|role| Message::new(role, ""));
                lab.request.messages.splice(end..end, pair);
            }
            Self::AddInstruction => input::wrap(lab),
            Self::Message(index, message) => replace(&mut lab.request.messages, index, message),
            Self::RemoveMessage(index) => {
                remove(&mut lab.request.messages, index);
                input::unwrap_if_unplaced(lab);
            }
            Self::Targets(dialects) => lab.dialects = dialects,
            Self::Sdk(sdk) => lab.sdk = sdk,
            Self::Unlink => lab.source = None,
            Self::AddRule => lab.rules.push(Rule::default()),
            Self::Rule(index, rule) => replace(&mut lab.rules, index, rule),
            Self::RemoveRule(index) => remove(&mut lab.rules, index),
            Self::AddCases(cases) => lab.cases.extend(cases),
            Self::Case(index, case) => replace(&mut lab.cases, index, Arc::new(case)),
            Self::RemoveCases(indexes) => {
                let kept = std::mem::take(&mut lab.cases)
                    .into_iter()
                    .enumerate()
                    .filter(|(index, _)| indexes.binary_search(index).is_err());
                lab.cases = kept.map(|(_, case)| case).collect();
            }
            Self::Label(index, case) => relabel(lab, index, case),
            Self::Import { added, labelled } => {
                for (index, case) in labelled {
                    relabel(lab, index, case);
                }
                lab.cases.extend(added);
            }
            Self::CaseFile(Some((file, cases))) => (lab.case_file, lab.cases) = (Some(file), cases),
            Self::CaseFile(None) => lab.case_file = None,
            Self::Matching(matchings) => {
                lab.matching.extend(matchings);
                lab.matching
                    .retain(|_, matching| *matching != Matching::default());
            }
            Self::AddExamples(pairs) => {
                let end = Sections::of(lab).examples.end;
                lab.request
                    .messages
                    .splice(end..end, pairs.into_iter().flatten());
            }
            Self::RenameField(stray, to) => stray.rename(lab, &to),
            Self::RefusalPrompt(prompt) => lab.refusal_prompt = prompt,
        }
    }
}

fn relabel(lab: &mut LabFile, index: usize, labelled: Arc<Case>) {
    if let Some(case) = lab.cases.get_mut(index)
        && case.asks_the_same_as(&labelled)
    {
        *case = labelled;
    }
}

// An undo in the same frame may have taken the item away.
fn replace<T>(items: &mut [T], index: usize, item: T) {
    if let Some(place) = items.get_mut(index) {
        *place = item;
    }
}

fn remove<T>(items: &mut Vec<T>, index: usize) {
    if index < items.len() {
        items.remove(index);
    }
}
