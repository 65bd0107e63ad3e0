//! A key belongs to a host, and is found nowhere else.

use std::sync::Arc;

use schemalab::provider::catalog::{Catalog, Choice};
use schemalab::provider::keys::{Kept, Keyring};
use schemalab::provider::settings::SavedProvider;
use schemalab::provider::target::KeySource;
use serde_json::json;

use crate::support::{ANSWER, KEY, Reply, Sandbox, Server, body, weather};
use crate::wires::{scenario, streamed, whole};

#[test]
fn an_echoed_key_is_in_no_file_output_or_error() {
    let delta = |text: &str| json!(["", {"choices": [{"delta": {"content": text}}]}]);
    let in_pieces = [
        delta(&KEY[..9]),
        delta(&KEY[9..]),
        json!(["", {"choices": [{"finish_reason": "stop"}]}]),
        json!(["", "[DONE]"]),
    ];
    let replies = [
        (Reply::error(401, &format!("Wrong key: {KEY}")), ""),
        (
            Reply::new(
                500,
                "text/html",
                vec![format!("{}{KEY}", "x".repeat(285)).into()],
            ),
            "",
        ),
        (
            Reply::new(
                400,
                "application/json",
                vec![format!(r#"{{"message":"{}"}}"#, KEY.replace('/', r"\/")).into()],
            ),
            "",
        ),
        (
            Reply::chat(&json!({"city": KEY, "celsius": 1}).to_string()),
            "",
        ),
        (
            Reply::chat("")
                .header("location", &format!("http://127.0.0.1:9/{KEY}"))
                .with_status(307),
            "",
        ),
        (streamed(&json!("chat"), &in_pieces), "--stream"),
    ];
    let sandbox = Sandbox::new();
    for (reply, flags) in replies {
        let server = Server::always(reply);
        let ran = sandbox.send(
            &body(weather()),
            &server,
            "openai",
            &format!("{flags} --report report.html"),
        );
        assert_eq!(
            server.last().headers["authorization"],
            format!("Bearer {KEY}")
        );
        assert!(
            ran.out.contains("[hidden]") && !format!("{}{}", ran.out, ran.err).contains(&KEY[..12]),
            "{}",
            ran.out
        );
        assert_eq!(
            sandbox.files_with("", &KEY[..12]),
            Vec::<std::path::PathBuf>::new()
        );
    }
    let curl = sandbox.run("export weather.schema.json --as curl");
    assert!(curl.out.contains("\"$OPENAI_API_KEY\"") && !curl.out.contains(KEY));
}

#[test]
fn redirects_are_not_followed() {
    let elsewhere = Server::always(Reply::chat(ANSWER));
    let server = Server::always(
        Reply::chat("")
            .header("location", &elsewhere.url)
            .with_status(307),
    );
    Sandbox::new()
        .send(&body(weather()), &server, "gemini", "")
        .has(1, json!({"provider_status": 307}));
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn the_usual_variable_goes_to_the_sdks_own_url_but_not_to_a_saved_host() {
    let (mut sandbox, server, other) = (
        Sandbox::new(),
        Server::always(Reply::chat(ANSWER)),
        Server::always(Reply::chat(ANSWER)),
    );
    let providers = json!([
        {"name": "bare", "preset": "openai", "base_url": other.url},
        {"name": "team", "preset": "openai", "base_url": other.url, "key_variable": "TEAM_KEY", "headers": {"x-tenant": "TENANT"}},
    ]);
    sandbox.write(
        "data/settings.json",
        json!({"version": 1, "providers": providers}).to_string(),
    );
    sandbox.variables.extend([
        ("OPENAI_BASE_URL", server.url.clone()),
        ("TEAM_KEY", "team-secret".into()),
        ("TENANT", "tenant-secret".into()),
    ]);
    let send = |flags: &str| {
        sandbox
            .json(&format!(
                "send weather.schema.json --prompt hi --model m --price 0,0 {flags}"
            ))
            .has(0, json!({}));
    };
    send("--provider openai");
    assert_eq!(
        server.last().headers["authorization"],
        format!("Bearer {KEY}")
    );
    send("--provider bare");
    assert!(!other.last().headers.contains_key("authorization"));
    send("--provider team");
    assert_eq!(
        [
            &other.last().headers["authorization"],
            &other.last().headers["x-tenant"]
        ],
        ["Bearer team-secret", "tenant-secret"]
    );
    send(&format!("--provider team --base-url {}", server.url));
    assert!(
        !server
            .last()
            .headers
            .values()
            .any(|value| value.contains("secret"))
    );
}

#[test]
fn a_custom_host_gets_no_usual_key_and_no_dialect() {
    // Exporting shows what would be sent, and calls nobody.
    let sandbox = Sandbox::new();
    let curl = |flags: &str| {
        sandbox
            .run(&format!("export weather.schema.json --as curl {flags}"))
            .out
    };
    assert!(curl("--provider openai").contains("$OPENAI_API_KEY"));
    for url in [
        "https://api.openai.com.example/v1",
        "http://api.openai.com/v1",
    ] {
        assert!(!curl(&format!("--provider openai --base-url {url}")).contains("authorization"));
        assert!(
            curl(&format!(
                "--provider openai --base-url {url} --key-env MINE"
            ))
            .contains("$MINE")
        );
        sandbox
            .run(&format!(
                "export weather.schema.json --as schema --adapt --provider openai --base-url {url}"
            ))
            .refused("dialect is unknown");
    }
    assert!(
        !curl("--provider bedrock --base-url https://bedrock-runtime.x.s3.amazonaws.com")
            .contains("authorization")
    );
    sandbox
        .run("export weather.schema.json --as curl --base-url https://user:secret@host.example")
        .refused("may not hold");
}

#[tokio::test]
async fn a_typed_key_is_kept_out_of_files_and_cleared_when_the_host_changes() {
    let (sandbox, keyring) = (Sandbox::new(), Arc::new(Keyring::in_memory()));
    let catalog = || Catalog::load(&sandbox.path("data"), keyring.clone()).unwrap();
    let at = |url: &str| SavedProvider {
        name: "team".into(),
        preset: "openai".into(),
        base_url: Some(url.into()),
        ..Default::default()
    };
    let key = async || {
        catalog()
            .target(&Choice::new("team", None))
            .await
            .unwrap()
            .key
    };
    assert_eq!(
        catalog()
            .save_provider(at("https://a.example/v1"), Some(KEY))
            .unwrap(),
        Some(Kept::UntilExit)
    );
    catalog()
        .save_provider(at("https://a.example/v2"), None)
        .unwrap();
    assert!(
        matches!(key().await, KeySource::Typed(_)) && sandbox.files_with("data", KEY).is_empty()
    );
    for url in ["https://b.example/v1", "https://a.example/v1"] {
        catalog().save_provider(at(url), None).unwrap();
        assert_eq!(key().await, KeySource::None);
    }
}

#[test]
fn bedrock_signs_from_the_environment_or_a_profile_and_never_asks_instance_metadata() {
    let (server, metadata) = (
        Server::always(whole(&scenario("valid", "bedrock"))),
        Server::always(Reply::error(404, "")),
    );
    let signed = |variables: &[(&'static str, &str)]| {
        let mut sandbox = Sandbox::new();
        sandbox.write(
            "user/.aws/credentials",
            "[work]\naws_access_key_id = PROFILEKEYID\naws_secret_access_key = profile-secret\n",
        );
        let config = "[profile work]\nregion = eu-west-3\n[profile machine]\nrole_arn = arn:aws:iam::1:role/r\ncredential_source = Ec2InstanceMetadata\n";
        sandbox.write("user/.aws/config", config);
        sandbox.variables = variables
            .iter()
            .map(|(name, value)| (*name, (*value).to_owned()))
            .collect();
        sandbox.variables.extend(
            ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_ENDPOINT_URL_STS"]
                .map(|name| (name, metadata.url.clone())),
        );
        sandbox.send(&body(weather()), &server, "bedrock", "")
    };
    signed(&[
        ("AWS_ACCESS_KEY_ID", "TESTKEYID"),
        ("AWS_SECRET_ACCESS_KEY", "testsecret"),
        ("AWS_SESSION_TOKEN", "token"),
    ])
    .has(0, json!({}));
    let headers = server.last().headers;
    assert!(
        headers["authorization"].starts_with("AWS4-HMAC-SHA256 Credential=TESTKEYID/")
            && headers["x-amz-security-token"] == "token"
    );
    signed(&[("AWS_PROFILE", "work")]).has(0, json!({}));
    assert!(server.last().headers["authorization"].contains("/eu-west-3/bedrock/aws4_request"));
    signed(&[("AWS_PROFILE", "machine")]).refused("never asks a metadata service");
    signed(&[]).refused("AWS_BEARER_TOKEN_BEDROCK");
    assert!(metadata.seen().is_empty() && server.seen().len() == 2);
}

#[test]
fn a_proxy_in_the_environment_carries_calls_to_other_hosts() {
    let (mut sandbox, proxy) = (Sandbox::new(), Server::always(Reply::chat(ANSWER)));
    sandbox.variables.push(("HTTP_PROXY", proxy.url.clone()));
    sandbox.json("send weather.schema.json --prompt hi --provider openai --model m --price 0,0 --base-url http://gateway.invalid/v1").has(0, json!({}));
    assert!(
        proxy.last().path == "http://gateway.invalid/v1/chat/completions"
            && !proxy.last().headers.contains_key("authorization")
    );
}

#[cfg(unix)]
#[test]
fn stored_data_is_for_the_owner_only() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox
        .send(
            &body(weather()),
            &Server::always(Reply::chat(ANSWER)),
            "openai",
            "",
        )
        .has(0, json!({}));
    for entry in walkdir::WalkDir::new(sandbox.path("data"))
        .into_iter()
        .flatten()
    {
        assert_eq!(
            entry.path().metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{}",
            entry.path().display()
        );
    }
    assert_eq!(
        sandbox.files_with("data", "Lyon, 21.5"),
        [sandbox.path("data/history.db")],
        "the ledger holds no prompt text"
    );
}
