//! From a schema and its lab file to calls on a route. Both fronts come through here,
//! and whatever is certain to fail is refused before anything is paid for.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::gateway::{Call, DEFAULT_TIME_BUDGET, MAX_TIME_BUDGET, Plan, UnknownDialect};
use crate::judge::rules::{BrokenRule, Rules};
use crate::provider::catalog::{Catalog, Choice};
use crate::provider::target::{SetupError, Target};
use crate::run::template;
use crate::run::{Backend, Batch, BatchKind, Case, Matchings, Money};
use crate::schema::text::counted;
use crate::schema::validate::{Unchecked, check_is_meant};
use crate::schema::{Schema, sample, tokens};
use crate::score::BadExpectation;
use crate::wire::{BadRequest, Message, Role, Usage};
use crate::workspace::{Draft, LabFile, Mode, Project};

/// Enough for a call whose answer nobody reads.
const TINY_PROMPT: &str = "Give a short example.";
pub const WARM_TIME_BUDGET: Duration = Duration::from_secs(300);

/// What a front has to work on.
#[derive(Clone)]
pub struct Spec {
    pub name: String,
    /// The schema's file, from the root, if it has one.
    pub file: Option<PathBuf>,
    pub schema: Option<Schema>,
    pub lab: LabFile,
    /// The case to send, in place of the lab file's own input.
    pub case: Option<Arc<Case>>,
    /// An input given for this once.
    pub prompt: Option<String>,
    /// Where the files came from, if somebody else may have written them.
    pub project: Option<Project>,
}

/// What the calls are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Send,
    Cases,
    Warm,
    Matrix,
    Shrink,
    /// Nothing is sent.
    Export,
}

impl Job {
    fn batch_kind(self) -> Option<BatchKind> {
        match self {
            Self::Cases => Some(BatchKind::Cases),
            Self::Warm => Some(BatchKind::WarmUp),
            Self::Matrix => Some(BatchKind::Matrix),
            Self::Shrink => Some(BatchKind::Shrink),
            Self::Send | Self::Export => None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum NotReady {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Dialect(#[from] UnknownDialect),
    #[error("Every call would be a 400: {0}")]
    Request(#[from] BadRequest),
    #[error(transparent)]
    Rule(#[from] BrokenRule),
    #[error(transparent)]
    Expectation(#[from] BadExpectation),
    #[error("{0}. No answer could be checked against it, so nothing was sent.")]
    Schema(Unchecked),
    #[error(
        "Nothing fills the placeholder {0} in the messages. Give the cases a column of that name, remove it, or write \\{0} to send it as it stands."
    )]
    Placeholder(String),
    #[error("Nothing fills {{{{input}}}} in the messages: there is no input and no case.")]
    NoInput,
    #[error("The input has no place in the messages. Put {{{{input}}}} where it belongs.")]
    UnplacedInput,
    #[error("There is no prompt.")]
    NoPrompt,
    #[error("Every case is one of the examples in the messages, so none is left to score.")]
    OnlyExamples,
    #[error("None of these cases failed, so there is nothing to run again.")]
    NoneFailed,
    #[error("Tuning needs at least {least} different cases with a label, and there are {found}.")]
    TooFewLabels { least: usize, found: usize },
    #[error("Tuning needs at least {0} calls, to search and then to confirm what it finds.")]
    TooFewCalls(usize),
    #[error("Case {0} has an empty input.")]
    EmptyCase(usize),
    #[error(
        "Each case's input would take the prompt's place. Put {{{{input}}}} in the prompt, or give it as the system message."
    )]
    PromptReplaced,
    #[error("This needs the format json_schema or tool, since the others send no schema.")]
    NoSentSchema,
    #[error("There is no schema to check the answers against.")]
    NoSchema,
    #[error("time_budget_seconds is {0}, and has to be above 0 and at most 86400.")]
    TimeBudget(f64),
    #[error(
        "The file names the folder {0} as its model, which is outside its project. If you trust it, choose it as the model yourself."
    )]
    ModelFolder(String),
}

/// A route, and the call to make on it with any input.
#[derive(Clone)]
pub struct Prepared {
    pub target: Target,
    /// Its placeholders are not filled yet.
    pub template: Call,
    /// The lab file's settings, with the flags laid over them.
    pub draft: Draft,
    pub matching: Matchings,
    /// The prompt, or else the first case where the messages need one.
    own_case: Option<Arc<Case>>,
}

pub async fn prepare(
    catalog: &Catalog,
    spec: &Spec,
    choice: &Choice,
    job: Job,
) -> Result<Prepared, NotReady> {
    let target = catalog.target(choice).await?;
    check_model_folder(catalog, spec, &target)?;
    let mut prepared = prepare_on(target, spec, job)?;
    prepared.template.keep = catalog.settings.keep_history;
    Ok(prepared)
}

/// On a route that has been prepared before. Whether its runs are kept is left to the caller.
pub(super) fn prepare_on(target: Target, spec: &Spec, job: Job) -> Result<Prepared, NotReady> {
    let mut call = spec.call();
    call.batch = job.batch_kind().map(Batch::new);
    call.time_budget = time_budget(&spec.lab, job)?;
    place_prompt(&mut call, spec, job)?;
    let own_case = own_case(&call.request.messages, spec, job)?;
    check_schemas(&call, job)?;
    if job != Job::Export && job != Job::Shrink {
        call.rules = Rules::new(&spec.lab.rules, call.own_schema())?;
    }
    if job == Job::Matrix && !spec.lab.rules.is_empty() {
        call.rules = Rules::default();
        call.notes.push(format!(
            "Did not run {}: the matrix checks the route, with inputs of its own.",
            counted(spec.lab.rules.len(), "rule")
        ));
    }
    if spec.lab.request.adapt && job == Job::Shrink {
        call.notes.push(
            "Did not adapt the schema: shrink looks for the fault in the schema as it is written."
                .into(),
        );
    } else if spec.lab.request.adapt {
        call.adapt_to(&target)?;
    }
    for note in &mut call.notes {
        target.secrets().hide_in(note);
    }
    let mut prepared = Prepared {
        target,
        template: call,
        draft: spec.lab.request.clone(),
        matching: spec.lab.matching.clone(),
        own_case,
    };
    if prepared
        .single()
        .map_or(true, |call| call.request.input().is_empty())
    {
        // The prompt will be made up, so there is no need to hold for a long answer.
        let limit = &mut prepared.template.request.max_tokens;
        match job {
            Job::Warm => *limit = limit.or(Some(64)),
            Job::Matrix => *limit = limit.or(Some(1024)),
            _ => {}
        }
    }
    Ok(prepared)
}

impl Spec {
    /// The call as it is written, with no rules and nothing filled in.
    pub fn call(&self) -> Call {
        let draft = &self.lab.request;
        let request = draft.request(
            self.schema.as_ref(),
            &self.name,
            self.lab.model.as_deref().unwrap_or_default(),
        );
        let mut call = Call::new(&self.name, request);
        call.file.clone_from(&self.file);
        let is_sent = matches!(draft.format, Mode::JsonSchema | Mode::Tool);
        // A request with no schema opens in the window with `{}`, which checks nothing.
        call.schema = self
            .schema
            .clone()
            .filter(|schema| is_sent || schema.compact() != "{}");
        if is_sent && self.schema.is_none() {
            call.notes.push(
                "Sent no schema, although the format asks for one: the request has none.".into(),
            );
        }
        if !is_sent
            && (draft.adapt || !draft.description.is_empty())
            && call.sent_schema().is_none()
        {
            call.notes.push(
                "Did not use adapt or the schema's description, since this format sends no schema."
                    .into(),
            );
        }
        call
    }
}

fn check_model_folder(catalog: &Catalog, spec: &Spec, target: &Target) -> Result<(), NotReady> {
    let model = &target.route.model;
    let folder = Path::new(model);
    let is_from_the_file = spec.lab.model.as_ref() == Some(model);
    if target.route.backend == Backend::Local
        && is_from_the_file
        && folder.is_dir()
        && let Some(project) = &spec.project
    {
        let is_chosen = folder
            .canonicalize()
            .is_ok_and(|real| catalog.settings.model_folders.contains(&real));
        if !is_chosen && project.confine_folder(folder).is_err() {
            return Err(NotReady::ModelFolder(model.clone()));
        }
    }
    Ok(())
}

fn time_budget(lab: &LabFile, job: Job) -> Result<Duration, NotReady> {
    let Some(seconds) = lab.request.time_budget_seconds else {
        return Ok(if job == Job::Warm {
            WARM_TIME_BUDGET
        } else {
            DEFAULT_TIME_BUDGET
        });
    };
    let budget = Duration::try_from_secs_f64(seconds).ok();
    budget
        .filter(|budget| !budget.is_zero() && *budget <= MAX_TIME_BUDGET)
        .ok_or(NotReady::TimeBudget(seconds))
}

/// Gives the input a place in the messages.
fn place_prompt(call: &mut Call, spec: &Spec, job: Job) -> Result<(), NotReady> {
    let messages = &mut call.request.messages;
    // Under cases the inputs come from elsewhere, so the prompt is a template around them.
    if job == Job::Cases
        && let Some(prompt) = &spec.prompt
    {
        if !template::takes_input(prompt) {
            return Err(NotReady::PromptReplaced);
        }
        if template::any_takes_input(messages) {
            for text in messages.iter_mut().flat_map(Message::texts_mut) {
                *text = template::nest(text, prompt);
            }
        } else if let Some(replaced) = replace_last_user_message(messages, prompt) {
            call.notes.push(format!(
                "The prompt replaced the last user message, {}.",
                quote(&replaced)
            ));
        }
    }
    if !spec.lab.input.is_empty()
        && !template::any_takes_input(messages)
        && messages.iter().all(|message| message.role != Role::User)
    {
        messages.push(Message::new(Role::User, "{{input}}"));
    }
    let takes_input = template::any_takes_input(messages);
    if !takes_input && !spec.lab.input.is_empty() && job != Job::Export {
        return Err(NotReady::UnplacedInput);
    }
    let is_last_replaced = !takes_input && (job == Job::Cases || spec.prompt.is_some());
    let replaced = messages
        .last()
        .filter(|last| is_last_replaced && template::is_only_a_sample(last));
    if let Some(replaced) = replaced {
        let by = if job == Job::Cases {
            "Each case's input"
        } else {
            "The prompt"
        };
        call.notes.push(format!(
            "{by} replaced the last user message, {}. Put {{{{input}}}} in it to send both.",
            quote(replaced)
        ));
    }
    Ok(())
}

/// What a single call sends. Under cases, each is checked by itself.
fn own_case(messages: &[Message], spec: &Spec, job: Job) -> Result<Option<Arc<Case>>, NotReady> {
    let (takes_input, lab) = (template::any_takes_input(messages), &spec.lab);
    let needs_case = takes_input || !template::variables(messages).is_empty();
    let case = match (&spec.case, &spec.prompt, lab.cases.first()) {
        _ if job == Job::Cases => return Ok(None),
        (Some(case), ..) => Some(case.clone()),
        (None, Some(prompt), _) => Some(Arc::new(Case::new(prompt))),
        _ if takes_input && !lab.input.trim().is_empty() => Some(Arc::new(Case::new(&lab.input))),
        (.., Some(case)) if needs_case && case.is_blank() && job == Job::Send => {
            return Err(NotReady::EmptyCase(1));
        }
        (.., Some(case)) if needs_case && !case.is_blank() => Some(case.clone()),
        _ => None,
    };
    check_filled(messages, &case.clone().unwrap_or_default())?;
    Ok(case)
}

pub(super) fn check_filled(messages: &[Message], case: &Case) -> Result<(), NotReady> {
    match messages
        .iter()
        .flat_map(Message::texts)
        .find_map(|text| template::first_unfilled(text, case))
    {
        Some(unfilled) => Err(NotReady::Placeholder(unfilled.to_owned())),
        None => Ok(()),
    }
}

/// Cut between words, so that no part of a key in it is left for hiding to miss.
fn quote(message: &Message) -> String {
    let text = message.text();
    let words: Vec<&str> = text.split_whitespace().collect();
    let shown = words
        .iter()
        .take(12)
        .take_while(|word| word.len() <= 400)
        .copied()
        .collect::<Vec<_>>();
    let rest = if shown.len() < words.len() { "…" } else { "" };
    format!("\"{}{rest}\"", shown.join(" "))
}

fn replace_last_user_message(messages: &mut Vec<Message>, text: &str) -> Option<Message> {
    let replaced = messages.pop_if(|last| last.role == Role::User);
    messages.push(Message::new(Role::User, text));
    replaced
}

fn check_schemas(call: &Call, job: Job) -> Result<(), NotReady> {
    match job {
        Job::Warm | Job::Matrix | Job::Shrink if call.sent_schema().is_none() => {
            return Err(NotReady::NoSentSchema);
        }
        Job::Cases if call.own_schema().is_none() => return Err(NotReady::NoSchema),
        // Shrinking is for schemas that are wrong in some way.
        Job::Shrink | Job::Export => return Ok(()),
        _ => {}
    }
    for schema in call
        .request
        .schemas()
        .map(|named| &named.schema)
        .chain(&call.schema)
    {
        check_is_meant(schema.value()).map_err(NotReady::Schema)?;
        match schema.compile_error() {
            // The provider's pattern engine may well read what ours cannot, and a warm-up needs no verdict.
            Some(Unchecked::Compile { pointer, .. })
                if job == Job::Warm && pointer.contains("/pattern") => {}
            Some(why) => return Err(NotReady::Schema(why)),
            None => {}
        }
    }
    Ok(())
}

impl Prepared {
    /// The call with `input` for its placeholders, or else as its last user message.
    pub fn with_input(&self, input: &str) -> Call {
        let variables = self
            .own_case
            .as_ref()
            .map(|case| case.variables.clone())
            .unwrap_or_default();
        self.with_case(&Arc::new(Case {
            variables,
            ..Case::new(input)
        }))
    }

    pub fn with_case(&self, case: &Arc<Case>) -> Call {
        let mut call = self.template.clone();
        call.request.messages = template::messages_for(&self.template.request.messages, case);
        call.input = Some(case.clone());
        call
    }

    /// The call that a single send makes.
    pub fn single(&self) -> Result<Call, NotReady> {
        let messages = &self.template.request.messages;
        match &self.own_case {
            Some(case) => Ok(self.with_case(case)),
            None if messages.is_empty() => Err(NotReady::NoPrompt),
            None if template::any_takes_input(messages) => Err(NotReady::NoInput),
            None => Ok(Call {
                input: None,
                ..self.with_case(&Arc::default())
            }),
        }
    }

    /// That call, with a tiny prompt if it has none.
    pub fn any_call(&self) -> Call {
        match self.single() {
            Ok(call) if !call.request.input().is_empty() => call,
            _ => self.with_input(TINY_PROMPT),
        }
    }
}

/// The most that one call can cost.
pub fn most_cost(target: &Target, call: &Call) -> Result<Money, NotReady> {
    let plan = Plan::new(target, call)?;
    Ok(plan.quote.hold(&target.price()?))
}

/// What one call costs if its answer is as long as a sample of the schema.
pub fn likely_cost(target: &Target, call: &Call) -> Result<Money, NotReady> {
    let quote = Plan::new(target, call)?.quote;
    let price = target.price()?;
    let Some(sample) = call
        .own_schema()
        .and_then(|schema| sample::generate(schema, 1))
    else {
        return Ok(quote.likely_cost(&price));
    };
    let output = tokens::estimate(&sample.to_string()).min(quote.output_limit.into());
    Ok(price
        .cost(&Usage {
            input: quote.input,
            output,
            ..Usage::default()
        })
        .unwrap_or(Money::MAX))
}
