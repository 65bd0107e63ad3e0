//! The results of cases as CSV and as JUnit XML.

use std::fmt::Write;

use super::cases::Results;
use super::report::escape;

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
            result.change().unwrap_or_default().to_owned(),
        ]
    });
    for row in std::iter::once(header.map(str::to_owned)).chain(rows) {
        writer
            .write_record(row)
            .expect("writing to memory cannot fail");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("writing to memory cannot fail"))
        .into_owned()
}

pub fn junit(results: &Results) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for (index, route) in results.routes.iter().enumerate() {
        let summary = results.summary(Some(index));
        let planned = results.total / results.routes.len();
        let name = escape(&format!("{} on {}", results.name, route.label()));
        let (failures, stopped) = (
            summary.finished - summary.passed,
            usize::from(summary.finished < planned),
        );
        let tests = summary.finished + stopped;
        let _ = writeln!(
            xml,
            "  <testsuite name=\"{name}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"{stopped}\">"
        );
        for result in results
            .results
            .iter()
            .filter(|result| result.route == index)
        {
            let input = escape(&crate::schema::text::shorten(
                &results.cases[result.case].input,
                80,
            ));
            let seconds = result.total_ms.unwrap_or(0.0) / 1000.0;
            let _ = write!(
                xml,
                "    <testcase classname=\"{name}\" name=\"{}: {input}\" time=\"{seconds:.3}\">",
                result.case + 1
            );
            if !result.passed() {
                let (kind, message, answer) = (
                    result.verdict.id(),
                    escape(&result.problem),
                    escape(&result.answer),
                );
                let _ = write!(
                    xml,
                    "<failure type=\"{kind}\" message=\"{message}\">{answer}</failure>"
                );
            }
            xml.push_str("</testcase>\n");
        }
        if let Some(stop) = results.stop.as_ref().filter(|_| stopped > 0) {
            let (left, why) = (planned - summary.finished, escape(&stop.to_string()));
            let _ = writeln!(
                xml,
                "    <testcase classname=\"{name}\" name=\"{left} not run\"><error message=\"{why}\"/></testcase>"
            );
        }
        xml.push_str("  </testsuite>\n");
    }
    xml + "</testsuites>\n"
}
