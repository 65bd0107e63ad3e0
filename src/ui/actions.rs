//! The one place where commands are carried out.

use std::path::PathBuf;

use eframe::egui;

use super::app::Bench;
use super::command::{Command, Screen};
use super::dialogs::{Dialog, FixDialog, ProvidersDialog, ReportDialog, WalletDialog};
use super::document::{Document, Load};
use super::documents;
use super::files::{self, Purpose};
use super::playground::SchemaTab;
use super::run_view::RunView;
use super::theme::Tone;
use crate::gateway::LocalOptions;
use crate::lab::report::Subject;
use crate::lab::template;
use crate::provider::settings::Settings;
use crate::run::{Case, Run};
use crate::schema::{print, text};
use crate::wire::Message;
use crate::workspace::{Contents, LabFile};

/// Presentation zoom enlarges the window's contents until they are this many points wide.
const NARROWEST_LAYOUT: f32 = 990.0;

impl Bench {
    pub(super) fn carry_out(&mut self, command: Command) {
        let ctx = self.shell.tasks.ctx.clone();
        let (shell, document) = (&mut self.shell, self.documents.current());
        if matches!(command, Command::Find | Command::Format | Command::GoToRef) {
            (self.screen, self.playground.schema.tab) = (Screen::Playground, SchemaTab::Json);
        }
        match command {
            Command::New => self.add_document(Document::blank()),
            Command::Import => shell.dialog = Some(Dialog::Import(Box::default())),
            Command::Open => files::choose(shell, Purpose::OpenFile),
            Command::OpenFolder => files::choose(shell, Purpose::OpenFolder),
            Command::Save if document.path.is_some() => {
                if document.body.error().is_some() {
                    shell.say(
                        Tone::Warn,
                        "The body's unfinished edit is not part of what was saved.",
                    );
                }
                document.save(shell, None);
            }
            Command::Save | Command::SaveAs => {
                let suggested = format!("{}{}", document.name, crate::source::SCHEMA_SUFFIX);
                let purpose = Purpose::SaveSchema {
                    document: document.id,
                    suggested: self
                        .documents
                        .folder
                        .clone()
                        .unwrap_or_default()
                        .join(suggested),
                };
                files::choose(shell, purpose);
            }
            Command::Discard => {
                let (id, question) = (
                    document.id,
                    format!("Discard the unsaved changes to {}?", document.name),
                );
                shell.dialog = Some(Dialog::confirm(question, "Discard", move |bench| {
                    bench.documents.discard(id)
                }));
            }
            Command::ImportCases => files::choose(shell, Purpose::ImportCases(document.id)),
            Command::ExportReport => self.export_report(),
            Command::Quit => ctx.send_viewport_cmd(egui::ViewportCommand::Close),
            Command::Undo | Command::Redo if self.screen != Screen::Playground => {
                shell.say(
                    Tone::Warn,
                    "Undo is for the schema's text. To take back other edits, discard the unsaved changes.",
                );
            }
            Command::Undo => document.editor.buffer.undo(),
            Command::Redo => document.editor.buffer.redo(),
            Command::Find => document.editor.open_find(),
            Command::Format => document.rewrite(|text, _| {
                let formatted = print::format(text, "  ") + "\n";
                Ok(if text.contains("\r\n") {
                    formatted.replace("\r\n", "\n").replace('\n', "\r\n")
                } else {
                    formatted
                })
            }),
            Command::GoToRef => document.follow_reference(shell, document.editor.buffer.cursor()),
            Command::Fix => {
                shell.dialog = Some(Dialog::Fix(FixDialog::everything(document, shell)))
            }
            Command::Run if matches!(shell.dialog, Some(Dialog::Shrink)) => self
                .screens
                .shrink
                .experiment
                .control
                .start_for(document.id),
            Command::Run if matches!(shell.dialog, Some(Dialog::SideBySide)) => self
                .screens
                .side_by_side
                .experiment
                .control
                .start_for(document.id),
            Command::Run => match self.screen {
                Screen::Playground => self.send(LocalOptions {
                    trace: true,
                    unconstrained: false,
                }),
                Screen::History => {}
                _ if document.load != Load::Ready => {}
                screen => self.screens.start(screen, document.id),
            },
            Command::Cancel => self.cancel(),
            Command::RunUnconstrained => self.send(LocalOptions {
                trace: false,
                unconstrained: true,
            }),
            Command::SideBySide => shell.dialog = Some(Dialog::SideBySide),
            Command::Shrink => shell.dialog = Some(Dialog::Shrink),
            Command::SaveAsCase => {
                match document.exchange.view.as_ref().map(|view| view.run.clone()) {
                    Some(run) => self.save_as_case(&run),
                    None => shell.say(Tone::Warn, "Send the request first."),
                }
            }
            Command::ResetRehearsal => {
                shell.change(async |gateway| {
                    gateway
                        .reset_rehearsal()
                        .map(|()| "Rehearsal has forgotten every schema.".into())
                });
            }
            Command::Show(screen) => self.screen = screen,
            Command::Wallet => {
                shell.dialog = Some(Dialog::Wallet(WalletDialog::new(document.purse(shell))))
            }
            Command::Providers => {
                shell.dialog = Some(Dialog::Providers(Box::new(ProvidersDialog::new(
                    shell,
                    &document.choice(),
                ))))
            }
            Command::ToggleHistory => shell.change(async |gateway| {
                Settings::update(&gateway.home.data, |settings| {
                    settings.keep_history = !settings.keep_history;
                    if settings.keep_history {
                        "Runs are kept from now on."
                    } else {
                        "Runs are no longer kept."
                    }
                    .into()
                })
            }),
            Command::ToggleTheme => ctx.set_theme(if ctx.theme() == egui::Theme::Dark {
                egui::Theme::Light
            } else {
                egui::Theme::Dark
            }),
            Command::Presentation => {
                let fitting = (ctx.content_rect().width() / NARROWEST_LAYOUT).clamp(1.1, 1.6);
                ctx.set_zoom_factor(if ctx.zoom_factor() > 1.0 {
                    1.0
                } else {
                    fitting
                });
            }
            Command::Palette => shell.dialog = Some(Dialog::Palette(Default::default())),
            // It swaps one bench for another, so the app sees to it.
            Command::Tour => {}
        }
    }

    fn send(&mut self, local: LocalOptions) {
        self.screen = Screen::Playground;
        let document = self.documents.current();
        if local.unconstrained && document.choice().provider != "local" {
            return self.shell.say(
                Tone::Warn,
                "Only the local model can run a prompt with its grammar taken away.",
            );
        }
        if let Some(why) = document.blocked() {
            return self.shell.say(Tone::Warn, why);
        }
        let snapshot = document.snapshot();
        document.exchange.send(&self.shell, snapshot, local);
    }

    pub(super) fn add_document(&mut self, document: Document) {
        self.documents.add(document);
        self.screen = Screen::Playground;
    }

    pub(super) fn open_dropped(&mut self, path: PathBuf) {
        let is_cases = path.extension().is_some_and(|found| {
            ["csv", "tsv", "xlsx", "jsonl"]
                .iter()
                .any(|known| found.eq_ignore_ascii_case(known))
        });
        let purpose = if is_cases {
            Purpose::ImportCases(self.documents.current().id)
        } else {
            Purpose::OpenFile
        };
        purpose.fulfil(self, path);
    }

    fn export_report(&mut self) {
        let subject = match self.screen {
            Screen::Playground => self
                .documents
                .current()
                .exchange
                .view
                .as_ref()
                .map(|view| Subject::Runs(vec![(*view.run).clone()])),
            screen => self.screens.report(screen, self.documents.current()),
        };
        match subject {
            Some(subject) => self.shell.dialog = Some(Dialog::Report(ReportDialog::new(subject))),
            None => self
                .shell
                .say(Tone::Warn, "There is nothing to report on this screen yet."),
        }
    }

    /// Adds the run's input to its schema's cases, expecting the short values of its answer.
    pub(super) fn save_as_case(&mut self, run: &Run) {
        const FREE_TEXT_WORDS: usize = 4;
        let answer = text::parse_value(run.answer()).unwrap_or_default();
        let is_exact = |value: &serde_json::Value| match value.as_str() {
            Some(text) => text.split_whitespace().count() < FREE_TEXT_WORDS,
            None => !value.is_object() && !value.is_array(),
        };
        let fields = answer
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| is_exact(value));
        let case = Case {
            input: run.input.clone(),
            expect: fields
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
        };
        let Some(document) = self.documents.named(&run.name) else {
            let message = format!(
                "This run is of {}, which is not open. Open it, then save the case.",
                run.name
            );
            return self.shell.say(Tone::Warn, message);
        };
        let id = document.id;
        if document.load == Load::Ready {
            self.add_case(id, case);
        } else {
            documents::read_then(&self.shell, document, move |bench| bench.add_case(id, case));
        }
    }

    fn add_case(&mut self, id: u64, case: Case) {
        let Some(document) = self.documents.by_id(id).filter(|it| it.load == Load::Ready) else {
            return self.shell.say(
                Tone::Bad,
                "The case was not added: its schema cannot be opened.",
            );
        };
        document.edit_lab(|lab| lab.cases.push(case.into()));
        let message = format!(
            "Added case {} to {}. Check what it expects under Cases.",
            document.lab().cases.len(),
            document.name
        );
        self.shell.say(Tone::Good, message);
    }

    /// Opens a run's schema and request as a new document, so that nothing is overwritten.
    pub(super) fn restore(&mut self, run: &Run, send: bool) {
        let Some(request) = run.parsed_request() else {
            return self
                .shell
                .say(Tone::Bad, "That run's body cannot be read as a request.");
        };
        let mut lab = LabFile {
            provider: Some(run.route.provider.clone()),
            model: Some(run.route.model.clone()),
            ..LabFile::default()
        };
        let schema = lab
            .request
            .absorb(request, &run.name)
            .or(run.schema.clone());
        lab.request.adapt = run.adaptation.is_some();
        // Its placeholders were filled already, so what looks like one now is the input's own text.
        for text in lab.request.messages.iter_mut().flat_map(Message::texts_mut) {
            *text = template::escape(text);
        }
        let text = schema.map_or("{}".into(), |schema| print::pretty(schema.value())) + "\n";
        let mut document = Document::unsaved(&run.name, Contents { text, lab });
        document.exchange.view = Some(RunView::new(run.clone()));
        self.add_document(document);
        self.shell.dialog = None;
        if !send {
            return;
        }
        // The provider of that name may point elsewhere today, or the run may have used --base-url.
        let (choice, route) = (self.documents.current().choice(), run.route.clone());
        self.shell.spawn(
            async move |gateway| {
                Some(
                    gateway
                        .catalog()
                        .ok()?
                        .target(&choice)
                        .await
                        .ok()?
                        .route
                        .base_url,
                )
            },
            move |bench, url| match url.filter(|url| *url == route.base_url) {
                Some(_) => bench.shell.commands.push(Command::Run),
                None => bench.shell.say(
                    Tone::Warn,
                    format!(
                        "Not sent: {} no longer leads to {}. Check the provider, then Send.",
                        route.provider,
                        route.host()
                    ),
                ),
            },
        );
    }
}
