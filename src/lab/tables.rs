//! The results of cases as CSV and as JUnit XML.

use serde_json::Value;

use super::evaluate::{Assessment, Findings, Judged};
use super::report::escape;
use crate::run::Case;
use crate::schema::text::shorten;

const XML_START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";

/// Whether `text` starts as our own CSV does, or as any tool's JUnit results.
pub fn is_results(text: &str) -> bool {
    // A spreadsheet that saved it again has taken the quotes off.
    let is_csv = text
        .replace('"', "")
        .starts_with("case,route,input,passed,verdict");
    let mut tags = text
        .split('<')
        .skip(1)
        .filter(|tag| !tag.starts_with(['?', '!']));
    let is_junit = text.trim_start().starts_with('<')
        && tags
            .next()
            .is_some_and(|root| root.starts_with("testsuite"));
    is_csv || is_junit
}

/// A spreadsheet would run a cell that starts like a formula. An apostrophe makes it text.
fn inert(cell: &str) -> String {
    let is_formula =
        cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula {
        format!("'{cell}")
    } else {
        cell.to_owned()
    }
}

pub fn csv(findings: &Findings) -> String {
    // The byte order mark is how Excel knows that this is UTF-8.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(Vec::from("\u{feff}"));
    let header = "case,route,input,passed,verdict,problem,answer,total_ms,charged_usd,attempts,change,expected,f1,right,wrong,invented,omitted,absent";
    let mut rows: Vec<(usize, Vec<String>)> = Vec::new();
    for route in &findings.routes {
        let start = |case: usize| {
            vec![
                (case + 1).to_string(),
                inert(&route.evaluation.conditions.route.label()),
                inert(&route.evaluation.cases[case].text()),
            ]
        };
        for call in &route.calls {
            let case = call.attempt.case;
            rows.push((
                case,
                start(case)
                    .into_iter()
                    .chain(cells(call, &route.evaluation.cases[case]))
                    .collect(),
            ));
        }
        for case in route.not_run() {
            rows.push((
                case,
                start(case)
                    .into_iter()
                    .chain(["false".into(), "not_run".into(), inert(&why_not_run(route))])
                    .collect(),
            ));
        }
    }
    rows.sort_by_key(|(case, _)| *case);
    let header: Vec<String> = header.split(',').map(str::to_owned).collect();
    let width = header.len();
    for mut row in std::iter::once(header).chain(rows.into_iter().map(|(_, row)| row)) {
        row.resize(width, String::new());
        writer
            .write_record(row)
            .expect("writing to memory cannot fail");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("writing to memory cannot fail"))
        .into_owned()
}

/// From `passed` on.
fn cells(call: &Judged, case: &Case) -> Vec<String> {
    let (attempt, tally) = (&call.attempt, call.tally());
    let mut cells = vec![
        call.passed().to_string(),
        call.outcome.verdict.id().to_owned(),
        inert(&call.problem),
        inert(&attempt.answer),
        attempt
            .total_ms
            .map(|ms| format!("{ms:.1}"))
            .unwrap_or_default(),
        attempt.charged.usd().to_string(),
        (attempt.retries + 1).to_string(),
        call.change.map_or("", Into::into).to_owned(),
    ];
    if !case.expect.is_empty() && call.is_answered() {
        cells.extend([
            Value::from(case.expect.clone()).to_string(),
            tally.f1().map(|f1| format!("{f1:.4}")).unwrap_or_default(),
        ]);
        cells.extend(
            [
                tally.right,
                tally.wrong,
                tally.invented,
                tally.omitted,
                tally.absent,
            ]
            .map(|count| count.to_string()),
        );
    }
    cells
}

fn why_not_run(route: &Assessment) -> String {
    route
        .stop
        .as_ref()
        .map_or("The run had not finished.".into(), ToString::to_string)
}

/// Stands in a JUnit file's place from the start of a run, so that no earlier pass outlives a crash.
pub fn unfinished_junit(why: &str) -> String {
    format!(
        "{XML_START}  <testsuite name=\"schemalab\" tests=\"1\" failures=\"0\" errors=\"1\">\n    \
         <testcase classname=\"schemalab\" name=\"run\"><error message=\"{}\"/></testcase>\n  </testsuite>\n</testsuites>\n",
        escape(why)
    )
}

/// With `min_f1`, that is a test of its own, and a case that only misses does not fail.
pub fn junit(findings: &Findings, min_f1: Option<f64>) -> String {
    let mut xml = String::from(XML_START);
    let remarks: Vec<&str> = findings
        .warnings
        .iter()
        .chain(&findings.notes)
        .map(String::as_str)
        .collect();
    for route in &findings.routes {
        let (summary, conditions) = (&route.summary, &route.evaluation.conditions);
        let name = escape(&format!(
            "{} on {}",
            conditions.name,
            conditions.route.label()
        ));
        let mut tests: Vec<Test> = route
            .calls
            .iter()
            .map(|call| {
                Test::of(
                    call,
                    &route.evaluation.cases[call.attempt.case],
                    min_f1.is_some(),
                )
            })
            .collect();
        if let Some(least) = min_f1 {
            let score = summary
                .score_in_words()
                .unwrap_or("No value was expected or given.".into());
            tests.push(Test {
                name: format!("F1 is at least {least}"),
                fault: (!summary.reaches(least)).then(|| ("failure", "score", score.clone())),
                text: score,
                seconds: 0.0,
            });
        }
        if summary.is_partial() {
            tests.push(Test {
                name: format!("{} not run", summary.planned - summary.finished),
                fault: Some(("error", "not_run", why_not_run(route))),
                text: String::new(),
                seconds: 0.0,
            });
        }
        let count = |wanted| {
            tests
                .iter()
                .filter(|test| test.fault.as_ref().is_some_and(|(tag, ..)| *tag == wanted))
                .count()
        };
        xml += &format!(
            "  <testsuite name=\"{name}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n",
            tests.len(),
            count("failure"),
            count("error")
        );
        xml += &properties(route);
        for test in &tests {
            xml += &test.xml(&name);
        }
        if !remarks.is_empty() {
            xml += &format!(
                "    <system-out>{}</system-out>\n",
                escape(&remarks.join("\n"))
            );
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn properties(route: &Assessment) -> String {
    let (tally, interval) = (route.summary.tally, route.summary.interval);
    let overall = [
        ("f1", tally.f1()),
        ("f1.low", interval.map(|ends| ends[0])),
        ("f1.high", interval.map(|ends| ends[1])),
        ("precision", tally.precision()),
        ("recall", tally.recall()),
    ];
    let of_fields = route
        .fields
        .iter()
        .map(|field| (format!("f1 of {}", field.name), field.tally.f1()));
    let all = overall
        .into_iter()
        .map(|(name, figure)| (name.to_owned(), figure))
        .chain(of_fields);
    let lines: String = all
        .filter_map(|(name, figure)| {
            Some(format!(
                "      <property name=\"{}\" value=\"{:.4}\"/>\n",
                escape(&name),
                figure?
            ))
        })
        .collect();
    if lines.is_empty() {
        lines
    } else {
        format!("    <properties>\n{lines}    </properties>\n")
    }
}

struct Test {
    name: String,
    seconds: f64,
    /// Its tag, type and message.
    fault: Option<(&'static str, &'static str, String)>,
    text: String,
}

impl Test {
    fn of(call: &Judged, case: &Case, is_score_the_gate: bool) -> Self {
        let tag = match call.is_answered() {
            // An outage is no wrong answer.
            false => Some("error"),
            true => (!call.passed() && !is_score_the_gate).then_some("failure"),
        };
        Self {
            name: format!("{}: {}", call.attempt.case + 1, shorten(&case.title(), 80)),
            seconds: call.attempt.total_ms.unwrap_or(0.0) / 1000.0,
            fault: tag.map(|tag| (tag, call.outcome.verdict.id(), call.problem.clone())),
            text: call.attempt.answer.clone(),
        }
    }

    fn xml(&self, class: &str) -> String {
        let text = escape(&self.text);
        let inside = match &self.fault {
            Some((tag, kind, message)) => format!(
                "<{tag} type=\"{kind}\" message=\"{}\">{text}</{tag}>",
                escape(message)
            ),
            None => format!("<system-out>{text}</system-out>"),
        };
        format!(
            "    <testcase classname=\"{class}\" name=\"{}\" time=\"{:.3}\">{inside}</testcase>\n",
            escape(&self.name),
            self.seconds
        )
    }
}
