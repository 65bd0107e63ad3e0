//! The schema as a tree of fields, and edits to that tree. What it does not understand, it leaves alone.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::keywords::{self, Role};
use super::outline::Outline;
use super::text::Document;
use super::view::{SchemaView, rename_key, type_name, unused_name};
use super::{patch, pointer, repair};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Enum,
    Object,
    Array,
    /// Something that the tree only shows, such as "→ Comment" or "anyOf".
    Other(String),
}

impl Kind {
    pub const CHOICES: [Self; 7] = [
        Self::String,
        Self::Integer,
        Self::Number,
        Self::Boolean,
        Self::Enum,
        Self::Object,
        Self::Array,
    ];

    pub fn label(&self) -> &str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Enum => "enum",
            Self::Object => "object",
            Self::Array => "array",
            Self::Other(label) => label,
        }
    }

    fn of(schema: &Value) -> Self {
        if let Some(address) = schema.reference() {
            return Self::Other(format!(
                "→ {}",
                if address == "#" {
                    "root"
                } else {
                    address.rsplit('/').next().unwrap_or(address)
                }
            ));
        }
        if schema.has("enum") {
            return Self::Enum;
        }
        let mut types = schema.implied_types();
        types.retain(|name| *name != "null");
        let combinator = ["anyOf", "oneOf", "allOf", "const"]
            .into_iter()
            .find(|key| schema.has(key) && !schema.has("properties"));
        let label = match combinator {
            Some(keyword) => keyword.to_owned(),
            None if types.is_empty() => schema["type"]
                .as_str()
                .unwrap_or(if *schema == false { "never" } else { "any" })
                .to_owned(),
            None => types.join(" or "),
        };
        Self::CHOICES
            .into_iter()
            .find(|kind| kind.label() == label)
            .unwrap_or(Self::Other(label))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub pointer: String,
    pub depth: usize,
    /// None for the root and for an array's items.
    pub name: Option<String>,
    pub kind: Kind,
    pub description: String,
    /// The enum's values, other than null.
    pub options: Vec<String>,
    pub nullable: bool,
    /// None where it is no property.
    pub required: Option<bool>,
    pub can_add: bool,
    /// Constraints that the tree does not show.
    pub other_keywords: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Adds a field to the object.
    Add,
    Remove,
    Rename(String),
    MoveUp,
    MoveDown,
    SetKind(Kind),
    SetDescription(String),
    SetOptions(Vec<String>),
    SetNullable(bool),
    SetRequired(bool),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EditError {
    #[error("There is nothing at {} any more", pointer::display(.0))]
    Gone(String),
    #[error("The name {0:?} is already taken here")]
    NameTaken(String),
    #[error("A $ref points to what this would remove")]
    Referenced,
    #[error("An enum needs at least one value")]
    NoOptions,
    #[error("This edit does not apply here; change the text instead")]
    NotApplicable,
}

/// The path from a subschema to the one that holds its type: the branch beside null in "X or null".
fn core_path(schema: &Value) -> &'static str {
    match schema.list("anyOf") {
        _ if schema.has("type") => "",
        [_] => "/anyOf/0",
        [_, null] if null["type"] == "null" => "/anyOf/0",
        [null, _] if null["type"] == "null" => "/anyOf/1",
        _ => "",
    }
}

fn option(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn can_add(schema: &Value) -> bool {
    Kind::of(schema) == Kind::Object || *schema == json!({})
}

/// The tree in reading order, root first.
pub fn rows(schema: &Value) -> Vec<Row> {
    let mut rows = Vec::new();
    add_rows(&mut rows, schema, String::new(), 0, None, None);
    rows
}

fn add_rows(
    rows: &mut Vec<Row>,
    schema: &Value,
    at: String,
    depth: usize,
    name: Option<&String>,
    required: Option<bool>,
) {
    const SHOWN: [&str; 7] = [
        "type",
        "enum",
        "properties",
        "required",
        "items",
        "$ref",
        "anyOf",
    ];
    let core = schema.pointer(core_path(schema)).unwrap_or(schema);
    let inside = format!("{at}{}", core_path(schema));
    let is_hidden = |(key, value): &(&String, &Value)| {
        keywords::constrains(key)
            && !SHOWN.contains(&key.as_str())
            && (*key != "additionalProperties" || **value != false)
    };
    rows.push(Row {
        pointer: at.clone(),
        depth,
        name: name.cloned(),
        kind: Kind::of(core),
        description: schema.description().unwrap_or_default().to_owned(),
        options: core
            .list("enum")
            .iter()
            .filter(|value| !value.is_null())
            .map(option)
            .collect(),
        nullable: schema.is_nullable(),
        required,
        can_add: can_add(core),
        other_keywords: core
            .as_object()
            .into_iter()
            .flatten()
            .filter(is_hidden)
            .map(|(key, _)| key.clone())
            .collect(),
    });
    let required: HashSet<&str> = core.required().collect();
    for (name, field) in core.properties() {
        let at = pointer::join(&format!("{inside}/properties"), name);
        add_rows(
            rows,
            field,
            at,
            depth + 1,
            Some(name),
            Some(required.contains(name.as_str())),
        );
    }
    if let Some(items) = core.get("items").filter(|items| !items.is_array()) {
        add_rows(
            rows,
            items,
            format!("{inside}/items"),
            depth + 1,
            None,
            None,
        );
    }
    for container in ["$defs", "definitions"] {
        for (name, definition) in schema[container].as_object().into_iter().flatten() {
            add_rows(
                rows,
                definition,
                pointer::join(&format!("{at}/{container}"), name),
                depth + 1,
                Some(name),
                None,
            );
        }
    }
}

/// `text`, which parsed as `document`, with `edit` made to the row at `at`.
pub fn apply(text: &str, document: &Document, at: &str, edit: &Edit) -> Result<String, EditError> {
    let mut root = document.value.clone();
    let schema = root
        .pointer_mut(at)
        .ok_or_else(|| EditError::Gone(at.to_owned()))?;
    match edit {
        Edit::Add
        | Edit::SetKind(_)
        | Edit::SetDescription(_)
        | Edit::SetOptions(_)
        | Edit::SetNullable(_) => edit_schema(schema, edit)?,
        _ => edit_member(&mut root, at, edit)?,
    }
    let before = Outline::new(&document.value);
    if let Edit::Rename(name) = edit {
        follow_rename(&mut root, &before, at, name);
    }
    let dangling = |outline: &Outline| {
        outline
            .places
            .iter()
            .filter(|place| place.schema.has("$ref") && place.target.is_none())
            .count()
    };
    if dangling(&Outline::new(&root)) > dangling(&before) {
        return Err(EditError::Referenced);
    }
    Ok(patch::rewrite(text, document, &root))
}

fn edit_schema(schema: &mut Value, edit: &Edit) -> Result<(), EditError> {
    if *schema == true {
        *schema = json!({});
    }
    let object = schema.as_object_mut().ok_or(EditError::NotApplicable)?;
    match edit {
        Edit::SetDescription(text) if text.is_empty() => {
            object.shift_remove("description");
        }
        Edit::SetDescription(text) => schema["description"] = text.as_str().into(),
        Edit::SetNullable(true) if !schema.is_nullable() => repair::allow_null(schema),
        Edit::SetNullable(true) => {}
        Edit::SetNullable(false) => repair::forbid_null(schema),
        _ => {
            let core = schema
                .pointer_mut(core_path(schema))
                .filter(|core| core.is_object())
                .ok_or(EditError::NotApplicable)?;
            match edit {
                Edit::SetKind(kind) => set_kind(core, kind)?,
                Edit::SetOptions(options) => set_options(core, options)?,
                _ => add_field(core).ok_or(EditError::NotApplicable)?,
            }
        }
    }
    Ok(())
}

fn add_field(schema: &mut Value) -> Option<()> {
    if *schema == json!({}) {
        set_kind(schema, &Kind::Object).ok()?;
    }
    let object = Some(&mut *schema)
        .filter(|schema| can_add(schema))?
        .as_object_mut()?;
    let fields = object
        .entry("properties")
        .or_insert(json!({}))
        .as_object_mut()?;
    let name = unused_name("field", |name| fields.contains_key(name));
    fields.insert(name.clone(), json!({ "type": "string" }));
    if schema.required().any(|other| other == name) {
        Some(())
    } else {
        repair::require(schema, &name)
    }
}

fn set_kind(schema: &mut Value, kind: &Kind) -> Result<(), EditError> {
    let (name, additions) = match kind {
        _ if Kind::of(schema) == *kind => return Ok(()),
        Kind::Other(_) => return Err(EditError::NotApplicable),
        Kind::Enum => ("string", json!({ "enum": ["option"] })),
        Kind::Object => (
            "object",
            json!({ "properties": {}, "required": [], "additionalProperties": false }),
        ),
        Kind::Array => ("array", json!({ "items": { "type": "string" } })),
        scalar => (scalar.label(), json!({})),
    };
    let is_nullable = schema.is_nullable();
    let family = if name == "integer" { "number" } else { name };
    schema
        .as_object_mut()
        .ok_or(EditError::NotApplicable)?
        .retain(
            |key, value| match keywords::find(key).map(|keyword| keyword.role) {
                _ if key == "default" => type_name(value) == name && *kind != Kind::Enum,
                Some(Role::Only(only)) => only == family && *kind != Kind::Enum,
                _ => !matches!(
                    key.as_str(),
                    "enum" | "const" | "$ref" | "anyOf" | "oneOf" | "allOf"
                ),
            },
        );
    schema["type"] = name.into();
    for (key, value) in additions.as_object().into_iter().flatten() {
        if !schema.has(key) {
            schema[key] = value.clone();
        }
    }
    if is_nullable {
        repair::allow_null(schema);
    }
    Ok(())
}

fn set_options(schema: &mut Value, options: &[String]) -> Result<(), EditError> {
    let (old, types) = (schema.list("enum"), schema.implied_types());
    let is_text = types.is_empty() || types.contains(&"string");
    let read = |text: &String| {
        let unchanged = old
            .iter()
            .find(|value| !value.is_null() && option(value) == *text)
            .cloned();
        unchanged
            .or_else(|| if is_text { None } else { text.parse().ok() })
            .unwrap_or_else(|| text.as_str().into())
    };
    let mut values: Vec<Value> = indexmap::IndexSet::<_>::from_iter(options)
        .into_iter()
        .map(read)
        .collect();
    if values.is_empty() {
        return Err(EditError::NoOptions);
    }
    values.extend(schema.is_nullable().then_some(Value::Null));
    let widens = !is_text && values.iter().any(Value::is_string);
    schema["enum"] = values.into();
    if widens && schema.has("type") {
        schema["type"] =
            super::view::type_keyword(&json!({ "enum": schema["enum"] }).implied_types());
    }
    Ok(())
}

/// The edits to a field or a definition that change the object that holds it.
fn edit_member(root: &mut Value, at: &str, edit: &Edit) -> Result<(), EditError> {
    let (container, name) = pointer::split_last(at).ok_or(EditError::NotApplicable)?;
    let (owner, keyword) = pointer::split_last(container).ok_or(EditError::NotApplicable)?;
    let is_field = keyword == "properties";
    let is_member = is_field || keyword == "$defs" || keyword == "definitions";
    let (Some(owner), true) = (root.pointer_mut(owner), is_member) else {
        return Err(EditError::NotApplicable);
    };
    let is_required = is_field && owner.required().any(|other| other == name);
    let members = owner[&*keyword]
        .as_object_mut()
        .ok_or(EditError::NotApplicable)?;
    let position = members
        .keys()
        .position(|key| *key == name)
        .unwrap_or_default();
    // What becomes of the name in `required`.
    let replacement = match edit {
        Edit::Rename(new) if *new != name && members.contains_key(new) => {
            return Err(EditError::NameTaken(new.clone()));
        }
        Edit::Rename(new) => {
            rename_key(members, &name, new);
            Some(Value::from(new.as_str()))
        }
        Edit::Remove => {
            members.shift_remove(&*name);
            None
        }
        Edit::MoveUp | Edit::MoveDown => {
            let to = if *edit == Edit::MoveUp {
                position.saturating_sub(1)
            } else {
                (position + 1).min(members.len() - 1)
            };
            let member = members[&*name].take();
            members.shift_insert(to, name.into_owned(), member);
            return Ok(());
        }
        Edit::SetRequired(true) if is_required => return Ok(()),
        Edit::SetRequired(true) if is_field => {
            return repair::require(owner, &name).ok_or(EditError::NotApplicable);
        }
        Edit::SetRequired(false) if is_field => None,
        _ => return Err(EditError::NotApplicable),
    };
    if is_field
        && let Some(Value::Array(names)) = owner.get_mut("required")
        && let Some(position) = names.iter().position(|other| *other == *name)
    {
        names.splice(position..=position, replacement);
    }
    Ok(())
}

/// Points the references that led into `at` at its new name.
fn follow_rename(root: &mut Value, before: &Outline, at: &str, name: &str) {
    let renamed = pointer::join(pointer::split_last(at).unwrap_or_default().0, name);
    let moved = |path: &str| {
        pointer::is_within(path, at).then(|| format!("{renamed}{}", &path[at.len()..]))
    };
    for place in before.places.iter().filter(|place| {
        place
            .schema
            .reference()
            .is_some_and(|address| address.contains("#/"))
    }) {
        if let Some(target) = place
            .target
            .and_then(|target| moved(&before.places[target].pointer))
            && let Some(schema) =
                root.pointer_mut(&moved(&place.pointer).unwrap_or_else(|| place.pointer.clone()))
        {
            schema["$ref"] = pointer::to_ref(&target).into();
        }
    }
}
