//! What the three panes have in common.

use eframe::egui::{self, Role, Sense, Ui, WidgetInfo, vec2};
use lucide_icons::Icon;

use crate::schema::text::MAX_BYTES;
use crate::ui::kit::editor::Output;
use crate::ui::kit::{self, theme, tokens};
use crate::ui::state::command::Command;
use crate::ui::state::edit::By;
use crate::ui::state::layout::{LayoutChange, Pane};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

pub fn header(ui: &mut Ui, cx: Cx, pane: Pane, tabs: impl FnOnce(&mut Ui)) {
    let name: &str = pane.into();
    kit::header(ui, name, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let is_enlarged = cx.session.layout.enlarged == Some(pane);
        let (icon, verb) = if is_enlarged {
            (Icon::Minimize2, "Put back")
        } else {
            (Icon::Maximize2, "Enlarge")
        };
        if kit::icon_button(ui, icon, &format!("{verb} {name}")).clicked() {
            cx.arrange(LayoutChange::ToggleEnlarged(pane));
        }
        if kit::icon_button(ui, Icon::Minus, &format!("Fold {name}")).clicked() {
            cx.arrange(LayoutChange::ToggleFolded(pane));
        }
        tabs(ui);
    });
}

/// A strip with the pane's name, which brings it back.
pub fn folded(ui: &mut Ui, cx: Cx, pane: Pane) {
    let (name, colors): (&str, _) = (pane.into(), tokens(ui));
    let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Unfold {name}")));
    ui.painter().rect_filled(
        rect,
        0,
        if response.hovered() || response.has_focus() {
            colors.selected
        } else {
            colors.surface
        },
    );
    let galley = ui
        .painter()
        .layout_no_wrap(name.to_owned(), theme::strong(13.0), colors.muted);
    let corner = rect.center_top() + vec2(galley.size().y / 2.0, 14.0);
    ui.painter().add(
        egui::epaint::TextShape::new(corner, galley, colors.muted)
            .with_angle(std::f32::consts::FRAC_PI_2),
    );
    if response
        .on_hover_cursor(egui::CursorIcon::PointingHand)
        .clicked()
    {
        cx.arrange(LayoutChange::ToggleFolded(pane));
    }
}

/// How an editor's text was changed in this frame, if it was.
pub fn change_of(cx: Cx, output: &Output) -> Option<By> {
    if output.refused_paste {
        let limit = MAX_BYTES >> 20;
        cx.send(Command::Say(
            Tone::Bad,
            format!("Not pasted: the text would be larger than the limit of {limit} MB."),
        ));
    }
    output.is_changed.then_some(if output.was_pasted {
        By::Paste
    } else {
        By::Typing
    })
}
