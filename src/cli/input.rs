//! Reads FILE and its lab file, and lays the flags over what they say.

use std::path::Path;

use super::arguments::{CallFlags, RequestFlags, RouteFlags};
use super::session::Session;
use super::status::Error;
use crate::lab::{self, Job, Prepared, Spec};
use crate::provider::catalog::{Catalog, Choice, DEFAULT_PROVIDER};
use crate::provider::settings::Settings;
use crate::run::{Backend, template};
use crate::schema::strict::Sdk;
use crate::source::{Kind, Language, Native, NotOne};
use crate::store::{Home, StoreError};
use crate::wire::{BadRequest, Message, Role};
use crate::workspace::cases::Imported;
use crate::workspace::{self, ImportError, LabFile, Library, Link, Project, not_one, project};

/// The project of a file that the user named. A pipe belongs to the current folder's.
pub fn project_of(path: &Path) -> Result<Project, StoreError> {
    Project::of(if project::is_stream(path) {
        Path::new(".")
    } else {
        path
    })
}

/// For reading `link`. If that is code, it is kept from every key that we know of.
pub fn library_for(project: Project, link: &Link) -> Result<Library, StoreError> {
    let mut library = Library::new(project);
    if link.language().is_some() {
        library.key_variables = Settings::load(&Home::locate()?.data)?.key_variables();
    }
    Ok(library)
}

/// The flag's SDK, or else the lab file's. For a class, it is the one of the class's language.
pub fn sdk_for(flag: Option<Sdk>, lab: &LabFile, link: &Link) -> Option<Sdk> {
    let language = link
        .language()
        .or(lab.source.as_ref().and_then(Link::language));
    flag.or(lab.sdk)
        .map(|named| language.map_or(named, Language::sdk))
}

pub struct Input {
    pub spec: Spec,
    /// The file is a body that cannot be read as a request.
    pub refused: Option<(String, BadRequest)>,
    pub kind: Kind,
    no_schema: Option<NotOne>,
    /// The model is a body's, and so not tied to the lab file's provider.
    has_body_model: bool,
    native: Option<Native>,
    notes: Vec<String>,
}

impl Input {
    pub fn read(
        project: &Project,
        path: &Path,
        flags: &RequestFlags,
        job: Job,
    ) -> Result<Self, Error> {
        let link = Link::typed(path);
        let mut library = library_for(project.clone(), &link)?;
        library.key_variables.extend(flags.route.key_env.clone());
        let mut loaded = library.load(&link)?;
        let wanted = flags.schema.as_deref().or(link.name.as_deref());
        library.bundle_for_use(&mut loaded, wanted)?;
        let (source, named) = (loaded.source, link.schema_path());

        let name = if project::is_stream(path) {
            "answer".to_owned()
        } else {
            workspace::name_of(&named)
        };
        let mut stored = workspace::read_lab(project, &named)?;
        let (mut taken, refused) = match stored.take(&source, wanted, &name) {
            Ok(taken) => (taken, None),
            Err(ImportError::NotOne(why)) => return Err(not_one(path, why).into()),
            Err(ImportError::Request(refusal)) => {
                let model = source.value()["model"].as_str().map(str::to_owned);
                (
                    workspace::Taken {
                        model,
                        ..Default::default()
                    },
                    Some((source.value().to_string(), refusal)),
                )
            }
        };
        let mut no_schema = None;
        // To `send`, a request with a choice of tools asks for no particular schema.
        if taken.schema.is_none() && job != Job::Send {
            match source.choose(wanted) {
                Ok(found) => taken.schema = Some(found.schema.clone()),
                Err(why) => no_schema = Some(why),
            }
        }
        let mut lab = stored.lab;
        lab.sdk = sdk_for(flags.sdk, &lab, &link);
        let has_body_model = taken.model.is_some();
        if let Some(model) = taken.model
            && let Some(saved) = lab.model.replace(model.clone())
            && saved != model
        {
            taken.notes.push(format!(
                "Did not use the lab file's model {saved}: the request has its own."
            ));
        }
        let spec = Spec {
            name,
            file: link
                .file
                .is_file()
                .then(|| workspace::project::resolved(&named)),
            schema: taken.schema.map(|schema| lab.as_sent(&schema)),
            lab,
            case: None,
            prompt: flags.prompt.clone(),
            project: Some(project.clone()),
        };
        let mut input = Self {
            spec,
            refused,
            kind: source.kind,
            no_schema,
            has_body_model,
            native: taken.native,
            notes: taken.notes,
        };
        input.apply(flags);
        let lab = &input.spec.lab;
        let is_template = template::any_takes_input(&lab.request.messages)
            || !template::variables(&lab.request.messages).is_empty();
        // A single call then takes the first case.
        if job != Job::Cases
            && is_template
            && flags.prompt.is_none()
            && lab.input.is_empty()
            && let Some(imported) = input.read_case_file(project, &named)?
        {
            input.spec.lab.cases = imported.cases;
        }
        match job {
            Job::Send | Job::Export => {}
            _ => {
                input.require_request(path)?;
                input.require_schema(path)?;
            }
        }
        Ok(input)
    }

    /// `path` is the schema's.
    pub fn read_case_file(
        &self,
        project: &Project,
        path: &Path,
    ) -> Result<Option<Imported>, StoreError> {
        let Some(schema) = &self.spec.schema else {
            return Ok(None);
        };
        workspace::read_case_file(project, path, &self.spec.lab, schema)
    }

    pub fn require_request(&self, path: &Path) -> Result<(), StoreError> {
        match &self.refused {
            Some((_, refusal)) => Err(StoreError::content(path, refusal)),
            None => Ok(()),
        }
    }

    pub fn require_schema(&mut self, path: &Path) -> Result<(), StoreError> {
        self.no_schema
            .take()
            .map_or(Ok(()), |why| Err(not_one(path, why)))
    }

    fn apply(&mut self, flags: &RequestFlags) {
        let draft = &mut self.spec.lab.request;
        draft.format = flags.format.unwrap_or(draft.format);
        draft.envelope = flags.envelope.unwrap_or(draft.envelope);
        draft.max_tokens = flags.max_tokens.or(draft.max_tokens);
        draft.temperature = flags.temperature.or(draft.temperature);
        draft.effort = flags.reasoning_effort.clone().or(draft.effort.take());
        draft.stream |= flags.stream;
        draft.adapt |= flags.adapt;
        if let Some(system) = &flags.system {
            draft
                .messages
                .retain(|message| !message.role.is_instruction());
            draft.messages.insert(0, Message::new(Role::System, system));
        }
        // A folder that the user names is their own choice, whatever the file says.
        if flags.route.model.is_some() {
            self.spec.project = None;
        }
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The route that the flags, then the file, then `default` ask for.
    pub fn choice(&self, flags: &RouteFlags, default: Option<&str>) -> Result<Choice, Error> {
        let lab = &self.spec.lab;
        let provider = flags
            .provider
            .as_deref()
            .or(lab.provider.as_deref())
            .or(default);
        let provider =
            provider.ok_or_else(|| Error::Usage("Name the provider with --provider.".into()))?;
        // A model saved for another provider means nothing here, nor does a hosted model's id to `local`.
        let fits = |model: &String| match (&lab.provider, self.native) {
            (_, Some(native)) if self.has_body_model => {
                native.preset().eq_ignore_ascii_case(provider)
            }
            (Some(saved), _) if !self.has_body_model => saved.eq_ignore_ascii_case(provider),
            _ => provider != "local" || model.contains(['/', '\\']),
        };
        let model = flags.model.clone().or(lab.model.clone().filter(fits));
        Ok(Choice {
            model,
            ..choice(flags, provider)
        })
    }

    pub async fn prepare(
        &self,
        flags: &CallFlags,
        choice: &Choice,
        catalog: &Catalog,
        job: Job,
    ) -> Result<Prepared, Error> {
        let mut prepared = lab::prepare(catalog, &self.spec, choice, job).await?;
        let (route, call) = (&prepared.target.route, &mut prepared.template);
        call.time_budget = flags.time_budget.unwrap_or(call.time_budget);
        call.keep &= !flags.no_history;
        call.notes.extend(self.notes.iter().cloned());
        if let Some(named) = self
            .spec
            .lab
            .model
            .as_ref()
            .filter(|named| **named != route.model)
        {
            let whose = if self.has_body_model {
                "body's"
            } else {
                "lab file's"
            };
            call.notes.push(format!(
                "Used the model {} in place of the {whose} {named}.",
                route.model
            ));
        }
        if choice.compile_time.is_some() && route.backend != Backend::Rehearsal {
            call.notes.push(format!(
                "Did not use --compile-time on {}: only rehearsal has one.",
                route.provider
            ));
        }
        if choice.key_variable.is_some() && route.backend.is_in_process() {
            call.notes.push(format!(
                "Did not use --key-env: {} takes no key.",
                route.provider
            ));
        }
        Ok(prepared)
    }

    /// The route of the flags, then each `PROVIDER[:MODEL]` in `others`.
    pub async fn routes(
        &self,
        flags: &CallFlags,
        others: &[String],
        session: &Session,
        job: Job,
    ) -> Result<Vec<Prepared>, Error> {
        let catalog = session.gateway.catalog()?;
        let first = self.choice(&flags.request.route, Some(DEFAULT_PROVIDER))?;
        let mut routes = vec![self.prepare(flags, &first, &catalog, job).await?];
        for other in others {
            let choice = match other.split_once(':').unwrap_or((other, "")) {
                // Another model of the same provider keeps its URL and key, but has a price of its own.
                (provider, model) if provider == first.provider => Choice {
                    model: Some(model.to_owned()),
                    price: None,
                    ..first.clone()
                },
                (provider, model) => Choice {
                    compile_time: first.compile_time,
                    ..Choice::new(provider, Some(model))
                },
            };
            routes.push(self.prepare(flags, &choice, &catalog, job).await?);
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
