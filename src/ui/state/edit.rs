//! Every change that the user can make to a document. Each is one step of its undo history.

use std::sync::Arc;

use super::input::{self, Sections};
use super::versions::{Step, Version};
use crate::provider::catalog::Choice;
use crate::run::{Case, Rule};
use crate::schema::Dialect;
use crate::schema::strict::Sdk;
use crate::schema::text::counted;
use crate::wire::{Message, Role};
use crate::workspace::{Draft, LabFile};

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
    RemoveCase(usize),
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
            Self::RemoveCase(index) => Step::once(format!("removing case {}", index + 1)),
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
            Self::RemoveCase(index) => remove(&mut lab.cases, index),
            Self::RefusalPrompt(prompt) => lab.refusal_prompt = prompt,
        }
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
