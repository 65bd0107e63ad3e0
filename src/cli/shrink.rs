//! `shrink`.

use serde_json::json;

use super::arguments;
use super::experiment::begin;
use super::input::{Input, project_of};
use super::output::remarks;
use super::session::Session;
use super::status::{Error, Outcome, Status};
use super::writes::{self, Delivery};
use crate::lab::report::Subject;
use crate::lab::shrink::{self, Shrink};
use crate::lab::{Job, Live, Stop};
use crate::schema::text::counted;
use crate::schema::{pointer, print};

pub async fn run(arguments: &arguments::Shrink, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.call, session.out);
    if flags.request.adapt {
        return Err(Error::Usage(
            "shrink takes no --adapt: it looks for the fault in the schema as it is written."
                .into(),
        ));
    }
    writes::check(flags.report.as_deref(), &writes::inputs_of(&flags.file))?;
    let input = Input::read(
        &project_of(&flags.file)?,
        &flags.file,
        &flags.request,
        Job::Shrink,
    )?;
    let prepared = input
        .routes(flags, &[], session, Job::Shrink)
        .await?
        .remove(0);
    let (target, call) = (&prepared.target, &prepared.any_call());
    let (work, most) = (
        format!("Up to {} calls", shrink::MAX_CALLS),
        shrink::most_cost_of(target, call)?,
    );
    let Some(runner) = begin(
        session,
        &arguments.spend,
        &[target],
        &call.notes,
        &work,
        most,
    )
    .await?
    else {
        return Ok(Status::Ok);
    };
    let live = Live::new(Shrink::new(target, call), move |found: &Shrink| {
        out.progress(&found.status, false)
    });
    shrink::run(&runner, target, call, &live).await;
    let found = live.get();
    if let (None, Some(Stop::Setup(why))) = (&found.schema, &found.stop) {
        return Err(Error::Usage(why.clone()));
    }
    let mut delivery = Delivery::new(session);
    delivery.report(flags.report.as_deref(), || {
        Subject::Shrink(Box::new(found.clone()))
    });
    let document = || {
        json!({
            "schema": found.schema,
            "calls": found.calls,
            "pointers": found.pointers,
            "message": found.message,
            "status": found.status,
            "partial": !found.is_complete,
            "notes": found.notes,
        })
    };
    delivery.print(Status::passed_if(found.is_complete), document, || {
        for_people(&found)
    })
}

fn for_people(found: &Shrink) -> String {
    let mut text = String::new();
    if let Some(schema) = &found.schema {
        text += &format!(
            "{}\n\nThe provider says: {}\n",
            print::pretty(schema),
            found.message
        );
    }
    for at in &found.pointers {
        text += &format!("Look at {}\n", pointer::display(at));
    }
    text + &format!(
        "{} ({})\n{}",
        found.status,
        counted(found.calls, "call"),
        remarks([], &found.notes)
    )
}
