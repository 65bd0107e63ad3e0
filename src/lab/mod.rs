//! Experiments made of many calls. Each has one implementation, which the window and the command line share.

pub mod cases;
pub mod export;
pub mod matrix;
pub mod probes;
pub mod report;
mod runner;
pub mod shrink;
pub mod tables;
pub mod warm;

use std::sync::{Arc, Mutex, MutexGuard};

use crate::gateway::{Call, DEFAULT_TIME_BUDGET};
use crate::rules::Rules;
use crate::run::INPUT_PLACEHOLDER;
use crate::schema::Schema;
use crate::store::lock;
use crate::wire::{Message, Role};
use crate::workspace::LabFile;
pub use runner::{DEFAULT_MAX_SPEND, Runner, Stop, most_cost};

/// An experiment's results so far, for whoever is watching.
pub struct Live<T> {
    state: Arc<Mutex<T>>,
    on_change: Arc<dyn Fn(&T) + Send + Sync>,
}

impl<T> Clone for Live<T> {
    fn clone(&self) -> Self {
        Self {
            state: self.state.clone(),
            on_change: self.on_change.clone(),
        }
    }
}

impl<T> Live<T> {
    pub fn new(state: T, on_change: impl Fn(&T) + Send + Sync + 'static) -> Self {
        Self {
            state: Arc::new(Mutex::new(state)),
            on_change: Arc::new(on_change),
        }
    }

    pub fn get(&self) -> MutexGuard<'_, T> {
        lock(&self.state)
    }

    pub fn update(&self, change: impl FnOnce(&mut T)) {
        let mut state = self.get();
        change(&mut state);
        (self.on_change)(&state);
    }
}

/// The call that a schema and its lab file describe.
pub fn call_from(name: &str, schema: Option<&Schema>, lab: &LabFile) -> Call {
    Call {
        schema: schema.cloned(),
        rules: Rules::new(&lab.rules),
        time_budget: lab.request.time_budget().unwrap_or(DEFAULT_TIME_BUDGET),
        ..Call::new(
            name,
            lab.request
                .request(schema, name, lab.model.as_deref().unwrap_or_default()),
        )
    }
}

pub fn has_placeholder(call: &Call) -> bool {
    call.request
        .messages
        .iter()
        .flat_map(Message::parts)
        .any(|text| text.contains(INPUT_PLACEHOLDER))
}

/// The call with `input` in place of `{{input}}`, or else as its last user message.
pub fn with_input(call: &Call, input: &str) -> Call {
    let mut filled = Call {
        input: Some(input.to_owned()),
        ..call.clone()
    };
    let messages = &mut filled.request.messages;
    if has_placeholder(call) {
        messages
            .iter_mut()
            .flat_map(Message::parts_mut)
            .for_each(|text| *text = text.replace(INPUT_PLACEHOLDER, input));
    } else {
        messages.pop_if(|last| last.role == Role::User);
        messages.push(Message::new(Role::User, input));
    }
    filled
}

/// The call for a single send: `{{input}}` takes the first case's input.
pub fn with_first_case(call: Call, lab: &LabFile) -> Call {
    match lab.cases.first() {
        Some(case) if has_placeholder(&call) => with_input(&call, &case.input),
        _ => call,
    }
}

/// The call with another schema in place of the one that it sends.
fn with_schema(call: &Call, schema: serde_json::Value) -> Call {
    let mut changed = Call {
        adapted: None,
        rules: Rules::default(),
        ..call.clone()
    };
    let schema = Schema::new(schema);
    if let Some(named) = changed.request.answer_schema_mut() {
        named.schema = schema.clone();
    }
    Call {
        schema: Some(schema),
        ..changed
    }
}

/// Enough for a call whose answer nobody reads.
const TINY_PROMPT: &str = "Give a short example.";
const TINY_OUTPUT_LIMIT: u32 = 64;

/// The call, with a tiny prompt and limit if it has no prompt.
pub fn with_some_prompt(call: Call) -> Call {
    if !call.request.input().is_empty() && !has_placeholder(&call) {
        return call;
    }
    let mut filled = with_input(&call, TINY_PROMPT);
    filled.request.max_tokens.get_or_insert(TINY_OUTPUT_LIMIT);
    filled
}

/// A schema that every provider takes.
fn trivial_schema() -> serde_json::Value {
    probes::closed(serde_json::json!({"ok": {"type": "boolean"}}))
}
