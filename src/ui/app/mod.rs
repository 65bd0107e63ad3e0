//! The application: it draws the views, carries out their commands, and takes in what the background reports.

mod calls;
mod controller;
mod desk;
mod dispatch;
mod editing;
mod evaluating;
mod experiments;
mod importing;
mod linking;
mod opening;
mod paths;
mod recovery;
mod refresh;
mod runs;
mod saving;
mod starting;
mod stored;
mod tour;
mod watching;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use eframe::egui::{self, Ui};

use super::state::command::WindowCommand;
use super::tasks::Tasks;
use super::tone::Tone;
use crate::gateway::Gateway;
use crate::provider::keys::Keyring;
use crate::store::Home;
use controller::Controller;
use desk::Desk;
use tour::Tour;

/// How long closing waits for cancelled calls to end their holds.
const CLOSING_TIME: Duration = Duration::from_secs(2);
/// Presentation zoom enlarges the window's contents until they are this many points wide.
const NARROWEST_LAYOUT: f32 = 990.0;
pub(super) const LAST_FOLDER: &str = "folder";
pub(super) const RECENT_FOLDERS: &str = "recent_folders";

pub struct Options {
    pub home: Home,
    /// A schema or a folder to open.
    pub path: Option<PathBuf>,
    pub keyring: Keyring,
    /// Without them, paths are typed.
    pub native_dialogs: bool,
}

pub struct App {
    own: Desk,
    /// For as long as it lasts, its desk stands in for the user's.
    tour: Option<Tour>,
    title: String,
    runtime: Option<tokio::runtime::Runtime>,
}

impl App {
    pub fn new(ctx: &egui::Context, options: Options) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .thread_stack_size(crate::schema::STACK_BYTES)
            .build()?;
        let ctx = ctx.clone();
        let tasks = Tasks::new(runtime.handle().clone(), move |delay| {
            ctx.request_repaint_after(delay)
        });
        let mut controller = Controller::new(Gateway::new(options.home, options.keyring), tasks);
        controller.native_dialogs = options.native_dialogs;
        controller.recover_then_open(options.path);
        controller.refresh();
        Ok(Self {
            own: Desk::new(controller),
            tour: None,
            title: String::new(),
            runtime: Some(runtime),
        })
    }

    pub fn set_recent_folders(&mut self, folders: Vec<PathBuf>) {
        self.own.controller.session.recent_folders = folders;
    }

    /// Whether nothing is running in the background.
    pub fn is_idle(&self) -> bool {
        self.own.controller.tasks.is_idle()
    }

    /// Whether the findings belong to the text as it is now.
    pub fn has_current_findings(&mut self) -> bool {
        self.desk()
            .controller
            .session
            .documents
            .current()
            .parsed()
            .is_some()
    }

    /// The text in the schema editor.
    pub fn schema_text(&mut self) -> &str {
        self.desk().controller.session.documents.current().text()
    }

    fn desk(&mut self) -> &mut Desk {
        self.tour
            .as_mut()
            .map_or(&mut self.own, |tour| &mut tour.desk)
    }

    fn carry_out(&mut self, ctx: &egui::Context, command: WindowCommand) {
        match command {
            WindowCommand::Quit => ctx.send_viewport_cmd(egui::ViewportCommand::Close),
            WindowCommand::ToggleTheme if ctx.theme() == egui::Theme::Dark => {
                ctx.set_theme(egui::Theme::Light)
            }
            WindowCommand::ToggleTheme => ctx.set_theme(egui::Theme::Dark),
            WindowCommand::TogglePresentation => {
                let fitting = (ctx.content_rect().width() / NARROWEST_LAYOUT).clamp(1.1, 1.6);
                ctx.set_zoom_factor(if ctx.zoom_factor() > 1.0 {
                    1.0
                } else {
                    fitting
                });
            }
            WindowCommand::ToggleTour if self.tour.is_some() => self.leave_tour(),
            WindowCommand::ToggleTour => self.show_tour_step(0),
            WindowCommand::TourStep(step) => self.show_tour_step(step),
        }
    }

    fn show_tour_step(&mut self, step: usize) {
        self.leave_tour();
        match Tour::at(step, &self.own.controller) {
            Ok(tour) => self.tour = Some(tour),
            Err(error) => {
                let message = format!("The tour needs a temporary folder: {error}");
                self.own.controller.session.say(Tone::Bad, message);
            }
        }
    }

    fn leave_tour(&mut self) {
        if let Some(tour) = self.tour.take() {
            tour.end(&mut self.own.controller.session);
        }
    }

    fn show_title(&mut self, ctx: &egui::Context) {
        let document = self.desk().controller.session.documents.current();
        let mark = if document.is_dirty() { " •" } else { "" };
        let title = format!("{}{mark} – Schemalab", document.name);
        if title != self.title {
            ctx.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    /// It also runs while the window is hidden.
    fn logic(&mut self, _: &egui::Context, _: &mut eframe::Frame) {
        self.own.controller.update();
        if let Some(tour) = &mut self.tour {
            tour.desk.controller.update();
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let window_commands = match &mut self.tour {
            Some(tour) => tour.desk.frame(ui, Some(&tour.slide)),
            None => self.own.frame(ui, None),
        };
        for command in window_commands {
            self.carry_out(ui.ctx(), command);
        }
        self.show_title(ui.ctx());
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        let session = &self.own.controller.session;
        let folder = session
            .documents
            .folder()
            .map(|folder| folder.display().to_string());
        storage.set_string(LAST_FOLDER, folder.unwrap_or_default());
        eframe::set_value(storage, RECENT_FOLDERS, &session.recent_folders);
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.leave_tour();
        self.own.controller.cancel_all();
        self.own.controller.finish_typing();
        let closing = Instant::now();
        loop {
            let was_idle = self.is_idle();
            self.own.controller.update();
            if (was_idle && self.is_idle()) || closing.elapsed() > CLOSING_TIME {
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        self.own.controller.keep_unsaved_now();
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
