//! The real app, driven by roles and labels.

mod editing;
mod evaluate;
mod files;
mod guards;
mod pictures;
mod playground;
mod screens;
mod sending;
mod sources;
mod tour;
mod tune;
mod undo;

use eframe::egui::{self, Key, Modifiers};
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, Node};
use schemalab::provider::keys::Keyring;
use schemalab::store::Home;
use schemalab::ui::{App, Options};
use serde_json::json;

use crate::support::{Sandbox, Server, wait_until};

pub struct Window {
    pub harness: Harness<'static, App>,
}

/// Saves `server` as the provider `test`, and points the weather schema at it.
fn route_to(sandbox: &Sandbox, server: &Server) {
    let provider = json!({"name": "test", "preset": "openai", "base_url": server.url, "model": "m", "dialect": "openai"});
    let prices = json!({"test": {"m": {"input": 1, "output": 5}}});
    sandbox.write(
        "data/settings.json",
        json!({"version": 1, "providers": [provider], "prices": prices, "rehearsal_compile_seconds": 0})
            .to_string(),
    );
    let request = json!({"messages": [{"role": "user", "content": "Lyon"}]});
    sandbox.write(
        "weather.lab.json",
        json!({"version": 1, "provider": "test", "request": request}).to_string(),
    );
}

impl Window {
    pub fn open(sandbox: &Sandbox, path: Option<&str>) -> Self {
        Self::with(Harness::builder(), sandbox, path)
    }

    fn with(
        builder: egui_kittest::HarnessBuilder<App>,
        sandbox: &Sandbox,
        path: Option<&str>,
    ) -> Self {
        let home = Home {
            data: sandbox.path("data"),
            models: sandbox.path("models"),
        };
        let options = Options {
            home,
            path: path.map(|path| sandbox.path(path)),
            keyring: Keyring::in_memory(),
            native_dialogs: false,
        };
        let builder = builder
            .with_size([1440.0, 900.0])
            .with_context_setup(schemalab::ui::install_theme);
        let mut window = Self {
            harness: builder
                .build_eframe(|creation| App::new(&creation.egui_ctx, options).unwrap()),
        };
        window.settle();
        window
    }

    /// Draws until the background has been quiet for a few frames.
    pub fn settle(&mut self) -> &mut Self {
        let mut quiet = 0;
        wait_until("the window settles", || {
            let was_idle = self.harness.state().is_idle();
            self.harness.step();
            quiet = if was_idle && self.harness.state().is_idle() {
                quiet + 1
            } else {
                0
            };
            quiet >= 3
        });
        self
    }

    /// The topmost control of this name, or else whose name holds it.
    #[track_caller]
    fn find<'a>(&'a self, label: &'a str) -> Node<'a> {
        let is_control = |node: &Node| {
            !matches!(
                egui_kittest::kittest::NodeT::accesskit_node(node).role(),
                egui::Role::Label | egui::Role::TextRun
            )
        };
        let exact = self.harness.query_all_by_label(label).rfind(is_control);
        exact
            .or_else(|| {
                self.harness
                    .query_all_by_label_contains(label)
                    .rfind(is_control)
            })
            .unwrap_or_else(|| panic!("no {label:?} in {}", self.text()))
    }

    /// Clicks without waiting for what that starts.
    #[track_caller]
    pub fn tap(&mut self, label: &str) -> &mut Self {
        self.find(label).click();
        self.harness.step();
        self
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) -> &mut Self {
        self.tap(label).settle()
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) -> &mut Self {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle()
    }

    pub fn event(&mut self, event: egui::Event) -> &mut Self {
        self.harness.event(event);
        self.settle()
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.event(egui::Event::Text(text.into()))
    }

    /// Replaces what a control holds, by pasting.
    #[track_caller]
    pub fn fill(&mut self, label: &str, text: &str) -> &mut Self {
        self.click(label)
            .press(Modifiers::COMMAND, Key::A)
            .event(egui::Event::Paste(text.into()))
    }

    /// Runs a command through the palette.
    pub fn command(&mut self, words: &str) -> &mut Self {
        self.press(Modifiers::COMMAND, Key::K)
            .write(words)
            .press(Modifiers::NONE, Key::Enter)
    }

    /// Every label and value on screen.
    pub fn text(&self) -> String {
        let nodes = self
            .harness
            .query_all_by(|_| true)
            .map(|node| egui_kittest::kittest::NodeT::accesskit_node(&node));
        let texts = nodes
            .filter(|node| node.role() != egui::Role::TextRun)
            .flat_map(|node| [node.label(), node.value()]);
        texts.flatten().collect::<Vec<_>>().join(" | ")
    }

    #[track_caller]
    pub fn sees(&mut self, words: &str) -> &mut Self {
        assert!(
            self.text().contains(words),
            "no {words:?} in {}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, words: &str) -> &mut Self {
        assert!(!self.text().contains(words), "{words:?} in {}", self.text());
        self
    }

    /// What a text box holds.
    #[track_caller]
    pub fn value(&self, label: &str) -> String {
        self.find(label).value().unwrap_or_default()
    }

    pub fn undo(&mut self) -> &mut Self {
        self.press(Modifiers::COMMAND, Key::Z)
    }

    pub fn save(&mut self) -> &mut Self {
        self.press(Modifiers::COMMAND, Key::S)
    }

    pub fn waits_for(&mut self, words: &str) -> &mut Self {
        wait_until(words, || {
            self.harness.step();
            self.text().contains(words)
        });
        self
    }

    pub fn schema(&mut self) -> String {
        self.harness.state_mut().schema_text().to_owned()
    }
}

/// A window on the weather schema, routed to `server`.
fn sending_to(server: &Server) -> (Sandbox, Window) {
    let sandbox = Sandbox::new();
    route_to(&sandbox, server);
    let window = Window::open(&sandbox, Some("weather.schema.json"));
    (sandbox, window)
}
