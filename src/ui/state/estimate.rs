//! Setting an experiment up, and what it will cost. The figures shown and the start share this.

use std::time::Duration;

use indexmap::IndexSet;

use super::jobs::Kind;
use super::snapshot::Snapshot;
use crate::engine::Presence;
use crate::gateway::{Call, Gateway, MAX_TIME_BUDGET};
use crate::lab::evaluate::{self, Suite};
use crate::lab::{self, Job, NotReady, Prepared, matrix, shrink, tune, warm};
use crate::provider::catalog::Choice;
use crate::provider::target::Target;
use crate::run::{Money, Purse};
use crate::schema::text::listed;

/// What the experiments' screens let the user set. A blank is the default.
#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    /// Besides the schema's own.
    pub other_routes: Vec<Choice>,
    /// As it is typed, so that a slip stops the start and never falls back to another limit.
    pub spending_limit: String,
    pub warm_calls: Option<usize>,
    pub warm_budget_seconds: Option<f64>,
    pub warm_deadline_seconds: Option<f64>,
    pub repeat: Option<usize>,
    pub jobs: Option<usize>,
    pub tries: Option<usize>,
    pub tune_calls: Option<usize>,
    pub tune_seed: Option<u64>,
    pub writer: Option<Choice>,
}

pub enum Setup {
    WarmUp(Target, Call, warm::Options),
    Cases(Suite),
    Tune(Box<tune::Setup>),
    Matrix(matrix::Setup),
    Shrink(Target, Call),
    SideBySide(Vec<(Target, Call)>),
}

pub struct Estimate {
    pub likely: Option<Money>,
    pub most: Money,
    pub limit: Option<Money>,
    /// The practice wallet only if it pays for every route.
    pub purse: Purse,
    pub hosts: String,
    /// The most that a search makes.
    pub calls: Option<usize>,
    pub model: Presence,
}

impl Settings {
    fn limit(&self) -> Result<Option<Money>, String> {
        if self.spending_limit.trim().is_empty() {
            return Ok(None);
        }
        self.spending_limit
            .parse()
            .map(Some)
            .map_err(|error| format!("The spending limit {error}."))
    }
}

pub async fn set_up(
    gateway: &Gateway,
    snapshot: &Snapshot,
    kind: Kind,
    settings: &Settings,
) -> Result<(Setup, Estimate), String> {
    let limit = settings.limit()?;
    let job = match kind {
        Kind::WarmUp => Job::Warm,
        Kind::Cases | Kind::Tune => Job::Cases,
        Kind::Matrix => Job::Matrix,
        Kind::Shrink => Job::Shrink,
        Kind::SideBySide => Job::Send,
    };
    let mut routes = vec![snapshot.prepare(gateway, &snapshot.choice(), job).await?];
    if kind.has_several_routes() {
        for choice in &settings.other_routes {
            routes.push(snapshot.prepare(gateway, choice, job).await?);
        }
    }
    if let (Kind::Tune, Some(writer)) = (kind, &settings.writer) {
        routes.push(snapshot.prepare(gateway, writer, job).await?);
    }
    let all = || routes.iter().map(|prepared| &prepared.target.route);
    let hosts = listed(all().map(|route| route.host()).collect::<IndexSet<_>>());
    let purse = if all().all(|route| route.backend.is_in_process()) {
        Purse::Practice
    } else {
        Purse::Real
    };
    let missing_model = all()
        .map(|route| gateway.presence(route))
        .find(|presence| *presence != Presence::Ready);
    let limit = lab::limit_for(limit, purse);
    let setup = Setup::new(routes, snapshot, kind, settings)?;
    let estimate = Estimate {
        likely: setup.likely_cost().map_err(|error| error.to_string())?,
        most: setup
            .most_cost()
            .map_err(|error| error.to_string())?
            .min(limit.unwrap_or(Money::MAX)),
        calls: match &setup {
            Setup::Tune(setup) => Some(setup.max_calls),
            _ => None,
        },
        limit,
        purse,
        hosts,
        model: missing_model.unwrap_or(Presence::Ready),
    };
    Ok((setup, estimate))
}

fn seconds(value: Option<f64>) -> Option<Duration> {
    let duration = Duration::try_from_secs_f64(value?).ok()?;
    (!duration.is_zero()).then_some(duration.min(MAX_TIME_BUDGET))
}

impl Setup {
    fn new(
        mut routes: Vec<Prepared>,
        snapshot: &Snapshot,
        kind: Kind,
        settings: &Settings,
    ) -> Result<Self, String> {
        Ok(match kind {
            Kind::WarmUp => {
                let mut call = routes[0].any_call();
                call.time_budget =
                    seconds(settings.warm_budget_seconds).unwrap_or(call.time_budget);
                let options = warm::Options {
                    repeat: settings
                        .warm_calls
                        .unwrap_or(warm::DEFAULT_REPEAT)
                        .clamp(1, 1000),
                    deadline: seconds(settings.warm_deadline_seconds),
                };
                Self::WarmUp(routes.remove(0).target, call, options)
            }
            Kind::Cases if snapshot.lab().cases.is_empty() => {
                return Err("Add a case to have something to run.".into());
            }
            Kind::Cases => {
                let options = evaluate::Options {
                    repeat: settings.repeat.unwrap_or(1).clamp(1, 1000),
                    jobs: settings.jobs.map(|jobs| jobs.clamp(1, 256)),
                    identity: snapshot
                        .path
                        .as_ref()
                        .map_or(snapshot.name.clone(), |path| path.display().to_string()),
                };
                let suite = Suite::new(routes, snapshot.lab().cases.as_slice().into(), options);
                Self::Cases(suite.map_err(|error| error.to_string())?)
            }
            Kind::Tune => {
                let draft = routes.remove(0);
                let options = tune::Options {
                    max_calls: settings.tune_calls,
                    seed: settings.tune_seed.unwrap_or(0),
                    jobs: settings.jobs.map(|jobs| jobs.clamp(1, 256)),
                    writer: routes.pop().map(|route| route.target),
                };
                let setup = tune::Setup::new(
                    snapshot.written_spec()?,
                    draft,
                    snapshot.lab().cases.as_slice().into(),
                    options,
                );
                Self::Tune(Box::new(setup.map_err(|error| error.to_string())?))
            }
            Kind::Matrix => Self::Matrix(matrix::Setup {
                routes,
                refusal_prompt: snapshot
                    .lab()
                    .refusal_prompt
                    .clone()
                    .unwrap_or(matrix::REFUSAL_PROMPT.into()),
                tries: settings.tries.unwrap_or(matrix::DEFAULT_TRIES).clamp(1, 20),
            }),
            Kind::Shrink => Self::Shrink(routes[0].target.clone(), routes[0].any_call()),
            Kind::SideBySide => {
                let mut calls = Vec::new();
                for prepared in routes {
                    let call = snapshot.single_call(&prepared)?;
                    calls.push((prepared.target, call));
                }
                Self::SideBySide(calls)
            }
        })
    }

    fn most_cost(&self) -> Result<Money, NotReady> {
        match self {
            Self::WarmUp(target, call, options) => warm::most_cost_of(target, call, *options),
            Self::Cases(suite) => suite.most_cost(),
            Self::Tune(setup) => setup.most_cost(),
            Self::Matrix(setup) => Ok(setup.most_cost()?.1),
            Self::Shrink(target, call) => shrink::most_cost_of(target, call),
            Self::SideBySide(calls) => calls
                .iter()
                .map(|(target, call)| lab::most_cost(target, call))
                .sum(),
        }
    }

    /// `None` where the number of calls depends on their answers.
    fn likely_cost(&self) -> Result<Option<Money>, NotReady> {
        Ok(match self {
            Self::WarmUp(target, call, options) => {
                Some(lab::likely_cost(target, call)?.times(options.repeat + 1))
            }
            Self::Cases(suite) => Some(suite.likely_cost()?),
            Self::SideBySide(calls) => Some(
                calls
                    .iter()
                    .map(|(target, call)| lab::likely_cost(target, call))
                    .sum::<Result<_, _>>()?,
            ),
            Self::Tune(_) | Self::Matrix(_) | Self::Shrink(..) => None,
        })
    }
}
