//! The guided tour. It drives the real app on a bench of its own, in a temporary folder, against rehearsal.

use eframe::egui::{self, RichText, Ui};
use serde_json::{Value, json};

use super::app::{Bench, Options};
use super::command::{Command, Screen};
use super::document::Document;
use super::playground::SchemaTab;
use super::shell::Shell;
use super::theme::{self, Tone};
use super::widgets as w;
use crate::provider::keys::Keyring;
use crate::schema::{Dialect, fix, print};
use crate::store::Home;
use crate::workspace::{Contents, Draft, Mode, examples};

struct Step {
    title: &'static str,
    text: &'static str,
    /// Sets the scene. Each starts from a fresh example, so the steps work in any order.
    stage: fn(&mut Bench),
}

const STEPS: [Step; 8] = [
    Step {
        title: "A valid answer",
        text: "The schema goes to the provider's constrained mode, the wallet holds the worst case, and the answer is checked here. Everything in this tour is simulated, and none of your own files, history or money is touched.",
        stage: |bench| send(bench, "weather_reading", "sample", |_| {}),
    },
    Step {
        title: "A new schema times out",
        text: "The provider compiles a new schema inside your first call. Here that takes 2 s and the budget is 1 s, so you get a 502. The hold was released and nothing was charged. The schema is not broken.",
        stage: |bench| {
            let stage = |bench: &mut Bench, _| {
                send(bench, "bug_report", "sample", |draft| {
                    draft.time_budget_seconds = Some(1.0)
                })
            };
            bench
                .shell
                .spawn(async |gateway| gateway.reset_rehearsal().is_ok(), stage);
        },
    },
    Step {
        title: "The retry is warm",
        text: "The compile carried on after the timeout, and the grammar is now cached for 24 hours. That is why you warm a schema before shipping it; the Warm-up screen and `schemalab warm` do it for you.",
        stage: |bench| send(bench, "bug_report", "sample", |_| {}),
    },
    Step {
        title: "A rejected keyword",
        text: "Each provider takes its own subset of JSON Schema. Bedrock refuses minimum and maximum, as the badges and underlines said before anything was sent. Lint advises and never blocks, so it was sent anyway.",
        stage: |bench| send(bench, "support_ticket", "sample", |_| {}),
    },
    Step {
        title: "Its fix",
        text: "One click turns the range into an enum, which means the same and works everywhere. Undo takes it back. Business rules then check what no schema can.",
        stage: |bench| {
            let mut contents = example("support_ticket");
            if let Ok(parsed) = crate::schema::text::Document::parse(
                &contents.text,
                crate::schema::text::Syntax::Relaxed,
            ) {
                let fixed = fix::all(&contents.text, &parsed, &[Dialect::Bedrock]).text;
                contents.lab.rules.truncate(1);
                show(bench, "support_ticket", contents, "sample")
                    .editor
                    .buffer
                    .replace_all(&fixed);
                bench.shell.commands.push(Command::Run);
            }
        },
    },
    Step {
        title: "json_object is refused",
        text: "This provider has no schemaless JSON mode. Imitating one would change your prompt or your schema behind your back, so the gateway answers 400 before anything is held or sent.",
        stage: |bench| {
            send(bench, "weather_reading", "sample", |draft| {
                draft.format = Mode::JsonObject
            })
        },
    },
    Step {
        title: "A stop that is not valid",
        text: "The provider stopped with malformed_model_output, which OpenAI has no word for, so finish_reason says stop. Always parse and validate the answer yourself.",
        stage: |bench| send(bench, "weather_reading", "malformed", |_| {}),
    },
    Step {
        title: "What a large schema costs",
        text: "A schema is input, paid for on every call that carries it. Weight shows which fields and descriptions cost the tokens, and what that comes to per 1,000 calls.",
        stage: |bench| {
            let contents = Contents {
                text: print::pretty(&large_schema()),
                ..example("weather_reading")
            };
            show(bench, "station_report", contents, "sample");
            bench.playground.schema.tab = SchemaTab::Weight;
            bench.shell.commands.push(Command::Run);
        },
    },
];

fn example(name: &str) -> Contents {
    examples::all()
        .find(|example| example.0 == name)
        .map(|example| example.1)
        .unwrap_or_default()
}

fn show<'a>(
    bench: &'a mut Bench,
    name: &str,
    mut contents: Contents,
    model: &str,
) -> &'a mut Document {
    bench.cancel();
    (contents.lab.provider, contents.lab.model) = (Some("rehearsal".into()), Some(model.into()));
    let mut document = Document::new(name, None, contents);
    document.is_example = true;
    bench.documents.current_id = document.id;
    match bench
        .documents
        .all
        .iter_mut()
        .find(|other| other.name == name)
    {
        Some(other) => *other = document,
        None => bench.documents.all.push(document),
    }
    (
        bench.screen,
        bench.playground.schema.tab,
        bench.shell.dialog,
    ) = (Screen::Playground, SchemaTab::Json, None);
    bench.documents.current()
}

fn send(bench: &mut Bench, name: &str, model: &str, change: impl FnOnce(&mut Draft)) {
    let mut contents = example(name);
    change(&mut contents.lab.request);
    show(bench, name, contents, model);
    bench.shell.commands.push(Command::Run);
}

fn large_schema() -> Value {
    let measures = [
        "temperature",
        "humidity",
        "pressure",
        "wind_speed",
        "gust_speed",
        "rainfall",
        "visibility",
        "cloud_cover",
    ];
    let fields = ["morning", "noon", "evening", "night"]
        .into_iter()
        .flat_map(|time| {
            measures.iter().flat_map(move |measure| {
                ["lowest", "highest"].map(|end| {
                    let description = format!(
                        "The {end} {} measured during the {time} period, in SI units.",
                        measure.replace('_', " ")
                    );
                    (
                        format!("{time}_{end}_{measure}"),
                        json!({"type": "number", "description": description}),
                    )
                })
            })
        });
    crate::lab::probes::closed(fields.collect())
}

pub struct Tour {
    pub bench: Bench,
    step: usize,
    _folder: tempfile::TempDir,
}

impl Tour {
    pub fn start(own: &Shell) -> std::io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let home = Home {
            data: folder.path().to_owned(),
            models: own.gateway.home.models.clone(),
        };
        let options = Options {
            home,
            path: None,
            keyring: Keyring::in_memory(),
            native_dialogs: own.native_dialogs,
        };
        let mut bench = Bench::new(own.tasks.clone(), options);
        (STEPS[0].stage)(&mut bench);
        Ok(Self {
            bench,
            step: 0,
            _folder: folder,
        })
    }

    pub fn ui(&mut self, ui: &mut Ui) {
        let (step, before) = (&STEPS[self.step], self.step);
        egui::Panel::top("tour")
            .frame(w::flat(Tone::Accent.wash(ui)).inner_margin(egui::Margin::symmetric(w::PAD, 10)))
            .show(ui, |ui| {
                ui.horizontal(|ui| {
                    w::sized(ui, ui.available_width() - 310.0, |ui| {
                        ui.spacing_mut().item_spacing.y = 2.0;
                        ui.label(
                            RichText::new(format!(
                                "{} of {} · {}",
                                self.step + 1,
                                STEPS.len(),
                                step.title
                            ))
                            .font(theme::strong(15.0)),
                        );
                        ui.label(step.text);
                    });
                    w::right(ui, |ui| {
                        let is_last = self.step + 1 == STEPS.len();
                        if !is_last && ui.add(w::primary(ui, "Next")).clicked() {
                            self.step += 1;
                        }
                        if ui
                            .add_enabled(self.step > 0, egui::Button::new("Back"))
                            .clicked()
                        {
                            self.step -= 1;
                        }
                        for (label, command) in
                            [("End tour", Command::Tour), ("Zoom", Command::Presentation)]
                        {
                            if ui.button(label).clicked() {
                                self.bench.shell.commands.push(command);
                            }
                        }
                    });
                });
            });
        if self.step != before {
            (STEPS[self.step].stage)(&mut self.bench);
        }
    }
}
