//! The verdict on a reply: did it finish, does it parse, does it fit the schema, does it pass the rules.
//! No I/O. Nothing is `valid` unless there was something to check it against.

mod arithmetic;
mod check;
mod ending;
pub mod rules;

use crate::run::{Judgement, Verdict};
use crate::schema::Schema;
use crate::schema::fix::Adapted;
use crate::schema::text::{listed, shorten};
use crate::wire::{Format, Reply, ReplyAnswer, Request, ToolChoice};
use check::malformed;
pub use check::{Judged, Standard};

/// What was asked for.
pub struct Brief<'a> {
    /// As the user wrote it, with their own schemas.
    pub request: &'a Request,
    /// For the answer that the request is about.
    pub standard: Standard<'a>,
    /// What went upstream in place of the request's answer schema.
    pub adapted: Option<&'a Adapted>,
    pub output_limit: u32,
}

/// Judges each answer in `reply`. The first with the worst verdict speaks for all.
pub fn reply(reply: &Reply, brief: &Brief) -> Judged {
    if let Some(judgement) = ending::unfinished(reply, brief.output_limit) {
        return judgement.into();
    }
    let answers = reply.answers();
    let mut warnings = indexmap::IndexSet::new();
    let mut each: Vec<Judged> = Vec::new();
    for (index, answer) in answers.iter().enumerate() {
        let mut judged = brief.judge(*answer);
        judged.judgement.answer_index = index;
        warnings.extend(std::mem::take(&mut judged.judgement.warnings));
        each.push(judged);
    }
    let worst = each
        .into_iter()
        .min_by_key(|judged| judged.judgement.verdict);
    let mut worst = worst.expect("a reply has at least one answer");
    let judgement = &mut worst.judgement;
    let index = judgement.answer_index;
    if answers.len() > 1 {
        let which = match judgement.verdict {
            Verdict::Valid => format!("Each of {} calls", answers.len()),
            _ => format!("Call {} of {}", index + 1, answers.len()),
        };
        judgement.explanation = format!("{which}: {}", judgement.explanation);
    }
    if judgement.verdict == Verdict::Malformed
        && check::breaks_off(answers[index].text)
        && let Some(truncated) = ending::cut_at_the_limit(reply, brief.output_limit)
    {
        *judgement = Judgement {
            answer_index: index,
            ..truncated
        };
    }
    if reply.broken && judgement.verdict != Verdict::Truncated {
        let reason = reply.stop_reason.as_deref().unwrap_or_default();
        let reported = format!(
            "The provider reports broken output ({reason}), although finish_reason is stop."
        );
        *judgement = Judgement {
            answer_index: index,
            violations: std::mem::take(&mut judgement.violations),
            ..malformed(&reported)
        };
    }
    warnings.extend(brief.warnings_on_calls(reply, answers.len()));
    judgement.warnings = warnings.into_iter().collect();
    worst
}

impl Brief<'_> {
    fn warnings_on_calls(&self, reply: &Reply, answers: usize) -> Vec<String> {
        let mut warnings = Vec::new();
        let has_calls = reply.tool_calls().next().is_some();
        if has_calls && self.request.format.named().is_some() && !reply.text().trim().is_empty() {
            warnings
                .push("The reply has text beside its calls. Only the calls were judged.".into());
        }
        if answers > 1
            && self.request.extras.other.get("parallel_tool_calls") == Some(&false.into())
        {
            warnings
                .push("The reply has several calls, although parallel_tool_calls is false.".into());
        }
        warnings
    }

    fn judge(&self, answer: ReplyAnswer) -> Judged {
        let schema = match self.schema_for(answer) {
            Ok(schema) => schema,
            Err(fault) => return malformed(&fault).into(),
        };
        let own = self.standard.schema;
        let is_about_another_tool = own.is_some() && schema != own;
        let standard = Standard {
            schema,
            is_for_rules: !is_about_another_tool,
            ..self.standard
        };
        if schema.is_none() && self.request.format == Format::Text && !check::is_json(answer.text) {
            return standard.nothing_to_check("The answer is text").into();
        }
        let adapted = self
            .request
            .answer_schema()
            .is_some_and(|sent| Some(&sent.schema) == schema);
        match self.adapted {
            Some(adaptation) if adapted => standard.judge_adapted(answer.text, adaptation),
            _ => standard.judge(answer.text).into(),
        }
    }

    /// The schema that `answer` has to fit, or else why it should not have come in this form at all.
    fn schema_for(&self, answer: ReplyAnswer) -> Result<Option<&Schema>, String> {
        let extras = &self.request.extras;
        let Some(called) = answer.function else {
            return match &extras.tool_choice {
                Some(ToolChoice::Function(name)) => Err(format!(
                    "The model answered in text, and did not call the function {name}."
                )),
                Some(ToolChoice::Required) => Err(
                    "The model answered in text, and did not call a function as required.".into(),
                ),
                _ => Ok(self.standard.schema),
            };
        };
        let shown = shorten(called, 80);
        match &extras.tool_choice {
            Some(ToolChoice::Function(forced)) if forced != called => {
                return Err(format!(
                    "The model called {shown:?}, although {forced} was forced."
                ));
            }
            Some(ToolChoice::None) => {
                return Err(format!(
                    "The model called {shown:?}, although tool_choice is none."
                ));
            }
            _ => {}
        }
        match extras.tools.iter().find(|tool| tool.name == called) {
            Some(tool) => Ok(Some(&tool.schema)),
            None if extras.tools.is_empty() => Err(format!(
                "The model called {shown:?}, although it was given no tools."
            )),
            None => Err(format!(
                "The model called {shown:?}, which is not among {}.",
                listed(extras.tools.iter().map(|tool| &tool.name))
            )),
        }
    }
}
