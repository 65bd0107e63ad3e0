//! The Fields tree and its edits.

use schemalab::schema::fields::{self, Edit, EditError, Kind};
use schemalab::schema::text::{self, Document, Syntax};
use serde_json::{Value, json};

const TEXT: &str = r##"{
  "type": "object",
  "properties": {
    // Who ordered
    "name": { "type": "string", "maxLength": 9, "x-ui": 1 },
    "size": { "anyOf": [{ "type": "integer", "enum": [1, 2] }, { "type": "null" }] },
    "notes": { "type": "array", "items": { "$ref": "#/$defs/Note" } }
  },
  "required": ["name", "notes"],
  "$defs": { "Note": { "properties": { "by": { "$ref": "#/properties/name" } } } }
}"##;

fn edit(pointer: &str, edit: Edit) -> Result<String, EditError> {
    fields::apply(
        TEXT,
        &Document::parse(TEXT, Syntax::Relaxed).unwrap(),
        pointer,
        &edit,
    )
}

fn edited(pointer: &str, change: Edit) -> Value {
    text::parse_value(&edit(pointer, change).unwrap()).unwrap()
}

#[test]
fn the_tree_lists_fields_items_and_definitions() {
    let rows = fields::rows(&text::parse_value(TEXT).unwrap());
    let seen: Vec<_> = rows
        .iter()
        .map(|row| {
            (
                row.depth,
                row.name.as_deref(),
                row.kind.label(),
                row.required,
            )
        })
        .collect();
    let expected = [
        (0, None, "object", None),
        (1, Some("name"), "string", Some(true)),
        (1, Some("size"), "enum", Some(false)),
        (1, Some("notes"), "array", Some(true)),
        (2, None, "→ Note", None),
        (1, Some("Note"), "object", None),
        (2, Some("by"), "→ name", Some(false)),
    ];
    assert_eq!(seen, expected);
    assert_eq!(rows[1].other_keywords, ["maxLength"]);
    assert!(rows[2].nullable && rows[2].options == ["1", "2"]);
}

#[test]
fn a_rename_follows_into_required_and_references() {
    let renamed = edit("/properties/name", Edit::Rename("who".into())).unwrap();
    assert_eq!(renamed, TEXT.replace("name\"", "who\""));
    assert_eq!(
        edit("/$defs/Note", Edit::Rename("Memo".into())).unwrap(),
        TEXT.replace("Note\"", "Memo\"")
    );
    assert_eq!(
        edit("/properties/name", Edit::Rename("size".into())),
        Err(EditError::NameTaken("size".into()))
    );
}

#[test]
fn a_moved_field_takes_its_comment_along() {
    let moved = edit("/properties/name", Edit::MoveDown).unwrap();
    assert!(
        moved.contains("}] },\n    // Who ordered\n    \"name\""),
        "{moved}"
    );
    assert_eq!(edit("/properties/name", Edit::MoveUp).unwrap(), TEXT);
}

#[test]
fn adding_removing_and_requiring_keep_required_right() {
    assert_eq!(
        edited("", Edit::Add)["required"],
        json!(["name", "notes", "field"])
    );
    assert_eq!(
        edited("/properties/notes", Edit::Remove)["required"],
        json!(["name"])
    );
    assert_eq!(
        edited("/properties/size", Edit::SetRequired(true))["required"],
        json!(["name", "notes", "size"])
    );
    assert_eq!(
        edit("/$defs/Note", Edit::Remove),
        Err(EditError::Referenced)
    );
    assert_eq!(edit("", Edit::Remove), Err(EditError::NotApplicable));
}

#[test]
fn typing_a_field_leaves_what_it_does_not_understand() {
    let field = |name: &str, change| {
        edited(&format!("/properties/{name}"), change)["properties"][name].take()
    };
    assert_eq!(
        field("name", Edit::SetKind(Kind::Integer)),
        json!({ "type": "integer", "x-ui": 1 })
    );
    assert_eq!(
        field("name", Edit::SetNullable(true))["type"],
        json!(["string", "null"])
    );
    assert_eq!(
        field("size", Edit::SetNullable(false)),
        json!({ "type": "integer", "enum": [1, 2] })
    );
    assert_eq!(
        field("size", Edit::SetOptions(vec!["2".into(), "3".into()]))["anyOf"][0]["enum"],
        json!([2, 3])
    );
}
