//! The commands and their flags.

mod evaluate;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use clap::{Args, Parser, Subcommand};

use crate::gateway::MAX_TIME_BUDGET;
use crate::lab::{self, export};
use crate::provider::prices::PUBLIC_PRICE_FILE;
use crate::run::{Money, Price};
use crate::schema::Dialect;
use crate::schema::strict::Sdk;
use crate::wire::{EFFORTS, Envelope};
use crate::workspace::Mode;
use crate::workspace::cases::Role;

/// A playground for LLM structured outputs. With no command, it opens the window.
pub use evaluate::{CaseFlags, Compare, Evaluations, History, Test, Tune};

#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 all is well, 1 a check failed, 2 the command could not run."
)]
pub struct Arguments {
    /// A schema or a folder to open in the window
    pub path: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Send a schema or a request body, and judge the answer
    Send(Send),
    /// Check a JSON document against a schema and its rules
    Validate(Validate),
    /// Find what providers would reject or ignore
    Lint(Lint),
    /// Rewrite a schema so that providers accept it
    Fix(Fix),
    /// Generate linked schemas again. This RUNS THE CODE that their lab files name
    Sync(Sync),
    /// Print a schema as code or as a request
    Export(Export),
    /// Warm a schema up, or a folder of them, and time the first use
    Warm(Warm),
    /// Run a schema's cases, score the answers, and keep them as an evaluation
    Test(Test),
    /// Search for a schema and messages that get more of the cases' values right
    Tune(Tune),
    /// List the evaluations that are kept, or name, pin, export or delete one
    Evaluations(Evaluations),
    /// Say whether the second evaluation is better or worse than the first
    Compare(Compare),
    /// List the calls that are kept, or free their space
    History(History),
    /// Check what a route really does with a schema
    Matrix(Matrix),
    /// Find the smallest part of a schema that a provider rejects
    Shrink(Shrink),
    /// Show or set the spending cap
    Wallet(Wallet),
    /// List a provider's models, which also tests the connection
    Models(RouteFlags),
    /// Show the price table, or refresh it
    Prices(Prices),
}

fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| *duration <= MAX_TIME_BUDGET)
        .ok_or("give seconds from 0 to 86400".into())
}

fn time_budget(text: &str) -> Result<Duration, String> {
    seconds(text).and_then(|budget| {
        if budget.is_zero() {
            Err("a call needs more than 0 seconds".into())
        } else {
            Ok(budget)
        }
    })
}

/// Checked at the start, so that no money is spent on results that have nowhere to go.
fn output_file(text: &str) -> Result<PathBuf, String> {
    if text == "-" {
        return Err("standard output has the results already; give a file".into());
    }
    let path = std::path::absolute(text).map_err(|error| error.to_string())?;
    let has_place = path.parent().is_some_and(std::path::Path::is_dir) && !path.is_dir();
    if has_place {
        Ok(text.into())
    } else {
        Err("give a file in a folder that exists".into())
    }
}

fn share(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a number from 0 to 1".into())
}

fn column(text: &str) -> Result<(String, Role), String> {
    let (name, role) = text.rsplit_once('=').ok_or("give NAME=ROLE")?;
    Ok((
        name.trim().to_owned(),
        role.trim()
            .parse::<Role>()
            .map_err(|error| error.to_string())?,
    ))
}

fn count(range: std::ops::RangeInclusive<u64>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(range)
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Route")]
pub struct RouteFlags {
    /// local, rehearsal, bedrock, openai, openai-responses, anthropic, gemini, another preset, or a saved provider
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,
    /// The model; for local, a Hugging Face repository or a folder
    #[arg(long, value_name = "ID")]
    pub model: Option<String>,
    /// With the version for OpenAI and Gemini, without for Bedrock and Anthropic
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// The variable that holds the key for this host
    #[arg(long, value_name = "VAR")]
    pub key_env: Option<String>,
    /// The schema subset behind a custom URL
    #[arg(long, value_name = "D")]
    pub dialect: Option<Dialect>,
    /// Dollars per million tokens
    #[arg(long, value_name = "IN,OUT")]
    pub price: Option<Price>,
    /// How long rehearsal takes over a new schema
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub compile_time: Option<Duration>,
}

#[derive(Args)]
#[command(next_help_heading = "Request")]
pub struct RequestFlags {
    /// Which schema to take, where FILE holds several
    #[arg(long, value_name = "NAME")]
    pub schema: Option<String>,
    /// The user message, or what fills {{input}}. Under test it has to hold {{input}} itself
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// The system message
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub system: Option<String>,
    /// How the schema is put to the model
    #[arg(long, value_parser = one_of::<Mode>())]
    pub format: Option<Mode>,
    /// The shape of the request and the reply
    #[arg(long, value_parser = one_of::<Envelope>())]
    pub envelope: Option<Envelope>,
    /// The output limit [default: 4096]
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u32>,
    /// Unset by default
    #[arg(long, value_name = "T")]
    pub temperature: Option<f64>,
    /// How much the model may reason
    #[arg(long, visible_alias = "effort", value_name = "LEVEL", value_parser = PossibleValuesParser::new(EFFORTS))]
    pub reasoning_effort: Option<String>,
    /// Stream the reply, which gives the time to the first token
    #[arg(long)]
    pub stream: bool,
    /// Take the schema as this SDK sends it in strict mode
    #[arg(long, value_parser = one_of::<Sdk>())]
    pub sdk: Option<Sdk>,
    /// Send the schema fixed for the route's dialect, and map the answer back
    #[arg(long)]
    pub adapt: bool,
    #[command(flatten)]
    pub route: RouteFlags,
}

#[derive(Args)]
pub struct CallFlags {
    /// A schema, a file that holds one, or a class as FILE.py:Name or FILE.ts:Name; - is standard input
    pub file: PathBuf,
    /// For each call [default: 60; 300 for warm]
    #[arg(long, value_name = "SECONDS", value_parser = time_budget)]
    pub time_budget: Option<Duration>,
    /// Keep these runs out of history
    #[arg(long)]
    pub no_history: bool,
    /// Also write an HTML report
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub request: RequestFlags,
}

#[derive(Args)]
pub struct SpendFlags {
    /// Stop before charges and possible bills could pass this [default: 1, and none for practice money]
    #[arg(long, value_name = "USD")]
    pub max_spend: Option<Money>,
    /// Say the most that it could cost, and send nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Send {
    #[command(flatten)]
    pub call: CallFlags,
}

#[derive(Args)]
pub struct Validate {
    pub schema: PathBuf,
    /// The JSON to check; - is standard input
    pub instance: PathBuf,
    /// Which schema to take, where SCHEMA holds several
    #[arg(long = "schema", value_name = "NAME")]
    pub schema_name: Option<String>,
}

#[derive(Args)]
pub struct Lint {
    /// Files, folders, and classes as FILE.py:Name or FILE.ts:Name. A folder's code is never run
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// openai, bedrock, anthropic, gemini, local, groq, azure, llama-cpp or vllm [default: the schema's saved dialects, else the first five]
    #[arg(long = "dialect", value_name = "D", value_delimiter = ',')]
    pub dialects: Vec<Dialect>,
    /// For people, or for a CI system
    #[arg(long, value_parser = one_of::<LintFormat>(), conflicts_with = "json")]
    pub format: Option<LintFormat>,
    /// Take the schema as this SDK sends it in strict mode
    #[arg(long, value_parser = one_of::<Sdk>())]
    pub sdk: Option<Sdk>,
    /// Skip a named file that holds no schema, as a commit hook needs
    #[arg(long)]
    pub skip_others: bool,
}

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum LintFormat {
    Text,
    Json,
    Sarif,
    Github,
}

#[derive(Args)]
pub struct Sync {
    /// A folder or a linked schema; or FILE:Name, to link a new one
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// Write nothing, and fail if a schema is stale
    #[arg(long)]
    pub check: bool,
    /// The file for a new linked schema [default: Name.schema.json beside its source]
    #[arg(long, value_name = "FILE")]
    pub to: Option<PathBuf>,
}

#[derive(Args)]
pub struct Fix {
    /// A schema, or a request body that holds one
    #[arg(value_name = "FILE", required = true)]
    words: Vec<PathBuf>,
    /// As for lint; give several to suit them all
    #[arg(
        long = "dialect",
        value_name = "D",
        value_delimiter = ',',
        required = true
    )]
    dialects: Vec<Dialect>,
    /// Change the file instead of printing the result
    #[arg(long)]
    pub write: bool,
}

impl Fix {
    /// Both `FILE --dialect A B` and `--dialect A FILE` work, since a dialect is known by its name.
    pub fn file_and_dialects(&self) -> Result<(&PathBuf, Vec<Dialect>), String> {
        let dialect = |word: &PathBuf| {
            if self.words.len() > 1 {
                word.to_str()?.parse::<Dialect>().ok()
            } else {
                None
            }
        };
        let mut files = self.words.iter().filter(|word| dialect(word).is_none());
        let (Some(file), None) = (files.next(), files.next()) else {
            return Err("fix takes one file at a time.".into());
        };
        Ok((
            file,
            self.dialects
                .iter()
                .copied()
                .chain(self.words.iter().filter_map(dialect))
                .collect(),
        ))
    }
}

#[derive(Args)]
pub struct Export {
    /// A schema, a file that holds one, or a class as FILE.py:Name or FILE.ts:Name; - is standard input
    pub file: PathBuf,
    #[arg(long = "as", value_parser = one_of::<export::Kind>(), value_name = "KIND")]
    pub kind: export::Kind,
    #[command(flatten)]
    pub request: RequestFlags,
}

#[derive(Args)]
pub struct Warm {
    /// Warm calls after the first
    #[arg(long, value_name = "N", default_value_t = lab::warm::DEFAULT_REPEAT, value_parser = count(0..=1000))]
    pub repeat: usize,
    /// How long to keep retrying the first call [default: three time budgets, at least 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub deadline: Option<Duration>,
    /// Measure an equivalent schema that no cache knows. It does not warm yours
    #[arg(long)]
    pub cold: bool,
    #[command(flatten)]
    pub spend: SpendFlags,
    #[command(flatten)]
    pub call: CallFlags,
}

/// For the commands that make many calls on one or several routes.
#[derive(Args)]
pub struct ManyCalls {
    /// Another route to run on, as PROVIDER or PROVIDER:MODEL
    #[arg(long = "also", value_name = "ROUTE")]
    pub others: Vec<String>,
    #[command(flatten)]
    pub spend: SpendFlags,
    #[command(flatten)]
    pub call: CallFlags,
}

#[derive(Args)]
pub struct Matrix {
    /// Attempts to break each keyword
    #[arg(long, value_name = "N", default_value_t = lab::matrix::DEFAULT_TRIES, value_parser = count(1..=20))]
    pub tries: usize,
    /// A request that the model should decline
    #[arg(long, value_name = "TEXT")]
    pub refusal_prompt: Option<String>,
    #[command(flatten)]
    pub many: ManyCalls,
}

#[derive(Args)]
pub struct Shrink {
    #[command(flatten)]
    pub spend: SpendFlags,
    #[command(flatten)]
    pub call: CallFlags,
}

#[derive(Args)]
pub struct Wallet {
    /// The practice wallet of local and rehearsal, instead of the real one
    #[arg(long, global = true)]
    pub practice: bool,
    #[command(subcommand)]
    pub action: Option<WalletAction>,
}

#[derive(Subcommand)]
pub enum WalletAction {
    /// Make available plus held equal this amount
    Set {
        #[arg(allow_negative_numbers = true)]
        usd: Money,
    },
}

#[derive(Args)]
pub struct Prices {
    /// Fetch a price file in LiteLLM's format
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = PUBLIC_PRICE_FILE)]
    pub refresh: Option<String>,
}

/// Reads an enum by its variants' names, and lists them in the help.
fn one_of<T>() -> impl clap::builder::TypedValueParser<Value = T>
where
    T: strum::VariantNames
        + std::str::FromStr<Err = strum::ParseError>
        + Clone
        + std::marker::Send
        + std::marker::Sync
        + 'static,
{
    use clap::builder::TypedValueParser;
    clap::builder::PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
