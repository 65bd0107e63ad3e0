//! The part of a report that is an evaluation's: scores, fields, every answer, and what was sent.

use serde_json::Value;

use super::{Page, judged, plain};
use crate::lab::evaluate::{Assessment, Findings};
use crate::run::duration;

impl Page {
    pub(super) fn evaluation(&mut self, findings: &Findings) {
        self.remarks(findings.stops().iter().chain(&findings.warnings));
        // A note may quote the message that the cases replaced.
        if self.include.prompts {
            self.remarks(&findings.notes);
        }
        let rows = findings.routes.iter().map(|assessment| {
            let (summary, route) = (&assessment.summary, &assessment.evaluation.conditions.route);
            let verdicts = summary
                .outcomes
                .iter()
                .rev()
                .map(|(outcome, count)| format!("{} {count}", outcome.label()));
            let latency = summary.latency_ms.map(|all| {
                format!(
                    "{} ({})",
                    all.map(duration).join(" / "),
                    route.backend.time_basis().id()
                )
            });
            vec![
                plain(route.label()),
                plain(summary.score_in_words().unwrap_or("–".into())),
                judged(summary.all_passed(), summary.in_words()),
                plain(verdicts.collect::<Vec<_>>().join("\n")),
                plain(latency.unwrap_or_default()),
                plain(route.backend.purse().show(summary.charged)),
            ]
        });
        self.table(
            &[
                "Route",
                "Values",
                "Whole answers",
                "Verdicts",
                "p50 / p90 / p99",
                "Charged",
            ],
            rows,
        );
        for assessment in &findings.routes {
            self.tag("h2", &assessment.evaluation.conditions.route.label());
            self.fields(assessment);
            self.answers(assessment);
        }
        let conditions = &findings.routes[0].evaluation.conditions;
        self.tag("h2", "What was sent");
        for message in &conditions.messages {
            self.code(
                self.include.prompts,
                &format!("{:?}", message.role),
                &message.text(),
            );
        }
        self.schema(Some(&conditions.schema));
        if !conditions.matching.is_empty() {
            self.code(
                self.include.schemas,
                "Matching",
                &serde_json::json!(conditions.matching).to_string(),
            );
        }
    }

    fn fields(&mut self, assessment: &Assessment) {
        let quotes_answers = self.include.answers;
        let rows = assessment.fields.iter().map(|field| {
            let tally = field.tally;
            let mut row = vec![
                plain(&field.name),
                plain(tally.f1().map_or("–".into(), |f1| format!("{f1:.2}"))),
            ];
            row.extend(
                [
                    tally.right,
                    tally.absent,
                    tally.wrong,
                    tally.invented,
                    tally.omitted,
                ]
                .map(plain),
            );
            row.push(plain(if quotes_answers {
                field.commonest_fault().unwrap_or_default()
            } else {
                String::new()
            }));
            row
        });
        if !assessment.fields.is_empty() {
            self.table(
                &[
                    "Field",
                    "F1",
                    "Right",
                    "Rightly absent",
                    "Wrong",
                    "Invented",
                    "Omitted",
                    "Commonest fault",
                ],
                rows,
            );
        }
    }

    fn answers(&mut self, assessment: &Assessment) {
        let include = self.include;
        let rows = assessment.calls.iter().map(|call| {
            let shown = |is_included: bool, text: &str| plain(if is_included { text } else { "" });
            let case = &assessment.evaluation.cases[call.attempt.case];
            let expected = if case.expect.is_empty() {
                String::new()
            } else {
                Value::from(case.expect.clone()).to_string()
            };
            let result = match (call.passed(), call.is_answered()) {
                (true, _) => "pass",
                (false, true) => "fail",
                (false, false) => "no answer",
            };
            vec![
                plain(call.attempt.case + 1),
                judged(call.passed(), result),
                plain(call.outcome.label()),
                shown(include.prompts, &case.text()),
                shown(include.answers, &expected),
                shown(include.answers, &call.attempt.answer),
                shown(include.answers, &call.problem),
            ]
        });
        self.table(
            &[
                "Case", "Result", "Verdict", "Input", "Expected", "Answer", "Problem",
            ],
            rows,
        );
    }
}
