//! `NAME.lab.json`: a schema's messages, settings, target dialects, rules and cases.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cases::{self, MAX_CASES, Mapping};
use super::link::Link;
use super::paths;
use crate::run::{Case, Matchings, Rule};
use crate::schema::strict::{self, Sdk};
use crate::schema::{Dialect, Schema};
use crate::store::{self, StoreError};
use crate::wire::{self, Envelope, Extras, Format, Message, NamedSchema, Request, ToolChoice};

const VERSION: u64 = 1;
pub const MAX_LAB_BYTES: usize = cases::MAX_BYTES;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LabFile {
    /// What the schema is generated from, if it is a linked one.
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<Link>,
    /// The SDK that rewrites the schema on its way. It is linted and sent as that would send it.
    #[serde(skip_serializing_if = "is_default")]
    pub sdk: Option<Sdk>,
    /// A provider's name. Its URL and key stay on each person's own computer.
    #[serde(skip_serializing_if = "is_default")]
    pub provider: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    pub request: Draft,
    /// What fills `{{input}}` in a single send. Without it, the first case does.
    #[serde(skip_serializing_if = "is_default")]
    pub input: String,
    /// The dialects that this schema has to work in.
    #[serde(skip_serializing_if = "is_default")]
    pub dialects: Vec<Dialect>,
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Vec<Rule>,
    #[serde(skip_serializing_if = "is_default")]
    pub matching: Matchings,
    /// Where the cases are kept, if that is not here.
    #[serde(skip_serializing_if = "is_default")]
    pub case_file: Option<CaseFile>,
    /// Shared, so that copying and comparing 100,000 of them stays within a frame.
    #[serde(skip_serializing_if = "is_default")]
    pub cases: Vec<Arc<Case>>,
    /// The matrix's refusal prompt, where it is not the usual one.
    #[serde(skip_serializing_if = "is_default")]
    pub refusal_prompt: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    /// Relative to the lab file.
    pub path: String,
    /// The columns that are not to be understood by their names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Mapping,
}

/// A lab file as it was read.
#[derive(Default)]
pub struct StoredLab {
    pub lab: LabFile,
    /// The keys of `request` that the file has. The others hold their defaults.
    pub stated: Vec<String>,
}

impl StoredLab {
    pub fn parse(path: &Path, text: &str) -> Result<Self, StoreError> {
        let mut document = store::parse_document(path, text)?;
        // An expected number keeps every digit, as a table's cell does.
        document
            .rounded_numbers
            .retain(|number| number.pointer.starts_with("/cases/"));
        let mut value = document.into_exact_value();
        // The path alone will do.
        if let Some(path @ serde_json::Value::String(_)) = value.get_mut("case_file") {
            *path = serde_json::json!({"path": path});
        }
        let stated = value["request"]
            .as_object()
            .into_iter()
            .flat_map(|members| members.keys().cloned())
            .collect();
        let lab: LabFile = store::from_versioned(path, value, VERSION)?;
        if lab.case_file.is_some() && !lab.cases.is_empty() {
            return Err(StoreError::content(
                path,
                "it has both cases and a case_file. Keep one of them",
            ));
        } else if lab.cases.len() > MAX_CASES {
            return Err(StoreError::content(
                path,
                "there are more cases than the limit of 100,000",
            ));
        }
        Ok(Self { lab, stated })
    }
}

impl LabFile {
    pub fn as_sent(&self, schema: &Schema) -> Schema {
        self.sdk.map_or_else(
            || schema.clone(),
            |sdk| schema.rewritten(strict::as_sent(schema.value(), sdk)),
        )
    }

    pub fn text(&self) -> String {
        match self.case_file {
            Some(_) => store::versioned_text(
                &Self {
                    cases: Vec::new(),
                    ..self.clone()
                },
                VERSION,
            ),
            None => store::versioned_text(self, VERSION),
        }
    }

    /// Makes the files that it names the same ones for a schema at `to` as for one at `from`. With no `from`, they are named from the root.
    pub fn move_paths(&mut self, from: Option<&Path>, to: &Path) {
        let from = from.unwrap_or(to);
        self.source = self
            .source
            .take()
            .map(|link| link.absolute(from).relative_to(to));
        if let Some(file) = &mut self.case_file {
            file.path = paths::relative(to, &paths::beside(from, Path::new(&file.path)));
        }
    }
}

/// How the schema is put to the model.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    JsonSchema,
    /// As the parameters of a forced function call.
    Tool,
    JsonObject,
    Text,
}

/// A request without its schema and model: what the builder's form edits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Draft {
    pub messages: Vec<Message>,
    #[serde(skip_serializing_if = "is_default")]
    pub envelope: Envelope,
    #[serde(skip_serializing_if = "is_default")]
    pub format: Mode,
    /// Empty for the file's name.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    /// `json_schema.strict`; null leaves it out.
    pub strict: Option<bool>,
    /// A function's `strict`, which is another field and a 400 on some routes.
    #[serde(skip_serializing_if = "is_default")]
    pub tool_strict: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub effort: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub stream: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub time_budget_seconds: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub adapt: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub extras: Extras,
}

impl Default for Draft {
    fn default() -> Self {
        Self {
            messages: Vec::new(),
            envelope: Envelope::Chat,
            format: Mode::JsonSchema,
            name: String::new(),
            description: String::new(),
            strict: Some(true),
            tool_strict: None,
            max_tokens: None,
            temperature: None,
            effort: None,
            stream: false,
            time_budget_seconds: None,
            adapt: false,
            extras: Extras::default(),
        }
    }
}

impl Draft {
    /// The request for `schema`, whose file is called `file_name`.
    pub fn request(&self, schema: Option<&Schema>, file_name: &str, model: &str) -> Request {
        let mut extras = self.extras.clone();
        let named = |strict| {
            schema.map(|schema| NamedSchema {
                name: if self.name.is_empty() {
                    wire::safe_name(file_name)
                } else {
                    self.name.clone()
                },
                description: Some(self.description.clone()).filter(|text| !text.is_empty()),
                strict,
                schema: schema.clone(),
            })
        };
        let format = match self.format {
            Mode::JsonSchema => named(self.strict).map_or(Format::Text, Format::JsonSchema),
            Mode::JsonObject => Format::JsonObject,
            Mode::Text | Mode::Tool => Format::Text,
        };
        if self.format == Mode::Tool
            && let Some(tool) = named(self.tool_strict)
        {
            extras.tool_choice = Some(ToolChoice::Function(tool.name.clone()));
            extras.tools.insert(0, tool);
        }
        // The form shows an empty box for a message that nobody wrote.
        Request {
            envelope: self.envelope,
            model: model.to_owned(),
            messages: self
                .messages
                .iter()
                .filter(|message| !message.is_blank())
                .cloned()
                .collect(),
            format,
            max_tokens: self.max_tokens,
            temperature: self.temperature,
            effort: self.effort.clone(),
            stream: self.stream,
            extras,
        }
    }

    /// Takes everything but the model from `request`, and returns the schema that it carried.
    pub fn absorb(&mut self, request: Request, file_name: &str) -> Option<Schema> {
        let is_named_call = matches!(request.extras.tool_choice, Some(ToolChoice::Function(_)));
        let forced = if is_named_call && request.format == Format::Text {
            request.forced_tool()
        } else {
            None
        };
        let Request {
            envelope,
            messages,
            format,
            max_tokens,
            temperature,
            effort,
            stream,
            mut extras,
            ..
        } = request;
        let (mode, named) = match (format, forced) {
            (_, Some(index)) => {
                extras.tool_choice = None;
                (Mode::Tool, Some(extras.tools.remove(index)))
            }
            (Format::JsonSchema(named), _) => (Mode::JsonSchema, Some(named)),
            (Format::JsonObject, _) => (Mode::JsonObject, None),
            (Format::Text, _) => (Mode::Text, None),
        };
        let kept = std::mem::take(self);
        *self = Self {
            envelope,
            messages,
            format: mode,
            max_tokens,
            temperature,
            effort,
            stream,
            extras,
            ..kept
        };
        let named = named?;
        self.name = if named.name == wire::safe_name(file_name) {
            String::new()
        } else {
            named.name
        };
        self.description = named.description.unwrap_or_default();
        *(if mode == Mode::Tool {
            &mut self.tool_strict
        } else {
            &mut self.strict
        }) = named.strict;
        Some(named.schema)
    }
}
