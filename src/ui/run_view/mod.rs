//! One run, shown in full: the response pane's contents, also used for history and for cases.

mod timeline;
mod token_trace;

use std::sync::Arc;

use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

use super::editor::{Language, View, Viewer};
use super::tasks::{Derived, Tasks};
use super::theme::{self, Tone, tokens};
use super::widgets::{self as w, Cell};
use crate::run::{Backend, Basis, Money, Run, Verdict};
use crate::schema::text::{Document, Span, Syntax, counted, grouped};
use crate::schema::validate::Violation;
use crate::schema::{pointer, print};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    Answer,
    Tokens,
    Raw,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum RawPart {
    #[default]
    Reply,
    Provider,
    Upstream,
    Request,
}

pub struct RunView {
    pub run: Arc<Run>,
    pub tab: Tab,
    /// The same prompt with no grammar, to show beside the tokens.
    pub unconstrained: Option<Arc<Run>>,
    answer: Viewer<()>,
    /// Where each violation lies in the answer as it is shown.
    spans: Derived<(), Vec<Span>>,
    chosen: Option<usize>,
    raw_part: RawPart,
    raw: Viewer<RawPart>,
}

/// What the user asked for by clicking.
pub enum Click {
    /// Mark this pointer in the schema.
    Violation(String),
    Unconstrained,
}

/// JSON laid out for reading, digit for digit; anything else as it came.
pub fn readable(text: &str) -> String {
    let is_json = serde_json::from_str::<serde::de::IgnoredAny>(text)
        .map_or_else(|error| error.is_eof(), |_| true);
    if is_json {
        print::format(text, "  ")
    } else {
        text.to_owned()
    }
}

impl RunView {
    pub fn new(run: Run) -> Self {
        let (answer, spans, raw) = Default::default();
        Self {
            run: Arc::new(run),
            tab: Tab::Answer,
            unconstrained: None,
            answer,
            spans,
            chosen: None,
            raw_part: RawPart::Reply,
            raw,
        }
    }

    pub fn tabs(&mut self, ui: &mut Ui) {
        let mut tabs = vec![
            (Tab::Answer, "Answer"),
            (Tab::Tokens, "Tokens"),
            (Tab::Raw, "Raw"),
        ];
        tabs.retain(|tab| tab.0 != Tab::Tokens || !self.run.trace.is_empty());
        if !tabs.iter().any(|tab| tab.0 == self.tab) {
            self.tab = Tab::Answer;
        }
        w::tabs(ui, &mut self.tab, &tabs);
    }

    /// `actions` are buttons for the next step.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        tasks: &Tasks,
        actions: impl FnOnce(&mut Ui),
    ) -> Option<Click> {
        let mut click = None;
        let height = ui.available_height();
        match self.tab {
            Tab::Answer => w::scrolling(ui, "answer", |ui| {
                ui.spacing_mut().item_spacing.y = 9.0;
                verdict_card(ui, &self.run, actions);
                click = self.details(ui, tasks, height);
            }),
            Tab::Tokens => w::scrolling(ui, "tokens", |ui| {
                click = token_trace::ui(ui, &self.run, self.unconstrained.as_deref())
            }),
            Tab::Raw => w::padded(ui, |ui| self.raw_ui(ui, tasks)),
        }
        click
    }

    fn details(&mut self, ui: &mut Ui, tasks: &Tasks, height: f32) -> Option<Click> {
        let run = self.run.clone();
        if run.timing.call_ms.is_some() {
            figures(ui, &run);
        }
        let text = |run: Arc<Run>| move || readable(run.answer());
        self.answer.update(tasks, (), || text(run.clone()));
        let spans = self.spans.get(tasks, (), || {
            let (text, run) = (text(run.clone()), run.clone());
            async move || {
                let document = Document::parse(&text(), Syntax::Strict).ok();
                let span = |violation: &Violation| {
                    document
                        .as_ref()
                        .map(|document| document.whole_span(&violation.pointer))
                };
                run.judgement.violations.iter().filter_map(span).collect()
            }
        });
        let spans = spans.unwrap_or_default();
        if !run.answer().is_empty() {
            let marked: Vec<Span> = self
                .chosen
                .and_then(|index| spans.get(index).cloned())
                .into_iter()
                .collect();
            let underlines: Vec<(Span, Tone)> =
                spans.iter().map(|span| (span.clone(), Tone::Bad)).collect();
            let language = if run.answer().trim_start().starts_with(['{', '[']) {
                Language::Json
            } else {
                Language::Plain
            };
            let view = View {
                marked: &marked,
                underlines: &underlines,
                ..View::read_only("Answer", language)
            };
            let wanted = self.answer.editor.height() + 12.0;
            self.answer
                .ui(ui, &view, wanted.clamp(90.0, (height - 440.0).max(170.0)));
        }
        let click = self.violations(ui, &spans);
        layers(ui, &run);
        if let Some(adaptation) = &run.adaptation {
            let raw = match adaptation.raw_violations.len() {
                0 => "As it came, the answer fits your schema too.".to_owned(),
                count => format!(
                    "As it came, the answer breaks your schema in {}, and your own code has no step to map it back.",
                    counted(count, "place")
                ),
            };
            w::toned(
                ui,
                if adaptation.raw_violations.is_empty() {
                    Tone::Quiet
                } else {
                    Tone::Warn
                },
                raw,
            );
            let changes = adaptation.changes.iter().map(|it| {
                format!(
                    "{}: {} ({})",
                    pointer::display(&it.pointer),
                    it.summary,
                    it.meaning.label()
                )
            });
            lines(ui, "Adapted before sending", changes);
        }
        run.judgement
            .warnings
            .iter()
            .for_each(|warning| drop(w::toned(ui, Tone::Warn, warning)));
        if run.timing.call_ms.is_some() {
            timeline::ui(ui, &run);
        }
        lines(
            ui,
            "What the gateway added or changed",
            run.notes.iter().cloned(),
        );
        click
    }

    fn violations(&mut self, ui: &mut Ui, spans: &[Span]) -> Option<Click> {
        let violations = &self.run.judgement.violations;
        if violations.is_empty() {
            return None;
        }
        let mut click = None;
        ui.allocate_ui(
            egui::vec2(
                ui.available_width(),
                (w::ROW_HEIGHT + 1.0) * violations.len().min(6) as f32,
            ),
            |ui| {
                w::rows(
                    ui,
                    "violations",
                    w::ROW_HEIGHT,
                    violations.len(),
                    |ui, index| {
                        let violation = &violations[index];
                        let cells = [
                            Cell(110.0, pointer::display(&violation.pointer), tokens(ui).bad),
                            Cell(0.0, &violation.message, tokens(ui).text),
                        ];
                        let hover = format!(
                            "{}\nAnswer: {}\nSchema: {}",
                            violation.message,
                            pointer::display(&violation.pointer),
                            violation.schema_pointer
                        );
                        if w::row(ui, self.chosen == Some(index), &cells)
                            .on_hover_text(hover)
                            .clicked()
                        {
                            self.chosen = Some(index);
                            spans
                                .get(index)
                                .into_iter()
                                .for_each(|span| self.answer.editor.reveal(span.start..span.start));
                            click = Some(Click::Violation(violation.schema_pointer.clone()));
                        }
                    },
                );
            },
        );
        click
    }

    fn raw_ui(&mut self, ui: &mut Ui, tasks: &Tasks) {
        let parts = [
            (RawPart::Reply, "Reply"),
            (RawPart::Provider, "Provider's"),
            (RawPart::Upstream, "Sent"),
            (RawPart::Request, "Request"),
        ];
        ui.horizontal(|ui| w::tabs(ui, &mut self.raw_part, &parts));
        let hints = [
            "The OpenAI reply that a client gets.",
            "The provider's own bytes.",
            "What went upstream.",
            "The OpenAI request.",
        ];
        w::caption(ui, hints[self.raw_part as usize]);
        let (run, part) = (self.run.clone(), self.raw_part);
        self.raw.update(tasks, part, || {
            move || match part {
                RawPart::Reply => print::pretty(&run.body()),
                RawPart::Provider => readable(&run.raw_reply),
                RawPart::Upstream => run
                    .upstream
                    .as_ref()
                    .map_or("// Nothing was sent.".into(), upstream_text),
                RawPart::Request => readable(&run.request),
            }
        });
        self.raw.ui(
            ui,
            &View::read_only("Raw text", Language::Json),
            ui.available_height(),
        );
    }
}

pub fn upstream_text(upstream: &crate::run::Upstream) -> String {
    let start = if upstream.url.starts_with("http") {
        format!("// POST {}\n", upstream.url)
    } else {
        "// Stays in this process\n".into()
    };
    let headers: String = upstream
        .headers
        .iter()
        .map(|(name, value)| format!("// {name}: {value}\n"))
        .collect();
    format!("{start}{headers}{}", readable(&upstream.body))
}

fn lines(ui: &mut Ui, title: &str, lines: impl ExactSizeIterator<Item = String>) {
    const MOST_LINES: usize = 50;
    let count = lines.len();
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        if count > 0 {
            w::caption(ui, title);
        }
        lines
            .take(MOST_LINES)
            .for_each(|line| drop(ui.label(RichText::new(format!("• {line}")).small())));
        if count > MOST_LINES {
            w::caption(ui, format!("and {} more", grouped(count - MOST_LINES)));
        }
    });
}

pub fn verdict_card(ui: &mut Ui, run: &Run, actions: impl FnOnce(&mut Ui)) {
    let tone = w::tone_of(run.verdict());
    let icon = [
        Icon::Check,
        Icon::TriangleAlert,
        Icon::CircleX,
        Icon::Info,
        Icon::Ban,
    ][tone as usize];
    w::card(ui, tone.wash(ui), |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        let status = match (run.finish_reason(), run.cause()) {
            (Some(reason), _) => format!("{} · finish_reason {}", run.status(), reason.id()),
            (_, Some(cause)) => format!("{} · {}", run.status(), cause.id()),
            _ => run.status().to_string(),
        };
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 5.0;
            ui.label(
                RichText::new(icon.unicode())
                    .size(15.0)
                    .color(tone.color(ui)),
            );
            ui.label(
                RichText::new(run.headline())
                    .font(theme::strong(15.0))
                    .color(tone.color(ui)),
            );
            w::right(ui, |ui| {
                ui.add(egui::Label::new(RichText::new(status).small()).truncate())
            });
        });
        ui.label(&run.judgement.explanation);
        let own = run
            .reply
            .stop_reason
            .as_ref()
            .map(|reason| format!("Provider's own reason: {reason}. "))
            .unwrap_or_default();
        let simulated = if run.route.backend == Backend::Rehearsal {
            "Simulated. "
        } else {
            ""
        };
        w::caption(ui, format!("{simulated}{own}{}", run.judgement.next_step));
        w::buttons(ui, actions);
    });
}

pub fn figures(ui: &mut Ui, run: &Run) {
    let (cost, compile) = (&run.cost, &run.timing.compile);
    let about = if cost.basis == Basis::Estimated {
        "≈ "
    } else {
        ""
    };
    let tokens = cost
        .usage
        .map_or(("–".into(), "none charged".into()), |usage| {
            let exact = if run.route.backend == Backend::Local {
                ""
            } else {
                "≈ "
            };
            let schema = cost
                .schema_tokens
                .filter(|count| *count > 0)
                .map(|count| format!(", {exact}{} schema", grouped(count)));
            let extra = |count: u64, what: &str| {
                if count > 0 {
                    format!(", {} {what}", grouped(count))
                } else {
                    String::new()
                }
            };
            let note = format!(
                "{}{}{}{}",
                cost.basis.id(),
                schema.unwrap_or_default(),
                extra(usage.cache_read, "cached"),
                extra(usage.reasoning, "reasoning")
            );
            (
                format!(
                    "{about}{} + {}",
                    grouped(usage.input),
                    grouped(usage.output)
                ),
                note,
            )
        });
    let charged = match cost.usage {
        Some(_) => format!("{about}{} per 1,000", cost.charged.times(1000).in_cents()),
        None if cost.possibly_billed > Money::ZERO => {
            format!("≈ {} possibly billed", cost.possibly_billed)
        }
        None => "hold released".into(),
    };
    let name = run.route.backend.purse().cost_label();
    w::stats(
        ui,
        &[
            ("Compile", compile.figure(), compile.caption()),
            ("Tokens", tokens.0, tokens.1),
            (name, cost.charged.to_string(), charged),
        ],
    );
}

/// Parsed, fits the schema, passes the rules: each on its own.
fn layers(ui: &mut Ui, run: &Run) {
    let (verdict, rules) = (run.verdict(), &run.judgement.rules);
    if verdict < Verdict::Malformed || run.schema.is_none() {
        return;
    }
    let layer = |ui: &mut Ui, name: &str, fails: Verdict, reached_from: Verdict| match verdict {
        _ if verdict == fails => w::badge(ui, Tone::Bad, &format!("✗ {name}")),
        _ if verdict >= reached_from => w::badge(ui, Tone::Good, &format!("✓ {name}")),
        _ => w::badge(ui, Tone::Quiet, &format!("{name}: not checked")),
    };
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(5.0, 4.0);
        layer(ui, "Parsed", Verdict::Malformed, Verdict::Unchecked);
        layer(ui, "Fits the schema", Verdict::Invalid, Verdict::RuleFailed);
        if !rules.is_empty() {
            layer(ui, "Passes the rules", Verdict::RuleFailed, Verdict::Valid);
        }
    });
    for rule in rules {
        rule.problem
            .iter()
            .for_each(|problem| drop(w::toned(ui, Tone::Bad, format!("{}: {problem}", rule.name))));
    }
}
