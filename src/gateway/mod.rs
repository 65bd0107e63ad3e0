//! The one path of every call: admit, translate, hold, call, settle or release, judge, record.

mod advice;
mod call;
mod charge;
pub mod judge;
mod plan;

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use crate::history::{History, RunNumber, Use};
use crate::provider::catalog::Catalog;
use crate::provider::keys::Keyring;
use crate::provider::local::{Engine, Preparing, Presence};
use crate::provider::rehearsal::Rehearsal;
use crate::provider::target::{SetupError, Target};
use crate::provider::transport::Transport;
use crate::rules::Rules;
use crate::run::{Cost, Judgement, Money, Route, Run, Timing, Verdict, Wire, millis};
use crate::schema::Schema;
use crate::schema::fix::Adapted;
use crate::store::{Home, StoreError};
use crate::wallet::{HoldRequest, Wallet};
use crate::wire::{BadRequest, Request};
pub use advice::explain_listing;
pub use plan::{DEFAULT_OUTPUT_LIMIT, Plan, Quote};

pub const DEFAULT_TIME_BUDGET: Duration = Duration::from_secs(60);
pub const MAX_TIME_BUDGET: Duration = Duration::from_secs(24 * 60 * 60);

/// How long a hold outlives its call's time budget.
const HOLD_GRACE: Duration = Duration::from_secs(5);

/// One request, and how to judge its answer.
#[derive(Clone)]
pub struct Call {
    pub name: String,
    pub request: Request,
    /// What to check the answer against, where the request itself carries no schema.
    pub schema: Option<Schema>,
    pub rules: Rules,
    /// What `input` means to the rules, where it is not the last user message.
    pub input: Option<String>,
    /// Send this in place of the request's schema, and map the answer back.
    pub adapted: Option<Arc<Adapted>>,
    pub time_budget: Duration,
    pub keep: bool,
    pub local: LocalOptions,
}

#[derive(Clone, Copy, Default)]
pub struct LocalOptions {
    /// Record how each token came about.
    pub trace: bool,
    /// The same prompt, with no grammar.
    pub unconstrained: bool,
}

impl Call {
    pub fn new(name: &str, request: Request) -> Self {
        Self {
            name: name.to_owned(),
            request,
            schema: None,
            rules: Rules::default(),
            input: None,
            adapted: None,
            time_budget: DEFAULT_TIME_BUDGET,
            keep: true,
            local: LocalOptions::default(),
        }
    }

    /// The user's own schema.
    pub fn own_schema(&self) -> Option<&Schema> {
        self.request
            .answer_schema()
            .map(|named| &named.schema)
            .or(self.schema.as_ref())
    }

    /// The schema that goes upstream.
    pub fn sent_schema(&self) -> Option<&Schema> {
        let own = &self.request.answer_schema()?.schema;
        Some(self.adapted.as_ref().map_or(own, |adapted| &adapted.schema))
    }

    /// The request with the route's model and the schema that goes upstream.
    pub fn sent_request(&self, target: &Target) -> Request {
        let mut request = Request {
            model: target.route.model.clone(),
            ..self.request.clone()
        };
        if let (Some(adapted), Some(named)) = (&self.adapted, request.answer_schema_mut()) {
            named.schema = adapted.schema.clone();
        }
        request
    }

    /// Switches on adapting to the route's dialect. It stays off if there is nothing to change.
    pub fn adapt_to(&mut self, target: &Target) -> Result<(), UnknownDialect> {
        let dialect = target.route.dialect.ok_or(UnknownDialect)?;
        let adapted = self
            .request
            .answer_schema()
            .map(|named| crate::schema::fix::adapt(&named.schema, &[dialect]));
        self.adapted = adapted
            .filter(|adapted| !adapted.changes.is_empty())
            .map(Arc::new);
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("This route's dialect is unknown, so there is nothing to adapt to. Set the dialect first.")]
pub struct UnknownDialect;

/// What is happening to a call, as it happens.
pub enum Progress<'a> {
    Preparing(Preparing),
    Sent { held: Money },
    Text(&'a str),
}

pub type OnProgress<'a> = &'a (dyn Fn(Progress) + Send + Sync);

/// A run, and its place in history if it was kept.
pub struct Sent {
    pub run: Run,
    pub number: Option<RunNumber>,
}

pub struct Gateway {
    pub home: Home,
    pub wallet: Wallet,
    pub history: History,
    pub transport: Transport,
    pub engine: Engine,
    rehearsal: Rehearsal,
    keyring: Arc<Keyring>,
}

impl Gateway {
    /// Opens nothing yet.
    pub fn new(home: Home, keyring: Keyring) -> Self {
        Self {
            wallet: Wallet::new(&home.data),
            history: History::new(&home.data),
            transport: Transport::default(),
            engine: Engine::new(home.models.clone()),
            rehearsal: Rehearsal::new(&home.data),
            keyring: Arc::new(keyring),
            home,
        }
    }

    pub fn catalog(&self) -> Result<Catalog, StoreError> {
        Catalog::load(&self.home.data, self.keyring.clone())
    }

    /// Whether the route's model has to be downloaded first, and the size of that where it is known.
    pub fn pending_download(&self, route: &Route) -> Option<Option<u64>> {
        match (route.wire == Wire::Local).then(|| self.engine.presence(&route.model))? {
            Presence::Missing { download_bytes } => Some(download_bytes),
            Presence::Ready => None,
        }
    }

    pub fn reset_rehearsal(&self) -> Result<(), StoreError> {
        self.rehearsal.reset()?;
        self.history
            .forget_sightings(&format!("{:?} ", Wire::Rehearsal))
    }

    /// Makes one call. Whatever the provider does is a run; an error means that nothing was sent.
    pub async fn send(
        &self,
        target: &Target,
        call: &Call,
        on_progress: OnProgress<'_>,
        cancel: &CancellationToken,
    ) -> Result<Sent, SetupError> {
        let translating = Instant::now();
        let mut run = blank_run(target, call);
        let mut plan = match Plan::new(target, call) {
            Ok(plan) => plan,
            Err(refusal) => return Ok(self.refuse(run, refusal, call.keep)),
        };
        run.upstream = Some(plan.upstream.clone());
        run.notes = std::mem::take(&mut plan.notes);
        run.timing.translate_ms = millis(translating.elapsed());
        let price = target.price()?;

        // Reading keys and loading the model are outside the time budget and every figure.
        let ready = match cancel
            .run_until_cancelled(self.prepare(target, &mut plan, on_progress))
            .await
            .transpose()?
        {
            Some(Ok(ready)) => ready,
            Some(Err(refusal)) => return Ok(self.refuse(run, refusal, call.keep)),
            None => {
                run.judgement = advice::cancelled(false);
                return Ok(self.record(run, None, call.keep));
            }
        };

        let holding = Instant::now();
        run.started = Timestamp::now();
        let budget = call.time_budget.min(MAX_TIME_BUDGET);
        let deadline = run.started + budget + HOLD_GRACE;
        let amount = plan.quote.hold(&price);
        let purse = target.route.wire.purse();
        let estimate = plan.quote.likely_cost(&price).min(amount);
        let hold = match self.wallet.hold(HoldRequest {
            purse,
            amount,
            estimate,
            deadline,
            label: target.route.label(),
        })? {
            Ok(hold) => hold,
            Err(short) => {
                run.judgement = advice::no_funds(amount, short.available, purse);
                return Ok(self.record(run, None, call.keep));
            }
        };
        run.timing.hold_ms = millis(holding.elapsed());
        on_progress(Progress::Sent { held: amount });

        let limits = call::Limits {
            budget,
            deadline,
            cancel,
        };
        let ended = self
            .call(ready, target, &plan, limits, &mut run, on_progress)
            .await;

        let settling = Instant::now();
        let ending = charge::assess(&mut run, ended, &hold, &plan.quote, &price);
        match self.wallet.end(hold, ending) {
            Ok(late) => run.timing.late = late,
            // The answer is paid for, so it is still shown. The hold ends by its deadline.
            Err(error) => run
                .notes
                .push(format!("The wallet could not be updated. {error}")),
        }
        run.timing.settle_ms = millis(settling.elapsed());

        let judging = Instant::now();
        run.judgement = match (ended, &run.failure) {
            (call::Ended::Cancelled, _) => advice::cancelled(true),
            (_, Some(failure)) => advice::upstream_error(failure, target, &plan.request),
            (_, None) => judge::judge_run(&mut run, call, plan.quote.output_limit),
        };
        run.timing.judge_ms = millis(judging.elapsed());
        run.timing.total_ms = run.timing.translate_ms + millis(holding.elapsed());
        let schema = call.sent_schema().filter(|_| !call.local.unconstrained);
        let used = schema.map(|schema| Use {
            schema,
            settings: plan.settings_fingerprint(),
        });
        Ok(self.record(run, used, call.keep))
    }

    /// The run for a body that could not be read as a request.
    pub fn refuse_body(
        &self,
        target: &Target,
        call: &Call,
        body: String,
        refusal: BadRequest,
    ) -> Sent {
        self.refuse(
            Run {
                request: body,
                ..blank_run(target, call)
            },
            refusal,
            call.keep,
        )
    }

    fn refuse(&self, mut run: Run, refusal: BadRequest, keep: bool) -> Sent {
        run.judgement = Judgement::new(
            Verdict::BadRequest,
            refusal.to_string(),
            "Change or remove that field. Nothing was sent or held.",
        );
        run.param = Some(refusal.param);
        self.record(run, None, keep)
    }

    fn record(&self, mut run: Run, used: Option<Use>, keep: bool) -> Sent {
        let number = self
            .history
            .record(&mut run, used, keep)
            .unwrap_or_else(|error| {
                run.judgement
                    .warnings
                    .push(format!("This run is not in history. {error}"));
                None
            });
        Sent { run, number }
    }
}

fn blank_run(target: &Target, call: &Call) -> Run {
    Run {
        id: format!("{:016x}", fastrand::u64(..)),
        started: Timestamp::now(),
        name: call.name.clone(),
        route: target.route.clone(),
        schema: call.own_schema().cloned(),
        request: Request {
            model: target.route.model.clone(),
            ..call.request.clone()
        }
        .body()
        .to_string(),
        input: call.input.clone().unwrap_or_else(|| call.request.input()),
        upstream: None,
        notes: Vec::new(),
        reply: Default::default(),
        raw_reply: String::new(),
        failure: None,
        param: None,
        judgement: Judgement::default(),
        adaptation: None,
        cost: Cost::default(),
        timing: Timing::default(),
        trace: Vec::new(),
    }
}
