//! A schema and its request, written for other tools.

use super::{Job, NotReady, Spec, prepare};
use crate::gateway::{Call, Plan};
use crate::provider::catalog::{Catalog, Choice};
use crate::provider::keys::HIDDEN;
use crate::provider::target::{KeySource, Target};
use crate::schema::export::{self, Code, Language, Lost};
use crate::schema::fix::Meaning;
use crate::schema::print;
use crate::wire::{Envelope, Request};

/// Where exported requests go when the schema's own provider runs in this process.
pub const FALLBACK_PROVIDER: &str = "openai";

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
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

impl Kind {
    pub fn is_request(self) -> bool {
        matches!(self, Self::Curl | Self::Chat | Self::Responses)
    }
}

/// `choice` is the schema's own route, which is what it is adapted to.
pub async fn export(
    kind: Kind,
    catalog: &Catalog,
    spec: &Spec,
    choice: &Choice,
) -> Result<Code, NotReady> {
    let own_preset = catalog.entry(&choice.provider).map(|(_, preset)| preset);
    let hosted = match own_preset {
        Ok(preset) if !preset.backend.is_in_process() => choice.clone(),
        Err(unknown) if kind == Kind::Curl => return Err(unknown.into()),
        // Code needs no route at all, so a teammate's provider that is not set up here must not stop it.
        other => Choice {
            dialect: match other {
                Ok(preset) if spec.lab.provider.is_some() => choice.dialect.or(preset.dialect),
                _ => choice.dialect,
            },
            model: if choice.model == spec.lab.model {
                None
            } else {
                choice.model.clone()
            },
            ..Choice::new(FALLBACK_PROVIDER, None)
        },
    };
    let mut spec = spec.clone();
    if !kind.is_request() {
        // Then nothing in the messages is a reason to refuse.
        spec.lab.request.messages.clear();
    }
    let prepared = prepare(catalog, &spec, &hosted, Job::Export).await?;
    let (target, call) = (&prepared.target, prepared.any_call());
    let schema = || {
        call.sent_schema()
            .or(call.schema.as_ref())
            .ok_or(NotReady::NoSchema)
    };
    let in_language = |language| {
        Ok::<_, NotReady>(export::code(
            schema()?.value(),
            &call.name,
            language,
            losses(&call),
        ))
    };
    let plain = |text: String| Code {
        text: text + "\n",
        lost: losses(&call),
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
    let mut code = match kind {
        Kind::Pydantic => in_language(Language::Pydantic)?,
        Kind::Zod => in_language(Language::Zod)?,
        Kind::Typescript => in_language(Language::TypeScript)?,
        Kind::Schema => plain(print::pretty(schema()?.value())),
        Kind::Chat => body(Envelope::Chat)?,
        Kind::Responses => body(Envelope::Responses)?,
        Kind::Curl => plain(curl(target, &Plan::new(target, &call)?)),
    };
    target.secrets().hide_in(&mut code.text);
    Ok(code)
}

/// What is gone from the schema before any language gets to see it.
fn losses(call: &Call) -> Vec<Lost> {
    let rounded = call.own_schema().into_iter().flat_map(|schema| {
        schema
            .rounded()
            .iter()
            .map(|number| Lost::digits(schema.value(), number))
    });
    let changes = call
        .adapted
        .iter()
        .flat_map(|adapted| &adapted.changes)
        .filter(|change| change.meaning != Meaning::Keeps);
    let adapted = changes.map(|change| Lost {
        pointer: change.pointer.clone(),
        keyword: "adapted".into(),
        how: Some(change.summary.clone()),
    });
    rounded.chain(adapted).collect()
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
    for name in target.sdk_header_names() {
        lines.push(secret(name, "", &name.to_uppercase().replace('-', "_")));
    }
    lines.push(format!(
        "  -d {}",
        quoted(&print::format(&plan.upstream.body, "  "))
    ));
    lines.join(" \\\n")
}
