//! Zod 4 schemas.

use serde_json::Value;

use super::model::{Body, Bound, Bounds, Definition, Field, Type};
use super::{TIME_PATTERN, is_identifier, is_inherited, quoted, scalar};
use crate::schema::lint::pattern;

pub fn module(definitions: &[Definition]) -> String {
    definitions
        .iter()
        .map(definition)
        .fold("import { z } from \"zod\";\n".to_owned(), |text, next| {
            text + "\n" + &next
        })
}

/// Whether JavaScript reads the pattern: it has no inline flags and none of Python's named groups.
pub fn can_match(text: &str) -> bool {
    pattern::error(text).is_none()
        && text
            .split("(?")
            .skip(1)
            .all(|rest| rest.starts_with([':', '=', '!', '<']))
}

fn definition(
    Definition {
        name,
        description,
        body,
        ..
    }: &Definition,
) -> String {
    let schema = match body {
        Body::Alias(kind) => expression(kind),
        Body::Object { fields, extra } => {
            let shape = format!("({{\n{}}})", fields.iter().map(member).collect::<String>());
            match extra {
                None => format!("z.strictObject{shape}"),
                Some(Type::Any) => format!("z.looseObject{shape}"),
                Some(kind) => format!("z.object{shape}.catchall({})", expression(kind)),
            }
        }
    };
    let described = describe(description.as_deref());
    format!(
        "export const {name} = {schema}{described};\nexport type {name} = z.infer<typeof {name}>;\n"
    )
}

fn member(field: &Field) -> String {
    let key = match field.name.as_str() {
        // Written any other way, it would set the prototype of the shape.
        "__proto__" => "[\"__proto__\"]".to_owned(),
        name if is_identifier(name) => name.to_owned(),
        name => quoted(name),
    };
    let optional = if field.is_required { "" } else { ".optional()" };
    let mut schema = expression(&field.kind) + optional;
    if !field.is_required && is_inherited(&field.name) {
        schema = format!(
            "z.preprocess((value) => (typeof value === \"function\" ? undefined : value), {schema})"
        );
    }
    format!(
        "  {key}: {schema}{},\n",
        describe(field.description.as_deref())
    )
}

fn describe(description: Option<&str>) -> String {
    description
        .map(|text| format!(".describe({})", quoted(text)))
        .unwrap_or_default()
}

fn expression(kind: &Type) -> String {
    let all = |kinds: &[Type]| kinds.iter().map(expression).collect::<Vec<_>>().join(", ");
    match kind {
        Type::Any => "z.unknown()".into(),
        Type::Null => "z.null()".into(),
        Type::Boolean => "z.boolean()".into(),
        Type::Number { is_integer, bounds } => {
            format!(
                "z.{}(){}",
                if *is_integer { "int" } else { "number" },
                checks(bounds)
            )
        }
        Type::String {
            format,
            pattern,
            length,
        } => {
            let start = match format.as_deref() {
                Some("date-time") => "z.iso.datetime({ offset: true })".into(),
                Some("time") => format!("z.string(){}", regex(TIME_PATTERN)),
                Some(format @ ("date" | "duration")) => format!("z.iso.{format}()"),
                Some("uri") => "z.url()".into(),
                Some("uuid") => "z.guid()".into(),
                format => format!("z.{}()", format.unwrap_or("string")),
            };
            start + &checks(length) + &pattern.as_deref().map(regex).unwrap_or_default()
        }
        Type::Literals(values) => {
            let listed = values.iter().map(scalar).collect::<Vec<_>>().join(", ");
            match values.len() {
                1 => format!("z.literal({listed})"),
                _ if values.iter().all(Value::is_string) => format!("z.enum([{listed}])"),
                _ => format!("z.literal([{listed}])"),
            }
        }
        Type::Array { item, length } => format!("z.array({}){}", expression(item), checks(length)),
        Type::Tuple(members) => format!("z.tuple([{}])", all(members)),
        Type::Map(value) => format!("z.record(z.string(), {})", expression(value)),
        Type::Union(choices) => match &choices[..] {
            [only, Type::Null] | [Type::Null, only] => format!("{}.nullable()", expression(only)),
            _ => format!("z.union([{}])", all(choices)),
        },
        Type::Named {
            name,
            is_forward: true,
        } => format!("z.lazy((): z.ZodType => {name})"),
        Type::Named { name, .. } => name.clone(),
    }
}

fn regex(pattern: &str) -> String {
    let needs_unicode = pattern.contains("\\p{") || pattern.contains("\\P{");
    format!(
        ".regex(new RegExp({}{}))",
        quoted(pattern),
        if needs_unicode { ", \"u\"" } else { "" }
    )
}

fn checks(bounds: &Bounds) -> String {
    let method = |bound: &Bound| match bound {
        Bound::AtLeast => "min",
        Bound::AtMost => "max",
        Bound::Above => "gt",
        Bound::Below => "lt",
        Bound::MultipleOf => "multipleOf",
    };
    bounds
        .iter()
        .map(|(bound, number)| format!(".{}({number})", method(bound)))
        .collect()
}
