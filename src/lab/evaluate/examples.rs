//! Labelled cases as examples in the messages.

use std::sync::Arc;

use serde_json::Value;

use crate::run::{Case, Matchings, template};
use crate::schema::Schema;
use crate::schema::shape::Shape;
use crate::score::{BadExpectation, Expectations};
use crate::wire::Message;

/// A user's and an assistant's message for each case whose label is a whole valid answer.
pub fn messages(
    template: &[Message],
    schema: &Schema,
    cases: &[Arc<Case>],
) -> Result<Vec<Option<[Message; 2]>>, BadExpectation> {
    let expectations = Expectations::new(cases, schema, &Matchings::new())?;
    let order = Shape::new(schema).top_fields();
    let example = |case: &Arc<Case>| {
        let answer = expectations.answer_of(case, &order).filter(|answer| {
            !case.expect.is_empty() && case.earlier.is_empty() && schema.accepts(answer)
        })?;
        Some(template::example(template, case, &on_one_line(&answer)))
    };
    Ok(cases.iter().map(example).collect())
}

/// With the spaces that models write, and that the embedded one's grammar demands.
pub fn on_one_line(value: &Value) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(on_one_line).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(members) => {
            let members = members.iter().map(|(key, member)| {
                format!("{}: {}", Value::from(key.as_str()), on_one_line(member))
            });
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        plain => plain.to_string(),
    }
}
