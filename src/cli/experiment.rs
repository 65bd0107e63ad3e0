//! What the commands that make many calls have in common.

use serde_json::json;

use super::arguments::SpendFlags;
use super::output::remarks;
use super::session::Session;
use super::status::Error;
use crate::lab::{self, Runner};
use crate::provider::target::Target;
use crate::run::{Money, Purse};

/// Says what the work can cost. Unless this is a dry run, checks the keys and gives the runner.
pub async fn begin(
    session: &Session,
    flags: &SpendFlags,
    targets: &[&Target],
    notes: &[String],
    work: &str,
    most: Money,
) -> Result<Option<Runner>, Error> {
    let is_practice = targets
        .iter()
        .all(|target| target.route.backend.is_in_process());
    let limit = lab::limit_for(
        flags.max_spend,
        if is_practice {
            Purse::Practice
        } else {
            Purse::Real
        },
    );
    let (out, max_spend) = (session.out, limit.unwrap_or(Money::MAX));
    let mut hosts: Vec<String> = targets.iter().map(|target| target.route.host()).collect();
    hosts.dedup();
    let practice = if is_practice {
        " of practice money"
    } else {
        ""
    };
    let limit_text = limit
        .map(|limit| format!(" (spending limit {limit})"))
        .unwrap_or_default();
    let plan = format!(
        "{work} to {}: at most {}{practice}{limit_text}.",
        hosts.join(", "),
        most.min(max_spend)
    );
    if flags.dry_run {
        let document = json!({"dry_run": true, "worst_case_usd": most.usd(), "max_spend_usd": limit.map(Money::usd), "hosts": hosts, "notes": notes});
        out.result(
            || document,
            || {
                let short = if most > max_spend {
                    ", so the limit may stop it before its end, or before its first call"
                } else {
                    ""
                };
                format!(
                    "{plan} With no limit, {most}{short}. Nothing was sent.\n{}",
                    remarks([], notes)
                )
            },
        )?;
        return Ok(None);
    }
    for target in targets {
        target.credentials().await?;
    }
    out.note(&plan);
    let preparing = out.preparing();
    Ok(Some(Runner::new(
        session.gateway.clone(),
        max_spend,
        session.cancel.clone(),
        move |stage| {
            if let Some(stage) = stage {
                preparing(stage);
            }
        },
    )))
}
