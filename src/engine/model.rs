//! A loaded model: its network, vocabulary, compiled grammars and threads.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio_util::sync::CancellationToken;

use super::answer::Answer;
use super::decode::Decoder;
use super::grammar::{Grammars, Guide};
use super::llama::Llama;
use super::packed::Packed;
use super::prompt::Prompter;
use super::{Error, Generated, Job, shown_messages};

static LEAVE_CORE_FREE: AtomicBool = AtomicBool::new(false);

/// Sets how many threads models loaded from now on use: one for every core, or one fewer.
pub fn configure_threads(leave_core_free: bool) {
    LEAVE_CORE_FREE.store(leave_core_free, Ordering::Relaxed);
}

pub struct Model {
    pub path: PathBuf,
    pub prompter: Prompter,
    llama: Llama,
    grammars: Grammars,
    threads: ThreadPool,
}

impl Model {
    pub fn load(path: PathBuf) -> Result<Self, Error> {
        let packed = Packed::open(&path)?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let count = (cores - usize::from(LEAVE_CORE_FREE.load(Ordering::Relaxed))).max(1);
        let threads = ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|index| format!("model-{index}"));
        // llguidance recurses through a schema's nesting and references.
        let threads = threads
            .stack_size(crate::schema::STACK_BYTES)
            .build()
            .map_err(|error| Error::Failed(error.to_string()))?;
        let (llama, language) = threads.join(
            || Llama::read(&packed.manifest.shape, packed.weights()?),
            || {
                let prompter = Prompter::new(packed.tokenizer(), &packed.manifest)?;
                Ok::<_, Error>((Grammars::new(&prompter.vocabulary)?, prompter))
            },
        );
        let llama = llama.ok_or_else(|| Error::Damaged(path.clone()))?;
        let (grammars, prompter) = language?;
        Ok(Self {
            path,
            prompter,
            llama,
            grammars,
            threads,
        })
    }

    pub fn generate(
        &mut self,
        job: &Job,
        on_text: &(dyn Fn(&str) + Sync),
        cancel: &CancellationToken,
    ) -> Result<Generated, Error> {
        let Self {
            prompter,
            llama,
            grammars,
            threads,
            ..
        } = self;
        threads.install(|| {
            let prompt = prompter.encode(&shown_messages(job))?;
            let schema = job.grammar();
            let started = Instant::now();
            let grammar_cached = schema.is_some_and(|schema| grammars.has(schema));
            let guide = schema.map_or(Ok(Guide::free()), |schema| grammars.guide(schema))?;
            let compile = schema.map(|_| started.elapsed());

            let input_tokens = prompt.len();
            let limit = (job.max_tokens as usize).min(prompter.context - input_tokens);
            let trie = prompter.vocabulary.tok_trie();
            let mut answer = Answer::new(&job.stop, on_text);
            let decoded =
                Decoder::new(llama, trie, guide, job, prompt).run(limit, &mut answer, cancel);
            if let Err(Error::Grammar(_)) = decoded {
                // Runs share a grammar's lexer, which stays broken once it has hit a limit.
                grammars.clear();
            }
            let decoded = decoded?;
            Ok(Generated {
                text: answer.finish(),
                hit_limit: decoded.hit_limit,
                input_tokens: input_tokens as u64,
                output_tokens: decoded.tokens as u64,
                compile,
                grammar_cached,
                trace: decoded.trace,
                passes: decoded.passes,
            })
        })
    }
}
