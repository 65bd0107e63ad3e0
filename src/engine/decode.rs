//! The decoding loop. A pass costs little more for several tokens than for one, so each pass carries
//! the tokens that the grammar forces and some guesses. A guess is kept only if the model then picks it,
//! which makes the answer the same as with no guessing.

use llguidance::toktrie::TokTrie;
use tokio_util::sync::CancellationToken;

use super::answer::Answer;
use super::draft::Drafter;
use super::grammar::{Allowed, Guide};
use super::llama::{Llama, State};
use super::sample::{self, Sampler};
use super::{Error, Job, Traced};

/// The most tokens in one pass, which bounds the wait for a cancellation.
const LONGEST_PASS: usize = 96;
/// The most positions whose logits are held at once.
const LOGITS_AT_ONCE: usize = 24;
/// A guess is worth its place in a pass while it and those before it are this likely to be right.
const WORTHWHILE: f32 = 0.1;

/// A position in the answer, and the token that the pass assumes there.
struct Step {
    allowed: Allowed,
    assumed: Option<u32>,
}

#[derive(Default)]
pub struct Decoded {
    pub tokens: usize,
    pub hit_limit: bool,
    pub trace: Vec<Traced>,
    pub passes: u64,
}

pub struct Decoder<'a> {
    llama: &'a mut Llama,
    trie: &'a TokTrie,
    guide: Guide,
    sampler: Sampler,
    drafter: Drafter<'a>,
    tracing: bool,
    /// The prompt and the answer so far.
    tokens: Vec<u32>,
    decoded: Decoded,
}

impl<'a> Decoder<'a> {
    pub fn new(
        llama: &'a mut Llama,
        trie: &'a TokTrie,
        guide: Guide,
        job: &Job,
        prompt: Vec<u32>,
    ) -> Self {
        let (sampler, drafter) = (Sampler::new(job), Drafter::new(trie));
        Self {
            llama,
            trie,
            guide,
            sampler,
            drafter,
            tracing: job.trace,
            tokens: prompt,
            decoded: Decoded::default(),
        }
    }

    pub fn run(
        mut self,
        limit: usize,
        answer: &mut Answer,
        cancel: &CancellationToken,
    ) -> Result<Decoded, Error> {
        while !self.guide.is_complete() {
            if self.decoded.tokens == limit {
                self.decoded.hit_limit = true;
                break;
            }
            let steps = self.plan(limit - self.decoded.tokens)?;
            let states = self.read(&steps, cancel)?;
            if self.settle(&steps, &states, answer, cancel)? {
                break;
            }
        }
        Ok(self.decoded)
    }

    /// Walks the grammar ahead through forced and guessed tokens, for at most `room` positions.
    fn plan(&mut self, room: usize) -> Result<Vec<Step>, Error> {
        let known = self.tokens.len();
        let mut steps = Vec::new();
        let mut chance = 1.0;
        while steps.len() < room && !self.guide.is_complete() {
            let mut ahead = self.guide.forced();
            ahead.truncate(room - steps.len());
            steps.extend(ahead.iter().map(|token| Step {
                allowed: Allowed::Only(*token),
                assumed: Some(*token),
            }));
            if ahead.is_empty() {
                let mut allowed = self.guide.allowed()?;
                allowed.end_long_number(self.trie, &self.tokens[known - self.decoded.tokens..]);
                let guess = self.drafter.guess(&self.tokens, &allowed);
                chance *= guess.map_or(0.0, |guess| guess.chance);
                let assumed = match guess {
                    Some(guess) if chance >= WORTHWHILE => Some(guess.token),
                    _ => None,
                };
                steps.push(Step { allowed, assumed });
                let Some(token) = assumed else { break };
                ahead.push(token);
            }
            self.guide.advance(&ahead)?;
            self.tokens.extend(ahead);
        }
        self.tokens.truncate(known);
        self.drafter.rewind(known);
        Ok(steps)
    }

    fn needs_logits(&self, step: &Step) -> bool {
        self.tracing || step.allowed.forced().is_none()
    }

    /// Runs the network, and gives the state before each step, up to the last one that needs it.
    fn read(&mut self, steps: &[Step], cancel: &CancellationToken) -> Result<Vec<State>, Error> {
        let Some(last) = steps.iter().rposition(|step| self.needs_logits(step)) else {
            return Ok(Vec::new());
        };
        let seen = self.llama.rewind(&self.tokens[..self.tokens.len() - 1]);
        let assumed = steps[..last].iter().filter_map(|step| step.assumed);
        let unseen: Vec<_> = self.tokens[seen..].iter().copied().chain(assumed).collect();
        let mut unwanted = self.tokens.len() - 1 - seen;
        let mut states = Vec::new();
        for pass in unseen.chunks(unseen.len().div_ceil(unseen.len().div_ceil(LONGEST_PASS))) {
            Error::if_cancelled(cancel)?;
            states.extend(self.llama.forward(pass).into_iter().skip(unwanted));
            unwanted = unwanted.saturating_sub(pass.len());
        }
        self.decoded.passes += 1;
        Ok(states)
    }

    /// Adds tokens to the answer until one differs from what was assumed. True if the answer has ended.
    fn settle(
        &mut self,
        steps: &[Step],
        states: &[State],
        answer: &mut Answer,
        cancel: &CancellationToken,
    ) -> Result<bool, Error> {
        let mut ready = Vec::new().into_iter();
        for (index, step) in steps.iter().enumerate() {
            let mut logits = Vec::new();
            if self.needs_logits(step) {
                if ready.len() == 0 {
                    Error::if_cancelled(cancel)?;
                    ready = self.logits(&steps[index..], &states[index..]).into_iter();
                }
                logits = ready.next().unwrap_or_default();
            }
            let token = match step.allowed.forced() {
                Some(token) => token,
                None => self.sampler.pick(&logits, &step.allowed)?,
            };
            if self.trie.eos_tokens().contains(&token) {
                return Ok(true);
            }
            self.emit(token, &step.allowed, logits, answer);
            if answer.has_stopped() {
                return Ok(true);
            }
            if step.assumed != Some(token) {
                self.guide.retreat(
                    steps[index..]
                        .iter()
                        .filter(|step| step.assumed.is_some())
                        .count(),
                )?;
                self.guide.advance(&[token])?;
                break;
            }
        }
        Ok(false)
    }

    /// The logits of the next few steps that need them. Unless tracing, blocked tokens get none.
    fn logits(&self, steps: &[Step], states: &[State]) -> Vec<Vec<f32>> {
        let needed = steps
            .iter()
            .zip(states)
            .filter(|(step, _)| self.needs_logits(step));
        let (steps, states): (Vec<_>, Vec<_>) = needed.take(LOGITS_AT_ONCE).unzip();
        let tracing = self.tracing;
        self.llama.logits(&states, |band| {
            tracing || steps.iter().any(|step| step.allowed.touches(band))
        })
    }

    fn emit(&mut self, token: u32, allowed: &Allowed, logits: Vec<f32>, answer: &mut Answer) {
        self.tokens.push(token);
        self.decoded.tokens += 1;
        let text = answer.push(&self.trie.decode(&[token]));
        if self.tracing {
            let blocked = sample::likeliest_blocked(logits, allowed).into_iter();
            let blocked = blocked
                .map(|(token, chance)| (self.trie.decode_str(&[token]), chance))
                .collect();
            self.decoded.trace.push(Traced {
                text,
                forced: allowed.forced().is_some(),
                blocked,
            });
        }
    }
}
