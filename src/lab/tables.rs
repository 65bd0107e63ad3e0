//! The results of cases as CSV and as JUnit XML.

use super::cases::Results;
use super::report::escape;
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

pub fn csv(results: &Results) -> String {
    // The byte order mark is how Excel knows that this is UTF-8.
    let bytes = Vec::from("\u{feff}");
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(bytes);
    let header = [
        "case",
        "route",
        "input",
        "passed",
        "verdict",
        "problem",
        "answer",
        "total_ms",
        "charged_usd",
        "attempts",
        "change",
    ];
    let rows = results.results.iter().map(|result| {
        [
            (result.case + 1).to_string(),
            inert(&results.routes[result.route].label()),
            inert(&results.cases[result.case].input),
            result.passed().to_string(),
            result.verdict.id().to_owned(),
            inert(&result.problem),
            inert(&result.answer),
            result
                .total_ms
                .map(|ms| format!("{ms:.1}"))
                .unwrap_or_default(),
            result.charged.usd().to_string(),
            result.attempts.to_string(),
            result.change_label().unwrap_or_default().to_owned(),
        ]
    });
    let not_run = results.not_run().into_iter().map(|(case, route)| {
        let mut row: [String; 11] = Default::default();
        let known = [
            (case + 1).to_string(),
            inert(&results.routes[route].label()),
            inert(&results.cases[case].input),
            "false".into(),
            "not_run".into(),
            inert(&why_not_run(results, route)),
        ];
        row[..known.len()].clone_from_slice(&known);
        row
    });
    for row in std::iter::once(header.map(str::to_owned))
        .chain(rows)
        .chain(not_run)
    {
        writer
            .write_record(row)
            .expect("writing to memory cannot fail");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("writing to memory cannot fail"))
        .into_owned()
}

fn why_not_run(results: &Results, route: usize) -> String {
    results.route_stops[route]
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

pub fn junit(results: &Results) -> String {
    let mut xml = String::from(XML_START);
    for (index, route) in results.routes.iter().enumerate() {
        let summary = results.summary(Some(index));
        let name = escape(&format!("{} on {}", results.name, route.label()));
        let stopped = usize::from(summary.is_partial());
        let (tests, errors) = (summary.finished + stopped, summary.unanswered + stopped);
        let failures = summary.finished - summary.passed - summary.unanswered;
        xml += &format!(
            "  <testsuite name=\"{name}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\">\n"
        );
        for result in results
            .results
            .iter()
            .filter(|result| result.route == index)
        {
            let input = escape(&shorten(&results.cases[result.case].input, 80));
            let seconds = result.total_ms.unwrap_or(0.0) / 1000.0;
            xml += &format!(
                "    <testcase classname=\"{name}\" name=\"{}: {input}\" time=\"{seconds:.3}\">",
                result.case + 1
            );
            if !result.passed() {
                // An outage is no wrong answer.
                let tag = if result.verdict.is_answered() {
                    "failure"
                } else {
                    "error"
                };
                let (kind, message, answer) = (
                    result.verdict.id(),
                    escape(&result.problem),
                    escape(&result.answer),
                );
                xml += &format!("<{tag} type=\"{kind}\" message=\"{message}\">{answer}</{tag}>");
            }
            xml += "</testcase>\n";
        }
        if summary.is_partial() {
            let (left, why) = (
                summary.planned - summary.finished,
                escape(&why_not_run(results, index)),
            );
            xml += &format!(
                "    <testcase classname=\"{name}\" name=\"{left} not run\"><error message=\"{why}\"/></testcase>\n"
            );
        }
        let remarks: Vec<&str> = results
            .warnings
            .iter()
            .chain(&results.notes)
            .map(String::as_str)
            .collect();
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
