//! Choosing a path, with the system's dialog or by typing it, and what then happens to it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::app::Bench;
use super::command::Screen;
use super::dialogs::{Dialog, PathDialog};
use super::shell::Shell;
use super::theme::Tone;
use crate::provider::settings::Settings;
use crate::schema::text::counted;
use crate::source::SCHEMA_SUFFIX;
use crate::store::{self, Access};
use crate::workspace::{self, Project, cases, outputs};

/// Nobody cancels a dialog this fast, so it never opened.
const NEVER_OPENED: Duration = Duration::from_millis(700);

pub enum Purpose {
    OpenFile,
    OpenFolder,
    SaveSchema {
        document: u64,
        suggested: PathBuf,
    },
    ImportCases(u64),
    ModelFolder(u64),
    Write {
        suggested: PathBuf,
        content: Box<dyn FnOnce() -> String + Send>,
    },
}

pub fn save_text(
    shell: &mut Shell,
    suggested: impl Into<PathBuf>,
    content: impl FnOnce() -> String + Send + 'static,
) {
    choose(
        shell,
        Purpose::Write {
            suggested: suggested.into(),
            content: Box::new(content),
        },
    );
}

pub fn choose(shell: &mut Shell, purpose: Purpose) {
    if !shell.native_dialogs {
        shell.dialog = Some(Dialog::Path(PathDialog::new(purpose)));
        return;
    }
    let ask = async move |_| {
        let (dialog, asked) = (
            rfd::AsyncFileDialog::new().set_title(purpose.title()),
            Instant::now(),
        );
        let chosen = match (&purpose, purpose.suggested()) {
            (Purpose::OpenFolder | Purpose::ModelFolder(_), _) => dialog.pick_folder().await,
            (_, None) => dialog.pick_file().await,
            (_, Some(suggested)) => {
                let suggested = std::path::absolute(suggested).unwrap_or_default();
                let named = dialog
                    .set_file_name(suggested.file_name().unwrap_or_default().to_string_lossy());
                named
                    .set_directory(suggested.parent().unwrap_or(&suggested))
                    .save_file()
                    .await
            }
        };
        (
            purpose,
            chosen.map(|file| file.path().to_owned()),
            asked.elapsed(),
        )
    };
    shell.spawn(ask, |bench, (purpose, chosen, took)| match chosen {
        Some(path) => purpose.fulfil(bench, path),
        None if took < NEVER_OPENED => {
            bench.shell.native_dialogs = false;
            choose(&mut bench.shell, purpose);
        }
        None => {}
    });
}

impl Purpose {
    pub fn title(&self) -> &'static str {
        match self {
            Self::OpenFile => "Open a schema",
            Self::OpenFolder => "Open a folder of schemas",
            Self::SaveSchema { .. } => "Save the schema",
            Self::ImportCases(_) => "Import cases from a spreadsheet, CSV or JSON Lines",
            Self::ModelFolder(_) => "Choose a model's folder",
            Self::Write { .. } => "Save a file",
        }
    }

    /// The name to offer, for the purposes that write.
    pub fn suggested(&self) -> Option<&PathBuf> {
        if let Self::SaveSchema { suggested, .. } | Self::Write { suggested, .. } = self {
            Some(suggested)
        } else {
            None
        }
    }

    /// A schema's name, typed with no extension, gets the usual one.
    pub fn complete(&self, path: PathBuf) -> PathBuf {
        let is_bare = matches!(self, Self::SaveSchema { .. }) && path.extension().is_none();
        if is_bare {
            path.with_added_extension(&SCHEMA_SUFFIX[1..])
        } else {
            path
        }
    }

    pub fn fulfil(self, bench: &mut Bench, path: PathBuf) {
        let shell = &mut bench.shell;
        match self {
            Self::OpenFile | Self::OpenFolder => {
                bench.screen = Screen::Playground;
                super::documents::open(shell, path);
            }
            Self::SaveSchema { document, .. } => {
                bench
                    .documents
                    .by_id(document)
                    .into_iter()
                    .for_each(|document| document.save(shell, Some(path.clone())));
            }
            Self::ModelFolder(id) => {
                if let Some(document) = bench.documents.by_id(id) {
                    let model = path.display().to_string();
                    document.edit_lab(|lab| lab.model = Some(model.clone()));
                    allow_model_folder(shell, model);
                }
            }
            Self::Write { content, .. } => {
                let schemas = bench
                    .documents
                    .all
                    .iter()
                    .filter_map(|document| document.path.clone());
                let inputs: Vec<PathBuf> = schemas
                    .flat_map(|path| [workspace::lab_path(&path), path])
                    .collect();
                shell.change(async move |gateway| {
                    outputs::check(&path, &inputs)?;
                    store::write_atomic(&path, &gateway.secrets().hide(&content()), Access::Usual)
                        .map(|()| format!("Saved {}", path.display()))
                });
            }
            Self::ImportCases(id) => import_cases(bench, id, path),
        }
    }
}

/// The user chose this model, so if it is a folder, a lab file may name it wherever it is.
pub fn allow_model_folder(shell: &Shell, model: String) {
    shell.change(async move |gateway| {
        Settings::allow_model_folder(&gateway.home.data, &model).map(|()| String::new())
    });
}

fn import_cases(bench: &mut Bench, id: u64, path: PathBuf) {
    let Some(snapshot) = bench
        .documents
        .by_id(id)
        .map(|document| document.snapshot())
    else {
        return;
    };
    let read = async move |_| {
        // The schema says which columns are expectations.
        let schema = snapshot.schema()?;
        Project::of(&path)
            .and_then(|project| cases::read(&project, &path, &schema))
            .map_err(|error| error.to_string())
    };
    bench.shell.spawn(read, move |bench, read| match read {
        Ok(imported) => add_cases(bench, id, imported),
        Err(why) => bench.shell.say(Tone::Bad, why),
    });
}

fn add_cases(bench: &mut Bench, id: u64, imported: cases::Imported) {
    let Some(document) = bench.documents.by_id(id) else {
        return;
    };
    if imported.cases.len() + document.lab().cases.len() > cases::MAX_CASES {
        let message = format!("Nothing was imported: {}.", cases::CasesError::TooMany);
        return bench.shell.say(Tone::Bad, message);
    }
    let added = counted(imported.cases.len(), "case");
    bench
        .shell
        .say(Tone::Good, format!("Added {added} to {}.", document.name));
    for note in imported.notes() {
        bench.shell.say(Tone::Warn, note);
    }
    document.edit_lab(|lab| lab.cases.extend(imported.cases));
    bench.screen = Screen::Cases;
}
