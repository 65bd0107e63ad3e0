//! Editing business rules, which are checked as they are typed.

use eframe::egui::Ui;
use lucide_icons::Icon;

use crate::rules::{Rule, Rules};
use crate::schema::{sample, text};
use crate::ui::document::{Document, Revision};
use crate::ui::shell::Shell;
use crate::ui::tasks::Derived;
use crate::ui::theme::{self, Tone};
use crate::ui::widgets as w;

#[derive(Default)]
pub struct RulesTab {
    remarks: Derived<(Revision, u64), Vec<(Tone, String)>>,
}

impl RulesTab {
    pub fn ui(&mut self, ui: &mut Ui, shell: &Shell, document: &mut Document) {
        let remarks = self
            .remarks
            .get(&shell.tasks, (document.revision(), shell.stamp), || {
                let (rules, schema) = (document.lab().rules.clone(), document.snapshot().schema());
                let last = document.exchange.view.as_ref().and_then(|view| {
                    Some((
                        text::parse_value(view.run.answer()).ok()?,
                        view.run.input.clone(),
                    ))
                });
                async move || {
                    let tried_on = if last.is_some() {
                        "the last answer"
                    } else {
                        "a sample answer"
                    };
                    let trial =
                        last.or_else(|| Some((sample::generate(&schema.ok()?, 1)?, String::new())));
                    let remark = |rule: &Rule| match (rule.compile(), &trial) {
                        _ if rule.expression.trim().is_empty() => {
                            (Tone::Quiet, "Empty rules are skipped.".into())
                        }
                        (Err(error), _) => (Tone::Bad, error.to_string()),
                        (Ok(_), None) => (Tone::Quiet, "The syntax is right.".into()),
                        (Ok(_), Some((answer, input))) => {
                            match Rules::new(std::slice::from_ref(rule))
                                .check(answer, input)
                                .remove(0)
                                .problem
                            {
                                None => (Tone::Good, format!("Holds for {tried_on}.")),
                                Some(problem) => {
                                    (Tone::Warn, format!("For {tried_on}, it {problem}."))
                                }
                            }
                        }
                    };
                    rules.iter().map(remark).collect()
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
