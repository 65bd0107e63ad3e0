//! The request as a form.

use eframe::egui::{self, Ui};
use lucide_icons::Icon;

use crate::ui::document::Document;
use crate::ui::shell::Shell;
use crate::ui::{routes, widgets as w};
use crate::wire::{self, EFFORTS, Envelope, Extras, Message, Role};
use crate::workspace::{Draft, Mode};

const ROLES: [(Role, &str); 4] = [
    (Role::System, "System"),
    (Role::Developer, "Developer"),
    (Role::User, "User"),
    (Role::Assistant, "Assistant"),
];

pub fn ui(ui: &mut Ui, shell: &mut Shell, document: &mut Document) {
    ui.spacing_mut().item_spacing.y = 3.0;
    routes::list(ui, shell, document, false);
    ui.spacing_mut().item_spacing.y = 7.0;
    ui.add_space(4.0);
    let mut draft = document.lab().request.clone();
    if draft.messages.is_empty() {
        draft.messages.push(Message::new(Role::User, ""));
    }
    let shown = draft.clone();
    messages(ui, &mut draft.messages);
    settings(ui, &mut draft, &document.name);
    if draft != shown {
        document.edit_lab(|lab| lab.request = draft);
    }
}

fn messages(ui: &mut Ui, messages: &mut Vec<Message>) {
    let mut removed = None;
    for (index, message) in messages.iter_mut().enumerate() {
        ui.push_id(index, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            let role = ROLES[message.role as usize].1;
            ui.horizontal(|ui| {
                let label = egui::RichText::new(format!("{role} {}", Icon::ChevronDown.unicode()))
                    .small()
                    .color(crate::ui::theme::tokens(ui).muted);
                let button = ui
                    .add(egui::Button::new(label).frame(false))
                    .accessible_name(format!("Role of message {}", index + 1));
                egui::Popup::menu(&button).show(|ui| {
                    ROLES.iter().for_each(|role| {
                        drop(ui.selectable_value(&mut message.role, role.0, role.1))
                    })
                });
                if w::right(ui, |ui| {
                    w::icon_button(ui, Icon::X, &format!("Remove message {}", index + 1)).clicked()
                }) {
                    removed = Some(index);
                }
            });
            let (hint, rows) = if message.role == Role::User {
                ("What to ask. {{input}} stands for a case's input.", 4)
            } else {
                ("", 2)
            };
            for part in message.texts_mut() {
                ui.add(w::text_area(part, hint, rows))
                    .accessible_name(format!("{role} message"));
            }
        });
    }
    removed
        .into_iter()
        .for_each(|index| drop(messages.remove(index)));
    ui.horizontal(|ui| {
        if w::link(ui, "+ Add message").clicked() {
            let follows_user = messages.last().is_some_and(|last| last.role == Role::User);
            messages.push(Message::new(
                if follows_user {
                    Role::Assistant
                } else {
                    Role::User
                },
                "",
            ));
        }
        if !messages.iter().any(|message| message.role.is_instruction())
            && w::link(ui, "+ Add system message").clicked()
        {
            messages.insert(0, Message::new(Role::System, ""));
        }
    });
}

fn settings(ui: &mut Ui, draft: &mut Draft, file_name: &str) {
    ui.columns(2, |columns| {
        let modes = [
            (Mode::JsonSchema, "json_schema"),
            (Mode::Tool, "tool call"),
            (Mode::JsonObject, "json_object"),
            (Mode::Text, "text"),
        ];
        w::choice(&mut columns[0], "Format", &mut draft.format, &modes);
        w::choice(
            &mut columns[1],
            "Envelope",
            &mut draft.envelope,
            &[(Envelope::Chat, "Chat"), (Envelope::Responses, "Responses")],
        );
    });
    ui.columns(3, |columns| {
        w::optional_field(
            &mut columns[0],
            "Output limit",
            &mut draft.max_tokens,
            &crate::gateway::DEFAULT_OUTPUT_LIMIT.to_string(),
        );
        let budget = crate::gateway::DEFAULT_TIME_BUDGET.as_secs().to_string();
        w::optional_field(
            &mut columns[1],
            "Budget, s",
            &mut draft.time_budget_seconds,
            &budget,
        )
        .on_hover_text("The time budget, in seconds");
        w::optional_field(
            &mut columns[2],
            "Temperature",
            &mut draft.temperature,
            "default",
        );
    });
    // JSON has no way to write these.
    draft.temperature = draft.temperature.filter(|value| value.is_finite());
    draft.time_budget_seconds = draft
        .time_budget_seconds
        .filter(|value| value.is_finite() && *value > 0.0);
    let sends_schema = matches!(draft.format, Mode::JsonSchema | Mode::Tool);
    ui.columns(2, |columns| {
        let efforts: Vec<_> = std::iter::once((None, "default"))
            .chain(EFFORTS.map(|level| (Some(level.to_owned()), level)))
            .collect();
        w::choice(
            &mut columns[0],
            "Reasoning effort",
            &mut draft.effort,
            &efforts,
        );
        if sends_schema {
            w::text_field(
                &mut columns[1],
                "Name",
                &mut draft.name,
                &wire::safe_name(file_name),
            );
        }
    });
    if sends_schema {
        w::text_field(ui, "Description", &mut draft.description, "optional");
    }
    ui.horizontal_wrapped(|ui| {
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
            *strict = Some(is_strict).filter(|_| is_strict || !is_tool);
        }
        ui.checkbox(&mut draft.stream, "stream");
        if sends_schema {
            ui.checkbox(&mut draft.adapt, "adapt on send")
                .on_hover_text(
                    "Send the schema fixed for this route's dialect, and map the answer back.",
                );
        }
    });
    if !sends_schema {
        w::caption(
            ui,
            "The schema is not sent, but the answer is still checked against it.",
        );
    }
    if (Extras {
        legacy_limit: false,
        instructions: false,
        ..draft.extras.clone()
    }) != Extras::default()
    {
        w::caption(ui, "This request has more fields, which are under Body.");
    }
}
