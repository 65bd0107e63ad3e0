//! The part of a report that is each experiment's own.

use super::{Page, chart, judged, plain};

use crate::lab::matrix::{Matrix, Outcome};
use crate::lab::shrink::Shrink;
use crate::lab::warm::{Step, WarmUp};
use crate::run::{duration, local_time};
use crate::schema::Schema;
use crate::schema::text::counted;

impl Page {
    pub(super) fn warm_up(&mut self, warm_up: &WarmUp) {
        let route = &warm_up.route;
        let basis = route.backend.time_basis().id();
        let time = |ms: Option<f64>| {
            plain(ms.map_or("–".into(), |ms| format!("{} ({basis})", duration(ms))))
        };
        self.tag(
            "h2",
            &format!("{} on {} at {}", warm_up.name, route.label(), route.host()),
        );
        let row = vec![
            judged(warm_up.is_complete(), &warm_up.status),
            time(warm_up.first_use_ms()),
            time(warm_up.steady_ms()),
            plain(&warm_up.compile),
            plain(warm_up.timeouts),
            plain(route.backend.purse().show(warm_up.cost())),
        ];
        self.table(
            &[
                "Result",
                "First use",
                "Steady median",
                "Compile",
                "Timeouts",
                "Charged",
            ],
            std::iter::once(row),
        );
        let class = |step: Step| ["failed", "first", "warm", "control"][step as usize];
        let bars: Vec<_> = warm_up
            .calls
            .iter()
            .map(|(step, run)| (run.timing.wait_ms().unwrap_or(0.0), class(*step)))
            .collect();
        self.html.push_str(&chart::bars(
            &bars,
            "Wait for each call's first token, or its whole reply when not streamed",
        ));
        let diagnosis = warm_up.diagnosis.iter().map(|it| {
            format!(
                "{}{}",
                if it.inferred { "Inferred: " } else { "" },
                it.explanation
            )
        });
        for note in warm_up.notes.iter().cloned().chain(diagnosis) {
            self.tag("p", &note);
        }
        let rows = warm_up.calls.iter().zip(1..).map(|((step, run), number)| {
            vec![
                plain(number),
                plain(step.label()),
                time(run.timing.wait_ms()),
                judged(run.status() == 200, run.headline()),
            ]
        });
        self.table(&["Call", "Kind", "Wait", "Verdict"], rows);
        self.tag(
            "small",
            &warm_up
                .schema
                .as_ref()
                .map(|schema| format!("SHA-256 of the schema sent: {}", schema.hash()))
                .unwrap_or_default(),
        );
        self.schema(warm_up.schema.as_ref());
    }

    pub(super) fn matrix(&mut self, matrix: &Matrix) {
        self.remarks(&matrix.shortfalls());
        let (labels, routes): (_, Vec<String>) = (
            matrix.row_labels(),
            matrix
                .columns
                .iter()
                .map(|column| column.route.label())
                .collect(),
        );
        let header: Vec<&str> = std::iter::once("")
            .chain(routes.iter().map(String::as_str))
            .collect();
        let rows = labels.iter().enumerate().map(|(row, label)| {
            let cells = matrix.columns.iter().map(|column| {
                match column.cells[row].as_ref().map(|cell| cell.outcome) {
                    Some(outcome @ (Outcome::Pass | Outcome::Held)) => judged(true, outcome.id()),
                    Some(outcome @ (Outcome::Fail | Outcome::Ignored)) => {
                        judged(false, outcome.id())
                    }
                    other => plain(other.map_or("not run", Outcome::id)),
                }
            });
            std::iter::once(plain(label)).chain(cells).collect()
        });
        self.table(&header, rows);
        for column in &matrix.columns {
            self.tag("h2", &format!("Evidence from {}", column.route.label()));
            for (label, cell) in labels
                .iter()
                .zip(&column.cells)
                .filter_map(|(label, cell)| Some((label, cell.as_ref()?)))
            {
                self.html.push_str("<details>");
                self.tag(
                    "summary",
                    &format!(
                        "{label}: {}, {}. {}",
                        cell.outcome.id(),
                        local_time(cell.at),
                        self.quoting(&cell.evidence)
                    ),
                );
                for run in &cell.runs {
                    self.run(run);
                }
                self.html.push_str("</details>\n");
            }
        }
    }

    pub(super) fn shrink(&mut self, shrink: &Shrink) {
        self.tag(
            "p",
            &format!(
                "{} on {}. {}",
                counted(shrink.calls, "call"),
                shrink.route.label(),
                shrink.status
            ),
        );
        self.tag("p", self.quoting(&shrink.message));
        for pointer in &shrink.pointers {
            self.tag("li", pointer);
        }
        self.schema(shrink.schema.clone().map(Schema::new).as_ref());
    }

    pub(super) fn remarks<'a>(&mut self, remarks: impl IntoIterator<Item = &'a String>) {
        for remark in remarks {
            self.tag("p", remark);
        }
    }
}
