//! Killed processes, bad disks, bad servers, and input at and past each limit.

use std::time::Duration;

use schemalab::run::{Money, Purse};
use schemalab::wallet::{Kind, Wallet};
use serde_json::{Value, json};

use crate::support::server::Ending;
use crate::support::{ANSWER, Ran, Reply, Sandbox, Server, body, object, wait_until, weather};

#[test]
fn two_hundred_kills_leave_a_balanced_ledger_and_no_torn_file() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(7));
    let server = Server::new(|seen| Reply::chat(ANSWER).after(seen.number as u64 % 12));
    let send = format!(
        "send weather.schema.json --prompt hi --time-budget 0.5 {}",
        server.flags("openai")
    );
    let open =
        json!({"type": "object", "description": "x".repeat(20_000), "properties": {"a": {"type": "string"}}})
            .to_string();
    let fix = "fix open.schema.json --dialect openai --write";
    // How long each takes when left alone, so that the kills spread over all of it.
    let spans = [send.as_str(), fix].map(|line| {
        sandbox.write("open.schema.json", &open);
        let started = std::time::Instant::now();
        assert_eq!(sandbox.run(line).code, 0);
        started.elapsed().as_micros() as u64
    });
    let fixed = sandbox.read("open.schema.json");
    for round in 0..200 {
        sandbox.write("open.schema.json", &open);
        let mut child = sandbox.command([&send, fix][round % 2]).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(random.u64(..spans[round % 2])));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!([&open, &fixed].contains(&&sandbox.read("open.schema.json")));
    }
    let wallet = Wallet::new(&sandbox.path("data"));
    wait_until("every hold has expired", || {
        wallet.balance(Purse::Real).unwrap().held == Money::ZERO
    });
    let (entries, balance) = (
        wallet.entries(Purse::Real, 10_000).unwrap(),
        wallet.balance(Purse::Real).unwrap(),
    );
    let of = |kinds: &[Kind]| {
        entries
            .iter()
            .filter(|entry| kinds.contains(&entry.kind))
            .map(|entry| entry.amount)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        of(&[Kind::Hold]).len(),
        of(&[Kind::Charge, Kind::Release, Kind::Expiry]).len()
    );
    assert_eq!(
        (balance.spent, balance.funds + balance.spent),
        (of(&[Kind::Charge]).into_iter().sum(), Money::dollars(5))
    );
    sandbox.json(&send).has(0, json!({"warnings": []}));
}

#[test]
fn a_killed_process_holds_until_its_deadline_and_no_longer() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::stall()));
    let mut child = sandbox
        .command(&format!(
            "send weather.schema.json --prompt hi --time-budget 2 {}",
            server.flags("openai")
        ))
        .spawn()
        .unwrap();
    wait_until("it is sent", || server.seen().len() == 1);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(sandbox.json("wallet").number("/held_usd") > 0.0);
    std::thread::sleep(Duration::from_secs(7));
    assert!(
        sandbox
            .json("wallet")
            .has(0, json!({"available_usd": 5, "held_usd": 0}))
            .number("/possibly_billed_usd")
            > 0.0
    );
}

#[cfg(unix)]
fn signal(child: &std::process::Child, name: &str) {
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[cfg(unix)]
#[test]
fn a_reply_that_arrives_during_a_suspension_is_charged_late() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::always(Reply::chat(ANSWER).after(1000)),
    );
    let child = sandbox
        .command(&format!(
            "send weather.schema.json --prompt hi --json --time-budget 2 {}",
            server.flags("openai")
        ))
        .spawn()
        .unwrap();
    wait_until("it is sent", || server.seen().len() == 1);
    signal(&child, "STOP");
    wait_until("the hold expires", || sandbox.wallet()["held_usd"] == 0.0);
    signal(&child, "CONT");
    Ran::from(child.wait_with_output().unwrap()).has(0, json!({"timing": {"compile_ms": null}}));
    sandbox
        .json("wallet")
        .has(0, json!({"spent_usd": 0.0002, "possibly_billed_usd": 0}));
    assert_eq!(
        Wallet::new(&sandbox.path("data"))
            .entries(Purse::Real, 1)
            .unwrap()[0]
            .kind,
        Kind::Late
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_and_charges_an_estimate() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::stall()));
    let child = sandbox
        .command(&format!(
            "send weather.schema.json --prompt hi --json {}",
            server.flags("openai")
        ))
        .spawn()
        .unwrap();
    wait_until("it is sent", || server.seen().len() == 1);
    signal(&child, "INT");
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(
        ran.has(
            1,
            json!({"verdict": "cancelled", "tokens": {"basis": "estimated"}})
        )
        .number("/wallet/charged_usd")
            > 0.0
    );
    assert_eq!(sandbox.wallet()["held_usd"], 0.0);
}

#[cfg(unix)]
#[test]
fn a_full_disk_loses_nothing_and_sends_nothing() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    let open =
        json!({"type": "object", "description": "x".repeat(9000), "properties": {"a": {"type": "string"}}})
            .to_string();
    sandbox.write("open.schema.json", &open);
    // A limit on file size fails writes just as a full disk does.
    let cramped = |line: &str| {
        let usual = sandbox.command(line);
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" \"$@\""])
            .arg(usual.get_program())
            .args(usual.get_args());
        shell
            .env_clear()
            .envs(
                usual
                    .get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            )
            .current_dir(sandbox.path(""));
        Ran::from(shell.output().unwrap())
    };
    cramped("fix open.schema.json --dialect openai --write").refused("Cannot write");
    cramped(&format!(
        "send weather.schema.json --prompt hi {}",
        server.flags("openai")
    ))
    .refused("wallet.db");
    assert!(sandbox.read("open.schema.json") == open && server.seen().is_empty());
    sandbox.json("wallet").has(0, json!({"available_usd": 5}));
}

#[test]
fn a_read_only_file_or_an_unusable_data_folder_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "open.schema.json",
        r#"{"type": "object", "properties": {"a": {"type": "string"}}}"#,
    );
    let mut permissions = sandbox
        .path("open.schema.json")
        .metadata()
        .unwrap()
        .permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(sandbox.path("open.schema.json"), permissions).unwrap();
    sandbox
        .run("fix open.schema.json --dialect openai --write")
        .refused("permission denied");
    sandbox.write("data", "a file where the folder should be");
    sandbox.run("wallet").refused("Cannot create");
}

#[test]
fn a_damaged_or_newer_database_is_named_and_left_alone() {
    let (sandbox, server) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    let junk = "not a database ".repeat(500);
    sandbox.write("data/history.db", &junk);
    let ran = sandbox.send(&body(weather()), &server, "openai", "");
    assert!(
        ran.has(0, json!({})).json["warnings"][0]
            .as_str()
            .unwrap()
            .contains("history.db is damaged"),
        "the answer is still shown"
    );
    rusqlite::Connection::open(sandbox.path("data/wallet.db"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    sandbox
        .send(&body(weather()), &server, "openai", "")
        .refused("newer Schemalab");
    sandbox.write("data/wallet.db", &junk);
    sandbox.run("wallet set 1").refused("wallet.db is damaged");
    assert!(
        server.seen().len() == 1
            && sandbox.read("data/wallet.db") == junk
            && sandbox.read("data/history.db") == junk
    );
}

#[test]
fn servers_that_drip_never_end_or_send_a_page_are_a_502() {
    let endless = |piece: Vec<u8>, pause, kind| Reply {
        ending: Ending::Repeat(Duration::from_millis(pause)),
        ..Reply::new(200, kind, vec![piece])
    };
    let page = |status| {
        Reply::new(
            status,
            "text/html",
            vec![b"<html><title>Sign in to the proxy</title></html>".into()],
        )
    };
    let table = [
        (
            endless(b" ".into(), 20, "application/json"),
            "--time-budget 0.4",
            "timeout",
            "time budget",
        ),
        (
            endless(b": ping\n\n".into(), 20, "text/event-stream"),
            "--time-budget 0.4 --stream",
            "timeout",
            "time budget",
        ),
        (
            endless(vec![b' '; 1 << 20], 0, "application/json"),
            "",
            "other",
            "limit of 32 MB",
        ),
        (page(200), "", "other", "Sign in to the proxy"),
        (page(200), "--stream", "other", "Sign in to the proxy"),
        (page(503), "", "other", "Sign in to the proxy"),
        (
            Reply::json(200, &json!({"hello": 1})),
            "",
            "other",
            "not an answer",
        ),
        (
            Reply::json(
                200,
                &json!({"error": {"code": 429, "message": "Slow down"}}),
            ),
            "",
            "rate_limited",
            "Slow down",
        ),
        (
            Reply::new(200, "application/json", vec![vec![b'['; 5000]]),
            "",
            "other",
            "not JSON",
        ),
    ];
    let sandbox = Sandbox::new();
    for (reply, flags, cause, words) in table {
        let ran = sandbox.send(&body(weather()), &Server::always(reply), "openai", flags);
        assert!(
            ran.has(1, json!({"status": 502, "cause": cause}))
                .out
                .contains(words),
            "{}",
            ran.out
        );
    }
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let ran = sandbox.json(&format!(
        "send body.json --provider openai --price 1,1 --base-url http://{closed}"
    ));
    ran.has(
        1,
        json!({"cause": "unreachable", "wallet": {"possibly_billed_usd": 0}}),
    );
    sandbox.json("wallet").has(0, json!({"available_usd": 5}));
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let nested = |depth: usize| {
        format!(
            "{}{{}}{}",
            r#"{"not":"#.repeat(depth - 1),
            "}".repeat(depth - 1)
        )
    };
    sandbox.write("huge.json", vec![b' '; (16 << 20) + 1]);
    sandbox.write("deep.json", nested(129));
    sandbox.write("deepest.json", nested(128));
    sandbox.write("cases.csv", format!("input\n{}", "a\n".repeat(100_001)));
    for command in [
        "lint",
        "fix --dialect=openai --",
        "export --as zod",
        "send --prompt hi --provider rehearsal",
    ] {
        sandbox
            .run(&format!("{command} huge.json"))
            .refused("limit of 16 MB");
        sandbox
            .run(&format!("{command} deep.json"))
            .refused("limit of 128 levels");
        assert_ne!(
            sandbox.run(&format!("{command} deepest.json")).code,
            2,
            "{command}"
        );
    }
    sandbox
        .run("validate weather.schema.json deep.json")
        .refused("limit of 128 levels");
    sandbox
        .run("test weather.schema.json --provider rehearsal --cases cases.csv")
        .refused("limit of 100,000");
}

#[test]
fn references_that_loop_or_double_forty_times_end_every_command() {
    let doubling = |level: fn(Value) -> Value| {
        let mut schema = object(json!({"top": {"$ref": "#/$defs/d0"}}));
        (0..40).for_each(|n| {
            schema["$defs"][format!("d{n}")] = level(json!({"$ref": format!("#/$defs/d{}", n + 1)}))
        });
        schema["$defs"]["d40"] = json!({"type": "string"});
        schema
    };
    let looping = json!({"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"anyOf": [{"$ref": "#/$defs/a"}]}}});
    let sandbox = Sandbox::new();
    sandbox.write("answer.json", r#"{"top": 1}"#);
    for schema in [
        doubling(|next| object(json!({"a": next, "b": next}))),
        doubling(|next| json!({"anyOf": [next, next]})),
        doubling(|next| json!({"allOf": [next, next]})),
        looping,
    ] {
        sandbox.write("s.json", schema.to_string());
        assert_eq!(sandbox.run("validate s.json answer.json").code, 1);
        for line in [
            "lint s.json",
            "fix s.json --dialect bedrock",
            "export s.json --as pydantic",
        ] {
            assert!(sandbox.run(line).code < 2, "{line}");
        }
        let sent = sandbox.run("send s.json --prompt hi --provider rehearsal --compile-time 0");
        assert!(
            sent.code == 1 || sent.err.contains("nothing was sent"),
            "{}",
            sent.err
        );
    }
}

#[test]
fn mangled_requests_and_case_files_never_panic() {
    let mut request = body(weather());
    (request["tools"], request["tool_choice"]) = (
        json!([{"type": "function", "function": {"name": "f"}}]),
        "required".into(),
    );
    let seeds = [
        request.to_string(),
        "title\n\ninput;expect.city\n\"x;\n\"\"y\";1\n".into(),
        "{\"input\":\"a\",\"expect\":{\"city\":1}}\n".into(),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut accepted = 0;
    let schema = schemalab::schema::Schema::new(weather());
    for round in 0..6000 {
        let text = crate::support::mangled(&seeds[round % 3], &mut random);
        accepted += usize::from(crate::support::parse_cases(&text, &schema).is_ok());
        if let Some(read) = text
            .parse()
            .ok()
            .and_then(|value| schemalab::wire::Request::read(value).ok())
        {
            assert_eq!(
                schemalab::wire::Request::read(read.body()).as_ref(),
                Ok(&read),
                "{text}"
            );
            accepted += 1;
        }
    }
    assert!(accepted > 1000);
}
