//! The one path of every call: admit, translate, hold, call, settle or release, judge, record.

mod advice;
mod call;
mod charge;
mod hide;
mod plan;
mod request;

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use crate::engine::{self, Engine, Hub, Preparing, Presence};
use crate::history::{History, Keep, RunNumber, Use};
use crate::judge::{self, Brief, Standard};
use crate::provider::catalog::{Catalog, Choice};
use crate::provider::keys::{Keyring, Secrets};
use crate::provider::models::{self, ListError};
use crate::provider::prices::PriceTable;
use crate::provider::rehearsal::Rehearsal;
use crate::provider::target::{SetupError, Target};
use crate::provider::transport::Transport;
use crate::run::{Backend, Cost, Judgement, Money, Price, Route, Run, Timing, millis};
use crate::store::{Home, StoreError, blocking};
use crate::wallet::{Hold, HoldRequest, Wallet};
use crate::wire::{BadRequest, Request};
use call::Ended;
pub use plan::{DEFAULT_OUTPUT_LIMIT, Plan, Quote};
pub use request::{Call, DEFAULT_TIME_BUDGET, LocalOptions, MAX_TIME_BUDGET, UnknownDialect};

/// How long a hold outlives its call's time budget.
const HOLD_GRACE: Duration = Duration::from_secs(5);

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

/// A call that has ended, with all that it takes to settle, judge and record it.
struct Finished {
    run: Run,
    ended: Ended,
    hold: Hold,
    price: Price,
    plan: Plan,
    call: Call,
    target: Target,
    cancel: CancellationToken,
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
        let hub = Hub::from_environment();
        if let Some(token) = &hub.token {
            keyring.remember(token);
        }
        Self {
            wallet: Wallet::new(&home.data),
            history: History::new(&home.data),
            transport: Transport::default(),
            engine: Engine::new(home.models.clone(), hub),
            rehearsal: Rehearsal::new(&home.data),
            keyring: Arc::new(keyring),
            home,
        }
    }

    pub fn catalog(&self) -> Result<Catalog, StoreError> {
        Catalog::load(&self.home.data, self.keyring.clone())
    }

    /// Every key that this process has come across.
    pub fn secrets(&self) -> Secrets {
        self.keyring.secrets()
    }

    /// Whether the route's model has to be downloaded first.
    pub fn presence(&self, route: &Route) -> Presence {
        if route.backend == Backend::Local {
            self.engine.presence(&route.model)
        } else {
            Presence::Ready
        }
    }

    pub fn reset_rehearsal(&self) -> Result<(), StoreError> {
        self.rehearsal.reset()?;
        self.history.forget_usage(&Backend::Rehearsal.key_prefix())
    }

    /// The provider's models, or in plain words why it will not say. Prices that come with them are kept.
    pub async fn list_models(&self, choice: Choice) -> Result<Vec<String>, String> {
        // Another host's prices are not this provider's.
        let is_usual_host = choice.base_url.is_none();
        let catalog = self.catalog().map_err(|error| error.to_string())?;
        let target = catalog
            .target(&choice.for_listing())
            .await
            .map_err(|error| error.to_string())?;
        let models = models::list(&self.transport, &target)
            .await
            .map_err(|error| match error {
                ListError::Setup(error) => error.to_string(),
                ListError::Upstream(failure) => advice::explain_listing(&failure, &target),
            })?;
        if is_usual_host && !models.prices.is_empty() {
            PriceTable::add(&self.home.data, &target.route.provider, models.prices)
                .map_err(|error| error.to_string())?;
        }
        Ok(models.ids)
    }

    /// Makes one call. Whatever the provider does is a run; an error means that nothing was sent.
    /// Storage and judging run on other threads, so that they hold up no other call and enter no timing.
    pub async fn send(
        self: &Arc<Self>,
        target: &Target,
        call: &Call,
        on_progress: OnProgress<'_>,
        cancel: &CancellationToken,
    ) -> Result<Sent, SetupError> {
        let translating = Instant::now();
        let mut run = blank_run(target, call);
        let mut plan = match Plan::new(target, call) {
            Ok(plan) => plan,
            Err(refusal) => return Ok(self.refuse(run, refusal, keep_of(call)).await),
        };
        run.upstream = Some(plan.upstream.clone());
        run.notes = std::mem::take(&mut plan.notes);
        run.timing.translate_ms = millis(translating.elapsed());
        let price = target.price()?;

        // Reading keys and loading the model are outside the time budget and every figure.
        let ready = match cancel
            .run_until_cancelled(self.get_ready(target, &mut plan, on_progress))
            .await
            .transpose()?
        {
            Some(Ok(ready)) => ready,
            Some(Err(refusal)) => return Ok(self.refuse(run, refusal, keep_of(call)).await),
            None => {
                return Ok(self
                    .end_unsent(run, advice::cancelled(false), keep_of(call))
                    .await);
            }
        };

        let holding = Instant::now();
        let budget = call.time_budget.min(MAX_TIME_BUDGET);
        // The time that the embedded model spends on other calls is outside the budget.
        let sharers = if target.route.backend == Backend::Local {
            engine::SEATS as u32
        } else {
            1
        };
        let deadline = Timestamp::now() + budget * sharers + HOLD_GRACE;
        let (amount, purse) = (plan.quote.hold(&price), target.route.backend.purse());
        let estimate = plan.quote.likely_cost(&price).min(amount);
        let wanted = HoldRequest {
            purse,
            amount,
            estimate,
            deadline,
            label: format!("{} on {}", call.name, target.route.label()),
        };
        let gateway = self.clone();
        let hold = match blocking(move || gateway.wallet.hold(wanted)).await? {
            Ok(hold) => hold,
            Err(short) => {
                return Ok(self
                    .end_unsent(
                        run,
                        advice::no_funds(amount, short.available, purse),
                        keep_of(call),
                    )
                    .await);
            }
        };
        run.timing.hold_ms = millis(holding.elapsed());
        on_progress(Progress::Sent { held: amount });

        run.started = Timestamp::now();
        let limits = call::Limits {
            budget,
            deadline,
            cancel,
        };
        let ended = self
            .call(ready, target, &plan, limits, &mut run, on_progress)
            .await;
        run.timing.total_ms = run.timing.translate_ms + run.timing.call_ms.unwrap_or(0.0);

        let finished = Finished {
            run,
            ended,
            hold,
            price,
            plan,
            call: call.clone(),
            target: target.clone(),
            cancel: cancel.clone(),
        };
        let gateway = self.clone();
        Ok(blocking(move || gateway.conclude(finished)).await)
    }

    fn conclude(&self, finished: Finished) -> Sent {
        let Finished {
            mut run,
            ended,
            mut hold,
            price,
            plan,
            call,
            target,
            cancel,
        } = finished;
        let settling = Instant::now();
        let ending = charge::assess(
            &mut run,
            ended,
            &mut hold,
            &plan.quote,
            &price,
            &target.preset.quirks,
        );
        match self.wallet.end(hold, ending) {
            Ok(late) => run.timing.late = late,
            // The answer is paid for, so it is still shown. The hold ends by its deadline.
            Err(error) => run
                .notes
                .push(format!("The wallet could not be updated. {error}")),
        }
        run.timing.settle_ms = millis(settling.elapsed());

        let judging = Instant::now();
        hide::in_reply(&mut run, &self.secrets());
        match (ended, &run.failure) {
            (Ended::Cancelled, _) => run.judgement = advice::cancelled(true),
            (_, Some(failure)) => {
                run.judgement = advice::upstream_error(failure, &target, &plan.request, &run.cost)
            }
            (_, None) => {
                let give_up = || cancel.is_cancelled() || judging.elapsed() > call.time_budget;
                let brief = Brief {
                    request: &call.request,
                    standard: Standard::new(
                        call.own_schema(),
                        &call.rules,
                        Some(&run.input),
                        &give_up,
                    ),
                    adapted: call.adapted.as_deref(),
                    output_limit: plan.quote.output_limit,
                };
                let judged = judge::reply(&run.reply, &brief);
                run.judgement = judged.judgement;
                run.adaptation = judged.adaptation;
                if let (Some(case), Some(expectations)) = (&call.input, &call.expectations) {
                    run.expected = expectations.compare(&run, case);
                }
            }
        }
        run.timing.judge_ms = millis(judging.elapsed());

        let schema = if call.local.unconstrained {
            None
        } else {
            call.sent_schema()
        };
        let used = schema.map(|schema| Use {
            schema,
            settings: plan.settings_fingerprint(),
        });
        self.record(run, used, keep_of(&call))
    }

    /// The run for a body that could not be read as a request.
    pub async fn refuse_body(
        self: &Arc<Self>,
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
            keep_of(call),
        )
        .await
    }

    async fn refuse(self: &Arc<Self>, mut run: Run, refusal: BadRequest, keep: Keep) -> Sent {
        let judgement = advice::bad_request(&refusal);
        run.param = Some(refusal.param);
        self.end_unsent(run, judgement, keep).await
    }

    async fn end_unsent(self: &Arc<Self>, run: Run, judgement: Judgement, keep: Keep) -> Sent {
        let gateway = self.clone();
        blocking(move || gateway.record(Run { judgement, ..run }, None, keep)).await
    }

    fn record(&self, mut run: Run, used: Option<Use>, keep: Keep) -> Sent {
        hide::in_request(&mut run, &self.secrets());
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

fn keep_of(call: &Call) -> Keep {
    match call.evaluation {
        _ if !call.keep => Keep::Nothing,
        Some((evaluation, case)) => Keep::Attempt { evaluation, case },
        None => Keep::Run,
    }
}

fn blank_run(target: &Target, call: &Call) -> Run {
    let input = call
        .input
        .as_ref()
        .map_or_else(|| call.request.input(), |case| case.title().into_owned());
    let input_texts: Vec<String> = call.input.as_ref().map_or_else(
        || vec![input.clone()],
        |case| case.texts().map(str::to_owned).collect(),
    );
    let mut prompt: Vec<String> = call
        .request
        .messages
        .iter()
        .map(|message| message.text())
        .collect();
    for own in input_texts.iter().rev() {
        if let Some(index) = prompt.iter().rposition(|text| text.contains(own))
            && let Some((before, after)) = prompt[index].split_once(own)
        {
            let around = [before, after].map(str::to_owned);
            prompt.splice(index..=index, around);
        }
    }
    Run {
        id: format!("{:016x}", fastrand::u64(..)),
        started: Timestamp::now(),
        name: call.name.clone(),
        file: call.file.clone(),
        route: target.route.clone(),
        schema: call.own_schema().cloned(),
        request: Request {
            model: target.route.model.clone(),
            ..call.request.clone()
        }
        .body()
        .to_string(),
        input,
        prompt,
        input_texts,
        rules: call.rules.as_written(),
        time_budget_seconds: (call.time_budget != DEFAULT_TIME_BUDGET)
            .then_some(call.time_budget.as_secs_f64()),
        batch: call.batch,
        upstream: None,
        notes: call.notes.clone(),
        reply: Default::default(),
        raw_reply: String::new(),
        failure: None,
        param: None,
        judgement: Judgement::default(),
        expected: None,
        adaptation: None,
        cost: Cost::default(),
        timing: Timing::default(),
        trace: Vec::new(),
    }
}
