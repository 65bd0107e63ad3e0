//! Climbs from the draft. Each challenger races the best so far on more and more cases, and most are dropped early.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::examples::Errors;
use super::moves::{Challenge, Move, Mover, OPENINGS, ROUND};
use super::progress::{Fate, Tried, Tuning};
use super::proposal::{Effect, Proposal};
use super::setup::{MOST_WRITER_CALLS, Setup};
use super::trial::{Answered, Candidate, Trials, Trouble};
use super::variant::{Part, Variant};
use super::writer;
use crate::lab::{Live, Runner, Stop};
use crate::run::Money;
use crate::score::Tally;
use crate::score::statistics::{Difference, Standing};

/// The fewest cases in a race's first heat. Each later heat doubles them.
const FIRST_HEAT: usize = 12;
const MOST_IN_A_RACE: usize = 96;
/// A smaller gain in F1 is taken for none.
const LEAST_GAIN: f64 = 0.005;
/// What twice the tokens have to gain besides. Half of them may lose as much, so the cheaper of two equals wins.
const GAIN_PER_DOUBLING: f64 = 0.01;
/// After this many changes in a row have lost, the search has settled.
const PATIENCE: usize = 16;
const FAILURES_FOR_THE_WRITER: usize = 8;

struct Search<'a> {
    runner: &'a Runner,
    setup: &'a Setup,
    live: &'a Live<Tuning>,
    trials: Trials<'a>,
    /// The searched cases, of which races take the first.
    order: Vec<usize>,
    random: fastrand::Rng,
    best: Candidate,
    effects: BTreeMap<Part, Effect>,
    /// The keys of all that have raced.
    raced: HashSet<String>,
    writer_calls: usize,
    is_spent: bool,
}

/// Gives the best variant. Enough calls and money are left to confirm it.
pub async fn run(runner: &Runner, setup: &Setup, live: &Live<Tuning>) -> Result<Candidate, Stop> {
    let best = Candidate::new(setup, Variant::default()).map_err(Stop::Setup)?;
    let mut order = setup.searched.clone();
    let mut random = fastrand::Rng::with_seed(setup.seed);
    random.shuffle(&mut order);
    let raced = HashSet::from([best.key.clone()]);
    let mut search = Search {
        runner,
        setup,
        live,
        trials: Trials::new(runner, setup, live),
        order,
        random,
        best,
        effects: BTreeMap::new(),
        raced,
        writer_calls: 0,
        is_spent: false,
    };
    search.run_best(&search.order[..FIRST_HEAT]).await?;
    live.update(|tuning| tuning.start = search.best_f1());

    let mut mover = Mover::new(setup);
    let mut moves = OPENINGS.into_iter().chain(ROUND.into_iter().cycle());
    // Moves in a row that had nothing new to try.
    let mut idle = 0;
    while let Some(which) = moves.next()
        && !search.is_spent
        && !search.has_settled()
        && idle < 3 * ROUND.len()
    {
        let errors = search.errors();
        if errors.cases.values().all(|error| *error == 0.0) {
            // Its errors may be in cases that it has not seen yet.
            let unseen = search
                .trials
                .lacking(&search.best, &search.field_for(&search.best));
            if unseen.is_empty() || !search.can_afford(unseen.len()) {
                break;
            }
            search.run_best(&unseen).await?;
            moves = OPENINGS.into_iter().chain(ROUND.into_iter().cycle());
            idle += 1;
            continue;
        }
        let challenges = match which {
            Move::AskWriter => search.ask_writer(&errors).await,
            _ => Vec::from_iter(mover.make(which, &search.best.variant, &errors)),
        };
        let calls = live.get().calls;
        for challenge in challenges {
            search.challenge(challenge).await?;
        }
        idle = if live.get().calls == calls {
            idle + 1
        } else {
            0
        };
    }
    Ok(search.best)
}

impl Search<'_> {
    async fn run_best(&self, cases: &[usize]) -> Result<(), Stop> {
        self.trials
            .run(&self.best, cases)
            .await
            .map_err(|trouble| match trouble {
                Trouble::Refused(why) => Stop::RouteFails(why),
                Trouble::Stopped(stop) => stop,
            })
    }

    fn answers_of_best(&self) -> impl Iterator<Item = (usize, Rc<Answered>)> {
        self.order
            .iter()
            .filter_map(|case| Some((*case, self.trials.answer(&self.best, *case)?)))
    }

    fn errors(&self) -> Errors {
        let mut errors = Errors::default();
        for (case, answered) in self.answers_of_best() {
            errors
                .cases
                .insert(case, 1.0 - answered.tally.f1().unwrap_or(1.0));
            for (field, tally) in &answered.fields {
                *errors.fields.entry(field.clone()).or_default() += *tally;
            }
        }
        errors
    }

    fn best_f1(&self) -> Option<f64> {
        let mut all = Tally::default();
        for (_, answered) in self.answers_of_best() {
            all += answered.tally;
        }
        all.f1()
    }

    /// The cases that neither it nor the best shows as an example. A small budget gets shorter races, so that there are enough of them.
    fn field_for(&self, challenger: &Candidate) -> Vec<usize> {
        let is_shown = |case: &&usize| {
            [challenger, &self.best]
                .iter()
                .any(|candidate| candidate.variant.examples.contains(case))
        };
        self.order
            .iter()
            .filter(|case| !is_shown(case))
            .take((self.setup.max_calls / 16).clamp(FIRST_HEAT, MOST_IN_A_RACE))
            .copied()
            .collect()
    }

    fn has_settled(&self) -> bool {
        let tuning = self.live.get();
        let since_a_gain = tuning
            .tried
            .iter()
            .rev()
            .take_while(|tried| tried.fate != Fate::Kept);
        since_a_gain
            .filter(|tried| tried.fate == Fate::Dropped)
            .count()
            >= PATIENCE
    }

    fn can_afford(&self, calls: usize) -> bool {
        let with_confirmation = calls + 2 * self.setup.held_out.len();
        let dearest = self
            .answers_of_best()
            .map(|(_, answered)| answered.charged)
            .max()
            .unwrap_or_default();
        // Twice that, since the challenger may be dearer.
        self.live.get().calls + with_confirmation <= self.setup.max_calls
            && self
                .runner
                .has_room_for(dearest.times(2 * with_confirmation))
    }

    async fn ask_writer(&mut self, errors: &Errors) -> Vec<Challenge> {
        let Some(writer) = self.setup.writer.as_ref() else {
            return Vec::new();
        };
        if self.writer_calls == MOST_WRITER_CALLS || !self.can_afford(1 + FIRST_HEAT) {
            return Vec::new();
        }
        let failed = self
            .answers_of_best()
            .filter(|(case, _)| errors.cases[case] > 0.0);
        let failures: Vec<(usize, String)> = failed
            .take(FAILURES_FOR_THE_WRITER)
            .map(|(case, answered)| (case, answered.answer.clone()))
            .collect();
        self.writer_calls += 1;
        self.live.update(|tuning| {
            (tuning.calls, tuning.trying) = (tuning.calls + 1, "the writer's ideas".into())
        });
        writer::ask(
            self.runner,
            self.setup,
            writer,
            &self.best.variant,
            &failures,
        )
        .await
        .unwrap_or_else(|why| {
            self.writer_calls = MOST_WRITER_CALLS;
            self.live.update(|tuning| {
                tuning
                    .notes
                    .push(format!("The search went on without the writer. {why}"))
            });
            Vec::new()
        })
    }

    async fn challenge(
        &mut self,
        Challenge {
            what,
            part,
            variant,
        }: Challenge,
    ) -> Result<(), Stop> {
        // The best may have changed since it was made.
        let challenger =
            match Candidate::new(self.setup, self.best.variant.with_part_of(&variant, part)) {
                Ok(challenger) if !self.raced.insert(challenger.key.clone()) => return Ok(()),
                Ok(challenger) => challenger,
                Err(why) => return self.note(format!("{what}: {why}"), Fate::Unusable, None),
            };
        self.live.update(|tuning| tuning.trying.clone_from(&what));
        // In a new order each time, or the best would owe its place to luck on the first few.
        let mut field = self.field_for(&challenger);
        self.random.shuffle(&mut field);
        let first_heat = FIRST_HEAT.max(field.len() / 4);
        let mut size = first_heat;
        loop {
            // A last heat of only a few cases is joined to the one before it.
            let cases = if size * 3 > field.len() * 2 {
                &field[..]
            } else {
                &field[..size]
            };
            if !self.can_afford(
                self.trials.lacking(&self.best, cases).len()
                    + self.trials.lacking(&challenger, cases).len(),
            ) {
                self.is_spent = true;
                if self.live.get().calls + 2 * (cases.len() + self.setup.held_out.len())
                    <= self.setup.max_calls
                {
                    self.live.update(|tuning| {
                        tuning.notes.push(
                            "The spending limit ended the search before its calls were used up."
                                .into(),
                        )
                    });
                }
                return Ok(());
            }
            self.run_best(cases).await?;
            match self.trials.run(&challenger, cases).await {
                Ok(()) => {}
                Err(Trouble::Refused(why)) => {
                    return self.note(format!("{what}: {why}"), Fate::Unusable, None);
                }
                Err(Trouble::Stopped(stop)) => return Err(stop),
            }
            let Some(heat) = self.heat(&challenger, cases) else {
                return Ok(());
            };
            let is_last = cases.len() == field.len();
            // In the first heat, it gets the benefit of about half a standard error.
            let benefit = if is_last || cases.len() > first_heat {
                0.0
            } else {
                heat.doubt / 4.0
            };
            if heat.effect.gain + benefit < heat.needed {
                return self.note(what, Fate::Dropped, Some(&heat));
            } else if is_last || (heat.cases > 3 * FIRST_HEAT / 2 && heat.is_sure) {
                *self.effects.entry(part).or_default() += heat.effect;
                self.best = challenger;
                let proposal = Proposal::new(self.setup, &self.best.variant, &self.effects);
                self.live.update(|tuning| {
                    tuning.proposal = (!proposal.changes.is_empty()).then(|| Arc::new(proposal))
                });
                // Later races and the choice of moves need all its answers, and its prompt is cached now.
                let rest = self.trials.lacking(&self.best, &self.field_for(&self.best));
                if self.can_afford(rest.len()) {
                    self.run_best(&rest).await?;
                }
                return self.note(what, Fate::Kept, Some(&heat));
            }
            size *= 2;
        }
    }

    /// On the cases that both answered.
    fn heat(&self, challenger: &Candidate, cases: &[usize]) -> Option<Heat> {
        let pair = |case: &usize| {
            Some([
                self.trials.answer(&self.best, *case)?,
                self.trials.answer(challenger, *case)?,
            ])
        };
        let pairs: Vec<[Rc<Answered>; 2]> = cases.iter().filter_map(pair).collect();
        pairs.first()?;
        let difference = Difference::of(
            &pairs
                .iter()
                .map(|pair| pair.each_ref().map(|side| side.tally.f1_share()))
                .collect::<Vec<_>>(),
        );
        let means = |of: fn(&Answered) -> f64| {
            [0, 1].map(|side| {
                pairs.iter().map(|pair| of(&pair[side])).sum::<f64>() / pairs.len() as f64
            })
        };
        let (tokens, cost, ms) = (
            means(|it| it.tokens as f64),
            means(|it| it.charged.0 as f64),
            means(|it| it.ms),
        );
        let doublings = ((tokens[1] + 1.0) / (tokens[0] + 1.0)).log2();
        Some(Heat {
            cases: pairs.len(),
            doubt: difference.interval[1] - difference.size(),
            is_sure: difference.standing == Standing::Better,
            needed: if doublings < -0.1 {
                doublings * GAIN_PER_DOUBLING
            } else {
                LEAST_GAIN + doublings.max(0.0) * GAIN_PER_DOUBLING
            },
            effect: Effect {
                gain: difference.size(),
                tokens: tokens[1] - tokens[0],
                cost: Money((cost[1] - cost[0]) as i64),
                ms: ms[1] - ms[0],
            },
        })
    }

    fn note(&self, what: String, fate: Fate, heat: Option<&Heat>) -> Result<(), Stop> {
        let best = self.best_f1().unwrap_or(0.0);
        self.live.update(|tuning| {
            tuning.tried.push(Tried {
                what,
                fate,
                gain: heat.map(|heat| heat.effect.gain),
                cases: heat.map_or(0, |heat| heat.cases),
                calls: tuning.calls,
                best,
            });
        });
        if self.runner.cancel.is_cancelled() {
            Err(Stop::Cancelled)
        } else {
            Ok(())
        }
    }
}

/// How a challenger stands against the best.
struct Heat {
    cases: usize,
    effect: Effect,
    /// How much more the gain may be, at 95%.
    doubt: f64,
    /// More cases would hardly change that it is better.
    is_sure: bool,
    needed: f64,
}
