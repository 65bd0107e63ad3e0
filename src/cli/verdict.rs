//! What stands under a verdict, in both forms of output.

use serde_json::{Value, json};

use crate::run::Judgement;
use crate::schema::pointer;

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
