//! Gets a class's schema by running the project's own Python or Node.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

use crate::schema::text::{MAX_BYTES, listed, shorten};
use crate::source::Language;

const TIME_LIMIT_VARIABLE: &str = "SCHEMALAB_CODE_SECONDS";
const USUAL_TIME_LIMIT: Duration = Duration::from_secs(30);
const SCRIPTS: [(&str, &str); 3] = [
    (
        "pydantic_schema.py",
        include_str!("../../assets/generators/pydantic_schema.py"),
    ),
    (
        "zod_schema.mjs",
        include_str!("../../assets/generators/zod_schema.mjs"),
    ),
    (
        "zod_hooks.mjs",
        include_str!("../../assets/generators/zod_hooks.mjs"),
    ),
];
const PROVIDER_PREFIXES: [&str; 7] = [
    "ANTHROPIC_",
    "OPENAI_",
    "AWS_",
    "GEMINI_",
    "GOOGLE_",
    "AZURE_OPENAI_",
    "HF_",
];
const KEY_SUFFIXES: [&str; 2] = ["_API_KEY", "_TOKEN"];

#[derive(Debug, thiserror::Error)]
pub enum CodeError {
    #[error("there is no virtual environment around it, and no python3 or python on the PATH")]
    NoPython,
    #[error("there is no node on the PATH")]
    NoNode,
    #[error("it was stopped after {} s. Importing it should not wait for anything; {TIME_LIMIT_VARIABLE} sets the limit", .0.as_secs_f64())]
    TooSlow(Duration),
    #[error("it has no {what} called {name}{}", if .names.is_empty() { ", nor any other".into() } else { format!(", only {}", listed(.names)) })]
    NoSuchName {
        what: &'static str,
        name: String,
        names: Vec<String>,
    },
    #[error("{} could not load it: {why}", .interpreter.display())]
    Failed { interpreter: PathBuf, why: String },
    #[error("it could not be run: {0}")]
    Io(#[from] io::Error),
}

pub struct Generated {
    pub schema: Result<Value, CodeError>,
    /// The project's files that were loaded. A change to any of them may change the result.
    pub files: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Reported {
    outcome: Outcome,
    files: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Schema(Value),
    Names(Vec<String>),
    Error(String),
}

pub struct Job<'a> {
    pub language: Language,
    /// From the root.
    pub file: &'a Path,
    pub name: &'a str,
    /// The variables that hold keys, besides those that look like it.
    pub key_variables: &'a [String],
}

impl Job<'_> {
    pub fn run(&self) -> Generated {
        self.try_run().unwrap_or_else(|error| Generated {
            schema: Err(error),
            files: Vec::new(),
        })
    }

    fn try_run(&self) -> Result<Generated, CodeError> {
        let scratch = tempfile::tempdir()?;
        for (name, text) in SCRIPTS {
            fs::write(scratch.path().join(name), text)?;
        }
        let (result, errors) = (
            scratch.path().join("result.json"),
            scratch.path().join("errors"),
        );
        let (interpreter, mut child) = self.start(scratch.path(), &result, &errors)?;
        let (started, limit) = (Instant::now(), time_limit());
        while child.try_wait()?.is_none() {
            if started.elapsed() > limit {
                child.kill()?;
                child.wait()?;
                return Err(CodeError::TooSlow(limit));
            }
            std::thread::sleep(Duration::from_millis(3));
        }
        let failed = |why: String| CodeError::Failed {
            interpreter: interpreter.clone(),
            why: shorten(why.trim(), 600),
        };
        if !result.exists() {
            let printed = String::from_utf8_lossy(&fs::read(errors)?).into_owned();
            let last_words = printed
                .lines()
                .rfind(|line| line.contains("Error"))
                .or(printed.lines().last());
            return Err(failed(format!(
                "it ended early with {}. {}",
                child.wait()?,
                last_words.unwrap_or_default()
            )));
        }
        let text = crate::store::read_text(&result, MAX_BYTES)
            .map_err(|error| failed(error.to_string()))?;
        let Reported { outcome, mut files } =
            serde_json::from_str(&text).map_err(|error| failed(error.to_string()))?;
        files.retain(|file| !file.starts_with(scratch.path()));
        let what = match self.language {
            Language::Pydantic => "Pydantic model",
            Language::Zod => "exported Zod schema",
        };
        let schema = match outcome {
            Outcome::Schema(schema) => Ok(schema),
            Outcome::Names(names) => Err(CodeError::NoSuchName {
                what,
                name: self.name.to_owned(),
                names,
            }),
            Outcome::Error(why) if why.to_lowercase().contains("api_key") => Err(failed(
                why + ". Keys are kept from it, so make the client inside a function",
            )),
            Outcome::Error(why) => Err(failed(why)),
        };
        Ok(Generated { schema, files })
    }

    /// With the first interpreter that exists.
    fn start(
        &self,
        scripts: &Path,
        result: &Path,
        errors: &Path,
    ) -> Result<(PathBuf, std::process::Child), CodeError> {
        let (interpreters, script, missing) = match self.language {
            Language::Pydantic => (self.pythons(), SCRIPTS[0].0, CodeError::NoPython),
            Language::Zod => (vec!["node".into()], SCRIPTS[1].0, CodeError::NoNode),
        };
        let folder = self.project_folder();
        for interpreter in interpreters {
            let mut command = Command::new(&interpreter);
            command
                .arg(scripts.join(script))
                .arg(self.file)
                .arg(self.name)
                .arg(result)
                .arg(folder)
                .current_dir(folder);
            command
                .env_clear()
                .envs(std::env::vars_os().filter(|(name, _)| !self.holds_key(name)))
                .env("PYTHONDONTWRITEBYTECODE", "1");
            match command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(File::create(errors)?)
                .spawn()
            {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                started => return Ok((interpreter, started?)),
            }
        }
        Err(missing)
    }

    fn holds_key(&self, variable: &OsString) -> bool {
        let name = variable.to_string_lossy();
        PROVIDER_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
            || KEY_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
            || self.key_variables.iter().any(|known| *known == name)
    }

    /// The folders around the file, as far as its repository goes. The temporary folder is everybody's, and so is left out.
    fn folders(&self) -> Vec<&Path> {
        let mut folders = Vec::new();
        for folder in self.file.ancestors().skip(1) {
            if std::env::temp_dir().starts_with(folder) && !folders.is_empty() {
                break;
            }
            folders.push(folder);
            if folder.join(".git").exists() {
                break;
            }
        }
        folders
    }

    fn project_folder(&self) -> &Path {
        const MARKS: [&str; 6] = [
            "pyproject.toml",
            "setup.py",
            "requirements.txt",
            "package.json",
            ".venv",
            ".git",
        ];
        let folders = self.folders();
        let marked = folders
            .iter()
            .find(|folder| MARKS.iter().any(|mark| folder.join(mark).exists()));
        let outside_package = || {
            folders
                .iter()
                .find(|folder| !folder.join("__init__.py").exists())
        };
        marked
            .or_else(outside_package)
            .or(folders.first())
            .copied()
            .unwrap_or(self.file)
    }

    fn pythons(&self) -> Vec<PathBuf> {
        let environments = self
            .folders()
            .into_iter()
            .flat_map(|folder| [".venv", "venv", "env"].map(|name| folder.join(name)));
        let active = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
        let own = environments.chain(active).map(|folder| {
            folder.join(if cfg!(windows) {
                "Scripts/python.exe"
            } else {
                "bin/python"
            })
        });
        own.filter(|python| python.is_file())
            .chain(["python3".into(), "python".into()])
            .collect()
    }
}

fn time_limit() -> Duration {
    let seconds = std::env::var(TIME_LIMIT_VARIABLE)
        .ok()
        .and_then(|seconds| seconds.parse().ok());
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .unwrap_or(USUAL_TIME_LIMIT)
}
