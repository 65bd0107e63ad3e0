//! Decides how a hold ends.

use super::Quote;
use super::call::Ended;
use crate::run::{Backend, Basis, Cost, Money, Price, Run};
use crate::wallet::{Ending, Hold};
use crate::wire::Usage;
use crate::wire::codec::Quirks;

/// Usage of more than this many times the hold is taken for a fault in the report.
const BELIEVABLE_MULTIPLE: u64 = 100;

/// Fills in the run's cost, and says how to end its hold.
pub fn assess(
    run: &mut Run,
    ended: Ended,
    hold: &mut Hold,
    quote: &Quote,
    price: &Price,
    quirks: &Quirks,
) -> Ending {
    run.cost = Cost {
        held: hold.amount,
        schema_tokens: Some(quote.schema),
        ..Cost::default()
    };
    let estimated_usage = |run: &Run| Usage {
        input: quote.input,
        output: run.reply.estimated_tokens().min(quote.output_limit.into()),
        ..Usage::default()
    };
    if ended == Ended::Failed {
        // A long answer may have arrived before the failure.
        hold.estimate = hold
            .estimate
            .max(price.cost(&estimated_usage(run)).unwrap_or(hold.amount));
        // Nobody sends a bill for what ran in this process.
        let may_have_worked = run.failed_slowly()
            || run
                .failure
                .as_ref()
                .is_some_and(|failure| failure.possibly_billed);
        let possibly_billed = may_have_worked && !run.route.backend.is_in_process();
        run.cost.possibly_billed = if possibly_billed {
            hold.estimate
        } else {
            Money::ZERO
        };
        return Ending::Release { possibly_billed };
    }
    let believable = |usage: Usage| {
        let billed = match run.reply.billed_usd {
            Some(usd) if quirks.reports_cost => Money::from_usd(usd).ok(),
            _ => None,
        };
        let cost = billed.or_else(|| price.cost(&usage))?;
        let held_tokens = quote.input_ceiling + u64::from(quote.output_limit);
        let in_reason = match hold.amount {
            Money::ZERO => {
                usage.input.checked_add(usage.output)? <= held_tokens * BELIEVABLE_MULTIPLE
            }
            held => cost <= held.times(BELIEVABLE_MULTIPLE as usize),
        };
        let adds_up =
            usage.input > 0 && usage.cache_read.checked_add(usage.cache_write)? <= usage.input;
        (in_reason && adds_up).then_some((usage, cost))
    };
    let reported = if ended == Ended::Replied {
        run.reply.usage.and_then(believable)
    } else {
        None
    };
    let (usage, amount) = reported.unwrap_or_else(|| {
        let usage = estimated_usage(run);
        (usage, price.cost(&usage).unwrap_or(hold.amount))
    });
    run.cost.usage = Some(usage);
    run.cost.charged = amount;
    run.cost.basis = match (reported, run.route.backend) {
        (None, _) => Basis::Estimated,
        (_, Backend::Local) => Basis::Measured,
        (_, Backend::Rehearsal) => Basis::Simulated,
        _ => Basis::Reported,
    };
    if reported.is_none() && ended == Ended::Replied {
        run.reply.usage = None;
        run.notes
            .push("The provider reported no believable usage, so an estimate was charged.".into());
    } else if amount > hold.amount {
        run.notes.push(format!(
            "The usage cost more than the hold of {}, and was charged in full.",
            hold.amount
        ));
    }
    Ending::Charge {
        amount,
        estimated: reported.is_none(),
    }
}
