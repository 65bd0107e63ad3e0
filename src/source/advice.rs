//! What to change in a Pydantic model or a Zod schema, for the common findings.

use super::code::{Language, class_and_fields};
use crate::schema::lint::{Code, Finding};
use crate::schema::pointer;

/// How a keyword is written in Pydantic and in Zod.
const SPELLINGS: [(&str, &str, &str); 13] = [
    ("minimum", "ge=", ".min()"),
    ("maximum", "le=", ".max()"),
    ("exclusiveMinimum", "gt=", ".gt() or .positive()"),
    ("exclusiveMaximum", "lt=", ".lt() or .negative()"),
    ("multipleOf", "multiple_of=", ".multipleOf()"),
    ("minLength", "min_length=", ".min()"),
    ("maxLength", "max_length=", ".max()"),
    ("minItems", "min_length=", ".min()"),
    ("maxItems", "max_length=", ".max()"),
    (
        "pattern",
        "pattern=",
        ".regex(), or the format that adds a pattern,",
    ),
    ("default", "the default", ".default()"),
    ("minProperties", "min_length=", "the size check"),
    ("maxProperties", "max_length=", "the size check"),
];

/// `root` is the name of the class that the schema was generated from.
pub fn advice(language: Language, root: &str, finding: &Finding) -> Option<String> {
    let (class, fields) = class_and_fields(root, &finding.pointer);
    let subject = std::iter::once(class)
        .chain(fields)
        .collect::<Vec<_>>()
        .join(".");
    let keyword = pointer::split_last(&finding.pointer)
        .map(|(_, last)| last)
        .unwrap_or_default();
    let pick = |pydantic: &str, zod: &str| match language {
        Language::Pydantic => pydantic.to_owned(),
        Language::Zod => zod.to_owned(),
    };
    let as_pairs = "use a list of objects with a key and a value";
    let change = match (finding.code, &*keyword) {
        (Code::OpenObject, "additionalProperties")
        | (Code::UnsupportedKeyword, "propertyNames" | "patternProperties") => pick(
            &format!("in place of a dict or extra=\"allow\", declare the fields, or {as_pairs}"),
            &format!("in place of z.record() or z.looseObject(), use z.object(), or {as_pairs}"),
        ),
        (Code::OpenObject, _) => pick(
            "add model_config = ConfigDict(extra=\"forbid\")",
            "use z.strictObject()",
        ),
        (Code::OptionalProperty, _) => pick(
            "remove the default. If the value may be missing, type it as T | None",
            "replace .optional() with .nullable()",
        ),
        (Code::KeyOrder, _) => "move it below the required fields".into(),
        (Code::Format, _) => pick(
            "type it as str, and check the format in a field_validator",
            "use z.string(), and check the format in .refine()",
        ),
        (Code::Untyped, _) => pick(
            "replace Any with a concrete type",
            "replace z.any() or z.unknown() with a concrete type",
        ),
        (Code::RootNotObject, _) => pick(
            "make it a BaseModel with one field that holds this",
            "wrap it in z.object()",
        ),
        (Code::Recursion | Code::RequiredRecursion, _) => {
            "replace the recursion with a flat list whose items name their parent".into()
        }
        (Code::RefWithAnnotation, _) => pick(
            "move the description to the docstring of the field's class, and drop any default",
            "move .describe() to the schema that it refers to",
        ),
        (Code::UnsupportedKeyword | Code::OneOfAsAnyOf, "oneOf")
        | (Code::UnknownKeyword, "discriminator") => pick(
            "drop discriminator= and keep the plain union",
            "use z.union() in place of z.discriminatedUnion()",
        ),
        (Code::UnsupportedKeyword, "uniqueItems") => {
            pick("use list in place of set", "use z.array()")
        }
        (Code::UnsupportedKeyword, "prefixItems") => pick(
            "use a list or a model in place of the tuple",
            "use z.array() or z.object() in place of z.tuple()",
        ),
        (Code::UnsupportedKeyword, "allOf") => pick(
            "declare the fields in one model",
            "use .extend() in place of .and()",
        ),
        (_, keyword) => {
            let (_, pydantic, zod) = SPELLINGS.iter().find(|(name, ..)| *name == keyword)?;
            match (language, keyword) {
                (_, "default") => format!("remove {}", pick(pydantic, zod)),
                (Language::Pydantic, _) => format!(
                    "take {pydantic} out of Field(). Say it in the description, and check it in a field_validator"
                ),
                (Language::Zod, "minimum" | "maximum") => format!(
                    "replace {zod} with .refine(), and say it in .describe(). z.int() has both bounds too"
                ),
                (Language::Zod, _) => {
                    format!("replace {zod} with .refine(), and say it in .describe()")
                }
            }
        }
    };
    Some(format!("In {subject}, {change}."))
}
