//! `send`.

use serde_json::{Value, json};

use super::arguments;
use super::input::{Input, project_of};
use super::session::Session;
use super::status::{Outcome, Status};
use super::verdict::{details, problems};
use super::writes::{self, Delivery};
use crate::gateway::Progress;
use crate::lab::report::Subject;
use crate::lab::{Job, NotReady};
use crate::run::{Money, Purse, Run, Verdict, duration};
use crate::schema::pointer;
use crate::schema::text::{counted, shorten};
use crate::score::{Grounder, Presence};
use crate::source::Kind;

pub async fn run(arguments: &arguments::Send, session: &Session) -> Outcome {
    let (flags, out, gateway) = (&arguments.call, session.out, &session.gateway);
    writes::check(flags.report.as_deref(), &writes::inputs_of(&flags.file))?;
    let input = Input::read(
        &project_of(&flags.file)?,
        &flags.file,
        &flags.request,
        Job::Send,
    )?;
    let prepared = input
        .routes(flags, &[], session, Job::Send)
        .await?
        .remove(0);
    let target = &prepared.target;
    let sent = if let Some((body, refusal)) = input.refused {
        gateway
            .refuse_body(target, &prepared.template, body, refusal)
            .await
    } else {
        let call = match prepared.single() {
            // A body with no message gets the gateway's 400, as a client would.
            Err(NotReady::NoPrompt) if input.kind == Kind::Request => prepared.template.clone(),
            other => other?,
        };
        let preparing = out.preparing();
        let on_progress = |progress: Progress| match progress {
            Progress::Preparing(stage) => preparing(stage),
            Progress::Sent { held } => out.progress(
                &format!("Sent to {}, holding {held}…", target.route.host()),
                false,
            ),
            Progress::Text(_) => {}
        };
        gateway
            .send(target, &call, &on_progress, &session.cancel)
            .await?
    };
    let run = sent.run;
    let mut delivery = Delivery::new(session);
    delivery.report(flags.report.as_deref(), || Subject::Runs(vec![run.clone()]));
    delivery.print(
        Status::passed_if(run.verdict() == Verdict::Valid),
        || document(&run),
        || for_people(&run),
    )
}

/// The pointers of the answer's values that its input does not have.
fn not_in_input(run: &Run) -> Vec<String> {
    Grounder::new(run.schema.as_ref())
        .of_run(run)
        .into_iter()
        .filter(|(_, presence)| *presence == Presence::Missing)
        .map(|(at, _)| at)
        .collect()
}

fn document(run: &Run) -> Value {
    let (cost, timing, usage) = (&run.cost, &run.timing, run.cost.usage);
    let adaptation = run.adaptation.as_ref().map(|adaptation| {
        let raw_verdict = if adaptation.raw_violations.is_empty() { Verdict::Valid } else { Verdict::Invalid };
        json!({"changes": adaptation.changes, "raw_verdict": raw_verdict, "raw_problems": adaptation.raw_violations})
    });
    json!({
        "status": run.status(),
        "verdict": run.verdict(),
        "explanation": run.judgement.explanation,
        "next_step": run.judgement.next_step,
        "answer": (run.status() == 200).then(|| run.answer()),
        "calls": run.reply.tool_calls().map(|call| json!({"name": call.name, "arguments": call.arguments})).collect::<Value>(),
        "body": run.body(),
        "finish_reason": run.finish_reason(),
        "provider_stop_reason": run.reply.stop_reason,
        "cause": run.cause(),
        "provider_status": run.failure.as_ref().and_then(|failure| failure.status),
        "provider_message": run.failure.as_ref().map(|failure| &failure.message),
        "problems": problems(&run.judgement),
        "not_in_input": not_in_input(run),
        "warnings": run.judgement.warnings,
        "skipped_rules": run.judgement.skipped_rules,
        "notes": run.notes,
        "adapted": adaptation,
        "route": run.route,
        "tokens": {
            "input": usage.map(|usage| usage.input),
            "output": usage.map(|usage| usage.output),
            "schema": cost.schema_tokens,
            "cached": usage.map(|usage| usage.cache_read),
            "reasoning": if run.reply.has_uncounted_reasoning() { None } else { usage.map(|usage| usage.reasoning) },
            "basis": usage.map(|_| cost.basis),
        },
        "wallet": {
            "held_usd": cost.held.usd(),
            "charged_usd": cost.charged.usd(),
            "possibly_billed_usd": cost.possibly_billed.usd(),
            "practice": run.route.backend.purse() == Purse::Practice,
        },
        "timing": {
            "total_ms": timing.total_ms,
            "first_token_ms": timing.first_token_ms,
            "compile_ms": timing.compile.ms(),
            "compile": timing.compile,
            "first_use": timing.first_use,
        },
    })
}

fn for_people(run: &Run) -> String {
    let (cost, timing, judgement) = (&run.cost, &run.timing, &run.judgement);
    let mut text = if run.answer().is_empty() {
        String::new()
    } else {
        format!("{}\n\n", run.answer())
    };
    text += &format!(
        "{} ({}): {}\n{}",
        run.headline(),
        run.verdict().id(),
        judgement.explanation,
        details(judgement)
    );
    let mut line = |label: &str, value: String| text.push_str(&format!("  {label:<8} {value}\n"));
    if run.verdict() != Verdict::Valid {
        line("next", judgement.next_step.clone());
    }
    let missing = not_in_input(run);
    if !missing.is_empty() {
        line(
            "hint",
            format!("not in the input: {}", shorten(&missing.join(", "), 300)),
        );
    }
    let stop_reason = run.reply.stop_reason.as_deref().unwrap_or("none");
    let finish = run
        .finish_reason()
        .map(|reason| format!(", finish_reason {} (provider: {stop_reason})", reason.id()));
    line(
        "status",
        format!(
            "{}{}",
            run.status(),
            finish
                .or(run.cause().map(|cause| format!(", cause {}", cause.id())))
                .unwrap_or_default()
        ),
    );
    line(
        "route",
        format!("{} at {}", run.route.label(), run.route.host()),
    );
    if timing.call_ms.is_some() {
        let first = timing
            .first_token_ms
            .map(|ms| format!(", first token after {}", duration(ms)))
            .unwrap_or_default();
        line(
            "time",
            format!(
                "{}{first} ({})",
                duration(timing.total_ms),
                run.route.backend.time_basis().id()
            ),
        );
        line("compile", timing.compile.to_string());
        if let Some(usage) = cost.usage {
            let schema = cost.schema_tokens.unwrap_or(0);
            line(
                "tokens",
                format!(
                    "{} in, {} out ({}); about {schema} are schema",
                    usage.input,
                    usage.output,
                    cost.basis.id()
                ),
            );
        }
        let unbilled = (cost.possibly_billed > Money::ZERO)
            .then(|| format!("; about {} possibly billed", cost.possibly_billed));
        let wallet = run.route.backend.purse().label().to_lowercase();
        line(
            "cost",
            format!(
                "{} of {} held in the {wallet}{}",
                cost.charged,
                cost.held,
                unbilled.unwrap_or_default()
            ),
        );
    }
    if let Some(adaptation) = &run.adaptation {
        for change in &adaptation.changes {
            line(
                "adapted",
                format!("{}: {}", pointer::display(&change.pointer), change.summary),
            );
        }
        line(
            "raw",
            format!(
                "as it came, the answer breaks your schema in {}",
                counted(adaptation.raw_violations.len(), "place")
            ),
        );
    }
    for note in &run.notes {
        line("note", note.clone());
    }
    text
}
