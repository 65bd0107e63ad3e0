//! Schemas in YAML, OpenAPI, batches and other providers' bodies.

use schemalab::source;
use serde_json::{Value, json};

use crate::support::{Sandbox, mangled, object};

fn loose() -> Value {
    json!({"type": "object", "properties": {"bird": {"type": "string", "maxLength": 30}}})
}

/// The text at each finding's line and column.
fn pointed_at(sandbox: &Sandbox, file: &str, dialect: &str) -> Vec<String> {
    let text = sandbox.read(file);
    let ran = sandbox.json(&format!("lint {file} --dialect {dialect}"));
    let findings = ran.json["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["code"] == "unsupported-keyword");
    findings
        .map(|finding| {
            let line = text
                .lines()
                .nth(finding["line"].as_u64().unwrap() as usize - 1)
                .unwrap();
            let rest: String = line
                .chars()
                .skip(finding["column"].as_u64().unwrap() as usize - 1)
                .collect();
            rest.trim_start_matches(['\\', '"'])
                .chars()
                .take(9)
                .collect()
        })
        .collect()
}

#[test]
fn a_finding_points_into_the_users_own_text() {
    let sandbox = Sandbox::new();
    let yaml = "# Größe 日本\r\ntype: object\r\nproperties:\r\n  naïve: {description: 日本, maxLength: 3, type: string}\r\n";
    let quoted = json!({"messages": [], "outputConfig": {"textFormat": {"structure": {"jsonSchema": {"name": "maxLength", "schema": format!("{:#}", loose())}}}}});
    let curl = format!(
        "curl http://localhost -H 'maxLength: 1' \\\n  -d '{:#}'",
        json!({"messages": [], "response_format": {"json_schema": {"schema": loose()}}})
    );
    let line = json!({"custom_id": "a", "body": {"messages": [], "response_format": {"json_schema": {"schema": loose()}}}});
    for (file, text) in [
        ("a.yml", yaml.to_owned()),
        ("b.json", format!("{quoted:#}")),
        ("c.curl", curl),
        ("d.jsonl", format!("\n{line}\n{line}\n")),
    ] {
        sandbox.write(file, text);
        assert_eq!(
            pointed_at(&sandbox, file, "anthropic"),
            ["maxLength"],
            "{file}"
        );
    }
}

#[test]
fn yaml_is_read_by_its_core_schema_with_anchors_and_merges() {
    let text = "type: object\nproperties:\n  a: &text {type: string, maxLength: 0x10}\n  b:\n    <<: *text\n    maxLength: 2\n    enum: [no, '1', 1.5, ~, 2020-01-01, .inf]\n  200: *text\n";
    let expected = json!({"a": {"type": "string", "maxLength": 16}, "b": {"maxLength": 2, "enum": ["no", "1", 1.5, null, "2020-01-01", ".inf"], "type": "string"}, "200": {"type": "string", "maxLength": 16}});
    for name in ["x.yaml", ""] {
        assert_eq!(
            source::read(text, name).unwrap().value()["properties"],
            expected
        );
    }
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..1000 {
        let text = mangled(text, &mut random);
        if let Ok(source) = source::read(&text, "x.yaml") {
            let checked = source.check(
                &text,
                &source.schemas[0],
                &[schemalab::schema::Dialect::Bedrock],
                None,
            );
            assert!(
                checked
                    .findings
                    .iter()
                    .all(|placed| text.get(placed.finding.span.clone()).is_some()),
                "{text}"
            );
        }
    }
}

#[test]
fn yaml_that_is_no_schema_or_explodes_is_refused() {
    let sandbox = Sandbox::new();
    let mut bomb = "a0: &a0 [x, x]\n".to_owned();
    for level in 1..40 {
        bomb += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    for (text, words) in [
        (bomb.as_str(), "limit"),
        ("on: push\njobs: {}\n", "not a schema"),
        ("type: object\n---\ntype: string\n", "second YAML document"),
    ] {
        sandbox.write("x.yaml", text);
        sandbox.json("export x.yaml --as schema").refused(words);
    }
}

fn openapi() -> Value {
    let reference = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    json!({"openapi": "3.0.3", "paths": {}, "components": {"schemas": {
    "Kind": {"type": "string", "enum": ["wren"]},
    "Site": {"type": "object", "properties": {"name": {"type": "string", "nullable": true}}},
    "Visit": object(json!({"kind": reference("Kind"), "site": reference("Site"), "again": {"type": "array", "items": reference("Visit")}})),
    }}})
}

#[test]
fn an_openapi_component_comes_with_what_it_refers_to() {
    let sandbox = Sandbox::new();
    sandbox.write("api.json", format!("{:#}", openapi()));
    sandbox.write(
        "right.json",
        r#"{"kind": "wren", "site": {"name": null}, "again": []}"#,
    );
    sandbox.write(
        "wrong.json",
        r#"{"kind": "wren", "site": {}, "again": [{"kind": "owl", "site": {}, "again": []}]}"#,
    );
    sandbox
        .json("validate api.json right.json")
        .refused("Kind, Site and Visit");
    sandbox
        .json("validate api.json right.json --schema Visit")
        .has(0, json!({"verdict": "valid"}));
    sandbox
        .json("validate api.json:Visit wrong.json")
        .has(1, json!({"problems": [{"pointer": "/again/0/kind"}]}));
    let site = json!({"schema": "Site"});
    sandbox
        .json("lint api.json --dialect openai")
        .has(1, json!({"findings": [site, site]}));

    sandbox
        .json("fix api.json --dialect openai --write")
        .has(0, json!({"remaining": []}));
    sandbox
        .json("lint api.json --dialect openai")
        .has(0, json!({"findings": []}));
    let mut expected = openapi();
    expected["components"]["schemas"]["Site"] =
        object(json!({"name": {"type": "string", "nullable": true}}));
    assert_eq!(sandbox.read("api.json").parse::<Value>().unwrap(), expected);
}

#[test]
fn fixing_keeps_every_byte_outside_the_schemas() {
    let sandbox = Sandbox::new();
    let start = r#"{"custom_id":  "a", "body": {"n": 1.50, "messages": [], "response_format": {"json_schema": {"schema": "#;
    let line = format!("{start}{}}}}}}}}}\r\n", loose());
    sandbox.write("batch.jsonl", format!("\u{feff}{line}\r\n{line}"));
    sandbox
        .json("fix batch.jsonl --dialect openai --write")
        .has(0, json!({}));
    let fixed = sandbox.read("batch.jsonl");
    assert!(
        fixed.starts_with(&format!("\u{feff}{start}"))
            && fixed.contains(&format!("}}}}}}\r\n\r\n{start}")),
        "{fixed}"
    );
    assert_eq!(
        (
            fixed.lines().count(),
            fixed.matches("additionalProperties").count()
        ),
        (3, 2)
    );

    let yaml = "type: object # mine\nproperties: {a: {type: string}}\n";
    sandbox.write("a.yaml", yaml);
    sandbox
        .json("fix a.yaml --dialect openai --write")
        .has(2, json!({"schema": {"additionalProperties": false}}))
        .says("cannot be written back");
    assert_eq!(sandbox.read("a.yaml"), yaml);
}

#[test]
fn a_native_body_gives_its_prompt_and_settings_and_lists_the_rest() {
    let sandbox = Sandbox::new();
    let schema = object(json!({"bird": {"type": "string"}}));
    let legacy = json!({"type": "OBJECT", "properties": {"bird": {"type": "STRING"}}, "required": ["bird"], "additionalProperties": false});
    let bodies = [
        (
            json!({"model": "theirs", "max_tokens": 9, "top_k": 4, "system": [{"type": "text", "text": "Be brief."}], "messages": [{"role": "user", "content": "A wren."}], "output_config": {"format": {"type": "json_schema", "schema": schema}}}),
            "top_k",
        ),
        (
            json!({"modelId": "theirs", "system": [{"text": "Be brief."}], "messages": [{"role": "user", "content": [{"text": "A wren."}]}], "inferenceConfig": {"maxTokens": 9}, "guardrailConfig": {"id": "g"}, "outputConfig": {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": {"name": "s", "schema": schema.to_string()}}}}}),
            "guardrailConfig",
        ),
        (
            json!({"system_instruction": {"parts": [{"text": "Be brief."}]}, "contents": [{"parts": [{"text": "A wren."}]}], "generation_config": {"max_output_tokens": 9, "top_k": 4, "response_mime_type": "application/json", "response_schema": legacy}}),
            "generation_config.top_k",
        ),
        (
            json!({"model": "theirs", "system": "Be brief.", "prompt": "A wren.", "format": schema, "options": {"num_predict": 9, "num_ctx": 4}}),
            "options.num_ctx",
        ),
    ];
    for (body, left_out) in bodies {
        sandbox.write("body.json", body.to_string());
        let ran = sandbox.json("export body.json --as chat --provider openai");
        let chat: Value = ran.json["text"].as_str().unwrap().parse().unwrap();
        assert_eq!(
            chat["messages"],
            json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "A wren."}])
        );
        assert_eq!(
            (
                &chat["max_tokens"],
                &chat["response_format"]["json_schema"]["schema"]
            ),
            (&json!(9), &schema)
        );
        assert_ne!(chat["model"], "theirs");
        ran.says(&format!("every route: {left_out}."));
    }
}

#[test]
fn a_native_body_is_not_sent_without_its_image() {
    let sandbox = Sandbox::new();
    let parts =
        json!([{"text": "Which bird?"}, {"inlineData": {"mimeType": "image/png", "data": "AA=="}}]);
    sandbox.write("body.json", json!({"contents": [{"parts": parts}], "generationConfig": {"responseJsonSchema": loose()}}).to_string());
    sandbox
        .json("send body.json --provider rehearsal")
        .has(1, json!({"status": 400}))
        .says("contents.0.parts.1");
    sandbox.write(
        "body.json",
        json!({"model": "m", "prompt": "Which bird?", "images": ["AA=="], "format": loose()})
            .to_string(),
    );
    sandbox
        .json("send body.json --provider rehearsal")
        .has(1, json!({"status": 400}))
        .says("`images`");
}

#[test]
fn older_forms_and_records_are_fixed_with_their_meaning_kept() {
    let sandbox = Sandbox::new();
    let record = json!({"type": "object", "propertyNames": {"enum": ["a", "b"]}, "additionalProperties": {"type": "integer"}, "required": ["a", "b"]});
    let before = json!({"note": {"type": "STRING", "nullable": true}, "grams": {"type": "number", "minimum": 0, "exclusiveMinimum": true}, "counts": record});
    let after = json!({"note": {"type": ["string", "null"]}, "grams": {"type": "number", "exclusiveMinimum": 0}, "counts": object(json!({"a": {"type": "integer"}, "b": {"type": "integer"}}))});
    sandbox.write("old.schema.json", object(before).to_string());
    let ran = sandbox.json("fix old.schema.json --dialect openai");
    assert_eq!(ran.json["schema"], object(after));
    assert!(
        ran.json["changes"]
            .as_array()
            .unwrap()
            .iter()
            .all(|change| change["meaning"] == "keeps"),
        "{}",
        ran.json
    );
}

#[test]
fn a_nullable_reference_a_list_and_a_tool_without_arguments_keep_their_shape() {
    let sandbox = Sandbox::new();
    let mut api = openapi();
    let site = json!({"$ref": "#/components/schemas/Site"});
    api["components"]["schemas"]["Page"] = json!({"type": "array", "items": {"type": "object", "properties": {"site": {"nullable": true, "allOf": [site]}}}});
    sandbox.write("api.json", api.to_string());
    sandbox.write(
        "page.json",
        r#"[{"site": null}, {"site": {"name": "weir"}}]"#,
    );
    for _ in 0..2 {
        sandbox
            .json("validate api.json:Page page.json")
            .has(0, json!({"verdict": "valid"}));
        sandbox
            .json("fix api.json --dialect openai --write")
            .has(0, json!({}));
    }
    sandbox
        .json("lint api.json --dialect openai")
        .has(0, json!({"findings": []}));

    sandbox.write(
        "ping.sh",
        r#"# It's a test
curl http://localhost -d '{"name": "ping", "inputSchema": {"type": "object"}}'"#,
    );
    let ran = sandbox.json("fix ping.sh --dialect openai");
    assert_eq!(
        ran.json["schema"],
        json!({"type": "object", "properties": {}, "additionalProperties": false})
    );
}

#[test]
fn a_field_is_found_past_a_docstring_and_through_a_named_schema() {
    let line_of = |language: source::Language, text: &str, at| {
        text[..language.locate(text, "Cart", at).unwrap().start]
            .lines()
            .count()
    };
    let python =
        "class Cart(BaseModel):\n    \"\"\"\n    tags: labels\n    \"\"\"\n    tags: list\n";
    assert_eq!(
        line_of(source::Language::Pydantic, python, "/properties/tags"),
        5
    );
    let zod = "const Item = z.object({\n  name: z.string(),\n});\nexport const Cart = z.object({\n  items: z.array(Item),\n  name: z.string(),\n});\n";
    assert_eq!(
        line_of(
            source::Language::Zod,
            zod,
            "/properties/items/items/properties/name"
        ),
        2
    );
    assert_eq!(line_of(source::Language::Zod, zod, "/properties/name"), 6);
}

#[test]
fn an_api_whose_components_all_lead_to_each_other_is_linted_by_name() {
    let sandbox = Sandbox::new();
    let component = |n: usize| {
        (
            format!("M{n}"),
            object(json!({"next": {"$ref": format!("#/components/schemas/M{}", (n + 1) % 200)}})),
        )
    };
    let schemas: Value = (0..200).map(component).collect();
    sandbox.write(
        "api.json",
        json!({"openapi": "3.1.0", "components": {"schemas": schemas}}).to_string(),
    );
    sandbox
        .json("lint api.json --dialect groq")
        .refused("limit of 20,000");
    sandbox
        .json("lint api.json:M7 --dialect groq")
        .has(0, json!({"checked": 1}));
}
