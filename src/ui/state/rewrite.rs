//! Edits that need the schema parsed. They are worked out in the background, one at a time.

use std::collections::VecDeque;

use super::versions::Step;
use crate::schema::text::{Document, Syntax};
use crate::schema::{fields, pointer, print};

#[derive(Clone, PartialEq)]
pub enum Rewrite {
    Format,
    /// An edit to the field at this pointer.
    Field(String, fields::Edit),
}

pub struct Rewritten {
    pub text: String,
    /// The field to select afterwards.
    pub field: Option<String>,
}

pub fn parse(text: &str) -> Result<Document, String> {
    Document::parse(text, Syntax::Relaxed)
        .map_err(|error| format!("Mend the syntax first, at {error}."))
}

impl Rewrite {
    pub fn step(&self) -> Step {
        match self {
            Self::Format => Step::once("formatting the schema"),
            Self::Field(at, _) => Step::once(format!("the change to {}", pointer::display(at))),
        }
    }

    pub fn apply(&self, text: &str) -> Result<Rewritten, String> {
        let parsed = parse(text)?;
        let Self::Field(at, edit) = self else {
            return Ok(Rewritten {
                text: formatted(text),
                field: None,
            });
        };
        let text = fields::apply(text, &parsed, at, edit).map_err(|error| error.to_string())?;
        let field = match edit {
            fields::Edit::Add => last_field_of(&text, at),
            fields::Edit::Rename(name) => at
                .rsplit_once('/')
                .map(|(parent, _)| pointer::join(parent, name)),
            _ => None,
        };
        Ok(Rewritten { text, field })
    }
}

fn formatted(text: &str) -> String {
    let formatted = print::format(text, "  ") + "\n";
    if text.contains("\r\n") {
        formatted.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        formatted
    }
}

fn last_field_of(text: &str, parent: &str) -> Option<String> {
    let prefix = format!("{parent}/properties/");
    let pointers = fields::rows(&parse(text).ok()?.value)
        .into_iter()
        .map(|row| row.pointer);
    pointers.rev().find(|at| {
        at.strip_prefix(&prefix)
            .is_some_and(|name| !name.contains('/'))
    })
}

#[derive(Default)]
pub struct Rewrites {
    pub waiting: VecDeque<Rewrite>,
    pub is_running: bool,
    /// A field's edit whose box still has the focus.
    half_typed: Option<Rewrite>,
    /// The half-typed edit that was last taken as finished. Its box may still hand it in.
    taken_early: Option<Rewrite>,
}

impl Rewrites {
    pub fn push(&mut self, rewrite: Rewrite) {
        self.half_typed = None;
        if self.taken_early.take().as_ref() != Some(&rewrite) {
            self.waiting.push_back(rewrite);
        }
    }

    /// Whether it has been told that this is in the box.
    pub fn knows(&self, half_typed: Option<&Rewrite>) -> bool {
        half_typed == self.half_typed.as_ref()
            || (half_typed.is_some() && half_typed == self.taken_early.as_ref())
    }

    pub fn set_half_typed(&mut self, rewrite: Option<Rewrite>) {
        self.taken_early = None;
        self.half_typed = rewrite;
    }

    /// Takes what is in the box as finished, since the user has gone on to something else.
    pub fn finish_typing(&mut self) {
        if let Some(rewrite) = self.half_typed.take() {
            self.taken_early = Some(rewrite.clone());
            self.waiting.push_back(rewrite);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.is_running || !self.waiting.is_empty()
    }
}
