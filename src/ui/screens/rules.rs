//! Editing business rules, which are checked as they are typed.

use eframe::egui::Ui;
use lucide_icons::Icon;

use crate::judge::rules::{Rule, Rules};
use crate::schema::answer::Answer;
use crate::schema::{Schema, sample};
use crate::ui::document::{Document, Revision};
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::ui::theme::{self, Tone};
use crate::ui::widgets as w;

#[derive(Default)]
pub struct RulesTab {
    remarks: Derived<(Revision, u64), Vec<(Tone, String)>>,
}

/// An answer to try the rules on as they are typed.
struct Trial {
    label: &'static str,
    answer: String,
    input: Option<String>,
}

impl Trial {
    fn new(last: Option<&crate::run::Run>, schema: Option<&Schema>) -> Option<Self> {
        Some(
            match last.filter(|run| Answer::parse(run.answer()).is_ok()) {
                Some(run) => Self {
                    label: "the last answer",
                    answer: run.answer().to_owned(),
                    input: Some(run.input.clone()),
                },
                None => Self {
                    label: "a sample answer",
                    answer: sample::generate(schema?, 1)?.to_string(),
                    input: None,
                },
            },
        )
    }
}

fn remark(rule: &Rule, schema: Option<&Schema>, trial: Option<&Trial>) -> (Tone, String) {
    if rule.expression.trim().is_empty() {
        return (Tone::Quiet, "Write the rule, or remove it.".into());
    }
    let rules = match Rules::new(std::slice::from_ref(rule), schema) {
        Ok(rules) => rules,
        Err(broken) => return (Tone::Bad, broken.error.to_string()),
    };
    let untried = (Tone::Quiet, "The syntax is right.".to_owned());
    let Some(trial) = trial else { return untried };
    let Ok(answer) = Answer::parse(&trial.answer) else {
        return untried;
    };
    let label = trial.label;
    match rules.check(&answer, trial.input.as_deref(), &|| false) {
        Err(undecided) => (Tone::Warn, format!("For {label}: {undecided}")),
        Ok(checked) => match checked.results.first().map(|result| &result.problem) {
            None => untried,
            Some(None) => (Tone::Good, format!("Holds for {label}.")),
            Some(Some(problem)) => (Tone::Warn, format!("For {label}, it {problem}.")),
        },
    }
}

impl RulesTab {
    pub fn ui(&mut self, ui: &mut Ui, shell: &Shell, document: &mut Document) {
        let remarks = self
            .remarks
            .get(&shell.tasks, (document.revision(), shell.stamp), || {
                let (rules, schema) = (document.lab().rules.clone(), document.snapshot().schema());
                let last = document.exchange.view.as_ref().map(|view| view.run.clone());
                async move || {
                    let schema = schema.ok();
                    let trial = Trial::new(last.as_deref(), schema.as_ref());
                    rules
                        .iter()
                        .map(|rule| remark(rule, schema.as_ref(), trial.as_ref()))
                        .collect()
                }
            });
        let mut rules = document.lab().rules.clone();
        w::scrolling(ui, "rules", |ui| {
            w::muted(
                ui,
                "A rule is a CEL expression over answer and input that has to be true. It runs after validation, on every call.",
            );
            let mut index = 0;
            rules.retain_mut(|rule| {
                index += 1;
                w::card(ui, theme::tokens(ui).raised, |ui| {
                    let row = w::line(ui, |ui| {
                        w::sized(ui, ui.available_width() - 32.0, |ui| {
                            ui.add(w::text_box(&mut rule.name, "What it demands, in words"))
                                .accessible_name(format!("Name of rule {index}"))
                        });
                        w::icon_button(ui, Icon::Trash, &format!("Remove rule {index}")).clicked()
                    });
                    let expression = w::text_area(
                        &mut rule.expression,
                        "answer.priority < 3 || answer.requires_human",
                        1,
                    )
                    .font(theme::code());
                    ui.add(expression)
                        .accessible_name(format!("Expression of rule {index}"));
                    remarks
                        .iter()
                        .filter_map(|remarks| remarks.get(index - 1))
                        .for_each(|(tone, text)| drop(w::toned(ui, *tone, text)));
                    !row.inner
                })
            });
            if ui.button("Add a rule").clicked() {
                rules.push(Rule::default());
            }
        });
        if rules != document.lab().rules {
            document.edit_lab(|lab| lab.rules = rules);
        }
    }
}
