//! An input that is a conversation, as fine-tuning and evals files have it.

use serde_json::{Value, json};

use crate::run::Case;
use crate::wire::{Message, Role};

pub struct Conversation {
    pub earlier: Vec<Message>,
    pub input: String,
    /// The assistant's last turn, which is the label.
    pub answer: Option<String>,
}

/// The turns, if `value` is a list of them, holds one under `messages`, or is the text of either.
pub fn turns(value: &Value) -> Option<Vec<Value>> {
    match value {
        Value::String(text) if text.starts_with(['[', '{']) && text.contains("\"role\"") => {
            turns(&text.parse().ok()?)
        }
        Value::Array(turns) if turns.first()?.get("role").is_some() => Some(turns.clone()),
        Value::Object(members) => turns(
            members
                .get("messages")
                .filter(|messages| messages.is_array())?,
        ),
        _ => None,
    }
}

impl Conversation {
    pub fn read(turns: &[Value]) -> Result<Self, String> {
        let mut earlier: Vec<Message> = turns.iter().map(message).collect::<Result<_, _>>()?;
        let answer = earlier
            .pop_if(|last| last.role == Role::Assistant)
            .map(|last| last.text());
        let input = earlier
            .pop_if(|last| last.role == Role::User)
            .ok_or("its conversation does not end with a user's message")?
            .text();
        Ok(Self {
            earlier,
            input,
            answer,
        })
    }
}

fn message(turn: &Value) -> Result<Message, String> {
    let role: Role = serde_json::from_value(turn["role"].clone()).map_err(|_| {
        format!(
            "a turn has the role {}, and only system, developer, user and assistant are read",
            turn["role"]
        )
    })?;
    let text = match &turn["content"] {
        Value::String(text) => Some(text.clone()),
        Value::Array(parts) => parts
            .iter()
            .map(|part| part["text"].as_str())
            .collect::<Option<Vec<_>>>()
            .map(|texts| texts.join("\n")),
        _ => turn["tool_calls"][0]["function"]["arguments"]
            .as_str()
            .map(str::to_owned),
    };
    Ok(Message::new(
        role,
        text.ok_or("a turn holds something other than text")?,
    ))
}

pub fn write(case: &Case, answer: Option<String>) -> Value {
    let last = [
        Some(Message::new(Role::User, &case.input)),
        answer.map(|text| Message::new(Role::Assistant, text)),
    ];
    case.earlier
        .iter()
        .cloned()
        .chain(last.into_iter().flatten())
        .map(|turn| json!({"role": turn.role, "content": turn.text()}))
        .collect()
}
