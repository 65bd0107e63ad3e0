//! The arguments of the commands that run cases, and of those that look at the results.

use std::path::PathBuf;

use clap::Args;

use super::{CallFlags, ManyCalls, SpendFlags, column, count, output_file, share};
use crate::workspace::cases::Role;

#[derive(Args)]
pub struct CaseFlags {
    /// CSV, JSON Lines, a JSON array or .xlsx, with `input` and a column for each expected field [default: the lab file's cases]
    #[arg(long, value_name = "CASES")]
    pub cases: Option<PathBuf>,
    /// What a column stands for, as NAME=input, expect, expect.FIELD, {{placeholder}} or unused
    #[arg(long = "column", value_name = "NAME=ROLE", value_parser = column, requires = "cases")]
    pub columns: Vec<(String, Role)>,
}

#[derive(Args)]
pub struct Tune {
    #[command(flatten)]
    pub cases: CaseFlags,
    /// The most calls to make, the confirmation's among them [default: from 300 to 1800, by the size of the cases]
    #[arg(long, value_name = "N", value_parser = count(1..=1_000_000))]
    pub max_calls: Option<usize>,
    /// The same seed and the same answers give the same search
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// A route that may propose descriptions and an instruction, as PROVIDER or PROVIDER:MODEL
    #[arg(long, value_name = "ROUTE")]
    pub writer: Option<String>,
    /// Write the best schema and its lab file to this folder
    #[arg(long, value_name = "DIR", conflicts_with = "write")]
    pub out: Option<PathBuf>,
    /// Change the schema and its lab file in place, if the result is better
    #[arg(long)]
    pub write: bool,
    /// Calls at once [default: 4, and 12 on the local model]
    #[arg(long, value_name = "N", value_parser = count(1..=256))]
    pub jobs: Option<usize>,
    #[command(flatten)]
    pub spend: SpendFlags,
    #[command(flatten)]
    pub call: CallFlags,
}

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    pub cases: CaseFlags,
    /// Go on with the newest unfinished evaluation of the same schema, messages, settings, cases and route
    #[arg(long)]
    pub resume: bool,
    /// Run only the cases that failed in this schema's last evaluation, as a check
    #[arg(long)]
    pub failed: bool,
    /// Pass if F1 is at least this, whatever single cases miss
    #[arg(long, value_name = "X", value_parser = share)]
    pub min_f1: Option<f64>,
    /// Also write the evaluation as a file, for compare
    #[arg(long, value_name = "FILE", value_parser = output_file, conflicts_with = "others")]
    pub save: Option<PathBuf>,
    /// Calls at once [default: 4, and 12 on the local model]
    #[arg(long, value_name = "N", value_parser = count(1..=256))]
    pub jobs: Option<usize>,
    /// Runs of each case
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = count(1..=1000))]
    pub repeat: usize,
    /// Also write the results as CSV
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    pub csv: Option<PathBuf>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    pub junit: Option<PathBuf>,
    #[command(flatten)]
    pub many: ManyCalls,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("change").multiple(true).requires("id"))]
pub struct Evaluations {
    /// List only this schema's
    #[arg(conflicts_with = "id")]
    pub file: Option<PathBuf>,
    /// Show this one, under the labels that it was run with
    #[arg(long, value_name = "ID")]
    pub id: Option<i64>,
    #[arg(long, value_name = "TEXT", group = "change")]
    pub name: Option<String>,
    /// Make it the baseline that the window compares the schema's others with
    #[arg(long, group = "change")]
    pub pin: bool,
    /// Write it as a file, for compare
    #[arg(long, value_name = "FILE", value_parser = output_file, group = "change")]
    pub save: Option<PathBuf>,
    /// Write it as an HTML report
    #[arg(long, value_name = "FILE", value_parser = output_file, group = "change")]
    pub report: Option<PathBuf>,
    /// Erase it and its calls
    #[arg(long, requires = "id", conflicts_with = "change")]
    pub delete: bool,
}

#[derive(Args)]
pub struct Compare {
    /// An evaluation's id, or a file that --save wrote
    #[arg(value_name = "A")]
    pub before: String,
    /// The same. The verdict is on this one, and its labels count for both
    #[arg(value_name = "B")]
    pub after: String,
}

#[derive(Args)]
pub struct History {
    /// Only those with this text in their name, route, messages or answer
    #[arg(long, value_name = "TEXT", conflicts_with = "prune")]
    pub search: Option<String>,
    /// How many of the newest to list [default: 50, and with --json all]
    #[arg(long, value_name = "N", conflicts_with = "prune")]
    pub limit: Option<u32>,
    /// Erase the requests and raw replies of evaluations' calls. Their answers and scores stay
    #[arg(long)]
    pub prune: bool,
    /// With --prune, also erase every call from before this many days ago
    #[arg(long, value_name = "DAYS", requires = "prune")]
    pub older_than: Option<u16>,
}
