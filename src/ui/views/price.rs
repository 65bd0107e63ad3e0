//! Two rates, and a button that saves them for a model.

use eframe::egui::{Button, Ui};

use super::context::Cx;
use crate::run::{Money, Price};
use crate::ui::kit;
use crate::ui::state::command::{Command, StoredChange};

pub fn form(ui: &mut Ui, cx: Cx, provider: &str, model: &str, current: Option<Price>) {
    let id = ui.make_persistent_id(("price", provider, model));
    let shown = current.map(|price| [price.input, price.output].map(|rate| rate.usd().to_string()));
    let mut rates: [String; 2] = ui
        .data(|data| data.get_temp(id))
        .or(shown)
        .unwrap_or_default();
    kit::line(ui, |ui| {
        let width = ((ui.available_width() - 96.0) / 2.0).min(110.0);
        for (rate, name) in rates.iter_mut().zip(["Input price", "Output price"]) {
            kit::sized(ui, width, |ui| {
                ui.add(kit::text_box(rate, name)).accessible_name(name)
            });
        }
        let typed = match rates.each_ref().map(|rate| rate.parse::<Money>()) {
            [Ok(input), Ok(output)] if !model.is_empty() => Some(Price {
                input,
                output,
                ..current.unwrap_or_default()
            }),
            _ => None,
        };
        if ui
            .add_enabled(typed.is_some(), Button::new("Set price"))
            .clicked()
            && let Some(price) = typed
        {
            cx.send(Command::Stored(StoredChange::Price {
                provider: provider.to_owned(),
                model: model.to_owned(),
                price,
            }));
        }
    });
    ui.data_mut(|data| data.insert_temp(id, rates));
}
