//! `send`.

use std::fmt::Write;

use serde_json::{Value, json};

use super::input::Input;
use super::{Error, Outcome, Session, arguments};
use crate::gateway::Progress;
use crate::lab::{self, report::Subject};
use crate::run::{Judgement, Money, Purse, Run, Verdict, duration};
use crate::schema::pointer;
use crate::schema::text::counted;

pub async fn run(arguments: &arguments::Send, session: &Session) -> Outcome {
    let flags = &arguments.call;
    let input = Input::read(&flags.file)?;
    let (target, call) = input.routes(flags, &[], session).await?.remove(0);
    let call = lab::with_first_case(call, &input.lab);
    let out = session.out;
    let mut sent = if let Some((body, refusal)) = input.refused {
        session.gateway.refuse_body(&target, &call, body, refusal)
    } else if !input.is_body
        && call.input.is_none()
        && (call.request.messages.is_empty() || lab::has_placeholder(&call))
    {
        return Err(Error::Usage(
            "There is no prompt. Give one with --prompt, or save one in the schema's .lab.json."
                .into(),
        ));
    } else {
        let preparing = out.preparing();
        let on_progress = |progress: Progress| match progress {
            Progress::Preparing(stage) => preparing(stage),
            Progress::Sent { held } => out.progress(
                &format!("Sent to {}, holding {held}…", target.route.host()),
                false,
            ),
            Progress::Text(_) => {}
        };
        session
            .gateway
            .send(&target, &call, &on_progress, &session.cancel)
            .await?
    };
    if let Some(named) = input
        .lab
        .model
        .filter(|named| input.is_body && *named != target.route.model)
    {
        sent.run.notes.push(format!(
            "Used the model {} in place of the body's {named}.",
            target.route.model
        ));
    }
    let run = sent.run;
    out.progress("", false);
    out.write_report(flags.report.as_deref(), || Subject::Runs(vec![run.clone()]))?;
    out.result(|| document(&run), || for_people(&run));
    Ok(run.verdict() == Verdict::Valid)
}

pub fn problems(judgement: &Judgement) -> Value {
    let schema_pointers = judgement
        .violations
        .iter()
        .map(|each| Some(&each.schema_pointer))
        .chain(std::iter::repeat(None));
    let all = judgement.problems().into_iter().zip(schema_pointers);
    all.map(|((pointer, message), schema)| json!({"pointer": pointer, "message": message, "schema_pointer": schema})).collect()
}

/// The lines under a verdict: each violation, failed rule and warning.
pub fn details(judgement: &Judgement) -> String {
    let violations = judgement.violations.iter().map(|each| {
        format!(
            "  {}: {} (schema {})\n",
            pointer::display(&each.pointer),
            each.message,
            each.schema_pointer
        )
    });
    let rules = judgement.rules.iter().filter_map(|rule| {
        Some(format!(
            "  rule {}: {}\n",
            rule.name,
            rule.problem.as_ref()?
        ))
    });
    violations
        .chain(rules)
        .chain(
            judgement
                .warnings
                .iter()
                .map(|warning| format!("  warning: {warning}\n")),
        )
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
        "body": run.body(),
        "finish_reason": run.finish_reason(),
        "provider_stop_reason": run.reply.stop_reason,
        "cause": run.cause(),
        "provider_status": run.failure.as_ref().and_then(|failure| failure.status),
        "provider_message": run.failure.as_ref().map(|failure| &failure.message),
        "problems": problems(&run.judgement),
        "warnings": run.judgement.warnings,
        "notes": run.notes,
        "adapted": adaptation,
        "route": run.route,
        "tokens": {
            "input": usage.map(|usage| usage.input),
            "output": usage.map(|usage| usage.output),
            "schema": cost.schema_tokens,
            "cached": usage.map(|usage| usage.cache_read),
            "reasoning": usage.map(|usage| usage.reasoning),
            "basis": usage.map(|_| cost.basis),
        },
        "wallet": {
            "held_usd": cost.held.usd(),
            "charged_usd": cost.charged.usd(),
            "possibly_billed_usd": cost.possibly_billed.usd(),
            "practice": run.route.wire.purse() == Purse::Practice,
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
    let _ = write!(
        text,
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
                run.route.wire.time_basis().id()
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
        let wallet = run.route.wire.purse().label().to_lowercase();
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
        adaptation.changes.iter().for_each(|change| {
            line(
                "adapted",
                format!("{}: {}", pointer::display(&change.pointer), change.summary),
            )
        });
        line(
            "raw",
            format!(
                "as it came, the answer breaks your schema in {}",
                counted(adaptation.raw_violations.len(), "place")
            ),
        );
    }
    run.notes.iter().for_each(|note| line("note", note.clone()));
    text
}
