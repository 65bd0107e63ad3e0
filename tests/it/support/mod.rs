//! The real binary in a folder of its own, and servers for it to talk to.

pub mod server;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use schemalab::schema::Schema;
use schemalab::workspace::cases::{self, CasesError, Guide, Imported, Mapping};
use serde_json::{Value, json};

pub use server::{Reply, Seen, Server};

pub const ANSWER: &str = r#"{"city":"Lyon","celsius":21.5}"#;
pub const KEY: &str = "sk-marker-7f3a9c1e5b2d/8046";

pub fn weather() -> Value {
    object(json!({"city": {"type": "string"}, "celsius": {"type": "number"}}))
}

pub fn object(properties: Value) -> Value {
    schemalab::lab::probes::closed(properties)
}

/// A Chat body that asks for `schema`.
pub fn body(schema: Value) -> Value {
    json!({
        "model": "m",
        "messages": [{"role": "user", "content": "Lyon, 21.5 degrees."}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "weather", "strict": true, "schema": schema}},
    })
}

pub struct Sandbox {
    folder: tempfile::TempDir,
    pub variables: Vec<(&'static str, String)>,
}

pub struct Ran {
    pub code: i32,
    pub json: Value,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    /// It has `weather.schema.json`, and dummy keys for every provider.
    pub fn new() -> Self {
        let keys = [
            "OPENAI_API_KEY",
            "ANTHROPIC_API_KEY",
            "GEMINI_API_KEY",
            "AWS_BEARER_TOKEN_BEDROCK",
        ];
        let sandbox = Self {
            folder: tempfile::tempdir().unwrap(),
            variables: keys.map(|name| (name, KEY.to_owned())).into(),
        };
        sandbox.write("weather.schema.json", weather().to_string());
        sandbox
    }

    /// It also has the files of `tests/cases/files`.
    pub fn with_files() -> Self {
        let sandbox = Self::new();
        sandbox.copy_in("files", "");
        sandbox
    }

    /// Copies the folder `from` of `tests/cases` to `to`.
    pub fn copy_in(&self, from: &str, to: &str) {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/cases")
            .join(from);
        for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let name = Path::new(to).join(entry.path().strip_prefix(&root).unwrap());
                self.write(name.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
            }
        }
    }

    /// Writes the weather schema's lab file.
    pub fn lab(&self, mut lab: Value) {
        lab["version"] = 1.into();
        self.write("weather.lab.json", lab.to_string());
    }

    /// Writes `count` cases with no expectation to `cases.csv`.
    pub fn cases(&self, count: usize) {
        let rows: String = (0..count)
            .map(|number| format!("case {number}\n"))
            .collect();
        self.write("cases.csv", format!("input\n{rows}"));
    }

    /// Runs `command` on the weather schema, against `server`.
    pub fn on(&self, server: &Server, command: &str, flags: &str) -> Ran {
        self.json(&format!(
            "{command} weather.schema.json {} {flags}",
            server.flags("openai")
        ))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split as a shell would. The environment holds nothing of the caller's that could be a key.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_schemalab"));
        command
            .env_clear()
            .envs(std::env::vars().filter(|(name, _)| {
                ["PATH", "SYSTEMROOT"].contains(&name.to_uppercase().as_str())
            }));
        command
            .env("HOME", self.path("user"))
            .env("SCHEMALAB_HOME", self.path("data"))
            .envs(self.variables.clone());
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.folder.path())
            .stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::from(self.command(line).output().unwrap())
    }

    pub fn json(&self, line: &str) -> Ran {
        self.run(&format!("{line} --json"))
    }

    /// Sends a whole body to `server` as `provider`.
    pub fn send(&self, body: &Value, server: &Server, provider: &str, flags: &str) -> Ran {
        self.write("body.json", body.to_string());
        self.json(&format!(
            "send body.json {} {flags}",
            server.flags(provider)
        ))
    }

    pub fn wallet(&self) -> Value {
        self.json("wallet").json
    }

    /// The files under `folder` that hold `needle`.
    pub fn files_with(&self, folder: &str, needle: &str) -> Vec<PathBuf> {
        let holds = |path: &Path| {
            std::fs::read(path)
                .is_ok_and(|bytes| memchr::memmem::find(&bytes, needle.as_bytes()).is_some())
        };
        walkdir::WalkDir::new(self.path(folder))
            .into_iter()
            .flatten()
            .map(|entry| entry.into_path())
            .filter(|path| holds(path))
            .collect()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code().unwrap_or(-1),
            json: serde_json::from_str(&out).unwrap_or_default(),
            out,
            err,
        }
    }
}

impl Ran {
    /// Asserts the exit status, and that the JSON output holds everything in `expected`.
    #[track_caller]
    pub fn has(&self, code: i32, expected: Value) -> &Self {
        assert!(
            self.code == code && contains(&self.json, &expected),
            "wanted {code} and {expected}\ngot {}: {}\n{}",
            self.code,
            self.out,
            self.err
        );
        self
    }

    /// Asserts that the command could not run, and said `words`.
    #[track_caller]
    pub fn refused(&self, words: &str) {
        assert!(
            self.code == 2 && self.err.contains(words),
            "wanted 2 and {words:?}\ngot {}: {}\n{}",
            self.code,
            self.out,
            self.err
        );
    }

    /// Asserts that the output or the errors hold `words`.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(
            self.out.contains(words) || self.err.contains(words),
            "wanted {words:?}\ngot {}: {}\n{}",
            self.code,
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn number(&self, pointer: &str) -> f64 {
        self.json
            .pointer(pointer)
            .and_then(Value::as_f64)
            .unwrap_or_else(|| panic!("no number at {pointer} in {}", self.out))
    }
}

pub fn contains(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => expected
            .iter()
            .all(|(key, value)| actual.get(key).is_some_and(|it| contains(it, value))),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(a, e)| contains(a, e))
        }
        (Value::Number(actual), Value::Number(expected)) => actual.as_f64() == expected.as_f64(),
        _ => actual == expected,
    }
}

pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !is_so() {
        assert!(
            started.elapsed().as_secs() < 60,
            "gave up waiting until {what}"
        );
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

/// `text` with a few characters dropped, added or replaced.
pub fn mangled(text: &str, random: &mut fastrand::Rng) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..characters.len());
        let replacement = random
            .choice([
                "", "\"", "'", "\\", "null", "{", "}", "[", ",", "é", "\n", "0", "\t",
            ])
            .unwrap();
        characters.splice(
            at..(at + random.usize(..3)).min(characters.len()),
            replacement.chars(),
        );
    }
    characters.into_iter().collect()
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Reads cases as a lab file with no messages would.
pub fn parse_cases(text: &str, schema: &Schema) -> Result<Imported, CasesError> {
    cases::parse(text, &Guide::new(schema, &[], &Mapping::new()))
}

/// `count` cases, each "town N" at N degrees, as JSON Lines.
pub fn towns(count: usize) -> String {
    (0..count).map(|number| format!("{}\n", json!({"input": format!("town {number}"), "expect": {"city": format!("town {number}"), "celsius": number}}))).collect()
}

/// Answers [`towns`] rightly if it is told to be careful. If not, it writes every other city in capitals.
pub fn town_reply(seen: &Seen) -> Reply {
    let number = town_number(seen);
    let town = if seen.text.contains("careful") || number.is_multiple_of(2) {
        "town"
    } else {
        "TOWN"
    };
    Reply::chat(&json!({"city": format!("{town} {number}"), "celsius": number}).to_string())
}

/// Answers [`towns`] with the schema's fields, and rightly only once it has been shown an example.
pub fn learning_reply(seen: &Seen) -> Reply {
    let number = town_number(seen);
    let has_example = seen.body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .any(|message| message["role"] == "assistant");
    let value = |(name, schema): (&String, &Value)| {
        (
            name.clone(),
            match name.as_str() {
                "city" if has_example => json!(format!("town {number}")),
                "celsius" => json!(number),
                _ if schema["type"] == "array" => json!([]),
                _ => json!("somewhere"),
            },
        )
    };
    Reply::chat(
        &seen.schema()["properties"]
            .as_object()
            .unwrap()
            .iter()
            .map(value)
            .collect::<Value>()
            .to_string(),
    )
}

fn town_number(seen: &Seen) -> usize {
    seen.prompt()
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse()
        .unwrap()
}
