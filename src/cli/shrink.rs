//! `shrink`.

use serde_json::json;

use super::experiment::{begin, could_run, needs_sent_schema};
use super::input::Input;
use super::{Outcome, Session, arguments};
use crate::lab::report::Subject;
use crate::lab::shrink::{self, Shrink};
use crate::lab::{self, Live};
use crate::schema::text::counted;
use crate::schema::{pointer, print};

pub async fn run(arguments: &arguments::Shrink, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.call, session.out);
    let input = Input::read_schema(&flags.file)?;
    let routes = input.routes(flags, &[], session).await?;
    let (target, call) = (&routes[0].0, &lab::with_some_prompt(routes[0].1.clone()));
    needs_sent_schema(call)?;
    let work = format!("Up to {} calls", shrink::MAX_CALLS);
    let Some(runner) = begin(
        session,
        &arguments.spend,
        &routes,
        &work,
        shrink::most_cost_of(target, call)?,
    )
    .await?
    else {
        return Ok(true);
    };
    let live = Live::new(Shrink::new(target, call), move |it: &Shrink| {
        out.progress(&it.status, false)
    });
    shrink::run(&runner, target, call, &live).await;
    let found = live.get();
    if found.schema.is_none() {
        could_run(found.stop.as_ref())?;
    }
    out.progress("", false);
    out.write_report(flags.report.as_deref(), || Subject::Shrink(found.clone()))?;
    out.result(
        || json!({"schema": found.schema, "calls": found.calls, "pointers": found.pointers, "message": found.message, "status": found.status}),
        || {
            let schema = found.schema.as_ref().map(|schema| format!("{}\n\nThe provider says: {}\n", print::pretty(schema), found.message));
            let marks: String = found.pointers.iter().map(|at| format!("Look at {}\n", pointer::display(at))).collect();
            format!("{}{marks}{} ({})", schema.unwrap_or_default(), found.status, counted(found.calls, "call"))
        },
    );
    Ok(found.stop.is_none())
}
