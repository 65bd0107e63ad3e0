//! Asks a second model for descriptions and an instruction that would have avoided some failures.

use serde_json::{Map, Value, json};

use super::moves::Challenge;
use super::setup::Setup;
use super::variant::{Part, Variant};
use crate::lab::prepare::{Job, Spec, prepare_on};
use crate::lab::{Runner, probes};
use crate::provider::target::Target;
use crate::run::Verdict;
use crate::schema::Schema;
use crate::schema::text::{self, shorten};
use crate::schema::view::SchemaView;
use crate::wire::{Message, Role};
use crate::workspace::LabFile;

const TASK: &str = "Another model fills in a JSON Schema from texts, and got the cases below wrong. Write a short \
    description of each field, and one short instruction, that would get such cases right. State general rules, and \
    do not repeat these cases' values. Leave a text empty where you have nothing to add.";
const MOST_FIELDS: usize = 20;
const LONGEST_DESCRIPTION: usize = 240;
const LONGEST_INSTRUCTION: usize = 1200;

/// `failures` are cases with the answers that they got. Gives a challenge for the descriptions and one for the instruction.
pub async fn ask(
    runner: &Runner,
    setup: &Setup,
    writer: &Target,
    best: &Variant,
    failures: &[(usize, String)],
) -> Result<Vec<Challenge>, String> {
    let is_open = |pointer: &str| {
        setup
            .schema
            .value()
            .pointer(pointer)
            .is_some_and(|own| own.is_object() && !own.has("$ref"))
    };
    let fields = setup
        .places
        .all
        .iter()
        .filter(|place| place.is_property && is_open(&place.pointer))
        .take(MOST_FIELDS);
    let descriptions: Map<String, Value> = fields
        .map(|place| (place.field.clone(), json!({"type": "string"})))
        .collect();
    let form = probes::closed(
        json!({"descriptions": probes::closed(descriptions.into()), "instruction": {"type": "string"}}),
    );

    let present = best.spec(setup);
    let instructions = present
        .lab
        .request
        .messages
        .iter()
        .filter(|message| message.role.is_instruction())
        .map(Message::text);
    let failure = |(index, answer): &(usize, String)| {
        let case = &setup.cases[*index];
        json!({"text": shorten(&case.text(), 800), "expected": shorten(&json!(case.expect).to_string(), 500), "given": shorten(answer, 500)})
    };
    let brief = json!({
        "instructions": instructions.collect::<Vec<_>>(),
        "schema": present.schema.as_ref().map(Schema::value),
        "failures": failures.iter().map(failure).collect::<Value>(),
    });
    let mut lab = LabFile::default();
    lab.request.messages = vec![Message::new(Role::System, TASK)];
    let spec = Spec {
        name: "tuning".into(),
        file: None,
        schema: Some(Schema::new(form)),
        lab,
        case: None,
        prompt: Some(brief.to_string()),
        project: None,
    };
    let mut call = prepare_on(writer.clone(), &spec, Job::Send)
        .and_then(|prepared| prepared.single())
        .map_err(|error| error.to_string())?;
    call.keep = setup.draft.template.keep;
    let run = runner
        .send_patiently(writer, &call)
        .await
        .map_err(|stop| stop.to_string())?
        .0
        .run;
    if run.verdict() != Verdict::Valid {
        return Err(run.judgement.explanation);
    }

    let answer = text::parse_value(run.answer()).unwrap_or_default();
    let written = |value: &Value, longest| {
        value
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .map(|text| shorten(text, longest))
    };
    let mut described = best.clone();
    for (field, value) in answer["descriptions"].as_object().into_iter().flatten() {
        described
            .descriptions
            .extend(written(value, LONGEST_DESCRIPTION).map(|text| (field.clone(), text)));
    }
    let instructed = Variant {
        instruction: written(&answer["instruction"], LONGEST_INSTRUCTION)
            .unwrap_or(best.instruction.clone()),
        ..best.clone()
    };
    Ok(vec![
        Challenge {
            what: "the writer's descriptions".into(),
            part: Part::Descriptions,
            variant: described,
        },
        Challenge {
            what: "the writer's instruction".into(),
            part: Part::Instruction,
            variant: instructed,
        },
    ])
}
