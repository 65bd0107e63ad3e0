//! One answer's way through the passes. A pass costs little more for several tokens than for one, so each carries
//! the tokens that the grammar forces and some guesses. A guess is kept only if the model then picks it,
//! which makes the answer the same as with no guessing.

use llguidance::toktrie::TokTrie;

use super::answer::Answer;
use super::draft::Drafter;
use super::grammar::{Allowed, Guide};
use super::llama::State;
use super::memory::Memory;
use super::sample::{self, Sampler};
use super::{Error, Job, Traced};

/// The most positions whose logits are held at once, where each is traced.
const TRACED_AT_ONCE: usize = 24;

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

/// A state whose scores for the next token are needed. With no `allowed`, those of every token are.
pub struct Question<'a> {
    pub state: &'a State,
    pub allowed: Option<&'a Allowed>,
}

pub struct Decoder<'a> {
    trie: &'a TokTrie,
    guide: Guide,
    sampler: Sampler,
    drafter: Drafter<'a>,
    tracing: bool,
    limit: usize,
    /// The prompt and the answer so far.
    pub tokens: Vec<u32>,
    pub memory: Memory,
    pub answer: Answer,
    pub decoded: Decoded,
    pub has_ended: bool,
    /// The positions that are planned, the tokens that the network has yet to read for them, and the states before them.
    steps: Vec<Step>,
    unread: Vec<u32>,
    states: Vec<State>,
}

impl<'a> Decoder<'a> {
    pub fn new(
        trie: &'a TokTrie,
        guide: Guide,
        job: &Job,
        prompt: Vec<u32>,
        limit: usize,
        memory: Memory,
        answer: Answer,
    ) -> Self {
        Self {
            trie,
            guide,
            sampler: Sampler::new(job),
            drafter: Drafter::new(trie),
            tracing: job.trace,
            limit,
            tokens: prompt,
            memory,
            answer,
            decoded: Decoded::default(),
            has_ended: false,
            steps: Vec::new(),
            unread: Vec::new(),
            states: Vec::new(),
        }
    }

    /// Goes on until it needs the network, or has ended. It makes a guess while that and those before it are `worthwhile` likely to be right.
    pub fn prepare(&mut self, worthwhile: f32) -> Result<(), Error> {
        while self.steps.is_empty() && !self.has_ended {
            let room = self.limit - self.decoded.tokens;
            if self.guide.is_complete() || room == 0 {
                self.decoded.hit_limit = !self.guide.is_complete();
                self.has_ended = true;
                break;
            }
            self.plan(
                if self.tracing {
                    room.min(TRACED_AT_ONCE)
                } else {
                    room
                },
                worthwhile,
            )?;
            let Some(last) = self.steps.iter().rposition(|step| self.needs_logits(step)) else {
                self.settle(Vec::new())?;
                continue;
            };
            let seen = self.memory.rewind(&self.tokens[..self.tokens.len() - 1]);
            let assumed = self.steps[..last].iter().filter_map(|step| step.assumed);
            self.unread = self.tokens[seen..].iter().copied().chain(assumed).collect();
            self.decoded.passes += 1;
        }
        Ok(())
    }

    /// Walks the grammar ahead through forced and guessed tokens, for at most `room` positions.
    fn plan(&mut self, room: usize, worthwhile: f32) -> Result<(), Error> {
        let known = self.tokens.len();
        let mut chance = 1.0;
        while self.steps.len() < room && !self.guide.is_complete() {
            let mut ahead = self.guide.forced();
            ahead.truncate(room - self.steps.len());
            self.steps.extend(ahead.iter().map(|token| Step {
                allowed: Allowed::Only(*token),
                assumed: Some(*token),
            }));
            if ahead.is_empty() {
                let mut allowed = self.guide.allowed()?;
                allowed.end_long_number(self.trie, &self.tokens[known - self.decoded.tokens..]);
                let guess = self.drafter.guess(&self.tokens, &allowed);
                chance *= guess.map_or(0.0, |guess| guess.chance);
                let assumed = match guess {
                    Some(guess) if chance >= worthwhile => Some(guess.token),
                    _ => None,
                };
                self.steps.push(Step { allowed, assumed });
                let Some(token) = assumed else { break };
                ahead.push(token);
            }
            self.guide.advance(&ahead)?;
            self.tokens.extend(ahead);
        }
        self.tokens.truncate(known);
        self.drafter.rewind(known);
        Ok(())
    }

    fn needs_logits(&self, step: &Step) -> bool {
        self.tracing || step.allowed.forced().is_none()
    }

    pub fn unread(&self) -> usize {
        self.unread.len()
    }

    /// Its part of a pass: the next `count` tokens.
    pub fn reading(&mut self, count: usize) -> (&mut Memory, &[u32]) {
        (&mut self.memory, &self.unread[..count])
    }

    /// Takes the states that its part of a pass gave. Only those from the last known token on are of use.
    pub fn take_read(&mut self, states: Vec<State>) {
        self.unread.drain(..states.len());
        let first_position = self.memory.seen().len() - states.len();
        self.states.extend(
            states
                .into_iter()
                .skip((self.tokens.len() - 1).saturating_sub(first_position)),
        );
    }

    /// None until all is read.
    pub fn questions(&self) -> impl Iterator<Item = Question<'_>> {
        let steps = if self.unread.is_empty() {
            &self.steps[..]
        } else {
            &[]
        };
        let needed = steps
            .iter()
            .zip(&self.states)
            .filter(|(step, _)| self.needs_logits(step));
        needed.map(|(step, state)| Question {
            state,
            allowed: (!self.tracing).then_some(&step.allowed),
        })
    }

    /// Adds tokens to the answer until one differs from what was assumed. `logits` answer its questions.
    pub fn settle(&mut self, logits: Vec<Vec<f32>>) -> Result<(), Error> {
        let (steps, mut ready) = (std::mem::take(&mut self.steps), logits.into_iter());
        self.states.clear();
        for (index, step) in steps.iter().enumerate() {
            let logits = if self.needs_logits(step) {
                ready.next().unwrap_or_default()
            } else {
                Vec::new()
            };
            let token = match step.allowed.forced() {
                Some(token) => token,
                None => self.sampler.pick(&logits, &step.allowed)?,
            };
            if self.trie.eos_tokens().contains(&token) {
                self.has_ended = true;
                break;
            }
            self.emit(token, &step.allowed, logits);
            if self.answer.has_stopped() {
                self.has_ended = true;
                break;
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
        Ok(())
    }

    fn emit(&mut self, token: u32, allowed: &Allowed, logits: Vec<f32>) {
        self.tokens.push(token);
        self.decoded.tokens += 1;
        let text = self.answer.push(&self.trie.decode(&[token]));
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
