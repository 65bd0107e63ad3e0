//! The application: the user's bench, and for the length of a tour a second one in its place.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use eframe::egui::{self, Ui};

use super::command::{self, Command, Screen};
use super::dialogs::Dialog;
use super::documents::Documents;
use super::playground::Playground;
use super::screens::Screens;
use super::shell::Shell;
use super::tasks::Tasks;
use super::theme::{Tone, tokens};
use super::tour::Tour;
use super::{chrome, dialogs, playground, widgets};
use crate::gateway::Gateway;
use crate::provider::keys::Keyring;
use crate::store::Home;

/// How long closing waits for cancelled calls to end their holds.
const CLOSING_TIME: Duration = Duration::from_secs(2);

pub struct Options {
    pub home: Home,
    /// A schema or a folder to open.
    pub path: Option<PathBuf>,
    pub keyring: Keyring,
    /// Without them, paths are typed.
    pub native_dialogs: bool,
}

/// One set of documents, screens and stored data.
pub struct Bench {
    pub shell: Shell,
    pub documents: Documents,
    pub screen: Screen,
    pub playground: Playground,
    pub screens: Screens,
}

impl Bench {
    pub(super) fn new(tasks: Tasks, options: Options) -> Self {
        let shell = Shell::new(
            Gateway::new(options.home, options.keyring),
            tasks,
            options.native_dialogs,
        );
        let documents = Documents::start(&shell, options.path);
        Self {
            shell,
            documents,
            screen: Screen::default(),
            playground: Playground::default(),
            screens: Screens::default(),
        }
    }

    /// Takes in what the background has finished. It also runs while the window is hidden.
    fn update(&mut self) {
        while let Ok(delivery) = self.shell.inbox.try_recv() {
            delivery(self);
        }
        self.documents.update(&mut self.shell);
        self.screens.update(&mut self.shell);
        self.shell.refresh();
    }

    /// Commands wait for edits that are still being typed or applied, so that Save and Send include them.
    fn ready_commands(&mut self, ui: &Ui) -> Vec<Command> {
        self.documents
            .all
            .iter_mut()
            .for_each(|document| document.apply_abandoned_edit());
        let document = self.documents.current();
        if self.shell.commands.is_empty() || !document.has_pending_edits() {
            return std::mem::take(&mut self.shell.commands);
        }
        if document.half_typed.is_some() {
            ui.memory_mut(egui::Memory::stop_text_input);
            ui.request_repaint();
        }
        Vec::new()
    }

    pub(super) fn cancel(&mut self) {
        self.documents
            .all
            .iter()
            .for_each(|document| document.exchange.cancel());
        self.screens.cancel();
    }

    fn ui(&mut self, ui: &mut Ui) {
        chrome::status_bar(ui, self);
        // At presentation size the panes need the room.
        if self.screen != Screen::History && ui.available_width() >= 1000.0 {
            playground::sidebar(ui, self);
        }
        egui::CentralPanel::default()
            .frame(widgets::flat(tokens(ui).canvas))
            .show(ui, |ui| {
                let (shell, document) = (&mut self.shell, self.documents.current());
                match self.screen {
                    Screen::History => self.screens.history.ui(ui, shell),
                    _ if !document.ready_ui(ui) => {}
                    Screen::Playground => self.playground.ui(ui, shell, document),
                    Screen::WarmUp => self.screens.warm.ui(ui, shell, document),
                    Screen::Cases => self.screens.cases.ui(ui, shell, document),
                    Screen::Matrix => self.screens.matrix.ui(ui, shell, document),
                }
            });
        dialogs::show(ui, self);
        self.screens.forget_hidden_starts();
        chrome::toasts(ui, &mut self.shell);
    }
}

pub struct App {
    own: Bench,
    tour: Option<Tour>,
    title: String,
    runtime: Option<tokio::runtime::Runtime>,
}

impl App {
    pub fn new(ctx: &egui::Context, options: Options) -> std::io::Result<Self> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder
            .worker_threads(1)
            .enable_all()
            .thread_stack_size(crate::schema::STACK_BYTES)
            .build()?;
        let own = Bench::new(Tasks::new(ctx.clone(), runtime.handle().clone()), options);
        Ok(Self {
            own,
            tour: None,
            title: String::new(),
            runtime: Some(runtime),
        })
    }

    /// Whether nothing is running in the background.
    pub fn is_idle(&self) -> bool {
        self.own.shell.tasks.is_idle()
    }

    /// Whether the findings belong to the text as it is now.
    pub fn has_current_findings(&mut self) -> bool {
        self.bench().documents.current().parsed().is_some()
    }

    /// The text in the schema editor.
    pub fn schema_text(&mut self) -> &str {
        self.bench().documents.current().editor.buffer.text()
    }

    fn bench(&mut self) -> &mut Bench {
        self.tour
            .as_mut()
            .map_or(&mut self.own, |tour| &mut tour.bench)
    }

    fn toggle_tour(&mut self) {
        if let Some(mut tour) = self.tour.take() {
            return tour.bench.cancel();
        }
        match Tour::start(&self.own.shell) {
            Ok(tour) => self.tour = Some(tour),
            Err(error) => self.own.shell.say(
                Tone::Bad,
                format!("The tour needs a temporary folder: {error}"),
            ),
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, _: &egui::Context, _: &mut eframe::Frame) {
        self.own.update();
        self.tour.iter_mut().for_each(|tour| tour.bench.update());
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let is_touring = self.tour.is_some();
        let bench = self.bench();
        let pressed = command::pressed(ui.ctx());
        let is_allowed = |command: &Command| match bench.shell.dialog {
            Some(Dialog::Shrink | Dialog::SideBySide) if *command == Command::Run => true,
            Some(_) => matches!(command, Command::Presentation | Command::Quit),
            None => true,
        };
        let pressed: Vec<Command> = pressed.into_iter().filter(is_allowed).collect();
        bench.shell.commands.extend(pressed);
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            bench.open_dropped(file.path().to_owned());
        }
        // Another window or the command line may have spent money meanwhile.
        if ui.input(|input| input.events.contains(&egui::Event::WindowFocused(true))) {
            bench.shell.stamp += 1;
        }
        chrome::top_bar(ui, bench, is_touring);
        self.tour.iter_mut().for_each(|tour| tour.ui(ui));
        self.bench().ui(ui);
        for command in self.bench().ready_commands(ui) {
            if command == Command::Tour {
                self.toggle_tour()
            } else {
                self.bench().carry_out(command)
            }
            ui.request_repaint();
        }
        // What this frame changed has to reach the background, even if no other frame follows.
        self.bench().update();
        if !self.bench().shell.commands.is_empty() {
            ui.request_repaint_after_secs(0.02);
        }
        let document = self.bench().documents.current();
        let mark = if document.is_dirty() { " •" } else { "" };
        let title = format!("{}{mark} – Schemalab", document.name);
        if title != self.title {
            ui.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        let folder = self
            .own
            .documents
            .folder
            .as_ref()
            .map(|folder| folder.display().to_string());
        storage.set_string(super::LAST_FOLDER, folder.unwrap_or_default());
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.bench().cancel();
        self.own.cancel();
        let closing = Instant::now();
        while !self.is_idle() && closing.elapsed() < CLOSING_TIME {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.own.update();
        self.own.documents.keep_unsaved_now();
        self.runtime
            .take()
            .into_iter()
            .for_each(tokio::runtime::Runtime::shutdown_background);
    }
}
