//! A run's verdict, figures and checks.

use eframe::egui::{RichText, Ui};
use lucide_icons::Icon;

use crate::run::{Backend, Basis, Expected, Money, Run, Verdict};
use crate::schema::text::{counted, grouped, shorten};
use crate::ui::kit::{self, Stat, theme};
use crate::ui::tone::Tone;

const SHOWN_MISSES: usize = 6;

pub fn is_simulation_note(note: &str) -> bool {
    note.starts_with("Simulated:")
}

pub fn verdict_card(
    ui: &mut Ui,
    run: &Run,
    outdated: Option<&str>,
    next_steps: impl FnOnce(&mut Ui),
) {
    let tone = Tone::of(run.outcome()).unless(outdated.is_some());
    let icon = match tone {
        _ if outdated.is_some() => Icon::History,
        Tone::Good => Icon::Check,
        Tone::Warn => Icon::TriangleAlert,
        Tone::Bad => Icon::CircleX,
        Tone::Accent | Tone::Quiet => Icon::Ban,
    };
    let status = match (run.finish_reason(), run.cause()) {
        (Some(reason), _) => format!("{} · finish_reason {}", run.status(), reason.id()),
        (_, Some(cause)) => format!("{} · {}", run.status(), cause.id()),
        _ => run.status().to_string(),
    };
    kit::card(ui, tone.wash(ui), |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        if let Some(why) = outdated {
            kit::toned(ui, Tone::Warn, why);
        }
        ui.horizontal_wrapped(|ui| {
            let headline = RichText::new(format!("{} {}", icon.unicode(), run.headline()));
            ui.label(headline.font(theme::strong(15.0)).color(tone.color(ui)));
            ui.add(eframe::egui::Label::new(RichText::new(status).small()).extend());
        });
        match &run.expected {
            Some(expected) if run.outcome().missed => misses(ui, expected),
            _ => explanation(ui, run),
        }
        if run.route.backend == Backend::Rehearsal {
            let note = run.notes.iter().find(|note| is_simulation_note(note));
            kit::caption(ui, note.map_or("Simulated.", String::as_str));
        }
        kit::buttons(ui, next_steps);
    });
}

fn misses(ui: &mut Ui, expected: &Expected) {
    for miss in expected.misses.iter().take(SHOWN_MISSES) {
        ui.label(format!("{}.", shorten(&miss.to_string(), 300)));
    }
    if expected.misses.len() > SHOWN_MISSES {
        kit::caption(
            ui,
            format!("and {} more", expected.misses.len() - SHOWN_MISSES),
        );
    }
    if let Some(why) = &expected.incomparable {
        ui.label(why);
    }
    kit::caption(ui, "It fits the schema, and is not what its case expects.");
}

fn explanation(ui: &mut Ui, run: &Run) {
    let judgement = &run.judgement;
    ui.label(&judgement.explanation);
    for rule in &judgement.rules {
        if let Some(problem) = &rule.problem {
            ui.label(kit::strong(format!("{}: {problem}", rule.name)));
        }
    }
    match &run.reply.stop_reason {
        _ if run.outcome().is_pass() => {}
        Some(reason) if run.verdict() <= Verdict::Malformed => {
            kit::caption(
                ui,
                format!("Provider's own reason: {reason}. {}", judgement.next_step),
            );
        }
        _ => {
            kit::caption(ui, &judgement.next_step);
        }
    }
}

pub fn figures(ui: &mut Ui, run: &Run) {
    let (cost, compile) = (&run.cost, &run.timing.compile);
    let about = if cost.basis == Basis::Estimated {
        "≈ "
    } else {
        ""
    };
    let charged = match cost.usage {
        Some(_) => format!("{about}{} per 1,000", cost.charged.times(1000).in_cents()),
        None if cost.possibly_billed > Money::ZERO => {
            format!("≈ {} possibly billed", cost.possibly_billed)
        }
        None => "hold released".into(),
    };
    let figures = [
        Stat::new("Compile", compile.figure(), compile.caption()),
        token_figure(run, about),
        Stat::new(
            run.route.backend.purse().cost_label(),
            cost.charged,
            charged,
        ),
    ];
    kit::stats(ui, &figures);
}

fn token_figure(run: &Run, about: &str) -> Stat {
    let Some(usage) = run.cost.usage else {
        return Stat::new("Tokens", "–", "none charged");
    };
    let mut note = run.cost.basis.id().to_owned();
    let schema_about = if run.route.backend == Backend::Local {
        ""
    } else {
        "≈ "
    };
    let parts = [
        (schema_about, run.cost.schema_tokens.unwrap_or(0), "schema"),
        ("", usage.cache_read, "cached"),
        ("", usage.reasoning, "reasoning"),
    ];
    for (about, count, what) in parts {
        if count > 0 {
            note += &format!(", {about}{} {what}", grouped(count));
        }
    }
    Stat::new(
        "Tokens",
        format!(
            "{about}{} + {}",
            grouped(usage.input),
            grouped(usage.output)
        ),
        note,
    )
}

/// Parsed, fits the schema, passes the rules, meets its case: each on its own.
pub fn checks(ui: &mut Ui, run: &Run, is_outdated: bool) {
    let (verdict, rules) = (run.verdict(), &run.judgement.rules);
    if verdict < Verdict::Malformed || run.schema.is_none() {
        return;
    }
    let failed = rules.iter().filter(|rule| rule.problem.is_some()).count();
    let mut checks = vec![match verdict {
        Verdict::Malformed => (Tone::Bad, "✗ Does not parse".to_owned()),
        _ => (Tone::Good, "✓ Parsed".to_owned()),
    }];
    checks.push(match verdict {
        Verdict::Invalid => (Tone::Bad, "✗ Breaks the schema".into()),
        Verdict::RuleFailed | Verdict::Valid => (Tone::Good, "✓ Fits the schema".into()),
        _ => (Tone::Quiet, "Schema not checked".into()),
    });
    match verdict {
        Verdict::RuleFailed => {
            checks.push((Tone::Bad, format!("✗ Breaks {}", counted(failed, "rule"))))
        }
        Verdict::Valid if !rules.is_empty() => {
            checks.push((Tone::Good, "✓ Passes the rules".into()))
        }
        _ if !run.rules.is_empty() => checks.push((Tone::Quiet, "Rules not checked".into())),
        _ => {}
    }
    if let Some(expected) = run
        .expected
        .as_ref()
        .filter(|expected| !expected.values.is_empty())
    {
        let (all, met) = (
            expected.values.len(),
            expected.values.len().saturating_sub(expected.misses.len()),
        );
        checks.push((
            if met == all { Tone::Good } else { Tone::Warn },
            format!("{met} of {all} as expected"),
        ));
    }
    kit::badges(ui, |ui| {
        for (tone, text) in checks {
            kit::badge(ui, tone.unless(is_outdated), &text);
        }
    });
}
