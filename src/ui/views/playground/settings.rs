//! The route, and the request's settings behind one summary.

use eframe::egui::{RichText, Ui};

use crate::gateway::{DEFAULT_OUTPUT_LIMIT, DEFAULT_TIME_BUDGET};
use crate::schema::text::grouped;
use crate::ui::kit::{self, tokens};
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::layout::{Fold, LayoutChange};
use crate::ui::state::snapshot::settings_of;
use crate::ui::views::context::Cx;
use crate::ui::views::routes;
use crate::wire::{self, EFFORTS, Envelope, Extras};
use crate::workspace::{Draft, Mode};

const MODES: [(Mode, &str); 4] = [
    (Mode::JsonSchema, "json_schema"),
    (Mode::Tool, "tool call"),
    (Mode::JsonObject, "json_object"),
    (Mode::Text, "text"),
];

/// What sets this request apart from a plain one comes first.
fn in_brief(draft: &Draft) -> String {
    let mut parts = vec![match draft.format {
        Mode::JsonSchema if draft.strict == Some(true) => "strict".to_owned(),
        Mode::JsonSchema => "not strict".into(),
        Mode::Tool => "tool call".into(),
        Mode::JsonObject => "json_object".into(),
        Mode::Text => "text".into(),
    }];
    parts.extend(
        draft
            .time_budget_seconds
            .map(|seconds| format!("{seconds} s budget")),
    );
    parts.extend(
        draft
            .temperature
            .map(|value| format!("temperature {value}")),
    );
    parts.extend(draft.effort.iter().map(|effort| format!("{effort} effort")));
    for (is_on, word) in [
        (draft.adapt, "adapted"),
        (draft.stream, "stream"),
        (draft.envelope == Envelope::Responses, "Responses"),
    ] {
        if is_on {
            parts.push(word.into());
        }
    }
    parts.extend(
        draft
            .max_tokens
            .map(|limit| format!("{} tokens", grouped(limit))),
    );
    parts.join(" · ")
}

pub fn summary(ui: &mut Ui, cx: Cx, document: &Document) {
    let opener = |ui: &mut Ui| {
        let brief = in_brief(&document.lab().request);
        let shown = RichText::new(&brief).color(tokens(ui).muted);
        if kit::opener(
            ui,
            "Settings",
            shown,
            cx.session.layout.has(Fold::SettingsOpen),
        )
        .on_hover_text(brief)
        .clicked()
        {
            cx.arrange(LayoutChange::Toggle(Fold::SettingsOpen));
        }
    };
    if ui.available_width() < 345.0 {
        routes::own(ui, cx, document);
        return opener(ui);
    }
    kit::line(ui, |ui| {
        kit::sized(ui, ui.available_width() * 0.51, |ui| {
            routes::own(ui, cx, document)
        });
        kit::sized(ui, ui.available_width(), opener);
    });
}

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document) {
    let saved = settings_of(document.lab());
    let mut draft = saved.clone();
    ui.columns(2, |columns| {
        kit::choice(&mut columns[0], "Format", &mut draft.format, &MODES);
        kit::choice(
            &mut columns[1],
            "Envelope",
            &mut draft.envelope,
            &[(Envelope::Chat, "Chat"), (Envelope::Responses, "Responses")],
        );
    });
    ui.columns(2, |columns| {
        kit::optional_field(
            &mut columns[0],
            "Output limit",
            &mut draft.max_tokens,
            DEFAULT_OUTPUT_LIMIT,
        );
        kit::optional_field(
            &mut columns[1],
            "Time budget, s",
            &mut draft.time_budget_seconds,
            DEFAULT_TIME_BUDGET.as_secs(),
        );
    });
    ui.columns(2, |columns| {
        kit::optional_field(
            &mut columns[0],
            "Temperature",
            &mut draft.temperature,
            "default",
        );
        let efforts: Vec<_> = std::iter::once((None, "default"))
            .chain(EFFORTS.map(|level| (Some(level.to_owned()), level)))
            .collect();
        kit::choice(
            &mut columns[1],
            "Reasoning effort",
            &mut draft.effort,
            &efforts,
        );
    });
    if draft != saved {
        // JSON has no way to write these.
        draft.temperature = draft.temperature.filter(|value| value.is_finite());
        draft.time_budget_seconds = draft
            .time_budget_seconds
            .filter(|value| value.is_finite() && *value > 0.0);
    }
    let sends_schema = matches!(draft.format, Mode::JsonSchema | Mode::Tool);
    if sends_schema {
        ui.columns(2, |columns| {
            kit::in_document(kit::text_field(
                &mut columns[0],
                "Name",
                &mut draft.name,
                &wire::safe_name(&document.name),
            ));
            kit::in_document(kit::text_field(
                &mut columns[1],
                "Description",
                &mut draft.description,
                "optional",
            ));
        });
    }
    ui.horizontal_wrapped(|ui| switches(ui, &mut draft, sends_schema));
    if !sends_schema {
        kit::caption(
            ui,
            "The schema is not sent, but the answer is still checked against it.",
        );
    }
    let unshown = Extras {
        legacy_limit: false,
        instructions: false,
        ..draft.extras.clone()
    };
    if unshown != Extras::default() {
        kit::caption(ui, "This request has more fields, which are under Body.");
    }
    if draft != saved {
        cx.edit_lab(document, LabEdit::Settings(Box::new(draft)));
    }
}

fn switches(ui: &mut Ui, draft: &mut Draft, sends_schema: bool) {
    ui.spacing_mut().item_spacing.x = 12.0;
    let is_tool = draft.format == Mode::Tool;
    let strict = if is_tool {
        &mut draft.tool_strict
    } else {
        &mut draft.strict
    };
    let mut is_strict = *strict == Some(true);
    if sends_schema && ui.checkbox(&mut is_strict, "strict").changed() {
        // On some routes a function's `strict` is a 400 even when false.
        *strict = (is_strict || !is_tool).then_some(is_strict);
    }
    ui.checkbox(&mut draft.stream, "stream");
    if sends_schema {
        let help = "Send the schema fixed for this route's dialect, and map the answer back.";
        ui.checkbox(&mut draft.adapt, "adapt").on_hover_text(help);
    }
}
