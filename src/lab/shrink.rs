//! Finds the smallest part of a schema that a provider still rejects, by removing halves of it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::probes::{trivial_schema, with_schema};
use super::runner::{LONGEST_RETRY_DELAY, retry_delay};
use super::{Live, NotReady, Runner, Stop, most_cost, warm};
use crate::gateway::Call;
use crate::provider::target::Target;
use crate::run::{Cause, Money, Route, Run};
use crate::schema::lint::{Code, rejections};
use crate::schema::outline::Outline;
use crate::schema::view::SchemaView;
use crate::schema::{Dialect, pointer};

pub const MAX_CALLS: usize = 80;
const MAX_SUSPECTS: usize = 2;
/// Only the status matters. Responses takes no lower limit.
const OUTPUT_LIMIT: u32 = 16;
/// Removing one of these would make the schema wrong in a new way.
const STRUCTURE: [&str; 10] = [
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "$ref",
    "$defs",
    "definitions",
    "anyOf",
    "$schema",
];

#[derive(Clone)]
pub struct Shrink {
    pub name: String,
    pub route: Route,
    pub calls: usize,
    /// The smallest schema that was rejected so far.
    pub schema: Option<Value>,
    /// What is left of the user's schema, as pointers into it.
    pub pointers: Vec<String>,
    /// The provider's words about `schema`.
    pub message: String,
    pub status: String,
    /// The search ran to its end, and every call gave a verdict on its schema.
    pub is_complete: bool,
    pub notes: Vec<String>,
    pub stop: Option<Stop>,
}

impl Shrink {
    pub fn new(target: &Target, call: &Call) -> Self {
        let (name, route) = (call.name.clone(), target.route.clone());
        let mut notes = call.notes.clone();
        if call
            .request
            .max_tokens
            .is_some_and(|limit| limit != OUTPUT_LIMIT)
        {
            notes.push(format!("Used an output limit of {OUTPUT_LIMIT} tokens, since only each call's status matters."));
        }
        Self {
            name,
            route,
            calls: 0,
            schema: None,
            pointers: Vec::new(),
            message: String::new(),
            status: String::new(),
            is_complete: false,
            notes,
            stop: None,
        }
    }
}

fn brief(call: &Call) -> Call {
    let mut call = call.clone();
    call.request.max_tokens = Some(OUTPUT_LIMIT);
    call
}

pub fn most_cost_of(target: &Target, call: &Call) -> Result<Money, NotReady> {
    Ok(most_cost(target, &brief(call))?.times(MAX_CALLS))
}

pub async fn run(runner: &Runner, target: &Target, call: &Call, live: &Live<Shrink>) {
    let Some(schema) = call.own_schema() else {
        return;
    };
    let original = schema.value();
    let dialects = target
        .route
        .dialect
        .map_or(vec![Dialect::OpenAi, Dialect::Bedrock], |dialect| {
            vec![dialect]
        });
    let findings = rejections(original, &dialects);
    let mut search = Search {
        runner,
        target,
        call: &brief(call),
        live,
        outline: Outline::new(original),
        known_faults: findings.iter().map(|finding| finding.code).collect(),
        dialects,
        removed: HashSet::new(),
        tried: HashMap::new(),
        control: None,
        saw_timeout: false,
    };
    let stop = search
        .narrow(findings.iter().map(|finding| finding.pointer.as_str()))
        .await
        .err();
    // Where lint objects to what is left, that says more than which field happened to be kept.
    let objections = rejections(&search.build(&search.removed), &search.dialects)
        .into_iter()
        .map(|finding| finding.pointer);
    let objections: indexmap::IndexSet<String> = objections
        .filter(|at| target.route.dialect.is_some() && original.pointer(at).is_some())
        .collect();
    let pointers = search.remains(objections.into_iter().collect());
    live.update(|shrink| {
        shrink.status = match (&stop, &shrink.schema) {
            (Some(stop), Some(_)) => format!("Partial: a smaller part may exist. {stop}"),
(Some(stop), None) => stop.to_string(),
            (_, None) if search.saw_timeout => {
                "The schema timed out, which is not a rejection. Warm it up instead.".into()
            }
            (_, None) => "The provider accepts this schema, so there is nothing to shrink.".into(),
            _ if shrink.calls >= MAX_CALLS => {
                format!("Partial: stopped at the limit of {MAX_CALLS} calls, so a smaller part may exist.") }
_ if search.saw_timeout => "Partial: some smaller parts timed out, which is no verdict on them.".into(),
            _ => "This is the smallest part that is still rejected.".into(),
        };
        shrink.pointers = if shrink.schema.is_some() {
            pointers
        } else {
            Vec::new()
        };
        shrink.is_complete = stop.is_none() && !search.saw_timeout && shrink.calls < MAX_CALLS;
shrink.stop = stop;
    });
}

struct Search<'a> {
    runner: &'a Runner,
    target: &'a Target,
    call: &'a Call,
    live: &'a Live<Shrink>,
    outline: Outline<'a>,
    dialects: Vec<Dialect>,
    known_faults: HashSet<Code>,
    /// Pointers into the original of all that the smallest rejected schema lacks.
    removed: HashSet<String>,
    tried: HashMap<String, bool>,
    control: Option<Run>,
    saw_timeout: bool,
}

impl Search<'_> {
    async fn narrow(&mut self, suspects: impl Iterator<Item = &str>) -> Result<(), Stop> {
        if !self.try_without(&[]).await? {
            return Ok(());
        }
        for suspect in suspects.take(MAX_SUSPECTS) {
            let others = self.all_but(suspect);
            if !others.is_empty() && self.try_without(&others).await? {
                break;
            }
        }
        let reachable = self.outline.reachable();
        let places = self.outline.places.iter().zip(&reachable);
        let unused = places
            .filter(|(place, used)| place.is_definition() && !**used)
            .map(|(place, _)| place.pointer.clone());
        self.reduce(unused.collect(), 0).await?;
        // From the root down, so that what is cut off early is never looked into.
        let mut alive = self.alive(&self.removed);
        for index in self
            .outline
            .post_order(0..self.outline.places.len(), |_| true)
            .into_iter()
            .rev()
        {
            for keyword in ["properties", "anyOf", "oneOf", "allOf"] {
                let children = self
                    .outline
                    .children(index, keyword)
                    .filter(|child| alive[*child]);
                let parts: Vec<String> = children
                    .map(|child| self.outline.places[child].pointer.clone())
                    .collect();
                if parts.len() > 1 {
                    self.reduce(parts, 1).await?;
                    alive = self.alive(&self.removed);
                }
            }
        }
        self.reduce(self.optional_keywords(), 0).await?;
        for keyword in self
            .optional_keywords()
            .into_iter()
            .filter(|keyword| keyword.ends_with("/enum"))
        {
            let count = self.outline.places[0]
                .schema
                .pointer(&keyword)
                .and_then(Value::as_array)
                .map_or(0, Vec::len);
            self.reduce(
                (0..count)
                    .map(|index| format!("{keyword}/{index}"))
                    .collect(),
                1,
            )
            .await?;
        }
        Ok(())
    }

    /// Removes as many of `parts` as it can, in ever smaller groups, keeping at least `fewest`.
    async fn reduce(&mut self, mut parts: Vec<String>, fewest: usize) -> Result<(), Stop> {
        let mut size = if fewest == 0 {
            parts.len()
        } else {
            parts.len().div_ceil(2)
        };
        while size > 0 && parts.len() > fewest {
            let mut start = 0;
            while start < parts.len() {
                let group = start..(start + size).min(parts.len());
                // Removing all that is left was the first thing tried, or is not allowed.
                let is_all = group.len() == parts.len() && fewest > 0;
                if !is_all && self.try_without(&parts[group.clone()]).await? {
                    parts.drain(group);
                } else {
                    start = group.end;
                }
            }
            size = if size == 1 {
                0
            } else {
                size.min(parts.len()).div_ceil(2)
            };
        }
        Ok(())
    }

    /// The fields and branches that do not lead to `suspect`.
    fn all_but(&self, suspect: &str) -> Vec<String> {
        let places = &self.outline.places;
        let mut leads: Vec<bool> = places
            .iter()
            .map(|place| pointer::is_within(suspect, &place.pointer))
            .collect();
        for index in self.outline.post_order(0..1, |_| true) {
            leads[index] |= self.outline.next(index).any(|next| leads[next]);
        }
        let groups = (0..places.len())
            .flat_map(|index| ["properties", "anyOf"].map(|keyword| (index, keyword)));
        let led = groups.filter(|(index, keyword)| {
            self.outline
                .children(*index, keyword)
                .any(|child| leads[child])
        });
        let others = led
            .flat_map(|(index, keyword)| self.outline.children(index, keyword))
            .filter(|child| !leads[*child]);
        others.map(|child| places[child].pointer.clone()).collect()
    }

    /// For each place, whether it is still part of the schema. A definition goes with its last use.
    fn alive(&self, removed: &HashSet<String>) -> Vec<bool> {
        let places = &self.outline.places;
        let is_kept = |index: usize| {
            let place = &places[index];
            let holder = place
                .parent
                .map(|parent| pointer::join(&places[parent].pointer, place.keyword));
            !removed.contains(&place.pointer)
                && holder.is_none_or(|holder| !removed.contains(&holder))
        };
        let reachable = self.outline.reachable();
        let starts = (0..places.len())
            .filter(|i| *i == 0 || (places[*i].is_definition() && !reachable[*i] && is_kept(*i)));
        let mut alive = vec![false; places.len()];
        for index in self.outline.post_order(starts, is_kept) {
            alive[index] = true;
        }
        alive
    }

    fn optional_keywords(&self) -> Vec<String> {
        let places = self
            .outline
            .places
            .iter()
            .zip(self.alive(&self.removed))
            .filter(|(_, alive)| *alive);
        let keywords = places.flat_map(|(place, _)| {
            let names = place
                .schema
                .as_object()
                .into_iter()
                .flat_map(|members| members.keys());
            names
                .filter(|name| !STRUCTURE.contains(&name.as_str()))
                .map(|name| pointer::join(&place.pointer, name))
        });
        keywords
            .filter(|keyword| !self.removed.contains(keyword))
            .collect()
    }

    /// The keywords that could not be removed, or else lint's `objections`, or else the innermost places left.
    fn remains(&self, objections: Vec<String>) -> Vec<String> {
        let (keywords, alive) = (self.optional_keywords(), self.alive(&self.removed));
        let is_leaf = |index: &usize| {
            alive[*index]
                && self
                    .outline
                    .next(*index)
                    .all(|next| !alive[next] || next <= *index)
        };
        let leaves = (0..alive.len())
            .filter(is_leaf)
            .map(|index| &self.outline.places[index]);
        let leaves = leaves
            .filter(|place| place.schema.is_object())
            .map(|place| place.pointer.clone());
        [keywords, objections]
            .into_iter()
            .find(|pointers| !pointers.is_empty())
            .unwrap_or_else(|| leaves.collect())
    }

    fn build(&self, removed: &HashSet<String>) -> Value {
        let alive = self.alive(removed);
        let places = self.outline.places.iter().zip(&alive);
        let used: Vec<&str> = places
            .clone()
            .filter(|(_, alive)| **alive)
            .map(|(place, _)| place.pointer.as_str())
            .collect();
        let needed: HashSet<&str> = used
            .iter()
            .flat_map(|at| std::iter::successors(Some(*at), |at| Some(at.rsplit_once('/')?.0)))
            .collect();
        let unused = places
            .map(|(place, _)| place)
            .filter(|place| place.is_definition() && !needed.contains(place.pointer.as_str()));
        let gone = removed
            .iter()
            .map(String::as_str)
            .chain(unused.map(|place| place.pointer.as_str()))
            .collect();
        without(self.outline.places[0].schema, "", &gone)
    }

    /// Whether the schema is still rejected without `parts`. If so, they stay removed.
    async fn try_without(&mut self, parts: &[String]) -> Result<bool, Stop> {
        let removed: HashSet<String> = self.removed.iter().chain(parts).cloned().collect();
        let candidate = self.build(&removed);
        let text = candidate.to_string();
        let has_new_fault = || {
            rejections(&candidate, &self.dialects)
                .iter()
                .any(|finding| !self.known_faults.contains(&finding.code))
        };
        let is_rejected = match self.tried.get(&text) {
            Some(known) => *known,
            None if self.live.get().calls >= MAX_CALLS || has_new_fault() => false,
            None => self.ask(candidate).await?,
        };
        self.tried.insert(text, is_rejected);
        if is_rejected {
            self.removed = removed;
        }
        Ok(is_rejected)
    }

    async fn send(&self, call: &Call, patiently: bool) -> Result<Run, Stop> {
        let (sent, attempts) = if patiently {
            self.runner.send_patiently(self.target, call).await?
        } else {
            (self.runner.send(self.target, call).await?, 1)
        };
        self.live.update(|shrink| {
            shrink.calls += attempts as usize;
            shrink.status = format!("Call {}…", shrink.calls);
        });
        Ok(sent.run)
    }

    async fn ask(&mut self, candidate: Value) -> Result<bool, Stop> {
        let call = with_schema(self.call, candidate.clone());
        let mut run = self.send(&call, false).await?;
        // Only a gateway's 502 can be a rejection in disguise; other passing faults are waited out.
        if let Some(failure) = run
            .failure
            .as_ref()
            .filter(|failure| failure.transient && !run.is_bare_502())
        {
            self.runner
                .pause(retry_delay(failure, 1).min(LONGEST_RETRY_DELAY))
                .await?;
            run = self.send(&call, true).await?;
        }
        let mut cause = run.cause();
        if run.is_bare_502() {
            if self.control.is_none() {
                self.control = Some(
                    self.send(&with_schema(self.call, trivial_schema()), false)
                        .await?,
                );
            }
            cause = self
                .control
                .as_ref()
                .and_then(|control| warm::infer(&run, control, &call).cause);
        } else if run.failure.as_ref().is_some_and(|failure| {
            failure.cause == Cause::Other && failure.status == Some(400) && failure.blamed.is_none()
        }) {
            // A 400 that gives no reason is the schema's fault if a trivial schema passes.
            if self.control.is_none() {
                self.control = Some(
                    self.send(&with_schema(self.call, trivial_schema()), true)
                        .await?,
                );
            }
            cause = self
                .control
                .as_ref()
                .filter(|control| control.status() == 200)
                .map(|_| Cause::SchemaRejected)
                .or(cause);
        }
        self.saw_timeout |= cause == Some(Cause::Timeout);
        match cause {
            Some(Cause::SchemaRejected) => {
                let message = run
                    .failure
                    .map(|failure| failure.message)
                    .unwrap_or_default();
                self.live
                    .update(|shrink| (shrink.schema, shrink.message) = (Some(candidate), message));
                Ok(true)
            }
            Some(Cause::Timeout) => Ok(false),
            None if run.status() == 200 => Ok(false),
            _ => Err(Stop::Setup(format!(
                "Stopped, since this is no verdict on the schema. {} {}",
                run.judgement.explanation, run.judgement.next_step
            ))),
        }
    }
}

/// `value` without what `gone` points to, and without the `required` names of removed fields.
fn without(value: &Value, at: &str, gone: &HashSet<&str>) -> Value {
    let kept = |segment: &str, child: &Value| {
        let here = pointer::join(at, segment);
        (!gone.contains(here.as_str())).then(|| without(child, &here, gone))
    };
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| kept(&index.to_string(), item))
            .collect(),
        Value::Object(members) => {
            let mut result: Value = members
                .iter()
                .filter_map(|(key, child)| Some((key.clone(), kept(key, child)?)))
                .collect();
            if result.list("required").iter().any(Value::is_string) {
                let is_kept = |name: &&str| {
                    !gone.contains(pointer::join(&format!("{at}/properties"), name).as_str())
                };
                result["required"] = value.required().filter(is_kept).collect();
            }
            for section in ["$defs", "definitions"] {
                if let Value::Object(members) = &mut result
                    && members.get(section).is_some_and(|left| {
                        left.as_object().is_some_and(serde_json::Map::is_empty)
                            && *left != value[section]
                    })
                {
                    members.shift_remove(section);
                }
            }
            result
        }
        scalar => scalar.clone(),
    }
}
