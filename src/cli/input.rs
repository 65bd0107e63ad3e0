//! Reads FILE, and lays the flags over what it says.

use std::borrow::Cow;
use std::path::Path;

use serde_json::Value;

use super::arguments::{CallFlags, RequestFlags, RouteFlags};
use super::{Error, Session};
use crate::gateway::Call;
use crate::lab;
use crate::provider::catalog::{Catalog, Choice};
use crate::provider::target::Target;
use crate::schema::import::{self, Imported};
use crate::schema::text::{self, Document, Syntax};
use crate::schema::{Schema, pointer};
use crate::store::{self, StoreError};
use crate::wire::{BadRequest, Message, Request, Role};
use crate::workspace::{self, LabFile};

const NO_SCHEMA: &str = "this request holds no schema where an OpenAI body has one";

pub struct Input {
    pub name: String,
    pub schema: Option<Schema>,
    pub lab: LabFile,
    pub is_body: bool,
    /// The file is a body that cannot be read as a request.
    pub refused: Option<(String, BadRequest)>,
}

pub fn read_lab(path: &Path) -> Result<LabFile, StoreError> {
    if path == "-" {
        Ok(LabFile::default())
    } else {
        workspace::read_lab(path)
    }
}

/// The schema in a file that may be a wrapper or a whole body, and its pointer there.
/// A wrapper that holds its schema as a string gives no pointer.
pub fn find_schema<'a>(
    path: &Path,
    value: &'a Value,
) -> Result<(Cow<'a, Value>, Option<String>), StoreError> {
    let schema = match import::classify(value) {
        Imported::Wrapper { schema, .. } => schema,
        Imported::Body(body) => {
            let request =
                Request::read(body).map_err(|refusal| StoreError::content(path, refusal))?;
            let named = request.answer_schema().or_else(|| request.schemas().next());
            named
                .ok_or_else(|| StoreError::content(path, NO_SCHEMA))?
                .schema
                .value()
                .clone()
        }
        Imported::Schema | Imported::PythonDict(_) => {
            return Ok((Cow::Borrowed(value), Some(String::new())));
        }
    };
    let at = position(value, &schema);
    Ok((Cow::Owned(schema), at))
}

fn position(within: &Value, wanted: &Value) -> Option<String> {
    if within == wanted {
        return Some(String::new());
    }
    let members = within
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, child)| (key.clone(), child));
    let items = within
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, child)| (index.to_string(), child));
    members
        .chain(items)
        .find_map(|(segment, child)| Some(pointer::join("", &segment) + &position(child, wanted)?))
}

impl Input {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = store::read_text(path, text::MAX_BYTES)?;
        let name = if path == "-" {
            "answer".to_owned()
        } else {
            workspace::name_of(path)
        };
        let mut input = Self {
            name,
            schema: None,
            lab: read_lab(path)?,
            is_body: false,
            refused: None,
        };
        let (imported, value) = match Document::parse(&text, Syntax::Relaxed) {
            Ok(document) => (import::classify(&document.value), document.value),
            Err(error) => match import::recognise(&text) {
                Some(curl @ Imported::Body(_)) => (curl, Value::Null),
                _ => return Err(StoreError::content(path, error).into()),
            },
        };
        let draft = &mut input.lab.request;
        input.is_body = matches!(imported, Imported::Body(_));
        match imported {
            Imported::Wrapper {
                name,
                description,
                strict,
                schema,
            } => {
                draft.absorb_labels(name, description, strict);
                input.schema = Some(Schema::new(schema));
            }
            Imported::Body(body) => match Request::read(body.clone()) {
                Ok(request) => {
                    input.lab.model = Some(request.model.clone()).filter(|model| !model.is_empty());
                    input.lab.provider = None;
                    input.schema = draft.absorb(request, &input.name);
                }
                Err(refusal) => {
                    input.lab.model = body["model"].as_str().map(str::to_owned);
                    input.refused = Some((body.to_string(), refusal));
                }
            },
            Imported::Schema | Imported::PythonDict(_) => input.schema = Some(Schema::new(value)),
        }
        Ok(input)
    }

    /// As [`Self::read`], for the commands that cannot do without a schema.
    pub fn read_schema(path: &Path) -> Result<Self, Error> {
        match Self::read(path)? {
            Self {
                refused: Some((_, refusal)),
                ..
            } => Err(refusal.into()),
            Self { schema: None, .. } => Err(StoreError::content(path, NO_SCHEMA).into()),
            input => Ok(input),
        }
    }

    /// The route that the flags, then the file, then `default` ask for.
    pub fn choice(&self, flags: &RouteFlags, default: Option<&str>) -> Result<Choice, Error> {
        let provider = flags
            .provider
            .as_deref()
            .or(self.lab.provider.as_deref())
            .or(default);
        let provider =
            provider.ok_or_else(|| Error::Usage("Name the provider with --provider.".into()))?;
        // A model saved for another provider means nothing here, nor does a hosted model's id to `local`.
        let fits = |model: &String| match &self.lab.provider {
            Some(saved) => saved.eq_ignore_ascii_case(provider),
            None => provider != "local" || model.contains(['/', '\\']),
        };
        Ok(Choice {
            model: flags.model.clone().or(self.lab.model.clone().filter(fits)),
            ..choice(flags, provider)
        })
    }

    /// The call on `target`, with the flags applied.
    pub fn call(&self, flags: &RequestFlags, target: &Target) -> Result<Call, Error> {
        let mut lab = LabFile {
            cases: Vec::new(),
            request: self.lab.request.clone(),
            rules: self.lab.rules.clone(),
            ..LabFile::default()
        };
        let draft = &mut lab.request;
        draft.format = flags.format.unwrap_or(draft.format);
        draft.envelope = flags.envelope.unwrap_or(draft.envelope);
        draft.max_tokens = flags.max_tokens.or(draft.max_tokens);
        draft.temperature = flags.temperature.or(draft.temperature);
        draft.effort = flags.reasoning_effort.clone().or(draft.effort.take());
        draft.stream |= flags.stream;
        if let Some(system) = &flags.system {
            draft
                .messages
                .retain(|message| !message.role.is_instruction());
            draft.messages.insert(0, Message::new(Role::System, system));
        }
        let mut call = lab::call_from(&self.name, self.schema.as_ref(), &lab);
        if let Some(prompt) = &flags.prompt {
            call = lab::with_input(&call, prompt);
        }
        if flags.adapt || lab.request.adapt {
            call.adapt_to(target)?;
        }
        Ok(call)
    }

    pub async fn route(
        &self,
        flags: &CallFlags,
        choice: &Choice,
        catalog: &Catalog,
    ) -> Result<(Target, Call), Error> {
        let target = catalog.target(choice).await?;
        let mut call = self.call(&flags.request, &target)?;
        call.time_budget = flags.time_budget.unwrap_or(call.time_budget);
        call.keep = catalog.settings.keep_history && !flags.no_history;
        Ok((target, call))
    }

    /// The route of the flags, then each `PROVIDER[:MODEL]` in `others`.
    pub async fn routes(
        &self,
        flags: &CallFlags,
        others: &[String],
        session: &Session,
    ) -> Result<Vec<(Target, Call)>, Error> {
        let catalog = session.gateway.catalog()?;
        let first = self.choice(
            &flags.request.route,
            Some(crate::provider::catalog::DEFAULT_PROVIDER),
        )?;
        let others =
            others
                .iter()
                .map(|route| match route.split_once(':').unwrap_or((route, "")) {
                    // Another model of the same provider keeps its URL and key, but has a price of its own.
                    (provider, model) if provider == first.provider => Choice {
                        model: Some(model.to_owned()),
                        price: None,
                        ..first.clone()
                    },
                    (provider, model) => Choice::new(provider, Some(model)),
                });
        let mut routes = Vec::new();
        for choice in std::iter::once(first.clone()).chain(others) {
            routes.push(self.route(flags, &choice, &catalog).await?);
        }
        Ok(routes)
    }
}

pub fn choice(flags: &RouteFlags, provider: &str) -> Choice {
    Choice {
        provider: provider.to_owned(),
        model: flags.model.clone(),
        base_url: flags.base_url.clone(),
        key_variable: flags.key_env.clone(),
        dialect: flags.dialect,
        price: flags.price,
        compile_time: flags.compile_time,
    }
}
