//! Checks one JSON text against a schema and rules.

use serde::de::IgnoredAny;

use super::rules::{GiveUp, LONG_NUMBERS, Rules};
use crate::run::{Adaptation, Judgement, Verdict};
use crate::schema::answer::{Answer, Unreadable};
use crate::schema::fix::Adapted;
use crate::schema::text::{counted, listed};
use crate::schema::validate::{MAX_VIOLATIONS, Unchecked, check_is_meant};
use crate::schema::{Schema, pointer};

const MAX_ROUNDING_WARNINGS: usize = 5;

pub struct Judged {
    pub judgement: Judgement,
    pub adaptation: Option<Adaptation>,
}

impl From<Judgement> for Judged {
    fn from(judgement: Judgement) -> Self {
        Self {
            judgement,
            adaptation: None,
        }
    }
}

/// What an answer is held to.
#[derive(Clone, Copy)]
pub struct Standard<'a> {
    pub schema: Option<&'a Schema>,
    pub rules: &'a Rules,
    /// Without it, the rules that read `input` are named and not run.
    pub input: Option<&'a str>,
    /// Asked while a rule runs.
    pub give_up: GiveUp<'a>,
    /// False for a call to a function that the rules are not about.
    pub(super) is_for_rules: bool,
}

impl<'a> Standard<'a> {
    pub fn new(
        schema: Option<&'a Schema>,
        rules: &'a Rules,
        input: Option<&'a str>,
        give_up: GiveUp<'a>,
    ) -> Self {
        Self {
            schema,
            rules,
            input,
            give_up,
            is_for_rules: true,
        }
    }

    /// The verdict on `text`, as if a model had given it and stopped normally.
    pub fn judge(&self, text: &str) -> Judgement {
        match Answer::parse(text) {
            Ok(answer) => Judgement {
                warnings: self.warnings(&answer),
                ..self.verdict(&answer)
            },
            Err(why) => unreadable(text, &why),
        }
    }

    /// Maps an answer to the adapted schema back, and judges that.
    pub(super) fn judge_adapted(&self, text: &str, adapted: &Adapted) -> Judged {
        let answer = match Answer::parse(text) {
            Ok(answer) => answer,
            Err(why) => return unreadable(text, &why).into(),
        };
        let value = match answer.to_value() {
            Ok(value) => value,
            Err(too_many) => {
                return unchecked(&too_many, "Ask for less, or send the schema as it is.").into();
            }
        };
        let restored = adapted.restore(&value);
        let restored_text = (restored.value != value).then(|| restored.value.to_string());
        let mut judgement = match (&restored_text, answer.rounded_numbers.first()) {
            (None, _) => self.verdict(&answer),
            (Some(text), None) => self.judge(text),
            (Some(_), Some(number)) => {
                let why = format!(
                    "Mapping the answer back rounds the number at {}",
                    pointer::display(&number.pointer)
                );
                unchecked(&why, LONG_NUMBERS)
            }
        };
        judgement.warnings = self.warnings(&answer);
        judgement.warnings.extend(
            restored
                .repeated_keys
                .iter()
                .map(|key| repeated(&format!("{key:?}"))),
        );
        let raw_violations = self
            .schema
            .and_then(|schema| schema.check(&answer).ok())
            .unwrap_or_default();
        let adaptation = Adaptation {
            changes: adapted.changes.clone(),
            restored: restored_text,
            raw_violations,
        };
        Judged {
            judgement,
            adaptation: Some(adaptation),
        }
    }

    pub(super) fn nothing_to_check(&self, what_came: &str) -> Judgement {
        Judgement {
            skipped_rules: self.rules.names(),
            ..unchecked(
                &format!("{what_came}, and there is no schema to check it against"),
                "Give the schema as response_format, or as the parameters of a forced tool.",
            )
        }
    }

    fn verdict(&self, answer: &Answer) -> Judgement {
        let check =
            |schema: &Schema| check_is_meant(schema.value()).and_then(|()| schema.check(answer));
        let violations = match self.schema.map(check).transpose() {
            Ok(violations) => violations.unwrap_or_default(),
            Err(why @ Unchecked::Number(_)) => return unchecked(&why, LONG_NUMBERS),
            Err(why) => {
                return unchecked(
                    &why,
                    "Mend the schema: until then the answer is not known to be valid.",
                );
            }
        };
        if violations.is_empty() {
            return self.verdict_of_rules(answer);
        }
        let places = match violations.len() {
            MAX_VIOLATIONS => format!("{MAX_VIOLATIONS} places or more; only those are listed"),
            count => counted(count, "place"),
        };
        let next_step =
            "Check whether this route enforces those keywords, and validate in your own code too.";
        Judgement {
            violations,
            ..Judgement::new(
                Verdict::Invalid,
                format!("The answer breaks the schema in {places}."),
                next_step,
            )
        }
    }

    fn verdict_of_rules(&self, answer: &Answer) -> Judgement {
        let (rules, skipped_rules) = if self.is_for_rules {
            match self.rules.check(answer, self.input, self.give_up) {
                Ok(checked) => (checked.results, checked.skipped),
                Err(why) => return unchecked(&why, why.next_step()),
            }
        } else {
            (Vec::new(), self.rules.names())
        };
        if self.schema.is_none() && rules.is_empty() {
            return self.nothing_to_check("The answer is JSON");
        }
        let fits = if self.schema.is_some() {
            "Matches the schema"
        } else {
            "Has no schema to match"
        };
        let failed = rules.iter().filter(|rule| rule.problem.is_some()).count();
        let mut judgement = match (failed, rules.len()) {
            (0, 0) => Judgement::new(
                Verdict::Valid,
                format!("{fits}."),
                "Valid is not the same as right: try it on more cases.",
            ),
            (0, all) => Judgement::new(
                Verdict::Valid,
                format!("{fits} and passes {}.", counted(all, "rule")),
                "Try it on more cases.",
            ),
            _ => Judgement::new(
                Verdict::RuleFailed,
                format!("{fits}, but fails {}.", counted(failed, "rule")),
                "A schema cannot enforce this. State it in the prompt, and keep the check in your code.",
            ),
        };
        if !skipped_rules.is_empty() {
            let why = if self.is_for_rules {
                "for want of an input"
            } else {
                "since another function was called"
            };
            judgement.explanation += &format!(" Not run, {why}: {}.", listed(&skipped_rules));
        }
        Judgement {
            rules,
            skipped_rules,
            ..judgement
        }
    }

    fn warnings(&self, answer: &Answer) -> Vec<String> {
        let mut warnings = self
            .schema
            .map(Schema::unenforced)
            .unwrap_or_default()
            .to_vec();
        warnings.extend(answer.repeated_keys.iter().map(|at| repeated(at)));
        for number in answer.rounded_numbers.iter().take(MAX_ROUNDING_WARNINGS) {
            warnings.push(format!(
                "The number at {} is too long for 64 bits, so most programs will read it rounded.",
                pointer::display(&number.pointer)
            ));
        }
        warnings
    }
}

fn repeated(key: &str) -> String {
    format!("The key {key} is repeated; its last value counts.")
}

fn unchecked(why: &dyn std::fmt::Display, next_step: &str) -> Judgement {
    Judgement::new(Verdict::Unchecked, format!("{why}."), next_step)
}

pub(super) fn malformed(explanation: &str) -> Judgement {
    Judgement::new(
        Verdict::Malformed,
        explanation,
        "Parse defensively and retry in your code. If it repeats, this route does not enforce the schema.",
    )
}

pub(super) fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Whether `text` is the start of a JSON document.
pub(super) fn breaks_off(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
}

fn unreadable(text: &str, why: &Unreadable) -> Judgement {
    match why {
        Unreadable::HugeNumber(_) => unchecked(why, LONG_NUMBERS),
        Unreadable::TooDeep => unchecked(why, "Limit the schema's recursion."),
        Unreadable::Syntax(_) => malformed(&name_fault(text, why)),
    }
}

fn name_fault(text: &str, error: &Unreadable) -> String {
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let starts_as_json = text.trim_start().starts_with(['{', '[']);
    match (documents.next(), documents.next()) {
        (None, _) => "The answer is empty.".into(),
        _ if !starts_as_json && text.contains("```") => "The JSON is fenced in Markdown.".into(),
        (Some(Ok(_)), Some(Ok(_))) if starts_as_json => {
            "The answer holds more than one JSON document.".into()
        }
        (Some(Ok(_)), Some(Err(_))) if starts_as_json => "The JSON is followed by prose.".into(),
        (Some(Err(_)), _) if !starts_as_json && text.contains('{') => {
            "Prose comes before the JSON.".into()
        }
        (Some(Err(_)), _) if !starts_as_json => "The answer is prose, not JSON.".into(),
        _ => format!("The answer is not valid JSON at {error}."),
    }
}
