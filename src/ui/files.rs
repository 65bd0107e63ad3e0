//! Choosing a path, with the system's dialog or by typing it, and what then happens to it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::app::Bench;
use super::command::Screen;
use super::dialogs::{Dialog, PathDialog};
use super::shell::Shell;
use super::theme::Tone;
use crate::schema::text::counted;
use crate::store::{self, Access};
use crate::workspace::{self, cases};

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
            Self::ImportCases(_) => "Import cases from CSV, TSV or JSON Lines",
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
            path.with_added_extension(&workspace::SCHEMA_SUFFIX[1..])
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
            Self::ModelFolder(document) => {
                let model = Some(path.display().to_string());
                bench
                    .documents
                    .by_id(document)
                    .into_iter()
                    .for_each(|document| document.edit_lab(|lab| lab.model.clone_from(&model)));
            }
            Self::Write { content, .. } => shell.change(async move |_| {
                store::write_atomic(&path, &content(), Access::Usual)
                    .map(|()| format!("Saved {}", path.display()))
            }),
            Self::ImportCases(id) => shell.spawn(
                async move |_| cases::read(&path),
                move |bench, read| match (read, bench.documents.by_id(id)) {
                    (Err(error), _) => bench.shell.say(Tone::Bad, error),
                    (Ok(new), Some(document))
                        if new.len() + document.lab().cases.len() <= cases::MAX_CASES =>
                    {
                        bench.shell.say(
                            Tone::Good,
                            format!("Added {} to {}.", counted(new.len(), "case"), document.name),
                        );
                        document.edit_lab(|lab| lab.cases.extend(new));
                        bench.screen = Screen::Cases;
                    }
                    _ => bench.shell.say(
                        Tone::Bad,
                        format!("Nothing was imported: {}.", cases::CasesError::TooMany),
                    ),
                },
            ),
        }
    }
}
