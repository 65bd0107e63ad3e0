//! One self-contained HTML file for a teammate without the app. It runs no script and loads nothing.

mod chart;
mod evaluation;
mod experiments;

use super::evaluate::Findings;
use super::matrix::Matrix;
use super::shrink::Shrink;
use super::warm::WarmUp;
use crate::run::{Run, duration, local_time};
use crate::schema::text::{counted, listed};
use crate::schema::{Schema, print};

#[derive(Clone)]
pub enum Subject {
    Runs(Vec<Run>),
    WarmUps {
        all: Vec<WarmUp>,
        /// A sentence on each file of the folder that is not among them.
        left_out: Vec<String>,
    },
    Evaluation(Findings),
    Matrix(Matrix),
    Shrink(Box<Shrink>),
}

/// What may go in besides routes, verdicts, times and costs.
#[derive(Clone, Copy)]
pub struct Include {
    pub schemas: bool,
    pub prompts: bool,
    pub answers: bool,
}

impl Include {
    pub const ALL: Self = Self {
        schemas: true,
        prompts: true,
        answers: true,
    };
}

impl Subject {
    pub fn title(&self) -> String {
        match self {
            Self::Runs(runs) => counted(runs.len(), "run"),
            Self::WarmUps { all, .. } => format!(
                "Warm-up of {}",
                listed(all.iter().map(|warm_up| &warm_up.name))
            ),
            Self::Evaluation(findings)
                if findings
                    .routes
                    .iter()
                    .any(|route| route.summary.is_partial()) =>
            {
                format!("Partial evaluation of {}", findings.name())
            }
            Self::Evaluation(findings) => format!("Evaluation of {}", findings.name()),
            Self::Matrix(matrix) => format!("Compatibility of {}", matrix.name),
            Self::Shrink(shrink) => format!("Rejected part of {}", shrink.name),
        }
    }

    /// One sentence on what the file would hold.
    pub fn contents(&self, include: Include) -> String {
        let optional = [
            (include.schemas, "schemas"),
            (include.prompts, "prompts"),
            (include.answers, "answers with their explanations"),
        ];
        let chosen = optional
            .into_iter()
            .filter(|part| part.0)
            .map(|part| part.1);
        format!(
            "{}: {}. No keys.",
            self.title(),
            listed(
                ["hosts", "models", "verdicts", "times", "costs"]
                    .into_iter()
                    .chain(chosen)
            )
        )
    }
}

/// Text as HTML or XML text. Control characters, which XML forbids, become U+FFFD.
pub fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\'' => out.push_str("&#39;"),
            '\n' | '\t' | '\r' => out.push(character),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.push('\u{fffd}'),
            _ => out.push(character),
        }
    }
    out
}

pub fn html(subject: &Subject, include: Include) -> String {
    let mut page = Page {
        html: String::new(),
        include,
    };
    let title = subject.title();
    page.tag("h1", &title);
    page.tag(
        "small",
        &format!(
            "Made with Schemalab on {}",
            local_time(jiff::Timestamp::now())
        ),
    );
    match subject {
        Subject::Runs(runs) => page.runs(runs),
        Subject::WarmUps { all, left_out } => {
            page.remarks(left_out);
            for warm_up in all {
                page.warm_up(warm_up);
            }
        }
        Subject::Evaluation(findings) => page.evaluation(findings),
        Subject::Matrix(matrix) => page.matrix(matrix),
        Subject::Shrink(shrink) => page.shrink(shrink),
    }
    format!(
        "{OPENING}<meta name=\"viewport\" content=\"width=device-width\"><title>{}</title>\n<style>{}</style>\n{}</html>\n",
        escape(&title),
        include_str!("../../../assets/report.css"),
        page.html
    )
}

/// A table cell: its CSS class and its text.
type Cell = (&'static str, String);

fn plain(text: impl ToString) -> Cell {
    ("", text.to_string())
}

fn judged(is_good: bool, text: impl ToString) -> Cell {
    (if is_good { "good" } else { "bad" }, text.to_string())
}

/// Every method escapes the text that it is given.
struct Page {
    html: String,
    include: Include,
}

impl Page {
    fn tag(&mut self, tag: &str, text: &str) {
        if !text.is_empty() {
            self.html += &format!("<{tag}>{}</{tag}>\n", escape(text));
        }
    }

    fn table(&mut self, header: &[&str], rows: impl Iterator<Item = Vec<Cell>>) {
        self.html.push_str("<table><tr>");
        for name in header {
            self.tag("th", if name.is_empty() { " " } else { name });
        }
        for row in rows {
            self.html.push_str("</tr>\n<tr>");
            for (class, text) in row {
                self.html += &format!("<td class=\"{class}\">{}</td>", escape(&text));
            }
        }
        self.html.push_str("</tr></table>\n");
    }

    fn code(&mut self, is_included: bool, label: &str, text: &str) {
        if is_included && !text.is_empty() {
            self.tag("h4", label);
            self.tag("pre", text);
        }
    }

    fn schema(&mut self, schema: Option<&Schema>) {
        self.code(
            self.include.schemas,
            "Schema",
            &schema
                .map(|schema| print::pretty(schema.value()))
                .unwrap_or_default(),
        );
    }

    /// Explanations can quote the answer, so they go with it.
    fn quoting<'a>(&self, text: &'a str) -> &'a str {
        if self.include.answers { text } else { "" }
    }

    fn runs(&mut self, runs: &[Run]) {
        let bars = runs.iter().map(|run| {
            (
                run.timing.total_ms,
                if run.outcome().is_pass() {
                    "warm"
                } else {
                    "failed"
                },
            )
        });
        self.html.push_str(&chart::bars(
            &bars.collect::<Vec<_>>(),
            "Total time of each run",
        ));
        for (index, run) in runs.iter().enumerate() {
            self.tag(
                "h2",
                &format!("{}. {} on {}", index + 1, run.name, run.route.label()),
            );
            self.run(run);
            if index == 0 || runs[index - 1].schema != run.schema {
                self.schema(run.schema.as_ref());
            }
        }
    }

    fn run(&mut self, run: &Run) {
        let tokens = run.cost.usage.map(|usage| {
            format!(
                "{} + {} ({})",
                usage.input,
                usage.output,
                run.cost.basis.id()
            )
        });

        let row = vec![
            judged(
                run.outcome().is_pass(),
                format!("{} ({})", run.headline(), run.status()),
            ),
            plain(run.finish_reason().map_or("–", |reason| reason.id())),
            plain(format!(
                "{} ({})",
                duration(run.timing.total_ms),
                run.route.backend.time_basis().id()
            )),
            plain(&run.timing.compile),
            plain(tokens.unwrap_or("–".into())),
            plain(run.route.backend.purse().show(run.cost.charged)),
            plain(format!("{}, {}", run.route.host(), local_time(run.started))),
        ];
        self.table(
            &[
                "Verdict",
                "finish_reason",
                "Time",
                "Compile",
                "Tokens",
                "Charged",
                "Where and when",
            ],
            std::iter::once(row),
        );
        self.tag("p", self.quoting(&run.judgement.explanation));
        for warning in &run.judgement.warnings {
            self.tag("p", self.quoting(warning));
        }
        for (pointer, message) in run.judgement.problems() {
            self.tag("li", self.quoting(format!("{pointer} {message}").trim()));
        }
        for miss in run.expected.iter().flat_map(|expected| &expected.misses) {
            self.tag("li", self.quoting(&miss.to_string()));
        }
        if let Some(request) = run.parsed_request() {
            let limit = request
                .max_tokens
                .map_or("default".into(), |limit| limit.to_string());
            let temperature = request
                .temperature
                .map_or("default".into(), |value| value.to_string());
            let stream = if request.stream {
                "streamed"
            } else {
                "not streamed"
            };
            self.tag(
                "small",
                &format!(
                    "{:?} envelope, output limit {limit}, temperature {temperature}, {stream}",
                    request.envelope
                ),
            );
            for message in &request.messages {
                self.code(
                    self.include.prompts,
                    &format!("{:?}", message.role),
                    &message.text(),
                );
            }
        }
        self.code(self.include.answers, "Answer", run.answer());
    }
}

/// How every report begins, in every release.
const OPENING: &str = "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n";

pub fn is_report(text: &str) -> bool {
    text.starts_with(OPENING)
}
