//! `$ref`s to other files.

use serde_json::json;

use crate::support::{Sandbox, object};

fn visit(address: &str) -> String {
    object(json!({"site": {"$ref": address}})).to_string()
}

#[test]
fn files_that_refer_to_each_other_are_bundled() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    sandbox.write(
        "a/visit.schema.json",
        visit("../b/my%20site.yaml#/$defs/Site"),
    );
    let site = "$defs:\n  Name: {type: string}\n  Site:\n    type: object\n    properties:\n      name: {$ref: '#/$defs/Name'}\n      last: {$ref: ../a/visit.schema.json}\n";
    sandbox.write("b/my site.yaml", site);
    sandbox.write(
        "answer.json",
        r#"{"site": {"name": "weir", "last": {"site": {"name": 3}}}}"#,
    );
    sandbox
        .json("validate a/visit.schema.json answer.json")
        .has(
            1,
            json!({"problems": [{"pointer": "/site/last/site/name"}]}),
        );
    sandbox.json("lint a/visit.schema.json --dialect groq").has(
        1,
        json!({"findings": [{"file": "b/my site.yaml", "line": 3}, {"line": 6}, {"line": 7}]}),
    );
}

#[test]
fn an_id_comes_before_the_file_beside() {
    let sandbox = Sandbox::new();
    let mut referrer = object(json!({"site": {"$ref": "site.json"}}));
    referrer["$id"] = "https://schemas.invalid/visit.json".into();
    sandbox.write("visit.schema.json", referrer.to_string());
    sandbox.write("site.json", r#"{"type": "string"}"#);
    sandbox.write(
        "deep/place.json",
        r#"{"$id": "https://schemas.invalid/site.json", "type": "integer"}"#,
    );
    sandbox.write("answer.json", r#"{"site": 3}"#);
    sandbox
        .json("validate visit.schema.json answer.json")
        .has(0, json!({"verdict": "valid"}));
}

#[test]
fn a_reference_that_leads_nowhere_or_too_far_is_named() {
    let sandbox = Sandbox::new();
    for file in ["outside.json", "team/.hidden.json", "team/site.json"] {
        sandbox.write(file, r#"{"type": "string", "title": "private"}"#);
    }
    sandbox.write("team/package.json", r#"{"name": "a", "version": "1"}"#);
    for address in [
        "gone.json",
        "../outside.json",
        ".hidden.json",
        "site.json#/$defs/gone",
        "package.json",
    ] {
        let text = visit(address);
        sandbox.write("team/visit.schema.json", &text);
        for command in [
            "fix --dialect openai --write",
            "send --provider rehearsal --prompt hi",
            "export --as schema",
        ] {
            sandbox
                .json(&format!("{command} team/visit.schema.json"))
                .refused(address);
        }
        sandbox
            .json("lint team/visit.schema.json --dialect gemini")
            .has(1, json!({"findings": [{"code": "unresolved-ref"}]}))
            .says(address);
        assert_eq!(sandbox.read("team/visit.schema.json"), text);
    }
}

#[test]
fn writing_a_fix_keeps_a_reference_whose_file_needs_none() {
    let sandbox = Sandbox::new();
    let open = json!({"type": "object", "properties": {"site": {"$ref": "site.schema.json"}}, "required": ["site"]}).to_string();
    sandbox.write("visit.schema.json", &open);
    sandbox.write(
        "site.schema.json",
        object(json!({"name": {"type": "string"}})).to_string(),
    );
    sandbox
        .json("fix visit.schema.json --dialect openai --write")
        .has(0, json!({"notes": []}));
    assert_eq!(
        sandbox.read("visit.schema.json").replace(' ', ""),
        visit("site.schema.json")
    );

    let loose = r#"{"type": "object", "properties": {"name": {"type": "string"}}}"#;
    sandbox.write("site.schema.json", loose);
    sandbox
        .json("fix visit.schema.json --dialect openai --write")
        .says("needs changes too");
    sandbox
        .json("lint visit.schema.json --dialect openai")
        .has(0, json!({"findings": []}));
    assert_eq!(sandbox.read("site.schema.json"), loose);
}
