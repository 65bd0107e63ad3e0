//! The input, as a thing apart from the instruction. A lab file keeps it in one of two places:
//! under `input` where a message has `{{input}}`, and else as the last user message.

use std::borrow::Cow;
use std::ops::Range;

use crate::run::{Case, template};
use crate::wire::{Message, Role};
use crate::workspace::LabFile;

/// Which input the Playground shows and sends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputSource {
    Own,
    Case(usize),
}

impl InputSource {
    /// The one before or after it. The user's own comes before the first case.
    pub fn stepped(self, by: isize, cases: usize) -> Option<Self> {
        let position = match self {
            Self::Own => 0,
            Self::Case(index) => index + 1,
        };
        match position.checked_add_signed(by)? {
            0 => Some(Self::Own),
            number => (number <= cases).then_some(Self::Case(number - 1)),
        }
    }

    /// The one that the command line would send.
    pub fn first_of(lab: &LabFile) -> Self {
        if is_template(lab) && lab.input.trim().is_empty() && !lab.cases.is_empty() {
            Self::Case(0)
        } else {
            Self::Own
        }
    }
}

pub fn is_template(lab: &LabFile) -> bool {
    !lab.input.is_empty() || template::any_takes_input(&lab.request.messages)
}

fn last_user_message(lab: &LabFile) -> Option<usize> {
    let messages = &lab.request.messages;
    let last = messages.last()?;
    (last.role == Role::User && last.first_opaque().is_none()).then(|| messages.len() - 1)
}

/// The message that is the input, if one is.
fn input_message(lab: &LabFile) -> Option<usize> {
    if is_template(lab) {
        None
    } else {
        last_user_message(lab)
    }
}

pub fn own(lab: &LabFile) -> Cow<'_, str> {
    match input_message(lab) {
        Some(index) => template::fill(&lab.request.messages[index].text(), &Case::default()).into(),
        None => lab.input.as_str().into(),
    }
}

pub fn set_own(lab: &mut LabFile, input: &str) {
    if is_template(lab) {
        input.clone_into(&mut lab.input);
        return;
    }
    if let Some(index) = input_message(lab) {
        lab.request.messages.remove(index);
    }
    // Nothing in an input is a placeholder.
    lab.request
        .messages
        .push(Message::new(Role::User, template::escape(input)));
}

/// Every message but the input.
pub fn instructions(lab: &LabFile) -> &[Message] {
    let messages = &lab.request.messages;
    &messages[..input_message(lab).unwrap_or(messages.len())]
}

/// Makes the last user message a template, so that an instruction can stand around the input.
pub fn wrap(lab: &mut LabFile) {
    if let Some(index) = input_message(lab) {
        lab.input = own(lab).into_owned();
        lab.request.messages.remove(index);
    }
    lab.request
        .messages
        .push(Message::new(Role::User, "\n\n{{input}}"));
}

/// Once no message has a place for the input, it is the last user message again.
pub fn unwrap_if_unplaced(lab: &mut LabFile) {
    if !lab.input.is_empty() && !template::any_takes_input(&lab.request.messages) {
        let input = template::escape(&std::mem::take(&mut lab.input));
        lab.request.messages.push(Message::new(Role::User, input));
    }
}

/// The messages before the input, as the form groups them.
pub struct Sections {
    pub system: Range<usize>,
    pub examples: Range<usize>,
    /// The user message that stands around the input.
    pub instruction: Option<usize>,
}

impl Sections {
    pub fn name_of(&self, index: usize) -> String {
        if self.system == (index..index + 1) {
            "the system message".into()
        } else if self.instruction == Some(index) {
            "the instruction".into()
        } else {
            format!("message {}", index + 1)
        }
    }

    pub fn of(lab: &LabFile) -> Self {
        let messages = &lab.request.messages;
        let system_end = messages
            .iter()
            .take_while(|message| message.role.is_instruction())
            .count();
        let last = last_user_message(lab);
        Self {
            system: 0..system_end,
            examples: system_end..last.unwrap_or(messages.len()),
            instruction: if is_template(lab) { last } else { None },
        }
    }
}
