//! Runs the calls that are under way together: each pass over the weights carries tokens of them all.

use std::collections::{HashSet, VecDeque};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use tokio::sync::{mpsc, oneshot};

use super::answer::Answer;
use super::decode::{Decoder, Question};
use super::grammar::{Grammars, Guide};
use super::llama::Llama;
use super::math::RUN;
use super::memory::{Memory, shared_start};
use super::prompt::Prompter;
use super::{Error, Generated, Job, Waited};

/// The most tokens in one pass, which bounds the wait for a cancellation.
const LONGEST_PASS: usize = 96;
/// A call waits for others to end if it would take the tokens in memory past this.
const TOKENS_IN_MEMORY: usize = 4096;

pub struct Order {
    pub job: Job,
    pub prompt: Vec<u32>,
    pub stream: mpsc::UnboundedSender<String>,
    /// Closed once the call has been given up.
    pub outcome: oneshot::Sender<Result<Generated, Error>>,
    pub waited: Waited,
}

struct Call<'a> {
    order: Order,
    decoder: Decoder<'a>,
    compile: Option<Duration>,
    grammar_cached: bool,
    error: Option<Error>,
}

pub struct Batch<'a> {
    llama: &'a Llama,
    prompter: &'a Prompter,
    grammars: Grammars,
    waiting: VecDeque<Order>,
    calls: Vec<Call<'a>>,
    /// That of the call that ended last, for the next to start from.
    kept: Memory,
}

impl<'a> Batch<'a> {
    pub fn new(llama: &'a Llama, prompter: &'a Prompter, grammars: Grammars) -> Self {
        Self {
            llama,
            prompter,
            grammars,
            waiting: VecDeque::new(),
            calls: Vec::new(),
            kept: Memory::default(),
        }
    }

    /// Returns once no more orders can come.
    pub fn serve(mut self, orders: Receiver<Order>) {
        loop {
            if self.calls.is_empty() && self.waiting.is_empty() {
                let Ok(order) = orders.recv() else { return };
                self.waiting.push_back(order);
            }
            self.waiting.extend(orders.try_iter());
            self.waiting.retain(|order| !order.outcome.is_closed());
            self.admit();
            self.prepare();
            self.pass();
        }
    }

    fn admit(&mut self) {
        while let Some(order) = self.waiting.front() {
            let prompt = &order.prompt[..order.prompt.len() - 1];
            let memories = || {
                self.calls
                    .iter()
                    .map(|call| &call.decoder.memory)
                    .chain([&self.kept])
            };
            let mut memory = memories()
                .max_by_key(|memory| shared_start(memory.seen(), prompt))
                .cloned()
                .unwrap_or_default();
            let known = memory.rewind(prompt);

            let is_being_read = self
                .calls
                .iter()
                .any(|call| shared_start(&call.decoder.tokens, prompt) > known + RUN);
            let pages: HashSet<usize> = memories().flat_map(Memory::page_addresses).collect();
            let unread: usize = self
                .calls
                .iter()
                .map(|call| {
                    call.decoder
                        .tokens
                        .len()
                        .saturating_sub(call.decoder.memory.seen().len())
                })
                .sum();
            let is_full = pages.len() * RUN + unread + prompt.len() - known
                > TOKENS_IN_MEMORY.max(known * 3 / 2);
            if is_being_read || (is_full && !self.calls.is_empty()) {
                return;
            }
            self.kept = memory.clone();
            if let Some(order) = self.waiting.pop_front() {
                self.start(order, memory);
            }
        }
    }

    fn start(&mut self, order: Order, memory: Memory) {
        let (job, started) = (&order.job, Instant::now());
        let grammar_cached = job
            .grammar()
            .is_some_and(|schema| self.grammars.has(schema));
        let (guide, error) = match job
            .grammar()
            .map_or(Ok(Guide::free()), |schema| self.grammars.guide(schema))
        {
            Ok(guide) => (guide, None),
            Err(error) => (Guide::free(), Some(error)),
        };
        let compile = job.grammar().map(|_| started.elapsed());
        let limit = (job.max_tokens as usize).min(self.prompter.context - order.prompt.len());
        let answer = Answer::new(&job.stop, order.stream.clone());
        let decoder = Decoder::new(
            self.prompter.vocabulary.tok_trie(),
            guide,
            job,
            order.prompt.clone(),
            limit,
            memory,
            answer,
        );
        self.calls.push(Call {
            order,
            decoder,
            compile,
            grammar_cached,
            error,
        });
    }

    /// Plans each call's next tokens, and lets go of those that have ended.
    fn prepare(&mut self) {
        // Alone, a call leaves the arithmetic idle while the weights are fetched. In company, a wrong guess costs the others time.
        let worthwhile = match self.calls.len() {
            0 | 1 => 0.1,
            2..=4 => 0.45,
            _ => 0.8,
        };
        self.calls
            .par_iter_mut()
            .filter(|call| call.error.is_none())
            .for_each(|call| call.error = call.decoder.prepare(worthwhile).err());
        for call in self.calls.extract_if(.., |call| {
            call.error.is_some() || call.decoder.has_ended || call.order.outcome.is_closed()
        }) {
            let Call {
                order,
                decoder,
                compile,
                grammar_cached,
                error,
            } = call;
            if let Some(Error::Grammar(_)) = error {
                // Calls share a grammar's lexer, which stays broken once it has hit a limit.
                self.grammars.clear();
            }
            self.kept = decoder.memory;
            let outcome = error.map_or_else(
                || {
                    Ok(Generated {
                        text: decoder.answer.finish(),
                        hit_limit: decoder.decoded.hit_limit,
                        input_tokens: order.prompt.len() as u64,
                        output_tokens: decoder.decoded.tokens as u64,
                        compile,
                        grammar_cached,
                        trace: decoder.decoded.trace,
                        passes: decoder.decoded.passes,
                    })
                },
                Err,
            );
            // It fails if the call has been given up.
            order.outcome.send(outcome).ok();
        }
    }

    fn pass(&mut self) {
        let started = Instant::now();
        // Answers go before prompts, which fill what is left.
        self.calls.sort_by_key(|call| call.decoder.unread());
        let mut room = LONGEST_PASS;
        let mut take = |call: &Call| {
            let count = call.decoder.unread().min(room);
            room -= count;
            count
        };
        let counts: Vec<usize> = self.calls.iter().map(&mut take).collect();
        let total = LONGEST_PASS - room;
        if total == 0 {
            return;
        }
        let mut readings: Vec<_> = self
            .calls
            .iter_mut()
            .zip(&counts)
            .map(|(call, count)| call.decoder.reading(*count))
            .collect();
        let mut states = self.llama.forward(&mut readings).into_iter();
        for (call, count) in self.calls.iter_mut().zip(&counts) {
            call.decoder
                .take_read(states.by_ref().take(*count).collect());
        }

        let logits = self.logits();
        self.calls
            .par_iter_mut()
            .zip(logits)
            .filter(|(_, logits)| !logits.is_empty())
            .for_each(|(call, logits)| call.error = call.decoder.settle(logits).err());

        let took = started.elapsed();
        for (call, count) in self.calls.iter().zip(counts) {
            call.order
                .waited
                .add(took.mul_f64((total - count) as f64 / total as f64));
        }
        for order in &self.waiting {
            order.waited.add(took);
        }
    }

    /// For each call, the answers to its questions. Those that allow few tokens are scored apart, since they skip most of the output layer.
    fn logits(&self) -> Vec<Vec<Vec<f32>>> {
        let questions: Vec<Vec<Question>> = self
            .calls
            .iter()
            .map(|call| call.decoder.questions().collect())
            .collect();
        let is_narrow =
            |question: &Question| question.allowed.is_some_and(|allowed| allowed.is_narrow());
        let mut answers = [false, true].map(|narrow| {
            let group: Vec<&Question> = questions
                .iter()
                .flatten()
                .filter(|question| is_narrow(question) == narrow)
                .collect();
            let states: Vec<_> = group.iter().map(|question| question.state).collect();
            let is_wanted = |band| {
                group
                    .iter()
                    .any(|question| question.allowed.is_none_or(|allowed| allowed.touches(band)))
            };
            if states.is_empty() {
                Vec::new()
            } else {
                self.llama.logits(&states, is_wanted)
            }
            .into_iter()
        });
        questions
            .iter()
            .map(|own| {
                own.iter()
                    .filter_map(|question| answers[usize::from(is_narrow(question))].next())
                    .collect()
            })
            .collect()
    }
}
