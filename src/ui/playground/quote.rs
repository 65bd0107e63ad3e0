//! Before sending: the size of the call, its hold, what is known of its grammar, and the Send button.

use eframe::egui::{self, Ui};
use jiff::Timestamp;

use crate::gateway::{Gateway, Plan};
use crate::lab::{self, Job, NotReady, Prepared};
use crate::provider::target::KeySource;
use crate::run::{Backend, Money, Price, Route, Sightings, local_time};
use crate::schema::text::grouped;
use crate::ui::command::Command;
use crate::ui::document::{Document, Revision};
use crate::ui::shell::Shell;
use crate::ui::snapshot::Snapshot;
use crate::ui::theme::{Tone, tokens};
use crate::ui::widgets as w;

/// What would happen if the request were sent now.
pub struct Preview {
    /// The revision of the document that it describes.
    pub revision: Revision,
    pub route: Option<Route>,
    pub price: Option<Price>,
    pub plan: Result<Plan, String>,
    /// The provider has to be set up before anything can be sent.
    pub needs_setup: bool,
    needs_message: bool,
    pub missing_model: Option<Option<u64>>,
    /// `None` where no schema is sent.
    sightings: Option<Option<Sightings>>,
}

impl Preview {
    pub async fn new(gateway: &Gateway, snapshot: &Snapshot, revision: Revision) -> Self {
        let mut preview = Self {
            revision,
            route: None,
            price: None,
            plan: Err(String::new()),
            needs_setup: false,
            needs_message: false,
            missing_model: None,
            sightings: None,
        };
        match prepare(gateway, snapshot).await {
            Ok(prepared) => preview.describe(gateway, prepared),
            Err(Unprepared { why, needs_setup }) => {
                (preview.needs_setup, preview.plan) = (needs_setup, Err(why))
            }
        }
        preview
    }

    fn describe(&mut self, gateway: &Gateway, prepared: Prepared) {
        let call = prepared.single();
        let Prepared {
            target, template, ..
        } = prepared;
        self.needs_message = matches!(call, Err(NotReady::NoPrompt));
        self.plan = match call {
            Ok(call) => Plan::new(&target, &call)
                .map_err(|refusal| format!("This would be a 400: {refusal}")),
            Err(error) => Err(error.to_string()),
        };
        if let Some(schema) = template.sent_schema() {
            // An unreadable history shows no line, and is reported on the History screen.
            self.sightings = gateway.history.sightings(&target.route, schema).ok();
        }
        self.missing_model = gateway.pending_download(&target.route);
        self.needs_setup = target.key == KeySource::Missing;
        self.price = target.price;
        self.route = Some(target.route);
    }
}

struct Unprepared {
    why: String,
    needs_setup: bool,
}

async fn prepare(gateway: &Gateway, snapshot: &Snapshot) -> Result<Prepared, Unprepared> {
    let spec = snapshot.spec().map_err(|why| Unprepared {
        why,
        needs_setup: false,
    })?;
    let catalog = gateway.catalog().map_err(|error| Unprepared {
        why: error.to_string(),
        needs_setup: true,
    })?;
    lab::prepare(&catalog, &spec, &snapshot.choice, Job::Send)
        .await
        .map_err(|error| Unprepared {
            needs_setup: matches!(error, NotReady::Setup(_)),
            why: error.to_string(),
        })
}

pub fn ui(ui: &mut Ui, shell: &mut Shell, document: &Document, preview: Option<&Preview>) {
    ui.spacing_mut().item_spacing.y = 4.0;
    let blocked = document.blocked();
    match (&blocked, preview) {
        (Some(why), _) => drop(w::toned(ui, Tone::Bad, why)),
        (None, Some(preview)) => figures(ui, shell, preview),
        (None, None) => {}
    }
    ui.add_space(3.0);
    let size = egui::vec2(ui.available_width(), 34.0);
    if document.exchange.is_running() {
        if ui
            .add_sized(size, egui::Button::new(w::strong("Cancel")))
            .clicked()
        {
            document.exchange.cancel();
        }
    } else if ui
        .add_enabled_ui(blocked.is_none(), |ui| w::run_button(ui, "Send"))
        .inner
        .clicked()
    {
        shell.commands.push(Command::Run);
    }
}

fn figures(ui: &mut Ui, shell: &mut Shell, preview: &Preview) {
    match &preview.plan {
        Err(_) if preview.needs_message => {
            drop(w::muted(ui, "Write a message to see its size and cost."))
        }
        Err(why) => drop(w::toned(ui, Tone::Bad, why)),
        Ok(plan) => {
            let quote = plan.quote;
            let share = quote.schema as f32 / quote.input.max(1) as f32;
            w::key_value(
                ui,
                "Input",
                format!(
                    "≈ {} tokens, {:.0}% schema",
                    grouped(quote.input),
                    share * 100.0
                ),
            );
            w::bar(
                ui,
                &[(share, tokens(ui).violet), (1.0 - share, tokens(ui).accent)],
            );
            match (preview.price, &preview.route) {
                (Some(price), Some(route)) => {
                    w::key_value(
                        ui,
                        "Will hold",
                        route.backend.purse().show(quote.hold(&price)),
                    );
                }
                (None, Some(route)) => {
                    w::toned(
                        ui,
                        Tone::Warn,
                        format!(
                            "What does {} cost? Dollars per million tokens; zero is an answer.",
                            route.model
                        ),
                    );
                    price_form(ui, shell, &route.provider, &route.model, None);
                }
                _ => {}
            }
        }
    }
    let Some(route) = &preview.route else {
        return setup_link(ui, shell, preview, "Set up providers…");
    };
    match preview
        .sightings
        .as_ref()
        .filter(|_| route.backend != Backend::Local)
    {
        Some(None) => w::key_value(ui, "Grammar", "not sent from here yet"),
        Some(Some(seen)) => {
            let line = ui
                .scope(|ui| {
                    w::key_value(
                        ui,
                        "Grammar",
                        format!("first sent {}", ago(seen.first_sent)),
                    )
                })
                .response;
            line.on_hover_text(format!(
                "From this computer: first {}, last {}.",
                local_time(seen.first_sent),
                local_time(seen.last_sent)
            ));
            w::key_value(
                ui,
                "Cache lapses",
                seen.lapses(route.dialect).map_or("unknown".into(), |at| {
                    format!("by {}", &local_time(at)[..16])
                }),
            );
        }
        None => {}
    }
    w::key_value(ui, "Goes to", route.host());
    setup_link(ui, shell, preview, "No key is set for this host. Add one…");
}

fn setup_link(ui: &mut Ui, shell: &mut Shell, preview: &Preview, label: &str) {
    if preview.needs_setup && w::link(ui, label).clicked() {
        shell.commands.push(Command::Providers);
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

/// Two rates and a button that saves them for a model.
pub fn price_form(ui: &mut Ui, shell: &Shell, provider: &str, model: &str, current: Option<Price>) {
    let id = ui.make_persistent_id(("price", provider, model));
    let shown = |price: Price| [price.input, price.output].map(|rate| rate.usd().to_string());
    let mut rates: [String; 2] = ui
        .data(|data| data.get_temp(id))
        .or(current.map(shown))
        .unwrap_or_default();
    w::line(ui, |ui| {
        let width = ((ui.available_width() - 100.0) / 2.0).min(110.0);
        for (rate, name) in rates.iter_mut().zip(["Input price", "Output price"]) {
            w::sized(ui, width, |ui| {
                ui.add(w::text_box(rate, name)).accessible_name(name)
            });
        }
        let parsed = rates[0]
            .parse::<Money>()
            .ok()
            .zip(rates[1].parse::<Money>().ok())
            .filter(|_| !model.is_empty());
        if ui
            .add_enabled(parsed.is_some(), egui::Button::new("Set price"))
            .clicked()
            && let Some((input, output)) = parsed
        {
            let (provider, model) = (provider.to_owned(), model.to_owned());
            let price = Price {
                input,
                output,
                ..current.unwrap_or_default()
            };
            shell.change(async move |gateway| {
                gateway
                    .catalog()?
                    .set_price(&provider, &model, price)
                    .map(|()| format!("{model}: {price}."))
            });
        }
    });
    ui.data_mut(|data| data.insert_temp(id, rates));
}
