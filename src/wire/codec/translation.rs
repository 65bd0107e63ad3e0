//! What every codec needs while it encodes: the provider's quirks, its refusals and its notes.

use super::{ModelQuirks, Quirks, ThinkingOff};
use crate::wire::{BadRequest, Envelope, Format, Message, Param, Request, Role, ToolChoice};

/// A request on its way to one provider, with the list of what is added, left out or changed.
pub struct Translation<'a> {
    pub request: &'a Request,
    pub quirks: &'a Quirks,
    pub model: &'a ModelQuirks,
    /// The provider's name, for messages.
    pub provider: &'a str,
    pub notes: Vec<String>,
}

impl<'a> Translation<'a> {
    /// A 400 for `param` if it is `present`.
    pub fn refuse_if(&self, present: bool, param: &str) -> Result<(), BadRequest> {
        if present {
            Err(BadRequest::new(
                param,
                format!("is not supported by {}", self.provider),
            ))
        } else {
            Ok(())
        }
    }

    /// Refuses what only a wire of the request's own envelope could take.
    pub fn refuse_foreign_fields(&self, wire: Option<Envelope>) -> Result<(), BadRequest> {
        let extras = &self.request.extras;
        self.refuse_if(wire.is_none() && extras.store == Some(true), "store")?;
        let foreign = if wire == Some(self.request.envelope) {
            None
        } else {
            extras.other.iter().next()
        };
        foreign.map_or(Ok(()), |(key, value)| {
            let is_shared = ["text", "reasoning"].contains(&key.as_str());
            let inner = match value.as_object() {
                Some(members) if is_shared => members.keys().next(),
                _ => None,
            };
            self.refuse_if(
                true,
                &inner.map_or(key.clone(), |inner| format!("{key}.{inner}")),
            )
        })
    }

    pub fn refuse_json_object(&self) -> Result<(), BadRequest> {
        if self.request.format != Format::JsonObject {
            return Ok(());
        }
        let why = format!(
            "is json_object, a mode that {} does not have. Imitating it would change your prompt or your schema, so use json_schema",
            self.provider
        );
        Err(BadRequest::new(self.request.param(Param::Format), why))
    }

    pub fn refuse_tool_strict(&self) -> Result<(), BadRequest> {
        match self
            .request
            .extras
            .tools
            .iter()
            .position(|tool| tool.strict.is_some())
        {
            Some(index) => Err(BadRequest::new(
                self.request.param(Param::Tool(index)) + ".strict",
                format!(
                    "is not passed on to {} by this gateway. Leave it out, or use json_schema",
                    self.provider
                ),
            )),
            None => Ok(()),
        }
    }

    pub fn refuse_forced_tool_if_unsupported(&self) -> Result<(), BadRequest> {
        let is_forced = matches!(
            self.request.extras.tool_choice,
            Some(ToolChoice::Required | ToolChoice::Function(_))
        );
        if is_forced && self.model.no_forced_tool {
            let why = format!(
                "forces a call, which {} refuses. Use the format json_schema",
                self.request.model
            );
            return Err(BadRequest::new("tool_choice", why));
        }
        Ok(())
    }

    /// Claude's `thinking` setting for the effort `none`, and null for any other effort.
    pub fn thinking(&self) -> Result<serde_json::Value, BadRequest> {
        if self.request.effort.as_deref() != Some("none") {
            return Ok(serde_json::Value::Null);
        }
        let kind = match self.model.thinking_off {
            None | Some(ThinkingOff::Disabled) => "disabled",
            Some(ThinkingOff::BetweenTools) => "between_tools",
            Some(ThinkingOff::Never) => {
                let why = format!(
                    "is none, and {} always thinks. Its lowest effort is low",
                    self.request.model
                );
                return Err(BadRequest::new(self.request.param(Param::Effort), why));
            }
        };
        Ok(serde_json::json!({"type": kind}))
    }

    /// The effort, if it is one of `levels`.
    pub fn effort(&self, levels: &[&str]) -> Result<Option<&'a str>, BadRequest> {
        match self.request.effort.as_deref() {
            Some(effort) if !levels.contains(&effort) => {
                let why = format!(
                    "is {effort}, and {} takes {}",
                    self.provider,
                    levels.join(", ")
                );
                Err(BadRequest::new(self.request.param(Param::Effort), why))
            }
            effort => Ok(effort),
        }
    }

    /// Notes the labels of `json_schema` that this wire has no place for.
    pub fn leave_out_labels(&mut self) {
        if let Format::JsonSchema(named) = &self.request.format {
            let labels = if named.description.is_some() {
                "name and description"
            } else {
                "name"
            };
            self.notes.push(format!(
                "Left out the schema's {labels}: {} has no such field.",
                self.provider
            ));
        }
    }

    /// The texts that go in front of the conversation, and its turns, for wires that keep them apart.
    pub fn split_messages(&mut self) -> (Vec<&'a str>, Vec<Turn<'a>>) {
        let messages = &self.request.messages;
        let (mut system, mut turns, mut has_moved) = (Vec::new(), Vec::<Turn>::new(), false);
        for (index, message) in messages.iter().enumerate() {
            // Claude takes one in mid-conversation only between a user's turn and its own.
            let fits_here = || {
                turns.last().is_some_and(|last| last.role == Role::User)
                    && messages
                        .get(index + 1)
                        .is_none_or(|next| next.role == Role::Assistant)
            };
            if !message.role.is_instruction() {
                turns.push(Turn::new(message.role, message));
            } else if self.model.inline_system && fits_here() {
                turns.push(Turn::new(Role::System, message));
            } else {
                has_moved |= !turns.is_empty();
                system.extend(message.texts());
            }
        }
        if has_moved {
            self.notes.push(format!(
                "Moved a system message to the front: {} is not known to take one where it stood.",
                self.request.model
            ));
        }
        if messages
            .iter()
            .any(|message| message.role == Role::Developer)
        {
            self.notes
                .push("Sent the developer message as a system message.".into());
        }
        (system, turns)
    }
}

pub struct Turn<'a> {
    pub role: Role,
    pub texts: Vec<&'a str>,
}

impl<'a> Turn<'a> {
    fn new(role: Role, message: &'a Message) -> Self {
        Self {
            role,
            texts: message.texts(),
        }
    }
}
