//! What an evaluation was run with: taking it down, telling two apart, and getting a lab file back.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::lab::prepare::Prepared;
use crate::provider::keys::Secrets;
use crate::run::{Case, Conditions, Evaluation};
use crate::schema::outline::Outline;
use crate::schema::text::{counted, listed};
use crate::schema::view::{SchemaView, hollow};
use crate::schema::{Schema, sha256};
use crate::wire::{Message, Role};
use crate::workspace::{Draft, LabFile};

/// For one run of each case.
pub fn of(prepared: &Prepared, schema: &Schema) -> Conditions {
    let call = &prepared.template;
    let conditions = Conditions {
        name: call.name.clone(),
        file: None,
        started: jiff::Timestamp::now(),
        batch: call.batch.map_or(0, |batch| batch.id),
        route: prepared.target.route.clone(),
        schema: schema.clone(),
        messages: call.request.messages.clone(),
        settings: settings_of(&prepared.draft),
        rules: call.rules.as_written(),
        matching: prepared.matching.clone(),
        repeat: 1,
        left_out: Vec::new(),
        is_check: false,
    };
    Conditions {
        file: call.file.clone(),
        ..hidden(&conditions, &prepared.target.secrets()).unwrap_or(conditions)
    }
}

/// A copy with its keys hidden, if it has any.
pub(super) fn hidden<T: Serialize + DeserializeOwned>(value: &T, secrets: &Secrets) -> Option<T> {
    let mut text = serde_json::to_string(value).ok()?;
    if secrets.hide_in(&mut text) {
        serde_json::from_str(&text).ok()
    } else {
        None
    }
}

/// Equal for evaluations that make the same calls and judge them alike. Labels may differ, since scores are derived.
pub fn fingerprint(evaluation: &Evaluation) -> String {
    let Conditions {
        route,
        schema,
        messages,
        settings,
        rules,
        repeat,
        left_out,
        ..
    } = &*evaluation.conditions;
    sha256(
        &json!([
            route.key(),
            schema.hash(),
            messages,
            settings,
            rules,
            repeat,
            left_out,
            Case::identities(&evaluation.cases)
        ])
        .to_string(),
    )
}

/// The lab file that would make the same calls, without its cases.
pub fn lab_of(conditions: &Conditions) -> LabFile {
    let draft: Draft = serde_json::from_value(conditions.settings.clone()).unwrap_or_default();
    LabFile {
        provider: Some(conditions.route.provider.clone()),
        model: Some(conditions.route.model.clone()),
        request: Draft {
            messages: conditions.messages.clone(),
            ..draft
        },
        rules: conditions.rules.clone(),
        matching: conditions.matching.clone(),
        ..LabFile::default()
    }
}

/// What is different in `after`, each in a few words.
pub fn differences(before: &Conditions, after: &Conditions) -> Vec<String> {
    let mut found = message_differences(&before.messages, &after.messages);
    if before.schema != after.schema {
        found.extend(schema_differences(
            before.schema.value(),
            after.schema.value(),
        ));
    }
    let settings = [before, after].into_iter().flat_map(|side| {
        side.settings
            .as_object()
            .into_iter()
            .flat_map(|members| members.keys())
    });
    let changed: IndexSet<&String> = settings
        .filter(|key| before.settings[key] != after.settings[key])
        .collect();
    found.extend(changed.into_iter().map(|key| format!("{key} changed")));
    if before.rules != after.rules {
        found.push("rules changed".into());
    }
    // A saved evaluation has no URL.
    let is_same_host = before.route.base_url.is_empty()
        || after.route.base_url.is_empty()
        || before.route.base_url == after.route.base_url;
    if (before.route.backend, &before.route.model) != (after.route.backend, &after.route.model)
        || !is_same_host
    {
        found.push("another route".into());
    }
    found
}

/// The parts of a lab file and its schema that are not what `conditions` were. Routes and cases are not looked at.
pub fn changed_parts(
    conditions: &Conditions,
    schema: Option<&Schema>,
    lab: &LabFile,
) -> Vec<&'static str> {
    let messages: Vec<Message> = lab
        .request
        .messages
        .iter()
        .filter(|message| !message.is_blank())
        .cloned()
        .collect();
    let parts = [
        ("schema", schema != Some(&conditions.schema)),
        ("messages", sent(&messages) != sent(&conditions.messages)),
        ("settings", settings_of(&lab.request) != conditions.settings),
        ("rules", lab.rules != conditions.rules),
    ];
    parts
        .into_iter()
        .filter(|(_, has_changed)| *has_changed)
        .map(|(name, _)| name)
        .collect()
}

/// How long a call may take changes no answer, so it is left out.
fn settings_of(draft: &Draft) -> Value {
    json!(Draft {
        messages: Vec::new(),
        time_budget_seconds: None,
        ..draft.clone()
    })
}

/// The messages, as far as they reach the model when a case is run.
fn sent(messages: &[Message]) -> Vec<Message> {
    crate::run::template::messages_for(messages, &Case::new("{{input}}"))
}

fn message_differences(before: &[Message], after: &[Message]) -> Vec<String> {
    let [before, after] = [before, after].map(sent);
    let of_role = |wanted: fn(Role) -> bool| {
        [&before, &after].map(|all| {
            all.iter()
                .filter(|message| wanted(message.role))
                .collect::<Vec<_>>()
        })
    };
    let mut found = Vec::new();
    match of_role(Role::is_instruction) {
        [old, new] if old == new => {}
        [old, _] if old.is_empty() => found.push("+ system message".into()),
        [_, new] if new.is_empty() => found.push("− system message".into()),
        _ => found.push("system message changed".into()),
    }
    let [old, new] = of_role(|role| role == Role::Assistant).map(|answers| answers.len());
    let [old_turns, new_turns] = of_role(|role| !role.is_instruction());
    if old != new {
        found.push(format!(
            "{} {}",
            if new > old { "+" } else { "−" },
            counted(new.abs_diff(old), "example")
        ));
    }
    if old_turns.last() != new_turns.last() {
        found.push("instruction changed".into());
    } else if old == new && old_turns != new_turns {
        found.push("examples changed".into());
    }
    found
}

fn schema_differences(before: &Value, after: &Value) -> Vec<String> {
    let (old, new) = (Outline::new(before), Outline::new(after));
    let name = |outline: &Outline, index| {
        outline
            .ancestors(index)
            .find_map(|place| place.name)
            .unwrap_or("the schema")
            .to_owned()
    };
    let mut earlier: HashMap<&str, usize> = old
        .places
        .iter()
        .enumerate()
        .map(|(index, place)| (place.pointer.as_str(), index))
        .collect();
    let mut groups: [IndexSet<String>; 5] = Default::default();
    let [added, removed, described, changed, reordered] = &mut groups;
    for (index, place) in new.places.iter().enumerate() {
        let Some(was) = earlier
            .remove(place.pointer.as_str())
            .map(|index| old.places[index].schema)
        else {
            if place.keyword == "properties" {
                added.insert(name(&new, index));
            }
            continue;
        };
        let constraints = |schema| {
            hollow(schema).map(|mut own| {
                own.retain(|key, _| {
                    !matches!(key.as_str(), "description" | "required" | "properties")
                });
                own
            })
        };
        let shared = |a: &'_ Value, b: &Value| -> Vec<String> {
            a.properties()
                .map(|(name, _)| name.clone())
                .filter(|name| b["properties"].has(name))
                .collect()
        };
        if was.description() != place.schema.description() {
            described.insert(name(&new, index));
        }
        if constraints(was) != constraints(place.schema) {
            changed.insert(name(&new, index));
        }
        if shared(was, place.schema) != shared(place.schema, was) {
            reordered.insert("fields".into());
        }
    }
    let mut gone: Vec<usize> = earlier
        .into_values()
        .filter(|index| old.places[*index].keyword == "properties")
        .collect();
    gone.sort_unstable();
    removed.extend(gone.into_iter().map(|index| name(&old, index)));
    let few = |names: &IndexSet<String>| {
        if names.len() > 3 {
            counted(names.len(), "field")
        } else {
            listed(names)
        }
    };
    let words = [
        ("+ ", ""),
        ("− ", ""),
        ("", " described"),
        ("", " changed"),
        ("", " reordered"),
    ];
    let found: Vec<String> = groups
        .iter()
        .zip(words)
        .filter(|(names, _)| !names.is_empty())
        .map(|(names, (start, end))| format!("{start}{}{end}", few(names)))
        .collect();
    if found.is_empty() {
        vec!["schema changed".into()]
    } else {
        found
    }
}

/// "+ 6 examples, city described", for a list in which `before` comes before it.
pub fn headline(before: Option<&Conditions>, after: &Conditions) -> String {
    match before.map(|before| differences(before, after)) {
        _ if after.is_check => "the failed cases again".into(),
        None => "the first".into(),
        Some(found) if found.is_empty() => "the same again".into(),
        Some(found) => found.join(", "),
    }
}
