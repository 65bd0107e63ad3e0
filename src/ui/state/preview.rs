//! What would happen if the request were sent now.

use super::document::DocumentId;
use super::snapshot::Snapshot;
use crate::engine::Presence;
use crate::gateway::{Gateway, Plan, Quote};
use crate::lab::{self, Job, NotReady, Prepared};
use crate::provider::target::KeySource;
use crate::run::{Price, Route, SchemaUsage, Upstream};

pub struct Preview {
    pub document: DocumentId,
    pub route: Option<Route>,
    pub price: Option<Price>,
    pub planned: Result<Planned, Obstacle>,
    /// The provider has to be set up before anything can be sent.
    pub needs_setup: bool,
    pub model: Presence,
    pub grammar: Grammar,
}

pub struct Planned {
    pub quote: Quote,
    pub upstream: std::sync::Arc<Upstream>,
    pub notes: Vec<String>,
}

pub enum Obstacle {
    NoInput,
    Other(String),
}

/// What this computer knows of the route's cache.
pub enum Grammar {
    /// No schema is sent, or history cannot say.
    Unknown,
    NeverSent,
    Sent(SchemaUsage),
}

impl Preview {
    pub async fn new(gateway: &Gateway, document: DocumentId, snapshot: &Snapshot) -> Self {
        let obstructed = |why: String, needs_setup| Self {
            document,
            route: None,
            price: None,
            planned: Err(Obstacle::Other(why)),
            needs_setup,
            model: Presence::Ready,
            grammar: Grammar::Unknown,
        };
        let spec = match snapshot.spec() {
            Ok(spec) => spec,
            Err(why) => return obstructed(why, false),
        };
        let catalog = match gateway.catalog() {
            Ok(catalog) => catalog,
            Err(error) => return obstructed(error.to_string(), true),
        };
        let prepared = match lab::prepare(&catalog, &spec, &snapshot.choice(), Job::Send).await {
            Ok(prepared) => prepared,
            Err(error) => {
                return obstructed(error.to_string(), matches!(error, NotReady::Setup(_)));
            }
        };
        let target = &prepared.target;
        Self {
            document,
            route: Some(target.route.clone()),
            price: target.price,
            planned: plan(&prepared),
            needs_setup: target.key == KeySource::Missing,
            model: gateway.presence(&target.route),
            grammar: grammar(gateway, &prepared),
        }
    }
}

fn plan(prepared: &Prepared) -> Result<Planned, Obstacle> {
    let call = prepared.single().map_err(|error| match error {
        NotReady::NoPrompt | NotReady::NoInput => Obstacle::NoInput,
        other => Obstacle::Other(other.to_string()),
    })?;
    let plan = Plan::new(&prepared.target, &call)
        .map_err(|refusal| Obstacle::Other(format!("This would be a 400: {refusal}")))?;
    Ok(Planned {
        quote: plan.quote,
        upstream: plan.upstream.into(),
        notes: plan.notes,
    })
}

fn grammar(gateway: &Gateway, prepared: &Prepared) -> Grammar {
    let Some(schema) = prepared.template.sent_schema() else {
        return Grammar::Unknown;
    };
    match gateway.history.usage(&prepared.target.route, schema) {
        Ok(Some(usage)) => Grammar::Sent(usage),
        Ok(None) => Grammar::NeverSent,
        Err(error) => {
            log::warn!("{error}");
            Grammar::Unknown
        }
    }
}
