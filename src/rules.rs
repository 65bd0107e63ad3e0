//! Business rules: deterministic checks in CEL over `answer` and `input`.

use std::sync::Arc;

use cel::{Context, Program};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::run::RuleResult;

/// The parser recurses, so the length bounds its depth.
const MAX_EXPRESSION_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default)]
    pub name: String,
    pub expression: String,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RuleError {
    #[error("The rule is longer than the limit of {MAX_EXPRESSION_BYTES} bytes")]
    TooLong,
    #[error("Column {column}: {message}")]
    Syntax { column: isize, message: String },
}

impl Rule {
    pub fn compile(&self) -> Result<Program, RuleError> {
        if self.expression.len() > MAX_EXPRESSION_BYTES {
            return Err(RuleError::TooLong);
        }
        Program::compile(&self.expression).map_err(|errors| {
            let (column, message) = errors
                .errors
                .first()
                .map(|first| (first.pos.1, first.msg.clone()))
                .unwrap_or_default();
            // The parser goes on to list every token that it would have taken.
            RuleError::Syntax {
                column,
                message: message
                    .split(" expecting {")
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            }
        })
    }

    fn label(&self) -> &str {
        if self.name.trim().is_empty() {
            &self.expression
        } else {
            &self.name
        }
    }
}

/// Rules compiled once, to be shared by many calls.
#[derive(Clone, Default)]
pub struct Rules(Arc<Vec<(String, Result<Program, RuleError>)>>);

impl Rules {
    pub fn new(rules: &[Rule]) -> Self {
        let written = rules
            .iter()
            .filter(|rule| !rule.expression.trim().is_empty());
        Self(Arc::new(
            written
                .map(|rule| (rule.label().to_owned(), rule.compile()))
                .collect(),
        ))
    }

    pub fn check(&self, answer: &Value, input: &str) -> Vec<RuleResult> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let mut context = Context::default();
        context.add_variable_from_value("answer", to_cel(answer));
        context.add_variable_from_value("input", input);
        let problem = |program: &Result<Program, RuleError>| match program
            .as_ref()
            .map(|it| it.execute(&context))
        {
            Ok(Ok(cel::Value::Bool(true))) => None,
            Ok(Ok(cel::Value::Bool(false))) => Some("does not hold".into()),
            Ok(Ok(other)) => Some(format!(
                "gives a value of type {}, not true or false",
                other.type_of()
            )),
            Ok(Err(error)) => Some(format!("cannot be evaluated: {error}")),
            Err(error) => Some(format!("cannot be evaluated: {error}")),
        };
        self.0
            .iter()
            .map(|(name, program)| RuleResult {
                name: name.clone(),
                problem: problem(program),
            })
            .collect()
    }
}

/// Whole numbers become CEL's `int`. Serde would make them `uint`, which `answer.count - 1` rejects.
fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number
            .as_i64()
            .map_or(number.as_f64().unwrap_or(f64::NAN).into(), Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(key, value)| (key.clone(), to_cel(value)));
            members.collect::<std::collections::HashMap<_, _>>().into()
        }
    }
}
