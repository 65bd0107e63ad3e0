//! Findings with an excerpt and a caret.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::report::{Located, Report};
use crate::schema::lint::Effect;
use crate::schema::text::listed;

/// Above this many, people get the number of skipped files and not their names.
const MAX_NAMED_SKIPS: usize = 20;
/// How many bytes of a long line are shown on each side of the place.
const CONTEXT_BYTES: usize = 200;
const WIDTH: usize = 120;

pub fn text(report: &Report) -> String {
    let mut text = String::new();
    let place = |located: &Located| {
        (
            std::sync::Arc::as_ptr(&located.file),
            located.finding.span.start,
        )
    };
    for at_one_place in report.findings.chunk_by(|a, b| place(a) == place(b)) {
        let mut kinds: indexmap::IndexMap<_, Vec<&Located>> = indexmap::IndexMap::new();
        for located in at_one_place {
            let finding = &located.finding;
            // Only a provider's rule has the same words for each dialect.
            let own_words = if finding.source.is_some() {
                ""
            } else {
                &finding.message
            };
            kinds
                .entry((finding.effect, finding.code, &finding.pointer, own_words))
                .or_default()
                .push(located);
        }
        for alike in kinds.values() {
            text += &diagnostic(alike);
        }
    }
    if report.skipped.len() <= MAX_NAMED_SKIPS {
        for (path, why) in &report.skipped {
            text += &format!("{}: skipped: {why}\n", path.display());
        }
    }
    text + &report.summary()
}

/// One fault, as each of several dialects has it.
fn diagnostic(alike: &[&Located]) -> String {
    let Located {
        file,
        finding,
        at,
        advice,
        ..
    } = alike[0];
    let level = match finding.effect {
        Effect::Rejected => Level::ERROR,
        Effect::Ignored => Level::WARNING,
        Effect::Note => Level::NOTE,
    };
    let title = level
        .with_name(finding.effect.id())
        .primary_title(&finding.message)
        .id(finding.code.id());
    let dialects: indexmap::IndexSet<&str> = alike
        .iter()
        .flat_map(|located| &located.finding.dialects)
        .map(|dialect| dialect.id())
        .collect();
    let (text, start) = (&file.text, finding.span.start.min(file.text.len()));
    let before = &text[text.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES))..start];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = text[start..text.floor_char_boundary(start + CONTEXT_BYTES)]
        .lines()
        .next()
        .unwrap_or_default();
    let underlined = before.len()..before.len() + finding.span.len().min(after.len());
    let excerpt = Snippet::source([before, after].concat())
        .line_start(at.line)
        .annotation(
            AnnotationKind::Primary
                .span(underlined)
                .label(listed(dialects)),
        );
    let mut group = Group::with_title(title);
    if before.chars().count() + 1 == at.column {
        group = group.element(excerpt.path(&file.name));
    } else {
        // The excerpt starts in mid-line, so the column cannot be counted from it.
        group = group
            .element(
                Origin::path(&file.name)
                    .line(at.line)
                    .char_column(at.column),
            )
            .element(excerpt);
    }
    if let Some(help) = advice
        .as_ref()
        .or(finding.fix.as_ref().map(|fix| &fix.label))
    {
        group = group.element(Level::HELP.message(help));
    }
    Renderer::plain().term_width(WIDTH).render(&[group]) + "\n\n"
}
