//! The messages before the input: the system message, the examples, and the instruction around it.

use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

use crate::schema::text::counted;
use crate::ui::kit::{self, tokens};
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::input::Sections;
use crate::ui::state::layout::{Fold, LayoutChange};
use crate::ui::views::context::Cx;
use crate::wire::{Message, Role};

const ROLES: [(Role, &str); 4] = [
    (Role::System, "System"),
    (Role::Developer, "Developer"),
    (Role::User, "User"),
    (Role::Assistant, "Assistant"),
];
/// About five lines.
const SHORT_HEIGHT: f32 = 92.0;

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document) {
    let sections = Sections::of(document.lab());
    ui.spacing_mut().item_spacing.y = 3.0;
    system(ui, cx, document, &sections);
    if !sections.examples.is_empty() {
        examples(ui, cx, document, &sections);
    }
    if let Some(index) = sections.instruction {
        ui.horizontal(|ui| {
            kit::caption(ui, "Instruction, with {{input}} where the input goes");
            kit::right(ui, |ui| remove_button(ui, cx, document, &sections, index));
        });
        ui.push_id("instruction", |ui| {
            message_text(ui, cx, document, index, "Instruction text", SHORT_HEIGHT)
        });
    }
}

fn system(ui: &mut Ui, cx: Cx, document: &Document, sections: &Sections) {
    let layout = &cx.session.layout;
    let (is_open, is_whole) = (
        !layout.has(Fold::SystemClosed),
        layout.has(Fold::SystemWhole),
    );
    let first = document.lab().request.messages[sections.system.clone()]
        .first()
        .map(Message::text)
        .unwrap_or_default();
    ui.horizontal(|ui| {
        if kit::disclosure(ui, is_open, "System").clicked() {
            cx.arrange(LayoutChange::Toggle(Fold::SystemClosed));
        }
        kit::right(ui, |ui| {
            if is_open && sections.system.len() == 1 {
                remove_button(ui, cx, document, sections, 0);
            }
            let is_long = first.len() > 160 || first.lines().count() > 4;
            if is_open
                && is_long
                && kit::link(ui, if is_whole { "Shorten" } else { "Expand" }).clicked()
            {
                cx.arrange(LayoutChange::Toggle(Fold::SystemWhole));
            }
            if kit::link(ui, "+ Example").clicked() {
                cx.edit_lab(document, LabEdit::AddExample);
            }
            if !is_open {
                let start = RichText::new(first.lines().next().unwrap_or_default())
                    .small()
                    .color(tokens(ui).faint);
                kit::rest(ui, |ui| kit::truncated(ui, start));
            }
        });
    });
    if !is_open {
        return;
    }
    let most_height = if is_whole {
        f32::INFINITY
    } else {
        SHORT_HEIGHT
    };
    match sections.system.len() {
        // Under the same id as the message that its first letter makes, so that it keeps the focus.
        0 => ui.push_id("system", |ui| {
            let mut text = String::new();
            if text_box(ui, 0, &mut text, "System message", most_height) {
                cx.edit_lab(document, LabEdit::AddSystem(text));
            }
        }),
        1 => ui.push_id("system", |ui| {
            message_text(ui, cx, document, 0, "System message", most_height)
        }),
        _ => ui.scope(|ui| {
            for index in sections.system.clone() {
                ui.push_id(index, |ui| {
                    message_with_role(ui, cx, document, sections, index, most_height)
                });
            }
        }),
    };
}

fn examples(ui: &mut Ui, cx: Cx, document: &Document, sections: &Sections) {
    let messages = &document.lab().request.messages[sections.examples.clone()];
    let is_pair = |pair: &[Message]| matches!(pair, [asked, answered] if asked.role == Role::User && answered.role == Role::Assistant);
    let label = if messages.chunks(2).all(is_pair) {
        counted(messages.len() / 2, "example")
    } else {
        counted(messages.len(), "earlier message")
    };
    let is_open = cx.session.layout.has(Fold::ExamplesOpen);
    if kit::disclosure(ui, is_open, &label).clicked() {
        cx.arrange(LayoutChange::Toggle(Fold::ExamplesOpen));
    }
    if is_open {
        for index in sections.examples.clone() {
            ui.push_id(index, |ui| {
                message_with_role(ui, cx, document, sections, index, SHORT_HEIGHT)
            });
        }
    }
}

fn message_with_role(
    ui: &mut Ui,
    cx: Cx,
    document: &Document,
    sections: &Sections,
    index: usize,
    most_height: f32,
) {
    let message = &document.lab().request.messages[index];
    let role = ROLES
        .iter()
        .find(|(role, _)| *role == message.role)
        .map_or("", |(_, label)| label);
    ui.horizontal(|ui| {
        let label = RichText::new(format!("{role} {}", Icon::ChevronDown.unicode()))
            .small()
            .color(tokens(ui).muted);
        let button = ui
            .add(egui::Button::new(label).frame(false))
            .accessible_name(format!("Role of message {}", index + 1));
        egui::Popup::menu(&button).show(|ui| {
            for (role, label) in ROLES {
                if ui.selectable_label(role == message.role, label).clicked() {
                    cx.edit_lab(
                        document,
                        LabEdit::Message(
                            index,
                            Message {
                                role,
                                ..message.clone()
                            },
                        ),
                    );
                }
            }
        });
        kit::right(ui, |ui| remove_button(ui, cx, document, sections, index));
    });
    message_text(
        ui,
        cx,
        document,
        index,
        &format!("Text of message {}", index + 1),
        most_height,
    );
}

fn remove_button(ui: &mut Ui, cx: Cx, document: &Document, sections: &Sections, index: usize) {
    if kit::icon_button(ui, Icon::X, &format!("Remove {}", sections.name_of(index))).clicked() {
        cx.edit_lab(document, LabEdit::RemoveMessage(index));
    }
}

fn message_text(
    ui: &mut Ui,
    cx: Cx,
    document: &Document,
    index: usize,
    name: &str,
    most_height: f32,
) {
    let mut message = document.lab().request.messages[index].clone();
    let mut is_changed = false;
    for (part, text) in message.texts_mut().into_iter().enumerate() {
        is_changed |= text_box(ui, part, text, name, most_height);
    }
    if is_changed {
        cx.edit_lab(document, LabEdit::Message(index, message));
    }
}

/// Says whether the text changed.
fn text_box(ui: &mut Ui, part: usize, text: &mut String, name: &str, most_height: f32) -> bool {
    let id = ui.make_persistent_id(("text", part));
    let hint = if name == "System message" {
        "What the model is to do with every input"
    } else {
        ""
    };
    kit::well(ui, |ui| {
        let area = egui::ScrollArea::vertical()
            .id_salt(part)
            .max_height(most_height)
            .min_scrolled_height(most_height.min(SHORT_HEIGHT));
        let frame = egui::Frame::NONE.inner_margin(egui::Margin::symmetric(5, 3));
        let shown = area.show(ui, |ui| {
            ui.add(kit::text_area(text, hint, 1).id(id).frame(frame))
        });
        kit::in_document(shown.inner)
            .accessible_name(name)
            .changed()
    })
}
