//! The JSON Schema vocabulary: what each keyword holds, what it applies to, and one line of help.

use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    Data,
    /// One subschema, or a list of them.
    Schemas,
    /// Subschemas by name.
    Named,
}

pub fn holds(keyword: &str) -> Holds {
    match keyword {
        "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas"
        | "dependencies" => Holds::Named,
        "items"
        | "prefixItems"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "allOf"
        | "anyOf"
        | "oneOf"
        | "not"
        | "if"
        | "then"
        | "else" => Holds::Schemas,
        _ => Holds::Data,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Says something about the schema and constrains nothing.
    Annotation,
    /// Constrains a value of any type.
    General,
    /// Constrains only values of this type.
    Only(&'static str),
}

pub struct Keyword {
    pub name: &'static str,
    pub role: Role,
    /// A value to complete it with; `|` marks where the cursor goes.
    pub template: &'static str,
    pub help: &'static str,
}

pub const TYPES: [&str; 7] = [
    "string", "number", "integer", "boolean", "object", "array", "null",
];
pub const FORMATS: [&str; 10] = [
    "date-time",
    "date",
    "time",
    "duration",
    "email",
    "hostname",
    "uri",
    "uuid",
    "ipv4",
    "ipv6",
];

pub fn find(name: &str) -> Option<&'static Keyword> {
    // Comparing with the few keywords of the same length is quicker than hashing.
    static BY_LENGTH: LazyLock<Vec<Vec<&Keyword>>> = LazyLock::new(|| {
        (0..32)
            .map(|length| {
                ALL.iter()
                    .filter(|keyword| keyword.name.len() == length)
                    .collect()
            })
            .collect()
    });
    BY_LENGTH
        .get(name.len())?
        .iter()
        .find(|keyword| keyword.name == name)
        .copied()
}

/// Whether the keyword can make a value invalid.
pub fn constrains(name: &str) -> bool {
    find(name).is_some_and(|keyword| keyword.role != Role::Annotation)
}

/// The keyword that an unknown `key` is probably a slip for. A leading `x-` or `_` shows that it is none.
pub fn misspelling_of(key: &str) -> Option<&'static str> {
    if key.starts_with("x-") || key.starts_with('_') {
        return None;
    }
    closest(key, ALL.iter().map(|keyword| keyword.name))
}

/// The candidate that `word` is probably a slip for.
pub fn closest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = word.len() / 4;
    // One slip changes at most two of the letters present, which rules out most candidates cheaply.
    let letters = |text: &str| text.bytes().fold(0_u32, |set, byte| set | 1 << (byte % 32));
    let own = letters(&word);
    let near = candidates.filter(|candidate| {
        candidate.len().abs_diff(word.len()) <= allowed
            && (letters(candidate) ^ own).count_ones() as usize <= 2 * allowed.min(2)
    });
    let distances = near.map(|candidate| {
        (
            strsim::osa_distance(&word, &candidate.to_lowercase()),
            candidate,
        )
    });
    distances
        .filter(|(distance, _)| *distance <= allowed.min(2))
        .min_by_key(|(distance, _)| *distance)
        .map(|best| best.1)
}

const fn keyword(
    name: &'static str,
    role: Role,
    template: &'static str,
    help: &'static str,
) -> Keyword {
    Keyword {
        name,
        role,
        template,
        help,
    }
}

use Role::{Annotation, General};
const OBJECT: Role = Role::Only("object");
const ARRAY: Role = Role::Only("array");
const STRING: Role = Role::Only("string");
const NUMBER: Role = Role::Only("number");

/// Most used first, which is the order of completions.
#[rustfmt::skip]
pub static ALL: &[Keyword] = &[
    keyword("type", General, "\"|\"", "The kind of value: string, number, integer, boolean, object, array or null. A list allows several."),
    keyword("description", Annotation, "\"|\"", "Tells the model what belongs here. Paid for as input on every call."),
    keyword("properties", OBJECT, "{|}", "The fields of an object. Most models write them in this order."),
    keyword("required", OBJECT, "[|]", "The fields that must be present."),
    keyword("additionalProperties", OBJECT, "false|", "Whether unlisted fields are allowed, or the schema that they must fit."),
    keyword("items", ARRAY, "{|}", "The schema of each item in an array."),
    keyword("enum", General, "[|]", "The only values allowed."),
    keyword("const", General, "|", "The one value allowed."),
    keyword("anyOf", General, "[|]", "The value must fit at least one of these schemas."),
    keyword("$ref", General, "\"#/$defs/|\"", "Applies the schema found at this address."),
    keyword("$defs", Annotation, "{|}", "Named schemas for $ref to point to."),
    keyword("format", STRING, "\"|\"", "A well-known shape of string, such as date-time, email or uuid."),
    keyword("pattern", STRING, "\"^|$\"", "A regular expression to find in the string. Anchor it with ^ and $ to match the whole."),
    keyword("minimum", NUMBER, "|", "The lowest number allowed."),
    keyword("maximum", NUMBER, "|", "The highest number allowed."),
    keyword("exclusiveMinimum", NUMBER, "|", "The number must be above this."),
    keyword("exclusiveMaximum", NUMBER, "|", "The number must be below this."),
    keyword("multipleOf", NUMBER, "|", "The number must divide evenly by this."),
    keyword("minLength", STRING, "|", "The fewest characters allowed."),
    keyword("maxLength", STRING, "|", "The most characters allowed."),
    keyword("minItems", ARRAY, "|", "The fewest items allowed."),
    keyword("maxItems", ARRAY, "|", "The most items allowed."),
    keyword("uniqueItems", ARRAY, "true|", "No two items may be equal."),
    keyword("prefixItems", ARRAY, "[|]", "One schema for each leading position: a tuple."),
    keyword("title", Annotation, "\"|\"", "A short name for people."),
    keyword("default", Annotation, "|", "The value to assume when the field is absent. Validation ignores it."),
    keyword("examples", Annotation, "[|]", "Sample values. Validation ignores them."),
    keyword("oneOf", General, "[|]", "The value must fit exactly one of these schemas."),
    keyword("allOf", General, "[|]", "The value must fit all of these schemas."),
    keyword("not", General, "{|}", "The value must not fit this schema."),
    keyword("if", General, "{|}", "Chooses whether then or else applies."),
    keyword("then", General, "{|}", "Applies when the value fits if."),
    keyword("else", General, "{|}", "Applies when the value does not fit if."),
    keyword("contains", ARRAY, "{|}", "At least one item must fit this schema."),
    keyword("minContains", ARRAY, "|", "The fewest items that must fit contains."),
    keyword("maxContains", ARRAY, "|", "The most items that may fit contains."),
    keyword("patternProperties", OBJECT, "{|}", "Schemas for the fields whose names match each pattern."),
    keyword("propertyNames", OBJECT, "{|}", "A schema that every field name must fit."),
    keyword("minProperties", OBJECT, "|", "The fewest fields allowed."),
    keyword("maxProperties", OBJECT, "|", "The most fields allowed."),
    keyword("dependentRequired", OBJECT, "{|}", "Fields that become required when another is present."),
    keyword("dependentSchemas", OBJECT, "{|}", "Schemas that apply when a field is present."),
    keyword("unevaluatedProperties", OBJECT, "false|", "Like additionalProperties, but it sees through allOf and $ref."),
    keyword("unevaluatedItems", ARRAY, "false|", "Applies to the items that no other keyword covered."),
    keyword("$schema", Annotation, "\"https://json-schema.org/draft/2020-12/schema\"|", "The draft that this schema is written in. 2020-12 if absent."),
    keyword("$id", Annotation, "\"|\"", "The schema's own address, and the base of the references inside it."),
    keyword("$anchor", Annotation, "\"|\"", "A name that $ref can use as #name."),
    keyword("$comment", Annotation, "\"|\"", "A note for maintainers. It is still sent, and paid for."),
    keyword("$dynamicRef", General, "\"|\"", "A reference that is resolved while validating."),
    keyword("$dynamicAnchor", Annotation, "\"|\"", "A target for $dynamicRef."),
    keyword("$vocabulary", Annotation, "{|}", "The vocabularies that a meta-schema uses."),
    keyword("deprecated", Annotation, "true|", "Marks a field as on its way out."),
    keyword("readOnly", Annotation, "true|", "Marks a field that only its owner sets."),
    keyword("writeOnly", Annotation, "true|", "Marks a field that is never returned."),
    keyword("contentEncoding", Annotation, "\"|\"", "How the string encodes bytes, such as base64."),
    keyword("contentMediaType", Annotation, "\"|\"", "The media type of the string's content."),
    keyword("contentSchema", Annotation, "{|}", "The schema of the string's decoded content."),
    keyword("definitions", Annotation, "{|}", "The spelling of $defs before draft 2019-09."),
    keyword("dependencies", OBJECT, "{|}", "The spelling of dependentRequired and dependentSchemas before draft 2019-09."),
    keyword("additionalItems", ARRAY, "false|", "Before draft 2020-12: the schema of the items after a tuple."),
    keyword("id", Annotation, "\"|\"", "Draft 4's spelling of $id."),
];
