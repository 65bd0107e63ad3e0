//! The window. Only this module knows egui, and drawing never waits on the network, the disk or an analysis.

mod app;
mod kit;
mod state;
mod tasks;
mod tone;
mod views;

use std::path::PathBuf;
use std::process::ExitCode;

use eframe::egui;

use crate::provider::keys::Keyring;
use crate::store::Home;
pub use app::{App, Options};
use app::{LAST_FOLDER, RECENT_FOLDERS};
pub use kit::install as install_theme;

pub fn open(path: Option<PathBuf>) -> ExitCode {
    match run(path) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::from(2)
        }
    }
}

fn run(path: Option<PathBuf>) -> Result<(), String> {
    if let Some(missing) = path.as_ref().filter(|path| !path.exists()) {
        return Err(format!(
            "{} is neither a command nor a file or folder. See schemalab --help.",
            missing.display()
        ));
    }
    let home = Home::locate().map_err(|error| error.to_string())?;
    let layout_file = home.data.join("window.ron");
    if let Err(error) = crate::store::create_private_parent(&layout_file) {
        // So will every later use of the folder, with a message in the window.
        log::warn!("{error}");
    }
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png"))
        .unwrap_or_default();
    let viewport = egui::ViewportBuilder::default()
        .with_title("Schemalab")
        .with_app_id("schemalab")
        .with_icon(icon)
        .with_inner_size([1440.0, 880.0])
        .with_min_inner_size([960.0, 600.0]);
    let native = eframe::NativeOptions {
        viewport,
        persistence_path: Some(layout_file),
        ..Default::default()
    };
    let create = |creation: &eframe::CreationContext| {
        let last = creation
            .storage
            .and_then(|storage| storage.get_string(LAST_FOLDER))
            .map(PathBuf::from);
        let path = path.or(last.filter(|folder| folder.is_dir()));
        install_theme(&creation.egui_ctx);
        let options = Options {
            home,
            path,
            keyring: Keyring::system(),
            native_dialogs: true,
        };
        let mut app = App::new(&creation.egui_ctx, options)?;
        let recent = creation
            .storage
            .and_then(|storage| eframe::get_value(storage, RECENT_FOLDERS));
        app.set_recent_folders(recent.unwrap_or_default());
        Ok(Box::new(app) as Box<dyn eframe::App>)
    };
    eframe::run_native("Schemalab", native, Box::new(create)).map_err(|error| {
        // The windowing library starts its message with the place in its source.
        let cause = error.to_string();
        let cause = cause
            .rsplit_once(".rs:")
            .and_then(|(_, rest)| rest.split_once(": "))
            .map_or(cause.as_str(), |(_, words)| words);
        format!(
            "The window cannot open: {cause}\nIt needs a display and an OpenGL driver. \
             The commands work without either: see schemalab --help."
        )
    })
}
