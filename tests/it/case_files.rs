//! The files that cases come in, and how their cells meet an answer.

use schemalab::run::Case;
use schemalab::schema::Schema;
use serde_json::{Value, json};

use crate::support::{Ran, Reply, Sandbox, Server, object, parse_cases, weather};

fn parse(text: &str) -> Result<Vec<Case>, String> {
    let imported = parse_cases(text, &Schema::new(weather())).map_err(|error| error.to_string())?;
    Ok(imported.cases.iter().map(|case| (**case).clone()).collect())
}

#[test]
fn files_as_people_save_them_give_the_same_cases() {
    let clean = parse("input,expect.city\n\"a, b; c\",Lyon\n\"two\nlines\",\n").unwrap();
    assert_eq!(
        (clean[0].input.as_str(), &clean[0].expect["city"]),
        ("a, b; c", &json!("Lyon"))
    );
    for variant in [
        "input;expect.city\r\n\"a, b; c\";Lyon\r\n;\r\n\"two\r\nlines\";\r\n",
        "My cases\t\n\t\n Input \tEXPECT.city\tnote\na, b; c\t Lyon\tx\n\"two\nlines\"\n",
        "Input,\ninput,expect.city\n\"a, b; c\",Lyon\n\"two\nlines\",\n",
        "input,City\n\"a, b; c\",Lyon\n\"two\nlines\",\n",
        "input,expected_city\n\"a, b; c\",Lyon\n\"two\nlines\",\n",
        "```csv\ninput,expect.city\n\"a, b; c\",Lyon\n\"two\nlines\",\n```\n",
        "sep=|\ninput|expect.city|\na, b; c|Lyon|\n\"two\nlines\"||\n",
        "expect.city,input\rLyon,\"a, b; c\"\r,\"two\nlines\"\r",
        "{\"input\":\"a, b; c\",\"expect.city\":\"Lyon\"}\r\n\r\n{\"Input\":\"two\\nlines\",\"expect\":{}}",
        "[{\"input\":\"a, b; c\",\"city\":\"Lyon\"}, {\"input\":\"two\\nlines\"}]",
    ] {
        assert_eq!(parse(variant).as_ref(), Ok(&clean), "{variant}");
    }
    assert_eq!(
        parse("input\nhello, you; there\n").unwrap()[0].input,
        "hello, you; there"
    );
    assert_eq!(
        parse("| input | city |\n|---|---|\n| a | Lyon |\n")
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn an_ambiguous_file_names_its_line_and_cause() {
    for (text, words) in [
        ("wording,expect.city\nx,1", "input"),
        ("input,exepct.city\nx,1", "exepct.city"),
        ("input,label\nx,1", "label"),
        ("input,expect.city\nx,1\nx, y,1", "line 3"),
        ("input,expect.city,expect.city\nx,1,2", "twice"),
        ("input,expect.city\n,1", "line 2: the input is empty"),
        (
            "input,expect.city\n\"x,1\ny,2\n",
            "line 2: a cell starts with a quote",
        ),
        (
            "input\tnote\n\"Hello\t1\na 5\" disk\t2\n",
            "line 2: a cell starts with a quote",
        ),
        (
            "input\n\"Big\" problem\n",
            "line 2: a cell starts with a quote",
        ),
        ("{\"input\":\"a\"}\n{\"input\":", "line 2"),
        ("{\"input\":null}", "input"),
    ] {
        let outcome = parse(text);
        assert!(
            outcome.as_ref().is_err_and(|why| why.contains(words)),
            "{text}: {outcome:?}"
        );
    }
}

#[test]
fn labels_in_other_tools_files_are_checked_or_refused() {
    let sandbox = Sandbox::with_files();
    let route = Server::always(Reply::chat(r#"{"bird":"heron","count":3}"#)).flags("openai");
    let test =
        |file: &str| sandbox.json(&format!("test sighting.schema.json --cases {file} {route}"));
    for file in ["evals-ideal.jsonl", "expect-json-column.csv"] {
        test(file).has(1, json!({"passed": 0, "verdicts": {"valid": 1}}));
    }
    test("promptfoo.csv").refused("__expected");
    for file in [
        "promptfoo-vars.csv",
        "fine-tune.jsonl",
        "evals-chat-input.jsonl",
    ] {
        assert_ne!(test(file).code, 0, "{file}");
    }
    let route = Server::always(Reply::chat(r#"{"category":"bug"}"#)).flags("openai");
    for file in ["plain-header.csv", "cases.xlsx"] {
        sandbox
            .json(&format!("test ticket.schema.json --cases {file} {route}"))
            .has(1, json!({"fields": {"category": {}}}));
    }
}

#[test]
fn utf_16_is_read() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::always(Reply::chat(crate::support::ANSWER)),
    );
    let text = "\u{feff}input\té\r\nZürich\tx\r\n";
    sandbox.write(
        "cases.csv",
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>(),
    );
    sandbox
        .on(&server, "test", "--cases cases.csv")
        .has(0, json!({"passed": 1}));
    assert_eq!(server.last().prompt(), "Zürich");
}

/// Tests a column of `cells`, each against its own answer, in a field of this `kind`.
fn column(kind: Value, cells: &[(impl AsRef<str>, Value)]) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write(
        "weather.schema.json",
        object(json!({"value": kind})).to_string(),
    );
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let row = |(cell, answer): &(_, Value)| {
        format!(
            "{},{}\n",
            quoted(&json!({"value": answer}).to_string()),
            quoted(AsRef::<str>::as_ref(cell))
        )
    };
    sandbox.write(
        "cases.csv",
        "input,value\n".to_owned() + &cells.iter().map(row).collect::<String>(),
    );
    sandbox.on(
        &Server::new(|seen| Reply::chat(seen.prompt())),
        "test",
        "--cases cases.csv",
    )
}

#[test]
fn cells_as_spreadsheets_write_them_meet_their_values() {
    let sandbox = Sandbox::with_files();
    let route = Server::new(|seen| Reply::chat(seen.prompt())).flags("openai");
    sandbox
        .json(&format!("test cells.schema.json --cases cells.csv {route}"))
        .has(0, json!({"passed": 4}));
    let number = json!({"type": "number"});
    column(
        number.clone(),
        &[
            ("007", json!(7)),
            ("2.0", json!(2)),
            ("1 234 567", json!(1_234_567)),
            ("1,5", json!(1.5)),
        ],
    )
    .has(0, json!({"passed": 4}));
    column(number, &[("3", json!(2)), ("1.50", json!(15))]).has(1, json!({"passed": 0}));
    column(
        json!({"type": "string"}),
        &[
            ("007", json!("007")),
            ("7", json!("007")),
            ("e\u{301}", json!("é")),
        ],
    )
    .has(1, json!({"passed": 2}));
    column(
        json!({"type": ["boolean", "null"]}),
        &[("TRUE", json!(true)), ("null", json!(null))],
    )
    .has(0, json!({"passed": 2}));
    column(json!({"type": "array"}), &[("[\"a\"]", json!(["a"]))]).has(0, json!({"passed": 1}));
}

#[test]
fn a_cell_that_could_mean_two_things_is_an_error() {
    column(json!({"type": "number"}), &[("1,234", json!(1234))]).refused("1,234");
    column(
        json!({"type": "string", "format": "date"}),
        &[("03/04/2026", json!("2026-03-04"))],
    )
    .refused("03/04/2026");
}

#[test]
fn any_amount_meets_its_value_under_each_convention() {
    let mut random = fastrand::Rng::with_seed(8);
    for (thousands, point) in [(",", "."), (".", ","), (" ", ","), ("", ".")] {
        let mut cell = |_| {
            let (whole, cents) = (random.u64(..30_000_000), random.u64(..100));
            let grouped = schemalab::schema::text::grouped(whole).replace(',', thousands);
            (
                format!("{grouped}{point}{cents:02}"),
                format!("{whole}.{cents:02}").parse().unwrap(),
            )
        };
        let cells: Vec<(String, Value)> = (0..40).map(&mut cell).collect();
        column(json!({"type": "number"}), &cells).has(0, json!({"passed": 40}));
    }
}

#[test]
fn any_date_meets_its_value_in_each_form() {
    let mut random = fastrand::Rng::with_seed(9);
    for form in [
        "%Y-%m-%d",
        "%m/%d/%Y",
        "%d/%m/%Y",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%-d %b %Y",
        "%B %-d, %Y",
        "%Y-%m-%d 00:00:00",
    ] {
        let days = (0..30)
            .map(|_| jiff::civil::date(random.i16(1990..2040), random.i8(1..13), random.i8(1..29)));
        let cells: Vec<_> = days
            .map(|day| (day.strftime(form).to_string(), json!(day.to_string())))
            .collect();
        column(json!({"type": "string", "format": "date"}), &cells).has(0, json!({"passed": 30}));
    }
}

#[test]
fn a_column_near_an_inner_field_is_refused_and_a_last_case_is_not_taken_for_totals() {
    let schema = Schema::new(object(
        json!({"addr": object(json!({"city": {"type": "string"}}))}),
    ));
    for column in ["city", "addr_city", "addr.ctiy"] {
        let refusal = parse_cases(&format!("input,{column}\nx,Lyon"), &schema)
            .err()
            .unwrap();
        assert!(
            refusal.to_string().contains("expect.addr.city"),
            "{refusal}"
        );
    }
    assert_eq!(parse("input,city,celsius\nx,a,1\nSum,b,").unwrap().len(), 2);
    assert_eq!(parse("input,city,celsius\nx,a,1\nSum,,1").unwrap().len(), 1);
}

#[test]
fn an_instant_meets_itself_in_any_spelling() {
    let cells = [
        "2026-03-14T09:30:00+00:00",
        "2026-03-14T10:30:00.000+01:00",
        "2026-03-14T09:31:00Z",
    ];
    let kind = json!({"type": "string", "format": "date-time"});
    column(
        kind,
        &cells.map(|cell| (cell, json!("2026-03-14T09:30:00Z"))),
    )
    .has(1, json!({"passed": 2}));
}
