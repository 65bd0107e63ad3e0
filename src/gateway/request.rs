//! A call, as a front or an experiment hands it to the gateway.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::judge::rules::Rules;
use crate::provider::target::Target;
use crate::run::{Batch, Case, EvaluationId};
use crate::schema::Schema;
use crate::schema::fix::Adapted;
use crate::score::Expectations;
use crate::wire::Request;

pub const DEFAULT_TIME_BUDGET: Duration = Duration::from_secs(60);
pub const MAX_TIME_BUDGET: Duration = Duration::from_secs(24 * 60 * 60);

/// One request, and how to judge its answer.
#[derive(Clone)]
pub struct Call {
    pub name: String,
    /// The schema's file, if it has one.
    pub file: Option<PathBuf>,
    pub request: Request,
    /// What to check the answer against, where the request itself carries no schema.
    pub schema: Option<Schema>,
    pub rules: Rules,
    /// How the values that its input expects are read, if the answer is to be held to them.
    pub expectations: Option<Arc<Expectations>>,
    /// The stored evaluation that it is for, and the index of its case there.
    pub evaluation: Option<(EvaluationId, usize)>,
    /// What was put into the messages. Without it, the input is the last user message.
    pub input: Option<Arc<Case>>,
    /// Send this in place of the request's schema, and map the answer back.
    pub adapted: Option<Arc<Adapted>>,
    pub time_budget: Duration,
    pub keep: bool,
    pub batch: Option<Batch>,
    pub local: LocalOptions,
    /// What was changed or left unused in making it. The run starts with these.
    pub notes: Vec<String>,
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
            file: None,
            request,
            expectations: None,
            evaluation: None,
            schema: None,
            rules: Rules::default(),
            input: None,
            adapted: None,
            time_budget: DEFAULT_TIME_BUDGET,
            keep: true,
            batch: None,
            local: LocalOptions::default(),
            notes: Vec::new(),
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
