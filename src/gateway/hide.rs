//! Takes every known key out of a run, before it is shown or stored.

use std::borrow::Cow;

use crate::provider::keys::{HIDDEN, Secrets};
use crate::run::Run;
use crate::schema::{Schema, text};

/// A key that was echoed in pieces, or escaped, shows only once the reply is put together.
/// This comes before judging, whose messages quote the answer and may cut a key in half.
pub fn in_reply(run: &mut Run, secrets: &Secrets) {
    let message = run.failure.iter_mut().map(|failure| &mut failure.message);
    let mut was_repeated = false;
    for text in run.reply.written_mut().chain(message) {
        was_repeated |= secrets.hide_in(text);
    }
    if was_repeated {
        run.raw_reply = "The raw reply is not kept, because it repeats a key.".into();
        run.trace.clear();
    }
    if run.reply.written().any(|text| text.contains(HIDDEN))
        && (was_repeated || !run.route.backend.is_in_process())
    {
        run.notes.push(
            "The answer repeated a key, which was hidden before the answer was judged.".into(),
        );
    }
}

pub fn in_request(run: &mut Run, secrets: &Secrets) {
    if secrets.hide_in(&mut run.request) {
        run.notes.push(format!(
            "The request holds one of your keys. It is shown and kept with {HIDDEN} in its place."
        ));
    }
    let judgement = &mut run.judgement;
    let upstream = run
        .upstream
        .iter_mut()
        .flat_map(|upstream| [&mut upstream.body, &mut upstream.url]);
    let violations = judgement
        .violations
        .iter_mut()
        .map(|violation| &mut violation.message);
    let rules = judgement
        .rules
        .iter_mut()
        .flat_map(|rule| rule.problem.iter_mut().chain([&mut rule.name]));
    let plain = [
        &mut run.input,
        &mut run.route.model,
        &mut judgement.explanation,
    ];
    for text in plain
        .into_iter()
        .chain(&mut run.prompt)
        .chain(&mut run.input_texts)
        .chain(upstream)
        .chain(violations)
        .chain(rules)
        .chain(&mut judgement.skipped_rules)
        .chain(&mut run.notes)
        .chain(
            run.rules
                .iter_mut()
                .flat_map(|rule| [&mut rule.name, &mut rule.expression]),
        )
    {
        secrets.hide_in(text);
    }
    if let Some(expected) = &run.expected
        && let Ok(written) = serde_json::to_string(expected)
        && let Cow::Owned(hidden) = secrets.hide(&written)
    {
        run.expected = serde_json::from_str(&hidden).ok();
    }
    if let Some(Cow::Owned(hidden)) = run
        .schema
        .as_ref()
        .map(|schema| secrets.hide(schema.compact()))
    {
        run.schema = text::parse_value(&hidden).ok().map(Schema::new);
    }
}
