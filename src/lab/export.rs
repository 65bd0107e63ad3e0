//! A schema and its request, written for other tools.

use super::with_some_prompt;
use crate::gateway::{Call, Plan};
use crate::provider::keys::HIDDEN;
use crate::provider::target::{KeySource, Target};
use crate::schema::export::{self, Code, Language};
use crate::schema::print;
use crate::wire::{BadRequest, Envelope, Request};

/// Where exported requests go when the schema's own provider runs in this process.
pub const FALLBACK_PROVIDER: &str = "openai";

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Kind {
    #[default]
    Pydantic,
    Zod,
    Typescript,
    Curl,
    Chat,
    Responses,
    /// The schema as it is sent: strict JSON, and adapted if that is on.
    Schema,
}

/// `target` is a hosted route.
pub fn export(kind: Kind, target: &Target, call: &Call) -> Result<Code, BadRequest> {
    let schema = call
        .sent_schema()
        .or(call.schema.as_ref())
        .ok_or_else(|| BadRequest::new("response_format", "holds no schema"));
    let plain = |text: String| Code {
        text: text + "\n",
        lost: Vec::new(),
    };
    let call = if call.request.input().is_empty() {
        let mut filled = with_some_prompt(call.clone());
        filled.request.max_tokens = call.request.max_tokens;
        filled
    } else {
        call.clone()
    };
    let body = |envelope| {
        let request = Request {
            envelope,
            ..call.sent_request(target)
        };
        request
            .check()
            .map(|()| plain(print::pretty(&request.body())))
    };
    match kind {
        Kind::Pydantic => Ok(export::code(
            schema?.value(),
            &call.name,
            Language::Pydantic,
        )),
        Kind::Zod => Ok(export::code(schema?.value(), &call.name, Language::Zod)),
        Kind::Typescript => Ok(export::code(
            schema?.value(),
            &call.name,
            Language::TypeScript,
        )),
        Kind::Schema => Ok(plain(print::pretty(schema?.value()))),
        Kind::Chat => body(Envelope::Chat),
        Kind::Responses => body(Envelope::Responses),
        Kind::Curl => Ok(plain(curl(target, &Plan::new(target, &call)?))),
    }
}

/// Inside single quotes a POSIX shell takes everything literally.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The provider's own request. Every secret is left to a variable.
fn curl(target: &Target, plan: &Plan) -> String {
    let key_variable = match &target.key {
        KeySource::Variable(name) => name,
        _ => target
            .preset
            .key_variables
            .first()
            .map_or("API_KEY", String::as_str),
    };
    let mut lines = vec![format!("curl {}", quoted(&plan.upstream.url))];
    let secret = |name: &str, prefix: &str, variable: &str| {
        let variable: String = variable
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || *c == '_')
            .collect();
        format!(
            "  -H {}\"${variable}\"",
            quoted(&format!("{name}: {prefix}"))
        )
    };
    let plain = plan
        .upstream
        .headers
        .iter()
        .filter(|(_, value)| !value.contains(HIDDEN));
    lines
        .extend(plain.map(|(name, value)| format!("  -H {}", quoted(&format!("{name}: {value}")))));
    if target.key != KeySource::None {
        let (name, prefix) = target.key_header();
        lines.push(secret(name, prefix, key_variable));
    }
    lines.extend(
        target
            .headers
            .iter()
            .map(|(name, variable)| secret(name, "", variable)),
    );
    lines.push(format!(
        "  -d {}",
        quoted(&print::format(&plan.upstream.body, "  "))
    ));
    lines.join(" \\\n")
}
