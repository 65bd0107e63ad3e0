//! What the commands that make many calls have in common.

use serde_json::json;

use super::arguments::SpendFlags;
use super::{Error, Session};
use crate::gateway::Call;
use crate::lab::{self, Runner, Stop};
use crate::provider::target::Target;
use crate::run::Money;

/// Says what the work can cost. Unless this is a dry run, checks the keys and gives the runner.
pub async fn begin(
    session: &Session,
    flags: &SpendFlags,
    routes: &[(Target, Call)],
    work: &str,
    most: Money,
) -> Result<Option<Runner>, Error> {
    let (out, max_spend) = (
        session.out,
        flags.max_spend.unwrap_or(lab::DEFAULT_MAX_SPEND),
    );
    let mut hosts: Vec<String> = routes.iter().map(|route| route.0.route.host()).collect();
    hosts.dedup();
    let practice = if routes
        .iter()
        .all(|route| route.0.route.wire.is_in_process())
    {
        " of practice money"
    } else {
        ""
    };
    let plan = format!(
        "{work} to {}: at most {}{practice} (spending limit {max_spend}).",
        hosts.join(", "),
        most.min(max_spend)
    );
    if flags.dry_run {
        let document = json!({"dry_run": true, "worst_case_usd": most.usd(), "max_spend_usd": max_spend.usd(), "hosts": hosts});
        out.result(
            || document,
            || format!("{plan} With no limit, {most}. Nothing was sent."),
        );
        return Ok(None);
    }
    for (target, _) in routes {
        target.credentials().await?;
    }
    out.note(&plan);
    let preparing = out.preparing();
    Ok(Some(Runner::new(
        session.gateway.clone(),
        max_spend,
        session.cancel.clone(),
        move |stage| stage.into_iter().for_each(&preparing),
    )))
}

pub fn could_run(stop: Option<&Stop>) -> Result<(), Error> {
    if let Some(Stop::Setup(why)) = stop {
        Err(Error::Usage(why.clone()))
    } else {
        Ok(())
    }
}

pub fn needs_sent_schema(call: &Call) -> Result<(), Error> {
    call.sent_schema().map(drop).ok_or_else(|| {
        Error::Usage(
            "This needs the format json_schema or tool, since the others send no schema.".into(),
        )
    })
}
