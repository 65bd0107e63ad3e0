//! Editing business rules, which are checked as they are typed.

use eframe::egui::Ui;
use lucide_icons::Icon;

use super::matching;
use crate::judge::rules::Rules;
use crate::run::{Rule, Run};
use crate::schema::answer::Answer;
use crate::schema::{Schema, sample};
use crate::ui::kit::{self, theme, tokens};
use crate::ui::state::document::Document;
use crate::ui::state::edit::LabEdit;
use crate::ui::state::versions::Revision;
use crate::ui::tasks::Derived;
use crate::ui::tone::Tone;
use crate::ui::views::context::Cx;

#[derive(Default)]
pub struct RulesTab {
    /// One for each rule.
    remarks: Derived<(Revision, u64), Vec<(Tone, String)>>,
}

/// An answer to try the rules on as they are typed.
struct Trial {
    label: &'static str,
    answer: String,
    input: Option<String>,
}

impl Trial {
    fn new(last: Option<&Run>, schema: Option<&Schema>) -> Option<Self> {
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
    pub fn ui(&mut self, ui: &mut Ui, cx: Cx, document: &Document) {
        let remarks = self.remarks.refresh(
            cx.tasks,
            (document.revision(), cx.session.stored_revision),
            || {
                let snapshot = document.snapshot();
                let last = cx
                    .session
                    .exchange(document.id)
                    .and_then(|exchange| Some(exchange.answered.as_ref()?.run.clone()));
                async move || {
                    let schema = snapshot.schema().ok();
                    let trial = Trial::new(last.as_deref(), schema.as_ref());
                    snapshot
                        .lab()
                        .rules
                        .iter()
                        .map(|rule| remark(rule, schema.as_ref(), trial.as_ref()))
                        .collect()
                }
            },
        );
        kit::scrolling(ui, "rules", |ui| {
            ui.label(kit::strong("Rules"));
            kit::muted(
                ui,
                "A rule is a CEL expression over answer and input that has to be true. It runs after validation, on every call.",
            );
            for index in 0..document.lab().rules.len() {
                kit::card(ui, tokens(ui).raised, |ui| {
                    rule_ui(ui, cx, document, index);
                    if let Some((tone, text)) =
                        remarks.as_ref().and_then(|remarks| remarks.get(index))
                    {
                        kit::toned(ui, *tone, text);
                    }
                });
            }
            if ui.button("Add a rule").clicked() {
                cx.edit_lab(document, LabEdit::AddRule);
            }
            ui.add_space(14.0);
            kit::sized(ui, ui.available_width().min(640.0), |ui| {
                matching::ui(ui, cx, document)
            });
        });
    }
}

fn rule_ui(ui: &mut Ui, cx: Cx, document: &Document, index: usize) {
    let (number, saved) = (index + 1, &document.lab().rules[index]);
    let mut rule = saved.clone();
    kit::line(ui, |ui| {
        let name = kit::sized(ui, ui.available_width() - 32.0, |ui| {
            ui.add(kit::text_box(&mut rule.name, "What it demands, in words"))
        });
        kit::in_document(name).accessible_name(format!("Name of rule {number}"));
        if kit::icon_button(ui, Icon::Trash, &format!("Remove rule {number}")).clicked() {
            cx.edit_lab(document, LabEdit::RemoveRule(index));
        }
    });
    let expression = kit::text_area(
        &mut rule.expression,
        "answer.priority < 3 || answer.requires_human",
        1,
    )
    .font(theme::code());
    kit::in_document(ui.add(expression)).accessible_name(format!("Expression of rule {number}"));
    if rule != *saved {
        cx.edit_lab(document, LabEdit::Rule(index, rule));
    }
}
