//! TypeScript types.

use super::model::{Body, Definition, Field, Type};
use super::{is_identifier, is_inherited, quoted};

pub fn module(definitions: &[Definition]) -> String {
    definitions
        .iter()
        .map(definition)
        .collect::<Vec<_>>()
        .join("\n")
}

fn definition(
    Definition {
        name,
        description,
        body,
        ..
    }: &Definition,
) -> String {
    let comment = comment(description.as_deref(), "");
    match body {
        Body::Alias(kind) => format!("{comment}export type {name} = {};\n", expression(kind)),
        Body::Object { fields, extra } => {
            // An index signature has to cover the listed fields too.
            let rest = if extra.is_some() {
                "  [key: string]: unknown;\n"
            } else {
                ""
            };
            format!(
                "{comment}export interface {name} {{\n{}{rest}}}\n",
                fields.iter().map(member).collect::<String>()
            )
        }
    }
}

fn member(field: &Field) -> String {
    let key = if is_identifier(&field.name) {
        field.name.clone()
    } else {
        quoted(&field.name)
    };
    let mark = if field.is_required { "" } else { "?" };
    let inherited = if !field.is_required && is_inherited(&field.name) {
        " | Function"
    } else {
        ""
    };
    format!(
        "{}  {key}{mark}: {}{inherited};\n",
        comment(field.description.as_deref(), "  "),
        expression(&field.kind)
    )
}

fn comment(description: Option<&str>, indent: &str) -> String {
    let line = |text: &str| {
        text.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace("*/", "*\\/")
    };
    description
        .map(|text| format!("{indent}/** {} */\n", line(text)))
        .unwrap_or_default()
}

fn expression(kind: &Type) -> String {
    let all = |kinds: &[Type]| kinds.iter().map(expression).collect::<Vec<_>>();
    match kind {
        Type::Any => "unknown".into(),
        Type::Null => "null".into(),
        Type::Boolean => "boolean".into(),
        Type::Number { .. } => "number".into(),
        Type::String { .. } => "string".into(),
        Type::Literals(values) => values
            .iter()
            .map(super::scalar)
            .collect::<Vec<_>>()
            .join(" | "),
        Type::Array { item, .. } if matches!(**item, Type::Union(_) | Type::Literals(_)) => {
            format!("({})[]", expression(item))
        }
        Type::Array { item, .. } => format!("{}[]", expression(item)),
        Type::Tuple(members) => format!("[{}]", all(members).join(", ")),
        Type::Map(value) => format!("{{ [key: string]: {} }}", expression(value)),
        Type::Union(choices) => all(choices).join(" | "),
        Type::Named { name, .. } => name.clone(),
    }
}
