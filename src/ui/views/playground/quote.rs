//! Before sending: the size of the call, its hold, what is known of its grammar, and the Send button.

use eframe::egui::Ui;
use jiff::Timestamp;

use crate::gateway::Quote;
use crate::run::{Backend, Route, local_time};
use crate::schema::text::grouped;
use crate::ui::kit;
use crate::ui::state::command::Action;
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::Document;
use crate::ui::state::jobs::Sending;
use crate::ui::state::preview::{Grammar, Obstacle, Preview};
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;
use crate::ui::views::{menu, price};

pub fn ui(ui: &mut Ui, cx: Cx, document: &Document) {
    ui.spacing_mut().item_spacing.y = 3.0;
    let blocked = document.blocked();
    if let Some(why) = &blocked {
        kit::toned(ui, Tone::Bad, why);
    } else if let Some(preview) = cx.session.preview_of(document) {
        preview_ui(ui, cx, document, preview);
    } else {
        kit::caption(ui, " ");
    }
    ui.add_space(4.0);
    if cx
        .session
        .exchange(document.id)
        .is_some_and(|exchange| exchange.flight.is_some())
    {
        if kit::cancel_button(ui).clicked() {
            cx.act(document, Action::CancelSend);
        }
    } else if kit::run_button(
        ui,
        "Send",
        &ui.ctx().format_shortcut(&menu::RUN),
        blocked.is_none(),
    )
    .clicked()
    {
        cx.act(document, Action::Send(Sending::Plain));
    }
}

fn preview_ui(ui: &mut Ui, cx: Cx, document: &Document, preview: &Preview) {
    match (&preview.planned, &preview.route) {
        (Ok(planned), Some(route)) => {
            kit::caption(ui, in_one_line(planned.quote, preview, route));
            if route.backend != Backend::Local {
                grammar(ui, &preview.grammar, route);
            }
            if preview.price.is_none() {
                let question = format!(
                    "What does {} cost? Dollars per million tokens; zero is an answer.",
                    route.model
                );
                kit::toned(ui, Tone::Warn, question);
                price::form(ui, cx, &route.provider, &route.model, None);
            }
        }
        (Err(Obstacle::Other(why)), _) => {
            kit::toned(ui, Tone::Bad, why);
        }
        _ => {
            kit::caption(ui, "Write an input to see its size and cost.");
        }
    }
    let label = if preview.route.is_some() {
        "No key is set for this host. Add one…"
    } else {
        "Set up providers…"
    };
    if preview.needs_setup && kit::link(ui, label).clicked() {
        cx.open(Dialog::Providers(document.id));
    }
}

fn in_one_line(quote: Quote, preview: &Preview, route: &Route) -> String {
    let share = quote.schema * 100 / quote.input.max(1);
    let mut parts = vec![format!(
        "≈ {} tokens, {share}% schema",
        grouped(quote.input)
    )];
    if let Some(price) = &preview.price {
        parts.push(format!(
            "holds {}",
            route.backend.purse().show(quote.hold(price))
        ));
    }
    parts.push(format!("goes to {}", route.host()));
    parts.join(" · ")
}

fn grammar(ui: &mut Ui, grammar: &Grammar, route: &Route) {
    match grammar {
        Grammar::Unknown => {}
        Grammar::NeverSent => {
            kit::caption(ui, "This schema was not sent from here yet.");
        }
        Grammar::Sent(usage) => {
            let lapses = usage
                .lapses(route.dialect)
                .map(|at| format!(" · cache lapses by {}", &local_time(at)[5..16]));
            let text = format!(
                "First sent {}{}",
                ago(usage.first_sent),
                lapses.unwrap_or_default()
            );
            let help = format!(
                "From this computer: first {}, last {}.",
                local_time(usage.first_sent),
                local_time(usage.last_sent)
            );
            kit::caption(ui, text).on_hover_text(help);
        }
    }
}

fn ago(at: Timestamp) -> String {
    match Timestamp::now().duration_since(at).as_mins() {
        ..1 => "just now".into(),
        minutes @ ..120 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
