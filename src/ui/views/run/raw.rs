//! The Raw tab: the four bodies of a call.

use std::sync::Arc;

use eframe::egui::Ui;
use strum::VariantArray;

use crate::run::{Run, Upstream};
use crate::schema::print;
use crate::ui::kit;
use crate::ui::kit::editor::{Language, View, Viewer};
use crate::ui::views::context::Cx;

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, VariantArray)]
enum Part {
    #[default]
    Reply,
    #[strum(to_string = "Provider's")]
    Provider,
    Sent,
    Request,
}

#[derive(Default)]
pub struct RawTab {
    part: Part,
    text: Viewer<Part>,
}

/// JSON laid out for reading, digit for digit; anything else as it came.
pub fn readable(text: &str) -> String {
    let is_json = match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Ok(_) => true,
        Err(error) => error.is_eof(),
    };
    if is_json {
        print::format(text, "  ")
    } else {
        text.to_owned()
    }
}

pub fn upstream_text(upstream: &Upstream) -> String {
    let start = if upstream.url.starts_with("http") {
        format!("// POST {}\n", upstream.url)
    } else {
        "// Stays in this process\n".into()
    };
    let headers: String = upstream
        .headers
        .iter()
        .map(|(name, value)| format!("// {name}: {value}\n"))
        .collect();
    format!("{start}{headers}{}", readable(&upstream.body))
}

impl RawTab {
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, run: &Arc<Run>) {
        self.part =
            kit::line(ui, |ui| kit::tabs(ui, self.part, Part::VARIANTS)).unwrap_or(self.part);
        let hint = match self.part {
            Part::Reply => "The OpenAI reply that a client gets.",
            Part::Provider => "The provider's own bytes.",
            Part::Sent => "What went upstream.",
            Part::Request => "The OpenAI request.",
        };
        kit::caption(ui, hint);
        let (run, part) = (run.clone(), self.part);
        self.text.update(cx.tasks, part, || {
            move || match part {
                Part::Reply => print::pretty(&run.body()),
                Part::Provider => readable(&run.raw_reply),
                Part::Sent => run
                    .upstream
                    .as_ref()
                    .map_or("// Nothing was sent.".into(), upstream_text),
                Part::Request => readable(&run.request),
            }
        });
        self.text.editor.in_well(
            ui,
            &View::read_only("Raw text", Language::Json),
            ui.available_height(),
        );
    }
}
